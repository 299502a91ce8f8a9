//! Putting a record that has been validated and fitted on an entity. Nothing here can fail.

mod effects;

use std::sync::Arc;

pub(super) use self::effects::{Changes, Outdated};
use super::fit::Fit;
use crate::gameplay::{Attribution, Change, Run};
use crate::handles::{LifecycleNumber, Row, TicketNumber, Who};
use crate::ids::{AbilityId, AttributeId, Input, Tag};
use crate::number::Number;
use crate::rules::EntityFlags;
use crate::rules::{FlowFields, RegenDef};
use crate::saved::SavedEntity;
use crate::saved::lexicon::Lexicon;
use crate::saved::record::{Party, Record, SavedAbility, SavedCast, SavedFlow, Timer};
use crate::state::{AbilityState, Cast, Cooldown, Phase};
use crate::time::Time;

/// The bases that an entity is to have, which may be out of bounds until all else is in place.
pub(super) type Bases = [(AttributeId, Number)];

pub(super) struct Installer<'a, 'r, L> {
    pub(super) run: &'a mut Run<'r>,
    pub(super) names: L,
    pub(super) row: Row,
}

impl Timer {
    fn cooldown(self, now: Time) -> Cooldown {
        Cooldown { ends: now.after(self.remaining), span: self.total }
    }
}

impl SavedFlow {
    pub(super) fn interval(self) -> Option<Time> {
        match self {
            Self::Interval { length, .. } => Some(length),
            Self::Continuous { .. } => None,
        }
    }

    /// An interval that has become shorter than its elapsed part ends at the next flick.
    fn carry_for(self, rule: &RegenDef) -> i64 {
        match (self, rule.interval) {
            (Self::Interval { elapsed, .. }, Some(length)) => {
                elapsed.flicks().min(length.flicks() - 1)
            }
            (Self::Continuous { remainder }, None) => remainder,
            _ => 0,
        }
    }
}

impl Run<'_> {
    /// Stores bases and settles the whole entity as one operation, which runs no action.
    pub(super) fn form_silently(&mut self, change: &mut Change, bases: &Bases) {
        // What the settling calls for is gameplay, which a restore does not run.
        self.form(change, bases.iter().copied(), |run, change| drop(run.settle(change)));
    }
}

impl<L: Lexicon> Installer<'_, '_, L> {
    /// Gives an entity that has nothing all of a record but its instances and cast.
    /// Its regeneration starts from `anchor`.
    pub(super) fn begin(&mut self, record: &Record<L::Name>, fit: &Fit, anchor: Time) -> Change {
        let (row, now) = (self.row, self.run.now());
        let mut change = self.run.begin(row, Attribution::default());
        let entities = &mut self.run.state.entities;
        entities.fields.reset(entities[row].extent);
        // No event reports the tags that come back.
        self.run.state.entities[row].flags.insert(EntityFlags::FORMING);
        self.tags(record);
        self.thresholds(record, &mut change);
        for (&(_, saved), &ability) in record.abilities.iter().zip(&fit.abilities) {
            ability.into_iter().for_each(|ability| self.ability(ability, saved));
        }
        for (&(_, timer), &group) in record.cooldown_groups.iter().zip(&fit.groups) {
            group.into_iter().for_each(|group| {
                self.run.state.abilities.set_group(row, group, timer.cooldown(now))
            });
        }
        self.regeneration(record, anchor);
        change
    }

    fn tags(&mut self, record: &Record<L::Name>) {
        let state = &mut *self.run.state;
        for (name, count) in record.tags.iter() {
            let name = self.names.text(name);
            let symbol = state
                .symbols
                .find(name)
                .or_else(|| Arc::make_mut(&mut state.symbols).intern(name).ok());
            let tag = Tag(symbol.expect("validation has checked the name"));
            state.tags.change(self.row, tag, &state.symbols, |tag| tag.own = *count);
        }
    }

