use std::{borrow::Cow, fmt, ops::Deref, panic::Location};

use hecs::{DynamicBundle, Entity, NoSuchEntity, World};

use crate::{
    Commands, Ctx, GameState, Handle, IfRunning, Panic, Span,
    api::launch,
    runtime::{
        Core, Scope, events,
        lifecycle::Ownership,
        owners, poll, storage,
        tick::{self, Phase},
    },
    tables::Key,
};

/// Runs the sequences and timers of one world. Call [`tick`](Self::tick) once a frame.
///
/// A *sequence* is an async function or closure that takes a [`Ctx`]. The scheduler resumes it when
/// what it awaits is due. Dropping the scheduler drops all its sequences.
///
/// A scheduler also has every method of [`Commands`]: those for timers, tweens, the pause, the time
/// scale and cancelling. They are [listed below](#deref-methods-Commands%3CS%3E) its own.
///
/// `S` is the [`GameState`] that sequences can reach. By default it is a bare `World`.
///
/// ```
/// use hecs::World;
/// use hecs_wait::Scheduler;
///
/// struct Slime;
///
/// let (mut world, mut scheduler) = (World::new(), Scheduler::new());
/// scheduler.start(&mut world, async |cx| {
///     for _ in 0..3 {
///         cx.seconds(1.0).await;
///         cx.with(|world| world.spawn((Slime,)));
///     }
/// });
/// scheduler.tick(&mut world, 2.5);
/// assert_eq!(world.len(), 2);
/// ```
///
/// The examples on methods leave out the line that makes `world` and `scheduler`.
///
/// # Panics
/// A panic in a sequence ends only that sequence. The call that was running it finishes its work
/// and then raises the first panic again, unless [a hook](Self::set_panic_hook) takes it.
///
/// The methods that tick or start panic if a sequence calls them. Use its [`Ctx`] there.
#[doc(alias("executor", "runtime", "SceneTree"))]
pub struct Scheduler<S: GameState = World> {
    commands: Commands<S>,
}

/// # The frame loop
impl<S: GameState> Scheduler<S> {
    /// Creates a scheduler at time zero, with nothing to run.
    ///
    /// The compiler infers `S` from the first call that is given the game state. If it says
    /// `type annotations needed`, name the type. `Scheduler` alone means `Scheduler<World>`.
    ///
    /// ```
    /// # use hecs_wait::Scheduler;
    /// let scheduler: Scheduler = Scheduler::new();
    /// assert_eq!(scheduler.stats().sequences, 0);
    /// ```
    pub fn new() -> Self {
        Self { commands: Commands::new(Core::new(events::read)) }
    }

