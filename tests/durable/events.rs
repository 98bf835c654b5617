//! D8: global events, events that are sent before a first run, and events from a defer.

use hecs::Entity;
use hecs_wait::durable::Event;

use crate::support::{Ctx, Game, say};

const PING: Event<u32> = Event::new("ping");

async fn hear(cx: Ctx, entity: Option<Entity>) {
    let pings = entity.map_or_else(|| cx.listen_global(PING), |entity| cx.listen(entity, PING));
    while let Ok(value) = pings.next().await {
        say(cx, value);
    }
    say(cx, "closed");
}

#[test]
fn d8_a_first_run_hears_what_was_sent_since_the_start_and_nothing_older() {
    for is_rebuilt in [false, true] {
        let mut game = Game::with(hear);
        let (entity, durable) = (game.spawn(), game.durable());
        durable.emit(entity, PING, 1);
        durable.queue_on(entity, hear, Some(entity));
        durable.emit(entity, PING, 2);
        durable.queue(hear, Some(entity));
        durable.emit(entity, PING, 3);
        durable.emit(entity, Event::new("other"), 4);
        if is_rebuilt {
            game.rebuild();
        }
        game.tick(0.1);
        assert_eq!(game.log(), ["2", "3", "3"]);
    }
}

#[test]
fn d8_a_child_hears_what_its_starter_sends_at_once_even_if_the_entity_then_goes() {
    async fn starter(cx: Ctx, (): ()) {
        let [minion, doomed] = [(); 2].map(|()| cx.with(|it| it.world.spawn(())));
        cx.start_on(minion, hear, Some(minion));
        cx.start(hear, Some(doomed));
        cx.emit(minion, PING, 1);
        cx.emit(doomed, PING, 2);
        cx.with(|it| it.world.despawn(doomed).unwrap());
    }

    let mut game = Game::with(hear);
    game.durable().register("starter", 1, starter);
    game.durable().queue(starter, ());
    game.tick(0.1);
    assert_eq!(game.log(), ["1", "2", "closed"]);
}

#[test]
fn d8_a_sequence_that_listens_anew_does_not_read_a_value_twice() {
    async fn body(cx: Ctx, (): ()) {
        cx.forever((), async |cx, ()| say(cx, cx.listen_global(PING).next().await.unwrap())).await;
    }

    let mut game = Game::with(body);
    game.durable().queue(body, ());
    game.durable().emit_global(PING, 1);
    game.tick(0.1);
    assert_eq!((game.log(), game.problems()), (vec!["1".into()], vec![]));
}

#[test]
fn d8_a_listener_that_is_made_after_the_first_run_hears_only_later_events() {
    async fn late(cx: Ctx, (): ()) {
        cx.seconds(0.01).await;
        hear(cx, None).await;
    }

    let mut game = Game::with(late);
    game.durable().queue(late, ());
    // This one keeps the events.
    game.scheduler.suspend(game.durable().queue(late, ()));
    game.durable().emit_global(PING, 1);
    game.tick(0.1);
    game.durable().emit_global(PING, 2);
    game.tick(0.1);
    assert_eq!(game.log(), ["2"]);
}

#[test]
fn d8_a_restore_takes_back_an_early_event_and_the_checksum_counts_it() {
    let mut game = Game::with(hear);
    game.durable().queue(hear, None);
    let before = game.checkpoint();
    game.durable().emit_global(PING, 1);
    assert_ne!(game.checkpoint().checksum(), before.checksum());
    game.restore(&before);
    game.tick(0.1);
    assert!(game.log().is_empty());
}

#[test]
fn d8_global_events_and_those_of_entities_do_not_mix() {
    let mut game = Game::with(hear);
    let (entity, durable) = (game.spawn(), game.durable());
    for subject in [None, Some(entity), Some(Entity::DANGLING)] {
        durable.queue(hear, subject);
    }
    durable.emit_global(PING, 1);
    game.tick(0.1);
    game.rebuild();
    durable.emit(Entity::DANGLING, PING, 2);
    durable.emit(entity, PING, 3);
    game.state.world.clear();
    game.tick(0.1);
    durable.emit_global(PING, 4);
    game.tick(0.1);
    assert_eq!(game.log(), ["1", "closed", "3", "closed", "4"]);
}

#[test]
fn d8_a_defer_can_emit_however_its_sequence_ends_but_not_when_it_is_discarded() {
    async fn minion(cx: Ctx, fate: u32) {
        let _tell = cx.defer_with_commands(move |_, it| it.durable().emit_global(PING, fate));
        cx.seconds(1.0).await;
        assert_ne!(fate, 3, "on purpose");
    }

    let mut game = Game::running(hear, None);
    game.scheduler.set_panic_hook(drop);
    let (owner, durable) = (game.spawn(), game.durable());
    durable.register("minion", 1, minion);
    let ids = [durable.queue(minion, 0), durable.queue_on(owner, minion, 1)];
    _ = [durable.queue(minion, 2), durable.queue(minion, 3)];
    game.tick(0.1);
    let checkpoint = game.checkpoint();
    durable.queue(minion, 4);
    game.tick(0.1);
    game.restore(&checkpoint);
    game.scheduler.cancel(ids[0]);
    game.state.world.despawn(owner).unwrap();
    game.tick(2.0);
    assert_eq!(game.log(), ["0", "1", "2", "3"]);
}

#[test]
fn d1_a_reader_that_has_been_woken_is_not_woken_again() {
    async fn body(cx: Ctx, (): ()) {
        let pings = cx.listen_global(PING);
        let stops = cx.listen_global(Event::<()>::new("stop"));
        let echo = async {
            stops.next().await.unwrap();
            cx.emit_global(PING, 2);
        };
        _ = hecs_wait::all(echo, pings.next()).await;
        cx.seconds(1.0).await;
    }

    let mut game = Game::running(body, ());
    game.durable().emit_global(PING, 1);
    game.durable().emit_global(Event::new("stop"), ());
    game.tick(0.1);
    assert_eq!(game.scheduler.stats().resumed, 1);
}
