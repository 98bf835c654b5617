//! Sequences that resume every frame, beside the heap baseline's next-frame list.

use super::Report;
use crate::measure::{Entrant, Plan};
use crate::options::Options;
use crate::support::contender::{Executor, count_resume};
use crate::support::heap::Heap;
use crate::support::sequences::{Owner, Sequences};
use crate::support::workload::{Run, with_commas};
use crate::table::{Table, Target, figure, times};

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["ns a resume", "hecs-wait", "Next-frame list", "Ratio"]);
    for count in [5_000, 100_000] {
        table.row(options, format!("{} sequences", with_commas(count)), || {
            let [ours, list] = Plan::for_waits(count)
                .measure([
                    Entrant::new(sequences(count, Owner::None)),
                    Entrant::peer(options, move || next_frame_list(count)),
                ])
                .map(|timings| timings.nanos_per_resume());
            let verdict = Target::AtMost(2.0).judge(ours / list, times);
            [figure(ours), figure(list), verdict]
        });
    }
    table.into()
}

pub fn sequences(count: usize, owner: Owner) -> Run<Sequences> {
    start_many(Sequences::new(owner), count, async |cx| {
        loop {
            cx.next_frame().await;
            count_resume();
        }
    })
}

fn next_frame_list(count: usize) -> Run<Heap> {
    start_many(Heap::default(), count, async |waiter| {
        loop {
            waiter.next_frame().await;
            count_resume();
        }
    })
}

fn start_many<E: Executor, F: Future<Output = ()> + 'static>(
    mut executor: E,
    count: usize,
    body: impl FnOnce(E::Waiter) -> F + Copy + 'static,
) -> Run<E> {
    for _ in 0..count {
        executor.spawn(body);
    }
    Run::new(executor)
}
