use std::{error::Error, fmt};

/// Why a wait ended without the value that it waited for.
///
/// Every wait that can fail has this error type, so `?` works across all of them.
///
/// ```
/// # use hecs_wait::{Ctx, Stopped};
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// async fn open_door(cx: Ctx) -> Result<(), Stopped> {
///     cx.timeout(5.0, cx.until(|world| world.len() > 0)).await?;
///     cx.start(|cx| cx.seconds(1.0)).await
/// }
///
/// let mut door = scheduler.start(&mut world, open_door);
/// scheduler.tick(&mut world, 5.0);
/// assert_eq!(door.try_take(), Some(Ok(Err(Stopped::TimedOut))));
/// ```
#[doc(alias("OperationCanceledException", "error"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// The order of the variants is part of the save format.
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stopped {
    /// The awaited work was cancelled, or the entity that it depended on is gone.
    Cancelled,
    /// A [`timeout`](crate::Ctx::timeout) ran out.
    TimedOut,
    /// Nothing is left that could provide the value. For example, the signal was dropped, or the
    /// result has already been taken.
    Closed,
    /// The awaited sequence or job panicked.
    Panicked,
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "the awaited work was cancelled",
            Self::TimedOut => "the wait timed out",
            Self::Closed => "nothing is left that could end the wait",
            Self::Panicked => "the awaited work panicked",
        })
    }
}

impl Error for Stopped {}
