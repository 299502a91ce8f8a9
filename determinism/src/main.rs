//! The promise: the same rules, seed and calls give the same bits on every machine.
//!
//! The program exits with success if ten minutes of fighting end in the golden hash. That is all
//! that it needs of its host, so it runs on bare WebAssembly too. `./check` runs it on each target.

use std::error::Error;
use std::process::ExitCode;

use massforge::{EventKind, Number, OnMisfit, Rules, StateHash, Time, Use, World, WorldSave};

/// It may change only with the hash itself or when a wrong result is corrected, and never from one target to another.
const GOLDEN: u64 = 0xc60d_f5d3_5595_ca48;

const SEED: u64 = 2026;
const FIGHTERS: usize = 24;
/// How many of them are in the area `party`.
const PARTY: usize = 6;
const FRAMES: usize = 600 * 24;

fn fight(seed: u64) -> Result<StateHash, Box<dyn Error>> {
    let rules = Rules::from_toml(include_str!("rules.toml"))?;
    let duelist = rules.template("duelist")?;
    let abilities = Vec::from_iter(rules.abilities());
    let mut world = World::new(&rules, seed);
    world.set_dilation(Number::from_millionths(1_000_003))?;
    world.set_auto_landing(true);
    for frame in 0..FRAMES {
        world.spawn_batch(duelist, FIGHTERS.saturating_sub(world.entity_count()))?;
        let fighters = Vec::from_iter(world.entities());
        let (caster, target) = (fighters[frame % FIGHTERS], fighters[frame * 7 / 5 % FIGHTERS]);
        world.queue_use(&Use::new(abilities[frame / 11 % abilities.len()], caster).on(target))?;
        if frame == FRAMES / 2 {
            let save = WorldSave::from_bytes(&world.save()?.to_bytes())?;
            world.load_in_place(&save, OnMisfit::Refuse)?;
        }
        let party = Vec::from_iter(world.entities().take(PARTY));
        world.set_areas(move |_, _, members| members.extend(&party));
        let pass = if frame % 5 == 0 { World::tick } else { World::advance };
        pass(&mut world, Time::frame(24))?;
    }
    let proofs = ["banked", "blocked", "forked", "looted", "rallied", "stolen", "summoned"];
    let mut tallies = proofs.map(|name| (name, Number::ZERO));
    for (name, tally) in &mut tallies {
        let all = Vec::from_iter(world.entities());
        *tally = world.attribute_batch(&all, rules.attribute(name)?).flatten().sum();
    }
    if world.event_count(EventKind::Died) < 100 || tallies.iter().any(|it| it.1 == Number::ZERO) {
        return Err(format!("too little happened to prove anything: {tallies:?}").into());
    }
    Ok(world.state_hash())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let hash = fight(SEED)?;
    println!("{hash}");
    Ok(if hash.value() == GOLDEN { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn the_fight_ends_in_the_golden_hash() {
    assert_eq!(fight(SEED).unwrap().value(), GOLDEN);
}

#[test]
fn another_seed_does_not() {
    assert_ne!(fight(SEED + 1).unwrap().value(), GOLDEN);
}
