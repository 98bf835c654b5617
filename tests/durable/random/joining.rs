//! D7: a peer that loads `save_game` at any frame plays on as the host does.

use hecs_wait::rollback::Components;

use super::{
    STEPS, durable_player,
    game::{Burning, Game, Pulse, Stats},
    player::{Player, STEPS_A_FRAME},
    seeds,
};

/// How many steps each peer is compared for. The first stays to the end.
const STAY: u64 = 2 * STEPS_A_FRAME;

fn components() -> Components {
    Components::new()
        .with_saved::<Stats>("stats")
        .with_saved::<Burning>("burning")
        .with_saved_timer::<Pulse>("pulse")
        .with_resource("rest", |game: &mut Game| &mut game.rest)
}

fn new_player() -> Player {
    let mut player = durable_player();
    player.game.picks_in_query_order = true;
    player
}

#[test]
fn d7_a_peer_that_joins_at_any_frame_keeps_the_hosts_checksum() {
    let components = components();
    for seed in seeds().filter(|seed| seed % 2 == 0) {
        let (mut host, mut peers) = (new_player(), Vec::<(u64, Player)>::new());
        for step in 0..STEPS {
            // Each seed joins at another point of the frame.
            if step % STEPS_A_FRAME == seed / 2 % STEPS_A_FRAME {
                let save = host.scheduler.save_game(&mut host.game, &components).unwrap();
                // A peer that has stayed long enough joins again, with its old game running.
                let has_stayed = peers.get(1).is_some_and(|(joined, _)| joined + STAY <= step);
                let mut peer = if has_stayed { peers.remove(1).1 } else { new_player() };
                peer.scheduler.load_game(&mut peer.game, &components, &save).unwrap();
                let again = peer.scheduler.save_game(&mut peer.game, &components).unwrap();
                assert!(again == save, "seed {seed}, step {step}: the peer writes another save");
                peers.push((step, peer));
            }
            let play = |player: &mut Player| {
                player.game.trace.clear();
                player.step(seed, step);
                player.scheduler.checkpoint(&mut player.game, &components).unwrap()
            };
            let expected = play(&mut host);
            let checksum = expected.checksum();
            for (joined, peer) in &mut peers {
                let (seen, at) = (play(peer), format!("seed {seed}, joined {joined}, step {step}"));
                assert!(seen.checksum() == checksum, "{at}\n{}\n{}", expected.dump(), seen.dump());
                assert_eq!(peer.game.trace, host.game.trace, "{at}");
            }
        }
    }
}
