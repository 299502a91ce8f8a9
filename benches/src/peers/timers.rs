//! Poison as most Bevy games write it: two `Timer`s in a component, ticked every frame.

use std::time::Duration;

use anyhow::Result;
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Time, Timer, TimerMode};

use crate::jobs::{self, FULL_HEALTH, POISON_WARM_UP, PULSE_DAMAGE};
use crate::workload::{FPS, Load, Sample, Workload};

const PERIOD: Duration = Duration::from_secs(1);
const LIFETIME: Duration = Duration::from_secs(3600);

/// Everyone pulses once a second, on a random frame.
pub const DENSE: Workload =
    Workload { name: "timers-dense", run: |load| run(load, load.entities, FPS) };
/// Only the poisoned 1% have timers.
pub const SPARSE: Workload =
    Workload { name: "timers-sparse", run: |load| run(load, jobs::one_percent(load), FPS) };
/// No two pulse at the same instant.
pub const DISTINCT: Workload =
    Workload { name: "timers-distinct", run: |load| run(load, load.entities, load.entities) };

#[derive(Component)]
struct Health(f32);

#[derive(Component)]
struct Poison {
    period: Timer,
    lifetime: Timer,
    damage: f32,
}

#[derive(Message)]
struct Damaged {
    victim: Entity,
    amount: f32,
}

#[derive(Resource, Default)]
struct Hits(usize);

fn pulse(
    time: Res<Time>,
    mut poisoned: Query<(Entity, &mut Poison, &mut Health)>,
    mut damaged: MessageWriter<Damaged>,
    mut commands: Commands,
) {
    let delta = time.delta();
    for (victim, poison, mut health) in &mut poisoned {
        let poison = poison.into_inner();
        for _ in 0..poison.period.tick(delta).times_finished_this_tick() {
            health.0 = (health.0 - poison.damage).max(0.0);
            damaged.write(Damaged { victim, amount: poison.damage });
        }
        if poison.lifetime.tick(delta).is_finished() {
            commands.entity(victim).remove::<Poison>();
        }
    }
}

fn count_hits(mut damaged: MessageReader<Damaged>, mut hits: ResMut<Hits>) {
    hits.0 += jobs::read(damaged.read().map(|hit| (hit.victim, hit.amount)));
}

fn poison_at(phase: Duration) -> Poison {
    let mut period = Timer::new(PERIOD, TimerMode::Repeating);
    period.set_elapsed(phase);
    Poison { period, lifetime: Timer::new(LIFETIME, TimerMode::Once), damage: PULSE_DAMAGE as f32 }
}

/// Spreads `poisoned` entities at random over `phases` evenly spaced instants of the period.
fn run(load: Load, poisoned: usize, phases: usize) -> Result<Sample> {
    let mut app = App::new();
    app.add_message::<Damaged>().init_resource::<Hits>();
    app.add_systems(Update, (pulse, count_hits).chain());

    let health = || Health(FULL_HEALTH as f32);
    let phases = phases as u32;
    let phase = |rank: u32| PERIOD * (2 * (rank % phases) + 1) / (2 * phases);
    let ranks = jobs::pick(poisoned, poisoned);
    app.world_mut().spawn_batch(ranks.into_iter().map(|rank| (health(), poison_at(phase(rank)))));
    app.world_mut().spawn_batch((poisoned..load.entities).map(|_| health()));

    let sample = super::time_app(&mut app, POISON_WARM_UP, load)?;
    let world = app.world_mut();
    let total = world.query::<&Health>().iter(world).map(|health| f64::from(health.0)).sum();
    jobs::check_poison(load, poisoned, world.resource::<Hits>().0, total)?;
    Ok(sample)
}
