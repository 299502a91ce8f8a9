//! Bringing saved instances into line with definitions that have changed since.

use std::iter::repeat_n;

use rustc_hash::FxHashMap;

use super::attributes::Bases;
use crate::formula::Formula;
use crate::gameplay::{Attribution, Run};
use crate::handles::Row;
use crate::ids::EffectId;
use crate::rules::{Capture, Definitions, EffectDef, ExpiryPolicy, Lifetime, Rhythm};
use crate::save::codec::record;
use crate::save::wording::{has_dice, is_unchanged, wording};
use crate::state::InstanceSlot;
use crate::time::{ClockTime, Time};
use crate::view::LabelSet;

record! {
    /// The formulas that a world's instances of one effect took their numbers from.
    struct EffectFormulas {
        0 duration?: Option<String>,
        1 period?: Option<String>,
        2 pulses?: Option<u32>,
        3 modifiers?: Vec<String>,
    }
}

impl EffectDef {
    fn duration_formula(&self) -> Option<&Formula> {
        if let Lifetime::Finite(formula) = &self.lifetime { Some(formula) } else { None }
    }

    fn period_formula(&self) -> Option<&Formula> {
        if let Rhythm::Period(formula) = &self.rhythm { Some(formula) } else { None }
    }

    fn pulse_count(&self) -> Option<u32> {
        if let Rhythm::Pulses(count) = self.rhythm { Some(count) } else { None }
    }
}

impl EffectFormulas {
    pub(in crate::save) fn capture(def: &EffectDef) -> Self {
        Self {
            duration: def.duration_formula().map(wording),
            period: def.period_formula().map(wording),
            pulses: def.pulse_count(),
            modifiers: def.modifiers.iter().map(|modifier| wording(&modifier.amount)).collect(),
        }
    }
}

/// How one effect's formulas differ from those that its saved numbers came from. What was rolled
/// counts as unchanged, since evaluating it again would be another roll.
#[derive(Debug, Default)]
pub(super) struct Patch<'a> {
    pub(super) duration: bool,
    pub(super) period: bool,
    modifiers: Vec<SavedAmount<'a>>,
}

#[derive(Debug)]
struct SavedAmount<'a> {
    formula: &'a str,
    rolled: bool,
    /// The modifier that is now at its place has that formula.
    unchanged_in_place: bool,
}

impl<'a> Patch<'a> {
    fn new(rules: &Definitions, saved: &'a EffectFormulas, def: &EffectDef) -> Self {
        let differs = |saved: &Option<String>, present: Option<&Formula>| {
            let rolled = present.is_some() && saved.as_deref().is_some_and(has_dice);
            !rolled && !is_unchanged(rules, saved.as_deref(), present)
        };
        let duration = differs(&saved.duration, def.duration_formula());
        let period = differs(&saved.period, def.period_formula())
            || saved.pulses != def.pulse_count()
            || duration && saved.pulses.is_some();
        let modifiers = saved.modifiers.iter().enumerate().map(|(place, formula)| {
            let present = def.modifiers.get(place).map(|modifier| &modifier.amount);
            SavedAmount {
                formula,
                rolled: has_dice(formula),
                unchanged_in_place: is_unchanged(rules, Some(formula), present),
            }
        });
        Self { duration, period, modifiers: modifiers.collect() }
    }

    #[inline]
    pub(super) fn was_rolled(&self, saved: usize) -> bool {
        self.modifiers.get(saved).is_some_and(|amount| amount.rolled)
    }

    /// Whether the saved modifier at one place has the formula of the present one at another.
    #[inline]
    pub(super) fn has_same_amount(
        &self,
        rules: &Definitions,
        def: &EffectDef,
        saved: usize,
        present: usize,
    ) -> bool {
        self.modifiers.get(saved).is_none_or(|amount| match saved == present {
            true => amount.unchanged_in_place,
            false => {
                is_unchanged(rules, Some(amount.formula), Some(&def.modifiers[present].amount))
            }
        })
    }
}

