//! Writes a save with running durable sequences, and the ending that it must lead to, to stdout.

#[allow(dead_code)]
#[path = "../../save_files/game.rs"]
mod brawl;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let game = brawl::halfway();
    let save = game.save().unwrap();
    io::stdout().write_all(&postcard::to_stdvec(&(save, game.finish())).unwrap())
}
