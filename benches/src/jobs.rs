//! The work itself, stated once, so that every contestant is given and checked on the same.

use std::hint::black_box;

use anyhow::{Result, ensure};

use crate::workload::{FPS, Load, check};

pub const FULL_HEALTH: usize = 1_000_000;
/// What one pulse of poison takes, after armour.
pub const PULSE_DAMAGE: usize = 3;
/// Long enough for every poison to pulse once.
pub const POISON_WARM_UP: usize = FPS;
/// Long enough for every slow to expire and return.
pub const CHURN_WARM_UP: usize = 2 * FPS;
const CHILLED_SPEED: usize = 70;

/// The same numbers on every run.
pub fn generator() -> fastrand::Rng {
    fastrand::Rng::with_seed(1)
}

/// The places of `count` of a crowd's members, picked and ordered at random.
pub fn pick(count: usize, crowd: usize) -> Vec<u32> {
    let mut places: Vec<u32> = (0..crowd as u32).collect();
    generator().shuffle(&mut places);
    places.truncate(count);
    places
}

/// How many of a crowd the sparse workload poisons.
pub fn one_percent(load: Load) -> usize {
    load.entities.div_ceil(100)
}

/// Counts events, and keeps the compiler from skipping their contents.
pub fn read<T>(events: impl Iterator<Item = T>) -> usize {
    events.map(black_box).count()
}

/// Checks that each of `poisoned` entities took one pulse a second, warm-up included.
pub fn check_poison(load: Load, poisoned: usize, events: usize, health: f64) -> Result<()> {
    let pulses = poisoned * (POISON_WARM_UP + load.frames()) / FPS;
    check("the count of damage events", events, pulses)?;
    check("the total health", health, (load.entities * FULL_HEALTH - pulses * PULSE_DAMAGE) as f64)
}

/// Checks that everyone is slowed and tagged once, and that slows ended as often as their
/// random durations predict.
pub fn check_churn(load: Load, expiries: usize, tags: usize, speed: f64) -> Result<()> {
    // A slow lasts 60.5 frames on average, and the last one is still about half to run.
    let each = (CHURN_WARM_UP + load.frames()) as f64 / 60.5 - 0.46;
    let expected = each * load.entities as f64;
    ensure!(
        (expiries as f64 / expected - 1.0).abs() < 0.03,
        "{expiries} slows expired, but about {expected:.0} should have"
    );
    check("the count of chilled tags", tags, load.entities)?;
    check("the total speed", speed, (load.entities * CHILLED_SPEED) as f64)
}
