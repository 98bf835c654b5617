//! Receiving events.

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

use super::{Ctx, Event, call::Call};
use crate::{
    GameState, Stopped,
    durable::{
        Data, data,
        journal::{Arm, CallId, CallKind, Held, Mailbox},
        sequence::{Mode, Sequence, diverge},
        store::{Store, early_events::Started},
        task::{
            arms::{self, Readers},
            begin, release,
        },
    },
    report::inspect::WaitKind,
    runtime::{Awaiting, durable as hooks, wait_futures},
    tables::Retried,
};

/// # Receiving events
impl<S: GameState> Ctx<S> {
    /// Returns a listener that collects the values of `event` that are emitted for `entity` from
    /// now on. [`Event`] has an example.
    ///
    /// In the sequence's first run, the listener also gets what has been emitted since the sequence
    /// was started, unless an earlier listener of the sequence has read any of that. So you can start
    /// a sequence and send it an event at once.
    #[track_caller]
    pub fn listen<T: Data>(self, entity: Entity, event: Event<T>) -> Listener<T> {
        self.listen_to(Some(entity), event)
    }

    /// Like [`listen`](Self::listen), for what [`emit_global`](Self::emit_global) sends. This
    /// listener never closes.
    ///
    /// ```
    /// # use hecs_wait::durable::{Ctx, Event};
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// const WAVE_CLEARED: Event<u32> = Event::new("wave cleared");
    ///
    /// async fn gate(cx: Ctx, last_wave: u32) {
    ///     let waves = cx.listen_global(WAVE_CLEARED);
    ///     while waves.next().await != Ok(last_wave) {}
    ///     cx.despawn_owner();
    /// }
    ///
    /// scheduler.durable().register("gate", 1, gate);
    /// scheduler.durable().queue_on(world.spawn(()), gate, 3);
    /// scheduler.durable().emit_global(WAVE_CLEARED, 3);
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(world.is_empty());
    /// ```
    #[track_caller]
    pub fn listen_global<T: Data>(self, event: Event<T>) -> Listener<T> {
        self.listen_to(None, event)
    }

    #[track_caller]
    fn listen_to<T: Data>(self, entity: Option<Entity>, event: Event<T>) -> Listener<T> {
        let sequence = Sequence::current();
        let call = begin(&sequence, CallKind::Listen, Location::caller());
        if sequence.is_live() {
            let (core, key) = (self.plain.core(), sequence.key());
            let store = Store::of(&core);
            let mut mailbox = store.spares().mailboxes.pop().unwrap_or_default();
            mailbox.set_unread(&[]);
            mailbox.arm_readers.clear();
            (mailbox.address, mailbox.readers) = (event.address(entity), 0);
            mailbox.despawn = match entity {
                Some(entity) => self.watch_despawn(entity).into_row(),
                None => None,
            };
            mailbox.number = store.listeners().next_number();
            let state = &mut *sequence.state();
            if state.is_first_run {
                let started =
                    Started { key, number: core.runtime().sim.numbering.number_of(key.serial) };
                store.early_events().for_listener(mailbox.address, started, |value| {
                    mailbox.push(value);
                    state.events_read -= 1;
                });
            }
            store.listeners().add(&mailbox, key, call);
            state.record[call.journal].hold(call.number, Held::Listener(mailbox));
        } else {
            if sequence.mode.get() == Mode::Loading {
                sequence.with_mailbox(call, |mailbox| follow_rename(mailbox, event, entity));
            }
            sequence.check_held::<T>(call);
        }
        Listener { call, entity, event, not_send: PhantomData }
    }
}

/// If a patch has renamed the event, has a loaded mailbox hear the new name. It keeps the unread values
/// that fit the new type (D5).
fn follow_rename<T: Data>(mailbox: &mut Mailbox, event: Event<T>, entity: Option<Entity>) {
    let (target, name) = event.address(entity);
    if (target == Entity::DANGLING) != (mailbox.address.0 == Entity::DANGLING) {
        diverge("it has changed between `listen` and `listen_global`");
    }
    if mem::replace(&mut mailbox.address.1, name) != name {
        let unread = mailbox.unread().to_vec();
        mailbox.set_unread(&[]);
        let values = data::all_sized(&unread).filter(|value| data::decode::<T>(value).is_ok());
        values.for_each(|value| mailbox.push(value));
    }
}

