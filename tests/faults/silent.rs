//! What is dropped, put off or done to the wrong entity is reported.

use hecs_wait::{Ctx, Lifetime, ProblemKind, Signal};

use crate::support::*;

struct Pulse;

/// Each problem, with the function that is called at its location.
fn problems(game: &Game) -> Vec<(ProblemKind, String)> {
    let problems = game.take_problems().into_iter();
    problems.map(|it| (it.kind, it.location.map(call_at).unwrap_or_default())).collect()
}

fn too_deep(call: &str) -> [(ProblemKind, String); 1] {
    [(ProblemKind::TooDeep, call.into())]
}

#[test]
fn t4_the_periods_that_a_timer_misses() {
    let mut game = Game::new();
    let turret = game.entity();
    game.set_max_turns(256);
    let _pulse = game.repeating::<Pulse>(turret, 1.0);
    game.tick(257.0);
    assert_eq!((game.expired::<Pulse>().count(), problems(&game)), (257, vec![]));
    game.tick(600.0);
    assert_eq!(game.expired::<Pulse>().count(), 257);
    assert_eq!(problems(&game), [(ProblemKind::TooManyTurns, "repeating".into())]);
    assert_eq!(logged().len(), 1);
}

#[test]
fn t4_the_time_that_a_chain_of_tiny_waits_misses() {
    let mut game = Game::new();
    game.start(async |cx| {
        loop {
            cx.seconds(0.000_1).await;
        }
    });
    game.tick(0.0257);
    assert_eq!(problems(&game), []);
    game.tick(600.0);
    assert_eq!(problems(&game), too_deep("seconds"));
}

#[test]
fn t4_a_start_that_is_put_off() {
    fn fork(cx: Ctx) -> std::future::Ready<()> {
        cx.start_detached(fork);
        std::future::ready(())
    }

    let mut game = Game::new();
    game.start(fork);
    assert_eq!(problems(&game), too_deep("start_detached"));
}

#[test]
fn t4_a_wake_or_an_action_that_is_put_off() {
    let cycles: [fn(&mut Game); 2] = [
        |game| {
            let ball = Signal::new();
            for _ in 0..2 {
                let ball = ball.clone();
                game.queue(async move |_| {
                    loop {
                        ball.emit(());
                        ball.wait().await.unwrap();
                    }
                });
            }
        },
        |game| {
            let actions = game.action_queue();
            actions.push(|cx| cx.seconds(0.01));
            (0..1000).for_each(|_| drop(actions.push(async |_| ())));
        },
    ];
    for cycle in cycles {
        let mut game = Game::new();
        cycle(&mut game);
        game.frames(1);
        let [(kind, call)] = &problems(&game)[..] else { panic!("not one problem") };
        assert_eq!((*kind, call.is_empty()), (ProblemKind::TooDeep, false));
    }
}

#[test]
fn t5_zero_spans_are_not_too_deep() {
    let mut game = Game::new();
    let turret = game.entity();
    let _pulse = game.repeating::<Pulse>(turret, 0.0);
    game.ticks(3, 600.0);
    assert_eq!(problems(&game), []);
}

#[test]
fn a_timer_on_the_wrong_entity_acts_on_its_own_and_a_debug_build_says_so() {
    let mut game = Game::new();
    let (hero, spark) = (game.entity(), game.entity());
    let timers = (game.timer::<Lifetime>(hero, 2.0), game.repeating::<Pulse>(hero, 1.5));
    game.world.insert(spark, timers).unwrap();
    game.tick(2.0);
    assert_eq!((game.world.contains(hero), game.world.contains(spark)), (false, true));
    let misplaced = ["repeating", "timer"].map(|call| (ProblemKind::MisplacedTimer, call.into()));
    let mut problems = problems(&game);
    problems.sort_by(|a, b| a.1.cmp(&b.1));
    assert_eq!(problems, misplaced[..if cfg!(debug_assertions) { 2 } else { 0 }]);
}

