//! The tweens of one type that are between their first write and their last.
//!
//! One frame wait, with a waker of its own, stands for them all. A write therefore costs a step of
//! a loop and not the resume of a sequence.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::BTreeSet,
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
    engine::{Core, Key, run},
    list::RowId,
    ring::{Neighbours, Node, Ring, Walk},
    time::Nanos,
};

pub(super) struct Entry<T, E> {
    neighbours: Neighbours,
    /// The sequence that awaits the tween, and as which it writes.
    sequence: Key,
    /// The row of the wait for its end.
    end: RowId,
    /// What that had left at the last write.
    left: Nanos,
    motion: Motion<T, E>,
}

impl<T, E> Entry<T, E> {
    pub fn new(motion: Motion<T, E>, sequence: Key, end: RowId, left: Nanos) -> Self {
        Self { neighbours: Neighbours::UNLINKED, sequence, end, left, motion }
    }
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
    /// Held only while there are entries, since it keeps the scheduler's core alive.
    next_frame: Cell<Option<Wait>>,
    driver: Waker,
}

struct Driver<S, T, E>(PhantomData<fn(S, T, E)>);

/// What the targets of one type keep from frame to frame.
struct Cache<C>(RefCell<C>);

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
            next_frame: Cell::default(),
            driver: Arc::new(Driver::<S, T, E>(PhantomData)).into(),
        })
    }

    pub fn join(&self, core: &Rc<Core>, entry: Entry<T, E>) -> u32 {
        let Entries { slab, oldest_first } = &mut *self.entries.borrow_mut();
        let key = slab.insert(entry) as u32;
        oldest_first.push(slab, key);
        if slab.len() == 1 {
            self.await_next_frame(core);
        }
        key
    }

    fn await_next_frame(&self, core: &Rc<Core>) {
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
        let mut write = |state: &mut S| {
            self.write(
                &core,
                T::access(&mut cache.0.borrow_mut(), state),
                &mut entries.slab,
                &mut walk,
            )
        };
        while let Some(panic) = cx.with(&mut write) {
            cx.scope(|scope| run::fail_running(scope, panic));
        }
        drop(entries);
        self.has_abandoned.set(false);
        for key in self.abandoned.take() {
            self.leave(key);
        }
    }

    /// Writes the rest of the walk's entries, or those up to one that panics.
    fn write<S>(
        &self,
        core: &Core,
        mut access: T::Access<'_>,
        slab: &mut Slab<Entry<T, E>>,
        walk: &mut Walk,
    ) -> Option<Box<dyn Any + Send>>
    where
        T: TweenTarget<S>,
    {
        while let Some(key) = walk.next(slab) {
            if self.has_abandoned.get() && self.abandoned.borrow().contains(&key) {
                continue;
            }
            let entry = &mut slab[key as usize];
            let Some(left) = core.synced().act_for(entry.sequence, entry.end) else { continue };
            if left == entry.left {
                continue;
            }
            entry.left = left;
            let write = |target: &mut T, progress| target.write_through(&mut access, progress);
            match catch_unwind(AssertUnwindSafe(|| entry.motion.write(left, write))) {
                Ok(true) => {}
                Ok(false) => core.engine().stop_wait(entry.end),
                Err(panic) => return Some(panic),
            }
        }
        None
    }
}

impl<T, E> Batch<T, E> {
    /// Gives the tween back, unless this is called from one of the batch's writes.
    pub fn leave(&self, key: u32) -> Option<Motion<T, E>> {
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
