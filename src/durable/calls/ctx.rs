use std::{fmt, time::Duration};

use hecs::{DynamicBundle, Entity, Query, World};

use super::read::Read;
use crate::{
    Clock, Commands, GameState, Span,
    durable::{Data, journal::CallKind},
};

/// What a durable sequence uses to wait, to reach the game state and to start other sequences.
///
/// Its methods do what those of the plain [`Ctx`](crate::Ctx) do, and record their results in the
/// sequence's *journal*. A load or a restore rebuilds the sequence by running its body again. In
/// that *replay* the methods return the recorded results, and have no effect. So a body must learn
/// about the game through them and in no other way.
///
/// # Panics
/// Every method except [`on`](Self::on) and [`clock`](Self::clock) panics outside a durable sequence. A
/// loop or a tween does so when it is awaited.
///
/// # Compiler errors
/// A replay skips the closures that are given the game state, and a loop's earlier passes. So these
/// must be `Fn + Sync`, which keeps them from changing the body's locals.
///
/// | The compiler says | Cause | Fix |
/// |---|---|---|
/// | ``it is a captured variable in a `Fn` closure`` | A closure or a loop's pass changes a local of the body. | Return the value from the closure. In a loop, keep it in the loop's state. |
/// | `` `*const ()` cannot be shared between threads safely `` | A closure uses `cx`. | Call `cx` before the closure, and capture the result. |
/// | `a durable sequence cannot keep a ...` | A closure returns something that is not [`Data`]. | Derive serde's traits for it. If you do not need it, end the closure with `;`. |
pub struct Ctx<S = World> {
    pub(super) plain: crate::Ctx<S>,
}

/// A plain [`OwnerFn`](crate::OwnerFn) that is also `Fn + Sync`. It is implemented for every such
/// closure.
pub trait OwnerFn<Q: Query, R>: crate::OwnerFn<Q, R> + sealed::Pure<Q, R> {}

impl<Q: Query, R, F: crate::OwnerFn<Q, R> + sealed::Pure<Q, R>> OwnerFn<Q, R> for F {}

mod sealed {
    use hecs::Query;

    pub trait Pure<Q: Query, R> {}

    impl<Q: Query, R, F: Fn(Q::Item<'_>) -> R + Sync> Pure<Q, R> for F {}
}

impl<S: GameState> Ctx<S> {
    pub(super) fn new() -> Self {
        Self { plain: crate::Ctx::new() }
    }

    /// Returns a `Ctx` for the same sequence whose waits use another clock.
    #[must_use = "this returns a new Ctx and leaves the old one on its clock"]
    pub fn on(self, clock: Clock) -> Self {
        Self { plain: self.plain.on(clock) }
    }

    /// Returns the clock that this `Ctx`'s waits use.
    pub fn clock(self) -> Clock {
        self.plain.clock()
    }

    /// Returns how far this `Ctx`'s clock moved in the last tick, in seconds.
    #[track_caller]
    pub fn dt(self) -> f32 {
        let read = Read::new(CallKind::Dt);
        if read.is_live() { read.record(self.plain.dt()) } else { read.replay() }
    }

    /// Returns the time on this `Ctx`'s clock at the sequence's own [moment](crate#moments), which
    /// may lie inside the frame.
    #[track_caller]
    pub fn elapsed(self) -> Duration {
        let read = Read::new(CallKind::Elapsed);
        if read.is_live() { read.record(self.plain.elapsed()) } else { read.replay() }
    }

