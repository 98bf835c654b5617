/// Counts of a scheduler's sequences, waits and resumes, from
/// [`Commands::stats`](crate::Commands::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stats {
    /// Sequences that have not ended.
    pub sequences: usize,
    /// Timed waits and timers that have yet to fall due. Frame waits are not counted.
    pub waits: usize,
    /// How many times sequences were polled in the last `tick`.
    pub resumed: usize,
}
