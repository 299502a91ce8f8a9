//! A replay does what its recording's world did, with none of the host's code.

use massforge::{
    Action, Command, EventKind, EventKinds, HashSection, Hashes, OnMisfit, Passage, Recorder,
    Recording, RecordingError, Replay, Time, World,
};

use crate::host::{Host, describe, gameplay, ms, play, replay, rules};

fn recorded(seed: u64, hashes: Hashes) -> (Host, Vec<u8>) {
    let mut host = Host::new(seed);
    // So that there are checkpoints from before the start, and a world that is not empty.
    host.play(80);
    host.world.start_recording(Recorder::in_memory().hashes(hashes)).unwrap();
    host.play(400);
    let bytes = host.world.stop_recording().unwrap();
    (host, bytes)
}

#[test]
fn every_way_to_change_a_world_is_replayed() {
    for seed in 0..5 {
        let (host, bytes) = recorded(seed, Hashes::EachCommand);
        let replay = play(&bytes);
        assert_eq!(replay.world().state_hash(), host.world.state_hash());
        assert!(replay.findings().hashes > 350 && replay.is_over());
        assert_eq!(replay.findings().commands, Recording::from_bytes(bytes).unwrap().commands());
    }
}

#[test]
fn recording_changes_nothing() {
    let mut unrecorded = Host::new(5);
    unrecorded.play(480);
    assert_eq!(recorded(5, Hashes::Periodic).0.world.state_hash(), unrecorded.world.state_hash());
}

#[test]
fn the_events_are_the_same_whatever_the_viewer_listens_to() {
    for seed in 0..4 {
        let (mut host, mut events) = (Host::new(seed), Vec::new());
        host.world.record_events(gameplay());
        host.world.start_recording(Recorder::in_memory()).unwrap();
        for _ in 0..300 {
            let command = host.command();
            _ = host.world.execute(command);
            events.extend(host.world.drain_events().map(|event| describe(&event)));
        }
        let (mut replay, mut again) = (replay(&host.world.recorded().unwrap()), Vec::new());
        replay.world_mut().record_events(EventKinds::ALL);
        let health = rules().attribute("health").unwrap();
        replay.world_mut().watch_attributes(Some(&[health]));
        while replay.step(None).unwrap().is_some() {
            let drained = replay.world_mut().drain_events();
            again.extend(
                drained.filter(|it| gameplay().contains(it.kind())).map(|it| describe(&it)),
            );
        }
        assert!(events.len() > 300);
        assert_eq!(events, again);
    }
}

#[test]
fn a_replay_may_be_cut_at_any_moment() {
    for seed in 5..8 {
        let (host, bytes) = recorded(seed, Hashes::EachCommand);
        let (mut replay, mut limit) = (replay(&bytes), Time::ZERO);
        while !replay.is_over() {
            limit += ms(37);
            replay.play_until(limit).unwrap();
        }
        assert_eq!(replay.findings().divergence, None);
        assert_eq!(replay.world().state_hash(), host.world.state_hash());
    }
}

fn poisoned() -> World {
    let mut world = World::new(&rules(), 3);
    let unit = world.spawn(rules().template("unit").unwrap()).unwrap();
    world.perform(&Action::apply(world.rules().effect("poison").unwrap()).on(unit)).unwrap();
    world
}

#[test]
fn until_leaves_the_world_as_it_was_in_the_middle_of_an_advance() {
    let (mut whole, mut part) = (poisoned(), poisoned());
    whole.start_recording(Recorder::in_memory()).unwrap();
    whole.advance(ms(10_000)).unwrap();
    part.advance(ms(1_250)).unwrap();
    let mut replay = replay(&whole.stop_recording().unwrap());
    replay.play_until(ms(1_250)).unwrap();
    assert!(!replay.is_over());
    assert_eq!(replay.into_world().state_hash(), part.state_hash());
}

#[test]
fn an_advance_that_ran_out_of_budget_is_not_cut() {
    let rules = format!("limits.advance_budget = 2\n{}", crate::host::RULES);
    let mut world = poisoned();
    world.reload_rules(&massforge::Rules::from_toml(&rules).unwrap(), OnMisfit::Refuse).unwrap();
    world.start_recording(Recorder::in_memory()).unwrap();
    assert!(world.advance(ms(5_000)).unwrap().out_of_budget);
    let mut replay = replay(&world.stop_recording().unwrap());
    (1..=60).for_each(|tenths| replay.play_until(ms(100 * tenths)).unwrap());
    assert!(replay.is_over() && replay.findings().divergence.is_none());
    assert_eq!(replay.world().time(), ms(1_000));
}

