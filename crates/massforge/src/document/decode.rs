//! Deserialises any type from a tree, and goes on past mistakes so as to find them all.
//!
//! Serde stops at the first error. So the value that caused it is marked, and the whole is read
//! again with a stand-in for that value, or without it if the stand-in is refused too. An unknown
//! key is read as the key that it resembles, so that one typo does not make other things look wrong.
//!
//! The type that asks for a text decides what it gets: a name comes as it was written, a formula
//! with its params replaced, and a number as the formula's value. So no list of keys is kept here.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess,
    SeqAccess, Unexpected, Visitor,
};
use serde::forward_to_deserialize_any;

use super::findings::{Doubts, Error, Findings, Repair};
use super::inherit::{ABSTRACT, EXTENDS, KINDS, is_abstract};
use super::params::{self, META, PARAMS};
use super::tree::{Content, Node, Table, without_exponent};
use crate::diagnostics::{At, Diagnostic, KeyPath, Report, Segment, alternatives};
use crate::formula::parse;
use crate::number::{Number, NumberError};
use crate::spec::RulesSpec;
use crate::time::Time;

/// A float keeps every decimal with at most this many digits.
const FLOAT_DIGITS: usize = 15;

/// How many values all the passes together may visit before the search is given up.
const VISIT_BUDGET: usize = 5_000_000;

/// The keys that the loader has dealt with, and that the spec does not have.
const TOP_LEVEL_KEYS: [&str; 3] = [PARAMS, "ability_tables", "effect_tables"];
const DEFINITION_KEYS: [&str; 3] = [EXTENDS, ABSTRACT, PARAMS];

type Names = &'static [&'static str];

pub(super) struct Decoded<T> {
    /// With stand-ins for its mistakes, if it could be read at all.
    pub(super) value: Option<T>,
    /// With paths that start at the node.
    pub(super) report: Report,
    pub(super) doubts: Doubts,
}

/// Reads a node as if it did not have the keys in `except`.
pub(super) fn decode<T: DeserializeOwned>(node: &Node, except: &[&str]) -> Decoded<T> {
    decode_as(node, except, false)
}

/// Reads a whole document, less the loader's own keys and the abstract definitions.
pub(super) fn decode_rules(root: &Node) -> Decoded<RulesSpec> {
    decode_as(root, &TOP_LEVEL_KEYS, true)
}

fn decode_as<T: DeserializeOwned>(node: &Node, except: &[&str], is_rules: bool) -> Decoded<T> {
    let findings = Findings::default();
    let value = loop {
        let decoder = Decoder { node, at: At::Root, except, is_rules, findings: &findings };
        match decoder.read(std::marker::PhantomData::<T>) {
            Ok(value) => break Some(value),
            Err(_) if findings.repair(node).is_some() || findings.is_full() => break None,
            Err(_) if findings.visits() > VISIT_BUDGET => {
                findings.give_up();
                break None;
            }
            Err(_) => {}
        }
    };
    let (report, doubts) = findings.finish();
    Decoded { value, report, doubts }
}

#[derive(Clone, Copy)]
struct Decoder<'a> {
    node: &'a Node,
    at: At<'a>,
    except: &'a [&'a str],
    /// Whether `at` starts at the top of the rules.
    is_rules: bool,
    findings: &'a Findings,
}

