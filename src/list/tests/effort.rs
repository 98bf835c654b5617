//! What a sweep does to get its result: the rows that it reads and the threads that it wakes.

use super::{
    FRAME, LANES, RANGE,
    bare_list::{BareList, READS},
};
use crate::list::{Lane, Sweep};

const HOUR: u64 = 3_600_000_000_000;
const WATCHED_LANE: Lane = Lane(1);

fn list_of(rows: u32, mode: Sweep) -> BareList {
    let mut list = BareList::default();
    list.sweeper.mode = mode;
    (0..rows).for_each(|_| _ = list.add_row());
    list
}

fn arm(list: &mut BareList, rows: impl Iterator<Item = u32>, span: u64) {
    rows.for_each(|row| list.arm(WATCHED_LANE, row, list.now + span, row.into()));
}

#[test]
fn only_due_rows_are_read_at_any_uptime() {
    let mut list = list_of(1_000, Sweep::Serial);
    for leap in [0, RANGE / 2 - FRAME, RANGE / 3, RANGE / 3, RANGE, 1 << 60] {
        list.sweep(leap, LANES);
        arm(&mut list, 0..1_000, HOUR);
        for frame in 1..=3 {
            arm(&mut list, (frame..1_000).step_by(100), u64::from(frame) * FRAME);
        }
        for _ in 1..=3 {
            READS.set(0);
            list.sweep(FRAME, LANES);
            assert_eq!((list.due.len(), READS.get()), (10, 10), "at {} ns", list.now);
        }
    }
}

#[test]
fn the_mode_outlasts_a_shrink() {
    let mut list = list_of(0, Sweep::Serial);
    list.sweeper.shrink_to_fit();
    assert_eq!(list.sweeper.mode, Sweep::Serial);
}

#[cfg(feature = "rayon")]
mod threads {
    use std::{
        sync::atomic::{AtomicUsize, Ordering::Relaxed},
        thread,
        time::Duration,
    };

    use super::*;

    /// A warm sweep allocates only to call rayon.
    fn calls_rayon(mode: Sweep, rows: u32, due_one_in: usize) -> bool {
        let mut list = list_of(rows, mode);
        let [_warm_up, heap] = [(); 2].map(|()| {
            arm(&mut list, (0..rows).step_by(due_one_in), FRAME);
            allocation_counter::measure(|| list.sweep(FRAME, LANES))
        });
        heap.count_total > 0
    }

    #[test]
    fn auto_calls_rayon_only_for_a_large_list_with_much_due() {
        let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        assert!(!calls_rayon(Sweep::Auto, 5_000, 1));
        assert!(!calls_rayon(Sweep::Auto, 90_000, 64));
        assert!(!calls_rayon(Sweep::Auto, 200_000, 100));
        assert_eq!(calls_rayon(Sweep::Auto, 200_000, 64), has_cores);
    }

    #[test]
    fn the_other_modes_ignore_the_size() {
        assert!(calls_rayon(Sweep::Parallel, 1, 1));
        assert!(!calls_rayon(Sweep::Serial, 200_000, 64));
    }

    #[test]
    fn another_thread_takes_the_parts_that_a_slow_caller_has_not_reached() {
        let (rows, caller) = (1 << 18, thread::current().id());
        let (mut list, helped) = (list_of(rows, Sweep::Parallel), AtomicUsize::new(0));
        let due = Vec::from_iter((0..rows).step_by(1 << 14));
        let is_ever_helped = (0..1_000).any(|_| {
            arm(&mut list, due.iter().copied(), FRAME);
            list.sweep_watched(FRAME, LANES, || match thread::current().id() == caller {
                true => thread::sleep(Duration::from_millis(1)),
                false => _ = helped.fetch_add(1, Relaxed),
            });
            assert_eq!(Vec::from_iter(list.due.iter().map(|due| due.row)), due);
            helped.load(Relaxed) > 0
        });
        assert!(is_ever_helped);
    }
}
