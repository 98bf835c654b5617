//! Wakes and endings: how wakers and destructors post them, and how the runtime acts on them.
//!
//! Inside their own scheduler's run they take no lock. From anywhere else they go to the inbox.

use std::{
    cell::{Cell, RefCell},
    ptr,
    sync::Arc,
    task::{Wake, Waker},
};

use super::{Core, Inbox, Runtime, Scope, inbox::Ending, lifecycle, owners, schedule, timers};
use crate::{
    base::entity::id_of,
    raw::Wakeable,
    tables::{Key, SequenceIndex, TimerId},
};

/// What has ended inside the scheduler's own run. Mostly that is one thing at a time.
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
    fn push(&self, ending: impl FnOnce() -> Ending) {
        if self.has_any() { self.push_more(ending()) } else { self.first.set(Some(ending())) }
    }

    #[inline(never)]
    fn push_more(&self, ending: Ending) {
        self.more.borrow_mut().push(ending);
        self.has_more.set(true);
    }

    #[cfg(feature = "durable")]
    pub fn clear(&self) {
        self.first.set(None);
        self.has_more.set(false);
        self.more.borrow_mut().clear();
    }

    pub fn shrink_to_fit(&self) {
        self.more.borrow_mut().shrink_to_fit();
    }
}

/// Calls `run` with the inbox's scheduler, if that is what this thread is running.
#[inline]
fn with_running_core(inbox: &Inbox, run: impl FnOnce(Option<&Core>)) {
    Scope::with_current(|scope| {
        run(scope.map(|scope| &**scope.core()).filter(|core| ptr::eq(&*core.inbox, inbox)));
    });
}

/// The ending is built in its place. Copying one that has just been written field by field stalls.
#[inline(always)]
pub(super) fn post(inbox: &Inbox, ending: impl FnOnce() -> Ending) {
    with_running_core(inbox, |core| match core {
        Some(core) => core.local_endings.push(ending),
        None => inbox.post_ending(ending()),
    });
}

/// What a sequence's waker does. During its scheduler's own run the wake joins that run, at the
/// same moment; from anywhere else it waits for the next one.
impl Wakeable for Inbox {
    fn wake(&self, sequence: u32) {
        let sequence = SequenceIndex::new(sequence);
        with_running_core(self, |core| {
            match core.filter(|it| it.runtime.try_borrow_mut().is_ok()) {
                Some(core) => schedule::wake(&mut core.runtime(), sequence),
                None => self.post_wake(sequence),
            }
        });
    }
}

/// A waker that cancels a sequence.
pub(super) fn canceller(inbox: &Arc<Inbox>, key: Key) -> Waker {
    struct Canceller(Arc<Inbox>, Key);

    impl Wake for Canceller {
        fn wake(self: Arc<Self>) {
            post(&self.0, || Ending::Sequence(self.1));
        }
    }

    Arc::new(Canceller(Arc::clone(inbox), key)).into()
}

/// If this timer's drop is the only ending that has been posted, takes it for the caller to act on.
/// Returns whether it did.
#[inline(always)]
pub(super) fn claim_dropped_timer(core: &Core, rt: &Runtime, id: TimerId) -> bool {
    let local = &core.local_endings;
    let is_all = matches!(local.first.get(), Some(Ending::Timer(dropped, generation))
            if (dropped, generation) == (id, rt.timers.generation()))
        && !local.has_more.get()
        && !core.inbox.has_endings();
    if is_all {
        local.first.set(None);
    }
    is_all
}

/// Acts on all that has been posted. During a run, wakes in the inbox are from other threads, and
/// are left for the next.
#[inline]
pub(super) fn read(core: &Core, rt: &mut Runtime) {
    let wants_wakes = !rt.run.is_open();
    let has_mail = if wants_wakes { core.inbox.has_mail() } else { core.inbox.has_endings() };
    if has_mail {
        core.inbox.take(&mut rt.mail, wants_wakes);
    }
    let local = &core.local_endings;
    if let Some(first) = local.first.take() {
        if !local.has_more.take() && !has_mail {
            return act_on(rt, first);
        }
        let mut more = local.more.borrow_mut();
        let endings = [first].into_iter().chain(more.drain(..));
        rt.mail.endings.extend(endings.map(|ending| (ending, u32::MAX)));
    } else if !has_mail {
        return;
    }
    read_mail(rt);
}

#[inline(never)]
fn read_mail(rt: &mut Runtime) {
    order_endings_by_entity(rt);
    let mut woken = 0;
    let mut wake_until = |rt: &mut Runtime, end: u32| {
        while let Some(&sequence) = rt.mail.wakes.get(woken).filter(|_| woken < end as usize) {
            schedule::wake(rt, sequence);
            woken += 1;
        }
    };
    for place in 0..rt.mail.endings.len() {
        let (ending, wakes_before) = rt.mail.endings[place];
        wake_until(rt, wakes_before);
        act_on(rt, ending);
    }
    wake_until(rt, u32::MAX);
    rt.mail.wakes.clear();
    rt.mail.endings.clear();
}

/// hecs drops an entity's components in an order that differs between builds. Whatever it was, the
/// timers end oldest first, and then the owner.
fn order_endings_by_entity(Runtime { mail, timers, .. }: &mut Runtime) {
    let group = |&(ending, wakes_before): &(Ending, u32)| match ending {
        Ending::Timer(id, generation) if generation == timers.generation() => {
            Some((id_of(timers.entity(id)), wakes_before))
        }
        Ending::Owner(id, _) => Some((id, wakes_before)),
        _ => None,
    };
    for together in mail.endings.chunk_by_mut(|a, b| group(a).is_some_and(|a| Some(a) == group(b)))
    {
        together.sort_unstable_by_key(|&(ending, _)| match ending {
            Ending::Timer(id, _) => Ok(timers.stamp(id)),
            _ => Err(()),
        });
    }
}

#[inline]
fn act_on(rt: &mut Runtime, ending: Ending) {
    match ending {
        Ending::Timer(id, generation) if generation == rt.timers.generation() => {
            timers::remove(rt, id);
        }
        Ending::Timer(_id, _generation) => {
            #[cfg(feature = "serde")]
            rt.loading.note_dropped(_id, _generation);
        }
        Ending::Owner(id, hook) => owners::on_hook_dropped(rt, id, hook),
        Ending::Sequence(key) => lifecycle::cancel(rt, key),
    }
}
