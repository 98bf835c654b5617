//! Action queues: order, endings and clocks.

use std::{cell::RefCell, rc::Rc};

use hecs::{Entity, World};
use hecs_wait::{
    ActionQueue, Clock, Ctx, Handle, Scheduler, SequenceId, Stopped, TimeScale, inspect::WaitKind,
};

/// What happened, each with its game time in milliseconds.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<(&'static str, u128)>>>);

impl Log {
    fn add(&self, cx: Ctx, event: &'static str) {
        self.0.borrow_mut().push((event, cx.on(Clock::Game).elapsed().as_millis()));
    }

    /// An action that logs as it begins, and then takes `seconds`.
    fn action(
        &self,
        name: &'static str,
        seconds: f64,
    ) -> impl FnOnce(Ctx) -> hecs_wait::Wait + use<> {
        let log = self.clone();
        move |cx| {
            log.add(cx, name);
            cx.seconds(seconds)
        }
    }

    fn events(&self) -> Vec<(&'static str, u128)> {
        self.0.borrow().clone()
    }
}

fn set_up() -> (World, Scheduler, ActionQueue, Log) {
    let scheduler = Scheduler::new();
    let queue = scheduler.action_queue();
    (World::new(), scheduler, queue, Log::default())
}

fn set_up_owned() -> (World, Scheduler, ActionQueue, Log, Entity) {
    let (mut world, scheduler, _, log) = set_up();
    let owner = world.spawn(());
    let queue = scheduler.action_queue_on(owner);
    (world, scheduler, queue, log, owner)
}

fn is_cancelled<T: 'static>(mut handle: Handle<T>) -> bool {
    matches!(handle.try_take(), Some(Err(Stopped::Cancelled)))
}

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
fn the_next_action_begins_after_clean_up_however_the_last_one_ends() {
    for ending in ["return", "cancel", "panic"] {
        let (mut world, mut scheduler, queue, log) = set_up();
        scheduler.set_panic_hook(drop);
        let own_log = log.clone();
        let mut first = queue.push(async move |cx| {
            let _clean_up = cx.defer(move |_| own_log.add(cx, "clean up"));
            cx.seconds(if ending == "cancel" { 9.0 } else { 0.5 }).await;
            assert_ne!(ending, "panic");
        });
        queue.push(log.action("next", 0.1));
        scheduler.tick(&mut world, 0.5);
        first.cancel();
        scheduler.tick(&mut world, 0.5);

        assert_eq!(log.events(), [("clean up", 500), ("next", 500)], "{ending}");
        let expected = match ending {
            "return" => Ok(()),
            "cancel" => Err(Stopped::Cancelled),
            _ => Err(Stopped::Panicked),
        };
        assert_eq!(first.try_take(), Some(expected));
    }
}

#[test]
fn a_killed_tween_keeps_its_value_and_the_queue_goes_on() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let slider = world.spawn((0.0_f32,));
    let mut slide = queue.push(async move |cx| {
        let tween = cx.tween_to(slider, 1.0, |x: &mut f32| x, 10.0).start();
        cx.with(|world| world.insert_one(slider, tween.id()).unwrap());
        tween.await
    });
    queue.push(log.action("next", 0.1));
    scheduler.tick(&mut world, 0.4);
    scheduler.cancel(*world.get::<&SequenceId>(slider).unwrap());
    scheduler.tick(&mut world, 1.0);

    assert_eq!(slide.try_take(), Some(Ok(Err(Stopped::Cancelled))));
    assert_eq!(*world.get::<&f32>(slider).unwrap(), 4.0);
    assert_eq!(log.events(), [("next", 400)]);
}

#[test]
fn a_body_that_panics_before_it_makes_its_future_does_not_stall_the_queue() {
    let (mut world, mut scheduler, queue, log) = set_up();
    scheduler.set_panic_hook(drop);
    queue.push(|_| -> std::future::Ready<()> { panic!("no future") });
    queue.push(log.action("next", 0.1));
    scheduler.tick(&mut world, 0.1);
    assert_eq!(log.events(), [("next", 0)]);
}

