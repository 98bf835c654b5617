//! Turns a payload that has been checked into running sequences, in two steps. [`replay`] rebuilds
//! the futures, and may fail but changes nothing. [`start`] adds them to the runtime.

use std::rc::Rc;

use foldhash::HashMap;

use super::{
    deliveries,
    format::{self, Payload, TweenPhase, Until, WaitPlace},
    upgrade,
};
use crate::{
    Stopped,
    api::time_guard::Effect,
    base::site::Caller,
    durable::{
        data::{self, Bytes, Conversions},
        error::{Error, ErrorKind},
        journal::{BodyId, CallId, ChildState, Held, Journal, JournalId, ListState, Mailbox, Path},
        sequence::{Mode, Sequence},
        store::{Store, tweens::TweenCopy},
        task::{self, Rebuilt},
    },
    runtime::{
        Core,
        durable::transfer::{self, SequenceState, WaitState},
        saving::LoadedTimer,
        scales,
    },
    tables::{Key, TieBreak, TimerId, WaitId},
    tools::tween::{Phase, TweenState},
};

pub(crate) struct Loaded {
    payload: Payload,
    /// One for each of the payload's sequences.
    rebuilt: Vec<Rebuilt>,
}

/// Call within a scope that lends no state.
pub(super) fn replay(core: &Core, mut payload: Payload, version: u32) -> Result<Loaded, Error> {
    let store = Store::of(core);
    let is_upgraded = upgrade::apply(&store, &mut payload, version)?;
    let find = |(name, version): &(String, u32)| {
        store.bodies().find(name, *version).ok_or_else(|| {
            let text = format!(
                "the save holds the durable sequence {name:?}, version {version}, which is not \
                 registered: register that body, or an upgrade for it, before loading"
            );
            Error::new(ErrorKind::UnknownBody, text)
        })
    };
    let bodies = payload.bodies.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let mut rebuilt = Vec::new();
    for saved in &payload.sequences {
        let sequence = sequence_of(&store, bodies[saved.body as usize], saved);
        if version == 2 && !is_upgraded[saved.body as usize] {
            sequence.state().record.rewrite_values(data::mark_as_postcard);
        }
        match Conversions::of(|| task::rebuild(core, &store, sequence, Mode::Loading)) {
            (Ok(it), conversions) => {
                if !conversions.is_empty() {
                    let record = &mut it.sequence.state().record;
                    record.rewrite_values(|value, bytes| conversions.write(value, bytes));
                }
                let missing = std::mem::take(&mut it.sequence.state().missing);
                for entry in missing.iter().rev() {
                    it.sequence.state().record[entry.call.journal].insert(entry);
                }
                rebuilt.push(it);
            }
            (Err(error), _) => {
                rebuilt.into_iter().for_each(|it| task::discard(it.task));
                return Err(error);
            }
        }
    }
    Ok(Loaded { payload, rebuilt })
}

/// A sequence whose record lacks only what the runtime has to give: rows, keys and guards.
fn sequence_of(store: &Store, body: BodyId, saved: &format::Sequence) -> Rc<Sequence> {
    let sequence = store.new_sequence(body);
    let mut state = sequence.state();
    state.record.has_run = saved.has_run;
    let mut last_journal = JournalId::BODY;
    for (id, saved) in (0..).map(JournalId).zip(&saved.journals) {
        let path = Path { calls: saved.calls, kinds: saved.kinds, ..Path::default() };
        let mut journal = Journal::from_parts(&saved.state, &saved.entries, path);
        for (number, held) in &saved.held {
            journal.hold(*number, held_of(held, &mut last_journal));
        }
        state.record.set_journal(id, journal);
    }
    drop(state);
    sequence
}

fn held_of(saved: &format::Held, last_journal: &mut JournalId) -> Held {
    match *saved {
        format::Held::Wait(_) => Held::Wait(None),
        format::Held::Settled(came) => Held::Settled(came),
        format::Held::Pause => Held::Guard(Effect::Pause),
        format::Held::Scale { entity, .. } => Held::Guard(Effect::Scale(entity, None)),
        format::Held::Loop => {
            last_journal.0 += 1;
            Held::Loop(*last_journal)
        }
        format::Held::RunningChild { .. } => Held::Child(Box::new(ChildState {
            stopped: Some(Stopped::Cancelled),
            ..ChildState::default()
        })),
        format::Held::EndedChild { has_run, ref outcome } => Held::Child(Box::new(ChildState {
            has_run,
            stopped: outcome.as_ref().err().copied(),
            result: outcome.as_deref().map(Bytes::from_slice).unwrap_or_default(),
            ..ChildState::default()
        })),
        format::Held::Listener { entity, event, readers, ref unread, .. } => {
            let mut mailbox = Box::<Mailbox>::default();
            (mailbox.address, mailbox.readers) = ((entity, event), readers);
            mailbox.set_unread(unread);
            Held::Listener(mailbox)
        }
        format::Held::Reader => Held::Reader(None),
        format::Held::List { ref woken, is_awaited } => {
            Held::List(Box::new(ListState { woken: woken.clone(), is_awaited, parent: None }))
        }
        format::Held::Tween { .. } => Held::Tween,
    }
}

