//! Reads the number in a `TimeScale`. JSON writes one that is not finite as `null`.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, Visitor},
};

/// `null` is read as NaN. Like an infinite scale, NaN counts as 1 and is reported (T5).
pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    match deserializer.is_human_readable() {
        true => deserializer.deserialize_any(NumberOrNull),
        false => f32::deserialize(deserializer),
    }
}

struct NumberOrNull;

impl Visitor<'_> for NumberOrNull {
    type Value = f32;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time scale")
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<f32, E> {
        Ok(number as f32)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<f32, E> {
        Ok(number as f32)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<f32, E> {
        Ok(number as f32)
    }

    /// For a format such as XML, in which everything is text.
    fn visit_str<E: Error>(self, text: &str) -> Result<f32, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_unit<E: Error>(self) -> Result<f32, E> {
        Ok(f32::NAN)
    }
}
