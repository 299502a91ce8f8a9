//! A host that changes its world in every way there is, and whose callbacks no replay could guess.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use massforge::{
    Action, Checkpoint, Command, Entity, Event, EventKind, EventKinds, HostKey, Number, OnMisfit,
    Point, Recording, Replay, Restore, Rules, SourceId, Spawn, Ticket, Time, Use, World, WorldSave,
};

pub const RULES: &str = include_str!("rules.toml");

pub fn rules() -> Rules {
    Rules::from_toml(RULES).unwrap_or_else(|error| panic!("{error}"))
}

pub fn ms(milliseconds: u32) -> Time {
    Time::from_millis(milliseconds.into())
}

pub fn replay(bytes: &[u8]) -> Replay {
    Replay::new(&Recording::from_bytes(bytes).unwrap()).unwrap()
}

/// Plays a recording to its end, where it must have agreed with each hash.
#[track_caller]
pub fn play(bytes: &[u8]) -> Replay {
    let mut replay = replay(bytes);
    replay.play().unwrap();
    let found = replay.findings();
    assert_eq!((&found.divergence, found.newly_refused, found.unanswered), (&None, 0, 0));
    replay
}

/// The kinds that are raised whoever listens.
pub fn gameplay() -> EventKinds {
    EventKinds::ALL.without(EventKind::AttributeChanged | EventKind::TagChanged)
}

/// An event without its ID, which depends on who listens.
pub fn describe(event: &Event) -> String {
    format!("{} {:?} {:?} {:?}", event.time(), event.entity(), event.other(), event.detail())
}

pub struct Host {
    pub world: World,
    /// The first rules, whose IDs it goes on using.
    rules: Rules,
    dice: Rng,
    tickets: Vec<Ticket>,
    checkpoints: Vec<Checkpoint>,
    save: Option<WorldSave>,
    /// Those that the areas draw on.
    known: Arc<Mutex<Vec<Entity>>>,
}

impl Host {
    pub fn new(seed: u64) -> Self {
        let mut world = World::new(&rules(), seed);
        let known = Arc::new(Mutex::new(Vec::new()));
        let calls = Arc::new(AtomicU64::new(seed));
        let whim = move || calls.fetch_add(1, Ordering::Relaxed) * 7 % 11;
        let (near, choose) = (Arc::clone(&known), whim.clone());
        world.set_areas(move |_, _, members| {
            members.extend(near.lock().unwrap().iter().filter(|_| choose() < 5));
        });
        let choose = whim.clone();
        world.define_function("luck", move |_, _| Number::from_int(choose() as i64 % 6)).unwrap();
        let (choose, poison) = (whim.clone(), world.rules().effect("poison").unwrap());
        let echo = move |call: &mut massforge::ActionContext| {
            let Some(target) = call.context().target() else { return };
            _ = call.perform(&Action::heal(choose() as i32).on(target));
            if choose() < 3 {
                _ = call.perform(&Action::apply(poison).on(target));
            }
        };
        world.define_action("echo", echo).unwrap();
        let mut probes = 0_u32;
        world.set_liveness_probe(move |_, _| {
            probes += 1;
            !probes.is_multiple_of(53)
        });
        world.watch_attributes(Some(&[world.rules().attribute("mana").unwrap()]));
        let heard = EventKind::Died | EventKind::Damaged | EventKind::AttributeChanged;
        world.set_listener(heard, move |world, event| react(world, event, whim()));
        let dice = Rng::with_seed(seed);
        Self {
            rules: world.rules().clone(),
            world,
            dice,
            tickets: Vec::new(),
            checkpoints: Vec::new(),
            save: None,
            known,
        }
    }

    /// Makes so many calls, or nearly.
    pub fn play(&mut self, calls: usize) {
        (0..calls).for_each(|_| self.act());
    }

    pub fn act(&mut self) {
        match self.dice.u32(..60) {
            0 => self.checkpoints.push(self.world.checkpoint().unwrap()),
            1 => {
                let chosen = self.dice.choice(&self.checkpoints);
                chosen.into_iter().for_each(|it| self.world.rollback(it).unwrap());
            }
            2 => self.save = self.world.save().ok(),
            _ => {
                let command = self.command();
                if let Ok(massforge::Reply::Ticket(ticket)) = self.world.execute(command) {
                    self.tickets.push(ticket);
                }
            }
        }
    }

