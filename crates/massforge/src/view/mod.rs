//! Reading the state as of now. Nothing here changes anything.

mod attributes;
mod payloads;
mod regeneration;
mod timing;

pub(crate) use attributes::{Contributions, LabelSet, Projection, shape};

use crate::formula::{Formula, Query, Subject};
use crate::handles::{Entity, Row, Who};
use crate::ids::{AbilityId, AttributeId, Label, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Definitions, EffectDef, EntityFlags, TemplateDef, Topic, check_inputs};
use crate::state::{Cells, Credit, Instance, InstanceSlot, State, UseRequest};
use crate::time::Time;

#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub(crate) rules: &'a Definitions,
    pub(crate) state: &'a State,
}

/// Entities and their tags.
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

    /// Whether the entity has any of the flags.
    #[inline]
    pub(crate) fn has(self, row: Row, flags: EntityFlags) -> bool {
        self.state.entities.has(row, flags)
    }

    #[inline(always)]
    pub(crate) fn cells(self, row: Row) -> Cells<'a> {
        self.state.entities.cells(row)
    }

    #[inline]
    pub(crate) fn existing(self, who: Who) -> Result<Row, Refusal> {
        self.state.entities.find(who).ok_or(Refusal::Stale)
    }

    #[inline(always)]
    pub(crate) fn living(self, who: Who) -> Result<Row, Refusal> {
        let header = self.state.entities.header(who);
        if header.is_some_and(|header| !header.flags.contains(EntityFlags::DEAD)) {
            return Ok(who.row);
        }
        Err(if header.is_some() { Refusal::Dead } else { Refusal::Stale })
    }

    #[inline]
    pub(crate) fn template(self, row: Row) -> &'a TemplateDef {
        &self.rules.templates[self.state.entities[row].template()]
    }

    #[inline]
    pub(crate) fn tag_count(self, row: Row, tag: Tag) -> u32 {
        self.state.tags.count(row, tag, &self.state.symbols)
    }

    #[inline]
    pub(crate) fn has_any_tag(self, row: Row, tags: &[Tag]) -> bool {
        tags.iter().any(|&tag| self.tag_count(row, tag) > 0)
    }

    /// Whether the entity has all of `requires` and none of `blocked_by`.
    #[inline]
    pub(crate) fn meets(self, row: Row, requires: &[Tag], blocked_by: &[Tag]) -> bool {
        requires.iter().all(|&tag| self.tag_count(row, tag) > 0)
            && !self.has_any_tag(row, blocked_by)
    }

    /// Whether any of `labels` is one of `wanted` or lies under one.
    #[inline]
    pub(crate) fn any_label(self, labels: &[Label], wanted: &[Label]) -> bool {
        let symbols = &self.state.symbols;
        labels.iter().any(|label| wanted.iter().any(|parent| symbols.is_under(label.0, parent.0)))
    }
}

/// Instances and abilities.
impl<'a> View<'a> {
    /// An entity's instances with their definitions, oldest first.
    pub(crate) fn instances(
        self,
        row: Row,
    ) -> impl Iterator<Item = (InstanceSlot, &'a Instance, &'a EffectDef)> + Clone {
        let (all, effects) = (self.state.instances.of(row), &self.rules.effects);
        all.map(|(slot, instance)| (slot, instance, &effects[instance.effect]))
    }

    /// The instances that are not suspended, among those on a topic whose effects are `wanted`.
    #[inline]
    pub(crate) fn working(
        self,
        row: Row,
        topic: Topic,
        wanted: impl Fn(&EffectDef) -> bool,
    ) -> impl Iterator<Item = InstanceSlot> {
        let (instances, effects) = (&self.state.instances, &self.rules.effects);
        let all =
            instances.about(row, topic).iter().filter(move |held| wanted(&effects[held.effect]));
        all.map(|held| held.slot).filter(|&slot| instances[slot].is_on())
    }

    /// What an instance's shield has left, if its effect has one.
    pub(crate) fn shield_of(self, slot: InstanceSlot) -> Option<Number> {
        let (instances, effect) = (&self.state.instances, self.state.instances[slot].effect);
        let left = || instances.value(slot, self.rules.effect_plan(effect).shield);
        self.rules.effects[effect].shield.is_some().then(left)
    }

    pub(crate) fn shield(self, row: Row) -> Number {
        let shields = self.working(row, Topic::Shield, |def| def.shield.is_some());
        shields.filter_map(|slot| self.shield_of(slot)).sum()
    }

