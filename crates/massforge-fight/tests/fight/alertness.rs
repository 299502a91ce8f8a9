//! No fighter sleeps while it could act. A brawl is stopped at odd instants, and every line is tried
//! on every candidate by brute force.

use massforge::{Entity, Event, EventKind, Formula, Number, Time, Use, World};

use crate::support::Arena;

const RULES: &str = r#"
attributes.power = { default = 10 }
cooldown_groups.global = "0.7 / random(0.9, 1.3)"
[effects]
bleed = { labels = ["debuff"], duration = "random(2, 4)", period = "700ms", on_pulse = [{ damage = "stacks" }], stacking = { limit = 3, expiry = "one" } }
stun = { labels = ["debuff"], duration = "random(0.3, 1)", tags = ["stunned"] }
ward = { duration = "5s", shield = { amount = 7 } }
fury = { duration = "random(1, 2)", modifiers = [{ attribute = "power", add = 5 }], abilities = ["smite"] }
[abilities]
rend = { targeting = "other", groups = ["global"], blocked_by = ["stunned"], on_execute = [{ apply = "bleed" }, { damage = "random(1, 5)" }] }
bash = { targeting = "other", cooldown = "3s", usable_when = "casting(target) > 0", on_execute = [{ apply = "stun" }] }
mend = { targeting = "any", cast = "900ms", cooldown = "2s", cost = { mana = 4 }, interrupted_by = ["stunned"], on_execute = [{ heal = 9 }] }
guard = { targeting = "any", charges = 2, recharge = "4s", cooldown = "10ms", while_busy = true, on_execute = [{ apply = "ward" }] }
cleanse = { targeting = "any", cooldown = "4s", on_execute = [{ dispel = "debuff", count = 1 }] }
linger = { targeting = "other", cooldown = "5s", on_execute = [{ extend = "bleed", amount = "random(-1, 1)" }] }
rally = { targeting = "other", cooldown = "3s", on_execute = [{ reduce_cooldown = "bash", amount = 2 }, { apply = "fury" }, { add = "mana", amount = 1 }] }
smite = { targeting = "other", cooldown = "600ms", on_execute = [{ damage = 4 }] }
raise = { targeting = "dead", cooldown = "40s", on_execute = [{ revive = 20 }] }
[templates.hero]
abilities = ["rend", "bash", "mend", "guard", "cleanse", "linger", "rally", "raise"]
regen = [{ attribute = "mana", amount = 1, interval = "800ms" }, { attribute = "health", per_second = "1 - stacks(owner, bleed)" }]
"#;

/// The ability, the choice and the condition. The last is the one that reads both parties.
const LINES: [[&str; 3]; 9] = [
    ["raise", "dead_ally", "1"],
    ["mend", "weakest_ally", "target.health < 70 and target.health > 40"],
    ["bash", "random_enemy", "casting(target) < 0.5"],
    ["guard", "first_ally", "shield(target) > 0 and shield(target) < 4 or target.health < 30"],
    ["cleanse", "random_ally", "stacks(target, bleed) == 3 and not tag(owner, 'stunned')"],
    ["linger", "first_enemy", "remaining(target, bleed) > 2.2 and remaining(target, bleed) < 2.5"],
    ["rally", "random_ally", "cooldown(target, bash) > 2.5 or charges(target, guard) == 0"],
    ["rend", "enemy", "remaining(target, bleed) < 2"],
    ["smite", "weakest_enemy", "target.power < owner.power and target.health > 6 * owner.power"],
];

fn could_act(
    world: &World,
    [ability, on, _]: [&str; 3],
    when: &Formula,
    teams: [&[Entity]; 2],
) -> bool {
    let ability = world.rules().ability(ability).unwrap();
    let ready = teams[0].iter().filter(|&&fighter| world.ready_in(fighter, ability) == Time::ZERO);
    let candidates = teams[usize::from(on.ends_with("enemy"))];
    ready.flat_map(|&fighter| candidates.iter().map(move |&on| (fighter, on))).any(
        |(fighter, on)| {
            world.can_use(&Use::new(ability, fighter).on(on)).is_ok()
                && world.evaluate(when, Some(fighter), Some(on)) != Ok(Number::ZERO)
        },
    )
}

fn brawl(seeds: u64, size: usize, stride: usize, exact: &[[&str; 3]]) {
    let lines = LINES.map(|[ability, on, when]| {
        format!(r#"{{ use = "{ability}", on = "{on}", when = "{when}" }}"#)
    });
    let mut arena = Arena::new(&format!("{RULES}rotation = [{}]", lines.join(", ")));
    let mut used = std::collections::BTreeSet::new();
    for seed in 0..seeds {
        arena.restart(seed);
        let [red, blue] = [(); 2].map(|()| arena.spawn("hero", size));
        arena.kill(red[0]);
        let mut fight = arena.begin(&[red.clone(), blue.clone()]);
        let conditions =
            LINES.map(|[.., when]| arena.world.compile_formula(when, &mut ()).unwrap());
        arena.world.record_events(EventKind::Activated);
        for frame in 0..300 {
            let mut last_use = Time::ZERO;
            let note = |event: Event| {
                last_use = event.time();
                used.insert(event.origin());
            };
            fight.advance(&mut arena.world, Time::from_flicks(37_000_001), note).unwrap();
            // No line is used twice within a millisecond.
            if arena.world.time() - last_use <= Time::from_millis(1) {
                continue;
            }
            // An army has a hundred times the pairs, so it takes turns among its lines.
            let lines = exact.iter().zip(&conditions).skip(frame % stride).step_by(stride);
            for (&line, when) in lines.filter(|_| !fight.is_over()) {
                let sides = [[&red[..], &blue], [&blue[..], &red]];
                let overslept =
                    sides.into_iter().any(|teams| could_act(&arena.world, line, when, teams));
                assert!(!overslept, "{line:?} at {}, seed {seed}", arena.world.time());
            }
        }
    }
    assert!(used.len() >= exact.len(), "{used:?}");
}

#[test]
fn nobody_oversleeps_in_a_skirmish() {
    brawl(4, 4, 1, &LINES);
}

#[test]
fn nobody_oversleeps_in_an_army_unless_the_condition_reads_both_parties() {
    brawl(1, 33, 8, &LINES[..8]);
}