    /// Returns the entity that owns this sequence, or `None` if it has no owner or the owner is
    /// gone.
    #[track_caller]
    pub fn owner(self) -> Option<Entity> {
        let read = Read::new(CallKind::Owner);
        if read.is_live() { read.record(self.plain.owner()) } else { read.replay() }
    }
}

/// # The game state
///
/// A closure that returns `()` leaves nothing in the journal, so a patch may add, change or remove
/// it and keep the body's version.
impl<S: GameState> Ctx<S> {
    /// Calls a closure with the game state, and records what it returns. A replay returns the
    /// recorded value, and does not call the closure.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// async fn census(cx: Ctx, (): ()) {
    ///     let before = cx.with(|world| world.len());
    ///     cx.seconds(60.0).await;
    ///     assert_eq!(before, 0); // even after the load below
    /// }
    ///
    /// scheduler.durable().register("census", 1, census);
    /// scheduler.durable().queue(census, ());
    /// scheduler.tick(&mut world, 1.0);
    /// world.spawn(());
    ///
    /// let save = serde_json::to_value(scheduler.save(&()))?;
    /// let () = scheduler.load(&mut world, &save)?;
    /// scheduler.tick(&mut world, 60.0);
    /// # assert_eq!(scheduler.stats().resumed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn with<R: Data>(self, use_state: impl Fn(&mut S) -> R + Sync) -> R {
        let read = Read::new(CallKind::With);
        if read.is_live() { read.record(self.plain.with(use_state)) } else { read.replay() }
    }

    /// Like [`with`](Self::with), but also gives the closure the scheduler's [`Commands`], which it
    /// could not capture.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Fuse;
    /// async fn light(cx: Ctx, bomb: hecs::Entity) {
    ///     cx.with_commands(|world, commands| {
    ///         world.insert_one(bomb, commands.timer::<Fuse>(bomb, 3.0)).ok();
    ///     });
    /// }
    ///
    /// let bomb = world.spawn(());
    /// scheduler.durable().register("light", 1, light);
    /// scheduler.durable().queue(light, bomb);
    /// scheduler.tick(&mut world, 3.0);
    /// assert!(scheduler.expired::<Fuse>().eq([bomb]));
    /// ```
    #[track_caller]
    pub fn with_commands<R: Data>(self, use_state: impl Fn(&mut S, &Commands<S>) -> R + Sync) -> R {
        let read = Read::new(CallKind::With);
        if !read.is_live() {
            return read.replay();
        }
        let commands = self.plain.commands();
        read.record(self.plain.with(|state| use_state(state, &commands)))
    }

    /// Calls a closure with the owner's components, and records what it returns. The type of the
    /// closure's argument is the query, as in the plain [`with_owner`](crate::Ctx::with_owner).
    ///
    /// # Panics
    /// If there is no owner, or it lacks one of the components.
    #[inline]
    #[track_caller]
    pub fn with_owner<Q: Query, R: Data>(self, use_components: impl OwnerFn<Q, R>) -> R {
        let read = Read::new(CallKind::With);
        if read.is_live() {
            read.record(self.plain.with_owner(use_components))
        } else {
            read.replay()
        }
    }

    /// Like [`with_owner`](Self::with_owner), but returns `None` if there is no owner or it lacks
    /// a component.
    #[track_caller]
    pub fn try_with_owner<Q: Query, R: Data>(
        self,
        use_components: impl OwnerFn<Q, R>,
    ) -> Option<R> {
        let read = Read::new(CallKind::With);
        if read.is_live() {
            read.record(self.plain.try_with_owner(use_components))
        } else {
            read.replay()
        }
    }

    /// Spawns an entity that despawns after `span` on its own clock.
    #[track_caller]
    pub fn spawn_for(self, bundle: impl DynamicBundle, span: impl Span) -> Entity {
        let read = Read::new(CallKind::SpawnFor);
        if read.is_live() { read.record(self.plain.spawn_for(bundle, span)) } else { read.replay() }
    }

    /// Despawns this sequence's owner, if it has one. The sequence continues to its next wait, and
    /// ends there.
    #[track_caller]
    pub fn despawn_owner(self) {
        let read = Read::new(CallKind::With);
        if read.is_live() {
            self.plain.despawn_owner();
        }
        read.record(());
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
        self.plain.fmt(f)
    }
}
