//! A fight depends on its seed, and on nothing else.

use massforge::{Event, EventKinds, Time};

use crate::support::Arena;

const BRAWL: &str = r#"
cooldown_groups.global = "1 / random(0.9, 1.3)"
effects.bleed = { duration = "4s", period = "700ms", on_pulse = [{ damage = "2 * stacks" }], stacking.limit = 3 }
effects.stun = { duration = "random(0.5, 2)", tags = ["stunned"] }
abilities.rend = { targeting = "other", groups = ["global"], blocked_by = ["stunned"], on_execute = [{ apply = "bleed" }, { damage = "random(3, 9)" }] }
abilities.bash = { targeting = "other", cooldown = "5s", on_execute = [{ apply = "stun" }] }
abilities.mend = { targeting = "any", cast = "1200ms", cost = { mana = 4 }, interrupted_by = ["stunned"], on_execute = [{ heal = 9 }] }
abilities.raise = { targeting = "dead", cooldown = "1min", on_execute = [{ revive = 20 }] }
[templates.hero]
abilities = ["rend", "bash", "mend", "raise"]
regen = [{ attribute = "mana", per_second = 1 }, { attribute = "health", per_second = 0.5 }]
rotation = [
  { use = "raise" },
  { use = "mend", on = "weakest_ally", when = "target.health < 50" },
  { use = "bash", on = "random_enemy", when = "casting(target) > 0", chance = 0.5 },
  { use = "rend" },
]
"#;

/// Every event of a whole fight, without what differs between two worlds.
fn story(seed: u64, frame: Time) -> Vec<String> {
    let mut arena = Arena::new(BRAWL);
    arena.restart(seed);
    let teams = [arena.spawn("hero", 20), arena.spawn("hero", 20)];
    let mut fight = arena.begin(&teams);
    arena.world.record_events(EventKinds::ALL);
    let mut events = Vec::new();
    while !fight.is_over() && arena.world.time() < Time::from_secs(600) {
        let note = |event: Event| events.push(format!("{event:?}"));
        fight.advance(&mut arena.world, frame, note).unwrap();
    }
    assert!(fight.is_over());
    events
}

#[test]
fn the_slicing_of_time_changes_nothing() {
    let whole = story(1, Time::from_secs(600));
    assert!(whole.len() > 2000, "{}", whole.len());
    for frame in [Time::frame(144), Time::from_millis(100), Time::from_flicks(123_456_789)] {
        assert!(story(1, frame) == whole, "{frame}");
    }
    assert!(story(2, Time::from_secs(600)) != whole);
}

#[test]
fn a_fight_that_is_rolled_back_with_its_world_plays_the_same_again() {
    let mut arena = Arena::new(BRAWL);
    let teams = [arena.spawn("hero", 20), arena.spawn("hero", 20)];
    let mut fight = arena.begin(&teams);
    arena.uses(&mut fight, 3000);
    arena.kill(teams[0][3]);
    let (checkpoint, mut copy) = (arena.world.checkpoint().unwrap(), fight.clone());
    let first = arena.uses(&mut fight, 20_000);
    arena.world.rollback(&checkpoint).unwrap();
    assert!(first.len() > 300 && arena.uses(&mut copy, 20_000) == first);
}

/// Asserts that equal teams win about equally often, whichever was spawned or listed first.
fn assert_even(rules: &str, teams: usize, size: usize) {
    let mut arena = Arena::new(rules);
    let mut wins = vec![0_usize; teams];
    for seed in 0..900 {
        arena.restart(seed);
        let teams: Vec<_> = (0..teams).map(|_| arena.spawn("hero", size)).collect();
        let mut fight = arena.begin(&teams);
        arena.uses(&mut fight, 60_000);
        wins[fight.winner().unwrap()] += 1;
    }
    // Four standard deviations.
    assert!(wins.iter().all(|&won| won.abs_diff(900 / teams) < 60), "{rules}: {wins:?}");
}

#[test]
fn what_the_engine_has_due_together_favours_no_team() {
    let hit = r#"[{ damage = 30, on = "area:enemies" }]"#;
    for (rules, hero) in [
        (
            format!("effects.aura = {{ duration = 'infinite', period = '1s', on_pulse = {hit} }}"),
            "effects = ['aura']",
        ),
        (
            format!(
                "effects.bomb = {{ duration = '1s', on_expire = {} }}",
                hit.replace("30", "100")
            ),
            "effects = ['bomb']",
        ),
    ] {
        for (teams, size) in [(2, 1), (3, 2)] {
            assert_even(&format!("{rules}\ntemplates.hero = {{ {hero} }}"), teams, size);
        }
    }
}

#[test]
fn no_choice_of_target_favours_a_team_for_its_place_in_the_list() {
    for choice in ["on = 'first_enemy'", "on = 'weakest_enemy'", "highest = 'target.mana'"] {
        let rules = format!(
            r#"
            abilities.hit = {{ targeting = "other", cooldown = "1s", on_execute = [{{ damage = 50 }}] }}
            templates.hero = {{ abilities = ["hit"], rotation = [{{ use = "hit", {choice} }}] }}
            "#
        );
        assert_even(&rules, 3, 1);
    }
}

#[test]
fn neither_of_two_equal_teams_is_favoured() {
    for (timing, size) in [("cooldown", 1), ("cast", 1), ("cast", 3)] {
        let rules = format!(
            r#"
            abilities.hit = {{ targeting = "other", {timing} = "1s", on_execute = [{{ damage = 50 }}] }}
            templates.hero = {{ abilities = ["hit"], rotation = [{{ use = "hit" }}] }}
            "#
        );
        assert_even(&rules, 2, size);
    }
}
