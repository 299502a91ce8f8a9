//! Calls by Bevy entity and by name, and why one can fail. They resolve when they run, so they can
//! be made before there are rules.

use std::borrow::Cow;

use bevy_ecs::prelude::*;
use massforge::{
    Action, HostKey, Input, ItemKey, NameError, Number, Point, Refusal, RulesError, SaveError, Use,
};

/// The name of something in the rules. A literal costs no allocation.
pub(crate) type Name = Cow<'static, str>;

/// The engine keeps each combatant's Bevy entity as its host key, so a save holds it too.
pub(crate) fn key_for(entity: Entity) -> HostKey {
    HostKey(entity.to_bits())
}

pub(crate) fn entity_for(key: HostKey) -> Option<Entity> {
    Entity::try_from_bits(key.0)
}

pub(crate) fn handle_in(engine: &massforge::World, entity: Entity) -> Option<massforge::Entity> {
    engine.entity_with_key(key_for(entity))
}

pub(crate) fn coordinates<V: From<[f32; 3]>>(Point { x, y, z }: Point) -> V {
    [x, y, z].map(|number| number.to_f64() as f32).into()
}

fn point(place: [f32; 3]) -> Result<Point, GameplayError> {
    let [x, y, z] =
        place.map(|it| Number::from_f64(it.into()).map_err(|_| GameplayError::BadPlace));
    Ok(Point::new(x?, y?, z?))
}

/// The numbers that a rule passes to the game, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Measures(Vec<(String, Number)>);

impl Measures {
    pub(crate) fn new<'a>(numbers: &[(Input, Number)], name: impl Fn(Input) -> &'a str) -> Self {
        Self(numbers.iter().map(|&(input, value)| (name(input).to_owned(), value)).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<Number> {
        self.0.iter().find(|(own, _)| own == name).map(|&(_, value)| value)
    }
}

/// Why a query or a call did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GameplayError {
    /// The rules are an asset that has yet to load. See [`rules_loaded`](crate::rules_loaded).
    #[error("the rules have not loaded yet")]
    NotLoaded,
    /// The entity is despawned or disabled, or has no working [`Combatant`](crate::Combatant).
    #[error("entity {0} is not a combatant")]
    NotCombatant(Entity),
    /// The rules have nothing of that name.
    #[error(transparent)]
    Name(#[from] NameError),
    /// The text of an action has mistakes.
    #[error(transparent)]
    Action(#[from] RulesError),
    /// A coordinate is not a number, or is beyond the range of a [`Number`].
    #[error("a place has a coordinate that is not a number, or is too large")]
    BadPlace,
    /// The entity has no [`Projectile`](crate::Projectile), or its payload is over.
    #[error("entity {0} carries no payload")]
    NotProjectile(Entity),
    /// This app is a client. It can only ask to use an ability on a target, or to cancel one.
    #[error(
        "only the server can do that; a client asks to use an ability, with no inputs or place"
    )]
    NotAuthority,
    /// The engine refused it.
    #[error("refused as `{0}`: {why}", why = .0.description())]
    Refused(#[from] Refusal),
}

/// Why a save was not loaded. Nothing has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The rules are an asset that has yet to load. See [`rules_loaded`](crate::rules_loaded).
    #[error("the rules have not loaded yet")]
    NoRules,
    /// The save is invalid, or does not fit the rules.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// This app is a client, whose state comes from the server.
    #[error("only the server can load or roll back")]
    NotAuthority,
    /// The scene has no `SavedGameplay` among its resources.
    #[error("the scene has no `SavedGameplay` among its resources")]
    NotInScene,
    /// The scene's own entities could not be spawned.
    #[error("the scene could not be spawned: {0}")]
    Scene(BevyError),
}

/// An effect to apply. Its name alone converts into one.
///
/// ```
#[doc = include_str!("example.txt")]
/// app.world_mut().commands().entity(orc).apply_effect(Application::new("poison").by(mage).stacks(3));
/// app.world_mut().flush();
/// assert_eq!(app.world().resource::<Gameplay>().stacks(orc, "poison")?, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Application {
    effect: Name,
    source: Option<Entity>,
    stacks: u32,
    item: Option<ItemKey>,
    place: Option<[f32; 3]>,
    inputs: Vec<(Name, Number)>,
}

