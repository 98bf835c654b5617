//! Spans, rates and clocks, in whole nanoseconds.

mod clock;
mod entity;
mod factors;
mod rate;
mod span;

pub use clock::Clock;
pub(crate) use clock::{Base, Frame, Settings};
pub(crate) use entity::EntityClock;
pub use entity::TimeScale;
pub(crate) use factors::{FactorId, Factors};
pub(crate) use rate::{Position, Rate};
pub use span::Span;
pub(crate) use span::{END_OF_TIME, Length, NEVER, Nanos, OVERDUE, SLACK, duration, seconds};
