//! T1 and T6: a guard, a scale or a pause takes effect at its moment.

use std::time::Duration;

use hecs::Entity;
use hecs_wait::{Clock, Ctx, ProblemKind, TimeScale};

use crate::support::*;

const RATES: [u32; 5] = [1, 7, 30, 60, 144];

struct Fuse;

fn note_real(cx: Ctx, label: &str) {
    note_time(cx.on(Clock::Real), label);
}

/// Plays two seconds at each frame rate, in which an entity waits one second and `disturb` acts.
fn assert_wait_ends_at(expected: &str, disturb: impl Fn(&mut Game, Entity)) {
    for rate in RATES {
        let mut game = Game::new();
        let victim = game.entity();
        let _fuse = game.timer::<Fuse>(victim, 1.0);
        game.on_expiry::<Fuse>(|_, commands, _| {
            note(format!("timer {:?}", commands.elapsed(Clock::Real)))
        });
        game.start_on(victim, async |cx| {
            cx.seconds(1.0).await;
            note_real(cx, "wait");
        });
        game.start_on(victim, async |cx| {
            cx.tween(1.0, |_, _| {}).await;
            note_real(cx, "tween");
        });
        disturb(&mut game, victim);
        game.ticks(2 * rate, 1.0 / f64::from(rate));
        assert_eq!(
            notes(),
            ["timer", "wait", "tween"].map(|it| format!("{it} {expected}")),
            "{rate} Hz"
        );
    }
}

fn at<F: Future<Output = ()> + 'static>(
    game: &mut Game,
    millis: u64,
    act: impl FnOnce(Ctx) -> F + 'static,
) {
    game.start(async move |cx| {
        cx.seconds_realtime(ms(millis)).await;
        act(cx).await;
    });
}

#[test]
fn t1_a_stun_lasts_its_span_at_any_frame_rate() {
    for (span, expected) in [(500, "1.5s"), (4, "1.004s")] {
        assert_wait_ends_at(expected, |game, it| {
            at(game, 210, move |cx| cx.scale_time_on(it, 0.0).lasting(ms(span)))
        });
    }
}

#[test]
fn t1_a_queued_stun_begins_with_the_frame() {
    assert_wait_ends_at("1.6s", |game, it| {
        game.queue(move |cx| cx.scale_time_on(it, 0.0).lasting(0.6));
    });
}

#[test]
fn t1_a_hit_stop_or_a_pause_lasts_its_span() {
    assert_wait_ends_at("1.08s", |game, _| at(game, 310, |cx| cx.scale_time(0.0).lasting(0.08)));
    assert_wait_ends_at("1.08s", |game, _| at(game, 310, |cx| cx.pause().lasting(0.08)));
}

#[test]
fn t1_the_setters_act_at_their_moment() {
    assert_wait_ends_at("700ms", |game, _| {
        at(game, 100, async |cx| cx.commands().set_paused(true));
        at(game, 400, async |cx| cx.commands().set_paused(false));
        at(game, 500, async |cx| cx.commands().set_time_scale(4.0));
    });
}

#[test]
fn t1_haste_brings_a_wait_into_the_frame() {
    assert_wait_ends_at("300ms", |game, it| {
        at(game, 200, move |cx| cx.scale_time_on(it, 8.0).lasting(1.0))
    });
}

#[test]
fn t1_many_guards_on_one_entity_in_one_frame_each_count() {
    assert_wait_ends_at("1.1s", |game, it| {
        (0..100).for_each(|n| at(game, 2 * n, move |cx| cx.scale_time_on(it, 0.0).lasting(ms(1))));
    });
}

#[test]
fn t2_a_crowd_of_factors_multiplies_as_a_few_do() {
    let mut game = Game::new();
    let mut guards = Vec::from_iter(
        [0.5, 2.0, 3.0, 1.0 / 3.0].repeat(100).into_iter().map(|it| game.scale_time(it)),
    );
    guards.push(game.scale_time(0.25));
    game.tick(1.0);
    assert!((game.dt(Clock::Game) - 0.25).abs() < 1e-5);
    guards.drain(..400);
    game.tick(1.0);
    assert_eq!(game.dt(Clock::Game), 0.25);
}