/// One call that holds something.
#[derive(Clone, Copy)]
struct Holder<'a> {
    sequence: &'a Sequence,
    call: CallId,
    at: Caller,
    saved: &'a format::Held,
}

impl Holder<'_> {
    fn change(&self, change: impl FnOnce(&mut Held)) {
        change(self.sequence.state().record.held(self.call).expect("the record was made of this"));
    }
}

pub(super) fn start(core: &Rc<Core>, Loaded { payload, rebuilt }: Loaded, timers: &[LoadedTimer]) {
    let store = Store::of(core);
    let sequences = add_sequences(core, &store, &payload, rebuilt);
    let sequence_of = |number| &sequences[payload.place_of(number).expect("it has been checked")];
    let pairs = sequences.iter().zip(&payload.sequences);
    let holders = Vec::from_iter(pairs.flat_map(|(sequence, saved)| holders_in(sequence, saved)));
    let (rows, stopped) = add_waits(core, &payload, &holders, timers);
    let row = |place: WaitPlace| rows[place as usize];

    let (mut guards, mut listeners, mut tweens) = (Vec::new(), Vec::new(), Vec::new());
    for holder in &holders {
        match *holder.saved {
            format::Held::Wait(place) => holder.change(|held| *held = Held::Wait(Some(row(place)))),
            format::Held::Pause => drop(Effect::pause(core)),
            format::Held::Scale { entity, factor: Some((order, factor)) } => {
                guards.push((order, holder, entity, factor));
            }
            format::Held::RunningChild { number, is_awaited } => {
                link_child(holder, sequence_of(number), is_awaited);
            }
            format::Held::Listener { order, despawn, .. } => {
                listeners.push((order, holder, despawn))
            }
            format::Held::Tween { has_been_polled, phase, waits } => {
                let phase = phase_of(phase);
                let state =
                    TweenState { has_been_polled, phase, waits: waits.map(|it| it.map(row)) };
                tweens.push(TweenCopy {
                    sequence: holder.sequence.key(),
                    call: holder.call,
                    state,
                });
            }
            _ => {}
        }
    }
    guards.sort_by_key(|guard| guard.0);
    for (_, holder, entity, factor) in guards {
        let id = scales::add_guard(&mut core.runtime(), entity, factor);
        holder.change(|held| *held = Held::Guard(Effect::Scale(entity, Some(id))));
    }
    listeners.sort_by_key(|listener| listener.0);
    for (_, holder, despawn) in listeners {
        add_listener(&store, holder, despawn.map(row));
    }
    store.tweens().resume_all(core, &tweens);
    deliveries::load(core, &store, &payload, &sequences, &rows);

    let rt = &mut *core.runtime();
    for sequence in &sequences {
        let key = sequence.key();
        sequence.state().awaited.drain(..).for_each(|(_, it)| it.note_for(rt, key));
    }
    for &(number, is_orphaned) in &payload.cancelled {
        transfer::cancel(rt, sequence_of(number).key(), is_orphaned);
    }
    for &(number, needs_tick) in &payload.queued {
        transfer::queue(rt, sequence_of(number).key(), needs_tick);
    }
    stopped.into_iter().for_each(|key| transfer::queue(rt, key, false));
}

fn add_sequences(
    core: &Core,
    store: &Store,
    payload: &Payload,
    rebuilt: Vec<Rebuilt>,
) -> Vec<Rc<Sequence>> {
    let rt = &mut *core.runtime();
    payload.last_frame.inspect(|frame| rt.sim.timeline.set_steps(frame.steps()));
    transfer::begin_load(rt, payload.ticks, &payload.entities);
    let add = |(Rebuilt { sequence, task }, saved): (Rebuilt, &format::Sequence)| {
        let state = SequenceState {
            number: saved.number,
            owner: saved.owner,
            is_attached: saved.is_attached,
            slot: saved.slot.clone().map(Into::into),
            has_run: saved.has_run,
            is_suspended: saved.is_suspended,
            has_missed_turn: saved.has_missed_turn,
        };
        store.spares().make_room_for(&sequence.state().record);
        let site = store.bodies()[sequence.state().record.body].site;
        store.sequences().add(transfer::add_sequence(rt, state, task, site), &sequence);
        sequence
    };
    let sequences = rebuilt.into_iter().zip(&payload.sequences).map(add).collect();
    transfer::set_last_number(rt, payload.last_number);
    sequences
}

