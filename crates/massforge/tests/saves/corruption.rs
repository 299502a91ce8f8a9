//! A damaged or edited save gives an error or a sound world: never a panic, a hang or a huge allocation.

use massforge::{OnMisfit, Restore, Rules, Save, SaveError, World};
use serde_json::{Value, json};

use crate::fixtures::samples;
use crate::mechanics;
use crate::support::*;

fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

fn with_good_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 8);
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Opens a save and plays on from it. What was accepted must itself save and load.
fn play_on(rules: &Rules, bytes: &[u8]) -> Result<(), SaveError> {
    let mut world = World::new(rules, 0);
    let save = Save::from_bytes(bytes)?;
    let (mage, orc) = (world.add("mage"), world.add("orc"));
    match save {
        Save::Attributes(values) => _ = world.restore(&Restore::attributes(&values, mage)),
        Save::Entity(state) => _ = world.restore(&restore_of(&state, mage, orc)),
        Save::World(save) => world = World::load(rules, &save, OnMisfit::Drop)?.world,
        _ => unreachable!("there are three kinds"),
    }
    let copy = world.reopen(rules, OnMisfit::Refuse).world;
    assert_eq!(copy.state_hash(), world.state_hash());
    for (call, span) in [(0, "20ms"), (1, "1h")] {
        brawl_call(&mut world, call);
        // An edited clock may be at its end.
        let _ = world.tick(time(span));
    }
    Vec::from_iter(world.entities()).into_iter().for_each(|entity| world.despawn(entity).unwrap());
    assert_eq!(world.statistics().active_effects, 0);
    Ok(())
}

#[test]
fn every_truncation_is_called_one() {
    for (name, save) in samples() {
        let (binary, json) = (save.to_bytes(), save.to_json().unwrap());
        let step = if json.len() > 5000 { 61 } else { 1 };
        let cuts = (0..binary.len()).map(|end| &binary[..end]);
        for cut in cuts.chain((0..json.len() - 1).step_by(step).map(|end| &json.as_bytes()[..end]))
        {
            let error = Save::from_bytes(cut).unwrap_err();
            assert!(
                matches!(error, SaveError::Truncated { length, .. } if length == cut.len()),
                "{name}: {error}"
            );
        }
    }
}

#[test]
fn every_flipped_bit_is_noticed() {
    for (name, save) in samples() {
        let bytes = save.to_bytes();
        for bit in 0..bytes.len() * 8 {
            let error = Save::from_bytes(&flipped(&bytes, bit)).unwrap_err();
            let in_header = bit < 20 * 8;
            assert!(
                in_header || matches!(error, SaveError::Checksum),
                "{name}, bit {bit}: {error}"
            );
        }
    }
}

#[test]
fn no_flipped_bit_changes_what_a_json_save_holds() {
    for (name, save) in samples() {
        let json = save.to_json().unwrap().into_bytes();
        let step = if json.len() > 5000 { 211 } else { 3 };
        for bit in (0..json.len() * 8).step_by(step) {
            let opened = Save::from_bytes(&flipped(&json, bit));
            assert!(!opened.is_ok_and(|opened| opened != save), "{name}, bit {bit}");
        }
    }
}

/// As in a game's own save, which may have no checksum.
#[test]
fn damage_that_no_checksum_catches_is_harmless() {
    let rules = rules();
    for (_, save) in &samples()[4..] {
        let bytes = save.to_bytes();
        let outcomes = (20 * 8..(bytes.len() - 8) * 8).step_by(7).map(|bit| {
            let (damaged, mut accepted) = (with_good_checksum(flipped(&bytes, bit)), false);
            let used = allocation_counter::measure(|| accepted = play_on(&rules, &damaged).is_ok());
            assert!(used.bytes_max < 4 << 20, "bit {bit} took {} bytes", used.bytes_max);
            accepted
        });
        let (accepted, refused): (Vec<_>, Vec<_>) = outcomes.partition(|&accepted| accepted);
        assert!(accepted.len() > 100 && refused.len() > 100);
    }
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => (0..)
            .zip(items)
            .for_each(|(index, item)| pointers(item, &format!("{at}/{index}"), found)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, item)| pointers(item, &format!("{at}/{key}"), found))
        }
        _ => {}
    }
    found.push(at.to_owned());
}

fn edits_of(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => json!([!flag]),
        Value::Number(_) => json!([0, -1, u32::MAX, i64::MAX, "-9223372036854.775808"]),
        Value::String(text) if text.parse::<massforge::Time>().is_ok() => {
            json!(["0s", "-1s", "0.000000002s", "13071672387s", "-13071672387s"])
        }
        Value::String(text) if text.parse::<massforge::SavedEntity>().is_ok() => {
            json!(["0v0", "0v1", "1v1", "1v4294967294", "4294967295v1"])
        }
        Value::String(_) => json!(["", "rage", "itself"]),
        Value::Array(items) => {
            json!([[], ([&items[..], items].concat()), Vec::from_iter(items.iter().rev())])
        }
        Value::Object(_) => json!([null, {}]),
        Value::Null => json!([1]),
    }
}

#[test]
fn no_edit_of_one_field_breaks_a_world() {
    let (rules, samples) = (rules(), samples());
    let mut world = serde_json::to_value(&samples[5].1).unwrap();
    // A pending restore holds a snapshot, whose fields get their turn by themselves.
    world["world_save"]["pending"].as_array_mut().unwrap().drain(..2);
    for original in [serde_json::to_value(&samples[4].1).unwrap(), world] {
        let (mut found, mut outcomes) = (Vec::new(), [0; 2]);
        pointers(&original, "", &mut found);
        for pointer in found {
            let mut edited = original.clone();
            for edit in edits_of(original.pointer(&pointer).unwrap()).as_array().unwrap() {
                *edited.pointer_mut(&pointer).unwrap() = edit.clone();
                println!("{pointer} = {edit}");
                outcomes[usize::from(play_on(&rules, edited.to_string().as_bytes()).is_ok())] += 1;
            }
        }
        assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
    }
}

