//! Whom each `on` chooses.

use std::collections::BTreeSet;

use massforge::{Entity, Number};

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
    let teams = [foes[..2].to_vec(), hero, foes[2..].to_vec()];
    assert_eq!(targets(&mut arena, &teams, 60), foes);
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
fn a_line_with_a_chance_is_taken_that_often() {
    let mut arena = Arena::new(
        r#"
        cooldown_groups.global = "1s"
        abilities = { rare = { groups = ["global"] }, usual = { groups = ["global"] } }
        templates.hero.abilities = ["rare", "usual"]
        templates.hero.rotation = [{ use = "rare", chance = 0.25 }, { use = "usual" }]
        "#,
    );
    let rare = arena.script("dummy", 2_000_000).matches("rare").count();
    assert!((430..570).contains(&rare), "{rare}");
}
