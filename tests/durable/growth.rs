//! D6: what grows without bound is reported by its size.

use hecs::Entity;
use hecs_wait::{ProblemKind, durable::Event};

use crate::support::{Ctx, Game, assert_mentions};

const PING: Event<()> = Event::new("ping");

#[track_caller]
fn assert_reported_once(game: &Game, kind: ProblemKind) {
    let [problem] = &game.scheduler.take_problems()[..] else { panic!("not one problem") };
    assert_eq!((problem.kind, problem.count), (kind, 1));
    assert_mentions(problem, &["\"body\"", "512 KiB"]);
}

#[test]
fn d6_a_large_journal_is_reported_however_it_grew() {
    async fn body(cx: Ctx, kind: u8) {
        let crowd = || vec![Entity::DANGLING; 5000];
        match kind {
            0 => loop {
                cx.with(|_| crowd());
                cx.next_frame().await;
            },
            1 => loop {
                cx.until_some(|_| Some(crowd())).await;
                cx.next_frame().await;
            },
            _ => {
                cx.forever(Vec::new(), async |cx, seen| {
                    seen.extend(crowd());
                    cx.next_frame().await;
                })
                .await
            }
        }
    }

    for kind in 0..3 {
        let mut game = Game::running(body, kind);
        (0..5).for_each(|_| game.tick(0.1));
        assert_eq!(game.problems(), []);
        (0..10).for_each(|_| game.tick(0.1));
        assert_reported_once(&game, ProblemKind::LargeJournal);
    }
}

async fn deaf(cx: Ctx, (): ()) {
    let _pings = cx.listen_global(PING);
    cx.seconds(1.0).await;
}

#[test]
fn d6_a_listener_that_never_reads_is_reported() {
    let game = Game::running(deaf, ());
    let durable = game.durable();
    (0..500_000).for_each(|_| durable.emit_global(PING, ()));
    assert_eq!(game.problems(), []);
    (0..30_000).for_each(|_| durable.emit_global(PING, ()));
    assert_reported_once(&game, ProblemKind::UnreadEvents);
}

#[test]
fn d6_events_that_are_kept_for_a_suspended_first_run_are_reported_and_freed() {
    let mut game = Game::with(deaf);
    let empty = game.save().len();
    let id = game.durable().queue(deaf, ());
    game.scheduler.suspend(id);
    (0..600).for_each(|_| game.durable().emit_global(Event::new("news"), "x".repeat(1000)));
    assert_reported_once(&game, ProblemKind::UnreadEvents);
    game.scheduler.cancel(id);
    game.tick(0.0);
    assert!(game.save().len() < empty + 64);
}
