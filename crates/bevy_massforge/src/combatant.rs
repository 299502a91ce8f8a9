//! The component that gives a Bevy entity a counterpart in the engine, and the hooks that pair them.

use std::borrow::Cow;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::world::DeferredWorld;
use massforge::{Number, Rules, SourceId, Spawn};

use crate::calls::Name;
use crate::error::GameplayError;
use crate::gameplay::{Gameplay, key_for};
use crate::publish::Outbox;
use crate::world::{GameplayWorld, when_loaded};
use crate::{areas, mirror, publish};

/// Gives an entity the attributes, tags, abilities and effects of a template.
///
/// Removing it, or despawning the entity, ends all of those. Inserting another starts afresh. When
/// the engine despawns a combatant, as `on_death = "despawn"` does, the Bevy entity goes too.
#[derive(Component, Clone, Debug)]
#[component(immutable, on_insert = on_insert, on_discard = on_discard)]
#[must_use]
pub struct Combatant {
    template: Name,
    attributes: Vec<(Name, Number)>,
    source_id: Option<SourceId>,
}

impl Combatant {
    /// The template as it is. If the rules lack it, an error is logged, and the entity waits for rules that have it.
    pub fn new(template: impl Into<Cow<'static, str>>) -> Self {
        Self { template: template.into(), attributes: Vec::new(), source_id: None }
    }

    /// Starts with this base value.
    pub fn with(
        mut self,
        attribute: impl Into<Cow<'static, str>>,
        base: impl Into<Number>,
    ) -> Self {
        self.attributes.push((attribute.into(), base.into()));
        self
    }

    /// Gives it a stable identity, which the effects that it applies keep and save.
    pub fn source_id(mut self, id: SourceId) -> Self {
        self.source_id = Some(id);
        self
    }

    fn resolve(&self, rules: &Rules) -> Result<Spawn, GameplayError> {
        let spawn = Spawn::new(rules.template(&self.template)?);
        let spawn = self.source_id.into_iter().fold(spawn, Spawn::source_id);
        self.attributes
            .iter()
            .try_fold(spawn, |spawn, (name, base)| Ok(spawn.with(rules.attribute(name)?, *base)))
    }
}

// The hooks go through commands, since a template's effects may need the whole world for an area.
fn on_insert(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut gameplay) = world.get_resource_mut::<Gameplay>() {
        gameplay.unpaired.insert(entity);
    }
    world.commands().queue(when_loaded(move |world| pair(world, entity)));
}

fn on_discard(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(when_loaded(move |world| unpair(world, entity)));
}

/// Gives a combatant its counterpart, unless a save has.
fn pair(world: &mut World, entity: Entity) {
    let gameplay = world.resource::<Gameplay>();
    let single = world.get::<Combatant>(entity).filter(|_| gameplay.handle(entity).is_err());
    if let Some(spawn) = single.map(|combatant| combatant.resolve(gameplay.rules()))
        && let Err(error) = spawn.and_then(|spawn| {
            Ok(areas::answering(world, |engine| engine.spawn(spawn.key(key_for(entity))))?)
        })
    {
        return log::error!("entity {entity} did not become a combatant: {error}");
    }
    world.resource_mut::<Gameplay>().unpaired.remove(&entity);
    mirror::start(world, entity);
    publish::publish(world);
}

/// Tries again those that the former rules had no template for.
pub(crate) fn pair_the_rest(world: &mut World) {
    let mut rest: Vec<_> = world.resource::<Gameplay>().unpaired.iter().copied().collect();
    rest.sort_unstable();
    rest.into_iter().for_each(|entity| pair(world, entity));
}

fn unpair(world: &mut World, entity: Entity) {
    if world.get::<Combatant>(entity).is_none() {
        world.resource_mut::<Gameplay>().unpaired.remove(&entity);
    }
    let Ok(handle) = world.resource::<Gameplay>().handle(entity) else { return };
    world.resource_mut::<Outbox>().depart(handle, entity);
    // Without its key, the despawn does not come back to a Bevy entity that may be meant to live on.
    world
        .with_engine(|engine| engine.set_key(handle, None).and_then(|()| engine.despawn(handle)))
        .expect("the handle was just looked up");
}

/// Every entity that has the component. It is a scan, for the rare times when all may have changed.
pub(crate) fn all(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, (With<Combatant>, Allow<Disabled>)>().iter(world).collect()
}

/// Despawns those that have lost their counterparts. An observer may have given one a new start.
pub(crate) fn despawn_bereft(world: &mut World, entities: Vec<Entity>) {
    for entity in entities {
        let gameplay = world.resource::<Gameplay>();
        let bereft = gameplay.handle(entity).is_err() && !gameplay.unpaired.contains(&entity);
        if bereft && world.get::<Combatant>(entity).is_some() {
            world.despawn(entity);
        }
    }
}

/// Brings every combatant into line with an engine that has changed with no events to tell how.
pub(crate) fn reconcile(world: &mut World) {
    mirror::start_all(world);
    let combatants = all(world);
    despawn_bereft(world, combatants);
}
