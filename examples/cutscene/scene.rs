//! The script, which knows nothing of skipping.
//!
//! It ends the same at any frame rate because it waits only for time, and lets every tween reach an
//! end. A tween that is cancelled would leave the value of whichever frame came last.

use std::f32::consts::PI;

use glam::Quat;
use hecs::{Entity, World};
use hecs_wait::{Ctx, Stopped, all, ease};

const TOLL: u32 = 15;
const SECONDS_A_LETTER: f64 = 0.04;

#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub letter: char,
    pub x: f32,
    pub hop: f32,
    pub facing: Quat,
    pub gold: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub open: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Speech {
    line: &'static str,
    letters: usize,
}

impl Speech {
    pub fn shown(&self) -> String {
        self.line.chars().take(self.letters).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Cast {
    pub hero: Entity,
    pub dog: Entity,
    pub guard: Entity,
    pub gate: Entity,
}

impl Cast {
    pub fn spawn(world: &mut World) -> Self {
        let actor =
            |letter, x, gold| (Actor { letter, x, hop: 0.0, facing: Quat::IDENTITY, gold },);
        Self {
            hero: world.spawn(actor('H', 2.0, 40)),
            dog: world.spawn(actor('D', 0.0, 0)),
            guard: world.spawn(actor('G', 17.0, 0)),
            gate: world.spawn((Gate { open: 0.0 },)),
        }
    }
}

pub async fn at_the_gate(cx: Ctx, Cast { hero, dog, guard, gate }: Cast) -> Result<(), Stopped> {
    let (hero_came, dog_came) = all(walk(cx, hero, 14.0, 1.5), walk(cx, dog, 12.0, 1.8)).await;
    hero_came.and(dog_came)?;

    let hops = cx.tween_to(dog, 0.15, |dog: &mut Actor| &mut dog.hop, 1.0).ease(ease::quad_out);
    let hops = hops.yoyo().endless().repeat_delay(0.4).start();
    let about_face = Quat::from_rotation_y(PI);
    cx.tween_with(guard, 0.3, |it: &mut Actor| &mut it.facing, about_face, Quat::slerp).await?;
    say(cx, guard, "Halt! Ten gold, and five for the dog.").await?;
    say(cx, hero, "He can hear you, you know.").await?;
    hops.finish();

    cx.with(|world| {
        let [hero, guard] = world.query_disjoint_mut::<&mut Actor, 2>([hero, guard]);
        if let (Ok(hero), Ok(guard)) = (hero, guard) {
            (hero.gold, guard.gold) = (hero.gold - TOLL, guard.gold + TOLL);
        }
    });
    cx.tween_to(gate, 1.0, |gate: &mut Gate| &mut gate.open, 1.0).ease(ease::sine_in).await?;
    let (dog_left, hero_left) = all(walk(cx, dog, 23.0, 0.8), walk(cx, hero, 22.0, 1.2)).await;
    dog_left.and(hero_left)
}

async fn walk(cx: Ctx, actor: Entity, to: f32, seconds: f64) -> Result<(), Stopped> {
    cx.tween_to(actor, seconds, |actor: &mut Actor| &mut actor.x, to).ease(ease::sine_in_out).await
}

/// Types a line out, and leaves it up for long enough to be read.
async fn say(cx: Ctx, actor: Entity, line: &'static str) -> Result<(), Stopped> {
    cx.with(|world| world.insert_one(actor, Speech { line, letters: 0 }).ok());
    let _hush = cx.defer(move |world| drop(world.remove_one::<Speech>(actor)));

    let letters = line.chars().count();
    let seconds = letters as f64 * SECONDS_A_LETTER;
    let share = |_, all, progress| (all as f32 * progress) as usize;
    cx.tween_with(actor, seconds, |it: &mut Speech| &mut it.letters, letters, share).await?;
    cx.seconds(0.8).await;
    Ok(())
}
