//! The checksum of a JSON save: the sum of a hash of each value, seeded with a hash of its path.
//!
//! So spacing, the order of keys, escapes and the spelling of numbers do not count, and a long list
//! can be summed item by item. Stored saves hold the result, so the algorithm is frozen.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::scalar_serde::JSON_NUMBER_KEY;

/// The key that holds the checksum, beside the save's `format`.
const KEY: &str = "checksum";

/// A place in a JSON document.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Path {
    hash: u64,
    depth: u32,
}

/// What is hashed. Each has a seed of its own, so that the text `"1"` is not the number or the key.
#[derive(Clone, Copy)]
enum Token {
    Key = 1,
    Index,
    Flag,
    Number,
    Text,
}

impl Path {
    fn hash(self, token: Token, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.hash.wrapping_add(token as u64))
    }

    pub(in crate::save) fn key(self, key: &str) -> Self {
        Self { hash: self.hash(Token::Key, key.as_bytes()), depth: self.depth + 1 }
    }

    pub(in crate::save) fn index(self, index: u64) -> Self {
        Self { hash: self.hash(Token::Index, &index.to_le_bytes()), depth: self.depth + 1 }
    }

    /// The sum of the JSON that stands here.
    pub(in crate::save) fn sum_json(self, json: &[u8]) -> serde_json::Result<u64> {
        self.deserialize(&mut serde_json::Deserializer::from_slice(json))
    }

    /// The sum of a value that is to stand here.
    pub(in crate::save) fn sum(self, value: &impl Serialize) -> serde_json::Result<u64> {
        self.sum_json(&serde_json::to_vec(value)?)
    }

    fn millionths(self, millionths: i128) -> u64 {
        self.hash(Token::Number, &millionths.to_le_bytes())
    }
}

impl<'de> DeserializeSeed<'de> for Path {
    type Value = u64;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

const MILLION: i128 = 1_000_000;

impl<'de> Visitor<'de> for Path {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<u64, E> {
        Ok(0)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<u64, E> {
        Ok(self.hash(Token::Flag, &[flag.into()]))
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<u64, E> {
        Ok(self.millionths(i128::from(whole) * MILLION))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<u64, E> {
        Ok(self.millionths(i128::from(whole) * MILLION))
    }

    /// To the nearest millionth, since another tool may print the same float with more digits.
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<u64, E> {
        let fraction = (value.fract() * MILLION as f64).round() as i128;
        Ok(self.millionths((value as i128).saturating_mul(MILLION).saturating_add(fraction)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        Ok(self.hash(Token::Text, text.as_bytes()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<u64, A::Error> {
        let (mut sum, mut index) = (0_u64, 0);
        while let Some(item) = list.next_element_seed(self.index(index))? {
            (sum, index) = (sum.wrapping_add(item), index + 1);
        }
        Ok(sum)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<u64, A::Error> {
        let mut sum = 0_u64;
        while let Some(key) = map.next_key::<String>()? {
            if key == JSON_NUMBER_KEY {
                let digits: String = map.next_value()?;
                return self.visit_f64(digits.parse().map_err(de::Error::custom)?);
            } else if key == KEY && self.depth == 1 {
                map.next_value::<IgnoredAny>()?;
            } else {
                sum = sum.wrapping_add(map.next_value_seed(self.key(&key))?);
            }
        }
        Ok(sum)
    }
}
