//! What a binary frame holds: the kind, the format, then that format's layout.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::checksum::Path;
use super::codec::{Field, Names, Unpacker, frame};
use super::error::{Flaw, SaveError, ensure};
use super::kind::{SaveKind, SnapshotFormat};
use super::legacy;
use super::snapshot::{AttributeData, EntityData};
use super::world::data::WorldData;

/// The record of one kind of save.
pub(super) trait Payload: Field + Clone {
    const KIND: SaveKind;
    /// The last format whose binary layout goes by position.
    const LAST_POSITIONAL: u32;
    type Positional: DeserializeOwned;

    fn format(&self) -> u32;
    fn from_positional(old: Self::Positional) -> Result<Self, SaveError>;

    /// The layout to write, if it is one that goes by position.
    fn to_positional(&self) -> Option<impl Serialize>;

    /// Checks that a record which was read by keys has nothing that its format has no place for.
    fn check_keys(&self) -> Result<(), Flaw> {
        Ok(())
    }

    /// Itself under the format that it is written in.
    fn as_written(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }

    /// The checksum of its JSON, which is to stand at `path`.
    fn checksum(&self, path: Path) -> serde_json::Result<u64> {
        path.sum(&self.to_text(&Names::default()))
    }

    /// Takes the requests of a readable world save 1, the only part of any old format that changed its keys.
    fn add_old_requests(&mut self, _: Vec<legacy::Request>) {}
}

impl Payload for AttributeData {
    const KIND: SaveKind = SaveKind::Attributes;
    const LAST_POSITIONAL: u32 = 1;
    type Positional = legacy::AttributeSnapshot;

    fn format(&self) -> u32 {
        self.format
    }

    fn from_positional(old: Self::Positional) -> Result<Self, SaveError> {
        Ok(old.into())
    }

    fn to_positional(&self) -> Option<impl Serialize> {
        Some(legacy::AttributeSnapshot::from(self))
    }
}

impl Payload for EntityData {
    const KIND: SaveKind = SaveKind::Entity;
    const LAST_POSITIONAL: u32 = SnapshotFormat::V4.number();
    type Positional = legacy::EntitySnapshot;

    fn format(&self) -> u32 {
        self.format
    }

    fn from_positional(old: Self::Positional) -> Result<Self, SaveError> {
        Ok(old.into())
    }

    fn to_positional(&self) -> Option<impl Serialize> {
        (self.format <= Self::LAST_POSITIONAL).then(|| legacy::EntitySnapshot::from(self))
    }

    fn check_keys(&self) -> Result<(), Flaw> {
        let fits = self.has(SnapshotFormat::V5)
            || legacy::EntitySnapshot::part_of(self).state == self.state;
        ensure(fits, "it has fields that need format 5")
    }
}

impl Payload for WorldData {
    const KIND: SaveKind = SaveKind::World;
    const LAST_POSITIONAL: u32 = 1;
    type Positional = legacy::World;

    fn format(&self) -> u32 {
        self.format
    }

    fn from_positional(old: Self::Positional) -> Result<Self, SaveError> {
        old.try_into()
    }

    fn to_positional(&self) -> Option<impl Serialize> {
        None::<()>
    }

    fn as_written(&self) -> Cow<'_, Self> {
        match Self::KIND.newest_format() {
            newest if newest == self.format => Cow::Borrowed(self),
            newest => Cow::Owned(Self { format: newest, ..self.clone() }),
        }
    }

    /// Row by row, since the JSON of a crowd is many times the size of its world.
    fn checksum(&self, path: Path) -> serde_json::Result<u64> {
        let head = Self { entities: Default::default(), ..self.clone() };
        let (mut sum, list) = (path.sum(&head.to_text(&Names::default()))?, path.key("entities"));
        for (row, index) in self.entities.texts().zip(0..) {
            let row = row.map_err(serde::ser::Error::custom)?;
            sum = sum.wrapping_add(list.index(index).sum(&row)?);
        }
        Ok(sum)
    }

    fn add_old_requests(&mut self, requests: Vec<legacy::Request>) {
        self.pending.extend(requests.into_iter().map(Into::into));
    }
}

pub(super) fn to_frame<P: Payload>(data: &P) -> Vec<u8> {
    fn append(value: &impl Serialize, out: &mut Vec<u8>) {
        *out =
            postcard::to_extend(value, std::mem::take(out)).expect("every list knows its length");
    }
    let data = data.as_written();
    frame::wrap(|out| {
        append(&P::KIND, out);
        match data.to_positional() {
            Some(old) => append(&old, out),
            None => {
                append(&data.format(), out);
                data.pack(out);
            }
        }
    })
}

fn take<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Flaw> {
    postcard::take_from_bytes(bytes)
        .map_err(|error| Flaw::new(error).within("the payload cannot be decoded"))
}

pub(super) fn kind_of(payload: &[u8]) -> Result<SaveKind, Flaw> {
    take(payload).map(|(kind, _)| kind)
}

pub(super) fn read<P: Payload>(payload: &[u8]) -> Result<P, SaveError> {
    let (found, body) = take(payload)?;
    if found != P::KIND {
        return Err(SaveError::WrongKind { expected: P::KIND, found });
    }
    let (format, packed) = take(body)?;
    P::KIND.check_format(format)?;
    if format <= P::LAST_POSITIONAL {
        let (old, rest) = take(body)?;
        ensure(rest.is_empty(), "the payload goes on after its end")?;
        return P::from_positional(old);
    }
    let from = &mut Unpacker(packed);
    let data = P::unpacked(from).and_then(|data| from.finish().map(|()| data));
    let data = data.map_err(|error| error.of("the payload"))?;
    ensure(data.format() == format, "the payload gives two formats")?;
    Ok(data)
}