#[test]
fn a_divergence_has_its_interval_its_sections_and_with_a_hash_each_its_command() {
    for (hashes, expected) in [
        (Hashes::Periodic, "between 1s and 2s, in: random, attributes"),
        (Hashes::EachCommand, "between 1.25s and 1.5s, after command 6 (`advance`), in: random"),
    ] {
        let mut world = poisoned();
        world.start_recording(Recorder::in_memory().hashes(hashes)).unwrap();
        (0..12).for_each(|_| _ = world.advance(ms(250)));
        let mut replay = replay(&world.stop_recording().unwrap());
        replay.play_until(ms(1_250)).unwrap();
        replay.world_mut().reseed(99);
        replay.play().unwrap();
        let divergence = replay.findings().divergence.clone().unwrap();
        assert!(divergence.to_string().contains(expected), "{divergence}");
        assert!(!divergence.sections.contains(&HashSection::Clock) && replay.is_over());
    }
}

#[test]
fn a_rollback_within_the_recording_costs_no_save() {
    let mut world = World::new(&rules(), 0);
    world.spawn_batch(rules().template("unit").unwrap(), 500).unwrap();
    world.start_recording(Recorder::in_memory()).unwrap();
    let (start, mut checkpoint) = (world.recorded().unwrap().len(), world.checkpoint().unwrap());
    for _ in 0..20 {
        world.checkpoint_into(&mut checkpoint).unwrap();
        world.advance(ms(50)).unwrap();
        world.rollback(&checkpoint).unwrap();
        world.advance(ms(16)).unwrap();
    }
    let bytes = world.stop_recording().unwrap();
    assert!(bytes.len() - start < 1500, "{}", bytes.len() - start);
    assert_eq!(play(&bytes).world().time(), ms(320));
}

#[test]
fn a_recording_follows_a_game_from_world_to_world_with_its_notes() {
    let mut first = poisoned();
    first.start_recording(Recorder::in_memory()).unwrap();
    first.advance(ms(700)).unwrap();
    let (save, checkpoint) = (first.save().unwrap(), first.checkpoint().unwrap());
    first.note("level 2");
    let patched = massforge::Rules::from_toml(&crate::host::RULES.replace("3s", "9s")).unwrap();
    let mut second = World::load(&patched, &save, OnMisfit::Refuse).unwrap().world;
    second.take_over_recording(&mut first).unwrap();
    assert!(second.is_recording() && !first.is_recording());
    second.set_listener(EventKind::Damaged, |world, _| world.note("ouch"));
    second.advance(ms(400)).unwrap();
    second.clear_listener();
    second.rollback(&checkpoint).unwrap();
    second.execute(Command::Advance(ms(5_000))).unwrap();

    let (mut replay, mut told) = (replay(&second.stop_recording().unwrap()), Vec::new());
    while let Some(passage) = replay.step(None).unwrap() {
        told.push(match passage {
            Passage::Note(text) => text,
            Passage::Command(_) => "command".into(),
            Passage::Replacing => "(".into(),
            Passage::Replaced(_) => ")".into(),
            other => panic!("{other:?}"),
        });
    }
    assert_eq!(told.join(" "), "command level 2 ( ) command ouch ( ) command");
    assert_eq!(replay.findings().divergence, None);
    assert_eq!(replay.world().state_hash(), second.state_hash());
}

#[test]
fn a_window_holds_the_last_seconds_in_bounded_memory() {
    let mut host = Host::new(1);
    host.world.start_recording(Recorder::last(ms(3_000))).unwrap();
    for _ in 0..12 {
        host.play(40);
        let replay = play(&host.world.recorded().unwrap());
        assert_eq!(replay.world().state_hash(), host.world.state_hash());
    }

    let (mut world, mut largest) = (poisoned(), 0);
    world.start_recording(Recorder::last(ms(2_000))).unwrap();
    for frame in 1..=200 {
        world.advance(ms(100)).unwrap();
        let bytes = world.recorded().unwrap();
        let held = world.time() - replay(&bytes).world().time();
        assert!(held >= ms(2_000).min(world.time()) && held <= ms(4_000), "{held}");
        assert!(frame < 100 || bytes.len() <= largest + 64);
        largest = if frame < 100 { largest.max(bytes.len()) } else { largest };
    }
}

#[test]
fn misuse_is_refused_and_loses_nothing() {
    let mut world = poisoned();
    assert!(matches!(world.stop_recording(), Err(RecordingError::NotRecording)));
    world.start_recording(Recorder::in_memory()).unwrap();
    assert!(matches!(world.start_recording(Recorder::in_memory()), Err(RecordingError::Busy)));
    world.set_listener(EventKind::Damaged, |world, _| {
        assert!(matches!(world.stop_recording(), Err(RecordingError::Listening)));
        world.flush_recording().unwrap();
    });
    world.advance(ms(1_000)).unwrap();
    assert_eq!(world.event_count(EventKind::Damaged), 2);
    let mut replay: Replay = play(&world.stop_recording().unwrap());
    assert_eq!(replay.world().time(), ms(1_000));
    let refusal = replay.world_mut().start_recording(Recorder::in_memory());
    assert!(matches!(refusal, Err(RecordingError::Busy)));
    replay.into_world().start_recording(Recorder::in_memory()).unwrap();
}
