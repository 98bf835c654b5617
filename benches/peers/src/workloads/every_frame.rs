//! Futures that resume in every frame.

use super::warmed_up;
use crate::measure::Subject;
use crate::support::contender::{Executor, count_resume};
use crate::support::heap::Heap;
use crate::support::sequences::Sequences;
use crate::support::workload::Run;

const WARM_UP_FRAMES: usize = 3;

pub fn sequences(count: usize) -> Box<dyn Subject> {
    start_many(Sequences::default(), count, async |cx| {
        loop {
            cx.next_frame().await;
            count_resume();
        }
    })
}

pub fn next_frame_list(count: usize) -> Box<dyn Subject> {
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
) -> Box<dyn Subject> {
    for _ in 0..count {
        executor.spawn(body);
    }
    warmed_up(Run::new(executor), WARM_UP_FRAMES)
}
