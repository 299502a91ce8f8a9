//! World saves and running worlds under patched rules.

use massforge::{
    CancelReason, Detail, Entity, EventKind, Misfit, MisfitKind, MisfitReason, OnMisfit, SaveError,
    TicketStatus, Time, World,
};
use serde_json::json;

use crate::definitions::RENAMES;
use crate::support::*;
use crate::worlds::queue_everything;

fn reloaded(edits: &[(&str, &str)]) -> (World, Entity, Entity) {
    let (mut world, mage, orc) = veteran(&rules());
    let report = world.reload_rules(&patched(edits), OnMisfit::Refuse).unwrap();
    assert!(report.iter().all(|misfit| misfit.reason == MisfitReason::Clipped), "{report:?}");
    (world, mage, orc)
}

#[test]
fn changed_numbers_take_effect() {
    let (mut world, mage, orc) = reloaded(&[
        ("add = 5 }", "add = \"2 * source.power\" }"),
        ("50 + 10 * stamina", "10 * stamina"),
        ("damage = 10 }", "damage = 1 }"),
        ("amount = 5, interval = \"2s\"", "amount = 9, interval = \"1s\""),
        ("charges = 3", "charges = 5"),
        ("duration = \"20s\"", "duration = \"30s\""),
    ]);
    world.expect(mage, "owner.stamina + owner.max_health", 220.0);
    world.expect(orc, "owner.health", 100.0);
    world.expect(mage, "charges(owner, dash)", 2.0);
    world.expect(mage, "remaining(owner, ward)", 17.5);
    world.act(json!({ "refresh": "ward" }), mage);
    world.expect(mage, "remaining(owner, ward)", 30.0);
    world.act(json!({ "remove": "ward" }), mage);
    world.wait("500ms");
    world.expect(orc, "owner.health", 99.0);
    world.expect(mage, "owner.mana", 89.0);
}

#[test]
fn an_amount_is_evaluated_again_only_if_its_formula_or_curve_changed() {
    let curved = ("\"10 * stacks\"", "\"curve(ward, stacks) + owner.scares\"");
    let mut world = world(&patched(&[curved]));
    let orc = world.add("orc");
    world.apply("rage", orc, orc);
    world.act(json!({ "set": "scares", "amount": 50 }), orc);
    world
        .reload_rules(&patched(&[curved, ("default = 100", "default = 99")]), OnMisfit::Refuse)
        .unwrap();
    world.expect(orc, "owner.power", 5.5);
    world.reload_rules(&patched(&[curved, ("[1, 10]", "[1, 30]")]), OnMisfit::Refuse).unwrap();
    world.expect(orc, "owner.power", 9.0);
}

#[test]
fn a_changed_buff_costs_no_health_on_the_way() {
    let mut world = world(&rules());
    let orc = world.add("orc");
    world.apply("vigor", orc, orc);
    world.act(json!({ "heal": 999 }), orc);
    world
        .reload_rules(
            &patched(&[("add = 5 }", "percent = \"10 * source.power\" }")]),
            OnMisfit::Refuse,
        )
        .unwrap();
    world.expect(orc, "owner.health", 200.0);
}

#[test]
fn instances_take_on_a_new_shape() {
    let (mut world, mage, _) = reloaded(&[
        ("limit = 5", "limit = 1"),
        (", expiry = \"each\"", ""),
        ("period = \"10ms\"", "period = \"1s\""),
        ("duration = \"20s\"", "duration = \"infinite\""),
        (
            "duration = \"infinite\"\nsurvives",
            "duration = \"9s\"\nperiod = \"4s\"\nstacking.expiry = \"each\"\non_pulse = [{ add = \"scares\", amount = 1 }]\nsurvives",
        ),
    ]);
    for (formula, value) in [
        ("stacks(owner, poison)", 1.0),
        ("remaining(owner, bleed)", 2.5),
        ("remaining(owner, ward)", -1.0),
        ("remaining(owner, vigor)", 9.0),
    ] {
        world.expect(mage, formula, value);
    }
    world.act(json!({ "heal": 999 }), mage);
    world.wait("9s");
    world.expect(mage, "owner.scares + stacks(owner, vigor)", 3.0);
    // The bleed's next three, the poison's three, and the two of the vigor.
    assert_eq!(world.event_kinds().iter().filter(|&&kind| kind == "pulse").count(), 8);
}

