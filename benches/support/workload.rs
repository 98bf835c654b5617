//! The seeded work that every contender is given.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use fastrand::Rng;

use super::contender::Contender;

const SEED: u64 = 0x5EED;
const FRAMES_PER_SECOND: usize = 60;
const BUSY_MS: RangeInclusive<u32> = 100..=2_000;
const HOUR_MS: RangeInclusive<u32> = 3_600_000..=3_600_000;

/// An endless, seeded series of spans.
///
/// They are whole milliseconds, so that no contender's rounding moves a wait to another frame.
#[derive(Clone)]
pub struct Spans {
    state: u64,
    shortest_ms: u32,
    choices: u32,
}

impl Spans {
    pub fn new(seed: u64, millis: RangeInclusive<u32>) -> Self {
        let (shortest_ms, longest_ms) = millis.into_inner();
        Self { state: seed, shortest_ms, choices: longest_ms - shortest_ms + 1 }
    }

    /// A linear congruential step. Every contender pays for it, so it is as cheap as can be.
    #[inline]
    pub fn draw(&mut self) -> Duration {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let choice = ((self.state >> 32) * u64::from(self.choices)) >> 32;
        Duration::from_millis((self.shortest_ms + choice as u32).into())
    }
}

/// The shape of a workload.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    /// Loops on waits of 0.1 to 2 s.
    Busy,
    /// New waits of 1 s every frame.
    Burst,
    /// Waits of an hour.
    Idle,
    /// Loops on waits of 1 to 60 s.
    Long,
    /// One busy loop among every nine waits of an hour.
    Mixed,
    /// Loops on exactly 0.1 s, so that all fall due in every sixth frame.
    AllAtOnce,
}

impl Pattern {
    /// This pattern with `waits` pending at a time.
    pub const fn of(self, waits: usize) -> Workload {
        Workload { pattern: self, waits }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Burst => "burst",
            Self::Idle => "idle",
            Self::Long => "long",
            Self::Mixed => "mixed",
            Self::AllAtOnce => "all at once",
        }
    }

    /// The spans of the loop started `index`th, if this pattern is made of loops.
    fn loop_millis(self, index: usize) -> Option<RangeInclusive<u32>> {
        match self {
            Self::Burst => None,
            Self::Busy => Some(BUSY_MS),
            Self::Mixed if index.is_multiple_of(10) => Some(BUSY_MS),
            Self::Idle | Self::Mixed => Some(HOUR_MS),
            Self::Long => Some(1_000..=60_000),
            Self::AllAtOnce => Some(100..=100),
        }
    }

    /// Frames until the rate of resumes has settled: one and a half of the longest wait that ends.
    pub fn warm_up_frames(self) -> usize {
        match self {
            Self::Busy | Self::Mixed => 180,
            Self::Burst => 90,
            Self::Long => 5_400,
            Self::Idle | Self::AllAtOnce => 12,
        }
    }
}

/// A pattern and its size.
#[derive(Clone, Copy)]
pub struct Workload {
    pub pattern: Pattern,
    pub waits: usize,
}

impl Workload {
    /// 5,000 new waits a frame.
    pub const BURST: Self = Pattern::Burst.of(5_000 * FRAMES_PER_SECOND);

    /// Starts this workload on `contender` and runs it until it has settled.
    pub fn warmed_up<C: Contender>(self, contender: C) -> Run<C> {
        let mut run = self.start(contender);
        run.frames(self.pattern.warm_up_frames());
        run
    }

    pub fn start_loops(self, contender: &mut impl Contender) {
        let mut seeds = Rng::with_seed(SEED);
        for millis in (0..self.waits).map_while(|index| self.pattern.loop_millis(index)) {
            contender.start_loop(Spans::new(seeds.u64(..), millis));
        }
    }

    pub fn start<C: Contender>(self, mut contender: C) -> Run<C> {
        self.start_loops(&mut contender);
        let arrivals_per_frame = match self.pattern {
            Pattern::Burst => self.waits / FRAMES_PER_SECOND,
            _ => 0,
        };
        Run { contender, arrivals_per_frame }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.pattern.name(), with_commas(self.waits))
    }
}

/// A workload under way on one contender.
pub struct Run<C> {
    pub contender: C,
    arrivals_per_frame: usize,
}

impl<C: Contender> Run<C> {
    /// Runs `contender` with no work but what is started on it by hand.
    pub fn new(contender: C) -> Self {
        Self { contender, arrivals_per_frame: 0 }
    }

    pub fn frame(&mut self) {
        for _ in 0..self.arrivals_per_frame {
            self.contender.start_once(Duration::from_secs(1));
        }
        self.contender.tick();
    }

    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.frame();
        }
    }
}

/// Writes 5000 as `5,000`.
pub fn with_commas(number: usize) -> String {
    match number / 1_000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1_000),
    }
}
