//! What the game can ask of a started tween, by its sequence's key.
//!
//! A call changes the tween's playhead at once and wakes its sequence, which then makes new waits.
//! So calls apply in their order and at their moments, however late the sequence runs.

use std::{cell::RefCell, panic::Location, rc::Rc};

use slab::Slab;

use super::{playhead::Playhead, timing::Point};
use crate::{
    Clock, Problem, ProblemKind, Stopped,
    base::by_id::ById,
    report::inspect::{Snapshot, TweenInfo},
    runtime::{Core, Extension, acting, lifecycle, schedule},
    tables::{InSequences, Key, SequenceIndex},
    time::Nanos,
};

/// What a tween has yet to act on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// Its speed or position has changed.
    Retime,
    /// It is to jump to its end. No later request replaces this one.
    Finish,
}

struct Entry {
    /// Its sequence's `Key`, without the padding. It is invalid until the sequence has been added.
    serial: u64,
    index: SequenceIndex,
    clock: Clock,
    playhead: Playhead,
    request: Option<Request>,
    /// Where it was when that request was first made. Its row stays there until the tween has acted on it.
    before_request: Point,
    /// What was last written, once its speed or position has been set.
    written: Point,
}

impl Entry {
    fn sequence(&self) -> Key {
        Key { serial: self.serial, index: self.index }
    }
}

/// Whether the sequence at an index is a started tween.
#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    NoTween,
    /// The key of its entry.
    Running(u32),
    /// It was asked to finish, and was then cancelled. This is the outcome of its last write.
    Finished(Result<(), Stopped>),
}

#[derive(Default)]
struct Table {
    entries: Slab<Entry>,
    statuses: ById<Status, InSequences>,
}

impl Table {
    fn find(&mut self, sequence: Key) -> Option<&mut Entry> {
        let Status::Running(key) = self.statuses.get(sequence.index) else {
            return None;
        };
        Some(&mut self.entries[key as usize]).filter(|it| it.sequence() == sequence)
    }
}

/// An entry for each of a scheduler's started tweens. It is never borrowed while one writes.
#[derive(Default)]
pub(super) struct Controls(RefCell<Table>);

impl Extension for Controls {
    fn shrink_to_fit(&self) {
        let Table { entries, statuses } = &mut *self.0.borrow_mut();
        entries.shrink_to_fit();
        statuses.shrink_to_fit();
    }

    fn describe(&self, core: &Core, snapshot: &mut Snapshot) {
        for sequence in &mut snapshot.sequences {
            sequence.tween = self.info(core, core.key_of(sequence.id));
        }
    }
}

impl Controls {
    pub fn of(core: &Core) -> Rc<Self> {
        core.extensions.get(Self::default)
    }

    /// Adds an entry, which lasts as long as the result.
    pub fn add(self: &Rc<Self>, clock: Clock, playhead: Playhead) -> Control {
        let entry = Entry {
            serial: Key::INVALID.serial,
            index: Key::INVALID.index,
            clock,
            playhead,
            request: None,
            before_request: Point::Start,
            written: Point::Start,
        };
        let key = self.0.borrow_mut().entries.insert(entry) as u32;
        Control { controls: Rc::clone(self), key, outcome: None }
    }

    /// Files the entry with this [key](Control::key) under its sequence.
    pub fn bind(&self, key: u32, sequence: Key) {
        let table = &mut *self.0.borrow_mut();
        let entry = &mut table.entries[key as usize];
        (entry.serial, entry.index) = (sequence.serial, sequence.index);
        *table.statuses.get_mut(sequence.index) = Status::Running(key);
    }

    pub fn finish(&self, core: &Core, sequence: Key) {
        self.request(core, sequence, |_, _| {
            lifecycle::offer_slot(&mut core.runtime(), sequence);
            Some(Request::Finish)
        });
    }

    #[track_caller]
    pub fn set_speed(&self, core: &Core, sequence: Key, speed: f32) {
        if is_accepted(core, speed) {
            self.request(core, sequence, |playhead, now| {
                (speed != playhead.speed()).then(|| {
                    playhead.set_speed(now, speed);
                    Request::Retime
                })
            });
        }
    }

    #[track_caller]
    pub fn seek(&self, core: &Core, sequence: Key, fraction: f32) {
        if is_accepted(core, fraction) {
            self.request(core, sequence, |playhead, now| {
                playhead.seek(now, fraction);
                Some(Request::Retime)
            });
        }
    }

    pub fn progress(&self, core: &Core, sequence: Key) -> Option<f32> {
        self.info(core, sequence).map(|info| info.progress)
    }

    fn info(&self, core: &Core, sequence: Key) -> Option<TweenInfo> {
        self.with_live(core, sequence, |Entry { playhead, request, .. }, now| TweenInfo {
            speed: playhead.speed(),
            progress: if *request == Some(Request::Finish) { 1.0 } else { playhead.progress(now) },
        })
    }

