//! Slow motion, hit-stop, slows and stuns.

use hecs_wait::{Clock, ProblemKind, TimeScale};

use crate::support::*;

/// How many milliseconds of game time a tick of 400 ms gives.
fn game_step(game: &mut Game) -> u128 {
    let before = game.elapsed(Clock::Game);
    game.tick(ms(400));
    (game.elapsed(Clock::Game) - before).as_millis()
}

#[test]
fn t1_guards_multiply_and_undo_themselves_in_any_order() {
    let mut game = Game::new();
    game.set_time_scale(2.0);
    let [half, quarter, triple] = [0.5, 0.25, 3.0].map(|factor| game.scale_time(factor));
    assert_eq!(game_step(&mut game), 300);
    drop(quarter);
    assert_eq!(game_step(&mut game), 1200);
    drop(half);
    assert_eq!(game_step(&mut game), 2400);
    drop(triple);
    assert_eq!(game_step(&mut game), 800);
    assert_eq!(game.elapsed(Clock::Unscaled), ms(1600));
}

#[test]
fn t1_a_zero_guard_stops_time_however_large_the_others() {
    let mut game = Game::new();
    let _huge = [f32::MAX; 12].map(|factor| game.scale_time(factor));
    let _stop = game.scale_time(0.0);
    assert_eq!(game_step(&mut game), 0);
}

#[test]
fn t1_overlapping_hit_stops_freeze_until_the_last_ends() {
    let mut game = Game::new();
    game.start(|cx| after(cx.scale_time(0.0).lasting(ms(60)), "first ends"));
    game.start(|cx| after(cx.game_frames(1), "time moves"));
    game.ticks(4, ms(10));
    game.start(|cx| after(cx.scale_time(0.0).lasting(ms(60)), "second ends"));
    game.ticks(8, ms(10));
    assert_eq!(timeline(), ["first ends @6", "second ends @10", "time moves @11"]);
}

#[test]
fn t1_a_hit_stop_pauses_with_the_game() {
    let mut game = Game::new();
    game.start(|cx| after(cx.scale_time(0.0).lasting(0.1), "over"));
    game.set_paused(true);
    game.frames(10);
    game.set_paused(false);
    game.frames(10);
    assert_eq!(timeline(), ["over @16"]);
}

#[test]
fn t1_a_slow_or_stun_lasts_its_game_time_and_pauses_with_the_game() {
    for (factor, attack) in [(0.5, "attack @190"), (0.0, "attack @220")] {
        let mut game = Game::new();
        let (victim, bystander) = (game.entity(), game.entity());
        game.start_on(victim, |cx| after(cx.seconds(1.0), "attack"));
        game.start_on(bystander, |cx| after(cx.seconds(1.0), "bystander"));
        game.start_on(victim, move |cx| {
            after(cx.scale_time_on(victim, factor).lasting(1.0), "over")
        });
        game.frames(30);
        game.set_paused(true);
        game.frames(100);
        game.set_paused(false);
        game.frames(100);
        assert_eq!(timeline(), ["bystander @160", "over @160", attack]);
    }
}

#[test]
fn t1_an_entitys_guards_multiply_its_time_scale() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(4.0),));
    game.start_on(owner, async |cx| {
        loop {
            cx.next_frame().await;
            note(cx.dt());
        }
    });
    let (half, quarter) = (game.scale_time_on(owner, 0.5), game.scale_time_on(owner, 0.25));
    game.tick(1.0);
    drop(half);
    game.tick(1.0);
    drop(quarter);
    game.tick(1.0);
    assert_eq!(notes(), ["0.5", "1", "4"]);
}

#[test]
fn t1_a_guard_scales_the_timers_of_an_entity_without_sequences() {
    let mut game = Game::new();
    let bomb = game.entity();
    let fuse = game.timer::<()>(bomb, ms(1000));
    let slow = game.scale_time_on(bomb, 0.25);
    game.tick(ms(400));
    assert_eq!(game.remaining(&fuse), ms(900));
    drop(slow);
    game.tick(ms(400));
    assert_eq!(game.remaining(&fuse), ms(500));
}

