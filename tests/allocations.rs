//! Warm frames on the serial sweep allocate nothing.
//!
//! The counter is per thread, so these tests can run side by side.

#[path = "../benches/support/mod.rs"]
mod support;

use std::collections::VecDeque;

use hecs::Entity;
use hecs_wait::{Clock, Ctx, FrameBudget, Signal, TimeScale, Timer, all, race};
use support::contender::{Contender, Executor, Renewal, count_resume, resumes_in};
use support::sequences::{Owner, Sequences};
use support::timers::Timers;
use support::workload::{Pattern, Workload};

const WARM_UP_FRAMES: usize = 600;
const WARM_FRAMES: usize = 1_000;
const CROWD: usize = 100;

/// `frame` must count a resume now and then, to show that it is doing something.
#[track_caller]
fn assert_no_allocation(mut frame: impl FnMut()) {
    (0..WARM_UP_FRAMES).for_each(|_| frame());
    let mut resumes = 0;
    let heap = allocation_counter::measure(|| {
        resumes = resumes_in(|| (0..WARM_FRAMES).for_each(|_| frame()));
    });
    assert!(resumes > 0, "nothing ran");
    assert_eq!(heap.count_total, 0, "allocations in warm frames");
}

#[track_caller]
fn assert_workload_does_not_allocate(workload: Workload, contender: impl Contender) {
    let mut run = workload.start(contender);
    assert_no_allocation(|| run.frame());
}

/// Runs a crowd of sequences that each repeat `step`, with `signal` emitted every frame.
#[track_caller]
fn assert_loop_does_not_allocate(step: impl AsyncFn(Ctx, &Signal<u32>) + Copy + 'static) {
    let signal = Signal::new();
    let mut sequences = Sequences::new(Owner::Entity);
    for _ in 0..CROWD {
        let signal = signal.clone();
        sequences.spawn(async move |cx| {
            loop {
                step(cx, &signal).await;
                count_resume();
            }
        });
    }
    assert_no_allocation(|| {
        signal.emit(1);
        sequences.tick();
    });
}

/// Starts a crowd every frame, and ends the crowd of ten frames before.
#[track_caller]
fn assert_turnover_does_not_allocate<T>(
    start: impl Fn(&mut Sequences) -> T,
    end: impl Fn(&mut Sequences, T),
) {
    let mut sequences = Sequences::default();
    let mut live = VecDeque::new();
    assert_no_allocation(|| {
        live.extend((0..CROWD).map(|_| start(&mut sequences)));
        for oldest in live.drain(..live.len().saturating_sub(10 * CROWD)) {
            end(&mut sequences, oldest);
            count_resume();
        }
        sequences.tick();
    });
}

async fn wait_long(cx: Ctx) {
    cx.seconds(600.0).await;
}

fn despawn(sequences: &mut Sequences, entity: Entity) {
    sequences.world.despawn(entity).unwrap();
}

#[test]
fn the_counter_sees_allocations() {
    let heap = allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1))));
    assert_eq!(heap.count_total, 1);
}

#[test]
fn timed_waits_do_not_allocate() {
    assert_workload_does_not_allocate(Pattern::Busy.of(5_000), Sequences::default());
}

#[test]
fn timed_waits_on_scaled_owners_do_not_allocate() {
    let sequences = Sequences::new(Owner::ScaledEntity);
    assert_workload_does_not_allocate(Pattern::Busy.of(1_000), sequences);
}

#[test]
fn frame_waits_do_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        cx.next_frame().await;
        cx.frames(3).await;
        cx.game_frames(2).await;
    });
}

#[test]
fn starting_and_finishing_do_not_allocate() {
    assert_workload_does_not_allocate(Pattern::Burst.of(6_000), Sequences::default());
}

#[test]
fn awaiting_a_child_does_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        let child = cx.start(async |cx| {
            cx.seconds(0.1).await;
            7
        });
        assert_eq!(child.await, Ok(7));
    });
}

#[test]
fn cancelling_does_not_allocate() {
    assert_turnover_does_not_allocate(
        |game| game.scheduler.start(&mut game.world, wait_long),
        |_, handle| handle.cancel(),
    );
}

