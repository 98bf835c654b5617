//! A test for the mistakes that a replay cannot notice by itself.

use std::fmt::Debug;

use super::snapshot::rebuild_all;
use crate::{GameState, Scheduler};

/// Tests that a game plays the same when its durable sequences are reloaded at every frame.
///
/// A body that uses a global random number, the order of a `HashMap`, a captured `Mutex` or a
/// `serde(skip)` field may replay with other locals and yet make the same calls. No load can see
/// that, but this can, once the difference reaches the game.
///
/// It plays `frames` frames of a new game, and then those of another, whose sequences it throws
/// away and rebuilds from their journals before each frame. `play_frame` gets the frame's number,
/// feeds in its input, ticks, and returns what is to be compared: the more of the game, the better.
/// The world is left alone, so test the game's own serialization separately.
///
/// ```
/// use hecs::World;
/// use hecs_wait::{Scheduler, durable::{self, Ctx}};
///
/// async fn spawner(cx: Ctx, wave: u32) {
///     for number in 0..wave {
///         cx.seconds(0.1).await;
///         cx.with(|world| drop(world.spawn((number,))));
///     }
/// }
///
/// let new_game = || {
///     let scheduler = Scheduler::new();
///     scheduler.durable().register("spawner", 1, spawner);
///     scheduler.durable().queue(spawner, 5);
///     (World::new(), scheduler)
/// };
/// durable::assert_replays(60, new_game, |world, scheduler, _frame| {
///     scheduler.tick(world, 1.0 / 60.0);
///     world.query_mut::<&u32>().into_iter().copied().collect::<Vec<_>>()
/// });
/// ```
///
/// # Panics
/// At the first frame in which a sequence does not replay, or the two games differ in what
/// `play_frame` returns or in their [`checksum`](crate::Commands::checksum)s.
#[track_caller]
pub fn assert_replays<S: GameState, T: PartialEq + Debug>(
    frames: u32,
    mut new_game: impl FnMut() -> (S, Scheduler<S>),
    mut play_frame: impl FnMut(&mut S, &mut Scheduler<S>, u32) -> T,
) {
    let (mut state, mut scheduler) = new_game();
    scheduler.set_checksum(true);
    let expected: Vec<_> = (0..frames)
        .map(|frame| (play_frame(&mut state, &mut scheduler, frame), scheduler.checksum()))
        .collect();
    drop((state, scheduler));

    let (mut state, mut scheduler) = new_game();
    scheduler.set_checksum(true);
    for (frame, (expected, checksum)) in (0..).zip(expected) {
        if let Err(error) = rebuild_all::<S>(&scheduler.core) {
            panic!("before frame {frame}, {error}");
        }
        let seen = play_frame(&mut state, &mut scheduler, frame);
        assert!(
            seen == expected && scheduler.checksum() == checksum,
            "frame {frame} plays differently once the sequences are reloaded, {}. A body must keep \
             nothing that did not come through its `Ctx` or its arguments, and all of its `Data` \
             must be saved\nstraight through: {expected:?}\n        reloaded: {seen:?}",
            if seen == expected { "in the order or time that they run" } else { "as shown below" },
        );
    }
}
