//! The frame of `Crowd.cs`, in Rust. It prints the mean milliseconds, and then totals that must agree.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use massforge::{Action, Detail, EventKind, Number, Rules, Time, World};

const ENTITIES: usize = 1_000_000;
const SHOWN: usize = 10_000;
const WARM_UP: usize = 120;
const FRAMES: usize = 600;

fn main() -> Result<(), Box<dyn Error>> {
    let rules = Rules::from_toml(include_str!("../rules.toml"))?;
    let health = rules.attribute("health")?;
    let mut world = World::new(&rules, 0);
    world.record_events(EventKind::Damaged);
    let crowd = world.spawn_batch(rules.template("unit")?, ENTITIES)?;
    world.perform_batch(&Action::apply(rules.effect("incubating")?), &crowd)?;
    for _ in 0..60 {
        world.tick(Time::frame(60))?;
    }
    let shown = Vec::from_iter(crowd.into_iter().step_by(ENTITIES / SHOWN));
    let mut values = Vec::with_capacity(SHOWN);

    let (mut damage, mut start) = (0, Instant::now());
    for frame in 0..WARM_UP + FRAMES {
        if frame == WARM_UP {
            start = Instant::now();
        }
        world.advance(Time::frame(60))?;
        for event in world.drain_events() {
            if let Detail::Damaged { amount, .. } = *event.detail()
                && black_box(event.entity()).is_some()
            {
                damage += amount.millionths();
            }
        }
        values.clear();
        values.extend(world.attribute_batch(&shown, health).map(Option::unwrap_or_default));
        black_box(&values);
    }
    let mean = start.elapsed().as_secs_f64() * 1e3 / FRAMES as f64;
    println!("{mean:.3} {damage} {}", values.into_iter().map(Number::millionths).sum::<i64>());
    Ok(())
}
