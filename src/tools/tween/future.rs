use std::{
    fmt, mem,
    panic::resume_unwind,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker, ready},
};

#[cfg(feature = "durable")]
use super::state::{Phase, TweenState};
use super::{
    batch::{Batch, Progress},
    control::Controls,
    motion::Motion,
    playhead::Ending,
    rows::Pace,
    target::TweenTarget,
    timing::Point,
};
use crate::{
    Clock, Ctx, GameState, Stopped, Wait,
    base::site::Caller,
    runtime::{Core, acting, lifecycle, tweens},
    tables::{Awaiter, Key, TieBreak, TweenId, WaitId},
    time::{Counter, Length, Nanos},
};

/// A [`Tween`](crate::Tween) that is being awaited.
#[must_use = "a tween does nothing unless it is awaited"]
pub struct TweenFuture<S, T, E> {
    clock: Clock,
    state: State<S, T, E>,
    is_first_poll: bool,
    pace: Pace,
    last_point: Point,
    /// `None` once the delay is over. So is `end`, once the tween is.
    delay: Option<Wait>,
    /// The batch stops this wait if it finds nothing to write to.
    end: Option<Wait>,
    /// Watches the target, unless that is the sequence's owner, whose despawn ends the sequence anyway.
    despawn: Option<Wait>,
    location: Caller,
}

enum State<S, T, E> {
    /// It begins once `delay` is over.
    Waiting(Motion<T, E>),
    Playing(Member<S, T, E>),
    /// Only `end` is left to wait for.
    Ended(Result<(), Stopped>),
}

/// A tween's hold on its row.
struct Member<S, T, E> {
    batch: Rc<Batch<S, T, E>>,
    /// `NONE` once it has left.
    id: TweenId,
}

impl<S, T, E> Drop for Member<S, T, E> {
    fn drop(&mut self) {
        if self.id != TweenId::NONE {
            self.batch.discard(self.id);
        }
    }
}

#[inline]
fn wait(core: &Rc<Core>, clock: Clock, at: Caller, span: Nanos) -> Wait {
    Wait::timed(core, clock, Length::Finite(span), TieBreak::CreationOrder, at)
}

