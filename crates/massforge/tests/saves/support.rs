//! Shorthand for driving a world by names, and a scripted brawl that reaches every kind of state.

use massforge::{
    Action, Entity, EntitySnapshot, EventKinds, HostKey, Lifecycle, Loaded, Number, OnMisfit,
    Restore, Rules, SnapshotFormat, SourceId, Spawn, Time, Use, World, WorldSave,
};
use serde_json::{Value, json};

pub const RULES: &str = include_str!("fixtures/rules.toml");
pub const FORMATS: [SnapshotFormat; 4] =
    [SnapshotFormat::V1, SnapshotFormat::V2, SnapshotFormat::V3, SnapshotFormat::V4];

pub fn rules() -> Rules {
    patched(&[])
}

pub fn patched(edits: &[(&str, &str)]) -> Rules {
    edited(RULES, edits)
}

/// The rules with each text replaced wherever it stands.
pub fn edited(rules: &str, edits: &[(&str, &str)]) -> Rules {
    let text = edits.iter().fold(rules.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the rules do not say {old}");
        text.replace(old, new)
    });
    Rules::from_toml(&text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn world(rules: &Rules) -> World {
    let mut world = World::new(rules, 7);
    world.record_events(EventKinds::ALL);
    world
}

pub fn time(text: &str) -> Time {
    text.parse().unwrap()
}

pub trait Shorthand {
    fn add(&mut self, template: &str) -> Entity;
    fn compile(&mut self, action: Value) -> Action;
    fn act(&mut self, action: Value, on: Entity);
    fn apply(&mut self, effect: &str, on: Entity, by: Entity);
    fn begin(&mut self, ability: &str, by: Entity, on: Option<Entity>) -> Lifecycle;
    fn wait(&mut self, span: &str);
    /// Checks a formula, in which `owner` is the entity.
    fn expect(&mut self, entity: Entity, formula: &str, value: f64);
    /// Through its bytes.
    fn snap(&self, entity: Entity) -> EntitySnapshot;
    /// Through its bytes.
    fn reopen(&self, rules: &Rules, on_misfit: OnMisfit) -> Loaded;
    fn events(&mut self) -> Vec<String>;
    fn event_kinds(&mut self) -> Vec<&'static str>;
}

impl Shorthand for World {
    fn add(&mut self, template: &str) -> Entity {
        self.spawn(self.rules().template(template).unwrap()).unwrap()
    }

    fn compile(&mut self, action: Value) -> Action {
        self.compile_action(&serde_json::from_value(action).unwrap(), &mut ()).unwrap()
    }

    fn act(&mut self, action: Value, on: Entity) {
        let action = self.compile(action).on(on);
        self.perform(&action).unwrap();
    }

    fn apply(&mut self, effect: &str, on: Entity, by: Entity) {
        self.perform(&Action::apply(self.rules().effect(effect).unwrap()).on(on).by(by)).unwrap();
    }

    fn begin(&mut self, ability: &str, by: Entity, on: Option<Entity>) -> Lifecycle {
        self.use_ability(&Use::new(self.rules().ability(ability).unwrap(), by).on(on)).unwrap()
    }

    fn wait(&mut self, span: &str) {
        self.advance(time(span)).unwrap();
    }

    #[track_caller]
    fn expect(&mut self, entity: Entity, formula: &str, value: f64) {
        let compiled = self.compile_formula(formula, &mut ()).unwrap();
        let expected: Number = value.to_string().parse().unwrap();
        assert_eq!(self.evaluate(&compiled, Some(entity), None), Ok(expected), "{formula}");
    }

    fn snap(&self, entity: Entity) -> EntitySnapshot {
        EntitySnapshot::from_bytes(&self.snapshot(entity).unwrap().to_bytes()).unwrap()
    }

    fn reopen(&self, rules: &Rules, on_misfit: OnMisfit) -> Loaded {
        let save = WorldSave::from_bytes(&self.save().unwrap().to_bytes()).unwrap();
        let mut loaded = World::load(rules, &save, on_misfit).unwrap();
        loaded.world.record_events(EventKinds::ALL);
        loaded
    }

    fn events(&mut self) -> Vec<String> {
        self.drain_events().map(|event| format!("{event:?}")).collect()
    }

    fn event_kinds(&mut self) -> Vec<&'static str> {
        self.drain_events().map(|event| event.kind().name()).collect()
    }
}