    /// Moves time forward by `dt`, and runs every sequence and timer that falls due, in order. Call
    /// it once a frame, in a pause too.
    ///
    /// `dt` is seconds as `f32` or `f64`, or a `Duration`. A NaN, negative or infinite `dt` counts
    /// as zero and is [reported](crate::Problem).
    ///
    /// Each wait ends at its own [moment](crate#moments) inside the frame. So in a long frame a
    /// sequence resumes several times, up to [a limit](Commands::set_max_turns):
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let turret = scheduler.spawn(&mut world, (0_u32,), async |cx| {
    ///     loop {
    ///         cx.seconds(0.25).await;
    ///         cx.with_owner(|shots: &mut u32| *shots += 1);
    ///     }
    /// });
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(*world.get::<&u32>(turret).unwrap(), 4);
    /// ```
    #[doc(alias("update", "Update", "_process", "advance"))]
    #[track_caller]
    pub fn tick(&mut self, state: &mut S, dt: impl Span) {
        self.run_phase(state, Phase::Update(dt.length(), Location::caller()));
    }

    /// Resumes the sequences that await [`physics_frames`](Ctx::physics_frames). Call it once for
    /// each physics step; [`FixedStep`](crate::FixedStep) counts those.
    ///
    /// It moves no clock. `dt` only sets what [`Ctx::dt`] returns during this call, after scaling.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut step = scheduler.start(&mut world, async |cx| {
    ///     cx.physics_frames(1).await;
    ///     cx.dt()
    /// });
    /// scheduler.physics_tick(&mut world, 0.02);
    /// assert_eq!(step.try_take(), Some(Ok(0.02)));
    /// ```
    #[doc(alias("FixedUpdate", "_physics_process"))]
    #[track_caller]
    pub fn physics_tick(&mut self, state: &mut S, dt: impl Span) {
        self.run_phase(state, Phase::Physics(dt.length(), Location::caller()));
    }

    /// Resumes the sequences that await [`end_of_frame`](Ctx::end_of_frame). Call it after the
    /// frame's systems. It moves no clock.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let screenshot = scheduler.start(&mut world, |cx| cx.end_of_frame());
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(!screenshot.is_finished());
    /// scheduler.late_tick(&mut world);
    /// assert!(screenshot.is_finished());
    /// ```
    #[doc(alias("LateUpdate", "PostUpdate"))]
    #[track_caller]
    pub fn late_tick(&mut self, state: &mut S) {
        self.run_phase(state, Phase::Late);
    }

    /// Returns this scheduler's [`Commands`]. Keep them in the game state, so that systems can
    /// queue sequences and make timers without access to the scheduler.
    pub fn commands(&self) -> Commands<S> {
        self.commands.clone()
    }

    #[track_caller]
    fn run_phase(&mut self, state: &mut S, phase: Phase) {
        poll::lend(&self.core, state, |scope| tick::tick(scope, phase));
    }
}

/// # Starting sequences
///
/// These run the new sequence at once, so they need the game state. Where that is borrowed, as in
/// a query, use [`queue`](Commands::queue) and its relatives.
impl<S: GameState> Scheduler<S> {
    /// Starts a sequence with no owner. It runs to its first wait before this returns, and so does
    /// any sequence that it starts.
    ///
    /// `body` takes only a [`Ctx`]. Wrap a function that has more arguments in a closure:
    ///
    /// ```
    /// # use hecs_wait::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn charge(cx: Ctx, power: u32) -> u32 {
    ///     cx.seconds(1.0).await;
    ///     power * 2
    /// }
    ///
    /// let power = 50;
    /// let mut shot = scheduler.start(&mut world, move |cx| charge(cx, power));
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(shot.try_take(), Some(Ok(100)));
    /// ```
    ///
    /// If the compiler says that a local variable ``does not live long enough``, the closure
    /// borrows it. Write `move |cx|` or `async move |cx|`.
    #[doc(alias("StartCoroutine", "spawn_task", "coroutine"))]
    #[track_caller]
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        state: &mut S,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.run_new(state, Ownership::Detached, body)
    }

    /// Like [`start`](Self::start), but `owner` owns the sequence. The sequence runs on that
    /// entity's clock, and ends when it is despawned.
    ///
    /// The first sequence on an entity adds a private component to it, which tells the scheduler of
    /// the despawn.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let slime = world.spawn(());
    /// let wander = scheduler.start_on(&mut world, slime, |cx| cx.seconds(60.0))?;
    /// world.despawn(slime)?;
    /// assert!(wander.is_finished());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `owner` does not exist. The body is then dropped without running.
    ///
    /// # Inside a query
    /// This method runs the body at once, so it needs the world, which a query has borrowed:
    ///
    /// ```text
    /// error[E0499]: cannot borrow `world` as mutable more than once at a time
    /// error[E0502]: cannot borrow `world` as mutable because it is also borrowed as immutable
    /// ```
    ///
    /// Use [`queue_on`](Commands::queue_on), which needs no world. The sequence then begins in the
    /// next tick.
    ///
    /// ```
    /// # use hecs::Entity;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Burning;
    /// # async fn burn(cx: hecs_wait::Ctx) { cx.despawn_owner() }
    /// # world.spawn((Burning,));
    /// for (entity, _) in world.query_mut::<(Entity, &Burning)>() {
    ///     scheduler.queue_on(entity, burn); // not `start_on(&mut world, entity, burn)`
    /// }
    /// # scheduler.tick(&mut world, 0.016);
    /// # assert!(world.is_empty());
    /// ```
    #[doc(alias = "StartCoroutine")]
    #[track_caller]
    pub fn start_on<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        state: &mut S,
        owner: Entity,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Result<Handle<T>, NoSuchEntity> {
        require_entity(state.world(), owner)?;
        Ok(self.run_new(state, Ownership::On(owner), body))
    }

    /// Like [`start_on`](Self::start_on), but in one of the owner's slots.
    ///
    /// A *slot* is a name on an entity that holds one sequence at a time. If it is taken,
    /// `if_running` decides which of the two sequences is cancelled.
    ///
    /// ```
    /// # use hecs_wait::{Ctx, IfRunning};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let hero = world.spawn(());
    /// # async fn walk(cx: Ctx) { cx.seconds(1.0).await }
    /// # async fn dash(cx: Ctx) { cx.seconds(1.0).await }
    /// let walking = scheduler.start_in(&mut world, hero, "move", IfRunning::Replace, walk)?;
    /// let dashing = scheduler.start_in(&mut world, hero, "move", IfRunning::Replace, dash)?;
    /// assert!(walking.is_finished() && !dashing.is_finished());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `owner` does not exist.
    #[track_caller]
    pub fn start_in<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        state: &mut S,
        owner: Entity,
        slot: impl Into<Cow<'static, str>>,
        if_running: IfRunning,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Result<Handle<T>, NoSuchEntity> {
        require_entity(state.world(), owner)?;
        poll::refuse_nesting();
        let slot = (owner, slot.into());
        let key = launch::insert_in_slot(&self.core, Ownership::On, slot, if_running, body);
        Ok(self.run_inserted(state, key))
    }

    /// Spawns an entity and [starts](Self::start_on) a sequence that it owns. Returns the entity.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Bomb;
    /// let bomb = scheduler.spawn(&mut world, (Bomb,), async |cx| {
    ///     cx.seconds(3.0).await;
    ///     cx.despawn_owner();
    /// });
    /// scheduler.tick(&mut world, 3.0);
    /// assert!(!world.contains(bomb));
    /// ```
    #[doc(alias = "Instantiate")]
    #[track_caller]
    pub fn spawn<F: Future<Output: 'static> + 'static>(
        &mut self,
        state: &mut S,
        bundle: impl DynamicBundle,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Entity {
        let is_ordinary = owners::is_ordinary(&bundle);
        let owner = state.world().spawn(bundle);
        poll::refuse_nesting();
        let key = launch::insert(&self.core, Ownership::Detached, body);
        owners::give_spawned(&mut self.core.runtime(), state.world(), key, owner, is_ordinary);
        self.run_inserted::<()>(state, key);
        owner
    }

    #[inline(always)]
    #[track_caller]
    fn run_new<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        state: &mut S,
        ownership: Ownership,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        poll::refuse_nesting();
        let key = launch::insert(&self.core, ownership, body);
        self.run_inserted(state, key)
    }

    #[inline(always)]
    #[track_caller]
    fn run_inserted<T>(&mut self, state: &mut S, key: Key) -> Handle<T> {
        self.run_from(state, key);
        // A handle made before this test would be copied after it, which stalls the CPU.
        if self.core.panics.has_any() {
            drop(Handle::<T>::new(&self.core, key));
            self.core.panics.raise_first();
        }
        Handle::new(&self.core, key)
    }

    #[inline(never)]
    fn run_from(&mut self, state: &mut S, key: Key) {
        Scope::enter(&self.core, Some(state), |scope| poll::start(scope, key));
    }
}

/// # Panic hook and memory
impl<S: GameState> Scheduler<S> {
    /// Sends each panic of a sequence to `hook`. Without a hook, the call that ran the sequence
    /// raises the panic again.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let (sender, crashes) = std::sync::mpsc::channel();
    /// scheduler.set_panic_hook(move |panic| sender.send(panic).unwrap());
    ///
    /// scheduler.start(&mut world, async |_| panic!("no path"));
    /// assert_eq!(crashes.try_recv().unwrap().message(), Some("no path"));
    /// ```
    pub fn set_panic_hook(&mut self, hook: impl FnMut(Panic) + 'static) {
        self.core.panics.set_hook(Some(Box::new(hook)));
    }

