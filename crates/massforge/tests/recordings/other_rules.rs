//! The same commands under changed rules.

use massforge::{Action, Number, Recorder, Recording, Replay, Rules, Use, World};

use crate::host::{Host, RULES, ms, rules};

fn under(rules: &str, bytes: Vec<u8>) -> Replay {
    let (recording, rules) = (Recording::from_bytes(bytes), Rules::from_toml(rules));
    let mut replay = Replay::under(&recording.unwrap(), &rules.unwrap()).unwrap();
    replay.play().unwrap();
    assert_eq!((replay.findings().hashes, &replay.findings().divergence), (0, &None));
    replay
}

fn healths(world: &World) -> Vec<i64> {
    let health = world.rules().attribute("health").unwrap();
    world.entities().map(|it| world.attribute(it, health).unwrap().to_int()).collect()
}

fn duel() -> Vec<u8> {
    let (rules, mut world) = (rules(), World::new(&rules(), 0));
    world.define_function("luck", |_, _| Number::ZERO).unwrap();
    world.start_recording(Recorder::in_memory()).unwrap();
    let pair = world.spawn_batch(rules.template("unit").unwrap(), 2).unwrap();
    for _ in 0..4 {
        world.use_ability(&Use::new(rules.ability("jab").unwrap(), pair[0]).on(pair[1])).unwrap();
        world.advance(ms(500)).unwrap();
    }
    world.stop_recording().unwrap()
}

#[test]
fn commands_that_are_now_refused_are_counted() {
    let slower = under(&RULES.replace("0.4s", "0.9s").replace("= 12", "= 20"), duel());
    assert_eq!((slower.findings().newly_refused, slower.findings().unanswered), (2, 0));
    assert_eq!(healths(slower.world()), [100, 60]);
    let without = under(&RULES.replace("jab", "poke"), duel());
    assert_eq!((without.findings().newly_refused, without.findings().commands), (4, 9));
    let renamed =
        RULES.replace("jab", "poke").replace("usable_when", "renamed_from = ['jab']\nusable_when");
    assert_eq!(healths(under(&renamed, duel()).world()), [100, 52]);
}

#[test]
fn questions_that_were_never_asked_are_counted() {
    let replay = under(&RULES.replace("damage = 12", "damage = '12 + luck(9)'"), duel());
    assert_eq!((replay.findings().newly_refused, replay.findings().unanswered), (0, 4));
}

#[test]
fn commands_find_their_entities_though_summons_take_their_indices() {
    let mut world = World::new(&rules(), 0);
    world.start_recording(Recorder::in_memory()).unwrap();
    for damage in [10, 20, 30] {
        let unit = world.spawn(rules().template("unit").unwrap()).unwrap();
        world.perform(&Action::damage(damage).on(unit)).unwrap();
    }
    let escorted = format!(
        "{RULES}effects = ['escort']\n[templates.pet]\n\
         [effects.escort]\nduration = 'infinite'\non_apply = [{{ summon = 'pet' }}]"
    );
    let replay = under(&escorted, world.stop_recording().unwrap());
    assert_eq!(healths(replay.world()), [90, 100, 80, 100, 70, 100]);
}

#[test]
fn a_delivery_finds_its_payload_though_an_earlier_one_was_never_launched() {
    let (rules, mut world) = (rules(), World::new(&rules(), 0));
    world.start_recording(Recorder::in_memory()).unwrap();
    let crowd = world.spawn_batch(rules.template("unit").unwrap(), 4).unwrap();
    for (archer, target) in [(0, 1), (0, 2), (1, 3)] {
        let shot = Use::new(rules.ability("shoot").unwrap(), crowd[archer]).on(crowd[target]);
        world.use_ability(&shot).unwrap();
        world.advance(ms(300)).unwrap();
    }
    for arrow in Vec::from_iter(world.payloads()) {
        world.deliver(arrow.payload, arrow.target, None).unwrap();
    }
    let replay = under(&RULES.replace("0.2s", "5s"), world.stop_recording().unwrap());
    assert_eq!(healths(replay.world()), [100, 91, 100, 91]);
    assert_eq!(replay.findings().newly_refused, 2);
}

#[test]
fn a_launch_that_is_new_lands_if_the_recorded_hosts_would() {
    let mut world = World::new(&rules(), 0);
    world.set_auto_landing(true);
    world.define_function("luck", |_, _| Number::ZERO).unwrap();
    world.start_recording(Recorder::in_memory()).unwrap();
    let pair = world.spawn_batch(rules().template("unit").unwrap(), 2).unwrap();
    world.use_ability(&Use::new(rules().ability("jab").unwrap(), pair[0]).on(pair[1])).unwrap();
    world.advance(ms(1_000)).unwrap();
    let thrown = RULES.replace("damage = 12", "launch = 'arrow', flight = '0.5s'");
    let replay = under(&thrown, world.stop_recording().unwrap());
    assert_eq!((healths(replay.world()), replay.findings().unanswered), (vec![100, 91], 0));
}

#[test]
fn any_play_runs_to_its_end_under_the_new_rules_alone() {
    let changed = RULES.replace("0.5s", "0.3s").replace("glow", "gleam");
    for seed in 0..2 {
        let mut host = Host::new(seed);
        host.play(60);
        host.world.start_recording(Recorder::in_memory()).unwrap();
        host.play(300);
        let bytes = host.world.stop_recording().unwrap();
        let commands = Recording::from_bytes(&bytes[..]).unwrap().commands();
        let replay = under(&changed, bytes);
        assert_eq!(replay.findings().commands, commands);
        assert!(replay.world().rules().effect("gleam").is_ok() && replay.findings().unanswered > 0);
    }
}
