//! Instances that hang on others or on their source, and auras.

use smallvec::SmallVec;

use super::admission::{Application, Manner};
use crate::events::EventId;
use crate::gameplay::execution::chain::with_stack;
use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::handles::Row;
use crate::number::Number;
use crate::outcome::RemovalReason;
use crate::rules::{AuraDef, EffectDef, EntityFlags, Topic};
use crate::state::{Credit, InstanceFlags, InstanceSlot, InstanceSlots};
use crate::view::View;

impl View<'_> {
    /// Some instances, oldest first.
    pub(crate) fn by_age(self, slots: impl Iterator<Item = InstanceSlot>) -> InstanceSlots {
        let mut slots: InstanceSlots = slots.collect();
        slots.sort_unstable_by_key(|&slot| self.state.instances[slot].number);
        slots
    }

    fn aura_children(self, aura: InstanceSlot) -> impl Iterator<Item = InstanceSlot> {
        let children = self.state.links.children(aura);
        children
            .filter(move |&it| self.state.instances[it].flags.contains(InstanceFlags::AURA_CHILD))
    }
}

/// One step of taking down what hangs on an instance.
enum Teardown {
    Remove { child: InstanceSlot, parent: InstanceSlot },
    Finish { child: InstanceSlot, removed: EventId },
}

/// Parents and children.
impl Run<'_> {
    /// Removes the children of an instance that has ended, oldest first and each after its own, and
    /// dismisses its summons.
    #[inline]
    pub(crate) fn end_children(&mut self, parent: InstanceSlot, attribution: Attribution) {
        if self.state.links.is_parent(parent) {
            self.tear_down(parent, attribution);
        }
    }

    /// It keeps a stack of its own, since links can be as deep as there are instances.
    #[inline(never)]
    fn tear_down(&mut self, root: InstanceSlot, attribution: Attribution) {
        let mut pending = SmallVec::<[Teardown; 8]>::new();
        self.orphan(root, &mut pending);
        let outer = self.scratch.chain.cause;
        while let Some(step) = pending.pop() {
            match step {
                // An earlier one's list may have ended it, or linked it elsewhere.
                Teardown::Remove { child, parent }
                    if self.state.links.parent(child) != Some(parent) => {}
                Teardown::Remove { child, .. } => {
                    let removed = self.take_off(child, RemovalReason::Unlinked, attribution);
                    pending.push(Teardown::Finish { child, removed });
                    self.scratch.chain.cause = Some(removed);
                    self.orphan(child, &mut pending);
                }
                Teardown::Finish { child, removed } => {
                    let def = &self.rules.effects[self.state.instances[child].effect];
                    let frame = self.view().instance_frame(child);
                    self.because(removed, |run| run.run_list(&def.on_remove, &frame));
                    self.scratch.chain.cause = outer;
                }
            }
        }
    }

    fn orphan(&mut self, parent: InstanceSlot, pending: &mut SmallVec<[Teardown; 8]>) {
        let children = self.view().by_age(self.state.links.children(parent));
        pending.extend(children.into_iter().rev().map(|child| Teardown::Remove { child, parent }));
        let mut summons: SmallVec<[Row; 8]> =
            std::iter::from_fn(|| self.state.links.untether(parent)).collect();
        summons.sort_unstable();
        summons.into_iter().for_each(|summon| self.dismiss(summon));
    }
}

