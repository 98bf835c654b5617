//! The sweep alone in each mode, with a frame's gap in which rayon's workers fall asleep.

use std::cell::RefCell;
use std::rc::Rc;
use std::thread;

use super::Report;
use crate::bare_list::{Kernel, Sweep, kernels};
use crate::measure::{Entrant, Plan, Subject};
use crate::options::Options;
use crate::support::contender::FRAME;
use crate::support::workload::Pattern;
use crate::swept_loops::SweptLoops;
use crate::table::{Table, Target, figure, times};

const SIZES: [usize; 7] = [5_000, 100_000, 250_000, 500_000, 1_000_000, 2_000_000, 4_000_000];

const PLAN: Plan = Plan { between_samples: || thread::sleep(FRAME), ..Plan::new(51, 1) };

/// The modes take turns on one list, so that all see the same memory layout.
struct Mode {
    kernel: Kernel,
    sweep: Sweep,
    loops: Rc<RefCell<SweptLoops>>,
}

impl Subject for Mode {
    fn prepare(&mut self) {
        let loops = &mut *self.loops.borrow_mut();
        loops.rearm();
        (loops.list.sweeper.kernel, loops.list.sweeper.mode) = (self.kernel, self.sweep);
    }

    fn frame(&mut self) {
        self.loops.borrow_mut().sweep();
    }
}

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a sweep",
        "Scalar",
        "`Serial`",
        "`Parallel`",
        "`Auto`",
        "Serial / parallel",
        "`Auto` / the better",
    ]);
    // Many hits to a block of rows, and few.
    for (pattern, millis) in [(Pattern::Busy, 100..=2_000), (Pattern::Lifetimes, 1_000..=60_000)] {
        for rows in SIZES {
            let target =
                (pattern == Pattern::Busy && rows == 4_000_000).then_some(Target::AtLeast(1.4));
            table.row(options, pattern.of(rows), || {
                compare(SweptLoops::new(rows, millis.clone()), target)
            });
        }
    }
    table.into()
}

fn compare(loops: SweptLoops, target: Option<Target>) -> [String; 6] {
    let loops = Rc::new(RefCell::new(loops));
    let (_, simd) = kernels().pop().expect("there is always one");
    let modes = [
        (Kernel::Scalar, Sweep::Serial),
        (simd, Sweep::Serial),
        (simd, Sweep::Parallel),
        (simd, Sweep::Auto),
    ];
    let modes =
        modes.map(|(kernel, sweep)| Entrant::new(Mode { kernel, sweep, loops: Rc::clone(&loops) }));
    let [scalar, serial, parallel, auto] = PLAN.measure(modes).map(|timings| timings.median());
    let gain = serial / parallel;
    [
        figure(scalar),
        figure(serial),
        figure(parallel),
        figure(auto),
        target.map_or(times(gain), |target| target.judge(gain, times)),
        Target::AtMost(1.1).judge(auto / serial.min(parallel), times),
    ]
}