#[test]
fn a_timer_that_is_no_component_is_not_misplaced() {
    let mut game = Game::new();
    let (hero, other) = (game.entity(), game.entity());
    game.world.insert_one(other, game.scheduler.timer::<Pulse>(other, 1.0)).unwrap();
    game.world.insert_one(other, vec![game.scheduler.timer::<Pulse>(hero, 1.0)]).unwrap();
    let _held = game.timer::<Pulse>(hero, 1.0);
    game.tick(1.0);
    assert_eq!(game.expired::<Pulse>().collect::<Vec<_>>(), [other, hero, hero]);
    assert_eq!(problems(&game), []);
}

#[test]
fn of_stacked_timers_expiry_watches_the_newest_and_expired_lists_all() {
    let mut game = Game::new();
    let hero = game.entity();
    let _stack = [1.0, 3.0].map(|span| game.timer::<Pulse>(hero, span));
    let _other_kind = game.timer::<()>(hero, HOUR);
    game.start(move |cx| after(cx.expiry::<Pulse>(hero), "expiry"));
    game.start(move |cx| cx.expiry::<()>(hero));
    game.start(move |cx| after(cx.expiry::<Pulse>(hero), "expiry"));
    let listed = [(); 3].map(|()| {
        game.tick(1.0);
        game.expired::<Pulse>().count()
    });
    assert_eq!((listed, timeline()), ([1, 0, 1], vec!["expiry @3".into(); 2]));
}

#[test]
fn e3_clean_up_comes_between_two_tweens_writes() {
    let mut game = Game::new();
    let victim = game.entity();
    game.start_on(victim, async |cx| {
        let _clean_up = cx.defer(|_| note("clean-up"));
        cx.seconds(HOUR).await;
    });
    for _ in 0..2 {
        let write = move |world: &mut hecs::World, fraction| {
            if fraction > 0.6 {
                note("write");
                world.despawn(victim).ok();
            }
        };
        game.tween(1.0, write).start();
    }
    game.ticks(3, 0.25);
    assert_eq!(notes(), ["write", "clean-up", "write"]);
}

#[cfg(feature = "serde")]
mod saving {
    use hecs_wait::{Promise, Token};

    use super::*;

    fn kinds_after_save(game: &Game) -> Vec<ProblemKind> {
        serde_json::to_string(&game.scheduler.save(&())).unwrap();
        game.take_problems().iter().map(|problem| problem.kind).collect()
    }

    #[test]
    fn a_wake_that_no_tick_has_acted_on() {
        let wakes: [fn(&mut Game); 4] = [
            |game| {
                let interrupt = Signal::new();
                game.start({
                    let interrupted = interrupt.wait();
                    |_| after(interrupted, "woken")
                });
                interrupt.emit(());
            },
            |game| {
                let choice = Promise::new();
                let chosen = hecs_wait::race_list([choice.wait()]);
                game.start(|_| after(chosen, "woken"));
                choice.set(()).unwrap();
            },
            |game| {
                let token = Token::new();
                let guarded = token.guard(std::future::pending::<()>());
                game.start(|_| after(guarded, "woken"));
                token.cancel();
            },
            |game| {
                let boss = game.entity();
                game.start(move |cx| after(cx.despawned(boss), "woken"));
                game.despawn(boss);
            },
        ];
        for wake in wakes {
            let mut game = Game::new();
            wake(&mut game);
            assert_eq!(kinds_after_save(&game), [ProblemKind::UnsavedWake]);
            game.late_tick();
            assert_eq!(notes(), ["woken"]);
            assert_eq!(kinds_after_save(&game), []);
        }
    }

    #[test]
    fn sequences_that_only_wait_or_have_ended_or_have_yet_to_begin_are_not_reported() {
        let mut game = Game::new();
        game.start(|cx| cx.next_frame());
        game.start(|cx| cx.seconds(0.0));
        game.start(|cx| cx.seconds(1.0)).cancel();
        game.queue(async |_| ());
        assert_eq!(kinds_after_save(&game), []);
    }
}
