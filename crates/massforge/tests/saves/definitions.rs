//! Snapshots under rules that have changed since.

use massforge::{Entity, Misfit, Refusal, Restore, World};
use serde_json::json;

use crate::support::*;

fn restored_under(edits: &[(&str, &str)]) -> Result<(World, Entity, Vec<Misfit>), Refusal> {
    let (old, mage, _) = veteran(&rules());
    let mut new = world(&patched(edits));
    let (heir, target) = (new.add("mage"), new.add("orc"));
    let skipped = new.restore(&restore_of(&old.snap(mage), heir, target))?;
    Ok((new, heir, skipped))
}

#[test]
fn a_cast_is_guarded_and_an_effect_must_still_fit() {
    let changes: [&[(&str, &str)]; 12] = [
        &[("[abilities.beam]", "[abilities.beam]\nversion = 2")],
        &[("cast = \"1s\"", "cast = \"2s\"")],
        &[("cast = \"1s\"\n", "")],
        &[("channel = \"4s\"", "channel = \"4s + 0 * owner.power\"")],
        &[("pulses = 4", "pulses = 8")],
        &[("beam", "ray")],
        &[("bleed", "gash")],
        &[("limit = 5", "limit = 1")],
        &[("duration = \"20s\"", "duration = \"infinite\"")],
        &[(", expiry = \"each\"", "")],
        &[("duration = \"20s\"", "duration = \"20s\"\nperiod = \"1s\"")],
        &[("while_active = [\"focus\"]", "")],
    ];
    for edits in changes {
        assert_eq!(restored_under(edits).err(), Some(Refusal::DefinitionChanged), "{edits:?}");
    }
}

#[test]
fn a_cast_time_counts_as_changed_only_if_its_meaning_may_have() {
    let mut old = world(&rules());
    let [caster, target] = ["orc"; 2].map(|name| old.add(name));
    old.begin("bolt", caster, Some(target));
    let renamed = [("power", "might"), ("might = { ", "might = { renamed_from = [\"power\"], ")];
    for (edits, refusal) in [
        (&[("10 / source.power", "10/source.power")][..], None),
        (&renamed, None),
        (&[("10 / source.power", "10 / source.speed")], Some(Refusal::DefinitionChanged)),
    ] {
        let mut new = world(&patched(edits));
        let [heir, target] = ["orc"; 2].map(|name| new.add(name));
        assert_eq!(new.restore(&restore_of(&old.snap(caster), heir, target)).err(), refusal);
    }
    assert!(restored_under(&[("cast = \"1s\"", "cast = \"1000ms\"")]).is_ok());
}

/// Renames an attribute, a captured one, an effect, two abilities and a group.
pub const RENAMES: [(&str, &str); 12] = [
    ("mana", "ether"),
    ("ether = { group", "ether = { renamed_from = [\"mana\"], group"),
    ("power", "might"),
    ("might = { ", "might = { renamed_from = [\"power\"], "),
    ("poison", "venom"),
    ("[effects.venom]", "[effects.venom]\nrenamed_from = [\"poison\"]"),
    ("beam", "ray"),
    ("[abilities.ray]", "[abilities.ray]\nrenamed_from = [\"beam\"]"),
    ("dash", "leap"),
    ("[abilities.leap]", "[abilities.leap]\nrenamed_from = [\"dash\"]"),
    ("global = \"500ms\"", "shared = { cooldown = \"500ms\", renamed_from = [\"global\"] }"),
    ("[\"global\"]\ninterrupted", "[\"shared\"]\ninterrupted"),
];

#[test]
fn renamed_and_reordered_definitions_are_found() {
    let first = [
        ("[attributes]\n", "[attributes]\naardvark = { default = 4 }\n"),
        ("[effects.venom]", "[effects.first]\n[abilities.first]\n[effects.venom]"),
    ];
    let (mut world, heir, skipped) = restored_under(&[&RENAMES[..], &first].concat()).unwrap();
    assert_eq!(skipped, []);
    world.expect(heir, "owner.ether + owner.aardvark", 84.0);
    world.expect(heir, "cooldown(owner, ray) + charges(owner, leap) + casting(owner)", 13.0);
    world.act(json!({ "remove": "bleed" }), heir);
    world.act(json!({ "remove": "ward" }), heir);
    world.act(json!({ "set": "health", "amount": 200 }), heir);
    world.wait("500ms");
    world.expect(heir, "owner.health", 170.0);
}

#[test]
fn a_renamed_group_keeps_its_cooldown() {
    let mut old = world(&rules());
    let [caster, target] = ["orc"; 2].map(|name| old.add(name));
    old.begin("bolt", caster, Some(target));
    let mut new = world(&patched(&RENAMES));
    let [heir, target] = ["orc"; 2].map(|name| new.add(name));
    new.restore(&restore_of(&old.snap(caster), heir, target)).unwrap();
    new.expect(heir, "group_cooldown(owner, shared)", 0.5);
}

#[test]
fn what_the_rules_lack_is_skipped_and_reported() {
    let (mut world, heir, skipped) =
        restored_under(&[("scares", "frights"), ("dash", "leap")]).unwrap();
    let skipped = Vec::from_iter(skipped.iter().map(Misfit::to_string));
    assert_eq!(
        skipped,
        [
            "attribute `scares` is not in the rules (1 saved)",
            "ability `dash` is not in the rules (1 saved)"
        ]
    );
    world.expect(heir, "owner.health", 75.357142);
}

#[test]
fn an_attribute_that_the_snapshot_lacks_keeps_its_value() {
    let (old, mage, _) = veteran(&rules());
    let mut new = world(&patched(&[("scares = {}", "scares = {}\nluck = {}")]));
    let (heir, target) = (new.add("mage"), new.add("orc"));
    new.act(json!({ "set": "luck", "amount": 13 }), heir);
    new.restore(&restore_of(&old.snap(mage), heir, target)).unwrap();
    new.restore(&Restore::attributes(&old.snapshot_attributes(mage).unwrap(), heir)).unwrap();
    new.expect(heir, "owner.luck", 13.0);
}

#[test]
fn saved_amounts_stay_and_new_parts_of_an_effect_are_filled_in() {
    let (mut world, heir, _) = restored_under(&[
        ("{ attribute = \"stamina\", add = 5 }", "{ attribute = \"power\", add = \"source.stamina + input.bonus\" }, { attribute = \"stamina\", add = 50 }"),
        ("[effects.vigor]", "[effects.vigor]\ninputs = { bonus = 100 }\nshield = { amount = 4 }"),
    ])
    .unwrap();
    world.expect(heir, "owner.stamina", 15.0);
    world.expect(heir, "owner.power", 115.0);
    world.expect(heir, "shield(owner)", 28.0);
}
