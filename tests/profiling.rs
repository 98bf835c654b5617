//! The scopes reach a real backend of the `profiling` crate.

#![cfg(feature = "profiling")]

use hecs::World;
use hecs_wait::Scheduler;
use profiling::puffin::{self, GlobalFrameView};

#[test]
fn a_tick_shows_its_sweep_ordering_and_resuming() {
    let view = GlobalFrameView::default();
    puffin::set_scopes_on(true);
    let (mut world, mut scheduler) = (World::new(), Scheduler::new());
    scheduler.start(&mut world, async |cx| cx.seconds(0.1).await);
    scheduler.tick(&mut world, 0.1);
    profiling::finish_frame!();

    let view = view.lock();
    let scopes = view.scope_collection().scopes_by_id().values();
    let mut names: Vec<_> = scopes.map(|scope| scope.name().to_string()).collect();
    names.sort();
    assert_eq!(names, ["hecs_wait::order", "hecs_wait::resume", "hecs_wait::sweep"]);
}
