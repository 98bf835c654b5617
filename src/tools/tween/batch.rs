//! The tweens of one type that are between their first write and their last.
//!
//! They are written in one loop over their rows, and none of their sequences is resumed for it.

use std::{
    any::Any,
    cell::RefCell,
    collections::BTreeMap,
    marker::PhantomData,
    mem,
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    rc::{Rc, Weak},
};

use super::{
    motion::Motion,
    rows::{Pace, Row, Rows},
    target::TweenTarget,
};
use crate::{
    Ctx, GameState,
    runtime::{
        Core, Extension, acting,
        tweens::{self, GameTime, Occasion},
    },
    tables::{Awaiter, RowPlace, TweenId},
    time::Nanos,
};

pub(super) struct Batch<S, T, E> {
    core: Weak<Core>,
    number: u16,
    rows: RefCell<Rows<T, E>>,
    /// The tweens whose futures a write has dropped, while `rows` was borrowed.
    abandoned: RefCell<Vec<TweenId>>,
    /// The panics of writes by tween number, each until its future is polled and raises it again.
    panics: RefCell<BTreeMap<u32, Box<dyn Any + Send>>>,
    game: PhantomData<Ctx<S>>,
}

/// How a tween stands as it joins its batch. The fields are those of its [`Row`].
pub(super) struct Progress {
    pub deadline: Nanos,
    pub left: Nanos,
    pub pace: Pace,
    pub is_spent: bool,
}

/// What the targets of one type keep from frame to frame.
struct Cache<C>(RefCell<C>);

