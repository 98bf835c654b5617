//! Spans, rates and clocks, in whole nanoseconds.

mod clock;
mod entity;
mod factors;
mod lane;
mod rate;
mod span;
mod timeline;

pub use clock::Clock;
pub(crate) use clock::LastFrame;
pub(crate) use clock::{Base, Frame, Settings};
pub use entity::TimeScale;
pub(crate) use entity::{ClockId, EntityClock};
pub(crate) use factors::{FactorId, Factors};
pub(crate) use lane::{COUNT, Counter};
pub(crate) use rate::{Position, Rate};
pub use span::Span;
pub(crate) use span::{END_OF_TIME, Length, NEVER, Nanos, OVERDUE, SLACK, duration, seconds};
pub(crate) use timeline::{AFTER_TIMED, Moment, Source, Timeline};
