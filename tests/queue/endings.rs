use super::*;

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