fn holders_in<'a>(sequence: &'a Sequence, saved: &'a format::Sequence) -> Vec<Holder<'a>> {
    let sites: HashMap<_, _> = sequence.state().sites.drain(..).collect();
    let mut holders = Vec::new();
    for (journal, saved) in (0..).map(JournalId).zip(&saved.journals) {
        for (number, saved) in &saved.held {
            let call = CallId { journal, number: *number };
            holders.push(Holder { sequence, call, at: sites[&call], saved });
        }
    }
    holders
}

/// Makes the waits oldest first, with the timers in their places among them. Returns their rows,
/// and the sequences that must wake because the timer that they await was left out of the save.
fn add_waits(
    core: &Rc<Core>,
    payload: &Payload,
    holders: &[Holder<'_>],
    timers: &[LoadedTimer],
) -> (Vec<WaitId>, Vec<Key>) {
    let mut uses = Vec::new();
    for holder in holders {
        uses.extend(waits_of(holder.saved).into_iter().flatten().map(|place| (place, holder)));
    }
    uses.sort_by_key(|&(place, _)| place);
    let timers = transfer::started_timers(&core.runtime(), timers);
    let timer_at =
        |order| timers.binary_search_by_key(&order, |it| it.0).ok().map(|at| timers[at].1);

    let (mut rows, mut stopped, mut later_timers) =
        (Vec::new(), Vec::new(), timers.iter().peekable());
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let wait = &payload.waits[uses[0].0 as usize];
        // No call holds the waits of an upgraded sequence or of a format 2 tween batch, so they get no
        // row.
        rows.resize(uses[0].0 as usize, WaitId::NONE);
        while let Some(&(_, timer)) = later_timers.next_if(|it| it.0 < wait.timers_before) {
            transfer::renew_stamp(&mut core.runtime(), timer);
        }
        let state = state_of(wait.until, timer_at);
        let (key, at) = (uses[0].1.sequence.key(), uses[0].1.at);
        let (row, is_stopped) =
            transfer::add_wait(&mut core.runtime(), key, at, state, wait.is_awaited);
        stopped.extend((is_stopped && wait.is_awaited).then_some(key));
        rows.push(row);
    }
    later_timers.for_each(|&(_, timer)| transfer::renew_stamp(&mut core.runtime(), timer));
    (rows, stopped)
}

fn waits_of(held: &format::Held) -> [Option<WaitPlace>; 3] {
    match *held {
        format::Held::Wait(place) => [Some(place), None, None],
        format::Held::Listener { despawn, .. } => [despawn, None, None],
        format::Held::Tween { waits, .. } => waits,
        _ => [None; 3],
    }
}

fn state_of(until: Until, timer_at: impl Fn(u32) -> Option<TimerId>) -> WaitState<Option<TimerId>> {
    match until {
        Until::Time { clock, deadline, is_limit } => {
            let tie = if is_limit { TieBreak::Last } else { TieBreak::CreationOrder };
            WaitState::Time { clock: clock.into(), deadline, tie }
        }
        Until::Frames { counter, left } => {
            let (counter, follows_owner) = counter.split();
            WaitState::Count { counter, follows_owner, left }
        }
        Until::Despawn(entity) => WaitState::Despawn(entity),
        Until::Expiry(order) => WaitState::Expiry(timer_at(order)),
        Until::Ended(came) => WaitState::Ended(came),
        Until::TweenBatch => unreachable!("the check lets no call hold it"),
    }
}

fn phase_of(phase: TweenPhase) -> Phase {
    match phase {
        TweenPhase::Waiting => Phase::Waiting,
        TweenPhase::Playing { order, left, is_spent, .. }
        | TweenPhase::Writing { order, left, is_spent } => {
            Phase::Playing { place: order.into(), left, is_spent, has_panicked: false }
        }
        TweenPhase::Panicked { order } => {
            Phase::Playing { place: order.into(), left: 0, is_spent: false, has_panicked: true }
        }
        TweenPhase::Over(outcome) => Phase::Over(outcome),
    }
}

fn link_child(starter: &Holder<'_>, child: &Sequence, is_awaited: bool) {
    let (key, starter_key) = (child.key(), starter.sequence.key());
    child.state().record.starter = Some((starter_key, starter.call));
    starter.change(|held| {
        if let Held::Child(state) = held {
            state.begin(key);
            state.is_awaited = is_awaited;
        }
    });
}

fn add_listener(store: &Store, holder: &Holder<'_>, despawn: Option<WaitId>) {
    let (key, mut listeners) = (holder.sequence.key(), store.listeners());
    holder.change(|held| {
        if let Held::Listener(mailbox) = held {
            (mailbox.number, mailbox.despawn) = (listeners.next_number(), despawn);
            listeners.add(mailbox, key, holder.call);
        }
    });
}
