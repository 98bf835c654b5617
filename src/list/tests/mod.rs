//! The sweep alone, on a list with no scheduler round it.

mod bare_list;
mod effort;
mod results;

const GRAIN: u64 = 1 << super::GRAIN_BITS;
/// The span of the coarse column.
const RANGE: u64 = GRAIN << 31;
const FRAME: u64 = 16_666_667;
const LANES: u8 = 2;
