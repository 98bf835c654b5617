//! What a sequence undoes when it ends: time guards and defers. A sequence that a restore discards
//! undoes nothing, since the restore puts back the clocks and the world anyway.

use std::{fmt, panic::Location, rc::Rc};

use hecs::Entity;

use super::{Ctx, Wait, call::Call, read::Read};
use crate::{
    Commands, GameState, Span,
    api::time_guard::{Effect, Guarded},
    durable::{
        journal::{CallKind, Held},
        sequence::Sequence,
    },
    futures::combine::map,
    runtime::durable as hooks,
};

/// Scales game time, scales one entity's time, or pauses the game, until it is dropped.
///
/// It works as a plain [`TimeGuard`](crate::TimeGuard) does, and is saved with its sequence.
#[must_use = "time is only scaled while the guard lives: keep it, or await `lasting`"]
pub struct TimeGuard {
    _call: Call,
    guarded: Guarded,
}

impl TimeGuard {
    /// Holds the guard for `span`, and then drops it. Await the result.
    ///
    /// The span is measured on a clock that the guard does not slow: [`Clock::Game`](crate::Clock::Game)
    /// for an entity's guard, [`Clock::Unscaled`](crate::Clock::Unscaled) for a guard on game time, and
    /// [`Clock::Real`](crate::Clock::Real) for a pause.
    #[track_caller]
    pub fn lasting(self, span: impl Span) -> impl Future<Output = ()> {
        let (call, at) = (Call::new(CallKind::Seconds), Location::caller());
        if call.is_live() {
            hooks::with_core(|core| call.hold_wait(self.guarded.wait(core, span.length(), at)));
        }
        map(Wait(call), move |()| drop(self))
    }

    /// Holds the guard until `n` whole frames have passed under it, as the
    /// [plain call](crate::TimeGuard::lasting_frames) does. Await the result.
    #[track_caller]
    pub fn lasting_frames(self, n: u32) -> impl Future<Output = ()> {
        let (call, at) = (Call::new(CallKind::GameFrames), Location::caller());
        if call.is_live() {
            hooks::with_core(|core| call.hold_wait(self.guarded.wait_frames(core, n, at)));
        }
        map(Wait(call), move |()| drop(self))
    }
}

impl fmt::Debug for TimeGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimeGuard").finish_non_exhaustive()
    }
}

/// Runs a closure on the game state when it is dropped, however its sequence ends. Made by
/// [`Ctx::defer`].
#[must_use = "the closure runs when this is dropped: keep it with `let _guard = ...`"]
pub struct Defer {
    sequence: Rc<Sequence>,
    plain: Option<crate::Defer>,
}

impl Defer {
    /// Drops the closure without running it.
    pub fn dismiss(mut self) {
        self.plain.take().into_iter().for_each(crate::Defer::dismiss);
    }
}

impl Drop for Defer {
    fn drop(&mut self) {
        if let Some(plain) = self.plain.take_if(|_| !self.sequence.is_live()) {
            plain.dismiss();
        }
    }
}

impl fmt::Debug for Defer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Defer").finish_non_exhaustive()
    }
}

/// # Guards
impl<S: GameState> Ctx<S> {
    /// Runs `undo` when the returned guard is dropped: at the end of its scope, or when the
    /// sequence is cancelled, loses its owner or panics. It does not run for a sequence that a
    /// [`restore`](crate::Scheduler::restore) discards.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn summon(cx: Ctx, seconds: f32) {
    ///     let wolf = cx.with(|world| world.spawn(()));
    ///     let _dismiss = cx.defer(move |world| world.despawn(wolf).unwrap_or_default());
    ///     cx.seconds(seconds).await;
    /// }
    ///
    /// scheduler.durable().register("summon", 1, summon);
    /// let spell = scheduler.durable().queue(summon, 30.0);
    /// scheduler.tick(&mut world, 1.0);
    /// scheduler.cancel(spell);
    /// scheduler.tick(&mut world, 1.0);
    /// assert!(world.is_empty());
    /// ```
    #[track_caller]
    pub fn defer(self, undo: impl Fn(&mut S) + Sync + 'static) -> Defer {
        Read::new(CallKind::With).record(());
        let plain = Some(self.plain.defer(undo));
        Defer { sequence: Sequence::current(), plain }
    }

    /// Like [`defer`](Self::defer), but also gives the closure the scheduler's [`Commands`]. With
    /// those it can emit an event, or queue a sequence, however this one ends.
    ///
    /// ```
    /// # use hecs_wait::durable::{Ctx, Event};
    /// const DIED: Event<()> = Event::new("died");
    ///
    /// async fn minion(cx: Ctx, spawner: hecs::Entity) {
    ///     let _tell = cx.defer_with_commands(move |_, it| it.durable().emit(spawner, DIED, ()));
    ///     cx.seconds(30.0).await;
    /// }
    /// ```
    #[track_caller]
    pub fn defer_with_commands(
        self,
        undo: impl Fn(&mut S, &Commands<S>) + Sync + 'static,
    ) -> Defer {
        self.defer(move |state| undo(state, &crate::Ctx::new().commands()))
    }

    /// Multiplies the speed of game time by `factor` while the guard lives. A NaN, negative or
    /// infinite factor is refused and reported.
    #[track_caller]
    pub fn scale_time(self, factor: f32) -> TimeGuard {
        let call = Call::new(CallKind::Guard);
        if call.is_live() {
            call.hold(Held::Guard(Effect::scale(&self.plain.core(), None, factor)));
        }
        TimeGuard { _call: call, guarded: Guarded::GameTime }
    }

    /// Like [`scale_time`](Self::scale_time), but for one entity's clock. That slows the entity, or
    /// with zero stuns it.
    #[track_caller]
    pub fn scale_time_on(self, entity: Entity, factor: f32) -> TimeGuard {
        let call = Call::new(CallKind::Guard);
        if call.is_live() {
            call.hold(Held::Guard(Effect::scale(&self.plain.core(), Some(entity), factor)));
        }
        TimeGuard { _call: call, guarded: Guarded::Entity(entity) }
    }

    /// Pauses the game while the guard lives. Wait on [`Clock::Real`](crate::Clock::Real) meanwhile.
    #[track_caller]
    pub fn pause(self) -> TimeGuard {
        let call = Call::new(CallKind::Guard);
        if call.is_live() {
            call.hold(Held::Guard(Effect::pause(&self.plain.core())));
        }
        TimeGuard { _call: call, guarded: Guarded::AllButReal }
    }
}
