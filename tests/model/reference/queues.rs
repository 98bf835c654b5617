//! Action queues: an action is a sequence that first waits until it is first in line and no other
//! has the turn.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    future::poll_fn,
    rc::Rc,
    task::{Poll, Waker},
};

use hecs::Entity;

use super::{channel::Channel, state::state};
use crate::backend::{Body, Task, Value, on_drop};

#[derive(Default)]
pub struct Queue {
    pub owner: Option<Entity>,
    /// Each action's sequence, and its waker once it has asked for the turn.
    waiting: RefCell<VecDeque<(usize, Option<Waker>)>>,
    running: Cell<Option<usize>>,
    emptied: Channel,
}

impl Queue {
    pub fn new(owner: Option<Entity>) -> Rc<Self> {
        Rc::new(Self { owner, ..Self::default() })
    }

    pub fn len(&self) -> usize {
        self.waiting.borrow().len() + self.running.get().iter().len()
    }

    /// Puts the next sequence to be started in line, and returns its body.
    pub fn join(self: Rc<Self>, at_front: bool, body: Body) -> Body {
        let action = state(|state| state.sequences.len());
        let place = if at_front { 0 } else { self.waiting.borrow().len() };
        self.waiting.borrow_mut().insert(place, (action, None));
        let queue = Rc::clone(&self);
        let leave = on_drop(move || queue.leave(action));
        Box::new(move || {
            Box::pin(async move {
                let _leave = leave;
                poll_fn(|context| self.take_turn(action, context.waker())).await;
                body().await
            })
        })
    }

    fn take_turn(&self, action: usize, waker: &Waker) -> Poll<()> {
        let mut waiting = self.waiting.borrow_mut();
        if self.running.get().is_none() && waiting.front().is_some_and(|it| it.0 == action) {
            waiting.pop_front();
            self.running.set(Some(action));
            return Poll::Ready(());
        }
        waiting.iter_mut().filter(|it| it.0 == action).for_each(|it| it.1 = Some(waker.clone()));
        Poll::Pending
    }

    fn leave(&self, action: usize) {
        self.waiting.borrow_mut().retain(|it| it.0 != action);
        self.running.update(|running| running.filter(|&it| it != action));
        if self.len() == 0 {
            self.emptied.emit(0);
        } else if self.running.get().is_none() {
            let first = self.waiting.borrow_mut()[0].1.take();
            first.into_iter().for_each(Waker::wake);
        }
    }

    pub fn clear(&self) {
        self.waiting.take().into_iter().for_each(|(action, _)| state(|state| state.cancel(action)));
    }

    pub fn idle(self: Rc<Self>) -> Task {
        let mut emptied: Option<Task> = None;
        Box::pin(poll_fn(move |context| {
            while self.len() > 0 {
                let next = emptied.get_or_insert_with(|| Box::pin(self.emptied.subscribe().next()));
                std::task::ready!(next.as_mut().poll(context));
                emptied = None;
            }
            Poll::Ready(Value::Unit)
        }))
    }
}
