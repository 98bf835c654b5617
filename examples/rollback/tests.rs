use super::{fight::Fight, *};

/// The checksum of every frame, on one machine that never rolls back.
fn checksums_offline(seed: u64) -> Result<Vec<u64>, Box<dyn Error>> {
    let (mut fight, mut checksums) = (Fight::new(), Vec::new());
    for frame in 0..=LAST_FRAME {
        checksums.push(fight.snapshot()?.checksum());
        fight.advance([0, 1].map(|player| input(seed, player, frame)));
    }
    Ok(checksums)
}

#[test]
fn both_peers_play_the_fight_that_one_machine_would() -> Result<(), Box<dyn Error>> {
    for seed in 0..3 {
        let expected = checksums_offline(seed)?;
        for peer in play(seed, QUALITY)? {
            assert!(peer.rollbacks().len() > 30, "seed {seed}: {:?}", peer.rollbacks());
            for (frame, &expected) in (0..).zip(&expected) {
                assert_eq!(peer.checksum(frame), expected, "seed {seed}, frame {frame}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_fight_goes_through_every_attack_to_its_end() -> Result<(), Box<dyn Error>> {
    let [peer, _] = play(SEED, QUALITY)?;
    for event in ["a volley of 3", "enraged", "interrupts the beam", "beam fades", "boss falls"] {
        assert!(peer.log().iter().any(|(_, line)| line.contains(event)), "{event}");
    }
    Ok(())
}

#[test]
fn other_inputs_give_another_checksum() -> Result<(), Box<dyn Error>> {
    assert_ne!(checksums_offline(1)?.last(), checksums_offline(2)?.last());
    Ok(())
}
