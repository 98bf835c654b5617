use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use pin_project_lite::pin_project;

use super::POLLED_AFTER_END;

/// Which arm of a [`race`](fn@race) won, with its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Either<L, R> {
    /// The first arm won.
    Left(L),
    /// The second arm won.
    Right(R),
}

/// Waits for the first of two futures, and drops the other at once. It does not allocate.
///
/// Of two waits that fall due in one frame the earlier wins. If both arms are ready at one poll,
/// the left does. For more arms see [`race!`](crate::race!) and [`race_list`](crate::race_list).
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

/// Awaits the first of any number of futures and runs its arm. It does not allocate.
///
/// The losers are dropped before the arm runs, and an arm may `await`, `return`, `break` or use
/// `?`. Of arms that are ready at one poll, the first written wins. Patterns must be irrefutable.
///
/// ```
/// # use hecs_wait::{Ctx, Signal, race};
/// async fn parry(cx: Ctx, hit: Signal<u32>, dodge: Signal<()>) -> u32 {
///     race! {
///         damage = hit.wait() => damage.unwrap_or(0),
///         _ = dodge.wait() => 0,
///         () = cx.seconds(0.3) => 0,
///     }
/// }
/// ```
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
