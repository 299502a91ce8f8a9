//! Hits that differ only in their parties and amounts, kept in a third of the bytes.
//!
//! A frame of many pulses is bound by memory traffic, and whole records would be its largest part.

use super::{Detail, EventId, Record};
use crate::handles::Who;
use crate::number::Number;

/// How far apart the numbers of a volley's hits are, since each has its pulse before it.
pub(crate) const VOLLEY_STRIDE: u64 = 2;

/// How a hit differs from the first of its volley.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Follower {
    pub(crate) entity: Who,
    pub(crate) other: Who,
    pub(crate) amount: Number,
}

#[derive(Clone, Copy, Debug)]
struct Volley {
    /// How many whole records come before the followers. The last of those is the first hit.
    place: usize,
    /// Where its followers start and end.
    start: usize,
    end: usize,
}

#[derive(Debug, Default)]
pub(super) struct Volleys {
    volleys: Vec<Volley>,
    followers: Vec<Follower>,
}

impl Volleys {
    #[inline]
    pub(super) fn followers(&self) -> usize {
        self.followers.len()
    }

    #[inline(always)]
    pub(super) fn push(
        &mut self,
        place: usize,
        followers: impl ExactSizeIterator<Item = Follower>,
    ) {
        if followers.len() > 0 {
            let start = self.followers.len();
            self.followers.extend(followers);
            self.volleys.push(Volley { place, start, end: self.followers.len() });
        }
    }

    pub(super) fn drain(&mut self) -> VolleyDrain<'_> {
        VolleyDrain { all: self, volley: 0, follower: 0 }
    }
}

/// Dropping it discards them all.
#[derive(Debug)]
pub(super) struct VolleyDrain<'a> {
    all: &'a mut Volleys,
    volley: usize,
    follower: usize,
}

impl VolleyDrain<'_> {
    /// The next follower's record, if it comes straight after the whole records that have been read.
    #[inline]
    pub(super) fn next_after(&mut self, read: &[Record]) -> Option<Record> {
        let volley = self.all.volleys.get(self.volley).filter(|next| next.place == read.len())?;
        let (first, Follower { entity, other, amount }) =
            (read.last()?, self.all.followers[self.follower]);
        let Detail::Damaged { kind, absorbed, overkill, .. } = first.detail else { return None };
        self.follower += 1;
        self.volley += usize::from(self.follower == volley.end);
        let id =
            EventId(first.id.0.wrapping_add(VOLLEY_STRIDE * (self.follower - volley.start) as u64));
        Some(Record {
            id,
            entity,
            other,
            detail: Detail::Damaged { kind, amount, absorbed, overkill },
            ..*first
        })
    }

    pub(super) fn left(&self) -> usize {
        self.all.followers.len() - self.follower
    }
}

impl Drop for VolleyDrain<'_> {
    fn drop(&mut self) {
        self.all.volleys.clear();
        self.all.followers.clear();
    }
}
