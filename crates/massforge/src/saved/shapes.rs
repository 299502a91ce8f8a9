//! Containers whose serde form suits both readable and compact formats.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Values by name, as a map that keeps its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pairs<N, V>(pub(crate) Vec<(N, V)>);

impl<N, V> Pairs<N, V> {
    pub(crate) fn rename<M>(self, name: &mut impl FnMut(N) -> M) -> Pairs<M, V> {
        self.0.into_iter().map(|(key, value)| (name(key), value)).collect()
    }
}

impl<N, V> Default for Pairs<N, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<N, V> Deref for Pairs<N, V> {
    type Target = [(N, V)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<N, V> FromIterator<(N, V)> for Pairs<N, V> {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl<N: Serialize, V: Serialize> Serialize for Pairs<N, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, value)| (name, value)))
    }
}

/// What a save holds in place of a name: the text itself, or its place in a table.
pub(crate) trait Key: Ord + fmt::Display {}

impl Key for String {}
impl Key for u32 {}

impl<'de, N: Deserialize<'de> + Key, V: Deserialize<'de>> Deserialize<'de> for Pairs<N, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let editable = deserializer.is_human_readable();
        let pairs: Self = deserializer.deserialize_map(PairsVisitor(PhantomData))?;
        if editable {
            let mut seen = std::collections::BTreeSet::new();
            if let Some((name, _)) = pairs.iter().find(|(name, _)| !seen.insert(name)) {
                return Err(de::Error::custom(format_args!("`{name}` is given twice")));
            }
        }
        Ok(pairs)
    }
}

struct PairsVisitor<N, V>(PhantomData<(N, V)>);

impl<'de, N: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for PairsVisitor<N, V> {
    type Value = Pairs<N, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some(pair) = map.next_entry()? {
            pairs.push(pair);
        }
        Ok(Pairs(pairs))
    }
}

/// Bytes, which a readable format shows as text where they are text.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.serialize_bytes(&self.0);
        }
        match str::from_utf8(&self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_seq(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(BytesVisitor)
        } else {
            deserializer.deserialize_byte_buf(BytesVisitor)
        }
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Bytes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a list of bytes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Bytes, E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Bytes, E> {
        Ok(Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Bytes, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Bytes)
    }
}
