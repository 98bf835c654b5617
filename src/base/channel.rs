//! What signals, promises and tokens are made of: waiters in creation order, behind one lock.
//!
//! Wakers are woken, and values and wakers dropped, only after the lock is released. The one piece
//! of the game's code that runs under it is `T::clone`.

use std::{
    collections::VecDeque,
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Poll, Waker},
};

use slab::Slab;
use smallvec::SmallVec;

use crate::{
    Stopped,
    base::{
        lock,
        ring::{Neighbours, Node, Ring},
    },
};

const WAKE_BATCH: usize = 16;

enum Mailbox<T> {
    /// Takes the first value only.
    Empty,
    Full(T),
    /// Takes every value.
    Queue(VecDeque<T>),
    /// Its one value has been taken.
    Spent,
}

struct Waiter<T> {
    neighbours: Neighbours,
    mailbox: Mailbox<T>,
    waker: Option<Waker>,
}

impl<T> Waiter<T> {
    fn is_receiving(&self) -> bool {
        matches!(self.mailbox, Mailbox::Empty | Mailbox::Queue(_))
    }
}

impl<T> Node for Waiter<T> {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

struct Channel<T> {
    waiters: Slab<Waiter<T>>,
    /// The waiters for which `is_receiving` holds.
    receiving: Ring,
    is_closed: bool,
    /// A promise's value.
    kept: Option<T>,
    to_wake: VecDeque<Waker>,
}

impl<T: Clone> Channel<T> {
    fn deliver(&mut self, value: &T) {
        let mut walk = self.receiving.walk(&self.waiters);
        while let Some(key) = walk.next(&self.waiters) {
            let waiter = &mut self.waiters[key as usize];
            match &mut waiter.mailbox {
                Mailbox::Queue(values) => values.push_back(value.clone()),
                mailbox => *mailbox = Mailbox::Full(value.clone()),
            }
            self.to_wake.extend(waiter.waker.take());
            if !waiter.is_receiving() {
                self.receiving.remove(&mut self.waiters, key);
            }
        }
    }
}

/// Wakes the queued wakers when dropped, so that a panic in `T::clone` loses none.
struct WakeAll<'a, T>(&'a Mutex<Channel<T>>);

impl<T> Drop for WakeAll<'_, T> {
    fn drop(&mut self) {
        loop {
            let mut channel = lock(self.0);
            let count = channel.to_wake.len().min(WAKE_BATCH);
            let batch: SmallVec<[Waker; WAKE_BATCH]> = channel.to_wake.drain(..count).collect();
            drop(channel);
            batch.into_iter().for_each(Waker::wake);
            if count < WAKE_BATCH {
                return;
            }
        }
    }
}

struct Shared<T> {
    channel: Mutex<Channel<T>>,
    /// Outside the lock, so that `T::clone` can clone a sender that the value carries.
    senders: AtomicUsize,
}

/// The channel closes when the last of these is dropped.
pub(crate) struct Sender<T>(Arc<Shared<T>>);

impl<T> Sender<T> {
    pub fn new() -> Self {
        let channel = Mutex::new(Channel {
            waiters: Slab::new(),
            receiving: Ring::default(),
            is_closed: false,
            kept: None,
            to_wake: VecDeque::new(),
        });
        Self(Arc::new(Shared { channel, senders: AtomicUsize::new(1) }))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn has_kept(&self) -> bool {
        lock(&self.0.channel).kept.is_some()
    }

    pub fn listen(&self) -> Receiver<T> {
        self.add_waiter(|_| Mailbox::Queue(VecDeque::new()))
    }

    fn add_waiter(&self, mailbox: impl FnOnce(Option<&T>) -> Mailbox<T>) -> Receiver<T> {
        let channel = &mut *lock(&self.0.channel);
        let mailbox = mailbox(channel.kept.as_ref());
        let waiter = Waiter { neighbours: Neighbours::UNLINKED, mailbox, waker: None };
        let is_receiving = waiter.is_receiving();
        let key = channel.waiters.insert(waiter);
        if is_receiving {
            channel.receiving.push(&mut channel.waiters, key as u32);
        }
        Receiver { shared: Arc::clone(&self.0), key }
    }
}

impl<T: Clone> Sender<T> {
    /// A receiver for the kept value, or else for the next one sent.
    pub fn receive_one(&self) -> Receiver<T> {
        self.add_waiter(|kept| kept.cloned().map_or(Mailbox::Empty, Mailbox::Full))
    }

    pub fn send(&self, value: &T) {
        let _wake = WakeAll(&self.0.channel);
        lock(&self.0.channel).deliver(value);
    }

    /// Sends a value and keeps it for later receivers, unless one is kept already.
    pub fn keep(&self, value: T) -> Result<(), T> {
        let _wake = WakeAll(&self.0.channel);
        let mut channel = lock(&self.0.channel);
        if channel.kept.is_some() {
            return Err(value);
        }
        channel.deliver(&value);
        channel.kept = Some(value);
        Ok(())
    }

    pub fn kept(&self) -> Option<T> {
        lock(&self.0.channel).kept.clone()
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        super::sharing::note_clone();
        self.0.senders.fetch_add(1, Ordering::Relaxed);
        Self(Arc::clone(&self.0))
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        if self.0.senders.fetch_sub(1, Ordering::AcqRel) == 1 {
            let mut guard = lock(&self.0.channel);
            let channel = &mut *guard;
            channel.is_closed = true;
            let mut walk = channel.receiving.walk(&channel.waiters);
            while let Some(key) = walk.next(&channel.waiters) {
                channel.to_wake.extend(channel.waiters[key as usize].waker.take());
            }
            drop(guard);
            drop(WakeAll(&self.0.channel));
        }
    }
}

pub(crate) struct Receiver<T> {
    shared: Arc<Shared<T>>,
    key: usize,
}

impl<T> Receiver<T> {
    /// Takes the next value. If there is none yet, leaves `waker` in place of the one before.
    pub fn poll(&self, waker: Option<&Waker>) -> Poll<Result<T, Stopped>> {
        // Declared first, so that it is dropped after the lock is released.
        let _replaced_waker;
        let mut channel = lock(&self.shared.channel);
        let is_closed = channel.is_closed;
        let waiter = &mut channel.waiters[self.key];
        let value = match &mut waiter.mailbox {
            Mailbox::Queue(values) => values.pop_front(),
            Mailbox::Empty => None,
            mailbox => match mem::replace(mailbox, Mailbox::Spent) {
                Mailbox::Full(value) => Some(value),
                _ => return Poll::Ready(Err(Stopped::Closed)),
            },
        };
        if value.is_some() || is_closed {
            return Poll::Ready(value.ok_or(Stopped::Closed));
        }
        if !waiter.waker.as_ref().zip(waker).is_some_and(|(old, new)| old.will_wake(new)) {
            _replaced_waker = mem::replace(&mut waiter.waker, waker.cloned());
        }
        Poll::Pending
    }

    /// The channel's address, and this receiver's number in it.
    pub fn identity(&self) -> (usize, usize) {
        (Arc::as_ptr(&self.shared).addr(), self.key)
    }

    pub fn forget_waker(&self) {
        let _waker = lock(&self.shared.channel).waiters[self.key].waker.take();
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let _waiter = {
            let channel = &mut *lock(&self.shared.channel);
            if channel.waiters[self.key].is_receiving() {
                channel.receiving.remove(&mut channel.waiters, self.key as u32);
            }
            channel.waiters.remove(self.key)
        };
    }
}
