//! The promise: `text` shows today's numbers and `meta` reaches the host as it was written.

use massforge::{Action, Rules, World};

#[test]
fn a_tooltip_reads_its_owner_and_target() {
    let rules = Rules::from_toml(
        r#"
        attributes.power = { default = 2, text = "{{{power}}} é" }
        templates = { mage = { attributes.power = 10, text = "" }, orc = {} }
        [effects.burn]
        duration = 5
        inputs.level = 3
        stacking.limit = 9
        text = "{source.power * input.level * stacks} against {target.power}"
        "#,
    )
    .unwrap();
    let mut world = World::new(&rules, 0);
    let templates = ["mage", "orc"].map(|name| rules.template(name).unwrap());
    let [mage, orc] = templates.map(|template| world.spawn(template).ok());
    let burn = rules.effect("burn").unwrap();
    assert_eq!(world.tooltip(burn, mage, orc).unwrap(), "30 against 2");
    assert_eq!(world.tooltip(burn, mage, None).unwrap(), "30 against 10");
    assert_eq!(world.tooltip(burn, None, None).unwrap(), "6 against 2");
    world.perform(&Action::apply(burn).count(4).on(orc.unwrap())).unwrap();
    assert_eq!(world.tooltip(burn, mage, orc).unwrap(), "120 against 2");
    assert_eq!(world.tooltip(rules.attribute("power").unwrap(), mage, None).unwrap(), "{10} é");
    assert_eq!(templates.map(|id| world.tooltip(id, mage, None)), [Some(String::new()), None]);
}

#[test]
fn a_mistake_in_a_tooltip_is_marked() {
    for (text, marked, message) in [
        ("a {random(1, 6)}", "random", "draws"),
        ("a {1} {chance(0.5)}", "chance", "draws"),
        ("a {owner.might}", "might", "unknown attribute"),
        ("a {1 +} b", "", "the formula ends"),
        ("a {1", "{", "no partner"),
        ("a } b", "}", "no partner"),
    ] {
        let error = Rules::from_toml(&format!("abilities.bolt.text = '{text}'")).unwrap_err();
        let [found] = error.diagnostics() else { panic!("{error}") };
        assert!(found.message().contains(message), "{error}");
        assert_eq!(&text[found.text_range().unwrap()], marked);
    }
}

#[test]
fn meta_keeps_every_sort_of_value_and_its_order() {
    let meta = "{ z = [1, 0.1234567891, 'two', { three = true }], a = 9007199254740993 }";
    let rules = Rules::from_toml(&format!("effects.jolt.meta = {meta}")).unwrap();
    let meta = rules.meta(rules.effect("jolt").unwrap()).unwrap();
    let json = r#"{"z":[1,0.1234567891,"two",{"three":true}],"a":9007199254740993}"#;
    assert_eq!(serde_json::to_string(meta).unwrap(), json);
    let bytes = postcard::to_allocvec(meta).unwrap();
    assert_eq!(&postcard::from_bytes::<massforge::Meta>(&bytes).unwrap(), meta);
}

#[test]
fn a_tooltip_counts_the_modifiers_for_its_labels() {
    let rules = Rules::from_toml(
        r#"
        attributes.power.default = 10
        templates.mage.effects = ["gear"]
        abilities.bolt = { labels = ["spell.fire"], text = "{owner.power}" }
        abilities.kick.text = "{owner.power}"
        [effects.gear]
        duration = "infinite"
        vars.wear = 3
        labels = ["spell"]
        modifiers = [{ attribute = "power", add = 5, labels = ["spell"] }]
        text = "{source.power + var.wear}"
        "#,
    )
    .unwrap();
    let mut world = World::new(&rules, 0);
    let mage = world.spawn(rules.template("mage").unwrap()).ok();
    let shown = |name| world.tooltip(rules.ability(name).unwrap(), mage, None).unwrap();
    assert_eq!([shown("bolt"), shown("kick")], ["15", "10"]);
    assert_eq!(world.tooltip(rules.effect("gear").unwrap(), mage, None).unwrap(), "18");
}
