//! The resource that holds the engine, and what systems can ask of it.

use std::borrow::Cow;
use std::collections::HashMap;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_ecs::system::SystemIdMarker;
use bevy_ecs::world::CommandQueue;
use massforge::{
    AbilityStatus, Action, Buff, Countdown, Number, Presented, Recorder, RecordingError, Rules,
    Ticket, Use,
};

use crate::calls::{
    ActionText, Application, GameplayError, LoadError, Usage, entity_for, handle_in,
};

/// The game's gameplay state, by Bevy entity and by name.
///
/// As `Res<Gameplay>` it answers queries. As `ResMut<Gameplay>` it also queues requests for the next
/// step.
///
/// ```
#[doc = include_str!("example.txt")]
/// let mut gameplay = app.world_mut().resource_mut::<Gameplay>();
/// gameplay.can_use(mage, Usage::new("bolt").on(orc))?;
/// gameplay.queue_use(mage, Usage::new("bolt").on(orc))?;
/// app.update();
/// assert_eq!(app.world().resource::<Gameplay>().attribute(orc, "health")?, 70.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Debug)]
pub struct Gameplay {
    pub(crate) engine: Box<massforge::World>,
    /// On a client, what queries are answered from, while the engine above stands still.
    #[cfg(feature = "replicon")]
    pub(crate) remote: Option<Box<crate::remote::Remote>>,
    /// The server's events that have yet to be published.
    pub(crate) received: Vec<massforge::Event>,
    /// The commands that came before the first rules did. `None` once there are rules.
    pub(crate) waiting: Option<CommandQueue>,
    /// The combatants that have yet to get a counterpart: their turn is coming, or the rules lack a name.
    pub(crate) unpaired: EntityHashSet,
    /// False while entities are being brought back for a state that is about to replace the engine's.
    pub(crate) is_pairing: bool,
    /// The entity whose `Combatant` is being inserted for a counterpart that it has already.
    pub(crate) adopting: Option<Entity>,
    /// The sources of the payloads that came in a save, whose keys there are those of another run.
    pub(crate) loaded_sources: HashMap<massforge::Entity, Option<Entity>>,
    /// The literal actions that have been compiled for the engine's present rules and state.
    pub(crate) compiled: HashMap<&'static str, Action>,
}

/// An engine to stand in where there are no rules to run.
pub(crate) fn empty_engine(seed: u64) -> Box<massforge::World> {
    let rules = Rules::from_toml("").expect("empty rules are valid");
    Box::new(massforge::World::new(&rules, seed))
}

impl Gameplay {
    pub(crate) fn without_rules(seed: u64) -> Self {
        let waiting = Some(CommandQueue::default());
        Self {
            engine: empty_engine(seed),
            #[cfg(feature = "replicon")]
            remote: None,
            received: Vec::new(),
            waiting,
            unpaired: EntityHashSet::new(),
            is_pairing: true,
            adopting: None,
            loaded_sources: HashMap::new(),
            compiled: HashMap::new(),
        }
    }

