//! What hangs on what: instances on instances and on their sources, and summons on both.

use rustc_hash::{FxHashMap, FxHashSet};

use super::common::Holder;
use super::context::Capture;
use super::mix::{Mix, join};
use crate::handles::{Row, Who};
use crate::ids::EffectId;
use crate::rules::Definitions;
use crate::save::codec::record;
use crate::save::error::{Flaw, ensure};
use crate::state::{Holding, InstanceSlot};
use crate::view::View;

record! {
    /// The instance that something hangs on.
    #[derive(Copy)]
    struct Link {
        /// Nobody in a snapshot, which holds only the links between an entity's own instances.
        0 owner?: Who,
        /// The number of its handle. In a snapshot it is its place among the effects, from 1.
        1 instance: u64,
    }
}

impl Link {
    /// As a world save holds it.
    pub(super) fn to(view: View, parent: InstanceSlot) -> Self {
        let parent = &view.state.instances[parent];
        Self { owner: view.state.entities.who(parent.owner), instance: parent.number.0 }
    }

    /// `kept` are the instances that the record has.
    #[inline]
    pub(super) fn capture(from: &Capture, child: InstanceSlot, kept: &[Holding]) -> Option<Self> {
        let link = Self::to(from.view, from.view.state.links.parent(child)?);
        Some(match from.holder {
            Holder::World => link,
            Holder::Snapshot => {
                let place = kept.partition_point(|held| held.number.0 <= link.instance);
                Self { owner: Who::NOBODY, instance: place as u64 }
            }
        })
    }
}

/// The instances that a snapshot keeps: not those that hang on another entity's or end with another
/// entity, nor their descendants.
pub(super) fn portable(view: View<'_>, row: Row) -> Vec<Holding> {
    let (instances, links) = (&view.state.instances, &view.state.links);
    let is_tied = |&slot: &InstanceSlot| {
        let instance = &instances[slot];
        links.parent(slot).is_some_and(|parent| instances[parent].owner != row)
            || view.rules.effects[instance.effect].ends_with_source
                && instance.source() != view.state.entities.who(row)
    };
    let mut pending =
        Vec::from_iter(instances.holdings(row).iter().map(|held| held.slot).filter(is_tied));
    let mut left_out = FxHashSet::default();
    while let Some(slot) = pending.pop() {
        if left_out.insert(slot.index()) {
            pending.extend(links.children(slot).filter(|&child| instances[child].owner == row));
        }
    }
    instances
        .holdings(row)
        .iter()
        .filter(|held| !left_out.contains(&held.slot.index()))
        .copied()
        .collect()
}

/// Checks each instance's parent, by their numbers.
pub(in crate::save) fn ensure_no_loop(mut parents: FxHashMap<u64, u64>) -> Result<(), Flaw> {
    let mut path = FxHashSet::default();
    for first in Vec::from_iter(parents.keys().copied()) {
        let mut next = first;
        // Each link is followed once. One that is gone has led to a root.
        while let Some(parent) = parents.remove(&next) {
            path.insert(next);
            ensure(!path.contains(&parent), "an instance is its own ancestor")?;
            next = parent;
        }
        if !path.is_empty() {
            path = FxHashSet::default();
        }
    }
    Ok(())
}

impl Definitions {
    /// Whether an instance of `parent` keeps instances of `child` on its members.
    pub(in crate::save) fn is_aura_of(&self, parent: EffectId, child: EffectId) -> bool {
        self.effects[parent].aura.as_ref().is_some_and(|aura| aura.effect == child)
    }
}

/// An instance by its owner and its place among that one's, since the numbers of handles do not count.
fn place(view: View, slot: InstanceSlot) -> u64 {
    let instance = &view.state.instances[slot];
    let all = view.state.instances.holdings(instance.owner);
    join(instance.owner.0, all.partition_point(|held| held.number < instance.number) as u32)
}

#[inline(never)]
pub(in crate::save) fn hash_parents(view: View) -> u64 {
    let links = view.state.links.all_parents();
    links.fold(0, |total: u64, (child, parent)| {
        total.wrapping_add(Mix::new(place(view, child), place(view, parent)).end())
    })
}

#[inline(never)]
pub(in crate::save) fn hash_summons(view: View) -> u64 {
    let links = &view.state.links;
    let summons = |summoner: Row| {
        links.summons(summoner).fold(Mix::new(summoner.0, 1_u64), |mix, summon| mix.word(summon.0))
    };
    let tethers = links
        .all_tethers()
        .map(|(summon, parent)| Mix::new(summon.0, place(view, parent)).word(0_u64));
    super::mix::sum(links.all_summoners().map(summons).chain(tethers))
}
