//! Rules as an asset.

use bevy_app::{App, PreUpdate};
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetEvent, AssetLoadFailedEvent, AssetLoader, AssetPath, AssetServer, Assets,
    Handle, LoadContext,
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use massforge::{OnMisfit, Rules, RulesError, Sources};

use crate::plugin::GameplaySystems;
use crate::reload::RulesRejected;
use crate::world::GameplayWorld;

/// Broken rules load too: Bevy watches a file's includes only if it has loaded.
#[derive(Asset, TypePath)]
struct RulesFile(Result<Rules, RulesError>);

#[derive(TypePath)]
struct Loader;

impl AssetLoader for Loader {
    type Asset = RulesFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<RulesFile> {
        let mut main = Vec::new();
        reader.read_to_end(&mut main).await?;
        let origin = context.path().source().clone_owned();
        let mut sources = Sources::new(&context.path().path().to_string_lossy(), main);
        // An include that cannot be read is left missing, and is then reported at its line.
        let mut found_more = true;
        while std::mem::take(&mut found_more) {
            for name in sources.missing() {
                let path = AssetPath::from_path_buf(name.clone().into()).with_source(&origin);
                if let Ok(contents) = context.read_asset_bytes(path).await {
                    sources.insert(&name, contents);
                    found_more = true;
                }
            }
        }
        Ok(RulesFile(Rules::from_sources(&sources)))
    }
}

/// Keeps the asset loaded.
#[derive(Resource)]
struct Watched(Handle<RulesFile>);

pub(crate) fn watch(app: &mut App, path: AssetPath<'static>) {
    let server = app.world().get_resource::<AssetServer>().cloned();
    let server = server.expect("add Bevy's `AssetPlugin` before `MassforgePlugin::from_asset`");
    app.init_asset::<RulesFile>()
        .register_asset_loader(Loader)
        .insert_resource(Watched(server.load(path)))
        .add_systems(PreUpdate, adopt.in_set(GameplaySystems::LoadRules));
}

fn adopt(
    watched: Res<Watched>,
    files: Res<Assets<RulesFile>>,
    mut changes: MessageReader<AssetEvent<RulesFile>>,
    mut failures: MessageReader<AssetLoadFailedEvent<RulesFile>>,
    mut commands: Commands,
) {
    for failure in failures.read() {
        let error = failure.error.to_string();
        commands.queue(move |world: &mut World| reject(world, error));
    }
    let edited =
        |change: &&AssetEvent<_>| change.is_added(&watched.0) || change.is_modified(&watched.0);
    if changes.read().filter(edited).count() > 0
        && let Some(RulesFile(rules)) = files.get(&watched.0)
    {
        let rules = rules.as_ref().map_err(ToString::to_string).cloned();
        commands.queue(move |world: &mut World| {
            let set = |rules| {
                world.set_rules(&rules, OnMisfit::Refuse).map_err(|error| error.to_string())
            };
            if let Err(error) = rules.and_then(set) {
                reject(world, error);
            }
        });
    }
}

fn reject(world: &mut World, reason: String) {
    log::error!("the gameplay rules were not loaded:\n{reason}");
    world.write_message(RulesRejected { reason: reason.clone() });
    world.trigger(RulesRejected { reason });
}