    /// Each handle that has a Bevy entity, with that entity.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (massforge::Entity, Entity)> {
        self.engine().entities().filter_map(|handle| Some((handle, self.entity(handle)?)))
    }

    pub(crate) fn check_replaceable(&self) -> Result<(), LoadError> {
        self.check_authority().map_err(|_| LoadError::NotAuthority)?;
        if self.waiting.is_some() { Err(LoadError::NoRules) } else { Ok(()) }
    }

    pub(crate) fn check_authority(&self) -> Result<(), GameplayError> {
        if self.is_authority() { Ok(()) } else { Err(GameplayError::NotAuthority) }
    }

    pub(crate) fn resolve(&self, caster: Entity, usage: &Usage) -> Result<Use, GameplayError> {
        usage.resolve(self.engine(), self.handle(caster)?, |target| self.handle(target).ok())
    }

    /// Whether gameplay is decided here. It is, unless this app is a client that is connected to a server.
    #[inline]
    pub fn is_authority(&self) -> bool {
        std::ptr::eq(self.engine(), &*self.engine)
    }

    /// The engine, for its other queries. To change it, use
    /// [`with_engine`](crate::GameplayWorld::with_engine).
    #[inline]
    pub fn engine(&self) -> &massforge::World {
        #[cfg(feature = "replicon")]
        if let Some(remote) = &self.remote {
            return remote.replica.world();
        }
        &self.engine
    }

    /// The rules that are running. Until an asset has loaded they are empty.
    pub fn rules(&self) -> &Rules {
        self.engine().rules()
    }

    /// The engine's handle for a combatant.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules have not loaded.
    pub fn handle(&self, entity: Entity) -> Result<massforge::Entity, GameplayError> {
        #[cfg(feature = "replicon")]
        if let Some(remote) = &self.remote {
            return remote.handles.get(&entity).copied().ok_or(GameplayError::NotCombatant(entity));
        }
        handle_in(&self.engine, entity).ok_or(match self.waiting {
            Some(_) => GameplayError::NotLoaded,
            None => GameplayError::NotCombatant(entity),
        })
    }

    /// The Bevy entity behind one of the engine's handles.
    #[inline]
    pub fn entity(&self, handle: massforge::Entity) -> Option<Entity> {
        #[cfg(feature = "replicon")]
        if let Some(remote) = &self.remote {
            return remote.entities.get(&handle).copied();
        }
        match self.loaded_sources.get(&handle) {
            Some(&source) if !self.engine.exists(handle) => source,
            _ => self.engine.key_of(handle).and_then(entity_for),
        }
    }

    /// Whether the keys that events bring are all Bevy entities of this app.
    #[inline]
    pub(crate) fn trusts_keys(&self) -> bool {
        self.is_authority() && self.loaded_sources.is_empty()
    }

    /// Whether the entity is a combatant that is not dead.
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.handle(entity).is_ok_and(|handle| self.engine().is_alive(handle))
    }

    /// Whether the entity is a combatant with the tag, or with one under it.
    pub fn has_tag(&self, entity: Entity, tag: &str) -> bool {
        let known = self.handle(entity).ok().zip(self.engine().find_name(tag));
        known.is_some_and(|(handle, tag)| self.engine().has_tag(handle, tag))
    }

    /// An attribute's current value.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the name.
    pub fn attribute(&self, entity: Entity, attribute: &str) -> Result<Number, GameplayError> {
        let value =
            self.engine().attribute(self.handle(entity)?, self.rules().attribute(attribute)?);
        value.ok_or(GameplayError::NotCombatant(entity))
    }

    /// The stacks of an effect on the entity, over all its instances.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the name.
    pub fn stacks(&self, entity: Entity, effect: &str) -> Result<u32, GameplayError> {
        Ok(self.engine().stacks(self.handle(entity)?, self.rules().effect(effect)?))
    }

    /// An ability's own cooldown.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the name.
    pub fn cooldown(&self, entity: Entity, ability: &str) -> Result<Countdown, GameplayError> {
        Ok(self.engine().cooldown(self.handle(entity)?, self.rules().ability(ability)?))
    }

    /// Each of the entity's abilities, with its wait, its costs and all that blocks it.
    ///
    /// # Errors
    /// If the entity or the target is no combatant.
    pub fn action_bar(
        &self,
        entity: Entity,
        target: Option<Entity>,
    ) -> Result<impl Iterator<Item = AbilityStatus>, GameplayError> {
        let target = target.map(|target| self.handle(target)).transpose()?;
        Ok(self.engine().action_bar(self.handle(entity)?, target))
    }

    /// The entity's lasting effects, oldest first: all of them, or those with a label or one under it.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the label.
    pub fn buff_bar(
        &self,
        entity: Entity,
        label: Option<&str>,
    ) -> Result<impl Iterator<Item = Buff<'_>> + use<'_>, GameplayError> {
        let handle = self.handle(entity)?;
        Ok(self.engine().buff_bar(handle, label.map(|name| self.rules().label(name)).transpose()?))
    }

    /// One of the `vars` of the entity's newest instance of an effect, if it has such an instance and var.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the effect.
    pub fn var(
        &self,
        entity: Entity,
        effect: &str,
        var: &str,
    ) -> Result<Option<Number>, GameplayError> {
        let (handle, effect) = (self.handle(entity)?, self.rules().effect(effect)?);
        let newest = self.engine().effects(handle).filter(|status| status.effect == effect).last();
        let mut vars = newest.into_iter().flat_map(|it| self.engine().vars(handle, it.instance));
        Ok(vars.find(|&(name, _)| name == var).map(|(_, value)| value))
    }

    /// How fast one of the entity's own clocks runs now.
    ///
    /// # Errors
    /// If the entity is no combatant, or the rules lack the name.
    pub fn clock_rate(&self, entity: Entity, clock: &str) -> Result<Number, GameplayError> {
        let rate = self.engine().clock_rate(self.handle(entity)?, self.rules().clock(clock)?);
        rate.ok_or(GameplayError::NotCombatant(entity))
    }

    /// Who summoned the entity, for as long as both are combatants.
    pub fn summoner(&self, entity: Entity) -> Option<Entity> {
        self.entity(self.engine().summoner(self.handle(entity).ok()?)?)
    }

    /// The entity's living summons, oldest first.
    pub fn summons(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let summons =
            self.handle(entity).into_iter().flat_map(|handle| self.engine().summons(handle));
        summons.filter_map(|summon| self.entity(summon))
    }

    /// The `text` of an attribute, effect, ability or template, if it has any, as it reads now for an
    /// owner and an optional target. Its `meta` is in [`Rules::meta`].
    ///
    /// # Errors
    /// If the owner or the target is no combatant.
    pub fn tooltip(
        &self,
        definition: impl Presented,
        owner: Entity,
        target: Option<Entity>,
    ) -> Result<Option<String>, GameplayError> {
        let target = target.map(|target| self.handle(target)).transpose()?;
        Ok(self.engine().tooltip(definition, Some(self.handle(owner)?), target))
    }

    /// Whether a use would be accepted now. It changes nothing.
    ///
    /// # Errors
    /// The reason why it would not.
    pub fn can_use(&self, caster: Entity, usage: impl Into<Usage>) -> Result<(), GameplayError> {
        Ok(self.engine().can_use(&self.resolve(caster, &usage.into())?)?)
    }

    /// Queues a use for the next step. [`World::ticket`](massforge::World::ticket) tells how it went.
    ///
    /// # Errors
    /// If the caster or the target is no combatant, the rules lack a name, or the queue is full.
    pub fn queue_use(
        &mut self,
        caster: Entity,
        usage: impl Into<Usage>,
    ) -> Result<Ticket, GameplayError> {
        self.check_authority()?;
        let usage = self.resolve(caster, &usage.into())?;
        Ok(self.engine.queue_use(&usage)?)
    }

    /// Queues an effect for the next step.
    ///
    /// # Errors
    /// If the target is no combatant, the rules lack a name, or the queue is full.
    pub fn queue_effect(
        &mut self,
        target: Entity,
        effect: impl Into<Application>,
    ) -> Result<Ticket, GameplayError> {
        self.handle(target)?;
        let action = effect.into().resolve(&self.engine)?;
        self.queue(target, action)
    }

    /// Compiles an action from its text, for [`queue`](Self::queue).
    ///
    /// # Errors
    /// If the text has mistakes, or the rules have not loaded.
    pub fn compile(&mut self, action: impl Into<ActionText>) -> Result<Action, GameplayError> {
        let ActionText { text, source } = action.into();
        if self.waiting.is_some() {
            return Err(GameplayError::NotLoaded);
        }
        let action = match self.compiled.get(&*text) {
            Some(known) => known.clone(),
            None => self.engine.parse_action(&text)?,
        };
        // A program has only so many literals, but can make other texts without end.
        if let Cow::Borrowed(literal) = text {
            self.compiled.entry(literal).or_insert_with(|| action.clone());
        }
        Ok(action.by(source.and_then(|source| self.handle(source).ok())))
    }

    /// Queues any action on the target for the next step.
    ///
    /// # Errors
    /// If the target is no combatant, the action does not suit the rules, or the queue is full.
    pub fn queue(&mut self, target: Entity, action: Action) -> Result<Ticket, GameplayError> {
        self.check_authority()?;
        let action = action.on(self.handle(target)?);
        Ok(self.engine.queue(action)?)
    }

    /// Records from now on all that the game does and its areas answer, for `massforge replay`.
    ///
    /// # Errors
    /// As [`World::start_recording`](massforge::World::start_recording).
    pub fn start_recording(&mut self, recorder: Recorder) -> Result<(), RecordingError> {
        self.engine.start_recording(recorder)
    }

    /// Completes the recording, and returns its file, or nothing if it went to a writer.
    ///
    /// # Errors
    /// As [`World::stop_recording`](massforge::World::stop_recording).
    pub fn stop_recording(&mut self) -> Result<Vec<u8>, RecordingError> {
        self.engine.stop_recording()
    }
}

/// A run condition: whether there are rules yet. It stays true once it is.
pub fn rules_loaded(gameplay: Res<Gameplay>) -> bool {
    gameplay.waiting.is_none()
}

/// A command that, if there are no rules yet, waits for them behind the others that do.
pub(crate) fn when_loaded(
    call: impl FnOnce(&mut World) + Send + 'static,
) -> impl Command<Out = ()> {
    move |world: &mut World| match world.get_resource_mut::<Gameplay>().map(Mut::into_inner) {
        Some(Gameplay { waiting: Some(waiting), .. }) => waiting.push(call),
        Some(_) => call(world),
        None => log::error!("a combatant or a gameplay command needs the `MassforgePlugin`"),
    }
}

/// Whether the entity exists, is enabled, and is not one that Bevy keeps for itself.
pub(crate) fn can_play(world: &World, entity: Entity) -> bool {
    let Ok(entity) = world.get_entity(entity) else { return false };
    let mut disabling = world.resource::<DefaultQueryFilters>().disabling_ids();
    !(disabling.any(|id| entity.contains_id(id))
        || entity.contains::<IsResource>()
        || entity.contains::<Observer>()
        || entity.contains::<SystemIdMarker>())
}
