//! Timers that fall due one after another, with no sequence between them. Most need no more than a
//! despawn or their next period, and the odd one among them must still get all that it is owed.

use std::{cell::RefCell, time::Duration};

use fastrand::Rng;
use hecs::{Entity, EntityBuilder};
use hecs_wait::{Clock, Commands, Lifetime, Signal, TimeScale, Timer};

use crate::support::*;

struct Pulse;

fn pulsing(game: &mut Game, period: Duration) -> Entity {
    let entity = game.entity();
    let timer = game.repeating::<Pulse>(entity, period);
    game.world.insert_one(entity, timer).unwrap();
    entity
}

/// Three entities that pulse every 10 ms, and have done so once.
fn three_pulsing() -> (Game, [Entity; 3]) {
    let mut game = Game::new();
    let entities = [(); 3].map(|()| pulsing(&mut game, ms(10)));
    assert_eq!(pulses(&mut game, 10), entities);
    (game, entities)
}

fn pulses(game: &mut Game, dt: u64) -> Vec<Entity> {
    game.tick(ms(dt));
    game.expired::<Pulse>().collect()
}

fn with_pulse(game: &Game, entity: Entity, control: impl FnOnce(&Timer<Pulse>)) {
    control(&game.world.get::<&Timer<Pulse>>(entity).unwrap());
}

fn spark(game: &mut Game, name: &'static str, span: u64) -> Entity {
    game.scheduler.spawn_for(&mut game.world, (NoteOnDrop(name),), ms(span))
}

fn take(game: &mut Game, entity: Entity) -> EntityBuilder {
    let mut components = EntityBuilder::new();
    components.add_bundle(game.world.take(entity).unwrap());
    components
}

#[test]
fn t7_any_number_of_repeating_timers_is_listed_by_deadline_and_then_by_age() {
    for (count, shortest) in [(30, 1), (400, 20), (3_000, 20), (3_000, 1)] {
        let (mut game, mut rng) = (Game::new(), Rng::with_seed(count));
        let periods: Vec<_> = (0..count).map(|_| rng.u64(shortest..100)).collect();
        let entities: Vec<_> = periods.iter().map(|&it| pulsing(&mut game, ms(it))).collect();
        for frame in 0..20 {
            let due_at = |now: u64| {
                let all = entities.iter().zip(&periods);
                all.filter(move |&(_, &period)| now.is_multiple_of(period)).map(|it| *it.0)
            };
            let expected: Vec<_> = (frame * 16 + 1..=frame * 16 + 16).flat_map(due_at).collect();
            assert_eq!(pulses(&mut game, 16), expected, "{count} timers, frame {frame}");
        }
    }
}

#[test]
fn e1_a_taken_entity_among_repeating_timers_is_not_listed() {
    let (mut game, [first, taken, last]) = three_pulsing();
    let _components = take(&mut game, taken);
    assert_eq!(pulses(&mut game, 10), [first, last]);
    assert_eq!(game.counts(), (0, 2));
}

#[test]
fn t9_one_repeating_timer_among_others_wakes_its_watcher_before_the_next_is_listed() {
    let (mut game, [_, watched, _]) = three_pulsing();
    game.start(async move |cx| {
        cx.expiry::<Pulse>(watched).await.unwrap();
        note(cx.commands().expired::<Pulse>().count());
    });
    assert_eq!(pulses(&mut game, 10).len(), 3);
    assert_eq!(notes(), ["2"]);
}

#[test]
fn t9_a_repeating_timer_with_a_handler_has_its_moment_among_those_with_none() {
    struct Handled;

    let (mut game, [entity, ..]) = three_pulsing();
    let timer = game.repeating::<Handled>(entity, ms(12));
    game.world.insert_one(entity, timer).unwrap();
    game.on_expiry::<Handled>(|_, commands, _| note(commands.elapsed(Clock::Game).as_millis()));
    game.ticks(3, ms(13));
    assert_eq!(notes(), ["22", "34", "46"]);
}

#[test]
fn t8_a_control_holds_for_one_repeating_timer_among_others() {
    let (mut game, [first, changed, last]) = three_pulsing();
    with_pulse(&game, changed, |timer| game.set_remaining(timer, ms(20)));
    assert_eq!(pulses(&mut game, 10), [first, last]);
    assert_eq!(pulses(&mut game, 10), [first, last, changed]);
    with_pulse(&game, changed, |timer| game.set_repeats(timer, 1));
    assert_eq!(pulses(&mut game, 10), [first, last, changed]);
    assert_eq!(pulses(&mut game, 10), [first, last]);
}

#[test]
fn t5_overdue_repeating_timers_count_their_next_period_from_the_start_of_the_frame() {
    let (mut game, entities) = three_pulsing();
    for entity in entities {
        with_pulse(&game, entity, |timer| {
            game.restart_with(timer, ms(500));
            game.set_remaining(timer, 0.0);
        });
    }
    game.tick(ms(1));
    for entity in entities {
        with_pulse(&game, entity, |timer| assert_eq!(game.remaining(timer), ms(499)));
    }
}

