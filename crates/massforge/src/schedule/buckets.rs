//! Deadlines beyond the open window, grouped so that the heap holds buckets and not entries.
//!
//! A bucket's width grows with its distance, like a float's precision. That bounds the number of
//! buckets for any spread of deadlines, and an entry less than six seconds away is never moved.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Entry, Revision};
use crate::store::{Slab, Slot, flat_fields, prefetch};
use crate::time::Time;

/// The narrowest bucket is 2¹⁹ flicks, or 0.74 ms.
const WINDOW_BITS: u32 = 19;
/// A wider bucket is at most 2⁻¹² of its distance.
const PRECISION_BITS: u32 = 13;
const CHUNK_ENTRIES: usize = 32;
/// How many chunks of a chain are on their way while one is read.
const CHUNKS_AHEAD: usize = 4;

fn round_down(time: Time, bits: u32) -> Time {
    Time::from_flicks(time.flicks() >> bits << bits)
}

/// The end of the narrowest bucket that holds `time`.
pub(super) fn window_end(time: Time) -> Time {
    round_down(time, WINDOW_BITS) + Time::from_flicks(1 << WINDOW_BITS)
}

type Chunk<K> = [Entry<K>; CHUNK_ENTRIES];

/// Entries in the order they came, in linked chunks.
#[derive(Clone, Copy, Debug)]
struct Chain<K: Copy> {
    first: Slot<Chunk<K>>,
    last: Slot<Chunk<K>>,
    /// The entries in the last chunk.
    fill: usize,
}

#[derive(Clone, Debug)]
struct Chunks<K: Copy> {
    chunks: Vec<Chunk<K>>,
    /// What follows each chunk. It is kept apart, so that a chain can be followed ahead of its entries.
    next: Vec<Option<Slot<Chunk<K>>>>,
    free: Option<Slot<Chunk<K>>>,
}

flat_fields!(Chunks<K> { chunks, next, free });

impl<K: Copy> Chunks<K> {
    /// A chain with room for an entry. The record only fills the places that are not in use.
    fn start(&mut self, record: K) -> Chain<K> {
        let slot = if let Some(slot) = self.free {
            self.free = self.next[slot.index()].take();
            self.free.into_iter().for_each(|next| self.prefetch(next));
            slot
        } else {
            let unused =
                Entry { deadline: Time::NEVER, order: 0, record, revision: Revision::default() };
            self.chunks.push([unused; CHUNK_ENTRIES]);
            self.next.push(None);
            Slot::at(self.chunks.len() - 1)
        };
        Chain { first: slot, last: slot, fill: 0 }
    }

    /// Chunks lie apart, so the processor does not foresee the next one by itself.
    fn prefetch(&self, slot: Slot<Chunk<K>>) {
        let chunk = &self.chunks[slot.index()];
        chunk.iter().step_by(3).chain(chunk.last()).for_each(|entry| prefetch(Some(entry)));
    }

    /// Fetches a chunk, if there is one, and returns the one after it.
    fn scout(&self, slot: Option<Slot<Chunk<K>>>) -> Option<Slot<Chunk<K>>> {
        self.prefetch(slot?);
        self.next[slot?.index()]
    }

    /// No call here takes the whole entry, so that it can go from registers straight to its place.
    #[inline(always)]
    fn append(&mut self, chain: &mut Chain<K>, entry: Entry<K>) {
        if chain.fill >= CHUNK_ENTRIES {
            self.grow(chain, entry.record);
        }
        self.chunks[chain.last.index()][chain.fill] = entry;
        chain.fill += 1;
    }

    #[inline(never)]
    fn grow(&mut self, chain: &mut Chain<K>, record: K) {
        let tail = self.start(record);
        self.next[chain.last.index()] = Some(tail.first);
        *chain = Chain { first: chain.first, ..tail };
    }

    fn entries(&self, chain: Chain<K>) -> impl Iterator<Item = Entry<K>> {
        let slots = std::iter::successors(Some(chain.first), |slot| self.next[slot.index()]);
        let len = move |slot| if slot == chain.last { chain.fill } else { CHUNK_ENTRIES };
        slots.flat_map(move |slot| &self.chunks[slot.index()][..len(slot)]).copied()
    }

    /// Hands over the entries a chunk at a time, then frees the chain whole, which keeps its chunks in order.
    fn consume(&mut self, chain: Chain<K>, mut take: impl FnMut(&mut Self, Slot<Chunk<K>>, usize)) {
        let mut slot = chain.first;
        let mut ahead = (0..CHUNKS_AHEAD).fold(self.next[slot.index()], |at, _| self.scout(at));
        while let Some(next) = self.next[slot.index()] {
            ahead = self.scout(ahead);
            take(self, slot, CHUNK_ENTRIES);
            slot = next;
        }
        take(self, slot, chain.fill);
        self.next[slot.index()] = self.free.replace(chain.first);
    }
}

