//! Times several entrants in turns, so that a noisy spell on the machine hits them all alike.

mod peer_thread;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use crate::support::contender::{Contender, resumes_in};
use crate::support::workload::Run;
use peer_thread::PeerThread;

/// Something with frames to time.
pub trait Subject: 'static {
    /// Runs before each sample, outside the timing.
    fn prepare(&mut self) {}

    fn frame(&mut self);

    /// Sums up the game's state, where there is more to it than the count of resumes.
    fn digest(&mut self) -> u64 {
        0
    }
}

/// A hash of `items` that does not depend on their order.
pub fn digest(items: impl IntoIterator<Item: Hash>) -> u64 {
    items.into_iter().fold(0, |sum, item| {
        let mut hasher = DefaultHasher::new();
        item.hash(&mut hasher);
        sum.wrapping_add(hasher.finish())
    })
}

impl Subject for Box<dyn Subject> {
    fn prepare(&mut self) {
        (**self).prepare();
    }

    fn frame(&mut self) {
        (**self).frame();
    }

    fn digest(&mut self) -> u64 {
        (**self).digest()
    }
}

impl<C: Contender> Subject for Run<C> {
    fn frame(&mut self) {
        Run::frame(self);
    }
}

/// What an entrant did in one round.
#[derive(Default)]
struct Turn {
    samples: Vec<Sample>,
    digest: u64,
}

/// A subject in a comparison.
pub struct Entrant {
    turn: Box<dyn FnMut(Plan) -> Turn>,
    does_the_same_work: bool,
}

impl Entrant {
    pub fn new(mut subject: impl Subject) -> Self {
        Self::with_turn(move |plan| plan.take_turn(&mut subject))
    }

    /// An entrant on a thread of its own, which gives it its own arena in the system allocator.
    /// Peers that shared one would scatter each other's allocations, and take up to twice as long.
    pub fn on_own_thread<S: Subject>(build: impl FnOnce() -> S + Send + 'static) -> Self {
        let thread = PeerThread::start(build);
        Self::with_turn(move |plan| thread.take_turn(plan))
    }

    /// Takes no part, and all its figures are NaN.
    pub fn absent() -> Self {
        Self::with_turn(|_| Turn::default()).with_other_work()
    }

    fn with_turn(turn: impl FnMut(Plan) -> Turn + 'static) -> Self {
        Self { turn: Box::new(turn), does_the_same_work: true }
    }

    /// Excuses this entrant from doing the same work as the others.
    pub fn with_other_work(mut self) -> Self {
        self.does_the_same_work = false;
        self
    }
}

/// How much to measure.
#[derive(Clone, Copy)]
pub struct Plan {
    /// Turns that each entrant gets.
    pub rounds: usize,
    pub samples_per_round: usize,
    /// More than one where a frame is too short for the clock.
    pub frames_per_sample: usize,
    /// Runs before each sample, outside the timing.
    pub between_samples: fn(),
}

impl Plan {
    pub const fn new(rounds: usize, samples_per_round: usize) -> Self {
        Self { rounds, samples_per_round, frames_per_sample: 1, between_samples: || {} }
    }

    /// Fewer frames for more waits. A turn is long enough that most of it finds the caches warm.
    pub fn for_waits(waits: usize) -> Self {
        match waits {
            ..=10_000 => Self::new(30, 60),
            10_001..=300_000 => Self::new(10, 30),
            _ => Self::new(6, 18),
        }
    }

    /// Times every entrant, and panics if they did not all do the same work.
    pub fn measure<const N: usize>(self, mut entrants: [Entrant; N]) -> [Timings; N] {
        let mut timings = [const { Timings(Vec::new()) }; N];
        for _ in 0..self.rounds {
            let mut work = Vec::new();
            for (entrant, timings) in entrants.iter_mut().zip(&mut timings) {
                let turn = (entrant.turn)(self);
                timings.0.extend(turn.samples);
                if entrant.does_the_same_work {
                    work.push((timings.resumes(), turn.digest));
                }
            }
            assert!(
                work.windows(2).all(|pair| pair[0] == pair[1]),
                "the entrants did different work. Their resumes and digests: {work:?}"
            );
        }
        timings
    }

    fn take_turn(self, subject: &mut impl Subject) -> Turn {
        let samples = (0..self.samples_per_round).map(|_| self.sample(subject)).collect();
        Turn { samples, digest: subject.digest() }
    }

    fn sample(self, subject: &mut impl Subject) -> Sample {
        subject.prepare();
        (self.between_samples)();
        let start = Instant::now();
        let resumes = resumes_in(|| (0..self.frames_per_sample).for_each(|_| subject.frame()));
        Sample {
            micros: start.elapsed().as_secs_f64() * 1e6,
            frames: self.frames_per_sample,
            resumes,
        }
    }
}

struct Sample {
    micros: f64,
    frames: usize,
    resumes: u64,
}

impl Sample {
    fn micros_per_frame(&self) -> f64 {
        self.micros / self.frames as f64
    }
}

/// The samples of one entrant.
pub struct Timings(Vec<Sample>);

impl Timings {
    /// The median frame, in microseconds.
    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// The frame time in microseconds that `percent` of frames keep within.
    pub fn percentile(&self, percent: usize) -> f64 {
        percentile(self.0.iter().map(Sample::micros_per_frame), percent)
    }

    /// Forgets the frames in which nothing was due.
    pub fn without_quiet_frames(mut self) -> Self {
        self.0.retain(|sample| sample.resumes > 0);
        self
    }

    /// The median over frames of the time for a resume, the rest of the frame shared out.
    pub fn nanos_per_resume(&self) -> f64 {
        let per_resume = |sample: &Sample| sample.micros * 1e3 / sample.resumes as f64;
        percentile(self.0.iter().map(per_resume), 50)
    }

    pub fn resumes_per_frame(&self) -> f64 {
        self.resumes() as f64 / self.0.iter().map(|sample| sample.frames).sum::<usize>() as f64
    }

    fn resumes(&self) -> u64 {
        self.0.iter().map(|sample| sample.resumes).sum()
    }
}

fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let rank = (values.len() * percent).div_ceil(100).saturating_sub(1);
    values.get(rank).copied().unwrap_or(f64::NAN)
}
