use std::{
    fmt,
    marker::PhantomData,
    mem,
    panic::resume_unwind,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker, ready},
};

use super::{
    TweenTarget,
    batch::{Batch, Pace, controlled_point},
    control::Controls,
    motion::Motion,
    playhead::Ending,
    runtime::{self, Awaiter, Core},
    timing::Point,
};
use crate::{Clock, Ctx, GameState, Stopped, Wait, base::site::Caller, time::Nanos};
#[cfg(feature = "durable")]
use {
    super::{Phase, TweenState},
    crate::tables::{Key, WaitId},
};

/// A [`Tween`](crate::Tween) that is being awaited.
#[must_use = "a tween does nothing unless it is awaited"]
pub struct TweenFuture<S, T, E> {
    clock: Clock,
    state: State<T, E>,
    is_first_poll: bool,
    pace: Pace,
    last_point: Point,
    /// This and `end` are `None` once they are over.
    delay: Option<Wait>,
    /// The batch stops this wait if it finds nothing to write to.
    end: Option<Wait>,
    /// Ends with the target, unless that is the sequence's owner and ends the sequence anyway.
    despawn: Option<Wait>,
    location: Caller,
    game: PhantomData<Ctx<S>>,
}

enum State<T, E> {
    /// It begins once `delay` is over.
    Waiting(Motion<T, E>),
    Playing(Place<T, E>),
    /// Only `end` is left to wait for.
    Ended(Result<(), Stopped>),
}

/// A tween's entry in its batch.
struct Place<T, E> {
    batch: Rc<Batch<T, E>>,
    key: Option<u32>,
}

impl<T, E> Drop for Place<T, E> {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            self.batch.leave(key);
        }
    }
}

