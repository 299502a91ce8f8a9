//! A retune brings changed defaults and templates to the living, and keeps what play has changed.

use massforge::{Entity, OnMisfit, Rules, Spawn, World};
use serde_json::json;

use crate::support::{Shorthand, edited, world};

const RULES: &str = r#"
[attributes]
health = { start_full = true, max = "vigour * 10", lethal = true }
vigour = { default = 10 }
speed = { default = 5 }
armor = {}
mana = { default = 100, max = "vigour * 5" }

[effects]
hide = { duration = "infinite", inputs.depth = 2, modifiers = [{ attribute = "armor", add = "input.depth" }] }
bulk = { duration = "infinite", modifiers = [{ attribute = "vigour", add = 5 }] }

[abilities]
bite = {}
howl = {}
dig = {}

[templates]
wolf = { attributes.speed = 7, tags = ["beast", "wild"], abilities = ["bite"], effects = ["hide"] }
slug = {}
"#;

fn retune(world: &mut World, edits: &[(&str, &str)]) -> Rules {
    let rules = edited(RULES, edits);
    assert_eq!(world.retune(&rules, OnMisfit::Refuse).unwrap(), []);
    rules
}

fn pack<const N: usize>() -> (World, [Entity; N]) {
    let mut world = world(&edited(RULES, &[]));
    let wolves = std::array::from_fn(|_| world.add("wolf"));
    (world, wolves)
}

#[test]
fn an_untouched_entity_becomes_what_a_spawn_gives() {
    for edits in [
        &[("default = 10 ", "default = 30 "), ("speed = 7", "speed = 9")][..],
        &[("default = 10 ", "default = 3 "), ("attributes.speed = 7", "attributes.armor = 1")],
        &[("vigour * 10", "vigour * 12"), ("start_full = true", "default = 110")],
        &[("[\"hide\"]", "[\"bulk\"]"), ("\"wild\"", "\"tame\""), ("[\"bite\"]", "[\"howl\"]")],
        &[("depth = 2", "depth = 6"), ("[attributes]", "[attributes]\nluck.default = 3")],
        &[("wolf = {", "dog = { renamed_from = ['wolf'],"), ("speed = 7", "speed = 8")],
    ] {
        let (mut world, [wolf]) = pack();
        retune(&mut world, edits);
        let fresh = world.spawn(world.template(wolf).unwrap()).unwrap();
        let [tuned, fresh] = [wolf, fresh].map(|entity| {
            let all = world.inspect(entity).unwrap();
            let effects = Vec::from_iter(world.effects(entity).map(|it| (it.effect, it.stacks)));
            (["attributes", "tags", "abilities"].map(|key| all.get(key).cloned()), effects)
        });
        assert_eq!(tuned, fresh, "{edits:?}");
    }
}

#[test]
fn what_play_has_changed_stays() {
    let (mut world, [wolf]) = pack();
    let speed = world.rules().attribute("speed").unwrap();
    let runner = world.spawn(Spawn::new(world.template(wolf).unwrap()).with(speed, 20)).unwrap();
    let slug = world.add("slug");
    for action in [
        json!({ "damage": 60 }),
        json!({ "add": "speed", "amount": 1 }),
        json!({ "add_tag": "wild" }),
        json!({ "remove_tag": "beast" }),
        json!({ "grant": "dig" }),
        json!({ "revoke": "bite" }),
        json!({ "remove": "hide" }),
    ] {
        world.act(action, wolf);
    }
    let edits =
        [("default = 10 ", "default = 20 "), ("speed = 7", "speed = 9"), (", \"wild\"", "")];
    let rules = retune(&mut world, &edits);
    for (formula, value) in [
        ("owner.health", 40.0),
        ("owner.vigour", 20.0),
        ("owner.speed", 8.0),
        ("tag(owner, 'wild')", 1.0),
        ("tag(owner, 'beast') + instances(owner, 'hide')", 0.0),
    ] {
        world.expect(wolf, formula, value);
    }
    assert!(world.abilities(wolf).eq([rules.ability("dig").unwrap()]));
    world.expect(runner, "owner.speed * 1000 + owner.health", 20_200.0);
    world.expect(slug, "owner.speed", 5.0);
}

#[test]
fn no_bound_on_the_way_cuts_a_value() {
    let (mut world, [wolf]) = pack();
    world.act(json!({ "damage": 30 }), wolf);
    let edits = [("vigour * 10", "vigour - 10"), ("default = 10 ", "default = 110 ")];
    retune(&mut world, &edits);
    world.expect(wolf, "owner.health", 70.0);
}

#[test]
fn a_corpse_stays_dead_and_gets_its_effects_when_it_is_revived() {
    let (mut world, [wolf]) = pack();
    world.act(json!({ "damage": 100 }), wolf);
    retune(&mut world, &[("[\"hide\"]", "[\"bulk\"]"), ("speed = 7", "speed = 9")]);
    world.expect(wolf, "alive(owner) + owner.health + instances(owner, 'bulk')", 0.0);
    world.act(json!({ "revive": 1 }), wolf);
    world.expect(wolf, "owner.speed * 100 + owner.vigour", 915.0);
}

#[test]
fn an_instance_from_another_is_not_the_templates() {
    let (mut world, [wolf, other]) = pack();
    world.act(json!({ "remove": "hide" }), wolf);
    world.apply("hide", wolf, other);
    retune(&mut world, &[("[\"hide\"]", "[]")]);
    world.expect(wolf, "instances(owner, 'hide')", 1.0);
    world.expect(other, "instances(owner, 'hide')", 0.0);
}

#[test]
fn the_same_rules_change_nothing_and_a_refusal_changes_nothing() {
    let (mut world, [wolf, _]) = pack();
    world.act(json!({ "damage": 1 }), wolf);
    let hash = world.state_hash();
    world.events();
    retune(&mut world, &[]);
    let lacking = edited(RULES, &[("mana = {", "focus = {"), ("speed = 7", "speed = 9")]);
    assert!(world.retune(&lacking, OnMisfit::Refuse).is_err());
    assert_eq!((world.state_hash(), world.events()), (hash, vec![]));
}

#[test]
fn a_new_default_reaches_only_the_modifiers_that_read_it_and_do_not_roll() {
    let more = r#""input.depth" }, { attribute = "speed", add = "owner.mana" },
        { attribute = "vigour", add = "input.depth * random(1, 2)" }"#;
    let more = (r#""input.depth" }"#, more);
    let mut world = world(&edited(RULES, &[more]));
    let wolf = world.add("wolf");
    world.act(json!({ "set": "mana", "amount": 1 }), wolf);
    let kept = ["speed", "vigour"].map(|name| world.rules().attribute(name).unwrap());
    let before = kept.map(|id| world.attribute(wolf, id));
    retune(&mut world, &[more, ("depth = 2", "depth = 6")]);
    world.expect(wolf, "owner.armor", 6.0);
    assert_eq!(kept.map(|id| world.attribute(wolf, id)), before);
}