#[test]
fn a_new_attribute_starts_as_it_would_at_a_spawn() {
    let (mut world, mage, orc) = reloaded(&[
        ("scares = {}", "scares = {}\nluck = { default = 1 }"),
        ("[templates.orc]", "[templates.orc]\nattributes = { luck = 6, power = 99 }"),
    ]);
    world.expect(mage, "owner.luck", 1.0);
    world.expect(orc, "owner.luck + owner.power", 11.0);
}

#[test]
fn renaming_changes_nothing_even_in_pending_requests() {
    let (mut old, mage, orc) = veteran(&rules());
    old.apply("slow", orc, mage);
    queue_everything(&mut old, mage, orc);
    let mut new = old.reopen(&patched(&RENAMES), OnMisfit::Refuse).world;
    old.wait("1min");
    new.wait("1min");
    assert_eq!(new.state_hash(), old.state_hash());
}

#[test]
fn what_was_removed_is_refused_by_name_or_dropped_and_reported() {
    let (mut world, mage, orc) = veteran(&rules());
    let action = world.compile(json!({ "apply": "bleed" }));
    let ticket = world.queue(action.on(orc)).unwrap();
    let rules = patched(&[
        ("bleed", "gash"),
        ("scares", "frights"),
        ("[abilities.beam]", "[abilities.beam]\nversion = 2"),
    ]);
    let before = world.save().unwrap();
    let Err(SaveError::Misfits(refused)) = world.reload_rules(&rules, OnMisfit::Refuse) else {
        panic!("it was accepted")
    };
    assert_eq!(world.save().unwrap(), before);
    assert_eq!(
        Vec::from_iter(refused.iter().map(Misfit::to_string)),
        [
            "attribute `scares` is not in the rules (2 saved)",
            "effect `bleed` is not in the rules (2 saved)",
            "effect `focus` has lost the cast that held it (1 saved)",
            "ability `beam` was being cast under another version (1 saved)",
        ]
    );
    assert_eq!(world.reload_rules(&rules, OnMisfit::Drop).unwrap(), refused);
    assert_eq!(world.ticket(ticket), Some(TicketStatus::Cancelled(CancelReason::Restored)));
    world.expect(mage, "casting(owner) + tag(owner, state.focused) + stacks(owner, poison)", 2.0);
}

#[test]
fn a_dropped_template_takes_its_entities_and_the_casts_at_them() {
    let (mut world, mage, orc) = veteran(&rules());
    let dropped = world
        .reload_rules(&patched(&[("templates.orc", "templates.troll")]), OnMisfit::Drop)
        .unwrap();
    assert_eq!(
        (dropped[0].kind, &*dropped[0].name, dropped.len()),
        (MisfitKind::Template, "orc", 1)
    );
    assert_eq!((world.exists(orc), world.cast(mage)), (false, None));
    world.expect(mage, "tag(owner, state.focused)", 0.0);
    let troll = world.add("troll");
    assert_eq!((troll.index(), troll.serial()), (orc.index(), 2));
}

#[test]
fn instances_beyond_the_slots_and_a_newer_schema_are_refused() {
    let (world, ..) = veteran(&rules());
    let error = |edit| {
        World::load(&patched(&[edit]), &world.save().unwrap(), OnMisfit::Refuse)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error(("schema = 2", "schema = 1")),
        "the save has schema 2, which is newer than the rules' schema 1"
    );
    assert_eq!(
        error(("[curves]", "[limits]\neffect_slots = 4\n[curves]")),
        "the save does not fit the rules: effect `focus` is beyond `effect_slots` (1 saved)"
    );
}

