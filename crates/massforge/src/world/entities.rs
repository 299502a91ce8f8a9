//! Spawning, despawning and finding entities, and reading their attributes and tags.

use std::ops::RangeInclusive;

use super::World;
use crate::coordinator::Driver;
use crate::gameplay::{Birth, Run};
use crate::handles::{Entity, HostKey, Row, SourceId, Who};
use crate::ids::{AttributeId, Tag, TemplateId};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Definitions, EntityFlags};
use crate::save::Command;
use crate::spawn::Spawn;
use crate::view::View;

impl Spawn {
    /// With these rules' IDs. One that they lack is left for the check to refuse.
    #[inline]
    fn followed(mut self, rules: &Definitions) -> Self {
        self.template = rules.templates.follow(self.template).unwrap_or(self.template);
        for (attribute, _) in &mut self.attributes {
            *attribute = rules.attributes.follow(*attribute).unwrap_or(*attribute);
        }
        self
    }

    fn check(&self, view: View, count: usize) -> Result<Birth<'_>, Refusal> {
        let Self { template, ref attributes, source_id, key } = *self;
        let entities = &view.state.entities;
        view.rules.templates.get(template).ok_or(Refusal::UnknownId)?;
        attributes.iter().try_for_each(|&(attribute, _)| view.rules.check_writable(attribute))?;
        view.state.check_room_for(view.rules, template, count)?;
        if key.is_some_and(|key| count > 1 || entities.with_key(key).is_some()) {
            return Err(Refusal::KeyTaken);
        }
        Ok(Birth { template, attributes, source_id, key })
    }

    fn run(&self, run: &mut Run) -> Result<Entity, Refusal> {
        let row = run.spawn(&self.check(run.view(), 1)?);
        Ok(run.view().entity(row))
    }
}

impl World {
    /// Spawns an entity and applies its template's effects.
    ///
    /// # Errors
    /// [`Refusal::KeyTaken`], [`Refusal::EntityLimit`], [`Refusal::OutOfMemory`], or [`Refusal::NotWritable`] for a value given
    /// to a derived attribute.
    pub fn spawn(&mut self, spawn: impl Into<Spawn>) -> Result<Entity, Refusal> {
        let spawn = spawn.into().followed(&self.rules.0);
        self.enter(|| Command::Spawn(spawn.clone())).run(|world| world.call(|run| spawn.run(run)))
    }

    /// Spawns `count` entities alike, as that many calls of [`spawn`](Self::spawn) would.
    ///
    /// # Errors
    /// As for `spawn`, with none spawned; a batch of several cannot have a key. If the listener uses
    /// up the room or the chain's limits meanwhile, the batch is only shorter.
    pub fn spawn_batch(
        &mut self,
        spawn: impl Into<Spawn>,
        count: usize,
    ) -> Result<Vec<Entity>, Refusal> {
        let spawn = spawn.into().followed(&self.rules.0);
        self.enter(|| Command::SpawnBatch(spawn.clone(), count)).run(|world| {
            world.call(|run| spawn.check(run.view(), count).map(drop))?;
            let mut entities = Vec::with_capacity(count);
            entities
                .extend((0..count).map_while(|_| world.continue_call(|run| spawn.run(run)).ok()));
            Ok(entities)
        })
    }

