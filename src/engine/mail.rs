//! Acts on what other threads and destructors have left in the inbox.

use std::mem;

use super::{Engine, Key};
use crate::{inbox::Ending, list::Flags};

/// Buffers that are empty between readings.
#[derive(Default)]
pub(super) struct Mail {
    wakes: Vec<u32>,
    endings: Vec<(Ending, u32)>,
}

impl Engine {
    /// Acts on the inbox, so that what happens next takes its place after it. During a run the
    /// wakes, which are then from other threads, are left for the next.
    #[inline]
    pub fn catch_up(&mut self) {
        if self.inbox.has_endings() || !self.ready.in_run && self.inbox.has_wakes() {
            self.read_mail();
        }
    }

    /// hecs drops an entity's components in an order that differs between builds. Whatever it was,
    /// the timers end oldest first, and then the owner.
    fn order_by_entity(&self, endings: &mut [(Ending, u32)]) {
        let group = |&(ending, wakes_before): &(Ending, u32)| match ending {
            Ending::Timer { row } if self.list[row].flags.contains(Flags::LINKED) => {
                Some((self.links.entity_id(row), wakes_before))
            }
            Ending::Owner { id, .. } => Some((id, wakes_before)),
            _ => None,
        };
        for together in endings.chunk_by_mut(|a, b| group(a).is_some_and(|a| Some(a) == group(b))) {
            together.sort_unstable_by_key(|&(ending, _)| match ending {
                Ending::Timer { row } => self.list[row].stamp,
                _ => u64::MAX,
            });
        }
    }

    fn read_mail(&mut self) {
        let Mail { mut wakes, mut endings } = mem::take(&mut self.mail);
        self.inbox.take(&mut endings, (!self.ready.in_run).then_some(&mut wakes));
        self.order_by_entity(&mut endings);
        let mut unread = (0..).zip(wakes.drain(..)).peekable();
        for (ending, wakes_before) in endings.drain(..) {
            while let Some((_, index)) = unread.next_if(|&(place, _)| place < wakes_before) {
                self.wake(index);
            }
            match ending {
                Ending::Timer { row } => self.drop_timer(row),
                Ending::Owner { id, tie } => self.end_tie(id, tie),
                Ending::Sequence { index, serial } => self.cancel(Key { index, serial }),
            }
        }
        unread.for_each(|(_, index)| self.wake(index));
        self.mail = Mail { wakes, endings };
    }
}
