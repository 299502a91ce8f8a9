//! The pipeline for damage and healing. A [`Hit`] passes through the attacker's hooks, the formula,
//! the victim's hooks and shields, the attribute, the event and the triggers.
//!
//! A stage that can run actions is behind one test of the parties' flags, and out of line. The victim's
//! death check waits for the whole hit, so each such stage shelters it.

use smallvec::SmallVec;

use crate::events::{Detail, EventId};
use crate::formula::{Body, Formula, Role};
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Hit};
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, DamageKindId, EffectId, Label, Place};
use crate::number::Number;
use crate::outcome::{Refusal, RemovalReason};
use crate::rules::{Captured, DamagePlan, EntityFlags, HitPart, Topic, TriggerEvent};
use crate::state::{Aspects, InstanceSlot, Written};

/// A hit, a part of a blow or a heal, as its action has it.
#[derive(Clone, Copy)]
pub(crate) struct Strike<'a> {
    pub(crate) amount: &'a Formula,
    pub(crate) kind: Option<DamageKindId>,
    pub(crate) labels: &'a [Label],
    pub(crate) captured: &'a Captured,
}

impl HitPart {
    fn strike(&self) -> Strike<'_> {
        Strike {
            amount: &self.amount,
            kind: self.kind,
            labels: &self.labels,
            captured: &self.captured,
        }
    }
}

/// The parties to a hit or a heal, and the frame whose action it is.
#[derive(Clone, Copy)]
struct Parties<'a> {
    recipient: Who,
    by: Who,
    frame: &'a Frame<'a>,
}

impl Parties<'_> {
    #[inline(always)]
    fn attribution(self) -> Attribution {
        Attribution { by: self.by, origin: self.frame.origin }
    }
}

/// `whole - part`, where both are known not to be negative.
#[inline(always)]
fn rest(whole: Number, part: Number) -> Number {
    Number::from_millionths(whole.millionths().wrapping_sub(part.millionths()))
}

impl Run<'_> {
    /// Hits a living entity, and returns what its attribute lost.
    #[inline(always)]
    pub(crate) fn damage(
        &mut self,
        strike: Strike,
        frame: &Frame,
        by: Role,
        victim: Who,
    ) -> Result<Number, Refusal> {
        let parties = self.parties(frame, by, victim)?;
        let damage = self.rules.damage_plan(strike.kind);
        let hit = &mut self.prepare_hit(strike, damage.label, frame);
        let damaged = self.land(hit, damage, strike.captured, parties)?;
        self.answer_damage(damaged, hit, parties);
        Ok(hit.amount.get())
    }

    /// Lands several parts as one blow, and returns what the attributes lost.
    pub(crate) fn blow(
        &mut self,
        parts: &[HitPart],
        frame: &Frame,
        by: Role,
        victim: Who,
    ) -> Result<Number, Refusal> {
        let (parties, rules) = (self.parties(frame, by, victim)?, self.rules);
        let damage_of = |part: &HitPart| rules.damage_plan(part.kind);
        let hits =
            parts.iter().map(|part| self.prepare_hit(part.strike(), damage_of(part).label, frame));
        let hits: SmallVec<[Hit; 3]> = hits.collect();
        let (mut sum, mut labels) = (Hit::default(), SmallVec::<[Label; 8]>::new());
        let mut last = Err(Refusal::Negated);
        for (part, mut hit) in parts.iter().zip(hits) {
            let landed = self.land(&mut hit, damage_of(part), &part.captured, parties);
            if landed.is_ok() {
                sum.amount.update(|amount| amount + hit.amount.get());
                sum.added.update(|added| added | hit.added.get());
                sum.raw += hit.raw;
                sum.absorbed += hit.absorbed;
                sum.excess += hit.excess;
                labels.extend(hit.labels.iter().copied().chain(hit.kind));
            }
            last = landed.or_else(|reason| last.or(Err(reason)));
        }
        let sum = Hit { labels: &labels, ..sum };
        self.answer_damage(last?, &sum, parties);
        Ok(sum.amount.get())
    }

    /// Heals a living entity, and returns what its attribute gained.
    #[inline(always)]
    pub(crate) fn heal(
        &mut self,
        strike: Strike,
        prevents_death: bool,
        frame: &Frame,
        by: Role,
        patient: Who,
    ) -> Result<Number, Refusal> {
        let parties = self.parties(frame, by, patient)?;
        let attribution = parties.attribution();
        // A killing blow is not undone by accident.
        let beyond_help = if prevents_death {
            EntityFlags::DEAD
        } else {
            EntityFlags::DEAD | EntityFlags::DOOMED
        };
        if self.view().has(patient.row, beyond_help) {
            return Err(Refusal::Dead);
        }
        let hit = &mut Hit { heals: true, ..self.prepare_hit(strike, None, frame) };
        let &attribute = self.rules.lethal.first().ok_or(Refusal::NotWritable)?;
        self.mitigate(hit, hit.labels, self.rules.heal.as_ref(), strike.captured, parties);
        if self.hook(patient, TriggerEvent::BeforeHeal, attribution.by, hit)?
            && self.view().has(patient.row, beyond_help)
        {
            return Err(Refusal::Dead);
        }

        let offered = hit.amount.get();
        let written = self.write_base(patient.row, attribute, attribution, |base| base + offered);
        let amount = written.after - written.before;
        hit.amount.set(amount);
        hit.excess = rest(offered, amount);

        let detail = || Detail::Healed { amount, overheal: hit.excess };
        let healed = self.raise_hit(hit, parties, detail);
        self.fire_after(healed, patient, TriggerEvent::Healed, attribution.by, hit);
        self.fire_after(healed, attribution.by, TriggerEvent::DealtHeal, patient, hit);
        Ok(amount)
    }
}

