//! Reading the state as of now. Nothing here changes anything.

mod attributes;
mod checks;
mod modifiers;
mod regeneration;

pub(crate) use attributes::{Bounds, Projection, Standing};
pub(crate) use modifiers::shape;

use crate::formula::Query;
use crate::handles::{Entity, Row, Who};
use crate::ids::{AbilityId, EffectId, Label, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Definitions, EffectDef, TemplateDef};
use crate::state::{Instance, InstanceSlot, Layout, State, Traits};
use crate::time::Time;

#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub(crate) rules: &'a Definitions,
    pub(crate) state: &'a State,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn now(self) -> Time {
        self.state.clock.now
    }

    /// A handle as this world refers to it.
    #[inline]
    pub(crate) fn who(self, entity: Option<Entity>) -> Who {
        match entity {
            None => Who::NOBODY,
            Some(entity) if entity.world == self.state.world => entity.who,
            Some(_) => Who::STRANGER,
        }
    }

    #[inline]
    pub(crate) fn row(self, entity: Entity) -> Option<Row> {
        self.state.entities.find(self.who(Some(entity)))
    }

    pub(crate) fn entity(self, row: Row) -> Entity {
        Entity { who: self.state.entities.who(row), world: self.state.world }
    }

    #[inline]
    pub(crate) fn has(self, row: Row, traits: Traits) -> bool {
        self.state.entities.has(row, traits)
    }

    #[inline]
    pub(crate) fn living(self, who: Who) -> Result<Row, Refusal> {
        let row = self.state.entities.find(who).ok_or(Refusal::Stale)?;
        if self.has(row, Traits::DEAD) { Err(Refusal::Dead) } else { Ok(row) }
    }

    pub(crate) fn template(self, row: Row) -> &'a TemplateDef {
        &self.rules.templates[self.state.entities[row].template]
    }

    pub(crate) fn tag_count(self, row: Row, tag: Tag) -> u32 {
        self.state.tags.count(row, tag, &self.state.symbols)
    }

    pub(crate) fn has_any_tag(self, row: Row, tags: &[Tag]) -> bool {
        tags.iter().any(|&tag| self.tag_count(row, tag) > 0)
    }

    /// Whether the entity has all of `requires` and none of `blocked_by`.
    pub(crate) fn meets(self, row: Row, requires: &[Tag], blocked_by: &[Tag]) -> bool {
        requires.iter().all(|&tag| self.tag_count(row, tag) > 0)
            && !self.has_any_tag(row, blocked_by)
    }

    /// Whether any of `labels` is one of `wanted` or lies under one.
    pub(crate) fn any_label(self, labels: &[Label], wanted: &[Label]) -> bool {
        let symbols = &self.state.symbols;
        labels.iter().any(|label| wanted.iter().any(|parent| symbols.is_under(label.0, parent.0)))
    }

    /// An entity's instances with their definitions, oldest first.
    pub(crate) fn instances(
        self,
        row: Row,
    ) -> impl Iterator<Item = (InstanceSlot, &'a Instance, &'a EffectDef)> + Clone {
        let effects = &self.rules.effects;
        self.state
            .instances
            .of(row)
            .map(|(slot, instance)| (slot, instance, &effects[instance.effect]))
    }

    /// The same, without the suspended ones.
    pub(crate) fn working(self, row: Row) -> impl Iterator<Item = (InstanceSlot, &'a EffectDef)> {
        self.instances(row)
            .filter(|(_, instance, _)| instance.is_on())
            .map(|(slot, _, def)| (slot, def))
    }

    fn instances_of(
        self,
        row: Row,
        effect: EffectId,
    ) -> impl Iterator<Item = (InstanceSlot, &'a Instance)> {
        self.state.instances.of(row).filter(move |(_, instance)| instance.effect == effect)
    }

    pub(crate) fn stacks(self, row: Row, effect: EffectId) -> u32 {
        self.instances_of(row, effect)
            .fold(0, |sum, (_, instance)| instance.stacks.saturating_add(sum))
    }

    /// `None` if the instance is infinite.
    pub(crate) fn time_left(self, slot: InstanceSlot) -> Option<Time> {
        let end = self.state.instances.end(slot);
        (end != Time::NEVER).then(|| end.left_at(self.now()))
    }

    pub(crate) fn shield_of(self, slot: InstanceSlot, def: &EffectDef) -> Option<Number> {
        def.shield.as_ref().map(|_| self.state.instances.values(slot)[Layout::of(def).shield])
    }

    pub(crate) fn shield(self, row: Row) -> Number {
        self.working(row).filter_map(|(slot, def)| self.shield_of(slot, def)).sum()
    }

    pub(crate) fn is_granted(self, row: Row, ability: AbilityId) -> bool {
        self.state.abilities.get(row, ability, self.now()).granted
            || self.working(row).any(|(_, def)| def.abilities.contains(&ability))
    }

    pub(crate) fn charges(self, row: Row, ability: AbilityId) -> u32 {
        let full =
            self.rules.abilities[ability].charges.as_ref().map_or(0, |charges| charges.count);
        full.saturating_sub(self.state.abilities.get(row, ability, self.now()).spent)
    }

    /// Answers a formula's question about an entity that exists.
    pub(crate) fn query(self, row: Row, query: Query) -> Number {
        let (state, now) = (self.state, self.now());
        let seconds_to = |deadline: Time| deadline.left_at(now).as_secs_number();
        match query {
            Query::Base(attribute) => self.values(row, attribute).base,
            Query::Tag(tag) => self.tag_count(row, tag).into(),
            Query::Stacks(effect) => self.stacks(row, effect).into(),
            Query::Instances(effect) => (self.instances_of(row, effect).count() as u32).into(),
            Query::Remaining(effect) => {
                match self
                    .instances_of(row, effect)
                    .map(|(slot, _)| state.instances.end(slot))
                    .max()
                {
                    Some(Time::NEVER) => -Number::ONE,
                    end => end.map_or(Number::ZERO, seconds_to),
                }
            }
            Query::Shield => self.shield(row),
            Query::Cooldown(id) => seconds_to(state.abilities.get(row, id, now).cooldown.ends),
            Query::GroupCooldown(group) => seconds_to(state.abilities.group(row, group, now).ends),
            Query::Charges(ability) => self.charges(row, ability).into(),
            Query::Casting => state
                .casts
                .of(row)
                .map_or(Number::ZERO, |slot| seconds_to(state.casts[slot].phase_ends())),
            Query::Alive => (!self.has(row, Traits::DEAD)).into(),
            Query::Exists => Number::ONE,
        }
    }
}
