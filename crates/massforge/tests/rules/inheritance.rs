//! `extends`, `abstract` and `params` give the rules that writing everything out would.

use massforge::spec::{RulesSpec, Value};
use massforge::{Document, KeyPath, Number, Rules, Sources, Time, World};

use super::{assert_mistake, brief, mistakes};

const WEAPONS: &str = r#"
params.might = 2
attributes = { health.lethal = true, mana = {} }
templates.hero.abilities = ["whip", "wand"]
[abilities]
whip = { extends = "weapon", params.damage = 14 }
wand = { extends = "weapon" }
[abilities.weapon]
abstract = true
params = { damage = 10, every = 1 }
cooldown = "param.every"
on_execute = [{ damage = "param.damage * param.might" }]
"#;

fn spec(text: &str) -> RulesSpec {
    let document = Document::from_toml(text).unwrap();
    document.rules().and_then(|_| document.spec()).unwrap()
}

#[track_caller]
fn assert_same(short: &str, written_out: &str) {
    assert_eq!(spec(short), spec(written_out));
}

fn path(dotted: &str) -> KeyPath {
    dotted.split('.').fold(KeyPath::root(), |path, part| match part.parse() {
        Ok(index) => path.index(index),
        Err(_) => path.key(part),
    })
}

fn formula(document: &Document, dotted: &str) -> String {
    document.get::<Value>(&path(dotted)).unwrap().to_string()
}

#[test]
fn tables_merge_at_every_depth_and_the_rest_replaces() {
    assert_same(
        "[effects]
        c = { extends = 'b', stacking.limit = 2, tags = ['z'], meta.art.small = 'c.png' }
        b = { extends = 'a', renamed_from = ['old'], duration = 5 }
        a = { abstract = true, duration = 1, tags = ['x', 'y'], stacking = { limit = 3, duration = 'keep' }, meta.art = { small = 'a.png', large = 'A.png' } }",
        "[effects]
        c = { duration = 5, tags = ['z'], stacking = { limit = 2, duration = 'keep' }, meta.art = { small = 'c.png', large = 'A.png' } }
        b = { duration = 5, tags = ['x', 'y'], renamed_from = ['old'], stacking = { limit = 3, duration = 'keep' }, meta.art = { small = 'a.png', large = 'A.png' } }",
    );
}

#[test]
fn an_abstract_definition_is_not_checked_and_has_no_id() {
    assert_same("effects.a = { abstract = true, nonsense = 1, period = 'param.x' }", "");
    assert_same("effects.a.abstract = false", "effects.a = {}");
    assert_mistake(
        "[effects.a]\nabstract = true\n[templates.t]\neffects = [^'a']",
        "`a` is abstract",
    );
}

#[test]
fn a_parent_can_be_in_any_file_and_its_mistakes_are_shown_there_once() {
    let heirs = (0..3000).map(|n| format!("t{n} = {{ extends = 'unit' }}\n"));
    let mut sources = Sources::new(
        "m",
        format!(
            "include = ['base']\n[templates]\n{}z.effects = ['late']",
            String::from_iter(heirs)
        ),
    );
    sources.insert("base", "[templates.unit]\nabstract = true\nabilities = ['zap']\ntags = [1]");
    let found = Rules::from_sources(&sources).unwrap_err().into_diagnostics();
    assert_eq!(
        found
            .iter()
            .map(|it| format!("{}:{}", it.location().unwrap().file(), brief(it)))
            .collect::<Vec<_>>(),
        [
            "m:3003:14 unknown effect `late`",
            "base:3:14 unknown ability `zap` | `t0` inherits this",
            "base:4:9 expected a string, found a number | `t0` inherits this",
        ]
    );
}

#[test]
fn a_mistake_in_the_ancestry_is_the_only_one() {
    for (marked, words) in [
        ("[abilities.a]\nextends = ^'a'", "cycle: `a` -> `a`"),
        ("[abilities]\nc.extends = 'a'\na.extends = ^'b'\nb.extends = 'a'", "`a` -> `b` -> `a`"),
        (
            "[abilities]\nbase = {}\na = { extends = ^'bse', cooldown = 'param.x' }",
            "did you mean `base`?",
        ),
        ("[abilities.a]\nextends = ^'lasting'", "unknown ability `lasting`"),
        ("[abilities.a]\nextends = ^['b']", "the name of one ability"),
        ("[abilities.a]\nabstract = ^'yes'", "`true` or `false`"),
        ("[abilities.a]\n^extnds = 'b'", "did you mean `extends`?"),
        ("[attributes.a]\n^extends = 'mana'", "unknown key `extends`"),
    ] {
        assert_mistake(marked, words);
    }
}

