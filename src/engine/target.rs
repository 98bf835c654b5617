//! Whom a wait or a handle wakes. Awaited directly, that is just a sequence's index; only under
//! another crate's combinator is a `Waker` kept.

use std::{mem, task::Waker};

use slab::Slab;

use super::{Core, Engine};
use crate::list::NONE;

/// Marks a key into `ForeignWakers`. Sequence indices stay below it, and `NONE` has it set.
const FOREIGN: u32 = 1 << 31;

#[inline]
pub(super) fn is_sequence(target: u32) -> bool {
    target & FOREIGN == 0
}

#[inline]
fn is_foreign(target: u32) -> bool {
    !is_sequence(target) && target != NONE
}

struct Foreign {
    waker: Waker,
    /// The sequence that was running when it polled, for the inspector.
    sequence: u32,
}

#[derive(Default)]
pub(super) struct ForeignWakers(Slab<Foreign>);

impl ForeignWakers {
    pub fn add(&mut self, waker: Waker, sequence: u32) -> u32 {
        self.0.insert(Foreign { waker, sequence }) as u32 | FOREIGN
    }

    /// Empties `target`. A waker that it named must be dropped outside the engine's borrow.
    #[inline]
    pub fn take(&mut self, target: &mut u32) -> Option<Waker> {
        let target = mem::replace(target, NONE);
        is_foreign(target).then(|| self.0.remove((target & !FOREIGN) as usize).waker)
    }

    pub fn sequence_behind(&self, target: u32) -> u32 {
        if is_foreign(target) { self.0[(target & !FOREIGN) as usize].sequence } else { target }
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }
}

impl Core {
    /// The waker, unless it is the running sequence's own.
    #[inline]
    pub fn foreign<'a>(&self, waker: &'a Waker) -> Option<&'a Waker> {
        (!self.relay.is_running_waker(waker)).then_some(waker)
    }
}

impl Engine {
    /// Returns the target for a [foreign](Core::foreign) `waker`, or else for the running sequence,
    /// and the waker that `target` no longer needs.
    #[inline]
    pub(super) fn retarget(
        &mut self,
        mut target: u32,
        waker: Option<&Waker>,
    ) -> (u32, Option<Waker>) {
        let sequence = self.ready.running;
        let replaced = self.foreign.take(&mut target);
        let Some(waker) = waker else { return (sequence, replaced) };
        let (waker, replaced) = match replaced {
            Some(same) if same.will_wake(waker) => (same, None),
            other => (waker.clone(), other),
        };
        (self.foreign.add(waker, sequence), replaced)
    }

    #[inline]
    pub(super) fn wake_target(&mut self, mut target: u32) {
        if is_sequence(target) {
            self.wake(target);
        } else if let Some(waker) = self.foreign.take(&mut target) {
            self.ready.push_waker(waker);
        }
    }
}
