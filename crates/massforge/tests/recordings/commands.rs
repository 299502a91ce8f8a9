//! A saved command means in another world what the command meant in its own.

use std::collections::BTreeSet;

use massforge::{Action, Command, Refusal, Rules, SaveError, SavedCommand, Use, World};

use crate::host::{Host, rules};

#[test]
fn peers_that_trade_every_kind_of_command_stay_in_step() {
    let mut names = BTreeSet::new();
    for seed in 0..4 {
        let [mut here, mut there] = [(); 2].map(|()| Host::new(seed));
        for turn in 0..400 {
            let command = here.command();
            // The peer makes the same choice, so that its callbacks know the same entities.
            _ = there.command();
            // A reload may have taken its effect away.
            let Ok(saved) = here.world.save_command(&command) else { continue };
            let received = match turn % 4 {
                0 => SavedCommand::from_bytes(&saved.to_bytes()).unwrap(),
                1 => SavedCommand::from_bytes(saved.to_json().as_bytes()).unwrap(),
                2 => serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap(),
                _ => postcard::from_bytes(&postcard::to_allocvec(&saved).unwrap()).unwrap(),
            };
            assert_eq!(received.name(), command.name());
            names.insert(command.name());
            let loaded = there.world.load_command(&received).unwrap();
            let [ours, theirs] = [here.world.execute(command), there.world.execute(loaded)];
            assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
            assert_eq!(here.world.state_hash(), there.world.state_hash(), "{}", saved.to_json());
        }
    }
    assert!(names.len() >= 27, "{names:?}");
}

#[test]
fn a_command_reads_by_its_names() {
    let mut world = World::new(&rules(), 0);
    let crowd = world.spawn_batch(rules().template("unit").unwrap(), 2).unwrap();
    let usage = Use::new(world.rules().ability("jab").unwrap(), crowd[0]).on(crowd[1]);
    let saved = world.save_command(&Command::UseAbility(usage)).unwrap();
    let json = r#"{"use_ability":{"usage":{"by":"0v1","ability":{"name":"jab","target":"1v1"}}}}"#;
    assert_eq!(saved.to_json(), json);
    assert!(saved.to_bytes().len() <= 20);

    let mut other = World::new(&Rules::from_toml("abilities.poke = {}").unwrap(), 0);
    let error = other.load_command(&saved).unwrap_err();
    assert!(matches!(error, SaveError::Misfits(_)) && error.to_string().contains("`jab`"));
}

#[test]
fn what_is_no_command_is_refused_with_its_cause() {
    let world = World::new(&Rules::from_toml("").unwrap(), 0);
    let foreign = Command::Perform(Action::apply(rules().effect("storm").unwrap()));
    assert_eq!(world.save_command(&foreign), Err(Refusal::UnknownId));
    for (bytes, cause) in [
        (&b"\x01"[..], "ends too early"),
        (b"\x01\x00", "no command"),
        (b"\x01\xf0\x00", "unknown field"),
        (b"\x01\x13\x00\x00", "after its end"),
        (br#"{"explode":{}}"#, "unknown variant `explode`"),
        (br#"{"advance":{"dleta":1}}"#, "unknown field `dleta`"),
    ] {
        let error = SavedCommand::from_bytes(bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
