//! `TimeScale`: one entity's time.

use hecs::Entity;
use hecs_wait::{Clock, Ctx, IfRunning, ProblemKind, TimeScale, Wait};

use crate::support::*;

fn set_scale(game: &mut Game, entity: Entity, scale: f32) {
    game.world.insert_one(entity, TimeScale(scale)).unwrap();
}

#[test]
fn t1_a_time_scale_affects_only_its_owners_clock() {
    let mut game = Game::new();
    let (slow, fast) = (game.world.spawn((TimeScale(0.5),)), game.world.spawn((TimeScale(2.0),)));
    let (plain, default) = (game.entity(), game.world.spawn((TimeScale::default(),)));
    game.start_on(slow, |cx| after(cx.seconds(1.0), "slow"));
    game.start_on(fast, |cx| after(cx.seconds(1.0), "fast"));
    game.start_on(plain, |cx| after(cx.seconds(1.0), "plain"));
    game.start_on(default, |cx| after(cx.seconds(1.0), "default"));
    game.start_on(slow, |cx| after(cx.on(Clock::Game).seconds(1.0), "game"));
    game.start_on(slow, |cx| after(cx.seconds_realtime(1.0), "real"));
    game.frames(121);
    let expected = ["fast @30", "plain @60", "default @60", "game @60", "real @60", "slow @120"];
    assert_eq!(timeline(), expected);
}

#[test]
fn t1_a_time_scale_multiplies_the_global_scale() {
    let mut game = Game::new();
    game.set_time_scale(0.5);
    let owner = game.world.spawn((TimeScale(4.0),));
    game.start_on(owner, |cx| after(cx.seconds(1.0), "due"));
    game.frames(31);
    assert_eq!(timeline(), ["due @30"]);
}

#[test]
fn t1_inserting_changing_and_removing_a_scale_keep_the_progress_made() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, async |cx| {
        cx.seconds(1.0).await;
        note_time(cx, "own");
        note_time(cx.on(Clock::Game), "game");
    });
    game.tick(ms(100));
    set_scale(&mut game, owner, 2.0);
    game.tick(ms(100));
    game.world.get::<&mut TimeScale>(owner).unwrap().0 = 0.0;
    game.tick(ms(5000));
    game.world.get::<&mut TimeScale>(owner).unwrap().0 = 0.5;
    game.tick(ms(400));
    game.world.remove_one::<TimeScale>(owner).unwrap();
    game.tick(ms(1000));
    assert_eq!(timeline(), ["own 1s @5", "game 6.1s @5"]);
}

#[test]
fn t1_a_scale_changed_during_a_tick_counts_from_the_next() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(1.0),));
    game.start_on(owner, async |cx| {
        cx.seconds(ms(10)).await;
        cx.with_owner(|scale: &mut TimeScale| scale.0 = 0.0);
        cx.start_on(cx.owner().unwrap(), |cx| after(cx.seconds(ms(20)), "second sequence"));
        after(cx.seconds(ms(80)), "same tick").await;
        after(cx.seconds(ms(20)), "next tick").await;
    });
    game.ticks(3, ms(100));
    assert_eq!(notes(), ["second sequence", "same tick"]);
}

#[test]
fn t1_a_scale_is_read_at_once_for_an_entitys_first_sequence() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.seconds(ms(20)).await;
        cx.spawn((TimeScale(4.0),), async |cx| {
            cx.seconds(ms(200)).await;
            note_time(cx, "own");
            note_time(cx.on(Clock::Game), "game");
        });
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["own 220ms", "game 70ms"]);
}

#[test]
fn t1_a_scale_is_not_read_again_for_an_entitys_later_sequences() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, async |_| {});
    game.start(async move |cx| {
        cx.seconds(ms(20)).await;
        cx.with(|world| world.insert_one(owner, TimeScale(4.0))).unwrap();
        cx.start_on(owner, |cx| after(cx.seconds(ms(200)), "due"));
    });
    game.ticks(2, ms(100));
    assert_eq!(timeline(), ["due @2"]);
}

#[test]
fn t1_a_scale_is_read_at_once_for_a_lifetime() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.seconds(ms(20)).await;
        cx.despawned(cx.spawn_for((TimeScale(4.0),), ms(200))).await;
        note_time(cx, "gone");
    });
    game.tick(ms(100));
    assert_eq!(notes(), ["gone 70ms"]);
}