    pub fn command(&mut self) -> Command {
        let (world, dice) = (&mut self.world, &mut self.dice);
        let (rules, all) = (self.rules.clone(), Vec::from_iter(world.entities()));
        self.known.lock().unwrap().clone_from(&all);
        let spawn = Spawn::new(rules.template("unit").unwrap());
        if all.len() < 3 {
            return Command::SpawnBatch(spawn, 4);
        }
        let [one, other] = [(); 2].map(|()| all[dice.usize(..all.len())]);
        let effect = rules.effect(dice.choice(["poison", "storm", "glow"]).unwrap()).unwrap();
        let action = match dice.u32(..6) {
            0 => Action::damage(world.compile_formula("luck(1) * roll(1, 6)", &mut ()).unwrap()),
            1 => Action::add_tag(world.intern(&format!("mark.{}", dice.u32(..5))).unwrap()),
            2 => Action::heal(1).copy(),
            3 => Action::all([Action::heal(3), Action::damage(2).on(other)]),
            _ => Action::apply(effect),
        };
        let action = action.on(one).by(other);
        let usage = match dice.u32(..5) {
            0 => Use::new(rules.ability("shoot").unwrap(), one).at(Point::new(1, 2, 3)),
            3 | 4 => Use::new(rules.ability(dice.choice(["bolt", "shoot"]).unwrap()).unwrap(), one),
            1 => Use::new(rules.ability("jab").unwrap(), one),
            _ => Use::new(rules.ability("bolt").unwrap(), one)
                .input(rules.input("power").unwrap(), dice.i32(1..20)),
        };
        let (usage, delta) = (usage.on(other), ms(dice.u32(..900)));
        let restore = Restore::state(&world.snapshot(one).unwrap(), other).target(None, one);
        let mana = rules.attribute("mana").unwrap();
        let instance = world.effects(one).next().map(|it| it.instance);
        let lifecycle = all.iter().find_map(|&it| world.cast(it)).map(|it| it.lifecycle);
        let payload = world.payloads().last().map(|it| it.payload);
        let fallback = Command::Advance(delta);
        match dice.u32(..52) {
            0 => Command::Spawn(spawn.with(mana, 7).source_id(SourceId::named("boss"))),
            1 => Command::Despawn(one),
            2 => Command::SetKey(one, dice.bool().then_some(HostKey(dice.u64(..3)))),
            3..=10 => Command::Perform(action),
            11 => Command::PerformBatch(action, all),
            12 | 13 => Command::Queue(action),
            14..=17 => Command::UseAbility(usage),
            18 | 19 => Command::TryUse(usage),
            20 | 21 => Command::QueueUse(usage),
            22 => Command::Restore(restore),
            23 => Command::QueueRestore(restore),
            24 => self.tickets.pop().map_or(fallback, Command::CancelTicket),
            25 => lifecycle.map_or(fallback, Command::CancelLifecycle),
            26 => Command::RefreshAuras(one),
            27 => instance.map_or(fallback, |it| Command::RemoveInstance(one, it)),
            28 => Command::Tick(delta),
            29 => Command::Flush,
            30 => Command::AdvanceTo(world.time() + delta, dice.u64(..)),
            31 | 32 => Command::SetPaused(dice.u32(..5) == 0),
            33 | 34 => Command::SetHeld(dice.u32(..5) == 0),
            35 => Command::SetDilation(Number::from_millionths(dice.i64(300_000..2_000_000))),
            36 => Command::Reseed(dice.u64(..)),
            37 => self.save.take().map_or(fallback, |it| Command::LoadInPlace(it, OnMisfit::Drop)),
            38 => {
                // Another effect comes first, and one may be gone.
                let patched = RULES
                    .replace("[effects.poison]", "[effects.first]\n[effects.poison]")
                    .replace("damage = 12", &format!("damage = {}", dice.u32(..20)))
                    .replace("glow", dice.choice(["glow", "glare"]).unwrap());
                let reload = if dice.bool() { Command::ReloadRules } else { Command::Retune };
                reload(Rules::from_toml(&patched).unwrap(), OnMisfit::Drop)
            }
            39 | 40 => payload.map_or(fallback, |it| Command::Deliver(it, Some(one), None)),
            41 => payload.map_or(fallback, Command::Release),
            42 => Command::SetAutoLanding(dice.bool()),
            _ => fallback,
        }
    }
}

fn react(world: &mut World, event: &Event, whim: u64) {
    let Some(entity) = event.entity() else { return };
    // A query calls the host too, and is no part of the recording.
    _ = world.can_use(&Use::new(world.rules().ability("jab").unwrap(), entity).on(event.other()));
    match (event.kind(), whim) {
        (EventKind::Died, _) => _ = world.spawn(world.rules().template("unit").unwrap()),
        (EventKind::Damaged, 0) => _ = world.perform(&Action::damage(1).on(entity)),
        (EventKind::Damaged, 1) => _ = world.advance(ms(30)),
        (EventKind::Damaged, 2) if event.time() > ms(9000) => world.set_paused(true),
        (EventKind::AttributeChanged, 0..5) => _ = world.perform(&Action::heal(2).on(entity)),
        _ => {}
    }
}
