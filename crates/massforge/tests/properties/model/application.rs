//! Applying and reapplying effects.

use massforge::spec::{AtLimit, StackBy};
use massforge::{EventKind, Number};

use super::actions::Parties;
use super::formulas::{Captures, Figures, Frame, Pulse};
use super::instances::{Handle, Instance};
use super::triggers::Stimulus;
use super::{Model, any_under};
use crate::case::{Apply, Effect, Id, Name};
use crate::observed::Reason;

#[derive(Clone, Default)]
pub struct Application<'r> {
    pub effect: Name,
    pub parties: Parties<'r>,
    pub input: Option<Number>,
    pub stacks: u32,
    pub linked: Option<Name>,
    pub item: Option<u64>,
    /// The instance and the use whose list it is in.
    pub in_instance: Option<Handle>,
    pub in_use: Option<u64>,
    /// It is one of that use's `while_active`.
    pub is_held: bool,
    /// It is one of a template's effects, of which no trigger hears.
    pub is_innate: bool,
    /// What `linked` came to name, or the aura that gives it.
    pub parent: Option<Handle>,
    pub is_of_aura: bool,
    /// The instance that it transfers.
    pub original: Option<Instance<'r>>,
    pub strength: Option<Number>,
}

pub struct Admission {
    owner: Id,
    /// The instance that it would land on.
    found: Option<Handle>,
    parent: Option<Handle>,
}

