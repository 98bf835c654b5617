//! The waiters of a budget that are too far back to try again in every frame, in order.

use std::{
    cell::RefCell,
    mem,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use slab::Slab;

use crate::base::ring::{Neighbours, Node, Ring};

/// Where a waiter joins.
#[derive(Clone, Copy)]
pub(super) enum Group {
    /// After the others of this group, but before all that were there in the last frame.
    Early,
    /// After all the others.
    Rest,
}

struct Entry {
    neighbours: Neighbours,
    /// `None` once it has been called.
    group: Option<Group>,
    waker: Option<Waker>,
}

impl Node for Entry {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

#[derive(Default)]
struct Entries {
    /// One for each live [`Place`].
    slab: Slab<Entry>,
    /// Newest first.
    early: Ring,
    rest: Ring,
}

impl Entries {
    fn link_front(&mut self, index: u32, group: Group) {
        self.slab[index as usize].group = Some(group);
        match group {
            Group::Early => self.early.push_front(&mut self.slab, index),
            Group::Rest => self.rest.push_front(&mut self.slab, index),
        }
    }

    fn unlink(&mut self, index: u32) {
        match self.slab[index as usize].group.take() {
            Some(Group::Early) => self.early.remove(&mut self.slab, index),
            Some(Group::Rest) => self.rest.remove(&mut self.slab, index),
            None => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Backlog(RefCell<Entries>);

impl Backlog {
    pub fn is_empty(&self) -> bool {
        let entries = self.0.borrow();
        entries.early.first().or(entries.rest.first()).is_none()
    }

    pub fn join(&self, group: Group) -> Place<'_> {
        let entries = &mut *self.0.borrow_mut();
        let entry = Entry { neighbours: Neighbours::UNLINKED, group: Some(group), waker: None };
        let index = entries.slab.insert(entry) as u32;
        match group {
            Group::Early => entries.link_front(index, group),
            Group::Rest => entries.rest.push(&mut entries.slab, index),
        }
        Place { backlog: self, index }
    }

    /// Makes the early group the front of the rest.
    pub fn merge_groups(&self) {
        let entries = &mut *self.0.borrow_mut();
        while let Some(newest) = entries.early.first() {
            entries.unlink(newest);
            entries.link_front(newest, Group::Rest);
        }
    }

    /// Ends the waits of the first `count`.
    pub fn call(&self, count: usize) {
        self.merge_groups();
        for _ in 0..count {
            let mut entries = self.0.borrow_mut();
            let Some(first) = entries.rest.first() else { return };
            entries.unlink(first);
            let waker = entries.slab[first as usize].waker.take();
            drop(entries);
            waker.into_iter().for_each(Waker::wake);
        }
    }
}

/// A place in the backlog. It is ready once it has been called, and dropping it leaves.
pub(super) struct Place<'a> {
    backlog: &'a Backlog,
    index: u32,
}

impl Future for Place<'_> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        // Declared first, so that the replaced waker is dropped after the borrow has ended.
        let mut waker = Some(context.waker().clone());
        let entry = &mut self.backlog.0.borrow_mut().slab[self.index as usize];
        if entry.group.is_none() {
            return Poll::Ready(());
        }
        mem::swap(&mut entry.waker, &mut waker);
        Poll::Pending
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let _entry = {
            let mut entries = self.backlog.0.borrow_mut();
            entries.unlink(self.index);
            entries.slab.remove(self.index as usize)
        };
    }
}
