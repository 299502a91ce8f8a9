//! The events that wait for the host, and reading them in order.
//!
//! A frame of many pulses is bound by memory traffic, and whole records would be its largest part.
//! So a hit or heal that is like the one before it keeps only what differs.

use std::iter::FusedIterator;
use std::num::NonZeroU32;

use super::event::{Attachment, Event, EventId, EventRecord, Origin};
use super::keys::Keys;
use super::table::Detail;
use crate::handles::Who;
use crate::ids::Label;
use crate::number::Number;
use crate::rules::Id;
use crate::store::prefetch;
use crate::time::Time;

/// How many events ahead their entities' keys are fetched. The buffer is fetched twice as far ahead.
const AHEAD: usize = 24;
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
    /// How many it has. They are the last in the buffer.
    labels: u32,
}

impl EventRecord {
    /// What its repeats would share with it, and its amount, if it can have any.
    #[inline(always)]
    fn likeness(&self, labels: &[Label]) -> Option<(Likeness, Number)> {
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
        let (rest, labels) = (origin << 32 | shape, labels.len() as u32);
        Some((Likeness { time, rest, cause_distance, labels }, amount))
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

#[derive(Clone, Copy, Debug)]
struct Whole {
    record: EventRecord,
    /// How many repeats come before it.
    repeats_before: u32,
    /// How many labels it and its repeats have.
    labels: u32,
}

#[derive(Debug, Default)]
pub(super) struct EventBuffer {
    records: Vec<Whole>,
    /// Those of each record in turn.
    labels: Vec<Label>,
    repeats: Vec<Repeat>,
    /// Of the last record.
    likeness: Likeness,
    /// One for each event of a kind that has them, kept apart so that other events stay small.
    pub(super) attachments: Vec<Attachment>,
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
    pub(super) fn push(&mut self, record: EventRecord, labels: &[Label]) {
        match record.likeness(labels) {
            Some((likeness, amount))
                if likeness == self.likeness && self.labels.ends_with(labels) =>
            {
                let EventRecord { id, entity, other, .. } = record;
                self.repeats.push(Repeat { id, entity, other, amount });
            }
            other => {
                self.likeness = other.map(|(likeness, _)| likeness).unwrap_or_default();
                let repeats_before = u32::try_from(self.repeats.len())
                    .expect("memory runs out before 2³² events do");
                self.records.push(Whole { record, repeats_before, labels: labels.len() as u32 });
                if !labels.is_empty() {
                    self.labels.extend_from_slice(labels);
                }
            }
        }
    }

    /// Leaves the events where they are.
    #[inline]
    pub(super) fn peek(&self, keys: Keys) -> impl Iterator<Item = Event> {
        let mut cursor = self.cursor();
        std::iter::from_fn(move || cursor.next(self, &keys))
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
        let Cursor { records, repeats, labels, attachments, .. } = self.start;
        self.records.drain(..records - 1);
        self.repeats.drain(..repeats);
        self.attachments.drain(..attachments);
        let own_labels = self.records[0].labels as usize;
        self.labels.drain(..labels - own_labels);
        self.records[1..].iter_mut().for_each(|whole| whole.repeats_before -= repeats as u32);
        (self.start, self.taken) =
            (Cursor { records: 1, labels: own_labels, ..Cursor::default() }, 1);
    }

    #[inline(always)]
    fn repeat(&self, whole: &Whole, at: usize, labels: &[Label], keys: &Keys) -> Event {
        self.repeats.get(at + AHEAD).into_iter().for_each(|later| keys.prefetch(later.entity));
        Event::new(whole.record.repeated(&self.repeats[at]), Attachment::default(), labels, keys)
    }

    fn clear(&mut self) {
        self.records.clear();
        self.repeats.clear();
        self.labels.clear();
        self.attachments.clear();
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
    /// Where its labels end.
    labels: usize,
    attachments: usize,
}

impl Cursor {
    #[inline(always)]
    fn next(&mut self, buffer: &EventBuffer, keys: &Keys) -> Option<Event> {
        if self.repeats == self.repeats_end {
            return self.next_whole(buffer, keys);
        }
        let whole = &buffer.records[self.records - 1];
        self.repeats += 1;
        Some(buffer.repeat(whole, self.repeats - 1, self.labels_of(whole, buffer), keys))
    }

    #[inline(always)]
    fn next_whole(&mut self, buffer: &EventBuffer, keys: &Keys) -> Option<Event> {
        let EventBuffer { records, repeats, attachments, .. } = buffer;
        let whole = records.get(self.records)?;
        self.records += 1;
        self.labels += whole.labels as usize;
        let next = records.get(self.records);
        self.repeats_end = next.map_or(repeats.len(), |next| next.repeats_before as usize);
        prefetch(records.get(self.records + 2 * AHEAD));
        records
            .get(self.records + AHEAD)
            .into_iter()
            .for_each(|it| keys.prefetch(it.record.entity));
        if !whole.record.detail.kind().has_attachment() {
            let labels = self.labels_of(whole, buffer);
            return Some(Event::new(whole.record, Attachment::default(), labels, keys));
        }
        self.attachments += 1;
        Some(Event::new(whole.record, attachments[self.attachments - 1].clone(), &[], keys))
    }

    /// Those of the last record that was read.
    #[inline(always)]
    fn labels_of<'a>(&self, whole: &Whole, buffer: &'a EventBuffer) -> &'a [Label] {
        match whole.labels as usize {
            0 => &[],
            count => &buffer.labels[self.labels - count..self.labels],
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

    /// A record's repeats are a loop of their own, in which all that they share is read once.
    #[inline]
    fn fold<T, F: FnMut(T, Event) -> T>(mut self, mut folded: T, mut step: F) -> T {
        let (buffer, cursor, keys) = (&*self.buffer, &mut self.cursor, self.keys);
        loop {
            if cursor.repeats < cursor.repeats_end {
                let whole = buffer.records[cursor.records - 1];
                let labels = cursor.labels_of(&whole, buffer);
                for at in cursor.repeats..cursor.repeats_end {
                    folded = step(folded, buffer.repeat(&whole, at, labels, &keys));
                }
                cursor.repeats = cursor.repeats_end;
            }
            let Some(event) = cursor.next_whole(buffer, &keys) else { return folded };
            folded = step(folded, event);
        }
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
