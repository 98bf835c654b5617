//! Whole ticks in each `Sweep` mode, with a frame's gap in which rayon's workers fall asleep.

use std::cell::RefCell;
use std::rc::Rc;
use std::thread;

use hecs_wait::Sweep;

use super::Report;
use crate::measure::{Entrant, Plan, Subject};
use crate::options::Options;
use crate::support::contender::FRAME;
use crate::support::sequences::Sequences;
use crate::support::workload::{Pattern, Run};
use crate::table::{Table, Target, figure, times};

const SIZES: [usize; 8] =
    [5_000, 30_000, 100_000, 250_000, 500_000, 1_000_000, 2_000_000, 4_000_000];

const PLAN: Plan = Plan { between_samples: || thread::sleep(FRAME), ..Plan::new(51, 1) };

/// The modes take turns on one scheduler, so that all see the same memory layout.
struct Mode {
    sweep: Sweep,
    run: Rc<RefCell<Run<Sequences>>>,
}

impl Subject for Mode {
    fn prepare(&mut self) {
        self.run.borrow().contender.scheduler.set_sweep(self.sweep);
    }

    fn frame(&mut self) {
        self.run.borrow_mut().frame();
    }
}

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a tick",
        "`Serial`",
        "`Parallel`",
        "`Auto`",
        "Serial / parallel",
        "`Auto` / the better",
    ]);
    // Many hits to a block of rows, and few.
    for pattern in [Pattern::Busy, Pattern::Lifetimes] {
        for workload in SIZES.map(|waits| pattern.of(waits)) {
            table.row(options, workload, || compare(workload.warmed_up(Sequences::default())));
        }
    }
    table.into()
}

fn compare(run: Run<Sequences>) -> [String; 5] {
    let run = Rc::new(RefCell::new(run));
    let modes = [Sweep::Serial, Sweep::Parallel, Sweep::Auto].map(|sweep| {
        let run = Rc::clone(&run);
        Entrant::new(Mode { sweep, run }).with_other_work()
    });
    let [serial, parallel, auto] = PLAN.measure(modes).map(|timings| timings.median());
    [
        figure(serial),
        figure(parallel),
        figure(auto),
        times(serial / parallel),
        Target::AtMost(1.1).judge(auto / serial.min(parallel), times),
    ]
}