impl<C: 'static> Extension for Cache<C> {}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> tweens::Batch<Core>
    for Batch<S, T, E>
{
    fn first(&self) -> Option<TweenId> {
        self.rows.borrow().first().map(|row| row.id)
    }

    fn write_all(&self, core: &Core) {
        let cache = core.extensions.get(|| Cache(RefCell::default()));
        self.rows.borrow_mut().rewind(core);
        loop {
            let time = tweens::prepare_writes(core);
            let flow = self.act(core, |state| {
                T::access(&mut cache.0.borrow_mut(), state, |it| self.write_rest(core, it, time))
            });
            Ctx::<S>::new().scope(acting::end);
            if flow.is_continue() {
                return;
            }
        }
    }

    fn write_one(&self, core: &Core, index: u32, occasion: Occasion) {
        let _ = self.act(core, |state| {
            let mut rows = self.rows.borrow_mut();
            let row = rows.get_mut(index);
            let exists = |owner| state.world().contains(owner);
            let (left, is_spent) = (row.left, row.is_spent);
            let is_for_tween = occasion == Occasion::NewTween;
            let last =
                (is_for_tween || tweens::is_replaced(core, row.id)).then(|| row.last_written(core));
            let Some(point) = row.look_up(core, row.motion.target.entity(), exists) else {
                return ControlFlow::Continue(());
            };
            // A value that the game has set stays. If that cannot be told, only a new tween gets its write.
            let Row { motion, .. } = &*row;
            let has_been_set =
                |last| motion.target.has_been_set(state, || motion.progress_at(last));
            if last.map(has_been_set).is_some_and(|it| it.unwrap_or(!is_for_tween)) {
                (row.left, row.is_spent) = (left, is_spent);
            } else if let Some(progress) = row.motion.progress_at(point)
                && !row.motion.target.write(state, progress)
            {
                row.stop(core);
            }
            ControlFlow::Continue(())
        });
    }

    fn forget_deadline(&self, index: u32) {
        self.rows.borrow_mut().get_mut(index).deadline = 0;
    }

    fn shrink_to_fit(&self, core: &Core) {
        if let Ok(mut rows) = self.rows.try_borrow_mut() {
            rows.shrink_to_fit(core);
            self.abandoned.borrow_mut().shrink_to_fit();
        }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Batch<S, T, E> {
    pub fn of(core: &Rc<Core>) -> Rc<Self> {
        tweens::batch(core, |number| Self {
            core: Rc::downgrade(core),
            number,
            rows: RefCell::new(Rows::EMPTY),
            abandoned: RefCell::default(),
            panics: RefCell::default(),
            game: PhantomData,
        })
    }

    pub fn join(
        &self,
        core: &Core,
        motion: Motion<T, E>,
        awaiter: Awaiter,
        Progress { deadline, left, pace, is_spent }: Progress,
    ) -> TweenId {
        let rows = &mut *self.rows.borrow_mut();
        let end = RowPlace { batch: self.number, index: rows.end() };
        let (id, index) = tweens::add(core, awaiter, motion.target.entity(), end);
        let row = Row { id, deadline, left, pace, is_spent, has_panicked: false, motion };
        rows.insert(core, index, row);
        id
    }

    /// Runs `write` inside `with`. A panic in it, or in a defer that it drops, is kept for the tween
    /// that wrote last. Returns `Break` if rows may be left to write.
    fn act(&self, core: &Core, write: impl FnOnce(&mut S) -> ControlFlow<()>) -> ControlFlow<()> {
        acting::act_for(core, TweenId::NONE);
        acting::begin(core);
        let written = catch_unwind(AssertUnwindSafe(|| Ctx::<S>::new().with(write)));
        let next = || self.abandoned.borrow_mut().pop();
        while let Some(id) = next() {
            self.discard(id);
        }
        written.unwrap_or_else(|panic| self.keep_panic(core, panic))
    }

    /// Ends the wait of the tween that panicked, so that its future raises the panic.
    #[cold]
    fn keep_panic(&self, core: &Core, panic: Box<dyn Any + Send>) -> ControlFlow<()> {
        let Some(id) = acting::last_tween(core).some() else {
            // The world could not be had, so no row can be written.
            acting::report(core, panic);
            return ControlFlow::Continue(());
        };
        if let Some(index) = tweens::row_index(core, id) {
            self.panics.borrow_mut().insert(id.number(), panic);
            let rows = &mut *self.rows.borrow_mut();
            rows.get_mut(index).has_panicked = true;
            rows.get_mut(index).stop(core);
            rows.go_on_after(index);
        } else {
            acting::report(core, panic);
        }
        ControlFlow::Break(())
    }

    /// Writes the rows from the cursor on, or breaks off after a write that has changed something.
    fn write_rest(
        &self,
        core: &Core,
        mut access: T::Access<'_>,
        time: GameTime,
    ) -> ControlFlow<()> {
        let rows = &mut *self.rows.borrow_mut();
        while let Some(row) = rows.next() {
            if T::HAS_ENTITY && row.deadline > time.horizon {
                let written =
                    Self::write_remembered(core, rows.rest_from_last(), &mut access, time);
                rows.skip(written - 1);
            } else if let Some(point) = row
                .look_up(core, row.motion.target.entity(), |owner| T::contains(&mut access, owner))
                && let Some(progress) = row.motion.progress_at(point)
                && !row.motion.target.write_through(&mut access, progress)
            {
                row.stop(core);
            }
            if acting::is_disturbed(core) && !self.may_go_on(core) {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }

    /// Writes rows for as long as they remember their deadlines and nothing is disturbed. Returns
    /// how many rows and gaps it has passed. Nearly all of a frame's writes are made here.
    #[inline(never)]
    fn write_remembered(
        core: &Core,
        rows: &mut [Option<Row<T, E>>],
        access: &mut T::Access<'_>,
        time: GameTime,
    ) -> usize {
        // Counting the rows as they pass would cost each two more instructions.
        let first = rows.as_ptr().addr();
        let index_of =
            |entry: &Option<_>| (ptr::from_ref(entry).addr() - first) / size_of_val(entry);
        for entry in &mut *rows {
            let Some(row) = entry else { continue };
            if row.deadline <= time.horizon {
                return index_of(entry);
            }
            let left = row.deadline - time.now;
            if left == mem::replace(&mut row.left, left) {
                continue;
            }
            acting::act_for(core, row.id);
            let progress = row.motion.progress_before_end(left);
            if !row.motion.target.write_through(access, progress) {
                row.stop(core);
                return index_of(entry) + 1;
            }
            if acting::is_disturbed(core) {
                return index_of(entry) + 1;
            }
        }
        rows.len()
    }

    #[cold]
    fn may_go_on(&self, core: &Core) -> bool {
        let may_go_on = !acting::has_clean_up(core)
            && !tweens::has_changed(core)
            && self.abandoned.borrow().is_empty();
        if may_go_on {
            acting::begin(core);
        }
        may_go_on
    }
}

impl<S, T, E> Batch<S, T, E> {
    /// Follows a future that may have been handed to another sequence.
    pub fn hand_to_running(&self, core: &Core, id: TweenId) {
        if let Some(index) = tweens::hand_to_running(&mut core.runtime(), id) {
            self.rows.borrow_mut().get_mut(index).deadline = 0;
        }
    }

    /// Takes the panic that a row says it has.
    #[cold]
    pub fn take_panic(&self, id: TweenId) -> Box<dyn Any + Send> {
        self.panics.borrow_mut().remove(&id.number()).expect("it was kept")
    }

    /// Gives the tween's row back, unless this is called from one of the batch's writes.
    #[inline]
    pub fn leave(&self, core: &Core, id: TweenId) -> Option<Row<T, E>> {
        let Ok(mut rows) = self.rows.try_borrow_mut() else {
            // Its future frees its waits next, which disturbs the batch.
            self.abandoned.borrow_mut().push(id);
            return None;
        };
        Some(rows.remove(tweens::remove(core, id)))
    }

    /// Like `leave`, for a future that will not be polled again. A panic that its row has is reported.
    pub fn discard(&self, id: TweenId) -> Option<Row<T, E>> {
        let core = self.core.upgrade().expect("a tween that plays holds a wait");
        let row = self.leave(&core, id)?;
        if row.has_panicked {
            acting::report(&core, self.take_panic(id));
        }
        Some(row)
    }

    #[cfg(feature = "durable")]
    pub fn phase(&self, id: TweenId) -> super::state::Phase {
        let place = tweens::place(&self.core.upgrade().expect("its future holds a wait"), id);
        self.with_row(id, |&mut Row { left, is_spent, has_panicked, .. }| {
            super::state::Phase::Playing { place, left, is_spent, has_panicked }
        })
    }

    /// Like `discard`, but a panic is not reported: the state that the tween resumes in decides on that.
    #[cfg(feature = "durable")]
    pub fn park(&self, id: TweenId) -> Option<Row<T, E>> {
        self.panics.borrow_mut().remove(&id.number());
        self.leave(&self.core.upgrade().expect("its future holds a wait"), id)
    }

    /// Gives a resumed tween a panic to raise. No copy holds the panic that it had.
    #[cfg(feature = "durable")]
    pub fn renew_panic(&self, id: TweenId) {
        let panic = "a write of this tween panicked before the game was restored or loaded";
        self.panics.borrow_mut().insert(id.number(), Box::new(panic));
        self.with_row(id, |row| row.has_panicked = true);
    }

    #[cfg(feature = "durable")]
    pub fn with_row<R>(&self, id: TweenId, use_row: impl FnOnce(&mut Row<T, E>) -> R) -> R {
        let index = self.core.upgrade().and_then(|core| tweens::row_index(&core, id));
        use_row(self.rows.borrow_mut().get_mut(index.expect("its future holds it")))
    }
}
