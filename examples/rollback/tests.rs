use super::*;

/// The checksum of every frame, on one machine that never rolls back or loads.
fn checksums_offline(seed: u64) -> Result<Vec<u64>, Box<dyn Error>> {
    let (mut fight, mut checksums) = (Fight::new(), Vec::new());
    for frame in 0..=LAST_FRAME {
        checksums.push(fight.checkpoint()?.checksum());
        let players = if frame < JOIN_FRAME { 0..2 } else { 0..3 };
        fight.advance(&Vec::from_iter(players.map(|player| input(seed, player, frame))));
    }
    Ok(checksums)
}

#[test]
fn all_three_peers_play_the_fight_that_one_machine_would() -> Result<(), Box<dyn Error>> {
    for seed in 0..2 {
        let expected = checksums_offline(seed)?;
        for peer in play(seed)? {
            assert!(peer.rollbacks.len() > 30, "seed {seed}: {:?}", peer.rollbacks);
            for (frame, &expected) in (0..).zip(&expected[JOIN_FRAME as usize..]) {
                assert_eq!(
                    peer.checkpoints[&frame].checksum(),
                    expected,
                    "seed {seed}, frame {frame}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_newcomer_sees_the_fight_through_every_attack_to_its_end() -> Result<(), Box<dyn Error>> {
    let peers = play(SEED)?;
    let since_joining = peers[2].fight.log().iter().filter(|it| it.0 >= JOIN_FRAME as u32);
    let lines = Vec::from_iter(since_joining.map(|it| &it.1));
    for event in ["a volley of", "enraged", "interrupts the beam", "beam fades", "boss falls"] {
        assert!(lines.iter().any(|line| line.contains(event)), "{event}: {lines:?}");
    }
    Ok(())
}

#[test]
fn other_inputs_give_another_checksum() -> Result<(), Box<dyn Error>> {
    assert_ne!(checksums_offline(1)?.last(), checksums_offline(2)?.last());
    Ok(())
}
