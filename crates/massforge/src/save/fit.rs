//! Resolving a valid record against the rules, which may have changed since. Nothing here changes a world.

use smallvec::SmallVec;

use crate::ids::{AbilityId, AttributeId, CooldownGroupId, EffectId};
use crate::rules::{Catalog, Definitions, StackBy};
use crate::saved::lexicon::Lexicon;
use crate::saved::misfit::{Misfits, SavedByName};
use crate::saved::record::{Record, SavedCast, SavedEffect};
use crate::saved::{MisfitKind, MisfitReason};

/// The definition behind each part of a record, in the record's order. `None` leaves that part out.
#[derive(Debug, Default)]
pub(super) struct Fit {
    pub(super) abilities: SmallVec<[Option<AbilityId>; 8]>,
    pub(super) groups: SmallVec<[Option<CooldownGroupId>; 4]>,
    pub(super) effects: SmallVec<[Option<EffectId>; 8]>,
    pub(super) cast: Option<AbilityId>,
}

pub(super) struct Fitter<'a, L> {
    pub(super) rules: &'a Definitions,
    pub(super) names: L,
    pub(super) misfits: &'a mut Misfits,
}

impl<L: Lexicon> Fitter<'_, L> {
    pub(super) fn find<I: SavedByName, T>(
        &mut self,
        catalog: &Catalog<I, T>,
        name: &L::Name,
    ) -> Option<I> {
        let found = self.names.find(catalog, name);
        found.or_else(|| {
            self.misfits.reject(I::MISFIT, self.names.text(name), MisfitReason::Missing)
        })
    }

    pub(super) fn record(&mut self, record: &Record<L::Name>) -> Fit {
        let rules = self.rules;
        let mut fit = Fit {
            abilities: record
                .abilities
                .iter()
                .map(|(name, _)| self.find(&rules.abilities, name))
                .collect(),
            groups: record
                .cooldown_groups
                .iter()
                .map(|(name, _)| self.find(&rules.groups, name))
                .collect(),
            effects: SmallVec::new(),
            cast: record.cast.as_ref().and_then(|cast| self.cast(cast)),
        };
        for saved in &record.effects {
            let effect = self.effect(saved, &fit);
            fit.effects.push(effect);
        }
        fit
    }

    fn cast(&mut self, saved: &SavedCast<L::Name>) -> Option<AbilityId> {
        let ability = self.find(&self.rules.abilities, &saved.ability)?;
        if self.rules.abilities[ability].version == saved.version {
            return Some(ability);
        }
        let name = self.names.text(&saved.ability);
        self.misfits.reject(MisfitKind::Ability, name, MisfitReason::OtherVersion)
    }

    fn effect(&mut self, saved: &SavedEffect<L::Name>, earlier: &Fit) -> Option<EffectId> {
        let rules = self.rules;
        let effect = self.find(&rules.effects, &saved.effect)?;
        let def = &rules.effects[effect];
        let holds = |ability| rules.abilities[ability].while_active.contains(&effect);
        let reason = if def.is_instant() {
            MisfitReason::NowInstant
        } else if def.stacking.by == StackBy::Target && earlier.effects.contains(&Some(effect)) {
            MisfitReason::NowSingle
        } else if saved.held_by_cast && !earlier.cast.is_some_and(holds) {
            // It would otherwise never end.
            MisfitReason::CastLost
        } else {
            return Some(effect);
        };
        self.misfits.reject(MisfitKind::Effect, self.names.text(&saved.effect), reason)
    }
}

/// The attribute that a saved base goes to, or why there is none.
pub(super) fn attribute_for(rules: &Definitions, name: &str) -> Result<AttributeId, MisfitReason> {
    let attribute = rules.attributes.find_saved(name).ok_or(MisfitReason::Missing)?;
    if rules.attributes[attribute].derived.is_none() {
        Ok(attribute)
    } else {
        Err(MisfitReason::NowDerived)
    }
}
