use super::*;

#[test]
fn each_body_is_called_the_moment_the_last_action_ends_at_any_frame_rate() {
    for rate in [1, 30, 60, 144] {
        let (mut world, mut scheduler, queue, log) = set_up();
        for name in ["a", "b", "c"] {
            queue.push(log.action(name, 0.33));
        }
        assert_eq!((queue.len(), log.events()), (3, vec![]));
        for _ in 0..rate {
            scheduler.tick(&mut world, 1.0 / f64::from(rate));
        }
        assert_eq!(log.events(), [("a", 0), ("b", 330), ("c", 660)]);
        assert!(queue.is_idle());
    }
}

#[test]
fn push_front_before_the_queue_has_started_goes_first_and_the_latest_wins() {
    let (mut world, mut scheduler, queue, log) = set_up();
    queue.push(log.action("back", 0.1));
    queue.push_front(log.action("front", 0.1));
    queue.push_front(log.action("very front", 0.1));
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("very front", 0), ("front", 100), ("back", 200)]);
}

#[test]
fn a_running_action_may_push_to_both_ends_and_is_not_interrupted() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let (own, last, reaction) = (queue.clone(), log.action("last", 0.1), log.action("react", 0.1));
    queue.push(async move |cx| {
        own.push(last);
        own.push_front(reaction);
        cx.seconds(0.1).await;
    });
    queue.push(log.action("second", 0.1));
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("react", 100), ("second", 200), ("last", 300)]);
}

#[test]
fn push_front_as_an_action_returns_overtakes_the_one_that_is_then_woken() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let (own, reaction) = (queue.clone(), log.action("react", 0.1));
    queue.push(async move |cx| {
        cx.seconds(0.1).await;
        cx.start(async move |_| drop(own.push_front(reaction)));
    });
    queue.push(log.action("second", 0.1));
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("react", 100), ("second", 200)]);
}

#[test]
fn a_handle_yields_its_actions_result() {
    let (mut world, mut scheduler, queue, log) = set_up();
    queue.push(log.action("first", 0.5));
    let mut asker = scheduler.start(&mut world, async move |_| queue.push(async |_| 7).await);
    scheduler.tick(&mut world, 0.4);
    assert_eq!(asker.try_take(), None);
    scheduler.tick(&mut world, 0.1);
    assert_eq!(asker.try_take(), Some(Ok(Ok(7))));
}

#[test]
fn idle_ends_at_once_or_when_nothing_is_left() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let own_log = log.clone();
    scheduler.start(&mut world, async move |cx| {
        queue.idle().await;
        own_log.add(cx, "idle");
        let (own, late) = (queue.clone(), own_log.action("late", 0.2));
        queue.push(async move |cx| {
            cx.seconds(0.1).await;
            // Pushes after the queue has emptied, but before its waiter resumes.
            cx.start(async move |_| drop(own.push(late)));
        });
        queue.idle().await;
        own_log.add(cx, "idle");
    });
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("idle", 0), ("late", 100), ("idle", 300)]);
}

#[test]
fn actions_follow_the_owners_clock_and_the_pause() {
    let (mut world, mut scheduler, queue, log, owner) = set_up_owned();
    world.insert_one(owner, TimeScale(0.5)).unwrap();
    queue.push(log.action("a", 0.25));
    queue.push(log.action("b", 0.25));
    scheduler.tick(&mut world, 0.25);
    scheduler.set_paused(true);
    scheduler.tick(&mut world, 10.0);
    assert_eq!(log.events(), [("a", 0)]);
    scheduler.set_paused(false);
    scheduler.tick(&mut world, 0.25);
    assert_eq!(log.events(), [("a", 0), ("b", 500)]);
}

#[test]
fn an_action_that_pushes_itself_for_ever_does_not_hang_a_tick() {
    fn push_again(queue: ActionQueue) {
        queue.clone().push(async move |_| push_again(queue));
    }
    let (mut world, mut scheduler, queue, _) = set_up();
    push_again(queue.clone());
    scheduler.tick(&mut world, 0.1);
    assert_eq!(queue.len(), 1);
}

#[test]
fn handing_the_turn_over_polls_only_the_two_actions_concerned() {
    let (mut world, mut scheduler, queue, _) = set_up();
    for _ in 0..1_000 {
        queue.push(async |cx| cx.next_frame().await);
    }
    scheduler.tick(&mut world, 0.1);
    scheduler.tick(&mut world, 0.1);
    assert_eq!((scheduler.stats().resumed, queue.len()), (2, 999));
}

#[test]
fn the_inspector_names_the_body_and_the_callers_line() {
    async fn deal(cx: Ctx) {
        cx.seconds(1.0).await;
    }
    let (mut world, mut scheduler, queue, _) = set_up();
    queue.push(deal);
    let (_, pushed_at) = (queue.push(deal), line!());
    let (idle, idle_at) = (queue.idle(), line!());
    scheduler.queue(|_| idle);
    scheduler.tick(&mut world, 0.1);

    let sequences = scheduler.inspect().sequences;
    assert!(sequences[1].name.ends_with("::deal"), "{}", sequences[1].name);
    assert_eq!(sequences[1].started_at.line(), pushed_at);
    for (sequence, line) in [(&sequences[1], pushed_at), (&sequences[2], idle_at)] {
        let [wait] = sequence.waits[..] else { panic!("{sequence:?}") };
        assert_eq!((wait.kind, wait.location.file()), (WaitKind::Queue, file!()));
        assert_eq!(wait.location.line(), line);
    }
}

#[test]
fn a_queue_is_not_idle_while_an_action_waits_or_runs() {
    let (mut world, mut scheduler, queue, log) = set_up();
    queue.push(log.action("walk", 1.0));
    assert_eq!(format!("{queue:?}"), "ActionQueue { owner: None, len: 1 }");
    let is_idle = [0.0, 0.5, 0.5].map(|dt| {
        let before = queue.is_idle();
        scheduler.tick(&mut world, dt);
        before
    });
    assert_eq!((is_idle, queue.is_idle()), ([false; 3], true));
}
