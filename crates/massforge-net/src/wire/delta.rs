//! An image as its difference from one that the client has, by groups of words.
//!
//! First come the groups of the old image that changed their values or went, then the new groups.

use massforge::Time;
use massforge::replication::{Alias, Unit, Word};
use smallvec::SmallVec;

use super::bits::{BitReader, BitWriter};
use super::shapes::{KnownShapes, SentShapes, Shape};
use super::values::{Recent, RecentMark};
use crate::error::{PacketError, ensure};

/// Far more than an entity with the most instances that the rules allow has.
const MOST_WORDS: usize = 1 << 22;

fn groups(image: &[Word]) -> impl Iterator<Item = &[Word]> {
    image.chunk_by(|one, other| one.key.group() == other.key.group())
}

/// Writes the packets of one server, one at a time.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    pub(crate) out: BitWriter,
    pub(super) recent: Recent,
}

/// A point in a packet to go back to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    bits: usize,
    recent: RecentMark,
    shapes: usize,
}

impl Encoder {
    pub(crate) fn mark(&self, shapes: &SentShapes) -> Mark {
        Mark { bits: self.out.len(), recent: self.recent.mark(), shapes: shapes.spelt.len() }
    }

    /// Whether the packet is within so many bits. If not, all since the mark is taken back.
    pub(crate) fn keep_within(&mut self, room: usize, mark: Mark, shapes: &mut SentShapes) -> bool {
        let fits = self.out.len() <= room;
        if !fits {
            self.out.truncate(mark.bits);
            self.recent.rewind(mark.recent);
            shapes.rewind(mark.shapes);
        }
        fits
    }

    pub(super) fn alias(&mut self, alias: Alias) {
        self.recent.write(&mut self.out, Unit::Entity, alias.to_bits());
    }

    pub(crate) fn delta(&mut self, shapes: &mut SentShapes, old: &[Word], new: &[Word]) {
        let (mut later, mut added) = (groups(new).peekable(), SmallVec::<[&[Word]; 8]>::new());
        let mut unchanged = 0;
        for before in groups(old) {
            let group = before[0].key.group();
            added.extend(std::iter::from_fn(|| later.next_if(|it| it[0].key.group() < group)));
            let after = later.next_if(|it| it[0].key.group() == group).unwrap_or_default();
            if after == before {
                unchanged += 1;
                continue;
            }
            self.out.small(std::mem::take(&mut unchanged) + 1, 1);
            if self.out.flag(before.iter().map(|it| it.key).eq(after.iter().map(|it| it.key))) {
                self.changes(before, after);
            } else if !after.is_empty() {
                added.push(after);
            }
        }
        self.out.small(0, 1);
        self.groups(shapes, added.into_iter().chain(later));
    }

    fn changes(&mut self, before: &[Word], after: &[Word]) {
        for (old, new) in before.iter().zip(after) {
            if before.len() == 1 || self.out.flag(old != new) {
                self.recent.write_change(&mut self.out, old.key.unit(), old.value, new.value);
            }
        }
    }

    /// An image that the client has nothing like.
    pub(crate) fn whole(&mut self, shapes: &mut SentShapes, image: &[Word]) {
        self.groups(shapes, groups(image));
    }

    fn groups<'a>(&mut self, shapes: &mut SentShapes, groups: impl Iterator<Item = &'a [Word]>) {
        for group in groups {
            let shape = Shape::of(group);
            self.out.flag(true);
            shapes.write(&mut self.out, &shape);
            if shape.is_instance() {
                self.recent.write(&mut self.out, Unit::Instance, group[0].key.item() as i64);
            }
            for word in group.iter().filter(|word| word.key.unit() != Unit::Id) {
                self.recent.write(&mut self.out, word.key.unit(), word.value);
            }
        }
        self.out.flag(false);
    }
}

