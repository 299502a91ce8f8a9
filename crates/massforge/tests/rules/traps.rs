//! The promise: `check` names each rule that reads as one thing and does another, and says what to write.

use massforge::{Diagnostic, Document};

use super::{assert_only, brief};

/// Follows every sample. The scenario only stops the definitions from looking unused.
const COMMON: &str = "
[attributes]
health = { default = 100, lethal = true }
mana = { default = 50, min = 0 }
power = { default = 10 }
[scenario]
names = 'a b c mana power pool'
";

fn document(sample: &str) -> Document {
    Document::from_toml(&format!("{sample}{COMMON}").replace('^', "")).unwrap()
}

fn warnings(sample: &str) -> Vec<Diagnostic> {
    document(sample).warnings().unwrap()
}

/// A sample with a `^` gives one warning there, which mentions the words. Any other gives none.
#[track_caller]
fn check(before: &str, after: &str, words: &str, samples: &[&str]) {
    for sample in samples.iter().map(|sample| format!("{before}{sample}{after}")) {
        let found = warnings(&sample);
        if sample.contains('^') {
            assert_only(&found, &sample, words);
        } else {
            assert_eq!(found.iter().map(brief).collect::<Vec<_>>(), [""; 0], "{sample}");
        }
    }
}

#[test]
fn a_heal_that_is_meant_to_cheat_death() {
    check(
        "[effects.a]\nduration = 1\ntriggers = [{ event = 'damaged', ",
        " }]",
        "`prevents_death = true`",
        &[
            "when = 'owner.health <= 0', actions = [{ ^heal = 1 }]",
            "when = 'overkill > 0', actions = [{ ^heal = 1 }]",
            "actions = [{ ^heal = 1, when = 'chance(0.5) and 1 > base(target, health)' }]",
            "actions = [{ ^heal = 1, when = 'not owner.health' }]",
            "actions = [{ when = 'not (other.health > 0)', on = 'other', do = [{ ^heal = 1 }] }]",
            "actions = [{ when = 'owner.health == 0', pick = [{}, { actions = [{ ^heal = 1 }] }] }]",
            "actions = [{ ^heal = 1, on = 'area:x', when = 'target.health <= 0' }]",
            "when = 'owner.health <= 0', actions = [{ heal = 1, prevents_death = true }]",
            "when = 'owner.health <= 0', actions = [{ heal = 1, on = 'other' }]",
            "when = 'owner.health <= 0', actions = [{ heal = 1, on = 'area:x' }]",
            "when = 'owner.health > 0', actions = [{ heal = 1 }]",
            "when = 'owner.health < 30 or owner.mana <= 0', actions = [{ heal = 1 }]",
        ],
    );
}

#[test]
fn a_modifier_that_shows_points_which_cannot_be_spent() {
    check(
        "abilities.b.cost.mana = 1\n[effects.a]\nduration = 1\ninputs.x = 1\nstacking.limit = 5\nmodifiers = [{ attribute = ",
        " }]",
        "modify the maximum",
        &[
            "'health', ^add = 'source.power'",
            "'health', ^multiply = '1 + 0.1 * stacks'",
            "'health', ^percent = '2 * stacks - 9'",
            "'mana', ^add = 20",
            "'health', percent = '2 * stacks - 10'",
            "'health', add = '-input.x * max(1, source.power) / 2'",
            "'health', multiply = 'pow(0.9, stacks)'",
            "'mana', multiply = 0.5",
            "'power', add = 20",
        ],
    );
}

#[test]
fn a_threshold_that_steps_back_only_once() {
    check(
        "[attributes.pool]\nmin = 0\nthresholds = [{ ",
        " }]",
        "`repeat = true`",
        &[
            "above = 99, on_enter = [{ ^add = 'pool', amount = -100 }]",
            "above = 99, on_enter = [{ do = [{ ^set = 'pool', amount = 'pool - 100' }] }]",
            "below = 30, on_enter = [{ ^add = 'pool', amount = 10 }]",
            "below = 30, on_enter = [{ add = 'pool', amount = 30 }]",
            "above = 99, repeat = true, on_enter = [{ add = 'pool', amount = -100 }]",
            "above = 99, on_enter = [{ set = 'pool', amount = 0 }]",
            "above = 99, on_enter = [{ add = 'pool', amount = 1 }, { add = 'mana', amount = -1 }]",
        ],
    );
}

