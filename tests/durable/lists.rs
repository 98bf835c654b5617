//! D9: `all_list` and `race_list` in a durable body. The random games compare them with plain ones.

use std::cell::Cell;

use hecs::Entity;
use hecs_wait::{ProblemKind, all, all_list, durable::Event, race, race_list};

use crate::{
    fixture::assert_is_fixture,
    support::{Ctx, Game, say},
};

const HIT: Event<u32> = Event::new("hit");

thread_local!(static POLLS: Cell<usize> = const { Cell::new(0) });

fn counted<F: Future>(future: F) -> impl Future<Output = F::Output> {
    let mut future = Box::pin(future);
    std::future::poll_fn(move |context| {
        POLLS.set(POLLS.get() + 1);
        future.as_mut().poll(context)
    })
}

#[test]
fn d9_a_list_polls_each_arm_twice_both_live_and_in_a_replay() {
    async fn wave(cx: Ctx, enemies: Vec<Entity>) {
        let deaths = all_list(enemies.iter().map(|&enemy| counted(cx.despawned(enemy)))).await;
        say(cx, deaths.len());
    }

    let mut game = Game::with(wave);
    let mut enemies = Vec::from_iter((0..2000).map(|_| game.spawn()));
    game.durable().queue(wave, enemies.clone());
    fastrand::Rng::with_seed(1).shuffle(&mut enemies);
    game.tick(0.1);
    for &enemy in &enemies[1..] {
        game.state.world.despawn(enemy).unwrap();
        game.tick(0.1);
    }
    assert_eq!(POLLS.take(), 3999);
    game.load(&game.save()).unwrap();
    assert_eq!(POLLS.take(), 3999);
    game.tick(0.1);
    game.state.world.despawn(enemies[0]).unwrap();
    game.tick(0.1);
    assert_eq!((POLLS.take(), game.log(), game.problems()), (1, vec!["2000".into()], vec![]));
}

#[test]
fn d9_arms_that_share_a_listener_get_one_value_each_and_all_hear_it_close() {
    async fn collect(cx: Ctx, target: Entity) {
        let hits = cx.listen(target, HIT);
        say(cx, format!("{:?}", all_list((0..5).map(|_| counted(hits.next()))).await));
    }

    let mut game = Game::with(collect);
    let target = game.spawn();
    game.durable().queue(collect, target);
    game.tick(0.1);
    for value in [7, 8] {
        game.durable().emit(target, HIT, value);
        game.rebuild();
        POLLS.set(0);
        game.tick(0.1);
        assert_eq!(POLLS.get(), 1);
    }
    game.state.world.despawn(target).unwrap();
    game.rebuild();
    game.tick(0.1);
    assert_eq!(game.log(), ["[Ok(7), Ok(8), Err(Closed), Err(Closed), Err(Closed)]"]);
    assert_eq!(game.problems(), []);
}

#[test]
fn d9_a_value_passes_to_the_next_arm_if_the_one_that_it_woke_does_not_read_it() {
    const STOP: Event<()> = Event::new("stop");

    async fn body(cx: Ctx, (): ()) {
        let (hits, stops) = (&cx.listen_global(HIT), &cx.listen_global(STOP));
        let arm = async |can_stop: bool| match can_stop {
            true => format!("{:?}", race(stops.next(), hits.next()).await),
            false => format!("{:?}", hits.next().await),
        };
        say(cx, all_list([arm(true), arm(false)]).await.join(" "));
    }

    let mut game = Game::running(body, ());
    game.durable().emit_global(HIT, 3);
    game.durable().emit_global(STOP, ());
    game.tick(0.1);
    assert_eq!(game.log(), ["Left(Ok(())) Ok(3)"]);
}

#[test]
fn d9_a_read_that_outlives_its_list_does_not_take_the_wake_of_a_later_arm() {
    async fn body(cx: Ctx, (): ()) {
        let hits = cx.listen_global(HIT);
        let mut first = std::pin::pin!(hits.next());
        cx.timeout(0.5, race_list([&mut first])).await.unwrap_err();
        say(cx, format!("{:?}", race_list([hits.next()]).await));
    }

    for is_rebuilt in [false, true] {
        let mut game = Game::running(body, ());
        game.tick(1.0);
        if is_rebuilt {
            game.rebuild();
        }
        game.durable().emit_global(HIT, 3);
        game.tick(0.1);
        assert_eq!(game.log(), ["Some((0, Ok(3)))"]);
    }
}

