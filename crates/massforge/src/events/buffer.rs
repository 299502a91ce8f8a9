//! The events that wait for the host, and reading them in order.
//!
//! A frame of many pulses is bound by memory traffic, and whole records would be its largest part.
//! So a hit or heal that is like the one before it keeps only what differs.

use std::iter::FusedIterator;
use std::num::NonZeroU32;

use super::event::{CueInputs, Event, EventId, EventRecord, Origin};
use super::table::{Detail, EventKind};
use crate::handles::{Who, WorldId};
use crate::number::Number;
use crate::rules::Id;
use crate::store::prefetch;
use crate::time::Time;

/// How many events ahead their entities are announced. The buffer is fetched twice as far ahead.
const AHEAD: usize = 24;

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
    cause_distance: Option<NonZeroU32>,
}

impl EventRecord {
    /// What its repeats would share with it, and its amount, if it can have any.
    #[inline(always)]
    fn likeness(&self) -> Option<(Likeness, Number)> {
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
        let Self { time, cause_distance, .. } = *self;
        Some((Likeness { time, rest: origin << 32 | shape, cause_distance }, amount))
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

#[derive(Debug, Default)]
pub(super) struct EventBuffer {
    /// Each with the number of repeats that come before it.
    records: Vec<(EventRecord, usize)>,
    repeats: Vec<Repeat>,
    /// Of the last record.
    likeness: Likeness,
    /// One entry for each cue, kept apart so that other events stay small.
    pub(super) cue_inputs: Vec<CueInputs>,
}

impl EventBuffer {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.records.len() + self.repeats.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, record: EventRecord) {
        match record.likeness() {
            Some((likeness, amount)) if likeness == self.likeness => {
                let EventRecord { id, entity, other, .. } = record;
                self.repeats.push(Repeat { id, entity, other, amount });
            }
            other => {
                self.likeness = other.map(|(likeness, _)| likeness).unwrap_or_default();
                self.records.push((record, self.repeats.len()));
            }
        }
    }

    /// Leaves the events where they are. `expect` is told whom one of the next few is about.
    #[inline]
    pub(super) fn peek(&self, world: WorldId, expect: impl Fn(Who)) -> impl Iterator<Item = Event> {
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || cursor.next(self, world, &expect))
    }

    #[inline]
    pub(super) fn drain(&mut self, world: WorldId) -> Drain<'_> {
        Drain { buffer: self, cursor: Cursor::default(), world }
    }

    fn clear(&mut self) {
        self.records.clear();
        self.repeats.clear();
        self.cue_inputs.clear();
        self.likeness = Likeness::default();
    }
}

/// How far the buffer has been read.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    records: usize,
    repeats: usize,
    /// Where the repeats of the last record that was read end.
    repeats_end: usize,
    cues: usize,
}

impl Cursor {
    #[inline(always)]
    fn next(
        &mut self,
        buffer: &EventBuffer,
        world: WorldId,
        expect: impl Fn(Who),
    ) -> Option<Event> {
        let EventBuffer { records, repeats, cue_inputs, .. } = buffer;
        if self.repeats < self.repeats_end {
            let record = records[self.records - 1].0.repeated(&repeats[self.repeats]);
            self.repeats += 1;
            repeats.get(self.repeats + AHEAD).into_iter().for_each(|next| expect(next.entity));
            return Some(Event { record, world, inputs: CueInputs::new() });
        }
        let (record, _) = *records.get(self.records)?;
        self.records += 1;
        self.repeats_end = records.get(self.records).map_or(repeats.len(), |next| next.1);
        prefetch(records.get(self.records + 2 * AHEAD));
        records.get(self.records + AHEAD).into_iter().for_each(|next| expect(next.0.entity));
        if record.detail.kind() != EventKind::Cue {
            return Some(Event { record, world, inputs: CueInputs::new() });
        }
        self.cues += 1;
        Some(Event { record, world, inputs: CueInputs::from_slice(&cue_inputs[self.cues - 1]) })
    }
}

/// The buffered events, oldest first. Dropping it discards those that were not read.
#[derive(Debug)]
pub struct Drain<'a> {
    buffer: &'a mut EventBuffer,
    cursor: Cursor,
    world: WorldId,
}

impl Iterator for Drain<'_> {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        self.cursor.next(self.buffer, self.world, |_| {})
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.buffer.len() - self.cursor.records - self.cursor.repeats;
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
