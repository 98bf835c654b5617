//! A batch's rows, side by side in the order that their tweens began.

use hecs::Entity;

use super::{control::Controls, motion::Motion, timing::Point};
use crate::{
    runtime::{Core, acting, tweens},
    tables::TweenId,
    time::Nanos,
};

/// How to find where a tween is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// From what the wait for its end has left.
    Plain,
    /// From its playhead, since its speed or position has been set.
    Controlled,
    /// Its speed is zero, so its first write is enough.
    Paused,
}

/// All that a tween's write needs.
pub(super) struct Row<T, E> {
    pub id: TweenId,
    /// When it ends, in game time. Zero if the tables have to be asked.
    pub deadline: Nanos,
    /// What the wait for its end had left at the last write.
    pub left: Nanos,
    pub pace: Pace,
    /// The batch has written its last value, so its future does not.
    pub is_spent: bool,
    /// The batch keeps a panic of its last write.
    pub has_panicked: bool,
    pub motion: Motion<T, E>,
}

impl<T, E> Row<T, E> {
    /// Asks the tables for the point to write at the current moment, and acts for the tween. `None`
    /// if it may not write, or has not moved.
    #[inline(always)]
    pub fn look_up(
        &mut self,
        core: &Core,
        target: Option<Entity>,
        exists: impl FnOnce(Entity) -> bool,
    ) -> Option<Point> {
        acting::act_for(core, self.id);
        self.deadline = 0;
        let standing = tweens::look_up(core, self.id, target)?;
        if self.pace == Pace::Plain {
            self.deadline = standing.deadline;
        }
        if standing.left == std::mem::replace(&mut self.left, standing.left) {
            return None;
        }
        if standing.other_owner.is_some_and(|owner| !exists(owner)) {
            self.stop(core);
            return None;
        }
        match self.pace {
            Pace::Plain => {
                self.is_spent = self.left == 0;
                Some(self.motion.plays.point_with(self.left))
            }
            Pace::Controlled => {
                let point = Controls::of(core).point_to_write(core, standing.sequence);
                acting::begin(core);
                Some(point)
            }
            Pace::Paused => None,
        }
    }

    pub fn last_written(&self, core: &Core) -> Point {
        match self.pace {
            Pace::Plain => self.motion.plays.point_with(self.left),
            _ => Controls::of(core).written(tweens::sequence_of(core, self.id)),
        }
    }

    /// Has the tween's future end without another write.
    #[cold]
    pub fn stop(&mut self, core: &Core) {
        (self.deadline, self.is_spent) = (0, false);
        tweens::stop(&mut core.runtime(), self.id);
    }
}

pub(super) struct Rows<T, E> {
    /// A tween that ends leaves a gap, so that the others keep their order.
    rows: Vec<Option<Row<T, E>>>,
    gaps: usize,
    /// The index at which the frame's writes go on after a break.
    cursor: usize,
}

impl<T, E> Rows<T, E> {
    pub const EMPTY: Self = Self { rows: Vec::new(), gaps: 0, cursor: 0 };

    /// The index of a new row at the end.
    pub fn end(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Puts a row in a gap, or at the end.
    pub fn insert(&mut self, core: &Core, index: u32, row: Row<T, E>) {
        if let Some(gap) = self.rows.get_mut(index as usize) {
            debug_assert!(gap.is_none());
            *gap = Some(row);
            self.gaps -= 1;
        } else {
            self.rows.push(Some(row));
            if self.rows.len() == self.rows.capacity() {
                self.close_gaps_if_many(core);
            }
        }
    }

    pub fn remove(&mut self, index: u32) -> Row<T, E> {
        self.gaps += 1;
        self.rows[index as usize].take().expect("the tween has a row")
    }

    pub fn get_mut(&mut self, index: u32) -> &mut Row<T, E> {
        self.rows[index as usize].as_mut().expect("the tween has a row")
    }

    pub fn first(&self) -> Option<&Row<T, E>> {
        (self.gaps < self.rows.len()).then(|| self.rows.iter().flatten().next())?
    }

    /// Moves the cursor past the next row, and gives that.
    pub fn next(&mut self) -> Option<&mut Row<T, E>> {
        while self.rows.get(self.cursor)?.is_none() {
            self.cursor += 1;
        }
        self.cursor += 1;
        self.rows[self.cursor - 1].as_mut()
    }

    /// The rows and gaps from the one that `next` gave last.
    pub fn rest_from_last(&mut self) -> &mut [Option<Row<T, E>>] {
        &mut self.rows[self.cursor - 1..]
    }

    pub fn skip(&mut self, count: usize) {
        self.cursor += count;
    }

    /// Puts the cursor at the first row.
    pub fn rewind(&mut self, core: &Core) {
        self.cursor = 0;
        self.close_gaps_if_many(core);
    }

    pub fn go_on_after(&mut self, index: u32) {
        self.cursor = index as usize + 1;
    }

    fn close_gaps_if_many(&mut self, core: &Core) {
        if self.gaps > self.rows.len() / 4 {
            self.close_gaps(core);
        }
    }

    fn close_gaps(&mut self, core: &Core) {
        self.cursor = self.rows[..self.cursor].iter().flatten().count();
        self.rows.retain(Option::is_some);
        self.gaps = 0;
        tweens::move_rows(core, (0..).zip(self.rows.iter().flatten().map(|row| row.id)));
    }

    pub fn shrink_to_fit(&mut self, core: &Core) {
        self.close_gaps(core);
        self.rows.shrink_to_fit();
    }
}
