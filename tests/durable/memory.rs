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

async fn nothing(_: Ctx, (): ()) {}

/// Has `count` sequences with children, slots, listeners, guards and timers come and go.
fn pass_peak(game: &mut Game, count: usize, owner: Entity) {
    let brief = async |cx: Ctx, (me, number): (Entity, usize)| {
        let _held = (cx.listen(me, Event::<u8>::new("hit")), cx.scale_time_on(me, 1.0));
        let _ = cx.start_in(me, number.to_string(), IfRunning::Replace, child, 0.01).await;
    };
    game.durable().register("brief", 1, brief);
    let timers = Vec::from_iter((0..count).map(|_| game.scheduler.timer::<()>(owner, 9.0)));
    (0..count).for_each(|number| _ = game.durable().queue(brief, (owner, number)));
    game.tick(0.0);
    // These take the highest places in their tables, and outlive the peak.
    let straggler = game.spawn();
    game.state.world.insert_one(straggler, game.scheduler.timer::<()>(straggler, 9.0)).unwrap();
    game.durable().queue_on(straggler, parent, straggler);
    drop(timers);
    game.tick(0.02);
}

#[test]
fn d3_a_checkpoint_follows_what_is_alive_and_not_the_peak() {
    let size = |game: &mut Game| {
        game.checkpoint();
        game.tick(0.2);
        measure(|| drop(game.checkpoint())).bytes_total
    };
    let (mut game, mut calm) = (busy_game(50), busy_game(50));
    let owner = game.spawn();
    pass_peak(&mut game, 20_000, owner);
    let expected = size(&mut calm);
    assert!(size(&mut game) < 2 * expected, "{} against {expected}", size(&mut game));
    game.scheduler.shrink_to_fit();
    assert!(size(&mut game) < 2 * expected, "{} against {expected}", size(&mut game));
}

#[test]
fn d3_checkpoints_from_before_and_after_a_peak_are_restored_in_any_order() {
    let (mut game, mut random) = (busy_game(20), fastrand::Rng::with_seed(1));
    game.durable().register("nothing", 1, nothing);
    let owner = game.spawn();
    let mut history = Vec::new();
    for _ in 0..60 {
        match random.u8(..6) {
            0 => pass_peak(&mut game, random.usize(300..900), owner),
            1 => (0..random.u16(..700)).for_each(|_| _ = game.durable().queue(nothing, ())),
            2 => game.scheduler.shrink_to_fit(),
            _ => game.tick(0.07),
        }
        let checkpoint = game.checkpoint();
        game.tick(0.11);
        history.push((checkpoint, game.checkpoint().checksum()));

        let (checkpoint, later) = random.choice(&history).unwrap();
        game.restore(checkpoint);
        assert_eq!(game.checkpoint().checksum(), checkpoint.checksum());
        game.tick(0.11);
        assert_eq!(game.checkpoint().checksum(), *later);
    }
}

#[test]
fn d3_copies_of_a_large_journal_are_not_kept_for_the_sake_of_small_ones() {
    let hoarder = async |cx: Ctx, (): ()| {
        cx.forever(vec![0_u8; 20_000], async |cx, _| cx.next_frame().await).await;
    };
    let mut game = Game::running(hoarder, ());
    game.durable().register("child", 1, child);
    let heap = measure(|| {
        for _ in 0..200 {
            game.durable().queue(child, 100.0);
            game.tick(0.01);
            game.checkpoint();
        }
    });
    assert!(heap.bytes_current < 1_000_000, "{} bytes", heap.bytes_current);
}