#[test]
fn t1_a_guard_multiplies_the_scale_that_was_last_read() {
    let mut game = Game::new();
    let hasted = game.world.spawn((TimeScale(2.0),));
    at(&mut game, 500, move |cx| cx.scale_time_on(hasted, 0.25).lasting(0.25));
    game.tick(1.0);
    assert_eq!(game.dt_on(hasted), 1.625);
}

#[test]
fn t1_a_guard_on_a_stale_handle_leaves_the_entity_with_its_id_alone() {
    let mut game = Game::new();
    let stale = game.entity();
    game.despawn(stale);
    let hasted = game.world.spawn((TimeScale(2.0),));
    at(&mut game, 500, move |cx| cx.scale_time_on(stale, 0.0).lasting(1.0));
    for _ in 0..2 {
        game.tick(1.0);
        assert_eq!((hasted.id(), game.dt_on(hasted)), (stale.id(), 2.0));
    }
}

#[test]
fn o1_waits_on_different_clocks_keep_the_order_of_their_moments() {
    let mut game = Game::new();
    game.start(|cx| after(cx.seconds(0.3), "game"));
    game.start(|cx| after(cx.seconds(0.9), "next frame"));
    game.start(|cx| after(cx.seconds_realtime(0.4), "real"));
    at(&mut game, 100, |cx| cx.scale_time(0.0).lasting(0.2));
    game.ticks(2, 1.0);
    assert_eq!(timeline(), ["real @1", "game @1", "next frame @2"]);
}

#[test]
fn t1_a_wait_that_ties_with_a_stop_still_ends() {
    let mut game = Game::new();
    let victim = game.entity();
    at(&mut game, 500, move |cx| cx.scale_time_on(victim, 0.0).lasting(9.0));
    at(&mut game, 500, |cx| cx.pause().lasting(9.0));
    game.start_on(victim, |cx| after(cx.seconds(0.5), "tie"));
    game.tick(1.0);
    assert_eq!(notes(), ["tie"]);
}

#[test]
fn t1_dt_is_what_the_clock_moves_in_the_whole_frame() {
    let mut game = Game::new();
    let victim = game.entity();
    at(&mut game, 250, async move |cx| {
        let slow = cx.scale_time(0.5);
        note(cx.dt());
        cx.scale_time_on(victim, 0.0).lasting(0.125).await;
        drop(slow);
    });
    game.tick(1.0);
    assert_eq!(notes(), ["0.625"]);
    assert_eq!((game.dt(Clock::Game), game.dt_on(victim)), (0.875, 0.75));
}

#[test]
fn t2_a_change_in_the_allowance_shows_in_the_next_frame() {
    let mut game = Game::new();
    let victim = game.entity();
    game.start(async move |cx| {
        cx.seconds(Duration::from_micros(1_000_020)).await;
        let _stun = cx.scale_time_on(victim, 0.0);
        cx.seconds(Duration::from_micros(10)).await;
        cx.pause().lasting(9.0).await;
    });
    let steps = [(); 3].map(|()| {
        game.tick(1.0);
        (game.dt(Clock::Game), game.dt_on(victim))
    });
    assert_eq!(steps, [(1.0, 1.0), (30e-6, 20e-6), (0.0, 0.0)]);
}

#[test]
fn t6_a_tick_counts_if_its_clock_moved_at_all() {
    for is_global in [false, true] {
        let mut game = Game::new();
        let victim = game.entity();
        game.start_on(victim, async |cx| {
            loop {
                after(cx.game_frames(1), "moved").await
            }
        });
        game.queue(async move |cx| {
            let stop =
                || if is_global { cx.scale_time(0.0) } else { cx.scale_time_on(victim, 0.0) };
            stop().lasting(1.5).await;
            cx.seconds_realtime(1.0).await;
            stop().lasting(1.5).await;
        });
        game.ticks(5, 1.0);
        assert_eq!(timeline(), ["moved @2", "moved @3", "moved @5"]);
    }
}

