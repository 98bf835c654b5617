//! What an unfinished call holds.
//!
//! It is kept in the journal and not in the future, which only knows the call's number. So it can
//! be copied, saved and replaced while the future stays as it is.

use hecs::Entity;

use super::{
    data::{self, Bytes},
    journal::CallKind,
    record::JournalId,
};
use crate::{
    Stopped,
    api::time_guard::Effect,
    tables::{Key, WaitId},
};

#[derive(Clone, Default)]
pub(super) enum Held {
    #[default]
    Nothing,
    /// There is no row only while a save is being loaded.
    Wait(Option<WaitId>),
    /// A wait for a despawn or an expiry that was over when it was made, and whether that had come.
    Settled(bool),
    Guard(Effect),
    Loop(JournalId),
    Child(Box<ChildState>),
    Listener(Box<Mailbox>),
    /// A `Listener::next` that counts among its mailbox's `readers`.
    Reader,
    /// The tween itself is in [`Tweens`](super::tweens::Tweens).
    Tween,
}

impl Held {
    #[inline]
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    /// Whether a call of this kind could hold it.
    pub fn suits(&self, kind: CallKind) -> bool {
        use CallKind::*;
        match kind {
            With | Owner | Dt | Elapsed | SpawnFor => false,
            Seconds | Frames | GameFrames | PhysicsFrames | EndOfFrame | Timeout | Until => {
                matches!(self, Self::Wait(_))
            }
            Despawned | Expiry => matches!(self, Self::Wait(_) | Self::Settled(_)),
            Guard => matches!(self, Self::Guard(_)),
            Loop => matches!(self, Self::Loop(_)),
            Start => matches!(self, Self::Child(_)),
            Listen => matches!(self, Self::Listener(_)),
            Next => matches!(self, Self::Reader),
            Tween => matches!(self, Self::Tween),
        }
    }

    #[inline]
    pub fn row(&self) -> Option<WaitId> {
        match self {
            Self::Wait(row) => *row,
            Self::Listener(mailbox) => mailbox.despawn,
            _ => None,
        }
    }
}

/// What a starter knows of a sequence that it started.
#[derive(Clone, Default)]
pub(super) struct ChildState {
    /// `None` once it has ended.
    pub key: Option<Key>,
    pub is_awaited: bool,
    /// Of one that has ended.
    pub has_run: bool,
    /// Why it ended, unless it returned `result`. `Cancelled` until then.
    pub stopped: Option<Stopped>,
    pub result: Bytes,
}

impl ChildState {
    pub fn begin(&mut self, key: Key) {
        (self.key, self.is_awaited, self.has_run) = (Some(key), false, false);
        self.stopped = Some(Stopped::Cancelled);
        self.result.clear();
    }
}

/// An entity, and the hash of an event's name.
pub(super) type Address = (Entity, u64);

/// The values that a listener has yet to read.
#[derive(Clone)]
pub(super) struct Mailbox {
    pub address: Address,
    /// Later listeners have larger numbers.
    pub number: u64,
    /// The wait for the entity's end, until that has been seen.
    pub despawn: Option<WaitId>,
    /// How many calls of `next` are waiting.
    pub readers: u32,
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
