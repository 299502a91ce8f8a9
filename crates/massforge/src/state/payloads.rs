//! Effects that have been launched and have yet to land, with what they captured of their sources.

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instances::Credit;
use crate::handles::{HostKey, PayloadNumber, Point, Who};
use crate::ids::{AttributeId, EffectId, Label, Symbol};
use crate::number::Number;
use crate::rules::{Bounds, Labels, Operation};
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{List, Lists, Slab, Slot, flat_fields, flat_values};
use crate::time::Time;

pub(crate) type PayloadSlot = Slot<PayloadRecord>;

/// What a launch settled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    pub(crate) number: PayloadNumber,
    pub(crate) effect: EffectId,
    pub(crate) stacks: u32,
    pub(crate) source: Credit,
    /// So that events can name a source that has despawned since.
    pub(crate) source_key: Option<HostKey>,
    /// Whom it is aimed at, who may be gone.
    pub(crate) target: Who,
    pub(crate) place: Option<Point>,
    pub(crate) ends: Time,
    /// At its end it is delivered to its target. Otherwise it lapses.
    pub(crate) lands: bool,
}

/// One of a source's attributes at a launch.
#[derive(Clone, Debug)]
pub(crate) struct Capture {
    pub(crate) value: CapturedValue,
    /// Every working modifier on it, oldest first, if one has labels. Otherwise none.
    pub(crate) modifiers: SmallVec<[CapturedModifier<Labels>; 8]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CapturedValue {
    pub(crate) attribute: AttributeId,
    /// With modifiers this is the base, and without them the current value.
    pub(crate) number: Number,
    pub(crate) bounds: Bounds,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CapturedModifier<L> {
    pub(crate) operation: Operation,
    pub(crate) strongest_of: Option<Symbol>,
    pub(crate) amount: Number,
    pub(crate) labels: L,
}

impl<L> CapturedModifier<L> {
    fn with_labels<M>(&self, labels: M) -> CapturedModifier<M> {
        let Self { operation, strongest_of, amount, labels: _ } = *self;
        CapturedModifier { operation, strongest_of, amount, labels }
    }
}

impl CapturedValue {
    /// One that reads the same for any labels.
    pub(crate) fn plain(attribute: AttributeId, number: Number) -> Self {
        Self { attribute, number, bounds: Bounds { min: Number::MIN, max: Number::MAX } }
    }
}

#[derive(Clone, Copy, Debug)]
struct StoredCapture {
    value: CapturedValue,
    modifiers: List<CapturedModifier<List<Label>>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PayloadRecord {
    launch: Launch,
    inputs: List<Number>,
    /// In the order of their attributes.
    captures: List<StoredCapture>,
    revision: Revision,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Payloads {
    records: Slab<PayloadRecord>,
    by_number: FxHashMap<PayloadNumber, PayloadSlot>,
    inputs: Lists<Number>,
    captures: Lists<StoredCapture>,
    modifiers: Lists<CapturedModifier<List<Label>>>,
    labels: Lists<Label>,
    pub(crate) schedule: Schedule<PayloadSlot>,
    pub(crate) last_number: PayloadNumber,
}

flat_values!(PayloadNumber);
flat_fields!(Payloads {
    records,
    by_number,
    inputs,
    captures,
    modifiers,
    labels,
    schedule,
    last_number
});

impl Payloads {
    /// The most that a world holds, so that even one whose time stands still has bounded memory.
    pub(crate) const LIMIT: usize = 1 << 20;

    /// Records and schedules a payload that has captured nothing yet.
    pub(crate) fn begin(&mut self, launch: Launch, inputs: &[Number], now: Time) -> PayloadSlot {
        let mut list = List::default();
        inputs.iter().for_each(|&input| self.inputs.push(&mut list, input));
        let slot = self.records.insert_after(|before| PayloadRecord {
            launch,
            inputs: list,
            captures: List::default(),
            revision: Revision::following(before.map(|before| before.revision)),
        });
        self.by_number.insert(launch.number, slot);
        let revision = self.records[slot].revision;
        self.schedule.push(Entry { deadline: launch.ends, order: 0, record: slot, revision }, now);
        slot
    }

    /// Its attribute must come after those that the payload has already.
    pub(crate) fn add_capture(&mut self, slot: PayloadSlot, capture: &Capture) {
        let mut stored = StoredCapture { value: capture.value, modifiers: List::default() };
        for modifier in &capture.modifiers {
            let mut labels = List::default();
            modifier.labels.iter().for_each(|&label| self.labels.push(&mut labels, label));
            self.modifiers.push(&mut stored.modifiers, modifier.with_labels(labels));
        }
        let list = &mut self.records[slot].captures;
        let last = self.captures[*list].last();
        debug_assert!(last.is_none_or(|last| last.value.attribute < stored.value.attribute));
        self.captures.push(list, stored);
    }

    /// Gives a payload that has captured nothing all that another has.
    pub(crate) fn copy_captures(&mut self, from: PayloadSlot, to: PayloadSlot) {
        let list = self.records[from].captures;
        for at in 0..list.len() {
            self.add_capture(to, &self.unpack(self.captures[list][at]));
        }
    }

    pub(crate) fn end(&mut self, slot: PayloadSlot) {
        let PayloadRecord { launch, mut inputs, mut captures, .. } = self.records[slot];
        for &StoredCapture { mut modifiers, .. } in &self.captures[captures] {
            for modifier in &mut self.modifiers[modifiers] {
                self.labels.clear(&mut modifier.labels);
            }
            self.modifiers.clear(&mut modifiers);
        }
        self.captures.clear(&mut captures);
        self.inputs.clear(&mut inputs);
        self.by_number.remove(&launch.number);
        self.records[slot].revision.bump();
        self.records.free(slot);
        let records = &self.records;
        self.schedule
            .compact(records.len(), |entry| records[entry.record].revision == entry.revision);
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn with_number(&self, number: PayloadNumber) -> Option<PayloadSlot> {
        self.by_number.get(&number).copied()
    }

    /// Oldest first.
    pub(crate) fn by_age(&self) -> Vec<PayloadSlot> {
        let mut slots = Vec::from_iter(self.records.iter().map(|(slot, _)| slot));
        slots.sort_unstable_by_key(|&slot| self[slot].number);
        slots
    }

    /// In the order of the effect's definition.
    pub(crate) fn inputs(&self, slot: PayloadSlot) -> &[Number] {
        &self.inputs[self.records[slot].inputs]
    }

    pub(crate) fn captures(&self, slot: PayloadSlot) -> impl Iterator<Item = Capture> {
        self.captures[self.records[slot].captures].iter().map(|&stored| self.unpack(stored))
    }

    fn unpack(&self, StoredCapture { value, modifiers }: StoredCapture) -> Capture {
        let modifiers = self.modifiers[modifiers].iter();
        let modifiers = modifiers.map(|it| it.with_labels(self.labels[it.labels].into()));
        Capture { value, modifiers: modifiers.collect() }
    }

    /// What the payload has of one attribute, and the modifiers on that.
    pub(crate) fn captured(
        &self,
        slot: PayloadSlot,
        attribute: AttributeId,
    ) -> Option<(CapturedValue, impl Iterator<Item = CapturedModifier<&[Label]>>)> {
        let all = &self.captures[self.records[slot].captures];
        let found = all[all.binary_search_by_key(&attribute, |it| it.value.attribute).ok()?];
        let modifiers = self.modifiers[found.modifiers].iter();
        Some((found.value, modifiers.map(|it| it.with_labels(&self.labels[it.labels]))))
    }

    pub(crate) fn is_current(&self, entry: Entry<PayloadSlot>) -> bool {
        self.records[entry.record].revision == entry.revision
    }
}

impl Index<PayloadSlot> for Payloads {
    type Output = Launch;

    fn index(&self, slot: PayloadSlot) -> &Launch {
        &self.records[slot].launch
    }
}
