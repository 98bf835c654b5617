//! Writes the brawl to stdout by `save_game` and by `save`, each with the ending that it must lead to.

#[allow(dead_code)]
#[path = "../../save_files/game.rs"]
mod brawl;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let saves =
        brawl::Storage::ALL.map(brawl::halfway).map(|mut game| (game.save(), game.finish()));
    io::stdout().write_all(&postcard::to_stdvec(&saves).unwrap())
}
