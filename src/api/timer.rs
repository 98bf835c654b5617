use std::{any::type_name, fmt, marker::PhantomData, ptr};

use crate::{engine::Core, inbox::Ending, list::RowId, raw::Ticket};

/// A component that falls due once, or once a period, with no async code.
///
/// `K` is any marker type, so an entity can have one timer of each kind. The component is only a
/// key: the time is kept in the scheduler's list and runs on the clock of the entity that the
/// timer was made for. Dropping or replacing the component stops the timer.
///
/// With the `serde` feature it is `Serialize` and `Deserialize`, as part of the data that is given
/// to `Scheduler::save` or read by `Scheduler::load`.
///
/// ```
/// # use hecs_wait::Scheduler;
/// # let (mut world, mut scheduler) = (hecs::World::new(), Scheduler::new());
/// struct Fuse;
///
/// let bomb = world.spawn(());
/// world.insert_one(bomb, scheduler.timer::<Fuse>(bomb, 2.0))?;
///
/// scheduler.tick(&mut world, 2.0);
/// for bomb in scheduler.expired::<Fuse>() {
///     world.despawn(bomb)?;
/// }
/// assert!(world.is_empty());
/// # Ok::<(), hecs::NoSuchEntity>(())
/// ```
#[must_use = "a timer stops when it is dropped: insert it as a component"]
pub struct Timer<K> {
    ticket: Ticket,
    marker: PhantomData<fn() -> K>,
}

/// The marker of a [`Timer`] that despawns its entity when it falls due.
///
/// [`spawn_for`](crate::Commands::spawn_for) makes one. It can also be inserted on
/// an entity that exists.
#[derive(Debug)]
#[non_exhaustive]
pub enum Lifetime {}

impl<K> Timer<K> {
    pub(crate) fn new(core: &Core, row: RowId) -> Self {
        Self { ticket: core.tickets.issue(row), marker: PhantomData }
    }

    #[track_caller]
    pub(crate) fn row_in(&self, core: &Core) -> RowId {
        self.try_row_in(core).expect("this Timer was made by another scheduler: ask that one")
    }

    pub(crate) fn try_row_in(&self, core: &Core) -> Option<RowId> {
        ptr::eq(self.ticket.inbox(), &*core.inbox).then(|| self.ticket.number())
    }
}

impl<K> Drop for Timer<K> {
    fn drop(&mut self) {
        self.ticket.inbox().end(Ending::Timer { row: self.ticket.number() });
    }
}

impl<K> fmt::Debug for Timer<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Timer<{}>", type_name::<K>())
    }
}
