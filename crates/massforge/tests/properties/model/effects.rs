//! Applying, reapplying and removing effects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use massforge::spec::{AtLimit, StackBy};
use massforge::{EventKind, Number, Refusal, RemovalReason, Time};

use super::actions::Parties;
use super::formulas::Frame;
use super::timing::Timing;
use super::{Model, any_under};
use crate::case::{Action, Effect, Id, Name, Role, SELF};

pub type Handle = u64;

/// The definition of an instance that only takes up a slot.
static PLACEHOLDER: LazyLock<Effect> = LazyLock::new(Effect::default);

#[derive(Clone)]
pub struct Instance<'r> {
    pub handle: Handle,
    pub effect: Name,
    pub def: &'r Effect,
    pub owner: Id,
    pub source: Option<Id>,
    pub source_id: Option<Name>,
    pub captures: BTreeMap<Name, Number>,
    pub input: Number,
    pub stacks: u32,
    pub snapshots: Vec<Number>,
    /// Its modifiers are left out, while its captures and snapshots are taken.
    pub measuring: bool,
    pub on: bool,
    pub held_by_cast: bool,
    pub shield: Option<Number>,
    pub timing: Timing,
    pub triggers_ready: BTreeMap<usize, Time>,
    pub triggers_running: BTreeSet<usize>,
}

impl Instance<'_> {
    pub fn frame(&self) -> Frame {
        Frame {
            source: self.source,
            instance: Some(self.handle),
            stacks: self.stacks,
            captures: Some(self.captures.clone()),
            input: self.input,
            ..Frame::of(self.owner)
        }
    }

    fn is_from(&self, source: Option<Id>, source_id: Option<Name>) -> bool {
        source_id.is_some() && self.source_id == source_id
            || source.is_some() && self.source == source
    }
}

#[derive(Clone, Copy)]
pub struct Application {
    pub effect: Name,
    pub parties: Parties,
    pub input: Option<Number>,
    pub stacks: u32,
}

