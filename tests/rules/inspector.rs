//! The snapshot's data, and the counts.

use std::{future::pending, time::Duration};

use hecs_wait::{
    Clock, Ctx, IfRunning, Promise, Signal, Stats, TimeScale, Token, all, all_list,
    inspect::{Remaining, WaitInfo, WaitKind},
};

use crate::support::*;

struct Fuse;

fn describe(wait: &WaitInfo) -> String {
    let mut text = format!("{} at {}", wait.kind, call_at(wait.location));
    text.extend(wait.clock.map(|clock| format!(" on {clock:?}")));
    text.extend(wait.remaining.map(|left| format!(", {left} left")));
    text.extend(wait.is_clock_stopped.then_some(", stopped"));
    text
}

fn waits(game: &Game) -> Vec<String> {
    game.inspect().sequences.iter().flat_map(|it| &it.waits).map(describe).collect()
}

fn triple(stats: Stats) -> (usize, usize, usize) {
    (stats.sequences, stats.waits, stats.resumed)
}

#[test]
fn a_sequence_is_described_in_full() {
    let mut game = Game::new();
    game.tick(ms(1000));
    let owner = game.world.spawn((TimeScale(0.5),));
    let handle = game.start_on(owner, async |cx| {
        cx.set_name("patrol");
        cx.frames(2).await;
        cx.seconds(1.0).await;
    });
    game.ticks(5, ms(100));
    let [info] = game.inspect().sequences.try_into().unwrap();
    assert_eq!((info.id, &*info.name, info.owner), (handle.id(), "patrol", Some(owner)));
    assert_eq!((&*call_at(info.started_at), info.age), ("start_on", ms(500)));
    assert!(!info.is_suspended);
    let [wait] = info.waits.try_into().unwrap();
    assert_eq!((wait.kind, wait.clock, wait.age), (WaitKind::Seconds, Some(Clock::Owner), ms(300)));
    assert_eq!((wait.remaining, wait.is_clock_stopped), (Some(Remaining::Time(ms(850))), false));
}

#[test]
fn a_sequence_goes_by_its_own_name_or_its_slots_or_its_functions() {
    async fn patrol(cx: Ctx) {
        cx.seconds(HOUR).await;
    }
    let mut game = Game::new();
    let owner = game.entity();
    game.queue(patrol);
    game.queue(async |cx| patrol(cx).await);
    game.queue_in(owner, "slot", IfRunning::Ignore, patrol);
    game.queue_in(owner, "other slot", IfRunning::Ignore, async |cx| {
        cx.set_name(format!("wave {}", 3));
        patrol(cx).await;
    });
    game.frames(1);
    let test = "rules::inspector::a_sequence_goes_by_its_own_name_or_its_slots_or_its_functions";
    let names: Vec<_> = game.inspect().sequences.into_iter().map(|it| it.name).collect();
    assert_eq!(names, [&format!("{test}::patrol"), test, "slot", "wave 3"]);
}

#[test]
fn timed_and_frame_waits_show_their_call_clock_and_what_is_left() {
    let mut game = Game::new();
    game.frames(3);
    game.start(|cx| cx.seconds(f64::INFINITY));
    game.start(|cx| cx.seconds_realtime(2.0));
    game.start(|cx| cx.on(Clock::Unscaled).timeout(3.0, pending::<()>()));
    game.start(|cx| cx.frames(5));
    game.start(|cx| cx.on(Clock::Game).game_frames(5));
    game.start(|cx| cx.on(Clock::Real).game_frames(5));
    game.start(|cx| cx.until(|_| false));
    game.start(|cx| cx.physics_frames(2));
    game.start(|cx| cx.on(Clock::Real).physics_frames(2));
    game.start(|cx| cx.end_of_frame());
    game.start(|cx| cx.poll_each_frame(pending::<()>()));
    game.tick(0.5);
    let expected = [
        "seconds at seconds on Owner, for ever left",
        "seconds at seconds_realtime on Real, 1.50 s left",
        "timeout at timeout on Unscaled, 2.50 s left",
        "frames at frames, 4 frames left",
        "game frames at game_frames on Game, 4 frames left",
        "game frames at game_frames on Real, 4 frames left",
        "game frames at until on Owner, 1 frame left",
        "physics frames at physics_frames on Owner, 2 frames left",
        "physics frames at physics_frames on Real, 2 frames left",
        "end of frame at end_of_frame, 1 frame left",
        "frames at poll_each_frame, 1 frame left",
    ];
    assert_eq!(waits(&game), expected);
}

