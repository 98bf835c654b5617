//! The tweens of one type that are between their first write and their last.
//!
//! One frame wait, with a waker of its own, stands for them all. A write therefore costs a step of
//! a loop and not the resume of a sequence.

use std::{
    any::Any,
    cell::{Cell, RefCell, RefMut},
    collections::BTreeMap,
    iter,
    marker::PhantomData,
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    sync::Arc,
    task::{Wake, Waker},
};

use slab::Slab;

use super::{
    control::Controls,
    motion::Motion,
    runtime::{self, Act, Awaiter, Core, Extension, Key},
    timing::Point,
};
use crate::{
    Ctx, GameState, TweenTarget, Wait,
    base::ring::{Neighbours, Node, Ring, Walk},
    time::Nanos,
};

const NO_ENTRY: u32 = u32::MAX;

/// How to find where a tween is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// From what the wait for its end has left.
    Plain,
    /// From its playhead, since its speed or position has been set.
    Controlled,
    /// Likewise, but its speed is zero, so one write is enough.
    Paused,
}

pub(super) struct Entry<T, E> {
    neighbours: Neighbours,
    awaiter: Awaiter,
    /// What the wait for its end had left at the last write.
    left: Nanos,
    pace: Pace,
    /// The batch has written its last value, since its future was not polled in time.
    pub is_spent: bool,
    pub motion: Motion<T, E>,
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
    /// What a step has yet to write once it has broken off, newest first. Clean-up may remove any
    /// entry, which a walk of the ring would not survive.
    unwritten: Vec<u32>,
}

pub(super) struct Batch<T, E> {
    entries: RefCell<Entries<T, E>>,
    /// Entries whose futures were dropped by a write, while `entries` was borrowed.
    abandoned: RefCell<Vec<u32>>,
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
        if let Ok(mut entries) = self.entries.try_borrow_mut() {
            entries.slab.shrink_to_fit();
            entries.unwritten.shrink_to_fit();
            self.abandoned.borrow_mut().shrink_to_fit();
        }
    }
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Wake for Driver<S, T, E> {
    fn wake(self: Arc<Self>) {
        let cx = Ctx::<S>::new();
        let core = cx.core();
        Batch::<T, E>::of(&core).step(cx, &core);
    }
}

impl<T: 'static, E: Fn(f32) -> f32 + 'static> Batch<T, E> {
    pub fn of<S: GameState>(core: &Core) -> Rc<Self>
    where
        T: TweenTarget<S>,
    {
        runtime::extension(core, || Self {
            entries: RefCell::new(Entries {
                slab: Slab::new(),
                oldest_first: Ring::default(),
                unwritten: Vec::new(),
            }),
            abandoned: RefCell::default(),
            has_abandoned: Cell::default(),
            panics: RefCell::default(),
            next_frame: Cell::default(),
            driver: Arc::new(Driver::<S, T, E>(PhantomData)).into(),
        })
    }

    #[inline]
    pub fn join(
        &self,
        core: &Rc<Core>,
        motion: Motion<T, E>,
        awaiter: Awaiter,
        left: Nanos,
        pace: Pace,
    ) -> u32 {
        let neighbours = Neighbours::UNLINKED;
        let Entries { slab, oldest_first, .. } = &mut *self.entries.borrow_mut();
        let key =
            slab.insert(Entry { neighbours, awaiter, left, pace, is_spent: false, motion }) as u32;
        oldest_first.push(slab, key);
        if slab.len() == 1 {
            self.await_next_frame(core);
        }
        key
    }

    fn await_next_frame(&self, core: &Rc<Core>) {
        // Frees the last wait first, so that its row is reused and cannot pin a peak's memory.
        self.next_frame.set(None);
        self.next_frame.set(Some(runtime::wake_next_tick(core, self.driver.clone())));
    }

    /// Writes every entry. Whatever one write leaves to clean up is cleaned up before the next.
    fn step<S: GameState>(&self, cx: Ctx<S>, core: &Rc<Core>)
    where
        T: TweenTarget<S>,
    {
        self.await_next_frame(core);
        let cache = runtime::extension(core, || Cache(RefCell::default()));
        let mut walk = {
            let entries = self.entries.borrow();
            entries.oldest_first.walk(&entries.slab)
        };
        loop {
            let mut turn = NO_ENTRY;
            // Leaving `with` runs the defers that a write has dropped, still as its sequence.
            let pass = catch_unwind(AssertUnwindSafe(|| {
                cx.with(|state| {
                    let mut pass = Pass { entries: self.entries.borrow_mut(), walk: &mut walk };
                    T::access(&mut cache.0.borrow_mut(), state, |access| {
                        self.write_all(core, access, &mut pass, &mut turn)
                    })
                })
            }));
            if matches!(pass, Ok(ControlFlow::Continue(()))) {
                return;
            }
            self.remove_abandoned();
            if let Err(panic) = pass {
                self.keep_panic(core, turn, panic);
            }
            runtime::end_act(cx);
        }
    }

