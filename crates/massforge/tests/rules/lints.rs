//! Warnings find what cannot be meant, and leave sound rules alone.

use massforge::{Diagnostic, Document, Sources};

use super::assert_only;

/// The sample is included, so that its lines are its own and its tables merge with these.
fn warnings_beside(main: &str, sample: &str) -> Vec<Diagnostic> {
    let main = format!(
        "include = ['sample.toml']\nscenario.steps = [{{ use = 'a' }}, {{ apply = 'b' }}]\n{main}"
    );
    let mut sources = Sources::new("main.toml", main);
    sources.insert("sample.toml", sample.replace('^', ""));
    Document::from_sources(&sources).unwrap().warnings().unwrap()
}

fn warnings(sample: &str) -> Vec<Diagnostic> {
    warnings_beside("attributes.life = { default = 1, lethal = true }", sample)
}

const FEEDBACK: &str =
    "[effects.a]\nduration = 1\ntriggers = [{ event = 'damaged', actions = [{ apply = 'mend' }] }]
    [effects.mend]\non_apply = [{ heal = 1, labels = ['proc.mend'] }]
    [effects.b]\nduration = 1\ntriggers = [^{ event = 'healed', actions = [{ damage = 1 }] }]";

#[test]
fn each_slip_gives_one_warning() {
    for (sample, words) in [
        ("[effects.a]\nduration = '2s'\n^period = '3s'", "longer than the duration"),
        ("[effects.a]\nduration = 1\n^on_pulse = [{ heal = 1 }]", "never runs"),
        ("[effects.a]\nduration = 'infinite'\n^on_expire = [{ heal = 1 }]", "never runs"),
        ("[effects.a]\nduration = 1\n^on_max_stacks = [{ heal = 1 }]", "never runs"),
        ("[abilities.a]\n^on_pulse = [{ heal = 1 }]", "never runs"),
        (
            "[abilities.a]\nblocked_by = [^'state.stuned']\n[templates.t]\ntags = ['state.stunned']",
            "did you mean `state.stunned`?",
        ),
        (
            "[abilities.a]\nrequires = [^'x.y']\n[templates.t]\ntags = ['x']",
            "nothing gives the tag `x.y`",
        ),
        ("[abilities.a]\nusable_when = 'tag(owner, ^wet)'", "nothing gives the tag `wet`"),
        (
            "host.tags = ['x']\n[abilities.a]\nrequires = ['x.y']\n^blocked_by = ['x']",
            "always refused",
        ),
        ("[effects.a]\non_apply = [{ dispel = ^'magic' }]", "nothing has the label"),
        ("[effects.a]\non_apply = [{ heal = 'chance(^20)' }]", "from 0 to 1"),
        ("attributes.mana.max = 50\n[abilities.a]\ncost = { ^mana = 60 }", "can never be paid"),
        (
            "attributes = { mana.max = 'cap', cap.default = 50 }\n[abilities.a]\ncost = { ^mana = 60 }",
            "can never be paid",
        ),
        ("[attributes.a]\nmin = 2\n^max = 1", "below `min`"),
        ("[attributes.a]\n^on_max_change = 'keep_ratio'", "without a `max`"),
        (
            "[effects.^c]\nduration = 1\non_expire = [{ apply = 'c' }]",
            "nothing uses the effect `c`",
        ),
        ("[abilities.^c]", "nothing uses the ability"),
        ("[attributes.^c]", "nothing uses the attribute"),
        ("curves.^c = [[1, 1]]", "nothing uses the curve"),
        ("events = [^'c']", "nothing uses the event"),
        (
            "effects.a.requires = [^'x']\neffects.b = { duration = 1, modifiers = [{ attribute = 'life', add = -1, strongest_of = 'x' }] }",
            "nothing gives the tag `x`",
        ),
        (
            "host.uses = ['triggers']\neffects.triggers.labels = ['x']\neffects.a.requires = [^'x']",
            "nothing gives the tag `x`",
        ),
        (
            "attributes = { mana.max = 'cap', cap.default = 50 }\nabilities.a.cost.^mana = 60\neffects.b.on_apply = [{ cue = 'c', inputs.add = 'target.cap' }]",
            "can never be paid",
        ),
        (
            "effects.b.duration = 2\nabilities.a = { cast = 1, channel = 1.5, while_active = [^'b'] }",
            "`b` expires after 2s, but the use takes 2.5s",
        ),
        (FEEDBACK, "feed each other: `a` -> `b` -> `a`"),
    ] {
        assert_only(&warnings(sample), sample, words);
    }
}

