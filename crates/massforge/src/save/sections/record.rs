//! An entity's sections together, as snapshots and world saves both hold them.
//!
//! To read one that is valid, [`fit`](EntityRecord::fit) resolves it against the rules, which may
//! have changed since. Only then does [`install`](EntityRecord::install) change the world.

use rustc_hash::FxHashSet;

use super::abilities::{self, Abilities, Groups};
use super::attributes::{self, Bases, HeldThresholds};
use super::casts::CastRecord;
use super::common::Holder;
use super::context::{Capture, Install, NameReader};
use super::effects::{Arrival, EffectRecord};
use super::patch::{Outdated, Patches};
use super::regeneration::{self, Flows};
use super::tags::{self, OwnTags};
use crate::gameplay::Attribution;
use crate::handles::InstanceNumber;
use crate::ids::{AbilityId, CooldownGroupId, EffectId};
use crate::rules::{Definitions, EntityFlags, StackBy};
use crate::save::codec::{Name, record};
use crate::save::error::Flaw;
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits};
use crate::time::Time;

record! {
    /// All but the bases, which snapshots and world saves each arrange in their own way.
    struct EntityRecord {
        0 tags?: OwnTags,
        1 thresholds?: HeldThresholds,
        2 abilities?: Abilities,
        3 cooldown_groups?: Groups,
        4 regeneration?: Flows,
        /// Oldest first.
        5 effects?: Vec<EffectRecord>,
        6 cast?: Option<CastRecord>,
    }
}

/// The definitions behind a record's effects, in its order, and behind its cast. `None` leaves that one out.
#[derive(Debug, Default)]
pub(in crate::save) struct Fit {
    pub(in crate::save) effects: Vec<Option<EffectId>>,
    pub(in crate::save) cast: Option<AbilityId>,
    /// The effects so far of which a target may have only one instance.
    singles: FxHashSet<EffectId>,
}

/// What a record is installed with.
pub(in crate::save) struct Placement<'a> {
    pub(in crate::save) fit: &'a Fit,
    pub(in crate::save) bases: &'a Bases,
    /// When the bases and the regeneration were true.
    pub(in crate::save) anchor: Time,
    /// The number of each effect's handle.
    pub(in crate::save) numbers: &'a [u64],
    pub(in crate::save) patches: &'a Patches<'a>,
    pub(in crate::save) keeps_thresholds: bool,
}

impl EntityRecord {
    pub(in crate::save) fn capture(&mut self, from: &mut Capture) {
        let Self { tags, thresholds, abilities, cooldown_groups, regeneration, effects, cast } =
            self;
        let state = from.view.state;
        tags::capture(tags, from);
        attributes::capture_thresholds(thresholds, from);
        abilities::capture(abilities, cooldown_groups, from);
        regeneration::capture(regeneration, from);
        let holdings = state.instances.holdings(from.row);
        effects.resize_with(holdings.len(), EffectRecord::default);
        effects.iter_mut().zip(holdings).for_each(|(effect, held)| effect.capture(from, held.slot));
        *cast = state.casts.of(from.row).map(|slot| CastRecord::capture(from, slot));
    }

    /// The checks that need no rules. Gameplay relies on all of them.
    pub(in crate::save) fn validate(&self, names: &NameReader, holder: Holder) -> Result<(), Flaw> {
        let Self { tags, thresholds: _, abilities, cooldown_groups, regeneration, effects, cast } =
            self;
        let at = |kind: &str, name: Name, checked: Result<(), Flaw>| {
            checked.map_err(|flaw| flaw.within(format_args!("{kind} `{}`", &names.table[name])))
        };
        tags::validate(tags, names)?;
        abilities
            .iter()
            .try_for_each(|&(name, ability)| at("ability", name, ability.validate()))?;
        cooldown_groups
            .iter()
            .try_for_each(|&(name, timer)| at("cooldown group", name, timer.validate_running()))?;
        regeneration
            .iter()
            .try_for_each(|&(name, flow)| at("regeneration of", name, flow.validate()))?;
        effects
            .iter()
            .try_for_each(|effect| at("effect", effect.effect, effect.validate(holder)))?;
        cast.iter().try_for_each(|cast| at("cast of", cast.ability, cast.validate(holder)))
    }

    /// Fills `fit`, and notes all that the rules have no place for or will clip.
    pub(in crate::save) fn fit(
        &self,
        fit: &mut Fit,
        rules: &Definitions,
        names: &NameReader,
        misfits: &mut Misfits,
    ) {
        self.abilities.iter().for_each(|&(name, _)| _ = names.require::<AbilityId>(name, misfits));
        self.cooldown_groups
            .iter()
            .for_each(|&(name, _)| _ = names.require::<CooldownGroupId>(name, misfits));
        fit.cast = self.cast.as_ref().and_then(|cast| cast.fit(rules, names, misfits));
        fit.effects.clear();
        fit.singles.clear();
        for saved in &self.effects {
            let effect = names.require(saved.effect, misfits).and_then(|effect| {
                let (def, name) = (&rules.effects[effect], || &names.table[saved.effect]);
                let holds = |ability| rules.abilities[ability].while_active.contains(&effect);
                let reason = if def.is_instant() {
                    MisfitReason::NowInstant
                } else if saved.held_by_cast && !fit.cast.is_some_and(holds) {
                    // It would otherwise never end.
                    MisfitReason::CastLost
                } else if def.stacking.by == StackBy::Target && fit.has_already(effect) {
                    MisfitReason::NowSingle
                } else {
                    if saved.stacks > def.stacking.limit {
                        misfits.add(MisfitKind::Effect, name(), MisfitReason::Clipped, 1);
                    }
                    return Some(effect);
                };
                misfits.reject(MisfitKind::Effect, name(), reason)
            });
            fit.effects.push(effect);
        }
    }

    /// Gives an entity that has nothing all but the cast, and settles it. Returns what it has yet to
    /// [evaluate](crate::gameplay::Run::revise).
    pub(in crate::save) fn install(
        &self,
        into: &mut Install,
        placement: Placement,
    ) -> Vec<Outdated> {
        let Self { tags, thresholds, abilities, cooldown_groups, regeneration, effects, cast: _ } =
            self;
        let Placement { fit, bases, anchor, numbers, patches, keeps_thresholds } = placement;
        let change = &mut into.run.begin(into.row, Attribution::default());
        // No event reports the tags that come back.
        into.run.state.entities[into.row].flags.insert(EntityFlags::FORMING);
        tags::install(tags, into);
        attributes::install_thresholds(thresholds, change, into);
        abilities::install(abilities, cooldown_groups, into);
        regeneration::install(regeneration, anchor, into);
        let mut outdated = Vec::new();
        for ((record, &effect), &number) in effects.iter().zip(&fit.effects).zip(numbers) {
            let Some(effect) = effect else { continue };
            let arrival =
                Arrival { effect, number: InstanceNumber(number), patch: patches.of(effect) };
            let lacks = record.install(into, change, arrival);
            if !lacks.is_empty() {
                outdated.push(lacks);
            }
        }
        change.keeps_thresholds = keeps_thresholds;
        into.run.form_silently(change, bases);
        outdated
    }
}

impl Fit {
    /// The most effects that are searched one by one.
    const FEW: usize = 16;

    /// Whether an earlier instance is of this effect, which is about to be added if not.
    #[inline]
    fn has_already(&mut self, effect: EffectId) -> bool {
        let few = &self.effects[..self.effects.len().min(Self::FEW)];
        few.contains(&Some(effect))
            || self.effects.len() >= Self::FEW && !self.singles.insert(effect)
    }
}
