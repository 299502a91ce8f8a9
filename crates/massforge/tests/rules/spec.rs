//! Rules as data: from code, and through serde.

use massforge::spec::{
    AbilitySpec, ActionSpec, AttributeSpec, EffectSpec, RulesSpec, StackingSpec,
};
use massforge::{AttributeGroup, Document, Rules, Targeting};

#[test]
fn code_builds_what_toml_does() {
    let spec = RulesSpec::new()
        .attributes([(
            "health",
            AttributeSpec::new().group(AttributeGroup::Vital).default_value(9).lethal(true),
        )])
        .effects([(
            "rage",
            EffectSpec::new().duration("5s").stacking(StackingSpec::new().limit(3)),
        )])
        .cooldown_groups([("global", 1)])
        .abilities([(
            "hit",
            AbilitySpec::new()
                .targeting(Targeting::Other)
                .charges(2)
                .recharge(4)
                .on_execute([ActionSpec::new().damage(1).r#as("dealt")]),
        )]);
    let text = r#"
        attributes.health = { group = "vital", default = 9, lethal = true }
        effects.rage = { duration = "5s", stacking.limit = 3 }
        cooldown_groups.global = 1
        abilities.hit = { targeting = "other", charges = 2, recharge = 4, on_execute = [{ damage = 1, as = "dealt" }] }
    "#;
    assert_eq!(Document::from_toml(text).unwrap().spec().unwrap(), spec);

    let rules = Rules::from_spec(&spec).unwrap();
    let (health, rage, hit) = (
        rules.attribute("health").unwrap(),
        rules.effect("rage").unwrap(),
        rules.ability("hit").unwrap(),
    );
    assert_eq!(
        (rules.attribute_group(health), rules.attribute_default(health)),
        (AttributeGroup::Vital, 9.into())
    );
    assert!(rules.is_lethal(health) && !rules.is_derived(health) && !rules.is_instant(rage));
    assert_eq!(
        (rules.stack_limit(rage), rules.targeting(hit), rules.max_charges(hit)),
        (3, Targeting::Other, 2)
    );
    assert_eq!(
        rules.effect("rag").unwrap_err().to_string(),
        "unknown effect `rag`; did you mean `rage`?"
    );
}

#[test]
fn specs_survive_readable_and_compact_formats() {
    let extra = "cooldown_groups.g = { cooldown = 9000000000000.000001, renamed_from = ['f'] }";
    for example in super::manual::examples().chain([extra]) {
        let mut sources = super::manual::sources();
        sources.insert("main.toml", example);
        let spec = Document::from_sources(&sources).unwrap().spec().unwrap();
        let json = serde_json::to_string(&spec).unwrap();
        assert!(!json.contains("null"), "{json}");
        assert_eq!(serde_json::from_str::<RulesSpec>(&json).unwrap(), spec);
        assert_eq!(
            postcard::from_bytes::<RulesSpec>(&postcard::to_allocvec(&spec).unwrap()).unwrap(),
            spec
        );
    }
}

#[test]
fn numbers_keep_every_digit() {
    for (written, value) in [
        ("9000000000000.000001", "9000000000000.000001"),
        ("-9_000_000_000_000.000_001", "-9000000000000.000001"),
        ("9.000000000000000001e12", "9000000000000.000001"),
        ("9000000000000000001e-6", "9000000000000.000001"),
        ("0.0000005", "0.000001"),
        ("0x10", "16"),
    ] {
        let rules = Rules::from_toml(&format!("attributes.a.default = {written}")).unwrap();
        assert_eq!(rules.attribute_default(rules.attribute("a").unwrap()).to_string(), value);
    }
}

#[test]
fn a_mistake_in_code_has_its_path() {
    let effect = EffectSpec::new().on_apply([ActionSpec::new().damage("1 + x")]);
    let error = Rules::from_spec(&RulesSpec::new().effects([("big hit", effect)])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "error: unknown name `x`\n --> effects.\"big hit\".on_apply[0].damage"
    );
    assert_eq!(error.diagnostics()[0].text_range(), Some(4..5));
    assert!(Rules::from_spec(&RulesSpec::new().include(["a.toml"])).is_err());
}
