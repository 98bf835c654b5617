use std::{
    fmt,
    marker::PhantomData,
    mem,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use crate::{
    SequenceId, Stopped, Token,
    report::inspect::WaitKind,
    runtime::{Awaiting, Core, durable::body::refuse_durable, lifecycle, wait_futures},
    tables::{Key, Retried},
};

/// A handle to a started sequence. Await it for the result, or use it to cancel the sequence. If
/// you drop it, the sequence keeps running.
///
/// Awaiting it yields the sequence's return value, or a [`Stopped`] that says why there is none.
///
/// ```
/// # use hecs_wait::Stopped;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let director = scheduler.start(&mut world, async |cx| {
///     let walk = cx.start(async |cx| cx.seconds(3.0).await);
///     cx.seconds(1.0).await;
///     walk.cancel();
///     assert_eq!(walk.await, Err(Stopped::Cancelled));
/// });
/// scheduler.tick(&mut world, 1.0);
/// assert!(director.is_finished());
/// ```
///
/// # In a component
/// A hecs component must be `Send` and `Sync`, and a handle is neither. Putting one in a component
/// gives this error:
///
/// ```text
/// error[E0277]: `Rc<hecs_wait::runtime::core::Core>` cannot be sent between threads safely
/// ```
///
/// Store its [`id`](Self::id) instead, and pass that to [`Commands`](crate::Commands). Or start the
/// sequence [in a slot](crate::Scheduler::start_in), and store nothing.
///
/// ```
/// # use hecs_wait::SequenceId;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// struct Casting(SequenceId); // not `Casting(Handle<()>)`
///
/// let cast = scheduler.start(&mut world, |cx| cx.seconds(2.0));
/// let wizard = world.spawn((Casting(cast.id()),));
///
/// scheduler.cancel(world.get::<&Casting>(wizard).unwrap().0);
/// assert!(cast.is_finished());
/// ```
#[doc(alias("JoinHandle", "Coroutine", "Task"))]
pub struct Handle<T> {
    core: Rc<Core>,
    key: Key,
    /// Whether it still holds the sequence's entry, where the result is kept.
    is_holding: bool,
    awaiting: Awaiting,
    /// Invariant, since the result is found by its exact type.
    output: PhantomData<fn(T) -> T>,
}

impl<T> Handle<T> {
    #[inline]
    #[track_caller]
    pub(crate) fn new(core: &Rc<Core>, key: Key) -> Self {
        Self {
            core: Rc::clone(core),
            key,
            is_holding: key != Key::INVALID,
            awaiting: Awaiting::here(WaitKind::Sequence),
            output: PhantomData,
        }
    }

    /// Ends the sequence, if it has not ended. The code after its current `await` never runs. Its
    /// future is dropped before any other sequence runs, and that runs its
    /// [defers](crate::Ctx::defer).
    ///
    /// ```
    /// # use hecs_wait::Stopped;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut cast = scheduler.start(&mut world, |cx| cx.seconds(2.0));
    /// cast.cancel();
    /// assert_eq!(cast.try_take(), Some(Err(Stopped::Cancelled)));
    /// ```
    #[doc(alias("StopCoroutine", "abort", "stop", "kill"))]
    pub fn cancel(&self) {
        lifecycle::cancel(&mut self.core.runtime(), self.key);
    }

    /// Turns this into a guard that cancels the sequence when it is dropped. Keep the guard in a
    /// local variable, and the child ends with its parent.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// scheduler.start(&mut world, async |cx| {
    ///     let _glow = cx.start(|cx| cx.seconds(60.0)).cancel_on_drop();
    ///     cx.seconds(1.0).await;
    /// });
    /// scheduler.tick(&mut world, 1.0);
    /// assert_eq!(scheduler.stats().sequences, 0);
    /// ```
    pub fn cancel_on_drop(self) -> CancelOnDrop<T> {
        CancelOnDrop(self)
    }

    /// Makes the sequence end when `token` is cancelled, as
    /// [`Ctx::cancel_with`](crate::Ctx::cancel_with) does from inside it.
    ///
    /// ```
    /// # use hecs_wait::Token;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let scene = Token::new();
    /// let music = scheduler.queue(|cx| cx.seconds(90.0)).cancel_with(&scene);
    /// scene.cancel();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(music.is_finished());
    /// ```
    pub fn cancel_with(self, token: &Token) -> Self {
        lifecycle::cancel_with(&mut self.core.runtime(), self.key, token.group());
        self
    }

    /// Lets a save leave the sequence out, as [`Ctx::mark_cosmetic`](crate::Ctx::mark_cosmetic) does.
    /// Call it before the sequence starts others. It needs the `durable` feature.
    #[cfg(feature = "durable")]
    pub fn mark_cosmetic(&self) {
        crate::runtime::cosmetics::mark(&mut self.core.runtime(), self.key);
    }

    /// Whether the sequence has returned, panicked, been cancelled or lost its owner.
    ///
    /// A [queued](crate::Commands::queue_on) sequence may not notice that its owner is gone until
    /// its first turn.
    pub fn is_finished(&self) -> bool {
        !lifecycle::is_live(&self.core.runtime(), self.key)
    }

    /// Why awaiting it would fail at once, in a way that a loop could repeat for ever.
    fn answer_without_waiting(&self) -> Option<Retried> {
        let (rt, serial) = (self.core.runtime(), self.key.serial);
        if !self.is_holding && self.key != Key::INVALID {
            return Some(Retried::Spent { serial });
        }
        let never_ran = !lifecycle::is_live(&rt, self.key) && !lifecycle::has_run(&rt, self.key);
        never_ran.then_some(Retried::NeverRan { serial })
    }

    /// Takes the result without waiting, for code that is not async.
    ///
    /// Returns `None` while the sequence runs. The result can be taken only once. After that, this
    /// method and `await` give [`Stopped::Closed`].
    ///
    /// ```
    /// # use hecs_wait::Stopped;
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let mut roll = scheduler.start(&mut world, async |_| 6);
    /// assert_eq!(roll.try_take(), Some(Ok(6)));
    /// assert_eq!(roll.try_take(), Some(Err(Stopped::Closed)));
    /// ```
    #[doc(alias = "poll_once")]
    pub fn try_take(&mut self) -> Option<Result<T, Stopped>>
    where
        T: 'static,
    {
        if !self.is_finished() {
            return None;
        }
        if !mem::take(&mut self.is_holding) {
            let never_ran = self.key == Key::INVALID;
            return Some(Err(if never_ran { Stopped::Cancelled } else { Stopped::Closed }));
        }
        let (result, _waker) = lifecycle::release_handle(&mut self.core.runtime(), self.key);
        Some(result.and_then(|mut task| {
            let mut output = None::<T>;
            task.get().take_output(&mut output);
            output.ok_or(Stopped::Closed)
        }))
    }

    /// Returns the sequence's id, which can be kept in a component.
    pub fn id(&self) -> SequenceId {
        self.core.id_of(self.key)
    }
}

impl<T: 'static> Future for Handle<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        refuse_durable(context.waker());
        if let Some(about) = self.answer_without_waiting() {
            ready!(wait_futures::limit_retries(
                &self.core,
                about,
                self.awaiting.location(),
                context.waker()
            ));
        }
        if let Some(result) = self.try_take() {
            return Poll::Ready(result);
        }
        let waker = wait_futures::foreign(&self.core, context.waker());
        let _replaced_waker = lifecycle::await_end(&mut self.core.runtime(), self.key, waker);
        self.awaiting.note();
        Poll::Pending
    }
}

impl<T> Drop for Handle<T> {
    #[inline]
    fn drop(&mut self) {
        if self.is_holding && !lifecycle::try_detach(&mut self.core.runtime(), self.key) {
            release(&self.core, self.key);
        }
    }
}

fn release(core: &Core, key: Key) {
    let _released = lifecycle::release_handle(&mut core.runtime(), key);
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.id()).finish()
    }
}

/// A [`Handle`] that cancels its sequence when it is dropped. It can be awaited too.
///
/// Made by [`Handle::cancel_on_drop`].
#[must_use = "dropping this cancels the sequence at once"]
pub struct CancelOnDrop<T>(Handle<T>);

impl<T> CancelOnDrop<T> {
    /// Returns the handle inside.
    pub fn handle(&self) -> &Handle<T> {
        &self.0
    }
}

impl<T: 'static> Future for CancelOnDrop<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context)
    }
}

impl<T> Drop for CancelOnDrop<T> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<T> fmt::Debug for CancelOnDrop<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CancelOnDrop").field(&self.0.id()).finish()
    }
}
