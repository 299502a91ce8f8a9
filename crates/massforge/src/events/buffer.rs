//! The events that wait for the host, and reading them in order.
//!
//! A frame of many pulses is bound by memory traffic, and whole records would be its largest part.
//! So a hit or heal that is like the one before it keeps only what differs.

use std::iter::FusedIterator;
use std::num::NonZeroU32;

use super::attachment::Attached;
use super::event::{Event, EventId, EventRecord, Origin};
use super::keys::Keys;
use super::table::Detail;
use crate::handles::Who;
use crate::number::Number;
use crate::rules::Id;
use crate::time::Time;

/// How many events that have been taken may stay in the buffer, besides four for each that waits.
const SPENT: usize = 4096;

/// How an event differs from the last whole record.
#[derive(Clone, Copy, Debug)]
struct Repeat {
    id: EventId,
    entity: Who,
    other: Who,
    amount: Number,
}

/// All that a repeat shares with its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Likeness {
    time: Time,
    /// Zero for an event that has no repeats.
    rest: u64,
    cause_distance: u32,
    /// The address of its attachment, which the record keeps alive.
    attachment: usize,
}

impl EventRecord {
    /// What its repeats would share with it, and its amount, if it can have any.
    #[inline(always)]
    fn likeness(&self, attachment: &Attached) -> Option<(Likeness, Number)> {
        let (shape, amount) = match self.detail {
            Detail::Damaged { kind, amount, absorbed: Number::ZERO, overkill: Number::ZERO } => {
                (kind.map_or(2, |kind| 2 + u64::from(kind.to_bits())), amount)
            }
            Detail::Healed { amount, overheal: Number::ZERO } => (1, amount),
            _ => return None,
        };
        let origin = match self.origin {
            None => 0,
            Some(Origin::Effect(effect)) => u64::from(effect.to_bits()),
            Some(Origin::Ability(ability)) => 1 << 31 | u64::from(ability.to_bits()),
        };
        let (time, cause_distance) = (self.time, self.cause_distance.map_or(0, NonZeroU32::get));
        let attachment = attachment.get().map_or(0, |it| std::ptr::from_ref(it).addr());
        Some((Likeness { time, rest: origin << 32 | shape, cause_distance, attachment }, amount))
    }

    #[inline(always)]
    fn repeated(&self, repeat: &Repeat) -> Self {
        let Repeat { id, entity, other, amount } = *repeat;
        let detail = match self.detail {
            Detail::Damaged { kind, absorbed, overkill, .. } => {
                Detail::Damaged { kind, amount, absorbed, overkill }
            }
            _ => Detail::Healed { amount, overheal: Number::ZERO },
        };
        Self { id, entity, other, detail, ..*self }
    }
}

#[derive(Clone, Debug)]
struct Whole {
    record: EventRecord,
    /// Its repeats have it too.
    attachment: Attached,
    /// How many repeats come before it.
    repeats_before: u32,
}

#[derive(Debug, Default)]
pub(super) struct EventBuffer {
    records: Vec<Whole>,
    repeats: Vec<Repeat>,
    /// Of the last record.
    likeness: Likeness,
    /// All before it has been taken.
    start: Cursor,
    /// How many events that is.
    taken: usize,
}

