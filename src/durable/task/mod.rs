//! What the runtime polls for a durable sequence: its body, wrapped so that calls find the record.

pub(super) mod arms;
mod body;
mod lifetime;
mod rebuild;

use std::{
    any::Any,
    mem,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

pub(super) use lifetime::{begin, release, release_all};
use pin_project_lite::pin_project;
pub(super) use rebuild::{Rebuilt, discard, rebuild};

use self::{arms::ArmWakers, body::CurrentBody};
use super::{
    Data,
    data::{self, Bytes},
    journal::{Cursor, Held, JournalId, Record},
    sequence::Sequence,
    store::Store,
};
use crate::{
    ProblemKind, Stopped,
    raw::{Pooled, Task},
    runtime::{
        Core,
        durable::{self as hooks, wakers},
        schedule,
    },
};

/// Stores the task of a sequence. It calls `body` when it is first polled.
pub(super) fn new<F: Future<Output: Data> + 'static>(
    core: &Core,
    store: &Rc<Store>,
    sequence: &Rc<Sequence>,
    body: impl FnOnce() -> F + 'static,
) -> Pooled {
    let shared = Shared { store: Rc::clone(store), sequence: Rc::clone(sequence) };
    core.pool.store(|| BodyTask {
        shared,
        future: Some(async move { body().await }),
        is_polling: false,
    })
}

/// The part of a task that does not depend on its body.
struct Shared {
    store: Rc<Store>,
    sequence: Rc<Sequence>,
}

pin_project! {
    struct BodyTask<F> {
        shared: Shared,
        #[pin]
        future: Option<F>,
        // Set during a poll. If it is set when the task is dropped, the body has panicked.
        is_polling: bool,
    }

    impl<F> PinnedDrop for BodyTask<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            let stopped = if *this.is_polling { Stopped::Panicked } else { Stopped::Cancelled };
            if *this.is_polling {
                this.shared.store.probe.renew_if_used();
            }
            let _end = EndOnDrop(this.shared, stopped);
            let _current = this.shared.sequence.enter();
            let _journal = this.shared.sequence.use_journal(JournalId::BODY, true);
            this.future.set(None);
        }
    }
}

/// Ends the sequence even if one of its destructors panics.
struct EndOnDrop<'a>(&'a Shared, Stopped);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        let Shared { store, sequence } = self.0;
        if sequence.is_live() {
            self.0.end(Err(self.1));
        }
        if Rc::strong_count(sequence) == 1 {
            store.spares().sequences.push(Rc::clone(sequence));
        }
    }
}

impl<F: Future<Output: Data>> Task for BodyTask<F> {
    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        let (shared, Some(future)) = (&*this.shared, this.future.as_pin_mut()) else {
            return Poll::Ready(());
        };
        let _current = shared.sequence.enter();
        if !shared.sequence.is_live() {
            shared.store.probe.poll(&CurrentBody, |context| {
                shared.sequence.replay(JournalId::BODY, future, context)
            });
            return Poll::Pending;
        }
        *this.is_polling = true;
        shared.begin_poll();
        match shared.store.probe.poll(&CurrentBody, |context| future.poll(context)) {
            None => body::refuse_future(&shared.store, &shared.sequence),
            Some(Poll::Pending) => {
                shared.end_poll();
                *this.is_polling = false;
                Poll::Pending
            }
            Some(Poll::Ready(result)) => {
                shared.end(Ok(&|bytes| data::encode(&result, bytes)));
                Poll::Ready(())
            }
        }
    }

    fn take_output(self: Pin<&mut Self>, _: &mut dyn Any) {}
}

impl Shared {
    #[inline]
    fn begin_poll(&self) {
        // The runtime prefetches an upcoming sequence's future, but knows nothing of its record.
        if let Some(upcoming) = hooks::prefetch_upcoming() {
            self.store.sequences().at(upcoming).inspect(|sequence| sequence.prefetch());
        }
        let state = &mut *self.sequence.state();
        debug_assert_eq!(state.journal, JournalId::BODY);
        let is_resume = mem::replace(&mut state.record.has_run, true);
        state.cursor = Cursor { is_resume, ..Cursor::default() };
        state.has_changed |= !is_resume;
        state.is_first_run = !is_resume;
    }

    #[inline]
    fn end_poll(&self) {
        let state = &mut *self.sequence.state();
        if mem::take(&mut state.has_changed)
            && let Some(key) = state.record.key
        {
            self.store.sequences().mark_changed(key.index.index());
        }
        state.is_first_run = false;
        if mem::take(&mut state.has_grown) {
            self.report_growth(&state.record);
        }
    }

    #[cold]
    fn report_growth(&self, record: &Record) {
        let report = |kind| {
            hooks::with_core(|core| self.store.bodies()[record.body].report_once(core, kind))
        };
        if record.journals().any(|(_, journal)| journal.is_long()) {
            report(ProblemKind::LongJournal);
        }
        if record.journals().any(|(_, journal)| journal.is_large()) {
            report(ProblemKind::LargeJournal);
        }
    }

    /// Hands the outcome to the starter, if it still has the `Child`, and removes the sequence.
    fn end(&self, outcome: Result<&dyn Fn(&mut Bytes), Stopped>) {
        let (key, starter, has_run) = {
            let state = &mut *self.sequence.state();
            release_all(state, JournalId::BODY);
            let Record { key, starter, has_run, .. } = state.record;
            (key.expect("a live sequence has a key"), starter, has_run)
        };
        if let Some((starter, call)) = starter
            && let Some(sequence) = self.store.sequence(starter)
            && let Some(Held::Child(child)) = sequence.state().record.held(call)
            && child.key == Some(key)
        {
            // The starter sees `Panicked` if writing the result panics.
            child.stopped = Some(Stopped::Panicked);
            child.stopped = outcome.map(|write| write(&mut child.result)).err();
            (child.key, child.has_run) = (None, has_run);
            self.store.sequences().mark_changed(starter.index.index());
            if mem::take(&mut child.is_awaited) {
                hooks::with_core(|core| match child.arm.take() {
                    Some(arm) => wakers::queue(
                        &mut core.runtime(),
                        ArmWakers::of(core).waker(starter, arm),
                        false,
                    ),
                    None => schedule::wake(&mut core.runtime(), starter.index),
                });
            }
        }
        self.store.sequences().remove(key.index.index());
    }
}
