//! The deadline scheduler: a min-heap of buckets of deadlines.
//!
//! It knows nothing of entities. A record is an opaque key to it, and the only modules that it may
//! use are `time` and `store`, so its work cannot grow with the population. A test enforces that.
//!
//! Rescheduling never searches: the record takes a new [`Revision`] and pushes a new entry, and the
//! old one is found to be stale when it falls due, or when the heap is compacted.

mod alarms;
mod buckets;

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

pub use self::alarms::Alarms;
use self::buckets::{Buckets, window_end};
use crate::store::flat_fields;
use crate::time::Time;

/// Stale entries may outnumber records by this many, on top of one for each, before compaction.
const SLACK: usize = 64;

/// Tells a record's present entry from those that it has left behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Revision(u32);

impl Revision {
    /// Wrapping is safe, since compaction drops a stale entry long before 2³² more are pushed.
    #[inline]
    pub(crate) fn bump(&mut self) -> Self {
        self.0 = self.0.wrapping_add(1);
        *self
    }

    /// The first revision for a slot, given the last of the record that had it before.
    pub(crate) fn following(previous: Option<Self>) -> Self {
        previous.unwrap_or_default().bump()
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(crate) struct Entry<K: Copy> {
    pub(crate) deadline: Time,
    /// Due entries are published in this order, whatever their deadlines.
    pub(crate) order: u32,
    pub(crate) record: K,
    pub(crate) revision: Revision,
}

/// Compares by deadline alone, for the heap of latecomers.
#[derive(Clone, Copy, Debug)]
struct ByDeadline<K: Copy>(Entry<K>);

impl<K: Copy> Ord for ByDeadline<K> {
    fn cmp(&self, other: &Self) -> Ordering {
        { self.0.deadline }.cmp(&{ other.0.deadline })
    }
}

impl<K: Copy> PartialOrd for ByDeadline<K> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K: Copy> PartialEq for ByDeadline<K> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<K: Copy> Eq for ByDeadline<K> {}

#[derive(Clone, Debug)]
pub(crate) struct Schedule<K: Copy> {
    /// The end of the open window. Every entry before it is in `open` or `late`.
    horizon: Time,
    /// What the window held when it was opened, latest first.
    open: Vec<Entry<K>>,
    /// What was pushed into the window since. It is shorter than any period, so this is mostly backlog.
    late: BinaryHeap<Reverse<ByDeadline<K>>>,
    buckets: Buckets<K>,
    /// No entry is due before this.
    soonest: Time,
    len: usize,
}

flat_fields!(Schedule<K> { horizon, open, late, buckets, soonest, len });

impl<K: Copy> Default for Schedule<K> {
    fn default() -> Self {
        Self {
            horizon: Time::ZERO,
            open: Vec::new(),
            late: BinaryHeap::new(),
            buckets: Buckets::default(),
            soonest: Time::NEVER,
            len: 0,
        }
    }
}

impl<K: Copy> Schedule<K> {
    /// The entries, stale ones included.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Adds an entry, unless it has no deadline.
    #[inline(always)]
    pub(crate) fn push(&mut self, entry: Entry<K>, now: Time) {
        let deadline = entry.deadline;
        if self.buckets.push_if_like_last(entry) {
            self.len += 1;
        } else if deadline != Time::NEVER {
            self.place(entry, now);
        }
    }

    #[inline]
    fn place(&mut self, entry: Entry<K>, now: Time) {
        let deadline = entry.deadline;
        self.len += 1;
        self.soonest = self.soonest.min(deadline);
        if deadline < self.horizon {
            self.late.push(Reverse(ByDeadline(entry)));
        } else {
            self.buckets.push(entry, now);
        }
    }

    /// A time before which nothing is due. It may be early, but `take_due` at it always moves it on.
    #[inline]
    pub(crate) fn soonest(&self) -> Time {
        self.soonest
    }

    /// Moves every entry due by `now` into the empty `due`, for the caller to put in order.
    #[inline]
    pub(crate) fn take_due(&mut self, now: Time, due: &mut Vec<Entry<K>>) {
        while let Some(entry) = self.open.pop_if(|entry| { entry.deadline } <= now) {
            due.push(entry);
        }
        while let Some(&Reverse(ByDeadline(entry))) = self.late.peek()
            && { entry.deadline } <= now
        {
            due.push(entry);
            self.late.pop();
        }
        if now >= self.horizon {
            self.open_window(now, due);
        }
        self.len -= due.len();
        self.find_soonest();
    }

    /// Whether a current entry is due by `time`. It may look at every entry that is, so it is not for each pass.
    pub(crate) fn has_due(&self, time: Time, is_current: impl Fn(Entry<K>) -> bool) -> bool {
        let near = self.open.iter().copied().chain(self.late.iter().map(|entry| entry.0.0));
        near.chain(self.buckets.reached_by(time))
            .any(|entry| { entry.deadline } <= time && is_current(entry))
    }

    /// An entry that falls due very soon, after `skip` others, so that its record can be fetched early.
    #[inline]
    pub(crate) fn upcoming(&self, skip: usize) -> Option<Entry<K>> {
        self.open.iter().nth_back(skip).copied()
    }

    /// Empties every bucket that starts by `now`. A wide one's later entries go to narrower ones.
    #[inline(never)]
    fn open_window(&mut self, now: Time, due: &mut Vec<Entry<K>>) {
        self.horizon = window_end(now);
        loop {
            let start = due.len();
            let Some(latest) = self.buckets.pop_started(now, due) else { break };
            if latest <= now {
                continue;
            }
            for entry in due.extract_if(start.., |entry| { entry.deadline } > now) {
                if { entry.deadline } < self.horizon {
                    self.open.push(entry);
                } else {
                    self.buckets.push(entry, now);
                }
            }
        }
        self.open.sort_unstable_by_key(|entry| Reverse(entry.deadline));
    }

    #[inline]
    fn find_soonest(&mut self) {
        let late = self.late.peek().map_or(Time::NEVER, |first| first.0.0.deadline);
        let rest = self.open.last().map_or_else(|| self.buckets.soonest(), |entry| entry.deadline);
        self.soonest = late.min(rest);
    }

    /// Drops the stale entries once there are more than twice as many entries as `records`.
    #[inline]
    pub(crate) fn compact(&mut self, records: usize, is_current: impl Fn(Entry<K>) -> bool) {
        if self.len > 2 * records + SLACK {
            self.rebuild(is_current);
        }
    }

    #[cold]
    fn rebuild(&mut self, is_current: impl Fn(Entry<K>) -> bool) {
        self.open.retain(|&entry| is_current(entry));
        self.late.retain(|entry| is_current(entry.0.0));
        self.len = self.open.len() + self.late.len() + self.buckets.retain(is_current);
        self.find_soonest();
    }
}

#[cfg(test)]
mod tests;
