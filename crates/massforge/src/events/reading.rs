//! Reading the buffered events in order, to take them or to leave them.

use std::iter::FusedIterator;

use super::volleys::VolleyCursor;
use super::{CueInputs, Event, EventKind, EventLog};
use crate::handles::{Who, WorldId};
use crate::store::prefetch;

/// How many events ahead their entities are announced. The buffer is fetched twice as far ahead.
const AHEAD: usize = 24;

/// How far the buffer has been read.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    records: usize,
    cues: usize,
    volleys: VolleyCursor,
}

impl Cursor {
    #[inline(always)]
    fn next(&mut self, log: &EventLog, world: WorldId, expect: impl Fn(Who)) -> Option<Event> {
        if let Some(record) = self.volleys.next_after(&log.volleys, &log.buffer[..self.records]) {
            self.volleys
                .upcoming(&log.volleys, AHEAD)
                .into_iter()
                .for_each(|hit| expect(hit.entity));
            return Some(Event { record, world, inputs: CueInputs::new() });
        }
        let record = *log.buffer.get(self.records)?;
        self.records += 1;
        prefetch(log.buffer.get(self.records + 2 * AHEAD));
        log.buffer.get(self.records + AHEAD).into_iter().for_each(|next| expect(next.entity));
        if record.detail.kind() != EventKind::Cue {
            return Some(Event { record, world, inputs: CueInputs::new() });
        }
        self.cues += 1;
        Some(Event { record, world, inputs: CueInputs::from_slice(&log.cue_inputs[self.cues - 1]) })
    }
}

impl EventLog {
    /// Leaves the events where they are. `expect` is told whom one of the next few is about.
    #[inline]
    pub(crate) fn peek(&self, world: WorldId, expect: impl Fn(Who)) -> impl Iterator<Item = Event> {
        let mut cursor = Cursor::default();
        std::iter::from_fn(move || cursor.next(self, world, &expect))
    }

    #[inline]
    pub(crate) fn drain(&mut self, world: WorldId) -> Drain<'_> {
        Drain { log: self, cursor: Cursor::default(), world }
    }
}

/// The buffered events, oldest first. Dropping it discards those that were not read.
#[derive(Debug)]
pub struct Drain<'a> {
    log: &'a mut EventLog,
    cursor: Cursor,
    world: WorldId,
}

impl Iterator for Drain<'_> {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        self.cursor.next(self.log, self.world, |_| {})
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.log.buffered() - self.cursor.records - self.cursor.volleys.followers_read();
        (left, Some(left))
    }
}

impl Drop for Drain<'_> {
    #[inline]
    fn drop(&mut self) {
        self.log.clear();
    }
}

impl ExactSizeIterator for Drain<'_> {}

impl FusedIterator for Drain<'_> {}
