//! Recordings and commands that were once written open for ever. Never regenerate a fixture of a
//! format that has been released: add one for a new format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use massforge::{Ending, Hashes, Recorder, Recording, Replay, SavedCommand, World};

use crate::host::{Host, ms, rules};

/// A missing one is written as it would be today, and the test fails so that somebody looks at it.
fn fixture(name: &str, sample: fn() -> Vec<u8>) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings/fixtures").join(name);
    fs::read(&path).unwrap_or_else(|error| {
        fs::write(&path, sample()).unwrap();
        panic!("{name} is new: {error}")
    })
}

fn a_play() -> Vec<u8> {
    let mut host = Host::new(3);
    host.play(80);
    host.world.start_recording(Recorder::in_memory().hashes(Hashes::Every(ms(2_000)))).unwrap();
    host.world.note("frozen");
    host.play(600);
    host.world.stop_recording().unwrap()
}

/// A line for each kind: its bytes in hexadecimal, and its JSON.
fn commands() -> Vec<u8> {
    let (mut host, mut seen, mut lines) = (Host::new(1), BTreeSet::new(), String::new());
    for _ in 0..1500 {
        host.act();
        let command = host.command();
        if let Ok(saved) = host.world.save_command(&command)
            && seen.insert(saved.name())
        {
            lines.extend(saved.to_bytes().iter().map(|byte| format!("{byte:02x}")));
            lines.extend([" ", &saved.to_json(), "\n"]);
        }
    }
    lines.into_bytes()
}

#[test]
fn the_first_format_replays() {
    let recording = Recording::from_bytes(fixture("format-1.rec", a_play)).unwrap();
    assert_eq!(recording.ending(), Ending::Whole);
    let mut replay = Replay::new(&recording).unwrap();
    replay.play().unwrap();
    let found = replay.findings();
    assert!(found.commands == recording.commands() && found.commands > 600);
    // If a correction changes this play, the changelog must list it, and this must expect the divergence.
    assert_eq!((&found.divergence, found.newly_refused, found.unanswered), (&None, 0, 0));
    assert!(found.hashes > 10 && found.dropped.is_empty());
}

#[test]
fn saved_commands_of_the_first_format_load_from_both_encodings() {
    let lines = String::from_utf8(fixture("commands-1.txt", commands)).unwrap();
    let mut world = World::new(&rules(), 0);
    for (hex, json) in lines.lines().map(|line| line.split_once(' ').unwrap()) {
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes = Vec::from_iter((0..hex.len()).step_by(2).map(byte));
        let [packed, text] =
            [&bytes, json.as_bytes()].map(|it| SavedCommand::from_bytes(it).unwrap());
        assert_eq!(packed.to_json(), text.to_json());
        assert!(
            json.starts_with(&format!("{{\"{}\"", world.load_command(&packed).unwrap().name()))
        );
    }
    assert!(lines.lines().count() >= 29);
}
