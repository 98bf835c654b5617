//! What the crate's plain futures do when a durable body polls them. A list goes through the
//! journal, and any other is refused.
//!
//! After its first poll, a list polls only the arms that have been woken. If an arm then records
//! something, an entry with the arm's index comes first. So a replay polls that arm and no other.

use std::mem;

use super::lifetime::{begin, release};
use crate::{
    base::site::Caller,
    durable::{
        data,
        journal::{Arm, CallId, CallKind, Held, JournalId, ListState},
        sequence::{Sequence, State, decode_or_diverge},
        store::Store,
    },
    runtime::{
        Awaiting,
        durable::{
            self as hooks,
            body::{ArmPoll, Body, ListCall, PollArm},
        },
    },
};

pub(super) struct CurrentBody;

impl Body for CurrentBody {
    fn refuse_future(&self) {
        let sequence = Sequence::current();
        // Format 2 may hold a body that has awaited such a future while it was ready. That must load.
        if sequence.is_live() {
            hooks::with_core(|core| refuse_future(&Store::of(core), &sequence));
        }
    }

    fn begin_list(&self, arms: usize, at: Caller) -> ListCall {
        let sequence = Sequence::current();
        let CallId { journal, number } = begin(&sequence, CallKind::List, at);
        let record = &mut sequence.state().record;
        record[journal].path.most_arms = record[journal].path.most_arms.max(arms as u32);
        if sequence.is_live() {
            record[journal].hold(number, Held::List(Box::default()));
        }
        ListCall { journal: journal.0, number }
    }

    fn poll_list(
        &self,
        list: ListCall,
        arms: Option<usize>,
        awaiting: &mut Awaiting,
        poll_arm: PollArm<'_>,
    ) {
        let sequence = &*Sequence::current();
        let parent = sequence.state().arm;
        let call = id_of(list);
        let mut list = List { sequence, call, parent, poll_arm };
        let has_ended = match (arms, sequence.is_live()) {
            (Some(arms), _) => list.poll_all(arms as u32),
            (None, true) => list.poll_woken(),
            (None, false) => list.poll_recorded(),
        };
        drop(list);
        if !has_ended {
            sequence.state().cursor.pending += 1;
            sequence.note_awaited(call, awaiting);
        }
    }

    fn end_list(&self, list: ListCall) {
        Sequence::try_current().inspect(|sequence| release(sequence, id_of(list)));
    }
}

fn id_of(ListCall { journal, number }: ListCall) -> CallId {
    CallId { journal: JournalId(journal), number }
}

#[cold]
pub(super) fn refuse_future(store: &Store, sequence: &Sequence) -> ! {
    let name = store.bodies()[sequence.state().record.body].name;
    panic!(
        "the durable sequence {name:?} awaits a future that cannot be saved. Await only what its \
         `Ctx` makes, alone or in `race`, `all` and their lists. For a `Signal` use an `Event`; for a \
         job or anything else, put its result in the game state and await `until_some`"
    )
}

/// One poll of a list. The methods that poll several arms return whether the list has ended.
struct List<'a> {
    sequence: &'a Sequence,
    call: CallId,
    parent: Option<Arm>,
    poll_arm: PollArm<'a>,
}

impl List<'_> {
    fn poll_all(&mut self, arms: u32) -> bool {
        if self.sequence.is_live() {
            self.take_woken();
        }
        (0..arms).any(|index| self.poll(index) == ArmPoll::ListEnded)
    }

    fn poll_woken(&mut self) -> bool {
        let mut woken = self.take_woken();
        woken.sort_unstable();
        woken.dedup();
        let has_ended =
            woken.drain(..).any(|index| self.poll_and_record(index) == ArmPoll::ListEnded);
        // The buffer is used again.
        self.change(|list| {
            woken.append(&mut list.woken);
            list.woken = woken;
        });
        has_ended
    }

    fn poll_recorded(&mut self) -> bool {
        while let Some(index) = self.next_recorded() {
            if self.poll(index) == ArmPoll::ListEnded {
                return true;
            }
        }
        false
    }

    fn next_recorded(&self) -> Option<u32> {
        let State { record, cursor, .. } = &mut *self.sequence.state();
        record[self.call.journal].read(cursor, self.call.number).map(decode_or_diverge)
    }

    fn take_woken(&self) -> Vec<u32> {
        let woken = self.change(|list| {
            (list.is_awaited, list.parent) = (true, self.parent);
            mem::take(&mut list.woken)
        });
        woken.unwrap_or_default()
    }

    fn change<R>(&self, change: impl FnOnce(&mut ListState) -> R) -> Option<R> {
        let state = &mut *self.sequence.state();
        state.has_changed = true;
        let Held::List(list) = state.record.held(self.call)? else { return None };
        Some(change(list))
    }

    /// Polls an arm, after writing its index to the journal, since that entry must precede the arm's own.
    /// The entry is taken back if the arm stays pending and records nothing.
    fn poll_and_record(&mut self, index: u32) -> ArmPoll {
        let mut state = self.sequence.state();
        let State { record, cursor, .. } = &mut *state;
        let journal = &mut record[self.call.journal];
        let (cursor_before, path_before, length_before) =
            (*cursor, journal.path, journal.entries().len());
        journal.write(cursor, self.call.number, |bytes| data::encode(&index, bytes));
        let length = journal.entries().len();
        drop(state);

        let polled = self.poll(index);
        let State { record, cursor, .. } = &mut *self.sequence.state();
        let journal = &mut record[self.call.journal];
        if polled == ArmPoll::Pending
            && (journal.entries().len(), journal.path.calls) == (length, path_before.calls)
        {
            journal.truncate(length_before, path_before.resumes);
            *cursor = cursor_before;
        }
        polled
    }

    fn poll(&mut self, index: u32) -> ArmPoll {
        self.sequence.state().arm = Some(Arm { list: self.call, index });
        (self.poll_arm)(index as usize)
    }
}

impl Drop for List<'_> {
    fn drop(&mut self) {
        self.sequence.state().arm = self.parent;
    }
}