    /// Writes the rest of the entries, or breaks off for clean-up. `turn` follows the one in hand,
    /// to which a panic belongs.
    #[inline(never)]
    fn write_all<S>(
        &self,
        core: &Core,
        mut access: T::Access<'_>,
        pass: &mut Pass<'_, T, E>,
        turn: &mut u32,
    ) -> ControlFlow<()>
    where
        T: TweenTarget<S>,
    {
        let Entries { slab, unwritten, .. } = &mut *pass.entries;
        while let Some(key) = pass.walk.next(slab).or_else(|| next_present(unwritten, slab)) {
            let entry = &mut slab[key as usize];
            let awaiter = &entry.awaiter;
            let left = match runtime::act_for(core, awaiter, T::HAS_ENTITY) {
                Act::Begun(left) if left != entry.left => left,
                Act::Begun(_) | Act::Refused => continue,
                Act::DropsFirst => {
                    pass.set_aside_rest();
                    pass.entries.unwritten.push(key);
                    return ControlFlow::Break(());
                }
            };
            (entry.left, *turn) = (left, key);
            if !entry.write(core, &mut access) {
                runtime::stop_wait(core, entry.awaiter.end);
            }
            if runtime::has_deferred(core) || self.has_abandoned.get() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}

#[cold]
fn next_present<T>(keys: &mut Vec<u32>, slab: &Slab<T>) -> Option<u32> {
    iter::from_fn(|| keys.pop()).find(|&key| slab.contains(key as usize))
}

/// One stretch of a step's writes, within one `with`.
struct Pass<'a, T, E> {
    entries: RefMut<'a, Entries<T, E>>,
    walk: &'a mut Walk,
}

impl<T, E> Pass<'_, T, E> {
    fn set_aside_rest(&mut self) {
        let Entries { slab, unwritten, .. } = &mut *self.entries;
        if unwritten.is_empty() {
            unwritten.extend(iter::from_fn(|| self.walk.next(slab)));
            unwritten.reverse();
        }
    }
}

/// However a pass ends, by a panic too, clean-up may follow.
impl<T, E> Drop for Pass<'_, T, E> {
    fn drop(&mut self) {
        self.set_aside_rest();
    }
}

impl<T, E: Fn(f32) -> f32> Entry<T, E> {
    /// Returns false if its target or its sequence's owner is gone.
    #[inline(always)]
    fn write<S>(&mut self, core: &Core, access: &mut T::Access<'_>) -> bool
    where
        T: TweenTarget<S>,
    {
        // Nothing tells us of an owner that is moved out by `take`. One that is also the target is
        // looked for by the write itself.
        if (!T::HAS_ENTITY || self.awaiter.watches_despawn())
            && self.awaiter.owner.is_some_and(|owner| !T::contains(access, owner))
        {
            return false;
        }
        let point = match self.pace {
            Pace::Plain => self.motion.plays.point_before_end(self.left).or_else(|| self.spend()),
            Pace::Controlled => controlled_point(core, self.awaiter.sequence),
            Pace::Paused => None,
        };
        let progress = point.and_then(|point| self.motion.progress_at(point));
        progress.is_none_or(|progress| self.motion.target.write_through(access, progress))
    }

    #[cold]
    fn spend(&mut self) -> Option<Point> {
        self.is_spent = true;
        Some(self.motion.plays.last_point())
    }
}

#[inline(never)]
pub(super) fn controlled_point(core: &Core, sequence: Key) -> Option<Point> {
    Controls::of(core).read(core, sequence, |playhead, _, frame_end| playhead.point(frame_end))
}

impl<T, E> Batch<T, E> {
    /// Follows a future that has been handed to another sequence.
    pub fn update(&self, key: u32, awaiter: Awaiter) {
        self.entries.borrow_mut().slab[key as usize].awaiter = awaiter;
    }

    /// Ends the entry's wait, so that its future raises the panic.
    #[cold]
    fn keep_panic(&self, core: &Core, key: u32, panic: Box<dyn Any + Send>) {
        let mut entries = self.entries.borrow_mut();
        let Some(entry) = entries.slab.get(key as usize) else {
            // No future is left to raise it, so it is the step's own.
            entries.unwritten.clear();
            resume_unwind(panic);
        };
        self.panics.borrow_mut().insert(key, panic);
        runtime::stop_wait(core, entry.awaiter.end);
    }

    #[inline]
    pub fn take_panic(&self, key: u32) -> Option<Box<dyn Any + Send>> {
        let mut panics = self.panics.borrow_mut();
        if panics.is_empty() { None } else { panics.remove(&key) }
    }

    fn remove_abandoned(&self) {
        self.has_abandoned.set(false);
        let next = || self.abandoned.borrow_mut().pop();
        while let Some(key) = next() {
            self.leave(key);
        }
    }

    /// Gives the tween back, unless this is called from one of the batch's writes.
    #[inline]
    pub fn leave(&self, key: u32) -> Option<Entry<T, E>> {
        let _never_raised = self.take_panic(key);
        let Ok(mut entries) = self.entries.try_borrow_mut() else {
            self.abandoned.borrow_mut().push(key);
            self.has_abandoned.set(true);
            return None;
        };
        let Entries { slab, oldest_first, .. } = &mut *entries;
        oldest_first.remove(slab, key);
        if slab.len() == 1 {
            self.next_frame.set(None);
        }
        Some(slab.remove(key as usize))
    }
}
