//! The tweens of one type that are between their first write and their last.
//!
//! One frame wait, with a waker of its own, stands for them all. A write therefore costs a step of
//! a loop and not the resume of a sequence.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::BTreeMap,
    marker::PhantomData,
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    sync::Arc,
    task::{Wake, Waker},
};

use super::{
    control::Controls,
    motion::Motion,
    ordered_slab::{NO_KEY, OrderedSlab},
    runtime::{self, Act, Awaiter, Core, Extension, GameTime, Key},
    timing::Point,
};
use crate::{Ctx, GameState, TweenTarget, Wait, time::Nanos};
#[cfg(feature = "durable")]
use {super::Phase, crate::tables::WaitId};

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
    awaiter: Awaiter,
    /// What the wait for its end had left at the last write.
    left: Nanos,
    pace: Pace,
    /// The batch has written its last value, since its future was not polled in time.
    pub is_spent: bool,
    pub motion: Motion<T, E>,
}

pub(super) struct Batch<T, E> {
    entries: RefCell<OrderedSlab<Entry<T, E>>>,
    /// Entries whose futures were dropped by a write, while `entries` was borrowed.
    abandoned: RefCell<Vec<u32>>,
    has_abandoned: Cell<bool>,
    /// The panics of writes, each until its future is polled and raises it again.
    panics: RefCell<BTreeMap<u32, Box<dyn Any + Send>>>,
    /// Held only while there are entries, since it keeps the scheduler's core alive.
    next_frame: Cell<Option<Wait>>,
    driver: Waker,
    /// For [`GameTime::read`].
    clocks_seen: Cell<u64>,
}

struct Driver<S, T, E>(PhantomData<fn(S, T, E)>);

/// What the targets of one type keep from frame to frame.
struct Cache<C>(RefCell<C>);

impl<C: 'static> Extension for Cache<C> {}

