//! Whom each `on` chooses.

use std::collections::BTreeSet;

use massforge::{Action, Entity, EventKind, Number, Spawn};

use crate::support::Arena;

/// A hero that does an action once a second, by a line with these keys.
fn arena(targeting: &str, action: &str, keys: &str) -> Arena {
    Arena::new(&format!(
        r#"
        abilities.act.targeting = "{targeting}"
        abilities.act.cooldown = "1s"
        abilities.act.inputs = {{ level = 1 }}
        abilities.act.on_execute = [{{ {action} }}]
        templates.hero = {{ abilities = ["act"], rotation = [{{ use = "act", {keys} }}] }}
        templates.tank = {{ tags = ["taunt"], attributes = {{ mana = 5 }} }}
        templates.troll = {{ regen = [{{ attribute = "health", per_second = 20 }}] }}
        "#
    ))
}

fn targets(arena: &mut Arena, teams: &[Vec<Entity>], seconds: i64) -> Vec<Entity> {
    let mut fight = arena.begin(teams);
    arena.uses(&mut fight, seconds * 1000).iter().filter_map(|used| used.on).collect()
}

#[test]
fn an_enemy_is_kept_until_it_dies() {
    let mut arena = arena("other", "damage = 50", r#"on = "enemy""#);
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 6), arena.spawn("dummy", 6)];
    let targets = targets(&mut arena, &teams, 60);
    assert_eq!(targets.len(), 24);
    assert!(targets.chunks(2).all(|pair| pair[0] == pair[1]) && !targets.is_sorted());
}

