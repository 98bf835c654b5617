//! The checksum, and one game that must always give the same one.
//!
//! `.ci/cross-check` plays that game on other targets.

mod curves;
mod game;

use std::time::Duration;

use hecs::World;
use hecs_wait::{Scheduler, Signal, Sweep};

struct Fuse;

/// The checksum after `set_up` and one tick of a second.
fn checksum_of(set_up: impl FnOnce(&mut Scheduler, &mut World)) -> u64 {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.set_checksum(true);
    set_up(&mut scheduler, &mut world);
    scheduler.tick(&mut world, 1.0);
    scheduler.checksum().unwrap()
}

#[test]
fn the_game_gives_the_same_checksum_in_every_sweep_mode() {
    for sweep in game::SWEEPS {
        assert_eq!(game::play(game::SEED, sweep), game::EXPECTED, "{sweep:?}");
    }
}

#[test]
fn another_game_gives_another_checksum() {
    assert_ne!(game::play(game::SEED + 1, Sweep::Serial).checksum, game::EXPECTED.checksum);
}

#[test]
fn the_checksum_notices_two_sequences_changing_places_in_a_tie() {
    let woken_in = |order: [usize; 2]| {
        checksum_of(|scheduler, world| {
            let signals = [Signal::new(), Signal::new()];
            for wait in signals.each_ref().map(Signal::wait) {
                scheduler.start(world, move |_| wait);
            }
            order.into_iter().for_each(|index| signals[index].emit(()));
        })
    };
    assert_eq!(woken_in([0, 1]), woken_in([0, 1]));
    assert_ne!(woken_in([0, 1]), woken_in([1, 0]));
}

#[test]
fn the_checksum_notices_two_timers_changing_places_in_a_tie() {
    let made_in = |order: [usize; 2]| {
        checksum_of(|scheduler, world| {
            let entities = [world.spawn(()), world.spawn(())];
            for entity in order.map(|index| entities[index]) {
                world.insert_one(entity, scheduler.timer::<Fuse>(entity, 0.5)).unwrap();
            }
        })
    };
    assert_eq!(made_in([0, 1]), made_in([0, 1]));
    assert_ne!(made_in([0, 1]), made_in([1, 0]));
}

#[test]
fn the_checksum_notices_a_moment_that_is_a_nanosecond_off() {
    let resume_at = |nanos| {
        checksum_of(|scheduler, world| {
            scheduler.start(world, move |cx| cx.seconds(Duration::from_nanos(nanos)));
        })
    };
    let expiry_at = |nanos| {
        checksum_of(|scheduler, world| {
            scheduler.spawn_for(world, (), Duration::from_nanos(nanos));
        })
    };
    assert_ne!(resume_at(500), resume_at(501));
    assert_ne!(expiry_at(500), expiry_at(501));
}

#[test]
fn the_checksum_notices_an_extra_or_a_longer_tick() {
    let after = |dts: &[f64]| {
        checksum_of(|scheduler, world| dts.iter().for_each(|&dt| scheduler.tick(world, dt)))
    };
    assert_ne!(after(&[]), after(&[0.0]));
    assert_ne!(after(&[0.016]), after(&[0.017]));
}

#[test]
fn the_checksum_is_off_until_asked_for_and_starts_afresh_each_time() {
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    assert_eq!(scheduler.checksum(), None);
    for _ in 0..2 {
        scheduler.set_checksum(true);
        scheduler.tick(&mut world, 1.0);
        assert_eq!(scheduler.checksum(), Some(checksum_of(|_, _| {})));
    }
    scheduler.set_checksum(false);
    assert_eq!(scheduler.checksum(), None);
}

#[test]
fn the_order_in_which_an_entitys_components_drop_changes_nothing() {
    let dropping = |timer_first: bool| {
        checksum_of(|scheduler, world| {
            let entity = world.spawn(());
            let mut timer = Some(scheduler.timer::<Fuse>(entity, 9.0));
            scheduler.start(world, move |cx| cx.expiry::<Fuse>(entity));
            scheduler.start(world, move |cx| cx.despawned(entity));
            timer.take_if(|_| timer_first);
            world.despawn(entity).unwrap();
        })
    };
    assert_eq!(dropping(true), dropping(false));
}

#[test]
fn the_easing_curves_give_the_same_bits() {
    assert_eq!(curves::hash(), curves::EXPECTED);
}

#[test]
fn the_easing_curves_have_their_usual_shapes() {
    // Each family's `_in` and `_in_out` at 0.3, from their formulas in `f64`.
    let expected = [
        [0.3, 0.3],
        [0.09, 0.18],
        [0.027, 0.108],
        [0.0081, 0.0648],
        [0.00243, 0.03888],
        [0.108_993, 0.206_107],
        [0.046_061, 0.1],
        [0.007_812, 0.03125],
        [-0.080_2, -0.078_833],
        [-0.003_906, 0.023_939],
        [0.069_375, 0.045],
    ];
    for ([ease_in, out, in_out], [early, both]) in curves::FAMILIES.into_iter().zip(expected) {
        let found = [ease_in(0.3), 1.0 - out(0.7), in_out(0.3), 1.0 - in_out(0.7)];
        let mut pairs = found.into_iter().zip([early, early, both, both]);
        assert!(pairs.all(|(a, b): (f32, f32)| (a - b).abs() < 2e-6), "{found:?}");
        assert_eq!([ease_in, out, in_out].map(|it| [it(0.0), it(1.0)]), [[0.0, 1.0]; 3]);
    }
}