#[test]
fn sound_rules_give_none() {
    for sample in [
        "[effects.a]\nduration = 2\nperiod = 3\npartial_pulse = true",
        "host.tags = ['zone']\n[abilities.a]\nrequires = ['zone.water', 'x']\n[templates.t]\ntags = ['x.y']",
        "host.uses = ['c', 'melee.axe']\n[effects.c]\nduration = 1\ntriggers = [{ event = 'damaged', labels = ['melee'] }]",
        "curves.c = [[1, 1]]\n[abilities.a]\ncooldown = 'curve(c, 1)'",
        "attributes = { mana.max = 'cap', cap.default = 50 }\nabilities.a.cost.mana = 60\ntemplates.t.attributes.cap = 70",
        "attributes = { mana.max = 'cap', cap.default = 50 }\nabilities.a.cost.mana = 60\neffects.b.on_apply = [{ add = 'cap', amount = 9 }]",
        "[attributes.c]\n[abilities.d]\nrequires = ['e']\n[templates.t]\nrotation = [{ use = 'd', when = 'owner.c > 1' }, { add_tag = 'e' }]",
        "[effects.a]\nduration = 1\ntriggers = [{ event = 'damaged', actions = [{ damage = 1, on = 'other' }] }]",
        "host.uses = ['inputs']\neffects.inputs = { duration = 1, tags = ['x'] }\neffects.b.requires = ['x']",
        "host.uses = ['triggers']\neffects.triggers.labels = ['x']\neffects.b.on_apply = [{ dispel = 'x' }]",
        "effects.b.duration = 2.5\nabilities.a = { cast = 1, channel = 1.5, while_active = ['b'] }",
        "effects.b.duration = 2\nabilities.a = { channel = 3, pulses = 3, while_active = ['b'], on_pulse = [{ refresh = 'b' }] }",
        &FEEDBACK.replace("'healed',", "'healed', except = ['proc'],"),
        &FEEDBACK.replace("'healed',", "'healed', cooldown = 1,"),
    ] {
        assert_eq!(warnings(sample), [], "{sample}");
    }
}

#[test]
fn damage_and_healing_need_an_attribute() {
    let kinds = "attributes.hull = {}\ndamage.ram.attribute = 'hull'";
    for (steps, words) in [
        (
            "{ damage = 1, kind = 'ram' }, { ^damage = 1 }, { damage = 2 }",
            "`damage` has no attribute",
        ),
        ("{ damage = 1, kind = 'ram' }, { ^heal = 1 }", "`heal` has no attribute"),
        ("{ damage = 1, kind = 'ram' }, { ^revive = 1 }", "`revive` has no attribute"),
    ] {
        let sample = format!("effects.b.on_apply = [{steps}]");
        assert_only(&warnings_beside(kinds, &sample), &sample, words);
    }
    let by_default = "attributes.hull = {}\ndamage.default.attribute = 'hull'";
    assert_eq!(warnings_beside(by_default, "effects.b.on_apply = [{ damage = 1 }]"), []);
}

const FULL: &str = "attributes.health = { start_full = true, max = 'cap', lethal = true }
    attributes.cap.default = 100\n";
const EMPTY: &str = "attributes.health = { max = 'cap', lethal = true }
    attributes.cap.default = 100\n";

#[test]
fn a_template_that_does_not_start_as_written_is_named() {
    for (main, sample, words) in [
        (
            FULL,
            "templates.t.attributes.health = ^460",
            "460 is above the maximum of `health`, which is 100 at spawn | that bound is the value of `cap`",
        ),
        (
            FULL,
            "attributes.m.max = '2 * cap'\ntemplates.t.attributes = { cap = 4, m = ^9 }",
            "which is 8",
        ),
        (FULL, "attributes.m.min = 0\ntemplates.t.attributes.m = ^-1", "below the minimum"),
        (FULL, "[templates.^t]\nattributes.cap = 0", "raise its maximum"),
        (FULL, "[templates.^t]\nattributes.health = -1", "raise its value"),
        (EMPTY, "[templates.^t]", "spawns dead: `health` starts at its minimum of 0"),
        (
            EMPTY,
            "[templates.^t]\nrotation = [{ heal = 1, when = 'owner.health < 5' }]",
            "`start_full = true`",
        ),
    ] {
        assert_only(&warnings_beside(main, sample), sample, words);
    }
}

#[test]
fn what_may_change_at_spawn_is_left_alone() {
    let big = "templates.t = { attributes.health = 150, effects = ['b'] }\n";
    let raise = "{ duration = 1, modifiers = [{ attribute = 'cap', add = 50 }] }";
    for (main, sample) in [
        (FULL, "templates.t.attributes = { cap = 460, health = 460 }"),
        (FULL, &format!("{big}effects.b = {raise}")),
        (FULL, &format!("{big}effects.b.on_apply = [{{ apply = 'c' }}]\neffects.c = {raise}")),
        (FULL, &format!("{big}effects.b.on_apply = [{{ set = 'cap', amount = 150 }}]")),
        (
            FULL,
            "attributes.m.max = 'tag(owner, x)'\ntemplates.t = { tags = ['x'], attributes.m = 1 }",
        ),
        (EMPTY, "templates.t.attributes.health = 1"),
        (EMPTY, "templates.t.effects = ['b']\neffects.b.on_apply = [{ heal = 5 }]"),
        (EMPTY, "host.uses = ['health']\n[templates.t]"),
        (&format!("{EMPTY}scenario.entities.e.attributes.health = 5"), "[templates.t]"),
    ] {
        assert_eq!(warnings_beside(main, sample), [], "{sample}");
    }
}