/// Yields whether the wait ran out, rather than being stopped.
#[inline]
fn poll_wait(wait: &mut Option<Wait>, context: &mut Context<'_>) -> Poll<bool> {
    wait.as_mut().map_or(Poll::Ready(true), |wait| wait.poll_outcome(context))
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> TweenFuture<S, T, E> {
    /// A tween whose time does not count until [`start`](Self::start).
    #[inline]
    pub(super) fn new(clock: Clock, location: Caller, motion: Motion<T, E>) -> Self {
        Self {
            clock,
            last_point: motion.plays.last_point(),
            state: State::Waiting(motion),
            is_first_poll: true,
            pace: Pace::Plain,
            delay: None,
            end: None,
            despawn: None,
            location,
            game: PhantomData,
        }
    }

    /// Makes its waits, as the running sequence.
    #[inline]
    pub(super) fn start(&mut self, core: &Rc<Core>, delay: Nanos) {
        if let State::Waiting(motion) = &self.state {
            let end = delay.saturating_add(motion.plays.length());
            self.delay = (delay > 0).then(|| self.wait(core, delay));
            self.end = (end > 0).then(|| self.wait(core, end));
        }
    }

    /// Makes its waits anew, from the playhead of the running sequence. It then writes as it does
    /// when it begins.
    pub(super) fn retime(&mut self, core: &Rc<Core>) {
        self.raise_panic();
        let Some((motion, _)) = self.take_motion() else { return };
        (self.state, self.delay, self.end) = (State::Waiting(motion), None, None);
        let sequence = runtime::running(core);
        let (delay, ending) =
            Controls::of(core).read(core, sequence, |playhead, now, frame_end| {
                self.last_point = playhead.last_point();
                self.pace = if playhead.speed() == 0.0 { Pace::Paused } else { Pace::Controlled };
                (playhead.delay_left(now), playhead.ending(now, frame_end))
            });
        if let Ending::After(end) = ending {
            self.delay = (delay > 0).then(|| self.wait(core, delay));
            self.end = Some(self.wait(core, end));
        }
    }

    /// Has the next poll write the forward end, unless the tween has ended.
    pub(super) fn skip_to_end(&mut self) {
        self.raise_panic();
        if let Some((motion, _)) = self.take_motion() {
            self.last_point = motion.plays.last_point();
            (self.state, self.delay, self.end) = (State::Waiting(motion), None, None);
        }
    }

    /// Writes the forward end now, for a tween that will not be polled again.
    pub(super) fn finish(&mut self, core: &Rc<Core>) -> Result<(), Stopped> {
        self.skip_to_end();
        if let State::Ended(outcome) = self.state {
            return outcome;
        }
        match self.advance(core, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(true) => Ok(()),
            _ => Err(Stopped::Cancelled),
        }
    }

    #[inline]
    fn wait(&self, core: &Rc<Core>, span: Nanos) -> Wait {
        runtime::wait(core, self.clock, span, self.location)
    }

    fn watch_target(&mut self, core: &Core) {
        if let State::Waiting(motion) = &self.state
            && let Some(entity) = motion.target.entity()
            && Some(entity) != runtime::running_owner(core)
        {
            self.despawn = Some(runtime::wait_for_despawn(Ctx::<S>::new(), entity, self.location));
        }
    }

    /// Goes on with a panic that one of its writes had in the batch.
    #[inline(always)]
    fn raise_panic(&mut self) {
        if let State::Playing(Place { batch, key: Some(key) }) = &self.state
            && let Some(panic) = batch.take_panic(*key)
        {
            self.state = State::Ended(Err(Stopped::Panicked));
            resume_unwind(panic);
        }
    }

    /// Makes the first write or the last, if one is due. Yields whether the tween played out.
    fn advance(&mut self, core: &Rc<Core>, context: &mut Context<'_>) -> Poll<bool> {
        self.raise_panic();
        if self.despawn.as_mut().is_some_and(|despawn| despawn.poll_outcome(context).is_ready()) {
            return Poll::Ready(false);
        }
        if let Poll::Ready(has_target) = poll_wait(&mut self.end, context) {
            let motion = self.take_motion().filter(|_| has_target);
            return Poll::Ready(motion.is_some_and(|(mut motion, is_spent)| {
                is_spent || Self::write(&mut motion, self.last_point)
            }));
        }
        match &self.state {
            State::Playing(Place { batch, key: Some(key) }) => {
                batch.update(*key, self.awaiter(core));
            }
            _ if poll_wait(&mut self.delay, context).is_ready() => return self.begin(core),
            _ => {}
        }
        Poll::Pending
    }

    /// Writes the value for the end of this frame, and leaves the later frames to the batch.
    fn begin(&mut self, core: &Rc<Core>) -> Poll<bool> {
        let Some((mut motion, _)) = self.take_motion() else { return Poll::Ready(false) };
        let awaiter = self.awaiter(core);
        let left = awaiter.left_at_frame_end(core);
        // Without a point, the last write comes later in this tick.
        let point = match self.pace {
            Pace::Plain => motion.plays.point_before_end(left),
            Pace::Controlled | Pace::Paused => controlled_point(core, awaiter.sequence),
        };
        if point.is_some_and(|point| !Self::write(&mut motion, point)) {
            return Poll::Ready(false);
        }
        let batch = Batch::of(core);
        let key = Some(batch.join(core, motion, awaiter, left, self.pace));
        self.state = State::Playing(Place { batch, key });
        Poll::Pending
    }

    #[inline]
    fn awaiter(&self, core: &Core) -> Awaiter {
        let end = self.end.as_ref().expect("a tween that plays has an end");
        Awaiter::running(core, end, self.despawn.as_ref())
    }

    /// Returns whether the target was there.
    #[inline]
    fn write(motion: &mut Motion<T, E>, point: Point) -> bool {
        Ctx::<S>::new().with(|state| {
            motion.progress_at(point).is_none_or(|progress| motion.target.write(state, progress))
        })
    }

    /// Takes the motion, and whether its last value has been written.
    #[inline(always)]
    fn take_motion(&mut self) -> Option<(Motion<T, E>, bool)> {
        if let State::Ended(_) = self.state {
            return None;
        }
        match mem::replace(&mut self.state, State::Ended(Err(Stopped::Cancelled))) {
            State::Waiting(motion) => Some((motion, false)),
            State::Playing(mut place) => {
                place.batch.leave(place.key.take()?).map(|entry| (entry.motion, entry.is_spent))
            }
            State::Ended(_) => None,
        }
    }

    pub(crate) fn poll_outcome(
        &mut self,
        core: &Rc<Core>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Stopped>> {
        let is_first_poll = mem::take(&mut self.is_first_poll);
        if is_first_poll {
            self.watch_target(core);
        }
        loop {
            if let State::Ended(outcome) = self.state {
                ready!(poll_wait(&mut self.end, context));
                return Poll::Ready(outcome);
            }
            let is_complete = ready!(self.advance(core, context));
            self.state = State::Ended(if is_complete { Ok(()) } else { Err(Stopped::Cancelled) });
            (self.delay, self.end, self.despawn) = (None, None, None);
            if is_first_poll && is_complete {
                // It took no time. Suspending all the same puts a loop under the depth limit.
                context.waker().wake_by_ref();
                return Poll::Pending;
            } else if is_first_poll {
                // One that fails at once lasts a tick, so that a loop of retries cannot spin.
                self.end = Some(runtime::wait_a_tick(core, self.location));
            }
        }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Future for TweenFuture<S, T, E> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T::Output> {
        self.get_mut().poll_outcome(&Ctx::<S>::new().core(), context).map(T::output)
    }
}

/// For durable sequences. Their tweens are awaited, so no speed or seek applies.
#[cfg(feature = "durable")]
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> TweenFuture<S, T, E> {
    pub(crate) fn state(&self) -> TweenState {
        let phase = match &self.state {
            State::Playing(Place { batch, key: Some(key) }) => batch.phase(*key),
            State::Ended(outcome) => Phase::Over(*outcome),
            _ => Phase::Waiting,
        };
        let waits = [&self.delay, &self.end, &self.despawn].map(|it| it.as_ref()?.row().some());
        TweenState { has_been_polled: !self.is_first_poll, phase, waits }
    }

    /// Reads the value that a field's tween starts from, once it has one.
    pub(crate) fn with_start<R>(&self, read: impl FnOnce(&T::Value) -> R) -> Option<R> {
        let read = |motion: &Motion<T, E>| motion.target.start().map(read);
        match &self.state {
            State::Waiting(motion) => read(motion),
            State::Playing(Place { batch, key }) => {
                batch.with_entry((*key)?, |it| read(&it.motion))
            }
            State::Ended(_) => None,
        }
    }

    /// For one that is parked.
    pub(crate) fn set_start(&mut self, start: T::Value) {
        if let State::Waiting(motion) = &mut self.state {
            motion.target.set_start(start);
        }
    }

    /// Leaves its batch, and lets go of its waits without freeing them.
    pub(crate) fn park(&mut self) {
        if let State::Playing(Place { batch, key }) = &mut self.state
            && let Some(entry) = key.take().and_then(|key| batch.park(key))
        {
            self.state = State::Waiting(entry.motion);
        }
        for wait in [&mut self.delay, &mut self.end, &mut self.despawn] {
            wait.take().and_then(Wait::into_row);
        }
    }

    /// Has a parked tween of `sequence` take the waits in `state`, and go on from there.
    pub(crate) fn resume(&mut self, core: &Rc<Core>, sequence: Key, state: &TweenState) {
        self.is_first_poll = !state.has_been_polled;
        [self.delay, self.end, self.despawn] = state.waits.map(|it| Some(Wait::for_row(core, it?)));
        match (state.phase, state.waits) {
            (Phase::Playing { batch_wait, left, is_spent }, [_, Some(end), despawn]) => {
                let Some((motion, _)) = self.take_motion() else { return };
                let (batch, awaiter) = (Batch::of(core), Awaiter::of(core, sequence, end, despawn));
                let key = Some(batch.resume((core, batch_wait), motion, awaiter, (left, is_spent)));
                self.state = State::Playing(Place { batch, key });
            }
            (Phase::Over(outcome), _) => self.state = State::Ended(outcome),
            _ => {}
        }
    }

    /// The wait of its batch, which is made if there is none.
    pub(crate) fn batch_wait(core: &Rc<Core>) -> WaitId {
        Batch::<T, E>::of(core).ensure_wait(core)
    }
}

// Neither the target nor the curve is ever pinned.
impl<S, T, E> Unpin for TweenFuture<S, T, E> {}

impl<S, T, E> fmt::Debug for TweenFuture<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TweenFuture").finish_non_exhaustive()
    }
}
