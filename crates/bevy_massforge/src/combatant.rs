//! The component that gives a Bevy entity a counterpart in the engine, and what keeps the two paired.

use std::borrow::Cow;
use std::mem;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use massforge::{Number, Rules, SourceId, Spawn, TemplateId};

use crate::calls::{GameplayError, Name, handle_in, key_for};
use crate::events::Summoned;
use crate::gameplay::{Gameplay, can_play, when_loaded};
use crate::publish::{self, Outbox, publish};
use crate::{areas, mirror, projectiles};

/// Gives an entity the attributes, tags, abilities and effects of a template.
///
/// Removing it, or disabling or despawning the entity, ends all of those. Inserting another, or
/// enabling the entity, starts afresh. When the engine despawns a combatant, as
/// `on_death = "despawn"` does, the Bevy entity goes too.
///
/// ```
#[doc = include_str!("example.txt")]
/// let wounded = app.world_mut().spawn(Combatant::new("orc").with("health", 35)).id();
/// assert_eq!(app.world().resource::<Gameplay>().attribute(wounded, "health")?, 35.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "reflect",
    derive(Reflect),
    reflect(Component, Clone, Debug, Default, PartialEq)
)]
#[component(immutable, on_insert = on_insert, on_discard = on_discard)]
#[must_use]
pub struct Combatant {
    /// The name of its template.
    pub template: Cow<'static, str>,
    attributes: Vec<StartingBase>,
    source_id: Option<u64>,
}

/// Scenes store these fields, so they are types that Bevy can reflect.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "reflect", derive(Reflect))]
struct StartingBase {
    attribute: Name,
    millionths: i64,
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
        self.attributes.push(StartingBase {
            attribute: attribute.into(),
            millionths: base.into().millionths(),
        });
        self
    }

    /// Gives it a stable identity, which the effects that it applies keep and save.
    pub fn source_id(mut self, id: SourceId) -> Self {
        self.source_id = Some(id.to_bits());
        self
    }

    fn resolve(&self, rules: &Rules) -> Result<Spawn, GameplayError> {
        let spawn = Spawn::new(rules.template(&self.template)?);
        let spawn =
            self.source_id.and_then(SourceId::from_bits).into_iter().fold(spawn, Spawn::source_id);
        self.attributes.iter().try_fold(spawn, |spawn, base| {
            Ok(spawn
                .with(rules.attribute(&base.attribute)?, Number::from_millionths(base.millionths)))
        })
    }
}

fn on_insert(world: DeferredWorld, context: HookContext) {
    join(world, context.entity);
}

fn on_discard(world: DeferredWorld, context: HookContext) {
    leave(world, context.entity);
}

// Both go through commands, since a template's effects may need the whole world for an area.
fn join(mut world: DeferredWorld, entity: Entity) {
    if let Some(mut gameplay) = world.get_resource_mut::<Gameplay>() {
        if gameplay.adopting.take_if(|adopted| *adopted == entity).is_some() || !gameplay.is_pairing
        {
            return;
        }
        gameplay.unpaired.insert(entity);
    }
    world.commands().queue(when_loaded(move |world| pair(world, entity)));
}

fn leave(mut world: DeferredWorld, entity: Entity) {
    if world.get_resource::<Gameplay>().is_none_or(|gameplay| gameplay.is_pairing) {
        world.commands().queue(when_loaded(move |world| unpair(world, entity)));
    }
}

/// Spawns and despawns without telling the engine, whose state is about to be replaced.
pub(crate) fn unpaired<T>(world: &mut World, change: impl FnOnce(&mut World) -> T) -> T {
    world.flush();
    world.resource_mut::<Gameplay>().is_pairing = false;
    let result = change(world);
    world.flush();
    world.resource_mut::<Gameplay>().is_pairing = true;
    result
}

/// Gives a combatant its counterpart, unless it has one or is disabled.
fn pair(world: &mut World, entity: Entity) {
    prepare(world);
    let gameplay = world.resource::<Gameplay>();
    let is_single = !has_counterpart(gameplay, entity) && can_play(world, entity);
    let single = world.get::<Combatant>(entity).filter(|_| is_single);
    if let Some(spawn) = single.map(|combatant| combatant.resolve(gameplay.engine.rules()))
        && let Err(error) = spawn.and_then(|spawn| {
            Ok(areas::answering(world, |engine| engine.spawn(spawn.key(key_for(entity))))?)
        })
    {
        return log::error!("entity {entity} did not become a combatant: {error}");
    }
    world.resource_mut::<Gameplay>().unpaired.remove(&entity);
    mirror::start(world, entity);
    catch_up(world);
}

