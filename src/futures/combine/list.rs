//! Combinators over a list whose length is known only at run time. Each arm has its own waker, so
//! a wake polls one arm and not all of them.
//!
//! In a durable body the journal decides which arms are polled, so that a replay polls the same.

use std::{
    fmt, mem,
    ops::ControlFlow,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, Wake, Waker},
};

use crate::{
    base::lock,
    report::inspect::WaitKind,
    runtime::{
        Awaiting,
        durable::body::{self, ArmPoll, Body, ListCall},
    },
};

/// Waits for the first of a list of futures, and yields its index and its output. The others are
/// dropped at once. An empty list yields `None` without waiting.
///
/// If several are ready at once, the lowest index wins. It allocates for each future.
///
/// ```
/// # use hecs_wait::race_list;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let mut first = scheduler.start(&mut world, async |cx| {
///     race_list([3.0, 1.0, 2.0].map(|lap| cx.seconds(lap))).await
/// });
/// scheduler.tick(&mut world, 5.0);
/// assert_eq!(first.try_take(), Some(Ok(Some((1, ())))));
/// ```
#[doc(alias("select_all", "WhenAny"))]
#[track_caller]
pub fn race_list<F: IntoFuture>(futures: impl IntoIterator<Item = F>) -> RaceList<F::IntoFuture> {
    RaceList(Arms::new(futures))
}

/// The future of [`race_list`].
#[must_use = "a wait does nothing unless it is awaited"]
pub struct RaceList<F>(Arms<F>);

impl<F: Future> Future for RaceList<F> {
    type Output = Option<(usize, F::Output)>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let winner = self.0.poll(context, |index, output| ControlFlow::Break((index, output)));
        if winner.is_ready() {
            self.0.running.clear();
        }
        winner
    }
}

impl<F> fmt::Debug for RaceList<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RaceList").finish_non_exhaustive()
    }
}

/// Waits for all of a list of futures, and yields their outputs in the list's order. An empty list
/// does not wait. It allocates for each future.
///
/// ```
/// # use hecs_wait::all_list;
/// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
/// let wave = [world.spawn(()), world.spawn(())];
/// let cleared = scheduler.start(&mut world, async move |cx| {
///     all_list(wave.map(|enemy| cx.despawned(enemy))).await
/// });
/// world.clear();
/// scheduler.tick(&mut world, 0.016);
/// assert!(cleared.is_finished());
/// ```
#[doc(alias("join_all", "WhenAll"))]
#[track_caller]
pub fn all_list<F: IntoFuture>(futures: impl IntoIterator<Item = F>) -> AllList<F::IntoFuture> {
    let arms = Arms::new(futures);
    AllList { outputs: arms.running.iter().map(|_| None).collect(), arms }
}

/// The future of [`all_list`].
#[must_use = "a wait does nothing unless it is awaited"]
pub struct AllList<F: Future> {
    arms: Arms<F>,
    outputs: Vec<Option<F::Output>>,
}

// The arms are pinned in boxes of their own, and the outputs not at all.
impl<F: Future> Unpin for AllList<F> {}

impl<F: Future> Future for AllList<F> {
    type Output = Vec<F::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { arms, outputs } = self.get_mut();
        let ended = arms.poll::<()>(context, |index, output| {
            outputs[index] = Some(output);
            ControlFlow::Continue(())
        });
        ended.map(|_| outputs.drain(..).flatten().collect())
    }
}

impl<F: Future> fmt::Debug for AllList<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AllList").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Woken {
    arms: Vec<usize>,
    parent: Option<Waker>,
}

struct ArmWaker {
    index: usize,
    woken: Arc<Mutex<Woken>>,
}

impl Wake for ArmWaker {
    fn wake(self: Arc<Self>) {
        let mut woken = lock(&self.woken);
        if woken.arms.last() != Some(&self.index) {
            woken.arms.push(self.index);
        }
        let parent = woken.parent.take();
        drop(woken);
        parent.into_iter().for_each(Waker::wake);
    }
}

