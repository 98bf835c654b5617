use std::{
    pin::Pin,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;

use super::POLLED_AFTER_END;

/// Runs two futures side by side, and yields both outputs once both have ended. It does not
/// allocate.
///
/// For more than two, use [`all!`](crate::all!) or [`all_list`](crate::all_list).
///
/// ```
/// # use hecs_wait::all;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let intro = scheduler.start(&mut world, |cx| all(cx.seconds(1.0), cx.seconds(2.0)));
/// scheduler.tick(&mut world, 2.0);
/// assert!(intro.is_finished());
/// ```
#[doc(alias("join", "WhenAll"))]
pub fn all<L: IntoFuture, R: IntoFuture>(
    left: L,
    right: R,
) -> impl Future<Output = (L::Output, R::Output)> {
    All {
        left: Arm::Running { future: left.into_future() },
        right: Arm::Running { future: right.into_future() },
    }
}

pin_project! {
    /// A future that is dropped as soon as it ends, and leaves its output in its place.
    #[project = ArmRef]
    #[project_replace = ArmValue]
    enum Arm<F: Future> {
        Running { #[pin] future: F },
        Ended { output: F::Output },
        Taken,
    }
}

impl<F: Future> Arm<F> {
    fn poll_end(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> bool {
        if let ArmRef::Running { future } = self.as_mut().project() {
            let Poll::Ready(output) = future.poll(context) else { return false };
            self.set(Self::Ended { output });
        }
        true
    }

    fn take(self: Pin<&mut Self>) -> F::Output {
        let ArmValue::Ended { output } = self.project_replace(Self::Taken) else {
            panic!("{POLLED_AFTER_END}");
        };
        output
    }
}

pin_project! {
    struct All<L: Future, R: Future> {
        #[pin]
        left: Arm<L>,
        #[pin]
        right: Arm<R>,
    }
}

impl<L: Future, R: Future> Future for All<L, R> {
    type Output = (L::Output, R::Output);

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        if this.left.as_mut().poll_end(context) & this.right.as_mut().poll_end(context) {
            Poll::Ready((this.left.take(), this.right.take()))
        } else {
            Poll::Pending
        }
    }
}

/// Runs any number of futures side by side, and gives a tuple of their outputs. It does not
/// allocate.
///
/// The macro awaits by itself, so do not write `.await` after it.
///
/// ```
/// # use hecs_wait::all;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let intro = scheduler.start(&mut world, async |cx| {
///     let ((), (), seven) = all!(cx.seconds(1.0), cx.next_frame(), async { 7 });
///     assert_eq!(seven, 7);
/// });
/// scheduler.tick(&mut world, 1.0);
/// assert!(intro.is_finished());
/// ```
#[doc(alias("join", "WhenAll", "set_parallel"))]
#[macro_export]
macro_rules! all {
    ($first:expr $(, $rest:expr)* $(,)?) => { $crate::__all!($first, first, [first] $(, $rest)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __all {
    ($joined:expr, $pattern:pat, [$($output:ident)+]) => {{
        let $pattern = $joined.await;
        ($($output,)+)
    }};
    ($joined:expr, $pattern:pat, [$($output:ident)+], $next:expr $(, $rest:expr)*) => {
        $crate::__all!($crate::all($joined, $next), ($pattern, next), [$($output)+ next] $(, $rest)*)
    };
}
