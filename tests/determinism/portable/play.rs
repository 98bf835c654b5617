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
    let (save, ending): (&[u8], brawl::Ending) = postcard::from_bytes(native).unwrap();
    let mut loaded = brawl::Game::new(0, 0);
    loaded.load(save).unwrap();
    assert_eq!(loaded.finish(), ending);
    assert!(brawl::halfway().save().unwrap() == save, "this target writes another save");
}
