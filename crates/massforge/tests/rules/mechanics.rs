//! The promise: a clock, hook, var, link, label or loop that cannot work does not load, and says where.

use massforge::Rules;

use super::{assert_mistake, load};

fn check(before: &str, after: &str, cases: &[(&str, &str)]) {
    for (sample, words) in cases {
        assert_mistake(&format!("{before}{sample}{after}"), words);
    }
}

const REGENERATING: &str = "\n[templates.t]\nregen = [{ attribute = 'mana', per_second = 1 }]";

#[test]
fn clocks() {
    check(
        "",
        "",
        &[
            ("clocks.^world.rate = 2", "built in"),
            ("clocks.^a = {}", "`rate` is missing"),
            ("clocks.a.rate = '^chance(1)'", "cannot be used here"),
            ("clocks.a.rate = '^mna'", "did you mean `mana`?"),
            ("[effects.a]\nduration = 1\nclock = ^'wrld'", "did you mean `world`?"),
            ("[effects.a]\nduration = 1\nperiod_clock = ^'source.x'", "unknown clock `x`"),
            ("[effects.a]\n^clock = 'world'", "needs a `duration`"),
            ("[abilities.a]\ncast_clock = ^'source.world'", "only an effect"),
            ("cooldown_groups.g = { cooldown = '^x', clock = 'world' }", "unknown name"),
            ("[abilities.a]\non_execute = [{ advance_clock = ^'world' }]", "cannot be advanced"),
            ("[abilities.a]\non_execute = [{ advance_clock = ^'default' }]", "not declared"),
        ],
    );
}

#[test]
fn what_must_be_seen_at_once_cannot_follow_regeneration() {
    check(
        "attributes.focus.formula = 'mana / 2'\nattributes.power = {}\n",
        REGENERATING,
        &[
            ("clocks.a.rate = ^'focus'", "a clock's rate cannot depend on `mana`"),
            ("effects.a = { duration = 1, stacking.limit = ^'mana' }", "a stack limit"),
            ("abilities.a = { recharge = 1, charges = ^'owner.focus' }", "a number of charges"),
            (
                "[effects.a]\nduration = 1\nmodifiers = [{ attribute = 'power', add = ^'live(source.focus)', live = true }]",
                "which regenerates",
            ),
        ],
    );
}

#[test]
fn a_live_modifier_reads_only_steady_state() {
    let unsteady = [
        "^self.remaining",
        "^cast_elapsed(owner)",
        "^summoner.mana",
        "^chosen.mana",
        "^summons(owner, t)",
        "^same(owner, owner)",
        "^roll(1, 6)",
        "^has_label(x)",
        "stacks(owner, a, ^owner)",
    ];
    check(
        "templates.t = {}\n[effects.a]\nduration = 1\nmodifiers = [{ attribute = 'might', live = true, add = '",
        "' }]",
        &unsteady.map(|formula| (formula, "cannot be used here")),
    );
}

#[test]
fn actions_in_an_ability() {
    check(
        "abilities.beam.channel = 1\ntemplates.t = {}\n[abilities.a]\non_execute = [",
        "]",
        &[
            ("{ ^cancel = true }", "`before_effect` or `before_ability`"),
            ("{ store = ^'x', value = 1 }", "only for a lasting effect"),
            ("{ drain_shield = ^1 }", "only for a lasting effect"),
            ("{ damage = '^var.x' }", "only a lasting effect"),
            ("{ damage = '^self.elapsed' }", "only a lasting effect"),
            ("{ damage = '^has_label(x)' }", "only in triggers"),
            ("{ damage = '^raw' }", "only in triggers"),
            ("{ damage = 1, times = 2 }, { damage = '^index' }", "only in a loop"),
            ("{ damage = 1, times = '^index' }", "only in a loop"),
            ("{ damage = 1, on = 'area:x', take = '^index' }", "only in a loop"),
            ("{ pick = [{ actions = [{ damage = '^index' }] }] }", "only in a loop"),
            ("{ damage = 1, ^take = 2 }", "needs `on"),
            ("{ damage = 1, on = 'owner', ^order = 'random' }", "needs `on"),
            ("{ do = [{ apply = 'lasting', ^required = true }] }", "inside a `do`"),
            ("{ apply = 'lasting', ^required = true, times = 2 }", "`times`"),
            ("{ apply = 'lasting', linked = ^'self' }", "only for a lasting effect"),
            ("{ apply = 'lasting', linked = ^'instant' }", "is instant"),
            ("{ apply = 'instant', ^linked = 'lasting' }", "no instance to link"),
            ("{ use = 'beam', ^triggered = true }", "has a channel"),
            ("{ use = 'beam', inputs = { ^level = 1 } }", "unknown input"),
            ("{ start_cooldown = ^'group:g' }", "unknown cooldown group `g`"),
            ("{ summon = 't', attributes = { ^might = 1 } }", "derived"),
            ("^{ transfer = 'x' }", "`to` is missing"),
            ("{ transfer = 'x', to = 'owner', ^stacks = 1 }", "takes no `stacks`"),
            ("{ ^hit = [] }", "1 to 1024 parts"),
            ("{ hit = [{ amount = 1 }, ^{}] }", "`amount` is missing"),
            ("{ hit = [{ amount = 1, kind = ^'fire' }] }", "unknown damage kind"),
            ("{ ^pick = [] }", "1 to 1024 choices"),
            (
                "{ pick = [{ actions = [{ let = 'x', value = 1 }] }, { weight = 'local.^x' }] }",
                "unknown local",
            ),
            ("{ damage = '^stacks(owner, lasting, owner, owner)' }", "[from]"),
        ],
    );
}

