//! D6, a row at a time. The first row is in `src/doctests/durable.rs`, since it must not compile.

use std::{cell::Cell, collections::HashSet, future::poll_fn, pin::Pin, sync::Mutex, task::Poll};

use hecs::{ChangeTracker, Entity};
use hecs_wait::{
    Job, ProblemKind, Promise, Scheduler, Signal, Timer, Token, all_list, durable, race, race_list,
};
use serde::{Deserialize, Serialize};

use crate::support::{Ctx, Game, State, assert_mentions, panic_of, say};

async fn sleep(cx: Ctx, seconds: f64) {
    cx.seconds(seconds).await;
    say(cx, "woke");
}

#[test]
fn d6_awaiting_another_future_panics_there_and_says_what_to_use() {
    async fn body(cx: Ctx, kind: u8) {
        let _defer = cx.defer(|state| state.log.push("cleaned up".into()));
        cx.next_frame().await;
        let signal = Signal::<()>::new();
        let (_sender, mut never) = futures::channel::oneshot::channel::<()>();
        let (_release, held) = std::sync::mpsc::channel::<()>();
        match kind {
            0 => _ = signal.wait().await,
            1 => _ = race(cx.seconds(1.0), signal.wait()).await,
            2 => _ = race_list([signal.wait()]).await,
            3 => _ = all_list([&mut never]).await,
            4 => _ = never.await,
            5 => _ = Job::spawn(move |_| held.recv().ok()).await,
            6 => cx.forever((), async |_, ()| _ = signal.wait().await).await,
            _ => {
                poll_fn(|context| {
                    context.waker().wake_by_ref();
                    Poll::<()>::Pending
                })
                .await
            }
        }
        say(cx, "went on");
    }

    for kind in 0..8 {
        let mut game = Game::running(body, kind);
        game.durable().register("sleep", 1, sleep);
        game.durable().queue(sleep, 0.5);
        let message = panic_of(|| game.tick(0.1));
        assert_mentions(message, &["\"body\"", "cannot be saved", "`Event`", "`until_some`"]);
        game.tick(1.0);
        assert_eq!(game.log(), ["cleaned up", "woke"], "kind {kind}");
    }
}

#[test]
fn d6_this_crates_other_futures_are_refused_even_when_they_are_ready() {
    thread_local!(static READY: Cell<Option<Pin<Box<dyn Future<Output = ()>>>>> = Cell::default());

    async fn body(cx: Ctx, (): ()) {
        READY.take().unwrap().await;
        say(cx, "went on");
    }

    fn boxed(future: impl Future + 'static) -> Pin<Box<dyn Future<Output = ()>>> {
        Box::pin(async { _ = future.await })
    }

    let mut game = Game::with(body);
    let (promise, signal, token) = (Promise::new(), Signal::new(), Token::new());
    let (received, mut listener, job) = (signal.wait(), signal.listen(), Job::spawn(|_| ()));
    promise.set(()).unwrap();
    signal.emit(());
    token.cancel();
    let mut maker = game.scheduler.start(&mut game.state, async |cx| (cx.frames(0),));
    let tween = game.scheduler.tween(0.0, |_, _| {}).start();
    game.tick(0.1);
    job.control().cancel();
    let futures = [
        boxed(promise.wait()),
        boxed(received),
        boxed(async move { listener.next().await }),
        boxed(token.guard(async {})),
        boxed(job),
        boxed(maker.try_take().unwrap().unwrap().0),
        boxed(game.scheduler.start(&mut game.state, async |_| {})),
        boxed(game.scheduler.action_queue().idle()),
        boxed(tween),
    ];
    for (kind, future) in futures.into_iter().enumerate() {
        READY.set(Some(future));
        game.durable().queue(body, ());
        assert_mentions(panic_of(|| game.tick(0.1)), &["\"body\"", "cannot be saved"]);
        assert!(game.log().is_empty(), "kind {kind}");
    }
}

