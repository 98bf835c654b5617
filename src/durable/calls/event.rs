//! Events: signals that are identified by an entity and a name, so that they can be saved.

use std::{
    any::type_name,
    fmt,
    marker::PhantomData,
    mem,
    panic::Location,
    pin::Pin,
    sync::MutexGuard,
    task::{Context, Poll, ready},
};

use hecs::Entity;

use super::{
    Ctx,
    call::{self, Call},
    read::Read,
};
use crate::{
    GameState, Stopped,
    api::save::part::fnv,
    durable::{
        Data, data,
        journal::{CallId, CallKind, Held, Mailbox},
        sequence::Sequence,
        store::Store,
        task::release,
    },
    report::inspect::WaitKind,
    runtime::{Awaiting, Core, durable as hooks, schedule, wait_futures, watches},
    tables::Retried,
};

/// Names something that can happen to an entity, and the type of the value that comes with it.
///
/// It replaces a [`Signal`](crate::Signal), which is an address in memory and cannot be
/// saved. Events with the same name are the same event. If its type changes, an event needs a new name,
/// since a save may hold unread values of the old type.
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

pub(super) fn emit<T: Data>(core: &Core, store: &Store, entity: Entity, event: Event<T>, value: T) {
    let mut bytes = mem::take(&mut store.spares().bytes);
    bytes.clear();
    data::encode(&value, &mut bytes);
    deliver(core, store, (entity, event.hash), &bytes);
    store.spares().bytes = bytes;
}

fn deliver(core: &Core, store: &Store, address: (Entity, u64), value: &[u8]) {
    let mut sequences = store.sequences();
    for (key, call) in store.listeners().at(address) {
        let sequence = sequences.get(key).expect("a listener ends with its sequence");
        let is_awaited = with_mailbox(sequence, call, |mailbox| {
            let is_open =
                mailbox.despawn.is_some_and(|row| watches::is_watching(&core.runtime(), row));
            if is_open {
                mailbox.push(value);
            }
            is_open && mailbox.readers > 0
        });
        sequences.mark_changed(key.index.index());
        if is_awaited == Some(true) {
            schedule::wake(&mut core.runtime(), key.index);
        }
    }
}

fn with_mailbox<R>(
    sequence: &Sequence,
    listener: CallId,
    use_mailbox: impl FnOnce(&mut Mailbox) -> R,
) -> Option<R> {
    match sequence.state().record.held(listener)? {
        Held::Listener(mailbox) => Some(use_mailbox(mailbox)),
        _ => None,
    }
}

/// # Events
impl<S: GameState> Ctx<S> {
    /// Returns a listener that collects the values of `event` that are emitted for `entity` from
    /// now on. [`Event`] has an example.
    #[track_caller]
    pub fn listen<T: Data>(self, entity: Entity, event: Event<T>) -> Listener<T> {
        let sequence = Sequence::current();
        let call = call::begin(&sequence, CallKind::Listen, Location::caller());
        if sequence.is_live() {
            let store = Store::of(&self.plain.core());
            let mut mailbox = store.spares().mailboxes.pop().unwrap_or_default();
            mailbox.set_unread(&[]);
            (mailbox.address, mailbox.readers) = ((entity, event.hash), 0);
            mailbox.despawn = self.watch_despawn(entity).into_row();
            mailbox.number = store.listeners().next_number();
            let record = &mut sequence.state().record;
            store.listeners().add(&mailbox, record.key.expect("the sequence is live"), call);
            record[call.journal].hold(call.number, Held::Listener(mailbox));
        } else {
            sequence.check_held::<T>(call);
        }
        Listener { call, entity, event, not_send: PhantomData }
    }

    /// Sends `value` to every listener of this event on `entity`, and wakes those that are waiting,
    /// oldest listener first. If there is no listener, the value is lost.
    #[track_caller]
    pub fn emit<T: Data>(self, entity: Entity, event: Event<T>, value: T) {
        let read = Read::new(CallKind::With);
        if read.is_live() {
            let core = self.plain.core();
            emit(&core, &Store::of(&core), entity, event, value);
        }
        read.record(());
    }
}