#[test]
fn a_strongest_modifier_that_a_weaker_one_overwrites() {
    check(
        "[effects.a]\nduration = 1\ninputs.x = 1\nmodifiers = [{ attribute = 'power', ",
        "",
        "`stacking.strength`",
        &[
            "add = 'input.x', ^strongest_of = 's' }]",
            "add = 'source.mana', ^strongest_of = 's' }]",
            "add = '2 * stacks', strongest_of = 's' }]",
            "add = 'input.x', strongest_of = 's' }]\nstacking.by = 'source'",
            "add = 'input.x', strongest_of = 's' }]\nstacking.strength = 'input.x'",
        ],
    );
}

#[test]
fn a_pool_that_was_meant_to_start_full() {
    check(
        "[attributes.pool]\n",
        "",
        "`start_full = true`",
        &[
            "max = 'power'\n^default = 10\n[templates.t]",
            "max = 'power'\n^default = 15\n[templates.t]\nattributes.power = 20",
            "max = 'power'\ndefault = 5\n[templates.t]",
            "max = 'power'\ndefault = 10\nstart_full = true\n[templates.t]",
            "max = 'power'\ndefault = 10\n[templates.t]\nattributes.pool = 10",
            "max = 10\ndefault = 10\n[templates.t]",
        ],
    );
}

#[test]
fn an_ability_that_hurts_its_caster() {
    check(
        "effects.b = { duration = 1, period = 1, on_pulse = [{ damage = 1 }] }\n[abilities.a]\non_execute = [",
        "",
        "`targeting = \"other\"`",
        &[
            "{ ^damage = 1 }, { damage = 2 }]",
            "{ do = [{ ^hit = [{ amount = 1 }] }] }]",
            "{ ^apply = 'b' }]",
            "{ damage = 1 }]\ntargeting = 'other'",
            "{ damage = 1, on = 'owner' }, { heal = 1 }]",
            "{ on = 'area:x', do = [{ damage = 1 }] }]",
        ],
    );
}

#[test]
fn a_role_that_is_nobody() {
    check(
        "[effects.a]\nduration = 1\n",
        "",
        "is nobody here",
        &[
            "on_remove = [{ damage = 1, on = ^'other' }]",
            "on_expire = [{ damage = '^other.power' }]",
            "on_apply = [{ damage = 1, by = ^'chosen' }]",
            "on_dispel = [{ damage = 'other.power', on = 'other' }]",
            "shield = { amount = 1, on_absorb = [{ damage = 1, on = 'other' }] }",
        ],
    );
}

#[test]
fn a_live_read_that_is_made_only_once() {
    check(
        "[effects.a]\n",
        "",
        "does not follow `live`",
        &[
            "duration = 9\n^period = '2 / live(source.power)'",
            "^duration = 'live(source.power)'",
            "duration = 9\nmodifiers = [{ attribute = 'power', ^add = 'live(source.mana)' }]",
            "duration = 9\nmodifiers = [{ attribute = 'power', add = 'live(source.mana)', live = true }]",
            "duration = 9\nperiod = '2 / source.power'\non_pulse = [{ heal = 'live(source.power)' }]",
        ],
    );
}

#[test]
fn a_label_that_is_on_the_wrong_kind_of_thing() {
    check(
        "[abilities.b]\nlabels = ['weapon.axe']\ntargeting = 'other'\non_execute = [{ damage = 1, labels = ['melee'] }]\n[effects.a]\nduration = 1\n",
        "",
        "label",
        &[
            "triggers = [{ event = 'dealt_damage', ^labels = ['weapon'] }]",
            "triggers = [{ event = 'before_heal', ^except = ['melee'] }]",
            "triggers = [{ event = 'got_kill', ^labels = ['melee'] }]",
            "^immunity = ['melee']",
            "on_apply = [{ ^start_cooldown = 'label:melee' }]",
            "triggers = [{ event = 'dealt_damage', labels = ['melee'] }]",
            "triggers = [{ event = 'began_ability', labels = ['weapon'] }]",
        ],
    );
}