#[test]
fn d6_starting_a_body_that_is_not_registered_panics_and_names_it() {
    let mut game = Game::default();
    assert_mentions(
        panic_of(|| game.durable().queue(sleep, 1.0)),
        &["mistakes::sleep", "register"],
    );
    assert_eq!(game.scheduler.stats().sequences, 0);

    async fn starter(cx: Ctx, (): ()) {
        cx.start(sleep, 1.0);
    }
    game.durable().register("starter", 1, starter);
    game.durable().queue(starter, ());
    assert_mentions(panic_of(|| game.tick(0.1)), &["mistakes::sleep", "register"]);
    game.checkpoint();
}

#[test]
fn d6_one_name_and_version_for_two_bodies_panics_and_names_them() {
    async fn other(_: Ctx, (): ()) {}
    let game = Game::with(sleep);
    let message = panic_of(|| game.durable().register("body", 1, other));
    assert_mentions(message, &["\"body\" version 1", "mistakes::sleep", "other", "another name"]);
    game.durable().register("body", 2, other);
}

#[test]
fn d6_a_plain_sequence_is_refused_with_its_name_and_call_site() {
    let mut game = Game::running(sleep, 1.0);
    let checkpoint = game.checkpoint();
    let line = line!() + 1;
    let sparkle = game.scheduler.start(&mut game.state, async |cx| {
        cx.set_name("sparkle");
        cx.seconds(5.0).await;
    });
    let parts = ["\"sparkle\"", &format!("mistakes.rs:{line}:"), "make it durable"];
    assert_mentions(game.try_checkpoint().unwrap_err(), &parts);
    assert_mentions(game.try_restore(&checkpoint).unwrap_err(), &parts);

    let mut loaded = Game::with(sleep);
    loaded.load(&game.save()).unwrap();
    assert_eq!(loaded.scheduler.stats().sequences, 1);

    sparkle.cancel();
    assert_mentions(game.try_checkpoint().unwrap_err(), &["\"sparkle\"", "clean up"]);
    game.tick(0.0);
    game.restore(&checkpoint);
}

#[test]
fn d6_a_plain_guard_is_refused() {
    let mut game = Game::default();
    let (entity, checkpoint) = (game.spawn(), game.checkpoint());
    for kind in 0..3 {
        let guard = match kind {
            0 => game.scheduler.pause(),
            1 => game.scheduler.scale_time(0.5),
            _ => game.scheduler.scale_time_on(entity, 0.5),
        };
        let parts = ["`TimeGuard`", "durable sequence"];
        assert_mentions(game.try_checkpoint().unwrap_err(), &parts);
        assert_mentions(game.try_restore(&checkpoint).unwrap_err(), &parts);
        drop(guard);
        game.checkpoint();
    }
}

#[test]
fn d6_a_plain_wait_that_outlives_its_sequence_is_refused() {
    let mut game = Game::running(sleep, 1.0);
    let checkpoint = game.checkpoint();
    let mut maker = game.scheduler.start(&mut game.state, async |cx| (cx.seconds(1.0),));
    let wait = maker.try_take();
    assert_mentions(game.try_checkpoint().unwrap_err(), &["`Wait`", "drop it"]);
    assert_mentions(game.try_restore(&checkpoint).unwrap_err(), &["`Wait`", "drop it"]);
    drop(wait);
    game.restore(&checkpoint);
}

#[test]
fn d6_a_timer_outside_the_world_is_refused() {
    let mut game = Game::default();
    let entity = game.spawn();
    let timer = game.scheduler.timer::<()>(entity, 1.0);
    assert_mentions(
        game.try_checkpoint().unwrap_err(),
        &["`Timer`", "outside the world", "insert"],
    );
    game.state.world.insert_one(entity, timer).unwrap();
    game.checkpoint();
}

#[test]
fn d6_an_entity_that_is_tied_to_a_second_scheduler_is_refused() {
    let mut game = Game::default();
    let [_, entity] = [game.spawn(), game.spawn()];
    let mut cosmetics = Scheduler::<State>::new();
    let parts = ["entity 1v1", "second scheduler", "world of its own"];

    game.state.world.insert_one(entity, cosmetics.timer::<()>(entity, 1.0)).unwrap();
    assert_mentions(game.try_checkpoint().unwrap_err(), &parts);
    drop(game.state.world.remove_one::<Timer<()>>(entity));

    cosmetics.start_on(&mut game.state, entity, async |cx| cx.seconds(1.0).await).unwrap();
    assert_mentions(game.try_checkpoint().unwrap_err(), &parts);
    drop(cosmetics);
    game.checkpoint();
}

