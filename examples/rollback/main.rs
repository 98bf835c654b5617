//! Two peers fight one boss over a bad connection, with [ggrs](https://docs.rs/ggrs) for rollback.
//! A third joins them in mid-fight, from a save.
//!
//! Each peer guesses the others' inputs and plays on. When a guess proves wrong, ggrs asks for an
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

use std::{error::Error, ops::Range};

use fight::{Fight, Input};
use ggrs::{Frame, PlayerHandle};
use network::{Network, Quality};
use peer::Peer;

const SEED: u64 = 7;
const QUALITY: Quality = Quality { delay: 2..=6, loss: 0.1 };
const JOIN_FRAME: Frame = 200;
const LAST_FRAME: Frame = 1000;

/// Stands in for a player, who presses something else five times a second.
fn input(seed: u64, player: PlayerHandle, frame: Frame) -> Input {
    let press = (frame as u64 + 5 * player as u64) / 12;
    match fastrand::Rng::with_seed(seed << 32 | press << 2 | player as u64).u8(..4) {
        0 => Input::Left,
        1 => Input::Right,
        _ => Input::Strike,
    }
}

/// Plays `frames` with a peer for each fight, and checks that they agree on every one.
fn session(
    seed: u64,
    fights: Vec<Fight>,
    frames: Range<Frame>,
) -> Result<Vec<Peer>, Box<dyn Error>> {
    let (network, players, length) = (Network::new(seed), fights.len(), frames.end - frames.start);
    let connect = |(player, fight)| Peer::new(player, players, network.socket(player), fight);
    let mut peers = fights.into_iter().enumerate().map(connect).collect::<Result<Vec<_>, _>>()?;
    // ggrs repeats a lost handshake by the wall clock, so the connection is good until that is over.
    while !peers.iter().all(Peer::is_connected) {
        peers.iter_mut().for_each(Peer::poll);
    }
    network.set_quality(QUALITY);

    while peers.iter().any(|peer| peer.settled_frame() < length) {
        network.next_frame();
        for (player, peer) in peers.iter_mut().enumerate() {
            peer.advance(input(seed, player, frames.start + peer.frame()))?;
        }
    }
    // Each has guessed some frames past the end.
    for peer in &mut peers {
        peer.fight.restore(&peer.checkpoints[&length])?;
    }

    for frame in 0..=length {
        let mut checkpoints = peers.iter().map(|peer| &peer.checkpoints[&frame]);
        let first = &peers[0].checkpoints[&frame];
        if let Some(other) = checkpoints.find(|it| it.checksum() != first.checksum()) {
            return Err(format!("a desync:\n{}\nand\n{}", first.dump(), other.dump()).into());
        }
    }
    Ok(peers)
}

/// ggrs cannot add a player to a session, so the three begin a new one. Only the newcomer loads.
fn play(seed: u64) -> Result<Vec<Peer>, Box<dyn Error>> {
    let pair = session(seed, vec![Fight::new(), Fight::new()], 0..JOIN_FRAME)?;
    let mut fights = Vec::from_iter(pair.into_iter().map(|peer| peer.fight));

    let mut newcomer = Fight::new();
    newcomer.load(&fights[0].save()?)?;
    fights.push(newcomer);
    session(seed, fights, JOIN_FRAME..LAST_FRAME)
}

fn main() -> Result<(), Box<dyn Error>> {
    let Quality { delay, loss } = QUALITY;
    println!("Packets take {delay:?} frames, and {:.0}% are lost.\n", loss * 100.0);
    let mut peers = play(SEED)?;

    peers[2].fight.log().iter().for_each(|(frame, event)| println!("frame {frame:4}: {event}"));
    println!("\nSince frame {JOIN_FRAME}:");
    for (player, Peer { fight, rollbacks, .. }) in peers.iter_mut().enumerate() {
        let (times, frames) = (rollbacks.len(), rollbacks.iter().map(Range::len).sum::<usize>());
        let checksum = fight.checkpoint()?.checksum();
        println!(
            "peer {player} rolled back {times} times, by {frames} frames, and ends on {checksum:016x}"
        );
    }
    println!("\nAll ended alike, and agree on every frame.");
    Ok(())
}