    fn thresholds(&mut self, record: &Record<L::Name>, change: &mut Change) {
        let rules = self.run.rules;
        for (name, place) in &record.thresholds {
            let saved =
                self.names.find(&rules.attributes, name).map(|attribute| (attribute, *place));
            if let Some((index, _)) =
                rules.threshold_places().find(|&(_, place)| Some(place) == saved)
                && !self.run.view().holds_threshold(self.row, index)
            {
                self.run.flip_threshold(change, index);
            }
        }
    }

    fn ability(&mut self, ability: AbilityId, saved: SavedAbility) {
        let now = self.run.now();
        let full =
            self.run.rules.abilities[ability].charges.as_ref().map_or(0, |charges| charges.count);
        let charges = saved.charges.filter(|charges| charges.stored < full);
        *self.run.state.abilities.get_mut(self.row, ability, now) = AbilityState {
            ability,
            granted: saved.granted,
            spent: charges.map_or(0, |charges| full - charges.stored),
            cooldown: saved.cooldown.map(|timer| timer.cooldown(now)).unwrap_or_default(),
            recharge: charges.map(|charges| charges.recharge.cooldown(now)).unwrap_or_default(),
        };
    }

    fn regeneration(&mut self, record: &Record<L::Name>, anchor: Time) {
        let (rules, names) = (self.run.rules, self.names);
        let template = &rules.templates[self.run.state.entities[self.row].template()];
        self.run.start_regeneration(self.row, anchor);
        for (place, rule) in template.regen.iter().enumerate() {
            let is_saved = |name| names.find(&rules.attributes, name) == Some(rule.attribute);
            let saved = record.regeneration.iter().find(|(name, _)| is_saved(name));
            let carry = saved.map_or(0, |(_, flow)| flow.carry_for(rule));
            self.run.state.entities.set(self.row, FlowFields::of(place, &rule.amount).carry, carry);
        }
    }

    /// A party that a snapshot left outside is `outside`.
    fn who(&self, party: Party, outside: Who) -> Who {
        match party {
            Party::Nobody => Who::NOBODY,
            Party::Itself => self.run.state.entities.who(self.row),
            Party::Entity(entity) => SavedEntity::who(Some(entity)),
            Party::Outside(_) => outside,
        }
    }

    /// The saved value of an input, else its default.
    fn input(&self, (input, default): (Input, Number), saved: &[(L::Name, Number)]) -> Number {
        let name = self.run.state.symbols.name(input.0);
        saved
            .iter()
            .find(|(other, _)| self.names.text(other) == name)
            .map_or(default, |&(_, value)| value)
    }

    /// The cast, ready for [`Run::resume`].
    pub(super) fn cast(
        &self,
        (saved, ability): (&SavedCast<L::Name>, AbilityId),
        outside: Who,
        (lifecycle, ticket): (LifecycleNumber, Option<TicketNumber>),
    ) -> (Cast, Vec<Number>) {
        let cast = Cast {
            caster: self.row,
            target: self.who(saved.target, outside),
            ability,
            lifecycle,
            ticket,
            phase: if saved.channelling { Phase::Channelling } else { Phase::Casting },
            committed: saved.committed,
            cast: saved.cast,
            channel: saved.channel,
            cast_ends: self.run.now().after(saved.cast_ends),
            pulses: saved.pulses,
            pulses_done: saved.pulses_done,
            interrupters: 0,
        };
        let declared = &self.run.rules.abilities[ability].inputs;
        (cast, declared.iter().map(|&input| self.input(input, &saved.inputs)).collect())
    }
}

impl Run<'_> {
    /// Starts a saved cast again, once its caster has settled.
    pub(super) fn resume(&mut self, cast: Cast, inputs: &[Number]) {
        let interrupters =
            self.view().interrupters(cast.caster, &self.rules.abilities[cast.ability]);
        self.state.casts.begin(Cast { interrupters, ..cast }, inputs, self.state.clock.now);
    }
}
