//! The churn workload on bevy_alchemy, where each effect is an entity with a `Lifetime`.

use std::time::Duration;

use anyhow::Result;
use bevy_alchemy::{AlchemyPlugin, EffectCommandsExt, EffectTimer, Effecting, Lifetime};
use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::jobs::{self, CHURN_WARM_UP};
use crate::workload::{FPS, Load, Sample, Workload};

/// Everyone's slow expires and returns about once a second.
pub const CHURN: Workload = Workload { name: "alchemy-churn", run };

/// The tag is a count here, since a marker component would add two table moves to each expiry.
#[derive(Component)]
struct Unit {
    base_speed: f32,
    speed_percent: f32,
    speed: f32,
    chilled: usize,
}

impl Unit {
    fn modify_speed(&mut self, percent: f32) {
        self.speed_percent += percent;
        self.speed = (self.base_speed * (100.0 + self.speed_percent) / 100.0).max(0.0);
    }
}

#[derive(Component, Clone)]
struct Chill {
    speed_percent: f32,
}

#[derive(Resource)]
struct Churn {
    generator: fastrand::Rng,
    expiries: usize,
}

impl Churn {
    fn next_chill(&mut self) -> (Lifetime, Chill) {
        let half_frames = 2 * self.generator.u64(30..90) + 1;
        let duration = Duration::from_secs(half_frames) / (2 * FPS as u32);
        (Lifetime::new(duration), Chill { speed_percent: -30.0 })
    }
}

fn start_chill(
    added: On<Add, Chill>,
    chills: Query<(&Effecting, &Chill)>,
    mut units: Query<&mut Unit>,
) -> bevy_ecs::error::Result {
    let (target, chill) = chills.get(added.entity)?;
    let mut unit = units.get_mut(target.0)?;
    unit.modify_speed(chill.speed_percent);
    unit.chilled += 1;
    Ok(())
}

fn end_chill(
    removed: On<Remove, Chill>,
    chills: Query<(&Effecting, &Chill)>,
    mut units: Query<&mut Unit>,
    mut churn: ResMut<Churn>,
    mut commands: Commands,
) -> bevy_ecs::error::Result {
    let (target, chill) = chills.get(removed.entity)?;
    let mut unit = units.get_mut(target.0)?;
    unit.modify_speed(-chill.speed_percent);
    unit.chilled -= 1;
    churn.expiries += 1;
    commands.entity(target.0).with_effect(churn.next_chill());
    Ok(())
}

fn run(load: Load) -> Result<Sample> {
    let mut app = App::new();
    app.add_plugins(AlchemyPlugin).add_observer(start_chill).add_observer(end_chill);

    let mut churn = Churn { generator: jobs::generator(), expiries: 0 };
    let world = app.world_mut();
    for _ in 0..load.entities {
        let unit = Unit { base_speed: 100.0, speed_percent: 0.0, speed: 100.0, chilled: 0 };
        world.commands().spawn(unit).with_effect(churn.next_chill());
        world.flush();
    }
    world.insert_resource(churn);

    let sample = super::time_app(&mut app, CHURN_WARM_UP, load)?;
    let world = app.world_mut();
    let mut units = world.query::<&Unit>();
    let tags = units.iter(world).map(|unit| unit.chilled).sum();
    let speed = units.iter(world).map(|unit| f64::from(unit.speed)).sum();
    jobs::check_churn(load, world.resource::<Churn>().expiries, tags, speed)?;
    Ok(sample)
}
