//! The easing curves, which must give the same bits everywhere.

use hecs_wait::ease::*;

pub type Curve = fn(f32) -> f32;

/// Each family's `_in`, `_out` and `_in_out`.
pub const FAMILIES: [[Curve; 3]; 11] = [
    [linear; 3],
    [quad_in, quad_out, quad_in_out],
    [cubic_in, cubic_out, cubic_in_out],
    [quart_in, quart_out, quart_in_out],
    [quint_in, quint_out, quint_in_out],
    [sine_in, sine_out, sine_in_out],
    [circ_in, circ_out, circ_in_out],
    [expo_in, expo_out, expo_in_out],
    [back_in, back_out, back_in_out],
    [elastic_in, elastic_out, elastic_in_out],
    [bounce_in, bounce_out, bounce_in_out],
];

/// What [`hash`] gives.
pub const EXPECTED: u64 = 0x20c9_55cf_feb4_37f6;

/// A hash of every curve's bits at 10,008 points.
pub fn hash() -> u64 {
    let points = (0..=10_007_u16).map(|step| f32::from(step) / 10_007.0);
    let values = points.flat_map(|t| FAMILIES.as_flattened().iter().map(move |curve| curve(t)));
    values.fold(0, |hash: u64, value| {
        (hash.rotate_left(23) ^ u64::from(value.to_bits())).wrapping_mul(6_364_136_223_846_793_005)
    })
}