#[test]
fn a_patch_that_is_fatal_kills_as_anything_else_does() {
    let (mut world, mage, _) = reloaded(&[("lethal = true", "lethal = true\nmin = 80")]);
    assert!(!world.is_alive(mage));
    assert_eq!(world.event_kinds().iter().filter(|&&kind| kind == "died").count(), 1);
    world.expect(mage, "casting(owner) + stacks(owner, poison) + stacks(owner, vigor)", 1.0);
}

#[test]
fn a_reload_keeps_tickets_observers_and_watched_attributes() {
    let (mut world, mage, orc) = veteran(&rules());
    let action = world.compile(json!({ "damage": 1 }));
    let ticket = world.queue(action.on(orc)).unwrap();
    world.flush();
    let (sender, observed) = std::sync::mpsc::channel();
    world
        .observe(world.cast(mage).unwrap().lifecycle, move |event| {
            sender.send(event.kind()).unwrap()
        })
        .unwrap();
    world.record_events(EventKind::AttributeChanged);
    world.watch_attributes(Some(&[world.rules().attribute("power").unwrap()]));
    world.events();

    let rules =
        patched(&[&RENAMES[..], &[("[attributes]\n", "[attributes]\naardvark = {}\n")]].concat());
    world.reload_rules(&rules, OnMisfit::Refuse).unwrap();
    assert!(matches!(world.ticket(ticket), Some(TicketStatus::Completed(_))));
    world.apply("rage", orc, orc);
    world.wait("500ms");
    assert_eq!(Vec::from_iter(observed.try_iter()), [EventKind::ChannelPulse]);
    let might = rules.attribute("might").unwrap();
    let changes = Vec::from_iter(world.drain_events().map(|event| *event.detail()));
    assert!(
        matches!(changes[..], [Detail::AttributeChanged { attribute, .. }] if attribute == might)
    );
}

#[test]
fn an_interval_shortened_past_its_elapsed_part_ends_at_the_next_flick() {
    let (mut world, mage, _) = reloaded(&[("interval = \"2s\"", "interval = \"250ms\"")]);
    world.expect(mage, "owner.mana", 80.0);
    world.advance(Time::from_flicks(1)).unwrap();
    world.expect(mage, "owner.mana", 85.0);
}

#[test]
fn a_new_shield_alone_is_filled() {
    let (mut world, mage, _) =
        reloaded(&[("[effects.focus]", "[effects.focus]\nshield = { amount = 7 }")]);
    world.expect(mage, "shield(owner)", 31.0);
}

#[test]
fn a_new_capture_is_read_from_the_source_and_an_old_one_is_kept() {
    let pulse = "{ damage = \"source.power * input.level * stacks\" }";
    let counting = "{ add = \"scares\", amount = \"input.level * 10000 + source.power * 1000 + source.speed\" }";
    let (mut world, mage, orc) = veteran(&rules());
    world.act(json!({ "set": "power", "amount": 9 }), orc);
    world.act(json!({ "set": "speed", "amount": 42 }), orc);
    world.reload_rules(&patched(&[(pulse, counting)]), OnMisfit::Refuse).unwrap();
    world.act(json!({ "set": "speed", "amount": 7 }), orc);
    // Now that both are saved, each must come back to its own place.
    world.reload_rules(&patched(&[(pulse, counting)]), OnMisfit::Refuse).unwrap();
    world.wait("500ms");
    world.expect(mage, "owner.scares", 35_043.0);
}

