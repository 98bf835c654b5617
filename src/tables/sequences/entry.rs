//! One sequence's entry. Anyone may read it, and only `Sequences` changes it.

use bitflags::bitflags;
use hecs::Entity;

use crate::{
    base::{
        id::Id,
        ring::{Neighbours, Node},
        site::{Caller, SiteId},
    },
    raw::Pooled,
    report::inspect::WaitKind,
    tables::{Target, WaitId},
    time::Nanos,
};

bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct State: u16 {
        /// The `RunQueue` is to resume it.
        const QUEUED = 1;
        /// Its owner has yet to be checked and given a despawn hook.
        const UNATTACHED = 1 << 1;
        const SUSPENDED = 1 << 2;
        /// It would have run, had it not been suspended. Never without `SUSPENDED`.
        const MISSED = 1 << 3;
        /// A `Handle` holds the entry.
        const HELD = 1 << 4;
        const HAS_METADATA = 1 << 5;
        /// It has given reasons for waiting since it last resumed.
        const HAS_REASONS = 1 << 6;
        const HAS_RUN = 1 << 7;
        /// Any newcomer may replace it in its slot.
        const OFFERS_SLOT = 1 << 8;
        /// It is a started tween of a field.
        const IS_TWEEN = 1 << 13;
        /// It never runs again. The flags below are never set without this one.
        const ENDED = 1 << 9;
        /// It ended because its owner did.
        const ORPHANED = 1 << 10;
        const PANICKED = 1 << 11;
        /// Another took its slot in the middle of a frame. Its tweens still write for that moment (O6).
        const REPLACED = 1 << 14;
        /// Its future is gone. A task that is still there holds the result.
        const DROPPED = 1 << 12;
        /// Any of these keeps it from running.
        const BARRED = Self::ENDED.bits() | Self::SUSPENDED.bits() | Self::UNATTACHED.bits();
    }
}

/// Something that a sequence awaits and that has no row, for the inspector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reason {
    pub kind: WaitKind,
    pub location: Caller,
    /// When it first returned `Pending`.
    pub since: Nanos,
}

/// All that a resume reads, in one cache line.
#[repr(align(64))]
pub(crate) struct Sequence {
    /// Absent while it is being polled or dropped.
    pub(super) task: Option<Pooled>,
    /// Zero in a free entry.
    pub(super) serial: u64,
    pub(super) owner: Option<Entity>,
    /// Its neighbours among its owner's sequences, or the next free entry.
    pub(super) neighbours: Neighbours,
    pub(super) polled_at: Nanos,
    /// The row that it keeps for its waits, and hands on to the entry's next sequence.
    pub(super) cached_row: WaitId,
    /// Whom its handle wakes.
    pub(super) joiner: Target,
    pub(super) last_reason: Id<Reason>,
    pub(super) site: SiteId,
    pub(super) state: State,
}

/// An entry in a checkpoint. It has no joiner: only plain sequences have those, and a checkpoint refuses
/// them.
#[derive(Clone, Copy)]
pub(super) struct EntryCopy {
    pub serial: u64,
    pub owner: Option<Entity>,
    pub neighbours: Neighbours,
    pub started_at: Nanos,
    pub polled_at: Nanos,
    pub cached_row: WaitId,
    pub last_reason: Id<Reason>,
    pub site: SiteId,
    pub state: State,
}

impl Sequence {
    /// A free entry that is in no free list.
    pub(super) fn blank() -> Self {
        Self {
            task: None,
            serial: 0,
            owner: None,
            neighbours: Neighbours::UNLINKED,
            polled_at: 0,
            cached_row: Id::NONE,
            joiner: Target::NONE,
            last_reason: Id::NONE,
            site: SiteId::default(),
            state: State::ENDED | State::DROPPED,
        }
    }

    pub fn is_live(&self) -> bool {
        !self.state.contains(State::ENDED)
    }

    /// Whether it may run if its owner exists, and a poll need change none of its flags.
    #[inline(always)]
    pub(super) fn needs_no_flag_changed(&self) -> bool {
        self.state & (State::BARRED | State::HAS_REASONS | State::HAS_RUN) == State::HAS_RUN
    }

    /// Whether the sequence may be polled, and its tweens and tests may run. Clean-up (E3) and the last
    /// write of a replaced tween do not ask.
    #[inline(always)]
    pub fn may_run(&self, owner_exists: impl FnOnce(Entity) -> bool) -> bool {
        !self.state.intersects(State::BARRED) && self.owner.is_none_or(owner_exists)
    }

    pub fn is_tween(&self) -> bool {
        self.state.contains(State::IS_TWEEN)
    }

    /// Whether it was running until another took its slot, and still has its owner.
    pub fn is_replaced(&self) -> bool {
        self.state & (State::REPLACED | State::SUSPENDED | State::ORPHANED) == State::REPLACED
    }

    pub fn is_suspended(&self) -> bool {
        self.state.contains(State::SUSPENDED)
    }

    pub fn is_unattached(&self) -> bool {
        self.state.contains(State::UNATTACHED)
    }

    pub fn is_orphaned(&self) -> bool {
        self.state.contains(State::ORPHANED)
    }

    pub fn is_dropped(&self) -> bool {
        self.state.contains(State::DROPPED)
    }

    /// Whether it runs as soon as it may.
    pub fn is_ready(&self) -> bool {
        self.state.intersects(State::QUEUED | State::MISSED)
    }

    pub fn has_missed_turn(&self) -> bool {
        self.state.contains(State::MISSED)
    }

    /// Whether it has finished, and only its handle keeps the entry.
    pub fn holds_result(&self) -> bool {
        self.state.contains(State::DROPPED | State::HELD)
    }

    pub fn has_run(&self) -> bool {
        self.state.contains(State::HAS_RUN)
    }

    pub fn has_metadata(&self) -> bool {
        self.state.contains(State::HAS_METADATA)
    }

    pub fn offers_slot(&self) -> bool {
        self.state.contains(State::OFFERS_SLOT)
    }

    pub fn serial(&self) -> u64 {
        self.serial
    }

    pub fn owner(&self) -> Option<Entity> {
        self.owner
    }

    pub fn cached_row(&self) -> WaitId {
        self.cached_row
    }

    pub fn site(&self) -> SiteId {
        self.site
    }

    pub fn polled_at(&self) -> Nanos {
        self.polled_at
    }
}

impl Node for Sequence {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}
