//! What the game's code finds in a tweened field in the middle of a frame (O6).

use super::*;

const RATES: [u32; 6] = [1, 7, 10, 30, 60, 144];

/// At each rate, calls `set_up` with a tween under way from 0 to 60 over a second, and plays that
/// second. The field's value is then `last`, and the sequence that `set_up` returns yields `seen`.
fn check(seen: f32, last: f32, set_up: impl Fn(&mut Stage) -> Handle<f32>) {
    for rate in RATES {
        let mut stage = Stage::at(0.0);
        stage.to(1.0, 60.0).start_in(stage.entity, "x");
        let mut reader = set_up(&mut stage);
        (0..rate).for_each(|_| stage.tick(1.0 / f64::from(rate)));
        let found = (reader.try_take().unwrap().unwrap(), stage.x());
        assert!((found.0 - seen).abs().max((found.1 - last).abs()) < 1e-4, "{found:?} at {rate}");
    }
}

fn read(world: &mut World, entity: Entity) -> f32 {
    world.get::<&X>(entity).unwrap().0
}

#[test]
fn o6_a_sequence_sees_its_owners_tweens_at_its_moment() {
    check(30.0, 60.0, |stage| {
        stage.scheduler.queue_on(stage.entity, async |cx| {
            cx.seconds(0.5).await;
            cx.with_owner(|x: &X| x.0)
        })
    });
}

#[test]
fn o6_so_does_a_sequence_that_another_starts() {
    check(18.0, 60.0, |stage| {
        stage.direct(async |cx, entity| {
            cx.seconds(0.3).await;
            cx.start_on(entity, async |cx| cx.with_owner(|x: &X| x.0)).await.unwrap()
        })
    });
}

#[test]
fn o6_an_expiry_handler_sees_its_entitys_tweens_at_its_moment() {
    struct Fuse;
    check(15.0, 60.0, |stage| {
        let fuse = stage.scheduler.timer::<Fuse>(stage.entity, 0.25);
        stage.world.insert_one(stage.entity, fuse).unwrap();
        let seen = hecs_wait::Signal::new();
        let wait = seen.wait();
        stage.scheduler.on_expiry::<Fuse>(move |world, _, entity| seen.emit(read(world, entity)));
        stage.watch(async { wait.await.unwrap() })
    });
}

#[test]
fn o6_a_tween_that_replaces_another_turns_round_at_the_same_value() {
    for is_inside_with in [false, true] {
        check(24.0, 9.6, |stage| {
            stage.direct(async move |cx, entity| {
                cx.seconds(0.4).await;
                let turn = || drop(cx.tween_to(entity, 1.0, x, 0.0).start_in(entity, "x"));
                if is_inside_with {
                    cx.with(|_| turn())
                } else {
                    turn()
                }
                cx.with(|world| read(world, entity))
            })
        });
    }
}

#[test]
fn o6_an_awaited_tween_of_another_entity_starts_from_the_value_at_its_moment() {
    check(24.0, 24.0, |stage| {
        stage.direct(async |cx, entity| {
            cx.seconds(0.4).await;
            let mut there_and_back = cx.tween_to(entity, 0.1, x, 0.0).yoyo().into_future();
            assert!(futures::poll!(&mut there_and_back).is_pending());
            cx.commands().cancel_on(entity);
            there_and_back.await.unwrap();
            cx.with(|world| read(world, entity))
        })
    });
}

#[test]
fn o6_a_value_that_is_set_after_a_cancel_stays() {
    check(-1.0, -1.0, |stage| {
        stage.direct(async |cx, entity| {
            cx.seconds(0.4).await;
            cx.commands().cancel_on(entity);
            cx.with(|world| world.insert_one(entity, X(-1.0)).unwrap());
            cx.start_on(entity, async |cx| cx.with_owner(|x: &X| x.0)).await.unwrap()
        })
    });
}

#[test]
fn o6_a_sequence_that_replaces_another_finds_its_tween_at_that_moment() {
    for is_awaited in [false, true] {
        check(30.6, 30.6, |stage| {
            let entity = stage.entity;
            if is_awaited {
                let walk = async |cx: Ctx| cx.tween_owner(1.0, x, 60.0).await;
                stage.scheduler.queue_in(entity, "x", IfRunning::Replace, walk);
            }
            stage.direct(async |cx, entity| {
                cx.seconds(0.51).await;
                let stand = async |cx: Ctx| cx.with_owner(|x: &X| x.0);
                cx.start_in(entity, "x", IfRunning::Replace, stand).await.unwrap()
            })
        });
    }
}

