//! Spawning, summoning and despawning.

use smallvec::SmallVec;

use super::settle::Change;
use crate::events::Detail;
use crate::formula::Formula;
use crate::gameplay::effects::admission::Manner;
use crate::gameplay::execution::frame::{Attribution, Frame};
use crate::gameplay::execution::run::{HeldBase, Run};
use crate::handles::{Entity, HostKey, Row, SourceId};
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;
use crate::outcome::{CancelReason, Refusal, RemovalReason};
use crate::rules::{EntityFlags, Link};
use crate::state::{Aspects, InstanceSlots, Links};
use crate::view::View;

/// What a new entity starts with. Its IDs have been checked, and its key is free.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Birth<'a> {
    pub(crate) template: TemplateId,
    pub(crate) attributes: &'a [(AttributeId, Number)],
    pub(crate) source_id: Option<SourceId>,
    pub(crate) key: Option<HostKey>,
}

/// A `summon` action.
pub(crate) struct Summons<'a> {
    pub(crate) template: TemplateId,
    pub(crate) count: &'a Formula,
    pub(crate) attributes: &'a [(AttributeId, Formula)],
    pub(crate) link: Option<Link>,
}

impl Run<'_> {
    /// The one entrance for a spawn, a restore and a load. It gives the entity its bases, of which a
    /// later one wins and any may be out of bounds, and runs an operation that must settle `change`.
    ///
    /// Meanwhile the entity does not die, thresholds take their tags but run no actions, and the bases are
    /// clamped from the values given here, so that a bound which is low on the way costs nothing.
    pub(crate) fn form(
        &mut self,
        change: &mut Change,
        bases: impl IntoIterator<Item = (AttributeId, Number)>,
        operation: impl FnOnce(&mut Self, &mut Change),
    ) {
        let (row, rules, view) =
            (change.row, self.rules, View { rules: self.rules, state: self.state });
        let bounded = &rules.derived.movably_bounded;
        let outer = self.scratch.held_bases.len();
        let stored =
            |&attribute| HeldBase { row, attribute, base: view.stored(row, attribute).base };
        self.scratch.held_bases.extend(bounded.iter().map(stored));
        for (attribute, base) in bases {
            match bounded.binary_search_by_key(&attribute.index(), |id| id.index()) {
                Ok(at) => self.scratch.held_bases[outer + at].base = base,
                Err(_) if base == view.stored(row, attribute).base => change.unwrite(attribute),
                Err(_) => change.write(rules, attribute, base),
            }
        }
        change.touch_all(rules);
        self.state.entities[row].flags.insert(EntityFlags::FORMING);
        self.sheltering(row, |run| operation(run, change));
        self.state.entities[row].flags.remove(EntityFlags::FORMING);
        self.scratch.held_bases.truncate(outer);
        let entities = &mut self.state.entities;
        entities.fields.note_formed(entities[row].extent);
    }

    pub(crate) fn spawn(&mut self, birth: &Birth) -> Row {
        self.spawn_with(birth, Attribution::default(), |_, _| {})
    }

    /// `link` runs before any of the template's effects is applied.
    fn spawn_with(
        &mut self,
        birth: &Birth,
        attribution: Attribution,
        link: impl FnOnce(&mut Links, Row),
    ) -> Row {
        let rules = self.rules;
        let template = &rules.templates[birth.template];
        let row = self.state.entities.create(rules, birth.template);
        self.state.entities.set_key(row, birth.key);
        if let Some(id) = birth.source_id {
            self.state.entities.set_source_id(row, id);
        }
        link(&mut self.state.links, row);
        self.start_clocks(row);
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
        let spawned = self.raise(row, attribution, Detail::Spawned { template: birth.template });
        self.because(spawned, |run| {
            run.form(change, bases, |run, change| {
                run.finish(change);
                run.apply_template_effects(row);
            });
        });
        row
    }

    /// Applies those of the template's effects that the entity has no instance of.
    pub(crate) fn apply_template_effects(&mut self, row: Row) {
        let older = self.state.instances.last_number;
        for &effect in &self.rules.templates[self.state.entities[row].template()].effects {
            let instances = &self.state.instances;
            if instances
                .of_effect(row, effect)
                .next()
                .is_none_or(|slot| instances[slot].number > older)
            {
                self.apply_own(row, effect, Manner::Innate, None);
            }
        }
    }

    /// Spawns entities for whoever is credited. The first is paid for as the action itself.
    pub(crate) fn summon(
        &mut self,
        summons: &Summons,
        frame: &Frame,
        by: Attribution,
    ) -> Result<(), Refusal> {
        let Summons { template, count, attributes, link } = *summons;
        let summoner = self.view().existing(by.by)?;
        let parent = link.map(|link| self.view().parent_for(link, frame, by.by)).transpose()?;
        for index in 0..self.eval_count(count, frame) {
            if index > 0 && !self.spend_action(frame.owner()) {
                break;
            }
            if parent.is_some_and(|parent| self.state.instances[parent].is_retired()) {
                return Err(Refusal::Blocked);
            }
            self.state.check_room_for(self.rules, template, 1)?;
            let attributes = attributes.iter().map(|(id, value)| (*id, self.eval(value, frame)));
            let attributes: SmallVec<[_; 4]> = attributes.collect();
            let birth = Birth { template, attributes: &attributes, source_id: None, key: None };
            let summon = self.spawn_with(&birth, by, |links, summon| {
                links.set_summoner(summon, summoner);
                parent.into_iter().for_each(|parent| links.set_tether(summon, parent));
            });
            self.mark_summoner(summon);
            self.keep_draws();
            self.check_deaths();
        }
        Ok(())
    }

    /// Notes that the entity has come, died or gone, among its summoner's summons.
    #[inline]
    pub(crate) fn mark_summoner(&mut self, summon: Row) {
        if let Some(summoner) = self.state.links.summoner(summon) {
            self.state.mark(summoner, Aspects::STATUS);
        }
    }

    /// Has the next death handling despawn an entity, with no death.
    pub(crate) fn dismiss(&mut self, row: Row) {
        if !self.view().has(row, EntityFlags::DISMISSED) {
            self.state.entities[row].flags.insert(EntityFlags::DISMISSED);
            self.state.requests.deaths.push_back(self.state.entities.who(row));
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
        let (instances, mut parents) = (&self.state.instances, InstanceSlots::new());
        for slot in InstanceSlots::from_iter(instances.holdings(row).iter().map(|held| held.slot)) {
            let parent = self.state.links.parent(slot);
            let is_orphan = parent.is_some_and(|parent| self.state.instances[parent].is_retired());
            self.discard(slot);
            self.raise_removed(
                slot,
                if is_orphan { RemovalReason::Unlinked } else { RemovalReason::Despawned },
            );
            parents.extend(Some(slot).filter(|&slot| self.state.links.is_parent(slot)));
        }
        let dependents = self.release_dependents(row);
        self.clear_holdings(row);
        self.mark_summoner(row);
        self.state.links.forget(row);
        let (who, key) = (self.state.entities.who(row), self.state.entities.key(row));
        let despawned = self.raise(row, Attribution::default(), Detail::Despawned { key });
        if let Some(key) = key {
            self.events.remember_key(Entity { who, world: self.state.world }, key);
        }
        self.state.entities.destroy(row);

        let aimed = self.view().casts_at(row);
        self.because(despawned, |run| {
            let aftermath = run.settle_released(&dependents);
            run.follow_up_all(&aftermath);
            run.cancel_all(aimed, CancelReason::TargetDespawned);
            parents.into_iter().for_each(|parent| run.end_children(parent, Attribution::default()));
            for slot in dependents {
                let instance = &run.state.instances[slot];
                if run.rules.effects[instance.effect].ends_with_source && instance.source() == who {
                    run.remove(slot, RemovalReason::Unlinked, Attribution::default());
                }
            }
        });
    }
}
