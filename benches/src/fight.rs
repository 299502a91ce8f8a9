//! Two armies with rotations, stacking effects and triggers. Every frame drains its `damaged` events.

use std::fs::{self, File};
use std::hint::black_box;
use std::{env, process};

use anyhow::{Result, ensure};
use massforge::{
    Detail, Document, Entity, EventKind, Number, Recorder, Recording, Replay, Rules, World,
};
use massforge_fight::{Fight, Rotations};

use crate::engine::FRAME;
use crate::workload::{FPS, Load, Sample, Workload, check, time_frames};

/// Each army is four soldiers to one mage.
pub const ARMIES: Workload = Workload { name: "fight", run: |load| armies(load, None) };
/// The same, streamed to a file.
pub const RECORDED: Workload = Workload { name: "fight-recorded", run: recorded };

/// Long enough for everyone to have begun, and for stacks to have built up.
pub const WARM_UP: usize = 10 * FPS;

fn army(world: &mut World, rules: &Rules, size: usize) -> Result<Vec<Entity>> {
    let mut army = world.spawn_batch(rules.template("mage")?, size / 5)?;
    army.extend(world.spawn_batch(rules.template("soldier")?, size - army.len())?);
    Ok(army)
}

/// A world, its two teams, and the fight between them, which has yet to begin.
pub fn muster(load: Load) -> Result<(World, [Vec<Entity>; 2], Fight)> {
    let document = Document::from_toml(include_str!("../fight.toml"))?;
    let rules = document.rules()?;
    let mut world = World::new(&rules, 0);
    world.record_events(EventKind::Damaged | EventKind::Healed);
    let half = load.entities / 2;
    let teams = [army(&mut world, &rules, half)?, army(&mut world, &rules, load.entities - half)?];
    let fight = Fight::new(&mut world, &Rotations::from_document(&document, &rules)?, &teams, 0)?;
    Ok((world, teams, fight))
}

fn recorded(load: Load) -> Result<Sample> {
    let path = env::temp_dir().join(format!("massforge-benches-{}.rec", process::id()));
    let sample = armies(load, Some(Recorder::to_writer(File::create_new(&path)?)));
    let bytes = fs::read(&path);
    fs::remove_file(&path)?;
    let (sample, mut replay) = (sample?, Replay::new(&Recording::from_bytes(bytes?)?)?);
    replay.play()?;
    let found = replay.findings();
    ensure!(found.divergence.is_none() && found.hashes >= 3, "the replay found {found:?}");
    Ok(sample)
}

fn armies(load: Load, recorder: Option<Recorder>) -> Result<Sample> {
    let (mut world, teams, mut fight) = muster(load)?;
    recorder.map(|recorder| world.start_recording(recorder)).transpose()?;
    let health = world.rules().attribute("health")?;
    let total = |world: &World| -> Number {
        teams.iter().flat_map(|team| world.attribute_batch(team, health)).flatten().sum()
    };
    let mut expected = total(&world);
    let sample = time_frames(WARM_UP, load.frames(), || {
        Ok(fight.advance(&mut world, FRAME, |event| match *black_box(&event).detail() {
            Detail::Damaged { amount, .. } => expected -= amount,
            Detail::Healed { amount, .. } => expected += amount,
            _ => {}
        })?)
    })?;
    if world.is_recording() {
        world.stop_recording()?;
    }
    check("the total health", total(&world), expected)?;
    // Nobody takes over 2 seconds for one use.
    let uses = world.event_count(EventKind::Activated) as usize;
    let least = load.entities * (WARM_UP / FPS + load.seconds - 2) / 2;
    ensure!(uses >= least, "only {uses} abilities were used, and not {least} or more");
    Ok(sample)
}
