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

use super::{
    format::VERSION,
    timer_format::{SavedTimer, SavedTimerVersion1},
};
use crate::{
    Timer,
    base::site::{Caller, Site},
    runtime::{
        Core,
        saving::{self, LoadedTimer, NextGeneration},
        timers,
    },
    tables::{Stamp, TimerId, TimerKind},
};

/// A timer that has been read. It names nothing until the whole save has been.
pub(super) struct ReadTimer {
    pub saved: SavedTimer,
    site: Site,
    kind: fn() -> TimerKind,
}

impl From<ReadTimer> for LoadedTimer {
    fn from(ReadTimer { saved, site, kind }: ReadTimer) -> Self {
        let (state, deadline) = saved.to_state();
        Self { state, deadline, order: saved.order, site, kind }
    }
}

struct Saving {
    core: Rc<Core>,
    /// Of all timers, ascending. A timer's place here is its saved order.
    stamps: Vec<Stamp>,
    /// By that place.
    is_written: RefCell<Vec<bool>>,
}

/// A load that is reading, and what it has found that serde cannot return.
pub(crate) struct Loading {
    location: Caller,
    pub version: Cell<u32>,
    /// Absent once the reading is over.
    timers: RefCell<Option<(NextGeneration, Vec<ReadTimer>)>>,
}

impl Loading {
    pub(super) fn current() -> Option<Rc<Self>> {
        LOADING.with(|current| current.borrow().clone())
    }

    pub(super) fn finish(&self) -> (NextGeneration, Vec<ReadTimer>) {
        self.timers.take().expect("a load is finished once")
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

/// Lets `write` serialize this scheduler's timers. Also returns those that it left out.
pub(crate) fn while_saving<R>(core: &Rc<Core>, write: impl FnOnce() -> R) -> (R, Vec<TimerId>) {
    let stamps = saving::timer_stamps(&core.runtime());
    let is_written = vec![false; stamps.len()].into();
    let saving = Rc::new(Saving { core: Rc::clone(core), stamps, is_written });
    let written = within(&SAVING, Rc::clone(&saving), write);
    (written, saving::timers_left_out(&core.runtime(), &saving.stamps, &saving.is_written.borrow()))
}

/// Lets `read` deserialize timers, which name nothing until the load is committed.
pub(crate) fn while_loading<R>(
    core: &Rc<Core>,
    location: Caller,
    read: impl FnOnce(&Loading) -> R,
) -> (R, Rc<Loading>) {
    let timers = Some((NextGeneration::new(&mut core.runtime()), Vec::new())).into();
    let loading = Rc::new(Loading { location, version: VERSION.into(), timers });
    (within(&LOADING, Rc::clone(&loading), || read(&loading)), loading)
}

impl<K> Timer<K> {
    fn saved(&self) -> Result<SavedTimer, &'static str> {
        let saving = SAVING.with(|current| current.borrow().clone());
        let saving = saving.ok_or("can only be serialized inside `Scheduler::save`")?;
        let key = self.try_key_in(&saving.core).ok_or("was made by another scheduler")?;
        let rt = saving.core.runtime();
        let timer =
            timers::read(&rt, key).ok_or("was stopped for good by a load: drop or replace it")?;
        let order = saving.stamps.partition_point(|&stamp| stamp < timer.stamp);
        saving.is_written.borrow_mut().get_mut(order).into_iter().for_each(|it| *it = true);
        Ok(SavedTimer::new(&timer, saving::deadline_and_now(&rt, key), order as u32))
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
        let saved = match loading.version.get() {
            1 => SavedTimerVersion1::deserialize(deserializer)?.into(),
            _ => SavedTimer::deserialize(deserializer)?,
        };
        let mut read = loading.timers.borrow_mut();
        let (keys, timers) = read.as_mut().expect("the current load is still reading");
        timers.push(ReadTimer { saved, site: Self::site(loading.location), kind: Self::kind });
        Ok(Self::from_key(keys.key(timers.len() - 1)))
    }
}
