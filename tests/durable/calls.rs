//! The calls that a plain sequence does not have, and the corners of a replay.

use std::ops::ControlFlow::{Break, Continue};

use hecs::Entity;
use hecs_wait::{
    Either, ProblemKind, Stopped, all,
    durable::{self, Event},
    race,
};

use crate::support::{Ctx, Game, assert_mentions, panic_of, say};

const HIT: Event<u32> = Event::new("hit");

async fn listen(cx: Ctx, (name, entity, delay): (char, Entity, f64)) {
    let hits = cx.listen(entity, HIT);
    cx.seconds(delay).await;
    cx.repeat_until((), async |cx, ()| {
        let hit = hits.next().await;
        say(cx, format!("{name} {hit:?}"));
        if hit.is_ok() { Continue(()) } else { Break(()) }
    })
    .await;
}

#[test]
fn listeners_get_every_value_of_their_entity_and_wake_oldest_first() {
    let mut game = Game::with(listen);
    let [hero, other] = [game.spawn(), game.spawn()];
    game.durable().emit(hero, HIT, 0);
    game.durable().queue(listen, ('a', hero, 0.2));
    game.durable().queue(listen, ('b', hero, 0.1));
    game.tick(0.5);
    game.durable().emit(hero, HIT, 1);
    game.durable().emit(other, HIT, 2);
    game.durable().emit(hero, Event::new("heal"), 3);
    game.durable().emit(hero, Event::new("hit"), 4_u32);
    game.tick(0.1);
    assert_eq!(game.log(), ["a Ok(1)", "a Ok(4)", "b Ok(1)", "b Ok(4)"]);
}

#[test]
fn a_listener_yields_what_is_unread_and_then_closes() {
    let mut game = Game::with(listen);
    let hero = game.spawn();
    game.durable().queue(listen, ('a', hero, 1.0));
    game.tick(0.1);
    game.durable().emit(hero, HIT, 1);
    game.state.world.clear();
    assert_eq!(game.spawn(), hero);
    game.durable().emit(hero, HIT, 2);
    game.tick(1.0);
    assert_eq!(game.log(), ["a Ok(1)", "a Err(Closed)"]);
}

#[test]
fn a_reader_that_loses_a_race_leaves_the_other_waiting() {
    async fn body(cx: Ctx, hero: Entity) {
        let hits = cx.listen(hero, HIT);
        say(cx, format!("{:?}", all(hits.next(), cx.timeout(0.1, hits.next())).await));
    }
    let mut game = Game::with(body);
    let hero = game.spawn();
    game.durable().queue(body, hero);
    game.tick(0.5);
    game.durable().emit(hero, HIT, 1);
    game.tick(0.1);
    assert_eq!(game.log(), ["(Ok(1), Err(TimedOut))"]);
}

#[test]
fn an_event_of_another_type_under_the_same_name_panics_with_that_name() {
    let mut game = Game::with(listen);
    let hero = game.spawn();
    game.durable().queue(listen, ('a', hero, 0.0));
    game.tick(0.1);
    game.durable().emit(hero, Event::new("hit"), (1_u8, 2_u8));
    assert_mentions(panic_of(|| game.tick(0.1)), &["\"hit\"", "`u32`", "name of its own"]);
}

async fn double(cx: Ctx, number: u32) -> u32 {
    cx.next_frame().await;
    number * 2
}

#[test]
fn a_child_has_one_result() {
    async fn body(cx: Ctx, (): ()) {
        let mut child = cx.start(double, 21);
        assert_eq!((&mut child).await, Ok(42));
        child.cancel();
        assert_eq!(child.await, Err(Stopped::Closed));
        say(cx, "done");
    }
    let mut game = Game::with(body);
    game.durable().register("double", 1, double);
    game.durable().queue(body, ());
    (0..2).for_each(|_| game.tick(0.1));
    assert_eq!(game.log(), ["done"]);
}

#[test]
fn a_child_can_be_cancelled_in_a_tweens_closure() {
    async fn sleep(cx: Ctx, (): ()) {
        cx.seconds(9.0).await;
    }

    async fn body(cx: Ctx, (): ()) {
        let child = cx.start(sleep, ());
        cx.tween(2.0, move |_, progress| _ = (progress > 0.5).then(|| child.cancel())).await;
    }

    let mut game = Game::with(body);
    game.durable().register("sleep", 1, sleep);
    game.durable().queue(body, ());
    for sequences in [2, 2, 1] {
        game.tick(0.4);
        game.rebuild();
        assert_eq!(game.scheduler.stats().sequences, sequences);
    }
}

