//! `Timer` components.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::{Lifetime, ProblemKind, TimeScale, Timer};

use crate::support::*;

struct Fuse;
struct Pulse;

fn with_fuse(game: &mut Game, span: u64) -> Entity {
    let entity = game.entity();
    let fuse = game.timer::<Fuse>(entity, ms(span));
    game.world.insert_one(entity, fuse).unwrap();
    entity
}

/// Runs one tick and lists the timers that fell due in it.
fn tick<K: 'static>(game: &mut Game, dt: u64) -> Vec<Entity> {
    game.tick(ms(dt));
    game.expired::<K>().collect()
}

#[test]
fn t7_expired_lists_by_deadline_and_then_by_creation() {
    let mut game = Game::new();
    let [a, b, c, later] = [30, 10, 10, 60].map(|span| with_fuse(&mut game, span));
    assert_eq!(game.expired::<Fuse>().count(), 0);
    assert_eq!(tick::<Fuse>(&mut game, 50), [b, c, a]);
    assert_eq!(tick::<Fuse>(&mut game, 50), [later]);
    assert_eq!(tick::<Fuse>(&mut game, 50), []);
}

#[test]
fn t7_expired_is_not_consumed_by_reading_or_by_other_phases() {
    let mut game = Game::new();
    let bomb = with_fuse(&mut game, 10);
    assert_eq!(tick::<Fuse>(&mut game, 10), [bomb]);
    game.physics_tick(FRAME);
    game.late_tick();
    assert_eq!(game.expired::<Fuse>().collect::<Vec<_>>(), [bomb]);
}

#[test]
fn t7_an_iterator_ends_at_the_next_tick() {
    let mut game = Game::new();
    let [first, ..] = [10, 10, 20, 20].map(|span| with_fuse(&mut game, span));
    game.tick(ms(10));
    let mut expired = game.expired::<Fuse>();
    assert_eq!(expired.next(), Some(first));
    game.tick(ms(10));
    assert_eq!(expired.next(), None);
}

#[test]
fn t7_each_marker_has_its_own_list() {
    let mut game = Game::new();
    let both = with_fuse(&mut game, 20);
    let _pulse = game.timer::<Pulse>(both, ms(10));
    assert_eq!((tick::<Fuse>(&mut game, 10).len(), game.expired::<Pulse>().count()), (0, 1));
    assert_eq!((tick::<Fuse>(&mut game, 10).len(), game.expired::<Pulse>().count()), (1, 0));
}

#[test]
fn t7_the_loop_may_use_the_scheduler_and_skips_timers_that_it_drops() {
    let mut game = Game::new();
    let [first, destroyed, last] = [1, 2, 3].map(|span| with_fuse(&mut game, span));
    game.tick(ms(10));
    let mut seen = Vec::new();
    for bomb in game.expired::<Fuse>() {
        seen.push(bomb);
        game.world.despawn(destroyed).ok();
        with_fuse(&mut game, 1);
        game.start_on(bomb, async |_| note("explodes"));
    }
    assert_eq!((seen, notes().len()), (vec![first, last], 2));
    assert_eq!(tick::<Fuse>(&mut game, 10).len(), 2);
}

#[test]
fn t7_a_repeating_timer_is_listed_once_a_period_with_no_backlog() {
    let mut game = Game::new();
    let entity = game.entity();
    let _pulse = game.repeating::<Pulse>(entity, 0.004);
    assert_eq!([100; 10].map(|dt| tick::<Pulse>(&mut game, dt).len()), [25; 10]);
    assert_eq!([1; 8].map(|dt| tick::<Pulse>(&mut game, dt).len()), [0, 0, 0, 1, 0, 0, 0, 1]);
}

#[test]
fn t7_a_zero_period_fires_once_a_frame() {
    for period in [0.0, -1.0, f64::NAN] {
        let mut game = Game::new();
        let entity = game.entity();
        let _pulse = game.repeating::<Pulse>(entity, period);
        assert_eq!([16; 10].map(|dt| tick::<Pulse>(&mut game, dt).len()), [1; 10]);
        let problems: Vec<_> = game.take_problems().iter().map(|it| (it.kind, it.count)).collect();
        assert_eq!(problems, Vec::from_iter(period.is_nan().then_some((ProblemKind::NanSpan, 1))));
    }
}

#[test]
fn t7_a_repeating_timer_does_bounded_work_in_a_huge_tick() {
    let mut game = Game::new();
    let entity = game.entity();
    let _pulse = game.repeating::<Pulse>(entity, 0.1);
    game.set_max_turns(256);
    assert_eq!([3_600_000, 250].map(|dt| tick::<Pulse>(&mut game, dt).len()), [257, 2]);
    game.set_max_delta(0.25);
    assert_eq!(tick::<Pulse>(&mut game, 3_600_000).len(), 3);
}

