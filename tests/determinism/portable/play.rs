//! Plays the scripted game in every sweep mode, and the brawl from the file that `save.rs` wrote.
//! Panics if either goes differently, or an easing curve gives other bits.

#[path = "../../save_files/game.rs"]
mod brawl;
#[path = "../curves.rs"]
mod curves;
#[path = "../game.rs"]
mod game;

fn main() {
    assert_eq!(curves::hash(), curves::EXPECTED, "an easing curve differs");
    for sweep in game::SWEEPS {
        assert_eq!(game::play(game::SEED, sweep), game::EXPECTED, "{sweep:?}");
    }

    let native = include_bytes!(env!("NATIVE_SAVE"));
    let saves: [(&[u8], brawl::Ending); 2] = postcard::from_bytes(native).unwrap();
    for (storage, (save, ending)) in brawl::Storage::ALL.into_iter().zip(saves) {
        let mut loaded = brawl::Game::new(storage, 0, 0);
        loaded.load(save).unwrap();
        assert_eq!(loaded.finish(), ending);
        assert!(brawl::halfway(storage).save() == save, "this target writes another save");
    }
}