#[test]
fn t1_one_repeating_timer_among_others_keeps_to_its_entitys_scale() {
    let (mut game, [first, slow, last]) = three_pulsing();
    game.world.insert_one(slow, TimeScale(0.5)).unwrap();
    for _ in 0..3 {
        assert_eq!(pulses(&mut game, 10), [first, last]);
        assert_eq!(pulses(&mut game, 10), [first, slow, last]);
    }
}

#[test]
fn e1_a_taken_entity_among_lifetimes_is_passed_over() {
    let mut game = Game::new();
    let [_, taken, _] = ["first", "taken", "last"].map(|name| spark(&mut game, name, 10));
    let _components = take(&mut game, taken);
    game.tick(ms(10));
    assert_eq!(notes(), ["drop first", "drop last"]);
    assert_eq!((game.expired::<Lifetime>().count(), game.counts()), (0, (0, 0)));
}

#[test]
fn t7_a_lifetime_that_is_kept_outside_its_entity_outlasts_it_and_is_listed() {
    let mut game = Game::new();
    let entity = game.entity();
    let timer = game.timer::<Lifetime>(entity, ms(10));
    spark(&mut game, "next", 10);
    game.tick(ms(10));
    assert!(game.world.is_empty() && game.is_finished(&timer));
    assert!(game.expired::<Lifetime>().eq([entity]));
}

#[test]
fn e1_a_lifetime_ends_its_entitys_other_timers_before_their_turns() {
    let mut game = Game::new();
    let entity = spark(&mut game, "spark", 10);
    let timer = game.repeating::<Pulse>(entity, ms(10));
    game.world.insert_one(entity, timer).unwrap();
    assert_eq!(pulses(&mut game, 10), []);
    assert_eq!((game.expired::<Lifetime>().count(), game.counts()), (0, (0, 0)));
}

#[test]
fn o1_what_a_lifetimes_destructor_wakes_runs_at_its_moment_and_before_the_next() {
    let (mut game, signal) = (Game::new(), Signal::<()>::new());
    let wait = signal.wait();
    game.start(async |cx| {
        wait.await.unwrap();
        note(cx.elapsed().as_millis());
    });
    game.scheduler.spawn_for(&mut game.world, (OnDrop(move || signal.emit(())),), ms(10));
    spark(&mut game, "next", 10);
    game.tick(ms(50));
    assert_eq!(notes(), ["10", "drop next"]);
    assert_eq!((game.expired::<Lifetime>().count(), game.counts()), (0, (0, 0)));
}

#[test]
fn e4_a_panic_in_a_lifetimes_destructor_does_not_hold_up_the_next() {
    let mut game = Game::new();
    game.scheduler.spawn_for(&mut game.world, (OnDrop(|| panic!("burst")),), ms(10));
    spark(&mut game, "next", 10);
    assert_eq!(panic_message(|| game.tick(ms(50))), "burst");
    assert_eq!(notes(), ["drop next"]);
}

#[test]
fn o1_thousands_of_lifetimes_and_sequences_in_one_tick_keep_their_order() {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(1));
    let spans: Vec<_> = (0..2_000).map(|_| rng.u64(1..=50)).collect();
    for (number, &span) in spans.iter().enumerate() {
        let witness = (OnDrop(move || note(number)),);
        if rng.bool() {
            game.scheduler.spawn_for(&mut game.world, witness, ms(span));
        } else {
            game.scheduler.spawn(&mut game.world, witness, async move |cx| {
                cx.seconds(ms(span)).await;
                cx.despawn_owner();
            });
        }
    }
    game.tick(ms(50));
    let mut expected: Vec<_> = (0..spans.len()).collect();
    expected.sort_by_key(|&number| spans[number]);
    assert!(notes().into_iter().eq(expected.iter().map(usize::to_string)));
    assert_eq!((game.world.len(), game.counts()), (0, (0, 0)));
}

#[test]
fn t9_a_lifetime_is_listed_before_its_despawn() {
    thread_local!(static COMMANDS: RefCell<Option<Commands>> = const { RefCell::new(None) });

    let mut game = Game::new();
    COMMANDS.set(Some(game.scheduler.commands()));
    let count = || note(COMMANDS.take().unwrap().expired::<Lifetime>().count());
    let entity = game.world.spawn((OnDrop(count),));
    let _timer = game.timer::<Lifetime>(entity, ms(10));
    game.tick(ms(10));
    assert_eq!(notes(), ["1"]);
}

#[test]
fn a_lifetime_whose_entity_is_gone_leaves_the_world_alone() {
    let mut game = Game::new();
    let entity = game.entity();
    let _timer = game.timer::<Lifetime>(entity, ms(10));
    game.despawn(entity);
    // Even a despawn that fails would make this a real entity.
    game.world.reserve_entity();
    game.tick(ms(10));
    assert!(game.world.is_empty());
}
