//! The clocks of scaled entities, and how far each has moved in the running or last frame.

use std::mem;

use prefetch_index::prefetch_index;

use super::{ClockId, EntityClock, Frame, Nanos, OVERDUE, Position, Rate};
use crate::base::id::Id;

/// The game deadline of every row on a queued clock. It is always within a tick's reach, so those
/// rows go to the `DueQueue`.
pub(crate) const QUEUED: Nanos = OVERDUE + 1;

#[derive(Clone, Default)]
pub(crate) struct EntityClocks {
    /// Not a slab, whose entries cannot be fetched ahead.
    entries: Vec<Option<Entry>>,
    free: Vec<ClockId>,
    changed: Vec<Changed>,
    /// The entries of `changed` whose clocks have been removed.
    free_changed: Vec<Id<Changed>>,
}

#[derive(Clone, Copy)]
struct Entry {
    clock: EntityClock,
    /// The entity's `TimeScale` when that was last read. A guard has no world to read it from.
    scale: f32,
    changed: Id<Changed>,
}

/// A clock whose rate has changed since the frame began.
#[derive(Clone, Copy)]
struct Changed {
    /// `NONE` once the clock has been removed.
    id: ClockId,
    moved: Moved,
    changes: u32,
    /// The `DueQueue` keeps this clock's rows until the tick ends, so a change need not visit them.
    is_queued: bool,
    /// No frame wait was on the clock at its last change in this tick.
    had_no_frame_wait: bool,
}

/// How far a clock had moved in the frame by its last change of rate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moved {
    pub in_frame: Position,
    /// The part in the allowance after the frame's end (T2). It counts for the frame that reaches the
    /// change.
    pub late: Position,
}

impl EntityClocks {
    fn entry(&self, id: ClockId) -> &Entry {
        self.entries[id.index()].as_ref().expect("the clock has not been removed")
    }

    fn entry_mut(&mut self, id: ClockId) -> &mut Entry {
        self.entries[id.index()].as_mut().expect("the clock has not been removed")
    }

    pub fn get(&self, id: ClockId) -> &EntityClock {
        &self.entry(id).clock
    }

    pub fn is_empty(&self) -> bool {
        self.entries.len() == self.free.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClockId, &EntityClock)> {
        let entries = (0..).map(ClockId::new).zip(&self.entries);
        entries.filter_map(|(id, entry)| Some((id, &entry.as_ref()?.clock)))
    }

    pub fn prefetch(&self, id: ClockId) {
        prefetch_index(&self.entries, id.index());
        prefetch_index(&self.entries, id.index() + 1);
    }

