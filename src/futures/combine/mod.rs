//! Waiting for the first, or all, of several futures. They work under any executor.

mod all;
mod list;
mod race;

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

pub use all::all;
pub use list::{AllList, RaceList, all_list, race_list};
use pin_project_lite::pin_project;
pub use race::{Either, race};

/// What an async block would do, without its second copy of the inner future.
pub(crate) fn map<F: Future, T>(
    future: F,
    convert: impl FnOnce(F::Output) -> T,
) -> impl Future<Output = T> {
    Map { future, convert: Some(convert) }
}

const POLLED_AFTER_END: &str = "a future was polled after it had ended";

pin_project! {
    struct Map<F, C> {
        #[pin]
        future: F,
        convert: Option<C>,
    }
}

impl<F: Future, T, C: FnOnce(F::Output) -> T> Future for Map<F, C> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        let output = ready!(this.future.poll(context));
        Poll::Ready(this.convert.take().expect(POLLED_AFTER_END)(output))
    }
}
