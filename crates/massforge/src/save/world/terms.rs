//! The formulas that saved instances took their numbers from, so that a patch to one takes effect.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::formula::Formula;
use crate::ids::EffectId;
use crate::rules::{Definitions, EffectDef, Lifetime, Rhythm};
use crate::save::install::Changes;
use crate::save::wording::{is_unchanged, wording};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Terms {
    duration: Option<String>,
    period: Option<String>,
    pulses: Option<u32>,
    modifiers: Vec<String>,
}

fn timing(def: &EffectDef) -> (Option<&Formula>, Option<&Formula>, Option<u32>) {
    let duration = if let Lifetime::Finite(formula) = &def.lifetime { Some(formula) } else { None };
    match &def.rhythm {
        Rhythm::None => (duration, None, None),
        Rhythm::Period(formula) => (duration, Some(formula), None),
        Rhythm::Pulses(count) => (duration, None, Some(*count)),
    }
}

impl Terms {
    pub(super) fn of(def: &EffectDef) -> Self {
        let (duration, period, pulses) = timing(def);
        let modifiers = def.modifiers.iter().map(|modifier| wording(&modifier.amount)).collect();
        Self { duration: duration.map(wording), period: period.map(wording), pulses, modifiers }
    }

    fn changes(&self, rules: &Definitions, def: &EffectDef) -> Changes {
        let (duration, period, pulses) = timing(def);
        let duration = !is_unchanged(rules, self.duration.as_deref(), duration);
        let period = !is_unchanged(rules, self.period.as_deref(), period) || self.pulses != pulses;
        let pairs = (0..self.modifiers.len())
            .flat_map(|old| (0..def.modifiers.len()).map(move |new| (old, new)));
        let differ = |&(old, new): &(usize, usize)| {
            !is_unchanged(rules, Some(&self.modifiers[old]), Some(&def.modifiers[new].amount))
        };
        Changes {
            duration,
            period: period || duration && pulses.is_some(),
            modifiers: pairs.filter(differ).collect(),
        }
    }
}

/// What has changed about each effect that the save and the rules both have.
pub(super) fn changes(
    rules: &Definitions,
    saved: &[(String, Terms)],
) -> FxHashMap<EffectId, Changes> {
    let known =
        saved.iter().filter_map(|(name, terms)| Some((rules.effects.find_saved(name)?, terms)));
    known.map(|(effect, terms)| (effect, terms.changes(rules, &rules.effects[effect]))).collect()
}
