//! Restores and loads keep memory flat, and a checkpoint's size follows what is alive.

use allocation_counter::measure;
use hecs::Entity;
use hecs_wait::{IfRunning, durable::Event, rollback::Components};

use crate::support::{Ctx, Game};

async fn parent(cx: Ctx, me: Entity) {
    cx.forever((), async |cx, ()| {
        let _held = (cx.listen(me, Event::<u8>::new("hit")), cx.scale_time_on(me, 1.0));
        cx.spawn_for((), 0.15);
        let child = cx.start_in(me, "child", IfRunning::Replace, child, 0.2);
        let _ = hecs_wait::all(child, cx.tween(0.1, |_, _| {})).await;
    })
    .await;
}

async fn child(cx: Ctx, seconds: f32) {
    cx.seconds(seconds).await;
}

fn busy_game(parents: usize) -> Game {
    let mut game = Game::with(parent);
    game.durable().register("child", 1, child);
    for _ in 0..parents {
        let entity = game.spawn();
        game.durable().queue_on(entity, parent, entity);
    }
    game.tick(0.05);
    game
}

#[test]
fn d3_a_soak_of_restores_and_loads_keeps_memory_flat() {
    let (mut game, components) = (busy_game(30), Components::new().with_saved::<u32>("number"));
    let save = game.scheduler.save_game(&mut game.state, &components).unwrap();
    let checkpoint = game.checkpoint();
    // Each kind of round runs many times in a row, since one could use up what another leaks.
    let mut rounds = |count| {
        for kind in 0..4 {
            for _ in 0..count {
                match kind % 2 {
                    0 => game.restore(&checkpoint),
                    _ => game.scheduler.load_game(&mut game.state, &components, &save).unwrap(),
                }
                if kind >= 2 {
                    game.tick(0.3);
                    game.checkpoint();
                }
            }
        }
    };
    rounds(10);
    let heap = measure(|| rounds(100));
    assert!(heap.bytes_current < 4096, "{} bytes more", heap.bytes_current);
}
