//! Spans, rates and clocks, in whole nanoseconds.

mod clock;
mod entity;
mod entity_clocks;
mod factors;
mod frame;
mod lane;
mod rate;
#[cfg(feature = "serde")]
mod scale_serde;
mod span;
mod timeline;

pub use clock::Clock;

pub(crate) use clock::{Base, Settings};
pub use entity::TimeScale;
pub(crate) use entity::{ClockId, EntityClock};
pub(crate) use entity_clocks::{EntityClocks, Moved, QUEUED};
pub(crate) use factors::{FactorId, Factors};
#[cfg(feature = "serde")]
pub(crate) use frame::RateChange;
pub(crate) use frame::{Frame, LastFrame};
pub(crate) use lane::{COUNT, Counter};
pub(crate) use rate::{Position, Rate};
pub use span::Span;
pub(crate) use span::{END_OF_TIME, Length, NEVER, Nanos, OVERDUE, SLACK, duration, seconds};
pub(crate) use timeline::{AFTER_TIMED, FramePart, Moment, Source, Timeline};
