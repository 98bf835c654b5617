//! The script on plain calls.

#[path = "script.rs"]
#[allow(clippy::duplicate_mod, reason = "the twins are to be one text")]
mod script;

use std::{
    cell::RefCell,
    future::poll_fn,
    ops::ControlFlow,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use hecs::Entity;
use hecs_wait::{Commands, Either, Handle, Stopped, Wait, race};
use script::{Script, body};

use super::{
    game::Game,
    player::{Calls, Place},
};

type Ctx = hecs_wait::Ctx<Game>;

pub const CALLS: Calls = Calls {
    register: |_| {},
    queue: |scheduler, place, seed| {
        let body = move |cx| body(cx, (seed, 3));
        match place {
            Place::Default => scheduler.queue(body),
            Place::On(owner) => scheduler.queue_on(owner, body),
            Place::In(owner, slot, rule) => scheduler.queue_in(owner, slot, rule, body),
        };
    },
    emit: |game, entity, value| {
        if game.world.contains(entity) {
            game.signals.entry(entity).or_default().emit(value);
        }
    },
};

fn start(cx: Ctx, place: Place, script: Script) -> Handle<u16> {
    let body = move |cx| body(cx, script);
    match place {
        Place::Default => cx.start(body),
        Place::On(owner) => cx.start_on(owner, body),
        Place::In(owner, slot, rule) => cx.start_in(owner, slot, rule, body),
    }
}

fn with_commands(cx: Ctx, act: impl Fn(&mut Game, &Commands<Game>)) {
    cx.with(|game| act(game, &cx.commands()));
}

async fn forever<T>(cx: Ctx, mut state: T, pass: impl AsyncFn(Ctx, &mut T)) {
    loop {
        pass(cx, &mut state).await;
    }
}

async fn repeat_until<T, R>(
    cx: Ctx,
    mut state: T,
    pass: impl AsyncFn(Ctx, &mut T) -> ControlFlow<R>,
) -> R {
    loop {
        if let ControlFlow::Break(result) = pass(cx, &mut state).await {
            return result;
        }
    }
}

fn emit(cx: Ctx, entity: Entity, value: u32) {
    cx.with(|game| (CALLS.emit)(game, entity, value));
}

/// A signal's listener that closes when its entity is despawned.
struct Listener {
    values: RefCell<hecs_wait::Listener<u32>>,
    despawn: RefCell<Option<Pin<Box<dyn Future<Output = ()>>>>>,
}

fn listen(cx: Ctx, entity: Entity) -> Listener {
    let values = cx.with(|game| game.signals.entry(entity).or_default().listen()).into();
    Listener { values, despawn: RefCell::new(Some(Box::pin(cx.despawned(entity)))) }
}

impl Listener {
    fn poll_despawn(&self, context: &mut Context<'_>) -> Poll<()> {
        let mut despawn = self.despawn.borrow_mut();
        despawn.take_if(|despawn| despawn.as_mut().poll(context).is_ready());
        if despawn.is_some() { Poll::Pending } else { Poll::Ready(()) }
    }

    #[expect(clippy::await_holding_refcell_ref, reason = "the script reads one value at a time")]
    async fn next(&self) -> Result<u32, Stopped> {
        /// Keeps the despawn from waking a sequence that no longer waits for a value.
        struct StopWaiting<'a>(&'a Listener);

        impl Drop for StopWaiting<'_> {
            fn drop(&mut self) {
                let _ = self.0.poll_despawn(&mut Context::from_waker(Waker::noop()));
            }
        }

        let (_stop, mut values) = (StopWaiting(self), self.values.borrow_mut());
        match race(values.next(), poll_fn(|context| self.poll_despawn(context))).await {
            Either::Left(value) => value,
            Either::Right(()) => Err(Stopped::Closed),
        }
    }
}
