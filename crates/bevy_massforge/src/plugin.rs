//! Setting the plugin up, and the step that moves the engine's clock.

use std::borrow::Cow;

use bevy_app::{App, Last, Plugin, Update};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Time, Virtual};
use massforge::{EventKinds, Number, OnMisfit, Rules};

use crate::areas::{self, AreaRequest};
use crate::combatant::{self, WatchedDisabling};
use crate::cues::GameplayCue;
use crate::events::{Damaged, Died, GameplayEvent, Healed, RulesLoaded, RulesRejected, Summoned};
use crate::gameplay::{Gameplay, rules_loaded};
use crate::herald::{self, Herald};
use crate::mirror::{self, Mirrors};
use crate::projectiles::{Carriers, Launched};
use crate::publish::{self, Outbox};
use crate::rollback::{self, References};
use crate::world::GameplayWorld;

/// Runs a massforge world on Bevy's virtual clock. It needs Bevy's `TimePlugin`.
///
/// ```
/// use bevy_app::{App, FixedUpdate};
/// use bevy_massforge::prelude::*;
///
/// let plugin = MassforgePlugin::new(Rules::from_toml("templates.orc = {}")?)
///     .with_seed(7)
///     .in_schedule(FixedUpdate)
///     .with_events(EventKind::Damaged | EventKind::Died);
/// App::new().add_plugins((bevy_time::TimePlugin, plugin)).update();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct MassforgePlugin {
    rules: Origin,
    seed: u64,
    schedule: InternedScheduleLabel,
    events: EventKinds,
    typed: EventKinds,
    spread: usize,
}

#[derive(Clone, Debug)]
enum Origin {
    Given(Rules),
    #[cfg(feature = "asset")]
    Asset {
        path: bevy_asset::AssetPath<'static>,
        retunes: bool,
    },
}

/// The plugin's systems, to order a game's own against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GameplaySystems {
    /// In `PreUpdate`: puts a loaded or edited rules asset to work.
    LoadRules,
    /// In the plugin's schedule: runs queued requests, moves time on, and publishes what happened.
    Step,
    /// After [`Step`](Self::Step): copies regenerating attributes into their components.
    Mirror,
    /// After [`Mirror`](Self::Mirror), for the game's own message readers. They find the components
    /// of every entity that a message is about, even one that the engine has despawned.
    Read,
    /// In `Last`: despawns the entities whose last messages [`Read`](Self::Read) has seen.
    Despawn,
}

impl MassforgePlugin {
    /// Starts with these rules.
    pub fn new(rules: Rules) -> Self {
        Self::with_origin(Origin::Given(rules))
    }

    /// Loads the rules as an asset, and again whenever they or their includes change. Add it after
    /// Bevy's `AssetPlugin`.
    ///
    /// Combatants and their commands wait, in order, until the rules are there.
    #[cfg(feature = "asset")]
    pub fn from_asset(path: impl Into<bevy_asset::AssetPath<'static>>) -> Self {
        Self::with_origin(Origin::Asset { path: path.into(), retunes: true })
    }

    /// Has an edited asset leave the combatants that exist with the defaults, template values,
    /// abilities and effects that they started with. Otherwise it [retunes](GameplayWorld::retune) them.
    #[cfg(feature = "asset")]
    pub fn without_retuning(mut self) -> Self {
        if let Origin::Asset { retunes, .. } = &mut self.rules {
            *retunes = false;
        }
        self
    }

    fn with_origin(rules: Origin) -> Self {
        let (events, typed) = (herald::usual_kinds(), EventKinds::NONE);
        Self { rules, seed: 0, schedule: Update.intern(), events, typed, spread: 1 }
    }

    /// The seed of all the engine's randomness. The default is 0.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The schedule to step in, such as `FixedUpdate`. The default is `Update`.
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// The kinds of event to publish. The others cost nothing, unless their [own event](crate::observed)
    /// is observed. The default is all but the most frequent: `Pulse`, `Spawned`, `AttributeChanged`
    /// and `TagChanged`.
    pub fn with_events(mut self, kinds: impl Into<EventKinds>) -> Self {
        self.events = kinds.into();
        self
    }

    /// Publishes these kinds only as [`Damaged`], [`Healed`] and [`Died`], with no [`GameplayEvent`]
    /// beside each. For a crowd's hits that is far less to write.
    pub fn with_typed_events(mut self, kinds: impl Into<EventKinds>) -> Self {
        self.typed = kinds.into();
        self
    }

    /// Reads each mirror that can regenerate only once in this many steps, a share of them in each.
    /// Every other change still shows at once. The default is 1, which costs a read of each in every step.
    pub fn spread_regeneration(mut self, steps: usize) -> Self {
        self.spread = steps.max(1);
        self
    }

    #[cfg(feature = "ggrs")]
    pub(crate) fn steps_in(&self, schedule: impl ScheduleLabel) -> bool {
        self.schedule == schedule.intern()
    }
}

