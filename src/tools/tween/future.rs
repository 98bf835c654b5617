use std::{
    fmt, mem,
    panic::resume_unwind,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use super::{
    TweenTarget,
    batch::{Awaiter, Batch},
    motion::{Motion, Timing},
};
use crate::{
    Ctx, GameState, Stopped, Wait,
    base::site::Caller,
    engine::{Counter, Key, TieBreak},
    list::NONE,
    time::{Length, Nanos},
};

/// A [`Tween`](crate::Tween) that is being awaited.
#[must_use = "a tween does nothing unless it is awaited"]
pub struct TweenFuture<S, T, E> {
    cx: Ctx<S>,
    state: State<T, E>,
    is_first_poll: bool,
    delay: Wait,
    /// The batch stops this wait if it finds nothing to write to.
    end: Wait,
    /// Ends with the target, unless that is the sequence's owner and ends the sequence anyway.
    despawn: Option<Wait>,
    location: Caller,
}

enum State<T, E> {
    Delayed(Motion<T, E>),
    Playing(Place<T, E>),
    /// Only `end` is left to wait for.
    Ended(Result<(), Stopped>),
}

/// A tween's entry in its batch.
struct Place<T, E> {
    batch: Rc<Batch<T, E>>,
    key: Option<u32>,
}

impl<T, E> Place<T, E> {
    fn leave(&mut self) -> Option<Motion<T, E>> {
        self.batch.leave(self.key.take()?)
    }
}

impl<T, E> Drop for Place<T, E> {
    fn drop(&mut self) {
        self.leave();
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> TweenFuture<S, T, E> {
    pub(super) fn new(cx: Ctx<S>, timing: Timing, location: Caller, target: T, ease: E) -> Self {
        let [delay, _] = [timing.delay, timing.span]
            .map(|length| cx.scope(|scope| scope.core().engine().checked_span(length, location)));
        let motion = Motion::new(timing, target, ease);
        let after = |span| match span {
            0 => cx.frames(0),
            _ => cx.timed(Length::Finite(span), TieBreak::CreationOrder, location),
        };
        let (delay, end) = (after(delay), after(delay.saturating_add(motion.length)));
        let state = State::Delayed(motion);
        Self { cx, state, is_first_poll: true, delay, end, despawn: None, location }
    }

    fn watch_target(&mut self) {
        if let State::Delayed(motion) = &self.state
            && let Some(entity) = motion.target.entity().filter(|&it| Some(it) != self.cx.owner())
        {
            self.despawn =
                Some(self.cx.with(|state| self.cx.watch_despawn(state, entity, self.location)));
        }
    }

    /// Makes the first write or the last, if one is due. Yields whether the tween played out.
    fn advance(&mut self, context: &mut Context<'_>) -> Poll<bool> {
        if let State::Playing(Place { batch, key: Some(key) }) = &self.state {
            if let Some(panic) = batch.take_panic(*key) {
                resume_unwind(panic);
            }
            batch.update(*key, self.awaiter());
        }
        if self.despawn.as_mut().is_some_and(|despawn| despawn.poll_outcome(context).is_ready()) {
            return Poll::Ready(false);
        }
        let is_hurried = self.cx.scope(|scope| scope.core().engine().is_running_hurried());
        let ended = if is_hurried { Poll::Ready(true) } else { self.end.poll_outcome(context) };
        if let Poll::Ready(has_target) = ended {
            let motion = self.take_motion().filter(|_| has_target);
            return Poll::Ready(motion.is_some_and(|mut it| self.write(&mut it, 0)));
        }
        if matches!(self.state, State::Delayed(_)) && self.delay.poll_outcome(context).is_ready() {
            return self.begin();
        }
        Poll::Pending
    }

    fn begin(&mut self) -> Poll<bool> {
        let core = self.cx.core();
        let left = core.engine().left_at_frame_end(self.end.row());
        let Some(mut motion) = self.take_motion() else { return Poll::Ready(false) };
        // With nothing left, the last write comes later in this tick.
        if left > 0 && !self.write(&mut motion, left) {
            return Poll::Ready(false);
        }
        let batch = Batch::of(self.cx);
        let key = Some(batch.join(&core, motion, self.awaiter(), left));
        self.state = State::Playing(Place { batch, key });
        Poll::Pending
    }

    fn awaiter(&self) -> Awaiter {
        Awaiter {
            sequence: self.cx.core().engine().running().unwrap_or(Key::STILLBORN),
            end: self.end.row(),
            despawn: self.despawn.as_ref().map_or(NONE, Wait::row),
        }
    }

    fn write(&self, motion: &mut Motion<T, E>, left: Nanos) -> bool {
        self.cx.with(|state| motion.write(left, |target, progress| target.write(state, progress)))
    }

    fn take_motion(&mut self) -> Option<Motion<T, E>> {
        match mem::replace(&mut self.state, State::Ended(Err(Stopped::Cancelled))) {
            State::Delayed(motion) => Some(motion),
            State::Playing(mut place) => place.leave(),
            State::Ended(_) => None,
        }
    }

    pub(super) fn poll_outcome(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Stopped>> {
        let is_first_poll = mem::take(&mut self.is_first_poll);
        if is_first_poll {
            self.watch_target();
        }
        loop {
            if let State::Ended(outcome) = self.state {
                ready!(self.end.poll_outcome(context));
                return Poll::Ready(outcome);
            }
            let is_complete = ready!(self.advance(context));
            self.state = State::Ended(if is_complete { Ok(()) } else { Err(Stopped::Cancelled) });
            (self.delay, self.despawn) = (self.cx.frames(0), None);
            // One that fails at once lasts a tick, so that a loop of retries cannot spin.
            let ticks = u32::from(is_first_poll && !is_complete);
            self.end = self.cx.counted(Counter::Ticks, false, ticks, self.location);
            if is_first_poll && is_complete {
                // It took no time. Suspending all the same puts a loop under the depth limit.
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
        }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Future for TweenFuture<S, T, E> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T::Output> {
        self.get_mut().poll_outcome(context).map(T::output)
    }
}

// Neither the target nor the curve is ever pinned.
impl<S, T, E> Unpin for TweenFuture<S, T, E> {}

impl<S, T, E> fmt::Debug for TweenFuture<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TweenFuture").finish_non_exhaustive()
    }
}
