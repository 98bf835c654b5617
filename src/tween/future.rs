use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use super::{
    TweenTarget,
    schedule::{Schedule, Timing},
};
use crate::{
    Ctx, GameState, Stopped, Wait,
    engine::{Counter, TieBreak},
    site::Caller,
    time::Length,
};

/// A [`Tween`](crate::Tween) that is being awaited.
#[must_use = "a tween does nothing unless it is awaited"]
pub struct TweenFuture<S, T, E> {
    cx: Ctx<S>,
    state: State,
    /// Ends when the next write is due: after the delay, and from then on every frame.
    pace: Wait,
    end: Wait,
    /// Ends with the target, unless that is the sequence's owner and ends the sequence anyway.
    despawn: Option<Wait>,
    schedule: Schedule,
    location: Caller,
    target: T,
    ease: E,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unpolled,
    Playing,
    /// Only `pace` is left to wait for.
    Ended(Result<(), Stopped>),
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32> TweenFuture<S, T, E> {
    pub(super) fn new(cx: Ctx<S>, timing: Timing, location: Caller, target: T, ease: E) -> Self {
        let [delay, _] = [timing.delay, timing.span]
            .map(|length| cx.scope(|scope| scope.core().engine().checked_span(length, location)));
        let schedule = Schedule::new(timing);
        let after = |span| cx.timed(Length::Finite(span), TieBreak::CreationOrder, location);
        let pace = if delay > 0 { after(delay) } else { cx.frames(0) };
        let total = delay.saturating_add(schedule.length);
        let end = if total > 0 { after(total) } else { cx.frames(0) };
        let state = State::Unpolled;
        Self { cx, state, pace, end, despawn: None, schedule, location, target, ease }
    }

    /// Writes what is due. Returns the outcome once there is one.
    #[inline]
    fn advance(&mut self, context: &mut Context<'_>) -> Option<Result<(), Stopped>> {
        let is_over = |wait: &mut Wait, context: &mut _| wait.poll_outcome(context).is_ready();
        if self.despawn.as_mut().is_some_and(|despawn| is_over(despawn, context)) {
            return Some(Err(Stopped::Cancelled));
        }
        if is_over(&mut self.end, context) || self.end.is_hurried() {
            return Some(self.schedule.last().map_or(Ok(()), |last| self.write(last)));
        }
        if is_over(&mut self.pace, context) {
            self.pace = self.cx.game_frames_at(1, self.location);
            is_over(&mut self.pace, context);
            // With nothing left, the last write comes later in this tick.
            let left = self.end.left_at_frame_end();
            if left > 0 {
                return self.write((self.ease)(self.schedule.progress(left))).err().map(Err);
            }
        }
        None
    }

    #[inline]
    fn write(&mut self, progress: f32) -> Result<(), Stopped> {
        let is_written = self.cx.with(|state| self.target.write(state, progress));
        if is_written { Ok(()) } else { Err(Stopped::Cancelled) }
    }

    fn watch_target(&mut self) {
        if let Some(entity) = self.target.entity().filter(|&it| Some(it) != self.cx.owner()) {
            let core = self.cx.core();
            let watch =
                |state: &mut S| core.synced().watch_despawn(state.world(), entity, self.location);
            self.despawn = Some(Wait::for_row(&core, self.cx.with(watch)));
        }
    }

    /// Frees the waits. A tween that fails at once lasts a tick, so that retries cannot spin.
    fn conclude(&mut self, outcome: Result<(), Stopped>, is_first_poll: bool) {
        let ticks = u32::from(is_first_poll && outcome.is_err());
        (self.end, self.despawn) = (self.cx.frames(0), None);
        self.pace = self.cx.counted(Counter::Ticks, false, ticks, self.location);
        self.state = State::Ended(outcome);
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32> Future for TweenFuture<S, T, E> {
    type Output = Result<(), Stopped>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        loop {
            if let State::Ended(outcome) = this.state {
                ready!(this.pace.poll_outcome(context));
                return Poll::Ready(outcome);
            }
            let is_first_poll = this.state == State::Unpolled;
            if is_first_poll {
                this.state = State::Playing;
                this.watch_target();
            }
            let Some(outcome) = this.advance(context) else { return Poll::Pending };
            this.conclude(outcome, is_first_poll);
            if is_first_poll && outcome.is_ok() {
                // It took no time. Suspending all the same puts a loop of them under the depth limit.
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
        }
    }
}

// Neither the target nor the curve is ever pinned.
impl<S, T, E> Unpin for TweenFuture<S, T, E> {}

impl<S, T, E> fmt::Debug for TweenFuture<S, T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TweenFuture").finish_non_exhaustive()
    }
}