impl Plugin for MassforgePlugin {
    fn build(&self, app: &mut App) {
        use GameplaySystems::{Despawn, Mirror, Read, Step};
        let gameplay = Gameplay::without_rules(self.seed);
        app.insert_resource(Herald::new(
            self.events.without(self.typed),
            self.typed,
            gameplay.rules(),
        ))
        .insert_resource(gameplay)
        .init_resource::<Carriers>()
        .init_resource::<Outbox>()
        .init_resource::<References>()
        .init_resource::<Mirrors>()
        .insert_resource(mirror::Round::of(self.spread))
        .init_resource::<WatchedDisabling>()
        .add_message::<GameplayEvent>()
        .add_message::<GameplayCue>()
        .add_message::<Damaged>()
        .add_message::<Healed>()
        .add_message::<Died>()
        .add_message::<Summoned>()
        .add_message::<Launched>()
        .add_message::<RulesLoaded>()
        .add_message::<RulesRejected>()
        .add_observer(combatant::adopt_summon)
        .configure_sets(self.schedule, (Step, Mirror, Read, Despawn).chain())
        .add_systems(self.schedule, step.run_if(rules_loaded).run_if(is_authority).in_set(Step))
        .add_systems(
            self.schedule,
            (mirror::follow_regeneration, combatant::announce_doomed).chain().in_set(Mirror),
        )
        .add_systems(Last, combatant::despawn_announced.in_set(Despawn));
        #[cfg(feature = "reflect")]
        app.register_type::<combatant::Combatant>()
            .register_type::<crate::projectiles::Projectile>()
            .register_type::<crate::scene::SavedGameplay>();
        match &self.rules {
            Origin::Given(rules) => {
                let set = app.world_mut().set_rules(rules, OnMisfit::Refuse);
                set.expect("an empty world takes any rules");
            }
            #[cfg(feature = "asset")]
            Origin::Asset { path, retunes } => {
                crate::asset::watch(app, path.clone(), *retunes);
                let adopt = crate::asset::adopt.in_set(GameplaySystems::LoadRules);
                app.add_systems(bevy_app::PreUpdate, adopt);
            }
        }
    }
}

fn is_authority(gameplay: Res<Gameplay>) -> bool {
    gameplay.is_authority()
}

/// `Time` is the virtual clock, or in a fixed schedule the fixed one, which follows it.
fn step(world: &mut World) {
    let delta = world.resource::<Time>().delta();
    // A frame in which the game pauses still has the time that it began with.
    if delta.is_zero() && world.get_resource::<Time<Virtual>>().is_some_and(Time::is_paused) {
        return;
    }
    for summon in std::mem::take(&mut world.resource_mut::<Outbox>().unplaced) {
        if let Ok(summon) = world.resource::<Gameplay>().handle(summon) {
            world
                .with_engine(|engine| engine.refresh_auras(summon))
                .expect("the handle was just looked up");
        }
    }
    let progress = massforge::Time::try_from(delta)
        .and_then(|delta| world.with_engine(|engine| engine.advance(delta)));
    match progress {
        Ok(progress) if progress.out_of_budget => {
            log::warn!("gameplay reached `advance_budget`, and is {} behind", progress.banked);
        }
        Ok(_) => {}
        Err(error) => log::error!("gameplay time stands still: {error}"),
    }
}

/// Set-up calls on [`App`]. Each panics unless the [`MassforgePlugin`] was added first.
///
/// ```
#[doc = include_str!("example.txt")]
/// #[derive(Component, Default, Debug, PartialEq)]
/// struct Health(i64);
///
/// impl From<Number> for Health {
///     fn from(value: Number) -> Self {
///         Self(value.to_int())
///     }
/// }
///
/// app.mirror_attribute::<Health>("health")
///     .add_area("room", |_: In<AreaRequest>, all: Query<Entity, With<Health>>| Vec::from_iter(all));
/// app.world_mut().commands().entity(orc).insert(Health::default()).act("{ damage = 10, on = 'area:room' }");
/// app.world_mut().flush();
/// assert_eq!(app.world().get(orc), Some(&Health(90)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait GameplayApp: crate::sealed::Sealed {
    /// Keeps `C` equal to an attribute's current value, on each combatant that has a `C`.
    ///
    /// It is written only when it would differ, so `Changed<C>` means what it says. Writing to it
    /// does not change the attribute.
    fn mirror_attribute<C>(&mut self, attribute: impl Into<Cow<'static, str>>) -> &mut Self
    where
        C: Component<Mutability = Mutable> + From<Number> + PartialEq;

    /// Answers `on = "area:NAME"`, or an aura's `area`, with a read-only system, which runs at the moment of the action.
    ///
    /// The action visits the members in the order given, and skips those that are no combatants.
    ///
    /// # Panics
    /// If the system reads [`Gameplay`], which is in the middle of that action.
    fn add_area<S, M>(&mut self, area: impl Into<Cow<'static, str>>, members: S) -> &mut Self
    where
        S: IntoSystem<In<AreaRequest>, Vec<Entity>, M, System: ReadOnlySystem>;

    /// Keeps the `#[entities]` fields of a component pointing at the combatants that
    /// [`roll_back_gameplay`](GameplayWorld::roll_back_gameplay) respawns.
    fn map_on_rollback<C: Component<Mutability = Mutable>>(&mut self) -> &mut Self;
}

impl GameplayApp for App {
    fn mirror_attribute<C>(&mut self, attribute: impl Into<Cow<'static, str>>) -> &mut Self
    where
        C: Component<Mutability = Mutable> + From<Number> + PartialEq,
    {
        let world = plugged_world(self);
        mirror::add::<C>(world, attribute.into());
        publish::connect(world);
        mirror::start_all(world);
        self
    }

    fn add_area<S, M>(&mut self, area: impl Into<Cow<'static, str>>, members: S) -> &mut Self
    where
        S: IntoSystem<In<AreaRequest>, Vec<Entity>, M, System: ReadOnlySystem>,
    {
        areas::add(plugged_world(self), area.into(), Box::new(IntoSystem::into_system(members)));
        self
    }

    fn map_on_rollback<C: Component<Mutability = Mutable>>(&mut self) -> &mut Self {
        rollback::map_component::<C>(plugged_world(self));
        self
    }
}

#[track_caller]
fn plugged_world(app: &mut App) -> &mut World {
    assert!(app.world().contains_resource::<Gameplay>(), "add the `MassforgePlugin` first");
    app.world_mut()
}