#[test]
fn every_other_wait_shows_its_kind_and_call() {
    let mut game = Game::new();
    let entity = game.entity();
    let _fuse = game.timer::<Fuse>(entity, HOUR);
    game.start(move |cx| cx.expiry::<Fuse>(entity));
    game.start(move |cx| cx.despawned(entity));
    game.start(async |_| {
        let signal = Signal::<()>::new();
        signal.wait().await
    });
    game.start(async |_| {
        let signal = Signal::<()>::new();
        signal.listen().next().await
    });
    game.start(async |_| {
        let promise = Promise::<()>::new();
        promise.wait().await
    });
    game.start(|_| Token::new().guard(pending::<()>()));
    game.start(|cx| cx.start_detached(|_| pending::<()>()));
    game.start(|cx| all_list([cx.frames(7)]));
    game.queue(async |_| {});
    let expected = [
        "timer at expiry",
        "despawn at despawned",
        "signal at wait",
        "signal at next",
        "promise at wait",
        "token at guard",
        "sequence at start_detached",
        "foreign future at start_detached",
        "list at all_list",
        "frames at frames, 7 frames left",
        "ready at queue",
    ];
    assert_eq!(waits(&game), expected);
}

#[test]
fn each_arm_is_listed_only_while_it_is_awaited() {
    let mut game = Game::new();
    let signal = Signal::new();
    let heard = signal.wait();
    game.start(|cx| all(all(cx.frames(1), cx.frames(9)), heard));
    game.ticks(2, ms(100));
    assert_eq!(waits(&game), ["signal at wait", "frames at frames, 7 frames left"]);
    assert_eq!(game.inspect().sequences[0].waits[0].age, ms(200));
    signal.emit(());
    game.frames(1);
    assert_eq!(waits(&game), ["frames at frames, 6 frames left"]);
}

#[test]
fn a_stopped_clock_is_pointed_out() {
    let mut game = Game::new();
    game.frames(3);
    let frozen = game.world.spawn((TimeScale(0.0),));
    game.start_on(frozen, |cx| cx.game_frames(4));
    game.start_on(frozen, |cx| cx.seconds(1.0));
    for clock in [Clock::Game, Clock::Unscaled, Clock::Real] {
        game.start_on(frozen, move |cx| cx.on(clock).seconds(HOUR));
    }
    game.frames(2);
    assert_eq!(waits(&game)[0], "game frames at game_frames on Owner, 4 frames left, stopped");
    let stopped = |game: &Game| -> Vec<_> {
        game.inspect().sequences.iter().map(|it| it.waits[0].is_clock_stopped).collect()
    };
    assert_eq!(stopped(&game), [true, true, false, false, false]);
    game.set_time_scale(0.0);
    assert_eq!(stopped(&game), [true, true, true, false, false]);
    game.set_paused(true);
    assert_eq!(stopped(&game), [true, true, true, true, false]);
}

#[test]
fn a_sequence_that_could_run_is_ready() {
    let mut game = Game::new();
    let missed = game.start(|cx| cx.next_frame());
    game.suspend(missed.id());
    game.frames(1);
    game.set_max_depth(0);
    game.start(|_| yield_now());
    let mut seen = game.start(async |cx| cx.commands().inspect());
    let sequences = seen.try_take().unwrap().unwrap().sequences;
    let states: Vec<_> = sequences.iter().map(|it| (it.waits[0].kind, it.is_suspended)).collect();
    assert_eq!(states, [true, false, false].map(|suspended| (WaitKind::Ready, suspended)));
}

#[test]
fn only_live_sequences_are_listed_oldest_first() {
    let mut game = Game::new();
    let owner = game.entity();
    let placeholder = game.start(async |_| {});
    let older = game.start(|cx| cx.frames(1));
    drop(placeholder);
    let newer = game.start(|cx| cx.frames(2));
    let _finished = game.start(async |_| {});
    game.start_on(owner, |cx| cx.frames(3));
    game.start(|cx| cx.frames(4)).cancel();
    game.despawn(owner);
    let ids: Vec<_> = game.inspect().sequences.iter().map(|it| it.id).collect();
    assert_eq!(ids, [older.id(), newer.id()]);
    assert_eq!(waits(&game), ["frames at frames, 1 frame left", "frames at frames, 2 frames left"]);
}

