//! Each effect is a timer, and has no other state. What an expiry does is in its handler, which
//! runs at the timer's own moment, so no poison loses or gains a tick to the frame rate.

use std::time::Duration;

use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, TimeScale, Timer};

use crate::{Game, hud};

const POISON_PERIOD: f64 = 1.0;
const POISON_TICKS: u32 = 3;
const STUN: f64 = 2.0;
const HASTE: f64 = 2.0;
const RECHARGE: f64 = 4.0;
const COOLDOWN_CUT: Duration = Duration::from_secs(2);
pub const CHARGES: u32 = 2;

/// A poison that stacks: each wound has its own timer.
pub struct Bleed;
#[derive(Default)]
pub struct Wounds(pub Vec<Timer<Bleed>>);
/// A poison that a new dose refreshes.
pub struct Venom;
/// A poison that a new dose extends.
pub struct Burn;
pub struct Stun;
pub struct Haste;
/// Falls due once for each charge of the dash that is missing.
pub struct Recharge;
pub struct Health(pub i32);

/// What the input and combat systems would report.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Bleed,
    Venom,
    Burn,
    Cleanse,
    Stun,
    Haste,
    Dash,
    CutCooldown,
    Hud,
}

pub fn spawn_hero(world: &mut World, commands: &Commands<Game>) -> Entity {
    let hero = world.spawn((Health(30), Wounds::default()));
    let timers = (
        idle::<Venom>(commands, hero, POISON_PERIOD),
        idle::<Burn>(commands, hero, POISON_PERIOD),
        idle::<Recharge>(commands, hero, RECHARGE),
    );
    world.insert(hero, timers).expect("the hero was just spawned");
    hero
}

/// A timer that is finished until it is given some repeats.
fn idle<K: 'static>(commands: &Commands<Game>, hero: Entity, period: f64) -> Timer<K> {
    let timer = commands.repeating(hero, period);
    commands.set_repeats(&timer, 0);
    timer
}

pub fn add_handlers(commands: &Commands<Game>) {
    commands.on_expiry::<Bleed>(|game, commands, hero| hurt(game, commands, hero, "bleeding"));
    commands.on_expiry::<Venom>(|game, commands, hero| hurt(game, commands, hero, "venom"));
    commands.on_expiry::<Burn>(|game, commands, hero| hurt(game, commands, hero, "fire"));
    commands.on_expiry::<Stun>(|game, commands, hero| end::<Stun>(game, commands, hero, "stun"));
    commands.on_expiry::<Haste>(|game, commands, hero| end::<Haste>(game, commands, hero, "haste"));
    commands.on_expiry::<Recharge>(|game, commands, _| game.say(commands, "a charge is back"));
}

fn hurt(game: &mut Game, commands: &Commands<Game>, hero: Entity, cause: &str) {
    let Ok(Health(health)) = game.world.query_one_mut::<&mut Health>(hero) else { return };
    *health -= 2;
    let left = *health;
    game.say(commands, format!("{cause}: {left}"));
    if left <= 0 {
        // All of the hero's timers end here, even those that are due later in this frame.
        game.world.despawn(hero).ok();
        game.say(commands, "the hero dies");
    }
}

fn end<K: 'static>(game: &mut Game, commands: &Commands<Game>, hero: Entity, name: &str) {
    game.world.remove_one::<Timer<K>>(hero).ok();
    update_speed(&mut game.world, hero);
    game.say(commands, format!("the {name} ends"));
}

/// The hero's clock drives its poisons and its recharge. A new speed counts from the next frame.
fn update_speed(world: &mut World, hero: Entity) {
    let is_hasted = world.satisfies::<&Timer<Haste>>(hero);
    let speed = if is_hasted { 2.0 } else { 1.0 };
    let is_stunned = world.satisfies::<&Timer<Stun>>(hero);
    world.insert_one(hero, TimeScale(if is_stunned { 0.0 } else { speed })).ok();
}

/// An effect on the hero's speed runs on game time. On the hero's own, a stun would never end.
fn change_speed<K: 'static>(world: &mut World, commands: &Commands<Game>, hero: Entity, span: f64) {
    let timer = commands.timer::<K>(hero, span);
    commands.set_timer_clock(&timer, Clock::Game);
    world.insert_one(hero, timer).ok();
    update_speed(world, hero);
}

pub fn repeats<K>(commands: &Commands<Game>, timer: &Timer<K>) -> u32 {
    commands.repeats_left(timer).expect("no effect is endless")
}

pub fn handle(game: &mut Game, commands: &Commands<Game>, event: Event) {
    let (world, hero) = (&mut game.world, game.hero);
    let timers =
        world.query_one_mut::<(&mut Wounds, &Timer<Venom>, &Timer<Burn>, &Timer<Recharge>)>(hero);
    let Ok((Wounds(wounds), venom, burn, recharge)) = timers else { return };
    match event {
        Event::Bleed => {
            let wound = commands.repeating(hero, POISON_PERIOD);
            commands.set_repeats(&wound, POISON_TICKS);
            wounds.retain(|wound| !commands.is_finished(wound));
            wounds.push(wound);
        }
        // A running timer keeps its beat, so a quick second dose does not put the next tick off.
        Event::Venom => commands.set_repeats(venom, POISON_TICKS),
        Event::Burn => commands.set_repeats(burn, repeats(commands, burn) + POISON_TICKS),
        Event::Cleanse => {
            wounds.clear();
            commands.set_repeats(venom, 0);
            commands.set_repeats(burn, 0);
        }
        Event::Stun => change_speed::<Stun>(world, commands, hero, STUN),
        Event::Haste => change_speed::<Haste>(world, commands, hero, HASTE),
        Event::Dash => match repeats(commands, recharge) {
            CHARGES => return game.say(commands, "no charge left"),
            missing => commands.set_repeats(recharge, missing + 1),
        },
        // `set_remaining` would start a finished timer again.
        Event::CutCooldown if commands.is_finished(recharge) => {}
        Event::CutCooldown => {
            let left = commands.remaining(recharge).saturating_sub(COOLDOWN_CUT);
            commands.set_remaining(recharge, left);
        }
        Event::Hud => {
            let line = hud::line(world, commands, hero);
            return game.say(commands, line);
        }
    }
    game.say(commands, format!("> {event:?}"));
}
