//! The instances of lasting effects: their state, and the ways that they lose stacks and end.

use std::collections::BTreeSet;

use massforge::{EventKind, Number};

use super::actions::Parties;
use super::application::Application;
use super::formulas::{Captures, Frame};
use super::payloads::PayloadId;
use super::timing::Timing;
use super::{Model, any_under};
use crate::case::{Action, Effect, Id, Name, Order, Role, SELF, Selection};
use crate::observed::Reason;

pub type Handle = u64;

#[derive(Clone)]
pub struct Instance<'r> {
    pub handle: Handle,
    pub effect: Name,
    pub def: &'r Effect,
    pub owner: Id,
    pub source: Option<Id>,
    pub source_id: Option<Name>,
    pub captures: Captures<'r>,
    pub input: Number,
    pub var: Number,
    pub strength: Option<Number>,
    pub stacks: u32,
    pub snapshots: Vec<Number>,
    /// Its modifiers are left out, while its captures and snapshots are taken.
    pub measuring: bool,
    pub on: bool,

    /// The use that it ends with.
    pub held_by: Option<u64>,
    pub parent: Option<Handle>,
    pub is_of_aura: bool,
    pub item: Option<u64>,
    pub shield: Option<Number>,
    pub timing: Timing,
    pub triggers_running: BTreeSet<usize>,
}

impl<'r> Instance<'r> {
    pub fn frame(&self) -> Frame<'r> {
        Frame {
            source: self.source,
            instance: Some(self.handle),
            stacks: self.stacks,
            captures: Some(self.captures.clone()),
            labels: self.def.labels.clone(),
            input: self.input,
            ..Frame::of(self.owner)
        }
    }

    pub fn is_from(&self, source: Option<Id>, source_id: Option<Name>) -> bool {
        source_id.is_some() && self.source_id == source_id
            || source.is_some() && self.source == source
    }
}

