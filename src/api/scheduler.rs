use std::{borrow::Cow, fmt, ops::Deref, panic::Location};

use hecs::{DynamicBundle, Entity, NoSuchEntity, World};

use crate::{
    Commands, Ctx, GameState, Handle, IfRunning, Panic, Span,
    api::launch,
    runtime::{
        Core, Scope,
        lifecycle::Ownership,
        owners, poll, storage,
        tick::{self, Phase},
    },
    tables::Key,
};

/// Runs the sequences and timers of one world. Call [`tick`](Self::tick) once a frame.
///
/// It also has every method of [`Commands`]. Dropping it drops all its sequences.
///
/// # Panics
/// A panic in a sequence ends only that sequence. The call that was running it finishes its work
/// and then re-raises the first panic, unless [a hook](Self::set_panic_hook) takes it. Ticking or
/// starting from inside a sequence panics: use the sequence's [`Ctx`] there.
pub struct Scheduler<S: GameState = World> {
    commands: Commands<S>,
}

impl<S: GameState> Scheduler<S> {
    /// A scheduler at time zero, with nothing to run.
    pub fn new() -> Self {
        Self { commands: Commands::new(Core::new()) }
    }

    /// A handle to this scheduler that needs no world, to keep in the game state.
    pub fn commands(&self) -> Commands<S> {
        self.commands.clone()
    }

    /// Moves time on by `dt`, and runs what that makes due, in order.
    ///
    /// A NaN, negative or infinite `dt` counts as zero and is reported.
    #[track_caller]
    pub fn tick(&mut self, state: &mut S, dt: impl Span) {
        self.run_phase(state, Phase::Update(dt.length(), Location::caller()));
    }

    /// Ends [`physics_frames`](Ctx::physics_frames) waits. No clock moves: `dt` is only what
    /// [`Ctx::dt`] reports during this call, scaled.
    #[track_caller]
    pub fn physics_tick(&mut self, state: &mut S, dt: impl Span) {
        self.run_phase(state, Phase::Physics(dt.length(), Location::caller()));
    }

    /// Ends [`end_of_frame`](Ctx::end_of_frame) waits. Call it after the frame's systems.
    #[track_caller]
    pub fn late_tick(&mut self, state: &mut S) {
        self.run_phase(state, Phase::Late);
    }

    #[track_caller]
    fn run_phase(&mut self, state: &mut S, phase: Phase) {
        poll::lend(&self.core, state, |scope| tick::tick(scope, phase));
    }

    /// Starts a sequence with no owner. It runs to its first wait before this returns, and so
    /// does whatever it starts.
    #[track_caller]
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        &mut self,
        state: &mut S,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.run_new(state, Ownership::Detached, body)
    }

    /// Like [`start`](Self::start), but the sequence ends when `owner` is despawned.
    ///
    /// An entity's first sequence adds a component to it.
    ///
    /// # Errors
    /// If `owner` does not exist. The body is then dropped unrun.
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

    /// Like [`start_on`](Self::start_on), in a named slot that holds one sequence at a time.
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

    /// Spawns an entity and [starts](Self::start_on) a sequence that it owns.
    #[track_caller]
    pub fn spawn<F: Future<Output: 'static> + 'static>(
        &mut self,
        state: &mut S,
        bundle: impl DynamicBundle,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Entity {
        let is_plain = owners::is_plain(&bundle);
        let owner = state.world().spawn(bundle);
        poll::refuse_nesting();
        let key = launch::insert(&self.core, Ownership::On(owner), body);
        if is_plain {
            owners::attach_spawned(&mut self.core.runtime(), state.world(), key, owner);
        }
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

    /// Sends the panics of sequences to `hook` instead of re-raising them.
    pub fn set_panic_hook(&mut self, hook: impl FnMut(Panic) + 'static) {
        self.core.panics.set_hook(Some(Box::new(hook)));
    }

    /// Makes room for `additional` more sequences of the same type as `body`, each with a wait.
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

    /// Makes room for `additional` more timers.
    ///
    /// # Panics
    /// If that would pass the limit of 2³⁰ waits and timers.
    #[track_caller]
    pub fn reserve_timers(&mut self, additional: usize) {
        storage::reserve_timers(&self.core, additional);
    }

    /// Gives back the memory that a peak left behind, in time proportional to that peak.
    ///
    /// Nothing is moved, so a table shrinks only as far as its last entry in use.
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