impl EventBuffer {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.records.len() + self.repeats.len() - self.taken
    }

    #[inline(always)]
    pub(super) fn push(&mut self, record: EventRecord, attachment: Attached) {
        match record.likeness(&attachment) {
            Some((likeness, amount)) if likeness == self.likeness => {
                let EventRecord { id, entity, other, .. } = record;
                self.repeats.push(Repeat { id, entity, other, amount });
            }
            other => {
                self.likeness = other.map(|(likeness, _)| likeness).unwrap_or_default();
                let repeats_before = u32::try_from(self.repeats.len())
                    .expect("memory runs out before 2³² events do");
                self.records.push(Whole { record, attachment, repeats_before });
            }
        }
    }

    /// Leaves the events where they are.
    #[inline]
    pub(super) fn peek<'a>(&'a self, keys: Keys<'a>) -> impl Iterator<Item = Event> {
        Peek { buffer: self, cursor: self.cursor(), keys }
    }

    #[inline]
    pub(super) fn drain<'a>(&'a mut self, keys: Keys<'a>) -> Drain<'a> {
        Drain { cursor: self.cursor(), buffer: self, keys }
    }

    /// Takes the oldest events, at most `limit` of them, and says how many.
    #[inline]
    pub(super) fn take(
        &mut self,
        limit: usize,
        keys: Keys,
        mut visit: impl FnMut(&Event),
    ) -> usize {
        let (mut cursor, count) = (self.cursor(), limit.min(self.len()));
        for _ in 0..count {
            if let Some(event) = cursor.next(self, &keys) {
                visit(&event);
            }
        }
        (self.start, self.taken) = (cursor, self.taken + count);
        match self.len() {
            0 => self.clear(),
            left if self.taken > SPENT + 4 * left => self.discard_taken(),
            _ => {}
        }
        count
    }

    /// At the oldest event. The last record that was taken may have gained repeats since.
    #[inline]
    fn cursor(&self) -> Cursor {
        let next = self.records.get(self.start.records);
        let repeats_end = next.map_or(self.repeats.len(), |next| next.repeats_before as usize);
        Cursor { repeats_end, ..self.start }
    }

    /// Frees the room of what has been taken, but for the last record, which its repeats need.
    #[cold]
    fn discard_taken(&mut self) {
        let Cursor { records, repeats, .. } = self.start;
        self.records.drain(..records - 1);
        self.repeats.drain(..repeats);
        self.records[1..].iter_mut().for_each(|whole| whole.repeats_before -= repeats as u32);
        (self.start, self.taken) = (Cursor { records: 1, ..Cursor::default() }, 1);
    }

    #[inline(always)]
    fn repeat(&self, whole: &Whole, at: usize, keys: &Keys) -> Event {
        keys.prefetch(&self.repeats, at, |repeat| repeat.entity);
        Event::new(whole.record.repeated(&self.repeats[at]), whole.attachment.clone(), keys)
    }

    fn clear(&mut self) {
        self.records.clear();
        self.repeats.clear();
        self.likeness = Likeness::default();
        (self.start, self.taken) = (Cursor::default(), 0);
    }
}

/// How far the buffer has been read.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    records: usize,
    repeats: usize,
    /// Where the repeats of the last record that was read end.
    repeats_end: usize,
}

impl Cursor {
    #[inline(always)]
    fn next(&mut self, buffer: &EventBuffer, keys: &Keys) -> Option<Event> {
        if self.repeats == self.repeats_end {
            return self.next_whole(buffer, keys);
        }
        let whole = &buffer.records[self.records - 1];
        self.repeats += 1;
        Some(buffer.repeat(whole, self.repeats - 1, keys))
    }

    #[inline(always)]
    fn next_whole(&mut self, buffer: &EventBuffer, keys: &Keys) -> Option<Event> {
        let EventBuffer { records, repeats, .. } = buffer;
        let whole = records.get(self.records)?;
        keys.prefetch(records, self.records, |whole| whole.record.entity);
        self.records += 1;
        let next = records.get(self.records);
        self.repeats_end = next.map_or(repeats.len(), |next| next.repeats_before as usize);
        Some(Event::new(whole.record, whole.attachment.clone(), keys))
    }
}

struct Peek<'a> {
    buffer: &'a EventBuffer,
    cursor: Cursor,
    keys: Keys<'a>,
}

impl Iterator for Peek<'_> {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        self.cursor.next(self.buffer, &self.keys)
    }

    /// A record's repeats are a loop of their own, in which all that they share is read once.
    #[inline]
    fn fold<T, F: FnMut(T, Event) -> T>(self, mut folded: T, mut step: F) -> T {
        let Self { buffer, mut cursor, keys } = self;
        loop {
            if cursor.repeats < cursor.repeats_end {
                let whole = buffer.records[cursor.records - 1].clone();
                for at in cursor.repeats..cursor.repeats_end {
                    folded = step(folded, buffer.repeat(&whole, at, &keys));
                }
                cursor.repeats = cursor.repeats_end;
            }
            let Some(event) = cursor.next_whole(buffer, &keys) else { return folded };
            folded = step(folded, event);
        }
    }
}

/// The buffered events, oldest first. Dropping it discards those that were not read.
#[derive(Debug)]
pub struct Drain<'a> {
    buffer: &'a mut EventBuffer,
    cursor: Cursor,
    keys: Keys<'a>,
}

impl Iterator for Drain<'_> {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        self.cursor.next(self.buffer, &self.keys)
    }

    #[inline]
    fn fold<T, F: FnMut(T, Event) -> T>(self, folded: T, step: F) -> T {
        Peek { buffer: self.buffer, cursor: self.cursor, keys: self.keys }.fold(folded, step)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left =
            self.buffer.len() + self.buffer.taken - self.cursor.records - self.cursor.repeats;
        (left, Some(left))
    }
}

impl Drop for Drain<'_> {
    #[inline]
    fn drop(&mut self) {
        self.buffer.clear();
    }
}

impl ExactSizeIterator for Drain<'_> {}

impl FusedIterator for Drain<'_> {}
