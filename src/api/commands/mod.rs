mod clocks;
mod diagnostics;
mod sequences;
mod timer_controls;
mod timers;

use std::{fmt, marker::PhantomData, rc::Rc};

use hecs::World;

use crate::runtime::Core;

/// Controls a [`Scheduler`](crate::Scheduler) without needing the world.
///
/// Keep one in the game state, and use it inside a query or a sequence. Cloning it is cheap. It
/// may outlive its scheduler, after which it starts nothing.
///
/// ```
/// # use hecs::Entity;
/// # use hecs_wait::Scheduler;
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// struct Poison(u32);
/// # let slime = world.spawn((Poison(3),));
///
/// let commands = scheduler.commands();
/// for (entity, _) in world.query_mut::<(Entity, &Poison)>() {
///     commands.queue_on(entity, async |cx| cx.with_owner(|poison: &mut Poison| poison.0 -= 1));
/// }
/// scheduler.tick(&mut world, 0.016);
/// # assert_eq!(world.get::<&Poison>(slime).unwrap().0, 2);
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
