//! Rules load as an asset, and reload when Bevy's watcher reports an edit.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::io::memory::{Dir, MemoryAssetReader, MemoryAssetWriter};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher};
use bevy_asset::processor::{
    AssetProcessor, LogEntry, ProcessorTransactionLog, ProcessorTransactionLogFactory,
};
use bevy_asset::{AssetApp, AssetMode, AssetPath, AssetPlugin, UnapprovedPathMode};
use bevy_ecs::error::Result;
use bevy_massforge::prelude::*;
use bevy_massforge::{GameplayError, RulesLoaded, RulesRejected};

use crate::game::Game;

const MAIN: &str = "rules/game.toml";
const INCLUDED: &str = "rules/poison.toml";
const GAME: &str = "include = ['poison.toml']\n\
                    attributes.health = { default = 100, lethal = true }\n\
                    templates.orc = {}";

fn poison(damage: &str) -> String {
    format!(
        "[effects.poison]\nduration = '1h'\nperiod = '1s'\non_pulse = [{{ damage = '{damage}' }}]"
    )
}

type Notify = Box<dyn Fn(AssetSourceEvent) + Send + Sync>;

struct Watcher;

impl AssetWatcher for Watcher {}

type Soon<'a, T> = bevy_tasks::BoxedFuture<'a, Result<T>>;

/// Keeps the asset processor's log off the disk.
struct NoLog;

impl ProcessorTransactionLogFactory for NoLog {
    fn read(&self) -> Soon<'_, Vec<LogEntry>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    fn create_new_log(&self) -> Soon<'_, Box<dyn ProcessorTransactionLog>> {
        Box::pin(async { Ok(Box::new(Self) as _) })
    }
}

impl ProcessorTransactionLog for NoLog {
    fn begin_processing<'a>(&'a mut self, _: &'a AssetPath<'_>) -> Soon<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn end_processing<'a>(&'a mut self, _: &'a AssetPath<'_>) -> Soon<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn unrecoverable(&mut self) -> Soon<'_, ()> {
        Box::pin(async { Ok(()) })
    }
}

/// A game whose asset folder is in memory.
struct Project {
    game: Game,
    files: Dir,
    notify: Arc<OnceLock<Notify>>,
}

impl Project {
    fn new(contents: &[(&str, &str)]) -> Self {
        Self::with(AssetPlugin::default(), contents)
    }

    fn with(assets: AssetPlugin, contents: &[(&str, &str)]) -> Self {
        Self::running(MassforgePlugin::from_asset(MAIN), assets, contents)
    }

    fn running(plugin: MassforgePlugin, assets: AssetPlugin, contents: &[(&str, &str)]) -> Self {
        let (files, notify) = (Dir::default(), Arc::new(OnceLock::<Notify>::new()));
        contents.iter().for_each(|(path, text)| files.insert_asset_text(Path::new(path), text));
        let (root, slot) = (files.clone(), notify.clone());
        let reader = Dir::default();
        let writer = reader.clone();
        let source =
            AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }))
                .with_processed_reader(move || Box::new(MemoryAssetReader { root: reader.clone() }))
                .with_processed_writer(move |_| {
                    Some(Box::new(MemoryAssetWriter { root: writer.clone() }))
                })
                .with_watcher(move |sender| {
                    slot.get_or_init(|| Box::new(move |event| sender.try_send(event).unwrap()));
                    Some(Box::new(Watcher))
                });
        let assets = AssetPlugin { watch_for_changes_override: Some(true), ..assets };
        let mut app = App::new();
        app.register_asset_source(AssetSourceId::Default, source);
        app.add_plugins((TaskPoolPlugin::default(), assets));
        if let Some(processor) = app.world().get_resource::<AssetProcessor>() {
            processor.data().set_log_factory(Box::new(NoLog)).unwrap();
        }
        let mut game = Game::with(app, plugin);
        game.keep::<RulesLoaded>();
        game.keep::<RulesRejected>();
        Self { game, files, notify }
    }

    fn verdicts(&self) -> usize {
        self.game.kept::<RulesLoaded>().len() + self.game.kept::<RulesRejected>().len()
    }

    /// Runs paused frames until one more set of rules has been taken or rejected.
    fn await_verdict(&mut self) {
        let before = self.verdicts();
        self.game.world().resource_mut::<bevy_time::Time<bevy_time::Virtual>>().pause();
        let mut frames = 0..100_000;
        while self.verdicts() == before {
            frames.next().expect("the rules never arrived");
            self.game.0.update();
        }
        self.game.world().resource_mut::<bevy_time::Time<bevy_time::Virtual>>().unpause();
    }

    fn edit(&mut self, path: &str, text: &str) {
        self.files.insert_asset_text(Path::new(path), text);
        self.notify.get().unwrap()(AssetSourceEvent::ModifiedAsset(path.into()));
        self.await_verdict();
    }

    fn create(&mut self, path: &str, text: &str) {
        self.files.insert_asset_text(Path::new(path), text);
        self.notify.get().unwrap()(AssetSourceEvent::AddedAsset(path.into()));
        self.await_verdict();
    }

    #[track_caller]
    fn assert_has_poison(&self) {
        let rejected = self.game.kept::<RulesRejected>();
        assert!(self.game.gameplay().rules().effect("poison").is_ok(), "{rejected:?}");
    }

    #[track_caller]
    fn assert_rejected(&self, words: &[&str]) {
        let reason = &self.game.kept::<RulesRejected>().last().unwrap().reason;
        assert!(words.iter().all(|word| reason.contains(word)), "{reason}");
    }
}

