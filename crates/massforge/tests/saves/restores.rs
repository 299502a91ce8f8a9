//! A restore is one transaction: all or nothing, with no gameplay of its own.

use std::sync::{Arc, Mutex};

use massforge::{
    CancelReason, EventKind, EventKinds, Refusal, Restore, SnapshotFormat, TicketStatus, Use,
};
use serde_json::json;

use crate::support::*;

#[test]
fn it_raises_one_event_and_the_listener_sees_the_whole_state() {
    let (mut world, mage, orc) = veteran(&rules());
    let heir = world.add("mage");
    world.apply("curse", heir, orc);
    world.begin("bolt", heir, Some(orc));
    let (snapshot, seen) = (world.snap(mage), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    world.set_listener(EventKinds::ALL, move |world, _| log.lock().unwrap().push(world.snap(heir)));
    world.events();
    world.restore(&restore_of(&snapshot, heir, orc)).unwrap();
    assert_eq!(world.event_kinds(), ["restored"]);
    assert_eq!(*seen.lock().unwrap(), [snapshot]);
}

#[test]
fn refusals_come_in_order_and_change_nothing() {
    let (old, mage, _) = veteran(&rules());
    // Each fault is mended in turn, which uncovers the next.
    let faults = [
        (Refusal::Schema, "schema = 2", "schema = 1"),
        (Refusal::RegenMismatch, "interval = \"2s\"", "interval = \"3s\""),
        (Refusal::DefinitionChanged, "[abilities.beam]", "[abilities.beam]\nversion = 2"),
        (Refusal::UnresolvedTarget, "targeting = \"other\"\ncast", "targeting = \"other\"\ncast"),
        (Refusal::NoSlot, "[curves]", "[limits]\neffect_slots = 4\n[curves]"),
    ];
    for (first, &(refusal, ..)) in faults.iter().enumerate() {
        let mut world = world(&patched(&Vec::from_iter(
            faults[first..].iter().map(|fault| (fault.1, fault.2)),
        )));
        let (heir, target) = (world.add("mage"), world.add("orc"));
        let restore = restore_of(
            &old.snap(mage),
            heir,
            if refusal == Refusal::NoSlot { target } else { mage },
        );
        let before = world.save().unwrap();
        assert_eq!(world.can_restore(&restore), Err(refusal));
        assert_eq!(world.save().unwrap(), before);
        let hash = world.state_hash();
        world.events();
        assert_eq!(world.restore(&restore), Err(refusal));
        assert_eq!((world.state_hash(), world.event_kinds()), (hash, vec!["refused"]));
        world.despawn(heir).unwrap();
        assert_eq!(world.restore(&restore), Err(Refusal::Stale));
    }
}

#[test]
fn an_old_format_refuses_what_it_would_have_to_erase() {
    let (mut world, mage, orc) = veteran(&rules());
    let [buffed, casting] = ["mage"; 2].map(|name| world.add(name));
    world.apply("rage", buffed, buffed);
    world.begin("bolt", casting, Some(orc));
    for format in FORMATS {
        let snapshot = world.snapshot_as(mage, format).unwrap();
        for (onto, first) in [(buffed, SnapshotFormat::V3), (casting, SnapshotFormat::V4)] {
            let refusal = (format < first).then_some(Refusal::ActiveState);
            assert_eq!(world.can_restore(&restore_of(&snapshot, onto, orc)).err(), refusal);
        }
    }
}

#[test]
fn an_attribute_restore_leaves_all_else_running() {
    let (mut world, mage, orc) = veteran(&rules());
    let before = world.state_hash();
    let values = world.snapshot_attributes(orc).unwrap();
    world.restore(&Restore::attributes(&values, mage)).unwrap();
    assert_eq!(world.event_kinds(), ["restored"]);
    world.expect(mage, "owner.health + owner.stamina / 100", 140.15);
    // The threshold's tag follows the value.
    assert_eq!(
        Vec::from_iter(world.state_hash().differences(&before).map(|part| part.name())),
        ["attributes", "tags"]
    );
}

#[test]
fn the_death_rule_alone_decides_who_lives() {
    let mut world = world(&rules());
    let [living, corpse, caster] = ["mage"; 3].map(|name| world.add(name));
    world.act(json!({ "set": "health", "amount": 100 }), living);
    world.act(json!({ "damage": 999 }), corpse);
    world.begin("bolt", caster, Some(living));
    let (alive, dead) = (world.snap(living), world.snap(corpse));
    world.events();

    world.restore(&Restore::state(&dead, corpse)).unwrap();
    assert_eq!(world.event_kinds(), ["restored"]);
    world.restore(&Restore::state(&dead, living)).unwrap();
    assert_eq!(world.event_kinds(), ["restored", "died", "cancelled"]);
    world.restore(&Restore::state(&alive, corpse)).unwrap();
    assert_eq!(world.event_kinds(), ["restored"]);
    world.wait("7s");
    world.expect(corpse, "alive(owner) * owner.health", 109.999997);
    world.expect(living, "alive(owner) + owner.health", 0.0);
}

#[test]
fn a_restored_corpse_is_handled_like_any_other() {
    let mut world = world(&rules());
    let [corpse, living] = ["orc"; 2].map(|name| world.add(name));
    world.act(json!({ "damage": 999 }), corpse);
    world
        .restore(&Restore::attributes(&world.snapshot_attributes(corpse).unwrap(), living))
        .unwrap();
    world.flush();
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn a_replaced_cast_ends_its_ticket_and_its_observer() {
    let mut world = world(&rules());
    let [mage, orc] = ["mage", "orc"].map(|name| world.add(name));
    let idle = world.snap(mage);
    let ticket =
        world.queue_use(&Use::new(world.rules().ability("beam").unwrap(), mage).on(orc)).unwrap();
    world.flush();
    let watching = Arc::new(());
    let held = Arc::clone(&watching);
    world.observe(world.cast(mage).unwrap().lifecycle, move |_| _ = &held).unwrap();
    world.events();
    world.restore(&Restore::state(&idle, mage)).unwrap();
    assert_eq!(world.ticket(ticket), Some(TicketStatus::Cancelled(CancelReason::Restored)));
    assert_eq!(Arc::strong_count(&watching), 1);
    world.wait("1min");
    assert_eq!(world.event_kinds(), ["restored", "request_done"]);
}

#[test]
fn queued_restores_keep_their_order_and_limits() {
    let mut world = world(&patched(&[(
        "[curves]",
        "[limits]\nqueue_capacity = 2\nqueue_budget = 1\n[curves]",
    )]));
    let [model, first, second] = ["orc"; 3].map(|name| world.add(name));
    let state = world.snap(model);
    world.act(json!({ "set": "power", "amount": 20 }), model);
    let add = world.compile(json!({ "add": "power", "amount": 1 }));
    world.queue(add.on(first)).unwrap();
    world
        .queue_restore(Restore::attributes(&world.snapshot_attributes(model).unwrap(), first))
        .unwrap();
    let tickets =
        [first, second].map(|onto| world.queue_restore(Restore::state(&state, onto)).unwrap());
    assert_eq!(world.queue_restore(Restore::state(&state, model)), Err(Refusal::QueueFull));
    world.flush();
    world.expect(first, "owner.power", 21.0);
    assert!(matches!(
        tickets.map(|ticket| world.ticket(ticket).unwrap()),
        [TicketStatus::Completed(_), TicketStatus::Pending]
    ));

    world.despawn(second).unwrap();
    let successor = world.add("mage");
    assert_eq!(successor.index(), second.index());
    world.flush();
    assert_eq!(world.ticket(tickets[1]), Some(TicketStatus::Refused(Refusal::Stale)));
}

#[test]
fn the_listener_may_restore_in_the_middle_of_a_pass_and_act_afterwards() {
    let mut world = world(&rules());
    let orc = world.add("orc");
    let clean = world.snap(orc);
    world.apply("bleed", orc, orc);
    world.set_listener(EventKind::Pulse, move |world, _| {
        world.restore(&Restore::state(&clean, orc)).unwrap();
        world.act(json!({ "damage": 100 }), orc);
    });
    world.tick(time("1s")).unwrap();
    assert_eq!(world.event_count(EventKind::Pulse), 1);
    world.expect(orc, "owner.health + owner.scares", 51.0);
}

#[test]
fn a_corpse_that_stays_dead_keeps_only_what_the_dead_may_have() {
    let (old, mage, _) = veteran(&rules());
    let mut world = world(&patched(&[
        ("lethal = true", "lethal = true\nmin = 80"),
        ("[effects.focus]", "[effects.focus]\nsurvives_death = true"),
    ]));
    let [corpse, target] = ["mage", "orc"].map(|name| world.add(name));
    world.act(json!({ "damage": 999 }), corpse);
    world.events();
    world.restore(&restore_of(&old.snap(mage), corpse, target)).unwrap();
    assert_eq!(world.event_kinds(), ["restored"]);
    let kept = Vec::from_iter(world.effects(corpse).map(|status| status.effect));
    assert_eq!((kept, world.cast(corpse)), (vec![world.rules().effect("vigor").unwrap()], None));
}

#[test]
fn a_resolved_target_must_suit_the_abilitys_targeting() {
    // Whether a corpse, a living stranger and the caster itself are accepted.
    for (targeting, elapsed, accepted) in [
        ("other", "500ms", [false, true, false]),
        ("any", "500ms", [false, true, true]),
        ("dead", "500ms", [true, false, false]),
        // By now the cast may have revived its target.
        ("dead", "1500ms", [true, true, false]),
    ] {
        let aimed = format!("[abilities.beam]\ntargeting = \"{targeting}\"");
        let mut world = world(&patched(&[("[abilities.beam]\ntargeting = \"other\"", &aimed)]));
        let [caster, corpse, stranger, heir] = ["mage"; 4].map(|name| world.add(name));
        world.act(json!({ "damage": 999 }), corpse);
        world.begin("beam", caster, Some(if targeting == "dead" { corpse } else { stranger }));
        world.wait(elapsed);
        let snapshot = world.snap(caster);
        let found = [corpse, stranger, heir]
            .map(|target| world.can_restore(&restore_of(&snapshot, heir, target)).err());
        let expected = accepted.map(|fits| (!fits).then_some(Refusal::UnresolvedTarget));
        assert_eq!(found, expected, "{targeting} after {elapsed}");
    }
}

#[test]
fn a_corpse_that_a_modifier_killed_restores_dead() {
    let drain = "[effects.drain]\nduration = \"5s\"\nmodifiers = [{ attribute = \"health\", add = -999 }]\n[effects.curse]";
    let mut world = world(&patched(&[("[effects.curse]", drain)]));
    let corpse = world.add("mage");
    world.apply("drain", corpse, corpse);
    world.expect(corpse, "alive(owner) + instances(owner, drain)", 0.0);
    world.expect(corpse, "owner.health", 150.0);
    let (state, values) = (world.snap(corpse), world.snapshot_attributes(corpse).unwrap());
    let oldest = world.snapshot_as(corpse, SnapshotFormat::V1).unwrap();
    for onto in [corpse, world.add("mage")] {
        world.restore(&Restore::state(&state, onto)).unwrap();
        assert!(!world.is_alive(onto));
    }
    let [one, other] = ["mage"; 2].map(|name| world.add(name));
    world.restore(&Restore::attributes(&values, one)).unwrap();
    world.restore(&Restore::state(&oldest, other)).unwrap();
    assert!(!world.is_alive(one) && !world.is_alive(other));
}
