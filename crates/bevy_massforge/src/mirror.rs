//! Copies of attributes in the game's own components.

use std::hint::black_box;
use std::marker::PhantomData;
use std::ops::Range;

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
    is_on: fn(&World, Entity) -> bool,
    put_on: fn(&mut World, Entity, Number),
}

#[derive(Resource, Default)]
pub(crate) struct Mirrors(Vec<(Name, Mirror)>);

/// Which share of the regenerating mirrors this step reads.
#[derive(Resource)]
pub(crate) struct Round {
    step: usize,
    steps: usize,
}

impl Round {
    pub(crate) fn of(steps: usize) -> Self {
        Self { step: 0, steps }
    }

    fn share(&self, count: usize) -> Range<usize> {
        let size = count.div_ceil(self.steps);
        count.min(size * self.step)..count.min(size * (self.step + 1))
    }
}

/// The query that writes `C`, kept between calls.
#[derive(Resource)]
struct Writer<C: Mirrored>(Option<QueryState<&'static mut C>>);

/// Marks an entity whose `C` can change by regeneration, which raises no event and so has to be read.
#[derive(Component, PartialEq)]
struct Regenerating<C: Mirrored> {
    handle: massforge::Entity,
    attribute: AttributeId,
    component: PhantomData<C>,
}

/// For each mirror, which of some entities have its component.
#[derive(Clone, Debug)]
pub(crate) struct Wearers(Vec<Vec<bool>>);

impl Wearers {
    pub(crate) fn among(world: &World, entities: &[Entity]) -> Self {
        let wearers = |(_, mirror): &(Name, Mirror)| {
            entities.iter().map(|&entity| (mirror.is_on)(world, entity)).collect()
        };
        Self(world.resource::<Mirrors>().0.iter().map(wearers).collect())
    }

    /// Puts back the components that those entities, or their successors, have lost.
    pub(crate) fn restore(&self, world: &mut World, entities: &[Entity]) {
        for (index, wearers) in self.0.iter().enumerate() {
            let (_, mirror) = world.resource::<Mirrors>().0[index];
            for (&entity, &wore) in entities.iter().zip(wearers) {
                let gameplay = world.resource::<Gameplay>();
                if wore
                    && !(mirror.is_on)(world, entity)
                    && let (Ok(handle), Some(attribute)) =
                        (gameplay.handle(entity), mirror.attribute)
                    && let Some(value) = gameplay.engine().attribute(handle, attribute)
                {
                    (mirror.put_on)(world, entity, value);
                }
            }
        }
    }
}

pub(crate) fn add<C: Mirrored>(world: &mut World, attribute: Name) {
    let poll = |world: &mut World| {
        world.run_system_cached(poll::<C>).expect("the plugin holds the system's resources");
    };
    let mirror = Mirror {
        attribute: None,
        start: start_one::<C>,
        write: write::<C>,
        poll,
        is_on: |world, entity| world.get::<C>(entity).is_some(),
        put_on: |world, entity, value| _ = world.entity_mut(entity).insert(C::from(value)),
    };
    world.resource_mut::<Mirrors>().0.push((attribute, mirror));
    world.insert_resource(Writer::<C>(None));
    world.add_observer(|inserted: On<Insert, C>, mut commands: Commands| {
        let entity = inserted.entity;
        commands.queue(when_loaded(move |world| start(world, entity)));
    });
}

/// Resolves the mirrors' names under the present rules.
pub(crate) fn resolve(world: &mut World) {
    let gameplay = world.resource::<Gameplay>();
    let (rules, loaded) = (gameplay.rules().clone(), gameplay.waiting.is_none());
    for (name, mirror) in &mut world.resource_mut::<Mirrors>().0 {
        let attribute = rules.attribute(name);
        if let (Err(error), true) = (&attribute, loaded) {
            log::error!("a mirrored component will not be updated: {error}");
        }
        mirror.attribute = attribute.ok();
    }
}

pub(crate) fn attributes(world: &World) -> Vec<AttributeId> {
    world.resource::<Mirrors>().0.iter().filter_map(|(_, mirror)| mirror.attribute).collect()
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
    let all: Vec<_> = world.resource::<Gameplay>().pairs().map(|(_, entity)| entity).collect();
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
    let mut round = world.resource_mut::<Round>();
    round.step = (round.step + 1) % round.steps;
}

fn start_one<C: Mirrored>(world: &mut World, entity: Entity, attribute: Option<AttributeId>) {
    let gameplay = world.resource::<Gameplay>();
    let (Some(_), Ok(handle)) = (world.get::<C>(entity), gameplay.handle(entity)) else { return };
    let value = attribute.and_then(|attribute| gameplay.engine().attribute(handle, attribute));
    let regenerating = attribute
        .filter(|&attribute| gameplay.engine().can_regenerate(handle, attribute))
        .map(|attribute| Regenerating::<C> { handle, attribute, component: PhantomData });
    if let Some((mut component, value)) = world.get_mut::<C>(entity).zip(value) {
        component.set_if_neq(value.into());
    }
    // A command, since changing an entity's components at once would flush other commands too.
    match regenerating {
        marker if marker.as_ref() == world.get(entity) => {}
        Some(marker) => _ = world.commands().entity(entity).try_insert(marker),
        None => _ = world.commands().entity(entity).try_remove::<Regenerating<C>>(),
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

fn poll<C: Mirrored>(
    gameplay: Res<Gameplay>,
    round: Res<Round>,
    mut mirrors: Query<(&mut C, &Regenerating<C>)>,
    marked: Query<Entity, With<Regenerating<C>>>,
) {
    let engine = gameplay.engine();
    let read = |(mut component, marker): (Mut<C>, &Regenerating<C>)| {
        if let Some(value) = engine.attribute(marker.handle, marker.attribute) {
            component.set_if_neq(value.into());
        }
    };
    match marked.contiguous_iter() {
        Ok(tables) if round.steps > 1 => {
            let share = tables.flat_map(|table| &table[round.share(table.len())]);
            share.for_each(|&entity| mirrors.get_mut(entity).into_iter().for_each(read));
        }
        // A disabling component in a sparse set leaves no slices to take.
        _ => mirrors.iter_mut().for_each(read),
    }
}
