//! The keys of a group of words, with the IDs among them. A game has few such shapes, so each gets a
//! number, and is spelt out only until a packet that did so has been acknowledged.

use massforge::replication::{Key, Unit, Word};
use rustc_hash::FxHashMap;

use super::bits::{BitReader, BitWriter};
use crate::error::{PacketError, ensure};

/// The number of every shape that comes after so many others. It is spelt out each time.
const LAST: u32 = 4095;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// Zero for an instance, whose number goes with its values.
    item: u64,
    /// Four bits for each of the eight fields: zero if it is absent, else one more than its unit.
    units: u32,
    first_field: u16,
    part: u8,
    ids: [u32; 8],
}

impl Shape {
    #[inline]
    pub(super) fn of(group: &[Word]) -> Self {
        let first = group[0].key;
        let (part, first_field) = (first.part(), first.field() & !7);
        let item = if part == Key::INSTANCES { 0 } else { first.item() };
        let mut shape = Self { item, first_field, part, ..Self::default() };
        for &Word { key, value } in group {
            let place = usize::from(key.field() % 8);
            shape.units |= (key.unit() as u32 + 1) << (4 * place);
            shape.ids[place] = if key.unit() == Unit::Id { value as u32 } else { 0 };
        }
        shape
    }

    pub(super) fn is_instance(&self) -> bool {
        self.part == Key::INSTANCES
    }

    fn unit(&self, place: usize) -> Option<Unit> {
        (self.units as usize >> (4 * place) & 15).checked_sub(1).map(|unit| Unit::ALL[unit])
    }

    /// Its words, in which only the IDs have their values.
    pub(super) fn words(self, instance: u64) -> impl Iterator<Item = Word> {
        (0..8).filter_map(move |place| {
            let field = self.first_field + place as u16;
            let key = Key::new(self.part, self.item | instance, field, self.unit(place)?);
            Some(Word { key, value: self.ids[place].into() })
        })
    }

    fn write(&self, out: &mut BitWriter) {
        out.bits(self.part.into(), 4);
        out.wide(self.item);
        out.small((self.first_field / 8).into(), 0);
        for place in 0..8 {
            out.flag(self.unit(place).is_some());
            let Some(unit) = self.unit(place) else { continue };
            out.bits(unit as u64, 3);
            if unit == Unit::Id {
                out.small(self.ids[place], 2);
            }
        }
    }

    fn read(from: &mut BitReader) -> Result<Self, PacketError> {
        let (part, item, group) = (from.bits(4)? as u8, from.wide()?, from.small(0)?);
        ensure(item < Key::ITEMS && group < u32::from(Key::FIELDS / 8), "a key is out of range")?;
        let mut shape = Self { item, first_field: 8 * group as u16, part, ..Self::default() };
        for place in 0..8 {
            if from.flag()? {
                shape.units |= (from.bits(3)? as u32 + 1) << (4 * place);
            }
            if shape.unit(place) == Some(Unit::Id) {
                shape.ids[place] = from.small(2)?;
            }
        }
        Ok(shape)
    }
}

/// The server's side.
#[derive(Debug, Default)]
pub(crate) struct SentShapes {
    numbers: FxHashMap<Shape, u32>,
    /// By number, whether the client has it, or will by this point of the packet being written.
    is_known: Vec<bool>,
    /// Those that the packet being written has spelt out.
    pub(super) spelt: Vec<u32>,
}

impl SentShapes {
    #[inline]
    pub(super) fn write(&mut self, out: &mut BitWriter, shape: &Shape) {
        let number = self.numbers.get(shape).copied().unwrap_or_else(|| self.add(shape));
        if self.is_known.get(number as usize) == Some(&true) {
            return out.small(number + 1, 3);
        }
        out.small(0, 3);
        out.small(number, 3);
        shape.write(out);
        if number != LAST {
            self.is_known[number as usize] = true;
            self.spelt.push(number);
        }
    }

    fn add(&mut self, shape: &Shape) -> u32 {
        let number = self.numbers.len() as u32;
        if number != LAST {
            self.numbers.insert(*shape, number);
            self.is_known.push(false);
        }
        number
    }

    /// Takes back those that were spelt out after the first so many.
    pub(super) fn rewind(&mut self, kept: usize) {
        self.spelt.drain(kept..).for_each(|number| self.is_known[number as usize] = false);
    }

    /// Ends a packet, and adds the shapes that it spelt out to a list.
    pub(crate) fn end_packet(&mut self, spelt: &mut Vec<u32>) {
        spelt.extend_from_slice(&self.spelt);
        self.rewind(0);
    }

    pub(crate) fn acknowledge(&mut self, spelt: &[u32]) {
        spelt.iter().for_each(|&number| self.is_known[number as usize] = true);
    }
}

/// A client's side.
#[derive(Debug, Default)]
pub(crate) struct KnownShapes(FxHashMap<u32, Shape>);

impl KnownShapes {
    /// Reads a shape that is one of these or of `earlier`, or a new one, which joins these.
    pub(super) fn read(
        &mut self,
        from: &mut BitReader,
        earlier: &Self,
    ) -> Result<Shape, PacketError> {
        if let Some(number) = from.small(3)?.checked_sub(1) {
            let shape = self.0.get(&number).or_else(|| earlier.0.get(&number));
            return shape
                .copied()
                .ok_or(PacketError::Malformed("it uses a shape that was never sent"));
        }
        let (number, shape) = (from.small(3)?, Shape::read(from)?);
        ensure(number <= LAST, "it has too many shapes")?;
        self.0.insert(number, shape);
        Ok(shape)
    }

    pub(crate) fn learn(&mut self, new: Self) {
        self.0.extend(new.0);
    }
}