#[test]
fn t7_a_repeating_timer_keeps_its_place_in_ties_until_it_is_restarted() {
    let mut game = Game::new();
    let [fast, slow] = [(); 2].map(|()| game.entity());
    let fast_timer = game.repeating::<Pulse>(fast, ms(10));
    let _slow_timer = game.repeating::<Pulse>(slow, ms(20));
    assert_eq!(tick::<Pulse>(&mut game, 40), [fast, fast, slow, fast, fast, slow]);
    game.restart(&fast_timer);
    assert_eq!(tick::<Pulse>(&mut game, 20), [fast, slow, fast]);
}

#[test]
fn t7_timers_and_waits_take_turns_in_one_order() {
    let mut game = Game::new();
    let look = async |cx: hecs_wait::Ctx| {
        cx.seconds(ms(10)).await;
        note(cx.commands().expired::<Fuse>().count());
    };
    game.start(look);
    with_fuse(&mut game, 10);
    game.start(look);
    game.frames(1);
    assert_eq!(notes(), ["0", "1"]);
}

#[test]
fn a_timer_tells_its_progress() {
    let mut game = Game::new();
    game.tick(1.0);
    let entity = game.entity();
    let (once, repeating) =
        (game.timer::<Fuse>(entity, ms(400)), game.repeating::<Fuse>(entity, ms(400)));
    let progress = |game: &Game, timer: &Timer<Fuse>| {
        (game.remaining(timer).as_millis(), game.fraction(timer), game.is_finished(timer))
    };
    assert_eq!(progress(&game, &once), (400, 0.0, false));
    game.tick(ms(100));
    assert_eq!(progress(&game, &once), (300, 0.25, false));
    game.tick(ms(500));
    assert_eq!(progress(&game, &once), (0, 1.0, true));
    assert_eq!(progress(&game, &repeating), (200, 0.5, false));
    assert_eq!(game.stats().waits, 1);
}

#[test]
fn t5_zero_and_endless_timers_tell_their_progress_without_nan() {
    let mut game = Game::new();
    let entity = game.entity();
    let (zero, endless) = (game.timer::<Fuse>(entity, 0.0), game.timer::<Fuse>(entity, 1e30));
    assert_eq!((game.remaining(&zero), game.fraction(&zero)), (Duration::ZERO, 1.0));
    assert!(!game.is_finished(&zero));
    game.tick(HOUR);
    assert!(game.is_finished(&zero));
    assert_eq!((game.remaining(&endless), game.fraction(&endless)), (Duration::MAX, 0.0));
}

#[test]
fn a_restart_counts_from_now_finished_or_not() {
    let mut game = Game::new();
    let entity = game.entity();
    let fuse = game.timer::<Fuse>(entity, ms(20));
    game.tick(ms(10));
    game.restart(&fuse);
    assert_eq!([10; 3].map(|dt| tick::<Fuse>(&mut game, dt).len()), [0, 1, 0]);
    game.restart_with(&fuse, ms(30));
    assert_eq!([10; 3].map(|dt| tick::<Fuse>(&mut game, dt).len()), [0, 0, 1]);
    game.restart(&fuse);
    assert_eq!((game.remaining(&fuse), game.stats().waits), (ms(30), 1));
}

#[test]
fn a_restart_just_before_the_deadline_in_the_same_tick_prevents_the_expiry() {
    let mut game = Game::new();
    let bomb = with_fuse(&mut game, 30);
    game.start_on(bomb, async |cx| {
        cx.seconds(ms(25)).await;
        cx.with_owner(|fuse: &Timer<Fuse>| {
            note(format!("{:?}", cx.commands().remaining(fuse)));
            cx.commands().restart(fuse);
        });
    });
    assert_eq!([50, 4, 1].map(|dt| tick::<Fuse>(&mut game, dt).len()), [0, 0, 1]);
    assert_eq!(notes(), ["5ms"]);
}

#[test]
fn t1_a_timer_runs_on_its_entitys_clock() {
    let mut game = Game::new();
    let hasted = game.world.spawn((TimeScale(2.0),));
    let pulse = game.repeating::<Pulse>(hasted, ms(100));
    assert_eq!(tick::<Pulse>(&mut game, 120).len(), 2);
    game.set_paused(true);
    assert_eq!((tick::<Pulse>(&mut game, 999).len(), game.remaining(&pulse)), (0, ms(60)));
    game.set_paused(false);
    game.world.remove_one::<TimeScale>(hasted).unwrap();
    assert_eq!([59, 1].map(|dt| tick::<Pulse>(&mut game, dt).len()), [0, 1]);
}

#[test]
fn t1_a_timer_of_an_earlier_entity_ignores_the_scale_of_the_next_with_its_index() {
    let mut game = Game::new();
    let gone = game.entity();
    let kept = game.timer::<Fuse>(gone, ms(100));
    game.despawn(gone);
    game.world.spawn((TimeScale(0.0),));
    game.tick(ms(30));
    assert_eq!(game.remaining(&kept), ms(70));
}