    /// Retires the entity and all that it owns, with no gameplay action. Its handle is stale for ever.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.despawn(orc)?;
    /// let next = world.spawn(rules.template("orc")?)?;
    /// assert!(next.index() == orc.index() && !world.exists(orc));
    /// assert_eq!(world.despawn(orc), Err(Refusal::Stale));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::Stale`] if it is gone already.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Refusal> {
        self.enter(|| Command::Despawn(entity)).run(|world| {
            let row = world.view().row(entity).ok_or(Refusal::Stale)?;
            world.cause(|run| run.despawn(row));
            Ok(())
        })
    }

    /// How many entities exist, alive or dead.
    pub fn entity_count(&self) -> usize {
        self.state.entities.count
    }

    /// The most entities that may exist at once: 2²⁴, and fewer under rules with over 32 attributes.
    pub fn entity_limit(&self) -> usize {
        self.rules.0.entity_limit()
    }

    /// Every entity, in index order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.state.entities.rows().map(|row| self.view().entity(row))
    }

    /// This world's handle for an [`index`](Entity::index) and a [`serial`](Entity::serial), which
    /// unlike a handle stay the same through a save. It may be stale, and the serial 0 gives `None`.
    pub fn handle(&self, index: u32, serial: u32) -> Option<Entity> {
        Who { row: Row(index), serial }.in_world(self.state.world)
    }

    /// Whether the entity is in this world, alive or dead.
    pub fn exists(&self, entity: Entity) -> bool {
        self.as_view().exists(entity)
    }

    /// Whether the entity exists and is not dead.
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.as_view().is_alive(entity)
    }

    /// The template that the entity was spawned from.
    pub fn template(&self, entity: Entity) -> Option<TemplateId> {
        self.as_view().template(entity)
    }

    /// The stable identity that the entity was spawned with, if any.
    pub fn source_id(&self, entity: Entity) -> Option<SourceId> {
        self.as_view().source_id(entity)
    }

    /// Gives the entity a host key, or takes its key away.
    ///
    /// # Errors
    /// [`Refusal::Stale`], or [`Refusal::KeyTaken`] if another entity has the key.
    pub fn set_key(
        &mut self,
        entity: Entity,
        key: impl Into<Option<HostKey>>,
    ) -> Result<(), Refusal> {
        let key = key.into();
        self.enter(|| Command::SetKey(entity, key)).run(|world| {
            let row = world.view().row(entity).ok_or(Refusal::Stale)?;
            if key
                .and_then(|key| world.state.entities.with_key(key))
                .is_some_and(|other| other != row)
            {
                return Err(Refusal::KeyTaken);
            }
            world.state_mut().entities.set_key(row, key);
            world.state_mut().changes.watched.touch(row);
            Ok(())
        })
    }

    /// The host's key for the entity, if it has one.
    ///
    /// So that an event can still tell whom it was about, a despawned entity's key is known until its
    /// events have been drained and time is moved again.
    #[inline]
    pub fn key_of(&self, entity: Entity) -> Option<HostKey> {
        let departed = || self.events.departed_key(entity).filter(|_| !self.exists(entity));
        self.as_view().key_of(entity).or_else(departed)
    }

    /// Who summoned the entity, for as long as both exist.
    pub fn summoner(&self, entity: Entity) -> Option<Entity> {
        self.as_view().summoner(entity)
    }

    /// The entity's living summons, oldest first.
    pub fn summons(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.as_view().summons(entity)
    }

    /// Whether the entity is a summon that ends with an instance, or has been dismissed.
    pub fn is_linked(&self, entity: Entity) -> bool {
        let view = self.view();
        view.row(entity).is_some_and(|row| {
            view.state.links.tether(row).is_some() || view.has(row, EntityFlags::DISMISSED)
        })
    }

    /// The entity that has the host's key.
    #[inline]
    pub fn entity_with_key(&self, key: HostKey) -> Option<Entity> {
        self.as_view().entity_with_key(key)
    }

    /// An attribute's current value, or `None` for a stale handle.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let power = rules.attribute("power")?;
    /// world.perform(&Action::apply(rules.effect("might")?).on(mage))?;
    /// assert_eq!((world.base(mage, power), world.attribute(mage, power)), (Some(10.into()), Some(15.into())));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn attribute(&self, entity: Entity, attribute: AttributeId) -> Option<Number> {
        self.as_view().attribute(entity, attribute)
    }

    /// One attribute's current value for each of many entities, with no allocation.
    pub fn attribute_batch(
        &self,
        entities: &[Entity],
        attribute: AttributeId,
    ) -> impl ExactSizeIterator<Item = Option<Number>> {
        entities.iter().map(move |&entity| self.attribute(entity, attribute))
    }

    /// An attribute's base value, before modifiers, or `None` for a stale handle.
    pub fn base(&self, entity: Entity, attribute: AttributeId) -> Option<Number> {
        let (row, attribute) = self.view().attribute_of(entity, attribute)?;
        Some(self.view().values(row, attribute).base)
    }

    /// An attribute's bounds, where a missing one is [`Number::MIN`] or [`Number::MAX`]. `None` for a
    /// stale handle.
    #[inline]
    pub fn bounds(&self, entity: Entity, attribute: AttributeId) -> Option<RangeInclusive<Number>> {
        let (row, attribute) = self.view().attribute_of(entity, attribute)?;
        let bounds = self.view().bounds(row, attribute);
        Some(bounds.min..=bounds.max)
    }

    /// Starts loading what uses by these entities, and on them, will read. In a crowd, a few dozen at a
    /// time make those uses much faster.
    pub fn prefetch(&self, entities: &[Entity]) {
        self.state.prefetch_parties(entities.iter().map(|entity| entity.who));
    }

    /// Whether regeneration is changing the attribute, or one that it is computed from, right now.
    /// Such changes raise no event, so a display of it must be read every frame while this holds.
    pub fn is_regenerating(&self, entity: Entity, attribute: AttributeId) -> bool {
        let view = self.view();
        view.attribute_of(entity, attribute).is_some_and(|(row, attribute)| {
            view.has(row, EntityFlags::REGENERATES) && view.drifts(row, attribute)
        })
    }

    /// Whether [`is_regenerating`](Self::is_regenerating) can ever hold for this entity and attribute.
    /// A rate may start with no event, so a display has to watch each entity for which this does.
    pub fn can_regenerate(&self, entity: Entity, attribute: AttributeId) -> bool {
        let view = self.view();
        view.attribute_of(entity, attribute).is_some_and(|(row, attribute)| {
            view.has(row, EntityFlags::REGENERATES)
                && view.flows_into(row, attribute).next().is_some()
        })
    }

    /// The count of a tag and of all those under it.
    pub fn tag_count(&self, entity: Entity, tag: Tag) -> u32 {
        self.as_view().tag_count(entity, tag)
    }

    /// Whether the entity has the tag or one under it.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::apply(poison).on(orc))?;
    /// assert!(world.has_tag(orc, rules.tag("state.poisoned")?) && world.has_tag(orc, rules.tag("state")?));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn has_tag(&self, entity: Entity, tag: Tag) -> bool {
        self.tag_count(entity, tag) > 0
    }
}
