//! Each entity has a sequence that tests or writes one of its components in every frame.

use std::cell::RefCell;
use std::future::poll_fn;
use std::mem;
use std::rc::Rc;
use std::task::Poll;

use hecs::{Entity, World};

use super::super::contender::count_resumes;
use super::super::tasks::{Task, resume};
use super::scene::{Health, Ours, Scene, spawn, state_of, warmed_up};

fn is_hurt(health: &Health) -> bool {
    health.0 <= 50
}

pub fn until(count: usize) -> Box<dyn Scene> {
    Ours::start(count, |Ours { world, scheduler }, entity| {
        let boss = scheduler.start_on(world, entity, async |cx| {
            cx.until_owner(is_hurt).await;
            cx.despawn_owner();
        });
        boss.expect("the entity exists");
    })
}

pub fn next(count: usize) -> Box<dyn Scene> {
    Ours::start(count, |Ours { world, scheduler }, entity| {
        let healing = scheduler.start_on(world, entity, async |cx| {
            loop {
                cx.next_frame().await;
                cx.with_owner(|health: &mut Health| health.0 += 1);
            }
        });
        healing.expect("the entity exists");
    })
}

pub fn until_by_hand(count: usize) -> Box<dyn Scene> {
    List::start(count, async |world, entity| {
        let test = || world.borrow_mut().query_one_mut::<&Health>(entity).is_ok_and(is_hurt);
        poll_fn(|_| if test() { Poll::Ready(()) } else { Poll::Pending }).await;
        let _ = world.borrow_mut().despawn(entity);
    })
}

pub fn next_by_hand(count: usize) -> Box<dyn Scene> {
    List::start(count, async |world, entity| {
        loop {
            let mut is_over = false;
            poll_fn(
                |_| if mem::replace(&mut is_over, true) { Poll::Ready(()) } else { Poll::Pending },
            )
            .await;
            if let Ok(health) = world.borrow_mut().query_one_mut::<&mut Health>(entity) {
                health.0 += 1;
            }
        }
    })
}

/// Boxed futures, all polled in every frame. They have no wakers, owners or panic handling.
#[derive(Default)]
struct List {
    world: Rc<RefCell<World>>,
    tasks: Vec<Task>,
}

impl List {
    fn start<F: Future<Output = ()> + 'static>(
        count: usize,
        body: impl Fn(Rc<RefCell<World>>, Entity) -> F,
    ) -> Box<dyn Scene> {
        let mut list = Self::default();
        for _ in 0..count {
            let entity = spawn(&mut list.world.borrow_mut());
            list.tasks.push(Box::pin(body(Rc::clone(&list.world), entity)));
        }
        list.tasks.retain_mut(resume);
        warmed_up(list)
    }
}

impl Scene for List {
    fn frame(&mut self) {
        self.tasks.retain_mut(resume);
        count_resumes(self.tasks.len());
    }

    fn state(&mut self) -> Vec<([f32; 2], u32)> {
        state_of(&mut self.world.borrow_mut())
    }
}
