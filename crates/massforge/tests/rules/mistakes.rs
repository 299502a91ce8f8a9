//! One mistake gives one error, at its place, with its cause.

use super::{assert_mistake, brief, load, mistakes};

fn check(before: &str, after: &str, cases: &[(&str, &str)]) {
    for (sample, words) in cases {
        assert_mistake(&format!("{before}{sample}{after}"), words);
    }
}

#[test]
fn keys_and_types() {
    check(
        "",
        "",
        &[
            ("[^efects.a]", "did you mean `effects`?"),
            ("[^abilites.a]\n[templates.t]\nabilities = ['a']", "did you mean `abilities`?"),
            (
                "[effects.a]\n^durration = 5\nperiod = 1\non_pulse = [{ remove = 'self' }]",
                "`duration`?",
            ),
            ("[effects.a]\nduration = ^true\nperiod = 1", "expected a number, or a formula"),
            ("[effects]\na = ^3\nb = { on_apply = [{ apply = 'a' }] }", "expected a table"),
            ("[effects.a]\nlabels = ^'x'", "expected an array"),
            ("[effects.a]\nlabels = [^1.00000000000000001]", "expected a string"),
            ("[effects.a]\nlabels = [^'a..b']", "not a valid name"),
            ("[attributes.a]\ngroup = ^'vitl'", "did you mean `vital`?"),
            ("[attributes.a]\ngroup = ^1", "`vital`, `combat` or `support`"),
            ("[attributes.a]\ndefault = ^nan", "NaN"),
            ("[attributes.a]\ndefault = ^1e13", "beyond"),
            ("[attributes.a]\ndefault = ^99999999999999999999999999999999999999999", "beyond"),
            ("[attributes.a]\ndefault = ^2020-01-01", "found a date"),
            ("[attributes.^'']", "an ID needs"),
            ("[attributes.a]\nrenamed_from = [^'mana']", "already a current or former"),
            (
                "[templates.a]\nrenamed_from = ['x']\n[templates.b]\nrenamed_from = [^'x']",
                "already",
            ),
            ("[cooldown_groups]\ng = { cooldown = 1, ^renamed = [] }", "unknown key `renamed`"),
            ("[curves]\nc = ^[]", "at least one"),
            ("[curves]\nc = [[2, 1], ^[2, 3]]", "must rise"),
            ("[curves]\nc = [[1, 1], ^[2, 3, 4], [3, 3]]", "length 2"),
            ("[curves]\nc = [[1, 1], [^'x', 3], [3, 3]]", "decimal number"),
            ("[limits]\nqueue_budget = ^0", "at least 1"),
            ("[limits]\nchain_depth = ^257", "at most 256"),
            ("[limits]\neffect_slots = ^65536", "at most 65535"),
            ("[limits]\neffect_slots = ^-1", "whole number"),
            ("events = ['a', ^'a']", "twice"),
            ("events = [^'died']", "built-in"),
            ("host.functions.^min = 2", "built-in"),
            ("[templates.a]\n[templates.^a]", "`a` is defined twice"),
        ],
    );
}

#[test]
fn a_slip_in_the_syntax_is_one_error() {
    for sample in [
        "schema = = 2",
        "events = ['a'",
        "events = ['a]",
        "[effects.a\nduration = 1",
        "[effects.a]\nduration = 5s",
        "[effects.a]\non_apply = [\n{ damage = 1,\n{ heal = 2 },\n]",
    ] {
        let found: Vec<_> = mistakes(sample).iter().map(brief).collect();
        assert!(
            matches!(&found[..], [only] if only.contains("invalid TOML")),
            "{sample}\n{found:#?}"
        );
    }
    assert_eq!(mistakes("[effects.a]\nduration = 5s\nperiod = fast\nperiod = 1").len(), 3);
}