/// The stages.
impl Run<'_> {
    #[inline(always)]
    fn parties<'a>(
        &self,
        frame: &'a Frame,
        by: Role,
        recipient: Who,
    ) -> Result<Parties<'a>, Refusal> {
        self.view().living(recipient)?;
        Ok(Parties { recipient, by: self.view().role(frame, by), frame })
    }

    /// Evaluates the amount.
    #[inline(always)]
    fn prepare_hit<'a>(
        &mut self,
        strike: Strike<'a>,
        kind: Option<Label>,
        frame: &Frame,
    ) -> Hit<'a> {
        let amount = match strike.amount.0 {
            Body::Program(_) if self.rules.derived.has_labelled_modifiers => {
                let bindings = Bindings { labels: strike.labels, kind, ..*frame.bound() };
                self.eval(strike.amount, &frame.with_bindings(&bindings))
            }
            _ => self.eval(strike.amount, frame),
        };
        Hit { kind, ..Hit::of(frame.share_of(amount).max(Number::ZERO), strike.labels) }
    }

    /// Takes a hit from the attacker's hooks to its event, and leaves in it what the attribute lost.
    #[inline(always)]
    fn land(
        &mut self,
        hit: &mut Hit,
        damage: &DamagePlan,
        captured: &Captured,
        parties: Parties,
    ) -> Result<EventId, Refusal> {
        const DEFENCES: EntityFlags = EntityFlags::SHIELDS
            .union(TriggerEvent::BeforeDamage.flag())
            .union(TriggerEvent::BeforeLoss.flag());
        let victim = parties.recipient;
        let attribute = damage.attribute.ok_or(Refusal::NotWritable)?;
        if self.state.entities.listens(parties.by, TriggerEvent::BeforeDealing.flag()) {
            self.wind_up(hit, damage, captured, parties)?;
        } else {
            hit.raw = hit.amount.get();
            self.mitigate(hit, hit.labels, damage.formula.as_ref(), captured, parties);
        }
        if self.view().has(victim.row, DEFENCES) {
            self.defend(hit, damage.kind, victim, parties.attribution())?;
        }

        let through = hit.amount.get();
        let quiet = self.write_quietly(
            victim.row,
            attribute,
            || parties.attribution(),
            |base| base.checked_sub(through),
        );
        let (written, is_fatal) = match quiet {
            Some(written) => (written, false),
            None => self.settle_loss(victim.row, attribute, through, parties.attribution()),
        };
        let amount = written.before - written.after;
        hit.amount.set(amount);
        hit.excess = rest(through, amount);

        let (absorbed, overkill) = (hit.absorbed, hit.excess);
        let detail = || Detail::Damaged { kind: damage.kind, amount, absorbed, overkill };
        let damaged = self.raise_hit(hit, parties, detail);
        if is_fatal {
            self.trace_doom_to(victim.row, damaged);
        }
        Ok(damaged)
    }

    /// The attacker's hooks, and then the formula with any labels that they have added.
    #[inline(never)]
    fn wind_up(
        &mut self,
        hit: &mut Hit,
        damage: &DamagePlan,
        captured: &Captured,
        parties: Parties,
    ) -> Result<(), Refusal> {
        let Parties { recipient: victim, by: attacker, .. } = parties;
        self.sheltering(victim.row, |run| {
            run.hook(attacker, TriggerEvent::BeforeDealing, victim, hit)
        })?;
        hit.raw = hit.amount.get();
        let labels = self.view().labels_of(hit);
        self.mitigate(hit, &labels, damage.formula.as_ref(), captured, parties);
        Ok(())
    }

    /// Each branch makes its own detail, so that the usual one stays in registers.
    #[inline(always)]
    fn raise_hit(&mut self, hit: &Hit, parties: Parties, detail: impl Fn() -> Detail) -> EventId {
        if hit.labels.is_empty() && hit.added.get() == 0 {
            return self.raise_about(parties.recipient, parties.attribution(), detail());
        }
        self.raise_labelled_hit(hit, parties.recipient, parties.attribution(), detail())
    }

    #[inline(never)]
    fn raise_labelled_hit(
        &mut self,
        hit: &Hit,
        recipient: Who,
        attribution: Attribution,
        detail: Detail,
    ) -> EventId {
        let with_added = (hit.added.get() != 0).then(|| self.view().labels_of(hit));
        let labels = with_added.as_deref().unwrap_or(hit.labels);
        self.raise_with_labels(recipient, attribution, detail, labels)
    }

    /// A loss that may cross a threshold or kill. Also returns whether it is this that dooms the victim.
    #[cold]
    fn settle_loss(
        &mut self,
        victim: Row,
        attribute: AttributeId,
        loss: Number,
        attribution: Attribution,
    ) -> (Written, bool) {
        let was_doomed = self.view().has(victim, EntityFlags::DOOMED);
        let written = self.sheltering(victim, |run| {
            run.write_and_settle(victim, attribute, attribution, &|base| base - loss)
        });
        (written, !was_doomed && self.view().has(victim, EntityFlags::DOOMED))
    }

    #[inline(always)]
    fn answer_damage(&mut self, damaged: EventId, hit: &Hit, parties: Parties) {
        let (Parties { recipient: victim, by: attacker, .. }, entities) =
            (parties, &self.state.entities);
        if entities.has(victim.row, TriggerEvent::Damaged.flag())
            || entities.listens(attacker, TriggerEvent::DealtDamage.flag())
        {
            self.fire_damage_triggers(damaged, hit, victim, attacker);
        }
    }

    #[inline(never)]
    fn fire_damage_triggers(&mut self, damaged: EventId, hit: &Hit, victim: Who, attacker: Who) {
        self.sheltering(victim.row, |run| {
            run.fire_after(damaged, victim, TriggerEvent::Damaged, attacker, hit);
            run.fire_after(damaged, attacker, TriggerEvent::DealtDamage, victim, hit);
        });
    }

    /// Puts the amount through the damage kind's formula, or the heal formula.
    #[inline(always)]
    fn mitigate(
        &mut self,
        hit: &Hit,
        labels: &[Label],
        formula: Option<&Formula>,
        captured: &Captured,
        parties: Parties,
    ) {
        let Some(formula) = formula else { return };
        let Parties { recipient, by, frame: outer } = parties;
        let mut frame = Frame::between(by, recipient).with_origin(outer.origin);
        let bindings;
        let payload = outer.payload_for(Role::Source);
        if payload.is_some() || self.rules.derived.has_labelled_modifiers || !captured.0.is_empty()
        {
            let (kind, payload) = (hit.kind, payload.filter(|_| by == outer.source()));
            bindings = Bindings { labels, kind, captured: &captured.0, payload, ..Bindings::NONE };
            (frame.bindings, frame.instance) = (Some(&bindings), outer.instance);
        }
        (frame.hit, frame.is_mitigation) = (Some(hit), true);
        hit.amount.set(self.eval_in_line(formula, &frame).max(Number::ZERO));
    }

    /// The victim's hooks and shields.
    #[inline(never)]
    fn defend(
        &mut self,
        hit: &mut Hit,
        kind: Option<DamageKindId>,
        victim: Who,
        attribution: Attribution,
    ) -> Result<(), Refusal> {
        let (attacker, rules) = (attribution.by, self.rules);
        self.sheltering(victim.row, |run| {
            run.hook(victim, TriggerEvent::BeforeDamage, attacker, hit)?;
            if run.view().has(victim.row, EntityFlags::SHIELDS) && hit.amount.get() > Number::ZERO {
                let covers = |effect: Place<EffectId>, priority: i32| {
                    rules.effects[effect].shield.as_ref().is_some_and(|shield| {
                        shield.priority == priority
                            && (shield.kinds.is_empty()
                                || kind.is_some_and(|it| shield.kinds.contains(&it)))
                    })
                };
                run.by_priority(victim.row, Topic::Shield, covers, |run, held, _| {
                    run.absorb(held.slot, hit, attribution);
                    hit.amount.get() > Number::ZERO
                });
            }
            if hit.amount.get() > Number::ZERO {
                run.hook(victim, TriggerEvent::BeforeLoss, attacker, hit)?;
            }
            Ok(())
        })
    }

    /// Lets one shield take what it can.
    fn absorb(&mut self, slot: InstanceSlot, hit: &mut Hit, attribution: Attribution) {
        let instance = &self.state.instances[slot];
        let Some(def) =
            self.rules.effects[instance.effect].shield.as_ref().filter(|_| instance.is_on())
        else {
            return;
        };
        let taken = self.take_from_shield(slot, hit.amount.get());
        hit.amount.update(|amount| amount - taken);
        hit.absorbed += taken;
        if taken > Number::ZERO && !def.on_absorb.is_empty() {
            let absorbed = Hit { kind: hit.kind, ..Hit::of(taken, hit.labels) };
            let frame = self.view().instance_frame(slot).with(Role::Other, attribution.by);
            self.run_list(&def.on_absorb, &frame.with_hit(&absorbed));
        }
        self.remove_if_spent(slot, attribution);
    }

    pub(crate) fn drain_shield(&mut self, slot: InstanceSlot, amount: Number, by: Attribution) {
        self.take_from_shield(slot, amount.max(Number::ZERO));
        self.remove_if_spent(slot, by);
    }

    /// Returns what it took.
    fn take_from_shield(&mut self, slot: InstanceSlot, amount: Number) -> Number {
        let Some(left) = self.view().shield_of(slot) else { return Number::ZERO };
        let (instance, taken) = (&self.state.instances[slot], amount.min(left));
        let (owner, at) = (instance.owner, self.rules.effect_plan(instance.effect).shield);
        self.state.instances.set_value(slot, at, left - taken);
        self.state.mark(owner, Aspects::STATUS);
        taken
    }

    fn remove_if_spent(&mut self, slot: InstanceSlot, attribution: Attribution) {
        if self.view().shield_of(slot) == Some(Number::ZERO) {
            self.remove(slot, RemovalReason::ShieldSpent, attribution);
        }
    }
}
