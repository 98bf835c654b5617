//! F2: signals, and the promises and tokens that keep their one value.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    future::poll_fn,
    rc::{Rc, Weak},
    task::{Poll, Waker},
};

use hecs_wait::Stopped;

use crate::backend::Value;

#[derive(Default)]
pub struct Channel {
    pub kept: Cell<Option<u32>>,
    /// The sequences that end with a token.
    pub members: RefCell<Vec<usize>>,
    mailboxes: RefCell<Vec<Weak<Mailbox>>>,
}

#[derive(Default)]
pub struct Mailbox {
    values: RefCell<VecDeque<u32>>,
    is_closed: Cell<bool>,
    waker: Cell<Option<Waker>>,
}

impl Channel {
    pub fn subscribe(&self) -> Rc<Mailbox> {
        let mailbox = Rc::new(Mailbox::default());
        mailbox.values.borrow_mut().extend(self.kept.get());
        self.mailboxes.borrow_mut().push(Rc::downgrade(&mailbox));
        mailbox
    }

    pub fn emit(&self, value: u32) {
        self.tell_each(|mailbox| mailbox.values.borrow_mut().push_back(value));
    }

    pub fn keep(&self, value: u32) {
        if self.kept.get().is_none() {
            self.kept.set(Some(value));
            self.emit(value);
        }
    }

    pub fn close(&self) {
        self.tell_each(|mailbox| mailbox.is_closed.set(true));
    }

    fn tell_each(&self, tell: impl Fn(&Mailbox)) {
        for mailbox in self.mailboxes.borrow().iter().filter_map(Weak::upgrade) {
            tell(&mailbox);
            mailbox.waker.take().into_iter().for_each(Waker::wake);
        }
    }
}

impl Mailbox {
    pub async fn next(self: Rc<Self>) -> Value {
        poll_fn(|context| match self.values.borrow_mut().pop_front() {
            Some(value) => Poll::Ready(Value::Number(value)),
            None if self.is_closed.get() => Poll::Ready(Value::Stopped(Stopped::Closed)),
            None => {
                self.waker.set(Some(context.waker().clone()));
                Poll::Pending
            }
        })
        .await
    }
}
