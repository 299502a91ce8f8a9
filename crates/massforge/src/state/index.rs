//! An index of the instances of entities that hold many, so that nothing is quadratic in those.
//!
//! It is derived from the instances, and no result may depend on whether an entity is in it.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::handles::{InstanceNumber, Row, SourceId, Who};
use crate::ids::{AttributeId, EffectId, Place};
use crate::number::Number;
use crate::rules::{ModifierDef, Operation, Topic};
use crate::store::{List, Lists, flat_fields};

/// An instance as its owner lists it. `S` is its slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listed<S> {
    pub(crate) number: InstanceNumber,
    pub(crate) slot: S,
    pub(crate) effect: Place<EffectId>,
}

/// The place of an instance, or of the next younger one, in a list that is oldest first.
#[inline]
pub(super) fn place_of<S>(list: &[Listed<S>], number: InstanceNumber) -> usize {
    // Instances mostly end in the order in which they began.
    if list.first().is_none_or(|oldest| oldest.number >= number) {
        return 0;
    }
    list.partition_point(|listed| listed.number < number)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Topic(Topic),
    Source(Place<EffectId>, Who),
    SourceId(Place<EffectId>, SourceId),
}

/// The total, in millionths, of an attribute's working modifiers that are plain terms of a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sums {
    pub(crate) add: i128,
    pub(crate) percent: i128,
    pub(crate) add_final: i128,
    /// The total of their magnitudes. While that fits in a number, no order of adding saturates.
    pub(crate) magnitude: i128,
}

impl Sums {
    /// Adds a modifier `times` times, which may be negative.
    pub(crate) fn count(&mut self, operation: Operation, amount: Number, times: i8) {
        let (amount, times) = (i128::from(amount.millionths()), i128::from(times));
        self.magnitude += amount.abs() * times;
        match operation {
            Operation::Add => self.add += amount * times,
            Operation::Percent => self.percent += amount * times,
            Operation::AddFinal => self.add_final += amount * times,
            Operation::Multiply | Operation::Override => unreachable!("it is not summed"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct InstanceIndex<S> {
    /// Each oldest first, and none empty.
    by_key: FxHashMap<(Row, Key), List<Listed<S>>>,
    lists: Lists<Listed<S>>,
    sums: FxHashMap<(Row, AttributeId), Sums>,
    stacks: FxHashMap<(Row, Place<EffectId>), u64>,
}

flat_fields!(InstanceIndex<S> { by_key, lists, sums, stacks });

impl<S> Default for InstanceIndex<S> {
    fn default() -> Self {
        let (by_key, lists, sums, stacks) = Default::default();
        Self { by_key, lists, sums, stacks }
    }
}

impl<S: Copy> InstanceIndex<S> {
    pub(super) fn get(&self, owner: Row, key: Key) -> &[Listed<S>] {
        self.by_key.get(&(owner, key)).map_or(&[], |&list| &self.lists[list])
    }

    pub(super) fn insert(&mut self, owner: Row, key: Key, listed: Listed<S>) {
        let list = self.by_key.entry((owner, key)).or_default();
        match self.lists[*list].last() {
            Some(last) if last.number > listed.number => {
                let at = place_of(&self.lists[*list], listed.number);
                self.lists.insert(list, at, listed);
            }
            _ => self.lists.push(list, listed),
        }
    }

    pub(super) fn remove(&mut self, owner: Row, key: Key, number: InstanceNumber) {
        let Entry::Occupied(mut entry) = self.by_key.entry((owner, key)) else {
            unreachable!("it was inserted under the same keys")
        };
        let at = place_of(&self.lists[*entry.get()], number);
        let removed = self.lists.remove(entry.get_mut(), at);
        debug_assert_eq!(removed.number, number);
        if entry.get().is_empty() {
            entry.remove();
        }
    }

    pub(super) fn sums(&self, owner: Row, attribute: AttributeId) -> Sums {
        self.sums.get(&(owner, attribute)).copied().unwrap_or_default()
    }

    /// Counts a modifier `times` times, if it is one that is summed.
    pub(super) fn count(&mut self, owner: Row, def: &ModifierDef, amount: Number, times: i8) {
        if def.is_summed() {
            let sums = self.sums.entry((owner, def.attribute)).or_default();
            sums.count(def.operation, amount, times);
            if *sums == Sums::default() {
                self.sums.remove(&(owner, def.attribute));
            }
        }
    }

    pub(super) fn stacks(&self, owner: Row, effect: Place<EffectId>) -> u64 {
        self.stacks.get(&(owner, effect)).copied().unwrap_or_default()
    }

    pub(super) fn restack(&mut self, owner: Row, effect: Place<EffectId>, before: u32, after: u32) {
        let total = self.stacks.entry((owner, effect)).or_default();
        *total = *total + u64::from(after) - u64::from(before);
        if *total == 0 {
            self.stacks.remove(&(owner, effect));
        }
    }
}
