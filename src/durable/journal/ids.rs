//! How bodies, journals and calls are identified.

/// A body's place in the order of registration.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::durable) struct BodyId(pub u32);

/// A journal's index in its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::durable) struct JournalId(pub u32);

impl JournalId {
    /// The body's own. The others belong to its loops.
    pub const BODY: Self = Self(0);
}

/// Names one call of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::durable) struct CallId {
    pub journal: JournalId,
    pub number: CallNumber,
}

/// One future of a `race_list` or `all_list`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::durable) struct Arm {
    pub list: CallId,
    pub index: u32,
}

/// The calls of one journal are numbered from 1, in the order that they are made.
pub(in crate::durable) type CallNumber = u32;

/// What a call does. These numbers are part of the save format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::durable) enum CallKind {
    With = 1,
    Owner = 2,
    Dt = 3,
    Elapsed = 4,
    SpawnFor = 5,
    Seconds = 6,
    Frames = 7,
    GameFrames = 8,
    PhysicsFrames = 9,
    EndOfFrame = 10,
    Timeout = 11,
    Despawned = 12,
    Expiry = 13,
    Until = 14,
    Guard = 15,
    Loop = 16,
    Start = 17,
    Listen = 18,
    Next = 19,
    Tween = 20,
    List = 21,
    PutOff = 22,
    Spawn = 23,
}
