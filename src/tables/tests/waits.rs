use hecs::Entity;

use super::{MS, Time};
use crate::{
    base::{id::Id, ring::Ring, site::SiteId},
    tables::{Left, Request, Route, RowKey, RowState, Subject, Target, WaitId, Waits},
    time::{Clock, Counter, EntityClock, Nanos, Rate},
};

const TARGET: Target = Target::of(Id::new(7));

fn start(waits: &mut Waits, time: &mut Time, id: WaitId, request: Request) -> Route {
    waits.start(id, request, SiteId::default(), time.stamp(), TARGET, &time.timeline)
}

fn add(waits: &mut Waits, time: &mut Time, span: Nanos) -> WaitId {
    let id = waits.allocate();
    assert_eq!(start(waits, time, id, Request::timed(Clock::Owner, span)), Route::Sweep);
    id
}

#[test]
fn a_turn_moves_time_to_the_deadline_and_is_taken_once() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    let [late, early, _] = [9, 4, 30].map(|span| add(&mut waits, &mut time, span * MS));

    let due = time.advance(10 * MS, waits.list());
    assert!(due.iter().map(RowKey::of).eq([early, late].map(RowKey::Wait)));
    for (id, due, deadline) in [(early, due[0], 4 * MS), (late, due[1], 9 * MS)] {
        assert_eq!(waits.take_turn(id, due.order(), &mut time.timeline), Some(TARGET));
        assert_eq!(time.timeline.game_now(), deadline);
        assert_eq!(waits.take_turn(id, due.order(), &mut time.timeline), None);
    }
    assert_eq!(waits.timed(), 1);
    assert_eq!(waits.check(&time.timeline), (0, 0));
}

#[test]
fn a_reused_row_does_not_get_the_turn_of_its_last_wait() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    let first = add(&mut waits, &mut time, MS);
    let due = time.advance(10 * MS, waits.list());
    waits.release(first);

    assert_eq!(add(&mut waits, &mut time, 50 * MS), first);
    assert_eq!(waits.take_turn(first, due[0].order(), &mut time.timeline), None);
    assert_eq!(waits.state(first), RowState::Pending);
}

#[test]
fn rows_that_no_sweep_will_find_say_so() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    time.advance(10 * MS, waits.list());
    for (request, route) in [
        (Request::timed(Clock::Owner, 5 * MS), Route::ThisTick),
        (Request::timed(Clock::Owner, 0), Route::Sweep),
        (Request::counted(Counter::Ticks, false, 1), Route::NextTick),
        (Request::counted(Counter::Ticks, false, 2), Route::Sweep),
        (Request::counted(Counter::LateTicks, false, 1), Route::Sweep),
    ] {
        let id = waits.allocate();
        assert_eq!(start(&mut waits, &mut time, id, request), route);
    }
}

#[test]
fn a_cached_row_is_freed_only_when_both_its_wait_and_its_sequence_let_go() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    let id = waits.allocate_cached();
    let request = Request::timed(Clock::Owner, MS);
    let _ = start(&mut waits, &mut time, id, request);
    waits.release(id);
    assert!(waits.is_idle(id));

    let _ = start(&mut waits, &mut time, id, request);
    assert!(!waits.uncache(id));
    waits.release(id);
    assert_eq!(waits.state(id), RowState::Free);
    assert_eq!(waits.check(&time.timeline), (0, 0));
}

#[test]
fn a_row_keeps_what_it_has_left_when_it_changes_clock() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    let id = add(&mut waits, &mut time, 100 * MS);
    let clock = time.timeline.add_entity_clock(EntityClock::new(Entity::DANGLING, 0));
    time.timeline.set_entity_rate(clock, Rate::new(2.0));
    assert!(!waits.follow(id, clock, &time.timeline).lost_turn);

    assert!(time.advance(20 * MS, waits.list()).is_empty());
    time.timeline.rest();
    assert_eq!(waits.left(id, &time.timeline), Left::Span(60 * MS));
    waits.check(&time.timeline);

    assert!(!waits.leave_clock(id, &time.timeline).lost_turn);
    assert_eq!(waits.game_deadline(id, &time.timeline), Some(80 * MS));
}

#[test]
fn watchers_of_a_timer_come_oldest_first_and_apart_from_an_entitys_waits() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    let [first, second, other] =
        [(); 3].map(|()| waits.add_watch(RowState::Watching, time.stamp(), SiteId::default(), 0));
    let (timer, mut ring) = (Id::new(3), Ring::default());
    waits.link_to_timer(first, timer);
    waits.link_to_timer(second, timer);
    waits.link_to_entity(other, Id::new(3), &mut ring);
    assert_eq!(waits.subject(other), Some(Subject::Entity(Id::new(3))));
    waits.check(&time.timeline);

    for id in [first, second] {
        assert_eq!(waits.first_watcher(timer), Some(id));
        waits.unlink_from_timer(id, timer);
    }
    assert_eq!(waits.first_watcher(timer), None);
}

#[test]
#[should_panic = "watches nothing"]
fn the_recount_finds_a_watch_that_was_never_linked() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    waits.add_watch(RowState::Watching, time.stamp(), SiteId::default(), 0);
    waits.check(&time.timeline);
}

#[test]
#[should_panic = "a sweep would miss"]
fn the_recount_finds_a_due_row_that_had_no_turn() {
    let (mut waits, mut time) = (Waits::default(), Time::default());
    add(&mut waits, &mut time, MS);
    time.advance(10 * MS, waits.list());
    waits.check(&time.timeline);
}
