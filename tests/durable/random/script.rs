//! A random program, which is unfolded from its seed as it runs.

use std::{ops::ControlFlow, pin::Pin};

use fastrand::Rng;
use hecs_wait::{Clock, Either, TimeScale, all, all_list, ease, race, race_list};

use super::{Ctx, listen, repeat_until, start, with_commands};
use crate::random::{
    game::{Game, Pulse, Stats},
    player::{Place, change_timer, clock, factor, span},
};

/// A seed, and how deep its blocks may nest.
pub type Script = (u64, u8);

pub async fn body(cx: Ctx, script: Script) -> u16 {
    block(cx, script).await;
    script.0 as u16
}

fn note(cx: Ctx, who: u64, what: impl std::fmt::Display + Sync) {
    cx.with(|game| game.note(who, &what));
}

fn block(cx: Ctx, (seed, depth): Script) -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(async move {
        let mut random = Rng::with_seed(seed);
        for _ in 0..random.u8(1..=depth + 2) {
            // Half of the statements depend on what the sequence has read.
            let seed = random.u64(..) ^ if random.bool() { cx.with(Game::roll) } else { 0 };
            if depth > 0 && random.bool() {
                compound(cx, seed, depth - 1).await;
            } else {
                simple(cx, seed).await;
            }
        }
    })
}

