//! Running tweens beside a hand-written loop, and the cost of starting them.

use hecs_wait_peers::measure::{Entrant, Plan};
use hecs_wait_peers::table::{Table, figure, times};
use hecs_wait_peers::workloads::tweens::{
    StartTween, by_hand, running, start_closure, start_field, starting,
};

use super::Report;
use crate::options::Options;

const COUNT: usize = 64_000;

pub fn run(options: &Options) -> Report {
    let mut table = Table::new(["ns a tween", "A frame", "By hand", "Ours / by hand", "Starting"]);
    for (form, start) in [("`tween_to`", start_field as StartTween), ("`tween`", start_closure)] {
        options.add_row(&mut table, format!("64,000 of {form}"), || {
            let nanos = |micros: f64| micros * 1e3 / COUNT as f64;
            let [ours, by_hand] = Plan::for_waits(COUNT)
                .measure([
                    Entrant::on_own_thread(move || running(start, COUNT)),
                    options.peer(|| by_hand(COUNT)),
                ])
                .map(|timings| nanos(timings.median()));
            let starts = Entrant::new(starting(start, COUNT));
            let [starting] = Plan::new(1, 15).measure([starts]);
            [figure(ours), figure(by_hand), times(ours / by_hand), figure(nanos(starting.median()))]
        });
    }
    table.into()
}
