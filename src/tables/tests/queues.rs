use std::{iter, task::Waker};

use super::key;
use crate::{
    list::Due,
    tables::{Action, DueQueue, RowKey, RunQueue},
    time::AFTER_TIMED,
};

fn due(row: u32, offset: u64) -> Due {
    Due { offset, stamp: row.into(), row, hint: 0 }
}

/// Each row that is left, with its depth.
fn drain(queue: &mut DueQueue) -> Vec<(u32, u32)> {
    iter::from_fn(|| queue.pop()).map(|(due, depth)| (due.row, depth)).collect()
}

#[test]
fn due_rows_come_by_moment_and_then_frame_waits_by_age() {
    let mut queue = DueQueue::default();
    queue.add_to_next_tick(due(1, AFTER_TIMED));
    queue.add_to_next_tick(due(5, AFTER_TIMED));
    queue.swept_mut().extend([due(4, 10), due(2, 30), due(3, AFTER_TIMED)]);
    queue.admit_next_tick();
    queue.add(due(6, 20), 1);
    assert_eq!(drain(&mut queue), [(4, 0), (6, 1), (2, 0), (1, 0), (3, 0), (5, 0)]);
}

#[test]
fn what_a_placeholder_stood_for_comes_before_frame_waits_and_among_added_rows() {
    let mut queue = DueQueue::default();
    let placeholder = Due { stamp: 0, ..due(Due::PLACEHOLDER, 20) };
    queue.swept_mut().extend([due(1, 10), placeholder, due(2, AFTER_TIMED)]);
    queue.add(due(4, 20), 1);
    assert_eq!([(); 2].map(|()| queue.pop().unwrap().0.row), [1, Due::PLACEHOLDER]);
    queue.fill_placeholder(|swept| swept.extend([due(3, 20), due(5, 30)]));
    assert_eq!(drain(&mut queue), [(3, 0), (4, 1), (5, 0), (2, 0)]);
}

#[test]
fn a_revoked_row_has_only_the_turns_that_it_was_given_since() {
    let mut queue = DueQueue::default();
    queue.swept_mut().extend([due(1, 10), due(2, 20)]);
    queue.add(due(1, 15), 1);
    queue.revoke(RowKey::of(&due(1, 0)));
    queue.add(due(1, 25), 2);
    assert_eq!(drain(&mut queue), [(2, 0), (1, 2)]);
}

#[test]
fn an_added_row_closes_the_short_way_to_the_next_entry() {
    let mut queue = DueQueue::default();
    queue.swept_mut().extend([due(1, 10), due(2, 20)]);
    queue.begin_window();
    queue.pop();
    assert_eq!(queue.peek_swept().map(|due| due.row), Some(2));
    queue.add(due(3, 15), 1);
    assert!(queue.peek_swept().is_none());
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