impl<'r> Model<'r> {
    /// An instance with no stacks yet.
    pub(super) fn blank(&mut self, owner: Id, effect: Name) -> Instance<'r> {
        let def = &self.rules.effects[effect];
        Instance {
            handle: self.next_serial(),
            effect,
            def,
            owner,
            source: None,
            source_id: None,
            captures: Captures::default(),
            input: Number::ZERO,
            var: def.vars.as_ref().map_or(0, |vars| vars.bank).into(),
            strength: None,
            stacks: 0,
            snapshots: Vec::new(),
            measuring: false,
            on: true,

            held_by: None,
            parent: None,
            is_of_aura: false,
            item: None,
            shield: None,
            timing: Timing::starting(self.now),
            triggers_running: BTreeSet::new(),
        }
    }

    pub(super) fn instances(&self) -> impl Iterator<Item = &Instance<'r>> {
        self.entities.iter().flat_map(|it| &it.instances)
    }

    /// The instance, if it is active.
    pub(super) fn instance(&self, handle: Handle) -> Option<&Instance<'r>> {
        self.instances().find(|it| it.handle == handle)
    }

    /// The instance, which may have ended in this call.
    pub(super) fn instance_mut(&mut self, handle: Handle) -> &mut Instance<'r> {
        let active = self.entities.iter_mut().flat_map(|it| &mut it.instances);
        active.chain(&mut self.ended).find(|it| it.handle == handle).expect("it was made")
    }

    pub(super) fn instance_of(&self, frame: &Frame) -> Option<&Instance<'r>> {
        let handle = frame.instance?;
        self.instances().chain(&self.ended).find(|it| it.handle == handle)
    }

    pub(super) fn handles(&self, id: Id, keep: impl Fn(&Instance) -> bool) -> Vec<Handle> {
        self.entities[id].instances.iter().filter(|it| keep(it)).map(|it| it.handle).collect()
    }

    pub(super) fn limit(&self, instance: &Instance) -> u32 {
        instance.def.stacking().limit.as_ref().map_or(1, |limit| self.count(limit, instance.owner))
    }

    /// Brings a frame up to date with its instance, which an earlier action may have changed.
    pub(super) fn follow_instance(&self, frame: &mut Frame<'r>) {
        if let Some(instance) = self.instance_of(frame) {
            frame.stacks = frame.pulse.and_then(|pulse| pulse.stacks).unwrap_or(instance.stacks);
            (frame.input, frame.captures) = (instance.input, Some(instance.captures.clone()));
        }
    }

    /// A role's stable identity. An instance and a payload remember their source's.
    pub(super) fn source_id(&self, frame: &Frame, role: Role) -> Option<Name> {
        match self.instance_of(frame).filter(|it| role == Role::Source && it.source == frame.source)
        {
            Some(instance) => instance.source_id,
            None => match frame.payload.filter(|_| role == Role::Source) {
                Some(payload) => self.payloads[payload].source_id,
                None => self.entities[self.role(frame, role)?].source_id,
            },
        }
    }

    pub(super) fn is_from(&self, instance: &Instance, role: Role, frame: &Frame) -> bool {
        instance.is_from(self.role(frame, role), self.source_id(frame, role))
    }

    /// The instances that `remove`, `refresh` or `extend` names.
    pub(super) fn select(
        &self,
        id: Id,
        effect: Name,
        from: Option<Role>,
        frame: &Frame,
    ) -> Vec<Handle> {
        if effect == SELF {
            // It is the running instance, whoever the recipient is.
            return Vec::from_iter(frame.instance.filter(|&own| self.instance(own).is_some()));
        }
        self.handles(id, |it| {
            it.effect == effect && from.is_none_or(|role| self.is_from(it, role, frame))
        })
    }

    pub(super) fn store(&mut self, frame: &Frame, value: Number, by: Option<Id>) {
        let handle = frame.instance.expect("only an instance has vars");
        self.instance_mut(handle).var = value;
        if let Some(instance) = self.instance(handle) {
            self.settle(instance.owner, by);
        }
    }

    pub(super) fn take_snapshots(&mut self, handle: Handle, refill_shield: bool) {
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

    pub(super) fn raise_stacks(&mut self, handle: Handle, kind: EventKind) {
        let Instance { owner, source, effect, stacks, .. } = *self.instance_mut(handle);
        self.raise(kind, Some(owner), source, format!("{effect} {stacks}"));
    }

    /// Settles the owner after a change of stacks, and raises its event.
    pub(super) fn announce(&mut self, handle: Handle, kind: EventKind, by: Option<Id>) {
        let owner = self.instance_mut(handle).owner;
        self.settle_and(owner, by, |model| model.raise_stacks(handle, kind));
    }

    /// Runs one of an instance's lists, if the instance is still there.
    pub(super) fn run_own(
        &mut self,
        handle: Handle,
        actions: &'r [Action],
        payload: Option<PayloadId>,
    ) {
        if let Some(instance) = self.instance(handle) {
            self.run_list(actions, Frame { payload, ..instance.frame() });
        }
    }

    /// Follows up an instance's loss of some stacks, but not all.
    pub(super) fn lost_stacks(&mut self, handle: Handle, by: Option<Id>) {
        self.take_snapshots(handle, false);
        self.announce(handle, EventKind::StacksDropped, by);
    }

    fn retire(&mut self, handle: Handle) {
        let instance = self.instance_mut(handle).clone();
        self.entities[instance.owner].instances.retain(|it| it.handle != handle);
        self.ended.push(instance);
    }

    /// Takes an instance off its owner, with its event but no consequence.
    pub(super) fn discard(&mut self, handle: Handle, reason: Reason) {
        self.retire(handle);
        self.raise_ended(handle, reason);
    }

    fn raise_ended(&mut self, handle: Handle, reason: Reason) {
        let Instance { owner, source, effect, .. } = *self.instance_mut(handle);
        match reason {
            "expired" => self.raise(EventKind::Expired, Some(owner), source, effect),
            _ => self.raise(EventKind::Removed, Some(owner), source, format!("{effect} {reason}")),
        }
    }

    /// Ends the instance, if it is still there: its children first, and then its own lists.
    pub(super) fn remove(&mut self, handle: Handle, reason: Reason, by: Option<Id>) {
        let Some(instance) = self.instance(handle) else { return };
        let (def, owner, frame) = (instance.def, instance.owner, instance.frame());
        self.retire(handle);
        self.settle_and(owner, by, |model| model.raise_ended(handle, reason));
        self.end_children(handle, by);
        if reason == "dispelled" {
            self.run_list(&def.on_dispel, Frame { other: by, ..frame.clone() });
        }
        self.run_list(if reason == "expired" { &def.on_expire } else { &def.on_remove }, frame);
    }

    /// Takes up to `wanted` of an instance's stacks, and says how many.
    fn take_stacks(&mut self, handle: Handle, wanted: u32, reason: Reason, by: Option<Id>) -> u32 {
        let held = self.instance(handle).map_or(0, |instance| instance.stacks);
        if wanted >= held {
            self.remove(handle, reason, by);
        } else if wanted > 0 {
            self.drop_stacks(handle, wanted);
            self.lost_stacks(handle, by);
        }
        wanted.min(held)
    }

    pub(super) fn remove_stacks(
        &mut self,
        handles: &[Handle],
        stacks: Option<u32>,
        by: Option<Id>,
    ) {
        let mut wanted = stacks.unwrap_or(u32::MAX);
        for &handle in handles {
            wanted -= self.take_stacks(handle, wanted, "removed", by);
        }
    }

    /// Gives `take` each instance that a dispel or transfer chooses, and counts those that it took.
    pub(super) fn for_selected(
        &mut self,
        id: Id,
        label: Name,
        selection: &Selection,
        mut take: impl FnMut(&mut Self, Handle) -> bool,
    ) -> u32 {
        let mut candidates = self.handles(id, |it| any_under(&it.def.labels, &[label]));
        let mut taken = 0;
        for _ in 0..selection.count.unwrap_or(u32::MAX) {
            candidates.retain(|&handle| self.instance(handle).is_some());
            let place = match selection.choose {
                _ if candidates.is_empty() => break,
                Some(Order::Newest) => candidates.len() - 1,
                Some(Order::Random) => self.random.index(candidates.len()),
                _ => 0,
            };
            taken += u32::from(take(self, candidates.remove(place)));
        }
        taken
    }

    pub(super) fn dispel(&mut self, handle: Handle, stacks: Option<u32>, by: Option<Id>) -> bool {
        self.take_stacks(handle, stacks.unwrap_or(u32::MAX), "dispelled", by) > 0
    }

    pub(super) fn transfer(&mut self, handle: Handle, to: &Parties<'r>, copy: bool) -> bool {
        let original = self.instance_mut(handle).clone();
        let accepted = self.try_apply(Application {
            effect: original.effect,
            parties: Parties { payload: None, ..to.clone() },
            input: Some(original.input),
            stacks: original.stacks,

            original: Some(original),
            ..Application::default()
        });
        if accepted && !copy {
            self.dispel(handle, None, to.by);
        }
        accepted
    }
}