impl Application {
    /// One stack, from nobody, with the default inputs.
    pub fn new(effect: impl Into<Cow<'static, str>>) -> Self {
        Self {
            effect: effect.into(),
            source: None,
            stacks: 1,
            item: None,
            place: None,
            inputs: Vec::new(),
        }
    }

    /// Who is credited. If that is no combatant by then, nobody is.
    pub fn by(mut self, source: Entity) -> Self {
        self.source = Some(source);
        self
    }

    /// How many stacks.
    pub fn stacks(mut self, stacks: u32) -> Self {
        self.stacks = stacks;
        self
    }

    /// The item that it comes from, by which [`remove_item`](crate::GameplayCommands::remove_item) ends it
    /// after any load. The key is saved and hashed, so it must not be an `Entity`.
    pub fn item(mut self, item: ItemKey) -> Self {
        self.item = Some(item);
        self
    }

    /// Where it happens, as a `Vec3` say. The areas that it asks for get it as [`place`](crate::AreaRequest::place).
    pub fn at(mut self, place: impl Into<[f32; 3]>) -> Self {
        self.place = Some(place.into());
        self
    }

    /// Passes a number to one of the effect's inputs.
    pub fn input(mut self, input: impl Into<Cow<'static, str>>, value: impl Into<Number>) -> Self {
        self.inputs.push((input.into(), value.into()));
        self
    }

    pub(crate) fn resolve(&self, engine: &massforge::World) -> Result<Action, GameplayError> {
        let rules = engine.rules();
        let source = self.source.and_then(|source| handle_in(engine, source));
        let action = Action::apply(rules.effect(&self.effect)?).count(self.stacks).by(source);
        let action = self.item.into_iter().fold(action, Action::item);
        let action = self.place.map(point).transpose()?.into_iter().fold(action, Action::at);
        self.inputs
            .iter()
            .try_fold(action, |action, (name, value)| Ok(action.input(rules.input(name)?, *value)))
    }
}

impl<N: Into<Cow<'static, str>>> From<N> for Application {
    fn from(effect: N) -> Self {
        Self::new(effect)
    }
}

/// A use of an ability. Its name alone converts into one.
///
/// ```
#[doc = include_str!("example.txt")]
/// app.world_mut().commands().entity(mage).use_ability(Usage::new("bolt").on(orc).input("rank", 2));
/// app.world_mut().flush();
/// let gameplay = app.world().resource::<Gameplay>();
/// assert_eq!(gameplay.attribute(orc, "health")?, 40.into());
/// assert!(!gameplay.cooldown(mage, "bolt")?.is_over());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Usage {
    ability: Name,
    target: Option<Entity>,
    place: Option<[f32; 3]>,
    inputs: Vec<(Name, Number)>,
}

impl Usage {
    /// A use with no target and the default inputs.
    pub fn new(ability: impl Into<Cow<'static, str>>) -> Self {
        Self { ability: ability.into(), target: None, place: None, inputs: Vec::new() }
    }

    /// The target. If that is no combatant by then, the use is refused.
    pub fn on(mut self, target: Entity) -> Self {
        self.target = Some(target);
        self
    }

    /// Where it happens, as a `Vec3` say. The areas that it asks for get it as [`place`](crate::AreaRequest::place).
    pub fn at(mut self, place: impl Into<[f32; 3]>) -> Self {
        self.place = Some(place.into());
        self
    }

    /// Passes a number to one of the ability's inputs.
    pub fn input(mut self, input: impl Into<Cow<'static, str>>, value: impl Into<Number>) -> Self {
        self.inputs.push((input.into(), value.into()));
        self
    }

