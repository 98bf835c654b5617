//! The payload of a save's durable part, which is written by `postcard`.
//!
//! The types and order of these fields and variants are the format, as `docs/format.md` gives it.
//! Changing any of them takes a new version. Equal games give equal bytes, unless a value has a
//! `serde(flatten)` hash map.

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::{
    Clock, Stopped,
    time::{Base, Counter, Nanos, Position, Rate},
};

/// Sequences are numbered from 1, in the order that they were started.
pub(super) type Number = u64;

/// A place in [`Payload::waits`].
pub(super) type WaitPlace = u32;

/// A place among the guards, the listeners or the playing tweens, by age.
pub(super) type Order = u32;

#[derive(Serialize, Deserialize)]
pub(super) struct Payload {
    /// Written first, apart from the rest, since version 2 has its `last_frame` in between.
    #[serde(skip)]
    pub ticks: u64,
    /// Only in format 2. Later formats keep the last frame with the clocks.
    #[serde(skip)]
    pub last_frame: Option<LastFrameVersion2>,
    pub last_number: Number,
    /// Names and versions.
    pub bodies: Vec<(String, u32)>,
    /// The entities whose despawn the scheduler watches, by id, each with whether it has had a sequence.
    pub entities: Vec<(Entity, bool)>,
    /// Oldest first.
    pub sequences: Vec<Sequence>,
    /// Oldest first.
    pub waits: Vec<Wait>,
    /// In the order that they will run, each with whether only `tick` will run it.
    pub queued: Vec<(Number, bool)>,
    /// In the order that they will be dropped, each with whether it has lost its owner.
    pub cancelled: Vec<(Number, bool)>,
    /// Format 2 has none, so this is written and read by itself, after the rest.
    #[serde(skip)]
    pub deliveries: Deliveries,
}

/// What is on its way to a sequence, and the arms of lists that it will wake.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Deliveries {
    /// Oldest first.
    pub early_events: Vec<EarlyEvent>,
    pub routes: Vec<Route>,
}

/// An event that a sequence may yet listen to in its first run.
#[derive(Serialize, Deserialize)]
pub(super) struct EarlyEvent {
    /// The newest sequence when it was sent.
    pub last_number: Number,
    pub entity: Entity,
    pub event: u64,
    pub value: Vec<u8>,
}

/// A call of a sequence. `journal` is a place in [`Sequence::journals`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Call {
    pub journal: u32,
    pub number: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Arm {
    pub list: Call,
    pub index: u32,
}

/// Says that `source` wakes `arm`, in place of the whole sequence.
#[derive(Serialize, Deserialize)]
pub(super) struct Route {
    pub sequence: Number,
    pub source: Source,
    pub arm: Arm,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Source {
    Wait(WaitPlace),
    Child(Call),
    /// Those of one listener are in the order that values will wake them.
    Reader {
        listener: Call,
        reader: Call,
    },
    List(Call),
    /// A wake that the runtime has yet to pass on. These are in order too.
    Queued {
        needs_tick: bool,
    },
}

impl Payload {
    pub fn from_bytes(bytes: &[u8], version: u32) -> Option<Self> {
        let ((ticks, mut rest), mut last_frame) = (postcard::take_from_bytes(bytes).ok()?, None);
        if version == 2 {
            let frame;
            (frame, rest) = postcard::take_from_bytes(rest).ok()?;
            last_frame = Some(frame);
        }
        let (mut payload, mut rest): (Self, _) = postcard::take_from_bytes(rest).ok()?;
        (payload.ticks, payload.last_frame) = (ticks, last_frame);
        if version >= 3 {
            (payload.deliveries, rest) = postcard::take_from_bytes(rest).ok()?;
        }
        rest.is_empty().then_some(payload)
    }

