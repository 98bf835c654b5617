//! What runs before the next wait is taken, in which order, and how deep it is (T4). For the
//! runtime only.

use std::{collections::VecDeque, mem, task::Waker};

use super::{Key, SequenceIndex};

const DEFAULT_MAX_DEPTH: u32 = 256;

pub(crate) enum Action {
    Drop(Key),
    Wake(Waker),
    Resume(Key),
}

/// Which call a sequence waits for. A *run* is a tick of any kind, or a start.
#[derive(Clone, Copy, PartialEq)]
enum Admission {
    NextTickOfAnyKind,
    NextTick,
}

pub(crate) struct RunQueue {
    max_depth: u32,
    /// The depth of whatever is running: how many causes in this tick led to it.
    depth: u32,
    /// The sequence that is being polled or dropped.
    running: SequenceIndex,
    /// Whether what is woken now joins the current run, rather than waiting for the next.
    is_open: bool,
    /// Whether a due wait is waking a combinator's waker, which adds no depth.
    is_passing_turn: bool,
    /// False only while `to_drop`, `to_wake` and `to_resume` are empty.
    has_actions: bool,
    to_drop: VecDeque<Key>,
    to_wake: VecDeque<Waker>,
    to_resume: VecDeque<(Key, u32)>,
    later: Vec<(Key, Admission)>,
    wakers_for_next_tick: Vec<Waker>,
}

impl Default for RunQueue {
    fn default() -> Self {
        Self {
            max_depth: DEFAULT_MAX_DEPTH,
            depth: 0,
            running: SequenceIndex::NONE,
            is_open: false,
            is_passing_turn: false,
            has_actions: false,
            to_drop: VecDeque::new(),
            to_wake: VecDeque::new(),
            to_resume: VecDeque::new(),
            later: Vec::new(),
            wakers_for_next_tick: Vec::new(),
        }
    }
}

impl RunQueue {
    pub fn open(&mut self) {
        (self.is_open, self.depth) = (true, 0);
    }

