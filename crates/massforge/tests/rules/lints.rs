//! Warnings find what cannot be meant, and leave sound rules alone.

use massforge::{Diagnostic, Document};

use super::assert_only;

fn warnings(sample: &str) -> Vec<Diagnostic> {
    let text = format!(
        "{}\n[scenario]\nsteps = [{{ use = 'a' }}, {{ apply = 'b' }}]",
        sample.replace('^', "")
    );
    Document::from_toml(&text).unwrap().warnings().unwrap()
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
        &FEEDBACK.replace("'healed',", "'healed', except = ['proc'],"),
        &FEEDBACK.replace("'healed',", "'healed', cooldown = 1,"),
    ] {
        assert_eq!(warnings(sample), [], "{sample}");
    }
}
