//! What must hold when any bytes at all are loaded. The seeded test and the fuzzer both check it.
//!
//! An input is a save with `MARK` in place of the length of its sequences' part, and without that
//! part's checksum. Both are put right before the load, so that damage gets past them.

use std::sync::LazyLock;

use hecs_wait::{LoadError, rollback::Components};

use crate::game::{Game, Position, Pulse};

const MARK: &[u8] = b"<sequences>";

/// Inputs that are not damaged. The first is of a game before its first frame.
pub fn intact_inputs() -> impl Iterator<Item = Vec<u8>> {
    (0..64).map(|seed| {
        let mut game = Game::new(seed, 2 + seed as usize % 3);
        game.play(2 * seed as u32);
        to_input(&game.save().unwrap())
    })
}

/// Loads `input` into a running game, and returns the result.
pub fn check(input: &[u8]) -> Result<(), LoadError<postcard::Error>> {
    static UNDISTURBED: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| now_and_later(running_game()));

    let mut game = running_game();
    let result = game.load(&to_save(input));
    match &result {
        Ok(()) => go_on(game),
        Err(error) => assert!(now_and_later(game) == *UNDISTURBED, "changed by: {error}"),
    }
    result
}

fn running_game() -> Game {
    let mut game = Game::new(5, 2);
    game.play(4);
    game
}

fn now_and_later(mut game: Game) -> [Vec<u8>; 2] {
    let now = game.save().unwrap();
    game.play(3);
    [now, game.save().unwrap()]
}

/// A game that was let in has to work.
fn go_on(mut game: Game) {
    game.scheduler.set_panic_hook(|panic| {
        // An unread event or result is the game's data, and is not decoded until it is read.
        let message = panic.message().unwrap_or_default();
        assert!(message.contains("cannot be read as"), "{message}");
    });
    game.play(3);
    let components = Components::new().with::<Position>().with_timer::<Pulse>();
    let checkpoint = game.scheduler.checkpoint(&mut game.state, &components);
    game.play(20);
    game.scheduler.inspect();
    if let Ok(checkpoint) = checkpoint {
        game.scheduler.restore(&mut game.state, &checkpoint).unwrap();
    }
    game.play(3);
    game.load(&game.save().unwrap()).unwrap();
}

fn to_save(input: &[u8]) -> Vec<u8> {
    let Some(at) = input.windows(MARK.len()).position(|window| window == MARK) else {
        return input.to_vec();
    };
    let (head, part) = (&input[..at], &input[at + MARK.len()..]);
    let part = [part, &fnv(part).to_le_bytes()].concat();
    [head, &postcard::to_stdvec(&part).unwrap()].concat()
}

fn to_input(save: &[u8]) -> Vec<u8> {
    let split_at = |at: usize| {
        let (part, rest) = postcard::take_from_bytes::<&[u8]>(&save[at..]).ok()?;
        let (part, checksum) = part.split_last_chunk().filter(|_| rest.is_empty())?;
        (fnv(part).to_le_bytes() == *checksum).then(|| [&save[..at], MARK, part].concat())
    };
    (0..save.len()).find_map(split_at).expect("a save ends with its sequences")
}

fn fnv(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}
