//! D2 and D5: what a load keeps, besides the course of the game.

use std::{cell::Cell, rc::Rc};

use hecs::Entity;
use hecs_wait::{all, all_list, durable::Event, inspect::WaitKind, race};

use crate::support::{Ctx, Game, say};

#[test]
fn d5_a_running_tween_keeps_its_timing_and_start_through_a_patch() {
    thread_local!(static PATCH: Cell<u8> = const { Cell::new(0) });

    async fn rise(cx: Ctx, lift: Entity) {
        let tween = |span| cx.tween_to(lift, span, |it: &mut f32| it, 8.0).starting_at(0.0);
        let tween = match PATCH.get() {
            0 => tween(4.0),
            1 => tween(2.0),
            2 => tween(8.0),
            3 => tween(0.0),
            4 => tween(4.0).repeat(0),
            5 => tween(1.0).yoyo().endless().repeat_delay(0.5).delay(2.0),
            _ => tween(4.0).starting_at(7.0),
        };
        tween.await.unwrap();
    }

    for patch in 0..7 {
        PATCH.set(0);
        let mut game = Game::with(rise);
        let lift = game.state.world.spawn((0.0_f32,));
        game.durable().queue(rise, lift);
        game.tick(1.0);
        PATCH.set(patch);
        game.load(&game.save()).unwrap();
        let heights = [(); 4].map(|()| {
            game.tick(1.0);
            game.rebuild();
            *game.state.world.get::<&f32>(lift).unwrap()
        });
        assert_eq!(
            (heights, game.scheduler.stats().sequences),
            ([4.0, 6.0, 8.0, 8.0], 0),
            "{patch}"
        );
    }
}

#[test]
fn d2_the_inspector_shows_the_same_waits_after_a_load_or_a_restore() {
    const HIT: Event<()> = Event::new("hit");

    async fn sleep(cx: Ctx, (): ()) {
        cx.seconds(9.0).await;
    }

    async fn body(cx: Ctx, (kind, hero): (u8, Entity)) {
        let (hits, mut child) = (cx.listen(hero, HIT), cx.start(sleep, ()));
        race(&mut child, cx.next_frame()).await;
        cx.next_frame().await;
        match kind {
            0 => _ = child.await,
            1 => _ = cx.listen_global(HIT).next().await,
            2 => _ = all(hits.next(), child).await,
            3 => _ = all_list([child]).await,
            4 => cx.forever((), async |_, ()| _ = hits.next().await).await,
            5 => _ = cx.tween_to(hero, 9.0, |it: &mut f32| it, 1.0).await,
            6 => cx.forever((), async |cx, ()| _ = race(hits.next(), cx.next_frame()).await).await,
            _ => _ = cx.timeout(9.0, cx.despawned(hero)).await,
        }
    }

    let waits = |game: &Game| {
        let waits = game.scheduler.inspect().sequences.into_iter().flat_map(|it| it.waits);
        Vec::from_iter(waits.map(|it| (it.kind, it.location, it.remaining)))
    };
    for kind in 0..8 {
        let mut game = Game::with(body);
        game.durable().register("sleep", 1, sleep);
        let hero = game.state.world.spawn((0.0_f32,));
        game.durable().queue(body, (kind, hero));
        (0..4).for_each(|_| game.tick(0.1));
        let (before, checkpoint) = (waits(&game), game.checkpoint());
        assert!(before.iter().all(|it| it.0 != WaitKind::Foreign));
        game.load(&game.save()).unwrap();
        assert_eq!(waits(&game), before, "kind {kind}, loaded");
        game.restore(&checkpoint);
        assert_eq!(waits(&game), before, "kind {kind}, restored");
    }
}

#[test]
fn d2_a_tween_that_has_panicked_still_ends_its_sequence_after_a_load_or_a_restore() {
    async fn body(cx: Ctx, (): ()) {
        let mut tween = cx.tween(2.0, |_, progress| assert!(progress < 0.4)).into_future();
        race(&mut tween, cx.seconds(0.1)).await;
        cx.seconds(1.0).await;
        tween.await;
        say(cx, "went on");
    }

    let interruptions: [fn(&mut Game); 3] = [
        |_| {},
        |game| {
            let checkpoint = game.checkpoint();
            game.restore(&checkpoint);
        },
        |game| game.load(&game.save()).unwrap(),
    ];
    // A load also reports the panic of the game that it replaces.
    for (interrupt, reports) in interruptions.into_iter().zip([1, 1, 2]) {
        let (mut game, panics) = (Game::running(body, ()), Rc::new(Cell::new(0)));
        let count = Rc::clone(&panics);
        game.scheduler.set_panic_hook(move |_| count.set(count.get() + 1));
        (0..2).for_each(|_| game.tick(0.5));
        interrupt(&mut game);
        game.tick(9.0);
        assert_eq!(
            (game.log().len(), panics.get(), game.scheduler.stats().sequences),
            (0, reports, 0)
        );
    }
}
