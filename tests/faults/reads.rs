//! A read changes no answer: each gives at once what it gives after the scheduler has caught up.

use hecs::Entity;
use hecs_wait::{ActionQueue, Clock, Handle, IfRunning, TimeScale, Timer, Token};

use crate::support::*;

struct Fuse;
struct Pulse;

struct Scene {
    game: Game,
    owner: Entity,
    token: Token,
    handle: Handle<()>,
    actions: ActionQueue,
    /// Kept apart from its entity, so that it can be read afterwards.
    fuse: Timer<Fuse>,
}

fn scene() -> Scene {
    let mut game = Game::new();
    let (owner, token) = (game.world.spawn((TimeScale(0.5),)), Token::new());
    game.world.insert_one(owner, game.scheduler.repeating::<Pulse>(owner, 0.25)).unwrap();
    let handle = game.queue_in(owner, "slot", IfRunning::Ignore, |cx| cx.seconds(HOUR));
    let (handle, fuse) = (handle.cancel_with(&token), game.timer(owner, 3.0));
    let actions = game.action_queue_on(owner);
    actions.push(|cx| cx.seconds(HOUR));
    game.tick(1.0);
    game.suspend(handle.id());
    Scene { game, owner, token, handle, actions, fuse }
}

const READS: [fn(&Scene) -> String; 15] = [
    |it| format!("dt_on {}", it.game.dt_on(it.owner)),
    |it| format!("dt {}", it.game.dt(Clock::Owner)),
    |it| format!("elapsed {:?}", it.game.elapsed(Clock::Owner)),
    |it| format!("remaining {:?}", it.game.remaining(&it.fuse)),
    |it| format!("fraction {}", it.game.fraction(&it.fuse)),
    |it| format!("timer finished {}", it.game.is_finished(&it.fuse)),
    |it| format!("expired {}", it.game.expired::<Pulse>().count()),
    |it| format!("handle finished {}", it.handle.is_finished()),
    |it| format!("running {}", it.game.is_running(it.handle.id())),
    |it| format!("suspended {}", it.game.is_suspended(it.handle.id())),
    |it| format!("slot {}", it.game.sequence_in(it.owner, "slot").is_some()),
    |it| format!("actions {}", it.actions.len()),
    |it| format!("{:?}", it.game.stats()),
    |it| format!("{}", it.game.inspect()),
    |it| format!("{:?}", it.game.take_problems()),
];

#[test]
fn every_read_gives_the_same_first_or_after_all_the_others() {
    let events: [fn(&mut Scene); 5] = [
        |it| it.game.despawn(it.owner),
        |it| it.game.world.clear(),
        |it| it.game.world.spawn_at(it.owner, ()),
        |it| drop(it.game.world.remove_one::<Timer<Pulse>>(it.owner)),
        |it| it.token.cancel(),
    ];
    for (event, read) in events.into_iter().flat_map(|event| READS.map(|read| (event, read))) {
        let mut scene = scene();
        event(&mut scene);
        let first = read(&scene);
        READS.iter().for_each(|other| drop(other(&scene)));
        assert_eq!(read(&scene), first);
    }
}

#[test]
fn a_despawned_owner_steps_by_game_time() {
    let Scene { mut game, owner, .. } = scene();
    assert_eq!(game.dt_on(owner), 0.5);
    game.despawn(owner);
    assert_eq!(game.dt_on(owner), 1.0);
}

#[test]
fn a_sequence_that_has_despawned_its_owner_reads_the_same_twice() {
    let Scene { mut game, owner, .. } = scene();
    let reader = game.start_on(owner, async |cx| {
        cx.despawn_owner();
        let first = (cx.dt(), cx.elapsed(), cx.owner());
        cx.commands().stats();
        assert_eq!((cx.dt(), cx.elapsed(), cx.owner()), first);
    });
    assert!(reader.is_finished());
}
