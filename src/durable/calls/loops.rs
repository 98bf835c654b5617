//! Loops whose journals stay short. Each has a journal of its own, which is emptied at every pass.

use std::{
    future::poll_fn,
    mem,
    ops::ControlFlow,
    panic::Location,
    pin::Pin,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;

use super::{Ctx, Wait, call::Call};
use crate::{
    GameState, Problem, ProblemKind,
    base::site::Caller,
    durable::{
        Data,
        data::{self, Bytes},
        journal::{CallKind, Held, JournalId},
        sequence::{Mode, Sequence, decode_or_diverge, refuse_value},
        task::release_all,
    },
    runtime::wait_futures,
    time::Counter,
};

/// # Loops
///
/// An ordinary `loop` works, but its journal grows with every pass, and so does the cost of a save or a
/// restore. These two methods forget each pass when it ends, and keep only `state` for the next.
///
/// A pass may read the locals around it, but not change them. It gets a `Ctx` of its own, and can
/// use a [`Listener`](super::Listener) or cancel a [`Child`](super::Child) from outside the loop.
///
/// A loop that forgets to wait cannot hang the tick. After 256 passes in a row that neither suspend
/// nor read a queued event, `forever` waits for the next frame, and that is reported. A
/// `repeat_until` may be a long calculation, so it gets 100,000 passes.
impl<S: GameState> Ctx<S> {
    /// Runs `pass` again and again, with a `state` that it may change. The loop ends only when it
    /// is dropped, as when it loses a race or its sequence ends.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn spawner(cx: Ctx, (): ()) {
    ///     cx.forever(1, async |cx, wave_size| {
    ///         cx.seconds(10.0).await;
    ///         for _ in 0..*wave_size {
    ///             cx.with(|world| world.spawn(()));
    ///         }
    ///         *wave_size *= 2;
    ///     })
    ///     .await
    /// }
    ///
    /// scheduler.durable().register("spawner", 1, spawner);
    /// scheduler.durable().queue(spawner, ());
    /// scheduler.tick(&mut world, 30.0);
    /// assert_eq!(world.len(), 1 + 2 + 4);
    /// ```
    #[doc(alias = "loop")]
    #[track_caller]
    pub fn forever<T: Data>(
        self,
        state: T,
        pass: impl AsyncFn(Self, &mut T) + Sync,
    ) -> impl Future<Output = ()> {
        self.run_loop(Location::caller(), state, pass, |()| None, 0)
    }

    /// Like [`forever`](Self::forever), but ends when `pass` returns `Break`, and yields the value
    /// in that.
    ///
    /// ```
    /// # use std::ops::ControlFlow::{Break, Continue};
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn bleed(cx: Ctx, (): ()) {
    ///     let seconds = cx.repeat_until(0, async |cx, seconds| {
    ///         cx.seconds(1.0).await;
    ///         *seconds += 1;
    ///         cx.with_owner(|health: &mut i32| *health -= 10);
    ///         if cx.with_owner(|health: &i32| *health <= 0) { Break(*seconds) } else { Continue(()) }
    ///     });
    ///     assert_eq!(seconds.await, 3);
    /// }
    ///
    /// scheduler.durable().register("bleed", 1, bleed);
    /// let id = scheduler.durable().queue_on(world.spawn((25,)), bleed, ());
    /// scheduler.tick(&mut world, 3.0);
    /// assert!(!scheduler.is_running(id));
    /// ```
    #[doc(alias = "while")]
    #[track_caller]
    pub fn repeat_until<T: Data, R: Data>(
        self,
        state: T,
        pass: impl AsyncFn(Self, &mut T) -> ControlFlow<R> + Sync,
    ) -> impl Future<Output = R> {
        self.run_loop(Location::caller(), state, pass, ControlFlow::break_value, 100_000)
    }

    async fn run_loop<T: Data, P, R: Data>(
        self,
        at: Caller,
        mut state: T,
        pass: impl AsyncFn(Self, &mut T) -> P,
        result_of: impl Fn(P) -> Option<R>,
        least_limit: u32,
    ) -> R {
        let call = Call::at(CallKind::Loop, at);
        let Some(journal) = journal_of(&call, &mut state) else {
            // A replay has met a loop that has since ended. Only its result matters, if it had one.
            return poll_fn(|_| call.poll(|| Poll::Pending)).await;
        };
        let (mut streak, mut is_put_off) =
            (Streak::default(), call.sequence.state().record[journal].is_only(CallKind::PutOff));
        loop {
            if is_put_off {
                let future = Some(async { self.put_off(at).await });
                Pass { call: &call, journal, future, has_run: false }.await;
                restart(&call.sequence, journal, &state);
            }
            let future = Some(async { pass(self, &mut state).await });
            let (passed, has_suspended) =
                Pass { call: &call, journal, future, has_run: false }.await;
            if let Some(result) = result_of(passed) {
                call.write(|bytes| data::encode(&result, bytes));
                return result;
            }
            restart(&call.sequence, journal, &state);
            is_put_off = !has_suspended && streak.count_pass(&call, least_limit);
            if has_suspended || is_put_off {
                streak = Streak::default();
            }
        }
    }

    /// Reports a loop that never waits, and gives the wait that takes the place of its next pass.
    #[cold]
    fn put_off(self, at: Caller) -> Wait {
        let call = Call::at(CallKind::PutOff, at);
        if call.is_live() {
            self.plain.core().runtime().problems.report(Problem::at(ProblemKind::TooDeep, at));
            call.hold_wait(self.plain.counted(Counter::Ticks, false, 1, at));
        }
        Wait(call)
    }
}

/// The passes in a row that have neither suspended nor worked through a queue of events.
#[derive(Default)]
struct Streak {
    passes: u32,
    /// The sequence's `events_read` after the first of them.
    events_read: i64,
}

impl Streak {
    /// Counts a pass that did not suspend. Returns whether the loop is to be put off.
    #[cold]
    fn count_pass(&mut self, call: &Call, least_limit: u32) -> bool {
        let events_read = call.sequence.state().events_read;
        if self.passes == 0 || events_read > self.events_read {
            *self = Self { passes: 0, events_read };
        }
        self.passes += 1;
        self.passes >= least_limit
            && self.passes
                >= call.with_context(|core, _| wait_futures::retry_limit(&core.runtime()))
    }
}

/// Opens the loop's journal. In a replay, finds it and takes the state from it.
fn journal_of<T: Data>(call: &Call, state: &mut T) -> Option<JournalId> {
    if call.is_live() {
        let journal = call.sequence.state().record.open_journal();
        call.hold(Held::Loop(journal));
        restart(&call.sequence, journal, state);
        return Some(journal);
    }
    let (journal, recorded) = {
        let record = &mut call.sequence.state().record;
        let &mut Held::Loop(journal) = record.held(call.id)? else { return None };
        (journal, decode_or_diverge(record[journal].state()))
    };
    // Format 2 had no limit on nesting. A state that the next pass could not record is refused now.
    if call.sequence.mode.get() == Mode::Loading
        && let Err(cause) = data::try_encode(&recorded, &mut Bytes::new())
    {
        refuse_value::<T>(cause);
    }
    *state = recorded;
    Some(journal)
}

#[inline]
fn restart<T: Data>(sequence: &Sequence, journal: JournalId, state: &T) {
    let sequence = &mut *sequence.state();
    release_all(sequence, journal);
    sequence.record[journal].restart(|bytes| data::encode(state, bytes));
    sequence.has_changed = true;
    sequence.has_grown |= sequence.record[journal].is_large();
}

pin_project! {
    /// Polls one pass, and drops it, with the loop's journal as the current one.
    struct Pass<'a, F> {
        call: &'a Call,
        journal: JournalId,
        #[pin]
        future: Option<F>,
        has_run: bool,
    }

    impl<F> PinnedDrop for Pass<'_, F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.future.is_some() {
                let _journal = this.call.sequence.use_journal(*this.journal, true);
                this.future.set(None);
            }
        }
    }
}

impl<F: Future> Future for Pass<'_, F> {
    /// With whether the pass has suspended.
    type Output = (F::Output, bool);

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let (sequence, has_run) = (&this.call.sequence, mem::replace(this.has_run, true));
        let future = this.future.as_mut().as_pin_mut().expect("a pass is awaited once");
        match sequence.mode.get() {
            Mode::Live => {
                let _journal = sequence.use_journal(*this.journal, has_run);
                if let Poll::Ready(passed) = future.poll(context) {
                    this.future.set(None);
                    return Poll::Ready((passed, has_run));
                }
            }
            // Code outside the loop cannot see how far a pass has come, so the first poll replays
            // the whole of its journal.
            Mode::Restoring | Mode::Loading if !has_run => {
                sequence.replay(*this.journal, future, context);
            }
            _ => {}
        }
        this.call.count_pending();
        Poll::Pending
    }
}
