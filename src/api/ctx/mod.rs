mod conditions;
mod starting;
mod state;
mod waiting;

use std::{borrow::Cow, fmt, marker::PhantomData, rc::Rc, time::Duration};

use hecs::{Entity, World};
pub use state::OwnerFn;

use crate::{
    Clock, Commands, GameState, SequenceId, TimeGuard, Token,
    runtime::{Core, Scope, lifecycle, scales},
    time::{duration, seconds},
};

/// A sequence's way to wait, to reach the game state and to start other sequences.
///
/// It holds nothing but a [`Clock`], and acts for whichever sequence is running, so pass it by
/// value to any async function.
///
/// # Panics
/// Every method but [`on`](Self::on) and [`try_with`](Self::try_with) panics outside a sequence,
/// or in one whose game state is not an `S`.
pub struct Ctx<S = World> {
    clock: Clock,
    state: PhantomData<fn(&mut S)>,
    not_send: PhantomData<*const ()>,
}

impl<S: GameState> Ctx<S> {
    pub(crate) fn new() -> Self {
        Self { clock: Clock::Owner, state: PhantomData, not_send: PhantomData }
    }

    /// The scope that lends an `S` to the running sequence.
    #[inline]
    fn try_scope<R>(run: impl FnOnce(&Scope<'_>) -> R) -> Result<R, Misuse> {
        Scope::with_current(|scope| match scope {
            Some(scope) if scope.lends::<S>() => Ok(run(scope)),
            Some(_) => Err(Misuse::OtherState),
            None => Err(Misuse::NoSequence),
        })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn scope<R>(self, run: impl FnOnce(&Scope<'_>) -> R) -> R {
        match Self::try_scope(run) {
            Ok(result) => result,
            Err(misuse) => misuse.panic(),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn core(self) -> Rc<Core> {
        self.scope(|scope| Rc::clone(scope.core()))
    }

    /// The same sequence, with its waits on another clock.
    ///
    /// ```
    /// # use hecs_wait::{Clock, Ctx};
    /// async fn pause_menu(cx: Ctx) {
    ///     let cx = cx.on(Clock::Real);
    ///     cx.seconds(0.2).await; // ends even though the game is paused
    /// }
    /// ```
    #[must_use = "this returns a new Ctx and leaves the old one on its clock"]
    pub fn on(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The clock that this `Ctx`'s waits count.
    pub fn clock(self) -> Clock {
        self.clock
    }

    /// How far this clock moved in the last tick, in seconds. During a `physics_tick` it is that
    /// call's `dt`, scaled as this clock is.
    #[track_caller]
    pub fn dt(self) -> f32 {
        seconds(self.scope(|scope| {
            let rt = scope.core().runtime();
            scales::last_step(&rt, self.clock, lifecycle::running_owner(&rt))
        }))
    }

    /// This clock's reading at the sequence's own moment, which may lie inside the frame.
    ///
    /// An entity's clock reads the same as game time until it is first scaled.
    #[track_caller]
    pub fn elapsed(self) -> Duration {
        duration(self.scope(|scope| {
            let rt = scope.core().runtime();
            scales::reading(&rt, self.clock, lifecycle::running_owner(&rt))
        }))
    }

    /// The entity that owns this sequence, unless there is none or it is gone.
    #[track_caller]
    pub fn owner(self) -> Option<Entity> {
        self.scope(|scope| lifecycle::running_owner(&scope.core().runtime()))
    }

    /// The running sequence's id. `None` only in a destructor or defer that runs outside any.
    #[track_caller]
    pub fn id(self) -> Option<SequenceId> {
        self.scope(|scope| Some(scope.core().id_of(lifecycle::running(&scope.core().runtime())?)))
    }

    /// The scheduler's commands.
    #[track_caller]
    pub fn commands(self) -> Commands<S> {
        Commands::new(self.core())
    }

    /// Names this sequence for the inspector and for reports. Without a name it goes by its
    /// slot's, or by that of the function its body is written in.
    #[track_caller]
    pub fn set_name(self, name: impl Into<Cow<'static, str>>) {
        let (core, name) = (self.core(), name.into());
        let rt = &mut *core.runtime();
        if let Some(running) = lifecycle::running(rt) {
            lifecycle::set_name(rt, running, name);
        }
    }

    /// Has this sequence end when `token` is cancelled, along with all that it starts from now on,
    /// and all that those start. Only [`start_detached`](Self::start_detached) and
    /// [`Commands`] start sequences outside the group.
    #[track_caller]
    pub fn cancel_with(self, token: &Token) {
        let core = self.core();
        let rt = &mut *core.runtime();
        if let Some(running) = lifecycle::running(rt) {
            lifecycle::cancel_with(rt, running, token.group());
        }
    }

    /// Multiplies the speed of game time by `factor` while the guard lives: slow motion, or with
    /// zero a hit-stop. A NaN, negative or infinite factor is refused and reported.
    #[track_caller]
    pub fn scale_time(self, factor: f32) -> TimeGuard {
        self.commands().scale_time(factor)
    }

    /// Like [`scale_time`](Self::scale_time), for one entity's clock: a slow, or with zero a stun.
    #[track_caller]
    pub fn scale_time_on(self, entity: Entity, factor: f32) -> TimeGuard {
        self.commands().scale_time_on(entity, factor)
    }

    /// Pauses the game while the guard lives. Wait on [`Clock::Real`] meanwhile.
    #[track_caller]
    pub fn pause(self) -> TimeGuard {
        self.commands().pause()
    }
}

#[derive(Clone, Copy)]
enum Misuse {
    NoSequence,
    OtherState,
    NestedWith,
    NoState,
}

impl Misuse {
    #[cold]
    #[track_caller]
    fn panic(self) -> ! {
        match self {
            Self::NoSequence => panic!(
                "a Ctx was used outside a sequence: from ordinary code, use the Scheduler or its Commands"
            ),
            Self::OtherState => panic!(
                "a Ctx was used under another game state type: use the Ctx that this sequence was given"
            ),
            Self::NestedWith => panic!(
                "the game state is already lent to a `cx.with` closure, or to that of an `until`, a \
                 `defer` or a tween: use that closure's argument instead of a nested `with` or `spawn`"
            ),
            Self::NoState => panic!(
                "there is no game state while the scheduler is being dropped: in a destructor, use \
                 `cx.defer` or `cx.try_with` instead of `cx.with`"
            ),
        }
    }
}

impl<S> Clone for Ctx<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Ctx<S> {}

impl<S> fmt::Debug for Ctx<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ctx").field(&self.clock).finish()
    }
}
