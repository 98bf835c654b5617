//! Checks `damage.rs` on whatever libFuzzer makes of its intact inputs.

#![no_main]

#[path = "../damage.rs"]
mod damage;
#[allow(dead_code)]
#[path = "../game.rs"]
mod game;

use std::{fs, panic, path::Path};

libfuzzer_sys::fuzz_target!(init: set_up(), |input: &[u8]| {
    damage::check(input).ok();
});

fn set_up() {
    // libfuzzer-sys's hook aborts on any panic, even one that `load` turns into an error. A panic
    // that leaves the target still counts as a crash without it.
    drop(panic::take_hook());

    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/load");
    for (index, input) in game::Storage::ALL.into_iter().flat_map(damage::intact_inputs).enumerate()
    {
        fs::write(corpus.join(format!("intact-{index}")), input).unwrap();
    }
}