/// Gives the component to the entity of a counterpart that the engine made by itself, if it has none.
pub(crate) fn adopt(world: &mut World, entity: Entity, template: TemplateId) {
    if world.get_entity(entity).is_ok_and(|entity| !entity.contains::<Combatant>()) {
        let mut gameplay = world.resource_mut::<Gameplay>();
        gameplay.adopting = Some(entity);
        let combatant = Combatant::new(gameplay.rules().name(template).to_owned());
        world.entity_mut(entity).insert(combatant);
    }
}

pub(crate) fn adopt_summon(summoned: On<Summoned>, mut commands: Commands) {
    let Summoned { entity, template, .. } = *summoned;
    commands.queue(move |world: &mut World| {
        adopt(world, entity, template);
        // An earlier observer may have despawned or disabled it, with no component to tell the engine.
        if !can_play(world, entity) {
            unpair(world, entity);
        }
    });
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
    let Some(handle) = handle_in(&world.resource::<Gameplay>().engine, entity) else { return };
    areas::answering(world, |engine| engine.despawn(handle))
        .expect("the handle was just looked up");
    catch_up(world);
}

/// On a client, one that was there before it connected waits in the engine that stands still.
fn has_counterpart(gameplay: &Gameplay, entity: Entity) -> bool {
    gameplay.handle(entity).is_ok() || handle_in(&gameplay.engine, entity).is_some()
}

/// How many of Bevy's disabling components are observed. Their list only grows.
#[derive(Resource, Default)]
pub(crate) struct WatchedDisabling(usize);

/// Takes account of what the game has registered or observed since the last call on the engine.
pub(crate) fn prepare(world: &mut World) {
    watch_disabling(world);
    publish::notice_observers(world);
}

/// Observes the disabling components that have been registered since the last call.
fn watch_disabling(world: &mut World) {
    let watched = world.resource::<WatchedDisabling>().0;
    let filters = world.resource::<DefaultQueryFilters>();
    let fresh: Vec<_> = filters.disabling_ids().skip(watched).collect();
    if fresh.is_empty() {
        return;
    }
    world.resource_mut::<WatchedDisabling>().0 += fresh.len();
    let disable = Observer::new(|added: On<Add>, mut world: DeferredWorld| {
        projectiles::retire(&mut world, added.entity);
        if world.get::<Combatant>(added.entity).is_some() {
            leave(world, added.entity);
        }
    });
    let enable = Observer::new(|removed: On<Remove>, world: DeferredWorld| {
        if world.get::<Combatant>(removed.entity).is_some() {
            join(world, removed.entity);
        }
    });
    for observer in [disable, enable] {
        world.spawn(observer.with_components(fresh.iter().copied()));
    }
    let paired = world.resource::<Gameplay>().pairs().map(|(_, entity)| entity);
    let missed: Vec<_> = paired.filter(|&entity| !can_play(world, entity)).collect();
    missed.into_iter().for_each(|entity| unpair(world, entity));
}

/// Brings Bevy up to date with what the engine has done.
pub(crate) fn catch_up(world: &mut World) {
    // Despawns and changes may be among the events that were dropped.
    if publish(world) {
        reconcile(world);
    }
}

/// Brings every combatant into line with an engine that has changed with no events to tell how.
pub(crate) fn reconcile(world: &mut World) {
    mirror::start_all(world);
    let doomed: EntityHashSet = world.resource::<Outbox>().doomed.iter().copied().collect();
    let mut combatants = world.query_filtered::<Entity, With<Combatant>>();
    let rest: Vec<_> = combatants.iter(world).filter(|one| !doomed.contains(one)).collect();
    rest.into_iter().for_each(|entity| despawn_if_bereft(world, entity));
    projectiles::spent(world).into_iter().for_each(|entity| publish::despawn(world, entity));
}

/// Runs just before the game's readers, which will see the last events of all who are doomed now.
pub(crate) fn announce_doomed(mut outbox: ResMut<Outbox>) {
    outbox.announced = outbox.doomed.len();
}

pub(crate) fn despawn_announced(world: &mut World) {
    let outbox = world.resource_mut::<Outbox>().into_inner();
    let announced: Vec<_> = outbox.doomed.drain(..mem::take(&mut outbox.announced)).collect();
    announced.into_iter().for_each(|entity| despawn_if_bereft(world, entity));
}

/// Despawns a combatant that has lost its counterpart, unless the game has pooled or restarted it.
fn despawn_if_bereft(world: &mut World, entity: Entity) {
    let gameplay = world.resource::<Gameplay>();
    let bereft = !has_counterpart(gameplay, entity) && !gameplay.unpaired.contains(&entity);
    if bereft && world.get::<Combatant>(entity).is_some() && can_play(world, entity) {
        publish::despawn(world, entity);
    }
}