/// The patch of each effect that a save and the rules both have. A snapshot has none.
#[derive(Default)]
pub(in crate::save) struct Patches<'a> {
    by_effect: FxHashMap<EffectId, Patch<'a>>,
    none: Patch<'a>,
}

impl<'a> Patches<'a> {
    pub(in crate::save) fn new(rules: &Definitions, saved: &'a [(String, EffectFormulas)]) -> Self {
        let known = saved.iter().filter_map(|(name, formulas)| {
            let effect = rules.effects.find_saved(name)?;
            Some((effect, Patch::new(rules, formulas, &rules.effects[effect])))
        });
        Self { by_effect: known.collect(), none: Patch::default() }
    }

    #[inline]
    pub(super) fn of(&self, effect: EffectId) -> &Patch<'a> {
        self.by_effect.get(&effect).unwrap_or(&self.none)
    }
}

/// What an instance must evaluate anew, once all that its formulas may read is in place.
#[derive(Debug)]
pub(in crate::save) struct Outdated {
    pub(super) slot: InstanceSlot,
    pub(super) duration: bool,
    pub(super) period: bool,
    pub(super) shield: bool,
    pub(super) strength: bool,
    pub(super) captures: Vec<usize>,
    pub(super) modifiers: Vec<usize>,
}

impl Outdated {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        let Self { slot: _, duration, period, shield, strength, ref captures, ref modifiers } =
            *self;
        !(duration || period || shield || strength) && captures.is_empty() && modifiers.is_empty()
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
                let Capture { attribute, ref labels } = def.captures[index];
                let value =
                    self.view().current_for(source, attribute, LabelSet::of(labels), without);
                self.state.instances.set_value(slot, def.inputs.len() + index, value);
            }
        }
        let frame = self.view().instance_frame(slot).for_snapshots();
        for &index in &outdated.modifiers {
            let amount = self.eval(&def.modifiers[index].amount, &frame);
            self.state.instances.set_modifier(self.rules, slot, index, amount);
        }
        if let Some(strength) = def.stacking.strength.as_ref().filter(|_| outdated.strength) {
            let (strength, effect) =
                (self.eval(strength, &frame), self.state.instances[slot].effect);
            self.state.instances.set_value(slot, self.rules.effect_plan(effect).strength, strength);
        }
        if outdated.shield {
            self.fill_shield(slot, def);
        }
    }

    /// The time left stays. So does the next pulse, unless a new period from now is sooner.
    fn revise_timing(&mut self, outdated: &Outdated, def: &EffectDef) {
        let (slot, [now, period_now]) = (outdated.slot, self.view().readings(outdated.slot));
        let frame = self.view().instance_frame(slot);
        let mut evaluate = |formula: Option<&Formula>, is_outdated: bool| {
            formula
                .filter(|_| is_outdated)
                .map(|formula| self.eval_time(formula, &frame).max(Time::SHORTEST))
        };
        let duration = evaluate(def.duration_formula(), outdated.duration);
        let period = evaluate(def.period_formula(), outdated.period);
        let instances = &mut self.state.instances;
        if let Some(duration) = duration {
            instances.extras_mut(slot).duration = duration;
            match (instances[slot].expires, def.stacking.expiry) {
                (ClockTime::NEVER, ExpiryPolicy::Each) => {
                    let timers = repeat_n(now.after(duration), instances[slot].stacks() as usize);
                    instances.shift_timers(slot, 0, timers);
                }
                (ClockTime::NEVER, _) => instances[slot].expires = now.after(duration),
                _ => {}
            }
        }
        let share = def.pulse_count().filter(|_| outdated.period).map(|count| {
            Time::from_flicks(instances.extras(slot).duration.flicks() / i64::from(count))
                .max(Time::SHORTEST)
        });
        if let Some(period) = period.or(share) {
            let instance = &mut instances[slot];
            (instance.period, instance.next_pulse) =
                (period, instance.next_pulse.min(period_now.after(period)));
        }
        self.reschedule(slot);
    }
}
