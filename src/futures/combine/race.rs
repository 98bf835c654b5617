use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use pin_project_lite::pin_project;

use super::POLLED_AFTER_END;

/// Which future of a [`race`](fn@race) won, with its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Either<L, R> {
    /// The first future won.
    Left(L),
    /// The second future won.
    Right(R),
}

/// Waits for the first of two futures, and drops the other at once. It does not allocate.
///
/// If two waits fall due in the same frame, the earlier one wins. If both futures are ready at
/// once, the left one wins. For more than two, use [`race!`](crate::race!) or
/// [`race_list`](crate::race_list).
///
/// ```
/// # use hecs_wait::{Either, race};
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let mut duel = scheduler.start(&mut world, |cx| race(cx.seconds(0.3), cx.seconds(0.2)));
/// scheduler.tick(&mut world, 1.0);
/// assert_eq!(duel.try_take(), Some(Ok(Either::Right(()))));
/// ```
#[doc(alias("select", "WhenAny"))]
pub fn race<L: IntoFuture, R: IntoFuture>(
    left: L,
    right: R,
) -> impl Future<Output = Either<L::Output, R::Output>> {
    Race::Running { left: left.into_future(), right: right.into_future() }
}

pin_project! {
    #[project = RaceRef]
    enum Race<L, R> {
        Running { #[pin] left: L, #[pin] right: R },
        Ended,
    }
}

impl<L: Future, R: Future> Future for Race<L, R> {
    type Output = Either<L::Output, R::Output>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let RaceRef::Running { left, right } = self.as_mut().project() else {
            panic!("{POLLED_AFTER_END}");
        };
        let winner = match left.poll(context) {
            Poll::Ready(output) => Either::Left(output),
            Poll::Pending => Either::Right(ready!(right.poll(context))),
        };
        self.set(Self::Ended);
        Poll::Ready(winner)
    }
}

/// Waits for the first of any number of futures, and runs that future's arm. It does not allocate.
///
/// Each arm is `pattern = future => expression`, and its pattern must match every value. The losers
/// are dropped before the arm runs, and an arm may use `await`, `return`, `break` or `?`. If
/// several futures are ready at once, the first one written wins.
///
/// The macro awaits by itself, so do not write `.await` after it.
///
/// ```
/// # use hecs_wait::{Signal, race};
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let hit = Signal::new();
/// let next_hit = hit.wait();
/// let mut parried = scheduler.start(&mut world, async |cx| {
///     race! {
///         damage = next_hit => damage.unwrap_or(0),
///         () = cx.seconds(0.3) => 0,
///     }
/// });
/// hit.emit(25);
/// scheduler.tick(&mut world, 0.016);
/// assert_eq!(parried.try_take(), Some(Ok(25)));
/// ```
#[doc(alias("select", "WhenAny"))]
#[macro_export]
macro_rules! race {
    ($($pattern:pat = $future:expr => $arm:expr),+ $(,)?) => {
        $crate::__race_arms!($crate::__race_futures!($($future),+).await, $($pattern => $arm),+)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __race_futures {
    ($last:expr) => { $last };
    ($first:expr, $($rest:expr),+) => { $crate::race($first, $crate::__race_futures!($($rest),+)) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __race_arms {
    ($winner:expr, $pattern:pat => $arm:expr) => {{
        let $pattern = $winner;
        $arm
    }};
    ($winner:expr, $pattern:pat => $arm:expr, $($patterns:pat => $arms:expr),+) => {{
        // A statement of its own, so that the futures' temporaries end before any arm runs.
        let winner = $winner;
        match winner {
            $crate::Either::Left($pattern) => $arm,
            $crate::Either::Right(rest) => $crate::__race_arms!(rest, $($patterns => $arms),+),
        }
    }};
}
