//! A world that tests can drive by name.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use massforge::{
    AbilityId, Action, AttributeId, EffectId, Entity, Event, EventKind, EventKinds, Lifecycle,
    Loaded, Number, OnMisfit, Outcome, Rules, Time, Use, World, WorldSave,
};

const COMMON: &str = "
    attributes.health = { default = 100, lethal = true }
    templates.unit = {}
";

pub fn time(text: &str) -> Time {
    text.parse().unwrap()
}

pub fn number(text: &str) -> Number {
    text.parse().unwrap()
}

pub struct Game(pub World);

impl Game {
    /// The rules, with a lethal `health` of 100 and an empty template `unit` added.
    pub fn new(rules: &str) -> Self {
        Self::bare(&format!("{COMMON}{rules}"))
    }

    pub fn bare(rules: &str) -> Self {
        let rules = Rules::from_toml(rules).unwrap_or_else(|error| panic!("{error}"));
        Self(World::new(&rules, 1))
    }

    pub fn attr(&self, name: &str) -> AttributeId {
        self.rules().attribute(name).unwrap()
    }

    pub fn effect(&self, name: &str) -> EffectId {
        self.rules().effect(name).unwrap()
    }

    pub fn ability(&self, name: &str) -> AbilityId {
        self.rules().ability(name).unwrap()
    }

    pub fn make(&mut self, template: &str) -> Entity {
        let template = self.rules().template(template).unwrap();
        self.spawn(template).unwrap()
    }

    pub fn crowd(&mut self, template: &str, count: usize) -> Vec<Entity> {
        let template = self.rules().template(template).unwrap();
        self.spawn_batch(template, count).unwrap()
    }

    pub fn units<const N: usize>(&mut self) -> [Entity; N] {
        std::array::from_fn(|_| self.make("unit"))
    }

    pub fn act(&mut self, action: Action) -> Outcome {
        self.perform(&action).unwrap()
    }

    /// An action as the rules write it.
    pub fn parse(&mut self, text: &str) -> Action {
        self.parse_action(text).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The world that its save gives, through bytes and then JSON. It must have the same hash.
    pub fn reopened(&self) -> Loaded {
        let save = WorldSave::from_bytes(&self.save().unwrap().to_bytes()).unwrap();
        let save = WorldSave::from_bytes(save.to_json().unwrap().as_bytes()).unwrap();
        let loaded = World::load(self.rules(), &save, OnMisfit::Refuse).unwrap();
        assert_eq!(loaded.world.state_hash(), self.state_hash());
        loaded
    }

    pub fn apply(&mut self, effect: &str, on: Entity) -> Outcome {
        self.act(Action::apply(self.effect(effect)).on(on))
    }

    pub fn begin(&mut self, ability: &str, by: Entity, on: impl Into<Option<Entity>>) -> Lifecycle {
        let usage = Use::new(self.ability(ability), by).on(on);
        self.use_ability(&usage).unwrap()
    }

    pub fn wait(&mut self, span: &str) {
        self.advance(time(span)).unwrap();
    }

    pub fn step(&mut self, span: &str) {
        self.tick(time(span)).unwrap();
    }

    pub fn value(&self, entity: Entity, attribute: &str) -> Number {
        self.attribute(entity, self.attr(attribute)).unwrap()
    }

    pub fn health(&self, entity: Entity) -> i64 {
        self.value(entity, "health").to_int()
    }

    pub fn events(&mut self) -> Vec<Event> {
        self.drain_events().collect()
    }

    pub fn kinds(&mut self) -> Vec<EventKind> {
        self.drain_events().map(|event| event.kind()).collect()
    }

    /// Installs a listener that only keeps what it hears.
    pub fn overhear(&mut self, kinds: impl Into<EventKinds>) -> Shared<Event> {
        let heard = Shared::default();
        let sink = heard.clone();
        self.set_listener(kinds, move |_, event| sink.push(event.clone()));
        heard
    }
}

impl Deref for Game {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

/// A list that a callback fills and a test reads.
pub struct Shared<T>(Arc<Mutex<Vec<T>>>);

impl<T> Shared<T> {
    pub fn push(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Whether every callback that held it has been dropped.
    pub fn is_released(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
