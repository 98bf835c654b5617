//! Which types cross threads, and how they print.

use std::{cell::Cell, error::Error, marker::PhantomData, rc::Rc};

use hecs_wait::{
    CancelOnDrop, Clock, Commands, Ctx, Defer, FixedStep, Handle, Listener, Panic, Problem,
    Promise, Receive, Scheduler, SequenceId, Signal, Stats, Stopped, Sweep, TimeGuard, TimeScale,
    Timer, Token, Wait, inspect::Snapshot,
};

use crate::support::*;

/// An inherent constant hides the trait's, but exists only where its bound holds.
struct Probe<T>(PhantomData<T>);

trait Neither {
    const IS_SEND: bool = false;
    const IS_SYNC: bool = false;
}

impl<T> Neither for Probe<T> {}

impl<T: Send> Probe<T> {
    const IS_SEND: bool = true;
}

impl<T: Sync> Probe<T> {
    const IS_SYNC: bool = true;
}

macro_rules! assert_send_and_sync {
    ($expected:expr => $($type:ty),+) => {$(
        let found = (Probe::<$type>::IS_SEND, Probe::<$type>::IS_SYNC);
        assert_eq!(found, $expected, stringify!($type));
    )+};
}

#[test]
fn e5_what_lives_in_components_is_send_and_sync() {
    assert_send_and_sync!((true, true) => Timer<Rc<()>>, TimeScale, SequenceId, Token, FixedStep);
    assert_send_and_sync!((true, true) =>
        Signal<Cell<u8>>, Listener<Cell<u8>>, Promise<Cell<u8>>, Receive<Cell<u8>>);
}

#[test]
fn e5_plain_data_can_go_to_another_thread() {
    assert_send_and_sync!((true, true) => Stopped, Stats, Problem, Snapshot, Clock, Sweep);
    assert_send_and_sync!((true, false) => Panic);
}

#[test]
fn e5_what_touches_the_scheduler_stays_on_its_thread() {
    assert_send_and_sync!((false, false) => Scheduler, Commands, Ctx, Wait, TimeGuard, Defer);
    assert_send_and_sync!((false, false) => Handle<u8>, CancelOnDrop<u8>);
}

#[test]
fn e5_a_value_that_is_not_send_cannot_be_smuggled_out() {
    assert_send_and_sync!((false, false) =>
        Signal<Rc<()>>, Listener<Rc<()>>, Promise<Rc<()>>, Receive<Rc<()>>);
}

#[test]
fn stopped_is_an_error_that_works_with_the_question_mark() {
    let reasons = [Stopped::Cancelled, Stopped::TimedOut, Stopped::Closed, Stopped::Panicked];
    let messages = reasons.map(|reason| Box::<dyn Error + Send + Sync>::from(reason).to_string());
    let expected = [
        "the awaited work was cancelled",
        "the wait timed out",
        "nothing is left that could end the wait",
        "the awaited work panicked",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn every_type_prints_without_asking_that_of_its_parameter() {
    #[derive(Clone)]
    struct Opaque;
    let mut game = Game::new();
    let (entity, signal) = (game.entity(), Signal::<Opaque>::new());
    let handle = game.start(async move |cx| {
        note(format!("{cx:?} {:?} {:?}", cx.commands(), cx.next_frame()));
        note(format!("{:?} {:?}", cx.defer(|_| ()), cx.scale_time_on(entity, 1.0)));
        Opaque
    });
    note(format!("{handle:?}"));
    note(format!("{:?} {:?}", handle.cancel_on_drop(), game.timer::<u8>(entity, 1.0)));
    note(format!("{signal:?} {:?} {:?}", signal.wait(), signal.listen()));
    note(format!("{:?} {:?}", Promise::<Opaque>::new(), Token::new()));
    note(format!("{:?}", game.scheduler));
    let expected = [
        "Ctx(Owner) Commands { .. } Wait { .. }",
        "Defer { .. } TimeGuard { entity: Some(0v1), .. }",
        "Handle(SequenceId(1))",
        "CancelOnDrop(SequenceId(1)) Timer<u8>",
        "Signal { .. } Receive { .. } Listener { .. }",
        "Promise { is_set: false } Token { is_cancelled: false }",
        "Scheduler(Stats { sequences: 0, waits: 0, resumed: 0 })",
    ];
    assert_eq!(notes(), expected);
}
