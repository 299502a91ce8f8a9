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

    pub(super) fn clear(&mut self) {
        self.volleys.clear();
        self.followers.clear();
    }
}

/// How far the followers have been read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VolleyCursor {
    volley: usize,
    follower: usize,
}

impl VolleyCursor {
    /// The next follower's record, if it comes straight after the whole records that have been read.
    #[inline]
    pub(super) fn next_after(&mut self, all: &Volleys, read: &[Record]) -> Option<Record> {
        let volley = all.volleys.get(self.volley).filter(|next| next.place == read.len())?;
        let (first, Follower { entity, other, amount }) =
            (read.last()?, all.followers[self.follower]);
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

    /// The follower that comes after `skip` others.
    #[inline]
    pub(super) fn upcoming(self, all: &Volleys, skip: usize) -> Option<&Follower> {
        all.followers.get(self.follower + skip)
    }

    pub(super) fn followers_read(self) -> usize {
        self.follower
    }
}
