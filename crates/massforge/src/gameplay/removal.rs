//! Taking away instances and stacks.

use smallvec::SmallVec;

use super::settle::Change;
use super::{Blame, Frame, Run};
use crate::events::{Detail, EventId};
use crate::formula::Role;
use crate::handles::Row;
use crate::ids::Label;
use crate::outcome::RemovalReason;
use crate::rules::{EffectDef, Selection};
use crate::state::{Instance, InstanceSlot};

/// Instances chosen before any action runs. Some may have ended by the time they are reached.
pub(super) type Chosen = SmallVec<[InstanceSlot; 8]>;

impl Run<'_> {
    /// The entity's instances that `wanted` accepts, oldest first.
    pub(crate) fn choose(
        &self,
        row: Row,
        wanted: impl Fn(&Instance, &EffectDef) -> bool,
    ) -> Chosen {
        let instances = self.view().instances(row);
        instances
            .filter(|(_, instance, def)| wanted(instance, def))
            .map(|(slot, ..)| slot)
            .collect()
    }

    pub(super) fn select(&self, row: Row, selection: Selection, frame: &Frame) -> Chosen {
        let mut chosen = match selection.effect {
            Some(effect) => self.choose(row, |instance, _| instance.effect == effect),
            None => frame.instance.into_iter().collect(),
        };
        if let Some(role) = selection.from {
            let from = self.reader().credit(frame, role);
            chosen.retain(|slot| self.state.instances.credit(*slot).matches(from));
        }
        chosen
    }

    /// Ends an instance as part of a change, with no event and no action.
    pub(crate) fn retire(&mut self, change: &mut Change, slot: InstanceSlot) {
        let def = &self.rules.effects[self.state.instances[slot].effect];
        if self.state.instances[slot].is_on() {
            self.hold_tags(change, &def.tags, false);
        }
        change.touch_instance(self.rules, def);
        self.state.instances.retire(slot);
    }

    pub(super) fn raise_removed(&mut self, slot: InstanceSlot, reason: RemovalReason) -> EventId {
        let frame = self.instance_frame(slot);
        let Instance { effect, number, .. } = self.state.instances[slot];
        let detail =
            Detail::Removed { effect, instance: number.in_world(self.state.world), reason };
        self.raise_about(frame.owner, frame.blame(Role::Source), detail)
    }

    /// Removes an instance and runs its `on_remove`, unless it has ended already.
    pub(crate) fn remove(&mut self, slot: InstanceSlot, reason: RemovalReason, blame: Blame) {
        let instance = self.state.instances[slot];
        if instance.is_retired() {
            return;
        }
        let change = &mut self.begin(instance.owner, blame);
        self.retire(change, slot);
        let aftermath = self.settle(change);
        let removed = self.raise_removed(slot, reason);
        self.because(removed, |run| {
            run.follow_up(&aftermath);
            run.run_list(&run.rules.effects[instance.effect].on_remove, &run.instance_frame(slot));
        });
    }

    /// Removes the instances, or only so many stacks of them from the oldest.
    pub(super) fn remove_selected(
        &mut self,
        chosen: &[InstanceSlot],
        stacks: Option<u32>,
        blame: Blame,
    ) {
        let mut left = stacks.map_or(u64::MAX, u64::from);
        for &slot in chosen {
            let instance = self.state.instances[slot];
            if left == 0 || instance.is_retired() {
                continue;
            }
            match left.checked_sub(instance.stacks.into()) {
                Some(rest) => {
                    left = rest;
                    self.remove(slot, RemovalReason::Removed, blame);
                }
                None => self.drop_stacks(slot, std::mem::take(&mut left) as u32, blame),
            }
        }
    }

    fn drop_stacks(&mut self, slot: InstanceSlot, count: u32, blame: Blame) {
        self.restack(slot, blame, |run| {
            let instances = &mut run.state.instances;
            if instances.timers(slot).next().is_none() {
                instances[slot].stacks -= count;
                return true;
            }
            let was_due = instances[slot].deadline() <= run.state.clock.now;
            let mut seen = 0;
            let is_younger = |_: &mut _| {
                seen += 1;
                seen > count
            };
            instances.edit_timers(slot, is_younger, []);
            run.reschedule_unless_waiting(slot, was_due);
            true
        });
    }

    /// Runs an edit that says whether it dropped stacks, and if it did, settles the owner.
    pub(super) fn restack(
        &mut self,
        slot: InstanceSlot,
        blame: Blame,
        edit: impl FnOnce(&mut Self) -> bool,
    ) {
        let Instance { effect, owner, number, .. } = self.state.instances[slot];
        let change = &mut self.begin(owner, blame);
        let dropped = edit(self);
        let def = &self.rules.effects[effect];
        if dropped {
            self.snapshot_modifiers(slot, def);
            change.touch_instance(self.rules, def);
        }
        let aftermath = self.settle(change);
        if dropped {
            let (instance, stacks) =
                (number.in_world(self.state.world), self.state.instances[slot].stacks);
            let blame = self.instance_frame(slot).blame(Role::Source);
            self.raise(owner, blame, Detail::StacksDropped { effect, instance, stacks });
        }
        self.follow_up(&aftermath);
    }

    pub(super) fn dispel(&mut self, row: Row, label: Label, mut count: u32, blame: Blame) {
        for slot in self.choose(row, |_, def| self.view().any_label(&def.labels, &[label])) {
            if count > 0 && !self.state.instances[slot].is_retired() {
                count -= 1;
                self.remove(slot, RemovalReason::Dispelled, blame);
            }
        }
    }
}
