//! Checkpoints in memory, and the hash that compares two worlds.

use std::sync::RwLock;

use massforge::{Checkpoint, HashSection};

use crate::pointers::{Count, Mut, Out, OutArray, OutObject, Owned, Ref};
use crate::status::{MfStatus, guard};
use crate::values::MfTime;
use crate::world::{MfWorld, unused};

/// An exact copy of a world's state in memory, handles included.
pub struct MfCheckpoint(RwLock<Checkpoint>);

/// The hash of the gameplay state, which is the same on every machine.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_hash(world: Ref<MfWorld>, hash: Out<u64>) -> MfStatus {
    world.read(|world| hash.answer("hash", world.state_hash().value()))
}

/// The hash of each part of the state, indexed by `MF_HASH_*`, to find where two peers differ.
/// Later releases may add parts.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_hash_sections(
    world: Ref<MfWorld>,
    hashes: OutArray<u64>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let hash = world.state_hash();
        let sections = HashSection::ALL.iter().map(|&section| hash.section(section));
        hashes.buffer(capacity, "hashes")?.fill(sections, count)
    })
}

/// Takes a new checkpoint.
#[unsafe(no_mangle)]
pub extern "C" fn mf_checkpoint_create(
    world: Ref<MfWorld>,
    checkpoint: OutObject<MfCheckpoint>,
) -> MfStatus {
    let take = || Ok(MfCheckpoint(world.get("world")?.hosted()?.world.checkpoint()?.into()));
    guard(|| checkpoint.give("checkpoint", take))
}

/// Takes a checkpoint over an earlier one. It allocates only if the state has outgrown that.
#[unsafe(no_mangle)]
pub extern "C" fn mf_checkpoint_update(
    world: Ref<MfWorld>,
    checkpoint: Mut<MfCheckpoint>,
) -> MfStatus {
    world.read(|world| {
        Ok(world.checkpoint_into(&mut *checkpoint.get("checkpoint")?.0.try_write()?)?)
    })
}

/// When a checkpoint was taken, and how many bytes taking or restoring it copies. Either may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_checkpoint_info(
    checkpoint: Ref<MfCheckpoint>,
    time: Out<MfTime>,
    bytes: Out<usize>,
) -> MfStatus {
    guard(|| {
        let checkpoint = checkpoint.get("checkpoint")?.0.try_read()?;
        time.optional().put(checkpoint.time().flicks());
        bytes.optional().put(checkpoint.size());
        Ok(())
    })
}

/// Becomes exactly the world that the checkpoint was taken of, rules and handles included.
///
/// Handles made since will be given out again, so forget them. Callbacks and buffered events stay.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_rollback(
    world: Mut<MfWorld>,
    checkpoint: Ref<MfCheckpoint>,
) -> MfStatus {
    world.write_hosted(|hosted| {
        hosted.world.get_mut()?.rollback(&*checkpoint.get("checkpoint")?.0.try_read()?)?;
        hosted.follow_rules();
        Ok(())
    })
}

/// Frees a checkpoint. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_checkpoint_destroy(checkpoint: Owned<MfCheckpoint>) -> MfStatus {
    guard(|| checkpoint.destroy(|checkpoint| unused(&checkpoint.0)))
}
