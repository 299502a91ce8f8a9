//! Serde forms of numbers and times that lose nothing.
//!
//! Compact formats get the raw integer. Readable ones get a plain number where a float holds it
//! exactly, and a decimal string where it does not; a time is a string such as `"1.5s"`. They may
//! come back in any form that a tool which holds every number as a float gives them.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Unexpected, Visitor};
use serde::{Serialize, Serializer};

use crate::number::{Number, NumberError};
use crate::time::{Time, TimeError};

/// Fifteen digits survive any reader that goes through a float.
const FLOAT_SAFE: u64 = 1_000_000_000_000_000;

/// With its `arbitrary_precision` feature, which any crate in a program may turn on, `serde_json`
/// hands a number over as a map of this key to its digits.
pub(crate) const JSON_NUMBER_KEY: &str = "$serde_json::private::Number";

/// Gives a visitor the number in such a map, as it would have come without the feature.
pub(crate) fn visit_json_number<'de, V: Visitor<'de>, A: MapAccess<'de>>(
    visitor: V,
    mut map: A,
) -> Result<V::Value, A::Error> {
    if map.next_key::<String>()?.as_deref() != Some(JSON_NUMBER_KEY) {
        return Err(de::Error::invalid_type(Unexpected::Map, &visitor));
    }
    let digits: String = map.next_value()?;
    match (digits.parse(), digits.parse()) {
        (Ok(whole), _) => visitor.visit_u64(whole),
        (_, Ok(whole)) => visitor.visit_i64(whole),
        _ => visitor.visit_f64(digits.parse().map_err(de::Error::custom)?),
    }
}

/// An integer that survives a reader which uses floats: past fifteen digits it is a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Integer<T>(pub(crate) T);

impl<T: Copy + Into<i128> + Serialize> Serialize for Integer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.0.into();
        if serializer.is_human_readable() && value.unsigned_abs() >= FLOAT_SAFE.into() {
            serializer.collect_str(&value)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, T: TryFrom<i128> + Deserialize<'de>> Deserialize<'de> for Integer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Self);
        }
        let value = deserializer.deserialize_any(IntegerVisitor)?;
        let out_of_range = |_| de::Error::custom(format_args!("{value} is out of range"));
        T::try_from(value).map(Self).map_err(out_of_range)
    }
}

/// For `#[serde(with = "integer")]`.
pub(crate) mod integer {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::scalar_serde::Integer;

    pub(crate) fn serialize<T: Copy + Into<i128> + Serialize, S: Serializer>(
        value: &T,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        Integer(*value).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, T: TryFrom<i128> + Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        Integer::deserialize(deserializer).map(|integer| integer.0)
    }
}

struct IntegerVisitor;

impl<'de> Visitor<'de> for IntegerVisitor {
    type Value = i128;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number, which past fifteen digits must not have been through a float")
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<i128, E> {
        Ok(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<i128, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<i128, E> {
        let exact = value.fract() == 0.0 && value.abs() < FLOAT_SAFE as f64;
        if exact {
            Ok(value as i128)
        } else {
            Err(E::invalid_value(Unexpected::Float(value), &self))
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<i128, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<i128, A::Error> {
        visit_json_number(self, map)
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            serializer.serialize_i64(self.millionths())
        } else if self.millionths() % Number::ONE.millionths() == 0 {
            serializer.serialize_i64(self.to_int())
        } else if self.millionths().unsigned_abs() < FLOAT_SAFE {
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

impl<'de> Visitor<'de> for NumberVisitor {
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

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Number, A::Error> {
        visit_json_number(self, map)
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

impl<'de> Visitor<'de> for TimeVisitor {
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

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Time, A::Error> {
        visit_json_number(self, map)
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

    #[test]
    fn integers_are_strings_only_where_a_float_would_damage_them() {
        for (value, json) in
            [(999_999_999_999_999, "999999999999999"), (u64::MAX, "\"18446744073709551615\"")]
        {
            assert_eq!(serde_json::to_string(&Integer(value)).unwrap(), json);
            assert_eq!(serde_json::from_str::<Integer<u64>>(json).unwrap().0, value);
        }
        let read = |json| serde_json::from_str::<Integer<u64>>(json).ok().map(|integer| integer.0);
        assert_eq!(["3.0", "1e3", "18446744073709551615"].map(read), [3, 1000, u64::MAX].map(Some));
        assert_eq!(["3.5", "-1", "1.5063676811658445e19"].map(read), [None; 3]);
    }

    #[test]
    fn numbers_of_arbitrary_precision_are_read() {
        let map = |digits: &str| format!(r#"{{"{JSON_NUMBER_KEY}": "{digits}"}}"#);
        assert_eq!(serde_json::from_str::<Number>(&map("2.5e-1")).unwrap().millionths(), 250_000);
        assert_eq!(serde_json::from_str::<Time>(&map("-2")).unwrap(), Time::from_secs(-2));
        assert_eq!(serde_json::from_str::<Integer<u32>>(&map("7.0")).unwrap().0, 7);
        assert!(serde_json::from_str::<Number>(r#"{"other": "1"}"#).is_err());
    }
}
