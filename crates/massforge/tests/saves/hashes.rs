//! The hash tells states apart exactly where gameplay can.

use std::collections::{BTreeSet, HashSet};

use massforge::{HashSection, HostKey, Number, OnMisfit, Tag, Time, World, WorldSave};
use serde_json::{Value, json};

use crate::mechanics;
use crate::support::*;

#[test]
fn the_hash_ignores_slicing_event_filters_reads_and_the_order_of_names() {
    let (mut plain, mut busy) = (World::new(&rules(), 7), world(&rules()));
    (0..5).rev().for_each(|mark| _ = busy.intern::<Tag>(&format!("mark.{mark}")));
    for turn in 0..200 {
        for world in [&mut plain, &mut busy] {
            (0..3).for_each(|call| brawl_call(world, turn * 3 + call));
        }
        plain.wait("700ms");
        for slice in ["1ms", "333ms", "366ms"] {
            busy.wait(slice);
            for entity in Vec::from_iter(busy.entities()) {
                // It changes nothing, but brings the stored regeneration up to now.
                busy.act(json!({ "remove_tag": "absent" }), entity);
            }
        }
        assert_eq!(busy.state_hash(), plain.state_hash(), "turn {turn}");
    }
}

#[test]
fn a_difference_shows_in_its_own_section() {
    let (mut world, mage, orc) = veteran(&rules());
    let (checkpoint, before) = (world.checkpoint().unwrap(), world.state_hash());
    let act = |action: Value| move |world: &mut World| world.act(action.clone(), mage);
    let changes: [&dyn Fn(&mut World); HashSection::ALL.len()] = [
        &|world| world.set_dilation(Number::ZERO).unwrap(),
        &act(json!({ "let": "x", "value": "random(0, 1)" })),
        &|world| _ = world.add("orc"),
        &act(json!({ "add": "scares", "amount": 0.000001 })),
        &act(json!({ "add_tag": "x" })),
        &act(json!({ "extend": "ward", "amount": "1ms" })),
        &act(json!({ "revoke": "bolt" })),
        &|world| {
            world.begin("bolt", orc, Some(mage));
        },
        &|world| _ = world.queue(massforge::Action::interrupt().on(orc)),
    ];
    for (change, &section) in changes.into_iter().zip(HashSection::ALL) {
        world.rollback(&checkpoint).unwrap();
        change(&mut world);
        // A cast also starts its group's cooldown, and a new entity has a little of everything.
        let mut differences = Vec::from_iter(world.state_hash().differences(&before));
        match section {
            HashSection::Casts => assert_eq!(differences.remove(0), HashSection::Abilities),
            HashSection::Entities => differences.truncate(1),
            _ => {}
        }
        assert_eq!(differences, [section]);
        assert_ne!(world.state_hash().value(), before.value());
    }
}

#[test]
fn peers_that_know_their_entities_by_other_keys_have_one_hash() {
    let ((one, ..), (mut other, mage, orc)) = (veteran(&rules()), veteran(&rules()));
    other.set_key(mage, HostKey(77)).unwrap();
    other.set_key(orc, HostKey(1)).unwrap();
    assert_eq!(other.state_hash(), one.state_hash());
}

#[test]
fn the_order_of_instances_shows_in_the_hash_but_their_handles_do_not() {
    let [first, again, swapped] =
        [["curse", "ward", "rage"], ["curse", "ward", "rage"], ["curse", "rage", "ward"]].map(
            |effects| {
                let mut world = world(&rules());
                let orc = world.add("orc");
                effects.into_iter().for_each(|effect| world.apply(effect, orc, orc));
                (world, orc)
            },
        );
    let (mut again, orc) = again;
    again.restore(&massforge::Restore::state(&again.snap(orc), orc)).unwrap();
    assert_eq!(again.state_hash(), first.0.state_hash());
    assert_ne!(swapped.0.state_hash(), first.0.state_hash());
}

