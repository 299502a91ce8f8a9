//! Rebuilding instances, and bringing them into line with definitions that have changed.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::{Bases, Installer};
use crate::gameplay::{Attribution, Change, Run};
use crate::handles::{InstanceNumber, Row, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::rules::{EffectDef, ExpiryPolicy, Lifetime, Operation, Rhythm};
use crate::saved::lexicon::Lexicon;
use crate::saved::record::SavedEffect;
use crate::state::{Credit, InstanceFlags, InstanceSlot};
use crate::time::Time;

/// Which of an effect's formulas are not those that its saved numbers came from.
#[derive(Debug, Default)]
pub(in crate::save) struct Changes {
    pub(in crate::save) duration: bool,
    pub(in crate::save) period: bool,
    /// Each pair of a saved modifier and a present one, by their places, whose amounts differ.
    pub(in crate::save) modifiers: Vec<(usize, usize)>,
}

/// What an instance must evaluate anew, once all that its formulas may read is in place.
#[derive(Debug)]
pub(in crate::save) struct Outdated {
    slot: InstanceSlot,
    duration: bool,
    period: bool,
    shield: bool,
    captures: Vec<usize>,
    modifiers: Vec<usize>,
}

/// Pairs each wanted item with the first saved one that suits it and is not yet taken.
fn pair_up<W, S>(
    wanted: &[W],
    saved: &[S],
    suits: impl Fn(&W, &S) -> bool,
) -> SmallVec<[Option<usize>; 4]> {
    let mut taken = SmallVec::new();
    for item in wanted {
        let found =
            (0..saved.len()).find(|&at| suits(item, &saved[at]) && !taken.contains(&Some(at)));
        taken.push(found);
    }
    taken
}

impl<L: Lexicon> Installer<'_, '_, L> {
    /// Makes the entity's newest instance.
    pub(in crate::save) fn effect(
        &mut self,
        change: &mut Change,
        (saved, effect): (&SavedEffect<L::Name>, EffectId),
        (number, changes): (InstanceNumber, &Changes),
    ) -> Option<Outdated> {
        let def = &self.run.rules.effects[effect];
        let credit =
            Credit { who: self.who(saved.source, Who::NOBODY), source_id: saved.source_id };
        let instances = &mut self.run.state.instances;
        let slot = instances.create(self.run.rules, self.row, effect, number);
        instances.set_credit(slot, credit);
        instances.set_stacks(slot, saved.stacks.min(def.stacking.limit));
        instances[slot].flags.set(InstanceFlags::HELD_BY_CAST, saved.held_by_cast);
        let clipped = saved.stacks > def.stacking.limit;
        let outdated = Outdated {
            slot,
            duration: matches!(def.lifetime, Lifetime::Finite(_))
                && (changes.duration || saved.duration.is_none()),
            period: !matches!(def.rhythm, Rhythm::None)
                && (changes.period || saved.pulse.is_none()),
            shield: def.shield.is_some() && saved.shield.is_none(),
            captures: self.captures(slot, def, saved),
            modifiers: self
                .modifiers(slot, def, saved, |pair| clipped || changes.modifiers.contains(&pair)),
        };
        self.timing(slot, def, saved);
        self.own_values(slot, def, saved);
        self.run.attach(change, slot);
        let Outdated { duration, period, shield, ref captures, ref modifiers, .. } = outdated;
        (duration || period || shield || !captures.is_empty() || !modifiers.is_empty())
            .then_some(outdated)
    }

    fn timing(&mut self, slot: InstanceSlot, def: &EffectDef, saved: &SavedEffect<L::Name>) {
        let (now, instances) = (self.run.state.clock.now, &mut self.run.state.instances);
        if let Some(pulse) = saved.pulse.filter(|_| !matches!(def.rhythm, Rhythm::None)) {
            let instance = &mut instances[slot];
            (instance.period, instance.next_pulse, instance.pulses) =
                (pulse.period, now.after(pulse.next), pulse.done);
            instances.set_owed(slot, pulse.owed);
        }
        let Some(duration) = saved.duration.filter(|_| matches!(def.lifetime, Lifetime::Finite(_)))
        else {
            return;
        };
        let last = saved.stack_timers.iter().copied().max().unwrap_or(duration.remaining);
        instances.extras_mut(slot).duration = duration.total;
        instances[slot].expires = now.after(last);
        if def.stacking.expiry == ExpiryPolicy::Each {
            // Under a lower limit, the newest stacks stay.
            let stacks = instances[slot].stacks() as usize;
            let own = &saved.stack_timers[saved.stack_timers.len().saturating_sub(stacks)..];
            let timers = own.iter().copied().chain(repeat_n(last, stacks - own.len()));
            instances.shift_timers(slot, 0, timers.map(|left| now.after(left)));
        }
    }

    /// Fills the inputs, the shield and the triggers' cooldowns.
    fn own_values(&mut self, slot: InstanceSlot, def: &EffectDef, saved: &SavedEffect<L::Name>) {
        let (rules, now) = (self.run.rules, self.run.now());
        let layout = rules.effect_plan(self.run.state.instances[slot].effect);
        for (at, &input) in def.inputs.iter().enumerate() {
            let value = self.input(input, &saved.inputs);
            self.run.state.instances.set_value(slot, at, value);
        }
        let instances = &mut self.run.state.instances;
        if let Some(left) = saved.shield.filter(|_| def.shield.is_some()) {
            instances.set_value(slot, layout.shield, left);
        }
        let pairs = pair_up(&def.triggers, &saved.triggers, |trigger, (event, _)| {
            rules.event_name(trigger.event) == self.names.text(event)
        });
        for (index, at) in pairs.into_iter().enumerate() {
            let left = at.map_or(Time::ZERO, |at| saved.triggers[at].1);
            instances.set_time(slot, layout.triggers + index, now.after(left));
        }
    }

    /// Returns the captures that were not saved.
    fn captures(
        &mut self,
        slot: InstanceSlot,
        def: &EffectDef,
        saved: &SavedEffect<L::Name>,
    ) -> Vec<usize> {
        let (attributes, mut missing) = (&self.run.rules.attributes, Vec::new());
        for (index, &attribute) in def.captures.iter().enumerate() {
            let found = saved
                .captures
                .iter()
                .find(|(name, _)| self.names.find(attributes, name) == Some(attribute));
            missing.extend(found.is_none().then_some(index));
            let value = found.map_or(attributes[attribute].default, |&(_, value)| value);
            self.run.state.instances.set_value(slot, def.inputs.len() + index, value);
        }
        missing
    }

    /// Returns the modifiers whose amounts must be evaluated.
    fn modifiers(
        &mut self,
        slot: InstanceSlot,
        def: &EffectDef,
        saved: &SavedEffect<L::Name>,
        changed: impl Fn((usize, usize)) -> bool,
    ) -> Vec<usize> {
        let (attributes, mut outdated) = (&self.run.rules.attributes, Vec::new());
        let pairs = pair_up(&def.modifiers, &saved.modifiers, |modifier, saved| {
            (modifier.operation, modifier.live) == (saved.operation, saved.amount.is_none())
                && self.names.find(attributes, &saved.attribute) == Some(modifier.attribute)
        });
        for (index, (modifier, at)) in
            def.modifiers.iter().zip(pairs).enumerate().filter(|(_, pair)| !pair.0.live)
        {
            let old = at.and_then(|at| saved.modifiers[at].amount);
            let kept = old.filter(|_| at.is_some_and(|at| !changed((at, index))));
            let known = kept.or(modifier.amount.as_constant());
            outdated.extend(known.is_none().then_some(index));
            let neutral = Number::from(modifier.operation == Operation::Multiply);
            self.run.state.instances.set_modifier(
                self.run.rules,
                slot,
                index,
                known.or(old).unwrap_or(neutral),
            );
        }
        outdated
    }
}

impl Run<'_> {
    /// Evaluates what a settled entity's instances lack, and settles it again from the same bases.
    pub(in crate::save) fn revise(&mut self, row: Row, outdated: &[Outdated], bases: &Bases) {
        if outdated.is_empty() {
            return;
        }
        let change = &mut self.begin(row, Attribution::default());
        for instance in outdated {
            let def = &self.rules.effects[self.state.instances[instance.slot].effect];
            self.revise_values(instance, def);
            change.touch_instance(self.rules, def);
            if instance.duration || instance.period {
                self.revise_timing(instance, def);
            }
        }
        self.form_silently(change, bases);
    }

    fn revise_values(&mut self, outdated: &Outdated, def: &EffectDef) {
        let slot = outdated.slot;
        if let Some(source) = self.state.entities.find(self.state.instances[slot].source()) {
            let without = (source == self.state.instances[slot].owner).then_some(slot);
            for &index in &outdated.captures {
                let value = self.view().projected(source, def.captures[index], without).current;
                self.state.instances.set_value(slot, def.inputs.len() + index, value);
            }
        }
        let frame = self.view().instance_frame(slot).for_snapshots();
        for &index in &outdated.modifiers {
            let amount = self.eval(&def.modifiers[index].amount, &frame);
            self.state.instances.set_modifier(self.rules, slot, index, amount);
        }
        if outdated.shield {
            self.fill_shield(slot, def);
        }
    }

    /// The time left stays. So does the next pulse, unless a new period from now is sooner.
    fn revise_timing(&mut self, outdated: &Outdated, def: &EffectDef) {
        let (slot, now) = (outdated.slot, self.now());
        let (old, old_duration) =
            (self.state.instances[slot], self.state.instances.extras(slot).duration);
        let (duration, period) = self.evaluate_timing(slot, def);
        let instances = &mut self.state.instances;
        match period.filter(|_| outdated.period) {
            Some(period) => instances[slot].next_pulse = old.next_pulse.min(now.after(period)),
            None => instances[slot].period = old.period,
        }
        match duration.filter(|_| outdated.duration).map(|duration| now.after(duration)) {
            None => instances.extras_mut(slot).duration = old_duration,
            Some(_) if old.expires != Time::NEVER => {}
            Some(end) if def.stacking.expiry == ExpiryPolicy::Each => {
                instances.shift_timers(slot, 0, repeat_n(end, old.stacks() as usize));
            }
            Some(end) => instances[slot].expires = end,
        }
        instances.reschedule(slot, now);
    }
}
