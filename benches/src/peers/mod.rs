//! What massforge is measured against. Each runs on one thread.

pub mod alchemy;
pub mod floor;
pub mod timers;

use std::time::Duration;

use anyhow::Result;
use bevy_app::App;
use bevy_time::Time;

use crate::workload::{FPS, Load, Sample, time_frames};

/// Times an app's updates, on a clock whose frames add up to exact seconds.
pub fn time_app(app: &mut App, warm_up: usize, load: Load) -> Result<Sample> {
    app.init_resource::<Time>();
    let mut frames = 0;
    time_frames(warm_up, load.frames(), || {
        frames += 1;
        let now = Duration::from_secs(frames) / FPS as u32;
        app.world_mut().resource_mut::<Time>().advance_to(now);
        app.update();
        Ok(())
    })
}
