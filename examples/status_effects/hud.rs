//! What the player sees. It keeps no time of its own.

use hecs::{Entity, World};
use hecs_wait::{Commands, Timer};

use crate::{Game, effects::*};

pub fn line(world: &World, commands: &Commands<Game>, hero: Entity) -> String {
    let Ok(hero) = world.entity(hero) else { return String::new() };
    let mut parts = Vec::from_iter(hero.get::<&Health>().map(|it| format!("health {}", it.0)));
    if let Some(recharge) = hero.get::<&Timer<Recharge>>() {
        parts.push(format!("dashes {}", CHARGES - repeats(commands, &recharge)));
        let next = commands.remaining(&recharge).as_secs_f64();
        parts.extend((!commands.is_finished(&recharge)).then(|| format!("next in {next:.2}")));
    }
    if let Some(wounds) = hero.get::<&Wounds>() {
        parts.extend(wounds.0.iter().filter_map(|wound| icon(commands, "bleed", wound)));
    }
    parts.extend(hero.get::<&Timer<Venom>>().and_then(|it| icon(commands, "venom", &it)));
    parts.extend(hero.get::<&Timer<Burn>>().and_then(|it| icon(commands, "burn", &it)));
    parts.extend(hero.get::<&Timer<Stun>>().and_then(|it| icon(commands, "stun", &it)));
    parts.extend(hero.get::<&Timer<Haste>>().and_then(|it| icon(commands, "haste", &it)));
    format!("[{}]", parts.join(" | "))
}

/// An effect's name with the time until its last expiry, unless it is over.
fn icon<K>(commands: &Commands<Game>, name: &str, timer: &Timer<K>) -> Option<String> {
    let later_periods = repeats(commands, timer).checked_sub(1)?;
    let left = commands.remaining(timer) + commands.timer_span(timer) * later_periods;
    Some(format!("{name} {:.2}", left.as_secs_f64()))
}
