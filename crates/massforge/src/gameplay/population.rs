//! Spawning and despawning.

use super::{Blame, Run};
use crate::events::Detail;
use crate::formula::Formula;
use crate::handles::{HostKey, Row, SourceId};
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;
use crate::outcome::{CancelReason, RemovalReason};
use crate::rules::AttributeDef;
use crate::state::{Flow, Traits};

/// What a new entity starts with. Its IDs have been checked, and its key is free.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Birth<'a> {
    pub(crate) template: TemplateId,
    pub(crate) attributes: &'a [(AttributeId, Number)],
    pub(crate) source_id: Option<SourceId>,
    pub(crate) key: Option<HostKey>,
}

impl AttributeDef {
    /// Whether its base can be held to a bound that later moves.
    pub(crate) fn has_moving_bounds(&self) -> bool {
        let moves =
            |bound: &Option<Formula>| bound.as_ref().is_some_and(|bound| bound.program().is_some());
        self.derived.is_none() && (moves(&self.min) || moves(&self.max))
    }
}

impl Run<'_> {
    /// Runs an operation of several steps on an entity. Until it ends, the entity does not die, and
    /// the bases are clamped from the values given here, so a bound that is low on the way costs nothing.
    pub(crate) fn holding_bases(
        &mut self,
        row: Row,
        bases: impl IntoIterator<Item = (AttributeId, Number)>,
        operation: impl FnOnce(&mut Self),
    ) {
        let outer = self.scratch.wanted.len();
        self.scratch
            .wanted
            .extend(bases.into_iter().map(|(attribute, base)| (row, attribute, base)));
        self.scratch.sheltered.push(row);
        operation(self);
        self.scratch.sheltered.pop();
        self.scratch.wanted.truncate(outer);
    }

    /// Runs a spawn or a restore, once the entity's unclamped bases are stored: thresholds take
    /// their tags but run no actions, and no ratio is kept.
    pub(crate) fn forming(&mut self, row: Row, operation: impl FnOnce(&mut Self)) {
        let view = self.view();
        let bounded = view.rules.attributes.iter().filter(|(_, def)| def.has_moving_bounds());
        let bases: smallvec::SmallVec<[_; 8]> =
            bounded.map(|(id, _)| (id, view.stored(row, id).base)).collect();
        self.state.entities[row].traits.insert(Traits::FORMING);
        self.holding_bases(row, bases, operation);
        self.state.entities[row].traits.remove(Traits::FORMING);
    }

    pub(crate) fn spawn(&mut self, birth: &Birth) -> Row {
        let (rules, now) = (self.rules, self.now());
        let template = &rules.templates[birth.template];
        let row = self.state.entities.create(birth.template);
        self.state.entities.set_key(row, birth.key);
        if let Some(id) = birth.source_id {
            self.state.entities.set_source_id(row, id);
        }
        let change = &mut self.begin(row, Blame::default());
        self.state.attributes.reset(row);
        let defaults = rules.attributes.iter().map(|(attribute, def)| (attribute, def.initial));
        let given = template.attributes.iter().chain(birth.attributes).copied();
        defaults.chain(given).for_each(|(attribute, base)| self.store_base(row, attribute, base));
        for &tag in &template.tags {
            self.state.tags.change(row, tag, |count| count.own += 1);
        }
        template.abilities.iter().for_each(|&ability| self.set_granted(row, ability, true));
        if !template.regen.is_empty() {
            self.state.entities[row].traits.insert(Traits::REGENERATES);
            self.state.regeneration.start(row, template.regen.iter().map(|_| Flow::default()), now);
        }

        let spawned = self.raise(row, Blame::default(), Detail::Spawned {});
        self.because(spawned, |run| {
            run.forming(row, |run| {
                change.touch_all(rules);
                run.finish(change);
                run.apply_template_effects(row);
            });
        });
        row
    }

    pub(super) fn apply_template_effects(&mut self, row: Row) {
        for &effect in &self.rules.templates[self.state.entities[row].template].effects {
            self.apply_own(row, effect);
        }
    }

    /// Retires all that the entity owns, with no action of its own.
    pub(crate) fn despawn(&mut self, row: Row) {
        if let Some(slot) = self.state.casts.of(row) {
            self.abort(slot, CancelReason::CasterDespawned);
        }
        for slot in self.choose(row, |_, _| true) {
            self.state.instances.retire(slot);
            self.raise_removed(slot, RemovalReason::Despawned);
        }
        self.state.tags.clear(row);
        self.state.abilities.clear(row);
        if self.view().has(row, Traits::REGENERATES) {
            self.state.regeneration.stop(row);
        }
        let key = self.state.entities.key(row);
        let despawned = self.raise(row, Blame::default(), Detail::Despawned { key });
        self.state.entities.destroy(row);
        self.because(despawned, |run| run.cancel_casts_at(row, CancelReason::TargetDespawned));
    }
}