/// A mage with something of everything, 2.5 s into the game and half way between two pulses of a
/// beam at an orc.
pub fn veteran(rules: &Rules) -> (World, Entity, Entity) {
    let mut world = world(rules);
    let [mage, orc] = [("mage", 1), ("orc", 2)].map(|(name, key)| {
        let spawn = Spawn::new(rules.template(name).unwrap()).source_id(SourceId::named(name));
        world.spawn(spawn.key(HostKey(key))).unwrap()
    });
    world.act(json!({ "add_tag": "quest.key", "count": 3 }), mage);
    world.act(json!({ "damage": 100 }), mage);
    world.act(json!({ "heal": 20 }), mage);
    for effect in ["vigor", "ward", "bleed"] {
        world.apply(effect, mage, mage);
    }
    let poison = world.compile(json!({ "apply": "poison", "stacks": 2, "inputs": { "level": 3 } }));
    world.perform(&poison.on(mage).by(orc)).unwrap();
    world.begin("dash", mage, None);
    world.begin("beam", mage, Some(orc));
    world.wait("1s");
    world.apply("bleed", mage, mage);
    world.wait("1.5s");
    world.events();
    (world, mage, orc)
}

pub fn restore_of(snapshot: &EntitySnapshot, onto: Entity, target: Entity) -> Restore {
    Restore::state(snapshot, onto).target(snapshot.target_reference(), target)
}

/// A number below `bound` that depends on nothing but the arguments.
pub fn roll(seed: u64, die: u64, bound: usize) -> usize {
    (SourceId::named(&format!("{seed} {die}")).to_bits() % bound as u64) as usize
}

/// Makes one call, chosen by the seed and the state. Refusals are part of the brawl.
pub fn brawl_call(world: &mut World, seed: u64) {
    let (rules, all) = (world.rules().clone(), Vec::from_iter(world.entities()));
    if all.len() < 3 + roll(seed, 0, 3) {
        let mut spawn =
            Spawn::new(rules.templates().nth(roll(seed, 1, 2)).unwrap()).key(HostKey(seed));
        if roll(seed, 2, 2) == 0 {
            spawn = spawn.source_id(SourceId::named(&roll(seed, 3, 3).to_string()));
        }
        let _ = world.spawn(spawn);
        return;
    }
    let [one, other] = [1, 2].map(|die| all[roll(seed, die, all.len())]);
    let queued = roll(seed, 3, 3) == 0;
    let effect = ["poison", "bleed", "rage", "vigor", "slow", "curse", "ward"][roll(seed, 4, 7)];
    let action = match roll(seed, 5, 24) {
        0..=8 => json!({ "apply": effect, "stacks": 1 + roll(seed, 6, 2) }),
        9 | 10 => json!({ "damage": "random(1, 70)" }),
        11 => json!({ "revive": 40 }),
        12 => json!({ "refresh": effect }),
        13 => json!({ "remove": effect, "stacks": 1 }),
        14 => json!({ "add_tag": format!("mark.{}", roll(seed, 6, 5)) }),
        15 => json!({ "reduce_cooldown": "dash", "amount": 2 }),
        16 if roll(seed, 6, 3) == 0 => return world.despawn(one).unwrap(),
        16 | 17 => {
            let restore = restore_of(&world.snapshot(one).unwrap(), other, one);
            let _ = if queued {
                world.queue_restore(restore).map(drop)
            } else {
                world.restore(&restore).map(drop)
            };
            return;
        }
        _ => {
            let ability = rules.abilities().nth(roll(seed, 6, 3)).unwrap();
            let usage = Use::new(ability, one).on((rules.name(ability) != "dash").then_some(other));
            let _ = if queued {
                world.queue_use(&usage).map(drop)
            } else {
                world.use_ability(&usage).map(drop)
            };
            return;
        }
    };
    let action = world.compile(action).on(one).by(other);
    let _ = if queued { world.queue(action).map(drop) } else { world.perform(&action).map(drop) };
}

/// Moves time, at times by a pass long enough to leave a backlog, then makes a few calls.
pub fn brawl_turn(world: &mut World, turn: u64) {
    let span = Time::from_flicks(roll(turn, 7, 500_000_000) as i64);
    match roll(turn, 8, 4) {
        0 => world.tick(span + span + span).unwrap(),
        _ => world.advance(span).unwrap(),
    };
    (0..3).for_each(|call| brawl_call(world, turn * 3 + call));
}
