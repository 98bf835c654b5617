//! Every action is an ordinary sequence that first awaits its turn. Nothing drains the queue, so
//! nothing can stall it or drain it twice.

mod line;

use std::{fmt, future::poll_fn, panic::Location, rc::Rc, task::Poll};

use hecs::{Entity, World};
use line::{End, Line};

use crate::{
    Commands, Ctx, GameState, Handle,
    api::launch,
    base::site::{Label, Site},
    report::inspect::WaitKind,
    runtime::{
        Awaiting,
        durable::body::refuse_durable,
        lifecycle::{self, Ownership},
    },
};

/// Runs async actions strictly one at a time. Made by [`Commands::action_queue`].
///
/// An *action* is a sequence whose body is called when its turn comes. However it ends, its
/// clean-up runs and then the next action begins, at the same [moment](crate#moments). Sequences
/// that an action starts do not hold up the queue. A [suspended](Commands::suspend) action does,
/// once it is first in line.
///
/// ```
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let actions = scheduler.action_queue();
/// let attack = actions.push(async |cx| cx.seconds(1.0).await);
/// let retreat = actions.push(async |cx| cx.seconds(1.0).await);
///
/// scheduler.tick(&mut world, 1.5);
/// assert!(attack.is_finished() && !retreat.is_finished());
/// scheduler.tick(&mut world, 0.5);
/// assert!(actions.is_idle());
/// ```
///
/// Clones are the same queue. Dropping the last one cancels nothing: what was pushed still runs.
///
/// An action that awaits another action of its own queue, or [`idle`](Self::idle), waits for ever.
/// To run something in the middle of an action, call it and await it.
#[doc(alias("turn queue", "command queue"))]
pub struct ActionQueue<S = World> {
    commands: Commands<S>,
    owner: Option<Entity>,
    line: Rc<Line>,
}

/// # Action queues
impl<S: GameState> Commands<S> {
    /// Creates an empty [`ActionQueue`] whose actions have no owner.
    #[must_use]
    pub fn action_queue(&self) -> ActionQueue<S> {
        ActionQueue { commands: self.clone(), owner: None, line: Line::new() }
    }

    /// Creates an empty [`ActionQueue`] whose actions are owned by `owner`, as with
    /// [`queue_on`](Self::queue_on). They follow its clock, and yield `Cancelled` if it is gone.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # let knight = world.spawn(());
    /// let orders = scheduler.action_queue_on(knight);
    /// orders.push(|cx| cx.seconds(5.0));
    /// orders.push(|cx| cx.seconds(5.0));
    /// world.despawn(knight).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(orders.is_idle());
    /// ```
    #[must_use]
    pub fn action_queue_on(&self, owner: Entity) -> ActionQueue<S> {
        ActionQueue { owner: Some(owner), ..self.action_queue() }
    }
}

