//! Everything at once: a case is played by a server that records, rolls back, saves, changes its
//! rules and runs out of memory, for clients behind a bad network.
//!
//! After each step the world is sound and survives a save, and each client agrees with what the server
//! last told it. At the end the clients catch up, and the recording replays to the same hashes.

mod memory;
mod network;

use std::sync::LazyLock;

use massforge::{
    Action, Checkpoint, Entity, EventKinds, Hashes, Number, OnMisfit, Point, Recorder, Recording,
    Refusal, Replay, Restore, Rules, SaveError, StateHash, World, WorldSave,
};

use self::network::Network;
use crate::campaign::check;
use crate::case::{Call, Case, Upset};
use crate::driver::Driver;
use crate::generate::Style;
use crate::invariants::is_sound;
use crate::observed::{Verdict, same, same_lists};
use crate::twins::listen;

/// More entities than [`RATION`] can hold.
const CROWD: usize = 30_000;
const RATION: usize = 2 << 20;

/// The save of a crowd, and one of its members, whose handle is stale in every other world.
static ELSEWHERE: LazyLock<(WorldSave, Entity)> = LazyLock::new(|| {
    let rules = Rules::from_toml("templates.knight = {}").unwrap();
    let mut world = World::new(&rules, 0);
    let crowd = world.spawn_batch(rules.template("knight").unwrap(), CROWD).unwrap();
    (world.save().unwrap(), crowd[0])
});

struct Simulator<'c> {
    case: &'c Case,
    driver: Driver<'c>,
    network: Network,
    dice: fastrand::Rng,
    /// With the hash and the driver's entities as they were.
    checkpoint: Option<(Checkpoint, StateHash, Vec<Entity>)>,
}

fn same_hash(what: &str, found: &StateHash, expected: &StateHash) -> Verdict {
    same_lists(what, &Vec::from_iter(found.differences(expected)), &[])
}

/// Rules that lack a callback are those that shrinking has cut it from.
fn define_callbacks(world: &mut World) {
    _ = world.define_function("luck", |context, arguments| {
        arguments[0] + Number::from(context.target().map_or(0, Entity::index))
    });
    _ = world.define_action("echo", |call| {
        let target = call.context().target();
        _ = target.map(|target| call.perform(&Action::heal(1).on(target)));
    });
}

impl<'c> Simulator<'c> {
    fn new(case: &'c Case, rules: &Rules) -> Self {
        let mut driver = Driver::new(case, rules);
        listen(&mut driver.world, case, EventKinds::NONE);
        define_callbacks(&mut driver.world);
        driver.world.start_recording(Recorder::in_memory().hashes(Hashes::EachCommand)).unwrap();
        let mut dice = fastrand::Rng::with_seed(case.seed);
        Self { case, driver, network: Network::new(rules, dice.fork()), dice, checkpoint: None }
    }

    fn step(&mut self, call: &Call) -> Verdict {
        match call {
            Call::Upset(upset) => self.upset(upset)?,
            _ => _ = self.driver.call(call),
        }
        self.network.exchange(&mut self.driver.world)?;
        let world = &mut self.driver.world;
        world.drain_events().for_each(drop);
        is_sound(self.case, world)?;
        let save = world.save().map_err(|error| format!("saving: {error}"))?;
        let loaded = World::load(world.rules(), &save, OnMisfit::Refuse);
        let loaded = loaded.map_err(|error| format!("loading: {error}"))?;
        same_hash("sections of a loaded copy", &loaded.world.state_hash(), &world.state_hash())
    }

