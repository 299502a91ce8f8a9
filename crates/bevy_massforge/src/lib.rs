//! [massforge] in Bevy: attributes, effects, abilities and saves for crowds of entities.
//!
//! Add the [`MassforgePlugin`], give entities a [`Combatant`], act through [`GameplayCommands`],
//! and read the [`Gameplay`] resource. The guide is `docs/bevy.md` in the repository.
//!
//! ```
//! use bevy_app::{App, Startup};
//! use bevy_ecs::prelude::*;
//! use bevy_massforge::prelude::*;
//!
//! let rules = Rules::from_toml(r#"
//!     attributes.health = { default = 100, lethal = true }
//!     effects.poison = { duration = "6s", period = "2s", on_pulse = [{ damage = 10 }] }
//!     templates.orc = {}
//! "#)?;
//! App::new()
//!     .add_plugins((bevy_time::TimePlugin, MassforgePlugin::new(rules)))
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.spawn(Combatant::new("orc")).apply_effect("poison");
//!     })
//!     .add_observer(|hit: On<Damaged>| println!("{} lost {}", hit.entity, hit.amount))
//!     .run();
//! # Ok::<(), massforge::RulesError>(())
//! ```
//!
//! Most examples in these pages start from an `app` with a `mage` and an `orc`, who have 100 `health`.
//! `poison` deals 10 a second for each stack, and the mage's `bolt` deals 30 for each rank.

#![forbid(unsafe_code)]

mod areas;
#[cfg(feature = "asset")]
mod asset;
mod calls;
mod combatant;
mod commands;
mod cues;
mod events;
mod gameplay;
#[cfg(feature = "ggrs")]
mod ggrs;
mod herald;
#[cfg(feature = "inspector")]
mod inspector;
mod labels;
mod mirror;
pub mod observed;
mod plugin;
mod projectiles;
mod publish;
#[cfg(feature = "replicon")]
mod remote;
mod replays;
#[cfg(feature = "replicon")]
pub mod replicon;
mod rollback;
#[cfg(feature = "reflect")]
mod scene;
mod world;

pub use areas::AreaRequest;
pub use calls::{ActionText, Application, Delivery, GameplayError, LoadError, Together, Usage};
pub use combatant::Combatant;
pub use commands::GameplayCommands;
pub use cues::{CueKind, GameplayCue};
pub use events::{Damaged, Died, GameplayEvent, Healed, RulesLoaded, RulesRejected, Summoned};
pub use gameplay::{Gameplay, rules_loaded};
#[cfg(feature = "ggrs")]
pub use ggrs::MassforgeGgrsPlugin;
#[cfg(feature = "inspector")]
pub use inspector::{Inspector, InspectorPlugin};
pub use labels::Labels;
pub use massforge;
pub use plugin::{GameplayApp, GameplaySystems, MassforgePlugin};
pub use projectiles::{Launched, Projectile};
pub use rollback::GameplayCheckpoint;
#[cfg(feature = "reflect")]
pub use scene::SavedGameplay;
pub use world::{GameplayLoaded, GameplayWorld};

/// What most games use. None of it clashes with Bevy's own prelude.
pub mod prelude {
    pub use massforge::{Action, Detail, EventKind, ItemKey, Number, OnMisfit, Rules};

    pub use crate::{
        ActionText, Application, AreaRequest, Combatant, CueKind, Damaged, Delivery, Died,
        Gameplay, GameplayApp, GameplayCommands, GameplayCue, GameplayEvent, GameplaySystems,
        GameplayWorld, Healed, Launched, MassforgePlugin, Projectile, Summoned, Together, Usage,
        rules_loaded,
    };
}

/// Keeps the extension traits free to grow.
mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy_app::App {}
    impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
    impl Sealed for bevy_ecs::world::World {}
}

#[cfg(all(doctest, feature = "asset"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct Guide;

#[cfg(all(doctest, feature = "asset"))]
#[doc = include_str!("../tests/releases/0.1.md")]
struct FirstRelease;
