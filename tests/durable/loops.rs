//! D6: a loop whose passes never wait.

use std::ops::ControlFlow::{Break, Continue};

use hecs_wait::{ProblemKind::TooDeep, durable::Event, race};

use crate::support::{Ctx, Game, assert_mentions, say};

const JOB: Event<u32> = Event::new("job");

#[test]
fn d6_forever_is_put_off_after_256_passes_that_never_wait() {
    async fn body(cx: Ctx, feeds_itself: bool) {
        let jobs = cx.listen_global(JOB);
        cx.forever(0, async |cx, passes| {
            if feeds_itself {
                cx.emit_global(JOB, 0);
                jobs.next().await.unwrap();
            }
            cx.frames(0).await;
            *passes += 1;
            say(cx, *passes);
        })
        .await;
    }

    for feeds_itself in [false, true] {
        let mut game = Game::running(body, feeds_itself);
        assert_eq!(game.log().last().unwrap(), "256");
        let [problem] = &game.scheduler.take_problems()[..] else { panic!("not one problem") };
        assert_eq!(problem.kind, TooDeep);
        assert_mentions(problem, &["loops.rs"]);
        game.rebuild();
        game.scheduler.late_tick(&mut game.state);
        game.tick(0.1);
        assert!(game.log().into_iter().eq((257..=512).map(|it| it.to_string())));
    }
}

#[test]
fn d6_forever_may_work_through_any_number_of_queued_events() {
    async fn body(cx: Ctx, (): ()) {
        let jobs = cx.listen_global(JOB);
        cx.forever((), async |cx, ()| say(cx, jobs.next().await.unwrap())).await;
    }

    let mut game = Game::running(body, ());
    (0..1000).for_each(|job| game.durable().emit_global(JOB, job));
    game.tick(0.1);
    assert_eq!((game.log().len(), game.problems()), (1000, vec![]));
}

#[test]
fn d6_repeat_until_gets_100_000_passes_in_one_tick() {
    async fn count(cx: Ctx, to: u32) {
        let last = cx.repeat_until(0, async |_, passes| {
            *passes += 1;
            if *passes == to { Break(*passes) } else { Continue(()) }
        });
        say(cx, last.await);
    }

    let mut game = Game::running(count, 100_000);
    assert_eq!((game.log(), game.problems()), (vec!["100000".into()], vec![]));
    let mut game = Game::running(count, 100_001);
    assert_eq!((game.log(), game.problems()), (vec![], vec![TooDeep]));
    game.tick(0.1);
    game.rebuild();
    assert_eq!(game.log(), ["100001"]);
}

#[test]
fn d6_forever_is_put_off_if_each_pass_reads_its_own_event_through_a_new_listener() {
    async fn body(cx: Ctx, (): ()) {
        cx.forever(0, async |cx, passes| {
            let entity = cx.with(|state| state.world.spawn(()));
            cx.emit(entity, JOB, 0);
            cx.listen(entity, JOB).next().await.unwrap();
            *passes += 1;
            assert!(*passes <= 256);
        })
        .await;
    }

    let game = Game::running(body, ());
    assert_eq!((game.state.world.len(), game.problems()), (256, vec![TooDeep]));
}

#[test]
fn d6_a_loop_that_is_put_off_stays_so_when_another_arm_resumes_the_sequence() {
    async fn body(cx: Ctx, (): ()) {
        let spin = cx.forever((), async |cx, ()| say(cx, "pass"));
        race(spin, cx.forever((), async |cx, ()| cx.seconds(0.01).await)).await;
    }

    let mut game = Game::running(body, ());
    for _ in 0..3 {
        assert_eq!(game.log().len(), 256);
        game.rebuild();
        game.tick(1.0);
    }
}
