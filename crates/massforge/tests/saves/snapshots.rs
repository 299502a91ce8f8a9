//! What a snapshot holds, and that all of it comes back in another world at another time.

use massforge::{EntitySnapshot, OnMisfit, Refusal, Restore, SnapshotFormat, SourceId, Spawn};
use serde_json::json;

use crate::support::*;

#[test]
fn a_restored_entity_goes_on_exactly_as_the_original_does() {
    let rules = rules();
    let (mut old, mage, orc) = veteran(&rules);
    let mut new = world(&rules);
    new.wait("1h");
    let (target, heir) = (new.add("orc"), new.add("mage"));
    new.restore(&Restore::state(&old.snap(orc), target)).unwrap();
    let snapshot = old.snap(mage);
    assert_eq!(new.restore(&restore_of(&snapshot, heir, target)), Ok(vec![]));
    // The poisoner is cleared, and only the trigger's answer to it would tell.
    for _ in 0..60 {
        let mut copy = new.snap(heir);
        copy.set_target_reference(SourceId::named("orc"));
        assert_eq!(copy.to_json().unwrap(), old.snap(mage).to_json().unwrap());
        old.wait("333ms");
        new.wait("333ms");
    }
}

#[test]
fn each_kind_of_state_survives() {
    let (old, mage, _) = veteran(&rules());
    let mut new = world(&rules());
    let (heir, target) = (new.add("mage"), new.add("orc"));
    new.restore(&restore_of(&old.snap(mage), heir, target)).unwrap();
    check_veteran(&mut new, heir, SnapshotFormat::V4);
}

/// Checks a new mage, onto which a snapshot of [`veteran`] has just been restored.
pub fn check_veteran(
    world: &mut massforge::World,
    mage: massforge::Entity,
    format: SnapshotFormat,
) {
    let from = |first, value: f64| if format >= first { value } else { 0.0 };
    let (effects, cast) =
        (|value| from(SnapshotFormat::V3, value), |value| from(SnapshotFormat::V4, value));
    for (formula, value) in [
        ("owner.health", 75.357142),
        ("owner.mana", 80.0),
        ("owner.stamina", 10.0 + effects(5.0)),
        ("owner.scares", 1.0),
        ("tag(owner, quest)", 3.0),
        ("tag(owner, state.afraid)", 1.0),
        ("tag(owner, state.hale)", effects(1.0)),
        ("tag(owner, state.focused)", cast(1.0)),
        ("cooldown(owner, beam)", 8.5),
        ("charges(owner, dash)", 2.0),
        ("stacks(owner, poison)", effects(2.0)),
        ("remaining(owner, poison)", effects(9.5)),
        ("remaining(owner, bleed)", effects(2.5)),
        ("shield(owner)", effects(24.0)),
        ("casting(owner)", cast(2.5)),
    ] {
        world.expect(mage, formula, value);
    }
    world.wait("1.5s");
    world.expect(mage, "owner.mana", 80.0 + from(SnapshotFormat::V2, 5.0));
    world.expect(mage, "stacks(owner, bleed)", effects(1.0));
    world.expect(mage, "shield(owner)", 0.0);
}

#[test]
fn a_pulse_backlog_survives_even_where_the_clock_is_at_zero() {
    let mut old = world(&rules());
    let orc = old.add("orc");
    old.apply("bleed", orc, orc);
    old.tick(time("2s")).unwrap();
    old.expect(orc, "owner.health", 149.36);
    let overdue = old.snap(orc);
    old.act(json!({ "refresh": "bleed" }), orc);
    for (snapshot, in_the_end) in [(overdue, 146.0), (old.snap(orc), 144.0)] {
        let mut new = world(&rules());
        let heir = new.add("orc");
        new.restore(&Restore::state(&snapshot, heir)).unwrap();
        new.wait("0s");
        new.expect(heir, "owner.health", 148.0);
        new.wait("1min");
        new.expect(heir, "owner.health", in_the_end);
    }
}

#[test]
fn a_trigger_stays_on_cooldown() {
    let mut world = world(&rules());
    let [warded, heir, attacker] = ["orc"; 3].map(|name| world.add(name));
    world.apply("ward", warded, warded);
    let hit = world.compile(json!({ "damage": 1 })).by(attacker);
    world.perform(&hit.clone().on(warded)).unwrap();
    world.wait("1s");
    let snapshot = world.snap(warded);
    world.wait("1min");
    world.restore(&Restore::state(&snapshot, heir)).unwrap();
    for (wait, health) in [("3999ms", 148.0), ("1ms", 146.0)] {
        world.wait(wait);
        world.perform(&hit.clone().on(heir)).unwrap();
        world.expect(attacker, "owner.health", health);
    }
}

#[test]
fn modifiers_keep_their_amounts_and_order_and_draw_nothing_anew() {
    let mut world = world(&rules());
    let [slowed, heir] = ["orc"; 2].map(|name| world.add(name));
    (0..4).for_each(|_| world.apply("slow", slowed, slowed));
    let before = world.state_hash();
    world.restore(&Restore::state(&world.snap(slowed), heir)).unwrap();
    let speed = world.rules().attribute("speed").unwrap();
    let [old, new] = [slowed, heir].map(|entity| world.explain(entity, speed).unwrap());
    assert_eq!(old.current, new.current);
    assert!(
        old.modifiers
            .iter()
            .zip(&new.modifiers)
            .all(|(old, new)| old.amount == new.amount && old.instance < new.instance)
    );
    assert_eq!(
        Vec::from_iter(world.state_hash().differences(&before).map(|part| part.name())),
        ["effects"]
    );
}