#[test]
fn t6_a_stop_for_n_frames_gives_n_steps_of_zero_wherever_it_begins() {
    type Stop = fn(Ctx, Entity) -> hecs_wait::TimeGuard;
    let stops: [Stop; 3] =
        [|cx, it| cx.scale_time_on(it, 0.0), |cx, _| cx.scale_time(0.0), |cx, _| cx.pause()];
    let beginnings = ["outside", "step 1", "inside", "end", "allowance", "step 3"];
    for (stop, beginning) in stops.into_iter().flat_map(|stop| beginnings.map(|it| (stop, it))) {
        for n in 0..4 {
            let mut game = Game::new();
            let victim = game.entity();
            let body = async move |cx: Ctx| {
                match beginning {
                    "inside" => cx.seconds(0.5).await,
                    "end" => cx.seconds(1.0).await,
                    "allowance" => cx.seconds(1.000_01).await,
                    "step 3" => cx.next_frame().await,
                    _ => {}
                }
                stop(cx, victim).lasting_frames(n).await;
            };
            let held = if beginning == "step 1" { game.queue(body) } else { game.start(body) };
            let steps = [(); 7].map(|()| {
                game.tick(1.0);
                game.dt_on(victim)
            });
            let zeros = steps.iter().filter(|&&step| step == 0.0).count();
            assert_eq!((zeros, held.is_finished()), (n as usize, true), "{beginning}: {steps:?}");
        }
    }
}

#[test]
fn t2_a_loop_goes_on_at_once_after_a_frame_under_a_huge_guard() {
    for (is_global, ends_between_ticks) in
        [(false, false), (false, true), (true, false), (true, true)]
    {
        let mut game = Game::new();
        let owner = game.entity();
        game.start_on(owner, async |cx| {
            loop {
                cx.seconds(0.25).await;
                note("beat");
            }
        });
        let guard = if is_global { game.scale_time(1e6) } else { game.scale_time_on(owner, 1e6) };
        if ends_between_ticks {
            game.tick(ms(1));
            drop(guard);
        } else {
            game.queue(|_| guard.lasting_frames(1));
            game.tick(ms(1));
        }
        assert!(notes().len() >= 4_000);
        game.ticks(10, ms(100));
        assert!((3..=4).contains(&notes().len()), "{is_global} {ends_between_ticks}");
    }
}

#[test]
fn t2_a_clock_that_reaches_the_end_of_time_is_reported() {
    let mut game = Game::new();
    let entity = game.entity();
    game.queue(move |cx| cx.scale_time_on(entity, 1e9).lasting(10.0));
    let found = |game: &mut Game| {
        Vec::from_iter(game.take_problems().iter().map(|it| (it.kind, it.entity)))
    };
    game.ticks(11, 1.0);
    assert_eq!(found(&mut game), [(ProblemKind::EndOfTime, Some(entity))]);
    game.tick(Duration::MAX);
    assert_eq!(found(&mut game), [(ProblemKind::EndOfTime, None)]);
    game.tick(1.0);
    assert_eq!(found(&mut game), []);
}

#[test]
fn w3_a_tween_that_is_put_at_its_end_under_a_stun_ends_with_the_stun() {
    for rate in RATES {
        let mut game = Game::new();
        let owner = game.entity();
        game.start(async move |cx| {
            let tween = cx.tween(5.0, |_, _| {}).start_on(owner);
            cx.seconds(ms(210)).await;
            cx.start(move |cx| cx.scale_time_on(owner, 0.0).lasting(ms(500)));
            cx.seconds(ms(100)).await;
            tween.seek(1.0);
            tween.await.unwrap();
            note(format!("{}", cx.elapsed().as_micros()));
        });
        game.ticks(2 * rate, 1.0 / f64::from(rate));
        assert_eq!(notes(), ["710000"], "{rate} Hz");
    }
}
