//! What a save keeps.

use std::time::Duration;

use hecs_wait::{TimeScale, Timer};
use serde_json::json;

use crate::support::{FORMATS, Format, Fuse, Game, ms};

const NANO: Duration = Duration::from_nanos(1);

#[test]
fn clocks_and_settings_are_kept() {
    let mut game = Game::default();
    game.scheduler.set_max_delta(ms(100));
    game.scheduler.set_time_scale(0.5);
    game.tick(ms(300));
    game.scheduler.set_paused(true);
    for format in FORMATS {
        let mut loaded = game.reloaded(format);
        assert_eq!(loaded.clocks(), [ms(300), ms(100), ms(50)]);
        assert!(loaded.scheduler.is_paused());
        loaded.scheduler.set_paused(false);
        loaded.tick(ms(300));
        assert_eq!(loaded.clocks(), [ms(600), ms(200), ms(100)]);
    }
}

#[test]
fn fractions_of_a_nanosecond_are_kept_after_two_centuries() {
    let mut game = Game::default();
    let age = Duration::from_secs(200 * 365 * 86_400);
    game.tick(age);
    let slow = game.fuse(ms(1));
    game.world.insert_one(slow, TimeScale(0.5)).unwrap();
    game.scheduler.set_time_scale(0.5);
    game.tick(3 * NANO);
    game.world.insert_one(slow, TimeScale(0.75)).unwrap();
    game.tick(Duration::ZERO);
    for format in FORMATS {
        let mut loaded = game.reloaded(format);
        loaded.tick(NANO);
        assert_eq!(loaded.clocks()[2], age + 2 * NANO, "1.5 + 0.5");
        assert_eq!(loaded.remaining(slow), ms(1) - NANO, "0.5 + 0.75");
    }
}

#[test]
fn ties_keep_their_order_and_new_timers_come_last() {
    let mut game = Game::default();
    let [a, b, c] = [(); 3].map(|()| game.fuse(ms(10)));
    game.scheduler.restart(&game.timer(a));
    for format in FORMATS {
        let mut loaded = game.reloaded(format);
        let new = loaded.fuse(ms(10));
        loaded.tick(ms(10));
        assert_eq!(loaded.expired(), [b, c, a, new]);
    }
}

#[test]
fn a_timer_rearmed_just_after_the_frame_keeps_more_than_its_span() {
    let mut game = Game::default();
    let early = game.repeating_fuse(ms(10));
    game.scheduler.set_time_scale(100.0);
    game.tick(Duration::from_micros(60));
    assert_eq!((game.expired(), game.clocks()[2]), (vec![early], ms(6)));
    game.scheduler.set_time_scale(1.0);
    for format in FORMATS {
        let mut loaded = game.reloaded(format);
        loaded.tick(ms(5));
        assert_eq!(loaded.remaining(early), ms(9));
    }
}

#[test]
fn guards_are_not_saved_but_the_time_they_held_back_is() {
    let mut game = Game::default();
    let stunned = game.fuse(ms(100));
    let _guards = (game.scheduler.scale_time_on(stunned, 0.0), game.scheduler.scale_time(0.5));
    game.tick(ms(60));
    let mut loaded = game.reloaded(Format::JsonRows);
    loaded.tick(ms(10));
    assert_eq!(loaded.remaining(stunned), ms(90));
}

#[test]
fn saving_a_loaded_game_gives_the_same_save() {
    let mut game = Game::default();
    for span in [30, 10, 20] {
        let entity = game.repeating_fuse(ms(span));
        game.world.insert_one(entity, TimeScale(span as f32 / 7.0)).unwrap();
        game.scheduler.restart(&game.timer(entity));
        game.tick(ms(7));
    }
    for format in FORMATS {
        assert_eq!(game.reloaded(format).to_json(), game.to_json());
    }
}

#[test]
fn a_timer_that_outlived_its_entity_still_yields_cancelled() {
    let mut game = Game::default();
    let gone = game.world.spawn(());
    let timer = game.scheduler.timer::<Fuse>(gone, ms(1));
    game.world.despawn(gone).unwrap();
    game.tick(ms(1));
    let save = serde_json::to_value(game.scheduler.save(&timer)).unwrap();
    assert_eq!(save["game"]["state"], json!("stopped"));

    let _timer: Timer<Fuse> = game.scheduler.load(&mut game.world, &save).unwrap();
    let mut outcome = game.scheduler.start(&mut game.world, move |cx| cx.expiry::<Fuse>(gone));
    assert_eq!(outcome.try_take(), Some(Ok(Err(hecs_wait::Stopped::Cancelled))));
}

#[test]
fn a_timer_needs_its_own_scheduler_around_it() {
    let (mut game, other) = (Game::default(), Game::default());
    let entity = game.fuse(ms(1));
    let timer = &*game.timer(entity);
    let save = serde_json::to_value(game.scheduler.save(timer)).unwrap();

    let bare = serde_json::to_value(timer).unwrap_err().to_string();
    assert!(bare.ends_with("Fuse> can only be serialized inside `Scheduler::save`"), "{bare}");
    let foreign = serde_json::to_value(other.scheduler.save(timer)).unwrap_err().to_string();
    assert!(foreign.ends_with("Fuse> was made by another scheduler"), "{foreign}");
    let read = serde_json::from_value::<Timer<Fuse>>(save["game"].clone()).unwrap_err();
    assert!(read.to_string().ends_with("only be deserialized inside `Scheduler::load`"), "{read}");
}

#[test]
fn one_schedulers_save_can_hold_anothers() {
    let (mut outer, mut inner) = (Game::default(), Game::default());
    let (a, b) = (outer.fuse(ms(1)), inner.fuse(ms(2)));
    let (a, b) = (&*outer.timer(a), &*inner.timer(b));
    let save = serde_json::to_value(outer.scheduler.save(&(inner.scheduler.save(b), a))).unwrap();
    assert_eq!(save["game"][0]["game"]["span"], 2_000_000);
    assert_eq!(save["game"][1]["span"], 1_000_000);
}
