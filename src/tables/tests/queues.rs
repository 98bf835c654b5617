use std::{iter, task::Waker};

use super::key;
use crate::{
    list::Due,
    tables::{Action, DueQueue, RowKey, RunQueue, Unarmed},
    time::{AFTER_TIMED, Base, Timeline},
};

fn due(row: u32, offset: u64) -> Due {
    Due { offset, stamp: row.into(), row, hint: 0 }
}

fn unarmed(row: u32, base: Base, deadline: u64) -> Unarmed {
    Unarmed { due: due(row, 0), base, deadline, own: None }
}

/// A queue in the first frame, where deadlines and offsets are equal.
fn queue_of(swept: &[Due]) -> (DueQueue, Timeline) {
    let (mut queue, mut timeline) = (DueQueue::default(), Timeline::default());
    timeline.advance(1_000);
    queue.begin().extend(swept);
    (queue, timeline)
}

/// Each row that is left, with its depth.
fn drain(queue: &mut DueQueue, timeline: &Timeline) -> Vec<(u32, u32)> {
    iter::from_fn(|| queue.pop(timeline)).map(|turn| (turn.due.row, turn.depth)).collect()
}

#[test]
fn due_rows_come_by_moment_and_then_frame_waits_by_age() {
    let (mut queue, time) = queue_of(&[]);
    queue.add_to_next_tick(due(1, AFTER_TIMED));
    queue.add_to_next_tick(due(5, AFTER_TIMED));
    queue.begin().extend([due(4, 10), due(2, 30)]);
    queue.add(&unarmed(6, Base::Game, 20), 1, &time);
    queue.add_to_next_tick(due(7, AFTER_TIMED));
    assert_eq!(drain(&mut queue, &time), [(4, 0), (6, 1), (2, 0)]);
    queue.admit_frame_waits(|found| found.push(due(3, AFTER_TIMED)));
    assert_eq!(drain(&mut queue, &time), [(1, 0), (3, 0), (5, 0)]);
    assert_eq!(queue.next_tick(), [due(7, AFTER_TIMED)]);
}

#[test]
fn what_a_placeholder_stood_for_comes_among_added_rows() {
    let (mut queue, time) = queue_of(&[due(1, 10), Due { stamp: 0, ..due(Due::PLACEHOLDER, 20) }]);
    queue.add(&unarmed(4, Base::Game, 20), 1, &time);
    assert_eq!([(); 2].map(|()| queue.pop(&time).unwrap().due.row), [1, Due::PLACEHOLDER]);
    queue.fill_placeholder(|swept| swept.extend([due(3, 20), due(5, 30)]));
    assert_eq!(drain(&mut queue, &time), [(3, 0), (4, 1), (5, 0)]);
}

#[test]
fn a_revoked_row_has_only_the_turns_that_it_was_given_since() {
    let (mut queue, time) = queue_of(&[due(1, 10), due(2, 20)]);
    queue.add(&unarmed(1, Base::Game, 15), 1, &time);
    queue.revoke(RowKey::of(&due(1, 0)));
    queue.add(&unarmed(1, Base::Game, 25), 2, &time);
    assert_eq!(drain(&mut queue, &time), [(2, 0), (1, 2)]);
}

#[test]
fn an_added_row_closes_the_short_way_to_the_next_entry() {
    let (mut queue, time) = queue_of(&[due(1, 10), due(2, 20)]);
    queue.begin_window();
    queue.pop(&time);
    assert_eq!(queue.peek_swept().map(|due| due.row), Some(2));
    queue.add(&unarmed(3, Base::Game, 15), 1, &time);
    assert!(queue.peek_swept().is_none());
}

#[test]
fn a_slower_clock_moves_its_rows_behind_others_or_out_of_the_tick() {
    let rows =
        [unarmed(0, Base::Game, 10), unarmed(1, Base::Real, 15), unarmed(2, Base::Game, 40_000)];
    let (mut queue, mut time) = queue_of(&rows.map(|row| Due { offset: row.deadline, ..row.due }));
    time.settings.scale = 0.5;
    assert!(time.apply_settings());
    queue.order_by_clock(&time, |due| Some(rows[due.row as usize]));
    assert_eq!(drain(&mut queue, &time), [(1, 0), (0, 0)]);
    let mut unused = Vec::new();
    queue.end(|due| unused.push(due.row));
    assert_eq!(unused, [2]);
}

#[test]
fn drops_come_before_wakers_and_wakers_before_resumes() {
    let mut queue = RunQueue::default();
    queue.open();
    queue.push_resume(key(1));
    queue.push_waker(Waker::noop().clone());
    queue.push_drop(key(2));
    assert!(matches!(queue.next_action(), Some(Action::Drop(it)) if it == key(2)));
    assert!(matches!(queue.next_action(), Some(Action::Wake(_))));
    assert!(matches!(queue.next_action(), Some(Action::Resume(it)) if it == key(1)));
    assert!(queue.next_action().is_none() && !queue.has_actions());
}

#[test]
fn a_resume_that_is_too_deep_waits_for_tick_and_not_for_another_phase() {
    let mut queue = RunQueue::default();
    queue.set_max_depth(1);
    queue.open();
    assert!(queue.push_resume(key(1)));
    queue.next_action();
    assert!(!queue.push_resume(key(2)));
    queue.close();
    assert!(queue.push_resume(key(3)));

    for (is_tick, admitted) in [(false, key(3)), (true, key(2))] {
        queue.admit(is_tick);
        assert!(matches!(queue.next_action(), Some(Action::Resume(it)) if it == admitted));
        assert!(queue.next_action().is_none());
    }
}