#[test]
fn o6_a_value_that_is_set_as_a_sequence_is_replaced_stays() {
    for (is_comparable, is_set_first) in
        [(true, true), (true, false), (false, true), (false, false)]
    {
        check(-1.0, -1.0, |stage| {
            let entity = stage.entity;
            if !is_comparable {
                let blend = |from, to, progress| from + (to - from) * progress;
                stage.scheduler.tween_with(entity, 1.0, x, 60.0, blend).start_in(entity, "x");
            }
            stage.direct(async move |cx, entity| {
                cx.seconds(0.51).await;
                let set = || cx.with(|world| world.insert_one(entity, X(-1.0)).unwrap());
                is_set_first.then(set);
                let stand = async |cx: Ctx| cx.with_owner(|x: &X| x.0);
                let stand = cx.start_in(entity, "x", IfRunning::Replace, stand);
                (!is_set_first).then(set);
                stand.await.unwrap()
            })
        });
    }
}

#[test]
fn o6_its_owners_tween_that_loses_a_race_stops_at_that_moment() {
    for rate in RATES {
        let mut stage = Stage::at(0.0);
        let entity = stage.entity;
        stage
            .scheduler
            .queue_on(entity, move |cx| race(cx.tween_to(entity, 1.0, x, 8.0), cx.seconds(0.75)));
        (0..rate).for_each(|_| stage.tick(1.0 / f64::from(rate)));
        assert_eq!(stage.x(), 6.0);
    }
}

#[test]
fn o6_other_entities_are_as_of_the_last_frame_until_step_3() {
    let mut stage = Stage::at(0.0);
    let mut seen = stage.direct(async |cx, entity| {
        let next_frame = cx.frames(2);
        cx.seconds(1.5).await;
        let early = cx.with(|world| read(world, entity));
        next_frame.await;
        (early, cx.with(|world| read(world, entity)))
    });
    stage.to(4.0, 4.0).start();
    assert_eq!(stage.xs(1.0), [1.0, 2.0]);
    assert_eq!(seen.try_take(), Some(Ok((1.0, 2.0))));
}

#[test]
fn e4_a_panic_on_the_way_to_a_moment_ends_only_the_tweens_sequence() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.set_panic_hook(|_| {});
    let curve = |t| if t == 0.5 { resume_unwind(Box::new(())) } else { t };
    let tween = stage.to(1.0, 8.0).ease(curve).start();
    let mut reader = stage.scheduler.queue_on(stage.entity, async |cx| {
        cx.seconds(0.5).await;
        cx.with_owner(|x: &X| x.0)
    });
    stage.tick(0.75);
    assert_eq!(
        (reader.try_take(), tween.now_or_never()),
        (Some(Ok(0.0)), Some(Err(Stopped::Panicked)))
    );
    stage.assert_nothing_is_left();
}

#[test]
fn o6_a_tween_stands_still_for_exactly_as_long_as_a_stun_or_a_hit_stop() {
    for is_global in [false, true] {
        check(30.0, 45.0, |stage| {
            stage.scheduler.queue_on(stage.entity, async move |cx| {
                cx.seconds(0.21).await;
                let owner = cx.owner().unwrap();
                let stop =
                    if is_global { cx.scale_time(0.0) } else { cx.scale_time_on(owner, 0.0) };
                stop.lasting(0.25).await;
                cx.seconds(0.29).await;
                cx.with_owner(|x: &X| x.0)
            })
        });
    }
}

#[test]
fn o6_a_new_tween_starts_from_a_value_that_the_game_has_just_set() {
    for (is_inside_with, speed) in [(false, 1.0), (true, 1.0), (false, 0.5)] {
        check(100.0, 45.0, |stage| {
            let running = stage.scheduler.sequence_in(stage.entity, "x").unwrap();
            stage.scheduler.set_tween_speed(running, speed);
            stage.direct(async move |cx, entity| {
                cx.seconds(0.45).await;
                let fade = || drop(cx.tween_to(entity, 1.0, x, 0.0).start_in(entity, "x"));
                cx.with(|world| {
                    is_inside_with.then(fade);
                    world.get::<&mut X>(entity).unwrap().0 = 100.0;
                });
                (!is_inside_with).then(fade);
                cx.with(|world| read(world, entity))
            })
        });
    }
}

#[test]
fn o6_a_delayed_tween_starts_from_where_an_earlier_one_has_ended() {
    for rate in RATES {
        let mut stage = Stage::at(0.0);
        stage.to(0.5, 40.0).start();
        stage.to(1.0, 0.0).delay(0.5).start();
        (0..rate).for_each(|_| stage.tick(1.0 / f64::from(rate)));
        assert!((stage.x() - 20.0).abs() < 1e-4, "{} at {rate}", stage.x());
    }
}

#[test]
fn o6_a_delayed_tween_starts_from_where_an_earlier_one_is_at_that_moment() {
    // As `f32`s, 0.3 and 0.4 come to a little more than 0.7.
    for (delay, start) in [(0.7_f32, 60.0), (0.5, 30.0)] {
        for rate in RATES {
            let mut stage = Stage::at(0.0);
            let entity = stage.entity;
            stage.scheduler.tween_to(entity, 0.4_f32, x, 60.0).delay(0.3_f32).start();
            stage.scheduler.tween_to(entity, 2.0, x, 0.0).delay(delay).start();
            (0..rate).for_each(|_| stage.tick(1.0 / f64::from(rate)));
            let expected = start * (1.0 - (1.0 - delay) / 2.0);
            assert!((stage.x() - expected).abs() < 1e-3, "{} at {rate}", stage.x());
        }
    }
}

