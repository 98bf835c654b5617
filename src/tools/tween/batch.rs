//! The tweens of one type that are between their first write and their last.
//!
//! One frame wait, with a waker of its own, stands for them all. A write therefore costs a step of
//! a loop and not the resume of a sequence.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::Arc,
    task::{Wake, Waker},
};

use slab::Slab;

use super::motion::Motion;
use crate::{
    Ctx, GameState, TweenTarget, Wait,
    base::ring::{Neighbours, Node, Ring, Walk},
    engine::{Core, Extension, Key},
    list::RowId,
    time::Nanos,
};

struct Entry<T, E> {
    neighbours: Neighbours,
    awaiter: Awaiter,
    /// What the wait for its end had left at the last write.
    left: Nanos,
    motion: Motion<T, E>,
}

/// Where a tween's future stands.
#[derive(Clone, Copy)]
pub(super) struct Awaiter {
    /// The sequence that last polled it, and as which it writes.
    pub sequence: Key,
    pub end: RowId,
    /// The wait for its target's despawn, or `NONE`.
    pub despawn: RowId,
}

impl<T, E> Node for Entry<T, E> {
    fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    fn neighbours_mut(&mut self) -> &mut Neighbours {
        &mut self.neighbours
    }
}

struct Entries<T, E> {
    slab: Slab<Entry<T, E>>,
    oldest_first: Ring,
}

pub(super) struct Batch<T, E> {
    entries: RefCell<Entries<T, E>>,
    /// Entries whose futures were dropped by a write, while `entries` was borrowed.
    abandoned: RefCell<BTreeSet<u32>>,
    has_abandoned: Cell<bool>,
    /// The panics of writes, each until its future is polled and raises it again.
    panics: RefCell<BTreeMap<u32, Box<dyn Any + Send>>>,
    /// Held only while there are entries, since it keeps the scheduler's core alive.
    next_frame: Cell<Option<Wait>>,
    driver: Waker,
}

struct Driver<S, T, E>(PhantomData<fn(S, T, E)>);

/// What the targets of one type keep from frame to frame.
struct Cache<C>(RefCell<C>);

impl<C: 'static> Extension for Cache<C> {}

impl<T: 'static, E: 'static> Extension for Batch<T, E> {
    fn shrink_to_fit(&self) {
        self.entries.borrow_mut().slab.shrink_to_fit();
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Wake for Driver<S, T, E> {
    fn wake(self: Arc<Self>) {
        let cx = Ctx::<S>::new();
        Batch::<T, E>::of(cx).step(cx);
    }
}

impl<T: 'static, E: Fn(f32) -> f32 + 'static> Batch<T, E> {
    pub fn of<S: GameState>(cx: Ctx<S>) -> Rc<Self>
    where
        T: TweenTarget<S>,
    {
        cx.core().extension(|| Self {
            entries: RefCell::new(Entries { slab: Slab::new(), oldest_first: Ring::default() }),
            abandoned: RefCell::default(),
            has_abandoned: Cell::default(),
            panics: RefCell::default(),
            next_frame: Cell::default(),
            driver: Arc::new(Driver::<S, T, E>(PhantomData)).into(),
        })
    }

    pub fn join(
        &self,
        core: &Rc<Core>,
        motion: Motion<T, E>,
        awaiter: Awaiter,
        left: Nanos,
    ) -> u32 {
        let entry = Entry { neighbours: Neighbours::UNLINKED, awaiter, left, motion };
        let Entries { slab, oldest_first } = &mut *self.entries.borrow_mut();
        let key = slab.insert(entry) as u32;
        oldest_first.push(slab, key);
        if slab.len() == 1 {
            self.await_next_frame(core);
        }
        key
    }

    fn await_next_frame(&self, core: &Rc<Core>) {
        // Frees the last wait first, so that its row is reused and cannot pin a peak's memory.
        self.next_frame.set(None);
        let row = core.engine().wake_next_tick(self.driver.clone());
        self.next_frame.set(Some(Wait::for_row(core, row)));
    }

    fn step<S: GameState>(&self, cx: Ctx<S>)
    where
        T: TweenTarget<S>,
    {
        let (core, mut entries) = (cx.core(), self.entries.borrow_mut());
        self.await_next_frame(&core);
        let cache = core.extension(|| Cache(RefCell::default()));
        let mut walk = entries.oldest_first.walk(&entries.slab);
        // Leaving `with` runs the defers that a write has dropped, still as that write's sequence.
        while cx.with(|state| {
            let cache = &mut cache.0.borrow_mut();
            self.write(&core, T::access(cache, state), &mut entries.slab, &mut walk)
        }) {}
        drop(entries);
        self.has_abandoned.set(false);
        for key in self.abandoned.take() {
            self.leave(key);
        }
    }

    /// Writes the rest of the walk's entries. Returns true if it broke off for a defer.
    fn write<S>(
        &self,
        core: &Core,
        mut access: T::Access<'_>,
        slab: &mut Slab<Entry<T, E>>,
        walk: &mut Walk,
    ) -> bool
    where
        T: TweenTarget<S>,
    {
        while let Some(key) = walk.next(slab) {
            if self.has_abandoned.get() && self.abandoned.borrow().contains(&key) {
                continue;
            }
            let entry = &mut slab[key as usize];
            let Awaiter { sequence, end, despawn } = entry.awaiter;
            let mut engine = core.synced();
            let left = engine.act_for(sequence, end).filter(|_| !engine.has_seen(despawn));
            drop(engine);
            let Some(left) = left.filter(|&left| left != entry.left) else { continue };
            entry.left = left;
            let write = |target: &mut T, progress| target.write_through(&mut access, progress);
            let written = catch_unwind(AssertUnwindSafe(|| entry.motion.write(left, write)));
            if !matches!(written, Ok(true)) {
                self.panics.borrow_mut().extend(written.err().map(|panic| (key, panic)));
                core.engine().stop_wait(end);
            }
            if core.has_deferred() {
                return true;
            }
        }
        false
    }
}

impl<T, E> Batch<T, E> {
    /// Follows a future that has been handed to another sequence.
    pub fn update(&self, key: u32, awaiter: Awaiter) {
        self.entries.borrow_mut().slab[key as usize].awaiter = awaiter;
    }

    pub fn take_panic(&self, key: u32) -> Option<Box<dyn Any + Send>> {
        self.panics.borrow_mut().remove(&key)
    }

    /// Gives the tween back, unless this is called from one of the batch's writes.
    pub fn leave(&self, key: u32) -> Option<Motion<T, E>> {
        let _never_raised = self.take_panic(key);
        let Ok(mut entries) = self.entries.try_borrow_mut() else {
            self.abandoned.borrow_mut().insert(key);
            self.has_abandoned.set(true);
            return None;
        };
        let Entries { slab, oldest_first } = &mut *entries;
        oldest_first.remove(slab, key);
        if slab.len() == 1 {
            self.next_frame.set(None);
        }
        Some(slab.remove(key as usize).motion)
    }
}