impl<T: 'static, E: 'static> Extension for Batch<T, E> {
    fn shrink_to_fit(&self) {
        if let Ok(mut entries) = self.entries.try_borrow_mut() {
            entries.shrink_to_fit();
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
            entries: RefCell::default(),
            abandoned: RefCell::default(),
            has_abandoned: Cell::default(),
            panics: RefCell::default(),
            next_frame: Cell::default(),
            clocks_seen: Cell::default(),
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
        let mut entries = self.entries.borrow_mut();
        let key = entries.push(Entry { awaiter, left, pace, is_spent: false, motion });
        if entries.len() == 1 {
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
        let time = GameTime::read(core, &self.clocks_seen);
        self.entries.borrow_mut().rewind();
        loop {
            let mut writer = NO_KEY;
            // Leaving `with` runs the defers that a write has dropped, still as its sequence.
            let written = catch_unwind(AssertUnwindSafe(|| {
                cx.with(|state| {
                    T::access(&mut cache.0.borrow_mut(), state, |access| {
                        self.write_rest(core, access, time, &mut writer)
                    })
                })
            }));
            if matches!(written, Ok(ControlFlow::Continue(()))) {
                return;
            }
            self.remove_abandoned();
            if let Err(panic) = written {
                self.keep_panic(core, writer, panic);
            }
            runtime::end_act(cx);
        }
    }

    /// Writes the entries from the cursor on, or breaks off for clean-up. `writer` is kept
    /// at the last to write, to which a panic belongs.
    #[inline(never)]
    fn write_rest<S>(
        &self,
        core: &Core,
        mut access: T::Access<'_>,
        time: GameTime,
        writer: &mut u32,
    ) -> ControlFlow<()>
    where
        T: TweenTarget<S>,
    {
        let entries = &mut *self.entries.borrow_mut();
        let mut rest = entries.rest();
        while let Some((key, entry)) = rest.next() {
            let left = match runtime::act_for(core, &mut entry.awaiter, time, T::HAS_ENTITY) {
                Act::Begun(left) if left != entry.left => left,
                Act::Begun(_) | Act::Refused => continue,
                Act::DropsFirst => {
                    rest.put_back();
                    return ControlFlow::Break(());
                }
            };
            (entry.left, *writer) = (left, key);
            if !entry.write(core, &mut access) {
                entry.awaiter.stop(core);
            }
            if runtime::has_deferred(core) | self.has_abandoned.get() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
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
        let progress = match self.motion.plays.point_before_end(self.left) {
            Some(Point::Eased(progress)) if self.pace == Pace::Plain => self.motion.ease(progress),
            point => match self.unusual_progress(core, point) {
                Some(progress) => progress,
                None => return true,
            },
        };
        self.motion.target.write_through(access, progress)
    }

    /// What to write in a gap, at the end or under control. `plain` is the point without controls.
    #[cold]
    fn unusual_progress(&mut self, core: &Core, plain: Option<Point>) -> Option<f32> {
        let point = match self.pace {
            Pace::Plain => {
                self.is_spent = plain.is_none();
                plain.unwrap_or(self.motion.plays.last_point())
            }
            Pace::Controlled => controlled_point(core, self.awaiter.sequence)?,
            Pace::Paused => return None,
        };
        self.motion.progress_at(point)
    }
}

pub(super) fn controlled_point(core: &Core, sequence: Key) -> Option<Point> {
    Controls::of(core).read(core, sequence, |playhead, _, frame_end| playhead.point(frame_end))
}

impl<T, E> Batch<T, E> {
    /// Follows a future that has been handed to another sequence.
    pub fn update(&self, key: u32, awaiter: Awaiter) {
        self.entries.borrow_mut().get_mut(key).expect("its future holds it").awaiter = awaiter;
    }

    /// Ends the entry's wait, so that its future raises the panic.
    #[cold]
    fn keep_panic(&self, core: &Core, key: u32, panic: Box<dyn Any + Send>) {
        let mut entries = self.entries.borrow_mut();
        let Some(entry) = entries.get_mut(key) else {
            // No future is left to raise it, so it is the step's own. The entries that this skips
            // may have missed a new clock.
            self.clocks_seen.set(u64::MAX);
            resume_unwind(panic);
        };
        self.panics.borrow_mut().insert(key, panic);
        entry.awaiter.stop(core);
    }

    #[inline(always)]
    pub fn take_panic(&self, key: u32) -> Option<Box<dyn Any + Send>> {
        if self.panics.borrow().is_empty() { None } else { self.remove_panic(key) }
    }

    #[cold]
    fn remove_panic(&self, key: u32) -> Option<Box<dyn Any + Send>> {
        self.panics.borrow_mut().remove(&key)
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
        if entries.len() == 1 {
            self.next_frame.set(None);
        }
        Some(entries.remove(key))
    }
}

/// For durable sequences, whose rows a restore replaces behind the batch's back.
#[cfg(feature = "durable")]
impl<T: 'static, E: Fn(f32) -> f32 + 'static> Batch<T, E> {
    fn wait_id(&self) -> Option<WaitId> {
        let wait = self.next_frame.take();
        let id = wait.as_ref().map(Wait::row);
        self.next_frame.set(wait);
        id
    }

    /// Its wait for the next frame, which is made if there is none.
    pub fn ensure_wait(&self, core: &Rc<Core>) -> WaitId {
        if self.wait_id().is_none() {
            self.await_next_frame(core);
        }
        self.wait_id().expect("it has just been made")
    }

    pub fn phase(&self, key: u32) -> Phase {
        let (left, is_spent) = self.with_entry(key, |entry| (entry.left, entry.is_spent));
        Phase::Playing { batch_wait: self.wait_id().expect("it has an entry"), left, is_spent }
    }

    pub fn with_entry<R>(&self, key: u32, read: impl FnOnce(&Entry<T, E>) -> R) -> R {
        read(self.entries.borrow_mut().get_mut(key).expect("a future holds its entry"))
    }

    /// Like `leave`, but the last entry does not free the batch's wait.
    pub fn park(&self, key: u32) -> Option<Entry<T, E>> {
        let wait = self.next_frame.take();
        let entry = self.leave(key);
        if self.entries.borrow().len() == 0 {
            wait.and_then(Wait::into_row);
        } else {
            self.next_frame.set(wait);
        }
        entry
    }

    /// Like `join`, but a batch with no wait takes `wait` as its own.
    pub fn resume(
        &self,
        (core, wait): (&Rc<Core>, WaitId),
        motion: Motion<T, E>,
        awaiter: Awaiter,
        (left, is_spent): (Nanos, bool),
    ) -> u32 {
        if self.wait_id().is_none() {
            self.next_frame.set(Some(Wait::for_row(core, wait)));
        }
        self.entries.borrow_mut().push(Entry { awaiter, left, pace: Pace::Plain, is_spent, motion })
    }
}
