//! The dense workload's memory traffic alone, with no scheduling and nothing fetched ahead.

use anyhow::Result;

use crate::jobs::{self, FULL_HEALTH, POISON_WARM_UP, PULSE_DAMAGE};
use crate::workload::{FPS, Load, Sample, Workload, time_frames};

/// Each frame's due list is known in advance. A pulse touches one instance, one row and one event.
pub const DENSE: Workload = Workload { name: "floor-dense", run };

#[repr(align(64))]
struct Instance {
    owner: u32,
    next_pulse: usize,
    damage: i64,
}

#[derive(Clone)]
#[repr(align(64))]
struct Row {
    health: i64,
}

fn run(load: Load) -> Result<Sample> {
    let mut rows = vec![Row { health: FULL_HEALTH as i64 }; load.entities];
    let mut instances = Vec::with_capacity(load.entities);
    let mut due = vec![Vec::new(); FPS];
    for (owner, rank) in (0..).zip(jobs::pick(load.entities, load.entities)) {
        let next_pulse = rank as usize % FPS;
        instances.push(Instance { owner, next_pulse, damage: PULSE_DAMAGE as i64 });
        due[next_pulse].push(owner);
    }

    let (mut events, mut frame, mut hits) = (Vec::new(), 0, 0);
    let sample = time_frames(POISON_WARM_UP, load.frames(), || {
        for &slot in &due[frame % FPS] {
            let instance = &mut instances[slot as usize];
            let row = &mut rows[instance.owner as usize];
            row.health = (row.health - instance.damage).max(0);
            events.push((instance.next_pulse, instance.owner, instance.damage, row.health));
            instance.next_pulse += FPS;
        }
        hits += jobs::read(events.drain(..));
        frame += 1;
        Ok(())
    })?;
    let total = rows.iter().map(|row| row.health as f64).sum();
    jobs::check_poison(load, load.entities, hits, total)?;
    Ok(sample)
}
