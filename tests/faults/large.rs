//! A sequence as large as the limit allows fits a main thread's stack, in a debug build too.

use std::{hint::black_box, thread};

use hecs::{Entity, World};
use hecs_wait::{Ctx, IfRunning, Scheduler};

const SIZE: usize = 1_000_000;
/// What a body captures or returns is moved from call to call, so its limit is lower.
const MOVED: usize = 500_000;
/// What Linux and macOS give the main thread.
const STACK: usize = 8 << 20;

/// Has `start` start a sequence, which must add 7 to the entity's `u8` within two frames.
fn runs(start: fn(&mut Scheduler, &mut World, Entity)) {
    let play = move || {
        let (mut world, mut scheduler) = (World::new(), Scheduler::new());
        let entity = world.spawn((0_u8,));
        start(&mut scheduler, &mut world, entity);
        scheduler.tick(&mut world, 0.016);
        scheduler.tick(&mut world, 0.016);
        assert_eq!(*world.get::<&u8>(entity).unwrap(), 7);
    };
    thread::Builder::new().stack_size(STACK).spawn(play).unwrap().join().unwrap();
}

fn report(cx: Ctx, value: u8) {
    cx.with(|world| world.query_mut::<&mut u8>().into_iter().for_each(|sum| *sum += value));
}

async fn large_local(cx: Ctx) {
    let buffer = [7_u8; SIZE];
    cx.next_frame().await;
    report(cx, black_box(&buffer)[SIZE - 1]);
}

/// A body that is itself large, as is its future.
macro_rules! large_capture {
    () => {{
        let buffer = [7_u8; MOVED];
        async move |cx: Ctx| {
            cx.next_frame().await;
            report(cx, black_box(&buffer)[MOVED - 1]);
        }
    }};
}

macro_rules! every_way_to_start {
    ($module:ident, $body:expr) => {
        mod $module {
            use super::*;

            #[test]
            fn start() {
                runs(|scheduler, world, _| drop(scheduler.start(world, $body)));
            }

            #[test]
            fn start_in() {
                runs(|scheduler, world, entity| {
                    scheduler.start_in(world, entity, "slot", IfRunning::Ignore, $body).unwrap();
                });
            }

            #[test]
            fn queue_on() {
                runs(|scheduler, _, entity| drop(scheduler.queue_on(entity, $body)));
            }

            #[test]
            fn spawn_from_a_sequence() {
                runs(|scheduler, world, _| {
                    scheduler.start(world, async |cx| cx.spawn((), $body));
                });
            }

            #[test]
            fn push() {
                runs(|scheduler, _, _| drop(scheduler.action_queue().push($body)));
            }
        }
    };
}

every_way_to_start!(local, large_local);
every_way_to_start!(capture, large_capture!());

#[test]
fn result() {
    runs(|scheduler, world, entity| {
        let mut handle = scheduler.start(world, async |_| [7_u8; MOVED]);
        if let Some(Ok(buffer)) = &handle.try_take() {
            world.insert_one(entity, buffer[MOVED - 1]).unwrap();
        }
    });
}