    /// Reads a tween's playhead, with its clock's readings now and at the end of the frame.
    ///
    /// # Panics
    /// If the sequence is not a started tween's.
    pub fn read<R>(
        &self,
        core: &Core,
        sequence: Key,
        read: impl FnOnce(&Playhead, Nanos, Nanos) -> R,
    ) -> R {
        self.with_entry(sequence, |entry| {
            let reading = |rt: &_| acting::reading(rt, sequence, entry.clock);
            let now = reading(&core.runtime());
            let frame_end = acting::at_frame_end(&mut core.runtime(), reading);
            read(&entry.playhead, now, frame_end)
        })
    }

    /// The point that a started tween's row is to write at the current moment.
    pub fn point_to_write(&self, core: &Core, sequence: Key) -> Point {
        let now = self.read(core, sequence, |it, now, _| it.point_or_last(now));
        self.with_entry(sequence, |entry| {
            entry.written = if entry.request.is_some() { entry.before_request } else { now };
            entry.written
        })
    }

    pub fn written(&self, sequence: Key) -> Point {
        self.with_entry(sequence, |entry| entry.written)
    }

    pub fn set_written(&self, sequence: Key, point: Point) {
        self.with_entry(sequence, |entry| entry.written = point);
    }

    fn with_entry<R>(&self, sequence: Key, use_entry: impl FnOnce(&mut Entry) -> R) -> R {
        use_entry(self.0.borrow_mut().find(sequence).expect("only a started tween has controls"))
    }

    /// Whether the tween was asked to finish, and its future is still there to do it.
    pub fn is_finishing(&self, sequence: Key) -> bool {
        self.0.borrow_mut().find(sequence).is_some_and(|it| it.request == Some(Request::Finish))
    }

    /// The outcome of a request to finish. A handle must have held the sequence until now, or its
    /// index may be another's.
    pub fn outcome_of_finish(&self, sequence: Key) -> Option<Result<(), Stopped>> {
        match self.0.borrow().statuses.get(sequence.index) {
            Status::Finished(outcome) => Some(outcome),
            _ => None,
        }
    }

    fn request(
        &self,
        core: &Core,
        sequence: Key,
        change: impl FnOnce(&mut Playhead, Nanos) -> Option<Request>,
    ) {
        self.with_live(core, sequence, |entry, now| {
            if entry.request.is_none() {
                entry.before_request = entry.playhead.point_or_last(now);
            }
            if entry.request != Some(Request::Finish)
                && let Some(request) = change(&mut entry.playhead, now)
            {
                entry.request = Some(request);
                schedule::wake(&mut core.runtime(), sequence.index);
            }
        });
    }

    fn with_live<R>(
        &self,
        core: &Core,
        sequence: Key,
        use_entry: impl FnOnce(&mut Entry, Nanos) -> R,
    ) -> Option<R> {
        let is_live = lifecycle::is_live(&core.runtime(), sequence);
        let mut table = is_live.then(|| self.0.borrow_mut())?;
        let entry = table.find(sequence)?;
        let now = acting::reading(&core.runtime(), sequence, entry.clock);
        Some(use_entry(entry, now))
    }
}

#[track_caller]
fn is_accepted(core: &Core, input: f32) -> bool {
    if !input.is_finite() {
        core.runtime()
            .problems
            .report(Problem::at(ProblemKind::InvalidTweenControl, Location::caller()));
    }
    input.is_finite()
}

/// A started tween's hold on its entry.
pub(super) struct Control {
    controls: Rc<Controls>,
    key: u32,
    outcome: Option<Result<(), Stopped>>,
}

impl Control {
    pub fn key(&self) -> u32 {
        self.key
    }

    /// Lets the playhead move from the current moment on.
    pub fn start(&self, core: &Core) {
        let entry = &mut self.controls.0.borrow_mut().entries[self.key as usize];
        entry.playhead.start(acting::reading(&core.runtime(), entry.sequence(), entry.clock));
    }

    pub fn take_request(&self) -> Option<Request> {
        let request = &mut self.controls.0.borrow_mut().entries[self.key as usize].request;
        request.take_if(|it| *it == Request::Retime).or(*request)
    }

    /// Leaves the outcome of a request to finish for the tween's handle.
    pub fn set_outcome(&mut self, outcome: Result<(), Stopped>) {
        self.outcome = Some(outcome);
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        let table = &mut *self.controls.0.borrow_mut();
        if let Some(index) = table.entries.remove(self.key as usize).index.some() {
            let status = self.outcome.map_or(Status::NoTween, Status::Finished);
            *table.statuses.get_mut(index) = status;
        }
    }
}
