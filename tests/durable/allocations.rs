//! Warm durable loops allocate nothing. The counter is per thread.

use std::{cell::Cell, ops::ControlFlow::Break};

use hecs::Entity;
use hecs_wait::{IfRunning, Sweep, all, durable::Event, race};

use crate::support::{Ctx, Game};

const HIT: Event<[u64; 8]> = Event::new("hit");

thread_local!(static PASSES: Cell<usize> = const { Cell::new(0) });

async fn child(cx: Ctx, large: [u64; 8]) -> [u64; 8] {
    cx.next_frame().await;
    large
}

async fn hear(cx: Ctx, (): ()) {
    cx.listen_global(Event::<u32>::new("early")).next().await.unwrap();
}

async fn pass(cx: Ctx, kind: u8, me: Entity) {
    let large = cx.with(|_| [u64::MAX; 8]);
    match kind {
        0 => cx.seconds(cx.with_owner(|_: &u32| 0.03)).await,
        1 => _ = race(cx.until(|_| false), cx.timeout(0.05, cx.frames(9))).await,
        2 => {
            cx.repeat_until(large, async |cx, _| {
                cx.next_frame().await;
                Break(())
            })
            .await
        }
        3 => {
            _ = all(
                cx.start(child, large),
                cx.start_in(me, "slot", IfRunning::Replace, child, large),
            )
            .await
        }
        4 => {
            let hits = cx.listen(me, HIT);
            cx.next_frame().await;
            (0..3).for_each(|_| cx.emit(me, HIT, large));
            hits.next().await.unwrap();
        }
        5 => {
            _ = all(cx.tween_to(me, 0.05, |it: &mut f32| it, 1.0), cx.tween(0.03, |_, _| {})).await
        }
        6 => {
            let _defer = cx.defer(|_| {});
            cx.scale_time_on(me, 0.5).lasting(0.03).await;
        }
        7 => {
            let child = cx.start(hear, ());
            cx.emit_global(Event::new("early"), 1_u32);
            cx.next_frame().await;
            child.await.unwrap();
        }
        _ => cx.despawned(cx.spawn_for((), 0.03)).await,
    }
    cx.with(|_| PASSES.set(PASSES.get() + 1));
}

async fn body(cx: Ctx, (kind, me): (u8, Entity)) {
    let own = cx.listen(me, Event::<u32>::new("own"));
    cx.forever(0_u32, async |cx, passes| {
        cx.emit(me, Event::new("own"), *passes);
        pass(cx, kind, me).await;
        *passes = own.next().await.unwrap() + 1;
    })
    .await;
}

#[test]
fn warm_durable_loops_allocate_nothing_even_after_a_checkpoint() {
    for kind in 0..9 {
        let mut game = Game::with(body);
        game.scheduler.set_sweep(Sweep::Serial);
        game.durable().register("child", 1, child);
        game.durable().register("hear", 1, hear);
        for _ in 0..20 {
            let me = game.state.world.spawn((0_u32, 0.0_f32));
            game.durable().queue_on(me, body, (kind, me));
        }
        (0..300).for_each(|_| game.tick(0.01));
        let _checkpoint = game.checkpoint();
        PASSES.set(0);
        let heap = allocation_counter::measure(|| (0..200).for_each(|_| game.tick(0.01)));
        assert!(PASSES.get() > 200, "kind {kind} hardly ran");
        assert_eq!(heap.count_total, 0, "kind {kind}");
    }
}