#[test]
fn an_instance_that_becomes_finite_times_its_stacks_by_the_new_policy() {
    for (expiry, stacks) in [("all", 2.0), ("each", 1.0)] {
        let finite = format!(
            "duration = \"9s\"\nstacking = {{ limit = 2, expiry = \"{expiry}\" }}\nsurvives"
        );
        let (mut world, mage, _) = reloaded(&[("duration = \"infinite\"\nsurvives", &finite)]);
        world.act(json!({ "heal": 999 }), mage);
        world.wait("4s");
        world.apply("vigor", mage, mage);
        world.expect(mage, "stacks(owner, vigor)", 2.0);
        world.wait("5s");
        world.expect(mage, "stacks(owner, vigor)", stacks);
        world.expect(mage, "remaining(owner, vigor)", 4.0);
    }
}

#[test]
fn new_modifiers_are_evaluated_oldest_first_and_count_for_nothing_until_then() {
    let (mut world, mage, _) = reloaded(&[
        ("add = 5 }", "add = 5 }, { attribute = \"scares\", add = \"owner.power\" }"),
        (
            "[effects.ward]",
            "[effects.ward]\nmodifiers = [{ attribute = \"power\", multiply = \"input.rank\" }]",
        ),
    ]);
    world.expect(mage, "owner.scares", 6.0);
    world.expect(mage, "owner.power", 15.0);
}

#[test]
fn what_was_rolled_stays_when_its_formula_is_edited() {
    let mut old = world(&rules());
    let orc = old.add("orc");
    old.apply("slow", orc, orc);
    let edited =
        patched(&[("random(0.3, 0.9)", "random(0.3, 0.91)"), ("random(2, 9)", "random(2, 10)")]);
    // The generator is in the hash too, so nothing has been drawn.
    let hash = old.state_hash();
    assert_eq!(old.reopen(&edited, OnMisfit::Refuse).world.state_hash(), hash);
    old.reload_rules(&edited, OnMisfit::Refuse).unwrap();
    assert_eq!(old.state_hash(), hash);
}

#[test]
fn what_was_rolled_stays_when_its_stacks_are_clipped() {
    let rolled = ("\"10 * stacks\"", "\"random(1, 1000)\"");
    let mut world = world(&patched(&[rolled]));
    let orc = world.add("orc");
    world.act(json!({ "apply": "rage", "stacks": 3 }), orc);
    let power = |world: &World| world.attribute(orc, world.rules().attribute("power").unwrap());
    let before = power(&world);
    world.reload_rules(&patched(&[rolled, ("limit = 4", "limit = 2")]), OnMisfit::Refuse).unwrap();
    assert_eq!(power(&world), before);
    world.expect(orc, "stacks(owner, rage)", 2.0);
}

#[test]
fn a_load_tells_what_it_clipped_and_whom_it_killed() {
    let (mut old, mage, _) = veteran(&rules());
    let corpse = old.add("mage");
    old.act(json!({ "damage": 999 }), corpse);
    let unchanged = old.reopen(&rules(), OnMisfit::Refuse);
    assert_eq!((unchanged.clipped, unchanged.died), (vec![], vec![]));

    let harsher = patched(&[
        ("lethal = true", "lethal = true\nmin = 80"),
        ("speed = { default = 100 }", "speed = { default = 100, max = 90 }"),
        ("limit = 5", "limit = 1"),
    ]);
    let loaded = old.reopen(&harsher, OnMisfit::Refuse);
    assert_eq!(
        Vec::from_iter(loaded.clipped.iter().map(Misfit::to_string)),
        [
            "attribute `health` was clipped to the rules' limits (2 saved)",
            "attribute `speed` was clipped to the rules' limits (3 saved)",
            "effect `poison` was clipped to the rules' limits (1 saved)",
        ]
    );
    assert_eq!((loaded.died, loaded.dropped), (vec![loaded.handles.entity(mage).unwrap()], vec![]));
    assert_eq!(old.reload_rules(&harsher, OnMisfit::Refuse).unwrap(), loaded.clipped);
}

#[test]
fn an_untouched_value_stays_when_its_default_changes() {
    let (mut world, _, orc) = reloaded(&[("default = 100", "default = 7")]);
    world.expect(orc, "owner.speed", 100.0);
}
