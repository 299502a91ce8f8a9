//! Recordings and saved commands: as they are, and with each block mended so that its entries are read.
#![no_main]

use std::sync::LazyLock;

use massforge::{Recording, Replay, Rules, SavedCommand, Time, World};

const HEADER: usize = 12;

/// Those of the frozen recording, which seeds the target, with limits that end a loop soon.
static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let rules = include_str!("../../crates/massforge/tests/recordings/rules.toml");
    Rules::from_toml(&format!("limits = {{ chain_actions = 50, advance_budget = 500 }}\n{rules}"))
        .unwrap()
});

fn replay(bytes: &[u8]) {
    let Ok(recording) = Recording::from_bytes(bytes) else { return };
    // The recorded rules may allow any amount of work, so they are only compiled and loaded under.
    let _ = Replay::new(&recording);
    let Ok(mut replay) = Replay::under(&recording, &RULES) else { return };
    for until in [Time::from_millis(700), Time::from_secs(4), Time::from_secs(100_000)] {
        let _ = replay.play_until(until);
    }
    replay.world().save().unwrap();
}

fn mend(mut blocks: &mut [u8]) -> Option<()> {
    loop {
        let (head, rest) = blocks.split_first_chunk_mut::<8>()?;
        let length = u32::from_le_bytes(*head.first_chunk()?);
        head[4..].copy_from_slice(&(!length).to_le_bytes());
        let (entries, rest) = rest.split_at_mut_checked(length as usize)?;
        let (checksum, rest) = rest.split_first_chunk_mut()?;
        *checksum = xxhash_rust::xxh3::xxh3_64(entries).to_le_bytes();
        blocks = rest;
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(saved) = SavedCommand::from_bytes(bytes) {
        let _ = World::new(&RULES, 1).load_command(&saved);
    }
    replay(bytes);
    let mut mended = bytes.to_vec();
    mended.get_mut(HEADER..).and_then(mend);
    replay(&mended);
});