/// Receives every value of an [`Event`], for one entity or global, in order.
/// Values queue up until they are read, so drop a listener that is no longer needed.
///
/// It is `Sync`, so the passes of a loop can share one that was made outside.
#[must_use = "a listener receives nothing once it is dropped"]
pub struct Listener<T> {
    /// A `Call` would not be `Sync`. The call belongs to whichever sequence is current.
    call: CallId,
    /// `None` if it is global.
    entity: Option<Entity>,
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
        f.debug_tuple("Listener").field(&self.event.name()).finish()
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
        let (sequence, Listener { call: listener, entity, event, .. }) =
            (&self.call.sequence, self.listener);
        let (key, is_in_arm) = (sequence.key(), sequence.state().arm.is_some());
        let polled = sequence.with_mailbox(*listener, |mailbox| {
            if let Some(bytes) = mailbox.pop() {
                return Poll::Ready(Some(data::decode(bytes).unwrap_or_else(|_| self.refuse())));
            }
            // The despawn has to wake every reader, whichever arm it is in.
            let has_arms = is_in_arm || !mailbox.arm_readers.is_empty();
            let all_readers = has_arms.then_some(Arm { list: *listener, index: 0 });
            let is_pending = |row| arms::poll_row(key, all_readers, row).is_pending();
            if entity.is_none() || mailbox.despawn.is_some_and(is_pending) {
                return Poll::Pending;
            }
            mailbox.despawn = None;
            Poll::Ready(None)
        });
        sequence.state().has_changed |= !matches!(polled, Some(Poll::Pending));
        let polled = polled.unwrap_or(Poll::Ready(None));
        match (&polled, entity) {
            (Poll::Pending, _) => self.begin_reading(),
            (Poll::Ready(Some(_)), _) => {
                self.stop_reading();
                let state = &mut *sequence.state();
                state.events_read += 1;
                if state.is_first_run {
                    hooks::with_core(|core| {
                        Store::of(core).early_events().note_read(event.address(*entity), key)
                    });
                }
            }
            (Poll::Ready(None), entity) => {
                self.stop_reading();
                let about = Retried::Entity(entity.unwrap_or(Entity::DANGLING));
                ready!(self.call.with_context(|core, context| {
                    wait_futures::limit_retries(
                        core,
                        about,
                        self.awaiting.location(),
                        context.waker(),
                    )
                }));
            }
        }
        polled
    }

    #[cold]
    fn refuse(&self) -> ! {
        panic!(
            "a value of the event {:?} cannot be read as a `{}`: give each type of event a name of \
             its own, and a new one when the type changes",
            self.listener.event.name(),
            type_name::<T>()
        )
    }
}

impl<T> Next<'_, T> {
    /// Has an emit, or the entity's end, wake this call.
    fn begin_reading(&self) {
        let (Call { sequence, id }, listener) = (&self.call, self.listener.call);
        let arm = sequence.state().arm;
        let queued = self.queued_arm();
        if queued == Some(arm) {
            return;
        }
        if queued.is_some() {
            self.leave_mailbox();
        }
        sequence.with_mailbox(listener, |mailbox| {
            mailbox.readers = mailbox.readers.saturating_add(1);
            mailbox.arm_readers.extend(arm.map(|_| *id));
        });
        self.call.hold(Held::Reader(arm));
    }

    fn stop_reading(&self) {
        if self.queued_arm().is_none() {
            return;
        }
        self.leave_mailbox();
        self.call.sequence.with_mailbox(self.listener.call, |mailbox| {
            if let Some(row) = mailbox.despawn.filter(|_| mailbox.readers == 0) {
                hooks::with_core(|core| hooks::stop_awaiting(core, row));
            }
        });
    }

    fn leave_mailbox(&self) {
        let (Call { sequence, id }, is_queued) =
            (&self.call, matches!(self.queued_arm(), Some(Some(_))));
        sequence.with_mailbox(self.listener.call, |mailbox| {
            mailbox.readers = mailbox.readers.saturating_sub(1);
            // Readers mostly leave oldest first or newest first, so the search begins at both ends.
            let readers = &mut mailbox.arm_readers;
            let mut order = (0..readers.len()).flat_map(|it| [it, readers.len() - 1 - it]);
            if is_queued && let Some(index) = order.find(|&it| readers[it] == *id) {
                readers.remove(index);
            }
        });
        release(sequence, *id);
    }

    /// `None` unless this call is one of the mailbox's readers.
    fn queued_arm(&self) -> Option<Option<Arm>> {
        match self.call.sequence.state().record.held(self.call.id)? {
            Held::Reader(arm) => Some(*arm),
            _ => None,
        }
    }
}

impl<T: Data> Future for Next<'_, T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = self.call.poll(|| self.poll_mailbox());
        if polled.is_pending() {
            let Self { call, awaiting, .. } = &mut *self;
            call.sequence.note_awaited(call.id, awaiting);
        }
        polled.map(|value| value.ok_or(Stopped::Closed))
    }
}

impl<T> Drop for Next<'_, T> {
    fn drop(&mut self) {
        if !self.call.is_live() || self.queued_arm().is_none() {
            return;
        }
        let (sequence, listener) = (&self.call.sequence, self.listener.call);
        self.stop_reading();
        // A value wakes one arm. If that was this call's, the next arm gets the value.
        let is_wanted = |it: &mut Mailbox| !it.unread().is_empty() && !it.arm_readers.is_empty();
        if sequence.with_mailbox(listener, is_wanted) == Some(true) {
            hooks::with_core(|core| {
                arms::wake_readers(core, sequence, listener, Readers::ForLaterValue)
            });
        }
    }
}