#[test]
fn long_chains_load_and_a_flood_of_heirs_is_refused() {
    let chain = (1..20_000).rev().map(|n| format!("t{n} = {{ extends = 't{}' }}\n", n - 1));
    let spec = spec(&format!("[templates]\n{}t0.tags = ['x']", String::from_iter(chain)));
    assert_eq!(spec.templates["t19999"].tags, ["x"]);

    let heirs = (0..500).map(|n| format!("t{n}.extends = 'big'\n"));
    let text =
        format!("[templates]\nbig.tags = {:?}\n{}", vec!["x"; 10_000], String::from_iter(heirs));
    let error = Rules::from_toml(&text).unwrap_err();
    assert!(
        matches!(error.diagnostics(), [only] if only.message().contains("at most 4000000")),
        "{error}"
    );
}

#[test]
fn params_serve_every_formula_and_a_definitions_own_win() {
    assert_same(
        "params = { a = 2, b = -0.5 }
        attributes.health = { lethal = true, max = 'param.a * 50', text = 'Up to {param.a * 50}' }
        damage.default.formula = 'amount * param.b'
        cooldown_groups.g = 'param.a'
        effects.e = { params.a = 7, on_apply = [{ damage = '1 -param.b * min(param.a, 9)' }] }",
        "attributes.health = { lethal = true, max = '2 * 50', text = 'Up to {2 * 50}' }
        damage.default.formula = 'amount * -0.5'
        cooldown_groups.g = 2
        effects.e = { on_apply = [{ damage = '1 --0.5 * min(7, 9)' }] }",
    );
}

#[test]
fn keys_that_take_only_a_number_take_formulas_of_params_and_constants() {
    assert_same(
        "params = { n = 4, half = 0.5 }
        curves.c = [[0, 'param.n / 3'], ['param.n', '2 * 3']]
        attributes.a.default = 'max(param.n, 1) * 10'
        effects.e = { duration = 8, pulses = 'param.n * param.half', inputs.level = '-param.half' }
        templates.t = { params.n = 5, attributes.a = 'param.n + 1', regen = [{ attribute = 'a', amount = 1, interval = 'param.half * 3s' }] }",
        "curves.c = [[0, 1.333333], [4, 6]]
        attributes.a.default = 40
        effects.e = { duration = 8, pulses = 2, inputs.level = -0.5 }
        templates.t = { attributes.a = 6, regen = [{ attribute = 'a', amount = 1, interval = '1.5s' }] }",
    );
}

#[test]
fn a_mistake_with_params_is_shown_where_it_was_written() {
    for (marked, words) in [
        ("params.n = 2.5\n[effects.e]\nduration = 1\npulses = ^'param.n'", "comes to 2.5"),
        ("params.n = 2\nschema = ^'param.n'", "a plain number"),
        ("params.n = 2\nlimits.chain_depth = ^'param.n'", "a plain number"),
        ("params.n = 2\nabilities.a.version = ^'1 + 1'", "a plain number"),
        ("params = { n = 2, m = ^'param.n' }", "`m` must be a plain number"),
        ("params.n = 2\nattributes.a.default = 'param.n ^2'", "expected an operator"),
        ("abilities.a.params = ^3", "a table of numbers"),
        ("params.n = 0\ntemplates.t.attributes.mana = ^'1 / param.n'", "no value at load"),
        ("templates.t.attributes.mana = ^'random(1, 2)'", "no value at load"),
        ("templates.t.attributes.mana = ^'owner.health'", "no value at load"),
        (
            "params.bite = 1\ntemplates.t.attributes.mana = 'param.bite + ^param.bit'",
            "unknown param `bit` | did you mean `bite`?",
        ),
        (
            "abilities.a = { params.damage = 1, cooldown = 'param.damage * ^param.damge' }",
            "unknown param `damge` | did you mean `damage`?",
        ),
        (
            "abilities.a = { params.long = 1, cooldown = 'param.long + param.long + ^oops' }",
            "unknown name `oops`",
        ),
        (
            "abilities.a = { params.n = 123456789.5, cooldown = 'param.n + ^oops' }",
            "unknown name `oops`",
        ),
        ("abilities.a = { params.n = 1, text = '{{{param.n}}} {^param.m}' }", "unknown param `m`"),
        ("abilities = { a.params.n = 1, b.cooldown = '^param.n' }", "unknown param `n`"),
    ] {
        assert_mistake(marked, words);
    }
    let heir = "[abilities]\na = { params.n = 2, channel = 1, pulses = 'param.n' }\nb = { extends = 'a', params.n = 0.5 }";
    assert!(
        matches!(&mistakes(heir)[..], [only] if brief(only).ends_with("0.5 | `b` inherits this"))
    );
}

