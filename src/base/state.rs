use hecs::World;

/// Whatever the game lends to its sequences during a tick.
///
/// A bare [`World`] will do. Implement this to give sequences the rest of the game too.
///
/// ```
/// use hecs::World;
/// use hecs_wait::{GameState, Scheduler};
///
/// #[derive(Default)]
/// struct Game {
///     world: World,
///     score: u32,
/// }
///
/// impl GameState for Game {
///     fn world(&mut self) -> &mut World {
///         &mut self.world
///     }
/// }
///
/// let mut game = Game::default();
/// let mut scheduler = Scheduler::new();
/// scheduler.start(&mut game, async |cx| cx.with(|game| game.score += 1));
/// assert_eq!(game.score, 1);
/// ```
pub trait GameState: 'static {
    /// The world that holds the owners and timers. It must be the same one at every call.
    fn world(&mut self) -> &mut World;
}

impl GameState for World {
    #[inline]
    fn world(&mut self) -> &mut World {
        self
    }
}
