use std::iter;

use hecs::{Entity, World};

use super::{MS, Time};
use crate::{
    base::{entity::id_of, site::SiteId},
    tables::{Left, Repeats, Route, RowState, TimerId, TimerState, Timers},
    time::Nanos,
};

fn add(timers: &mut Timers, time: &mut Time, entity: Entity, span: Nanos) -> TimerId {
    let id = timers.allocate();
    timers.link(id, entity);
    let stamp = time.stamp();
    let route = timers.start(id, span, false, stamp, SiteId::default(), &time.timeline);
    assert_eq!(route, Route::Sweep);
    id
}

fn one_timer(span: Nanos) -> (Timers, Time, TimerId) {
    let (mut timers, mut time) = (Timers::default(), Time::default());
    let id = add(&mut timers, &mut time, World::new().spawn(()), span);
    (timers, time, id)
}

/// Runs a frame, and returns whether the timer expired in it.
fn expires(timers: &mut Timers, time: &mut Time, id: TimerId, dt: Nanos) -> bool {
    let due = time.advance(dt, timers.list());
    for due in &due {
        assert!(timers.take_turn(id, due.order(), &mut time.timeline).is_some());
        assert_eq!(timers.expire(id, &time.timeline).0, Route::Sweep);
    }
    time.timeline.rest();
    timers.check(&time.timeline);
    !due.is_empty()
}

#[test]
fn a_counted_timer_expires_that_many_times() {
    let (mut timers, mut time, id) = one_timer(20 * MS);
    timers.set_repeats(id, false, Some(Repeats { set: 2, left: 2 }));
    let frames = [(); 6].map(|()| expires(&mut timers, &mut time, id, 10 * MS));
    assert_eq!(frames, [false, true, false, true, false, false]);
    assert_eq!((timers.state(id), timers.timed()), (RowState::Done, 0));
}

#[test]
fn a_paused_timer_reads_back_as_it_was_written_however_much_time_passes() {
    let (mut timers, mut time, id) = one_timer(20 * MS);
    let running = timers.read(id, &time.timeline);
    let paused = TimerState { state: RowState::Held, left: Left::Span(5 * MS), ..running };
    assert!(!timers.write(id, &paused, &time.timeline).lost_turn);
    assert!(!expires(&mut timers, &mut time, id, 50 * MS));
    assert_eq!(timers.read(id, &time.timeline), paused);
}

#[test]
fn a_timer_that_is_changed_after_the_sweep_loses_its_turn() {
    let (mut timers, mut time, id) = one_timer(MS);
    time.advance(10 * MS, timers.list());
    let later = TimerState { left: Left::Span(50 * MS), ..timers.read(id, &time.timeline) };
    assert!(timers.write(id, &later, &time.timeline).lost_turn);
}

#[test]
fn the_row_of_an_expired_timer_is_not_reused_while_a_list_may_name_it() {
    let (mut timers, mut time, id) = one_timer(MS);
    assert!(expires(&mut timers, &mut time, id, 10 * MS));
    timers.remove(id);
    assert!(timers.is_retired(id));
    assert_ne!(timers.allocate(), id);
    timers.free_retired();
    assert_eq!(timers.allocate(), id);
}

#[test]
fn an_entitys_timers_are_walked_newest_first() {
    let (mut timers, mut time, mut world) = (Timers::default(), Time::default(), World::new());
    let (hero, other) = (world.spawn(()), world.spawn(()));
    let [a, _, b, c] = [hero, other, hero, hero].map(|it| add(&mut timers, &mut time, it, MS));
    timers.remove(b);
    let mut walk = timers.walk(id_of(hero));
    assert!(iter::from_fn(|| timers.next(&mut walk)).eq([c, a]));
    timers.check(&time.timeline);
}
