use std::{
    any::{TypeId, type_name},
    fmt,
    marker::PhantomData,
    slice,
};

use hecs::Entity;
use prefetch_index::prefetch_index;

use crate::{
    base::site::{Caller, Label, Site},
    runtime::{
        Core, TimerKey,
        timers::{self, NewTimer},
    },
    tables::TimerKind,
    time::Length,
};

/// A component that falls due once, or once every period. It needs no async code.
///
/// `K` is any marker type, so an entity can have one timer of each kind. A timer runs on the clock
/// of the entity that it was made for. Dropping or replacing the component stops it.
///
/// ```
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// struct Fuse;
///
/// let bomb = world.spawn(());
/// world.insert_one(bomb, scheduler.timer::<Fuse>(bomb, 2.0))?;
///
/// scheduler.tick(&mut world, 2.0);
/// for bomb in scheduler.expired::<Fuse>() {
///     world.despawn(bomb)?;
/// }
/// assert!(world.is_empty());
/// # Ok::<(), hecs::NoSuchEntity>(())
/// ```
///
/// The component is only a key. The scheduler keeps the time, so you never tick a timer yourself,
/// and its methods are on [`Commands`](crate::Commands):
///
/// | To | Use |
/// |---|---|
/// | Make one | [`timer`](crate::Commands::timer), [`repeating`](crate::Commands::repeating) |
/// | React when it falls due | [`expired`](crate::Commands::expired), [`on_expiry`](crate::Commands::on_expiry), [`Ctx::expiry`](crate::Ctx::expiry) |
/// | Read it | [`remaining`](crate::Commands::remaining), [`fraction`](crate::Commands::fraction), [`is_finished`](crate::Commands::is_finished) |
/// | Move its deadline | [`restart`](crate::Commands::restart), [`set_remaining`](crate::Commands::set_remaining), [`set_timer_span`](crate::Commands::set_timer_span) |
/// | Change how it runs | [`pause_timer`](crate::Commands::pause_timer), [`set_repeats`](crate::Commands::set_repeats), [`set_timer_clock`](crate::Commands::set_timer_clock) |
///
/// With the `serde` feature it is `Serialize` and `Deserialize`, but only as part of the data that
/// `Scheduler::save` writes or `Scheduler::load` reads.
#[doc(alias("cooldown", "countdown"))]
#[must_use = "a timer stops when it is dropped: insert it as a component"]
pub struct Timer<K> {
    key: TimerKey,
    marker: PhantomData<fn() -> K>,
}

/// The marker type of a [`Timer`] that despawns its entity when it falls due.
///
/// [`spawn_for`](crate::Commands::spawn_for) adds such a timer to a new entity. You can also insert
/// one on an entity that exists:
///
/// ```
/// # use hecs_wait::Lifetime;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// # let corpse = world.spawn(());
/// world.insert_one(corpse, scheduler.timer::<Lifetime>(corpse, 5.0)).unwrap();
/// scheduler.tick(&mut world, 5.0);
/// assert!(!world.contains(corpse));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Lifetime {}

impl<K: 'static> Timer<K> {
    #[inline]
    pub(crate) fn new(
        core: &Core,
        entity: Entity,
        span: Length,
        is_endless: bool,
        at: Caller,
    ) -> Self {
        let timer = NewTimer { span, is_endless, site: Self::site(at), kind: Self::kind };
        Self::from_key(timers::create(core, entity, &timer))
    }

    pub(crate) fn site(location: Caller) -> Site {
        Site { location, label: Label::of::<K>() }
    }

    pub(crate) fn kind() -> TimerKind {
        TimerKind {
            label: Label::of::<K>(),
            despawns: TypeId::of::<K>() == TypeId::of::<Lifetime>(),
            prefetch: |world, entity| {
                if let Ok(timer) = world.query_one_mut::<&Self>(entity) {
                    prefetch_index(slice::from_ref(timer), 0);
                }
            },
            visit: |world, entity, visit| match entity {
                Some(entity) => {
                    world.get::<&Self>(entity).iter().for_each(|it| visit(entity, &it.key))
                }
                None => {
                    world.query::<(Entity, &Self)>().iter().for_each(|(at, it)| visit(at, &it.key))
                }
            },
        }
    }
}

impl<K> Timer<K> {
    pub(crate) fn from_key(key: TimerKey) -> Self {
        Self { key, marker: PhantomData }
    }

    #[track_caller]
    pub(crate) fn key_in(&self, core: &Core) -> &TimerKey {
        self.try_key_in(core).expect("this Timer was made by another scheduler: ask that one")
    }

    pub(crate) fn try_key_in(&self, core: &Core) -> Option<&TimerKey> {
        self.key.is_of(core).then_some(&self.key)
    }
}

impl<K> fmt::Debug for Timer<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Timer<{}>", type_name::<K>())
    }
}