#[test]
fn actions() {
    check(
        "[effects.a]\non_apply = [",
        "]",
        &[
            ("^{ amount = 1 }", "one of `add`"),
            ("^{ damage = 1, heal = 1 }", "cannot be used together"),
            ("^{ add = 'mana' }", "`amount` is missing"),
            ("{ add = 'mana', ^amout = 1 }", "did you mean `amount`?"),
            ("{ damage = 1, ^stacks = 2 }", "`damage` takes no `stacks`"),
            ("{ set = ^'might', amount = 1 }", "derived"),
            ("{ damage = 1, kind = ^'fire' }", "unknown damage kind"),
            ("{ damage = 1, on = ^'taget' }", "did you mean `target`?"),
            ("{ damage = 1, on = ^'area:' }", "not a valid name"),
            ("{ apply = ^'lastng', inputs = { level = 1 } }", "did you mean `lasting`?"),
            ("{ apply = 'lasting', inputs = { ^levl = 1 } }", "did you mean `level`?"),
            ("{ apply = 'lasting', ^required = true }", "only for an ability"),
            ("{ remove = ^'self' }", "only for a lasting effect"),
            ("{ raise = ^'turn' }", "unknown event"),
            ("{ call = ^'push' }", "unknown host action"),
            ("{ let = 'x', value = 'local.^x' }", "unknown local"),
            ("{ let = 'x', value = '^nope' }, { heal = 'local.x' }", "unknown name"),
        ],
    );
}

#[test]
fn formulas() {
    check(
        "[abilities.a]\ncooldown = \"",
        "\"",
        &[
            ("^", "expected a value"),
            ("1 + ^* 2", "found `*`"),
            ("(1 + 2^", "expected `)`"),
            ("3 ^s", "expected an operator"),
            ("^3sec", "not a number"),
            ("^99999999999999", "beyond"),
            ("1 ^= 2", "`==`"),
            ("1 ^&& 2", "`and`"),
            ("tag(owner, ^'x)", "never closed"),
            ("tag(owner, ^1)", "expected a name"),
            ("^clamp(1, 2)", "clamp(x, low, high)"),
            ("^flor(1)", "did you mean `floor`?"),
            ("^mana", "`target.mana`"),
            ("^sorce.mana", "did you mean `source`?"),
            (r"\u0031\t+ source.^manna", "did you mean `mana`?"),
            ("tag(owner, 'é世') + input.^x", "unknown input"),
            ("^stacks", "only in effects"),
            ("^amount", "only in triggers"),
            ("curve(^c, 1)", "unknown curve"),
            ("live(^1)", "takes an attribute"),
        ],
    );
    assert_mistake(
        "[abilities.a]\ncooldown = \"\"\"\n1 + \\\n  2 +\n  ^x\"\"\"",
        "unknown name `x`",
    );
}

#[test]
fn standing_formulas_read_only_the_owners_steady_state() {
    let refused = [
        "^chance(1)",
        "^random(0, 1)",
        "^source.mana",
        "^remaining(owner, lasting)",
        "^alive(owner)",
        "^f()",
    ];
    check(
        "host.functions.f = 0\n[attributes.a]\nmax = '",
        "'",
        &refused.map(|text| (text, "cannot be used here")),
    );
    check(
        "[effects.a]\nduration = 1\nmodifiers = [{ attribute = 'mana', live = true, add = ",
        " }]",
        &[("'tag(^source, x)'", "cannot be used here"), ("^'owner.mana'", "`mana` -> `mana`")],
    );
}

#[test]
fn effects_and_abilities() {
    check(
        "[effects.a]\n",
        "",
        &[
            ("^period = 1\ntags = ['x']\non_pulse = [{ remove = 'self' }]", "needs a `duration`"),
            ("duration = 'infinite'\n^pulses = 2", "infinite"),
            ("duration = '^infinit'", "did you mean `infinite`?"),
            ("duration = 1\nperiod = 1\n^pulses = 2", "together"),
            ("duration = 1\npulses = ^0", "at least 1"),
            ("duration = 1\nstacking = { expiry = 'each', limit = ^1025 }", "at most 1024"),
            ("duration = 1\n^shield = {}", "`amount` is missing"),
            ("duration = 1\nmodifiers = [^{ attribute = 'mana' }]", "one of `add`"),
            ("duration = 1\ntriggers = [{ event = ^'damagd' }]", "did you mean `damaged`?"),
            ("duration = 1\ntags = ['x.y']\nsuspended_by = ['z', ^'x']", "cycle"),
        ],
    );
    check(
        "[abilities.a]\n",
        "",
        &[
            ("^charges = 2", "needs a `recharge`"),
            ("^recharge = 2", "needs `charges`"),
            ("^pulses = 2", "needs a `channel`"),
            ("cast = 1\n^while_busy = true", "no `cast`"),
            ("cast = 1\nwhile_active = [^'instant']", "is instant"),
            ("cost = { ^might = 1 }", "derived"),
            (
                "cast = 1\ncommit = 'start'\non_execute = [{ apply = 'lasting', ^required = true }]",
                "roll back",
            ),
            (
                "on_execute = [{ let = 'x', value = 1 }, { apply = 'lasting', required = true, when = 'local.^x' }]",
                "runs first",
            ),
            (
                "on_execute = [{ let = 'x', value = 1 }]\non_pulse = [{ heal = 'local.^x' }]",
                "unknown local",
            ),
        ],
    );
}

