//! Serde forms of numbers and times that lose nothing.
//!
//! Compact formats get the raw integer. Readable ones get a plain number where a float holds it
//! exactly, and a decimal string where it does not; a time is a string such as `"1.5s"`.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use crate::number::{Number, NumberError};
use crate::time::{Time, TimeError};

/// Fifteen digits survive any reader that goes through a float.
const FLOAT_SAFE_MILLIONTHS: u64 = 1_000_000_000_000_000;

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            serializer.serialize_i64(self.millionths())
        } else if self.millionths() % Number::ONE.millionths() == 0 {
            serializer.serialize_i64(self.to_int())
        } else if self.millionths().unsigned_abs() < FLOAT_SAFE_MILLIONTHS {
            serializer.serialize_f64(self.to_f64())
        } else {
            serializer.collect_str(self)
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(NumberVisitor)
        } else {
            i64::deserialize(deserializer).map(Self::from_millionths)
        }
    }
}

pub(crate) struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<Number, E> {
        let millionths = whole.checked_mul(Number::ONE.millionths());
        millionths.map(Number::from_millionths).ok_or_else(|| E::custom(NumberError::OutOfRange))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Number, E> {
        self.visit_i64(i64::try_from(whole).unwrap_or(i64::MAX))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Number, E> {
        if !value.is_finite() {
            return Err(E::custom(NumberError::NotFinite));
        }
        // The shortest digits that give this float are the ones its author wrote.
        self.visit_str(&value.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        text.parse().map_err(E::custom)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.flicks())
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(TimeVisitor)
        } else {
            i64::deserialize(deserializer).map(Self::from_flicks)
        }
    }
}

struct TimeVisitor;

impl Visitor<'_> for TimeVisitor {
    type Value = Time;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time such as \"3s\", or a number of seconds")
    }

    fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Time, E> {
        self.visit_str(&seconds.to_string())
    }

    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Time, E> {
        self.visit_str(&seconds.to_string())
    }

    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Time, E> {
        if !seconds.is_finite() {
            return Err(E::custom(TimeError::NotFinite));
        }
        self.visit_str(&seconds.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
        text.parse().map_err(E::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_every_digit() {
        for millionths in [0, 1, -250_000, 3_000_000, 999_999_999_999_999, i64::MAX, i64::MIN] {
            let number = Number::from_millionths(millionths);
            let json = serde_json::to_string(&number).unwrap();
            assert_eq!(serde_json::from_str::<Number>(&json).unwrap(), number, "{json}");
            let time = Time::from_flicks(millionths);
            let json = serde_json::to_string(&time).unwrap();
            assert_eq!(serde_json::from_str::<Time>(&json).unwrap(), time, "{json}");
        }
    }
}
