//! Options, lists, maps and raw bytes as fields.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::bytes::{Undecodable, Unpacker, pack_bytes, pack_uint};
use super::field::Field;
use super::names::Names;
use crate::scalar_serde::Integer;

/// Its bit in the mask says whether there is one, so it can only be a record's own field.
impl<T: Field> Field for Option<T> {
    type Text = Option<T::Text>;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.is_none()
    }

    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        if let Some(value) = self {
            value.pack(out);
        }
    }

    #[inline(always)]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.get_or_insert_default().unpack(from)
    }

    fn to_text(&self, names: &Names) -> Self::Text {
        self.as_ref().map(|value| value.to_text(names))
    }

    fn from_text(text: Self::Text, names: &mut Names) -> Self {
        text.map(|text| T::from_text(text, names))
    }
}

/// For a large record that is seldom there.
impl<T: Field> Field for Box<T> {
    type Text = Box<T::Text>;

    fn is_blank(&self) -> bool {
        T::is_blank(self)
    }

    fn pack(&self, out: &mut Vec<u8>) {
        T::pack(self, out);
    }

    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        T::unpack(self, from)
    }

    fn to_text(&self, names: &Names) -> Self::Text {
        Box::new(T::to_text(self, names))
    }

    fn from_text(text: Self::Text, names: &mut Names) -> Self {
        Box::new(T::from_text(*text, names))
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    type Text = (A::Text, B::Text);

    fn is_blank(&self) -> bool {
        self.0.is_blank() && self.1.is_blank()
    }

    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        self.0.pack(out);
        self.1.pack(out);
    }

    #[inline(always)]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.0.unpack(from)?;
        self.1.unpack(from)
    }

    fn to_text(&self, names: &Names) -> Self::Text {
        (self.0.to_text(names), self.1.to_text(names))
    }

    fn from_text(text: Self::Text, names: &mut Names) -> Self {
        (A::from_text(text.0, names), B::from_text(text.1, names))
    }
}

impl<T: Field> Field for Vec<T> {
    type Text = Vec<T::Text>;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.is_empty()
    }

    #[inline(always)]
    fn clear(&mut self) {
        Vec::clear(self);
    }

    #[inline]
    fn pack(&self, out: &mut Vec<u8>) {
        pack_uint(self.len() as u64, out);
        self.iter().for_each(|item| item.pack(out));
    }

    #[inline]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        let length = from.length()?;
        self.truncate(length);
        self.iter_mut().try_for_each(|item| item.unpack(from))?;
        // One by one, so that a damaged length asks for no more memory than the items that follow it.
        while self.len() < length {
            self.try_reserve(1).map_err(|_| Undecodable::OutOfMemory)?;
            self.push(T::unpacked(from)?);
        }
        Ok(())
    }

    fn to_text(&self, names: &Names) -> Self::Text {
        self.iter().map(|item| item.to_text(names)).collect()
    }

    fn from_text(text: Self::Text, names: &mut Names) -> Self {
        text.into_iter().map(|text| T::from_text(text, names)).collect()
    }
}

/// Values by name. Their order must not matter, since a tool may change it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::save) struct Map<K, V>(pub(in crate::save) Vec<(K, V)>);

impl<K, V> Deref for Map<K, V> {
    type Target = Vec<(K, V)>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for Map<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl<K: Field<Text = String>, V: Field> Field for Map<K, V> {
    type Text = Pairs<String, V::Text>;

    #[inline(always)]
    fn is_blank(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        self.0.pack(out);
    }

    #[inline(always)]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.0.unpack(from)
    }

    fn to_text(&self, names: &Names) -> Self::Text {
        Pairs(self.0.to_text(names)).sorted()
    }

    fn from_text(text: Self::Text, names: &mut Names) -> Self {
        Self(Vec::from_text(text.sorted().0, names))
    }
}

/// A serde map that keeps its order, and refuses a key that a person gave twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::save) struct Pairs<K, V>(pub(in crate::save) Vec<(K, V)>);

impl<V> Pairs<String, V> {
    pub(in crate::save) fn sorted(mut self) -> Self {
        self.0.sort_by(|one, other| one.0.cmp(&other.0));
        self
    }
}

impl<K: Serialize, V: Serialize> Serialize for Pairs<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de, K: Deserialize<'de> + Ord + fmt::Display, V: Deserialize<'de>> Deserialize<'de>
    for Pairs<K, V>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let editable = deserializer.is_human_readable();
        let pairs = deserializer.deserialize_map(PairsVisitor::<K, V>(PhantomData))?;
        if editable {
            let mut seen = std::collections::BTreeSet::new();
            if let Some((key, _)) = pairs.iter().find(|(key, _)| !seen.insert(key)) {
                return Err(de::Error::custom(format_args!("`{key}` is given twice")));
            }
        }
        Ok(Self(pairs))
    }
}

struct PairsVisitor<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for PairsVisitor<K, V> {
    type Value = Vec<(K, V)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Bytes that a clone shares. A readable format shows them as text where they are text.
#[derive(Clone, Default, PartialEq, Eq)]
pub(in crate::save) struct Blob(Arc<Vec<u8>>);

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(bytes))
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}

impl Field for Blob {
    type Text = Self;

    fn is_blank(&self) -> bool {
        self.is_empty()
    }

    fn pack(&self, out: &mut Vec<u8>) {
        // With room for what follows, so that the largest part of a save is copied only once.
        out.reserve(self.len() + self.len() / 16 + 64);
        pack_bytes(self, out);
    }

    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        let (bytes, mut copy) = (from.bytes()?, Vec::new());
        copy.try_reserve_exact(bytes.len()).map_err(|_| Undecodable::OutOfMemory)?;
        copy.extend_from_slice(bytes);
        *self = copy.into();
        Ok(())
    }

    fn to_text(&self, _: &Names) -> Self {
        self.clone()
    }

    fn from_text(text: Self, _: &mut Names) -> Self {
        text
    }
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.serialize_bytes(self);
        }
        // Databases refuse a NUL in JSON text.
        match str::from_utf8(self).ok().filter(|text| !text.contains('\0')) {
            Some(text) => serializer.serialize_str(text),
            None => serializer.collect_seq(self.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = if deserializer.is_human_readable() {
            deserializer.deserialize_any(BlobVisitor)
        } else {
            deserializer.deserialize_byte_buf(BlobVisitor)
        };
        bytes.map(Self::from)
    }
}

struct BlobVisitor;

impl<'de> Visitor<'de> for BlobVisitor {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a list of bytes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<u8>, E> {
        Ok(text.into())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<u8>, A::Error> {
        let bytes = std::iter::from_fn(|| list.next_element::<Integer<u8>>().transpose());
        bytes.map(|byte| Ok(byte?.0)).collect()
    }
}
