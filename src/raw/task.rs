//! A sequence's body, future and result, which take turns in one piece of storage.

use std::{
    any::Any,
    pin::Pin,
    task::{Context, Poll, ready},
};

use pin_project_lite::pin_project;

pub(crate) trait Task {
    /// Calls the body if this is the first poll. Keeps the result once there is one.
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()>;

    /// Moves the result, if any, into `place`, which is an `Option` of its type.
    fn take_output(self: Pin<&mut Self>, place: &mut dyn Any);
}

pin_project! {
    #[project = StageRef]
    #[project_replace = StageValue]
    pub(crate) enum Stage<B, F: Future> {
        Body { body: B },
        Running { #[pin] future: F },
        Finished { output: F::Output },
        Empty,
    }
}

impl<B: FnOnce() -> F, F: Future<Output: 'static>> Task for Stage<B, F> {
    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if matches!(*self, Self::Body { .. })
            && let StageValue::Body { body } = self.as_mut().project_replace(Self::Empty)
        {
            self.set(Self::Running { future: body() });
        }
        if let StageRef::Running { future } = self.as_mut().project() {
            let output = ready!(future.poll(context));
            self.set(Self::Finished { output });
        }
        Poll::Ready(())
    }

    fn take_output(self: Pin<&mut Self>, place: &mut dyn Any) {
        if let Some(place) = place.downcast_mut()
            && let StageValue::Finished { output } = self.project_replace(Self::Empty)
        {
            *place = Some(output);
        }
    }
}
