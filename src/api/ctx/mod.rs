// rustdoc lists methods in the order of these modules.
mod waiting;

mod conditions;
mod state;

mod starting;

mod owner_condition;

use std::{borrow::Cow, fmt, marker::PhantomData, rc::Rc, time::Duration};

use hecs::{Entity, World};
pub use state::OwnerFn;

use crate::{
    Clock, Commands, GameState, SequenceId, TimeGuard, Token,
    raw::TypedScope,
    runtime::{Core, Scope, acting, lifecycle, scales},
    time::{duration, seconds},
};

/// What a sequence uses to wait, to reach the game state and to start other sequences.
///
/// Every sequence is given one. It is `Copy`, and acts for whichever sequence is running, so pass
/// it by value to any async function that the sequence calls.
///
/// ```
/// use hecs_wait::{Ctx, Scheduler};
///
/// struct Visible(bool);
///
/// async fn blink(cx: Ctx) {
///     for _ in 0..3 {
///         cx.seconds(0.2).await;
///         cx.with_owner(|visible: &mut Visible| visible.0 = !visible.0);
///     }
/// }
///
/// let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// let ghost = scheduler.spawn(&mut world, (Visible(true),), blink);
/// scheduler.tick(&mut world, 1.0);
/// assert!(!world.get::<&Visible>(ghost).unwrap().0);
/// ```
///
/// | To | Use |
/// |---|---|
/// | Wait for time or frames | [`seconds`](Self::seconds), [`next_frame`](Self::next_frame), [`game_frames`](Self::game_frames) |
/// | Wait for the game | [`until`](Self::until), [`despawned`](Self::despawned), [`expiry`](Self::expiry), [`timeout`](Self::timeout) |
/// | Read or change the game | [`with`](Self::with), [`with_owner`](Self::with_owner) |
/// | Clean up, even if cancelled | [`defer`](Self::defer) |
/// | Run something alongside | [`start`](Self::start), [`spawn`](Self::spawn) |
/// | Animate a value | [`tween_to`](Self::tween_to) |
/// | Slow, pause or ignore game time | [`scale_time`](Self::scale_time), [`pause`](Self::pause), [`on`](Self::on) |
///
/// The examples on methods leave out the line that makes `world` and `scheduler`.
///
/// # Panics
/// Every method except [`on`](Self::on), [`clock`](Self::clock) and [`try_with`](Self::try_with)
/// panics outside a sequence, or in one whose game state is not an `S`.
#[doc(alias("context", "coroutine", "AsyncWorld"))]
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
    fn try_scope<R>(run: impl FnOnce(TypedScope<'_, '_, Core, S>) -> R) -> Result<R, Misuse> {
        Scope::with_current(|scope| {
            scope.ok_or(Misuse::NoSequence)?.typed().map(run).ok_or(Misuse::OtherState)
        })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn scope<R>(self, run: impl FnOnce(&Scope<'_>) -> R) -> R {
        match Self::try_scope(|typed| run(typed.scope())) {
            Ok(result) => result,
            Err(misuse) => misuse.panic(),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn core(self) -> Rc<Core> {
        self.scope(|scope| Rc::clone(scope.core()))
    }
}

/// # This sequence
impl<S: GameState> Ctx<S> {
    /// Returns the entity that owns this sequence, or `None` if it has no owner or the owner is
    /// gone.
    #[doc(alias = "gameObject")]
    #[inline]
    #[track_caller]
    pub fn owner(self) -> Option<Entity> {
        self.scope(|scope| acting::running_owner(scope.core()))
    }

    /// Returns the scheduler's [`Commands`], with which a sequence can make timers, cancel other
    /// sequences or set the pause.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| cx.commands().set_paused(true));
    /// assert!(scheduler.is_paused());
    /// ```
    #[track_caller]
    pub fn commands(self) -> Commands<S> {
        Commands::new(self.core())
    }

    /// Makes this sequence end when `token` is cancelled. The same goes for every sequence that it
    /// starts from now on, and for those that they start.
    ///
    /// Sequences started by [`start_detached`](Self::start_detached) or through [`Commands`] stay
    /// outside the group.
    ///
    /// ```
    /// # use hecs_wait::Token;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let scene = Token::new();
    /// let token = scene.clone();
    /// scheduler.start(&mut world, async move |cx| {
    ///     cx.cancel_with(&token);
    ///     cx.start(|cx| cx.seconds(60.0));
    ///     cx.seconds(60.0).await;
    /// });
    /// scene.cancel();
    /// scheduler.tick(&mut world, 0.016);
    /// assert_eq!(scheduler.stats().sequences, 0);
    /// ```
    #[doc(alias = "AttachExternalCancellation")]
    #[track_caller]
    pub fn cancel_with(self, token: &Token) {
        let core = self.core();
        let rt = &mut *core.runtime();
        if let Some(running) = lifecycle::running(rt) {
            lifecycle::cancel_with(rt, running, token.group());
        }
    }

    /// Says that this sequence is only for show, so that [`save_game`](crate::Scheduler::save_game)
    /// leaves it out and does not refuse it. A checkpoint still does. It needs the `durable` feature.
    ///
    /// That covers the plain sequences and tweens that it starts, and the timers and guards that any
    /// of them make and hold. Call it before you start any. The entities that it spawns are saved.
    ///
    /// ```
    /// # use hecs_wait::rollback::Components;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, |cx| async move {
    ///     cx.mark_cosmetic();
    ///     cx.seconds(2.0).await; // a popup
    /// });
    /// assert!(scheduler.save_game(&mut world, &Components::new()).is_ok());
    /// ```
    #[cfg(feature = "durable")]
    #[track_caller]
    pub fn mark_cosmetic(self) {
        let core = self.core();
        let rt = &mut *core.runtime();
        if let Some(running) = lifecycle::running(rt) {
            crate::runtime::cosmetics::mark(rt, running);
        }
    }

    /// Names this sequence for the [inspector](Commands::inspect) and for
    /// [problems](crate::Problem). Without a name it goes by the name of its slot, or else of the
    /// function that its body is written in.
    #[track_caller]
    pub fn set_name(self, name: impl Into<Cow<'static, str>>) {
        let (core, name) = (self.core(), name.into());
        let rt = &mut *core.runtime();
        if let Some(running) = lifecycle::running(rt) {
            lifecycle::set_name(rt, running, name);
        }
    }

    /// Returns the running sequence's id. It is `None` only in a destructor or defer that runs
    /// outside any sequence.
    #[track_caller]
    pub fn id(self) -> Option<SequenceId> {
        self.scope(|scope| Some(scope.core().id_of(lifecycle::running(&scope.core().runtime())?)))
    }
}

/// # Clocks, time scale and pause
impl<S: GameState> Ctx<S> {
    /// Returns a `Ctx` for the same sequence whose waits, tweens, [`dt`](Self::dt) and
    /// [`elapsed`](Self::elapsed) use another clock. A sequence begins on [`Clock::Owner`].
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.set_paused(true);
    /// let menu = scheduler.start(&mut world, async |cx| {
    ///     let cx = cx.on(Clock::Real);
    ///     cx.seconds(0.2).await; // ends even though the game is paused
    /// });
    /// scheduler.tick(&mut world, 0.2);
    /// assert!(menu.is_finished());
    /// ```
    #[doc(alias("process_always", "ignore_time_scale", "SetUpdate"))]
    #[must_use = "this returns a new Ctx and leaves the old one on its clock"]
    pub fn on(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Returns the clock that this `Ctx`'s waits use.
    pub fn clock(self) -> Clock {
        self.clock
    }

    /// Returns how far this `Ctx`'s clock moved in the last tick, in seconds. During a
    /// `physics_tick` it is that call's `dt`, scaled as the clock is.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// struct Height(f32);
    ///
    /// let balloon = scheduler.spawn(&mut world, (Height(0.0),), async |cx| {
    ///     loop {
    ///         cx.game_frames(1).await;
    ///         cx.with_owner(|height: &mut Height| height.0 += 4.0 * cx.dt());
    ///     }
    /// });
    /// scheduler.tick(&mut world, 0.25);
    /// assert_eq!(world.get::<&Height>(balloon).unwrap().0, 1.0);
    /// ```
    #[doc(alias("Time.deltaTime", "deltaTime", "delta_secs", "get_process_delta_time"))]
    #[track_caller]
    pub fn dt(self) -> f32 {
        seconds(self.scope(|scope| {
            let rt = scope.core().runtime();
            scales::last_step(&rt, self.clock, lifecycle::running_owner(&rt))
        }))
    }

    /// Returns the time on this `Ctx`'s clock at the sequence's own [moment](crate#moments), which
    /// may lie inside the frame.
    ///
    /// An entity's clock reads the same as game time until it is first scaled.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut woke_at = scheduler.start(&mut world, async |cx| {
    ///     cx.seconds(2.0).await;
    ///     cx.elapsed().as_secs()
    /// });
    /// scheduler.tick(&mut world, 60.0);
    /// assert_eq!(woke_at.try_take(), Some(Ok(2)));
    /// ```
    #[doc(alias = "Time.time")]
    #[track_caller]
    pub fn elapsed(self) -> Duration {
        duration(self.scope(|scope| {
            let rt = scope.core().runtime();
            scales::reading(&rt, self.clock, lifecycle::running_owner(&rt))
        }))
    }

    /// Multiplies the speed of game time by `factor` until the guard is dropped. That gives slow
    /// motion, or with zero a hit-stop. A NaN, negative or infinite factor is refused and
    /// [reported](crate::Problem).
    ///
    /// ```
    /// # use hecs_wait::Clock;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, |cx| cx.scale_time(0.25).lasting(2.0));
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.dt(Clock::Game), 0.25);
    /// ```
    #[doc(alias("hit-stop", "slow motion"))]
    #[track_caller]
    pub fn scale_time(self, factor: f32) -> TimeGuard {
        self.commands().scale_time(factor)
    }

    /// Like [`scale_time`](Self::scale_time), but for one entity's clock. That slows the entity, or
    /// with zero stuns it.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let victim = world.spawn(());
    /// scheduler.start(&mut world, move |cx| cx.scale_time_on(victim, 0.0).lasting(2.0));
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.dt_on(victim), 0.0);
    /// ```
    #[doc(alias("stun", "freeze"))]
    #[track_caller]
    pub fn scale_time_on(self, entity: Entity, factor: f32) -> TimeGuard {
        self.commands().scale_time_on(entity, factor)
    }

    /// Pauses the game until the guard is dropped. Wait on [`Clock::Real`] meanwhile, because the
    /// pause stops this sequence's other clocks too.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     let _paused = cx.pause();
    ///     cx.seconds_realtime(3.0).await;
    /// });
    /// assert!(scheduler.is_paused());
    /// scheduler.tick(&mut world, 3.0);
    /// assert!(!scheduler.is_paused());
    /// ```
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
