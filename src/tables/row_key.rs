use super::{TimerId, WaitId, row::TIMER_BIT};
use crate::{base::id::Id, list::Due};

/// The row that a [`Due`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RowKey {
    Wait(WaitId),
    Timer(TimerId),
}

impl RowKey {
    pub fn of(due: &Due) -> Self {
        match due.row & TIMER_BIT {
            0 => Self::Wait(Id::new(due.row)),
            _ => Self::Timer(Id::new(due.row & !TIMER_BIT)),
        }
    }
}
