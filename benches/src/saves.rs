//! Checkpoints and hashes of a fight, and whole-world saves of a crowd.

use std::hint::black_box;

use anyhow::{Context, Result};
use massforge::{Checkpoint, OnMisfit, StateHash, World, WorldSave};

use crate::engine::{Crowd, FRAME};
use crate::fight;
use crate::workload::{Load, Sample, Workload, check, time_frames};

/// A plain copy of as many bytes as a checkpoint of the fight has.
pub const MEMCPY: Workload = Workload { name: "memcpy", run: memcpy };
/// Taking a checkpoint over an earlier one.
pub const CHECKPOINT: Workload = Workload { name: "checkpoint", run: checkpoint };
/// Going back to one.
pub const ROLLBACK: Workload = Workload { name: "rollback", run: rollback };
/// The state hash.
pub const HASH: Workload = Workload { name: "hash", run: hash };
/// Spawning a crowd, and giving each a poison and a buff.
pub const POPULATE: Workload =
    Workload { name: "populate", run: |load| Ok(once(|| crowd(load))?.0) };
/// From that world to its checksummed bytes.
pub const SAVE: Workload = Workload { name: "save", run: save };
/// From those bytes to a world.
pub const LOAD: Workload = Workload { name: "load", run: load };

const WARM_UP: usize = 4;

/// A fight in full swing, and a checkpoint of it from a few frames before, with its hash.
fn fighting(load: Load) -> Result<(World, Checkpoint, StateHash)> {
    let (mut world, _, mut fight) = fight::muster(load)?;
    let mut play = |world: &mut World, frames| {
        (0..frames).try_for_each(|_| fight.advance(world, FRAME, |_| {}))
    };
    play(&mut world, fight::WARM_UP)?;
    let (earlier, hash) = (world.checkpoint()?, world.state_hash());
    play(&mut world, 8)?;
    Ok((world, earlier, hash))
}

fn memcpy(load: Load) -> Result<Sample> {
    let size = fighting(load)?.1.size();
    let (source, mut copy) = (vec![1_u8; size], vec![2; size]);
    let sample = time_frames(WARM_UP, load.frames(), || {
        black_box(&mut copy).copy_from_slice(black_box(&source));
        Ok(())
    })?;
    check("the copy's being equal", copy == source, true)?;
    Ok(sample)
}

fn checkpoint(load: Load) -> Result<Sample> {
    let (mut world, mut checkpoint, _) = fighting(load)?;
    let hash = world.state_hash();
    let sample = time_frames(WARM_UP, load.frames(), || {
        Ok(world.checkpoint_into(black_box(&mut checkpoint))?)
    })?;
    world.advance(FRAME)?;
    world.rollback(&checkpoint)?;
    check("the hash", world.state_hash(), hash)?;
    Ok(sample)
}

fn rollback(load: Load) -> Result<Sample> {
    let (mut world, earlier, hash) = fighting(load)?;
    let sample =
        time_frames(WARM_UP, load.frames(), || Ok(black_box(&mut world).rollback(&earlier)?))?;
    check("the hash", world.state_hash(), hash)?;
    Ok(sample)
}

fn hash(load: Load) -> Result<Sample> {
    let (mut world, earlier, hash) = fighting(load)?;
    world.rollback(&earlier)?;
    time_frames(WARM_UP, load.frames(), || check("the hash", black_box(&world).state_hash(), hash))
}

/// Times one call, and keeps its result so that dropping it is not timed.
fn once<T>(mut job: impl FnMut() -> Result<T>) -> Result<(Sample, T)> {
    let mut result = None;
    let sample = time_frames(0, 1, || job().map(|done| result = Some(done)))?;
    Ok((sample, result.context("the job did not run")?))
}

fn crowd(load: Load) -> Result<Crowd> {
    let mut crowd = Crowd::spawn("unit", load)?;
    crowd.apply_to_all("poison")?;
    crowd.apply_to_all("blessing")?;
    Ok(crowd)
}

fn save(load: Load) -> Result<Sample> {
    let world = crowd(load)?.world;
    let (sample, bytes) = once(|| Ok(world.save()?.to_bytes()))?;
    check("the entities saved", WorldSave::from_bytes(&bytes)?.entity_count(), load.entities)?;
    Ok(sample)
}

fn load(load: Load) -> Result<Sample> {
    let Crowd { rules, world, .. } = crowd(load)?;
    let bytes = world.save()?.to_bytes();
    let (sample, loaded) =
        once(|| Ok(World::load(&rules, &WorldSave::from_bytes(&bytes)?, OnMisfit::Refuse)?))?;
    check("the hash", loaded.world.state_hash(), world.state_hash())?;
    Ok(sample)
}
