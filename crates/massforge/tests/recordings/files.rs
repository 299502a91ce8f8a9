//! Recordings as streams and files: cut short, damaged, and from other releases.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use massforge::{Action, Ending, EventKind, Recorder, Recording, RecordingError, Replay, World};

use crate::host::{Host, ms, play, rules};

/// A disk with so much room.
#[derive(Clone)]
struct Disk(Arc<Mutex<Vec<u8>>>, usize);

impl Disk {
    fn new(room: usize) -> Self {
        Self(Arc::default(), room)
    }

    fn file(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.0.lock().unwrap();
        match bytes.len().min(self.1 - file.len()) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            fits => file.write(&bytes[..fits]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn ending(bytes: &[u8]) -> Ending {
    Recording::from_bytes(bytes).unwrap().ending()
}

/// The file, and its length once the first world was in it.
fn streamed() -> (Vec<u8>, usize) {
    let (mut host, disk) = (Host::new(2), Disk::new(usize::MAX));
    host.world.start_recording(Recorder::to_writer(disk.clone())).unwrap();
    let start = disk.file().len();
    host.play(60);
    assert!(host.world.stop_recording().unwrap().is_empty());
    (disk.file(), start)
}

#[test]
fn each_frame_reaches_the_writer_at_once() {
    let (mut host, disk) = (Host::new(7), Disk::new(usize::MAX));
    host.world.start_recording(Recorder::to_writer(disk.clone())).unwrap();
    for _ in 0..10 {
        host.play(9);
        host.world.advance(ms(16)).unwrap();
        assert_eq!(play(&disk.file()).world().state_hash(), host.world.state_hash());
    }
    host.world.reseed(1);
    let hash = host.world.state_hash();
    drop(host);
    assert_eq!(ending(&disk.file()), Ending::CutShort);
    assert_eq!(play(&disk.file()).world().state_hash(), hash);
}

#[test]
fn a_file_that_is_cut_anywhere_plays_up_to_its_last_whole_block() {
    let ((file, start), mut played) = (streamed(), 0);
    assert_eq!(ending(&file), Ending::Whole);
    for length in (1..start).step_by(97) {
        assert!(matches!(Recording::from_bytes(&file[..length]), Err(RecordingError::NoStart)));
    }
    for length in (start..file.len()).step_by(41) {
        let zeroed = [&file[..length], &[0; 4096]].concat();
        assert_eq!([ending(&file[..length]), ending(&zeroed)], [Ending::CutShort; 2], "{length}");
        let commands = play(&file[..length]).findings().commands;
        assert!(commands >= played);
        played = commands;
    }
    assert!(played > 40);
}

#[test]
fn damage_is_told_from_a_cut_and_what_comes_before_it_plays() {
    let (file, start) = streamed();
    for place in (start..file.len()).step_by(53) {
        let mut damaged = file.clone();
        damaged[place] ^= 0x10;
        assert_eq!(ending(&damaged), Ending::Damaged, "{place}");
        play(&damaged);
    }
}

#[test]
fn other_files_and_newer_formats_are_named() {
    let save = World::new(&rules(), 0).save().unwrap().to_bytes();
    for other in [&save[..], b"", b"[attributes]"] {
        assert!(matches!(Recording::from_bytes(other), Err(RecordingError::NotARecording)));
    }
    let mut newer = streamed().0;
    newer[8] = 2;
    let error = Recording::from_bytes(newer).unwrap_err().to_string();
    assert!(error.contains("format 2 is newer"), "{error}");
}

#[test]
fn a_full_disk_ends_the_recording_and_not_the_game() {
    let (mut host, mut twin, disk) = (Host::new(2), Host::new(2), Disk::new(streamed().1 + 900));
    host.world.start_recording(Recorder::to_writer(disk.clone())).unwrap();
    host.play(100);
    twin.play(100);
    assert_eq!(host.world.state_hash(), twin.world.state_hash());
    assert!(matches!(host.world.flush_recording(), Err(RecordingError::Write(_))));
    assert!(matches!(host.world.stop_recording(), Err(RecordingError::Write(_))));
    assert!(play(&disk.file()).findings().commands > 0);
    assert!(host.world.start_recording(Recorder::to_writer(Disk::new(9))).is_err());
    assert!(!host.world.is_recording());
}

#[test]
fn the_call_that_panics_is_in_the_recording() {
    let disk = Disk::new(usize::MAX);
    for recorder in [Recorder::to_writer(disk.clone()), Recorder::last(ms(1_000))] {
        let mut world = World::new(&rules(), 0);
        world.start_recording(recorder).unwrap();
        let unit = world.spawn(rules().template("unit").unwrap()).unwrap();
        world.set_listener(EventKind::Died, |_, _| panic!("a bug in the game"));
        let blow = AssertUnwindSafe(|| world.perform(&Action::damage(500).on(unit)));
        assert!(catch_unwind(blow).is_err());
        let bytes = world.recorded().unwrap_or_else(|_| disk.file());
        assert_eq!(ending(&bytes), Ending::CutShort);
        assert_eq!(play(&bytes).world().event_count(EventKind::Died), 1);
    }
}

#[test]
fn forged_entries_are_refused_or_played_with_no_panic() {
    let mut host = Host::new(4);
    host.world.start_recording(Recorder::in_memory()).unwrap();
    let start = host.world.recorded().unwrap().len() - 100;
    host.play(80);
    let (file, mut dice) = (host.world.stop_recording().unwrap(), fastrand::Rng::with_seed(1));
    let (rules, mut played) = (rules(), 0);
    for _ in 0..150 {
        let mut forged = file.clone();
        forged[dice.usize(start..file.len())] = dice.u8(..);
        let mut blocks = &mut forged[12..];
        while let Some((head, rest)) = blocks.split_first_chunk_mut::<8>()
            && let length = u32::from_le_bytes(*head.first_chunk().unwrap())
            && let Some((entries, rest)) = rest.split_at_mut_checked(length as usize)
            && let Some((checksum, rest)) = rest.split_first_chunk_mut()
        {
            *checksum = xxhash_rust::xxh3::xxh3_64(entries).to_le_bytes();
            blocks = rest;
        }
        let replay = Recording::from_bytes(forged).and_then(|it| Replay::under(&it, &rules));
        played += u32::from(replay.and_then(|mut it| it.play_until(ms(60_000))).is_ok());
    }
    assert!((40..145).contains(&played), "{played}");
}
