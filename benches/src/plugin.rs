//! The dense workload through the Bevy plugin: whole updates of an app that reads each hit.

use anyhow::Result;
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::jobs::{self, POISON_WARM_UP};
use crate::peers::time_app;
use crate::workload::{FPS, Load, Sample, Workload};

/// Health stays in the engine.
pub const DENSE: Workload = Workload { name: "plugin-dense", run: |load| run(load, false) };
/// Each pulse also reaches a `Health` component, as it does with Timers.
pub const MIRRORED: Workload = Workload { name: "plugin-mirrored", run: |load| run(load, true) };

#[derive(Component, PartialEq)]
struct Health(Number);

impl From<Number> for Health {
    fn from(value: Number) -> Self {
        Self(value)
    }
}

#[derive(Resource, Default)]
struct Hits(usize);

fn count_hits(mut damaged: MessageReader<Damaged>, mut hits: ResMut<Hits>) {
    hits.0 += jobs::read(damaged.read().map(|hit| (hit.entity, hit.amount)));
}

fn run(load: Load, mirrored: bool) -> Result<Sample> {
    let mut app = App::new();
    app.add_plugins(MassforgePlugin::new(crate::engine::rules()?).with_events(EventKind::Damaged))
        .init_resource::<Hits>()
        .add_systems(Update, count_hits.after(GameplaySystems::Step));
    if mirrored {
        app.mirror_attribute::<Health>("health");
    }
    for _ in 0..load.entities {
        let unit = (Combatant::new("unit"), Health(Number::ZERO));
        app.world_mut().commands().spawn(unit).apply_effect("incubating");
        app.world_mut().flush();
    }

    // The first second is the incubation.
    let sample = time_app(&mut app, FPS + POISON_WARM_UP, load)?;
    let world = app.world_mut();
    let mut units = world.query::<(Entity, &Health)>();
    let gameplay = world.resource::<Gameplay>();
    let health = |(unit, mirror): (Entity, &Health)| {
        Ok(if mirrored { mirror.0 } else { gameplay.attribute(unit, "health")? }.to_f64())
    };
    let total = units.iter(world).map(health).sum::<Result<f64>>()?;
    jobs::check_poison(load, load.entities, world.resource::<Hits>().0, total)?;
    Ok(sample)
}
