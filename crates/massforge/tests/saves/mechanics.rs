//! Clocks, vars, links, summons and the rest of what entity snapshot 5 added survive every kind of save.

use massforge::{
    Detail, Entity, EntitySnapshot, EventKind, HostKey, Misfit, OnMisfit, Refusal, RemovalReason,
    Restore, Rules, Save, SnapshotFormat, Spawn, Time, Use, World, WorldSave,
};
use serde_json::json;

use crate::support::*;

const RULES: &str = include_str!("fixtures/mechanics.toml");

pub fn rules() -> Rules {
    edited(RULES, &[])
}

/// A world in which the living that have keys are in each aura.
pub fn arena(rules: &Rules) -> World {
    let mut world = world(rules);
    world.set_areas(|context, _, members| {
        let world = context.world();
        let keyed = (0..6).filter_map(|key| world.entity_with_key(HostKey(key)));
        members.extend(keyed.filter(|&entity| world.is_alive(entity)));
    });
    world
}

/// Two mages, of whom the first has something of everything, half way through a beam that was delayed and cut.
pub fn adepts(rules: &Rules) -> (World, Entity, Entity) {
    let mut world = arena(rules);
    let [mage, ally] = [0, 1].map(|key| {
        world.spawn(Spawn::new(rules.template("mage").unwrap()).key(HostKey(key))).unwrap()
    });
    for effect in ["quick", "burn", "stance", "focus", "banner", "pact", "bleed"] {
        world.apply(effect, mage, mage);
    }
    world.apply("focus", ally, ally);
    for (on, by) in [(mage, ally), (ally, mage)] {
        let held = world.compile(json!({ "apply": "held", "linked": "focus" }));
        world.perform(&held.on(on).by(by)).unwrap();
        ["leash", "bond"].into_iter().for_each(|effect| world.apply(effect, on, by));
    }
    world.apply("burn", ally, mage);
    (0..2).for_each(|_| _ = world.begin("dash", mage, None));
    world.begin("beam", mage, Some(ally));
    world.wait("300ms");
    world.act(json!({ "delay_cast": 0.25 }), mage);
    world.act(json!({ "advance_clock": "turns" }), mage);
    world.tick(time("1.7s") + Time::from_flicks(1)).unwrap();
    world.apply("bleed", mage, mage);
    world.act(json!({ "delay_cast": 0.5 }), mage);
    world.events();
    (world, mage, ally)
}

/// One of each format that holds them, as it is written today.
pub fn samples() -> [(String, Save); 2] {
    let (mut world, mage, ally) = adepts(&rules());
    let snapshot = world.snapshot(mage).unwrap();
    let action = world.compile(json!({ "do": [{ "advance_clock": "turns", "times": 2 }] }));
    world.queue(action.on(ally)).unwrap();
    [
        ("entity-5-mechanics".into(), snapshot.into()),
        ("world-2-mechanics".into(), world.save().unwrap().into()),
    ]
}

/// What the first of the [`adepts`] has, and goes on to do, wherever it is restored.
pub fn check_adept(world: &mut World, mage: Entity) {
    world.expect(mage, "charges(owner, dash)", 0.0);
    world.expect(mage, "remaining(owner, stance)", 2.0);
    world.expect(mage, "instances(owner, glow) + instances(owner, inspired)", 2.0);
    world.expect(mage, "round(1000 * cast_elapsed(owner))", 2667.0);
    world.expect(mage, "round(1000 * casting(owner))", 1083.0);
    world.wait("4s");
    world.expect(mage, "instances(owner, focus) + instances(owner, glow) + casting(owner)", 0.0);
    world.wait("1s");
    world.expect(mage, "instances(owner, inspired)", 0.0);
}

