//! Begins and ends the calls that last. What a call holds is given back when the call is dropped, or
//! its journal is emptied.

use crate::{
    base::site::Caller,
    durable::{
        journal::{CallId, CallKind, Held, JournalId},
        sequence::{Mode, Sequence, State, diverge},
        store::Store,
    },
    runtime::{Core, durable as hooks, wait_futures},
};

/// Numbers a call that lasts. It ends with [`release`].
#[inline]
pub(in crate::durable) fn begin(sequence: &Sequence, kind: CallKind, at: Caller) -> CallId {
    let mut state = sequence.state();
    let call = CallId { journal: state.journal, number: state.current().add_call(kind, at) };
    state.has_changed = true;
    drop(state);
    if !sequence.is_live() {
        claim(sequence, call, kind, at);
    }
    call
}

/// Notes that a replay has made a call again.
fn claim(sequence: &Sequence, call: CallId, kind: CallKind, at: Caller) {
    let state = &mut *sequence.state();
    let is_held = state.record.held(call).map(|held| held.suits(kind));
    match (sequence.mode.get(), is_held) {
        (Mode::Discarded, _) | (_, None) => {}
        (_, Some(false)) if std::thread::panicking() => {}
        (_, Some(false)) => diverge(format!("the call at {at} was of another kind")),
        (mode, Some(true)) => {
            state.holders = state.holders.wrapping_add(1);
            if mode == Mode::Loading {
                state.sites.push((call, at));
            }
        }
    }
}

/// Ends a call.
#[inline]
pub(in crate::durable) fn release(sequence: &Sequence, call: CallId) {
    let state = &mut *sequence.state();
    if state.record.held(call).is_some() {
        release_in(sequence, state, call);
    }
}

#[inline(never)]
fn release_in(sequence: &Sequence, state: &mut State, call: CallId) {
    match sequence.mode.get() {
        Mode::Live => release_held(state, call),
        Mode::Restoring | Mode::Loading => state.holders = state.holders.wrapping_sub(1),
        Mode::Discarded => {}
    }
}

/// Releases what calls that were leaked still hold, before their journal is emptied.
#[inline]
pub(in crate::durable) fn release_all(state: &mut State, journal: JournalId) {
    while let Some(number) = state.record[journal].last_held() {
        release_held(state, CallId { journal, number });
    }
}

#[inline(never)]
fn release_held(state: &mut State, call: CallId) {
    state.has_changed = true;
    match state.record[call.journal].take_held(call.number) {
        Held::Loop(inner) => {
            release_all(state, inner);
            state.record.close_journal(inner);
        }
        held => hooks::with_core(|core| give_back(core, held)),
    }
}

fn give_back(core: &Core, held: Held) {
    if let Some(row) = held.row() {
        wait_futures::abandon(core, row);
    }
    match held {
        Held::Guard(effect) => effect.end(core),
        Held::Child(child) => Store::of(core).spares().children.push(child),
        Held::Listener(mailbox) => {
            let store = Store::of(core);
            store.listeners().remove(&mailbox);
            store.spares().mailboxes.push(mailbox);
        }
        _ => {}
    }
}
