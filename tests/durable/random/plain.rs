//! The script on plain calls.

#[path = "script.rs"]
#[allow(clippy::duplicate_mod, reason = "the twins are to be one text")]
mod script;

use std::{
    cell::RefCell,
    collections::VecDeque,
    future::poll_fn,
    ops::ControlFlow,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use hecs::Entity;
use hecs_wait::{Commands, Either, Handle, Stopped, Wait, race};
use script::{Script, body};

use super::{
    game::{Game, Stats},
    player::{Calls, Place},
};

type Ctx = hecs_wait::Ctx<Game>;

thread_local! {
    /// Every event so far. A signal keeps nothing for a sequence's first run, so the twin does.
    static SENT: RefCell<Vec<(Option<Entity>, u32)>> = RefCell::default();
    /// In a sequence's first run, where its events begin, and which of them it has read from.
    static EARLY: RefCell<Option<Early>> = RefCell::default();
}

struct Early {
    sent_before_start: usize,
    read_from: Vec<Option<Entity>>,
}

/// Starts a script now, as far as its early events go.
fn started(script: Script) -> impl FnOnce(Ctx) -> Pin<Box<dyn Future<Output = u16>>> {
    let mut early =
        Some(Early { sent_before_start: SENT.with_borrow(Vec::len), read_from: Vec::new() });
    move |cx| {
        let mut future = Box::pin(body(cx, script));
        Box::pin(poll_fn(move |context| {
            EARLY.set(early.take());
            future.as_mut().poll(context)
        }))
    }
}

pub const CALLS: Calls = Calls {
    register: |_| {},
    queue: |scheduler, place, seed| {
        let body = started((seed, 3));
        match place {
            Place::Default | Place::Detached => scheduler.queue(body),
            Place::On(owner) => scheduler.queue_on(owner, body),
            Place::In(owner, slot, rule) => scheduler.queue_in(owner, slot, rule, body),
        };
    },
    emit: |game, entity, value| {
        SENT.with_borrow_mut(|sent| sent.push((entity, value)));
        if entity.is_none_or(|entity| game.world.contains(entity)) {
            game.signals.entry(entity).or_default().emit(value);
        }
    },
};

fn start(cx: Ctx, place: Place, script: Script) -> Handle<u16> {
    let body = started(script);
    match place {
        Place::Default => cx.start(body),
        Place::Detached => cx.start_detached(body),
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

fn spawn(cx: Ctx, stats: Stats, script: Script) -> Entity {
    cx.spawn((stats,), started(script))
}

fn defer_emit(cx: Ctx, entity: Option<Entity>, value: u32) -> hecs_wait::Defer {
    cx.defer(move |game| (CALLS.emit)(game, entity, value))
}

fn emit(cx: Ctx, entity: Option<Entity>, value: u32) {
    cx.with(|game| (CALLS.emit)(game, entity, value));
}

/// A signal's listener that closes when its entity is despawned.
struct Listener {
    entity: Option<Entity>,
    early: RefCell<VecDeque<u32>>,
    values: RefCell<hecs_wait::Listener<u32>>,
    despawn: RefCell<Option<Pin<Box<dyn Future<Output = ()>>>>>,
}

fn listen(cx: Ctx, entity: Option<Entity>) -> Listener {
    let values = cx.with(|game| game.signals.entry(entity).or_default().listen()).into();
    let since = EARLY.with_borrow(|it| {
        Some(it.as_ref().filter(|it| !it.read_from.contains(&entity))?.sent_before_start)
    });
    let early = SENT.with_borrow(|sent| {
        let since_start = sent[since.unwrap_or(sent.len())..].iter();
        VecDeque::from_iter(since_start.filter(|it| it.0 == entity).map(|it| it.1))
    });
    let despawn: Pin<Box<dyn Future<Output = ()>>> = match entity {
        Some(entity) => Box::pin(cx.despawned(entity)),
        None => Box::pin(std::future::pending()),
    };
    Listener { entity, early: early.into(), values, despawn: RefCell::new(Some(despawn)) }
}

impl Listener {
    fn poll_despawn(&self, context: &mut Context<'_>) -> Poll<()> {
        let mut despawn = self.despawn.borrow_mut();
        despawn.take_if(|despawn| despawn.as_mut().poll(context).is_ready());
        if despawn.is_some() { Poll::Pending } else { Poll::Ready(()) }
    }

    async fn next(&self) -> Result<u32, Stopped> {
        let early = self.early.borrow_mut().pop_front();
        let value = if let Some(value) = early { value } else { self.next_signal().await? };
        EARLY.with_borrow_mut(|early| {
            early.iter_mut().for_each(|it| it.read_from.push(self.entity))
        });
        Ok(value)
    }

    #[expect(clippy::await_holding_refcell_ref, reason = "the script reads one value at a time")]
    async fn next_signal(&self) -> Result<u32, Stopped> {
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
