//! What an unfinished call holds.
//!
//! The journal keeps this, and the future knows only the call's number. So what a call holds can be
//! copied, saved and replaced while the future stays as it is.

use std::collections::VecDeque;

use hecs::Entity;

use super::{Arm, CallId, CallKind, JournalId};
use crate::{
    Stopped,
    api::time_guard::Effect,
    durable::data::{self, Bytes},
    tables::{Key, WaitId},
};

#[derive(Clone, Default)]
pub(in crate::durable) enum Held {
    #[default]
    Nothing,
    /// `None` during a load, until the runtime has made the row.
    Wait(Option<WaitId>),
    /// A wait for a despawn or an expiry that was already over when it was made: `true` if the
    /// entity was gone, `false` if there was no such timer.
    Settled(bool),
    Guard(Effect),
    Loop(JournalId),
    Child(Box<ChildState>),
    Listener(Box<Mailbox>),
    /// A `Listener::next` that is waiting, and so counts in its mailbox's `readers`. The arm is `Some`
    /// while the call is in the mailbox's `arm_readers`.
    Reader(Option<Arm>),
    List(Box<ListState>),
    /// The tween itself is in the store.
    Tween,
}

impl Held {
    #[inline]
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    /// Whether a call of `kind` can hold this variant.
    pub fn suits(&self, kind: CallKind) -> bool {
        use CallKind::*;
        match kind {
            With | Owner | Dt | Elapsed | SpawnFor | Spawn => false,
            Seconds | Frames | GameFrames | PhysicsFrames | EndOfFrame | Timeout | Until
            | PutOff => {
                matches!(self, Self::Wait(_))
            }
            Despawned | Expiry => matches!(self, Self::Wait(_) | Self::Settled(_)),
            Guard => matches!(self, Self::Guard(_)),
            Loop => matches!(self, Self::Loop(_)),
            Start => matches!(self, Self::Child(_)),
            Listen => matches!(self, Self::Listener(_)),
            Next => matches!(self, Self::Reader(_)),
            List => matches!(self, Self::List(_)),
            Tween => matches!(self, Self::Tween),
        }
    }

    pub fn row(&self) -> Option<WaitId> {
        match self {
            Self::Wait(row) => *row,
            Self::Listener(mailbox) => mailbox.despawn,
            _ => None,
        }
    }

    /// The game's values that it holds: a child's result, or unread events.
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        let (result, events) = match self {
            Self::Child(child) if child.stopped.is_none() => (Some(&child.result[..]), &[][..]),
            Self::Listener(mailbox) => (None, mailbox.unread()),
            _ => (None, &[][..]),
        };
        result.into_iter().chain(data::all_sized(events))
    }

    /// How many bytes its result or its events take.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Child(child) => child.result.len(),
            Self::Listener(mailbox) => mailbox.values.len(),
            _ => 0,
        }
    }

    /// Replaces each of its [`values`](Self::values) with what `write` appends for it.
    pub fn rewrite_values(&mut self, write: &impl Fn(&[u8], &mut Bytes)) {
        let mut bytes = Bytes::new();
        match self {
            Self::Child(child) if child.stopped.is_none() => {
                write(&child.result, &mut bytes);
                child.result = bytes;
            }
            Self::Listener(mailbox) => {
                for value in data::all_sized(mailbox.unread()) {
                    data::push_sized(&mut bytes, |bytes| write(value, bytes));
                }
                mailbox.set_unread(&bytes);
            }
            _ => {}
        }
    }
}

/// What a `race_list` or `all_list` does at its next poll.
#[derive(Clone, Default)]
pub(in crate::durable) struct ListState {
    /// The arms to poll, in any order.
    pub woken: Vec<u32>,
    /// No arm has been woken since the list was last polled.
    pub is_awaited: bool,
    /// The arm of another list in which it was polled.
    pub parent: Option<Arm>,
}

/// What a starter knows of a sequence that it started.
#[derive(Clone, Default)]
pub(in crate::durable) struct ChildState {
    /// `None` once the child has ended.
    pub key: Option<Key>,
    pub is_awaited: bool,
    /// The arm of a list in which it is awaited.
    pub arm: Option<Arm>,
    /// Whether the child ran before it ended. It is set when `key` is cleared.
    pub has_run: bool,
    /// `None` if the child returned `result`, or else why it ended. `Cancelled` while it runs.
    pub stopped: Option<Stopped>,
    pub result: Bytes,
}

impl ChildState {
    pub fn begin(&mut self, key: Key) {
        (self.key, self.is_awaited, self.has_run) = (Some(key), false, false);
        (self.arm, self.stopped) = (None, Some(Stopped::Cancelled));
        self.result.clear();
    }
}

/// An entity, and the hash of an event's name. A global event has `Entity::DANGLING`, and the
/// complement of the hash.
pub(in crate::durable) type Address = (Entity, u64);

/// The values that a listener has yet to read.
#[derive(Clone)]
pub(in crate::durable) struct Mailbox {
    pub address: Address,
    /// Later listeners have larger numbers.
    pub number: u64,
    /// The wait for the entity's despawn. `None` once the listener has closed, or if it is global.
    pub despawn: Option<WaitId>,
    /// How many calls of `next` are waiting.
    pub readers: u32,
    /// The waiting calls of `next` that are in arms of lists and have yet to be woken, oldest first.
    pub arm_readers: VecDeque<CallId>,
    /// Each value with its length in front.
    values: Bytes,
    bytes_read: usize,
}

impl Default for Mailbox {
    fn default() -> Self {
        Self {
            address: (Entity::DANGLING, 0),
            number: 0,
            despawn: None,
            readers: 0,
            arm_readers: VecDeque::new(),
            values: Bytes::new(),
            bytes_read: 0,
        }
    }
}

impl Mailbox {
    pub fn unread(&self) -> &[u8] {
        &self.values[self.bytes_read..]
    }

    pub fn set_unread(&mut self, values: &[u8]) {
        self.values.clear();
        self.values.extend_from_slice(values);
        self.bytes_read = 0;
    }

    pub fn push(&mut self, value: &[u8]) {
        if self.bytes_read > self.values.len() / 2 {
            self.values.drain(..std::mem::take(&mut self.bytes_read));
        }
        data::push_sized(&mut self.values, |bytes| bytes.extend_from_slice(value));
    }

    pub fn pop(&mut self) -> Option<&[u8]> {
        let mut rest = &self.values[self.bytes_read..];
        let value = data::take_sized(&mut rest)?;
        self.bytes_read = self.values.len() - rest.len();
        Some(value)
    }
}