#[test]
fn timers_are_listed_in_full_until_they_are_dropped() {
    let mut game = Game::new();
    let (plain, frozen) = (game.entity(), game.world.spawn((TimeScale(0.0),)));
    let restarted = game.timer::<Fuse>(frozen, ms(700));
    let _repeating = game.repeating::<u8>(plain, ms(300));
    let (_finished, dropped) = (game.timer::<()>(plain, ms(50)), game.timer::<()>(plain, ms(50)));
    game.tick(ms(400));
    game.restart(&restarted);
    drop(dropped);
    let timers = game.inspect().timers;
    let facts: Vec<_> =
        timers.iter().map(|it| (it.name, it.owner, call_at(it.started_at))).collect();
    let expected = [
        ("u8", plain, "repeating".to_owned()),
        ("()", plain, "timer".to_owned()),
        ("rules::inspector::Fuse", frozen, "timer".to_owned()),
    ];
    assert_eq!(facts, expected);
    let times: Vec<_> = timers.iter().map(|it| (it.span, it.age, it.remaining)).collect();
    let expected = [
        (ms(300), ms(100), Some(ms(200))),
        (ms(50), ms(50), None),
        (ms(700), Duration::ZERO, Some(ms(700))),
    ];
    assert_eq!(times, expected);
    let flags: Vec<_> = timers.iter().map(|it| (it.is_repeating, it.is_clock_stopped)).collect();
    assert_eq!(flags, [(true, false), (false, false), (false, true)]);
}

#[test]
fn stats_count_live_sequences_pending_timed_rows_and_the_last_ticks_polls() {
    let mut game = Game::new();
    assert_eq!(game.stats(), Stats::default());
    let entity = game.entity();
    let _timer = game.timer::<Fuse>(entity, ms(150));
    game.start(|cx| all(cx.seconds(ms(10)), cx.seconds(ms(20))));
    game.start(|cx| cx.frames(2));
    game.start(|cx| cx.end_of_frame());
    game.queue(|cx| cx.seconds(HOUR));
    assert_eq!(triple(game.stats()), (4, 3, 0));
    game.tick(ms(100));
    assert_eq!(triple(game.stats()), (3, 2, 3));
    game.late_tick();
    game.start(async |_| {});
    assert_eq!(triple(game.stats()), (2, 2, 3));
    game.tick(ms(100));
    assert_eq!(triple(game.stats()), (1, 1, 1));
    assert_eq!(game.inspect().stats, game.stats());
}

#[test]
fn peaks_keep_the_highest_of_each_count() {
    let mut game = Game::new();
    for frames in [1, 1, 2] {
        game.start(move |cx| cx.frames(frames));
    }
    game.start(|cx| all_list([1, 2, 3, 4, 5].map(|span| cx.seconds(ms(span)))));
    assert_eq!(triple(game.inspect().peak), (4, 5, 0));
    game.frames(3);
    assert_eq!((triple(game.stats()), triple(game.inspect().peak)), ((0, 0, 0), (4, 5, 7)));

    game.queue(|cx| all_list([HOUR; 6].map(|span| cx.seconds(span))));
    game.frames(1);
    game.cancel_all();
    game.late_tick();
    assert_eq!((triple(game.stats()), triple(game.inspect().peak)), ((0, 0, 1), (4, 6, 7)));
}

#[test]
fn the_loser_of_a_race_is_not_listed_and_no_wait_is_listed_twice() {
    let (mut game, signal) = (Game::new(), Signal::<()>::new());
    let own = signal.clone();
    game.start(async move |cx| {
        let mut child = cx.start(|cx| cx.seconds(HOUR));
        cx.timeout(1.0, own.wait()).await.unwrap_err();
        cx.timeout(1.0, &mut child).await.unwrap_err();
        child.await.unwrap();
    });
    let kinds = |game: &Game| {
        let mut kinds = Vec::from_iter(game.inspect().sequences[0].waits.iter().map(|it| it.kind));
        kinds.retain(|&kind| kind != WaitKind::Timeout);
        kinds
    };
    assert_eq!(kinds(&game), [WaitKind::Signal]);
    for _ in 0..2 {
        game.tick(ms(1000));
        assert_eq!(kinds(&game), [WaitKind::Sequence]);
    }
}
