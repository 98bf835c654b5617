//! Random programs must do the same on the library as on a plain model of `docs/rules.md`.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose how many programs, and which:
//!
//! ```sh
//! PROPTEST_CASES=1000000 cargo test --release --test model
//! ```

mod backend;
mod interpreter;
mod library;
mod one_of;
mod program;
mod reference;
mod regressions;
mod strategies;
mod taking;

use std::env;

use backend::{Event, Trace};
use interpreter::interpret;
use library::Library;
use program::Program;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestCaseError, TestError, TestRunner};
use reference::Reference;

const DEFAULT_CASES: u32 = 3_000;
const DEFAULT_SEED: u64 = 1;

#[test]
fn the_library_does_what_the_model_does() {
    let mut config = Config {
        failure_persistence: None,
        rng_algorithm: RngAlgorithm::XorShift,
        max_shrink_iters: 20_000,
        ..Config::default()
    };
    if env::var_os("PROPTEST_CASES").is_none() {
        config.cases = DEFAULT_CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(DEFAULT_SEED);
    }
    let mut runner = TestRunner::new(config);
    match runner.run(&strategies::program(), |program| compare(&program)) {
        Ok(()) => {}
        Err(TestError::Fail(reason, program)) => panic!("{reason}\n{}{runner}", listing(&program)),
        Err(abort) => panic!("{abort}"),
    }
}

fn compare(program: &Program) -> Result<(), TestCaseError> {
    let (actual, expected) = (Trace::default(), Trace::default());
    interpret(program, Library::new(program, &actual), &actual);
    let actual = actual.take();
    assert_each_future_dropped_once(&actual);
    interpret(program, Reference::new(program, &expected, &actual), &expected);
    let expected = expected.take();
    if actual == expected || Reference::is_undecided() {
        return Ok(());
    }
    let agreed = actual.iter().zip(&expected).take_while(|(left, right)| left == right).count();
    let near = |trace: &[Event]| format!("{:?}", &trace[agreed..trace.len().min(agreed + 3)]);
    Err(TestCaseError::fail(format!(
        "after {:?}\nlibrary: {}\nmodel:   {}",
        &actual[agreed.saturating_sub(8)..agreed],
        near(&actual),
        near(&expected),
    )))
}

fn assert_each_future_dropped_once(trace: &[Event]) {
    let (mut made, mut dropped) = (Vec::new(), Vec::new());
    for event in trace {
        match *event {
            Event::Made(number) => made.push(number),
            Event::Dropped(number) => dropped.push(number),
            _ => {}
        }
    }
    dropped.sort_unstable();
    assert_eq!(made, dropped);
}

fn listing(program: &Program) -> String {
    let settings = Program { game_loop: Vec::new(), ..*program };
    let turns = program.game_loop.iter().enumerate().map(|(at, turn)| format!("{at}: {turn:?}\n"));
    format!("{settings:?}\n{}", turns.collect::<String>())
}
