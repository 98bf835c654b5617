//! D1 to D3 on seeded random games. `DURABLE_SEEDS=10000` plays more of them.
//!
//! `script.rs` is the one program. It is compiled twice, on the plain calls and on the durable ones.

mod durable;
mod game;
mod joining;
mod plain;
mod player;
mod storage;

use std::collections::BTreeSet;

use game::Game;
use hecs_wait::{
    Scheduler,
    rollback::{Checkpoint, Components},
};
use player::{Player, STEPS_A_FRAME};

const FRAMES: u64 = 90;
const STEPS: u64 = FRAMES * STEPS_A_FRAME;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DURABLE_SEEDS").map_or(16, |count| count.parse().unwrap())
}

fn durable_player() -> Player {
    Player::new(durable::CALLS)
}

fn play_through(mut player: Player, seed: u64) -> Player {
    (0..STEPS).for_each(|step| player.step(seed, step));
    player
}

#[track_caller]
fn assert_same_trace(seed: u64, expected: &Player, seen: &Player) {
    let (expected, seen) = (&expected.game.trace, &seen.game.trace);
    let alike = expected.iter().zip(seen).take_while(|(a, b)| a == b).count();
    let near =
        |trace: &[String]| trace[alike.saturating_sub(12)..trace.len().min(alike + 4)].join("\n");
    assert!(
        expected == seen,
        "seed {seed}\nexpected:\n{}\n\nseen:\n{}",
        near(expected),
        near(seen)
    );
}

/// A checkpoint, the state outside the world, and the length of the trace.
struct Frozen(Checkpoint, game::Rest, usize);

impl Player {
    fn freeze(&mut self, components: &Components) -> Frozen {
        let checkpoint = self.scheduler.checkpoint(&mut self.game, components).unwrap();
        Frozen(checkpoint, self.game.rest.clone(), self.game.trace.len())
    }

    fn thaw(&mut self, Frozen(checkpoint, rest, lines): &Frozen) {
        self.scheduler.restore(&mut self.game, checkpoint).unwrap();
        self.game.rest = rest.clone();
        self.game.trace.truncate(*lines);
    }

    /// What D3 promises beyond the trace.
    fn layout(&mut self) -> String {
        let world = &self.game.world;
        let (order, free) = (world.iter().map(|it| it.entity()), world.freelist());
        let dt = self.scheduler.dt(hecs_wait::Clock::Game);
        let expired = Vec::from_iter(self.scheduler.expired::<game::Pulse>());
        format!("{:?} {:?} {dt} {expired:?}", Vec::from_iter(order), Vec::from_iter(free))
    }
}

#[test]
fn the_random_games_make_every_call() {
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let trace = play_through(durable_player(), seed).game.trace;
        seen.extend(trace.iter().filter_map(|line| Some(line.split_once(": ")?.1.to_owned())));
    }
    let endings = [
        "seconds",
        "frames",
        "race Left",
        "race Right",
        "all",
        "timeout Ok",
        "timeout Err(TimedOut)",
        "repeat_until",
        "forever",
        "child Ok",
        "child Err(Cancelled)",
        "child Err(Panicked)",
        "next Ok(Ok",
        "next Ok(Err(Closed",
        "defer",
        "guard",
        "tween",
        "tween_to Ok",
        "tween_to Err(Cancelled)",
        "tween_with Ok",
        "until",
        "until_owner",
        "expiry Ok(Ok",
        "expiry Ok(Err(Cancelled",
        "despawned Ok",
        "spawn_for",
        "handler",
        "all_list [0, 1, 2]",
        "race_list Some((1",
        "race_list None",
        "lists Ok",
        "cancelled in a pass Err(Cancelled)",
        "next Ok(Ok(1000",
        "until_every",
        "spawn ",
        "listen Ok(Ok",
    ];
    for ending in endings {
        assert!(seen.iter().any(|it| it.starts_with(ending)), "no game has `{ending}`");
    }
}

#[test]
fn d1_a_durable_game_gives_the_trace_of_its_plain_twin() {
    for seed in seeds() {
        let plain = play_through(Player::new(plain::CALLS), seed);
        assert_same_trace(seed, &plain, &play_through(durable_player(), seed));
    }
}