#[test]
fn a_tag_that_nothing_tests() {
    check(
        "[effects.a]\nduration = 1\n",
        "",
        "nothing tests the tag `state.frozen`",
        &[
            "^tags = ['state.frozen']",
            "tags = ['state.frozen']\n[abilities.b]\nblocked_by = ['state']",
            "tags = ['state.frozen']\n[abilities.b]\nusable_when = 'stacks(target, a)'",
            "tags = ['state.frozen']\n[host]\nuses = ['state.frozen']",
            "tags = ['state.frozen']\nmodifiers = [{ attribute = 'power', add = -1 }]",
        ],
    );
}

#[test]
fn a_key_with_nothing_to_act_on() {
    check(
        "",
        "",
        "",
        &[
            "abilities.a.^recheck = true",
            "clocks.a.^rate = -1",
            "clocks.^unused.rate = 1",
            "clocks.default.rate = 'power'",
            "clocks.c.rate = 2\neffects.a = { duration = 1, ^period_clock = 'c' }",
            "clocks.c.rate = 9\neffects.a = { duration = 1, period = 2, period_clock = 'c' }",
            "effects.a = { duration = 1, on_apply = [{ ^drain_shield = 1 }] }",
            "[attributes.pool]\nthresholds = [{ above = 1, ^repeat = true }]",
        ],
    );
}

#[test]
fn feedback_is_found_through_nested_lists_and_uses() {
    check(
        "effects.a = { duration = 1, triggers = [{ event = 'dealt_heal', actions = [{ do = [{ use = 'c' }] }] }] }
        [abilities.c]\ntargeting = 'any'\non_execute = [{ hit = [{ amount = 1 }] }]\n",
        "{ event = 'before_loss', actions = [{ heal = 1 }] }]",
        "feed each other",
        &[
            "[effects.b]\nduration = 1\ntriggers = [^",
            "cooldown = 1\n[effects.b]\nduration = 1\ntriggers = [",
        ],
    );
}

#[test]
fn each_change_since_0_1_is_pointed_at() {
    let held = "[abilities.a]\ncast = 1\n^while_active = ['b']\n[effects.b]\nduration = 1\n";
    for (sample, words) in [
        (
            "effects.b.on_apply = [{ ^heal = 1 }]\neffects.a = { duration = 1, triggers = [{ event = 'damaged', actions = [{ apply = 'b' }] }] }",
            "killing blow",
        ),
        ("templates.t.effects = ['a']\neffects.a.on_apply = [{ ^revive = 1 }]", "`revive`"),
        ("abilities.a.^usable_when = 'chance(0.5)'", "afresh"),
        (
            "effects = { b = { duration = 1, tags = ['x'] }, c.requires = ['x'] }\nabilities.a.on_execute = [{ apply = 'b', required = true }, { apply = 'c', ^required = true }]",
            "see the tags",
        ),
        (&format!("{held}on_remove = [{{ cue = 'x' }}]"), "`on_remove`"),
        (&format!("{held}[effects.c]\non_apply = [{{ apply = 'b' }}]"), "outlives the use"),
        ("effects.a = { duration = 3, period = 2, ^partial_pulse = true }", "twice"),
        ("effects.a = { duration = 3, stacking = { limit = 2, ^expiry = 'each' } }", "renew"),
        (
            "effects.a = { duration = 3, period = 1, stacking.limit = 2, ^on_pulse = [{ heal = 'stacks' }] }",
            "earned",
        ),
        ("effects.^a = { duration = 'source.power' }", "from nobody"),
        (
            "heal.^formula = 'amount * source.power'\neffects.a = { duration = 1, on_expire = [{ heal = 1 }] }",
            "despawned",
        ),
        (
            "templates.t.regen = [{ attribute = 'mana', per_second = 1 }]\nabilities.a.cost.^mana = 1",
            "fighter",
        ),
    ] {
        assert_only(&document(sample).upgrade_notes().unwrap(), sample, words);
    }
    let untouched = "effects.a = { duration = 3, period = 1, on_pulse = [{ heal = 1 }] }";
    assert_eq!(document(untouched).upgrade_notes().unwrap(), []);
}
