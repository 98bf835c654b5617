//! Saves with running durable sequences as files: read by another process, and damaged.

mod damage;
mod game;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use fastrand::Rng;
use game::{Game, Refusal, Storage};

/// Set for the second process, which is the same test again: the folder with the save.
const FOLDER: &str = "SAVE_FILES_FOLDER";

#[test]
fn another_process_goes_on_to_the_same_ending() {
    let file = |folder: &Path, name, storage: Storage| folder.join(format!("{name}-{storage:?}"));
    if let Some(folder) = env::var_os(FOLDER).map(PathBuf::from) {
        for storage in Storage::ALL {
            let mut game = Game::new(storage, 0, 0);
            game.load(&fs::read(file(&folder, "save", storage)).unwrap()).unwrap();
            fs::write(file(&folder, "ending", storage), format!("{:?}", game.finish())).unwrap();
        }
        return;
    }

    let (folder, mut games) = (tempfile::tempdir().unwrap(), Storage::ALL.map(game::halfway));
    for (game, storage) in games.iter_mut().zip(Storage::ALL) {
        assert!(game.scheduler.stats().sequences > 60);
        fs::write(file(folder.path(), "save", storage), game.save()).unwrap();
    }
    let second_process = Command::new(env::current_exe().unwrap())
        .arg("another_process_goes_on")
        .env(FOLDER, folder.path())
        .output()
        .unwrap();
    assert!(second_process.status.success(), "{second_process:?}");
    for (game, storage) in games.into_iter().zip(Storage::ALL) {
        let ending = fs::read_to_string(file(folder.path(), "ending", storage)).unwrap();
        assert_eq!(ending, format!("{:?}", game.finish()));
    }
}

#[test]
fn intact_saves_load() {
    let inputs = Storage::ALL.into_iter().flat_map(damage::intact_inputs);
    inputs.for_each(|input| damage::check(&input).unwrap());
}

#[test]
fn no_change_to_one_byte_breaks_sequences_that_have_yet_to_run() {
    for storage in Storage::ALL {
        let intact = damage::intact_inputs(storage).next().unwrap();
        let loaded = (0..intact.len()).filter(|&at| {
            let mut input = intact.clone();
            input[at] ^= 1;
            damage::check(&input).is_ok()
        });
        assert!((1..intact.len()).contains(&loaded.count()));
    }
}

#[test]
fn a_mutated_save_works_or_is_refused_with_nothing_changed() {
    for storage in Storage::ALL {
        let (inputs, mut outcomes) = (Vec::from_iter(damage::intact_inputs(storage)), [0; 4]);
        for seed in 0..1500 {
            let rng = &mut Rng::with_seed(seed);
            let mut input = rng.choice(&inputs).unwrap().clone();
            (0..rng.u8(1..=2)).for_each(|_| mutate(&mut input, rng));
            println!("seed {seed}");
            let heap = allocation_counter::measure(|| match damage::check(&input) {
                Ok(()) => outcomes[0] += 1,
                Err(Refusal::Unreadable) => outcomes[1] += 1,
                Err(Refusal::Invalid) => outcomes[2] += 1,
                Err(Refusal::Sequence) => outcomes[3] += 1,
            });
            assert!(heap.bytes_max < 8 << 20, "{} bytes", heap.bytes_max);
        }
        assert!(outcomes.iter().all(|&count| count >= 30), "each is reached: {outcomes:?}");
    }
}

fn mutate(input: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..input.len());
    match rng.u8(..6) {
        0 => input[at] ^= 1 << rng.u8(..8),
        1 => input[at] = rng.u8(..8),
        2 => input[at] = input[at].wrapping_add(rng.choice([1, u8::MAX]).unwrap()),
        3 => _ = input.remove(at),
        4 => input.truncate(at + 2),
        // A small number becomes the largest of some width.
        _ => _ = input.splice(at..=at, postcard::to_stdvec(&(u64::MAX >> rng.u8(..48))).unwrap()),
    }
}
