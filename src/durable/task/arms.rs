//! Wakes the arms of a durable body's `race_list` and `all_list`.
//!
//! An arm's waker holds only a sequence's key and the arm's id, and what it wakes is noted in the
//! record. So the waker still works when the future has been rebuilt, and a save can describe it.

use std::{
    cell::{Cell, RefCell},
    mem,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use foldhash::HashMap;

use crate::{
    durable::{
        journal::{Arm, CallId, Held},
        sequence::Sequence,
        store::Store,
    },
    runtime::{
        Core, Extension,
        durable::{self as hooks, wakers},
        schedule, wait_futures,
    },
    tables::{Key, WaitId},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::durable) struct ArmWaker {
    pub sequence: Key,
    /// `arm.list` may also name a listener. The waker then wakes all of that listener's readers.
    pub arm: Arm,
}

impl Wake for ArmWaker {
    fn wake(self: Arc<Self>) {
        hooks::with_core(|core| {
            let store = Store::of(core);
            if let Some(sequence) = store.sequence(self.sequence) {
                wake_arm(core, &sequence, self.arm);
                wake_readers(core, &sequence, self.arm.list, Readers::All);
                store.sequences().mark_changed(self.sequence.index.index());
            }
        });
    }
}

/// Has the arm polled at its list's next poll, and wakes whatever awaits that list. Returns false if a
/// list on the way has been dropped. The caller marks the record as changed.
fn wake_arm(core: &Core, sequence: &Sequence, mut arm: Arm) -> bool {
    loop {
        let record = &mut sequence.state().record;
        let Some(Held::List(list)) = record.held(arm.list) else { return false };
        list.woken.push(arm.index);
        match (mem::take(&mut list.is_awaited), list.parent, record.key) {
            (true, Some(parent), _) => arm = parent,
            (true, None, Some(key)) => {
                schedule::wake(&mut core.runtime(), key.index);
                return true;
            }
            _ => return true,
        }
    }
}

/// Which of a listener's waiting calls of `next` to wake.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::durable) enum Readers {
    All,
    /// All that are outside lists, and the arm that has waited longest.
    ForFirstValue,
    /// Only the arm that has waited longest. The readers outside lists were woken for an earlier value.
    ForLaterValue,
}

/// The caller marks the record as changed.
pub(in crate::durable) fn wake_readers(
    core: &Core,
    sequence: &Sequence,
    listener: CallId,
    which: Readers,
) {
    let counts = sequence.with_mailbox(listener, |it| (it.readers as usize, it.arm_readers.len()));
    let (readers, arm_readers) = counts.unwrap_or_default();
    for _ in 0..arm_readers {
        let reader = sequence.with_mailbox(listener, |it| it.arm_readers.pop_front()).flatten();
        let arm = reader.and_then(|reader| match sequence.state().record.held(reader)? {
            Held::Reader(arm) => arm.take(),
            _ => None,
        });
        // A call may outlive the list that it was polled in. The value then goes to the next arm.
        if arm.is_some_and(|arm| wake_arm(core, sequence, arm)) && which != Readers::All {
            break;
        }
    }
    if readers > arm_readers && which != Readers::ForLaterValue {
        schedule::wake(&mut core.runtime(), sequence.key().index);
    }
}

/// The wakers that have been made for one scheduler's arms.
#[derive(Default)]
pub(in crate::durable) struct ArmWakers {
    made: RefCell<HashMap<ArmWaker, Arc<ArmWaker>>>,
    /// The size of `made` at which the wakers that nothing else holds are next dropped.
    purge_at: Cell<usize>,
}

impl ArmWakers {
    pub fn of(core: &Core) -> Rc<Self> {
        core.extensions.get(Self::default)
    }

    pub fn waker(&self, sequence: Key, arm: Arm) -> Waker {
        if self.made.borrow().len() >= self.purge_at.get() {
            self.purge();
        }
        let waker = ArmWaker { sequence, arm };
        Arc::clone(self.made.borrow_mut().entry(waker).or_insert_with(|| Arc::new(waker))).into()
    }

    fn purge(&self) {
        let mut made = self.made.borrow_mut();
        made.retain(|_, waker| Arc::strong_count(waker) > 1);
        self.purge_at.set(2 * made.len() + 64);
    }

    /// Returns a function that finds out which arm a waker is for, if it is for one.
    pub fn identifier(&self) -> impl Fn(&Waker) -> Option<ArmWaker> + use<> {
        let address = |waker: &Arc<ArmWaker>| Waker::from(Arc::clone(waker)).data().addr();
        let arms =
            HashMap::from_iter(self.made.borrow().iter().map(|(&arm, it)| (address(it), arm)));
        move |waker| arms.get(&waker.data().addr()).copied()
    }
}

impl Extension for ArmWakers {
    fn shrink_to_fit(&self) {
        self.purge();
        self.made.borrow_mut().shrink_to_fit();
    }

    fn is_cache(&self) -> bool {
        false
    }
}

/// An arm's waker that the runtime has yet to wake.
#[derive(Clone, Copy)]
pub(in crate::durable) struct QueuedWake {
    pub waker: ArmWaker,
    /// Only `tick` will wake it.
    pub needs_tick: bool,
}

/// In the order that they will be woken.
pub(in crate::durable) fn queued_wakes(core: &Core) -> Vec<QueuedWake> {
    let rt = core.runtime();
    if wakers::queued(&rt).next().is_none() {
        return Vec::new();
    }
    let identify = ArmWakers::of(core).identifier();
    let wake = |(waker, needs_tick)| Some(QueuedWake { waker: identify(waker)?, needs_tick });
    wakers::queued(&rt).filter_map(wake).collect()
}

/// Replaces the arms' wakers that the runtime has yet to wake, and keeps any others.
pub(in crate::durable) fn set_queued_wakes(core: &Core, wakes: &[QueuedWake]) {
    let (rt, arms) = (&mut *core.runtime(), ArmWakers::of(core));
    if wakers::queued(rt).next().is_some() {
        let identify = arms.identifier();
        wakers::retain_queued(rt, |waker| identify(waker).is_none());
    }
    for &QueuedWake { waker, needs_tick } in wakes {
        wakers::queue(rt, arms.waker(waker.sequence, waker.arm), needs_tick);
    }
}

/// Calls `poll` with the waker of `arm`, or with `None` the running sequence's.
#[inline]
pub(in crate::durable) fn with_context<R>(
    sequence: Key,
    arm: Option<Arm>,
    poll: impl FnOnce(&Rc<Core>, &mut Context<'_>) -> R,
) -> R {
    hooks::with_context(sequence, |core, context| match arm {
        None => poll(core, context),
        Some(arm) => {
            poll(core, &mut Context::from_waker(&ArmWakers::of(core).waker(sequence, arm)))
        }
    })
}

/// Polls a wait of the running sequence, and releases its row if it has ended.
#[inline]
pub(in crate::durable) fn poll_row(sequence: Key, arm: Option<Arm>, row: WaitId) -> Poll<bool> {
    #[inline(never)]
    fn poll_in_arm(sequence: Key, arm: Arm, row: WaitId) -> Poll<bool> {
        with_context(sequence, Some(arm), |core, context| wait_futures::poll(core, row, context))
    }

    match arm {
        None => hooks::poll_row(sequence, row),
        Some(arm) => poll_in_arm(sequence, arm, row),
    }
}
