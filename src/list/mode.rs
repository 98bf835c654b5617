/// Which threads do the *sweep*: the search, in each tick, for the waits and timers that are due.
/// Choose with [`set_sweep`](crate::Commands::set_sweep).
///
/// Every mode gives the same events in the same order, and sequences always resume on the thread
/// that calls `tick`. A tick that itself runs on a rayon worker always sweeps serially.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sweep {
    /// Parallel in the frames that have enough due to pay for waking threads, else serial.
    #[default]
    Auto,
    /// On the calling thread only. Allocates nothing once warm.
    Serial,
    /// On rayon at any size. Without the `rayon` feature, or without threads, it is serial.
    Parallel,
}