impl<S: GameState> ActionQueue<S> {
    /// Adds an action after all the others. If the queue is idle, the action begins when a
    /// [queued](Commands::queue) sequence would.
    ///
    /// The handle yields the action's result. It can also cancel the action, running or waiting, in
    /// constant time.
    #[doc(alias("enqueue", "Append"))]
    #[track_caller]
    pub fn push<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.add(End::Back, body)
    }

    /// Like [`push`](Self::push), but ahead of every action that has not begun. It does not
    /// interrupt the running action. If two are pushed this way, the later one goes first.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let actions = scheduler.action_queue();
    /// let attack = actions.push(|cx| cx.seconds(1.0));
    /// let retreat = actions.push(|cx| cx.seconds(1.0));
    /// scheduler.tick(&mut world, 0.5);
    ///
    /// let counter = actions.push_front(|cx| cx.seconds(1.0));
    /// scheduler.tick(&mut world, 1.5);
    /// assert!(attack.is_finished() && counter.is_finished() && !retreat.is_finished());
    /// ```
    #[doc(alias = "Prepend")]
    #[track_caller]
    pub fn push_front<T: 'static, F: Future<Output = T> + 'static>(
        &self,
        body: impl FnOnce(Ctx<S>) -> F + 'static,
    ) -> Handle<T> {
        self.add(End::Front, body)
    }

    #[track_caller]
    fn add<B, F>(&self, end: End, body: B) -> Handle<F::Output>
    where
        B: FnOnce(Ctx<S>) -> F + 'static,
        F: Future<Output: 'static> + 'static,
    {
        let core = &self.commands.core;
        let ownership = self.owner.map_or(Ownership::Detached, Ownership::QueuedOn);
        // The label is the body's, so that the inspector does not name the wrapper below.
        let site = Site { location: Location::caller(), label: Label::of::<B>() };
        let key = self.line.join(end, |mut place| {
            launch::insert_as(core, site, ownership, move |cx| async move {
                (&mut place).await;
                // What is captured is dropped last, so the turn outlasts the body's clean-up.
                body(cx).await
            })
        });
        self.commands.enqueue(key)
    }

    /// Cancels every action that has not begun. The running action continues, so an action may
    /// clear its own queue. To end the running action too, use its handle.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let actions = scheduler.action_queue();
    /// let attack = actions.push(|cx| cx.seconds(1.0));
    /// let retreat = actions.push(|cx| cx.seconds(1.0));
    /// scheduler.tick(&mut world, 0.5);
    ///
    /// actions.clear();
    /// assert!(!attack.is_finished() && retreat.is_finished());
    /// ```
    pub fn clear(&self) {
        while let Some(key) = self.line.dismiss_first() {
            lifecycle::cancel(&mut self.commands.core.runtime(), key);
        }
    }

    /// Returns how many actions there are, including the running one.
    ///
    /// An action that is cancelled through its handle, or loses its owner, still counts until its
    /// clean-up has run. That happens before any other sequence runs.
    #[expect(clippy::len_without_is_empty, reason = "it is called `is_idle`")]
    pub fn len(&self) -> usize {
        self.line.len()
    }

    /// Whether no action runs or waits.
    pub fn is_idle(&self) -> bool {
        self.len() == 0
    }

    /// Waits until the queue [is idle](Self::is_idle), which may be at once. If an action is pushed
    /// before the waiting sequence resumes, it keeps waiting. The wait borrows nothing.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// let turn = scheduler.start(&mut world, async |cx| {
    ///     let actions = cx.commands().action_queue();
    ///     actions.push(|cx| cx.seconds(1.0));
    ///     actions.push(|cx| cx.seconds(1.0));
    ///     actions.idle().await;
    /// });
    /// scheduler.tick(&mut world, 1.5);
    /// assert!(!turn.is_finished());
    /// scheduler.tick(&mut world, 0.5);
    /// assert!(turn.is_finished());
    /// ```
    ///
    /// Every waiter is resumed each time that the queue empties, so do not use this to take turns
    /// at pushing. Push at once, and the queue keeps the order.
    #[track_caller]
    #[must_use = "a wait does nothing unless it is awaited"]
    pub fn idle(&self) -> impl Future<Output = ()> + use<S> {
        let (line, mut awaiting) = (Rc::clone(&self.line), Awaiting::here(WaitKind::Queue));
        let mut emptied = None;
        poll_fn(move |context| {
            refuse_durable(context.waker());
            while line.len() > 0 {
                let receiver = emptied.get_or_insert_with(|| line.next_emptied());
                if receiver.poll(Some(context.waker())).is_pending() {
                    awaiting.note();
                    return Poll::Pending;
                }
                emptied = None;
            }
            emptied = None;
            Poll::Ready(())
        })
    }
}

impl<S> Clone for ActionQueue<S> {
    fn clone(&self) -> Self {
        Self { commands: self.commands.clone(), owner: self.owner, line: Rc::clone(&self.line) }
    }
}

impl<S> fmt::Debug for ActionQueue<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut queue = f.debug_struct("ActionQueue");
        queue.field("owner", &self.owner).field("len", &self.line.len()).finish()
    }
}