    pub fn add(&mut self, clock: EntityClock) -> ClockId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            ClockId::new(self.entries.len() as u32 - 1)
        });
        self.entries[id.index()] = Some(Entry { clock, scale: 1.0, changed: Id::NONE });
        id
    }

    pub fn remove(&mut self, id: ClockId) {
        if let Some(changed) = self.entry(id).changed.some() {
            self.changed[changed.index()].id = Id::NONE;
            self.free_changed.push(changed);
        }
        self.entries[id.index()] = None;
        self.free.push(id);
    }

    pub fn scale(&self, id: ClockId) -> f32 {
        self.entry(id).scale
    }

    pub fn set_scale(&mut self, id: ClockId, scale: f32) {
        self.entry_mut(id).scale = scale;
    }

    /// Changes the rate from game time `now` on, or from the last change if that was later. Returns
    /// how often the rate has changed in this frame.
    pub fn set_rate(&mut self, id: ClockId, now: Nanos, game: &Frame, rate: Rate) -> u32 {
        let (clock, end) = (*self.get(id), game.end().reading());
        let (from, now) = (clock.since.max(game.start().reading()), now.max(clock.since));
        let last_in_frame = end.max(from).min(now);
        self.entry_mut(id).clock =
            EntityClock { rate, since: now, start: clock.position(now), ..clock };

        let Changed { moved, changes, .. } = self.changed_mut(id);
        if clock.since <= end {
            moved.in_frame = moved.in_frame.plus(mem::take(&mut moved.late));
        }
        moved.in_frame = moved.in_frame.after(last_in_frame.saturating_sub(from), clock.rate);
        moved.late = moved.late.after(now - last_in_frame, clock.rate);
        *changes = changes.saturating_add(1);
        *changes
    }

    fn changed(&self, id: ClockId) -> Option<&Changed> {
        self.changed.get(self.entry(id).changed.index())
    }

    fn changed_mut(&mut self, id: ClockId) -> &mut Changed {
        if self.changed(id).is_none() {
            let changed = Changed {
                id,
                moved: Moved::default(),
                changes: 0,
                is_queued: false,
                had_no_frame_wait: false,
            };
            let number = self.free_changed.pop().unwrap_or_else(|| {
                self.changed.push(changed);
                Id::new(self.changed.len() as u32 - 1)
            });
            (self.changed[number.index()], self.entry_mut(id).changed) = (changed, number);
        }
        let index = self.entry(id).changed.index();
        &mut self.changed[index]
    }

    /// `None` unless the rate has changed since the frame began.
    pub fn moved(&self, id: ClockId) -> Option<Moved> {
        self.changed(id).map(|it| it.moved)
    }

    pub fn set_moved(&mut self, id: ClockId, moved: Moved) {
        self.changed_mut(id).moved = moved;
    }

    pub fn note_frame_waits(&mut self, id: ClockId, has_any: bool) {
        self.changed_mut(id).had_no_frame_wait = !has_any;
    }

    /// The next clock, from `cursor` on, whose rate has changed since the frame began, and that is queued
    /// or may have had frame waits then.
    pub fn next_changed(&self, cursor: &mut usize) -> Option<ClockId> {
        self.changed[*cursor..].iter().find_map(|changed| {
            *cursor += 1;
            changed.id.some().filter(|_| changed.is_queued || !changed.had_no_frame_wait)
        })
    }

    /// How far the clock moves in the whole frame, if no rate changes again.
    pub fn step(&self, id: ClockId, game: &Frame) -> Position {
        let (clock, moved) = (self.get(id), self.moved(id).unwrap_or_default());
        match game.end().reading().checked_sub(clock.since.max(game.start().reading())) {
            Some(rest) => moved.in_frame.plus(moved.late).after(rest, clock.rate),
            None => moved.in_frame,
        }
    }

    /// Forgets the changes up to game time `start`, at which a frame begins.
    pub fn begin_frame(&mut self, start: Nanos) {
        self.free_changed.clear();
        let mut kept = 0;
        self.changed.retain_mut(|changed| {
            let Some(Some(entry)) = self.entries.get_mut(changed.id.index()) else { return false };
            let is_ahead = entry.clock.since > start;
            entry.changed = if is_ahead { Id::new(kept) } else { Id::NONE };
            (changed.moved.in_frame, changed.changes) = (Position::default(), 0);
            changed.had_no_frame_wait = false;
            kept += u32::from(is_ahead);
            is_ahead
        });
    }

    pub fn is_queued(&self, id: ClockId) -> bool {
        self.changed(id).is_some_and(|it| it.is_queued)
    }

    pub fn set_queued(&mut self, id: ClockId, is_queued: bool) {
        self.changed_mut(id).is_queued = is_queued;
    }

    /// Numbers the queued clocks of a tick, without large gaps.
    pub fn queue_number(&self, id: ClockId) -> usize {
        self.entry(id).changed.index()
    }

    /// The clock with this [`queue_number`](Self::queue_number), unless it has been removed.
    pub fn of_queue(&self, number: usize) -> Option<&EntityClock> {
        self.changed[number].id.some().map(|id| self.get(id))
    }

    /// The deadline in game time of a row whose deadline on this clock is `deadline`.
    #[inline(never)]
    pub fn game_deadline(&self, id: ClockId, deadline: Nanos) -> Nanos {
        if self.is_queued(id) && deadline != OVERDUE {
            QUEUED
        } else {
            self.get(id).game_deadline(deadline)
        }
    }

    pub fn shrink_to_fit(&mut self) {
        while self.entries.pop_if(|entry| entry.is_none()).is_some() {}
        self.entries.shrink_to_fit();
        self.free.retain(|id| id.index() < self.entries.len());
        self.free.shrink_to_fit();
        self.changed.shrink_to_fit();
        self.free_changed.shrink_to_fit();
    }
}