#[test]
fn d9_a_test_that_fails_in_an_arm_leaves_nothing_in_the_journal() {
    async fn body(cx: Ctx, (): ()) {
        let found =
            race_list([3, 2].map(|count| cx.until(move |it| it.world.len() == count))).await;
        say(cx, format!("{found:?}"));
    }

    let mut game = Game::running(body, ());
    let size = game.save().len();
    (0..100).for_each(|_| game.tick(0.0001));
    assert!(game.save().len() < size + 64);
    game.rebuild();
    _ = [game.spawn(), game.spawn()];
    game.tick(0.1);
    assert_eq!(game.log(), ["Some((1, ()))"]);
}

#[test]
fn d9_an_arm_that_is_put_off_goes_on_in_the_next_tick() {
    async fn body(cx: Ctx, (): ()) {
        all_list([cx.forever((), async |cx, ()| say(cx, "pass"))]).await;
    }

    let mut game = Game::running(body, ());
    game.rebuild();
    game.scheduler.late_tick(&mut game.state);
    assert_eq!(game.log().len(), 256);
    game.tick(0.1);
    assert_eq!((game.log().len(), game.problems()), (256, vec![ProblemKind::TooDeep]));
}

#[test]
fn d9_an_arm_that_loops_on_a_closed_listener_is_put_off_to_the_next_tick() {
    async fn body(cx: Ctx, (): ()) {
        let hits = cx.listen(Entity::DANGLING, HIT);
        let arm = async {
            while hits.next().await.is_err() {
                say(cx, "closed");
            }
        };
        all_list([arm]).await;
    }

    let mut game = Game::running(body, ());
    assert!(!game.log().is_empty());
    game.rebuild();
    game.scheduler.late_tick(&mut game.state);
    assert!(game.log().is_empty());
    game.tick(0.1);
    assert!(!game.log().is_empty());
}

/// Has an arm of each kind waiting, a wake on its way, and an event that awaits a first run.
pub fn game_to_save() -> Game {
    let mut game = new_game();
    let (alive, dead) = (game.spawn(), game.spawn());
    game.durable().queue(siege, (alive, dead));
    game.tick(0.3);
    game.state.world.despawn(dead).unwrap();
    game.durable().queue(scout, 0.1);
    game.durable().emit_global(HIT, 1);
    game
}

fn new_game() -> Game {
    let game = Game::with(siege);
    game.durable().register("scout", 1, scout);
    game
}

async fn scout(cx: Ctx, seconds: f64) {
    let hit = cx.timeout(seconds, cx.listen_global(HIT).next()).await;
    cx.seconds(seconds).await;
    say(cx, format!("scout {hit:?}"));
}

async fn siege(cx: Ctx, (alive, dead): (Entity, Entity)) {
    let (hits, minion) = (cx.listen_global(HIT), cx.spawn((), scout, 0.01));
    let results = all!(
        all_list([0.2, 0.6].map(|span| race_list([span, 9.0].map(|span| cx.seconds(span))))),
        race_list([alive, dead].map(|it| cx.despawned(it))),
        race_list([hits.next(), hits.next()]),
        all_list([cx.start_detached(scout, 0.5)]),
        cx.until_every(0.5, |it| it.log.len() > 1),
        race(all_list([cx.forever((), async |_, ()| {})]), cx.seconds(0.4)),
    );
    say(cx, format!("{minion:?} {results:?}"));
}

#[test]
fn d9_version_3_is_what_is_written_and_plays_on() {
    let play_on = |mut game: Game| {
        game.state.log = vec!["saved".into()];
        (0..10).for_each(|_| game.tick(0.1));
        game.log()
    };
    let (saved, mut loaded) = (game_to_save(), new_game());
    let json = saved.save();
    assert_is_fixture("version_3_lists.json", json.as_bytes());
    loaded.spawn();
    loaded.load(&json).unwrap();
    let ending = "2v1 ([Some((0, ())), Some((0, ()))], Some((1, ())), Some((0, Ok(1))), [Ok(())], (), Right(()))";
    let rest = ["saved", "scout Ok(Ok(1))", "scout Ok(Ok(1))", ending];
    assert_eq!([play_on(saved), play_on(loaded)], [rest; 2]);
}
