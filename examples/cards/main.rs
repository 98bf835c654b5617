//! A card game's action queue. Playing a card queues its effects, a reaction jumps to the front,
//! and each action awaits its animation, however fast the player clicks.
//!
//! ```text
//! cargo run --example cards
//! ```

#[cfg(test)]
mod tests;

use hecs::{Entity, World};
use hecs_wait::{ActionQueue, Ctx, GameState, Scheduler, Stopped, ease};

#[derive(Clone, Copy)]
enum Card {
    Strike,
    TwinStrike,
}

#[derive(Clone, Copy)]
struct Fighter {
    name: &'static str,
    health: u32,
    thorns: u32,
}

#[derive(Debug, PartialEq)]
struct Sprite {
    lunge: f32,
    flash: f32,
    opacity: f32,
}

/// A system: it only queues, so it returns at once.
fn play(game: &Game, card: Card, target: Entity) {
    let hits: &[u32] = match card {
        Card::Strike => &[6],
        Card::TwinStrike => &[4, 4],
    };
    let hero = game.hero;
    for &amount in hits {
        game.actions.push(move |cx| attack(cx, hero, target, amount));
    }
}

async fn attack(cx: Ctx<Game>, from: Entity, to: Entity, amount: u32) -> Result<(), Stopped> {
    let (attacker, victim) = (fighter(cx, from)?, fighter(cx, to)?);
    say(cx, format!("{} attacks {}", attacker.name, victim.name));
    cx.tween_to(from, 0.15, |it: &mut Sprite| &mut it.lunge, 1.0)
        .ease(ease::back_in)
        .yoyo()
        .await?;

    if victim.thorns > 0 {
        cx.with(|game| game.actions.push_front(move |cx| thorns(cx, from, victim.thorns)));
    }
    hurt(cx, to, amount).await
}

async fn thorns(cx: Ctx<Game>, attacker: Entity, amount: u32) -> Result<(), Stopped> {
    say(cx, format!("thorns prick {}", fighter(cx, attacker)?.name));
    hurt(cx, attacker, amount).await
}

/// Part of the action that awaits it, so nothing comes between a blow and a death.
async fn hurt(cx: Ctx<Game>, victim: Entity, amount: u32) -> Result<(), Stopped> {
    let Fighter { name, health, .. } = cx.with(|game| {
        let fighter = game.fighter(victim)?;
        fighter.health = fighter.health.saturating_sub(amount);
        Ok(*fighter)
    })?;
    say(cx, format!("{name} takes {amount} and has {health} left"));
    cx.tween_to(victim, 0.1, |it: &mut Sprite| &mut it.flash, 1.0).yoyo().await?;

    if health == 0 {
        say(cx, format!("{name} dies"));
        cx.tween_to(victim, 0.5, |it: &mut Sprite| &mut it.opacity, 0.0).await?;
        cx.with(|game| {
            game.world.despawn(victim).ok();
            if victim == game.hero {
                game.actions.clear();
            }
        });
    }
    Ok(())
}

async fn end_turn(cx: Ctx<Game>) {
    cx.with(|game| game.actions.idle()).await;
    say(cx, "the turn ends".into());
}

/// An action whose fighter is dead by its turn fizzles, through `?`.
fn fighter(cx: Ctx<Game>, entity: Entity) -> Result<Fighter, Stopped> {
    cx.with(|game| game.fighter(entity).copied())
}

struct Game {
    world: World,
    actions: ActionQueue<Game>,
    hero: Entity,
    timeline: Vec<String>,
}

impl Game {
    fn new(scheduler: &Scheduler<Self>, health: u32) -> Self {
        let mut world = World::new();
        let hero = spawn(&mut world, Fighter { name: "Hero", health, thorns: 0 });
        Self { world, actions: scheduler.action_queue(), hero, timeline: Vec::new() }
    }

    fn fighter(&mut self, entity: Entity) -> Result<&mut Fighter, Stopped> {
        self.world.query_one_mut::<&mut Fighter>(entity).or(Err(Stopped::Cancelled))
    }
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

fn spawn(world: &mut World, fighter: Fighter) -> Entity {
    world.spawn((fighter, Sprite { lunge: 0.0, flash: 0.0, opacity: 1.0 }))
}

fn say(cx: Ctx<Game>, event: String) {
    let now = cx.elapsed().as_secs_f64();
    cx.with(|game| game.timeline.push(format!("{now:.2} s  {event}")));
}

fn main() {
    let mut scheduler = Scheduler::new();
    let mut game = Game::new(&scheduler, 20);
    let cactus = spawn(&mut game.world, Fighter { name: "Cactus", health: 8, thorns: 3 });
    let slime = spawn(&mut game.world, Fighter { name: "Slime", health: 9, thorns: 0 });

    play(&game, Card::TwinStrike, cactus);
    play(&game, Card::Strike, slime);
    let turn = scheduler.start(&mut game, end_turn);

    while !turn.is_finished() {
        scheduler.tick(&mut game, 1.0 / 60.0);
        game.timeline.drain(..).for_each(|line| println!("{line}"));
    }
}
