use crate::{
    list::Lane,
    tables::row::Flags,
    time::{Base, COUNT, Clock, Counter, Nanos},
};

/// A timed or frame wait that has been asked for.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub(crate) struct Request {
    /// In the units of the lane.
    pub(super) span: u64,
    pub(super) lane: Lane,
    /// `FOLLOWS`, or none.
    pub(super) flags: Flags,
}

impl Request {
    #[inline]
    pub fn timed(clock: Clock, span: Nanos) -> Self {
        Self::new(clock.base().lane(), clock == Clock::Owner, span)
    }

    #[inline]
    pub fn counted(counter: Counter, follows_owner: bool, count: u32) -> Self {
        debug_assert!(count > 0);
        Self::new(counter.lane(), follows_owner, u64::from(count) * COUNT)
    }

    fn new(lane: Lane, follows_owner: bool, span: u64) -> Self {
        Self { span, lane, flags: if follows_owner { Flags::FOLLOWS } else { Flags::empty() } }
    }

    /// Whether it counts the ticks in which a clock moves.
    pub fn counts_moving_ticks(self) -> bool {
        matches!(Counter::of(self.lane), Some(Counter::Moving(_)))
    }

    pub fn is_timed(self) -> bool {
        Base::of(self.lane).is_some()
    }

    /// If this request is of one of the three usual kinds, calls `run` with it and returns true. Each kind
    /// has its own branch, so the inlined `run` is compiled with that kind's constants.
    #[inline(always)]
    pub fn if_usual(self, run: impl FnOnce(Self)) -> bool {
        if self.lane == Base::Game.lane() && self.span != 0 {
            run(Self { lane: Base::Game.lane(), ..self });
        } else if self.span != COUNT {
            return false;
        } else if self.lane == Counter::Ticks.lane() {
            run(Self::counted(Counter::Ticks, false, 1));
        } else if Counter::moves_in_tick(self.lane) {
            run(Self { span: COUNT, ..self });
        } else {
            return false;
        }
        true
    }
}