#[test]
fn despawning_owners_does_not_allocate() {
    assert_turnover_does_not_allocate(
        |game| game.scheduler.spawn(&mut game.world, (), wait_long),
        despawn,
    );
}

#[test]
fn despawning_before_a_lifetime_ends_does_not_allocate() {
    assert_turnover_does_not_allocate(
        |game| game.scheduler.spawn_for(&mut game.world, (), 600.0),
        despawn,
    );
}

#[test]
fn lifetimes_that_end_do_not_allocate() {
    assert_turnover_does_not_allocate(
        |game| game.scheduler.spawn_for(&mut game.world, (), 0.1),
        |game, entity| assert!(!game.world.contains(entity)),
    );
}

#[test]
fn batches_of_lifetimes_do_not_allocate() {
    let mut game = Sequences::default();
    assert_no_allocation(|| {
        game.scheduler.spawn_batch_for(&mut game.world, (0..CROWD).map(|n| ((n,), 0.1)));
        let alive = game.world.len();
        game.tick();
        (game.world.len()..alive).for_each(|_| count_resume());
    });
}

#[test]
fn replacing_timers_does_not_allocate() {
    for renewal in [Renewal::InPlace, Renewal::Respawn] {
        assert_workload_does_not_allocate(Pattern::AllAtOnce.of(1_000), Timers::new(renewal));
    }
}

#[test]
fn repeating_and_restarting_timers_do_not_allocate() {
    struct Pulse;
    struct Cooldown;

    let mut game = Sequences::default();
    for _ in 0..CROWD {
        let entity = game.world.spawn(());
        let pulse = game.scheduler.repeating::<Pulse>(entity, 0.25);
        let cooldown = game.scheduler.timer::<Cooldown>(entity, 0.1);
        game.world.insert(entity, (pulse, cooldown)).unwrap();
    }
    assert_no_allocation(|| {
        game.tick();
        for entity in game.scheduler.expired::<Pulse>() {
            let cooldown = game.world.get::<&Timer<Cooldown>>(entity).unwrap();
            game.scheduler.restart(&*cooldown);
        }
        for _ in game.scheduler.expired::<Cooldown>() {
            count_resume();
        }
    });
}

#[test]
fn timer_controls_and_handlers_do_not_allocate() {
    struct Poison;

    let mut game = Sequences::default();
    game.scheduler.on_expiry::<Poison>(|world, commands, entity| {
        let poison = world.query_one_mut::<&Timer<Poison>>(entity).unwrap();
        commands.set_repeats(poison, 3);
        commands.set_remaining(poison, 0.05);
        count_resume();
    });
    for _ in 0..CROWD {
        let entity = game.world.spawn((TimeScale(2.0),));
        game.world.insert_one(entity, game.scheduler.timer::<Poison>(entity, 0.1)).unwrap();
    }
    let mut clocks = [Clock::Real, Clock::Unscaled, Clock::Game, Clock::Owner].into_iter().cycle();
    assert_no_allocation(|| {
        let clock = clocks.next().unwrap();
        for poison in game.world.query_mut::<&Timer<Poison>>() {
            game.scheduler.set_timer_clock(poison, clock);
            if game.scheduler.is_timer_paused(poison) {
                game.scheduler.resume_timer(poison);
            } else {
                game.scheduler.pause_timer(poison);
            }
        }
        game.tick();
    });
}

#[test]
fn controlled_timers_that_come_and_go_do_not_allocate() {
    assert_turnover_does_not_allocate(
        |game| {
            let timer = game.scheduler.timer::<()>(Entity::DANGLING, 600.0);
            game.scheduler.set_repeats(&timer, 3);
            game.scheduler.set_timer_clock(&timer, Clock::Real);
            game.scheduler.pause_timer(&timer);
            timer
        },
        |_, timer| drop(timer),
    );
}

#[test]
fn a_long_line_on_a_frame_budget_does_not_allocate() {
    let (mut game, budget) = (Sequences::default(), FrameBudget::items(10));
    for _ in 0..3 * CROWD {
        let budget = budget.clone();
        game.spawn(async move |cx| {
            loop {
                cx.with_budget(&budget, |_| count_resume()).await;
                cx.frames(5).await;
            }
        });
    }
    assert_no_allocation(|| game.tick());
}