    /// Reserves memory for `additional` more sequences like `body`, each with one wait, so that a
    /// busy frame does not have to grow the storage. Only the type of `body` matters; it is not
    /// run.
    ///
    /// ```
    /// # use hecs_wait::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn spark(cx: Ctx) {
    ///     cx.seconds(0.3).await;
    /// }
    ///
    /// scheduler.reserve_sequences(5_000, &spark);
    /// assert_eq!(scheduler.stats().sequences, 0);
    /// ```
    ///
    /// # Panics
    /// If that would pass the limit of 2³⁰ sequences or waits.
    #[track_caller]
    pub fn reserve_sequences<B, F>(&mut self, additional: usize, body: &B)
    where
        B: FnOnce(Ctx<S>) -> F + 'static,
        F: Future<Output: 'static> + 'static,
    {
        let _only_its_type_matters = body;
        storage::reserve_sequences(&self.core, additional, launch::task_of::<S, B, F>);
    }

    /// Reserves memory for `additional` more timers.
    ///
    /// # Panics
    /// If that would pass the limit of 2³⁰ waits and timers.
    #[track_caller]
    pub fn reserve_timers(&mut self, additional: usize) {
        storage::reserve_timers(&self.core, additional);
    }

    /// Frees the memory that is left over from a busier time, such as the last level. It takes time
    /// in proportion to that peak.
    ///
    /// Live sequences and timers are not moved, so the storage shrinks only as far as the last
    /// entry that is in use.
    pub fn shrink_to_fit(&mut self) {
        storage::shrink_to_fit(&self.core);
    }
}

/// Unlike a look-up, `contains` knows every reserved entity.
fn require_entity(world: &World, entity: Entity) -> Result<(), NoSuchEntity> {
    world.contains(entity).then_some(()).ok_or(NoSuchEntity)
}

impl<S: GameState> Default for Scheduler<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: GameState> Deref for Scheduler<S> {
    type Target = Commands<S>;

    fn deref(&self) -> &Commands<S> {
        &self.commands
    }
}

impl<S: GameState> Drop for Scheduler<S> {
    fn drop(&mut self) {
        poll::close::<S>(&self.core);
    }
}

impl<S: GameState> fmt::Debug for Scheduler<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scheduler").field(&self.stats()).finish()
    }
}
