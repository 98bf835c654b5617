//! Two peers fight one boss over a bad connection, with [ggrs](https://docs.rs/ggrs) for rollback.
//!
//! Each peer guesses the other's input and plays on. When a guess proves wrong, ggrs asks for an
//! earlier frame, and `Scheduler::restore` takes the world and every running sequence back to it.
//!
//! `fight.rs` is the game, and knows nothing of networks. `peer.rs` is all that ggrs needs.
//!
//! ```sh
//! cargo run --features durable --example rollback
//! ```

mod fight;
mod network;
mod peer;
#[cfg(test)]
mod tests;

use std::error::Error;

use fight::Input;
use ggrs::{Frame, PlayerHandle};
use network::{Network, Quality};
use peer::Peer;

const SEED: u64 = 7;
const QUALITY: Quality = Quality { delay: 2..=6, loss: 0.1 };
const LAST_FRAME: Frame = 1200;

/// Stands in for a player, who presses something else five times a second.
fn input(seed: u64, player: PlayerHandle, frame: Frame) -> Input {
    let press = (frame as u64 + 5 * player as u64) / 12;
    match fastrand::Rng::with_seed(seed << 32 | press << 1 | player as u64).u8(..4) {
        0 => Input::Left,
        1 => Input::Right,
        _ => Input::Strike,
    }
}

/// Plays until both peers know every input up to `LAST_FRAME`.
fn play(seed: u64, quality: Quality) -> Result<[Peer; 2], Box<dyn Error>> {
    let network = Network::new(seed);
    let mut peers = [Peer::new(0, network.socket(0))?, Peer::new(1, network.socket(1))?];
    // ggrs repeats a lost handshake by the wall clock, so the connection is good until that is over.
    while !peers.iter().all(Peer::is_connected) {
        peers.iter_mut().for_each(Peer::poll);
    }
    network.set_quality(quality);

    while peers.iter().any(|peer| peer.settled_frame() < LAST_FRAME) {
        network.next_frame();
        for (player, peer) in peers.iter_mut().enumerate() {
            peer.advance(input(seed, player, peer.frame()))?;
        }
    }
    Ok(peers)
}

fn main() -> Result<(), Box<dyn Error>> {
    let Quality { delay, loss } = QUALITY;
    println!("Packets take {delay:?} frames, and {:.0}% are lost.\n", loss * 100.0);
    let peers = play(SEED, QUALITY)?;

    let log = peers[0].log();
    log.iter().for_each(|(frame, event)| println!("frame {frame:4}: {event}"));
    for (player, peer) in peers.iter().enumerate() {
        let rollbacks = peer.rollbacks();
        let replayed: usize = rollbacks.iter().map(|frames| frames.len()).sum();
        println!("\nPeer {player} rolled back {} times, by {replayed} frames:", rollbacks.len());
        for frames in rollbacks.iter().take(3) {
            println!("  from frame {} to {}", frames.end, frames.start);
        }
        println!(
            "  ...\nIts checksum at frame {LAST_FRAME} is {:016x}.",
            peer.checksum(LAST_FRAME)
        );
    }

    if (0..=LAST_FRAME).any(|frame| peers[0].checksum(frame) != peers[1].checksum(frame)) {
        return Err("the peers played different fights".into());
    }
    println!("\nBoth ended alike, and agree on every frame.");
    Ok(())
}