/// Receives every value of one entity's [`Event`] that is emitted after it was made, in order.
/// Values queue up until they are read, so drop a listener that is no longer needed.
///
/// It is `Sync`, so the passes of a loop can share one that was made outside.
#[must_use = "a listener receives nothing once it is dropped"]
pub struct Listener<T> {
    /// A `Call` would not be `Sync`. The call belongs to whichever sequence is current.
    call: CallId,
    entity: Entity,
    event: Event<T>,
    not_send: PhantomData<MutexGuard<'static, ()>>,
}

impl<T: Data> Listener<T> {
    /// Waits for the next value. If the wait is dropped, as when it loses a race, no value is lost.
    ///
    /// # Errors
    /// [`Stopped::Closed`] once the entity is gone and no value is left.
    ///
    /// # Panics
    /// Inside a closure that has the game state, such as that of `with`.
    #[track_caller]
    pub fn next(&self) -> impl Future<Output = Result<T, Stopped>> {
        let call = Call::new(CallKind::Next);
        assert!(
            !call.is_live() || hooks::is_state_free(),
            "`Listener::next` was called inside a closure, which a replay skips: call it in the body"
        );
        Next { listener: self, call, awaiting: Awaiting::here(WaitKind::Signal) }
    }
}

impl<T> Drop for Listener<T> {
    fn drop(&mut self) {
        if let Some(sequence) = Sequence::try_current() {
            release(&sequence, self.call);
        }
    }
}

impl<T> fmt::Debug for Listener<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Listener").field(&self.event.name).finish()
    }
}

struct Next<'a, T> {
    listener: &'a Listener<T>,
    call: Call,
    awaiting: Awaiting,
}

impl<T: Data> Next<'_, T> {
    /// Yields `None` if the entity is gone.
    fn poll_mailbox(&self) -> Poll<Option<T>> {
        let key = self.call.sequence.key();
        let polled = with_mailbox(&self.call.sequence, self.listener.call, |mailbox| {
            if let Some(bytes) = mailbox.pop() {
                return Poll::Ready(Some(data::decode(bytes).unwrap_or_else(|_| self.refuse())));
            }
            if mailbox.despawn.is_some_and(|row| hooks::poll_row(key, row).is_pending()) {
                return Poll::Pending;
            }
            mailbox.despawn = None;
            Poll::Ready(None)
        });
        self.call.sequence.state().has_changed |= !matches!(polled, Some(Poll::Pending));
        let polled = polled.unwrap_or(Poll::Ready(None));
        self.set_reading(polled.is_pending());
        if let Poll::Ready(None) = polled {
            let (about, at) = (Retried::Entity(self.listener.entity), self.awaiting.location());
            ready!(hooks::with_context(key, |core, context| {
                wait_futures::limit_retries(core, about, at, context.waker())
            }));
        }
        polled
    }

    #[cold]
    fn refuse(&self) -> ! {
        panic!(
            "a value of the event {:?} cannot be read as a `{}`: give each type of event a name of \
             its own, and a new one when the type changes",
            self.listener.event.name,
            type_name::<T>()
        )
    }
}

impl<T> Next<'_, T> {
    /// Sets whether an emit, or the entity's end, wakes the sequence for this call.
    fn set_reading(&self, is_reading: bool) {
        let Call { sequence, id } = &self.call;
        if sequence.state().record.held(*id).is_some() == is_reading {
            return;
        }
        with_mailbox(sequence, self.listener.call, |mailbox| {
            mailbox.readers =
                mailbox.readers.saturating_add_signed(if is_reading { 1 } else { -1 });
            if let Some(row) = mailbox.despawn.filter(|_| mailbox.readers == 0) {
                hooks::with_core(|core| hooks::stop_awaiting(core, row));
            }
        });
        if is_reading { self.call.hold(Held::Reader) } else { release(sequence, *id) }
    }
}

impl<T: Data> Future for Next<'_, T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = self.call.poll(|| self.poll_mailbox());
        if polled.is_pending() && self.call.is_live() {
            self.awaiting.note();
        }
        polled.map(|value| value.ok_or(Stopped::Closed))
    }
}

impl<T> Drop for Next<'_, T> {
    fn drop(&mut self) {
        if self.call.is_live() {
            self.set_reading(false);
        }
    }
}