/// Sources.
impl Run<'_> {
    /// Credits an instance to a source, and moves to that source whatever depends on it. The caller
    /// reschedules the instance and settles its owner.
    #[inline]
    pub(crate) fn set_source(&mut self, slot: InstanceSlot, credit: Credit) {
        if self.rules.effect_plan(self.state.instances[slot].effect).depends_on_source {
            self.bind(slot, credit, self.state.entities.find(credit.who));
        } else {
            self.state.instances.set_credit(slot, credit);
        }
    }

    fn bind(&mut self, slot: InstanceSlot, credit: Credit, source: Option<Row>) {
        let before = self.view().readings(slot);
        self.state.instances.set_credit(slot, credit);
        self.state.instances[slot].flags.set(InstanceFlags::BOUND, source.is_some());
        self.state.links.set_source(slot, source);
        if let Some(source) = source {
            self.state.entities[source].flags.insert(EntityFlags::FOLLOWED);
        }
        self.state.changes.watched.touch(self.state.instances[slot].owner);
        self.keep_time_left(slot, before);
        self.follow_source(slot);
    }

    /// Stores what the instance's live modifiers read of its source, and returns whether that changed.
    /// An instance of the owner's own reads the owner directly.
    pub(crate) fn follow_source(&mut self, slot: InstanceSlot) -> bool {
        let (instance, mut changed) = (self.state.instances[slot], false);
        let (def, plan) =
            (&self.rules.effects[instance.effect], self.rules.effect_plan(instance.effect));
        let source = instance.flags.contains(InstanceFlags::BOUND).then_some(instance.source().row);
        for (at, &attribute) in (plan.followed..).zip(&def.follows) {
            let value = match source {
                Some(source) if source == instance.owner => Number::ZERO,
                Some(source) => self.view().stored(source, attribute).current,
                None => {
                    let mut captures = def.captures.iter();
                    let capture =
                        captures.position(|it| it.attribute == attribute && it.labels.is_empty());
                    let capture = capture.expect("what is followed is captured too");
                    self.state.instances.value(slot, def.inputs.len() + capture)
                }
            };
            changed |= value != self.state.instances.value(slot, at);
            self.state.instances.set_value(slot, at, value);
        }
        changed
    }

    /// Removes the instances that end with an entity, which has died.
    pub(crate) fn end_dependents(&mut self, source: Row, attribution: Attribution) {
        if !self.view().has(source, EntityFlags::FOLLOWED) {
            return;
        }
        let who = self.state.entities.who(source);
        for slot in self.view().by_age(self.state.links.dependents(source)) {
            let instance = &self.state.instances[slot];
            if self.rules.effects[instance.effect].ends_with_source && instance.source() == who {
                self.remove(slot, RemovalReason::Unlinked, attribution);
            }
        }
    }

    /// Moves the instances that depend on an entity, which is about to go, to their owners' clocks.
    /// Returns them, oldest first.
    pub(crate) fn release_dependents(&mut self, source: Row) -> InstanceSlots {
        let dependents = self.view().by_age(self.state.links.dependents(source));
        for &slot in &dependents {
            let was_due = self.earn_if_due(slot);
            self.bind(slot, self.state.instances.credit(slot), None);
            self.reschedule_unless_waiting(slot, was_due);
        }
        dependents
    }
}

/// Auras.
impl Run<'_> {
    /// If the instance is an aura, brings its children into line with its members.
    #[inline(always)]
    pub(crate) fn read_aura(&mut self, slot: InstanceSlot, def: &EffectDef) {
        if let Some(aura) = &def.aura {
            with_stack(|| self.spread(slot, aura));
        }
    }

    /// Reads the members of each of an entity's auras, oldest first.
    pub(crate) fn refresh_auras(&mut self, row: Row) {
        let auras = self.state.instances.about(row, Topic::Aura).iter();
        for held in SmallVec::<[_; 8]>::from_iter(auras.copied()) {
            self.read_aura(held.slot, &self.rules.effects[held.effect]);
        }
    }

    fn spread(&mut self, slot: InstanceSlot, aura: &AuraDef) {
        if self.state.instances[slot].is_retired()
            || self.scratch.chain.silent && self.state.instances[slot].is_on()
        {
            return;
        }
        let frame = self.view().instance_frame(slot);
        let mut members = self.scratch.spare_members.pop().unwrap_or_default();
        let mut sorted = self.scratch.spare_members.pop().unwrap_or_default();
        // A suspended aura has no members.
        if self.state.instances[slot].is_on() {
            self.read_area(aura.area, &aura.shape, &frame, &mut members);
        }
        sorted.extend_from_slice(&members);
        sorted.sort_unstable();
        sorted.dedup();
        let (view, mut staying) = (self.view(), 0);
        let leavers = view.by_age(view.aura_children(slot).filter(|&child| {
            let stays =
                sorted.binary_search(&view.entity(view.state.instances[child].owner)).is_ok();
            staying += usize::from(stays);
            !stays
        }));
        let is_complete = leavers.is_empty() && staying == sorted.len();
        for leaver in leavers {
            self.remove(leaver, RemovalReason::Unlinked, frame.attribution());
            self.check_deaths();
        }
        for member in members.drain(..).filter(|_| !is_complete) {
            if !self.state.instances[slot].is_on() || !self.give_aura(slot, aura, member) {
                break;
            }
        }
        sorted.clear();
        self.scratch.spare_members.extend([sorted, members]);
    }

    /// Gives a member the aura's effect, if it lacks that. Returns false if the chain is cut.
    fn give_aura(
        &mut self,
        slot: InstanceSlot,
        aura: &AuraDef,
        member: crate::handles::Entity,
    ) -> bool {
        let (view, on) = (self.view(), self.view().who(Some(member)));
        let owner = view.state.entities.who(view.state.instances[slot].owner);
        let is_its_child = |held| {
            view.state.links.parent(held) == Some(slot)
                && view.state.instances[held].flags.contains(InstanceFlags::AURA_CHILD)
        };
        let has_it = |row| view.state.instances.of_effect(row, aura.effect).any(is_its_child);
        if view.state.entities.find(on).is_some_and(has_it) {
            return true;
        }
        let application =
            Application::new(view, aura.effect, on, view.credit_of(owner), Manner::Aura);
        let allowed = self.spend_action(owner);
        if allowed {
            self.try_apply(&mut Application { parent: Some(slot), ..application });
            self.check_deaths();
        }
        allowed
    }
}