#[test]
fn e3_a_stun_that_is_refreshed_in_its_slot_never_lets_go() {
    async fn by_guard(cx: Ctx, victim: Entity) {
        cx.scale_time_on(victim, 0.0).lasting(5.0).await;
    }
    async fn by_component(cx: Ctx, victim: Entity) {
        cx.with(|world| world.insert_one(victim, TimeScale(0.0))).unwrap();
        let _cure = cx.defer(move |world| drop(world.remove_one::<TimeScale>(victim)));
        cx.on(Clock::Game).seconds(5.0).await;
    }
    for is_by_guard in [true, false] {
        let mut game = Game::new();
        let victim = game.entity();
        let timer = game.timer::<()>(victim, 1.0);
        for _ in 0..4 {
            game.queue_in(victim, "stun", IfRunning::Replace, async move |cx| match is_by_guard {
                true => by_guard(cx, victim).await,
                false => by_component(cx, victim).await,
            });
            game.tick(ms(100));
            // The first tick had read the components before the first stun began.
            assert_eq!(
                game.remaining(&timer),
                ms(if is_by_guard { 1_000 } else { 900 }),
                "by guard: {is_by_guard}"
            );
        }
    }
}

#[test]
fn t1_a_scale_that_is_removed_before_any_tick_leaves_no_trace() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(0.0),));
    game.start_on(owner, |cx| after(cx.seconds(0.1), "due"));
    game.world.remove_one::<TimeScale>(owner).unwrap();
    game.frames(7);
    assert_eq!(timeline(), ["due @6"]);
}

#[test]
fn t1_a_first_sequence_in_mid_tick_moves_a_timer_that_was_already_due() {
    for (scale, expected) in
        [(0.0, &[][..]), (0.25, &["260ms @3"]), (0.75, &["100ms @1"]), (2.0, &["50ms @1"])]
    {
        let mut game = Game::new();
        let owner = game.entity();
        let _timer = game.timer::<()>(owner, ms(80));
        game.start(async move |cx| {
            cx.seconds(ms(20)).await;
            cx.with(|world| world.insert_one(owner, TimeScale(scale))).unwrap();
            cx.start_on(owner, async |_| {});
            cx.expiry::<()>(owner).await.unwrap();
            note(format!("{:?}", cx.elapsed()));
        });
        game.ticks(4, ms(100));
        assert_eq!(timeline(), expected, "at scale {scale}");
    }
}

#[test]
fn t1_a_change_of_clock_in_mid_tick_does_not_delay_a_zero_span_or_a_count() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(2.0),));
    let mut made = game.start_on(owner, async |cx| [cx.seconds(0.0), cx.game_frames(1)]);
    let [zero, counted]: [Wait; 2] = made.try_take().unwrap().unwrap();
    game.start(|_| after(zero, "zero"));
    game.start(|_| after(counted, "counted"));
    game.queue(async move |cx| cx.with(|world| world.despawn(owner)));
    game.frames(2);
    assert_eq!(timeline(), ["zero @1", "counted @1"]);
}

#[test]
fn t1_a_successor_with_the_same_handle_and_scale_gets_a_clock() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(2.0),));
    game.start_on(owner, |cx| cx.seconds(HOUR));
    game.frames(2);
    game.world.clear();
    let heir = game.world.spawn((TimeScale(2.0),));
    assert_eq!(heir, owner);
    // This puts it in the same archetype, but reads no scale.
    game.start(move |cx| cx.despawned(heir));
    let timer = game.timer::<()>(heir, 1.0);
    game.tick(ms(100));
    assert_eq!(game.remaining(&timer), ms(800));
}

#[test]
fn t1_scales_stay_with_their_entities_when_the_world_is_reshuffled() {
    let mut game = Game::new();
    let [first, second, third] = [(); 3].map(|()| game.world.spawn((TimeScale(0.0),)));
    for (owner, label) in [(first, "first"), (second, "second"), (third, "third")] {
        game.start_on(owner, move |cx| after(cx.seconds(0.1), label));
    }
    game.frames(10);
    game.world.remove_one::<TimeScale>(first).unwrap();
    game.frames(10);
    game.world.insert_one(third, "another archetype").unwrap();
    game.frames(10);
    game.world.remove_one::<TimeScale>(third).unwrap();
    game.frames(10);
    assert_eq!(timeline(), ["first @16", "third @36"]);
}

