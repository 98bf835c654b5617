//! Whose turn it is.
//!
//! A turn is never given, only taken: the first in line takes it when polled, if nobody has it.
//! Until then, anything that joins at the front still goes first. In return, whoever leaves while
//! the turn is free must wake the first in line.

use std::{
    cell::RefCell,
    mem,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use slab::Slab;

use crate::{
    base::{
        channel::{Receiver, Sender},
        ring::{Neighbours, Node, Ring},
    },
    report::inspect::WaitKind,
    runtime::Awaiting,
    tables::Key,
};

#[derive(Clone, Copy)]
pub(super) enum End {
    Front,
    Back,
}

struct Entry {
    neighbours: Neighbours,
    /// Whether it is in `Places::waiting`.
    is_waiting: bool,
    sequence: Key,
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
struct Places {
    /// One for each live [`Place`].
    entries: Slab<Entry>,
    waiting: Ring,
    waiting_count: usize,
    running: Option<u32>,
}

impl Places {
    fn link(&mut self, index: u32, end: End) {
        match end {
            End::Front => self.waiting.push_front(&mut self.entries, index),
            End::Back => self.waiting.push(&mut self.entries, index),
        }
        self.waiting_count += 1;
    }

    fn unlink(&mut self, index: u32) {
        if mem::take(&mut self.entries[index as usize].is_waiting) {
            self.waiting.remove(&mut self.entries, index);
            self.waiting_count -= 1;
        }
    }

    fn next_to_run(&self) -> Option<u32> {
        self.waiting.first().filter(|_| self.running.is_none())
    }
}

pub(super) struct Line {
    places: RefCell<Places>,
    emptied: Sender<()>,
}

impl Line {
    pub fn new() -> Rc<Self> {
        Rc::new(Self { places: RefCell::default(), emptied: Sender::new() })
    }

    pub fn len(&self) -> usize {
        let places = self.places.borrow();
        places.waiting_count + usize::from(places.running.is_some())
    }

    /// Adds a place, and has `start` make the sequence that keeps it.
    #[track_caller]
    pub fn join(self: &Rc<Self>, end: End, start: impl FnOnce(Place) -> Key) -> Key {
        let index = {
            let mut places = self.places.borrow_mut();
            let index = places.entries.insert(Entry {
                neighbours: Neighbours::UNLINKED,
                is_waiting: true,
                sequence: Key::INVALID,
                waker: None,
            }) as u32;
            places.link(index, end);
            index
        };
        let awaiting = Awaiting::here(WaitKind::Queue);
        let sequence = start(Place { line: Rc::clone(self), index, awaiting });
        // The place is gone already if the scheduler is.
        if let Some(entry) = self.places.borrow_mut().entries.get_mut(index as usize) {
            entry.sequence = sequence;
        }
        sequence
    }

    /// Takes the first that waits out of the line. The caller must cancel its sequence.
    pub fn dismiss_first(&self) -> Option<Key> {
        let mut places = self.places.borrow_mut();
        let index = places.waiting.first()?;
        places.unlink(index);
        Some(places.entries[index as usize].sequence)
    }

    /// Receives once, when a place is next given up and leaves the line empty.
    pub fn next_emptied(&self) -> Receiver<()> {
        self.emptied.receive_one()
    }
}

/// A place in line. Awaiting it takes the turn, and dropping it gives up both.
pub(super) struct Place {
    line: Rc<Line>,
    index: u32,
    awaiting: Awaiting,
}

impl Future for Place {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let Self { line, index, awaiting } = self.get_mut();
        let mut places = line.places.borrow_mut();
        if places.next_to_run() == Some(*index) {
            places.unlink(*index);
            places.running = Some(*index);
            return Poll::Ready(());
        }
        places.entries[*index as usize].waker = Some(context.waker().clone());
        awaiting.note();
        Poll::Pending
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut places = self.line.places.borrow_mut();
        places.unlink(self.index);
        places.running.take_if(|running| *running == self.index);
        places.entries.remove(self.index as usize);
        let next = places.next_to_run().and_then(|next| places.entries[next as usize].waker.take());
        drop(places);
        if let Some(next) = next {
            next.wake();
        } else if self.line.len() == 0 {
            self.line.emptied.send(&());
        }
    }
}