#[test]
fn d6_a_component_that_is_not_listed_is_refused_or_reported() {
    let mut game = Game::default();
    let [_, entity] = [game.spawn(), game.state.world.spawn((1_u32, "unlisted"))];
    assert_mentions(
        game.try_checkpoint().unwrap_err(),
        &["entity 1v1", "does not list", "`with_saved`"],
    );
    assert_eq!(game.problems(), []);

    game.state.world.despawn(entity).unwrap();
    let checkpoint = game.checkpoint();
    assert_eq!(game.problems(), [ProblemKind::UnlistedComponent]);
    game.state.world.spawn((1.0_f32,));
    game.restore(&checkpoint);
    assert_eq!(game.state.world.len(), 1);

    drop(ChangeTracker::<u32>::new().track(&mut game.state.world));
    assert_mentions(game.try_checkpoint().unwrap_err(), &["entity 0v1", "`ChangeTracker`"]);
}

#[derive(Default, Serialize, Deserialize)]
struct Skipping {
    #[serde(skip)]
    bonus: u32,
    damage: u32,
}

#[test]
#[cfg(debug_assertions)]
fn d6_data_that_cannot_be_read_back_panics_with_its_type() {
    #[derive(Serialize, Deserialize)]
    struct Lopsided {
        #[serde(rename(serialize = "other"))]
        number: u8,
    }

    const ODD: durable::Event<Lopsided> = durable::Event::new("odd");

    async fn child(_: Ctx, (): ()) -> Lopsided {
        Lopsided { number: 1 }
    }

    async fn body(cx: Ctx, (kind, entity): (u8, Entity)) {
        match kind {
            0 => _ = cx.with(|_| Lopsided { number: 1 }),
            1 => cx.forever(Lopsided { number: 1 }, async |cx, _| cx.next_frame().await).await,
            2 => _ = cx.until_some(|_| Some(Lopsided { number: 1 })).await,
            3 => cx.emit(entity, ODD, Lopsided { number: 1 }),
            4 => say(cx, format!("{:?}", cx.start(child, ()).await.err())),
            _ => _ = cx.with_commands(|_, commands| commands.timer::<()>(entity, 1.0)),
        }
    }

    for kind in 0..6 {
        let mut game = Game::with(body);
        let entity = game.spawn();
        game.durable().register("child", 1, child);
        game.durable().queue(body, (kind, entity));
        let name = ["Lopsided", "Timer<()>"][usize::from(kind.saturating_sub(4))];
        assert_mentions(panic_of(|| game.tick(0.1)), &[name, "cannot keep"]);
        assert_eq!(game.log(), if kind == 4 { vec!["Some(Panicked)"] } else { vec![] });
        game.checkpoint();
    }

    let body = async |_: Ctx, _: Lopsided| {};
    let game = Game::with(body);
    assert_mentions(panic_of(|| game.durable().queue(body, Lopsided { number: 1 })), &["Lopsided"]);
}

thread_local!(static OUTSIDE: Cell<u32> = const { Cell::new(0) });

