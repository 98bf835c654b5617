//! Acts on what other threads and destructors have left in the inbox.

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
    #[inline(never)]
    fn order_endings_by_entity(&mut self) {
        let Self { mail: Mail { endings, .. }, list, links, .. } = self;
        let group = |&(ending, wakes_before): &(Ending, u32)| match ending {
            Ending::Timer { row } if list[row].flags.contains(Flags::LINKED) => {
                Some((links.entity_id(row), wakes_before))
            }
            Ending::Owner { id, .. } => Some((id, wakes_before)),
            _ => None,
        };
        for together in endings.chunk_by_mut(|a, b| group(a).is_some_and(|a| Some(a) == group(b))) {
            together.sort_unstable_by_key(|&(ending, _)| match ending {
                Ending::Timer { row } => list[row].stamp,
                _ => u64::MAX,
            });
        }
    }

    fn read_mail(&mut self) {
        let Mail { wakes, endings } = &mut self.mail;
        self.inbox.take(endings, (!self.ready.in_run).then_some(wakes));
        if self.mail.endings.len() > 1 {
            self.order_endings_by_entity();
        }
        let mut woken = 0;
        for place in 0..self.mail.endings.len() {
            let (ending, wakes_before) = self.mail.endings[place];
            self.wake_from_mail(&mut woken, wakes_before as usize);
            match ending {
                Ending::Timer { row } => self.drop_timer(row),
                Ending::Owner { id, tie } => self.end_tie(id, tie),
                Ending::Sequence { index, serial } => self.cancel(Key { index, serial }),
            }
        }
        self.wake_from_mail(&mut woken, usize::MAX);
        self.mail.wakes.clear();
        self.mail.endings.clear();
    }

    /// Acts on the wakes from place `next` up to `end`.
    #[inline]
    fn wake_from_mail(&mut self, next: &mut usize, end: usize) {
        while let Some(&index) = self.mail.wakes.get(*next).filter(|_| *next < end) {
            self.wake(index);
            *next += 1;
        }
    }
}