impl<'r> Model<'r> {
    pub(super) fn instance(&self, handle: Handle) -> Option<&Instance<'r>> {
        self.entities.iter().flat_map(|it| &it.instances).find(|it| it.handle == handle)
    }

    pub(super) fn instance_mut(&mut self, handle: Handle) -> &mut Instance<'r> {
        let mut instances = self.entities.iter_mut().flat_map(|it| &mut it.instances);
        instances.find(|it| it.handle == handle).expect("the instance is active")
    }

    pub(super) fn handles(&self, id: Id, keep: impl Fn(&Instance) -> bool) -> Vec<Handle> {
        self.entities[id].instances.iter().filter(|it| keep(it)).map(|it| it.handle).collect()
    }

    fn instance_of(&self, frame: &Frame) -> Option<&Instance<'r>> {
        let handle = frame.instance?;
        self.instance(handle).or_else(|| self.ended.iter().find(|it| it.handle == handle))
    }

    /// Brings a frame up to date with its instance, which an earlier action may have changed.
    pub(super) fn follow_instance(&self, frame: &mut Frame) {
        if let Some(instance) = self.instance_of(frame) {
            (frame.stacks, frame.input) = (instance.stacks, instance.input);
            frame.captures = Some(instance.captures.clone());
        }
    }

    /// A role's stable identity. An instance remembers its source's.
    pub(super) fn source_id(&self, frame: &Frame, role: Role) -> Option<Name> {
        match self.instance_of(frame).filter(|it| role == Role::Source && it.source == frame.source)
        {
            Some(instance) => instance.source_id,
            None => self.entities[frame.role(role)?].source_id,
        }
    }

    /// The instances that `remove`, `refresh` or `extend` names.
    pub(super) fn select(
        &self,
        id: Id,
        effect: Name,
        from: Option<Role>,
        frame: &Frame,
    ) -> Vec<Handle> {
        self.handles(id, |instance| match effect {
            SELF => Some(instance.handle) == frame.instance,
            _ => {
                let is_from =
                    |role| instance.is_from(frame.role(role), self.source_id(frame, role));
                instance.effect == effect && from.is_none_or(is_from)
            }
        })
    }

    /// The owner, and the instance that the application would land on.
    pub(super) fn admit(
        &self,
        effect: Name,
        parties: Parties,
    ) -> Result<(Id, Option<Handle>), Refusal> {
        let (id, def) = (self.living(parties.on)?, &self.rules.effects[effect]);
        let (instances, stacking) = (&self.entities[id].instances, def.stacking());
        if !self.tags_allow(id, &def.requires, &def.blocked_by) {
            return Err(Refusal::Blocked);
        }
        if instances.iter().any(|it| it.on && any_under(&def.labels, &it.def.immunity)) {
            return Err(Refusal::Immune);
        }
        let found =
            instances.iter().filter(|it| it.effect == effect).find(|it| match stacking.by {
                StackBy::Target => true,
                StackBy::Source => it.is_from(parties.by, parties.source_id),
                _ => false,
            });
        match found {
            Some(it) if it.stacks == stacking.limit && stacking.at_limit == AtLimit::Deny => {
                Err(Refusal::StackLimit)
            }
            None if def.duration.is_some() && instances.len() >= self.rules.limits.effect_slots => {
                Err(Refusal::NoSlot)
            }
            _ => Ok((id, found.map(|it| it.handle))),
        }
    }

    /// Whether all would be accepted, counting each other's slots, stacks, tags and immunities.
    pub(super) fn admits_together(&self, applications: &[Application]) -> bool {
        let mut trial = self.clone();
        applications.iter().enumerate().all(|(place, application)| {
            let Ok((id, found)) = trial.admit(application.effect, application.parties) else {
                return false;
            };
            let def = &self.rules.effects[application.effect];
            let earlier = applications[..place].iter().filter(|it| it.parties.on == Some(id));
            let mut earlier = earlier.map(|it| &self.rules.effects[it.effect]);
            if earlier.any(|it| {
                self.tags_allow(id, &[], &it.suspended_by)
                    && (any_under(&it.tags, &def.blocked_by)
                        || any_under(&def.labels, &it.immunity))
            }) {
                return false;
            }
            let Parties { by: source, source_id, .. } = application.parties;
            if found.is_none() && def.duration.is_some() {
                let blank = trial.blank(id, application.effect);
                let instance = Instance { def: &PLACEHOLDER, source, source_id, ..blank };
                trial.entities[id].instances.push(instance);
            }
            if def.duration.is_some() {
                let instance = trial.instance_mut(found.unwrap_or(trial.serial));
                let kept = if def.stacking().replaces() { 0 } else { instance.stacks };
                instance.stacks = (kept + application.stacks).min(def.stacking().limit);
            }
            true
        })
    }

    pub(super) fn apply(&mut self, application: &Application) -> Result<Option<Handle>, Refusal> {
        let (id, found) = self.admit(application.effect, application.parties)?;
        let def = &self.rules.effects[application.effect];
        let input =
            application.input.unwrap_or(def.inputs.as_ref().map_or(0, |it| it.level).into());
        if def.duration.is_none() {
            let source = application.parties.by;
            self.run_list(&def.on_apply, Frame { source, input, ..Frame::of(id) });
            return Ok(None);
        }
        let captures = self.captures(application.parties.by, found);
        let kept = found.filter(|_| !def.stacking().replaces());
        let old = match kept {
            Some(handle) => self.instance_mut(handle).clone(),
            None => self.blank(id, application.effect),
        };
        let Parties { by: source, source_id, .. } = application.parties;
        let mut instance = Instance { source, source_id, captures, input, ..old };
        let (handle, rose) = (instance.handle, self.stack(&mut instance, application.stacks));
        if kept.is_some() {
            *self.instance_mut(handle) = instance;
        } else {
            if let Some(replaced) = found.map(|handle| self.take(handle)) {
                self.raise_removed(&replaced, RemovalReason::Replaced);
            }
            self.entities[id].instances.push(instance);
        }
        self.take_snapshots(handle, true);
        self.run_application(handle, kept.is_none(), rose);
        Ok(Some(handle))
    }

    /// The source's values, without the modifiers of the instance that they are for.
    fn captures(&mut self, source: Option<Id>, without: Option<Handle>) -> BTreeMap<Name, Number> {
        without.into_iter().for_each(|handle| self.instance_mut(handle).measuring = true);
        let names = self.rules.attributes.keys();
        let captures = names.map(|&name| (name, self.current_or_default(source, name))).collect();
        without.into_iter().for_each(|handle| self.instance_mut(handle).measuring = false);
        captures
    }

    fn take_snapshots(&mut self, handle: Handle, refill_shield: bool) {
        let instance = self.instance_mut(handle);
        instance.measuring = true;
        let (def, frame) = (instance.def, instance.frame());
        let amounts = def.modifiers.iter().map(|it| (!it.live).then_some(&it.change.1));
        let snapshots = amounts.map(|it| it.map_or(Number::ZERO, |it| self.evaluate(it, &frame)));
        self.instance_mut(handle).snapshots = snapshots.collect();
        if let Some(shield) = def.shield.as_ref().filter(|_| refill_shield) {
            let amount = self.evaluate(&shield.amount, &frame).max(Number::ZERO);
            self.instance_mut(handle).shield = Some(amount);
        }
        self.instance_mut(handle).measuring = false;
    }

    /// An instance with no stacks yet.
    fn blank(&mut self, owner: Id, effect: Name) -> Instance<'r> {
        Instance {
            handle: self.next_serial(),
            effect,
            def: &self.rules.effects[effect],
            owner,
            source: None,
            source_id: None,
            captures: BTreeMap::new(),
            input: Number::ZERO,
            stacks: 0,
            snapshots: Vec::new(),
            measuring: false,
            on: true,
            held_by_cast: false,
            shield: None,
            timing: Timing::default(),
            triggers_ready: BTreeMap::new(),
            triggers_running: BTreeSet::new(),
        }
    }

    fn run_application(&mut self, handle: Handle, is_new: bool, rose: bool) {
        let Instance { def, source, .. } = *self.instance_mut(handle);
        let (kind, actions) = if is_new {
            (EventKind::Applied, &def.on_apply)
        } else {
            (EventKind::Reapplied, &def.on_reapply)
        };
        let stacks = self.announce(handle, kind, source);
        self.run_own(handle, actions);
        if is_new && def.pulse_on_apply && self.instance(handle).is_some() {
            self.pulse(handle, 0, None);
        }
        if rose && stacks > 1 && stacks == def.stacking().limit {
            self.run_own(handle, &def.on_max_stacks);
        }
    }

    /// Raises the event of a change of stacks, settles the owner, and gives the stacks.
    fn announce(&mut self, handle: Handle, kind: EventKind, by: Option<Id>) -> u32 {
        let Instance { owner, source, effect, stacks, .. } = *self.instance_mut(handle);
        self.raise(kind, Some(owner), source, format!("{effect} {stacks}"));
        self.settle(owner, by);
        stacks
    }

    /// Runs one of an instance's lists, if the instance is still there.
    fn run_own(&mut self, handle: Handle, actions: &'r [Action]) {
        if let Some(instance) = self.instance(handle) {
            self.run_list(actions, instance.frame());
        }
    }

    /// Follows up an instance's loss of some stacks, but not all.
    pub(super) fn lost_stacks(&mut self, handle: Handle, by: Option<Id>) {
        self.take_snapshots(handle, false);
        self.announce(handle, EventKind::StacksDropped, by);
    }

    pub(super) fn take(&mut self, handle: Handle) -> Instance<'r> {
        let instance = self.instance_mut(handle).clone();
        self.entities[instance.owner].instances.retain(|it| it.handle != handle);
        self.ended.push(instance.clone());
        instance
    }

    pub(super) fn raise_removed(&mut self, instance: &Instance, reason: RemovalReason) {
        let detail = format!("{} {reason}", instance.effect);
        self.raise(EventKind::Removed, Some(instance.owner), instance.source, detail);
    }

    /// Removes the instance, if it is still there, and runs its `on_remove`.
    pub(super) fn remove(&mut self, handle: Handle, reason: RemovalReason, by: Option<Id>) {
        if self.instance(handle).is_some() {
            let instance = self.take(handle);
            self.raise_removed(&instance, reason);
            self.settle(instance.owner, by);
            self.run_list(&instance.def.on_remove, instance.frame());
        }
    }

    pub(super) fn remove_stacks(
        &mut self,
        handles: &[Handle],
        stacks: Option<u32>,
        by: Option<Id>,
    ) {
        let mut wanted = stacks.unwrap_or(u32::MAX);
        for &handle in handles {
            let held = self.instance(handle).map_or(0, |instance| instance.stacks);
            let taken = wanted.min(held);
            wanted -= taken;
            if taken == held {
                self.remove(handle, RemovalReason::Removed, by);
            } else if taken > 0 {
                self.instance_mut(handle).drop_oldest_stacks(taken);
                self.lost_stacks(handle, by);
            }
        }
    }

    pub(super) fn dispel(&mut self, id: Id, label: Name, count: Option<u32>, by: Option<Id>) {
        let matching = self.handles(id, |instance| any_under(&instance.def.labels, &[label]));
        let mut wanted = count.unwrap_or(u32::MAX);
        for handle in matching {
            if wanted > 0 && self.instance(handle).is_some() {
                wanted -= 1;
                self.remove(handle, RemovalReason::Dispelled, by);
            }
        }
    }

    /// One stack of an effect that the entity gives itself.
    pub(super) fn own_application(&self, id: Id, effect: Name) -> Application {
        let parties =
            Parties { on: Some(id), by: Some(id), source_id: self.entities[id].source_id };
        Application { effect, parties, input: None, stacks: 1 }
    }

    /// Applies an effect, or raises `refused`.
    pub(super) fn try_apply(&mut self, application: &Application) -> Option<Handle> {
        let result = self.apply(application);
        self.report(result, application.parties.on).ok().flatten()
    }
}
