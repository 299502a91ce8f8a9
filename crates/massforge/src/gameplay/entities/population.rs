//! Spawning and despawning.

use smallvec::SmallVec;

use super::settle::Change;
use crate::events::Detail;
use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::{HeldBase, Run};
use crate::handles::{HostKey, Row, SourceId};
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;
use crate::outcome::{CancelReason, RemovalReason};
use crate::rules::EntityFlags;

/// What a new entity starts with. Its IDs have been checked, and its key is free.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Birth<'a> {
    pub(crate) template: TemplateId,
    pub(crate) attributes: &'a [(AttributeId, Number)],
    pub(crate) source_id: Option<SourceId>,
    pub(crate) key: Option<HostKey>,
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
        let outer = self.scratch.held_bases.len();
        let was_holding = self.view().has(row, EntityFlags::HOLDING);
        let held = bases.into_iter().map(|(attribute, base)| HeldBase { row, attribute, base });
        self.scratch.held_bases.extend(held);
        self.state.entities[row].flags.insert(EntityFlags::HOLDING);
        self.sheltering(row, operation);
        self.state.entities[row].flags.set(EntityFlags::HOLDING, was_holding);
        self.scratch.held_bases.truncate(outer);
    }

    /// The one entrance for a spawn, a restore and a load. It gives the entity its bases, of which a
    /// later one wins and any may be out of bounds, and runs an operation that must settle `change`.
    /// Meanwhile thresholds take their tags but run no actions, and no ratio is kept.
    pub(crate) fn form(
        &mut self,
        change: &mut Change,
        bases: impl IntoIterator<Item = (AttributeId, Number)>,
        operation: impl FnOnce(&mut Self, &mut Change),
    ) {
        let (row, rules, view) = (change.row, self.rules, self.view());
        let bounded = &rules.derived.movably_bounded;
        let mut held: SmallVec<[_; 8]> = bounded
            .iter()
            .map(|&attribute| (attribute, view.stored(row, attribute).base))
            .collect();
        for (attribute, base) in bases {
            match bounded.binary_search(&attribute) {
                Ok(at) => held[at].1 = base,
                Err(_) if base == view.stored(row, attribute).base => change.unwrite(attribute),
                Err(_) => change.write(rules, attribute, base),
            }
        }
        change.touch_all(rules);
        self.state.entities[row].flags.insert(EntityFlags::FORMING);
        self.holding_bases(row, held, |run| operation(run, change));
        self.state.entities[row].flags.remove(EntityFlags::FORMING);
        let entities = &mut self.state.entities;
        entities.fields.note_formed(entities[row].extent);
    }

    pub(crate) fn spawn(&mut self, birth: &Birth) -> Row {
        let rules = self.rules;
        let template = &rules.templates[birth.template];
        let row = self.state.entities.create(rules, birth.template);
        self.state.entities.set_key(row, birth.key);
        if let Some(id) = birth.source_id {
            self.state.entities.set_source_id(row, id);
        }
        let change = &mut self.begin(row, Attribution::default());
        for &tag in &template.tags {
            self.state.tags.change(row, tag, &self.state.symbols, |count| count.own += 1);
        }
        template.abilities.iter().for_each(|&ability| self.set_granted(row, ability, true));
        self.start_regeneration(row, self.now());

        let unclamped = rules.derived.movably_bounded.iter();
        let unclamped =
            unclamped.map(|&attribute| (attribute, rules.attributes[attribute].initial));
        let bases = unclamped.chain(template.attributes.iter().chain(birth.attributes).copied());
        let spawned = self.raise(row, Attribution::default(), Detail::Spawned {});
        self.because(spawned, |run| {
            run.form(change, bases, |run, change| {
                run.finish(change);
                run.apply_template_effects(row);
            });
        });
        row
    }

    pub(crate) fn apply_template_effects(&mut self, row: Row) {
        for &effect in &self.rules.templates[self.state.entities[row].template()].effects {
            self.apply_own(row, effect);
        }
    }

    /// Takes away an entity's tags, grants, cooldowns and regeneration, and settles nothing.
    pub(crate) fn clear_holdings(&mut self, row: Row) {
        debug_assert!(self.state.instances.holdings(row).is_empty());
        self.state.tags.clear(row);
        self.state.abilities.clear(row);
        self.stop_regeneration(row);
        self.state.entities[row].flags.remove(EntityFlags::FROM_INSTANCES);
    }

    /// Retires all that the entity owns, with no action of its own.
    pub(crate) fn despawn(&mut self, row: Row) {
        if let Some(slot) = self.state.casts.of(row) {
            self.abort(slot, CancelReason::CasterDespawned);
        }
        while let Some(&oldest) = self.state.instances.holdings(row).first() {
            self.state.instances.retire(self.rules, oldest.slot);
            self.raise_removed(oldest.slot, RemovalReason::Despawned);
        }
        self.clear_holdings(row);
        let key = self.state.entities.key(row);
        let despawned = self.raise(row, Attribution::default(), Detail::Despawned { key });
        self.state.entities.destroy(row);
        self.because(despawned, |run| run.cancel_casts_at(row, CancelReason::TargetDespawned));
    }
}
