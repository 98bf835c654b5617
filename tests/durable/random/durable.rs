//! The script on durable calls.

#[path = "script.rs"]
mod script;

use std::ops::ControlFlow;

use hecs::Entity;
use hecs_wait::{
    Commands,
    durable::{self, Child, Data, Event, Listener, Wait},
};
use script::{Script, body};

use super::{
    game::{Game, Stats},
    player::{Calls, Place},
};

type Ctx = durable::Ctx<Game>;

const HIT: Event<u32> = Event::new("hit");

pub const CALLS: Calls = Calls {
    register: |scheduler| scheduler.durable().register("script", 1, body),
    queue: |scheduler, place, seed| {
        let (durable, script) = (scheduler.durable(), (seed, 3));
        match place {
            Place::Default | Place::Detached => durable.queue(body, script),
            Place::On(owner) => durable.queue_on(owner, body, script),
            Place::In(owner, slot, rule) => durable.queue_in(owner, slot, rule, body, script),
        };
    },
    emit: |game, entity, value| emit_with(&game.commands, entity, value),
};

fn start(cx: Ctx, place: Place, script: Script) -> Child<u16> {
    match place {
        Place::Default => cx.start(body, script),
        Place::Detached => cx.start_detached(body, script),
        Place::On(owner) => cx.start_on(owner, body, script),
        Place::In(owner, slot, rule) => cx.start_in(owner, slot, rule, body, script),
    }
}

fn with_commands(cx: Ctx, act: impl Fn(&mut Game, &Commands<Game>) + Sync) {
    cx.with_commands(act);
}

async fn forever<T: Data>(cx: Ctx, state: T, pass: impl AsyncFn(Ctx, &mut T) + Sync) {
    cx.forever(state, pass).await;
}

async fn repeat_until<T: Data, R: Data>(
    cx: Ctx,
    state: T,
    pass: impl AsyncFn(Ctx, &mut T) -> ControlFlow<R> + Sync,
) -> R {
    cx.repeat_until(state, pass).await
}

fn spawn(cx: Ctx, stats: Stats, script: Script) -> Entity {
    cx.spawn((stats,), body, script)
}

fn listen(cx: Ctx, entity: Option<Entity>) -> Listener<u32> {
    entity.map_or_else(|| cx.listen_global(HIT), |entity| cx.listen(entity, HIT))
}

fn emit(cx: Ctx, entity: Option<Entity>, value: u32) {
    entity.map_or_else(|| cx.emit_global(HIT, value), |entity| cx.emit(entity, HIT, value));
}

fn emit_with(commands: &Commands<Game>, entity: Option<Entity>, value: u32) {
    match entity {
        Some(entity) => commands.durable().emit(entity, HIT, value),
        None => commands.durable().emit_global(HIT, value),
    }
}

fn defer_emit(cx: Ctx, entity: Option<Entity>, value: u32) -> durable::Defer {
    cx.defer_with_commands(move |_, commands| emit_with(commands, entity, value))
}
