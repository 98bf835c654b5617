//! A sequence's record as text, for `Checkpoint::dump`.

use std::fmt::Write;

use super::{
    data,
    journal::{Held, JournalId, Record},
    store::{
        early_events::{EarlyEvent, EarlyEventsCopy},
        tweens::TweenCopy,
    },
};
use crate::{api::time_guard::Effect, runtime::durable::copy::Tables};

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
            Held::Guard(Effect::Pause) => text.push_str("pauses"),
            Held::Guard(Effect::Scale(Some(entity), _)) => _ = write!(text, "scales {entity:?}"),
            Held::Guard(Effect::Scale(None, _)) => text.push_str("scales game time"),
            Held::Tween => text.push_str("tweens"),
            _ => _ = write!(text, "holds [{values}]"),
        }
    }
}

/// Appends a line for each tween that has yet to end. All peers have this order.
pub(super) fn write_tweens(text: &mut String, tweens: &[TweenCopy], tables: &Tables) {
    let line = |TweenCopy { sequence, call, state }: &TweenCopy| {
        let [_, end, _] = state.waits;
        Some((tables.number_of(*sequence), call.number, tables.describe_wait(end?)))
    };
    let mut lines = Vec::from_iter(tweens.iter().filter_map(line));
    lines.sort_unstable();
    for (sequence, call, end) in lines {
        _ = writeln!(text, "tween of sequence {sequence}, call {call}: its end {end}");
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
