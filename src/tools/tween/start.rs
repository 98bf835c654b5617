//! Tweens that run by themselves, each as a sequence.

use std::{
    any::TypeId,
    borrow::Cow,
    future,
    panic::Location,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use hecs::Entity;

use super::{
    TweenFuture, TweenHandle, TweenTarget,
    builder::{Maker, Tween},
    control::{Control, Controls, Request},
    playhead::Playhead,
};
use crate::{
    Ctx, GameState, Stopped,
    api::launch,
    base::site::{Label, Site},
    runtime::{
        Core, acting, defers,
        lifecycle::{self, Ownership},
        tweens,
    },
    tables::Key,
    time::Nanos,
};

const LABEL: &Label = &Label { id: TypeId::of::<TweenHandle>(), name: || "tween" };

/// # Starting a tween
///
/// A started tween is a sequence of its own, and you control it through a [`TweenHandle`]. It
/// begins when the running sequence suspends, or in the next tick if no sequence is running. By
/// default it runs on its owner's clock.
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    /// Starts the tween. A tween of a field is owned by that field's entity. A tween of a closure
    /// has the same owner as the sequence that made it, if there is one.
    ///
    /// ```
    /// # let (mut world, mut scheduler) = (hecs::World::new(), hecs_wait::Scheduler::new());
    /// # struct Alpha(f32);
    /// let ghost = world.spawn((Alpha(1.0),));
    /// let fade = scheduler.tween_to(ghost, 2.0, |alpha: &mut Alpha| &mut alpha.0, 0.0).start();
    /// scheduler.tick(&mut world, 2.0);
    /// assert!(fade.is_finished());
    /// ```
    #[doc(alias = "Play")]
    #[track_caller]
    pub fn start(self) -> TweenHandle {
        let owner = self.target.entity();
        self.launch(owner, None)
    }

    /// Starts the tween with `owner` as its owner, so that it ends early if that entity is
    /// despawned.
    ///
    /// ```
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// let boss = world.spawn(());
    /// let screen_shake = scheduler.tween(0.1, |_, _| {}).endless().start_on(boss);
    /// world.despawn(boss).unwrap();
    /// scheduler.tick(&mut world, 0.016);
    /// assert!(screen_shake.is_finished());
    /// ```
    #[doc(alias("SetLink", "bind_node"))]
    #[track_caller]
    pub fn start_on(self, owner: Entity) -> TweenHandle {
        self.launch(Some(owner), None)
    }

    /// Starts the tween in one of `owner`'s slots, and cancels the sequence that was there. A
    /// *slot* is a name on an entity that holds one sequence at a time, so two tweens in it cannot
    /// fight over a field.
    ///
    /// ```
    /// # let mut world = hecs::World::new();
    /// # let mut scheduler: hecs_wait::Scheduler = hecs_wait::Scheduler::new();
    /// # struct Scale(f32);
    /// let button = world.spawn((Scale(1.0),));
    /// let [grow, shrink] = [1.5, 1.0].map(|size| {
    ///     scheduler.tween_to(button, 0.2, |it: &mut Scale| &mut it.0, size).start_in(button, "hover")
    /// });
    /// assert!(grow.is_finished() && !shrink.is_finished());
    /// ```
    #[doc(alias = "SetId")]
    #[track_caller]
    pub fn start_in(self, owner: Entity, slot: impl Into<Cow<'static, str>>) -> TweenHandle {
        self.launch(Some(owner), Some(slot.into()))
    }

    #[track_caller]
    fn launch(self, owner: Option<Entity>, slot: Option<Cow<'static, str>>) -> TweenHandle {
        let core = match &self.maker {
            Maker::Sequence(cx) => cx.core(),
            Maker::Commands(commands) => Rc::clone(&commands.core),
        };
        let (clock, location, delay) = (self.clock, self.location, self.timing.delay);
        let (maker, motion) = self.into_motion(&core);
        let (controls, target) = (Controls::of(&core), motion.target.entity());
        let control = controls.add(clock, Playhead::new(motion.plays, delay));
        let entry = control.key();
        let tween = TweenFuture::new(clock, location, motion);
        let started = Started { tween, control, delay: Some(delay) };

        let site = Site { location: Location::caller(), label: LABEL };
        let ownership = match maker {
            Maker::Sequence(_) => owner.map_or(Ownership::Inherited, Ownership::On),
            Maker::Commands(_) => owner.map_or(Ownership::Detached, Ownership::QueuedOn),
        };
        let sequence = launch::insert_as(&core, site, ownership, move |_: Ctx<S>| started);
        if sequence != Key::INVALID {
            controls.bind(entry, sequence);
            if target.is_some() {
                tweens::mark_sequence(&mut core.runtime(), sequence);
            }
        }
        if let Some(slot) = owner.zip(slot) {
            lifecycle::claim_slot(&mut core.runtime(), sequence, slot, true);
        }
        if let Some(target) = target {
            catch_up_soon::<S>(&core, target);
        }
        let handle = match maker {
            Maker::Sequence(cx) => cx.enqueue(sequence),
            Maker::Commands(commands) => commands.enqueue(sequence),
        };
        TweenHandle::new(handle, core, controls)
    }
}

/// Brings the running tweens of `target` to this moment: at once, or else when `with` returns. So a
/// tween that replaces another turns round at the same value at any frame rate.
fn catch_up_soon<S: GameState>(core: &Core, target: Entity) {
    if tweens::is_behind(&core.runtime(), target) {
        let task = launch::task_of(move |cx: Ctx<S>| {
            tweens::catch_up_for_new_tween(&cx.core(), target);
            future::ready(())
        });
        defers::defer(core, core.pool.store(|| task));
    }
}

/// The future of a started tween's sequence.
struct Started<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> {
    tween: TweenFuture<S, T, E>,
    control: Control,
    /// Taken at the first poll, when the delay begins.
    delay: Option<Nanos>,
}

impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Future for Started<S, T, E> {
    type Output = Result<(), Stopped>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let (Self { tween, control, delay }, core) = (self.get_mut(), Ctx::<S>::new().core());
        if let Some(delay) = delay.take() {
            control.start(&core);
            tween.start(&core, delay);
        }
        match control.take_request() {
            None => {}
            Some(Request::Retime) => tween.retime(&core),
            Some(Request::Finish) => tween.skip_to_end(&core),
        }
        tween.poll_outcome(&core, context)
    }
}

/// A tween that is cancelled after it was asked to finish writes its end as its clean-up.
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Drop for Started<S, T, E> {
    fn drop(&mut self) {
        let cx = Ctx::<S>::new();
        if self.control.take_request() == Some(Request::Finish)
            && cx.try_with(|_| ()).is_some()
            && !acting::is_running_orphaned(&cx.core().runtime())
        {
            // If the write panics, this outcome is the one that stays.
            self.control.set_outcome(Err(Stopped::Panicked));
            self.control.set_outcome(self.tween.finish(&cx.core()));
        }
    }
}
