//! Times several entrants in turns, so that a noisy spell on the machine hits them all alike.

mod peer_thread;

use std::time::Instant;

use crate::options::Options;
use crate::support::contender::{Contender, resumes_in};
use crate::support::workload::Run;
use peer_thread::PeerThread;

/// Something with frames to time.
pub trait Subject: 'static {
    /// Runs before each sample, outside the timing.
    fn prepare(&mut self) {}

    fn frame(&mut self);
}

impl<C: Contender> Subject for Run<C> {
    fn frame(&mut self) {
        Run::frame(self);
    }
}

/// Takes the samples of one round.
type Turn = Box<dyn FnMut(Plan) -> Vec<Sample>>;

/// A subject in a comparison.
pub struct Entrant {
    turn: Turn,
    does_the_same_work: bool,
}

impl Entrant {
    pub fn new(mut subject: impl Subject) -> Self {
        Self::with_turn(move |plan| plan.take_turn(&mut subject))
    }

    /// An entrant that `--alone` leaves out.
    ///
    /// It lives on a thread of its own, which gives it its own arena in the system allocator.
    /// Peers that shared one would scatter each other's allocations, and take up to twice as long.
    pub fn peer<S: Subject>(options: &Options, build: impl FnOnce() -> S + Send + 'static) -> Self {
        if options.alone {
            return Self::absent();
        }
        let thread = PeerThread::start(build);
        Self::with_turn(move |plan| thread.take_turn(plan))
    }

    /// Takes no part, and all its figures are NaN.
    pub fn absent() -> Self {
        Self::with_turn(|_| Vec::new()).with_other_work()
    }

    fn with_turn(turn: impl FnMut(Plan) -> Vec<Sample> + 'static) -> Self {
        Self { turn: Box::new(turn), does_the_same_work: true }
    }

    /// Excuses this entrant from resuming as often as the others.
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

    /// Times every entrant, and panics if they did not all resume as often.
    pub fn measure<const N: usize>(self, mut entrants: [Entrant; N]) -> [Timings; N] {
        let mut timings = [const { Timings(Vec::new()) }; N];
        for _ in 0..self.rounds {
            for (entrant, Timings(samples)) in entrants.iter_mut().zip(&mut timings) {
                samples.extend((entrant.turn)(self));
            }
        }
        let resumes: Vec<_> = (entrants.iter().zip(&timings))
            .filter(|(entrant, _)| entrant.does_the_same_work)
            .map(|(_, timings)| timings.resumes())
            .collect();
        assert!(
            resumes.windows(2).all(|pair| pair[0] == pair[1]),
            "the entrants did different work: {resumes:?} resumes"
        );
        timings
    }

    fn take_turn(self, subject: &mut impl Subject) -> Vec<Sample> {
        let samples = (0..self.samples_per_round).map(|_| self.sample(subject));
        samples.collect()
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