impl<'r> Model<'r> {
    /// An `apply` before any of its formulas is evaluated.
    pub(super) fn outline(
        &self,
        apply: &Apply,
        parties: &Parties<'r>,
        frame: &Frame,
    ) -> Application<'r> {
        Application {
            effect: apply.apply,
            parties: parties.clone(),
            stacks: apply.stacks.unwrap_or(1),
            linked: apply.linked,
            item: apply.item,
            in_instance: frame.instance,
            in_use: frame.usage,
            ..Application::default()
        }
    }

    pub(super) fn application(
        &mut self,
        apply: &Apply,
        parties: &Parties<'r>,
        frame: &Frame,
    ) -> Application<'r> {
        let input = apply.inputs.as_ref().map(|inputs| self.evaluate(&inputs.level, frame));
        Application { input, ..self.outline(apply, parties, frame) }
    }

    /// One stack of an effect that the entity gives itself.
    pub(super) fn own_application(&self, id: Id, effect: Name) -> Application<'r> {
        let source_id = self.entities[id].source_id;
        let parties = Parties { on: Some(id), by: Some(id), source_id, ..Parties::default() };
        Application { effect, parties, stacks: 1, ..Application::default() }
    }

    /// The first reason to refuse it, if the recipient had the tags and immunities of `earlier` too.
    pub(super) fn admit(
        &self,
        application: &Application,
        earlier: &[&Effect],
    ) -> Result<Admission, Reason> {
        let Parties { on, by, source_id, .. } = application.parties;
        let (owner, def) = (self.living(on)?, &self.rules.effects[application.effect]);
        let (instances, stacking) = (&self.entities[owner].instances, def.stacking());
        let has = |tag: &Name| {
            self.tag_count(owner, tag) > 0 || earlier.iter().any(|it| any_under(&it.tags, &[tag]))
        };
        let lacks_source = def.ends_with_source && self.living(by).is_err();
        if !def.requires.iter().all(has) || def.blocked_by.iter().any(has) || lacks_source {
            return Err("blocked");
        }
        let parent = match application.parent {
            Some(parent) => Some(self.instance(parent).ok_or("blocked")?.handle),
            None => self.parent(application.linked, by, application.in_instance)?,
        };
        let mut working =
            instances.iter().filter(|it| it.on).map(|it| it.def).chain(earlier.iter().copied());
        if working.any(|it| any_under(&def.labels, &it.immunity)) {
            return Err("immune");
        }
        let same = (application.effect, application.item);
        let mut rivals =
            instances.iter().filter(|it| (it.effect, it.item) == same && !it.is_of_aura);
        let found = rivals.find(|it| match stacking.by {
            _ if application.is_of_aura => false,
            StackBy::Target => true,
            StackBy::Source => it.is_from(by, source_id),
            _ => false,
        });
        match found {
            Some(it) if it.stacks >= self.limit(it) && stacking.at_limit == AtLimit::Deny => {
                Err("stack_limit")
            }
            Some(it) if application.strength.is_some_and(|own| Some(own) < it.strength) => {
                Err("weaker")
            }
            None if def.duration.is_some() && instances.len() >= self.rules.limits.effect_slots => {
                Err("no_slot")
            }
            _ => Ok(Admission { owner, found: found.map(|it| it.handle), parent }),
        }
    }

    fn input(&self, application: &Application) -> Number {
        let default =
            self.rules.effects[application.effect].inputs.as_ref().map_or(0, |it| it.level);
        application.input.unwrap_or(default.into())
    }

    /// Gives the application its strength, if its effect has one, and admits it with that.
    fn weigh(
        &mut self,
        application: &mut Application<'r>,
        earlier: &[&Effect],
    ) -> Result<Admission, Reason> {
        let Admission { owner, found, .. } = self.admit(application, earlier)?;
        let def = &self.rules.effects[application.effect];
        if let Some(strength) = &def.stacking().strength {
            let frame = Frame {
                source: application.parties.by,
                captures: Some(self.captures(application, found)),
                input: self.input(application),
                labels: def.labels.clone(),
                ..Frame::of(owner)
            };
            application.strength = Some(self.evaluate(strength, &frame));
        }
        self.admit(application, earlier)
    }

    /// Whether all would be accepted, counting each other's slots, stacks, tags and immunities.
    pub(super) fn admits_together(&self, applications: &[Application<'r>]) -> bool {
        let mut trial = self.clone();
        applications.iter().enumerate().all(|(place, application)| {
            let Parties { on, by: source, source_id, .. } = application.parties;
            let earlier = applications[..place].iter().filter(|it| it.parties.on == on);
            let earlier = earlier.map(|it| &self.rules.effects[it.effect]);
            let earlier: Vec<_> = earlier
                .filter(|it| on.is_some_and(|id| !self.has_any(id, &it.suspended_by)))
                .collect();
            let mut application = application.clone();
            let Ok(Admission { owner, found, .. }) = trial.weigh(&mut application, &earlier) else {
                return false;
            };
            let def = &self.rules.effects[application.effect];
            if def.duration.is_some() {
                if found.is_none() {
                    let blank = trial.blank(owner, application.effect);
                    trial.entities[owner].instances.push(Instance {
                        on: false,
                        source,
                        source_id,
                        ..blank
                    });
                }
                let instance = trial.instance_mut(found.unwrap_or(trial.serial));
                let kept = if def.stacking().replaces() { 0 } else { instance.stacks };
                instance.stacks = (kept + application.stacks).min(self.limit(instance));
                instance.strength = application.strength;
            }
            true
        })
    }

    pub(super) fn apply(&mut self, mut application: Application<'r>) -> Result<(), Reason> {
        application.parent = self.weigh(&mut application, &[])?.parent;
        let (def, Parties { on, by, .. }) =
            (&self.rules.effects[application.effect], application.parties.clone());
        let (offered, is_heard) = (Figures::of(application.stacks.into()), !application.is_innate);
        if is_heard {
            self.hook(on, &Stimulus::new("before_effect", by, &def.labels), offered)?;
        }
        let admission = self.admit(&application, &[])?;
        let made = if def.duration.is_some() {
            self.land_lasting(&application, &admission)
        } else {
            self.run_instant(&application);
            None
        };
        for (hearer, event, other) in [(on, "gained_effect", by), (by, "applied_effect", on)] {
            if is_heard {
                self.fire(
                    hearer,
                    &Stimulus { made, ..Stimulus::new(event, other, &def.labels) },
                    offered,
                );
            }
        }
        Ok(())
    }

    pub(super) fn run_instant(&mut self, application: &Application) {
        let Parties { on, by, payload, .. } = application.parties;
        let def = &self.rules.effects[application.effect];
        let (input, labels) = (self.input(application), def.labels.clone());
        let frame =
            Frame { owner: on, target: on, source: by, input, labels, payload, ..Frame::default() };
        self.run_list(&def.on_apply, frame);
    }

    /// Applies an effect, or raises `refused`. Says whether it was accepted.
    pub(super) fn try_apply(&mut self, application: Application<'r>) -> bool {
        let on = application.parties.on;
        let result = self.apply(application);
        self.report(result, on).is_ok()
    }

    /// The use that holds the instance after this application.
    fn holder(&self, application: &Application, found: Option<Handle>) -> Option<u64> {
        let Some(found) = found.and_then(|handle| self.instance(handle)) else {
            return application.in_use.filter(|_| application.is_held);
        };
        let is_own =
            application.in_instance == Some(found.handle) || application.in_use == found.held_by;
        found.held_by.filter(|_| is_own)
    }

    /// Gives the new instance, if it makes one.
    fn land_lasting(
        &mut self,
        application: &Application<'r>,
        admission: &Admission,
    ) -> Option<Handle> {
        let (def, &Admission { owner, found, parent }) =
            (&self.rules.effects[application.effect], admission);
        let kept = found.filter(|_| !def.stacking().replaces());
        let mut instance = match kept {
            Some(handle) => self.instance_mut(handle).clone(),
            None => self.blank(owner, application.effect),
        };
        let Parties { by, source_id, payload, .. } = application.parties;
        if kept.is_none() || by.is_some() {
            (instance.source, instance.source_id) = (by, source_id);
        }
        instance.captures = self.captures(application, found);
        instance.input = self.input(application);
        instance.strength = application.strength;
        instance.held_by = self.holder(application, found);
        (instance.is_of_aura, instance.item) = (application.is_of_aura, application.item);
        instance.parent =
            parent.filter(|&parent| !found.is_some_and(|it| self.descends(parent, it)));
        let (handle, limit) = (instance.handle, self.limit(&instance));
        let rose = self.stack(&mut instance, application.stacks);
        let peaked = rose && limit > 1 && instance.stacks == limit;
        let original = application.original.as_ref().filter(|_| kept.is_none());
        if let Some(original) = original {
            instance.var = original.var;
            self.inherit_time(&mut instance, original);
        }
        if kept.is_some() {
            *self.instance_mut(handle) = instance;
        } else {
            found.into_iter().for_each(|replaced| self.discard(replaced, "replaced"));
            self.entities[owner].instances.push(instance);
        }
        self.take_snapshots(handle, original.is_none());
        if let Some(original) = original {
            self.instance_mut(handle).shield = original.shield;
        }
        if kept.is_some() {
            self.announce(handle, EventKind::Reapplied, by);
            self.run_own(handle, &def.on_reapply, payload);
        } else {
            self.announce(handle, EventKind::Applied, by);
            found.into_iter().for_each(|replaced| self.end_children(replaced, by));
            self.run_own(handle, &def.on_apply, payload);
            self.read_members(handle);
            if def.pulse_on_apply && self.instance(handle).is_some() {
                self.pulse(handle, 0, Pulse { payload, ..Pulse::default() });
            }
        }
        if peaked {
            self.run_own(handle, &def.on_max_stacks, payload);
        }
        kept.is_none().then_some(handle)
    }

    /// The source's values, without the modifiers of the instance that they are for.
    fn captures(&mut self, application: &Application<'r>, without: Option<Handle>) -> Captures<'r> {
        if let Some(original) = &application.original {
            return original.captures.clone();
        }
        if let Some(found) = without.and_then(|handle| self.instance(handle))
            && application.parties.by.is_none()
            && !found.def.stacking().replaces()
        {
            return found.captures.clone();
        }
        if let Some(captures) = self.captured_by(application.parties.payload) {
            return captures.clone();
        }
        without.into_iter().for_each(|handle| self.instance_mut(handle).measuring = true);
        let captures = self.capture(application.parties.by);
        without.into_iter().for_each(|handle| self.instance_mut(handle).measuring = false);
        captures
    }
}
