//! Damage, healing, death and revival.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use massforge::{EventKind, Number};

use super::Model;
use super::actions::Parties;
use super::formulas::{Figures, Frame};
use super::instances::Handle;
use super::payloads::PayloadId;
use super::triggers::Stimulus;
use crate::case::{Formula, Id, Name, Pipeline};
use crate::observed::Reason;

/// A heal, a hit, or one part of a blow.
pub struct Hit {
    pub amount: Number,
    pub kind: Option<Name>,
    pub labels: Vec<Name>,
    /// What filters see: those, and its kind.
    pub own_labels: Vec<Name>,
    /// Those, and the labels of the ability or effect.
    pub all_labels: Vec<Name>,
    /// The payload that is being delivered, and the source that it stands for.
    pub payload: Option<(PayloadId, Option<Id>)>,
}

impl Hit {
    fn labels_in_event(&self, figures: &Figures) -> BTreeSet<Name> {
        BTreeSet::from_iter(figures.with_added(&self.labels))
    }
}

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
        parties: &Parties<'r>,
        hit: &Hit,
        figures: Figures,
    ) -> Number {
        let (amount, labels) = (figures.amount, figures.with_added(&hit.all_labels));
        let frame = Frame {
            owner: parties.on,
            target: parties.on,
            source: parties.by,
            captures: parties.captures.clone(),
            reads_live: true,
            payload: hit.payload.filter(|it| it.1 == parties.by).map(|it| it.0),
            labels: labels.clone(),
            subject: labels,
            figures: Figures::of(amount),
            ..Frame::default()
        };
        let formula = pipeline.and_then(|pipeline| pipeline.formula.as_ref());
        formula.map_or(amount, |it| self.evaluate(it, &frame)).max(Number::ZERO)
    }

    /// Runs the hooks of one stage, and gives the figures that they leave.
    pub(super) fn hook(
        &mut self,
        id: Option<Id>,
        stimulus: &Stimulus,
        figures: Figures,
    ) -> Result<Figures, Reason> {
        let figures = self.fire(id, stimulus, figures);
        if figures.cancelled { Err("negated") } else { Ok(figures) }
    }

    /// What the shields take, by priority and then age.
    fn absorb(&mut self, id: Id, by: Option<Id>, amount: Number, kind: Option<Name>) -> Number {
        let instances = self.entities[id].instances.iter();
        let mut shields: Vec<_> =
            instances.filter_map(|it| Some((it.def.shield.as_ref()?, it.handle))).collect();
        shields.retain(|(it, _)| {
            it.kinds.is_empty() || kind.is_some_and(|kind| it.kinds.contains(&kind))
        });
        shields.sort_by_key(|(shield, _)| Reverse(shield.priority.unwrap_or(0)));
        let mut absorbed = Number::ZERO;
        for (shield, handle) in shields {
            let Some(instance) = self.instance(handle).filter(|it| it.on && absorbed < amount)
            else {
                continue;
            };
            let (left, frame) = (instance.shield.unwrap_or_default(), instance.frame());
            let taken = left.min(amount - absorbed);
            absorbed += taken;
            self.instance_mut(handle).shield = Some(left - taken);
            if taken > Number::ZERO {
                self.run_list(
                    &shield.on_absorb,
                    Frame { other: by, figures: Figures::of(taken), ..frame },
                );
            }
            self.drain_shield(handle, Number::ZERO, by);
        }
        absorbed
    }

    /// Takes from an instance's shield, if it has one, and removes an empty one.
    pub(super) fn drain_shield(&mut self, handle: Handle, amount: Number, by: Option<Id>) {
        let Some(left) = self.instance(handle).and_then(|it| it.shield) else { return };
        self.instance_mut(handle).shield = Some((left - amount).max(Number::ZERO));
        if left <= amount {
            self.remove(handle, "shield_spent", by);
        }
    }

    /// One part of a blow, as far as its event.
    fn land(&mut self, id: Id, parties: &Parties<'r>, hit: &Hit) -> Result<Figures, Reason> {
        let Parties { on, by, .. } = *parties;
        let pipeline = self.rules.damage.get(hit.kind.unwrap_or("default"));
        let attribute = pipeline.and_then(|it| it.attribute).unwrap_or(self.first_lethal());
        let stage = |event, other| Stimulus::new(event, other, &hit.own_labels);
        let mut figures = self.hook(by, &stage("before_dealing", on), Figures::of(hit.amount))?;
        figures.raw = figures.amount;
        figures.amount = self.through(pipeline, parties, hit, figures);
        figures = self.hook(on, &stage("before_damage", by), figures)?;
        let absorbed = self.absorb(id, by, figures.amount, hit.kind);
        (figures.amount, figures.absorbed) = (figures.amount - absorbed, absorbed);
        if figures.amount > Number::ZERO {
            figures = self.hook(on, &stage("before_loss", by), figures)?;
        }
        let (left, labels) = (figures.amount, hit.labels_in_event(&figures));
        let amount = -self.change(id, attribute, self.base(id, attribute) - left, by);
        let overkill = left - amount;
        self.raise(
            EventKind::Damaged,
            on,
            by,
            format!("{amount} {absorbed} {overkill} {labels:?}"),
        );
        Ok(Figures { amount, overkill, ..figures })
    }

    pub(super) fn damage(
        &mut self,
        id: Id,
        parties: &Parties<'r>,
        parts: &[Hit],
    ) -> Result<Number, Reason> {
        let Parties { on, by, .. } = *parties;
        let (mut sums, mut labels, mut landed) = (Figures::default(), Vec::new(), false);
        self.entities[id].shelters += 1;
        for hit in parts {
            let Ok(figures) = self.land(id, parties, hit) else { continue };
            sums.amount += figures.amount;
            sums.absorbed += figures.absorbed;
            sums.overkill += figures.overkill;
            sums.raw += figures.raw;
            labels.extend(figures.with_added(&hit.own_labels));
            landed = true;
        }
        if landed {
            self.fire(on, &Stimulus::new("damaged", by, &labels), sums);
            self.fire(by, &Stimulus::new("dealt_damage", on, &labels), sums);
        }
        self.entities[id].shelters -= 1;
        if landed { Ok(sums.amount) } else { Err("negated") }
    }

    /// Only a heal that means to can undo a killing blow.
    pub(super) fn healable(&self, id: Option<Id>, prevents_death: bool) -> Result<Id, Reason> {
        let id = self.living(id)?;
        let is_dying = self.entities[id].doom.is_some();
        if is_dying && !prevents_death { Err("dead") } else { Ok(id) }
    }

    pub(super) fn heal(
        &mut self,
        id: Id,
        parties: &Parties<'r>,
        hit: &Hit,
        prevents_death: bool,
    ) -> Result<Number, Reason> {
        let Parties { on, by, .. } = *parties;
        let stage = |event, other| Stimulus::new(event, other, &hit.own_labels);
        let offered = self.through(Some(&self.rules.heal), parties, hit, Figures::of(hit.amount));
        let offered = self.hook(on, &stage("before_heal", by), Figures::of(offered))?;
        self.healable(on, prevents_death)?;
        let attribute = self.first_lethal();
        let amount = self.change(id, attribute, self.base(id, attribute) + offered.amount, by);
        let (overheal, labels) = (offered.amount - amount, hit.labels_in_event(&offered));
        let figures = Figures { amount, overheal, ..offered };
        self.raise(EventKind::Healed, on, by, format!("{amount} {overheal} {labels:?}"));
        self.fire(on, &stage("healed", by), figures);
        self.fire(by, &stage("dealt_heal", on), figures);
        Ok(amount)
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
        while self.unsettled.is_none() {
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
        let tell = |model: &mut Self, hearer, event, other| {
            model.fire(hearer, &Stimulus::new(event, other, &[]), Figures::default());
        };
        let sharer = self.existing(killer).map(|killer| &self.entities[killer]);
        let sharer = sharer.filter(|it| self.rules.templates[it.template].shares_kills);
        let summoner = sharer.and_then(|it| it.summoner);
        let stages: [&dyn Fn(&mut Self); 8] = [
            &|model| model.settle(id, killer),
            &|model| tell(model, Some(id), "died", killer),
            &|model| tell(model, killer, "got_kill", Some(id)),
            &|model| tell(model, summoner, "got_kill", Some(id)),
            &|model| model.cancel(id, "caster_died", None),
            &|model| model.cancel_casts_at(id, "target_died"),
            &|model| model.lay_to_rest(id, killer),
            &|model| model.end_dependants(id, killer),
        ];
        self.dying.push((id, revivals));
        for stage in stages {
            if self.entities[id].revivals == revivals {
                stage(self);
            }
        }
        self.dying.pop();
    }

    fn lay_to_rest(&mut self, id: Id, killer: Option<Id>) {
        self.request_death_handling(id);
        for handle in self.handles(id, |instance| !instance.def.survives_death) {
            if self.instance(handle).is_some() && !self.entities[id].alive {
                self.discard(handle, "died");
                if self.is_parent(handle) {
                    self.settle(id, killer);
                }
                self.end_children(handle, killer);
            }
        }
        self.settle(id, killer);
    }

    pub(super) fn revive(&mut self, id: Id, by: Option<Id>, amount: &Formula, frame: &Frame) {
        self.entities[id].alive = true;
        self.entities[id].revivals += 1;
        self.raise(EventKind::Revived, Some(id), by, "");
        self.entities[id].shelters += 1;
        self.equip(id, by);
        let amount = self.evaluate(amount, frame);
        self.change(id, self.first_lethal(), amount, by);
        self.entities[id].shelters -= 1;
    }

    /// Gives the entity its template's effects, but for those that its corpse kept.
    pub(super) fn equip(&mut self, id: Id, by: Option<Id>) {
        let kept: Vec<Name> = self.entities[id].instances.iter().map(|it| it.effect).collect();
        self.settle(id, by);
        for effect in &self.rules.templates[self.entities[id].template].effects {
            if !kept.contains(effect) {
                let mut application = self.own_application(id, effect);
                application.is_innate = true;
                self.try_apply(application);
            }
        }
    }
}
