//! Taking away instances and stacks.

use smallvec::SmallVec;

use crate::events::{Detail, EventId};
use crate::formula::Role;
use crate::gameplay::entities::settle::Change;
use crate::gameplay::execution::frame::{Attribution, Frame};
use crate::gameplay::execution::run::Run;
use crate::handles::Row;
use crate::ids::Label;
use crate::outcome::RemovalReason;
use crate::rules::{EffectDef, EntityFlags, Selection};
use crate::state::{Instance, InstanceSlot};
use crate::view::View;

/// Instances chosen before any action runs. Some may have ended by the time they are reached.
pub(crate) type Chosen = SmallVec<[InstanceSlot; 8]>;

impl View<'_> {
    /// The entity's instances that `wanted` accepts, oldest first.
    pub(crate) fn choose(self, row: Row, wanted: impl Fn(&Instance, &EffectDef) -> bool) -> Chosen {
        let instances = self.instances(row);
        instances
            .filter(|(_, instance, def)| wanted(instance, def))
            .map(|(slot, ..)| slot)
            .collect()
    }

    /// The instances that an action names, oldest first.
    pub(crate) fn select(self, row: Row, selection: Selection, frame: &Frame) -> Chosen {
        let instances = &self.state.instances;
        match (selection.effect, selection.from.map(|role| self.credit(frame, role))) {
            (Some(effect), None) => instances.of_effect(row, effect).collect(),
            (Some(effect), Some(from)) => {
                let mut chosen: Chosen = instances.from_source(row, effect, from).collect();
                chosen.sort_unstable_by_key(|&slot| instances[slot].number);
                chosen
            }
            (None, from) => {
                let is_from =
                    |&slot: &_| from.is_none_or(|from| instances.credit(slot).matches(from));
                frame.instance.filter(is_from).into_iter().collect()
            }
        }
    }
}

impl Run<'_> {
    /// Ends an instance as part of a change, with no event and no action.
    pub(crate) fn retire(&mut self, change: &mut Change, slot: InstanceSlot) {
        let def = &self.rules.effects[self.state.instances[slot].effect];
        if self.state.instances[slot].is_on() {
            self.hold_tags(change, &def.tags, false);
        }
        change.touch_instance(self.rules, def);
        self.state.instances.retire(self.rules, slot);
        let (instances, effect) = (&self.state.instances, self.state.instances[slot].effect);
        if !self.rules.effect_plan(effect).flags.is_empty() && !instances.is_crowded(change.row) {
            let others = instances.holdings(change.row).iter();
            let left: EntityFlags =
                others.map(|held| self.rules.effect_plan(held.effect).flags).collect();
            let flags = &mut self.state.entities[change.row].flags;
            *flags = flags.difference(EntityFlags::FROM_INSTANCES) | left;
        }
    }

    pub(crate) fn raise_removed(&mut self, slot: InstanceSlot, reason: RemovalReason) -> EventId {
        let frame = self.view().instance_frame(slot);
        let Instance { effect, number, .. } = self.state.instances[slot];
        let detail =
            Detail::Removed { effect, instance: number.in_world(self.state.world), reason };
        self.raise_about(frame.owner(), frame.attribution(Role::Source), detail)
    }

    /// Removes an instance and runs its `on_remove`, unless it has ended already.
    pub(crate) fn remove(
        &mut self,
        slot: InstanceSlot,
        reason: RemovalReason,
        attribution: Attribution,
    ) {
        let instance = self.state.instances[slot];
        if instance.is_retired() {
            return;
        }
        let change = &mut self.begin(instance.owner, attribution);
        self.retire(change, slot);
        let aftermath = self.settle(change);
        let removed = self.raise_removed(slot, reason);
        self.because(removed, |run| {
            run.follow_up(&aftermath);
            run.run_list(
                &run.rules.effects[instance.effect].on_remove,
                &run.view().instance_frame(slot),
            );
        });
    }

    /// Removes the instances, or only so many stacks of them from the oldest.
    pub(crate) fn remove_selected(
        &mut self,
        chosen: &[InstanceSlot],
        stacks: Option<u32>,
        attribution: Attribution,
    ) {
        let mut left = stacks.map_or(u64::MAX, u64::from);
        for &slot in chosen {
            let instance = self.state.instances[slot];
            if left == 0 || instance.is_retired() {
                continue;
            }
            match left.checked_sub(instance.stacks().into()) {
                Some(rest) => {
                    left = rest;
                    self.remove(slot, RemovalReason::Removed, attribution);
                }
                None => self.drop_stacks(slot, std::mem::take(&mut left) as u32, attribution),
            }
        }
    }

    fn drop_stacks(&mut self, slot: InstanceSlot, count: u32, attribution: Attribution) {
        self.restack(slot, attribution, |run| {
            let instances = &mut run.state.instances;
            if instances.timers(slot).is_empty() {
                return instances.set_stacks(slot, instances[slot].stacks() - count);
            }
            let was_due = instances[slot].deadline() <= run.state.clock.now;
            instances.shift_timers(slot, count as usize, []);
            run.reschedule_unless_waiting(slot, was_due);
        });
    }

    /// Runs an edit that may drop stacks, and settles the owner.
    pub(crate) fn restack(
        &mut self,
        slot: InstanceSlot,
        attribution: Attribution,
        edit: impl FnOnce(&mut Self),
    ) {
        let before @ Instance { effect, owner, number, .. } = self.state.instances[slot];
        let change = &mut self.begin(owner, attribution);
        edit(self);
        let (def, stacks) = (&self.rules.effects[effect], self.state.instances[slot].stacks());
        if stacks != before.stacks() {
            self.snapshot_modifiers(slot, def);
            change.touch_instance(self.rules, def);
        }
        let aftermath = self.settle(change);
        if stacks != before.stacks() {
            let instance = number.in_world(self.state.world);
            let attribution = self.view().instance_frame(slot).attribution(Role::Source);
            self.raise(owner, attribution, Detail::StacksDropped { effect, instance, stacks });
        }
        self.follow_up(&aftermath);
    }

    pub(crate) fn dispel(
        &mut self,
        row: Row,
        label: Label,
        mut count: u32,
        attribution: Attribution,
    ) {
        for slot in self.view().choose(row, |_, def| self.view().any_label(&def.labels, &[label])) {
            if count > 0 && !self.state.instances[slot].is_retired() {
                count -= 1;
                self.remove(slot, RemovalReason::Dispelled, attribution);
            }
        }
    }
}