    pub fn close(&mut self) {
        debug_assert!(self.to_resume.is_empty() && self.running == SequenceIndex::NONE);
        self.is_open = false;
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// `NONE` between sequences.
    pub fn running(&self) -> SequenceIndex {
        self.running
    }

    pub fn set_running(&mut self, sequence: SequenceIndex) {
        self.running = sequence;
    }

    pub fn set_passing_turn(&mut self, is_passing_turn: bool) {
        self.is_passing_turn = is_passing_turn;
    }

    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    pub fn set_max_depth(&mut self, depth: u32) {
        self.max_depth = depth;
    }

    pub fn set_depth(&mut self, depth: u32) {
        self.depth = depth;
    }

    /// The depth of something caused now, unless that is too deep for this tick.
    pub fn next_depth(&self) -> Option<u32> {
        (self.depth < self.max_depth).then(|| self.depth + 1)
    }

    pub fn push_drop(&mut self, key: Key) {
        self.to_drop.push_back(key);
        self.has_actions = true;
    }

    pub fn push_waker(&mut self, waker: Waker) {
        self.to_wake.push_back(waker);
        self.has_actions = true;
    }

    /// Queues a sequence. Returns false if it would be too deep, and has been put off to the next tick.
    pub fn push_resume(&mut self, key: Key) -> bool {
        match if self.is_passing_turn { Some(self.depth) } else { self.next_depth() } {
            _ if !self.is_open => self.later.push((key, Admission::NextTickOfAnyKind)),
            Some(depth) => {
                self.to_resume.push_back((key, depth));
                self.has_actions = true;
            }
            None => {
                self.put_off(key);
                return false;
            }
        }
        true
    }

    pub fn put_off(&mut self, key: Key) {
        self.later.push((key, Admission::NextTick));
    }

    pub fn put_off_waker(&mut self, waker: Waker) {
        self.wakers_for_next_tick.push(waker);
    }

    /// Queues the work that has been waiting for a tick. Work that T4 put off is queued only if
    /// `is_tick`.
    pub fn admit(&mut self, is_tick: bool) {
        if is_tick && !self.wakers_for_next_tick.is_empty() {
            self.to_wake.extend(self.wakers_for_next_tick.drain(..));
            self.has_actions = true;
        }
        if !self.later.is_empty() {
            let admitted = self.later.extract_if(.., |it| is_tick || it.1 != Admission::NextTick);
            self.to_resume.extend(admitted.map(|(key, _)| (key, 0)));
            self.has_actions = true;
        }
    }

    /// The sequences that wait for a tick, in order. Some may have ended since.
    pub fn waiting(&self) -> impl Iterator<Item = Key> {
        self.later.iter().map(|&(key, _)| key)
    }

    /// The wakers that are waiting to be woken, each with whether only `tick` will do that.
    pub fn wakers(&self) -> impl Iterator<Item = (&Waker, bool)> {
        let put_off = self.wakers_for_next_tick.iter().map(|waker| (waker, true));
        self.to_wake.iter().map(|waker| (waker, false)).chain(put_off)
    }

    pub fn retain_wakers(&mut self, keep: impl Fn(&Waker) -> bool) {
        self.to_wake.retain(&keep);
        self.wakers_for_next_tick.retain(&keep);
    }

    /// Takes the wakers that wait for a `tick`. A closing scheduler has no more ticks, and wakes them at
    /// once.
    pub fn take_wakers_for_next_tick(&mut self) -> Vec<Waker> {
        mem::take(&mut self.wakers_for_next_tick)
    }

    pub fn has_actions(&self) -> bool {
        self.has_actions
    }

    /// Makes the runtime look for work that is kept elsewhere, before it takes the next wait.
    pub fn expect_actions(&mut self) {
        self.has_actions = true;
    }

    pub fn has_drops(&self) -> bool {
        !self.to_drop.is_empty()
    }

    pub fn next_drop(&mut self) -> Option<Key> {
        self.to_drop.pop_front()
    }

    /// Drops come first, so that what was cancelled has cleaned up before anything else runs.
    pub fn next_action(&mut self) -> Option<Action> {
        let action = self.next_drop().map(Action::Drop);
        let action = action.or_else(|| self.to_wake.pop_front().map(Action::Wake)).or_else(|| {
            let (key, depth) = self.to_resume.pop_front()?;
            self.depth = depth;
            Some(Action::Resume(key))
        });
        self.has_actions = action.is_some();
        action
    }

    pub fn shrink_to_fit(&mut self) {
        self.to_drop.shrink_to_fit();
        self.to_wake.shrink_to_fit();
        self.to_resume.shrink_to_fit();
        self.later.shrink_to_fit();
        self.wakers_for_next_tick.shrink_to_fit();
    }

    pub fn drops(&self) -> impl ExactSizeIterator<Item = Key> {
        self.to_drop.iter().copied()
    }

    /// Like `waiting`, each with whether only `tick` will run it.
    pub fn later(&self) -> impl Iterator<Item = (Key, bool)> {
        self.later.iter().map(|&(key, admission)| (key, admission == Admission::NextTick))
    }

    pub fn copy(&self) -> RunQueueCopy {
        let Self {
            to_drop,
            later,
            to_resume,
            is_open,
            // A setting.
            max_depth: _,
            // These have a meaning only during a run.
            depth: _,
            running: _,
            is_passing_turn: _,
            has_actions: _,
            // The durable layer copies its own wakers.
            to_wake: _,
            wakers_for_next_tick: _,
        } = self;
        debug_assert!(!is_open && to_resume.is_empty());
        RunQueueCopy { to_drop: to_drop.clone(), later: later.clone() }
    }

    pub fn restore(&mut self, copy: &RunQueueCopy) {
        self.to_drop.clone_from(&copy.to_drop);
        self.later.clone_from(&copy.later);
        self.has_actions = true;
    }
}

/// What is queued between two runs, but for wakers.
pub(crate) struct RunQueueCopy {
    to_drop: VecDeque<Key>,
    later: Vec<(Key, Admission)>,
}

impl RunQueueCopy {
    /// The sequences that are to be dropped, and then the live ones that are to run.
    pub fn keys(&self, is_live: impl Fn(Key) -> bool) -> impl Iterator<Item = Key> {
        let later = self.later.iter().map(|it| it.0).filter(move |&key| is_live(key));
        self.to_drop.iter().copied().chain(later)
    }
}