    /// All that a client may say of a use.
    #[cfg(feature = "replicon")]
    pub(crate) fn as_request(&self) -> Result<(&str, Option<Entity>), GameplayError> {
        let is_bare = self.inputs.is_empty() && self.place.is_none();
        is_bare.then_some((&*self.ability, self.target)).ok_or(GameplayError::NotAuthority)
    }

    pub(crate) fn resolve(
        &self,
        engine: &massforge::World,
        caster: massforge::Entity,
        handle: impl Fn(Entity) -> Option<massforge::Entity>,
    ) -> Result<Use, GameplayError> {
        let rules = engine.rules();
        let usage = Use::new(rules.ability(&self.ability)?, caster);
        let usage = self.place.map(point).transpose()?.into_iter().fold(usage, Use::at);
        let target = self.target.map(|target| handle(target).ok_or(Refusal::BadTarget));
        self.inputs.iter().try_fold(usage.on(target.transpose()?), |usage, (name, value)| {
            Ok(usage.input(rules.input(name)?, *value))
        })
    }
}

impl<N: Into<Cow<'static, str>>> From<N> for Usage {
    fn from(ability: N) -> Self {
        Self::new(ability)
    }
}

/// Any action, written as the rules write theirs: `{ advance_clock = "turns" }`. Its text alone
/// converts into one. A literal is compiled only once.
///
/// ```
#[doc = include_str!("example.txt")]
/// app.world_mut().commands().entity(orc).act(ActionText::new("{ damage = 'source.health / 4' }").by(mage));
/// app.world_mut().flush();
/// assert_eq!(app.world().resource::<Gameplay>().attribute(orc, "health")?, 75.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ActionText {
    pub(crate) text: Cow<'static, str>,
    pub(crate) source: Option<Entity>,
}

impl ActionText {
    /// The action, from nobody.
    pub fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: text.into(), source: None }
    }

    /// Who is credited. If that is no combatant by then, nobody is.
    pub fn by(mut self, source: Entity) -> Self {
        self.source = Some(source);
        self
    }
}

impl<T: Into<Cow<'static, str>>> From<T> for ActionText {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

/// Where a [`Projectile`](crate::Projectile) lands. The entity that it hits converts into one.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Delivery {
    pub(crate) target: Option<Entity>,
    place: Option<[f32; 3]>,
}

impl Delivery {
    /// On nobody, at the place that it was launched with.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whom it hits. If that is no combatant by then, it hits nobody, and its areas still happen.
    pub fn on(mut self, target: Entity) -> Self {
        self.target = Some(target);
        self
    }

    /// Where it happens, as a `Vec3` say. The areas that it asks for get it as [`place`](crate::AreaRequest::place).
    pub fn at(mut self, place: impl Into<[f32; 3]>) -> Self {
        self.place = Some(place.into());
        self
    }

    pub(crate) fn point(self) -> Result<Option<Point>, GameplayError> {
        self.place.map(point).transpose()
    }
}

impl From<Entity> for Delivery {
    fn from(target: Entity) -> Self {
        Self::new().on(target)
    }
}

/// Several calls as one operation: bounds, thresholds and death are settled once, after the last.
///
/// ```
#[doc = include_str!("example.txt")]
/// let swap = Together::new().act("{ damage = 150 }").act("{ set = 'health', amount = 5 }");
/// app.world_mut().commands().entity(orc).together(swap);
/// app.world_mut().flush();
/// assert!(app.world().resource::<Gameplay>().is_alive(orc));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Together(pub(crate) Vec<Part>);

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Apply(Application),
    RemoveItem(ItemKey),
    Act(ActionText),
}

impl Together {
    /// No call yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Then applies an effect.
    pub fn apply_effect(self, effect: impl Into<Application>) -> Self {
        self.then(Part::Apply(effect.into()))
    }

    /// Then removes all that an item applied.
    pub fn remove_item(self, item: ItemKey) -> Self {
        self.then(Part::RemoveItem(item))
    }

    /// Then performs any action that the rules can write.
    pub fn act(self, action: impl Into<ActionText>) -> Self {
        self.then(Part::Act(action.into()))
    }

    fn then(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }
}