#[test]
fn edits_reach_the_running_game_and_broken_ones_do_not() {
    let mut project = Project::new(&[(MAIN, GAME), (INCLUDED, &poison("10"))]);
    let orc = project.game.spawn("orc");
    project.game.apply(orc, "poison");
    project.await_verdict();
    let after_a_second = |project: &mut Project| {
        project.game.play(1);
        project.game.health(orc)
    };
    assert_eq!(after_a_second(&mut project), 90);

    project.edit(INCLUDED, &poison("1"));
    assert_eq!(after_a_second(&mut project), 89);

    project.edit(INCLUDED, &poison("source.helth"));
    project.assert_rejected(&["rules/poison.toml:4", "helth"]);
    assert_eq!(after_a_second(&mut project), 88);

    project.edit(INCLUDED, "");
    project.assert_rejected(&["poison"]);
    assert_eq!(after_a_second(&mut project), 87);

    project.edit(INCLUDED, &poison("2"));
    project.edit(MAIN, &format!("attributes.luck = {{ default = 7 }}\n{GAME}"));
    assert_eq!(after_a_second(&mut project), 85);
    assert_eq!(project.game.gameplay().attribute(orc, "luck"), Ok(7.into()));
}

#[test]
fn a_game_whose_rules_start_broken_waits_until_they_are_fixed() {
    let mut project = Project::new(&[(MAIN, GAME), (INCLUDED, "oops")]);
    let (orc, gone) = (project.game.spawn("orc"), project.game.spawn("orc"));
    project.game.hit(orc, 5);
    project.game.world().despawn(gone);
    project.await_verdict();
    project.game.play(1);
    assert_eq!(project.game.gameplay().handle(orc), Err(GameplayError::NotLoaded));

    project.edit(INCLUDED, &poison("10"));
    assert_eq!(project.game.health(orc), 95);
    assert_eq!(project.game.gameplay().engine().entity_count(), 1);
}

#[test]
fn a_missing_file_is_named() {
    for (files, missing) in [(&[][..], MAIN), (&[(MAIN, GAME)], "poison.toml")] {
        let mut project = Project::new(files);
        project.await_verdict();
        project.assert_rejected(&[missing]);
    }
}

#[test]
fn creating_a_missing_include_loads_the_rules() {
    let mut project = Project::new(&[(MAIN, GAME)]);
    project.await_verdict();
    project.game.play(1);
    project.create(INCLUDED, "include = ['more.toml']");
    project.assert_rejected(&["more.toml"]);
    project.game.play(1);
    project.create("rules/more.toml", &poison("10"));
    project.assert_has_poison();
    assert_eq!(project.verdicts(), 3);
}

#[test]
fn an_include_outside_the_asset_folder_is_refused_unless_bevy_allows_it() {
    for (include, path) in
        [("../../private.toml", "../private.toml"), ("/private.toml", "/private.toml")]
    {
        let (main, private) = (GAME.replace("poison.toml", include), poison("10"));
        let files = [(MAIN, &*main), (path, &*private)];
        let mut project = Project::new(&files);
        project.await_verdict();
        assert!(project.game.kept::<RulesLoaded>().is_empty());
        project.assert_rejected(&[path, "outside the asset folder"]);

        let lax =
            AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..Default::default() };
        let mut project = Project::with(lax, &files);
        project.await_verdict();
        project.assert_has_poison();
    }
}

#[test]
fn processed_assets_load_with_their_includes_and_sheets() {
    let assets = AssetPlugin {
        mode: AssetMode::Processed,
        use_asset_processor_override: Some(true),
        ..Default::default()
    };
    let main = format!("template_tables = ['units.csv']\n{GAME}");
    let sheet = ("rules/units.csv", "name,health\ntroll,70\n");
    let mut project = Project::with(assets, &[(MAIN, &main), (INCLUDED, &poison("10")), sheet]);
    project.await_verdict();
    project.assert_has_poison();
    let troll = project.game.spawn("troll");
    assert_eq!(project.game.health(troll), 70);
}

#[test]
fn an_edit_retunes_the_living_unless_the_game_says_not_to() {
    let plugin = MassforgePlugin::from_asset(MAIN);
    for (plugin, expected) in
        [(plugin.clone(), (150, true)), (plugin.without_retuning(), (100, false))]
    {
        let files = [(MAIN, GAME), (INCLUDED, &poison("10"))];
        let mut project = Project::running(plugin, AssetPlugin::default(), &files);
        let orc = project.game.spawn("orc");
        project.await_verdict();
        project.edit(MAIN, &GAME.replace("100", "150").replace("orc = {}", "orc.tags = ['green']"));
        assert_eq!(
            (project.game.health(orc), project.game.gameplay().has_tag(orc, "green")),
            expected
        );
    }
}