#[test]
fn a_self_source_rebinds_and_an_outside_one_leaves_its_id() {
    let (mut world, mage, orc) = veteran(&rules());
    let heir = world.add("mage");
    world.restore(&restore_of(&world.snap(mage), heir, orc)).unwrap();
    let source_of = |name| {
        let status =
            world.effects(heir).find(|status| world.rules().name(status.effect) == name).unwrap();
        (status.source, status.source_id)
    };
    assert_eq!(source_of("ward"), (Some(heir), Some(SourceId::named("mage"))));
    assert_eq!(source_of("poison"), (None, Some(SourceId::named("orc"))));
    world.apply("poison", heir, orc);
    world.expect(heir, "instances(owner, poison) * 10 + stacks(owner, poison)", 13.0);
}

#[test]
fn a_rebound_source_stacks_with_its_new_owner_and_with_its_old_id() {
    let (mut world, _, orc) = veteran(&rules());
    let mut spawn = |id| {
        let template = world.rules().template("orc").unwrap();
        world.spawn(Spawn::new(template).source_id(SourceId::named(id))).unwrap()
    };
    let [original, heir] = ["first", "second"].map(&mut spawn);
    world.apply("poison", original, original);
    for (by, instances) in [(heir, 1.0), (original, 1.0), (orc, 2.0)] {
        world.restore(&Restore::state(&world.snap(original), heir)).unwrap();
        world.apply("poison", heir, by);
        world.expect(heir, "instances(owner, poison)", instances);
    }
}

#[test]
fn an_outside_target_needs_its_reference_and_a_fit_entity() {
    let (mut world, mage, orc) = veteran(&rules());
    let [heir, corpse, gone] = ["mage"; 3].map(|name| world.add(name));
    world.act(json!({ "damage": 999 }), corpse);
    world.despawn(gone).unwrap();
    let mut snapshot = world.snap(mage);
    let (own, other) = (SourceId::named("orc"), SourceId::named("quest-boss"));
    assert_eq!((snapshot.needs_target(), snapshot.target_reference()), (true, Some(own)));
    let plain = Restore::state(&snapshot, heir);
    assert_eq!(world.restore(&plain), Err(Refusal::UnresolvedTarget));
    for (reference, target) in
        [(None, orc), (Some(other), orc), (Some(own), heir), (Some(own), corpse), (Some(own), gone)]
    {
        assert_eq!(
            world.restore(&plain.clone().target(reference, target)),
            Err(Refusal::UnresolvedTarget)
        );
    }
    snapshot.set_target_reference(other);
    world.restore(&Restore::state(&snapshot, heir).target(other, mage)).unwrap();
    let (new, old) = (world.cast(heir).unwrap(), world.cast(mage).unwrap());
    assert_eq!((new.target, new.pulses_done, new.progress), (Some(mage), 1, old.progress));
    assert_ne!(new.lifecycle, old.lifecycle);
}

#[test]
fn targetless_and_self_targeted_casts_need_no_resolving() {
    for targeting in ["none", "self"] {
        let rules = patched(&[(
            "targeting = \"other\"\ninputs",
            &format!("targeting = \"{targeting}\"\ninputs"),
        )]);
        let mut world = world(&rules);
        let [caster, heir] = ["orc"; 2].map(|name| world.add(name));
        world.begin("bolt", caster, None);
        world.wait("200ms");
        let snapshot = world.snap(caster);
        assert!(!snapshot.needs_target());
        world.despawn(caster).unwrap();
        world.restore(&Restore::state(&snapshot, heir)).unwrap();
        world.expect(heir, "group_cooldown(owner, global)", 0.3);
        world.wait("1.8s");
        world.expect(heir, "owner.health * 1000 + owner.mana", 130_040.0);
    }
}

#[test]
fn equal_states_give_equal_bytes_whatever_their_histories() {
    let snapshots = [("0s", ["a", "b"]), ("7min", ["b", "a"])].map(|(start, tags)| {
        let mut world = world(&rules());
        world.wait(start);
        (0..start.len()).for_each(|_| _ = world.add("orc"));
        let mage = world.add("mage");
        tags.into_iter().for_each(|tag| world.act(json!({ "add_tag": tag }), mage));
        world.apply("poison", mage, mage);
        world.wait("4s");
        (
            world.snapshot(mage).unwrap().to_bytes(),
            world.snapshot_attributes(mage).unwrap().to_bytes(),
        )
    });
    assert_eq!(snapshots[0], snapshots[1]);
}

#[test]
fn every_state_of_a_brawl_can_be_restored_onto_itself() {
    let rules = rules();
    let mut world = world(&rules);
    for turn in 0..150 {
        brawl_turn(&mut world, turn);
        let mut copy = world.reopen(&rules, OnMisfit::Refuse).world;
        for entity in Vec::from_iter(copy.entities()) {
            let snapshot = EntitySnapshot::from_bytes(
                copy.snapshot(entity).unwrap().to_json().unwrap().as_bytes(),
            )
            .unwrap();
            let target = copy.cast(entity).and_then(|cast| cast.target).unwrap_or(entity);
            assert_eq!(
                copy.restore(&restore_of(&snapshot, entity, target)),
                Ok(vec![]),
                "turn {turn}"
            );
            assert_eq!(copy.snapshot(entity).unwrap(), snapshot, "turn {turn}");
        }
    }
}
