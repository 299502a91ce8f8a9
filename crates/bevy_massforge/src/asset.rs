//! Rules as an asset.

use std::collections::BTreeMap;

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetEvent, AssetLoadError, AssetLoadFailedEvent, AssetLoader, AssetPath,
    AssetPlugin, AssetServer, AssetServerMode, Assets, Handle, LoadContext, UnapprovedPathMode,
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_tasks::futures::now_or_never;
use massforge::{OnMisfit, Rules, Sources};

use crate::events::RulesRejected;
use crate::world::GameplayWorld;

/// The kinds of file that rules are made of. Bevy's processor leaves out any that no loader claims.
const SHARED_EXTENSIONS: [&str; 7] = ["toml", "csv", "tsv", "txt", "json", "xlsx", "ods"];

/// Broken rules load too: Bevy watches a file's includes only if it has loaded.
#[derive(Asset, TypePath)]
pub(crate) struct RulesFile {
    rules: Result<Rules, String>,
    /// The files that it names but that could not be read, which Bevy does not watch either.
    unread: Vec<AssetPath<'static>>,
}

#[derive(TypePath)]
struct Loader {
    extensions: Vec<&'static str>,
    /// Whether the game lets assets lie outside their folder. `read_asset_bytes` does not ask.
    allows_unapproved: bool,
}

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
        // A file that is not read stays missing, and is then reported at the line that names it.
        let (mut unread, mut causes) = (Vec::new(), BTreeMap::new());
        let mut found_more = true;
        while std::mem::take(&mut found_more) {
            for name in sources.missing() {
                if causes.contains_key(&name) {
                    continue;
                }
                let path = AssetPath::from_path_buf(name.clone().into()).with_source(&origin);
                if path.is_unapproved() && !self.allows_unapproved {
                    causes.insert(name, "it is outside the asset folder".to_owned());
                    continue;
                }
                match context.read_asset_bytes(&path).await {
                    Ok(contents) => {
                        sources.insert(&name, contents);
                        found_more = true;
                    }
                    Err(error) => {
                        causes.insert(name, error.to_string());
                        unread.push(path.into_owned());
                    }
                }
            }
        }
        let rules = Rules::from_sources(&sources).map_err(|error| {
            let causes = causes.iter().map(|(name, why)| format!("\n`{name}` was not read: {why}"));
            error.to_string() + &causes.collect::<String>()
        });
        Ok(RulesFile { rules, unread })
    }

    fn extensions(&self) -> &[&str] {
        &self.extensions
    }
}

#[derive(Resource)]
pub(crate) struct Watched {
    path: AssetPath<'static>,
    main: Handle<RulesFile>,
    retunes: bool,
    /// A handle to each unread file, which makes Bevy tell us when it appears.
    awaited: Vec<Handle<RulesFile>>,
}

pub(crate) fn watch(app: &mut App, path: AssetPath<'static>, retunes: bool) {
    let server = app.world().get_resource::<AssetServer>().cloned();
    let server = server.expect("add Bevy's `AssetPlugin` before `MassforgePlugin::from_asset`");
    let allows_unapproved = (app.get_added_plugins::<AssetPlugin>().iter())
        .any(|plugin| matches!(plugin.unapproved_path_mode, UnapprovedPathMode::Allow));
    let mut extensions = vec!["rules.toml"];
    if server.mode() == AssetServerMode::Processed {
        // The last loader to claim an extension gets it, so the game's earlier ones are spared here.
        extensions.extend(SHARED_EXTENSIONS.into_iter().filter(|extension| {
            matches!(now_or_never(server.get_asset_loader_with_extension(extension)), Some(Err(_)))
        }));
    }
    app.init_asset::<RulesFile>().register_asset_loader(Loader { extensions, allows_unapproved });
    app.insert_resource(Watched { main: server.load(&path), path, retunes, awaited: Vec::new() });
}

pub(crate) fn adopt(
    mut watched: ResMut<Watched>,
    server: Res<AssetServer>,
    files: Res<Assets<RulesFile>>,
    mut changes: MessageReader<AssetEvent<RulesFile>>,
    mut failures: MessageReader<AssetLoadFailedEvent<RulesFile>>,
    mut commands: Commands,
) {
    let (mut edited, mut appeared) = (false, false);
    let is_awaited = |id| watched.awaited.iter().any(|handle| handle.id() == id);
    for failure in failures.read() {
        if failure.id == watched.main.id() {
            let error = failure.error.to_string();
            commands.queue(move |world: &mut World| reject(world, error));
        }
        // A file that another loader claims is there, though it fails to load as rules.
        let is_absent = matches!(failure.error, AssetLoadError::AssetReaderError(_));
        appeared |= is_awaited(failure.id) && !is_absent;
    }
    for change in changes.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = *change {
            edited |= id == watched.main.id();
            appeared |= is_awaited(id);
        }
    }
    if appeared {
        server.reload(&watched.path);
    }
    if edited && let Some(file) = files.get(&watched.main) {
        // `load` would try a failed file again, so the handles that are still wanted are kept.
        let awaited = file.unread.iter().filter(|_| server.watching_for_changes());
        let handle = |path| server.get_handle(path).unwrap_or_else(|| server.load(path));
        watched.awaited = awaited.map(handle).collect();
        let rules = file.rules.clone();
        let take_up = if watched.retunes { World::retune } else { World::set_rules };
        commands.queue(move |world: &mut World| {
            let set =
                |rules| take_up(world, &rules, OnMisfit::Refuse).map_err(|error| error.to_string());
            match rules.and_then(set) {
                Ok(clipped) => {
                    clipped.iter().for_each(|it| log::warn!("under the new rules, {it}"))
                }
                Err(error) => reject(world, error),
            }
        });
    }
}

fn reject(world: &mut World, reason: String) {
    log::error!("the gameplay rules were not loaded:\n{reason}");
    world.write_message(RulesRejected { reason: reason.clone() });
    world.trigger(RulesRejected { reason });
}
