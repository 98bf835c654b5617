//! Tweens that run by themselves, each as a sequence.

use std::{any::TypeId, borrow::Cow, future::poll_fn, panic::Location};

use hecs::Entity;

use super::{Tween, TweenFuture, TweenHandle, TweenTarget};
use crate::{
    Clock, Commands, Ctx, GameState, IfRunning,
    api::launch,
    base::site::{Label, Site},
    engine::Ownership,
};

pub(super) const LABEL: &Label = &Label { id: TypeId::of::<TweenHandle>(), name: || "tween" };

/// What made a tween, and so how it is started.
pub(super) enum Maker<S> {
    Sequence(Ctx<S>),
    Commands(Commands<S>),
}

impl<S: GameState> Maker<S> {
    pub fn clock(&self) -> Clock {
        match self {
            Self::Sequence(cx) => cx.clock(),
            Self::Commands(_) => Clock::Owner,
        }
    }
}

/// # Fire and forget
///
/// A started tween is a sequence of its own, which begins as one does that its `Ctx` starts or its
/// `Commands` queues. By default it runs on its owner's clock.
impl<S: GameState, T: TweenTarget<S>, E: Fn(f32) -> f32 + 'static> Tween<S, T, E> {
    /// Starts the tween. A field's tween is owned by its entity, and a closure's by the owner of
    /// the sequence that made it, if any.
    #[track_caller]
    pub fn start(self) -> TweenHandle {
        let owner = self.target.entity();
        self.launch(owner, None)
    }

    /// Starts the tween, to end early if `owner` is despawned.
    #[track_caller]
    pub fn start_on(self, owner: Entity) -> TweenHandle {
        self.launch(Some(owner), None)
    }

    /// Starts the tween in one of `owner`'s named slots, and cancels what was running there.
    #[track_caller]
    pub fn start_in(self, owner: Entity, slot: impl Into<Cow<'static, str>>) -> TweenHandle {
        self.launch(Some(owner), Some(slot.into()))
    }

    #[track_caller]
    fn launch(self, owner: Option<Entity>, slot: Option<Cow<'static, str>>) -> TweenHandle {
        let Self { maker, clock, timing, location, target, ease } = self;
        let body = move |cx: Ctx<S>| {
            let mut tween = TweenFuture::new(cx.on(clock), timing, location, target, ease);
            poll_fn(move |context| tween.poll_outcome(context))
        };
        let (core, ownership) = match &maker {
            Maker::Sequence(cx) => (&cx.core(), owner.map_or(Ownership::Inherited, Ownership::On)),
            Maker::Commands(it) => {
                (&it.core, owner.map_or(Ownership::Detached, Ownership::QueuedOn))
            }
        };
        let key = launch::insert_as(
            core,
            Site { location: Location::caller(), label: LABEL },
            ownership,
            body,
        );
        if let Some(slot) = owner.zip(slot) {
            core.synced().claim_slot(key, slot, IfRunning::Replace);
        }
        TweenHandle(match maker {
            Maker::Sequence(cx) => cx.enqueue(key),
            Maker::Commands(commands) => commands.enqueue(key),
        })
    }
}
