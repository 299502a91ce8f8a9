//! A world save's entities. They stay packed in memory, so that a million cost no allocation each,
//! and are spelled out only for a readable format.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::de::{self, SeqAccess, Visitor};
use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::row::{PackedRow, SpelledRow};
use super::unpack;
use crate::handles::Who;
use crate::save::capture::Scribe;
use crate::save::codec::pack;
use crate::saved::SavedEntity;
use crate::saved::error::{Flaw, ensure};
use crate::saved::lexicon::Lexicon;
use crate::saved::record::Party;
use crate::saved::shapes::Bytes;
use crate::view::View;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(super) struct Rows {
    /// In name order.
    pub(super) attributes: Vec<String>,
    pub(super) names: Vec<String>,
    pub(super) count: u32,
    packed: Bytes,
}

impl Rows {
    /// No row is shorter, even with no attribute.
    const SHORTEST: usize = 18;
    /// The same for an effect, with the number of its handle.
    const SHORTEST_EFFECT: usize = 14;

    /// The rows cannot hold more effects than this.
    pub(super) fn most_effects(&self) -> usize {
        self.packed.0.len() / Self::SHORTEST_EFFECT
    }

    /// Checks what a loader sizes its tables by.
    pub(super) fn validate(&self) -> Result<(), Flaw> {
        let most = self.packed.0.len() / (Self::SHORTEST + self.attributes.len());
        ensure(self.count as usize <= most, "entities: there are fewer than their count")?;
        ensure(
            self.attributes.is_sorted_by(|one, next| one < next),
            "entities: the attributes are not in name order",
        )
    }

    pub(super) fn for_each<E: From<Flaw>>(
        &self,
        mut visit: impl FnMut(&PackedRow) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut reader, mut row) =
            (unpack::Reader::from_bytes(&self.packed.0), PackedRow::blank());
        for place in 0..self.count {
            let unreadable =
                |error| Flaw::new(error).within(format_args!("row {place} cannot be decoded"));
            unpack::row(&mut reader, &mut row).map_err(unreadable)?;
            ensure(
                row.attributes.len() == self.attributes.len(),
                "entities: a row has the wrong number of attributes",
            )?;
            visit(&row)?;
        }
        let ended = reader.finalize().is_ok_and(<[u8]>::is_empty);
        Ok(ensure(ended, "entities: there are more than their count")?)
    }
}

#[derive(Default)]
pub(super) struct Packer {
    names: IndexSet<String, FxBuildHasher>,
    count: u32,
    packed: Vec<u8>,
}

impl Packer {
    pub(super) fn push(&mut self, row: &PackedRow) {
        self.count += 1;
        pack(&mut self.packed, row);
    }

    pub(super) fn finish(self, attributes: Vec<String>) -> Rows {
        Rows {
            attributes,
            names: self.names.into_iter().collect(),
            count: self.count,
            packed: Bytes(self.packed),
        }
    }
}

impl Scribe for Packer {
    type Name = u32;

    #[inline]
    fn name(&mut self, text: &str) -> u32 {
        self.names.get_index_of(text).unwrap_or_else(|| self.names.insert_full(text.to_owned()).0)
            as u32
    }

    fn source(who: Who) -> Party {
        Party::Entity(SavedEntity(who))
    }

    fn target(_: View, who: Who) -> Party {
        Self::source(who)
    }
}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return Self::serialize(self, serializer);
        }
        let mut list = serializer.serialize_seq(Some(self.count as usize))?;
        let (names, mut written) = (&*self.names, Ok(()));
        let read: Result<(), Flaw> = self.for_each(|row| {
            if written.is_ok() {
                let bases = |bases| self.attributes.iter().cloned().zip(bases).collect();
                written = list.serialize_element::<SpelledRow>(
                    &row.clone().convert(|name| names.text(&name).to_owned(), bases),
                );
            }
            Ok(())
        });
        read.map_err(ser::Error::custom).and(written)?;
        list.end()
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_seq(RowsVisitor)
        } else {
            Self::deserialize(deserializer)
        }
    }
}

struct RowsVisitor;

impl<'de> Visitor<'de> for RowsVisitor {
    type Value = Rows;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of entities")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Rows, A::Error> {
        let (mut packer, mut attributes) = (Packer::default(), None);
        while let Some(mut row) = list.next_element::<SpelledRow>()? {
            row.attributes.0.sort();
            let own = row.attributes.iter().map(|(name, _)| name);
            if !own.clone().eq(&*attributes.get_or_insert_with(|| Vec::from_iter(own.cloned()))) {
                return Err(de::Error::custom(format_args!(
                    "entity {} has other attributes than the first",
                    row.entity
                )));
            }
            let row = row.convert(
                |name| packer.name(&name),
                |bases| bases.iter().map(|pair| pair.1).collect(),
            );
            packer.push(&row);
        }
        Ok(packer.finish(attributes.unwrap_or_default()))
    }
}