pub fn call(world: &mut World, seed: u64) {
    let (rules, all) = (world.rules().clone(), Vec::from_iter(world.entities()));
    let mage = Spawn::new(rules.template("mage").unwrap()).key(HostKey(roll(seed, 0, 4) as u64));
    if world.spawn(mage).is_ok() {
        return;
    }
    let [one, other] = [1, 2].map(|die| all[roll(seed, die, all.len())]);
    let effects = [
        "quick", "sluggish", "burn", "bleed", "stance", "focus", "bond", "leash", "banner", "pact",
    ];
    let effect = effects[roll(seed, 4, effects.len())];
    let action = match roll(seed, 5, 30) {
        0..=12 => json!({ "apply": effect }),
        13 | 14 => json!({ "apply": "held", "linked": effect }),
        15 | 29 => json!({ "damage": "random(1, 400)" }),
        16 => json!({ "revive": 100 }),
        17 => json!({ "remove": effect, "stacks": 1 }),
        18 => json!({ "refresh": effect }),
        19 => {
            json!({ "advance_clock": (["turns", "hasted"][roll(seed, 6, 2)]), "amount": "random(0, 2)" })
        }
        20 => json!({ "delay_cast": 0.4 }),
        21 => json!({ "finish_cast": true }),
        22 => json!({ "summon": "imp" }),
        23 => json!({ "dismiss": true }),
        24 => return world.despawn(one).unwrap(),
        25 => return drop(world.restore(&restore_of(&world.snap(one), other, one))),
        _ => {
            let ability = rules.abilities().nth(roll(seed, 6, 2)).unwrap();
            let _ = world.use_ability(
                &Use::new(ability, one).on((rules.name(ability) == "beam").then_some(other)),
            );
            return;
        }
    };
    let action = world.compile(action).on(one).by(other);
    let _ = if roll(seed, 3, 5) == 0 {
        world.queue(action).map(drop)
    } else {
        world.perform(&action).map(drop)
    };
}

#[test]
fn a_brawl_that_is_reloaded_every_turn_has_the_same_events_and_hashes() {
    let rules = rules();
    let (mut steady, mut reloaded) = (arena(&rules), arena(&rules));
    for turn in 0..400 {
        for world in [&mut steady, &mut reloaded] {
            let span = Time::from_flicks(roll(turn, 7, 400_000_000) as i64);
            if roll(turn, 8, 3) == 0 {
                world.tick(span + span + span)
            } else {
                world.advance(span)
            }
            .unwrap();
            (0..4).for_each(|at| call(world, turn * 4 + at));
        }
        assert_eq!(reloaded.events(), steady.events(), "turn {turn}");
        let save = reloaded.save().unwrap();
        match turn % 8 {
            0 => assert_eq!(reloaded.reload_rules(&rules, OnMisfit::Refuse).unwrap(), []),
            turn => {
                let bytes =
                    if turn == 1 { save.to_json().unwrap().into() } else { save.to_bytes() };
                let loaded = reloaded
                    .load_in_place(&WorldSave::from_bytes(&bytes).unwrap(), OnMisfit::Refuse);
                assert_eq!(loaded.unwrap().clipped, []);
            }
        }
        assert_eq!(reloaded.state_hash(), steady.state_hash(), "turn {turn}");
        assert!(reloaded.save().unwrap() == steady.save().unwrap(), "turn {turn}");
    }
    for kind in [EventKind::Died, EventKind::Restored, EventKind::ChannelPulse, EventKind::Crossed]
    {
        assert!(steady.event_count(kind) > 5, "the brawl has too few of {kind}");
    }
}

#[test]
fn the_hash_ignores_slicing() {
    let (mut whole, mut sliced) = (arena(&rules()), arena(&rules()));
    for turn in 0..150 {
        for world in [&mut whole, &mut sliced] {
            (0..4).for_each(|at| call(world, turn * 4 + at));
        }
        whole.wait("700ms");
        ["1ms", "333ms", "366ms"].into_iter().for_each(|slice| sliced.wait(slice));
        assert_eq!(sliced.state_hash(), whole.state_hash(), "turn {turn}");
    }
}