#[test]
fn the_first_enemy_is_the_first_listed_that_lives() {
    let mut arena = arena("other", "damage = 100", r#"on = "first_enemy""#);
    let (hero, mut foes) = (arena.spawn("hero", 1), arena.spawn("dummy", 4));
    foes.reverse();
    assert_eq!(targets(&mut arena, &[foes.clone(), hero], 60), foes);
}

#[test]
fn the_weakest_has_the_lowest_share_of_its_health() {
    let mut arena = arena("any", "heal = 300", r#"on = "weakest_ally""#);
    let hero = arena.wounded("hero", 60, 100);
    let (tank, mage) = (arena.wounded("dummy", 200, 1000), arena.wounded("dummy", 40, 100));
    let teams = [vec![hero, mage, tank], vec![arena.wounded("dummy", 1, 100)]];
    assert_eq!(targets(&mut arena, &teams, 5), [tank, mage, tank, hero, tank]);
}

#[test]
fn the_weakest_enemy_follows_regeneration() {
    let mut arena = arena("other", "damage = 0", r#"on = "weakest_enemy""#);
    let (troll, dummy) = (arena.wounded("troll", 20, 100), arena.wounded("dummy", 50, 100));
    let teams = [arena.spawn("hero", 1), vec![troll], vec![dummy]];
    assert_eq!(targets(&mut arena, &teams, 3), [troll, troll, dummy]);
}

#[test]
fn an_ability_for_others_never_chooses_its_caster() {
    for aim in ["first_ally", "random_ally", "weakest_ally"] {
        let mut arena = arena("other", "heal = 0", &format!("on = '{aim}'"));
        let (hero, friend) = (arena.wounded("hero", 1, 100), arena.wounded("dummy", 99, 100));
        let teams = [vec![hero, friend], arena.spawn("dummy", 1)];
        assert_eq!(targets(&mut arena, &teams, 9), [friend; 9], "{aim}");
    }
}

#[test]
fn a_random_choice_looks_for_one_that_meets_the_condition() {
    let keys = r#"on = "random_enemy", when = "target.health == 100""#;
    let mut arena = arena("other", "damage = 1", keys);
    let teams = [arena.spawn("dummy", 3), arena.spawn("hero", 1), arena.spawn("dummy", 5)];
    assert_eq!(BTreeSet::from_iter(targets(&mut arena, &teams, 8)).len(), 8);
}

#[test]
fn random_choices_are_even_across_teams() {
    let mut arena = arena("other", "damage = 0", r#"on = "random_enemy""#);
    let teams = [arena.spawn("dummy", 1), arena.spawn("hero", 1), arena.spawn("dummy", 3)];
    let targets = targets(&mut arena, &teams, 2000);
    for enemy in teams[0].iter().chain(&teams[2]) {
        let hits = targets.iter().filter(|&target| target == enemy).count();
        assert!((430..570).contains(&hits), "{hits}");
    }
}

#[test]
fn a_revived_ally_is_back_in_the_fight() {
    let mut arena = arena("dead", "revive = 10", r#"on = "dead_ally""#);
    let teams = [arena.spawn("hero", 2), arena.spawn("dummy", 2)];
    arena.kill(teams[0][1]);
    arena.kill(teams[1][1]);
    let mut fight = arena.begin(&teams);
    assert_eq!(arena.uses(&mut fight, 5000).len(), 1);
    assert_eq!([fight.living(0), fight.living(1)], [2, 1]);
}

#[test]
fn areas_are_seen_from_the_one_who_acts() {
    let actions =
        r#"damage = "input.level", on = "area:enemies" }, { damage = 1, on = "area:allies""#;
    let mut arena = arena("none", actions, r#"inputs = { level = "owner.max_health / 10" }"#);
    let teams = [arena.spawn("dummy", 1), arena.spawn("hero", 1), arena.spawn("dummy", 2)];
    arena.spawn("dummy", 1);
    targets(&mut arena, &teams, 1);
    let (world, health) = (&arena.world, arena.rules.attribute("health").unwrap());
    let left: Vec<_> = world.entities().filter_map(|it| world.attribute(it, health)).collect();
    assert_eq!(left, [90, 99, 90, 90, 100].map(Number::from));
}

#[test]
fn every_choice_finds_the_one_that_qualifies_in_a_team_of_any_size() {
    let conditions = [
        "tag(target, 'taunt')",
        "target.mana > owner.mana",
        "target.mana > 1 and owner.health > 1",
    ];
    for aim in [
        "enemy",
        "first_enemy",
        "random_enemy",
        "weakest_enemy",
        "first_ally",
        "random_ally",
        "weakest_ally",
    ] {
        for (when, size) in
            conditions.into_iter().flat_map(|when| [(when, 5), (when, 19), (when, 500)])
        {
            let mut arena = arena("any", "heal = 0", &format!(r#"on = "{aim}", when = "{when}""#));
            let (hero, mut crowd, tank) =
                (arena.spawn("hero", 1), arena.spawn("dummy", size), arena.spawn("tank", 1));
            crowd.extend(&tank);
            let allied = || [[&hero[..], &crowd].concat(), arena.spawn("dummy", 1)];
            let teams = aim.ends_with("ally").then(allied).unwrap_or([hero, crowd]);
            assert_eq!(targets(&mut arena, &teams, 20), [tank[0]; 20], "{aim} {when} {size}");
        }
    }
}

#[test]
fn a_fighter_turns_from_one_that_the_ability_would_refuse() {
    for ability in [
        "usable_when = \"not tag(target, 'stealth')\"",
        "usable_when = \"tag(target, 'stealth') < input.level\", inputs = { level = 1 }",
        "cost = { mana = \"tag(target, 'stealth')\" }",
        "on_execute = [{ apply = 'mark', required = true }]",
    ] {
        let mut arena = Arena::new(&format!(
            r#"
            effects.mark = {{ duration = "1s", blocked_by = ["stealth"] }}
            abilities.hit = {{ targeting = "other", cooldown = "1s", {ability} }}
            templates.hero = {{ abilities = ["hit"], rotation = [{{ use = "hit" }}] }}
            templates.rogue = {{ tags = ["stealth"] }}
            "#
        ));
        for (seed, rogues) in (0..8).zip([1, 200].into_iter().cycle()) {
            arena.restart(seed);
            let (hero, knight) = (arena.spawn("hero", 1), arena.spawn("dummy", 1));
            let teams = [hero, [arena.spawn("rogue", rogues), knight.clone()].concat()];
            assert_eq!(targets(&mut arena, &teams, 9), [knight[0]; 9], "{ability}");
            assert_eq!(arena.world.event_count(EventKind::Refused), 0);
        }
    }
}

#[test]
fn a_fighter_goes_back_to_its_enemy_once_that_will_do_again() {
    let mut arena = Arena::new(
        r#"
        effects.hide = { duration = "2500ms", tags = ["stealth"] }
        abilities.hit = { targeting = "other", cooldown = "1s", usable_when = "not tag(target, 'stealth')" }
        templates.hero = { abilities = ["hit"], rotation = [{ use = "hit" }] }
        "#,
    );
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 9)];
    let mut fight = arena.begin(&teams);
    let foe = arena.uses(&mut fight, 500)[0].on;
    arena
        .world
        .perform(&Action::apply(arena.rules.effect("hide").unwrap()).on(foe.unwrap()))
        .unwrap();
    let later: Vec<_> = arena.uses(&mut fight, 4000).iter().map(|used| used.on).collect();
    assert!(later[0] != foe && later == [later[0], later[0], foe, foe], "{later:?}");
}

#[test]
fn the_weakest_that_qualifies_is_chosen_over_the_weakest_of_all() {
    let keys = r#"on = "weakest_ally", when = "target.max_health > 100""#;
    let mut arena = arena("any", "heal = 0", keys);
    let team = [(1, 100), (150, 200), (100, 200), (100, 100)]
        .map(|(health, max)| arena.wounded("dummy", health, max));
    let teams = [[&team[..], &arena.spawn("hero", 1)].concat(), arena.spawn("dummy", 1)];
    assert_eq!(targets(&mut arena, &teams, 1), [team[2]]);
}

#[test]
fn the_weakest_is_exact_among_many_that_regenerate_or_waste_away() {
    let mut arena = Arena::new(
        r#"
        abilities.look = { targeting = "other", cooldown = "130ms" }
        templates.hero = { abilities = ["look"], rotation = [{ use = "look", on = "weakest_enemy" }] }
        templates.troll = { regen = [{ attribute = "health", per_second = "mana" }] }
        "#,
    );
    let [health, mana] = ["health", "mana"].map(|name| arena.rules.attribute(name).unwrap());
    let troll = Spawn::new(arena.rules.template("troll").unwrap());
    let trolls =
        (0..200).map(|n| troll.clone().with(health, 20 + n * 37 % 71).with(mana, n * 7 % 23 - 11));
    let trolls: Vec<_> = trolls.map(|troll| arena.world.spawn(troll).unwrap()).collect();
    let teams = [arena.spawn("hero", 1), trolls.clone()];
    arena.world.set_listener(EventKind::Activated, move |world, event| {
        let living = trolls.iter().filter(|&&troll| world.is_alive(troll));
        let least = living.map(|&troll| world.attribute(troll, health)).min().unwrap();
        assert_eq!(world.attribute(event.other().unwrap(), health), least);
    });
    assert!(BTreeSet::from_iter(targets(&mut arena, &teams, 20)).len() > 30);
}

#[test]
fn a_formula_chooses_the_highest_or_the_lowest() {
    for (keys, expected) in [
        (r#"highest = "target.health""#, [2, 2, 0, 2]),
        (r#"on = "enemy", lowest = "target.health""#, [1, 1, 1, 1]),
        (r#"highest = "target.health", when = "target.max_health < 100""#, [0, 0, 1, 0]),
        (r#"lowest = "abs(target.health - owner.health / 2)""#, [1, 0, 0, 0]),
    ] {
        let mut arena = arena("other", "damage = 10", keys);
        let foes = [(62, 90), (45, 90), (75, 100)]
            .map(|(health, max)| arena.wounded("dummy", health, max));
        let teams = [foes[..1].to_vec(), arena.spawn("hero", 1), foes[1..].to_vec()];
        assert_eq!(
            targets(&mut arena, &teams, 4),
            expected.map(|place: usize| foes[place]),
            "{keys}"
        );
    }
}

#[test]
fn a_condition_can_ask_about_the_fighters_own_instances() {
    let mut arena = Arena::new(
        r#"
        effects.mark = { duration = "1h", stacking.by = "source" }
        abilities.hex = { targeting = "other", cooldown = "1s", on_execute = [{ apply = "mark" }] }
        templates.hero = { abilities = ["hex"], rotation = [{ use = "hex", when = "stacks(target, mark, owner) == 0" }] }
        "#,
    );
    let teams = [arena.spawn("hero", 3), arena.spawn("dummy", 4)];
    assert_eq!(targets(&mut arena, &teams, 60).len(), 12);
}

#[test]
fn a_formula_follows_what_time_alone_moves() {
    let mut arena = arena("any", "heal = 0", r#"on = "ally", highest = "target.health""#);
    let (troll, dummy) = (arena.wounded("troll", 20, 100), arena.wounded("dummy", 50, 100));
    let teams = [vec![arena.wounded("hero", 1, 100), troll, dummy], arena.spawn("dummy", 1)];
    assert_eq!(targets(&mut arena, &teams, 3), [dummy, dummy, troll]);
}

#[test]
fn a_condition_can_name_a_tag_that_only_the_host_gives() {
    let mut arena = arena("other", "damage = 0", r#"when = "tag(target, 'host.marked')""#);
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 3)];
    for (name, foe) in [("other", teams[1][0]), ("host.marked", teams[1][2])] {
        let tag = arena.world.intern(name).unwrap();
        arena.world.perform(&Action::add_tag(tag).on(foe)).unwrap();
    }
    assert_eq!(targets(&mut arena, &teams, 2), [teams[1][2]; 2]);
}
