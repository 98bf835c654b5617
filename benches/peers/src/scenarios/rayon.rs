//! Whole ticks in each sweep mode, with a frame's gap in which rayon's workers fall asleep.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::thread;

use hecs_wait::Sweep;
use hecs_wait_peers::measure::{Entrant, Plan, Subject};
use hecs_wait_peers::support::contender::{Executor, FRAME, count_resumes};
use hecs_wait_peers::support::sequences::{Owner, Sequences};
use hecs_wait_peers::support::workload::{Pattern, Spans, with_commas};
use hecs_wait_peers::table::{Table, figure, times};

use super::{Headline, Report};
use crate::options::Options;

const MOST: usize = 1_000_000;
const BUSY_SIZES: [usize; 6] = [5_000, 50_000, 100_000, 250_000, 500_000, MOST];

// Spans are whole milliseconds, so the load repeats every three frames. A turn covers all three.
const PLAN: Plan = Plan { between_samples: || thread::sleep(FRAME), ..Plan::new(40, 3) };

struct Alarm;

/// Entities that own a looping sequence, and half as many with a repeating timer.
struct Scene(Sequences);

impl Scene {
    fn warmed_up(pattern: Pattern, millis: RangeInclusive<u32>, count: usize) -> Self {
        let mut sequences = Sequences::new(Owner::Entity);
        pattern.of(count).start_loops(&mut sequences);
        let mut periods = Spans::new(1, millis);
        for _ in 0..count / 2 {
            let entity = sequences.world.reserve_entity();
            let timer = sequences.scheduler.repeating::<Alarm>(entity, periods.draw());
            sequences.world.insert_one(entity, timer).expect("it was just reserved");
        }
        let mut scene = Self(sequences);
        (0..pattern.warm_up_frames()).for_each(|_| scene.frame());
        scene
    }

    fn frame(&mut self) {
        self.0.run_frame();
        count_resumes(self.0.scheduler.expired::<Alarm>().count());
    }
}

/// The modes take turns on one scene, so that all see the same memory layout.
struct Mode {
    sweep: Sweep,
    scene: Rc<RefCell<Scene>>,
}

impl Subject for Mode {
    fn prepare(&mut self) {
        self.scene.borrow().0.scheduler.set_sweep(self.sweep);
    }

    fn frame(&mut self) {
        self.scene.borrow_mut().frame();
    }
}

pub fn run(options: &Options) -> Report {
    let mut table = Table::new([
        "µs a tick: sequences + timers",
        "Due a tick",
        "`Serial`",
        "`Parallel`",
        "`Auto`",
        "`Serial` / `Parallel`",
        "`Serial` / `Auto`",
    ]);
    let busy = BUSY_SIZES.map(|count| (Pattern::Busy, 100..=2_000, count));
    let mut headline = None;
    for (pattern, millis, count) in busy.into_iter().chain([(Pattern::Long, 1_000..=60_000, MOST)])
    {
        let label = format!("{} + {}", pattern.of(count), with_commas(count / 2));
        if !options.wants_row(&label) {
            continue;
        }
        let (due, [serial, parallel, auto]) = measure(Scene::warmed_up(pattern, millis, count));
        let ratios = [serial / parallel, serial / auto].map(times);
        table.push(label, [due, serial, parallel, auto].map(figure).into_iter().chain(ratios));
        if (pattern, count) == (Pattern::Busy, MOST) {
            headline = Some(Headline { text: sentence(serial / auto), chart: None });
        }
    }
    Report { table, headline }
}

fn sentence(gain: f64) -> String {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    format!(
        "With a million sequences on entities and half a million timers, rayon makes a whole tick\n\
         {} as fast on {threads} hardware threads.\n",
        times(gain)
    )
}

/// The mean number due in a tick, and each mode's microseconds for a tick with that many.
fn measure(scene: Scene) -> (f64, [f64; 3]) {
    let scene = Rc::new(RefCell::new(scene));
    let modes = [Sweep::Serial, Sweep::Parallel, Sweep::Auto]
        .map(|sweep| Entrant::new(Mode { sweep, scene: Rc::clone(&scene) }).with_other_work());
    let timings = PLAN.measure(modes);
    // The modes ran different frames, so they are compared by their time for each wait that was due.
    let due = timings.iter().map(|timings| timings.resumes_per_frame()).sum::<f64>() / 3.0;
    (due, timings.map(|timings| timings.nanos_per_resume() * due / 1e3))
}
