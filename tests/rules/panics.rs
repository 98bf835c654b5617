//! A panic ends its own sequence and nothing else.

use std::panic::panic_any;

use hecs_wait::{Ctx, Signal, Stopped};

use crate::support::*;

async fn explode(cx: Ctx, message: &'static str) {
    cx.seconds(0.01).await;
    panic_any(message);
}

fn note_panics(game: &mut Game) {
    game.scheduler.set_panic_hook(|panic| note(format!("hook: {:?}", panic.message())));
}

#[test]
fn e4_the_tick_finishes_then_raises_the_first_panic_and_the_next_tick_works() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(0.01), "before"));
    let mut failed = game.start(|cx| explode(cx, "first"));
    game.start(|cx| after(cx.seconds(0.01), "after"));
    game.start(|cx| explode(cx, "second"));
    game.start(|cx| after(cx.frames(2), "next tick"));
    assert_eq!(panic_message(|| game.frames(1)), "first");
    game.frames(1);
    assert_eq!(timeline(), ["before @1", "after @1", "next tick @2"]);
    assert_eq!(failed.try_take(), Some(Err(Stopped::Panicked)));
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e4_every_call_that_runs_sequences_raises_their_panics() {
    let mut game = Game::new();
    assert_eq!(panic_message(|| game.start(async |_| panic!("start"))), "start");
    game.queue(async |_| panic!("physics"));
    assert_eq!(panic_message(|| game.physics_tick(FRAME)), "physics");
    game.queue(|_| -> std::future::Ready<()> { panic!("before the future exists") });
    assert_eq!(panic_message(|| game.late_tick()), "before the future exists");
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e4_a_panic_undoes_the_sequences_effects_and_tells_its_awaiter() {
    let mut game = Game::new();
    note_panics(&mut game);
    game.start(async |cx| {
        let child = cx.start(async |cx| {
            let _undo = cx.defer(|_| note("undone"));
            let _pending = cx.seconds(HOUR);
            let inner = cx.defer(|_| note("undone inside with"));
            cx.with(move |_| {
                let _dropped_by_the_panic = inner;
                panic!("boom");
            })
        });
        note(format!("{:?}", child.await));
        note(cx.with(|world| world.len()));
    });
    let expected = ["undone inside with", "undone", r#"hook: Some("boom")"#, "Err(Panicked)", "0"];
    assert_eq!(notes(), expected);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e4_a_hook_takes_every_panic_with_its_sequences_details() {
    let mut game = Game::new();
    let (sender, panics) = std::sync::mpsc::channel();
    game.scheduler.set_panic_hook(move |panic| sender.send(panic).unwrap());
    let owner = game.entity();
    game.start_on(owner, async |cx| {
        cx.set_name("bomb");
        explode(cx, "literal").await;
    });
    game.queue(async |cx| panic!("formatted {}", cx.dt() > 0.0));
    game.queue(async |_| panic_any(7_u32));
    game.frames(1);
    let [formatted, number, bomb] = panics.try_iter().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!((formatted.message(), formatted.owner), (Some("formatted true"), None));
    assert_eq!((number.message(), number.payload.downcast_ref()), (None, Some(&7_u32)));
    assert_eq!((bomb.message(), bomb.name.as_deref()), (Some("literal"), Some("bomb")));
    assert_eq!((bomb.owner, call_at(bomb.started_at.unwrap())), (Some(owner), "start_on".into()));
}

#[test]
fn e4_a_panic_in_the_hook_is_raised_and_the_hook_stays() {
    let mut game = Game::new();
    game.scheduler.set_panic_hook(|panic| panic!("hook saw {}", panic.message().unwrap()));
    for message in ["one", "two"] {
        game.start(move |cx| explode(cx, message));
        assert_eq!(panic_message(|| game.frames(1)), format!("hook saw {message}"));
    }
}

#[test]
fn e4_a_panic_in_clean_up_does_not_stop_other_clean_up() {
    let mut game = Game::new();
    note_panics(&mut game);
    game.start(async |cx| {
        let _destructor = OnDrop(|| panic!("destructor"));
        cx.seconds(HOUR).await;
    });
    game.start(async |cx| {
        let _outer = cx.defer(|_| note("outer defer"));
        let _inner = cx.defer(|_| panic!("defer"));
        cx.seconds(HOUR).await;
    });
    game.start(|cx| linger(cx, "last"));
    game.cancel_all();
    game.frames(1);
    let expected =
        [r#"hook: Some("destructor")"#, "outer defer", r#"hook: Some("defer")"#, "drop last"];
    assert_eq!(notes(), expected);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn e4_a_defer_that_panics_during_a_panic_does_not_abort() {
    let mut game = Game::new();
    note_panics(&mut game);
    game.start(async |cx| {
        let _defer = cx.defer(|_| panic!("defer"));
        panic!("body");
    });
    assert_eq!(notes(), [r#"hook: Some("defer")"#, r#"hook: Some("body")"#]);
}

#[test]
fn e4_a_panic_outside_any_sequence_has_no_details() {
    let mut game = Game::new();
    game.scheduler.set_panic_hook(|it| note(format!("{:?}", (it.name, it.owner, it.started_at))));
    game.scheduler.spawn_for(&mut game.world, (OnDrop(|| panic!("component")),), 0.01);
    game.start(|cx| after(cx.next_frame(), "the tick goes on"));
    game.frames(1);
    assert_eq!(notes(), ["(None, None, None)", "the tick goes on"]);
}

#[test]
fn e4_dropping_the_scheduler_drops_everything_before_it_raises_a_panic() {
    let mut game = Game::new();
    game.start(async |cx| {
        let _destructor = OnDrop(|| panic!("destructor"));
        cx.seconds(HOUR).await;
    });
    game.start(|cx| linger(cx, "last"));
    assert_eq!(panic_message(|| drop(game)), "destructor");
    assert_eq!(notes(), ["drop last"]);
}

#[test]
fn e4_a_panic_in_a_values_clone_leaves_the_signal_usable() {
    struct Fragile(bool);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!self.0, "broke");
            Self(false)
        }
    }
    let mut game = Game::new();
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|_| after(heard, "heard"));
    assert_eq!(panic_message(|| signal.emit(Fragile(true))), "broke");
    game.frames(1);
    signal.emit(Fragile(false));
    game.frames(1);
    assert_eq!(timeline(), ["heard @2"]);
}
