use super::*;

const CACTUS: Fighter = Fighter { name: "Cactus", health: 20, thorns: 3 };
const SLIME: Fighter = Fighter { name: "Slime", health: 20, thorns: 0 };

/// Plays `cards` on `enemy` all at once, and expects one timeline at every frame rate.
#[track_caller]
fn assert_turn(health: u32, enemy: Fighter, cards: &[Card], expected: &[&str]) {
    for rate in [30, 60, 144] {
        let mut scheduler = Scheduler::new();
        let mut game = Game::new(&scheduler, health);
        let enemy = spawn(&mut game.world, enemy);
        cards.iter().for_each(|&card| play(&game, card, enemy));
        scheduler.start(&mut game, end_turn);
        for _ in 0..3 * rate {
            scheduler.tick(&mut game, 1.0 / f64::from(rate));
        }
        assert_eq!(game.timeline, expected, "at {rate} Hz");
        for (fighter, sprite) in game.world.query_mut::<(&Fighter, &Sprite)>() {
            assert!(fighter.health > 0);
            assert_eq!(*sprite, Sprite { lunge: 0.0, flash: 0.0, opacity: 1.0 });
        }
    }
}

#[test]
fn a_turn_without_cards_ends_at_once() {
    assert_turn(20, SLIME, &[], &["0.00 s  the turn ends"]);
}

#[test]
fn thorns_come_between_the_two_hits_of_one_card() {
    let expected = [
        "0.00 s  Hero attacks Cactus",
        "0.30 s  Cactus takes 4 and has 16 left",
        "0.50 s  thorns prick Hero",
        "0.50 s  Hero takes 3 and has 17 left",
        "0.70 s  Hero attacks Cactus",
        "1.00 s  Cactus takes 4 and has 12 left",
        "1.20 s  thorns prick Hero",
        "1.20 s  Hero takes 3 and has 14 left",
        "1.40 s  the turn ends",
    ];
    assert_turn(20, CACTUS, &[Card::TwinStrike], &expected);
}

#[test]
fn cards_resolve_in_the_order_they_were_played_and_fizzle_on_the_dead() {
    let expected = [
        "0.00 s  Hero attacks Slime",
        "0.30 s  Slime takes 6 and has 3 left",
        "0.50 s  Hero attacks Slime",
        "0.80 s  Slime takes 4 and has 0 left",
        "1.00 s  Slime dies",
        "1.50 s  the turn ends",
    ];
    assert_turn(20, Fighter { health: 9, ..SLIME }, &[Card::Strike, Card::TwinStrike], &expected);
}

#[test]
fn a_killing_blow_still_draws_thorns() {
    let expected = [
        "0.00 s  Hero attacks Cactus",
        "0.30 s  Cactus takes 6 and has 0 left",
        "0.50 s  Cactus dies",
        "1.00 s  thorns prick Hero",
        "1.00 s  Hero takes 3 and has 17 left",
        "1.20 s  the turn ends",
    ];
    assert_turn(20, Fighter { health: 1, ..CACTUS }, &[Card::Strike], &expected);
}

#[test]
fn the_heros_death_ends_the_turn() {
    let expected = [
        "0.00 s  Hero attacks Cactus",
        "0.30 s  Cactus takes 4 and has 16 left",
        "0.50 s  thorns prick Hero",
        "0.50 s  Hero takes 3 and has 0 left",
        "0.70 s  Hero dies",
        "1.20 s  the turn ends",
    ];
    assert_turn(2, CACTUS, &[Card::TwinStrike, Card::Strike], &expected);
}
