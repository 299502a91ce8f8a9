//! The serde deserialisers: one for a node, and one that stands in for a node with a mistake.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Unexpected,
    Visitor,
};
use serde::forward_to_deserialize_any;

use super::findings::{Error, Findings, Repair};
use super::tree::{Content, Node, Table, without_exponent};
use crate::diagnostics::{At, alternatives};
use crate::number::NumberError;

/// A float keeps every decimal with at most this many digits.
const FLOAT_DIGITS: usize = 15;

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) node: &'a Node,
    pub(super) at: At<'a>,
    pub(super) except: &'a [&'a str],
    pub(super) findings: &'a Findings,
}

impl<'a> Reader<'a> {
    pub(super) fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        match self.findings.repair(self.node) {
            Some(_) => seed.deserialize(StandIn),
            None => seed.deserialize(self),
        }
        .map_err(|error| self.findings.blame(self.node, self.at, error))
    }

    fn is_kept(&self, node: &Node) -> bool {
        self.findings.repair(node) != Some(Repair::LeaveOut)
    }

    fn mismatch(&self, expected: &dyn serde::de::Expected) -> Error {
        let found = match &self.node.content {
            Content::Text(text) => Unexpected::Str(text),
            Content::Integer(_) | Content::Float(_) => Unexpected::Other("a number"),
            Content::Boolean(truth) => Unexpected::Bool(*truth),
            Content::Date => Unexpected::Other("a date"),
            Content::Array(_) => Unexpected::Seq,
            Content::Table(_) => Unexpected::Map,
        };
        Error::invalid_type(found, expected)
    }

    /// Reports a value of the wrong type, and reads on without starting again.
    fn stand_in(&self, expected: &dyn serde::de::Expected) -> StandIn {
        self.findings.blame(self.node, self.at, self.mismatch(expected));
        StandIn
    }

    /// The entries to read. With `fields`, an unknown key is reported and mended or left out.
    fn entries(self, table: &'a Table, fields: Option<Names>) -> Entries<'a> {
        let mut guessed = Vec::new();
        let wanted = table
            .iter()
            .filter(|(key, node)| !self.except.contains(&key.as_str()) && self.is_kept(node));
        let entries = wanted.filter_map(|(key, node)| {
            let Some(fields) = fields.filter(|fields| !fields.contains(&key.as_str())) else {
                return Some((key.as_str(), node));
            };
            let guess = self.findings.guess((self.at, key, node), fields, self.except)?;
            if table.contains_key(guess) || guessed.contains(&guess) {
                return None;
            }
            guessed.push(guess);
            self.findings.doubt(self.at.key(guess));
            Some((guess, node))
        });
        Entries { entries: entries.collect::<Vec<_>>().into_iter(), pending: None, parent: self }
    }
}

macro_rules! of_one_type {
    ($($method:ident: $content:pat,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.node.content {
                $content => self.deserialize_any(visitor),
                _ => self.stand_in(&visitor).$method(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Text(text) => visitor.visit_str(text),
            Content::Integer(whole) => match (i64::try_from(*whole), u64::try_from(*whole)) {
                (Ok(whole), _) => visitor.visit_i64(whole),
                (_, Ok(whole)) => visitor.visit_u64(whole),
                _ => Err(Error::custom(NumberError::OutOfRange)),
            },
            // Numbers and times read a string without loss.
            Content::Float(digits) => match without_exponent(digits) {
                Some(plain) if digits.len() > FLOAT_DIGITS => visitor.visit_str(&plain),
                _ => self.deserialize_f64(visitor),
            },
            Content::Boolean(truth) => visitor.visit_bool(*truth),
            Content::Date => Err(self.mismatch(&visitor)),
            Content::Array(items) => {
                visitor.visit_seq(Elements { items: items.iter().enumerate(), parent: self })
            }
            Content::Table(table) => visitor.visit_map(self.entries(table, None)),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Float(digits) => visitor.visit_f64(digits.parse().map_err(Error::custom)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    of_one_type! {
        deserialize_string: Content::Text(_),
        deserialize_bool: Content::Boolean(_),
        deserialize_seq: Content::Array(_),
        deserialize_map: Content::Table(_),
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Array(items) if items.len() != length => {
                Err(Error::invalid_length(items.len(), &visitor))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Table(table) => visitor.visit_map(self.entries(table, Some(fields))),
            _ => self.stand_in(&"a table").deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Text(name) => visitor.visit_enum(name.as_str().into_deserializer()),
            Content::Table(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(table, None)))
            }
            _ => Err(self.mismatch(&alternatives(variants.iter().copied()).as_str())),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 char str bytes byte_buf unit unit_struct tuple_struct identifier
    }
}

struct Elements<'a> {
    items: std::iter::Enumerate<std::slice::Iter<'a, Node>>,
    parent: Reader<'a>,
}

impl<'de> SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let parent = self.parent;
        let next = self.items.find(|(_, node)| parent.is_kept(node));
        next.map(|(index, node)| {
            Reader { node, at: parent.at.index(index), except: &[], ..parent }.read(seed)
        })
        .transpose()
    }
}

struct Entries<'a> {
    entries: std::vec::IntoIter<(&'a str, &'a Node)>,
    /// The entry whose key has been read.
    pending: Option<(&'a str, &'a Node)>,
    parent: Reader<'a>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.pending = self.entries.next();
        let Some((key, node)) = self.pending else { return Ok(None) };
        let Reader { at, findings, .. } = self.parent;
        seed.deserialize(key.into_deserializer())
            .map(Some)
            .map_err(|error| findings.blame_key((at, key, node), error))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, node) = self.pending.take().ok_or_else(|| Error::custom("a value has no key"))?;
        Reader { node, at: self.parent.at.key(key), except: &[], ..self.parent }.read(seed)
    }
}

/// Gives the most harmless value of whatever type is asked for.
#[derive(Clone, Copy)]
struct StandIn;

impl IntoDeserializer<'_, Error> for StandIn {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for StandIn {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(1)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(false)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str("")
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(0, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self, length)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<(Self, Self)>()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(variants.first().copied().unwrap_or_default().into_deserializer())
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct
        tuple_struct identifier ignored_any
    }
}