#[test]
fn the_files_own_names_win_over_params() {
    let names = "curves.'param.x' = [[0, 1]]
        attributes = { 'param.x' = {}, a.max = 'param.x + curve(param.x, 1)', params = {}, meta = {} }
        effects.e = { duration = 1, tags = ['param.x'], inputs.text = 1, on_apply = [{ add_tag = 'param.x', when = 'tag(owner, param.x)' }] }
        templates.t = { attributes = { params = 1, meta = 2 }, meta.note = 'param.x', text = 'param.x {{param.x}}' }";
    assert_same(&format!("params.x = 5\n{names}"), names);

    let scenario =
        "params.a = 5\nattributes.a = {}\nscenario.steps = [{ as = 'param' }, { is = 'param.a' }]";
    assert_eq!(formula(&Document::from_toml(scenario).unwrap(), "scenario.steps.1.is"), "param.a");
}

#[test]
fn a_tooltip_shows_its_heirs_params_and_meta_takes_any_value() {
    let rules = Rules::from_toml(
        "[abilities]
        a = { abstract = true, text = '{{{param.n * 2}}} hits', meta = { added = 2024-05-01, ratio = 0.12345678901234567 } }
        b = { extends = 'a', params.n = 1.5 }",
    )
    .unwrap();
    let heir = rules.ability("b").unwrap();
    assert_eq!(World::new(&rules, 0).tooltip(heir, None, None).unwrap(), "{3} hits");
    assert_eq!(
        serde_json::to_value(rules.meta(heir)).unwrap(),
        serde_json::json!({ "added": "2024-05-01", "ratio": 0.123_456_789_012_345_67 })
    );
}

#[test]
fn a_tools_tables_see_params_and_inherit() {
    let document = Document::from_toml(
        "params.n = 3
        templates = { a = { params.n = 4, rotation = [{ when = 'param.n > 1' }] }, b.extends = 'a' }
        scenario = { is = 'a.health * param.n', count = 'param.n * 2', advance = 'param.n * 500ms' }",
    )
    .unwrap();
    assert_eq!(formula(&document, "templates.b.rotation.0.when"), "4 > 1");
    assert_eq!(formula(&document, "scenario.is"), "a.health * 3");
    assert_eq!(document.get(&path("scenario.count")), Ok(6_u32));
    assert_eq!(document.get(&path("scenario.advance")), Ok(Time::from_millis(1500)));
    assert_eq!(document.substitute_params("param.n + param.m"), "3 + param.m");
}

#[test]
fn a_setting_acts_before_inheritance() {
    let damages = |settings: &[(&str, Value)]| {
        let mut document = Document::from_toml(WEAPONS).unwrap();
        settings.iter().for_each(|(key, value)| document.set(&path(key), value.clone()).unwrap());
        document.rules().unwrap();
        ["whip", "wand"]
            .map(|name| formula(&document, &format!("abilities.{name}.on_execute.0.damage")))
    };
    assert_eq!(damages(&[]), ["14 * 2", "10 * 2"]);
    assert_eq!(damages(&[("params.might", 3.into())]), ["14 * 3", "10 * 3"]);
    assert_eq!(damages(&[("abilities.weapon.params.damage", 1.into())]), ["14 * 2", "1 * 2"]);
    assert_eq!(damages(&[("abilities.wand.params.damage", 1.into())]), ["14 * 2", "1 * 2"]);
    assert_eq!(damages(&[("abilities.wand.params.might", 5.into())]), ["14 * 2", "10 * 5"]);
    assert_eq!(
        damages(&[("abilities.whip.on_execute.0.damage", "param.every".into())]),
        ["1", "10 * 2"]
    );
    assert_eq!(
        damages(&[
            ("abilities.wand.params.every", 9.into()),
            ("abilities.weapon.params.damage", 1.into())
        ]),
        ["14 * 2", "1 * 2"]
    );

    let mut document = Document::from_toml(WEAPONS).unwrap();
    assert_eq!(document.get(&path("abilities.whip.params.every")), Ok(Number::ONE));
    let typo = document.set(&path("abilities.whip.params.evry"), 1).unwrap_err().to_string();
    assert!(typo.contains("did you mean `every`?"), "{typo}");
    document.set_toml(&path("abilities.weapon.on_execute"), "[{ heal = 'param.damage' }]").unwrap();
    assert_eq!(formula(&document, "abilities.whip.on_execute.0.heal"), "14");
    assert!(document.set_toml(&path("params.might"), "[1").is_err());
    assert!(document.set_toml(&path("params.might"), "1\nmore = 2").is_err());
}

