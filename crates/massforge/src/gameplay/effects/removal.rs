//! Taking away instances and stacks.

use super::admission::{Application, Manner};
use crate::events::{Detail, EventId};
use crate::formula::Role;
use crate::gameplay::entities::settle::Change;
use crate::gameplay::execution::frame::{Attribution, Frame};
use crate::gameplay::execution::run::Run;
use crate::handles::{ItemKey, Row, Who};
use crate::ids::Label;
use crate::outcome::RemovalReason;
use crate::rules::{EffectDef, EntityFlags, Selection, Topic};
use crate::spec::Choose;
use crate::state::{Holding, Instance, InstanceSlot, InstanceSlots};
use crate::view::View;

/// Which instances a dispel or a transfer takes.
#[derive(Clone, Copy)]
pub(crate) struct Choosing {
    pub(crate) label: Label,
    pub(crate) count: u32,
    pub(crate) choose: Choose,
}

impl View<'_> {
    /// The entity's instances that `wanted` accepts, oldest first.
    pub(crate) fn choose(
        self,
        row: Row,
        wanted: impl Fn(&Instance, &EffectDef) -> bool,
    ) -> InstanceSlots {
        let instances = self.instances(row);
        instances
            .filter(|(_, instance, def)| wanted(instance, def))
            .map(|(slot, ..)| slot)
            .collect()
    }

    /// The entity's instances that carry an item's key, oldest first.
    pub(crate) fn of_item(self, row: Row, item: ItemKey) -> InstanceSlots {
        let instances = &self.state.instances;
        let all = instances.holdings(row).iter().map(|held| held.slot);
        all.filter(|&slot| instances.item(slot) == Some(item)).collect()
    }

    /// The instances that an action names, oldest first.
    pub(crate) fn select(self, row: Row, selection: Selection, frame: &Frame) -> InstanceSlots {
        let instances = &self.state.instances;
        match (selection.effect, selection.from.map(|role| self.credit(frame, role))) {
            (Some(effect), None) => instances.of_effect(row, effect).collect(),
            (Some(effect), Some(from)) => self.by_age(instances.applied_by(row, effect, from)),
            (None, from) => {
                let is_from =
                    |&slot: &_| from.is_none_or(|from| instances.credit(slot).matches(from));
                frame.instance.filter(is_from).into_iter().collect()
            }
        }
    }
}

