//! Serde for `Timer`. A timer is only a key, and serde passes no context, so the scheduler that
//! is saving or loading is found through a thread-local.

use std::{
    any::type_name,
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
    rc::Rc,
    thread::LocalKey,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::format::{SavedTimer, VERSION};
use crate::{
    Timer,
    base::site::{Caller, Label, Site},
    engine::Core,
    list::RowId,
};

/// A timer that has been read, and whose row is inert until the whole save has been.
pub(crate) struct Staged {
    pub row: RowId,
    /// Tells whether the row is still this timer's: the game may drop one that it has read.
    pub stamp: u64,
    pub saved: SavedTimer,
}

struct Saving {
    core: Rc<Core>,
    /// Of all timers, ascending. A timer's place here is its saved order.
    stamps: Vec<u64>,
}

/// A load that is reading, and what it has found that serde cannot return.
pub(super) struct Loading {
    core: Rc<Core>,
    location: Caller,
    pub version: Cell<u32>,
    pub staged: RefCell<Vec<Staged>>,
}

impl Loading {
    pub fn current() -> Option<Rc<Self>> {
        LOADING.with(|current| current.borrow().clone())
    }
}

/// Empty between calls, so it needs no destructor. Without one, it can still be used while the
/// thread's other locals are being dropped.
type Current<T> = ManuallyDrop<RefCell<Option<Rc<T>>>>;

thread_local! {
    static SAVING: Current<Saving> = const { ManuallyDrop::new(RefCell::new(None)) };
    static LOADING: Current<Loading> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Makes `value` current during `run`. Calls may nest, and `run` may panic.
fn within<T, R>(key: &'static LocalKey<Current<T>>, value: Rc<T>, run: impl FnOnce() -> R) -> R {
    struct Restore<T: 'static>(&'static LocalKey<Current<T>>, Option<Rc<T>>);

    impl<T> Drop for Restore<T> {
        fn drop(&mut self) {
            self.0.with(|current| current.replace(self.1.take()));
        }
    }

    let _restore = Restore(key, key.with(|current| current.replace(Some(value))));
    run()
}

pub(super) fn while_saving<R>(core: &Rc<Core>, write: impl FnOnce() -> R) -> R {
    let stamps = core.engine().timer_stamps();
    within(&SAVING, Rc::new(Saving { core: Rc::clone(core), stamps }), write)
}

pub(super) fn while_loading<R>(
    core: &Rc<Core>,
    location: Caller,
    read: impl FnOnce(&Loading) -> R,
) -> (R, Rc<Loading>) {
    let (core, version) = (Rc::clone(core), Cell::new(VERSION));
    let loading = Rc::new(Loading { core, location, version, staged: RefCell::default() });
    (within(&LOADING, Rc::clone(&loading), || read(&loading)), loading)
}

impl<K> Timer<K> {
    fn saved(&self) -> Result<SavedTimer, &'static str> {
        let saving = SAVING.with(|current| current.borrow().clone());
        let saving = saving.ok_or("can only be serialized inside `Scheduler::save`")?;
        let row = self.try_row_in(&saving.core).ok_or("was made by another scheduler")?;
        let saved = saving.core.engine().save_timer(row, &saving.stamps);
        saved.ok_or("was stopped for good by a load: drop or replace it")
    }
}

/// Fails outside [`Scheduler::save`](crate::Scheduler::save), for another scheduler's timer, and
/// for one from before a load.
impl<K> Serialize for Timer<K> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        match self.saved() {
            Ok(saved) => saved.serialize(serializer),
            Err(cause) => Err(ser::Error::custom(format_args!("{self:?} {cause}"))),
        }
    }
}

/// Fails outside [`Scheduler::load`](crate::Scheduler::load). The timer runs once that succeeds.
impl<'de, K: 'static> Deserialize<'de> for Timer<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Some(loading) = Loading::current() else {
            return Err(de::Error::custom(format_args!(
                "Timer<{}> can only be deserialized inside `Scheduler::load`",
                type_name::<K>()
            )));
        };
        let saved = SavedTimer::deserialize(deserializer)?;
        let site = Site { location: loading.location, label: Label::of::<K>() };
        let staged = loading.core.synced().stage_timer(saved, site);
        let timer = Self::new(&loading.core, staged.row);
        loading.staged.borrow_mut().push(staged);
        Ok(timer)
    }
}
