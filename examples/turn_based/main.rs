//! A battle that asks the player for a skill and a target. The menus nest as the calls do, so
//! "back" is a return.
//!
//! ```text
//! cargo run --example turn_based
//! ```

#[cfg(test)]
mod tests;

use std::fmt::Display;

use hecs::{Entity, World};
use hecs_wait::{Clock, Commands, Ctx, GameState, Promise, Scheduler};

const ANIMATION: f64 = 0.25;

async fn battle(cx: Ctx<Game>, hero: Entity) {
    loop {
        let (skill, target) = choose_action(cx).await;
        strike(cx, hero, skill, target).await;

        let monsters = cx.with(Game::monsters);
        if monsters.is_empty() {
            return cx.with(|game| game.say("victory"));
        }
        for (_, monster) in monsters {
            strike(cx, monster, BITE, hero).await;
            if !cx.with(|game| game.world.contains(hero)) {
                return cx.with(|game| game.say("defeat"));
            }
        }
    }
}

async fn choose_action(cx: Ctx<Game>) -> (Skill, Entity) {
    loop {
        let action = match ask(cx, &[("attack", Kind::Attack), ("magic", Kind::Magic)]).await {
            Some(Kind::Attack) => choose_target(cx, SWORD).await,
            Some(Kind::Magic) => choose_spell(cx).await,
            None => None,
        };
        if let Some(action) = action {
            return action;
        }
    }
}

async fn choose_spell(cx: Ctx<Game>) -> Option<(Skill, Entity)> {
    loop {
        let spell = ask(cx, &[FIRE, SPARK].map(|spell| (spell.name, spell))).await?;
        if let Some(action) = choose_target(cx, spell).await {
            return Some(action);
        }
    }
}

async fn choose_target(cx: Ctx<Game>, skill: Skill) -> Option<(Skill, Entity)> {
    Some((skill, ask(cx, &cx.with(Game::monsters)).await?))
}

/// Shows a menu until the player picks an entry, or goes back with `None`.
async fn ask<T: Copy>(cx: Ctx<Game>, entries: &[(&'static str, T)]) -> Option<T> {
    let picked = cx.with(|game| game.open(entries.iter().map(|entry| entry.0).collect()).wait());
    let _close = cx.defer(|game| game.menu = None);
    Some(entries[picked.await.ok()?].1)
}

async fn strike(cx: Ctx<Game>, attacker: Entity, skill: Skill, target: Entity) {
    cx.seconds(ANIMATION).await;
    cx.with(|game| game.resolve(attacker, skill, target));
}

#[derive(Clone, Copy)]
enum Kind {
    Attack,
    Magic,
}

#[derive(Clone, Copy)]
struct Skill {
    name: &'static str,
    damage: u32,
}

const SWORD: Skill = Skill { name: "sword", damage: 4 };
const FIRE: Skill = Skill { name: "fire", damage: 8 };
const SPARK: Skill = Skill { name: "spark", damage: 1 };
const BITE: Skill = Skill { name: "bite", damage: 3 };

struct Fighter {
    name: &'static str,
    health: u32,
}

struct Monster;

struct Menu {
    labels: Vec<&'static str>,
    picked: Promise<usize>,
}

struct Game {
    world: World,
    commands: Commands<Self>,
    menu: Option<Menu>,
    timeline: Vec<String>,
}

impl GameState for Game {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Game {
    fn open(&mut self, labels: Vec<&'static str>) -> &Promise<usize> {
        self.say(format!("[{}]", labels.join(" | ")));
        &self.menu.insert(Menu { labels, picked: Promise::new() }).picked
    }

    /// What the UI calls. "back" drops the menu, which closes its promise.
    fn press(&mut self, button: &str) {
        let Some(menu) = &self.menu else { return };
        match menu.labels.iter().position(|&label| label == button) {
            Some(index) => _ = menu.picked.set(index),
            None if button == "back" => self.menu = None,
            None => return,
        }
        self.say(format!("> {button}"));
    }

    fn monsters(&mut self) -> Vec<(&'static str, Entity)> {
        let monsters = self.world.query_mut::<(Entity, &Fighter)>().with::<&Monster>();
        monsters.into_iter().map(|(entity, fighter)| (fighter.name, entity)).collect()
    }

    fn resolve(&mut self, attacker: Entity, skill: Skill, target: Entity) {
        let fighters = self.world.query_disjoint_mut::<&mut Fighter, 2>([attacker, target]);
        let [Ok(attacker), Ok(victim)] = fighters else { return };
        victim.health = victim.health.saturating_sub(skill.damage);
        let Fighter { name, health } = *victim;
        let text = format!("{}'s {}: {name} has {health} left", attacker.name, skill.name);
        self.say(text);
        if health == 0 {
            self.world.despawn(target).ok();
        }
    }

    fn say(&mut self, text: impl Display) {
        let now = self.commands.elapsed(Clock::Game).as_secs_f64();
        self.timeline.push(format!("{now:.2} {text}"));
    }
}

/// Plays a battle in which the player presses one button a second.
fn play(buttons: &'static [&str], hz: u32) -> (Scheduler<Game>, Game) {
    let (mut scheduler, mut world) = (Scheduler::new(), World::new());
    let hero = world.spawn((Fighter { name: "hero", health: 9 },));
    world.spawn((Fighter { name: "bat", health: 4 }, Monster));
    world.spawn((Fighter { name: "ogre", health: 8 }, Monster));
    let mut game = Game { world, commands: scheduler.commands(), menu: None, timeline: Vec::new() };

    scheduler.start(&mut game, move |cx| battle(cx, hero));
    scheduler.start(&mut game, async move |cx| {
        for button in buttons {
            cx.seconds(1.0).await;
            cx.with(|game| game.press(button));
        }
    });
    for _ in 0..(buttons.len() as u32 + 1) * hz {
        scheduler.tick(&mut game, 1.0 / f64::from(hz));
    }
    (scheduler, game)
}

fn main() {
    let buttons = &["magic", "spark", "back", "back", "attack", "bat", "magic", "fire", "ogre"];
    println!("{}", play(buttons, 60).1.timeline.join("\n"));
}
