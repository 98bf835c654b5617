// rustdoc lists methods in the order of these modules.
mod sequences;
mod timers;

mod timer_controls;

mod clocks;
mod diagnostics;

use std::{fmt, marker::PhantomData, rc::Rc};

use hecs::World;

use crate::runtime::Core;

/// Controls a [`Scheduler`](crate::Scheduler) without needing the world: it queues and cancels
/// sequences, makes timers and tweens, and sets the pause and the time scale.
///
/// Get one from [`Scheduler::commands`](crate::Scheduler::commands) or
/// [`Ctx::commands`](crate::Ctx::commands), keep it in the game state, and use it inside a query or
/// a sequence. A `Scheduler` has all these methods too, and most examples here call them on one.
///
/// Cloning it is cheap. It may outlive its scheduler, but then it starts nothing.
///
/// ```
/// # use hecs::Entity;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// struct Poison(u32);
///
/// let slime = world.spawn((Poison(3),));
/// let commands = scheduler.commands();
/// for (entity, _) in world.query_mut::<(Entity, &Poison)>() {
///     commands.queue_on(entity, async |cx| cx.with_owner(|poison: &mut Poison| poison.0 -= 1));
/// }
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(world.get::<&Poison>(slime).unwrap().0, 2);
/// ```
pub struct Commands<S = World> {
    pub(crate) core: Rc<Core>,
    state: PhantomData<fn(&mut S)>,
}

impl<S> Commands<S> {
    pub(crate) fn new(core: Rc<Core>) -> Self {
        Self { core, state: PhantomData }
    }
}

impl<S> Clone for Commands<S> {
    fn clone(&self) -> Self {
        Self::new(Rc::clone(&self.core))
    }
}

impl<S> fmt::Debug for Commands<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}
