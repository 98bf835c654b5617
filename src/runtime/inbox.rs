//! Where other threads, and destructors that cannot borrow the runtime, leave events for the
//! scheduler. Nothing here panics or runs the game's code.

use std::{
    cell::{Cell, RefCell},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU8, Ordering},
    },
};

use crate::{
    base::{entity::EntityId, lock},
    tables::{HookNumber, Key, SequenceIndex, TimerGeneration, TimerId},
};

/// Something has ended. Endings count at once, even in the middle of a tick.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Timer(TimerId, TimerGeneration),
    Owner(EntityId, HookNumber),
    Sequence(Key),
}

/// Events in the order that they came.
#[derive(Default)]
pub(super) struct Mail {
    pub wakes: Vec<SequenceIndex>,
    /// Each with the number of `wakes` that came before it.
    pub endings: Vec<(Ending, u32)>,
}

#[derive(Default)]
pub(crate) struct Inbox {
    /// `WAKES` and `ENDINGS`. It is written under the lock and guards no data, so `Relaxed` will do.
    flags: AtomicU8,
    /// An entity has had both this scheduler's hook and another's.
    pub has_shared_entity: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    mail: Mail,
    /// A bit for each sequence, set while it is in `wakes`. So `wakes` has no duplicates, and stays
    /// bounded.
    woken: Vec<u64>,
    is_closed: bool,
}

const WAKES: u8 = 1;
const ENDINGS: u8 = 2;

fn bit_of(sequence: SequenceIndex) -> (usize, u64) {
    (sequence.index() / 64, 1 << (sequence.index() % 64))
}

impl Inbox {
    pub(super) fn post_wake(&self, sequence: SequenceIndex) {
        let mut state = lock(&self.state);
        if state.is_closed {
            return;
        }
        let (word, bit) = bit_of(sequence);
        if word >= state.woken.len() {
            state.woken.resize(word + 1, 0);
        }
        if state.woken[word] & bit == 0 {
            state.woken[word] |= bit;
            state.mail.wakes.push(sequence);
            self.set_flags(self.flags() | WAKES);
        }
    }

    #[inline(never)]
    pub(super) fn post_ending(&self, ending: Ending) {
        let mail = &mut lock(&self.state).mail;
        mail.endings.push((ending, mail.wakes.len() as u32));
        self.set_flags(self.flags() | ENDINGS);
    }

    #[inline]
    fn flags(&self) -> u8 {
        self.flags.load(Ordering::Relaxed)
    }

    fn set_flags(&self, flags: u8) {
        self.flags.store(flags, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn has_mail(&self) -> bool {
        self.flags() != 0
    }

    #[inline]
    pub(super) fn has_endings(&self) -> bool {
        self.flags() & ENDINGS != 0
    }

    /// Moves the endings to `taken`, and the wakes too if they are wanted.
    pub(super) fn take(&self, taken: &mut Mail, wants_wakes: bool) {
        let State { mail, woken, .. } = &mut *lock(&self.state);
        self.set_flags(if wants_wakes { 0 } else { self.flags() & WAKES });
        taken.endings.append(&mut mail.endings);
        if wants_wakes {
            mail.wakes.iter().for_each(|&sequence| woken[bit_of(sequence).0] = 0);
            taken.wakes.append(&mut mail.wakes);
        }
    }

    /// Discards wakes from now on. Endings still count, for the `Commands` that are left.
    pub(super) fn close(&self) {
        lock(&self.state).is_closed = true;
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.state).is_closed
    }

    pub(super) fn shrink_to_fit(&self) {
        let State { mail, woken, .. } = &mut *lock(&self.state);
        while woken.pop_if(|word| *word == 0).is_some() {}
        woken.shrink_to_fit();
        mail.wakes.shrink_to_fit();
        mail.endings.shrink_to_fit();
    }
}

/// The endings that are posted during the scheduler's own run, which need no lock. There is seldom
/// more than one at a time.
#[derive(Default)]
pub(super) struct LocalEndings {
    first: Cell<Option<Ending>>,
    has_more: Cell<bool>,
    more: RefCell<Vec<Ending>>,
}

impl LocalEndings {
    #[inline]
    pub fn has_any(&self) -> bool {
        self.first.get().is_some()
    }

    #[inline(always)]
    pub fn push(&self, ending: impl FnOnce() -> Ending) {
        if self.has_any() { self.push_more(ending()) } else { self.first.set(Some(ending())) }
    }

    #[inline(never)]
    fn push_more(&self, ending: Ending) {
        self.more.borrow_mut().push(ending);
        self.has_more.set(true);
    }

    /// The ending, if there is exactly one.
    #[inline]
    pub fn single(&self) -> Option<Ending> {
        self.first.get().filter(|_| !self.has_more.get())
    }

    /// Moves the endings to `mail`, as coming after all of its wakes.
    pub fn move_to(&self, mail: &mut Mail) {
        let mut more = self.more.borrow_mut();
        let endings = self.first.take().into_iter().chain(more.drain(..));
        mail.endings.extend(endings.map(|ending| (ending, u32::MAX)));
        self.has_more.set(false);
    }

    /// Forgets the ending that `single` gave.
    pub fn clear_single(&self) {
        self.first.set(None);
    }

    pub fn clear(&self) {
        self.first.set(None);
        self.has_more.set(false);
        self.more.borrow_mut().clear();
    }

    pub fn shrink_to_fit(&self) {
        self.more.borrow_mut().shrink_to_fit();
    }
}