#[test]
fn e1_time_resumes_when_the_owner_of_a_hit_stop_dies() {
    let mut game = Game::new();
    let attacker = game.entity();
    game.start_on(attacker, |cx| cx.scale_time(0.0).lasting(HOUR));
    assert_eq!(game_step(&mut game), 0);
    game.despawn(attacker);
    assert_eq!(game_step(&mut game), 400);
}

#[test]
fn e1_a_guard_does_not_slow_whoever_gets_its_entitys_handle_next() {
    let mut game = Game::new();
    let victim = game.entity();
    game.start_on(victim, async |_| {});
    let stun = game.scale_time_on(victim, 0.0);
    game.frames(1);
    game.world.clear();
    assert_eq!(game.entity(), victim);
    let timer = game.timer::<()>(victim, ms(1000));
    game.tick(ms(100));
    assert_eq!(game.remaining(&timer), ms(900));
    let _slow = game.scale_time_on(victim, 0.5);
    drop(stun);
    game.tick(ms(100));
    assert_eq!(game.remaining(&timer), ms(850));
}

#[test]
fn e1_a_guard_on_an_entity_that_never_had_a_sequence_ends_with_it_too() {
    let mut game = Game::new();
    let victim = game.entity();
    let _stun = game.scale_time_on(victim, 0.0);
    game.frames(1);
    game.world.clear();
    assert_eq!(game.entity(), victim);
    game.start_on(victim, |cx| after(cx.seconds(0.1), "due"));
    game.frames(10);
    assert_eq!(timeline(), ["due @7"]);
}

#[test]
fn t5_an_invalid_factor_is_refused_and_reported() {
    for factor in [f32::NAN, -0.5, f32::INFINITY] {
        let mut game = Game::new();
        let entity = game.entity();
        let timer = game.timer::<()>(entity, ms(1000));
        let _guards = (game.scale_time(factor), game.scale_time_on(entity, factor));
        assert_eq!((game_step(&mut game), game.remaining(&timer)), (400, ms(600)));
        let problems = game.take_problems();
        let calls: Vec<_> = problems.iter().map(|it| call_at(it.location.unwrap())).collect();
        assert_eq!(calls, ["scale_time", "scale_time_on"]);
        assert!(problems.iter().all(|it| it.kind == ProblemKind::InvalidScale));
    }
}

#[test]
fn t1_the_game_is_paused_while_any_guard_or_the_setting_says_so() {
    let mut game = Game::new();
    let [menu, dialogue] = [game.pause(), game.pause()];
    drop(menu);
    game.set_paused(false);
    assert_eq!((game.is_paused(), game_step(&mut game)), (true, 0));
    game.set_paused(true);
    drop(dialogue);
    assert_eq!((game.is_paused(), game_step(&mut game)), (true, 0));
    game.set_paused(false);
    assert_eq!((game.is_paused(), game_step(&mut game)), (false, 400));
}

#[test]
fn t1_a_pause_lasts_in_real_time_and_ends_with_its_sequence() {
    let mut game = Game::new();
    game.start(async |cx| cx.pause().lasting(0.8).await);
    assert_eq!([(); 3].map(|()| game_step(&mut game)), [0, 0, 400]);

    let menu = game.start(async |cx| cx.pause().lasting(HOUR).await);
    menu.cancel();
    assert_eq!(game_step(&mut game), 400);
}

#[test]
fn t1_systems_can_read_the_step_of_every_clock() {
    let mut game = Game::new();
    let (slowed, plain) = (game.world.spawn((TimeScale(0.5),)), game.entity());
    let _slow = game.scale_time_on(slowed, 0.5);
    game.set_max_delta(1.0);
    game.set_time_scale(0.5);
    game.tick(2.0);
    let shared = [Clock::Real, Clock::Unscaled, Clock::Game, Clock::Owner];
    assert_eq!(shared.map(|clock| game.dt(clock)), [2.0, 1.0, 0.5, 0.5]);
    assert_eq!([slowed, plain].map(|entity| game.dt_on(entity)), [0.125, 0.5]);
}