#[test]
fn t1_an_entity_does_not_inherit_the_clock_of_the_last_one_with_its_index() {
    let mut game = Game::new();
    let frozen = game.world.spawn((TimeScale(0.0),));
    game.start_on(frozen, |cx| linger(cx, "frozen"));
    game.tick(ms(100));
    game.despawn(frozen);
    let heir = game.entity();
    assert_eq!(heir.id(), frozen.id());
    game.start_on(heir, async |cx| {
        cx.seconds(ms(150)).await;
        note_time(cx, "heir");
    });
    game.ticks(3, ms(100));
    assert_eq!(timeline(), ["drop frozen @1", "heir 250ms @3"]);
}

#[test]
fn t1_a_wait_that_outlives_its_owner_spends_the_rest_on_game_time() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(0.5),));
    let mut made = game.start_on(owner, async |cx| [cx.seconds(1.0), cx.game_frames(15)]);
    let [timed, counted]: [Wait; 2] = made.try_take().unwrap().unwrap();
    game.start(|_| after(timed, "timed"));
    game.start(|_| after(counted, "counted"));
    game.ticks(10, ms(100));
    set_scale(&mut game, owner, 0.0);
    game.ticks(10, ms(100));
    game.despawn(owner);
    game.world.spawn((TimeScale(0.0),));
    game.ticks(10, ms(100));
    assert_eq!(timeline(), ["timed @25", "counted @25"]);
}

#[test]
fn t3_a_chain_on_an_entitys_clock_does_not_drift() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(2.7),));
    game.start_on(owner, async |cx| {
        for _ in 0..1000 {
            cx.seconds(ms(1)).await;
        }
        note_time(cx, "end");
    });
    game.frames(30);
    assert_eq!(timeline(), ["end 1s @23"]);
}

#[test]
fn t5_zero_and_endless_spans_hold_on_an_entitys_clock() {
    let mut game = Game::new();
    game.tick(1.0);
    let owner = game.world.spawn((TimeScale(0.0),));
    game.start_on(owner, async |cx| {
        loop {
            after(cx.seconds(0.0), "zero").await;
        }
    });
    game.start_on(owner, |cx| after(cx.seconds(f64::INFINITY), "endless"));
    game.frames(2);
    set_scale(&mut game, owner, f32::MAX);
    game.frames(2);
    assert_eq!(timeline(), ["zero @4", "zero @5"]);
}

#[test]
fn t5_an_invalid_time_scale_counts_as_one_and_names_its_entity() {
    for scale in [f32::NAN, -1.0, f32::INFINITY] {
        let mut game = Game::new();
        let owner = game.world.spawn((TimeScale(0.0),));
        game.start_on(owner, |cx| after(cx.seconds(0.1), "due"));
        game.frames(1);
        set_scale(&mut game, owner, scale);
        game.frames(10);
        assert_eq!(timeline(), ["due @7"]);
        let problems: Vec<_> =
            game.take_problems().iter().map(|it| (it.kind, it.entity, it.count)).collect();
        assert_eq!(problems, [(ProblemKind::InvalidScaleComponent, Some(owner), 1)]);
        assert_eq!(logged().len(), 1);
    }
}

#[test]
fn t6_a_frozen_entity_counts_no_game_frames() {
    let mut game = Game::new();
    let owner = game.entity();
    game.start_on(owner, |cx| after(cx.game_frames(5), "own"));
    game.start_on(owner, |cx| after(cx.on(Clock::Game).game_frames(5), "game"));
    game.start_on(owner, |cx| after(cx.frames(5), "ticks"));
    game.frames(2);
    set_scale(&mut game, owner, 0.0);
    game.frames(4);
    game.start_on(owner, |cx| after(cx.game_frames(1), "made while frozen"));
    game.frames(4);
    set_scale(&mut game, owner, 0.01);
    game.frames(1);
    set_scale(&mut game, owner, 3.0);
    game.frames(4);
    assert_eq!(timeline(), ["game @5", "ticks @5", "made while frozen @11", "own @13"]);
}
