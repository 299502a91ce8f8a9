//! `show`, and the params that it and a play share.

use crate::support::Project;

const RULES: &str = r#"
params.level = 2
attributes.might.default = 1
templates.hero = { attributes.might = 3, text = "Has {might} might." }
effects.whip.duration = 1

[abilities.weapon]
abstract = true
params = { damage = 10, every = 1 }
cooldown = "param.every * param.level"
text = "Deals {param.damage * owner.might}.\nEvery {param.every}s."

[abilities.whip]
extends = "weapon"
params.damage = 14
meta.icon = "whip.png"
"#;

#[test]
fn a_definition_is_shown_resolved_with_its_tooltip() {
    let project = Project::new("");
    project.write("rules.toml", RULES);
    let show = |arguments: &[&str]| project.massforge(&[&["show"], arguments].concat());
    let both =
        show(&["whip"]).exits(0).says("[effects.whip]").says("cooldown = 2").says("whip.png");
    assert!(both.stdout.contains("abilities.whip:\n# Deals 14.\n# Every 1s.\n"), "{}", both.stdout);
    massforge::Document::from_toml(&both.stdout).unwrap();
    let set = "abilities.whip.params.every=4";
    let one = show(&["rules.toml", "abilities.whip", "--owner", "hero", "--set", set]).exits(0);
    assert!(!one.says("Deals 42.").says("cooldown = 8").stdout.contains("effects"));
    show(&["hero"]).exits(0).says("# Has 3 might.");
    show(&["weapon"]).exits(0).says("abstract = true");
    show(&["wipp"]).exits(2).says("unknown definition");
    show(&["whip", "--owner", "heor"]).exits(2).says("`hero`");
}

#[test]
fn a_scenario_reads_the_params_that_the_command_line_sets() {
    let project = Project::new(&format!(
        r#"{RULES}[scenario]
        steps = [{{ spawn = "hero", as = "all", count = "param.level" }}, {{ advance = "param.level * 2" }},
            {{ add = "might", amount = "param.level", on = "all" }},
            {{ expect = "sum(all.might) + time + param.level", is = 55 }}]"#
    ));
    project.run(&[]).exits(1).says("is 16, not 55");
    project.run(&["--set", "params.level=5"]).exits(0);
    project.run(&["--set", "params.levle=5"]).exits(2).says("`level`");
}
