//! Summons fight for their summoners' teams.

use massforge::{Time, Use};

use crate::support::Arena;

const RULES: &str = r#"
effects.bond = { duration = "10s", survives_death = true, on_apply = [{ summon = "wolf", linked = "self" }] }
effects.howl = { on_apply = [{ add = "mana", amount = 1, on = "area:allies" }] }
abilities.call = { cooldown = "1h", on_execute = [{ summon = "wolf" }] }
abilities.bind = { cooldown = "1h", on_execute = [{ apply = "bond" }] }
abilities.bite = { targeting = "other", cooldown = "1s", on_execute = [{ damage = 25 }] }
abilities.nova = { cooldown = "1h", cast = "500ms", on_execute = [{ damage = 100, on = "area:enemies" }] }
abilities.split = { cooldown = "1h", on_execute = [{ summon = "slime" }] }
abilities.swarm = { cooldown = "1s", on_execute = [{ summon = "bee", count = 3 }] }
abilities.sting = { targeting = "other", cooldown = "1h", on_execute = [{ damage = 1 }, { dismiss = true, on = "owner" }] }
templates.wolf = { abilities = ["bite"], effects = ["howl"], rotation = [{ use = "bite", on = "first_enemy" }] }
templates.caller = { abilities = ["call"], rotation = [{ use = "call" }] }
templates.binder = { abilities = ["bind"], rotation = [{ use = "bind" }] }
templates.bomb = { abilities = ["nova"], rotation = [{ use = "nova" }] }
templates.slime = { abilities = ["split"], rotation = [{ use = "split" }] }
templates.hive = { abilities = ["swarm"], rotation = [{ use = "swarm" }] }
templates.bee = { abilities = ["sting"], rotation = [{ use = "sting" }] }
"#;

#[test]
fn a_summon_fights_by_its_own_rotation_from_the_instant_that_it_appears() {
    let mut arena = Arena::new(RULES);
    let teams = [arena.spawn("dummy", 1), arena.spawn("caller", 1)];
    let mut fight = arena.begin(&teams);
    let times: Vec<_> = arena.uses(&mut fight, 60_000).iter().map(|used| used.millis).collect();
    assert_eq!(
        (times, fight.winner(), fight.living(1)),
        (vec![0, 0, 1000, 2000, 3000], Some(1), 2)
    );
    let wolf = arena.world.as_view().summons(teams[1][0]).next().unwrap();
    assert_eq!(fight.sides().team_of(wolf), Some(1));
    let mana = arena.rules.attribute("mana").unwrap();
    let howled =
        [teams[0][0], teams[1][0], wolf].map(|it| arena.world.attribute(it, mana).unwrap());
    assert_eq!(howled, [0, 1, 1].map(Into::into));
}

#[test]
fn a_summon_from_before_the_fight_joins_it() {
    let mut arena = Arena::new(RULES);
    let teams = [arena.spawn("caller", 1), arena.spawn("dummy", 1)];
    arena.world.use_ability(&Use::new(arena.rules.ability("call").unwrap(), teams[0][0])).unwrap();
    let mut fight = arena.begin(&teams);
    assert_eq!((arena.uses(&mut fight, 60_000).len(), fight.winner()), (4, Some(0)));
}

#[test]
fn only_a_summon_that_is_not_linked_keeps_its_team_alive() {
    for (template, winner) in [("caller", 0), ("binder", 1)] {
        let mut arena = Arena::new(RULES);
        let teams = [arena.spawn(template, 1), arena.spawn("dummy", 1)];
        let mut fight = arena.begin(&teams);
        assert_eq!(arena.uses(&mut fight, 500).len(), 2);
        arena.kill(teams[0][0]);
        arena.uses(&mut fight, 60_000);
        assert_eq!(fight.winner(), Some(winner), "{template}");
    }
}

#[test]
fn a_summon_is_a_target_and_is_in_its_teams_area() {
    for enemy in ["bomb", "wolf"] {
        let mut arena = Arena::new(RULES);
        let teams = [
            arena.spawn("caller", 1),
            [arena.wounded("dummy", 9999, 9999), arena.spawn(enemy, 1)[0]].to_vec(),
        ];
        let mut fight = arena.begin(&teams);
        arena.uses(&mut fight, 60_000);
        assert_eq!(fight.winner(), Some(1), "{enemy}");
    }
}

#[test]
fn summons_that_summon_let_time_pass() {
    let mut arena = Arena::new(RULES);
    let teams = [arena.spawn("slime", 1), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    arena.uses(&mut fight, 100);
    assert!((100..=202).contains(&fight.living(0)), "{}", fight.living(0));
}

#[test]
fn summons_come_and_go_and_are_rolled_back_with_the_fight() {
    let mut arena = Arena::new(RULES);
    let teams = [arena.spawn("hive", 1), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    arena.uses(&mut fight, 2500);
    let (checkpoint, mut copy) = (arena.world.checkpoint().unwrap(), fight.clone());
    let first = arena.uses(&mut fight, 60_000);
    assert_eq!(
        (fight.winner(), arena.world.time().as_secs_number()),
        (Some(0), Time::from_secs(33).as_secs_number())
    );
    arena.world.rollback(&checkpoint).unwrap();
    assert_eq!(arena.uses(&mut copy, 60_000), first);
}