/// The waits for a new tween's delay and for its end. There is none for a span of zero.
#[inline]
fn first_waits(
    core: &Rc<Core>,
    clock: Clock,
    at: Caller,
    delay: Nanos,
    length: Nanos,
) -> (Option<Wait>, Option<Wait>) {
    let end = delay.saturating_add(length);
    (
        (delay > 0).then(|| wait(core, clock, at, delay)),
        (end > 0).then(|| wait(core, clock, at, end)),
    )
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
        }
    }

    /// Like `new` and then `start`, but the future is built once and need not be copied.
    #[inline]
    pub(super) fn started(
        core: &Rc<Core>,
        clock: Clock,
        location: Caller,
        motion: Motion<T, E>,
        delay: Nanos,
    ) -> Self {
        let (delay, end) = first_waits(core, clock, location, delay, motion.plays.length());
        Self { delay, end, ..Self::new(clock, location, motion) }
    }

    /// Makes its waits, as the running sequence.
    pub(super) fn start(&mut self, core: &Rc<Core>, delay: Nanos) {
        if let State::Waiting(motion) = &self.state {
            (self.delay, self.end) =
                first_waits(core, self.clock, self.location, delay, motion.plays.length());
        }
    }

    /// Makes its waits anew, from the playhead of the running sequence. It then writes as it does
    /// when it begins.
    pub(super) fn retime(&mut self, core: &Rc<Core>) {
        let Some((motion, _)) = self.take_motion(core) else { return };
        (self.state, self.delay, self.end) = (State::Waiting(motion), None, None);
        let sequence = lifecycle::running(&core.runtime()).unwrap_or(Key::INVALID);
        let (delay, ending) =
            Controls::of(core).read(core, sequence, |playhead, now, frame_end| {
                self.last_point = playhead.last_point();
                self.pace = if playhead.speed() == 0.0 { Pace::Paused } else { Pace::Controlled };
                (playhead.delay_left(now), playhead.ending(now, frame_end))
            });
        if let Ending::After(end) = ending {
            // A wait of zero would not end until the start of a tick (T5), and a stop can end inside one.
            let end = end.max(acting::is_stopped(&core.runtime(), sequence, self.clock).into());
            self.delay = (delay > 0).then(|| wait(core, self.clock, self.location, delay));
            self.end = Some(wait(core, self.clock, self.location, end));
        }
    }

    /// Has the next poll write the forward end, unless the tween has ended.
    pub(super) fn skip_to_end(&mut self, core: &Core) {
        if let Some((motion, _)) = self.take_motion(core) {
            self.last_point = motion.plays.last_point();
            (self.state, self.delay, self.end) = (State::Waiting(motion), None, None);
        }
    }

    /// Writes the forward end now, for a tween that will not be polled again.
    pub(super) fn finish(&mut self, core: &Rc<Core>) -> Result<(), Stopped> {
        self.skip_to_end(core);
        if let State::Ended(outcome) = self.state {
            return outcome;
        }
        match self.advance(core, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(true) => Ok(()),
            _ => Err(Stopped::Cancelled),
        }
    }

    /// Brings the target's other tweens to this moment (O6), and watches for its despawn.
    fn meet_target(&mut self, core: &Core) {
        let State::Waiting(motion) = &self.state else { return };
        let Some(entity) = motion.target.entity() else { return };
        tweens::catch_up_for_new_tween(core, entity);
        if Some(entity) != acting::running_owner(core) {
            let cx = Ctx::<S>::new();
            self.despawn = Some(cx.with(|state| cx.watch_despawn(state, entity, self.location)));
        }
    }

    /// Makes the first write or the last, if one is due. Yields whether the tween played out.
    fn advance(&mut self, core: &Rc<Core>, context: &mut Context<'_>) -> Poll<bool> {
        if self.despawn.as_mut().is_some_and(|despawn| despawn.poll_outcome(context).is_ready()) {
            self.take_motion(core);
            return Poll::Ready(false);
        }
        if let Poll::Ready(has_target) = poll_wait(&mut self.end, context) {
            let motion = self.take_motion(core).filter(|_| has_target);
            return Poll::Ready(motion.is_some_and(|(mut motion, is_spent)| {
                is_spent || Self::write(&mut motion, self.last_point)
            }));
        }
        match &self.state {
            State::Playing(Member { batch, id }) => batch.hand_to_running(core, *id),
            _ if poll_wait(&mut self.delay, context).is_ready() => return self.begin(core),
            _ => {}
        }
        Poll::Pending
    }

    /// Makes the first write, and leaves the later ones to the batch.
    ///
    /// A field gets its value at this moment. A closure gets the value for the end of the frame, so
    /// that it is called only once in the frame.
    fn begin(&mut self, core: &Rc<Core>) -> Poll<bool> {
        let Some((mut motion, _)) = self.take_motion(core) else { return Poll::Ready(false) };
        let entity = motion.target.entity();
        if let Some(entity) = entity.filter(|_| self.delay.is_some()) {
            tweens::catch_up_after_delay(core, entity);
        }
        let mut rt = core.runtime();
        let awaiter = self.awaiter(lifecycle::running(&rt).unwrap_or(Key::INVALID));
        let left = match entity {
            Some(_) => acting::time_left(&rt, awaiter.end),
            None => acting::at_frame_end(&mut rt, |rt| acting::time_left(rt, awaiter.end)),
        };
        drop(rt);
        // Without a point, the last write comes later in this tick.
        let point = match self.pace {
            Pace::Plain => (left > 0).then(|| motion.plays.point_with(left)),
            _ => {
                let controls = Controls::of(core);
                let point = controls.read(core, awaiter.sequence, |playhead, now, frame_end| {
                    playhead.point(if entity.is_some() { now } else { frame_end })
                });
                point.inspect(|&point| controls.set_written(awaiter.sequence, point))
            }
        };
        if point.is_some_and(|point| !Self::write(&mut motion, point)) {
            return Poll::Ready(false);
        }
        // Found after the write, whose closures may have changed it.
        let target = entity.filter(|_| self.pace == Pace::Plain);
        let deadline = target.map_or(0, |it| tweens::deadline(&core.runtime(), awaiter, it));
        let progress = Progress { deadline, left, pace: self.pace, is_spent: false };
        self.join(core, motion, awaiter, progress);
        Poll::Pending
    }

    fn join(
        &mut self,
        core: &Rc<Core>,
        motion: Motion<T, E>,
        awaiter: Awaiter,
        progress: Progress,
    ) {
        let batch = Batch::of(core);
        let id = batch.join(core, motion, awaiter, progress);
        self.state = State::Playing(Member { batch, id });
    }

    fn awaiter(&self, sequence: Key) -> Awaiter {
        let end = self.end.as_ref().expect("a tween that plays has an end").row();
        Awaiter { sequence, end, despawn: self.despawn.as_ref().map_or(WaitId::NONE, Wait::row) }
    }

    /// Returns whether the target was there.
    #[inline]
    fn write(motion: &mut Motion<T, E>, point: Point) -> bool {
        Ctx::<S>::new().with(|state| {
            motion.progress_at(point).is_none_or(|progress| motion.target.write(state, progress))
        })
    }

    /// Takes the motion, and whether its last value has been written. Goes on with a panic that
    /// one of its writes had in the batch.
    #[inline(always)]
    fn take_motion(&mut self, core: &Core) -> Option<(Motion<T, E>, bool)> {
        if let State::Ended(_) = self.state {
            return None;
        }
        match mem::replace(&mut self.state, State::Ended(Err(Stopped::Cancelled))) {
            State::Waiting(motion) => Some((motion, false)),
            State::Playing(mut member) => {
                let row = member.batch.leave(core, mem::take(&mut member.id))?;
                if row.has_panicked {
                    self.state = State::Ended(Err(Stopped::Panicked));
                    resume_unwind(member.batch.take_panic(row.id));
                }
                Some((row.motion, row.is_spent))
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
            self.meet_target(core);
        }
        if let State::Ended(outcome) = self.state {
            return poll_wait(&mut self.end, context).map(|_| outcome);
        }
        let is_complete = ready!(self.advance(core, context));
        let outcome = if is_complete { Ok(()) } else { Err(Stopped::Cancelled) };
        (self.state, self.delay, self.end, self.despawn) =
            (State::Ended(outcome), None, None, None);
        if is_first_poll {
            self.suspend_once(core, context, is_complete);
            return Poll::Pending;
        }
        Poll::Ready(outcome)
    }

    /// For a tween that is over at its first poll, so that a loop of such tweens cannot spin.
    #[cold]
    fn suspend_once(&mut self, core: &Rc<Core>, context: &mut Context<'_>, is_complete: bool) {
        if is_complete {
            // The wake adds depth, which is limited (T4).
            context.waker().wake_by_ref();
        } else {
            self.end = Some(Wait::counted(core, Counter::Ticks, false, 1, self.location));
            let _pending = poll_wait(&mut self.end, context);
        }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Future for TweenFuture<S, T, E> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T::Output> {
        Ctx::<S>::new()
            .scope(|scope| self.get_mut().poll_outcome(scope.core(), context))
            .map(T::output)
    }
}

/// For durable sequences. Their tweens are awaited, so no speed or seek applies.
#[cfg(feature = "durable")]
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> TweenFuture<S, T, E> {
    pub(crate) fn state(&self) -> TweenState {
        let phase = match &self.state {
            State::Playing(Member { batch, id }) => batch.phase(*id),
            State::Ended(outcome) => Phase::Over(*outcome),
            _ => Phase::Waiting,
        };
        let waits = [&self.delay, &self.end, &self.despawn].map(|it| it.as_ref()?.row().some());
        TweenState { has_been_polled: !self.is_first_poll, phase, waits }
    }

    /// Whether it writes no more, and has given up its target.
    pub(crate) fn is_over(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    /// Reads the value that a field's tween starts from, once it has one.
    pub(crate) fn with_start<R>(&self, read: impl FnOnce(&T::Value) -> R) -> Option<R> {
        let read = |motion: &Motion<T, E>| motion.target.start().map(read);
        match &self.state {
            State::Waiting(motion) => read(motion),
            State::Playing(Member { batch, id }) => batch.with_row(*id, |row| read(&row.motion)),
            State::Ended(_) => None,
        }
    }

    /// Gives a parked tween its start value.
    pub(crate) fn set_start(&mut self, start: T::Value) {
        if let State::Waiting(motion) = &mut self.state {
            motion.target.set_start(start);
        }
    }

    /// Leaves its batch, and lets go of its waits without freeing them.
    pub(crate) fn park(&mut self) {
        if let State::Playing(Member { batch, id }) = &mut self.state
            && let Some(row) = batch.park(mem::take(id))
        {
            self.state = State::Waiting(row.motion);
        }
        for wait in [&mut self.delay, &mut self.end, &mut self.despawn] {
            wait.take().and_then(Wait::into_row);
        }
    }

    /// Has a parked tween of `sequence` take the waits in `state`, and go on from there.
    pub(crate) fn resume(&mut self, core: &Rc<Core>, sequence: Key, state: &TweenState) {
        self.is_first_poll = !state.has_been_polled;
        [self.delay, self.end, self.despawn] = state.waits.map(|it| Some(Wait::for_row(core, it?)));
        match state.phase {
            Phase::Playing { left, is_spent, has_panicked, .. } => {
                let Some((motion, _)) = self.take_motion(core) else { return };
                let progress = Progress { deadline: 0, left, pace: Pace::Plain, is_spent };
                self.join(core, motion, self.awaiter(sequence), progress);
                if has_panicked && let State::Playing(Member { batch, id }) = &self.state {
                    batch.renew_panic(*id);
                }
            }
            Phase::Over(outcome) => self.state = State::Ended(outcome),
            Phase::Waiting => {}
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
