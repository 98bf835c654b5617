//! `physics_tick` and `late_tick`.

use hecs_wait::{Clock, Signal, TimeScale};

use crate::support::*;

#[test]
fn t6_each_phase_ends_only_its_own_waits() {
    let mut game = Game::new();
    game.start(|cx| after(cx.end_of_frame(), "late"));
    game.start(|cx| after(cx.physics_frames(2), "physics"));
    game.start(|cx| after(cx.frames(2), "tick"));
    game.start(|cx| after(cx.seconds(0.0), "timed"));
    game.physics_tick(FRAME);
    assert_eq!(notes(), NOTHING);
    game.frames(2);
    assert_eq!(notes(), ["timed", "tick"]);
    game.late_tick();
    assert_eq!(notes(), ["late"]);
    game.physics_tick(0.0);
    assert_eq!(notes(), ["physics"]);
}

#[test]
fn t6_a_phase_wait_made_in_its_phase_waits_for_the_next_call() {
    let mut game = Game::new();
    game.queue(async |cx| {
        loop {
            after(cx.end_of_frame(), "late").await;
        }
    });
    game.late_tick();
    assert_eq!(notes(), NOTHING);
    game.start(async |cx| {
        loop {
            after(cx.physics_frames(1), "physics").await;
        }
    });
    for _ in 0..2 {
        game.physics_tick(FRAME);
        game.late_tick();
    }
    assert_eq!(notes(), ["physics", "late", "physics", "late"]);
}

#[test]
fn t6_end_of_frame_comes_in_the_same_frame_even_in_a_pause() {
    let mut game = Game::new();
    game.set_paused(true);
    game.start(async |cx| {
        cx.next_frame().await;
        after(cx.end_of_frame(), "late").await;
    });
    game.frames(1);
    note("systems");
    game.late_tick();
    assert_eq!(timeline(), ["systems @1", "late @1"]);
}

#[test]
fn t6_physics_frames_count_only_while_their_clock_is_not_stopped() {
    let mut game = Game::new();
    let owner = game.world.spawn((TimeScale(0.0),));
    for clock in [Clock::Owner, Clock::Game, Clock::Unscaled, Clock::Real] {
        game.start_on(owner, async move |cx| {
            cx.on(clock).physics_frames(1).await;
            note(format!("{clock:?}"));
        });
    }
    let step = |game: &mut Game| {
        game.physics_tick(FRAME);
        notes()
    };
    game.set_paused(true);
    game.set_time_scale(0.0);
    assert_eq!(step(&mut game), ["Real"]);
    game.set_paused(false);
    assert_eq!(step(&mut game), ["Unscaled"]);
    game.set_time_scale(0.5);
    assert_eq!(step(&mut game), ["Game"]);
    game.world.remove_one::<TimeScale>(owner).unwrap();
    assert_eq!(step(&mut game), ["Owner"]);
}

#[test]
fn dt_is_the_scaled_physics_step_only_during_a_physics_tick() {
    let mut game = Game::new();
    game.set_time_scale(0.5);
    let owner = game.world.spawn((TimeScale(0.5),));
    game.start_on(owner, async |cx| {
        let steps = || [Clock::Real, Clock::Game, Clock::Owner].map(|clock| cx.on(clock).dt());
        cx.physics_frames(1).await;
        note(format!("{:?}", steps()));
        cx.end_of_frame().await;
        note(format!("{:?}", steps()));
    });
    game.tick(4.0);
    game.physics_tick(1.0);
    game.late_tick();
    assert_eq!(notes(), ["[1.0, 0.5, 0.25]", "[4.0, 2.0, 1.0]"]);
}

#[test]
fn o1_a_phase_begins_with_what_was_woken_or_queued() {
    let phases: [fn(&mut Game); 2] = [|game| game.physics_tick(FRAME), Game::late_tick];
    for phase in phases {
        let mut game = Game::new();
        let signal = Signal::new();
        let heard = signal.wait();
        game.start(|cx| after(hecs_wait::race(cx.physics_frames(1), cx.end_of_frame()), "own"));
        game.start(|_| after(heard, "woken"));
        signal.emit(());
        game.queue(async |_| note("queued"));
        phase(&mut game);
        assert_eq!(notes(), ["woken", "queued", "own"]);
    }
}

#[test]
fn t3_a_timed_wait_made_in_a_phase_counts_from_the_next_frame() {
    let mut game = Game::new();
    game.start(async |cx| {
        cx.end_of_frame().await;
        cx.seconds(1e-6).await;
        note_time(cx, "due");
    });
    game.tick(ms(10));
    game.late_tick();
    game.tick(ms(10));
    assert_eq!(timeline(), ["due 10.001ms @2"]);
}