    pub fn place_of(&self, sequence: Number) -> Option<usize> {
        self.sequences.binary_search_by_key(&sequence, |it| it.number).ok()
    }
}

/// Rates are in units of 2⁻³².
#[derive(Clone, Copy, Deserialize)]
pub(super) struct LastFrameVersion2 {
    dt: Nanos,
    allowed: Nanos,
    unscaled_rate: u64,
    game_rate: u64,
}

impl LastFrameVersion2 {
    /// How far each shared clock moved in it.
    pub fn steps(self) -> [Position; 3] {
        let scaled = |rate| Position::at(0).after(self.allowed, Rate(rate));
        [Position::at(self.dt), scaled(self.unscaled_rate), scaled(self.game_rate)]
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sequence {
    pub number: Number,
    /// A place in [`Payload::bodies`].
    pub body: u32,
    pub owner: Option<Entity>,
    pub is_attached: bool,
    pub slot: Option<String>,
    pub has_run: bool,
    pub is_suspended: bool,
    pub has_missed_turn: bool,
    /// The body's, and then one for each [`Held::Loop`] in the order that those come here.
    pub journals: Vec<Journal>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    pub state: Vec<u8>,
    pub entries: Vec<u8>,
    pub calls: u32,
    pub kinds: u32,
    /// By ascending call number.
    pub held: Vec<(u32, Held)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Held {
    Wait(WaitPlace),
    Settled(bool),
    Pause,
    /// There is no factor if it was refused, or has ended with its entity.
    Scale {
        entity: Option<Entity>,
        factor: Option<(Order, f32)>,
    },
    Loop,
    RunningChild {
        number: Number,
        is_awaited: bool,
    },
    EndedChild {
        has_run: bool,
        outcome: Result<Vec<u8>, Stopped>,
    },
    Listener {
        entity: Entity,
        event: u64,
        order: Order,
        despawn: Option<WaitPlace>,
        readers: u32,
        unread: Vec<u8>,
    },
    Reader,
    /// Its waits are for its delay, its end and its target's despawn.
    Tween {
        has_been_polled: bool,
        phase: TweenPhase,
        waits: [Option<WaitPlace>; 3],
    },
    List {
        woken: Vec<u32>,
        is_awaited: bool,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum TweenPhase {
    Waiting,
    /// Format 2 has this in place of `Writing`.
    Playing {
        batch: WaitPlace,
        order: Order,
        left: Nanos,
        is_spent: bool,
    },
    Over(Result<(), Stopped>),
    Writing {
        order: Order,
        left: Nanos,
        is_spent: bool,
    },
    /// A write has panicked, and the tween's future has yet to raise that.
    Panicked {
        order: Order,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Wait {
    /// How many timers come before it in ties.
    pub timers_before: u32,
    pub is_awaited: bool,
    pub until: Until,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Until {
    Time {
        clock: SavedClock,
        deadline: Nanos,
        is_limit: bool,
    },
    Frames {
        counter: SavedCounter,
        left: u32,
    },
    Despawn(Entity),
    /// The timer's `order`.
    Expiry(u32),
    /// Whether what it waited for came.
    Ended(bool),
    /// Only in format 2, where each batch of tweens had a wait. A load leaves it out.
    TweenBatch,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum SavedClock {
    Owner,
    Game,
    Unscaled,
    Real,
}

impl From<Clock> for SavedClock {
    fn from(clock: Clock) -> Self {
        match clock {
            Clock::Owner => Self::Owner,
            Clock::Game => Self::Game,
            Clock::Unscaled => Self::Unscaled,
            Clock::Real => Self::Real,
        }
    }
}

impl From<SavedClock> for Clock {
    fn from(clock: SavedClock) -> Self {
        match clock {
            SavedClock::Owner => Self::Owner,
            SavedClock::Game => Self::Game,
            SavedClock::Unscaled => Self::Unscaled,
            SavedClock::Real => Self::Real,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum SavedCounter {
    Ticks,
    LateTicks,
    Moving(SavedClock),
    Physics(SavedClock),
}

impl SavedCounter {
    pub fn new(counter: Counter, follows_owner: bool) -> Self {
        let clock = |base: Base| base.clock(follows_owner).into();
        match counter {
            Counter::Ticks => Self::Ticks,
            Counter::LateTicks => Self::LateTicks,
            Counter::Moving(base) => Self::Moving(clock(base)),
            Counter::Physics(base) => Self::Physics(clock(base)),
        }
    }

    /// The counter, and whether it stops with the owner's clock.
    pub fn split(self) -> (Counter, bool) {
        let on = |counter: fn(Base) -> Counter, clock: Clock| {
            (counter(clock.base()), clock == Clock::Owner)
        };
        match self {
            Self::Ticks => (Counter::Ticks, false),
            Self::LateTicks => (Counter::LateTicks, false),
            Self::Moving(clock) => on(Counter::Moving, clock.into()),
            Self::Physics(clock) => on(Counter::Physics, clock.into()),
        }
    }
}
