use std::future::{Ready, ready};

use hecs::World;

use crate::{
    base::{ring::Ring, site::SiteId, stopped::Stopped},
    raw::{Pool, Stage},
    tables::{Key, Sequences},
};

fn insert(sequences: &mut Sequences) -> Key {
    let task = Pool::new().store(|| Stage::<_, Ready<()>>::Body { body: || ready(()) });
    sequences.insert(task, SiteId::default(), 0)
}

fn cancel(sequences: &mut Sequences, key: Key) {
    assert!(sequences.end(key.index));
    drop(sequences.take_task(key.index));
    sequences.release(key.index, None);
}

#[test]
fn an_entry_is_kept_until_its_handle_lets_go_and_then_gets_a_new_serial() {
    let mut sequences = Sequences::default();
    let first = insert(&mut sequences);
    cancel(&mut sequences, first);
    assert!(sequences.find(first).is_some_and(|entry| !entry.is_live()));
    assert_ne!(insert(&mut sequences).index, first.index);

    assert!(matches!(sequences.release_handle(first.index).0, Err(Stopped::Cancelled)));
    let next = insert(&mut sequences);
    assert_eq!(next.index, first.index);
    assert!(sequences.find(first).is_none() && sequences.is_live(next));
    assert_eq!((sequences.live(), sequences.peak()), (2, 2));
    sequences.check();
}

#[test]
fn the_gate_refuses_the_unattached_the_orphaned_the_suspended_and_the_ended() {
    let (mut sequences, mut ring) = (Sequences::default(), Ring::default());
    let index = insert(&mut sequences).index;
    sequences.join_owner(index, World::new().spawn(()), &mut ring);
    assert!(!sequences[index].may_run(|_| true));
    sequences.mark_attached(index);
    assert!(sequences[index].may_run(|_| true));
    assert!(sequences.begin_poll(index, 0, |_| false).is_none());

    sequences.suspend(index);
    assert!(sequences.begin_poll(index, 0, |_| true).is_none());
    sequences.mark_missed(index);
    assert!(sequences.unsuspend(index));
    assert!(sequences[index].may_run(|_| true));

    sequences.end(index);
    assert!(sequences.begin_poll(index, 0, |_| true).is_none());
    assert_eq!(sequences.polls(), 0);
}

#[test]
fn a_sequence_is_queued_once_and_not_after_its_end() {
    let mut sequences = Sequences::default();
    let key = insert(&mut sequences);
    assert_eq!(sequences.mark_queued(key.index), Some(key));
    assert_eq!(sequences.mark_queued(key.index), None);
    sequences.mark_dequeued(key.index);
    sequences.end(key.index);
    assert_eq!(sequences.mark_queued(key.index), None);
}

#[test]
fn shrinking_keeps_live_entries_and_reuses_the_lowest_first() {
    let mut sequences = Sequences::default();
    let keys = [(); 4].map(|()| insert(&mut sequences));
    for key in [keys[0], keys[1], keys[3]] {
        assert!(sequences.try_detach(key.index));
        cancel(&mut sequences, key);
    }
    sequences.shrink_to_fit();
    sequences.check();
    assert_eq!((sequences.size(), sequences.live_keys()), (3, vec![keys[2]]));
    assert_eq!(insert(&mut sequences).index, keys[0].index);
}

#[test]
#[should_panic = "assertion failed"]
fn the_recount_finds_a_task_that_was_not_put_back() {
    let mut sequences = Sequences::default();
    let index = insert(&mut sequences).index;
    drop(sequences.begin_poll(index, 0, |_| true));
    sequences.check();
}