impl Run<'_> {
    /// Takes an instance from its owner, its parent and its source, and settles nothing. Its children
    /// stay until `end_children`.
    #[inline]
    pub(crate) fn discard(&mut self, slot: InstanceSlot) {
        self.state.instances.retire(self.rules, slot);
        self.state.links.set_parent(slot, None);
        self.state.links.set_source(slot, None);
    }

    /// Ends an instance as part of a change, with no event and no action.
    pub(crate) fn retire(&mut self, change: &mut Change, slot: InstanceSlot) {
        let def = &self.rules.effects[self.state.instances[slot].effect];
        if self.state.instances[slot].is_on() {
            self.hold_tags(change, &def.tags, false);
        }
        change.touch_instance(self.rules, def);
        self.discard(slot);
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
        let effect = self.rules.effects.id(effect);
        let detail =
            Detail::Removed { effect, instance: number.in_world(self.state.world), reason };
        self.raise_about(frame.owner(), frame.attribution(), detail)
    }

    /// Removes an instance and settles its owner, but leaves its children and its lists to the caller.
    pub(crate) fn take_off(
        &mut self,
        slot: InstanceSlot,
        reason: RemovalReason,
        by: Attribution,
    ) -> EventId {
        let change = &mut self.begin(self.state.instances[slot].owner, by);
        self.retire(change, slot);
        let aftermath = self.settle(change);
        let removed = self.raise_removed(slot, reason);
        self.because(removed, |run| run.follow_up(&aftermath));
        removed
    }

    /// Removes an instance and its children, and runs its lists, unless it has ended already.
    pub(crate) fn remove(
        &mut self,
        slot: InstanceSlot,
        reason: RemovalReason,
        attribution: Attribution,
    ) {
        if self.state.instances[slot].is_retired() {
            return;
        }
        let def = &self.rules.effects[self.state.instances[slot].effect];
        let removed = self.take_off(slot, reason, attribution);
        self.because(removed, |run| {
            run.end_children(slot, attribution);
            let frame = run.view().instance_frame(slot);
            if reason == RemovalReason::Dispelled {
                run.run_list(&def.on_dispel, &frame.with(Role::Other, attribution.by));
            }
            run.run_list(&def.on_remove, &frame);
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
        self.restack(slot, attribution, |run| run.shed_stacks(slot, count));
    }

    /// Takes so many of an instance's oldest stacks, which must leave one.
    fn shed_stacks(&mut self, slot: InstanceSlot, count: u32) {
        let was_due = self.earn_if_due(slot);
        let instances = &mut self.state.instances;
        if instances.timers(slot).is_empty() {
            return instances.set_stacks(slot, instances[slot].stacks() - count);
        }
        instances.shift_timers(slot, count as usize, []);
        self.reschedule_unless_waiting(slot, was_due);
    }

    /// Drops the stacks that a limit which has fallen leaves no room for. Returns whether there were any.
    pub(crate) fn enforce_limits(&mut self, change: &mut Change) -> bool {
        let (row, rules, mut dropped) = (change.row, self.rules, false);
        for at in 0..self.state.instances.about(row, Topic::Limited).len() {
            let Holding { slot, effect, .. } = self.state.instances.about(row, Topic::Limited)[at];
            let def = &rules.effects[effect];
            let excess = self.state.instances[slot]
                .stacks()
                .saturating_sub(self.view().stack_limit(row, def));
            if excess > 0 {
                self.shed_stacks(slot, excess);
                self.snapshot_modifiers(slot, def);
                change.touch_instance(rules, def);
                self.raise_stacks_dropped(slot);
                dropped = true;
            }
        }
        dropped
    }

    fn raise_stacks_dropped(&mut self, slot: InstanceSlot) {
        let (frame, record) = (self.view().instance_frame(slot), &self.state.instances[slot]);
        let (effect, instance) =
            (self.rules.effects.id(record.effect), record.number.in_world(self.state.world));
        let detail = Detail::StacksDropped { effect, instance, stacks: record.stacks() };
        self.raise_about(frame.owner(), frame.attribution(), detail);
    }

    /// Runs an edit that may drop stacks, and settles the owner.
    pub(crate) fn restack(
        &mut self,
        slot: InstanceSlot,
        attribution: Attribution,
        edit: impl FnOnce(&mut Self),
    ) {
        let before @ Instance { effect, owner, .. } = self.state.instances[slot];
        let change = &mut self.begin(owner, attribution);
        edit(self);
        let (def, stacks) = (&self.rules.effects[effect], self.state.instances[slot].stacks());
        if stacks != before.stacks() {
            self.snapshot_modifiers(slot, def);
            change.touch_instance(self.rules, def);
        }
        let aftermath = self.settle(change);
        if stacks != before.stacks() {
            self.raise_stacks_dropped(slot);
        }
        self.follow_up(&aftermath);
    }

    /// Takes up to `stacks` from each chosen instance, and returns how many lost any.
    pub(crate) fn dispel(
        &mut self,
        row: Row,
        choosing: Choosing,
        stacks: u32,
        by: Attribution,
    ) -> u32 {
        if stacks == 0 {
            return 0;
        }
        self.take_chosen(row, choosing, |run, slot| {
            match stacks < run.state.instances[slot].stacks() {
                true => run.drop_stacks(slot, stacks, by),
                false => run.remove(slot, RemovalReason::Dispelled, by),
            }
            true
        })
    }

    /// Applies each chosen instance to another entity, and returns how many that accepted.
    pub(crate) fn transfer(
        &mut self,
        row: Row,
        choosing: Choosing,
        to: Who,
        copy: bool,
        frame: &Frame,
        by: Role,
    ) -> u32 {
        if to == self.state.entities.who(row) {
            return 0;
        }
        let (credit, attribution) =
            (self.view().credit(frame, by), self.view().attribution(frame, by));
        self.take_chosen(row, choosing, |run, slot| {
            let original = &run.state.instances[slot];
            let application = Application::new(
                run.view(),
                run.rules.effects.id(original.effect),
                to,
                credit,
                Manner::Copy(slot),
            );
            let (stacks, place) = (original.stacks(), run.state.instances.place(run.rules, slot));
            let accepted = run.try_apply(&mut Application { stacks, place, ..application });
            if accepted && !copy {
                run.remove(slot, RemovalReason::Dispelled, attribution);
            }
            accepted
        })
    }

    /// Chooses instances one at a time, among those still there, and counts those that `take` accepts.
    fn take_chosen(
        &mut self,
        row: Row,
        choosing: Choosing,
        mut take: impl FnMut(&mut Self, InstanceSlot) -> bool,
    ) -> u32 {
        let Choosing { label, mut count, choose } = choosing;
        let mut candidates =
            self.view().choose(row, |_, def| self.view().any_label(&def.labels, &[label]));
        if choose == Choose::Oldest {
            candidates.reverse();
        }
        let mut taken = 0;
        while count > 0 {
            if choose == Choose::Random {
                candidates.retain(|slot| !self.state.instances[*slot].is_retired());
            }
            let slot = match candidates.len() {
                0 => break,
                left if choose == Choose::Random => {
                    candidates.remove(self.state.random.index(left))
                }
                left => candidates.remove(left - 1),
            };
            if !self.state.instances[slot].is_retired() {
                count -= 1;
                taken += u32::from(take(self, slot));
            }
        }
        taken
    }
}
