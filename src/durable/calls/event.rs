//! Events: signals that are identified by an entity and a name, so that they can be saved.

use std::{fmt, marker::PhantomData, mem};

use hecs::Entity;

use super::{Ctx, read::Read};
use crate::{
    GameState, ProblemKind,
    api::save::part::fnv,
    durable::{
        Data, data,
        journal::{Address, CallKind, LARGE},
        store::{Store, early_events::EarlyEvent},
        task::arms::{self, Readers},
    },
    runtime::{Core, durable::transfer, watches},
};

/// Names something that can happen, to an entity or to the whole game, and the type of the value
/// that comes with it.
///
/// It replaces a [`Signal`](crate::Signal), which is an address in memory and cannot be saved. Events
/// with the same name are the same event. A save may hold unread values, so if a patch changes the type
/// and those no longer fit, give the event a new name. A loaded listener then hears the new name, and
/// drops those values.
///
/// ```
/// # use hecs_wait::{Scheduler, durable::{Ctx, Event}};
/// const HIT: Event<u32> = Event::new("hit");
///
/// async fn take_damage(cx: Ctx, me: hecs::Entity) {
///     let hits = cx.listen(me, HIT);
///     cx.forever((), async |cx, ()| {
///         let damage = hits.next().await.unwrap_or(0);
///         cx.with_owner(|health: &mut u32| *health -= damage);
///     })
///     .await
/// }
///
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// let hero = world.spawn((100_u32,));
/// scheduler.durable().register("take_damage", 1, take_damage);
/// scheduler.durable().queue_on(hero, take_damage, hero);
/// scheduler.tick(&mut world, 0.016);
///
/// scheduler.durable().emit(hero, HIT, 30);
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(*world.get::<&u32>(hero).unwrap(), 70);
/// ```
pub struct Event<T> {
    name: &'static str,
    hash: u64,
    value: PhantomData<fn(T) -> T>,
}

impl<T> Event<T> {
    /// The event with this name.
    pub const fn new(name: &'static str) -> Self {
        Self { name, hash: fnv(name.as_bytes()), value: PhantomData }
    }

    pub(super) fn name(self) -> &'static str {
        self.name
    }

    /// Without an entity, the address is the global one.
    pub(super) fn address(self, entity: Option<Entity>) -> Address {
        entity.map_or((Entity::DANGLING, !self.hash), |entity| (entity, self.hash))
    }
}

impl<T> Clone for Event<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Event<T> {}

impl<T> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.name).finish()
    }
}

pub(super) fn emit<T: Data>(
    core: &Core,
    store: &Store,
    entity: Option<Entity>,
    event: Event<T>,
    value: T,
) {
    let mut bytes = mem::take(&mut store.spares().bytes);
    bytes.clear();
    data::encode(&value, &mut bytes);
    deliver(core, store, event.address(entity), entity.is_none(), &bytes);
    keep_for_new_sequences(core, store, event.address(entity), &bytes);
    store.spares().bytes = bytes;
}

fn deliver(core: &Core, store: &Store, address: Address, is_global: bool, value: &[u8]) {
    let mut sequences = store.sequences();
    for (key, call) in store.listeners().at(address) {
        let sequence = sequences.get(key).expect("a listener ends with its sequence");
        let unread = sequence.with_mailbox(call, |mailbox| {
            let is_watching = |row| watches::is_watching(&core.runtime(), row);
            (is_global || mailbox.despawn.is_some_and(is_watching)).then(|| {
                let unread = mailbox.unread().len();
                mailbox.push(value);
                unread
            })
        });
        let Some(unread) = unread.flatten() else { continue };
        if unread + value.len() > LARGE {
            store.bodies()[sequence.state().record.body]
                .report_once(core, ProblemKind::UnreadEvents);
        }
        sequence.state().events_read -= 1;
        let readers = if unread == 0 { Readers::ForFirstValue } else { Readers::ForLaterValue };
        arms::wake_readers(core, sequence, call, readers);
        sequences.mark_changed(key.index.index());
    }
}

fn keep_for_new_sequences(core: &Core, store: &Store, address: Address, value: &[u8]) {
    let mut early = store.early_events();
    let Some(oldest) = early.oldest_new(|key| store.is_new(key)) else { return };
    let last_number = transfer::last_number(&core.runtime());
    early.keep(EarlyEvent { last_number, address, value: data::Bytes::from_slice(value) });
    // Only a suspended sequence lets these events pile up. Any other runs in the next tick at the latest.
    if early.size() > LARGE
        && transfer::sequence(&core.runtime(), oldest).is_suspended
        && let Some(sequence) = store.sequence(oldest)
    {
        store.bodies()[sequence.state().record.body].report_once(core, ProblemKind::UnreadEvents);
    }
}

/// # Sending events
impl<S: GameState> Ctx<S> {
    /// Sends `value` to every [listener](Self::listen) of this event on `entity`, and wakes those that
    /// are waiting, oldest listener first. A later listener does not get the value, unless it is made in
    /// the first run of a sequence that has already been started.
    #[track_caller]
    pub fn emit<T: Data>(self, entity: Entity, event: Event<T>, value: T) {
        self.emit_to(Some(entity), event, value);
    }

    /// Like [`emit`](Self::emit), for an event that belongs to no entity. It reaches the listeners
    /// that [`listen_global`](Self::listen_global) has made, and no others.
    #[track_caller]
    pub fn emit_global<T: Data>(self, event: Event<T>, value: T) {
        self.emit_to(None, event, value);
    }

    #[track_caller]
    fn emit_to<T: Data>(self, entity: Option<Entity>, event: Event<T>, value: T) {
        let read = Read::new(CallKind::With);
        if read.is_live() {
            let core = self.plain.core();
            emit(&core, &Store::of(&core), entity, event, value);
        }
        read.record(());
    }
}