    fn upset(&mut self, upset: &Upset) -> Verdict {
        let driver = &mut self.driver;
        match *upset {
            Upset::Checkpoint => {
                let (copy, hash) = (driver.world.checkpoint().unwrap(), driver.world.state_hash());
                self.checkpoint = Some((copy, hash, driver.entities.clone()));
            }
            Upset::Rollback => return self.roll_back(),
            Upset::Reload => return self.reload(),
            Upset::Edit { ref edits, retune } => {
                let change = if retune { World::retune } else { World::reload_rules };
                let changed =
                    change(&mut driver.world, &self.case.rules.edited(edits)?, OnMisfit::Drop);
                changed.map_err(|error| format!("changing the rules: {error}"))?;
            }
            Upset::Copy { from, onto, queued } => {
                let (from, onto) = (driver.seated(from), driver.seated(onto));
                let Ok(snapshot) = driver.world.snapshot(from) else { return Ok(()) };
                let restore = Restore::state(&snapshot, onto);
                if queued {
                    _ = driver.world.queue_restore(restore);
                } else {
                    let forecast = driver.world.can_restore(&restore).map(drop);
                    same("can_restore", forecast, driver.world.restore(&restore).map(drop))?;
                }
            }
            Upset::Ask { ability, by, on } => {
                self.network.ask(ability, driver.seated(by), on.map(|on| driver.seated(on)));
            }
            Upset::FlyProjectiles(flies) => driver.world.set_auto_landing(!flies),
            Upset::Deliver { on, release } => {
                let Some(oldest) = driver.world.payloads().next() else { return Ok(()) };
                let target = on.map(|on| driver.seated(on));
                _ = driver.world.deliver(oldest.payload, target, Point::new(1, 2, 3));
                if release {
                    _ = driver.world.release(oldest.payload);
                }
            }
            Upset::Starve => return self.starve(),
        }
        Ok(())
    }

    /// As in a scenario, the names of the entities that it undoes are stale.
    fn roll_back(&mut self) -> Verdict {
        let Some((checkpoint, hash, entities)) = &self.checkpoint else { return Ok(()) };
        self.driver.world.rollback(checkpoint).unwrap();
        self.driver.entities.fill(ELSEWHERE.1);
        self.driver.entities[..entities.len()].copy_from_slice(entities);
        same_hash("sections after a rollback", &self.driver.world.state_hash(), hash)
    }

    fn reload(&mut self) -> Verdict {
        let world = &mut self.driver.world;
        let (save, hash) = (world.save().unwrap(), world.state_hash());
        let bytes = if self.dice.bool() { save.to_bytes() } else { save.to_json().unwrap().into() };
        let loaded = WorldSave::from_bytes(&bytes)
            .and_then(|save| world.load_in_place(&save, OnMisfit::Refuse))
            .map_err(|error| format!("loading: {error}"))?;
        for entity in &mut self.driver.entities {
            *entity = loaded.handles.entity(*entity).unwrap_or(*entity);
        }
        same_hash("sections after a load", &world.state_hash(), &hash)
    }

    fn starve(&mut self) -> Verdict {
        let (world, save) = (&mut self.driver.world, &ELSEWHERE.0);
        let Ok(knight) = world.rules().template("knight") else { return Ok(()) };
        let hash = world.state_hash();
        let (spawned, loaded) = memory::with_no_block_over(RATION, || {
            (world.spawn_batch(knight, CROWD), world.load_in_place(save, OnMisfit::Drop))
        });
        same("a spawn with no memory", spawned.err(), Some(Refusal::OutOfMemory))?;
        same("a load with no memory", matches!(loaded, Err(SaveError::OutOfMemory)), true)?;
        same_hash("sections after running out of memory", &world.state_hash(), &hash)
    }

    fn finish(mut self) -> Verdict {
        let world = &mut self.driver.world;
        self.network.catch_up(world)?;
        let recording = world.stop_recording().and_then(Recording::from_bytes).unwrap();
        let mut replay = Replay::new(&recording).unwrap();
        replay.play().map_err(|error| format!("replaying: {error}"))?;
        let findings = replay.findings();
        findings.divergence.iter().try_for_each(|divergence| Err(divergence.to_string()))?;
        same("unanswered callbacks", findings.unanswered, 0)?;
        same_hash("sections of the replay", &replay.world().state_hash(), &world.state_hash())
    }
}

#[test]
fn a_server_and_its_clients_survive_everything() {
    check(12, Style::UPSET, |case, rules| {
        let mut simulator = Simulator::new(case, rules);
        case.each_call(|call| simulator.step(call))?;
        simulator.finish().map_err(|fault| format!("at the end: {fault}"))
    });
}