async fn compound(cx: Ctx, me: u64, depth: u8) {
    let random = &mut Rng::with_seed(me);
    let [left, right] = [(); 2].map(|()| (random.u64(..), depth));
    let (span, actor) = (span(random), cx.with(Game::pick));
    let subject = Some(actor).filter(|_| random.u8(..3) > 0);
    match random.u8(..19) {
        0 => {
            let winner = race(block(cx, left), block(cx, right)).await;
            note(cx, me, if winner == Either::Left(()) { "race Left" } else { "race Right" });
        }
        1 => {
            all(block(cx, left), block(cx, right)).await;
            note(cx, me, "all");
        }
        2 => note(cx, me, format!("timeout {:?}", cx.timeout(span, block(cx, left)).await)),
        3 => {
            let passes = repeat_until(cx, 0_u64, async |cx, passes| {
                block(cx, (left.0 ^ *passes, depth)).await;
                *passes += 1;
                if *passes > me % 3 {
                    ControlFlow::Break(*passes)
                } else {
                    ControlFlow::Continue(())
                }
            });
            note(cx, me, format!("repeat_until {}", passes.await));
        }
        4 => {
            let endless = super::forever(cx, Vec::new(), async |cx, rolls: &mut Vec<u8>| {
                rolls.push(cx.with(Game::roll) as u8);
                all(block(cx, left), cx.seconds(0.02)).await;
                note(cx, me, format!("forever {rolls:?}"));
            });
            race(endless, all(block(cx, right), cx.seconds(0.1))).await;
        }
        5..8 => {
            let mut child = start(cx, Place::choose(random, actor), left);
            match random.u8(..5) {
                0 => return,
                1 => {
                    let _child = child.cancel_on_drop();
                    return block(cx, right).await;
                }
                2 => {
                    if let Either::Left(result) = race(&mut child, async {}).await {
                        return note(cx, me, format!("child {result:?}"));
                    }
                    child.cancel();
                }
                3 => block(cx, right).await,
                _ => {}
            }
            note(cx, me, format!("child {:?}", child.await));
        }
        8 | 9 => {
            let listener = listen(cx, subject);
            block(cx, left).await;
            repeat_until(cx, 0, async |cx, passes| {
                let next = cx.timeout(span * 2.0, listener.next()).await;
                note(cx, me, format!("next {next:?}"));
                *passes += 1;
                if *passes == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
            .await;
        }
        10 => {
            let defer = cx.defer(move |game| game.note(me, "defer"));
            block(cx, left).await;
            if random.u8(..4) == 0 {
                defer.dismiss();
            }
        }
        11 => {
            let _guard = cx.scale_time_on(actor, factor(random));
            cx.on(Clock::Real).timeout(0.2, block(cx, left)).await.ok();
        }
        12..15 => {
            let arms = (0..random.u64(..4)).map(|arm| async move {
                block(cx, (left.0 ^ arm, depth)).await;
                arm
            });
            match random.bool() {
                true => note(cx, me, format!("all_list {:?}", all_list(arms).await)),
                false => note(cx, me, format!("race_list {:?}", race_list(arms).await)),
            }
        }
        15 => {
            // These are made before the list, and woken from outside the sequence.
            let actors = [(); 3].map(|()| cx.with(Game::pick));
            let deaths = race_list(actors.map(|actor| cx.despawned(actor)));
            let children =
                all_list([left, right].map(|script| start(cx, Place::On(actor), script)));
            note(cx, me, format!("lists {:?}", cx.timeout(0.5, all(deaths, children)).await));
        }
        16 => {
            let child = start(cx, Place::choose(random, actor), left);
            repeat_until(cx, (), async |cx, ()| {
                cx.seconds(span).await;
                if cx.with(Game::roll) % 2 == 0 {
                    return ControlFlow::Continue(());
                }
                child.cancel();
                ControlFlow::Break(())
            })
            .await;
            note(cx, me, format!("cancelled in a pass {:?}", child.await));
        }
        17 => {
            let _tell = super::defer_emit(cx, subject, 1000);
            block(cx, left).await;
        }
        _ => {
            // These fall due, and play on, while the sequence awaits something else.
            let early = wait(cx, random);
            let mut tween = cx.tween(span, |game, at| game.rest.darkness = at).into_future();
            race(&mut tween, async {}).await;
            block(cx, left).await;
            early.await;
            note(cx, me, "early");
        }
    }
}

fn wait(cx: Ctx, random: &mut Rng) -> super::Wait {
    let (cx, count) = (cx.on(clock(random)), random.u32(..4));
    match random.u8(..7) {
        0 => cx.frames(count),
        1 => cx.next_frame(),
        2 => cx.game_frames(count),
        3 => cx.physics_frames(count),
        4 => cx.end_of_frame(),
        5 => cx.seconds_realtime(span(random)),
        _ => cx.seconds(span(random)),
    }
}

fn height(stats: &mut Stats) -> &mut f32 {
    &mut stats.height
}

async fn simple(cx: Ctx, me: u64) {
    let random = &mut Rng::with_seed(me);
    let (span, factor, actor) = (span(random), factor(random), cx.with(Game::pick));
    let outcome = match random.u8(..29) {
        0..5 => {
            cx.on(clock(random)).seconds(span).await;
            format!("seconds {:?} {} {:?}", cx.elapsed(), cx.dt(), cx.owner())
        }
        5..8 => format!("frames {:?}", wait(cx, random).await),
        8 | 9 => format!(
            "emit {:?}",
            super::emit(cx, Some(actor).filter(|_| random.u8(..3) > 0), me as u32 % 1000)
        ),
        10 | 11 => {
            let guard = match random.u8(..5) {
                0 => cx.pause(),
                1 => cx.scale_time(factor),
                _ => cx.scale_time_on(actor, factor),
            };
            match random.u32(..12) {
                frames @ 0..4 => format!("guard {:?}", guard.lasting_frames(frames).await),
                _ => format!("guard {:?}", guard.lasting(span).await),
            }
        }
        12 => {
            let tween = cx.tween(span, move |game, at| game.note(me, format_args!("tween {at}")));
            let tween = tween.delay(self::span(random)).on(clock(random));
            format!("{:?}", tween.repeat(random.u32(..3)).repeat_delay(0.02).await)
        }
        13 => format!("tween_to {:?}", cx.tween_to(actor, span, height, factor).await),
        14 => {
            let tween = cx.tween_to(actor, span, height, factor).ease(ease::quad_in).yoyo();
            let tween = if random.bool() { tween.starting_at(9.0) } else { tween.delay(0.03) };
            format!("endless {:?}", cx.timeout(0.2, tween.endless()).await)
        }
        15 => {
            let blend =
                |from: u32, to: u32, at: f32| (from as f32 * (1.0 - at) + to as f32 * at) as u32;
            let tween = cx.tween_with(actor, span, |it: &mut Stats| &mut it.health, 50, blend);
            format!("tween_with {:?}", tween.await)
        }
        16 => format!("until {:?}", cx.until(|game| game.roll() % 4 == 0).await),
        17 => {
            let found =
                cx.on(clock(random)).until_some(|game| Some(game.roll() % 9).filter(|&it| it < 3));
            format!("until_some {}", found.await)
        }
        18 => {
            let is_high = cx.until_owner(|stats: &Stats| stats.height > 0.2 || stats.health < 40);
            format!("until_owner {:?}", cx.timeout(span, is_high).await)
        }
        19 | 20 => format!("expiry {:?}", cx.timeout(0.3, cx.expiry::<Pulse>(actor)).await),
        21 => format!("despawned {:?}", cx.timeout(0.3, cx.despawned(actor)).await),
        22 => {
            let stats = Stats { health: 1, height: 0.0 };
            let spark = match random.bool() {
                true => cx.spawn_for((stats,), span + 0.1),
                false => cx.spawn_for((stats, TimeScale(factor + 0.5)), span),
            };
            cx.with(|game| game.rest.actors.push(spark));
            format!("spawn_for {spark:?}")
        }
        23 => {
            with_commands(cx, |game, commands| change_timer(&mut game.world, commands, actor, me));
            return;
        }
        24 => {
            let health = cx.try_with_owner(|stats: &mut Stats| {
                stats.health /= 2;
                stats.health
            });
            if health.is_some_and(|it| it < 20) && cx.with_owner(|it: &Stats| it.height) < 1.0 {
                cx.despawn_owner();
            }
            format!("owner {health:?}")
        }
        25 => format!("until_every {:?}", cx.until_every(span, |game| game.roll() % 3 == 0).await),
        26 => {
            let minion = super::spawn(cx, Stats { health: 30, height: 0.0 }, (me ^ 1, 0));
            cx.with(|game| game.rest.actors.push(minion));
            format!("spawn {minion:?}")
        }
        27 => {
            let listener = listen(cx, Some(actor).filter(|_| random.bool()));
            format!("listen {:?}", cx.timeout(span, listener.next()).await)
        }
        _ if random.u8(..3) == 0 => std::panic::resume_unwind(Box::new("on purpose")),
        _ => return,
    };
    note(cx, me, outcome);
}
