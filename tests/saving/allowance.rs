//! What is set in the allowance after a frame's end lies ahead of the saved time, and must load.

use std::time::Duration;

use hecs::Entity;
use hecs_wait::{Clock, Ctx, TimeScale};

use crate::support::{Format, Fuse, Game, ms};

const SCALES: [f32; 6] = [1e-6, 1.0, 1e3, 1e6, 4e9, f32::MAX];

/// A game that started a timer and a clock at the very end of the allowance, with the timer's entity.
fn set_late(time_scale: f32, entity_scale: f32) -> (Game, Entity) {
    let mut game = Game::default();
    let guard = game.scheduler.scale_time(time_scale);
    let bomb = game.world.spawn((TimeScale(entity_scale),));
    game.scheduler.start(&mut game.world, async move |cx: Ctx| {
        cx.on(Clock::Real).seconds(ms(1) + Duration::from_micros(50)).await;
        let fuse = cx.commands().timer::<Fuse>(bomb, 3.0);
        cx.with(|world| world.insert_one(bomb, fuse).unwrap());
        cx.spawn((TimeScale(2.0),), async |_| ());
    });
    game.tick(ms(1));
    drop(guard);
    assert!(game.world.get::<&hecs_wait::Timer<Fuse>>(bomb).is_ok());
    (game, bomb)
}

fn assert_loads(game: &Game) {
    assert_eq!(game.reloaded(Format::PostcardRows).to_json(), game.to_json());
}

#[test]
fn a_lead_loads_at_any_scales_even_once_the_entity_is_frozen() {
    for (time_scale, entity_scale) in SCALES.into_iter().flat_map(|a| SCALES.map(|b| (a, b))) {
        let (mut game, bomb) = set_late(time_scale, entity_scale);
        assert_loads(&game);
        game.world.insert_one(bomb, TimeScale(0.0)).unwrap();
        game.tick(ms(0));
        assert_loads(&game);
    }
}

#[test]
fn a_lead_loads_after_its_timer_has_returned_to_game_time() {
    for (time_scale, entity_scale) in [(1.0, f32::MAX), (f32::MAX, 0.5), (6e4, 6e4)] {
        let (mut game, bomb) = set_late(time_scale, entity_scale);
        game.world.remove_one::<TimeScale>(bomb).unwrap();
        game.tick(ms(0));
        assert!(game.to_json().to_string().contains("due_at"));
        assert_loads(&game);
    }
}
