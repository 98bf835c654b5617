//! The scheduler's part of a checkpoint: the runtime's tables, and the sequences' records.
//!
//! A restore has two steps. [`Snapshot::prepare`] replays the sequences whose futures differ, and
//! may fail but changes nothing. [`Restore::commit`] cannot fail.

use std::{fmt::Write, rc::Rc};

use super::{
    dump,
    error::{Error, ErrorKind},
    journal::{JournalId, Record},
    sequence::Mode,
    store::{
        Store,
        bodies::Names,
        copies::Records,
        early_events::EarlyEventsCopy,
        tweens::{self, TweenCopy},
    },
    task::{
        self, Rebuilt,
        arms::{self, QueuedWake},
    },
};
use crate::{
    GameState,
    base::hash::Hasher,
    runtime::{
        Core, Scope,
        durable::copy::{self, Tables, TimerKeys, Usage},
    },
    tables::{Key, SequenceIndex},
};

pub(crate) struct Snapshot {
    tables: Tables,
    records: Records,
    bodies: Names,
    tweens: Vec<TweenCopy>,
    early_events: EarlyEventsCopy,
    wakes: Vec<QueuedWake>,
    /// How many timers the scheduler has.
    pub timers: usize,
}

impl Snapshot {
    /// # Errors
    /// If something plain is alive. The text names it, and says what to do.
    pub fn take(core: &Core) -> Result<Self, Error> {
        let store = Store::of(core);
        let tweens = store.tweens().copy();
        store.sequences().update_copies();
        let usage = refuse_plain(core, &store, &tweens)?;
        copy::skip_past_peak(&mut core.runtime(), &usage);
        let records = store.sequences().copied.clone();
        let bodies = store.bodies().names();
        let early_events = store.early_events().copy(|key| store.is_new(key));
        let wakes = arms::queued_wakes(core);
        let tables = copy::copy(&mut core.runtime());
        Ok(Self { tables, records, bodies, tweens, early_events, wakes, timers: usage.timers })
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Adds all that is the same for every peer.
    pub fn hash(&self, hasher: &mut Hasher) {
        let tables = self.tables();
        tables.hashes().into_iter().for_each(|(_, hash)| hasher.add(hash));
        hasher.add_unordered(self.records.iter(), |hasher, record| {
            self.hash_record(record, tables, hasher);
        });
        self.early_events.hash(hasher);
    }

    fn hash_record(&self, record: &Record, tables: &Tables, hasher: &mut Hasher) {
        let (name, version) = self.bodies[record.body.0 as usize];
        hasher.add(tables.number_of(key_of(record)) << 32 ^ u64::from(version));
        hasher.add_bytes(name.as_bytes());
        record.hash(JournalId::BODY, hasher);
    }

    /// Appends a line for each sequence, oldest first, and then those of the tables. The hashes in
    /// them show any difference that the text does not.
    pub fn dump(&self, text: &mut String) {
        let (tables, mut records) = (self.tables(), Vec::from_iter(self.records.iter()));
        records.sort_unstable_by_key(|record| key_of(record).serial);
        for record in records {
            let (key, (name, version)) = (key_of(record), self.bodies[record.body.0 as usize]);
            let (number, state) = (tables.number_of(key), tables.describe_sequence(key));
            _ = write!(text, "sequence {number} {name:?} version {version}{state}: ");
            dump::write_journal(text, record, JournalId::BODY, tables);
            let mut hasher = Hasher::default();
            self.hash_record(record, tables, &mut hasher);
            _ = writeln!(text, ", hash {:016x}", hasher.finish());
        }
        dump::write_tweens(text, &self.tweens, tables);
        dump::write_early_events(text, &self.early_events);
        tables.dump(text);
    }

    /// Call within a scope that lends no state.
    pub fn prepare<'a>(&'a self, core: &'a Rc<Core>) -> Result<Restore<'a>, Error> {
        if !self.tables.is_of(core) {
            let text = "this checkpoint was taken by another scheduler: restore it with that one, or \
                        move the game over with `save_game` and `load_game`";
            return Err(Error::new(ErrorKind::OtherScheduler, text));
        }
        let store = Store::of(core);
        refuse_plain(core, &store, &{ store.tweens().copy() })?;
        let mut restore = Restore { snapshot: self, core, store, changes: Vec::new() };
        let differences = restore.differences();
        restore.changes.reserve_exact(differences.len());
        for index in differences {
            let change = restore.change_at(index)?;
            restore.changes.push((index, change));
        }
        Ok(restore)
    }
}

fn key_of(record: &Record) -> Key {
    record.key.expect("a copied sequence is in the runtime")
}

/// Fails if the tables hold a plain sequence, guard or wait, since a restore could not rebuild it.
fn refuse_plain(core: &Core, store: &Store, tweens: &[TweenCopy]) -> Result<Usage, Error> {
    let (rt, sequences) = (core.runtime(), store.sequences());
    let usage = copy::usage(&rt);
    if usage.sequences != sequences.count()
        && let Some((name, at)) = copy::find_sequence(&rt, |key| sequences.get(key).is_none())
    {
        return refuse(format!(
            "the plain sequence {name:?}, started at {at}, is alive or has yet to clean up, and \
             cannot be rolled back, even if it is cosmetic: make it durable, or run it in a second \
             scheduler and world"
        ));
    }
    if usage.guards > 0 {
        return refuse(
            "a plain `TimeGuard` is alive, and cannot be rolled back: hold the guard in a durable \
             sequence, or use `set_paused` or `set_time_scale`",
        );
    }
    if usage.waits != sequences.rows() + tweens::count_rows(tweens) {
        return refuse(
            "a plain `Wait` or tween has outlived its sequence, and cannot be rolled back: drop it",
        );
    }
    Ok(usage)
}

fn refuse<T>(text: impl Into<String>) -> Result<T, Error> {
    Err(Error::new(ErrorKind::NotDurable, text))
}

/// What a restore does at one index of the table of sequences.
enum Change<'a> {
    /// The future stays, and gets this record.
    Overwrite(&'a Record),
    /// The future, if there is one, is discarded.
    Replace(Option<Rebuilt>),
}

pub(crate) struct Restore<'a> {
    snapshot: &'a Snapshot,
    core: &'a Rc<Core>,
    store: Rc<Store>,
    changes: Vec<(usize, Change<'a>)>,
}

impl<'a> Restore<'a> {
    /// The indices whose sequences may differ from the snapshot's.
    fn differences(&self) -> Vec<usize> {
        let sequences = self.store.sequences();
        let mut indices = Vec::from_iter(sequences.changed());
        sequences.copied.for_each_difference(&self.snapshot.records, |index| {
            if !sequences.has_changed(index) {
                indices.push(index);
            }
        });
        indices
    }