#[test]
fn cooldowns_that_are_over_leave_no_trace_in_the_hash() {
    let hashes = [true, false].map(|used| {
        let mut world = world(&rules());
        let orc = world.add("orc");
        world.apply("vigor", orc, orc);
        world.apply("ward", orc, orc);
        if used {
            world.begin("dash", orc, None);
            world.act(json!({ "damage": 0 }), orc);
        }
        world.advance(Time::from_secs(6)).unwrap();
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

/// Each value that a save can hold in place of one of its numbers, times or flags, with its JSON pointer.
fn nudges(value: &Value, pointer: String, found: &mut Vec<(String, Value)>) {
    let nudged = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(key, field)| nudges(field, format!("{pointer}/{key}"), found));
        }
        Value::Array(items) => {
            return (0..)
                .zip(items)
                .for_each(|(at, item)| nudges(item, format!("{pointer}/{at}"), found));
        }
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => match number.as_u64() {
            Some(whole) => vec![json!(whole + 1), json!(whole.saturating_sub(1))],
            None => vec![json!(number.as_f64().unwrap().floor())],
        },
        Value::String(text) if text.parse::<u64>().is_ok() => vec![json!(1)],
        Value::String(text) => {
            let times = text.parse::<Time>().into_iter().filter(|_| text.ends_with('s'));
            Vec::from_iter(
                times
                    .flat_map(|own| [own + time("1ms"), own - time("1ms")])
                    .map(|time| json!(time)),
            )
        }
        Value::Null => Vec::new(),
    };
    found.extend(nudged.into_iter().map(|other| (pointer.clone(), other)));
}

/// The keys of a world's save whose values can change while its hash does not, and how many changes did show.
fn hidden_from_the_hash(world: &World) -> (Vec<String>, usize) {
    let as_json = |world: &World| serde_json::to_value(world.save().unwrap()).unwrap();
    let load = |json: Value| {
        let save = serde_json::from_value::<WorldSave>(json).ok()?;
        Some(World::load(world.rules(), &save, OnMisfit::Refuse).ok()?.world)
    };
    let world = load(as_json(world)).unwrap();
    let (original, mut edits) = (as_json(&world), Vec::new());
    nudges(&original, String::new(), &mut edits);
    let (mut shown, mut hidden) = (0, BTreeSet::new());
    for (pointer, value) in edits {
        let mut edited = original.clone();
        *edited.pointer_mut(&pointer).unwrap() = value;
        // A load refuses some edits, and undoes those that the rules decide.
        let Some(other) = load(edited).filter(|other| as_json(other) != original) else { continue };
        if other.state_hash() == world.state_hash() {
            let mut keys = pointer.rsplit('/').filter(|key| key.parse::<u32>().is_err());
            hidden.insert(keys.next().unwrap().to_owned());
        } else {
            shown += 1;
        }
    }
    (Vec::from_iter(hidden), shown)
}

#[test]
fn whatever_a_save_holds_shows_in_the_hash_except_handles_and_host_keys() {
    let (hidden, shown) = hidden_from_the_hash(&veteran(&rules()).0);
    assert_eq!(hidden, ["events", "instances", "key", "lifecycle", "lifecycles", "tickets"]);
    assert!(shown > 90, "only {shown} edits were tried");
}

#[test]
fn clocks_links_and_vars_show_in_the_hash_but_not_how_a_clock_once_ran() {
    let (mut hidden, shown) = hidden_from_the_hash(&mechanics::adepts(&mechanics::rules()).0);
    hidden.retain(|key| {
        !["events", "instances", "key", "lifecycle", "lifecycles", "tickets"].contains(&&**key)
    });
    assert_eq!(hidden, ["ago", "earlier_rate", "jump", "rate"]);
    assert!(shown > 200, "only {shown} edits were tried");
}

/// Sums are weakest where the same small amounts only change places.
#[test]
fn no_two_ways_of_sharing_out_the_same_things_have_one_hash() {
    let mut world = world(&rules());
    let orcs = [(); 6].map(|()| world.add("orc"));
    let checkpoint = world.checkpoint().unwrap();
    let kinds = [
        [
            json!({ "add": "scares", "amount": 0.000001 }),
            json!({ "add": "power", "amount": 0.000001 }),
        ],
        [json!({ "add_tag": "x" }), json!({ "add_tag": "y" })],
        [json!({ "grant": "dash" }), json!({ "grant": "beam" })],
        [json!({ "apply": "vigor" }), json!({ "apply": "ward" })],
    ];
    for pair in kinds {
        world.rollback(&checkpoint).unwrap();
        let actions = pair.map(|action| world.compile(action));
        let (start, ways) = (world.checkpoint().unwrap(), 1 << (orcs.len() * actions.len()));
        // A half is enough for so few, so a weak half shows too.
        let (mut high, mut low) = (HashSet::new(), HashSet::new());
        for way in 0..ways {
            world.rollback(&start).unwrap();
            let all = orcs.iter().flat_map(|&orc| actions.clone().map(|action| action.on(orc)));
            for (_, action) in all.enumerate().filter(|(bit, _)| way >> bit & 1 == 1) {
                world.perform(&action).unwrap();
            }
            let hash = world.state_hash().value();
            high.insert(hash >> 32);
            low.insert(hash as u32);
        }
        assert_eq!((high.len(), low.len()), (ways, ways), "{actions:?}");
    }
}