#[test]
fn t4_no_loop_on_what_has_ended_hangs_a_tick() {
    async fn body(cx: Ctx, (kind, gone): (u8, Entity)) {
        let hits = cx.listen(gone, HIT);
        cx.forever((), async |cx, ()| {
            match kind {
                0 => _ = hits.next().await,
                1 => cx.despawned(gone).await,
                2 => _ = cx.expiry::<()>(gone).await,
                3 => _ = cx.start_on(gone, double, 1).await,
                4 => _ = cx.tween_to(gone, 1.0, |it: &mut f32| it, 1.0).await,
                _ => {
                    let mut child = cx.start(double, 1);
                    while (&mut child).await != Ok(0) {}
                }
            };
        })
        .await;
    }
    for kind in 0..6 {
        let mut game = Game::with(body);
        let gone = game.spawn();
        game.state.world.despawn(gone).unwrap();
        game.durable().register("double", 1, double);
        game.durable().queue(body, (kind, gone));
        for _ in 0..3 {
            game.tick(0.1);
            game.load(&game.save()).unwrap();
        }
        assert_eq!(game.scheduler.stats().sequences, 1);
        assert_eq!(game.problems().contains(&ProblemKind::TooDeep), kind != 4, "kind {kind}");
    }
}

#[test]
fn a_loop_keeps_a_save_short_even_inside_a_race() {
    async fn body(cx: Ctx, (): ()) {
        let blink = cx.forever(0_u8, async |cx, count| {
            cx.repeat_until((), async |cx, ()| {
                cx.next_frame().await;
                Break(())
            })
            .await;
            *count = cx.with(|_| *count ^ 1);
        });
        race(blink, cx.until(|_| false)).await;
    }
    let mut game = Game::running(body, ());
    let length = |game: &Game| {
        serde_json::from_str::<serde_json::Value>(&game.save()).unwrap()["sequences"]
            .to_string()
            .len()
    };
    game.tick(0.01);
    let early = length(&game);
    (0..100).for_each(|_| game.tick(0.01));
    assert_eq!(length(&game), early);
}

fn assert_replays<F: Future<Output = ()> + 'static>(
    body: impl Fn(Ctx, ()) -> F + Copy + 'static,
) -> Vec<String> {
    let new_game = || {
        let game = Game::with(body);
        game.durable().register("double", 1, double);
        game.durable().queue(body, ());
        (game.state, game.scheduler)
    };
    let mut log = Vec::new();
    durable::assert_replays(8, new_game, |state, scheduler, _| {
        scheduler.tick(state, 0.1);
        log.clone_from(&state.log);
        log.clone()
    });
    log
}

#[test]
fn a_call_that_is_polled_twice_in_one_resume_replays_at_the_second_poll() {
    let log = assert_replays(async |cx, ()| {
        let mut child = cx.start(double, 1);
        let was_pending = matches!(race(&mut child, async {}).await, Either::Right(()));
        child.cancel();
        let result = child.await;
        cx.frames(3).await;
        say(cx, format!("{was_pending} {result:?}"));
    });
    assert_eq!(log, ["true Err(Cancelled)"]);
}

#[test]
fn the_arms_of_a_combinator_keep_their_own_reads() {
    let log = assert_replays(async |cx, ()| {
        let arm = async |frames, name: char| {
            cx.frames(frames).await;
            let first = cx.with(|_| name);
            cx.frames(4 - frames).await;
            [first, cx.with(|_| name)]
        };
        let names = all(arm(2, 'a'), arm(1, 'b')).await;
        cx.frames(2).await;
        say(cx, format!("{names:?}"));
    });
    assert_eq!(log, ["(['a', 'a'], ['b', 'b'])"]);
}

#[test]
fn a_destructor_may_read_and_act_and_does_neither_when_it_is_discarded() {
    struct Farewell(Ctx);

    impl Drop for Farewell {
        fn drop(&mut self) {
            let (owner, lines) = (self.0.owner(), self.0.with(|state| state.log.len()));
            say(self.0, format!("{owner:?} {lines}"));
        }
    }

    let log = assert_replays(async |cx, ()| {
        let _last = Farewell(cx);
        let looping = cx.forever((), async |cx, ()| {
            let _each_pass = Farewell(cx);
            cx.frames(2).await;
        });
        race(looping, cx.frames(3)).await;
        drop(Farewell(cx));
        cx.frames(2).await;
    });
    assert_eq!(log, ["None 0", "None 1", "None 2", "None 3"]);
}

#[test]
fn the_inspector_shows_what_a_durable_sequence_awaits() {
    let mut game = Game::with(listen);
    let hero = game.spawn();
    game.durable().queue(listen, ('a', hero, 5.0));
    game.tick(1.0);
    game.load(&game.save()).unwrap();
    assert_mentions(game.scheduler.inspect(), &["listen", "calls.rs:18"]);
}

#[test]
fn everything_may_outlive_the_scheduler_and_survives_shrinking() {
    let mut game = Game::with(listen);
    let hero = game.spawn();
    game.scheduler.shrink_to_fit();
    let durable = game.durable();
    durable.queue(listen, ('a', hero, 0.0));
    game.tick(0.1);
    let (checkpoint, commands) = (game.checkpoint(), game.scheduler.commands());
    game.scheduler.cancel_all();
    game.tick(0.1);
    game.scheduler.shrink_to_fit();
    game.restore(&checkpoint);
    durable.emit(hero, HIT, 1);
    game.tick(0.1);
    assert_eq!(game.log(), ["a Ok(1)"]);

    drop(game);
    durable.emit(hero, HIT, 2);
    assert!(!commands.is_running(durable.queue(listen, ('b', hero, 0.0))));
}
