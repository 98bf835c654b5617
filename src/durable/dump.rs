//! A sequence's record as text, for `Checkpoint::dump`.

use std::fmt::Write;

use super::{
    data,
    journal::{Held, JournalId, Record},
    store::early_events::{EarlyEvent, EarlyEventsCopy},
};
use crate::runtime::durable::copy::Tables;

/// Appends the state, entries and unfinished calls of journal `id` and of its loops, on one line.
pub(super) fn write_journal(text: &mut String, record: &Record, id: JournalId, tables: &Tables) {
    let journal = &record[id];
    _ = write!(text, "from {}, {} calls", data::text(journal.state()), journal.path.calls);
    for entry in journal.all_entries() {
        _ = write!(text, ", call {} gave {}", entry.call, data::text(entry.value));
    }
    for (call, held) in journal.all_held() {
        _ = write!(text, ", call {call} ");
        let values = Vec::from_iter(held.values().map(data::text)).join(", ");
        match held {
            Held::Loop(inner) => {
                text.push_str("loops (");
                write_journal(text, record, *inner, tables);
                text.push(')');
            }
            Held::Wait(Some(row)) => text.push_str(&tables.describe_wait(*row)),
            _ => _ = write!(text, "holds [{values}]"),
        }
    }
}

pub(super) fn write_early_events(text: &mut String, early: &EarlyEventsCopy) {
    for EarlyEvent { last_number, address: (entity, event), value } in &early.events {
        let value = data::text(value);
        _ = writeln!(
            text,
            "event {event:016x} for {entity:?}, up to sequence {last_number}: {value}"
        );
    }
}