#[test]
fn keys_of_a_lasting_effect() {
    check(
        "[effects.a]\nduration = 1\nvars.bank = 0\n",
        "",
        &[
            (
                "triggers = [{ event = 'damaged', actions = [{ do = [{ ^cancel = true }] }] }]",
                "only in",
            ),
            (
                "triggers = [{ event = 'before_effect', actions = [{ ^set_amount = 1 }] }]",
                "only in",
            ),
            (
                "triggers = [{ event = ^'before_damge', actions = [{ cancel = true }] }]",
                "`before_damage`?",
            ),
            ("triggers = [{ event = 'died', priority = ^0.5 }]", "whole number"),
            ("shield = { amount = 1, on_absorb = [{ ^cancel = true }] }", "only in"),
            ("on_apply = [{ store = ^'bnk', value = 1 }]", "did you mean `bank`?"),
            ("on_apply = [{ damage = '^bank' }]", "did you mean `var.bank`?"),
            ("on_apply = [{ damage = '^self.mana' }]", "did you mean `owner.mana`?"),
            ("stacking.limit = ^1.5", "whole number"),
            ("stacking.limit = '^var.bank'", "cannot be used here"),
            ("stacking.limit = '^source.mana'", "cannot be used here"),
            ("stacking.strength = '^var.bank'", "before there is one"),
            ("stacking.limit = ^'mana'\nmodifiers = [{ attribute = 'mana', add = 1 }]", "cycle"),
            (
                "modifiers = [{ attribute = 'mana', add = ^'live(source.mana)', live = true }]",
                "cycle",
            ),
            ("modifiers = [{ attribute = 'health', percent = ^'2 * 5' }]", "`shield`"),
            ("modifiers = [{ attribute = 'health', multiply = ^1.1 }]", "maximum"),
            ("aura = { effect = ^'instant', area = 'x' }", "is instant"),
            ("aura = { effect = ^'a', area = 'x' }", "cycle"),
            (
                "aura = { effect = 'b', area = 'x' }\nsuspended_by = [^'t']\n[effects.b]\nduration = 1\ntags = ['t.u']",
                "cycle",
            ),
            ("text = '{^roll(1, 6)}'", "draws nothing"),
        ],
    );
    assert_mistake("abilities.a = { recheck = true, usable_when = '^chance(0.5)' }", "`recheck`");
}

#[test]
fn nesting_is_bounded() {
    let nested = |depth| {
        format!("abilities.a.on_execute = [{}{}]", "{ do = [".repeat(depth), "] }".repeat(depth))
    };
    load(&nested(16)).unwrap();
    assert!(load(&nested(17)).unwrap_err().to_string().contains("at most 16 deep"));
}

#[test]
fn a_files_own_names_win_over_built_ins() {
    Rules::from_toml(
        r#"
        events = ["before_damage"]
        host.functions = { pow = 1, roll = 0 }
        abilities."label:x".on_execute = [{ reduce_cooldown = "label:x", amount = "pow(roll())" }]
        [attributes]
        index = {}
        "self.elapsed" = {}
        "var.x" = {}
        "summoner.index" = {}
        total.formula = "index + self.elapsed + var.x + summoner.index"
        "#,
    )
    .unwrap();
    assert_mistake(
        "events = ['before_damage']\n[effects.a]\nduration = 1\ntriggers = [{ event = 'before_damage', actions = [{ ^cancel = true }] }]",
        "only in",
    );
}

#[test]
fn launches_shapes_items_and_added_labels() {
    check(
        "[abilities.a]\non_execute = [",
        "]",
        &[
            ("{ launch = ^'instnt' }", "did you mean `instant`?"),
            ("{ launch = 'lasting', inputs = { ^lvl = 1 } }", "unknown input"),
            ("{ launch = 'instant', flight = '^soon' }", "unknown name"),
            ("{ launch = 'lasting', ^required = true }", "takes no `required`"),
            ("{ apply = 'lasting', ^flight = 1 }", "takes no `flight`"),
            ("{ damage = 1, ^shape = { radius = 1 } }", "needs `on = \"area:NAME\"`"),
            ("{ damage = 1, on = 'area:a', shape = { radius = 'source.^mna' } }", "`mana`?"),
            ("{ apply = 'lasting', ^item = 1 }", "item keys are the host's"),
            ("{ ^remove_item = 1 }", "item keys are the host's"),
            ("{ damage = 1, ^together = true }", "takes no `together`"),
            ("{ ^add_label = 'critical' }", "only in a trigger on"),
        ],
    );
    assert_mistake("[effects.a]\n^keeps_place = true", "needs a `duration`");
    let most = String::from_iter((0..64).map(|n| format!("{{ add_label = 'l{n}' }},\n")));
    check(
        &format!(
            "[effects.a]\nduration = 1\ntriggers = [{{ event = 'before_heal', actions = [{most}"
        ),
        "] }]",
        &[("{ add_label = 'l0' }, { add_label = ^'more' }", "at most 64 different labels")],
    );
}