/// Reads one packet of a server, and changes nothing outside itself.
#[derive(Debug)]
pub(crate) struct Decoder<'a> {
    pub(crate) from: BitReader<'a>,
    pub(super) recent: Recent,
    known: &'a KnownShapes,
    learnt: KnownShapes,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(from: BitReader<'a>, now: Time, known: &'a KnownShapes) -> Self {
        let mut recent = Recent::default();
        recent.restart(now);
        Self { from, recent, known, learnt: KnownShapes::default() }
    }

    /// Returns the shapes that the packet spelt out.
    pub(crate) fn finish(self) -> Result<KnownShapes, PacketError> {
        self.from.finish().map(|()| self.learnt)
    }

    pub(super) fn alias(&mut self) -> Result<Alias, PacketError> {
        let bits = self.recent.read(&mut self.from, Unit::Entity)?;
        Alias::from_bits(bits).ok_or(PacketError::Malformed("an alias is out of range"))
    }

    pub(crate) fn delta(&mut self, old: &[Word]) -> Result<Vec<Word>, PacketError> {
        let (mut image, mut rest) = (Vec::with_capacity(old.len()), groups(old));
        while let Some(unchanged) = self.from.small(1)?.checked_sub(1) {
            image.extend(rest.by_ref().take(unchanged as usize).flatten());
            let before =
                rest.next().ok_or(PacketError::Malformed("it changes what was never sent"))?;
            if !self.from.flag()? {
                continue;
            }
            for &Word { key, mut value } in before {
                if before.len() == 1 || self.from.flag()? {
                    value = self.recent.read_change(&mut self.from, key.unit(), value)?;
                }
                image.push(Word { key, value });
            }
        }
        image.extend(rest.flatten());
        image.extend(self.whole()?);
        ensure(image.len() <= MOST_WORDS, "an entity is too large")?;
        image.sort_by_key(|word| word.key);
        Ok(image)
    }

    pub(crate) fn whole(&mut self) -> Result<Vec<Word>, PacketError> {
        let mut image = Vec::new();
        while self.from.flag()? {
            let shape = self.learnt.read(&mut self.from, self.known)?;
            let instance = if shape.is_instance() {
                self.recent.read(&mut self.from, Unit::Instance)?
            } else {
                0
            };
            for mut word in shape.words(instance as u64) {
                if word.key.unit() != Unit::Id {
                    word.value = self.recent.read(&mut self.from, word.key.unit())?;
                }
                image.push(word);
            }
        }
        Ok(image)
    }
}

#[cfg(test)]
mod tests {
    use massforge::replication::Key;

    use super::*;

    fn any_image(random: &mut fastrand::Rng) -> Vec<Word> {
        let mut words = Vec::from_iter((0..random.usize(..40)).map(|_| {
            let (part, item, field) = (random.u8(5..8), random.u64(..3), random.u16(..12));
            let unit = Unit::ALL[(usize::from(field) + item as usize) % 8];
            let value = match random.u8(..6) {
                _ if unit == Unit::Id => random.u32(1..).into(),
                0 => [i64::MIN, i64::MAX, -1][random.usize(..3)],
                1 => random.i64(-9..9) * Time::FLICKS_PER_SECOND + 7,
                2 => random.i64(1..4) * 1000,
                _ => random.i64(..) >> random.u32(..64),
            };
            Word { key: Key::new(part, item, field, unit), value }
        }));
        words.sort_by_key(|word| word.key);
        words.dedup_by_key(|word| word.key);
        words
    }

    #[test]
    fn any_image_is_rebuilt_from_any_other() {
        let (random, now) = (&mut fastrand::Rng::with_seed(2), Time::from_secs(3));
        let (mut shapes, mut known) = (SentShapes::default(), KnownShapes::default());
        for _ in 0..1000 {
            let (old, mut encoder, mut bytes) = (any_image(random), Encoder::default(), Vec::new());
            let mut alike = old.clone();
            alike.iter_mut().filter(|_| random.bool()).for_each(|word| word.value ^= 4);
            let images = [any_image(random), alike];
            encoder.recent.restart(now);
            for new in &images {
                let mark = encoder.mark(&shapes);
                encoder.delta(&mut shapes, &old, &any_image(random));
                assert!(!encoder.keep_within(0, mark, &mut shapes));
                encoder.delta(&mut shapes, &old, new);
            }
            encoder.out.append_to(&mut bytes);
            let mut spelt = Vec::new();
            shapes.end_packet(&mut spelt);
            shapes.acknowledge(&spelt);

            let mut decoder = Decoder::new(BitReader::new(&bytes), now, &known);
            images.iter().for_each(|new| assert_eq!(decoder.delta(&old).as_ref(), Ok(new)));
            let learnt = decoder.finish().unwrap();
            known.learn(learnt);
        }
    }
}