#[test]
fn a_snapshot_is_format_5_only_where_format_4_would_lose_something() {
    let (world, mage, _) = adepts(&rules());
    assert_eq!(world.snapshot(mage).unwrap().format(), SnapshotFormat::V5);

    let (mut world, mage, _) = veteran(&crate::support::rules());
    assert_eq!(world.snapshot(mage).unwrap().format(), SnapshotFormat::V4);
    // More pulses fall due than one pass runs, and the stack that comes then must not count for them.
    world.tick(time("1s")).unwrap();
    world.apply("bleed", mage, mage);
    let (snapshot, hash) = (world.snap(mage), world.state_hash());
    assert_eq!(snapshot.format(), SnapshotFormat::V5);
    let json = world.snapshot_as(mage, SnapshotFormat::V4).unwrap().to_json().unwrap();
    assert!(json.contains("\"owed\": 36") && !json.contains("debts"), "{json}");
    assert_eq!(world.reopen(&crate::support::rules(), OnMisfit::Refuse).world.state_hash(), hash);
}

#[test]
fn an_entity_with_no_outside_link_is_restored_to_the_same_hash() {
    let (mut world, mage, ally) = adepts(&rules());
    world.despawn(ally).unwrap();
    for effect in ["bond", "pact"] {
        world.act(json!({ "remove": effect }), mage);
    }
    let (snapshot, hash) = (world.snap(mage), world.state_hash());
    world.restore(&Restore::state(&snapshot, mage)).unwrap();
    assert_eq!(world.state_hash(), hash);
    assert_eq!(world.snap(mage), snapshot);
}

#[test]
fn a_restore_keeps_own_links_and_ends_what_hung_elsewhere_on_what_it_replaces() {
    let (mut world, mage, ally) = adepts(&rules());
    world.restore(&restore_of(&world.snap(mage), mage, ally)).unwrap();
    let removed = world.drain_events().filter_map(|event| match *event.detail() {
        Detail::Removed { effect, reason: RemovalReason::Unlinked, .. } => {
            Some((event.entity(), effect))
        }
        _ => None,
    });
    let removed = Vec::from_iter(removed);
    assert_eq!(
        removed,
        ["held", "inspired"].map(|name| (Some(ally), world.rules().effect(name).unwrap()))
    );
    world.expect(ally, "owner.tally < 1000 and instances(owner, leash)", 1.0);
    world.expect(mage, "instances(owner, held) + instances(owner, leash)", 0.0);
    world.expect(mage, "instances(owner, bond)", 1.0);
    check_adept(&mut world, mage);
    assert_eq!(world.entity_count(), 2);
}

#[test]
fn an_older_format_restores_the_rest_as_at_an_application() {
    let (old, mage, _) = adepts(&rules());
    let snapshot =
        EntitySnapshot::from_bytes(&old.snapshot_as(mage, SnapshotFormat::V4).unwrap().to_bytes())
            .unwrap();
    let mut world = arena(&rules());
    let [heir, target] = ["mage"; 2].map(|name| world.add(name));
    world.restore(&restore_of(&snapshot, heir, target)).unwrap();
    world.expect(
        heir,
        "charges(owner, dash) + instances(owner, inspired) + instances(owner, held)",
        0.0,
    );
    let json = world.snap(heir).to_json().unwrap();
    assert!(
        json.contains("\"bank\": 1") && !json.contains("elapsed") && !json.contains("parent"),
        "{json}"
    );
    assert!(json.contains("\"strength\": 17"), "{json}");
}

#[test]
fn a_snapshot_whose_aura_or_tie_has_changed_is_refused() {
    let (old, mage, _) = adepts(&rules());
    for edit in [
        ("effect = \"inspired\"", "effect = \"glow\""),
        ("[effects.bond]", "[effects.bond]\nends_with_source = true"),
    ] {
        let mut world = arena(&edited(RULES, &[edit]));
        let [heir, target] = ["mage"; 2].map(|name| world.add(name));
        assert_eq!(
            world.restore(&restore_of(&old.snap(mage), heir, target)),
            Err(Refusal::DefinitionChanged)
        );
    }
}