#[test]
fn o6_a_tween_that_has_just_been_resumed_is_brought_to_the_moment() {
    check(27.0, 60.0, |stage| {
        let tween = stage.scheduler.sequence_in(stage.entity, "x").unwrap();
        stage.scheduler.queue_on(stage.entity, async move |cx| {
            cx.seconds(0.2).await;
            cx.commands().suspend(tween);
            cx.seconds(0.25).await;
            cx.commands().resume(tween);
            cx.start(async |cx| cx.with_owner(|x: &X| x.0)).await.unwrap()
        })
    });
}

#[test]
fn o6_clean_up_sees_its_owners_tweens_at_its_moment() {
    check(27.0, 60.0, |stage| {
        stage.direct(async |cx, entity| {
            let (seen, found) = (hecs_wait::Promise::new(), cx.seconds(0.45));
            let result = seen.clone();
            let doomed = cx.start_on(entity, async move |cx| {
                let _look = cx.defer(move |world| _ = seen.set(read(world, entity)));
                cx.seconds(9.0).await;
            });
            found.await;
            doomed.cancel();
            cx.seconds(0.01).await;
            result.get().unwrap()
        })
    });
}

#[test]
fn e4_a_panic_on_the_way_to_a_moment_is_reported_if_its_tween_is_then_dropped() {
    let (mut stage, panics) = (Stage::at(0.0), Rc::new(RefCell::new(0)));
    let count = Rc::clone(&panics);
    stage.scheduler.set_panic_hook(move |_| *count.borrow_mut() += 1);
    stage.scheduler.queue_on(stage.entity, |cx| {
        let curve = |t| if t == 0.5 { resume_unwind(Box::new(())) } else { t };
        race(cx.seconds(0.5), cx.tween_owner(1.0, x, 8.0).ease(curve))
    });
    stage.tick(0.75);
    assert_eq!(*panics.borrow(), 1);
}

#[test]
fn o6_many_starts_inside_one_with_bring_their_target_to_the_moment_once() {
    let (mut stage, writes) = (Stage::at(0.0), Rc::new(RefCell::new(0)));
    let count = Rc::clone(&writes);
    stage.direct(async move |cx, entity| {
        for _ in 0..2 {
            cx.with(|_| {
                for slot in 0..200 {
                    let count = Rc::clone(&count);
                    let curve = move |t| (t, *count.borrow_mut() += 1).0;
                    cx.tween_to(entity, 1.0, x, 1.0).ease(curve).start_in(entity, slot.to_string());
                }
            });
            cx.seconds(0.05).await;
        }
    });
    stage.tick(0.06);
    assert!(*writes.borrow() <= 5 * 200, "{writes:?}");
}

#[test]
fn tween_owner_moves_the_owner_and_fails_without_one() {
    let mut stage = Stage::at(0.0);
    stage.scheduler.queue_on(stage.entity, async |cx| cx.tween_owner(1.0, x, 8.0).await);
    let mut ownerless = stage.scheduler.queue(async |cx| cx.tween_owner(1.0, x, 8.0).await);
    assert_eq!(stage.xs(0.25), [2.0, 4.0]);
    assert_eq!(ownerless.try_take(), Some(Ok(Err(Stopped::Cancelled))));
}

#[test]
fn o6_a_vector_that_the_game_has_just_set_stays_too() {
    let mut stage = Stage::at(0.0);
    stage.world.insert_one(stage.entity, Vec4::ZERO).unwrap();
    stage.direct(async |cx, entity| {
        for _hit in 0..2 {
            cx.with(|world| *world.get::<&mut Vec4>(entity).unwrap() = Vec4::ONE);
            cx.tween_to(entity, 1.0, |it: &mut Vec4| it, Vec4::ZERO).start_in(entity, "flash");
            cx.seconds(0.5).await;
        }
    });
    stage.xs::<2>(0.375);
    assert_eq!(*stage.world.get::<&Vec4>(stage.entity).unwrap(), Vec4::splat(0.75));
}

#[test]
fn o6_a_tween_that_is_replaced_before_it_acts_on_a_seek_turns_round_where_it_was() {
    check(12.0, 4.8, |stage| {
        let running = stage.scheduler.sequence_in(stage.entity, "x").unwrap();
        stage.scheduler.set_tween_speed(running, 0.5);
        stage.direct(async move |cx, entity| {
            cx.seconds(0.4).await;
            cx.commands().seek_tween(running, 0.9);
            cx.tween_to(entity, 1.0, x, 0.0).start_in(entity, "x");
            cx.with(|world| read(world, entity))
        })
    });
}
