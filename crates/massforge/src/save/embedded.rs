//! A save inside a game's own serde type.
//!
//! A readable format gets the record by names, and a compact one gets an [`Envelope`] around the
//! binary frame. The reader goes by what it finds and not by which sort of format it is told that it
//! has, because a tagged, untagged or flattened type claims to be readable whatever it is read from.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{
    self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde::{Deserialize, Deserializer, Serialize};

use super::codec::{Blob, Names, frame};
use super::kind::SaveKind;
use super::legacy;
use super::payload::{self, Payload};
use crate::scalar_serde::Integer;

#[derive(Serialize)]
pub(super) struct Envelope {
    /// Zero. It stands where the layouts that go by position have their format, which counts from 1.
    envelope: u32,
    frame: Blob,
}

impl Envelope {
    pub(super) fn new(frame: Vec<u8>) -> Self {
        Self { envelope: 0, frame: frame.into() }
    }
}

/// A record that has been read, and not yet validated.
pub(super) struct Unchecked<P>(pub(super) P);

impl<'de, P: Payload> Deserialize<'de> for Unchecked<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A format without keys reads no more fields than it is given names for, whatever they are.
        const FIELDS: [&str; 12] = ["format"; 12];
        let name = match P::KIND {
            SaveKind::Attributes => "AttributeData",
            SaveKind::Entity => "EntityData",
            SaveKind::World => "WorldData",
        };
        let visitor =
            PayloadVisitor { readable: deserializer.is_human_readable(), kind: PhantomData };
        deserializer.deserialize_struct(name, &FIELDS, visitor).map(Self)
    }
}

struct PayloadVisitor<P> {
    readable: bool,
    kind: PhantomData<P>,
}

fn open<P: Payload, E: de::Error>(frame: &[u8]) -> Result<P, E> {
    frame::unwrap(frame).and_then(payload::read).map_err(E::custom)
}

fn positional<'de, P: Payload, D: Deserializer<'de>>(from: D) -> Result<P, D::Error> {
    P::from_positional(P::Positional::deserialize(from)?).map_err(de::Error::custom)
}

impl<'de, P: Payload> Visitor<'de> for PayloadVisitor<P> {
    type Value = P;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a massforge {}", P::KIND)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<P, A::Error> {
        let short = |length| de::Error::invalid_length(length, &self);
        match fields.next_element()?.ok_or_else(|| short(0))? {
            0 => open(&fields.next_element::<Blob>()?.ok_or_else(|| short(1))?),
            format => {
                P::KIND.check_format(format).map_err(de::Error::custom)?;
                positional(SeqAccessDeserializer::new(ByPosition { format: Some(format), fields }))
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<P, A::Error> {
        let old_requests = (self.readable && P::KIND == SaveKind::World).then(Vec::new);
        let mut fields = ByKey { fields, kind: P::KIND, format: None, frame: None, old_requests };
        let from = MapAccessDeserializer::new(&mut fields);
        let data = match self.readable {
            true => {
                P::Text::deserialize(from).map(|text| P::from_text(text, &mut Names::default()))
            }
            false => positional(from),
        };
        if let Some(frame) = fields.frame {
            return open(&frame);
        }
        let mut data = data?;
        data.check_keys().map_err(de::Error::custom)?;
        data.add_old_requests(fields.old_requests.unwrap_or_default());
        Ok(data)
    }
}

/// A record's fields, with the first put back.
struct ByPosition<A> {
    format: Option<u32>,
    fields: A,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for ByPosition<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        match self.format.take() {
            Some(format) => seed.deserialize(format.into_deserializer()).map(Some),
            None => self.fields.next_element_seed(seed),
        }
    }
}

/// A record's fields in any order, with those that are not its own taken out.
struct ByKey<A> {
    fields: A,
    kind: SaveKind,
    /// The value of the key just given out, which was read early to refuse a newer format by name.
    format: Option<u32>,
    frame: Option<Blob>,
    old_requests: Option<Vec<legacy::Request>>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Envelope,
    Frame,
    Other(String),
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for ByKey<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        while let Some(key) = self.fields.next_key()? {
            match key {
                Key::Envelope => _ = self.fields.next_value::<IgnoredAny>()?,
                Key::Frame => self.frame = Some(self.fields.next_value()?),
                Key::Other(key) if key == "requests" && self.old_requests.is_some() => {
                    self.old_requests = Some(self.fields.next_value()?);
                }
                Key::Other(key) => {
                    if key == "format" {
                        let Integer(format) = self.fields.next_value()?;
                        self.kind.check_format(format).map_err(de::Error::custom)?;
                        self.format = Some(format);
                    }
                    return seed.deserialize(key.into_deserializer()).map(Some);
                }
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        match self.format.take() {
            Some(format) => seed.deserialize(format.into_deserializer()),
            None => self.fields.next_value_seed(seed),
        }
    }
}
