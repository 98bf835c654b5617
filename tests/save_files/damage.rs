//! What must hold when any bytes at all are loaded. The seeded test and the fuzzer both check it.
//!
//! Lengths and checksums are put right before the load, so that damage gets past them. An input for
//! `load_game` is its file without the checksum. One for `load` has `MARK` in place of the length of
//! its sequences' part, and lacks that part's checksum.

use std::sync::LazyLock;

use crate::game::{Game, Refusal, Storage, components};

const MAGIC: &[u8] = b"hecswait";
const MARK: &[u8] = b"<sequences>";

/// Inputs that are not damaged. The first is of a game before its first frame.
pub fn intact_inputs(storage: Storage) -> impl Iterator<Item = Vec<u8>> {
    (0..64).map(move |seed| {
        let mut game = Game::new(storage, seed, 2 + seed as usize % 3);
        game.play(2 * seed as u32);
        to_input(&game.save())
    })
}

/// Loads `input` into a running game, and returns the result.
pub fn check(input: &[u8]) -> Result<(), Refusal> {
    static UNDISTURBED: LazyLock<[[Vec<u8>; 2]; 2]> =
        LazyLock::new(|| Storage::ALL.map(|storage| now_and_later(running_game(storage))));

    let storage = if input.starts_with(MAGIC) { Storage::WholeGame } else { Storage::OwnFormat };
    let mut game = running_game(storage);
    let result = game.load(&to_save(input));
    match &result {
        Ok(()) => go_on(game),
        Err(error) => assert!(now_and_later(game) == UNDISTURBED[storage as usize], "{error:?}"),
    }
    result
}

fn running_game(storage: Storage) -> Game {
    let mut game = Game::new(storage, 5, 2);
    game.play(4);
    game
}

fn now_and_later(mut game: Game) -> [Vec<u8>; 2] {
    let now = game.save();
    game.play(3);
    [now, game.save()]
}

/// A game that was let in has to work.
fn go_on(mut game: Game) {
    // A forged time scale can make each tick run to this limit, and the default takes too long here.
    game.scheduler.set_max_turns(200);
    game.scheduler.set_panic_hook(|panic| {
        // A load cannot know the type of a running child's result, or of an event with no listener.
        let message = panic.message().unwrap_or_default();
        assert!(message.contains("cannot be read as"), "{message}");
    });
    game.play(3);
    let checkpoint = game.scheduler.checkpoint(&mut game.state, &components());
    game.play(20);
    game.scheduler.inspect();
    if let Ok(checkpoint) = checkpoint {
        let _ = (checkpoint.checksum(), checkpoint.dump());
        game.scheduler.restore(&mut game.state, &checkpoint).unwrap();
    }
    game.play(3);
    let save = game.save();
    game.load(&save).unwrap();
}

fn to_save(input: &[u8]) -> Vec<u8> {
    if input.starts_with(MAGIC) && input.len() >= 16 {
        let mut file =
            [&input[..12], &(input.len() as u32 + 4).to_le_bytes(), &input[16..]].concat();
        file.extend(crc32fast::hash(&file).to_le_bytes());
        return file;
    }
    let Some(at) = input.windows(MARK.len()).position(|window| window == MARK) else {
        return input.to_vec();
    };
    let (head, part) = (&input[..at], &input[at + MARK.len()..]);
    let part = [part, &fnv(part).to_le_bytes()].concat();
    [head, &postcard::to_stdvec(&part).unwrap()].concat()
}

fn to_input(save: &[u8]) -> Vec<u8> {
    if save.starts_with(MAGIC) {
        return save[..save.len() - 4].to_vec();
    }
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
