//! The snapshot's groups, and the table that prints them.

use hecs_wait::{
    Clock, Ctx, TimeScale,
    inspect::{Remaining, WaitKind},
};

use crate::support::*;

async fn named(cx: Ctx, name: &'static str, seconds: f64) {
    cx.set_name(name);
    cx.seconds(seconds).await;
}

/// Three sparks from one call site, of which one is frozen and two are suspended.
fn with_sparks() -> Game {
    let mut game = Game::new();
    for (seconds, scale, is_suspended) in [(9.0, 0.0, true), (3.0, 1.0, true), (5.0, 1.0, false)] {
        let spark = game.world.spawn((TimeScale(scale),));
        game.start_on(spark, move |cx| named(cx, "spark", seconds));
        if is_suspended {
            game.suspend_on(spark);
        }
        game.tick(0.5);
    }
    game
}

#[test]
fn five_thousand_effects_are_one_row() {
    let mut game = Game::new();
    for _ in 0..5000 {
        game.start(|cx| cx.seconds(1.0));
    }
    let snapshot = game.inspect();
    let counts: Vec<_> = snapshot.groups().iter().map(|group| group.count).collect();
    assert_eq!((counts, snapshot.to_string().lines().count()), (vec![5000], 3));
}

#[test]
fn a_group_has_the_greatest_age_the_least_remaining_and_counts_of_states() {
    let [group] = with_sparks().inspect().groups().try_into().unwrap();
    assert_eq!((&*group.name, group.owner), ("spark", None));
    assert_eq!((group.count, group.suspended, group.stopped), (3, 2, 1));
    assert_eq!([group.started_at, group.wait.location].map(call_at), ["start_on", "seconds"]);
    assert_eq!((group.wait.age, group.wait.remaining), (ms(1500), Some(Remaining::Time(ms(2000)))));
    assert!(!group.wait.is_clock_stopped);
}

#[test]
fn groups_differ_by_name_start_line_or_clock_and_come_largest_first() {
    let mut game = Game::new();
    let owner = game.entity();
    for (name, clock) in [("a", Clock::Owner), ("b", Clock::Owner), ("a", Clock::Real)] {
        game.start(move |cx| named(cx.on(clock), name, HOUR));
    }
    for _ in 0..2 {
        game.start_on(owner, |cx| hecs_wait::all(named(cx, "a", HOUR), cx.seconds(HOUR)));
    }
    let _timers = [1.0, 0.0, 2.0].map(|span| game.timer::<u8>(owner, span));
    game.tick(0.25);
    game.set_paused(true);
    let groups = game.inspect().groups();
    let rows: Vec<_> =
        groups.iter().map(|it| (it.count, &*it.name, it.owner, it.stopped)).collect();
    let owner = Some(owner);
    let expected = [
        (3, "u8", owner, 3),
        (2, "a", owner, 2),
        (2, "a", owner, 2),
        (1, "a", None, 1),
        (1, "b", None, 1),
        (1, "a", None, 0),
    ];
    assert_eq!(rows, expected);
    let timers = groups[0].wait;
    assert_eq!((timers.kind, timers.clock), (WaitKind::Timer, Some(Clock::Owner)));
    assert_eq!((timers.remaining, timers.is_clock_stopped), (Some(Remaining::Time(ms(750))), true));
}

#[test]
fn the_table_has_a_summary_and_aligned_columns() {
    let mut game = with_sparks();
    let door = game.entity();
    game.start_on(door, async |cx| {
        cx.set_name("große Tür");
        std::future::pending::<()>().await;
    });
    game.suspend_on(door);
    game.start(|cx| cx.seconds(1.0)).cancel();
    game.late_tick();

    let snapshot = game.inspect();
    let [sparks, door] = snapshot.groups().try_into().unwrap();
    let [start, wait, door] = [sparks.started_at, sparks.wait.location, door.started_at]
        .map(|place| format!("{}:{}", place.file(), place.line()));
    let (starts, waits) = (start.len().max(door.len()), wait.len().max(door.len()));
    let row = |first: &str, started_at: &str, kind: &str, at: &str, last: &str| {
        format!("{first}  {started_at:starts$}  {kind:14}  {at:waits$}  {last}")
    };
    let expected = [
        "sequences 4 (peak 5), timers 0, timed waits 3 (peak 3), resumed 0 (peak 0)".to_owned(),
        row(
            "count  name       owner",
            "started at",
            "waits on",
            "at",
            "clock  left    age     state",
        ),
        row(
            "    3  spark      -    ",
            &start,
            "seconds",
            &wait,
            "Owner  2.00 s  1.50 s  2 suspended, 1 clock stopped",
        ),
        row(
            "    1  große Tür  3v1  ",
            &door,
            "foreign future",
            &door,
            "-      -       0.00 s  suspended",
        ),
    ];
    assert_eq!(snapshot.to_string().lines().collect::<Vec<_>>(), expected);
}

#[test]
fn an_empty_scheduler_prints_only_the_summary_and_headings() {
    let expected = "sequences 0 (peak 0), timers 0, timed waits 0 (peak 0), resumed 0 (peak 0)\n\
                    count  name  owner  started at  waits on  at  clock  left  age  state\n";
    assert_eq!(Game::new().inspect().to_string(), expected);
}

#[test]
fn a_name_stays_harmless_text_in_the_table() {
    let names = [
        ("two\nlines\r\tand a tab", r"two\nlines\r\tand a tab"),
        ("\u{1b}[2J\u{9b}0m\0\u{7}", r"\u{1b}[2J\u{9b}0m\0\u{7}"),
        ("para\u{2029}graph\u{85}", r"para\u{2029}graph\u{85}"),
        ("\u{202e}reversed\u{2067}", r"\u{202e}reversed\u{2067}"),
        ("l'été \"火\" नमस्ते", "l'été \"火\" नमस्ते"),
    ];
    for (name, printed) in names {
        let mut game = Game::new();
        game.start(move |cx| named(cx, name, HOUR));
        let snapshot = game.inspect();
        assert_eq!(snapshot.sequences[0].name, name);
        let table = snapshot.to_string();
        let [_, _, row] = table.lines().collect::<Vec<_>>().try_into().unwrap();
        assert!(row.starts_with(&format!("    1  {printed}  ")), "{row:?}");
    }
}
