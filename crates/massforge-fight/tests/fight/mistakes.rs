//! What cannot be meant is refused, at its place.

use massforge::{Document, Entity};
use massforge_fight::{Fight, FightError, Rotations};

use crate::support::{Arena, BASE};

fn mistakes(rotation: &str) -> Vec<String> {
    let document = Document::from_toml(&format!(
        r#"{BASE}
        abilities.strike = {{ targeting = "other", on_execute = [{{ grant = "riposte" }}] }}
        abilities.mend.targeting = "any"
        abilities.raise.targeting = "dead"
        abilities.shout = {{}}
        abilities.riposte = {{}}
        abilities.fly = {{}}
        templates.hero = {{ abilities = ["strike", "mend", "raise", "shout"], rotation = {rotation} }}
        "#
    ))
    .unwrap();
    let error = Rotations::from_document(&document, &document.rules().unwrap()).err();
    let found = error.iter().flat_map(|error| error.diagnostics());
    found
        .inspect(|mistake| assert_eq!(mistake.location().unwrap().line(), 13))
        .map(|it| format!("{}: {} {}", it.path(), it.message(), it.help().unwrap_or_default()))
        .collect()
}

#[test]
fn each_mistake_names_its_key_and_its_cause() {
    for (line, key, words) in [
        ("use = 'strik'", "use", "`strike`"),
        ("use = 'fly'", "use", "nothing gives `hero`"),
        ("use = 'mend'", "use", "needs an `on`"),
        ("use = 'strike', on = 'weakest_enmy'", "on", "`weakest_enemy`"),
        ("use = 'strike', on = 'self'", "on", "its caster"),
        ("use = 'strike', on = 'dead_ally'", "on", "a corpse"),
        ("use = 'raise', on = 'enemy'", "on", "`dead_ally`"),
        ("use = 'shout', on = 'enemy'", "on", "`targeting`"),
        ("use = 'shout', whn = '1'", "whn", "`when`"),
        ("use = 'shout', when = 'target.helth < 5'", "when", "`health`"),
        ("use = 'shout', when = '1 and chance (0.5)'", "when", "cannot roll dice"),
        ("use = 'strike', highest = 'random(0, target.health)'", "highest", "cannot roll dice"),
        ("use = 'strike', lowest = 'owner.health'", "lowest", "the same for every candidate"),
        ("use = 'strike', highest = 'target.mana', lowest = 'target.mana'", "lowest", "not both"),
        ("use = 'strike', on = 'first_enemy', lowest = 'target.mana'", "on", "choose among"),
        ("use = 'shout', highest = 'target.mana'", "use", "choose among"),
        ("use = 'mend', on = 'ally'", "on", "say which ally"),
        ("use = 'shout', chance = 25", "chance", "0 to 1"),
        ("use = 'shout', inputs = { level = 1 }", "inputs.level", "unknown input"),
    ] {
        let found = mistakes(&format!("[{{ use = 'riposte' }}, {{ {line} }}]"));
        let path = format!("templates.hero.rotation[1].{key}:");
        assert!(
            matches!(&found[..], [it] if it.starts_with(&path) && it.contains(words)),
            "{found:?}"
        );
    }
}

#[test]
fn all_mistakes_are_reported_together() {
    assert_eq!(mistakes("[3, { use = 'x', when = 'y' }, { use = 'mend' }]").len(), 4);
    assert!(mistakes("[], reaction = -1")[0].contains("cannot be negative"));
    assert!(mistakes("[], reaction = 'soon'")[0].starts_with("templates.hero.reaction:"));
    assert!(mistakes("'strike'")[0].contains("is a list"));
}

#[test]
fn a_fight_needs_teams_that_do_not_overlap() {
    let mut arena = Arena::new("");
    let both = arena.spawn("dummy", 2);
    let mut refusal =
        |teams: &[&[Entity]]| Fight::new(&mut arena.world, &arena.rotations, teams, 0).err();
    assert_eq!(refusal(&[&both]), Some(FightError::TeamCount(1)));
    assert_eq!(refusal(&[&both[..0]; 101]), Some(FightError::TeamCount(101)));
    assert_eq!(refusal(&[&both, &both[1..]]), Some(FightError::ListedTwice(both[1])));
    assert_eq!(refusal(&[&both, &[]]), None);
}
