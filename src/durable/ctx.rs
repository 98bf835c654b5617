use std::{fmt, time::Duration};

use hecs::{DynamicBundle, Entity, Query, World};

use super::{Data, call::Read, journal::CallKind};
use crate::{Clock, Commands, GameState, Span};

/// A durable sequence's way to wait, to reach the game state and to start other sequences.
///
/// Its methods do what those of the plain [`Ctx`](crate::Ctx) do, and record what they return. In
/// a replay they return the same again, and do nothing. So a body must learn about the game through
/// them and in no other way.
///
/// Closures are `Fn + Sync`, which keeps them from changing the body's locals: a replay does not
/// call them, and would lose the change. Have them return the value instead.
///
/// # Panics
/// Every method but [`on`](Self::on) panics outside a durable sequence.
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

    /// The same sequence, with its waits on another clock.
    #[must_use = "this returns a new Ctx and leaves the old one on its clock"]
    pub fn on(self, clock: Clock) -> Self {
        Self { plain: self.plain.on(clock) }
    }

    /// How far this clock moved in the last tick, in seconds.
    #[track_caller]
    pub fn dt(self) -> f32 {
        let read = Read::new(CallKind::Dt);
        if read.is_live() { read.record(self.plain.dt()) } else { read.replay() }
    }

    /// This clock's reading at the sequence's own moment, which may lie inside the frame.
    #[track_caller]
    pub fn elapsed(self) -> Duration {
        let read = Read::new(CallKind::Elapsed);
        if read.is_live() { read.record(self.plain.elapsed()) } else { read.replay() }
    }

    /// The entity that owns this sequence, unless there is none or it is gone.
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
    /// Lends the game state to a closure, and records what that returns.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// async fn census(cx: Ctx, (): ()) -> u32 {
    ///     let before = cx.with(|world| world.len());
    ///     cx.seconds(60.0).await;
    ///     cx.with(|world| world.len().saturating_sub(before))
    /// }
    /// ```
    #[inline]
    #[track_caller]
    pub fn with<R: Data>(self, use_state: impl Fn(&mut S) -> R + Sync) -> R {
        let read = Read::new(CallKind::With);
        if read.is_live() { read.record(self.plain.with(use_state)) } else { read.replay() }
    }

    /// Like [`with`](Self::with), and lends the scheduler's commands too, which a closure cannot
    /// capture.
    ///
    /// ```
    /// # use hecs_wait::durable::Ctx;
    /// # struct Fuse;
    /// async fn light(cx: Ctx, bomb: hecs::Entity) {
    ///     cx.with_commands(|world, commands| {
    ///         world.insert_one(bomb, commands.timer::<Fuse>(bomb, 3.0)).ok();
    ///     });
    /// }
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

    /// Lends the owner's components to a closure, whose argument's type is the query.
    ///
    /// # Panics
    /// If there is no owner, or it lacks a component.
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

    /// Despawns this sequence's owner, if it has one. The sequence runs on to its next wait.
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
