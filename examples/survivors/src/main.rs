//! A small survivors-like: one hero, 20,000 enemies, and all the gameplay in
//! `assets/survivors.rules.toml`.

mod arena;
mod controls;
mod crowd;
mod draw;
mod hud;
mod looks;
mod saving;
#[cfg(test)]
mod tests;

use bevy::prelude::*;
use bevy_egui::EguiPlugin;
use bevy_massforge::prelude::*;
use bevy_massforge::{Inspector, InspectorPlugin};

/// The events that the game reads. It pays for no others.
fn gameplay(plugin: MassforgePlugin) -> MassforgePlugin {
    plugin.with_events(EventKind::Damaged | EventKind::Cue)
}

fn main() -> AppExit {
    let window = Window { title: "Survivors".to_owned(), ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(gameplay(MassforgePlugin::from_asset("survivors.rules.toml")))
        .add_plugins((EguiPlugin::default(), InspectorPlugin))
        .add_plugins((arena::plugin, looks::plugin, controls::plugin, draw::plugin, hud::plugin));
    app.world_mut().resource_mut::<Inspector>().open = false;
    app.run()
}
