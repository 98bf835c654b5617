//! Misuse panics with a message that says what to do, and leaves the scheduler usable.

use hecs::World;
use hecs_wait::{Ctx, GameState, Scheduler};

use crate::support::*;

#[track_caller]
fn assert_says(message: String, advice: &str) {
    assert!(message.contains(advice), "{message:?} should say {advice:?}");
}

fn message_in_sequence(misuse: fn(Ctx)) -> String {
    let mut game = Game::new();
    game.start(|cx| after(cx.next_frame(), "still works"));
    let message = panic_message(|| game.start(async move |cx| misuse(cx)));
    game.frames(1);
    assert_eq!(notes(), ["still works"]);
    message
}

#[test]
fn e5_the_state_cannot_be_lent_twice() {
    let misuses: [fn(Ctx); 3] = [
        |cx| cx.with(|_| cx.with(|_| ())),
        |cx| cx.with(|_| _ = cx.spawn((), async |_| {})),
        |cx| cx.with(|_| _ = cx.spawn_for((), 1.0)),
    ];
    for misuse in misuses {
        assert_says(message_in_sequence(misuse), "use that closure's argument");
    }
}

#[test]
fn e5_a_scheduler_cannot_run_inside_a_sequence() {
    let misuses: [fn(Ctx); 4] = [
        |_| Scheduler::new().tick(&mut World::new(), FRAME),
        |_| Scheduler::new().physics_tick(&mut World::new(), FRAME),
        |_| Scheduler::new().late_tick(&mut World::new()),
        |_| drop(Scheduler::new().start(&mut World::new(), async |_| {})),
    ];
    for misuse in misuses {
        assert_says(message_in_sequence(misuse), "use `cx.start` or `Commands::queue`");
    }
}

#[test]
fn e5_a_ctx_cannot_be_used_outside_a_sequence() {
    let cx = made_in_sequence(&mut Game::new(), |cx| cx);
    let misuses: [fn(Ctx); 7] = [
        |cx| drop(cx.seconds(1.0)),
        |cx| drop(cx.next_frame()),
        |cx| cx.with(|_| ()),
        |cx| drop(cx.start(async |_| {})),
        |cx| drop(cx.defer(|_| ())),
        |cx| _ = cx.owner(),
        |cx| _ = cx.dt(),
    ];
    for misuse in misuses {
        assert_says(panic_message(|| misuse(cx)), "use the Scheduler or its Commands");
    }
    assert_eq!(cx.try_with(|_| ()), None);
}

#[test]
fn e5_a_ctx_cannot_be_used_under_another_state_type() {
    struct Menu(World);
    impl GameState for Menu {
        fn world(&mut self) -> &mut World {
            &mut self.0
        }
    }
    let stray = made_in_sequence(&mut Game::new(), |cx| cx);
    let message = panic_message(|| {
        Scheduler::new().start(&mut Menu(World::new()), async move |_| {
            assert_eq!(stray.try_with(|_| ()), None);
            stray.with(|world| world.len())
        })
    });
    assert_says(message, "use the Ctx that this sequence was given");
}

#[test]
fn e5_there_is_no_state_while_the_scheduler_is_dropped() {
    let mut game = Game::new();
    game.start(async |cx| {
        let _destructor = OnDrop(move || cx.with(|_| ()));
        cx.seconds(HOUR).await;
    });
    assert_says(panic_message(|| drop(game)), "use `cx.defer` or `cx.try_with`");
}

#[test]
fn e5_with_owner_says_what_is_missing() {
    assert_says(message_in_sequence(|cx| cx.with_owner(|_: &u32| ())), "needs a live owner");
    let mut game = Game::new();
    let owner = game.entity();
    let message = panic_message(|| game.start_on(owner, async |cx| cx.with_owner(|_: &u32| ())));
    assert_eq!(message, "the owner 0v1 has no `&u32`: add it, or use `try_with_owner`");
}

#[test]
fn e5_a_timer_answers_only_to_its_own_scheduler() {
    let (mut game, other) = (Game::new(), Game::new());
    let entity = game.entity();
    let (timer, _same_row) = (game.timer::<()>(entity, 1.0), other.timer::<()>(entity, 2.0));
    let messages = [
        panic_message(|| other.remaining(&timer)),
        panic_message(|| other.fraction(&timer)),
        panic_message(|| other.is_finished(&timer)),
        panic_message(|| other.restart(&timer)),
        panic_message(|| other.restart_with(&timer, 1.0)),
    ];
    assert_eq!(messages, ["this Timer was made by another scheduler: ask that one"; 5]);
}
