//! Acts on the wakes and endings that have been posted.

use super::{
    Core, Inbox, Runtime, endings::with_running_core, inbox::Ending, lifecycle, owners, schedule,
    timers,
};
use crate::{
    base::entity::id_of,
    raw::Wakeable,
    tables::{SequenceIndex, TimerId},
};

/// What a sequence's waker does. During its scheduler's own run the wake joins that run, at the same
/// moment. From anywhere else it waits for the next tick of any kind.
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

/// If this timer's drop is the only ending that has been posted, takes it for the caller to act on.
/// Returns whether it did.
#[inline(always)]
pub(super) fn claim_dropped_timer(core: &Core, rt: &Runtime, id: TimerId) -> bool {
    let local = &core.local_endings;
    let is_all = matches!(local.single(), Some(Ending::Timer(dropped, generation))
            if (dropped, generation) == (id, rt.sim.timers.generation()))
        && !core.inbox.has_endings();
    if is_all {
        local.clear_single();
    }
    is_all
}

/// Acts on all that has been posted. During a run, the wakes in the inbox are left for the next tick,
/// since they come from other threads (O1).
#[inline]
pub(crate) fn read(core: &Core, rt: &mut Runtime) {
    let wants_wakes = !rt.sim.run.is_open();
    let has_mail = if wants_wakes { core.inbox.has_mail() } else { core.inbox.has_endings() };
    if has_mail {
        core.inbox.take(&mut rt.mail, wants_wakes);
    }
    let local = &core.local_endings;
    if let Some(ending) = local.single().filter(|_| !has_mail) {
        local.clear_single();
        act_on(rt, ending);
    } else if has_mail || local.has_any() {
        local.move_to(&mut rt.mail);
        read_mail(rt);
    }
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
    for index in 0..rt.mail.endings.len() {
        let (ending, wakes_before) = rt.mail.endings[index];
        wake_until(rt, wakes_before);
        act_on(rt, ending);
    }
    wake_until(rt, u32::MAX);
    rt.mail.wakes.clear();
    rt.mail.endings.clear();
}

/// hecs drops an entity's components in an order that differs between builds. Whatever it was, the
/// timers end oldest first, and then the owner.
fn order_endings_by_entity(Runtime { mail, sim, .. }: &mut Runtime) {
    let timers = &sim.timers;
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
        Ending::Timer(id, generation) if generation == rt.sim.timers.generation() => {
            timers::remove(rt, id);
        }
        Ending::Timer(id, generation) => rt.loading.note_dropped(id, generation),
        Ending::Owner(id, hook) => owners::on_hook_dropped(rt, id, hook),
        Ending::Sequence(key) => lifecycle::cancel(rt, key),
    }
}