#[test]
fn what_hung_on_a_dropped_effect_is_reported_and_ends() {
    let (mut world, mage, ally) = adepts(&rules());
    let patch =
        edited(RULES, &[("effects.focus", "effects.calm"), ("effects.pact", "effects.deal")]);
    let dropped = world.reload_rules(&patch, OnMisfit::Drop).unwrap();
    assert_eq!(
        Vec::from_iter(dropped.iter().map(Misfit::to_string)),
        [
            "effect `focus` is not in the rules (2 saved)",
            "effect `glow` has lost the instance, aura or source that it ends with (2 saved)",
            "effect `held` has lost the instance, aura or source that it ends with (2 saved)",
            "effect `pact` is not in the rules (1 saved)",
            "template `imp` has lost the instance, aura or source that it ends with (2 saved)",
        ]
    );
    [mage, ally]
        .into_iter()
        .for_each(|it| world.expect(it, "instances(owner, glow) + instances(owner, held)", 0.0));
    world.flush();
    assert_eq!(world.entity_count(), 2);
}

#[test]
fn a_patch_reaches_whoever_follows_a_source_and_keeps_the_time_left_on_a_new_clock() {
    let (mut world, mage, ally) = adepts(&rules());
    world.expect(ally, "owner.max_health", 261.0);
    let edits = [
        ("attribute = \"talent\", add = 1", "attribute = \"talent\", add = 2"),
        ("clock = \"turns\"", "clock = \"world\""),
    ];
    assert_eq!(world.reload_rules(&edited(RULES, &edits), OnMisfit::Refuse).unwrap(), []);
    world.expect(ally, "owner.max_health", 311.0);
    world.expect(mage, "charges(owner, dash)", 1.0);
    world.wait("500ms");
    world.expect(mage, "remaining(owner, stance)", 1.5);
}

#[test]
fn impossible_links_and_clocks_are_refused_with_their_cause() {
    let [snapshot, world] = samples().map(|(_, save)| serde_json::to_value(save).unwrap());
    let (effects, rules) = ("/world_save/entities/0/state/effects", rules());
    let focus = world
        .pointer(effects)
        .unwrap()
        .as_array()
        .unwrap()
        .iter()
        .position(|it| it["effect"] == "focus")
        .unwrap();
    let glow = &world["world_save"]["entities"][0]["facts"]["instances"][focus + 1];
    let own = format!("/entity_snapshot/state/effects/{focus}");
    for (original, pointer, key, value, cause) in [
        (
            &world,
            &*format!("{effects}/{focus}"),
            "parent",
            json!({ "owner": "0v1", "instance": glow }),
            "its own ancestor",
        ),
        (
            &world,
            &format!("{effects}/{focus}"),
            "parent",
            json!({ "owner": "0v1", "instance": 999 }),
            "does not exist",
        ),
        (&world, &format!("{effects}/{focus}"), "from_aura", json!(true), "needs a `parent`"),
        (&world, "/world_save/entities/1/facts", "summons", json!(["2v1"]), "or has two"),
        (
            &world,
            "/world_save/entities/0/state/clocks/hasted",
            "rate",
            json!(1001),
            "from 0 to 1,000",
        ),
        (&snapshot, &own, "parent", json!({ "instance": focus + 2 }), "its own ancestor"),
        (&snapshot, &own, "parent", json!({ "instance": 99 }), "the snapshot's own effects"),
        (
            &snapshot,
            "/entity_snapshot/state/clocks/hasted",
            "fraction",
            json!(1_000_000),
            "below a million",
        ),
        (&snapshot, "/entity_snapshot", "format", json!(4), "need format 5"),
    ] {
        let mut edited = original.clone();
        edited.pointer_mut(pointer).unwrap()[key] = value;
        let load = |save: Save| World::load(&rules, &save.try_into()?, OnMisfit::Drop);
        let error =
            Save::from_bytes(edited.to_string().as_bytes()).and_then(load).unwrap_err().to_string();
        assert!(error.contains(cause), "{pointer}/{key}: {error}");
    }
}
