//! An entity's sections together, as snapshots and world saves both hold them.
//!
//! To read one that is valid, [`fit`](EntityRecord::fit) resolves it against the rules, which may
//! have changed since. Only then does [`install`](EntityRecord::install) change the world.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::abilities::{self, Abilities, Groups};
use super::attributes::{self, Bases, HeldThresholds};
use super::casts::CastRecord;
use super::common::Holder;
use super::context::{Capture, Install, NameReader};
use super::effects::{Arrival, EffectRecord};
use super::links;
use super::local_clocks::{self, Clocks};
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
        7 clocks?: Clocks,
    }
}

/// The definitions behind a record's effects, in its order, and behind its cast. `None` leaves that one out.
#[derive(Debug, Default)]
pub(in crate::save) struct Fit {
    pub(in crate::save) effects: Vec<Option<EffectId>>,
    pub(in crate::save) cast: Option<AbilityId>,
    /// The effects so far of which a target may have only one instance.
    singles: EffectSet,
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
        let Self {
            tags,
            thresholds,
            abilities,
            cooldown_groups,
            regeneration,
            effects,
            cast,
            clocks,
        } = self;
        local_clocks::capture(clocks, from);
        let state = from.view.state;
        tags::capture(tags, from);
        attributes::capture_thresholds(thresholds, from);
        abilities::capture(abilities, cooldown_groups, from);
        regeneration::capture(regeneration, from);
        let holdings = &*match from.holder {
            Holder::World => Cow::Borrowed(state.instances.holdings(from.row)),
            Holder::Snapshot => Cow::Owned(links::portable(from.view, from.row)),
        };
        effects.resize_with(holdings.len(), EffectRecord::default);
        effects
            .iter_mut()
            .zip(holdings)
            .for_each(|(effect, held)| effect.capture(from, held.slot, holdings));
        *cast = state.casts.of(from.row).map(|slot| CastRecord::capture(from, slot));
    }

    /// The checks that need no rules. Gameplay relies on all of them.
    pub(in crate::save) fn validate(&self, names: &NameReader, holder: Holder) -> Result<(), Flaw> {
        let Self {
            tags,
            thresholds: _,
            abilities,
            cooldown_groups,
            regeneration,
            effects,
            cast,
            clocks,
        } = self;
        let at = |kind: &str, name: Name, checked: Result<(), Flaw>| {
            checked.map_err(|flaw| flaw.within(format_args!("{kind} `{}`", &names.table[name])))
        };
        tags::validate(tags, names)?;
        clocks.iter().try_for_each(|&(name, clock)| at("clock", name, clock.validate(holder)))?;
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

    /// Fills `fit`, and notes all that the rules have no place for.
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
            let effect = names.require(saved.effect, misfits).and_then(|effect: EffectId| {
                let (def, name) = (&rules.effects[effect], || &names.table[saved.effect]);
                let holds =
                    |ability: AbilityId| rules.abilities[ability].while_active.contains(&effect);
                let reason = if def.is_instant() {
                    MisfitReason::NowInstant
                } else if saved.held_by_cast && !fit.cast.is_some_and(holds) {
                    // It would otherwise never end.
                    MisfitReason::CastLost
                } else if def.stacking.by == StackBy::Target
                    && !saved.from_aura
                    && saved.item.is_none()
                    && !fit.singles.insert(effect)
                {
                    MisfitReason::NowSingle
                } else {
                    return Some(effect);
                };
                misfits.reject(MisfitKind::Effect, name(), reason)
            });
            fit.effects.push(effect);
        }
    }

    /// Gives an entity that has nothing but its clocks all but the cast and the links, and settles it.
    /// Returns what it has yet to
    /// [evaluate](crate::gameplay::Run::revise).
    pub(in crate::save) fn install(
        &self,
        into: &mut Install,
        placement: Placement,
    ) -> Vec<Outdated> {
        let Self {
            tags,
            thresholds,
            abilities,
            cooldown_groups,
            regeneration,
            effects,
            cast: _,
            clocks: _,
        } = self;
        let Placement { fit, bases, anchor, numbers, patches, keeps_thresholds } = placement;
        let change = &mut into.run.begin(into.row, Attribution::default());
        // No event reports the tags that come back.
        into.run.state.entities[into.row].flags.insert(EntityFlags::FORMING);
        tags::install(tags, into);
        attributes::install_thresholds(thresholds, change, into);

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
        abilities::install(abilities, cooldown_groups, into);
        outdated
    }
}

/// A set that hashes only once it is large.
#[derive(Debug, Default)]
struct EffectSet {
    first: Vec<EffectId>,
    rest: FxHashSet<EffectId>,
}

impl EffectSet {
    const FEW: usize = 16;

    #[inline]
    fn clear(&mut self) {
        self.first.clear();
        self.rest.clear();
    }

    /// Returns whether it is new.
    #[inline]
    fn insert(&mut self, effect: EffectId) -> bool {
        if self.first.contains(&effect) {
            false
        } else if self.first.len() < Self::FEW {
            self.first.push(effect);
            true
        } else {
            self.rest.insert(effect)
        }
    }
}