struct Arms<F> {
    running: Vec<Option<(Pin<Box<F>>, Waker)>>,
    unfinished: usize,
    woken: Arc<Mutex<Woken>>,
    batch: Vec<usize>,
    awaiting: Awaiting,
    durable: Option<DurableList>,
}

/// A list's call in the journal of the durable body that awaits it.
struct DurableList {
    body: &'static dyn Body,
    call: ListCall,
}

impl Drop for DurableList {
    fn drop(&mut self) {
        self.body.end_list(self.call);
    }
}

impl<F: Future> Arms<F> {
    #[track_caller]
    fn new(futures: impl IntoIterator<Item: IntoFuture<IntoFuture = F>>) -> Self {
        let woken = Arc::<Mutex<Woken>>::default();
        let arms = futures.into_iter().enumerate().map(|(index, future)| {
            let waker = Arc::new(ArmWaker { index, woken: Arc::clone(&woken) });
            Some((Box::pin(future.into_future()), waker.into()))
        });
        let running: Vec<_> = arms.collect();
        let unfinished = running.len();
        lock(&woken).arms.extend(0..unfinished);
        Self {
            running,
            unfinished,
            woken,
            batch: Vec::new(),
            awaiting: Awaiting::here(WaitKind::List),
            durable: None,
        }
    }

    /// Polls the woken arms in index order, until `on_end` breaks or none is left running.
    fn poll<B>(
        &mut self,
        context: &mut Context<'_>,
        mut on_end: impl FnMut(usize, F::Output) -> ControlFlow<B>,
    ) -> Poll<Option<B>> {
        if let Some(body) = body::behind(context.waker()).filter(|_| self.unfinished > 0) {
            return self.poll_durable(body, context, on_end);
        }
        self.batch.clear();
        let _replaced_waker = {
            let (parent, mut woken) = (context.waker().clone(), lock(&self.woken));
            mem::swap(&mut self.batch, &mut woken.arms);
            woken.parent.replace(parent)
        };
        self.batch.sort_unstable();
        self.batch.dedup();
        for &index in &self.batch {
            let Some(Some((future, waker))) = self.running.get_mut(index) else { continue };
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(waker)) {
                self.running[index] = None;
                self.unfinished -= 1;
                if let ControlFlow::Break(result) = on_end(index, output) {
                    return Poll::Ready(Some(result));
                }
            }
        }
        if self.unfinished == 0 {
            return Poll::Ready(None);
        }
        self.awaiting.note();
        Poll::Pending
    }

    fn poll_durable<B>(
        &mut self,
        body: &'static dyn Body,
        context: &mut Context<'_>,
        mut on_end: impl FnMut(usize, F::Output) -> ControlFlow<B>,
    ) -> Poll<Option<B>> {
        let Self { running, unfinished, awaiting, durable, .. } = self;
        let (arms, at) = (running.len(), awaiting.location());
        let all_arms = durable.is_none().then_some(arms);
        let list =
            durable.get_or_insert_with(|| DurableList { body, call: body.begin_list(arms, at) });
        let mut polled = Poll::Pending;
        body.poll_list(list.call, all_arms, awaiting, &mut |index| {
            let Some(Some((future, _))) = running.get_mut(index) else { return ArmPoll::Pending };
            let Poll::Ready(output) = future.as_mut().poll(context) else {
                return ArmPoll::Pending;
            };
            running[index] = None;
            *unfinished -= 1;
            let result = on_end(index, output).break_value();
            if result.is_none() && *unfinished > 0 {
                return ArmPoll::ArmEnded;
            }
            polled = Poll::Ready(result);
            ArmPoll::ListEnded
        });
        if polled.is_ready() {
            // The losers go first, since their defers may still wake the list, as in plain code.
            running.clear();
            (*durable, *unfinished) = (None, 0);
        }
        polled
    }
}
