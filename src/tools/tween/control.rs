//! What the game can ask of a started tween, by its sequence's key.
//!
//! A call changes the tween's playhead at once and wakes its sequence, which then makes new waits.
//! So calls apply in their order and at their moments, however late the sequence runs.

use std::{cell::RefCell, panic::Location, rc::Rc};

use slab::Slab;

use super::{
    playhead::Playhead,
    runtime::{self, Core, Extension, Key},
};
use crate::{
    Clock, ProblemKind, Stopped,
    base::by_id::ById,
    report::inspect::{Snapshot, TweenInfo},
    time::Nanos,
};

/// What a tween has yet to act on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// Its speed or position has changed.
    Retime,
    /// This one stands, and no other follows it.
    Finish,
}

struct Record {
    /// `None` until the sequence has been added.
    sequence: Option<Key>,
    clock: Clock,
    playhead: Playhead,
    request: Option<Request>,
}

/// What is known of the sequence with one index.
#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    NoTween,
    /// The key of its record.
    Running(u32),
    /// It was asked to finish, and this is how that went.
    Finished(Result<(), Stopped>),
}

#[derive(Default)]
struct Table {
    records: Slab<Record>,
    statuses: ById<Status, runtime::InSequences>,
}

impl Table {
    fn find(&mut self, sequence: Key) -> Option<&mut Record> {
        let Status::Running(key) = self.statuses.get(runtime::index_of(sequence)) else {
            return None;
        };
        Some(&mut self.records[key as usize]).filter(|it| it.sequence == Some(sequence))
    }
}

/// A record for each of a scheduler's started tweens. It is never borrowed while one writes.
#[derive(Default)]
pub(super) struct Controls(RefCell<Table>);

impl Extension for Controls {
    fn shrink_to_fit(&self) {
        let Table { records, statuses } = &mut *self.0.borrow_mut();
        records.shrink_to_fit();
        statuses.shrink_to_fit();
    }

    fn describe(&self, core: &Core, snapshot: &mut Snapshot) {
        for sequence in &mut snapshot.sequences {
            sequence.tween = self.info(core, runtime::key_of(core, sequence.id));
        }
    }
}

impl Controls {
    #[inline]
    pub fn of(core: &Core) -> Rc<Self> {
        runtime::extension(core, Self::default)
    }

    /// Adds a record, which lasts as long as the result.
    #[inline]
    pub fn add(self: &Rc<Self>, clock: Clock, playhead: Playhead) -> Control {
        let record = Record { sequence: None, clock, playhead, request: None };
        let key = self.0.borrow_mut().records.insert(record) as u32;
        Control { controls: Rc::clone(self), key, outcome: None }
    }

    /// Files the record with this [key](Control::key) under its sequence.
    #[inline]
    pub fn bind(&self, key: u32, sequence: Key) {
        let table = &mut *self.0.borrow_mut();
        table.records[key as usize].sequence = Some(sequence);
        *table.statuses.get_mut(runtime::index_of(sequence)) = Status::Running(key);
    }

    pub fn finish(&self, core: &Core, sequence: Key) {
        self.request(core, sequence, |_, _| {
            runtime::offer_slot(core, sequence);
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
        self.with_live(core, sequence, |Record { playhead, request, .. }, now| TweenInfo {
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
        let mut table = self.0.borrow_mut();
        let record = table.find(sequence).expect("only a started tween has controls");
        let now = runtime::reading(core, sequence, record.clock);
        read(&record.playhead, now, runtime::reading_at_frame_end(core, sequence, record.clock))
    }

    /// Whether the tween was asked to finish, and its future is still there to do it.
    pub fn is_finishing(&self, sequence: Key) -> bool {
        self.0.borrow_mut().find(sequence).is_some_and(|it| it.request == Some(Request::Finish))
    }

    /// How a request to finish went. Only for a sequence that a handle has held until now.
    pub fn outcome_of_finish(&self, sequence: Key) -> Option<Result<(), Stopped>> {
        match self.0.borrow().statuses.get(runtime::index_of(sequence)) {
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
        self.with_live(core, sequence, |record, now| {
            if record.request != Some(Request::Finish)
                && let Some(request) = change(&mut record.playhead, now)
            {
                record.request = Some(request);
                runtime::wake(core, sequence);
            }
        });
    }

    fn with_live<R>(
        &self,
        core: &Core,
        sequence: Key,
        use_record: impl FnOnce(&mut Record, Nanos) -> R,
    ) -> Option<R> {
        let mut table = runtime::is_live(core, sequence).then(|| self.0.borrow_mut())?;
        let record = table.find(sequence)?;
        let now = runtime::reading(core, sequence, record.clock);
        Some(use_record(record, now))
    }
}

#[track_caller]
fn is_accepted(core: &Core, input: f32) -> bool {
    if !input.is_finite() {
        runtime::report(core, ProblemKind::InvalidTweenControl, Location::caller());
    }
    input.is_finite()
}

/// A started tween's hold on its record.
pub(super) struct Control {
    controls: Rc<Controls>,
    key: u32,
    outcome: Option<Result<(), Stopped>>,
}

impl Control {
    #[inline]
    pub fn key(&self) -> u32 {
        self.key
    }

    /// Lets the playhead move from the current moment on.
    #[inline]
    pub fn start(&self, core: &Core) {
        let record = &mut self.controls.0.borrow_mut().records[self.key as usize];
        let sequence = record.sequence.expect("a tween is bound before it runs");
        record.playhead.start(runtime::reading(core, sequence, record.clock));
    }

    #[inline]
    pub fn take_request(&self) -> Option<Request> {
        let request = &mut self.controls.0.borrow_mut().records[self.key as usize].request;
        request.take_if(|it| *it == Request::Retime).or(*request)
    }

    /// Leaves the outcome of a request to finish for the tween's handle.
    pub fn set_outcome(&mut self, outcome: Result<(), Stopped>) {
        self.outcome = Some(outcome);
    }
}

impl Drop for Control {
    #[inline]
    fn drop(&mut self) {
        let table = &mut *self.controls.0.borrow_mut();
        if let Some(sequence) = table.records.remove(self.key as usize).sequence {
            let status = self.outcome.map_or(Status::NoTween, Status::Finished);
            *table.statuses.get_mut(runtime::index_of(sequence)) = status;
        }
    }
}