    #[inline]
    pub(crate) fn is_granted(self, row: Row, ability: AbilityId) -> bool {
        let grants = |def: &EffectDef| def.abilities.contains(&ability);
        self.state.abilities.stored(row, ability).is_some_and(|state| state.granted)
            || self.working(row, Topic::Grant(ability), grants).next().is_some()
    }

    /// A whole number from 1 to `most`, which a standing formula may lower.
    #[inline]
    pub(crate) fn standing_count(self, row: Row, formula: Option<&Formula>, most: u32) -> u32 {
        let count = |formula| self.evaluation().of(formula, &self.standing(row)).to_count();
        formula.map_or(most, |formula| count(formula).clamp(1, most))
    }

    #[inline]
    pub(crate) fn stack_limit(self, row: Row, def: &EffectDef) -> u32 {
        self.standing_count(row, def.stacking.limit_formula.as_ref(), def.stacking.limit)
    }

    /// An entity's living summons, oldest first.
    pub(crate) fn summons(self, row: Row) -> impl Iterator<Item = Row> {
        self.state.links.summons(row).filter(move |&summon| !self.has(summon, EntityFlags::DEAD))
    }

    /// Answers a formula's question about an entity that exists. `credit` says who a second party is.
    pub(crate) fn query(
        self,
        row: Row,
        query: Query,
        credit: impl Fn(Subject) -> Credit,
    ) -> Number {
        let instances = &self.state.instances;
        let from = |effect, source| instances.applied_by(row, effect, credit(source));
        let casting = |wanted: &dyn Fn(AbilityId) -> bool| {
            let cast = self.cast_of(row).filter(|cast| wanted(cast.ability));
            cast.map_or(Number::ZERO, |cast| self.phase_left(cast).as_secs_number())
        };
        match query {
            Query::Base(attribute) => self.values(row, attribute).base,
            Query::Tag(tag) => self.tag_count(row, tag).into(),
            Query::Stacks(effect) => instances.total_stacks(row, effect).into(),
            Query::Instances(effect) => instances.count(row, effect).into(),
            Query::Remaining(effect) => self.remaining(instances.of_effect(row, effect)),
            Query::StacksFrom(effect, source) => {
                from(effect, source).map(|slot| Number::from(instances[slot].stacks())).sum()
            }
            Query::InstancesFrom(effect, source) => (from(effect, source).count() as u32).into(),
            Query::RemainingFrom(effect, source) => self.remaining(from(effect, source)),
            Query::Shield => self.shield(row),
            Query::Cooldown(id) => self
                .ability(row, id)
                .cooldown
                .left_at(self.cooldown_reading(row, id))
                .as_secs_number(),
            Query::GroupCooldown(id) => {
                self.group(row, id).left_at(self.group_reading(row, id)).as_secs_number()
            }
            Query::Charges(ability) => self.charges(row, ability).into(),
            Query::Casting => casting(&|_| true),
            Query::CastingLabelled(label) => {
                casting(&|ability| self.any_label(&self.rules.abilities[ability].labels, &[label]))
            }
            Query::CastElapsed => self.cast_elapsed(row).as_secs_number(),
            Query::Channelling => self.channelling(row).as_secs_number(),
            Query::Summons(template) => {
                let is_of = |&summon: &Row| self.state.entities[summon].template() == template;
                (self.summons(row).filter(is_of).count() as u32).into()
            }
            Query::Same(other) => (credit(other).who == self.state.entities.who(row)).into(),
            Query::Alive => (!self.has(row, EntityFlags::DEAD)).into(),
            Query::Exists => Number::ONE,
        }
    }
}

/// Checks on what a host passes in, after which gameplay may index by any ID in it.
impl View<'_> {
    #[inline]
    pub(crate) fn check_formula(self, formula: &Formula) -> Result<(), Refusal> {
        if formula.suits(self.rules) { Ok(()) } else { Err(Refusal::UnknownId) }
    }

    pub(crate) fn follow_formula(self, formula: &Formula) -> Result<Formula, Refusal> {
        formula.followed(self.rules, &self.state.symbols).ok_or(Refusal::UnknownId)
    }

    /// The row of a host's entity, and these rules' ID for its attribute.
    #[inline]
    pub(crate) fn attribute_of(
        self,
        entity: Entity,
        attribute: AttributeId,
    ) -> Option<(Row, AttributeId)> {
        self.row(entity).zip(self.rules.attributes.follow(attribute))
    }

    #[inline]
    pub(crate) fn check_use(self, request: &UseRequest) -> Result<(), Refusal> {
        let def = self.rules.abilities.get(request.ability).ok_or(Refusal::UnknownId)?;
        request.inputs.iter().try_for_each(|(_, formula)| self.check_formula(formula))?;
        check_inputs(&def.inputs, &request.inputs)
    }
}
