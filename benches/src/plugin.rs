//! The workloads `dense` and `all` through the Bevy plugin: whole updates of an app that reads each hit.

use anyhow::{Result, ensure};
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::jobs::{self, POISON_WARM_UP};
use crate::peers::time_app;
use crate::shapes::ORDINARY_ENEMY;
use crate::workload::{FPS, Load, Sample, Workload};

pub const DENSE: Workload = Workload { name: "plugin-dense", run: |load| dense(load, Mirror::Off) };
/// Each hit is also published as a `GameplayEvent`, as it is by default.
pub const UNTYPED: Workload = Workload { name: "plugin-untyped", run: untyped };
pub const MIRRORED: Workload =
    Workload { name: "plugin-mirrored", run: |load| dense(load, Mirror::Exact) };
pub const ALL: Workload = Workload { name: "plugin-all", run: |load| all(load, Mirror::Off) };
pub const ALL_MIRRORED: Workload =
    Workload { name: "plugin-all-mirrored", run: |load| all(load, Mirror::Exact) };
pub const ALL_SPREAD: Workload =
    Workload { name: "plugin-all-spread", run: |load| all(load, Mirror::Spread) };

#[derive(Clone, Copy, PartialEq)]
enum Mirror {
    /// Health stays in the engine.
    Off,
    /// It also reaches a `Health` component, as it does with Timers.
    Exact,
    /// Hits reach that at once, and regeneration within a second.
    Spread,
}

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

fn dense(load: Load, mirror: Mirror) -> Result<Sample> {
    time_dense(app(typed(crate::engine::rules()?), mirror), load, mirror)
}

fn untyped(load: Load) -> Result<Sample> {
    let plugin = MassforgePlugin::new(crate::engine::rules()?).with_events(EventKind::Damaged);
    time_dense(app(plugin, Mirror::Off), load, Mirror::Off)
}

fn time_dense(mut app: App, load: Load, mirror: Mirror) -> Result<Sample> {
    infect(&mut app, load, Application::new("incubating"));
    // The first second is the incubation.
    let sample = time_app(&mut app, FPS + POISON_WARM_UP, load)?;
    let total = total_health(&mut app, mirror)?;
    jobs::check_poison(load, load.entities, app.world().resource::<Hits>().0, total)?;
    Ok(sample)
}

fn all(load: Load, mirror: Mirror) -> Result<Sample> {
    let mut app = app(typed(ORDINARY_ENEMY.rules()?), mirror);
    let witch = app.world_mut().spawn(Combatant::new("witch")).id();
    infect(&mut app, load, Application::new("incubating").by(witch));
    let start = total_health(&mut app, mirror)?;
    let sample = time_app(&mut app, FPS + POISON_WARM_UP, load)?;
    let change = total_health(&mut app, mirror)? - start;
    ORDINARY_ENEMY.check(load, app.world().resource::<Hits>().0, change)?;
    Ok(sample)
}

fn typed(rules: Rules) -> MassforgePlugin {
    MassforgePlugin::new(rules)
        .with_events(EventKind::Damaged)
        .with_typed_events(EventKind::Damaged)
}

fn app(plugin: MassforgePlugin, mirror: Mirror) -> App {
    let steps = if mirror == Mirror::Spread { FPS } else { 1 };
    let mut app = App::new();
    app.add_plugins(plugin.spread_regeneration(steps))
        .init_resource::<Hits>()
        .add_systems(Update, count_hits.after(GameplaySystems::Step));
    if mirror != Mirror::Off {
        app.mirror_attribute::<Health>("health");
    }
    app
}

fn infect(app: &mut App, load: Load, infection: Application) {
    for _ in 0..load.entities {
        let unit = (Combatant::new("unit"), Health(Number::ZERO));
        app.world_mut().commands().spawn(unit).apply_effect(infection.clone());
        app.world_mut().flush();
    }
}

/// The engine's values, which any mirrors must be as near to as they promise.
fn total_health(app: &mut App, mirror: Mirror) -> Result<f64> {
    let world = app.world_mut();
    let mut units = world.query::<(Entity, &Health)>();
    let gameplay = world.resource::<Gameplay>();
    let health = |(unit, mirrored): (Entity, &Health)| {
        let health = gameplay.attribute(unit, "health")?.to_f64();
        let behind = health - mirrored.0.to_f64();
        match mirror {
            Mirror::Off => {}
            Mirror::Exact => ensure!(behind == 0.0, "a mirror is {behind} behind"),
            Mirror::Spread => ensure!((0.0..=1.0).contains(&behind), "a mirror is {behind} behind"),
        }
        Ok(health)
    };
    units.iter(world).map(health).sum()
}
