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
fn neither_of_two_equal_teams_is_favoured() {
    for (timing, size) in [("cooldown", 1), ("cast", 1), ("cast", 3)] {
        let mut arena = Arena::new(&format!(
            r#"
            abilities.hit = {{ targeting = "other", {timing} = "1s", on_execute = [{{ damage = 50 }}] }}
            templates.hero = {{ abilities = ["hit"], rotation = [{{ use = "hit" }}] }}
            "#
        ));
        let mut wins = [0; 2];
        for seed in 0..1000 {
            arena.restart(seed);
            let teams = [arena.spawn("hero", size), arena.spawn("hero", size)];
            let mut fight = arena.begin(&teams);
            arena.uses(&mut fight, 60_000);
            wins[fight.winner().unwrap()] += 1;
        }
        assert!((450..=550).contains(&wins[0]), "{timing} {size}: {wins:?}");
    }
}
