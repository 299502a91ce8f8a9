//! A world save's entities. They stay packed in memory, so that a million cost no allocation each,
//! and are spelled out one at a time for a readable format.

use serde::de::{self, SeqAccess, Visitor};
use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::handles::Who;
use crate::number::Number;
use crate::save::codec::{Blob, Field, Map, Name, Names, Undecodable, Unpacker, record};
use crate::save::error::{Flaw, SaveError, ensure};
use crate::save::sections::entities::Facts;
use crate::save::sections::record::EntityRecord;

record! {
    struct RowRecord {
        0 entity: Who,
        1 template: Name,
        2 facts?: Facts,
        /// The bases that are not the save's usual ones.
        3 attributes?: Map<Name, Number>,
        4 state?: EntityRecord,
    }
}

type RowText = <RowRecord as Field>::Text;

#[derive(Clone, Debug, Default)]
pub(in crate::save) struct Rows {
    pub(super) names: Names,
    count: u32,
    /// The instances in all the rows, for a loader to make room.
    effects: u64,
    packed: Blob,
}

impl Rows {
    /// No valid row is shorter, and no effect with the number of its handle.
    const SHORTEST: usize = 3;

    pub(super) fn len(&self) -> usize {
        self.count as usize
    }

    pub(super) fn effects(&self) -> usize {
        self.effects as usize
    }

    /// About the bytes of state that they load as.
    pub(super) fn footprint(&self) -> usize {
        const ENTITY: usize = 64;
        const INSTANCE: usize = 64;
        // Whatever else a row holds takes a few times the room that it is packed in.
        const UNPACKED: usize = 2;
        let parts =
            [(self.len(), ENTITY), (self.effects(), INSTANCE), (self.packed.len(), UNPACKED)];
        parts
            .into_iter()
            .fold(0, |sum, (count, size)| count.saturating_mul(size).saturating_add(sum))
    }

    /// Checks what a loader sizes its tables by.
    pub(super) fn validate(&self) -> Result<(), Flaw> {
        let most = (self.packed.len() / Self::SHORTEST) as u64;
        ensure(
            self.effects.max(self.count.into()) <= most,
            "entities: there are fewer than their count",
        )
    }

    pub(super) fn reader(&self) -> RowsReader<'_> {
        RowsReader {
            from: Unpacker(&self.packed),
            places: 0..self.count,
            row: RowRecord::default(),
        }
    }

    pub(in crate::save) fn texts(&self) -> impl Iterator<Item = Result<RowText, SaveError>> {
        let mut reader = self.reader();
        std::iter::from_fn(move || {
            Some(reader.next().transpose()?.map(|row| row.to_text(&self.names)))
        })
    }
}

/// Reads each row over the one before.
pub(super) struct RowsReader<'a> {
    from: Unpacker<'a>,
    places: std::ops::Range<u32>,
    row: RowRecord,
}

impl RowsReader<'_> {
    pub(super) fn next(&mut self) -> Result<Option<&RowRecord>, SaveError> {
        let Some(place) = self.places.next() else {
            let rest = std::mem::take(&mut self.from.0);
            ensure(rest.is_empty(), "entities: there are more than their count")?;
            return Ok(None);
        };
        self.row.unpack(&mut self.from).map_err(|error| error.of(format_args!("row {place}")))?;
        Ok(Some(&self.row))
    }
}

#[derive(Default)]
pub(in crate::save) struct RowsWriter {
    count: u32,
    effects: u64,
    packed: Vec<u8>,
}

impl RowsWriter {
    /// More than nearly any row takes, so that it is here that the list grows, and may fail to.
    const ROOM: usize = 4096;

    pub(in crate::save) fn push(&mut self, row: &RowRecord) -> Result<(), SaveError> {
        self.packed.try_reserve(Self::ROOM)?;
        self.count += 1;
        self.effects += row.state.effects.len() as u64;
        row.pack(&mut self.packed);
        Ok(())
    }

    pub(in crate::save) fn finish(self, names: Names) -> Rows {
        Rows { names, count: self.count, effects: self.effects, packed: self.packed.into() }
    }
}

impl Field for Rows {
    type Text = Self;

    fn is_blank(&self) -> bool {
        self.count == 0
    }

    fn pack(&self, out: &mut Vec<u8>) {
        self.names.pack(out);
        (self.count, self.effects).pack(out);
        self.packed.pack(out);
    }

    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        self.names = Names::unpack(from)?;
        (self.count, self.effects) = Field::unpacked(from)?;
        self.packed.unpack(from)
    }

    fn to_text(&self, _: &Names) -> Self {
        self.clone()
    }

    fn from_text(text: Self, _: &mut Names) -> Self {
        text
    }
}

/// The order of the table of names says only how the rows were made.
impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        let same_bytes = self.packed == other.packed && self.names.iter().eq(other.names.iter());
        let same_row = |(one, other): (Result<_, _>, Result<_, _>)| matches!((one, other), (Ok(one), Ok(other)) if one == other);
        self.count == other.count && (same_bytes || self.texts().zip(other.texts()).all(same_row))
    }
}

impl Eq for Rows {}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        for row in self.texts() {
            list.serialize_element(&row.map_err(ser::Error::custom)?)?;
        }
        list.end()
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(RowsVisitor)
    }
}

struct RowsVisitor;

impl<'de> Visitor<'de> for RowsVisitor {
    type Value = Rows;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of entities")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Rows, A::Error> {
        let (mut rows, mut names) = (RowsWriter::default(), Names::default());
        while let Some(text) = list.next_element()? {
            rows.push(&RowRecord::from_text(text, &mut names)).map_err(de::Error::custom)?;
        }
        Ok(rows.finish(names))
    }
}
