//! Tweens: their values, their timing, and every way that they end.

mod controls;
mod endings;
mod model;
mod moments;
mod playing;
mod reference;
mod writes;

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, resume_unwind},
    pin::Pin,
    rc::Rc,
    time::Duration,
};

use futures::FutureExt;
use glam::{DVec2, Quat, Vec2, Vec3, Vec3A, Vec4};
use hecs::{Entity, World};
use hecs_wait::{
    Clock, Ctx, Handle, IfRunning, Lerp, ProblemKind, Scheduler, Stopped, TimeScale, Token, Tween,
    TweenHandle, TweenTarget, ease, race,
};

struct X(f32);

fn x(component: &mut X) -> &mut f32 {
    &mut component.0
}

struct Stage {
    world: World,
    scheduler: Scheduler,
    /// Has an `X`.
    entity: Entity,
}

impl Stage {
    fn at(start: f32) -> Self {
        let mut world = World::new();
        let entity = world.spawn((X(start),));
        Self { world, scheduler: Scheduler::new(), entity }
    }

    fn to(
        &self,
        span: f64,
        end: f32,
    ) -> Tween<World, impl TweenTarget<World, Value = f32> + use<>> {
        self.scheduler.tween_to(self.entity, span, x, end)
    }

    /// Starts a sequence with no owner, which is given the entity.
    fn direct<T: 'static>(
        &mut self,
        body: impl AsyncFnOnce(Ctx, Entity) -> T + 'static,
    ) -> Handle<T> {
        let entity = self.entity;
        self.scheduler.start(&mut self.world, async move |cx| body(cx, entity).await)
    }

    fn tick(&mut self, dt: f64) {
        self.scheduler.tick(&mut self.world, dt);
    }

    fn x(&self) -> f32 {
        self.world.get::<&X>(self.entity).unwrap().0
    }

    fn x_after(&mut self, dt: f64) -> f32 {
        self.tick(dt);
        self.x()
    }

    fn xs<const N: usize>(&mut self, dt: f64) -> [f32; N] {
        [(); N].map(|()| self.x_after(dt))
    }

    /// Awaits `future` in a sequence of its own.
    fn watch<F: Future<Output: 'static> + 'static>(&mut self, future: F) -> Handle<F::Output> {
        self.scheduler.start(&mut self.world, |_| future)
    }

    fn assert_nothing_is_left(&self) {
        let stats = self.scheduler.stats();
        assert_eq!((stats.sequences, stats.waits), (0, 0));
    }
}

type Log = Rc<RefCell<Vec<(usize, f32)>>>;

/// Starts three tweens of one type on entities of their own. The second also calls `meddle`.
fn three_tweens(
    stage: &mut Stage,
    meddle: impl Fn(Ctx, &mut World, [Entity; 3]) + Clone + 'static,
) -> (Log, [Handle<()>; 3]) {
    let (log, owners) = (Log::default(), [(); 3].map(|()| stage.world.spawn(())));
    let handles = [0, 1, 2].map(|index| {
        let (log, meddle) = (Rc::clone(&log), meddle.clone());
        let body = async move |cx: Ctx| {
            let write = move |world: &mut World, progress| {
                assert_eq!(cx.owner(), Some(owners[index]));
                if (index, progress) == (1, 0.25) {
                    meddle(cx, world, owners);
                }
                log.borrow_mut().push((index, progress));
            };
            cx.tween(1.0, write).await
        };
        stage.scheduler.start_on(&mut stage.world, owners[index], body).unwrap()
    });
    log.take();
    (log, handles)
}
