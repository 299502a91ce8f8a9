//! Damage, healing, triggers, death and revival.

use std::collections::BTreeMap;

use massforge::{CancelReason, EventKind, Number, RemovalReason};

use super::effects::Handle;
use super::formulas::{Figures, Frame};
use super::{Model, any_under};
use crate::case::{Id, Name, Pipeline, Trigger};

impl<'r> Model<'r> {
    fn lethals(&self) -> impl Iterator<Item = Name> + use<'r> {
        self.rules.attributes.iter().filter(|(_, def)| def.lethal).map(|(&name, _)| name)
    }

    fn first_lethal(&self) -> Name {
        self.lethals().next().expect("the rules have a lethal attribute")
    }

    fn through(
        &mut self,
        pipeline: Option<&Pipeline>,
        id: Id,
        by: Option<Id>,
        amount: Number,
    ) -> Number {
        let figures = Figures { amount: amount.max(Number::ZERO), ..Figures::default() };
        let frame = Frame { source: by, figures, ..Frame::of(id) };
        let formula = pipeline.and_then(|pipeline| pipeline.formula.as_ref());
        formula.map_or(figures.amount, |it| self.evaluate(it, &frame)).max(Number::ZERO)
    }

    /// What the shields take, oldest first.
    fn absorb(&mut self, id: Id, by: Option<Id>, amount: Number, kind: Option<Name>) -> Number {
        let mut absorbed = Number::ZERO;
        for handle in self.handles(id, |_| true) {
            let Some(instance) = self.instance(handle).filter(|it| it.on) else { continue };
            let Some((shield, left)) = instance.def.shield.as_ref().zip(instance.shield) else {
                continue;
            };
            let covers =
                shield.kinds.is_empty() || kind.is_some_and(|it| shield.kinds.contains(&it));
            if covers && absorbed < amount {
                let taken = left.min(amount - absorbed);
                absorbed += taken;
                self.instance_mut(handle).shield = Some(left - taken);
                if taken == left {
                    self.remove(handle, RemovalReason::ShieldSpent, by);
                }
            }
        }
        absorbed
    }

    pub(super) fn damage(
        &mut self,
        id: Id,
        by: Option<Id>,
        amount: Number,
        kind: Option<Name>,
        labels: &[Name],
    ) -> Number {
        let pipeline = self.rules.damage.get(kind.unwrap_or("default"));
        let attribute = pipeline.and_then(|it| it.attribute).unwrap_or(self.first_lethal());
        let incoming = self.through(pipeline, id, by, amount);
        self.entities[id].shelters += 1;
        let absorbed = self.absorb(id, by, incoming, kind);
        let amount =
            -self.change(id, attribute, self.base(id, attribute) - (incoming - absorbed), by);
        let overkill = incoming - absorbed - amount;
        self.raise(EventKind::Damaged, Some(id), by, format!("{amount} {absorbed} {overkill}"));
        let figures = Figures { amount, absorbed, overkill, ..Figures::default() };
        let labels = [labels, kind.as_slice()].concat();
        self.fire(id, "damaged", by, &labels, figures);
        if let Some(attacker) = by {
            self.fire(attacker, "dealt_damage", Some(id), &labels, figures);
        }
        self.entities[id].shelters -= 1;
        amount
    }

    pub(super) fn heal(
        &mut self,
        id: Id,
        by: Option<Id>,
        amount: Number,
        labels: &[Name],
    ) -> Number {
        let incoming = self.through(Some(&self.rules.heal), id, by, amount);
        let amount =
            self.change(id, self.first_lethal(), self.base(id, self.first_lethal()) + incoming, by);
        let overheal = incoming - amount;
        self.raise(EventKind::Healed, Some(id), by, format!("{amount} {overheal}"));
        self.fire(id, "healed", by, labels, Figures { amount, overheal, ..Figures::default() });
        amount
    }

    /// Runs the entity's triggers for an event, oldest instance first.
    pub(super) fn fire(
        &mut self,
        id: Id,
        event: Name,
        other: Option<Id>,
        labels: &[Name],
        figures: Figures,
    ) {
        let matches = |trigger: &Trigger| {
            trigger.event == event
                && (trigger.labels.is_empty() || any_under(labels, &trigger.labels))
                && !any_under(labels, &trigger.except)
        };
        let instances: Vec<_> =
            self.entities[id].instances.iter().map(|it| (it.handle, it.def)).collect();
        for (handle, def) in instances {
            for (nth, _) in def.triggers.iter().enumerate().filter(|(_, it)| matches(it)) {
                self.run_trigger(handle, nth, other, figures);
            }
        }
    }

    fn run_trigger(&mut self, handle: Handle, nth: usize, other: Option<Id>, figures: Figures) {
        let Some(instance) = self.instance(handle).filter(|it| it.on) else { return };
        let cooling = instance.triggers_ready.get(&nth).is_some_and(|&ready| ready > self.now);
        let trigger = &instance.def.triggers[nth];
        let frame = Frame { other, figures, in_trigger: true, ..instance.frame() };
        if cooling
            || instance.triggers_running.contains(&nth)
            || !self.holds(trigger.when.as_ref(), &frame)
            || !self.may_nest()
        {
            return;
        }
        let ready = self.now + self.wait(trigger.cooldown.as_ref(), &frame);
        self.instance_mut(handle).triggers_ready.insert(nth, ready);
        self.instance_mut(handle).triggers_running.insert(nth);
        self.run_list(&trigger.actions, frame);
        if self.instance(handle).is_some() {
            self.instance_mut(handle).triggers_running.remove(&nth);
        }
    }

    pub(super) fn is_at_lethal_min(&self, id: Id) -> bool {
        self.lethals()
            .any(|name| Some(self.base(id, name).min(self.current(id, name))) <= self.min(id, name))
    }

    /// Remembers who first brought a lethal attribute to its minimum.
    pub(super) fn note_doom(&mut self, id: Id, by: Option<Id>) {
        let doomed = self.entities[id].alive && self.is_at_lethal_min(id);
        let doom = self.entities[id].doom.unwrap_or((self.next_serial(), by));
        self.entities[id].doom = doomed.then_some(doom);
    }

    /// Kills the doomed, in the order in which they came to be so.
    pub(super) fn check_deaths(&mut self) {
        loop {
            let exposed = self.entities.iter().enumerate().filter(|(_, it)| it.shelters == 0);
            let first = exposed.filter_map(|(id, it)| Some((it.doom?, id))).min();
            let Some(((_, killer), id)) = first else { return };
            self.die(id, killer);
        }
    }

    fn die(&mut self, id: Id, killer: Option<Id>) {
        let revivals = self.entities[id].revivals;
        self.entities[id].alive = false;
        self.raise(EventKind::Died, Some(id), killer, "");
        let stages: [&dyn Fn(&mut Self); 6] = [
            &|model| model.settle(id, killer),
            &|model| model.fire(id, "died", killer, &[], Figures::default()),
            &|model| {
                let rewarded = killer.into_iter();
                rewarded
                    .for_each(|it| model.fire(it, "got_kill", Some(id), &[], Figures::default()));
            },
            &|model| model.cancel(id, CancelReason::CasterDied, None),
            &|model| model.cancel_casts_at(id, CancelReason::TargetDied),
            &|model| model.lay_to_rest(id, killer),
        ];
        for stage in stages {
            if self.entities[id].revivals == revivals {
                stage(self);
            }
        }
    }

    fn lay_to_rest(&mut self, id: Id, killer: Option<Id>) {
        self.request_death_handling(id);
        for handle in self.handles(id, |instance| !instance.def.survives_death) {
            let instance = self.take(handle);
            self.raise_removed(&instance, RemovalReason::Died);
        }
        self.settle(id, killer);
    }

    pub(super) fn revive(&mut self, id: Id, by: Option<Id>, amount: Number) {
        self.entities[id].alive = true;
        self.entities[id].revivals += 1;
        self.raise(EventKind::Revived, Some(id), by, "");
        self.equip(id, BTreeMap::from([(self.first_lethal(), amount)]), by);
    }

    /// Gives the entity these bases and its template's effects, as one operation.
    pub(super) fn equip(&mut self, id: Id, bases: BTreeMap<Name, Number>, by: Option<Id>) {
        self.entities[id].wanted = bases;
        self.entities[id].shelters += 1;
        self.settle(id, by);
        for effect in &self.rules.templates[self.entities[id].template].effects {
            self.try_apply(&self.own_application(id, effect));
        }
        self.entities[id].shelters -= 1;
        self.entities[id].wanted.clear();
    }
}
