//! Restores a body that takes another path. Built with `panic = "abort"`, it must name the body
//! before it aborts (D4). `.ci/abort` checks that.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hecs_wait::{Scheduler, durable::Ctx, rollback::Components};

async fn fickle(cx: Ctx, (): ()) {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if HAS_RUN.swap(true, Relaxed) {
        cx.next_frame().await;
    }
    cx.seconds(1.0).await;
}

fn main() {
    let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
    scheduler.durable().register("fickle", 3, fickle);
    scheduler.durable().queue(fickle, ());
    scheduler.tick(&mut world, 0.5);
    let checkpoint = scheduler.checkpoint(&mut world, &Components::new()).unwrap();
    scheduler.tick(&mut world, 1.0);
    assert!(scheduler.restore(&mut world, &checkpoint).is_err());
}