#[test]
fn e1_a_timer_that_is_dropped_or_replaced_never_expires() {
    let endings: [fn(&mut Game, Entity); 4] = [
        Game::despawn,
        |game, _| game.world.clear(),
        |game, bomb| drop(game.world.remove_one::<Timer<Fuse>>(bomb)),
        |game, bomb| game.world.insert_one(bomb, game.scheduler.timer::<Fuse>(bomb, HOUR)).unwrap(),
    ];
    for (end, waits_left) in endings.into_iter().zip([0, 0, 0, 1]) {
        let mut game = Game::new();
        let bomb = with_fuse(&mut game, 10);
        end(&mut game, bomb);
        game.entity();
        assert_eq!(tick::<Fuse>(&mut game, 20), []);
        assert_eq!(game.stats().waits, waits_left);
    }
}

#[test]
fn e1_a_timer_whose_entity_was_moved_out_stops_at_its_expiry() {
    let (mut game, mut elsewhere) = (Game::new(), World::new());
    let moved = game.entity();
    game.world.insert_one(moved, game.scheduler.repeating::<Pulse>(moved, ms(10))).unwrap();
    game.start_on(moved, |cx| linger(cx, "sequence"));
    elsewhere.spawn(game.world.take(moved).unwrap());
    assert_eq!(tick::<Pulse>(&mut game, 30), []);
    assert_eq!(notes(), ["drop sequence"]);
    assert_eq!(game.counts(), (0, 0));
}

#[test]
fn a_lifetime_despawns_its_entity_at_its_moment() {
    let mut game = Game::new();
    let spark = game.scheduler.spawn_for(&mut game.world, (NoteOnDrop("component"),), ms(20));
    game.start_on(spark, async |cx| {
        let _witness = NoteOnDrop("sequence");
        after(cx.seconds(ms(19)), "just before").await;
        after(cx.seconds(ms(2)), "just after").await;
    });
    game.start(|cx| after(cx.seconds(ms(20)), "next wait"));
    game.tick(ms(50));
    assert_eq!(notes(), ["just before", "drop component", "drop sequence", "next wait"]);
    assert_eq!((game.world.len(), game.counts()), (0, (0, 0)));
}

#[test]
fn a_batch_of_lifetimes_ends_as_single_ones_do() {
    let spark = |(name, span, scale)| ((NoteOnDrop(name), TimeScale(scale)), ms(span));
    let sparks = [("slow", 10, 0.5), ("tie", 20, 1.0), ("fast", 20, 2.0), ("zero", 0, 1.0)];
    for is_batch in [false, true] {
        let mut game = Game::new();
        if is_batch {
            game.scheduler.spawn_batch_for(&mut game.world, sparks.map(spark));
        } else {
            for (components, span) in sparks.map(spark) {
                game.scheduler.spawn_for(&mut game.world, components, span);
            }
        }
        assert_eq!(game.world.query_mut::<&Timer<Lifetime>>().into_iter().count(), 4);
        game.tick(ms(50));
        assert_eq!(notes(), ["drop zero", "drop fast", "drop slow", "drop tie"]);
        assert_eq!((game.world.len(), game.counts()), (0, (0, 0)));
    }
}

#[test]
fn a_batch_reports_a_nan_span_and_its_iterator_may_use_the_scheduler() {
    let mut game = Game::new();
    let spans = [f32::NAN, 1.0].into_iter().inspect(|_| drop(game.scheduler.queue(async |_| {})));
    game.scheduler.spawn_batch_for(&mut game.world, spans.map(|span| ((), span)));
    game.tick(ms(1));
    assert_eq!(game.world.len(), 1);
    let kinds: Vec<_> = game.take_problems().iter().map(|problem| problem.kind).collect();
    assert_eq!(kinds, [ProblemKind::NanSpan]);
}

#[test]
fn a_lifetime_counts_from_the_spawners_moment_and_can_be_added_later() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.seconds(ms(15)).await;
        cx.spawn_for((NoteOnDrop("spawned"),), ms(15));
    });
    let old = game.world.spawn((NoteOnDrop("old"),));
    game.world.insert_one(old, game.scheduler.timer::<Lifetime>(old, ms(40))).unwrap();
    game.ticks(5, ms(10));
    assert_eq!(timeline(), ["drop spawned @3", "drop old @4"]);
}

#[test]
fn a_batchs_lifetime_replaces_one_in_the_tuple() {
    let mut game = Game::new();
    let other = game.entity();
    let sparks = [((1_u32, game.timer::<Lifetime>(other, 0.5)), 2.0)];
    game.scheduler.spawn_batch_for(&mut game.world, sparks);
    game.tick(1.0);
    assert_eq!((game.world.len(), game.stats().waits), (2, 1));
    game.tick(1.0);
    assert!(game.world.len() == 1 && game.world.contains(other));
}