#[test]
fn d6_a_body_that_takes_another_path_is_refused_by_name() {
    async fn fickle(cx: Ctx, (): ()) {
        let _defer = cx.defer(|state| state.log.push("cleaned up".into()));
        match OUTSIDE.get() {
            0 => _ = cx.with(|_| 1_u8),
            1 => _ = cx.with(|_| (1_u8, 2_u8)),
            2 => _ = cx.dt(),
            3 => cx.next_frame().await,
            4 => return,
            5 => {}
            6 => panic!("a replay may panic"),
            _ => _ = cx.with(|_| 2_u8),
        }
        cx.seconds(1.0).await;
        cx.seconds(1.0).await;
        say(cx, "done");
    }

    for path in 1..8 {
        OUTSIDE.set(0);
        let mut game = Game::running(fickle, ());
        let (checkpoint, save) = (game.checkpoint(), game.save());
        game.tick(1.5);
        let before = (game.checkpoint().checksum(), game.save());

        OUTSIDE.set(path);
        let parts = ["\"body\", version 1", "does not replay", "only through its `Ctx`"];
        assert_mentions(game.try_restore(&checkpoint).unwrap_err(), &parts);
        // The last makes a like call from another place, as a patch may.
        if path < 7 {
            assert_mentions(game.load(&save).unwrap_err(), &parts);
        }
        assert_eq!((game.checkpoint().checksum(), game.save()), before, "D4");
        game.tick(0.5);
        assert_eq!(game.log(), ["done", "cleaned up"]);
    }
}

#[test]
fn d6_a_journal_that_keeps_growing_is_reported_once() {
    async fn growing(cx: Ctx, is_nested: bool) {
        let endless = async |cx: Ctx, (): &mut ()| loop {
            cx.next_frame().await;
        };
        if is_nested { cx.forever((), endless).await } else { endless(cx, &mut ()).await }
    }

    async fn bounded(cx: Ctx, (): ()) {
        cx.forever((), async |cx, ()| cx.next_frame().await).await;
    }

    for is_nested in [false, true] {
        let mut game = Game::running(growing, is_nested);
        game.durable().queue(growing, is_nested);
        game.durable().register("bounded", 1, bounded);
        game.durable().queue(bounded, ());
        (0..1000).for_each(|_| game.tick(0.01));
        assert_eq!(game.problems(), []);
        (0..1500).for_each(|_| game.tick(0.01));
        let [problem] = &game.scheduler.take_problems()[..] else { panic!("not one problem") };
        assert_eq!((problem.kind, problem.count), (ProblemKind::LongJournal, 1));
        assert_mentions(problem, &["\"body\"", "`forever`"]);
    }
}

#[test]
fn d6_next_inside_a_closure_panics() {
    async fn body(cx: Ctx, entity: Entity) {
        let hits = cx.listen(entity, durable::Event::<()>::new("hit"));
        cx.with(|_| drop(hits.next()));
    }
    let message = panic_of(|| Game::running(body, Entity::DANGLING));
    assert_mentions(message, &["`Listener::next`", "in the body"]);
}

#[test]
fn d6_what_a_replay_cannot_see_is_found_by_assert_replays() {
    async fn body(cx: Ctx, (kind, attack): (u8, Skipping)) {
        let value = match kind {
            0 => OUTSIDE.replace(OUTSIDE.get() + 1),
            1 => HashSet::<u32>::from_iter(0..1000).into_iter().take(4).sum(),
            2 => {
                let found = Mutex::new(0);
                cx.with(|_| *found.lock().unwrap() = 7);
                found.into_inner().unwrap()
            }
            3 => attack.bonus,
            _ => attack.damage,
        };
        cx.seconds(0.25).await;
        say(cx, value);
    }

    let check = |kind| {
        let new_game = || {
            OUTSIDE.set(0);
            let game = Game::with(body);
            game.durable().queue(body, (kind, Skipping { bonus: 5, damage: 9 }));
            (game.state, game.scheduler)
        };
        durable::assert_replays(5, new_game, |state, scheduler, _| {
            scheduler.tick(state, 0.1);
            state.log.clone()
        });
    };
    for kind in 0..4 {
        assert_mentions(panic_of(|| check(kind)), &["frame 2 plays differently", "reloaded: [\""]);
    }
    check(4);
}

#[test]
fn d6_a_patch_that_inserts_a_like_wait_and_keeps_the_version_is_not_seen() {
    async fn patched(cx: Ctx, seconds: f64) {
        cx.seconds(0.1).await;
        sleep(cx, seconds).await;
    }
    let mut game = Game::with(patched);
    game.load(&Game::running(sleep, 1.0).save()).unwrap();
    game.tick(1.9);
    assert!(game.log().is_empty());
    game.tick(0.1);
    assert_eq!(game.log(), ["woke"]);
}
