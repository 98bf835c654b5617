//! D4: a part that is damaged, cut short or too large is refused, and nothing changes.

use hecs::Entity;
use hecs_wait::LoadError;
use serde_json::Value;

use crate::{
    fixture, lists,
    support::{Ctx, Game, assert_mentions},
};

fn part_of(save: &str) -> Vec<u8> {
    let save: Value = serde_json::from_str(save).unwrap();
    let digits = save["sequences"].as_str().unwrap();
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn with_part(save: &str, part: &[u8]) -> String {
    let mut save: Value = serde_json::from_str(save).unwrap();
    save["sequences"] = String::from_iter(part.iter().map(|byte| format!("{byte:02x}"))).into();
    save.to_string()
}

/// Gives the part the checksum of what it now holds.
fn seal(part: &mut [u8]) {
    let (rest, checksum) = part.split_last_chunk_mut::<8>().unwrap();
    let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    *checksum = rest.iter().fold(0xcbf2_9ce4_8422_2325, fnv).to_le_bytes();
}

#[test]
fn d4_a_flipped_bit_or_a_cut_anywhere_in_the_part_is_refused() {
    let mut game = fixture::game_to_save();
    let save = game.save();
    let part = part_of(&save);
    for place in 0..part.len() {
        let mut flipped = part.clone();
        flipped[place] ^= 1 << (place % 8);
        for damaged in [&flipped, &part[..place]] {
            let error = game.load(&with_part(&save, damaged)).unwrap_err();
            assert!(
                matches!(&error, LoadError::Invalid(cause) if cause.contains("checksum")),
                "{error}"
            );
        }
    }
    assert_eq!((game.save(), game.log()), (save, vec![]));
}

#[test]
fn d4_damage_behind_a_right_checksum_is_refused_or_leaves_a_sound_game() {
    assert_damage_is_harmless(fixture::game_to_save);
    assert_damage_is_harmless(lists::game_to_save);
}

fn assert_damage_is_harmless(game_to_save: fn() -> Game) {
    let save = game_to_save().save();
    let (part, mut refused) = (part_of(&save), 0);
    let mut random = fastrand::Rng::with_seed(1);
    for place in 0..part.len() - 8 {
        let (mut game, mut damaged) = (game_to_save(), part.clone());
        game.log();
        damaged[place] = [0, part[place] ^ 1, part[place].wrapping_add(2), 0xff][random.usize(..4)];
        seal(&mut damaged);
        if game.load(&with_part(&save, &damaged)).is_err() {
            assert_eq!((game.save(), game.log()), (save.clone(), vec![]), "byte {place}");
            refused += 1;
            continue;
        }
        // What a body makes of a changed value is its own affair.
        game.scheduler.set_panic_hook(|panic| {
            assert_mentions(panic.message().unwrap(), &["cannot be read as"]);
        });
        (0..3).for_each(|_| game.tick(0.7));
        game.load(&game.save()).unwrap();
    }
    assert!(refused > part.len() / 3, "only {refused} were refused");
}

#[test]
fn d4_a_huge_length_allocates_little() {
    let mut game = fixture::game_to_save();
    let save = game.save();
    for place in 4..60 {
        let mut part = part_of(&save);
        part.splice(place..place, [0xff, 0xff, 0xff, 0xff, 0xff, 0x0f]);
        seal(&mut part);
        let damaged = with_part(&save, &part);
        let heap = allocation_counter::measure(|| drop(game.load(&damaged)));
        assert!(heap.bytes_max < 4 << 20, "{} bytes for byte {place}", heap.bytes_max);
    }
}

#[test]
fn d4_a_part_past_the_limit_is_refused_before_it_is_read() {
    let mut game = Game::default();
    let mut bytes = Vec::new();
    ciborium::into_writer(&game.scheduler.save(&()), &mut bytes).unwrap();
    // In place of the null at the end, the head of a list of 256 MiB and a byte.
    bytes.splice(bytes.len() - 1.., [0x9a, 0x10, 0, 0, 1]);
    let read = || ciborium::from_reader(&bytes[..]);
    let error = game.scheduler.load_with::<(), _>(&mut game.state, read).unwrap_err();
    assert_mentions(error, &["256 MiB"]);
}

#[test]
fn an_owner_past_the_limit_on_ids_is_refused_by_save() {
    let body = async |_: Ctx, (): ()| {};
    let game = Game::with(body);
    game.durable().queue_on(Entity::from_bits(1 << 32 | 1 << 24).unwrap(), body, ());
    let error = serde_json::to_string(&game.scheduler.save(&())).unwrap_err();
    assert_mentions(error, &["16777216v1", "ids below 16777216"]);
}