#[test]
fn a_definition_is_shown_as_toml_that_means_the_same() {
    let document = Document::from_toml(WEAPONS).unwrap();
    let shown = document.show("whip").unwrap();
    assert_eq!(
        shown,
        "[abilities.whip]\nparams = { damage = 14, every = 1, might = 2 }\ncooldown = 1\non_execute = [{ damage = 28 }]\n# extends = \"weapon\"\n"
    );
    assert_eq!(document.show("abilities.whip").unwrap(), shown);
    assert!(document.show("wip").unwrap_err().to_string().contains("did you mean `whip`?"));

    let odd = "effects.'a \"b\"' = { duration = 1.5, text = \"two\\nlines\", on_apply = [{ cue = 'x' }, { cue = 'y' }], meta = { 'k.k' = [], t = {} } }";
    assert_same(&Document::from_toml(odd).unwrap().show("a \"b\"").unwrap(), odd);
}

#[test]
fn a_param_that_nothing_reads_is_a_warning() {
    let warnings = |text: &str| {
        Vec::from_iter(Document::from_toml(text).unwrap().warnings().unwrap().iter().map(brief))
    };
    assert_eq!(warnings(WEAPONS).iter().filter(|it| it.contains("param")).count(), 0);
    let typo = warnings(&WEAPONS.replace("params.damage = 14", "params.damge = 14"));
    assert!(
        typo.contains(&"6:37 no formula reads the param `damge` | did you mean `damage`?".into()),
        "{typo:?}"
    );
    assert_eq!(
        warnings("params = { a = 1, b = 2 }\nscenario.is = 'param.b'"),
        ["1:12 no formula reads the param `a` | did you mean `b`?"]
    );
    let for_heir = "host.uses = ['b']\nabilities = { a.params.n = 1, b = { extends = 'a', cooldown = 'param.n' } }";
    assert_eq!(warnings(for_heir), [""; 0]);
}

#[cfg(feature = "schema")]
#[test]
fn the_schema_knows_the_loaders_keys() {
    let schema = schemars::schema_for!(Document).to_value();
    for key in ["params", "ability_tables", "effect_tables"] {
        assert!(schema["properties"][key].is_object(), "{key}");
    }
    let types = &schema["$defs"];
    for kind in ["EffectSpec", "AbilitySpec", "TemplateSpec"] {
        for key in ["extends", "abstract", "params"] {
            assert!(types[kind]["properties"][key].is_object(), "{kind} {key}");
        }
    }
    assert!(types["SheetSpec"]["properties"]["interpolation"].is_object());
    let takes_text = |kind: &str, key: &str| {
        types[kind]["properties"][key]["type"].to_string().contains("string")
    };
    assert!(takes_text("EffectSpec", "pulses"));
    assert!(!takes_text("AbilitySpec", "version") && !takes_text("LimitsSpec", "chain_depth"));
    assert!(types["AttributeSpec"]["properties"]["default"].get("pattern").is_none());
}

#[test]
fn params_reach_clocks_vars_limits_and_nested_actions() {
    let rules = |n: &str| {
        format!(
            "attributes.health.lethal = true
            clocks.slow.rate = {n}
            [effects.e]
            duration = 1
            vars.bank = {n}
            stacking.limit = {n}
            shield = {{ amount = 1, priority = {n} }}
            on_apply = [{{ do = [{{ pick = [{{ weight = {n}, actions = [{{ hit = [{{ amount = {n} }}] }}] }}] }}], times = {n} }}]"
        )
    };
    assert_same(&format!("params.n = 2\n{}", rules("'param.n'")), &rules("2"));
    assert_mistake(
        "params.n = 2.5\n[effects.e]\nduration = 1\nstacking.limit = ^'param.n'",
        "whole number",
    );
}
