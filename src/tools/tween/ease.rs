//! The usual curves for [`Tween::ease`](crate::Tween::ease). Each maps progress from 0 to 1 to
//! eased progress. An `_in` curve starts slowly, an `_out` curve ends slowly, and `_in_out` does both.
//!
//! They give the same bits on every target, so a lockstep game may use their values in its logic.

// Only what IEEE 754 defines exactly, and `libm`. std's `sin`, `exp2` and `powi` may differ between
// targets, and its `mul_add` is a slow call on a CPU without FMA.

use std::f32::consts::{FRAC_PI_2, TAU};

use libm::{cosf, exp2f, sinf};

/// No easing.
#[inline]
pub fn linear(t: f32) -> f32 {
    t
}

/// Defines a family of three curves from its `_in` curve. A second expression is the `_in` curve of
/// `_in_out`, where that has other constants.
macro_rules! family {
    ($doc:literal, [$in:ident, $out:ident, $in_out:ident], |$t:ident| $curve:expr) => {
        family!($doc, [$in, $out, $in_out], |$t| $curve, $curve);
    };
    ($doc:literal, [$in:ident, $out:ident, $in_out:ident], |$t:ident| $curve:expr, $half:expr) => {
        #[doc = concat!($doc, ", at the start.")]
        #[inline]
        pub fn $in($t: f32) -> f32 {
            $curve
        }

        #[doc = concat!($doc, ", at the end.")]
        #[inline]
        pub fn $out(t: f32) -> f32 {
            1.0 - $in(1.0 - t)
        }

        #[doc = concat!($doc, ", at both ends.")]
        #[inline]
        pub fn $in_out(t: f32) -> f32 {
            let half = |$t: f32| $half / 2.0;
            if t < 0.5 { half(2.0 * t) } else { 1.0 - half(2.0 - 2.0 * t) }
        }
    };
}

family!("A square", [quad_in, quad_out, quad_in_out], |t| t * t);
family!("A cube", [cubic_in, cubic_out, cubic_in_out], |t| t * t * t);
family!("A fourth power", [quart_in, quart_out, quart_in_out], |t| t * t * t * t);
family!("A fifth power", [quint_in, quint_out, quint_in_out], |t| t * t * t * t * t);
family!("A sine wave", [sine_in, sine_out, sine_in_out], |t| sine(t));
family!("An arc of a circle", [circ_in, circ_out, circ_in_out], |t| 1.0 - (1.0 - t * t).sqrt());
family!("An exponential", [expo_in, expo_out, expo_in_out], |t| expo(t));
family!("An overshoot", [back_in, back_out, back_in_out], |t| back(t, BACK), back(t, BACK * 1.525));
family!("A spring", [elastic_in, elastic_out, elastic_in_out], |t| spring(t, 0.3), spring(t, 0.45));
family!("Bounces", [bounce_in, bounce_out, bounce_in_out], |t| bounce(t));

/// Overshoots by a tenth.
const BACK: f32 = 1.70158;

fn sine(t: f32) -> f32 {
    // Either form alone would miss one end by a rounding error.
    if t < 0.5 { 1.0 - cosf(t * FRAC_PI_2) } else { 1.0 - sinf((1.0 - t) * FRAC_PI_2) }
}

fn expo(t: f32) -> f32 {
    if t <= 0.0 { 0.0 } else { exp2f(10.0 * t.min(1.0) - 10.0) }
}

fn back(t: f32, overshoot: f32) -> f32 {
    t * t * (t + overshoot * (t - 1.0))
}

fn spring(t: f32, period: f32) -> f32 {
    expo(t) * cosf((1.0 - t.min(1.0)) * (TAU / period))
}

/// Four parabolas. Each is a quarter as high as the next, and the last is cut off at its top.
fn bounce(t: f32) -> f32 {
    let x = 2.75 * (1.0 - t);
    let (top, height) = match x {
        ..1.0 => (0.0, 1.0),
        ..2.0 => (1.5, 0.25),
        ..2.5 => (2.25, 0.0625),
        _ => (2.625, 0.015625),
    };
    height - (x - top) * (x - top)
}