#[derive(Clone, Copy, Debug)]
struct Bucket<K: Copy> {
    chain: Chain<K>,
    earliest: Time,
    latest: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Buckets<K: Copy> {
    starts: BinaryHeap<Reverse<Time>>,
    by_start: FxHashMap<Time, Slot<Bucket<K>>>,
    buckets: Slab<Bucket<K>>,
    chunks: Chunks<K>,
    /// The last deadline pushed and its bucket. Work that falls due together mostly does so again.
    recent: Option<(Time, Slot<Bucket<K>>)>,
}

flat_fields!(Buckets<K> { starts, by_start, buckets, chunks, recent });

impl<K: Copy> Default for Buckets<K> {
    fn default() -> Self {
        Self {
            starts: BinaryHeap::new(),
            by_start: FxHashMap::default(),
            buckets: Slab::default(),
            chunks: Chunks { chunks: Vec::new(), next: Vec::new(), free: None },
            recent: None,
        }
    }
}

impl<K: Copy> Buckets<K> {
    /// Adds an entry if it has the deadline of the last one, for which all else is known already.
    #[inline(always)]
    pub(super) fn push_if_like_last(&mut self, entry: Entry<K>) -> bool {
        match self.recent {
            Some((deadline, slot)) if deadline == { entry.deadline } => {
                self.chunks.append(&mut self.buckets[slot].chain, entry);
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, entry: Entry<K>, now: Time) {
        if !self.push_if_like_last(entry) {
            let slot = self.bucket_for(entry.deadline, entry.record, now);
            self.chunks.append(&mut self.buckets[slot].chain, entry);
        }
    }

    #[inline(never)]
    fn bucket_for(&mut self, deadline: Time, record: K, now: Time) -> Slot<Bucket<K>> {
        let distance_bits = i64::BITS - deadline.left_at(now).flicks().leading_zeros();
        let width_bits = distance_bits.saturating_sub(PRECISION_BITS).max(WINDOW_BITS);
        let start = round_down(deadline, width_bits);
        let slot = *self.by_start.entry(start).or_insert_with(|| {
            self.starts.push(Reverse(start));
            let chain = self.chunks.start(record);
            self.buckets.insert(Bucket { chain, earliest: deadline, latest: deadline })
        });
        let bucket = &mut self.buckets[slot];
        bucket.earliest = bucket.earliest.min(deadline);
        bucket.latest = bucket.latest.max(deadline);
        self.recent = Some((deadline, slot));
        slot
    }

    /// A time before which no entry falls.
    pub(super) fn soonest(&self) -> Time {
        let Some(&Reverse(start)) = self.starts.peek() else { return Time::NEVER };
        // A narrow bucket may begin inside a wide one, ahead of the wide one's earliest entry.
        self.buckets[self.by_start[&start]].earliest.min(window_end(start))
    }

    /// The entries of each bucket that may hold one due by `time`.
    pub(super) fn reached_by(&self, time: Time) -> impl Iterator<Item = Entry<K>> {
        let buckets = self.buckets.iter().filter(move |(_, bucket)| bucket.earliest <= time);
        buckets.flat_map(|(_, bucket)| self.chunks.entries(bucket.chain))
    }

    /// If the first bucket starts by `now`, appends its entries to `out` and returns the latest of them.
    pub(super) fn pop_started(&mut self, now: Time, out: &mut Vec<Entry<K>>) -> Option<Time> {
        let &Reverse(start) = self.starts.peek().filter(|start| start.0 <= now)?;
        self.starts.pop();
        self.recent = None;
        let slot = self.by_start.remove(&start)?;
        self.buckets.free(slot);
        self.chunks.consume(self.buckets[slot].chain, |chunks, chunk, len| {
            out.extend(&chunks.chunks[chunk.index()][..len]);
        });
        Some(self.buckets[slot].latest)
    }

    /// Drops the entries that `keep` rejects, and returns how many are left.
    pub(super) fn retain(&mut self, keep: impl Fn(Entry<K>) -> bool) -> usize {
        let Self { starts, by_start, buckets, chunks, recent } = self;
        *recent = None;
        let mut left = 0;
        starts.retain(|Reverse(start)| {
            let slot = by_start[start];
            let mut kept: Option<Chain<K>> = None;
            chunks.consume(buckets[slot].chain, |chunks, chunk, len| {
                let entries = chunks.chunks[chunk.index()];
                for &entry in entries[..len].iter().filter(|&&entry| keep(entry)) {
                    left += 1;
                    let chain = kept.get_or_insert_with(|| chunks.start(entry.record));
                    chunks.append(chain, entry);
                }
            });
            if let Some(chain) = kept {
                buckets[slot].chain = chain;
            } else {
                by_start.remove(start);
                buckets.free(slot);
            }
            kept.is_some()
        });
        left
    }
}
