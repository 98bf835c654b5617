//! A sequence's record as text, for `Checkpoint::dump`.

use std::fmt::Write;

use super::{
    data,
    journal::{Held, JournalId, Record},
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
