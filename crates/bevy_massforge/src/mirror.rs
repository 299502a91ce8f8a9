//! Copies of attributes in the game's own components.

use std::hint::black_box;
use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use massforge::{AttributeId, Number};

use crate::calls::Name;
use crate::gameplay::{Gameplay, when_loaded};

/// How many components are looked up together.
const GROUP: usize = 256;

pub(crate) trait Mirrored:
    Component<Mutability = Mutable> + From<Number> + PartialEq
{
}

impl<C: Component<Mutability = Mutable> + From<Number> + PartialEq> Mirrored for C {}

/// A combatant's attribute has a new value.
pub(crate) struct Change {
    pub(crate) entity: Entity,
    pub(crate) attribute: AttributeId,
    pub(crate) value: Number,
}

/// One mirrored component, with its type erased.
#[derive(Clone, Copy)]
struct Mirror {
    /// `None` while the rules lack the name.
    attribute: Option<AttributeId>,
    start: fn(&mut World, Entity, Option<AttributeId>),
    write: fn(&mut World, &[Change], Option<AttributeId>),
    poll: fn(&mut World),
}

#[derive(Resource, Default)]
pub(crate) struct Mirrors(Vec<(Name, Mirror)>);

/// The query that writes `C`, kept between calls.
#[derive(Resource)]
struct Writer<C: Mirrored>(Option<QueryState<&'static mut C>>);

/// Marks an entity whose `C` can change by regeneration, which raises no event and so has to be read.
#[derive(Component)]
struct Regenerating<C: Mirrored> {
    handle: massforge::Entity,
    attribute: AttributeId,
    component: PhantomData<C>,
}

pub(crate) fn add<C: Mirrored>(world: &mut World, attribute: Name) {
    let poll = |world: &mut World| {
        world.run_system_cached(poll::<C>).expect("the plugin holds the system's one resource");
    };
    let mirror = Mirror { attribute: None, start: start_one::<C>, write: write::<C>, poll };
    world.resource_mut::<Mirrors>().0.push((attribute, mirror));
    world.insert_resource(Writer::<C>(None));
    world.add_observer(|inserted: On<Insert, C>, mut commands: Commands| {
        let entity = inserted.entity;
        commands.queue(when_loaded(move |world| start(world, entity)));
    });
}

/// Resolves the mirrors' names under the present rules, and returns their attributes.
pub(crate) fn attributes(world: &mut World) -> Vec<AttributeId> {
    let gameplay = world.resource::<Gameplay>();
    let (rules, loaded) = (gameplay.rules().clone(), gameplay.waiting.is_none());
    let resolve = |(name, mirror): &mut (Name, Mirror)| {
        let attribute = rules.attribute(name);
        if let (Err(error), true) = (&attribute, loaded) {
            log::error!("a mirrored component will not be updated: {error}");
        }
        mirror.attribute = attribute.ok();
        mirror.attribute
    };
    world.resource_mut::<Mirrors>().0.iter_mut().filter_map(resolve).collect()
}

fn each(world: &mut World, mut visit: impl FnMut(&mut World, Mirror)) {
    for index in 0..world.resource::<Mirrors>().0.len() {
        let (_, mirror) = world.resource::<Mirrors>().0[index];
        visit(world, mirror);
    }
}

/// Fills an entity's mirrors from scratch.
pub(crate) fn start(world: &mut World, entity: Entity) {
    each(world, |world, mirror| (mirror.start)(world, entity, mirror.attribute));
}

/// Fills every mirror from scratch.
pub(crate) fn start_all(world: &mut World) {
    let gameplay = world.resource::<Gameplay>();
    let all: Vec<_> = gameplay.engine.entities().filter_map(|one| gameplay.entity(one)).collect();
    all.into_iter().for_each(|entity| start(world, entity));
    world.flush();
}

/// Updates the mirrors that a call has changed, and no others.
pub(crate) fn follow(world: &mut World, changes: &[Change]) {
    if !changes.is_empty() {
        each(world, |world, mirror| (mirror.write)(world, changes, mirror.attribute));
    }
}

pub(crate) fn follow_regeneration(world: &mut World) {
    each(world, |world, mirror| (mirror.poll)(world));
}

fn start_one<C: Mirrored>(world: &mut World, entity: Entity, attribute: Option<AttributeId>) {
    let gameplay = world.resource::<Gameplay>();
    let (Some(_), Ok(handle)) = (world.get::<C>(entity), gameplay.handle(entity)) else { return };
    let value = attribute.and_then(|attribute| gameplay.engine.attribute(handle, attribute));
    let regenerating = attribute
        .filter(|&attribute| gameplay.engine.can_regenerate(handle, attribute))
        .map(|attribute| Regenerating::<C> { handle, attribute, component: PhantomData });
    if let Some((mut component, value)) = world.get_mut::<C>(entity).zip(value) {
        component.set_if_neq(value.into());
    }
    // A command, since changing an entity's components at once would flush other commands too.
    if let Some(marker) = regenerating {
        world.commands().entity(entity).try_insert(marker);
    } else if world.get::<Regenerating<C>>(entity).is_some() {
        world.commands().entity(entity).try_remove::<Regenerating<C>>();
    }
}

fn write<C: Mirrored>(world: &mut World, changes: &[Change], attribute: Option<AttributeId>) {
    let kept = world.resource_mut::<Writer<C>>().0.take();
    let mut state = kept.unwrap_or_else(|| world.query());
    let mut components = state.query_mut(world);
    for group in changes.chunks(GROUP) {
        let group = group.iter().filter(|change| Some(change.attribute) == attribute);
        // Finding them all first lets their cache misses overlap.
        black_box(group.clone().filter(|change| components.contains(change.entity)).count());
        for change in group {
            if let Ok(mut component) = components.get_mut(change.entity) {
                component.set_if_neq(change.value.into());
            }
        }
    }
    world.resource_mut::<Writer<C>>().0 = Some(state);
}

fn poll<C: Mirrored>(gameplay: Res<Gameplay>, mirrors: Query<(&mut C, &Regenerating<C>)>) {
    for (mut component, marker) in mirrors {
        if let Some(value) = gameplay.engine.attribute(marker.handle, marker.attribute) {
            component.set_if_neq(value.into());
        }
    }
}
