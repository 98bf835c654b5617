//! A sequence's body, future and result, which take turns in one piece of storage.

use std::{
    any::Any,
    pin::Pin,
    ptr,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;

pub(crate) trait Task {
    /// Calls the body if this is the first poll. Keeps the result once there is one.
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()>;

    /// Moves the result, if any, into `target`, which is a `None` of its type.
    fn take_output(self: Pin<&mut Self>, target: &mut dyn Any);
}

pin_project! {
    #[project = StageRef]
    pub(crate) enum Stage<B, F: Future> {
        Body { body: B },
        Running { #[pin] future: F },
        Finished { output: F::Output },
        Empty,
    }
}

// A debug build gives every temporary its own place on the stack, and a stage may take a megabyte.
// So each change of stage is a function of its own, and none moves the old stage out.
impl<B: FnOnce() -> F, F: Future> Stage<B, F> {
    #[inline]
    fn begin(mut self: Pin<&mut Self>) {
        let StageRef::Body { body } = self.as_mut().project() else { return };
        // SAFETY: the body is not pinned, and the one left behind is forgotten at once.
        let body = unsafe { ptr::read(body) };
        // SAFETY: the stage is `Body`.
        unsafe { self.as_mut().forget() };
        self.run(body());
    }

    fn run(mut self: Pin<&mut Self>, future: F) {
        self.set(Self::Running { future });
    }

    fn finish(mut self: Pin<&mut Self>, output: F::Output) {
        self.set(Self::Finished { output });
    }

    /// Empties the stage without dropping what it holds.
    ///
    /// # Safety
    /// It must not be `Running`, since a pinned future has to be dropped.
    unsafe fn forget(self: Pin<&mut Self>) {
        // SAFETY: nothing pinned is overwritten, and a reference is valid for writes.
        unsafe { ptr::write(self.get_unchecked_mut(), Self::Empty) };
    }
}

impl<B: FnOnce() -> F, F: Future<Output: 'static>> Task for Stage<B, F> {
    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        // A shared reference to the stage would invalidate a running future's borrows of itself.
        if matches!(self.as_mut().project(), StageRef::Body { .. }) {
            self.as_mut().begin();
        }
        if let StageRef::Running { future } = self.as_mut().project() {
            let Poll::Ready(output) = future.poll(context) else { return Poll::Pending };
            self.finish(output);
        }
        Poll::Ready(())
    }

    fn take_output(mut self: Pin<&mut Self>, target: &mut dyn Any) {
        if let Some(target @ None) = target.downcast_mut::<Option<F::Output>>()
            && let StageRef::Finished { output } = self.as_mut().project()
        {
            // SAFETY: the output is not pinned, and the one left behind is forgotten at once.
            // Nothing can panic in between: `target` holds nothing to drop.
            *target = Some(unsafe { ptr::read(output) });
            // SAFETY: the stage is `Finished`.
            unsafe { self.forget() };
        }
    }
}
