//! Plays the scripted game in every sweep mode, and panics if it goes differently.

#[path = "../game.rs"]
mod game;

fn main() {
    for sweep in game::SWEEPS {
        assert_eq!(game::play(game::SEED, sweep), game::EXPECTED, "{sweep:?}");
    }
}