impl<'a> Decoder<'a> {
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        match self.findings.repair(self.node) {
            Some(repair) => {
                self.findings.note_repair(self.at, repair);
                seed.deserialize(StandIn)
            }
            None => seed.deserialize(self),
        }
        .map_err(|error| self.findings.blame(self.node, self.at, error))
    }

    fn is_kept(&self, node: &Node, at: At) -> bool {
        let is_left_out = self.findings.repair(node) == Some(Repair::LeaveOut);
        if is_left_out {
            self.findings.note_repair(at, Repair::LeaveOut);
        }
        !is_left_out
    }

    /// Whether this is the table of all effects, abilities or templates.
    fn holds_definitions(&self) -> bool {
        self.is_rules && matches!(self.at, At::Key(At::Root, kind) if KINDS.contains(&kind))
    }

    /// Whether the key at this depth of the path in the rules is one of these.
    fn is_under(&self, depth: usize, keys: &[&str]) -> bool {
        self.is_rules
            && matches!(self.at.path().0.get(depth), Some(Segment::Key(key)) if keys.contains(&&**key))
    }

    /// The value of a formula under a key that takes only a number, or `None` if it has no formula.
    fn constant(&self) -> Option<Result<Number, Error>> {
        let text = match &self.node.content {
            Content::Text(text) => text,
            Content::Substituted(text) => &text.replaced,
            _ => return None,
        };
        let is_word = !self.node.text()?.contains(|c: char| !c.is_alphabetic());
        match parse(text) {
            Ok(_) if !is_word => {}
            Err(error) if text.contains("param.") => {
                let mistake = Diagnostic::error(KeyPath::root(), error.message);
                return Some(Err(mistake.at_text(error.span).into()));
            }
            // It is more likely a slip in a number or a time, whose own message says more.
            _ => return None,
        }
        let is_version = self.is_under(0, &["abilities"]) && self.is_under(2, &["version"]);
        if is_version || self.is_under(0, &["schema", "limits"]) {
            return Some(Err(Error::custom("expected a plain number, not a formula")));
        }
        Some(params::constant(text).ok_or_else(|| {
            match params::references(text).first() {
                Some(param) => Diagnostic::unknown(KeyPath::root(), "param", &param.name)
                    .at_text(param.bytes.clone())
                    .into(),
                None => Diagnostic::error(KeyPath::root(), "this formula has no value at load")
                    .with_help(
                        "it can hold only params and constants, and cannot divide by 0 or overflow",
                    )
                    .into(),
            }
        }))
    }

    /// Reads a whole number, which a formula may give.
    fn whole<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.constant() {
            None => self.deserialize_any(visitor),
            Some(Ok(number)) if number == number.floor() => visitor.visit_i64(number.to_int()),
            Some(Ok(number)) => {
                let message = format!("expected a whole number, but this comes to {number}");
                self.refuse(Error::custom(message)).deserialize_any(visitor)
            }
            Some(Err(error)) => self.refuse(error).deserialize_any(visitor),
        }
    }

    /// Reports a mistake in the value, and reads on without starting again.
    fn refuse(&self, error: Error) -> StandIn {
        self.findings.blame(self.node, self.at, error);
        StandIn
    }

    fn mismatch(&self, expected: &dyn serde::de::Expected) -> Error {
        let found = match &self.node.content {
            Content::Text(text) => Unexpected::Str(text),
            Content::Substituted(text) => Unexpected::Str(&text.written),
            Content::Integer(_) | Content::Float(_) => Unexpected::Other("a number"),
            Content::Boolean(truth) => Unexpected::Bool(*truth),
            Content::Date(_) => Unexpected::Other("a date"),
            Content::Array(_) => Unexpected::Seq,
            Content::Table(_) => Unexpected::Map,
        };
        Error::invalid_type(found, expected)
    }

    /// The entries to read. With `fields`, an unknown key is reported and mended or left out.
    fn entries(self, table: &'a Table, fields: Option<Names>) -> Entries<'a> {
        let mut guessed = Vec::new();
        let wanted = table.iter().filter(|(key, node)| {
            let is_skipped = self.except.contains(&key.as_str())
                || (self.holds_definitions() && is_abstract(node));
            !is_skipped && self.is_kept(node, self.at.key(key))
        });
        let entries = wanted.filter_map(|(key, node)| {
            let Some(fields) = fields.filter(|fields| !fields.contains(&key.as_str())) else {
                return Some((key.as_str(), node));
            };
            let guess = self.findings.guess(node, self.at, key, fields, self.except)?;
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
                _ => self.refuse(self.mismatch(&visitor)).$method(visitor),
            }
        }
    )*};
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.whole(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // Numbers, times and formulas all ask for "any", so only their types tell them apart.
        let wanted = typeid::of::<V::Value>();
        // A time that is written out is finer than a number can be.
        let is_time = |text: &str| text.parse::<Time>().is_ok();
        if wanted == typeid::of::<Number>()
            || (wanted == typeid::of::<Time>() && !self.node.text().is_some_and(is_time))
        {
            match self.constant() {
                Some(Ok(number)) => return visitor.visit_str(&number.to_string()),
                Some(Err(error)) => return self.refuse(error).deserialize_any(visitor),
                None => {}
            }
        }
        match &self.node.content {
            Content::Text(text) => visitor.visit_str(text),
            Content::Substituted(text) => visitor.visit_str(&text.replaced),
            Content::Integer(whole) => match (i64::try_from(*whole), u64::try_from(*whole)) {
                (Ok(whole), _) => visitor.visit_i64(whole),
                (_, Ok(whole)) => visitor.visit_u64(whole),
                _ => Err(Error::custom(NumberError::OutOfRange)),
            },
            // Numbers and times read a string without loss.
            Content::Float(digits) => match without_exponent(digits) {
                Some(plain) if digits.len() > FLOAT_DIGITS && !self.is_under(2, &[META]) => {
                    visitor.visit_str(&plain)
                }
                _ => self.deserialize_f64(visitor),
            },
            Content::Boolean(truth) => visitor.visit_bool(*truth),
            Content::Date(date) if self.is_under(2, &[META]) => visitor.visit_str(date),
            Content::Date(_) => Err(self.mismatch(&visitor)),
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

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.content {
            Content::Text(text) => visitor.visit_str(text),
            Content::Substituted(text) if text.is_tooltip => visitor.visit_str(&text.replaced),
            Content::Substituted(text) => visitor.visit_str(&text.written),
            _ => self.refuse(self.mismatch(&visitor)).deserialize_string(visitor),
        }
    }

    whole_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    of_one_type! {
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
            _ => self.refuse(self.mismatch(&"a table")).deserialize_map(visitor),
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
        char str bytes byte_buf unit unit_struct tuple_struct identifier
    }
}

struct Elements<'a> {
    items: std::iter::Enumerate<std::slice::Iter<'a, Node>>,
    parent: Decoder<'a>,
}

impl<'de> SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let parent = self.parent;
        let next = self.items.find(|&(index, node)| parent.is_kept(node, parent.at.index(index)));
        next.map(|(index, node)| {
            Decoder { node, at: parent.at.index(index), except: &[], ..parent }.read(seed)
        })
        .transpose()
    }

    /// Without it, a list of one action would take the room of four.
    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

struct Entries<'a> {
    entries: std::vec::IntoIter<(&'a str, &'a Node)>,
    /// The entry whose key has been read.
    pending: Option<(&'a str, &'a Node)>,
    parent: Decoder<'a>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.pending = self.entries.next();
        let Some((key, node)) = self.pending else { return Ok(None) };
        let Decoder { at, findings, .. } = self.parent;
        seed.deserialize(key.into_deserializer())
            .map(Some)
            .map_err(|error| findings.blame_key(node, at.key(key), error))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, node) = self.pending.take().ok_or_else(|| Error::custom("a value has no key"))?;
        let except: Names = if self.parent.holds_definitions() { &DEFINITION_KEYS } else { &[] };
        Decoder { node, at: self.parent.at.key(key), except, ..self.parent }.read(seed)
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
