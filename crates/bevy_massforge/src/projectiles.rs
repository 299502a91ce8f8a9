//! The game's entities that carry the engine's payloads.

use std::collections::HashMap;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use massforge::{Detail, EffectId, Number, Payload, PayloadStatus, Point};

use crate::calls::{Measures, coordinates};
use crate::gameplay::{Gameplay, can_play};

/// A hit in flight, with all that it captured from its source at launch.
///
/// Put it on an entity when it is [`Launched`], and [`deliver`](crate::GameplayCommands::deliver) it any
/// number of times. The payload is released when its last entity is despawned or disabled, and
/// they are despawned when it lapses.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "reflect",
    derive(Reflect),
    reflect(Component, Clone, Debug, Default, PartialEq)
)]
#[component(immutable, on_insert = on_insert, on_discard = on_discard)]
pub struct Projectile {
    number: u64,
}

impl Projectile {
    /// Its payload's handle, effect, source and time left, until that is released or has lapsed.
    pub fn status(self, gameplay: &Gameplay) -> Option<PayloadStatus> {
        gameplay.engine.payload(gameplay.engine.payload_numbered(self.number)?)
    }
}

impl From<Payload> for Projectile {
    fn from(payload: Payload) -> Self {
        Self { number: payload.number() }
    }
}

/// The rules launched a payload: spawn an entity with its [`Projectile`].
///
/// It is published whichever kinds of event are.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launched {
    /// The component for that entity.
    pub projectile: Projectile,
    /// What it applies where it lands.
    pub effect: EffectId,
    /// Who launched it.
    pub source: Option<Entity>,
    /// Whom it is aimed at.
    pub target: Option<Entity>,
    place: Option<Point>,
    inputs: Measures,
}

impl Launched {
    /// The place of the use or action that launched it, as a `Vec3` say.
    pub fn place<V: From<[f32; 3]>>(&self) -> Option<V> {
        self.place.map(coordinates)
    }

    /// One of the inputs that the rule passed, such as a speed.
    pub fn input(&self, name: &str) -> Option<Number> {
        self.inputs.get(name)
    }

    pub(crate) fn from_event(
        event: &massforge::Event,
        [source, target]: [Option<Entity>; 2],
        engine: &massforge::World,
    ) -> Option<Self> {
        let Detail::Launched { effect, payload, .. } = *event.detail() else { return None };
        let place = engine.payload(payload).and_then(|status| status.place);
        let inputs = Measures::new(event.inputs(), |input| engine.name(input));
        Some(Self { projectile: payload.into(), effect, source, target, place, inputs })
    }
}

/// The entities that carry each payload, by its number.
#[derive(Resource, Default)]
pub(crate) struct Carriers(HashMap<u64, Vec<Entity>>);

fn on_insert(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let projectile = world.get::<Projectile>(entity).copied();
    if let Some((projectile, mut carriers)) = projectile.zip(world.get_resource_mut::<Carriers>()) {
        carriers.0.entry(projectile.number).or_default().push(entity);
    }
}

fn on_discard(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(&projectile) = world.get::<Projectile>(entity) else { return };
    let Some(mut carriers) = world.get_resource_mut::<Carriers>() else { return };
    let others = carriers.0.entry(projectile.number).or_default();
    others.retain(|&other| other != entity);
    if others.is_empty() {
        carriers.0.remove(&projectile.number);
    }
    retire(&mut world, entity);
}

/// Has the entity's payload released, if it has one and no other entity carries that on.
pub(crate) fn retire(world: &mut DeferredWorld, entity: Entity) {
    let Some(&projectile) = world.get::<Projectile>(entity) else { return };
    if world.resource::<Gameplay>().is_pairing {
        world.commands().queue(move |world: &mut World| {
            if carriers(world, projectile).is_empty()
                && let Some(status) = projectile.status(world.resource())
            {
                let released = world.resource_mut::<Gameplay>().engine.release(status.payload);
                released.expect("the payload was just looked up");
            }
        });
    }
}

/// The enabled entities that carry a payload.
pub(crate) fn carriers(world: &World, projectile: Projectile) -> Vec<Entity> {
    let all = world.resource::<Carriers>().0.get(&projectile.number).into_iter().flatten();
    all.copied().filter(|&entity| can_play(world, entity)).collect()
}

/// The enabled entities that carry any.
pub(crate) fn in_flight(world: &World) -> Vec<Entity> {
    let all = world.resource::<Carriers>().0.values().flatten();
    let mut enabled: Vec<_> = all.copied().filter(|&entity| can_play(world, entity)).collect();
    enabled.sort_unstable();
    enabled
}

/// Those whose payloads the engine's present state lacks.
pub(crate) fn spent(world: &World) -> Vec<Entity> {
    let is_spent = |&entity: &Entity| {
        world.get::<Projectile>(entity).is_some_and(|it| it.status(world.resource()).is_none())
    };
    in_flight(world).into_iter().filter(is_spent).collect()
}