#[test]
fn any_set_of_actions_may_be_cancelled_before_or_after_the_queue_starts() {
    let names = ["a", "b", "c", "d"];
    for (cancelled, has_started) in (0..16).flat_map(|set| [(set, false), (set, true)]) {
        let (mut world, mut scheduler, queue, log) = set_up();
        let handles = names.map(|name| queue.push(log.action(name, 0.1)));
        if has_started {
            scheduler.tick(&mut world, 0.05);
        }
        let is_hit = |index: usize| cancelled >> index & 1 == 1;
        (0..4).filter(|&index| is_hit(index)).for_each(|index| handles[index].cancel());
        scheduler.tick(&mut world, 1.0);

        let began: Vec<_> = log.events().into_iter().map(|(name, _)| name).collect();
        let expected = (0..4).filter(|&index| !is_hit(index) || (index == 0 && has_started));
        assert_eq!(began, expected.map(|index| names[index]).collect::<Vec<_>>());
        assert!(queue.is_idle());
    }
}

#[test]
fn clear_cancels_what_waits_and_spares_what_runs() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let mut running = queue.push(log.action("running", 0.5));
    let waiting = queue.push(log.action("waiting", 0.5));
    scheduler.tick(&mut world, 0.1);
    queue.clear();
    assert_eq!(queue.len(), 1);
    assert!(is_cancelled(waiting));
    queue.push(log.action("later", 0.1));
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("running", 0), ("later", 500)]);
    assert_eq!(running.try_take(), Some(Ok(())));
}

#[test]
fn clearing_a_queue_that_has_not_started_makes_it_idle() {
    let (mut world, mut scheduler, queue, log) = set_up();
    queue.push(log.action("never", 0.5));
    let idle = queue.idle();
    let waiter = scheduler.start(&mut world, |_| idle);
    queue.clear();
    assert!(queue.is_idle());
    scheduler.tick(&mut world, 0.1);
    assert!(waiter.is_finished() && log.events().is_empty());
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
fn actions_outlive_the_queue_and_the_sequence_that_pushed_them() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let actions = [log.action("a", 0.1), log.action("b", 0.1)];
    let pusher = scheduler.spawn(&mut world, (), async move |_| {
        actions.into_iter().for_each(|action| drop(queue.push(action)));
    });
    world.despawn(pusher).unwrap();
    scheduler.tick(&mut world, 1.0);
    assert_eq!(log.events(), [("a", 0), ("b", 100)]);
}

#[test]
fn an_action_behind_the_despawn_of_the_owner_is_dropped_unrun() {
    let (mut world, mut scheduler, queue, log, owner) = set_up_owned();
    queue.push(async |cx| cx.seconds(0.2).await);
    queue.push(async move |cx| cx.with(|world| world.despawn(owner)));
    let sound = queue.push(log.action("sound", 0.1));
    scheduler.tick(&mut world, 0.2);
    assert!(is_cancelled(sound) && queue.is_idle());

    let too_late = queue.push(log.action("too late", 0.1));
    scheduler.tick(&mut world, 0.2);
    assert!(is_cancelled(too_late) && queue.is_idle());
    assert_eq!((log.events(), Rc::strong_count(&log.0)), (vec![], 1));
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
fn dropping_the_scheduler_drops_every_action_and_refuses_more() {
    let (mut world, mut scheduler, queue, log) = set_up();
    let handles = ["a", "b"].map(|name| queue.push(log.action(name, 1.0)));
    scheduler.tick(&mut world, 0.1);
    drop(scheduler);
    assert_eq!(handles.map(is_cancelled), [true; 2]);
    assert!(is_cancelled(queue.push_front(log.action("c", 1.0))));
    futures::executor::block_on(queue.idle());
    assert_eq!((log.events(), Rc::strong_count(&log.0)), (vec![("a", 0)], 1));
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