#[test]
fn d2_a_game_that_is_restored_after_every_step_goes_on_the_same() {
    let components = game::components();
    for seed in seeds() {
        let mut player = durable_player();
        let beginning = player.freeze(&components);
        for step in 0..STEPS {
            player.step(seed, step);
            let (layout, frozen) = (player.layout(), player.freeze(&components));
            // Going by way of the empty game has every sequence replayed.
            if step % 2 == seed % 2 {
                player.scheduler.restore(&mut player.game, &beginning.0).unwrap();
            }
            player.thaw(&frozen);
            assert_eq!(player.layout(), layout, "seed {seed}, step {step}");
        }
        assert_same_trace(seed, &play_through(durable_player(), seed), &player);
    }
}

#[test]
fn d3_a_game_that_is_rolled_back_after_wrong_inputs_equals_one_that_is_not() {
    let components = game::components();
    for seed in seeds() {
        let (mut straight, mut rolled) = (durable_player(), durable_player());
        let mut random = fastrand::Rng::with_seed(seed);
        for step in 0..STEPS {
            let frozen = rolled.freeze(&components);
            if random.u8(..6) == 0 {
                let wrong_seed = random.u64(..);
                for wrong_step in step..step + random.u64(1..8 * STEPS_A_FRAME) {
                    rolled.step(wrong_seed, wrong_step);
                    if random.bool() {
                        rolled.freeze(&components);
                    }
                }
                rolled.thaw(&frozen);
            }
            let checksums = [&mut straight, &mut rolled].map(|player| {
                player.step(seed, step);
                (player.freeze(&components).0.checksum(), player.layout())
            });
            assert_eq!(checksums[0], checksums[1], "seed {seed}, step {step}");
        }
        assert_same_trace(seed, &play_through(durable_player(), seed), &rolled);
    }
}

#[test]
fn d2_a_game_that_is_saved_and_loaded_at_every_frame_goes_on_the_same() {
    for seed in seeds() {
        let (mut straight, mut loaded) = (durable_player(), durable_player());
        for step in 0..STEPS {
            if step % STEPS_A_FRAME == 0 {
                let save = storage::save(&loaded, seed % 2 == 0);
                if seed % 4 < 2 {
                    let trace = loaded.game.trace;
                    loaded = durable_player();
                    loaded.game.trace = trace;
                }
                // The outgoing game's defers are no part of the loaded one.
                let lines = loaded.game.trace.len();
                storage::load(&mut loaded, &save);
                loaded.game.trace.truncate(lines);
                straight.scheduler.set_checksum(true);
                loaded.scheduler.set_checksum(true);
            }
            straight.step(seed, step);
            loaded.step(seed, step);
        }
        assert_same_trace(seed, &straight, &loaded);
    }
}

#[test]
fn d2_saving_changes_nothing() {
    for seed in seeds() {
        let mut player = durable_player();
        for step in 0..STEPS {
            player.step(seed, step);
            if step % 3 == 0 {
                storage::save(&player, false);
            }
        }
        assert_same_trace(seed, &play_through(durable_player(), seed), &player);
    }
}

#[test]
fn a_peer_that_joins_from_a_save_has_the_same_checksums() {
    let components = game::components();
    for seed in seeds() {
        let joins_at = (10 + seed % 50) * STEPS_A_FRAME;
        let mut host = durable_player();
        (0..joins_at).for_each(|step| host.step(seed, step));
        // The peer's scheduler has had another game.
        let mut peer = durable_player();
        (0..seed % 3 * 40).for_each(|step| peer.step(!seed, step));
        storage::load(&mut peer, &storage::save(&host, false));
        for player in [&mut host, &mut peer] {
            player.scheduler.set_checksum(true);
            player.game.trace.clear();
        }

        for step in joins_at..STEPS {
            let checksums = [&mut host, &mut peer].map(|player| {
                let before = player.freeze(&components);
                player.step(seed, step);
                player.thaw(&before);
                player.step(seed, step);
                (before.0.checksum(), player.scheduler.checksum())
            });
            assert_eq!(checksums[0], checksums[1], "seed {seed}, step {step}");
        }
        assert_same_trace(seed, &host, &peer);
    }
}

#[test]
fn the_random_games_pass_assert_replays() {
    for seed in seeds().take(10) {
        let new_game = || {
            let Player { game, scheduler, .. } = durable_player();
            (game, scheduler)
        };
        let play = |game: &mut Game, scheduler: &mut Scheduler<Game>, step: u32| {
            player::step(durable::CALLS, game, scheduler, seed, step.into());
            std::mem::take(&mut game.trace)
        };
        hecs_wait::durable::assert_replays(STEPS as u32, new_game, play);
    }
}