#[test]
fn no_edit_of_a_clock_link_or_var_breaks_a_world() {
    let rules = mechanics::rules();
    let play = |json: Value| {
        let mut world = mechanics::arena(&rules);
        let [mage, ally] = ["mage"; 2].map(|name| world.add(name));
        match serde_json::from_value(json).ok()? {
            Save::Entity(state) => _ = world.restore(&restore_of(&state, mage, ally)).ok()?,
            save => _ = world.load_in_place(&save.try_into().ok()?, OnMisfit::Drop).ok()?,
        }
        assert_eq!(world.reopen(&rules, OnMisfit::Refuse).world.state_hash(), world.state_hash());
        for (call, span) in [(1, "20ms"), (2, "1h")] {
            mechanics::call(&mut world, call);
            let _ = world.tick(time(span));
        }
        Vec::from_iter(world.entities())
            .into_iter()
            .for_each(|entity| world.despawn(entity).unwrap());
        assert_eq!(world.statistics().active_effects, 0);
        Some(())
    };
    let keys = [
        "clocks",
        "parent",
        "from_aura",
        "summons",
        "vars",
        "elapsed",
        "strength",
        "followed",
        "debts",
        "prepaid",
        "spent",
        "delay",
        "cut",
        "labelled_captures",
    ];
    for (_, save) in mechanics::samples() {
        let original = serde_json::to_value(save).unwrap();
        let (mut found, mut outcomes) = (Vec::new(), [0; 2]);
        pointers(&original, "", &mut found);
        for pointer in
            found.iter().filter(|pointer| pointer.split('/').any(|key| keys.contains(&key)))
        {
            for edit in edits_of(original.pointer(pointer).unwrap()).as_array().unwrap() {
                let mut edited = original.clone();
                *edited.pointer_mut(pointer).unwrap() = edit.clone();
                println!("{pointer} = {edit}");
                outcomes[usize::from(play(edited).is_some())] += 1;
            }
        }
        assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
    }
}

#[test]
fn an_impossible_world_is_refused_with_its_cause() {
    let (rules, original) = (rules(), serde_json::to_value(&samples()[5].1).unwrap());
    for (pointer, edit, cause) in [
        ("/clock/carry", json!(1_000_000), "clock: `carry` must be below a million"),
        ("/counters/instances", json!(1), "entity 0v1: `instances` must rise"),
        (
            "/counters/tickets",
            json!(3),
            "ticket 4 is used twice, or is not between 1 and its counter",
        ),
        ("/vacant/0", json!("1v1"), "entity 1v1: its index is used twice"),
        ("/entities/1/entity", json!("4000000000v1"), "a lower one is missing"),
        ("/entities/1/facts/key", json!(1), "entity 1v1: another entity has its key"),
        ("/pending/0/restore", json!(null), "it needs one of `action`, `ability` and `restore`"),
        (
            "/pending/2/action/terms/action/name",
            json!("dance"),
            "the term `action` is missing, unknown",
        ),
        (
            "/entities/0/facts",
            json!({ "dead": true, "instances": [1, 2, 3, 4, 5], "lifecycle": 2 }),
            "the dead cannot cast",
        ),
        (
            "/entities/0/state/cast/target",
            json!({ "entity": "2v1" }),
            "its cast's target 2v1 does not exist",
        ),
        (
            "/entities/0/state/effects/3/pulse/period",
            json!("0s"),
            "entity 0v1: effect `poison`: a period must be at least 1ms",
        ),
        ("/entities/0/state/effects/3/stacks", json!(0), "`stacks` must be at least 1"),
        ("/entities/0/state/effects/2/stacks", json!(3), "one timer for each stack"),
        ("/entities/0/state/tags", json!({ "a..b": 1 }), "`a..b` is not a valid name"),
        (
            "/entities/0/state/abilities/dash",
            json!({ "granted": true, "cooldwon": null }),
            "unknown field `cooldwon`",
        ),
    ] {
        let mut edited = original.clone();
        *edited["world_save"].pointer_mut(pointer).unwrap() = edit;
        let error = play_on(&rules, edited.to_string().as_bytes()).unwrap_err().to_string();
        assert!(
            error.starts_with("the save is invalid: ") && error.contains(cause),
            "{pointer}: {error}"
        );
    }
}

#[test]
fn a_newer_format_is_refused_by_name_whatever_it_holds() {
    for (_, save) in samples() {
        let (kind, newest) = (save.kind(), save.kind().newest_format());
        let expected = format!(
            "{kind} format 9 is newer than this release, which reads up to format {newest}"
        );
        let json = save.to_json().unwrap().replacen(
            &format!("\"format\": {}", save.format()),
            "\"novelty\": 1, \"format\": 9",
            1,
        );
        let mut binary = save.to_bytes();
        binary[21] = 9;
        for bytes in [json.into_bytes(), with_good_checksum(binary)] {
            assert_eq!(Save::from_bytes(&bytes).unwrap_err().to_string(), expected);
        }
    }
    let mut binary = samples()[0].1.to_bytes();
    binary[8] = 2;
    assert!(matches!(
        Save::from_bytes(&with_good_checksum(binary)),
        Err(SaveError::NewerEncoding { found: 2, .. })
    ));
}