#[test]
fn timeouts_do_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        assert!(cx.timeout(0.1, cx.seconds(600.0)).await.is_err());
        assert!(cx.timeout(600.0, cx.seconds(0.1)).await.is_ok());
    });
}

#[test]
fn races_do_not_allocate() {
    assert_loop_does_not_allocate(async |cx, signal| {
        race(cx.seconds(0.1), cx.frames(600)).await;
        race(cx.seconds(600.0), signal.wait()).await;
    });
}

#[test]
fn waiting_for_all_does_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        all(cx.seconds(0.1), cx.frames(3)).await;
    });
}

#[test]
fn signal_waits_do_not_allocate() {
    assert_loop_does_not_allocate(async |_, signal| assert_eq!(signal.wait().await, Ok(1)));
}

#[test]
fn listeners_do_not_allocate() {
    let signal = Signal::new();
    let mut sequences = Sequences::default();
    for _ in 0..CROWD {
        let mut listener = signal.listen();
        sequences.spawn(async move |_| {
            while listener.next().await.is_ok() {
                count_resume();
            }
        });
    }
    assert_no_allocation(|| {
        (0..3).for_each(|value| signal.emit(value));
        sequences.tick();
    });
}

#[test]
fn memory_stays_flat_when_signals_beat_long_timeouts() {
    let (mut sequences, signal) = (Sequences::default(), Signal::new());
    for _ in 0..CROWD {
        let signal = signal.clone();
        sequences.spawn(async move |cx| {
            while let Ok(Ok(())) = cx.timeout(600.0, signal.wait()).await {
                count_resume();
            }
        });
    }
    assert_no_allocation(|| {
        signal.emit(());
        sequences.tick();
    });
    assert_eq!(sequences.scheduler.stats().waits, CROWD);
}

#[test]
fn controlling_tweens_does_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        let owner = cx.owner().unwrap();
        cx.with(|world| world.insert_one(owner, 0_i32).unwrap());
        let step = |from, to, t| from + ((to - from) as f32 * t) as i32;
        let count = cx.tween_with(owner, 0.1, |value: &mut i32| value, 9, step).starting_at(1);
        let count = count.repeat(2).repeat_delay(0.02).start();
        count.seek(0.5);
        cx.seconds(0.1).await;
        count.set_speed(-2.0 - count.progress().unwrap());
        count.await.unwrap();

        let fade = cx.tween(0.1, |_, _| {}).start_in(owner, "fade");
        fade.finish();
        let cancel_own = move |_: &mut hecs::World, progress| {
            if progress > 0.5 {
                cx.commands().cancel(cx.id().unwrap());
            }
        };
        let next = cx.tween(0.1, cancel_own).start_in(owner, "fade");
        assert!(fade.await.is_ok() && next.await.is_err());
    });
}

#[test]
fn tweens_do_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        let owner = cx.owner().unwrap();
        cx.with(|world| world.insert_one(owner, 0.0_f32).unwrap());
        cx.tween_to(owner, 0.1, |value: &mut f32| value, 1.0).yoyo().await.unwrap();
        cx.tween(0.1, |_, _| {}).delay(0.05).start_in(owner, "fade").await.unwrap();
    });
}

#[test]
fn work_in_every_frame_does_not_allocate() {
    for workload in support::every_frame::ALL {
        let mut scene = (workload.ours)(CROWD);
        assert_no_allocation(|| scene.frame());
    }
}

#[test]
fn conditions_that_pass_and_tweens_that_catch_up_do_not_allocate() {
    assert_loop_does_not_allocate(async |cx, _| {
        let owner = cx.owner().unwrap();
        cx.with(|world| world.insert_one(owner, 0.0_f32).unwrap());
        let rise = cx.tween_to(owner, 1.0, |height: &mut f32| height, 1.0).start_in(owner, "rise");
        cx.seconds(0.01).await;
        cx.until_owner(|height: &f32| *height > 0.05).await;
        cx.tween_to(owner, 0.02, |height: &mut f32| height, 0.0)
            .start_in(owner, "rise")
            .await
            .unwrap();
        assert!(rise.is_finished());
    });
}
