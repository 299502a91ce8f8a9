//! The numbers that an image is made of, and reading and writing them by record.

use crate::handles::{Entity, Row, Who};
use crate::spec::choices::Visibility;

/// What kind of number a [`Word`] holds, so that a codec can predict it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// A definition, a name or flags: one of a few values from 1 to `u32::MAX`, which recur.
    Id,
    /// A whole number, mostly a small one.
    Count,
    /// The millionths of a [`Number`](crate::Number).
    Number,
    /// A length of time, in flicks.
    Span,
    /// A reading of a clock, in flicks. It is mostly near the present.
    Instant,
    /// The [bits](Alias::to_bits) of an alias.
    Entity,
    /// The number of an instance.
    Instance,
    /// The number of another kind of handle.
    Handle,
}

impl Unit {
    /// Every unit, in the order of their discriminants.
    pub const ALL: [Self; 8] = [
        Self::Id,
        Self::Count,
        Self::Number,
        Self::Span,
        Self::Instant,
        Self::Entity,
        Self::Instance,
        Self::Handle,
    ];
}

/// Where a [`Word`] belongs: a part of the image, an item of that part, and a field of that item.
/// Keys order by those three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

impl Key {
    /// The last part, which is the network layer's own. The engine neither writes nor reads it.
    pub const HOST: u8 = 15;
    /// The part whose items are the numbers of instances. The items of all others are small.
    pub const INSTANCES: u8 = 6;
    /// How many items a part can have.
    pub const ITEMS: u64 = 1 << 43;
    /// How many fields an item can have.
    pub const FIELDS: u16 = 1 << 14;

    /// The bits of a part, item or field that are beyond its range are left out.
    #[inline]
    pub const fn new(part: u8, item: u64, field: u16, unit: Unit) -> Self {
        let (item, field) = (item % Self::ITEMS, (field % Self::FIELDS) as u64);
        Self((part as u64) << 60 | item << 17 | field << 3 | unit as u64)
    }

    /// From 0 to [`HOST`](Self::HOST).
    #[inline]
    pub const fn part(self) -> u8 {
        (self.0 >> 60) as u8
    }

    /// The item.
    #[inline]
    pub const fn item(self) -> u64 {
        (self.0 >> 17) % Self::ITEMS
    }

    /// The field.
    #[inline]
    pub const fn field(self) -> u16 {
        (self.0 >> 3) as u16 % Self::FIELDS
    }

    /// The unit of its value.
    #[inline]
    pub const fn unit(self) -> Unit {
        Unit::ALL[self.0 as usize % 8]
    }

    /// A number that it shares with the others of up to eight neighbouring fields, which tend to come
    /// and go together. These numbers order as keys do.
    #[inline]
    pub const fn group(self) -> u64 {
        self.0 >> 6
    }

    #[inline]
    pub(super) const fn record(self) -> u64 {
        self.0 >> 17
    }
}

/// One number of an image. An image leaves out those that are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    /// What it is.
    pub key: Key,
    /// Its value, in the key's unit.
    pub value: i64,
}

/// What one client calls an entity. Its handle in that client's mirror has this index and serial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Alias {
    /// Below [`INDICES`](Self::INDICES).
    pub index: u32,
    /// Which of the entities that have had the index it is, from 1.
    pub serial: u32,
}

impl Alias {
    /// How many indices there are.
    pub const INDICES: u32 = 1 << 17;

    /// The alias behind a mirror's handle.
    pub const fn of(entity: Entity) -> Self {
        Self { index: entity.index(), serial: entity.serial() }
    }

    /// As the value of a [`Word`].
    #[inline]
    pub const fn to_bits(self) -> i64 {
        (self.serial as i64) << 32 | self.index as i64
    }

    /// The reverse of [`to_bits`](Self::to_bits), unless the index or the serial is out of range.
    #[inline]
    pub const fn from_bits(bits: i64) -> Option<Self> {
        let (index, serial) = (bits as u32, (bits >> 32) as u32);
        let fits = index < Self::INDICES && serial != 0 && serial != u32::MAX;
        if fits { Some(Self { index, serial }) } else { None }
    }

    pub(crate) const fn who(self) -> Who {
        Who { row: Row(self.index), serial: self.serial }
    }
}

/// How one client sees an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sight {
    /// What it calls the entity.
    pub alias: Alias,
    /// The narrowest circle around the entity that it is in.
    pub audience: Visibility,
}

/// Why an image is none that a world with these rules could have given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadImage(pub(crate) &'static str);

impl BadImage {
    /// What is wrong with it.
    pub const fn reason(self) -> &'static str {
        self.0
    }
}

pub(super) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), BadImage> {
    if holds { Ok(()) } else { Err(BadImage(otherwise)) }
}

/// A field's place and unit.
#[derive(Clone, Copy)]
pub(super) struct Field(pub(super) u16, pub(super) Unit);

impl Field {
    /// The field so many places on.
    pub(super) const fn nth(self, places: usize) -> Self {
        Self(self.0 + places as u16, self.1)
    }
}

/// Appends the fields of one item.
pub(super) struct RecordWriter<'a> {
    words: &'a mut Vec<Word>,
    first: Key,
}

impl<'a> RecordWriter<'a> {
    #[inline(always)]
    pub(super) fn new(words: &'a mut Vec<Word>, part: u8, item: u64) -> Self {
        Self { words, first: Key::new(part, item, 0, Unit::Id) }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, field: Field, value: i64) -> &mut Self {
        if value != 0 {
            let key = Key(self.first.0 | Key::new(0, 0, field.0, field.1).0);
            self.words.push(Word { key, value });
        }
        self
    }
}

/// The words of one item. It may have none.
#[derive(Clone, Copy, Default)]
pub(super) struct Record<'a>(pub(super) &'a [Word]);

impl<'a> Record<'a> {
    pub(super) fn all(image: &'a [Word]) -> impl Iterator<Item = Self> {
        image.chunk_by(|one, other| one.key.record() == other.key.record()).map(Self)
    }

    pub(super) fn find(image: &'a [Word], part: u8, item: u64) -> Self {
        let record = Key::new(part, item, 0, Unit::Id).record();
        let rest = &image[image.partition_point(|word| word.key.record() < record)..];
        Self(&rest[..rest.partition_point(|word| word.key.record() == record)])
    }

    /// It must have a word.
    pub(super) fn key(self) -> Key {
        self.0[0].key
    }

    pub(super) fn get(self, field: Field) -> i64 {
        let found = self.0.binary_search_by_key(&field.0, |word| word.key.field());
        let word = found.ok().map(|at| self.0[at]).filter(|word| word.key.unit() == field.1);
        word.map_or(0, |word| word.value)
    }

    /// An entity, or nobody.
    pub(super) fn who(self, field: Field) -> Who {
        Alias::from_bits(self.get(field)).map_or(Who::NOBODY, Alias::who)
    }

    /// A place that is stored one higher, so that the first is not left out.
    pub(super) fn place(self, field: Field) -> Option<usize> {
        usize::try_from(self.get(field)).ok()?.checked_sub(1)
    }
}
