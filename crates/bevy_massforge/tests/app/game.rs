//! A headless game on a clock that the tests turn by hand.

use std::time::Duration;

use bevy_app::{App, Last};
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};

pub const RULES: &str = include_str!("rules.toml");
const FRAMES_PER_SECOND: u32 = 10;

#[derive(Component, Default, Debug, PartialEq)]
pub struct Health(pub i64);

impl From<Number> for Health {
    fn from(value: Number) -> Self {
        Self(value.to_int())
    }
}

/// Every message of one type so far.
#[derive(Resource)]
struct Read<M: Message>(Vec<M>);

pub struct Game(pub App);

pub fn rules(text: &str) -> Rules {
    Rules::from_toml(text).unwrap()
}

pub fn plugin() -> MassforgePlugin {
    MassforgePlugin::new(rules(RULES))
}

impl Game {
    pub fn new() -> Self {
        Self::with(App::new(), plugin())
    }

    pub fn with(mut app: App, plugin: MassforgePlugin) -> Self {
        let frame = Duration::from_secs(1) / FRAMES_PER_SECOND;
        app.add_plugins((TimePlugin, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(frame))
            .mirror_attribute::<Health>("health");
        let mut game = Self(app);
        game.keep::<GameplayEvent>();
        // Bevy's first frame has no length.
        game.0.update();
        game
    }

    pub fn keep<M: Message + Clone>(&mut self) {
        let keep = |mut messages: MessageReader<M>, mut read: ResMut<Read<M>>| {
            read.0.extend(messages.read().cloned());
        };
        self.0.insert_resource(Read::<M>(Vec::new())).add_systems(Last, keep);
    }

    pub fn kept<M: Message>(&self) -> &[M] {
        &self.0.world().resource::<Read<M>>().0
    }

    pub fn kinds(&self) -> Vec<EventKind> {
        self.kept::<GameplayEvent>().iter().map(|told| told.event.kind()).collect()
    }

    pub fn world(&mut self) -> &mut World {
        self.0.world_mut()
    }

    pub fn gameplay(&self) -> &Gameplay {
        self.0.world().resource()
    }

    pub fn spawn(&mut self, template: &'static str) -> Entity {
        self.world().spawn((Combatant::new(template), Health::default())).id()
    }

    /// Queues commands on an entity, and applies them.
    pub fn order(&mut self, entity: Entity, give: impl FnOnce(&mut EntityCommands)) {
        give(&mut self.world().commands().entity(entity));
        self.world().flush();
    }

    pub fn apply(&mut self, entity: Entity, effect: impl Into<Application>) {
        self.order(entity, |entity| _ = entity.apply_effect(effect));
    }

    pub fn cast(&mut self, entity: Entity, usage: impl Into<Usage>) {
        self.order(entity, |entity| _ = entity.use_ability(usage));
    }

    pub fn hit(&mut self, entity: Entity, amount: i32) {
        self.order(entity, |entity| _ = entity.perform(move |_| Ok(Action::damage(amount))));
    }

    pub fn play(&mut self, seconds: u32) {
        (0..seconds * FRAMES_PER_SECOND).for_each(|_| self.0.update());
    }

    pub fn exists(&self, entity: Entity) -> bool {
        self.0.world().get_entity(entity).is_ok()
    }

    /// The engine's value, which the mirror must agree with.
    #[track_caller]
    pub fn health(&self, entity: Entity) -> i64 {
        let health = self.gameplay().attribute(entity, "health").unwrap().to_int();
        assert_eq!(self.0.world().get(entity), Some(&Health(health)));
        health
    }
}