    fn change_at(&self, index: usize) -> Result<Change<'a>, Error> {
        let Some(record) = self.snapshot.records.get(index) else {
            return Ok(Change::Replace(None));
        };
        match self.store.sequences().at(index) {
            Some(present) if present.state().record.has_same_future(record) => {
                return Ok(Change::Overwrite(record));
            }
            Some(_) => {}
            None => {
                if let Some((name, at)) =
                    copy::result_in(&self.core.runtime(), runtime_index(index))
                {
                    return refuse(format!(
                        "the `Handle` of the plain sequence {name:?}, started at {at}, holds a place \
                         that the checkpoint needs: drop the handle, or take its result"
                    ));
                }
            }
        }
        Ok(Change::Replace(Some(rebuild(self.core, &self.store, record)?)))
    }

    /// Drops the futures that are not needed, and puts the tables and records back.
    pub fn commit(mut self) -> TimerKeys {
        let (core, store, snapshot) = (self.core, &self.store, self.snapshot);
        store.tweens().park_all();
        // All listeners leave before any comes back, so that none is there twice.
        for (index, change) in &self.changes {
            match change {
                Change::Overwrite(_) => {
                    with_record(store, *index, |it| store.listeners().remove_all(it))
                }
                Change::Replace(_) => discard(core, store, *index),
            }
        }
        let timer_keys = copy::restore(core, &snapshot.tables);
        for (index, change) in self.changes.drain(..) {
            match change {
                Change::Overwrite(record) => with_record(store, index, |present| {
                    present.clone_from(record);
                    store.spares().make_room_for(record);
                    store.listeners().add_all(record);
                }),
                Change::Replace(rebuilt) => {
                    rebuilt.into_iter().for_each(|it| install(core, store, it))
                }
            }
        }
        store.sequences().set_copies(&snapshot.records);
        store.early_events().restore(&snapshot.early_events);
        arms::set_queued_wakes(core, &snapshot.wakes);
        store.tweens().resume_all(core, &snapshot.tweens);
        timer_keys
    }
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        for (_, change) in self.changes.drain(..) {
            if let Change::Replace(Some(rebuilt)) = change {
                task::discard(rebuilt.task);
            }
        }
    }
}

fn runtime_index(index: usize) -> SequenceIndex {
    SequenceIndex::new(index as u32)
}

fn with_record(store: &Store, index: usize, use_record: impl FnOnce(&mut Record)) {
    use_record(&mut store.sequences().at(index).expect("the future stays").state().record);
}

fn rebuild(core: &Core, store: &Store, record: &Record) -> Result<Rebuilt, Error> {
    let sequence = store.new_sequence(record.body);
    sequence.state().record.clone_from(record);
    task::rebuild(core, store, sequence, Mode::Restoring)
}

/// Drops the future at `index`, if there is one, with no effect on the game or the tables.
fn discard(core: &Core, store: &Store, index: usize) {
    let Some(sequence) = store.sequences().remove(index) else { return };
    store.listeners().remove_all(&sequence.state().record);
    drop(sequence);
    let task = copy::swap_task(core, runtime_index(index), None);
    task.into_iter().for_each(task::discard);
}

fn install(core: &Core, store: &Store, Rebuilt { sequence, task }: Rebuilt) {
    let key: Key = sequence.key();
    store.spares().make_room_for(&sequence.state().record);
    store.listeners().add_all(&sequence.state().record);
    store.sequences().add(key, &sequence);
    let replaced = copy::swap_task(core, key.index, Some(task));
    debug_assert!(replaced.is_none());
}

/// Replaces every durable future with its replay, and leaves all else as it is.
pub(super) fn rebuild_all<S: GameState>(core: &Rc<Core>) -> Result<(), Error> {
    Scope::enter::<S, _>(core, None, |_| {
        let store = Store::of(core);
        let records = Vec::from_iter(store.sequences().iter().map(|it| it.state().record.clone()));
        let rebuilt = records.iter().map(|record| rebuild(core, &store, record));
        let (rebuilt, tweens) = (rebuilt.collect::<Result<Vec<_>, _>>()?, store.tweens().copy());
        store.tweens().park_all();
        for rebuilt in rebuilt {
            discard(core, &store, rebuilt.sequence.key().index.index());
            install(core, &store, rebuilt);
        }
        store.tweens().resume_all(core, &tweens);
        Ok(())
    })
}
