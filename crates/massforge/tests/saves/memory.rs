//! A spawn, a load or a restore that memory cannot hold is an error, and the world is as it was.

use std::process::Command;

use massforge::{Action, OnMisfit, Recorder, Recording, Refusal, Replay, Restore, SaveError};

use crate::support::*;

const LIMITED: &str = "MASSFORGE_TEST_MEMORY_IS_LIMITED";

/// Takes all the address space that the process may have, but for a little.
fn ballast() -> Vec<Vec<u8>> {
    const SMALLEST: usize = 64 << 10;
    let (mut blocks, spare) = (Vec::with_capacity(4096), Vec::<u8>::with_capacity(SMALLEST));
    let mut size = 1 << 30;
    while size >= SMALLEST {
        let mut block = Vec::new();
        match block.try_reserve_exact(size) {
            Ok(()) => blocks.push(block),
            Err(_) => size /= 2,
        }
    }
    drop(spare);
    blocks
}

#[test]
fn what_memory_cannot_hold_is_refused() {
    if std::env::var_os(LIMITED).is_none() {
        let script =
            "ulimit -v 1000000 && exec \"$0\" --exact memory::what_memory_cannot_hold_is_refused";
        let mut limited = Command::new("sh");
        limited.args(["-c", script]).arg(std::env::current_exe().unwrap()).env(LIMITED, "1");
        let output = limited.output().unwrap();
        return assert!(
            String::from_utf8_lossy(&output.stdout).contains(" 1 passed"),
            "{output:?}"
        );
    }
    let mut world = massforge::World::new(&rules(), 0);
    // As many instances as fill their store, so that one more must double it.
    let orcs = world.spawn_batch(world.rules().template("orc").unwrap(), 8192).unwrap();
    world.perform_batch(&Action::apply(world.rules().effect("curse").unwrap()), &orcs).unwrap();
    let (save, hash) = (world.save().unwrap(), world.state_hash());
    let restore = Restore::state(&world.snap(orcs[0]), orcs[1]);
    world.start_recording(Recorder::in_memory()).unwrap();
    let mut unrecorded = massforge::World::new(&rules(), 0);

    let ballast = ballast();
    let loaded_unrecorded = unrecorded.load_in_place(&save, OnMisfit::Refuse);
    let (loaded, restored) =
        (world.load_in_place(&save, OnMisfit::Refuse), world.restore(&restore));
    let spawned = world.spawn_batch(world.template(orcs[0]).unwrap(), 100_000);
    drop(ballast);
    assert_eq!(spawned, Err(Refusal::OutOfMemory));
    for error in [loaded, loaded_unrecorded].map(Result::unwrap_err) {
        assert!(matches!(error, SaveError::OutOfMemory) && error.to_string().contains("memory"));
    }
    assert_eq!((restored, world.state_hash()), (Err(Refusal::OutOfMemory), hash));
    assert!(world.exists(orcs[0]) && world.restore(&restore).is_ok());

    // A replay has the memory, and must still do nothing for those calls.
    let recording = Recording::from_bytes(world.stop_recording().unwrap()).unwrap();
    let mut replay = Replay::new(&recording).unwrap();
    replay.play().unwrap();
    assert_eq!(replay.world().state_hash(), world.state_hash());
}
