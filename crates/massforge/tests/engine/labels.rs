//! The promise: an event has all that a damage number needs, even for a killing blow.

use massforge::{Action, Event, EventKind, HostKey, Spawn};

use crate::game::Game;

const RULES: &str = r#"
    attributes.force.default = 1
    attributes.crits = {}
    damage = { default.formula = "amount * source.force", cold = {} }
    templates.imp.on_death = "despawn"
    [effects]
    keen = { duration = "infinite", modifiers = [{ attribute = "force", add = 1, labels = ["critical"] }], triggers = [
      { event = "before_dealing", labels = ["weapon"], actions = [{ add_label = "critical" }, { add_label = "weapon" }] },
      { event = "dealt_damage", labels = ["critical"], actions = [{ add = "crits", amount = 1 }] },
    ] }
    guarded = { duration = "infinite", triggers = [
      { event = "before_loss", when = "has_label(critical)", actions = [{ add_label = "blocked" }] },
      { event = "before_heal", actions = [{ add_label = "blessed" }] },
    ] }
"#;

fn labels(game: &Game, events: &[Event]) -> Vec<String> {
    let names = |event: &Event| Vec::from_iter(event.labels().iter().map(|&it| game.name(it)));
    events.iter().map(|event| names(event).join(" ")).collect()
}

#[test]
fn hits_that_are_alike_but_for_their_labels_keep_their_own() {
    let mut game = Game::new(RULES);
    let [victim] = game.units();
    game.record_events(EventKind::Damaged | EventKind::Cue);
    let heard = game.overhear(EventKind::Damaged);
    let given = ["a", "a", "b", "", "", "a b", "b", "b", "a b c d e f", "a"];
    for names in given {
        let all = Vec::from_iter(names.split_whitespace());
        let hit = game.parse(&format!("{{ damage = 1, labels = {all:?} }}"));
        game.act(hit.on(victim));
    }
    assert_eq!(labels(&game, &game.peek_events().collect::<Vec<_>>()), given);
    let drained = game.events();
    assert_eq!(labels(&game, &drained), given);
    assert_eq!(heard.take(), drained);
}

#[test]
fn a_label_from_a_hook_reaches_the_formula_later_hooks_triggers_and_the_event() {
    let mut game = Game::new(RULES);
    let [hero, victim] = game.units();
    game.apply("keen", hero);
    game.apply("guarded", victim);
    game.record_events(EventKind::Damaged | EventKind::Healed);
    for text in [
        "{ damage = 10, labels = ['weapon'] }",
        "{ damage = 10 }",
        "{ hit = [{ amount = 1, labels = ['weapon'] }, { amount = 1, kind = 'cold' }] }",
        "{ heal = 3 }",
    ] {
        let action = game.parse(text);
        game.act(action.on(victim).by(hero));
    }
    let (events, critical) = (game.events(), "weapon critical blocked");
    assert_eq!(labels(&game, &events), [critical, "", critical, "", "blessed"]);
    assert_eq!((game.health(victim), game.value(hero, "crits").to_int()), (70, 2));
}

#[test]
fn a_killing_blow_names_both_parties_after_they_have_gone() {
    let mut game = Game::new(RULES);
    let imp = Spawn::new(game.rules().template("imp").unwrap());
    let [killer, victim] = [1, 2].map(|key| game.spawn(imp.clone().key(HostKey(key))).unwrap());
    game.record_events(EventKind::Damaged);
    game.act(Action::damage(500).on(victim).by(killer));
    game.despawn(killer).unwrap();
    game.wait("1s");
    let heir = game.spawn(imp.key(HostKey(3))).unwrap();
    game.act(Action::damage(1).on(heir));
    let keys = Vec::from_iter(game.drain_events().map(|event| (event.key(), event.other_key())));
    assert!(!game.exists(victim));
    assert_eq!(keys, [(Some(HostKey(2)), Some(HostKey(1))), (Some(HostKey(3)), None)]);
}