#[test]
fn regeneration() {
    check(
        "[templates.t]\nregen = [",
        "]",
        &[
            ("^{ attribute = 'mana', amount = 1 }", "needs an `interval`"),
            ("{ attribute = 'mana', per_second = 1, ^interval = 1 }", "goes with `amount`"),
            ("{ attribute = 'mana', amount = 1, interval = ^'-1s' }", "negative"),
            ("{ attribute = ^'might', per_second = 1 }", "derived"),
            (
                "{ attribute = 'mana', per_second = 1 }, { attribute = ^'mana', per_second = 2 }",
                "already",
            ),
            ("{ attribute = 'mana', per_second = ^'mana / 10' }", "which regenerates"),
        ],
    );
    let regenerating = "\n[attributes.echo]\nformula = 'mana'\n[templates.t]\nregen = [{ attribute = 'mana', per_second = 1 }]";
    check(
        "[attributes.a]\n",
        regenerating,
        &[
            ("max = ^'echo'\n[attributes.b]\nmax = 'a'", "a bound"),
            ("thresholds = [{ below = ^'echo' }]", "level"),
            ("formula = ^'echo'\nthresholds = [{ below = 1 }]", "with a threshold"),
            (
                "lethal = true\n[effects.e]\nduration = 1\nmodifiers = [{ attribute = 'a', live = true, add = ^'owner.mana' }]",
                "lethal",
            ),
        ],
    );
}

#[test]
fn all_mistakes_come_together_in_the_order_of_the_file() {
    let sample = "[templates.t]\neffects = ['nothing']\n[attributes.a]\nlethl = true\ndefault = []\nmax = 'x + y'\nmin = 'a'";
    let places: Vec<_> = mistakes(sample)
        .iter()
        .map(|found| brief(found).split(' ').next().unwrap().to_owned())
        .collect();
    assert_eq!(places, ["2:12", "4:1", "5:11", "6:8", "6:12", "7:7"]);
}

#[test]
fn what_has_an_obvious_meaning_loads() {
    load(r#"
        host = { functions = { distance = 0, height = 1 }, actions = ["push"] }
        [attributes."fire resist"]
        max = "owner.mana + target.might + stacks(owner, lasting)"
        thresholds = [{ below = "'fire resist'", tags = ["low"], on_enter = [{ heal = "mana * chance(0.5)" }] }]
        [effects.a]
        on_apply = [
          { damage = "stacks * live(source.mana) + height(distance())", kind = "default", on = "other" },
          { call = "push", inputs = { force = "owner.'mana'" } },
        ]
        [effects.b]
        duration = 0
        triggers = [{ event = "died", when = "amount + absorbed + overkill + overheal", cooldown = "other.mana" }]
        [templates.t]
        rotation = [{ anything = true }]
        regen = [{ attribute = "health", per_second = "tag(owner, low)" }]
        [scenario]
        anything = 1979-05-27
    "#).unwrap();
}

#[test]
fn an_error_shows_its_line_and_no_control_character() {
    let shown = load("[attributes.a]\nmax = 'manna'").unwrap_err().to_string();
    let lines = [
        "error: unknown attribute `manna`",
        " --> rules.toml:2:8",
        "  |",
        "2 | max = 'manna'",
        "  |        ^^^^^",
        "  |",
        "  = help: did you mean `mana`?",
    ];
    assert_eq!(shown, lines.join("\n"));
    for sample in
        ["\"\\u001b[2J\\u009b\" = 1", "a = 1 # \u{1b}[2J", "[attributes.a]\nmax = '\u{9b}\u{202e}'"]
    {
        let shown = load(sample).unwrap_err().to_string();
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
    let long =
        load(&format!("[attributes.a]\nmax = '{}x'", " ".repeat(5000))).unwrap_err().to_string();
    assert!(long.contains("rules.toml:2:5008") && long.len() < 1000, "{long}");
}
