//! The game with no window, and a smaller horde.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_massforge::prelude::*;

use crate::arena::{self, Enemy, Health, Hero, MaxHealth, Position};
use crate::looks::{self, DamageNumber, Icons, Ring};
use crate::saving;

const FPS: u32 = 10;

struct Game(App);

fn rules(edit: (&str, &str)) -> Rules {
    let text = include_str!("../assets/survivors.rules.toml");
    assert!(text.contains(edit.0));
    let text = text.replace("horde = 20000", "horde = 1000").replace(edit.0, edit.1);
    Rules::from_toml(&text).unwrap_or_else(|error| panic!("{error}"))
}

impl Game {
    fn new() -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), TimePlugin))
            .add_plugins(crate::gameplay(MassforgePlugin::new(rules(("", "")))))
            .add_plugins((arena::plugin, looks::plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FPS))
            .update();
        Self(app)
    }

    fn all<C: Component>(&mut self) -> Vec<Entity> {
        let world = self.0.world_mut();
        world.query_filtered::<Entity, With<C>>().iter(world).collect()
    }

    fn gameplay(&self) -> &Gameplay {
        self.0.world().resource()
    }

    fn read(&mut self, attribute: &str) -> i64 {
        let hero = self.all::<Hero>()[0];
        self.gameplay().attribute(hero, attribute).unwrap().to_int()
    }

    fn cast(&mut self, usage: impl Into<Usage>) {
        let hero = self.all::<Hero>()[0];
        self.0.world_mut().commands().entity(hero).use_ability(usage);
        self.0.update();
    }

    #[track_caller]
    fn play_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let mut frames = 0..60 * FPS;
        while !is_done(self) {
            frames.next().expect("it did not happen within a minute");
            self.0.update();
        }
    }

    /// Each enemy's place, health and number of icons, which must be that of its effects.
    fn enemies(&mut self) -> Vec<String> {
        let world = self.0.world_mut();
        let mut enemies =
            world.query_filtered::<(Entity, &Position, &Health, &Icons), With<Enemy>>();
        let describe = |(enemy, at, health, icons): (Entity, &Position, &Health, &Icons)| {
            let effects = world.resource::<Gameplay>().buff_bar(enemy, None).unwrap().count();
            assert_eq!(icons.0.len(), effects);
            format!("{} {} {effects}", at.0, health.0)
        };
        let mut all: Vec<_> = enemies.iter(world).map(describe).collect();
        all.sort();
        all
    }
}

#[test]
fn the_hero_kills_levels_up_and_takes_one_of_three_upgrades() {
    let mut game = Game::new();
    assert_eq!(game.all::<Enemy>().len(), 1000);
    game.play_until(|game| game.read("choices") > 0);
    assert!(game.read("kills") >= 10 && game.read("level") == 2);
    assert!(!game.all::<DamageNumber>().is_empty());

    let hero = game.all::<Hero>()[0];
    let offers = arena::offers(game.gameplay(), hero);
    let text = |game: &Game| game.gameplay().tooltip(offers[0], hero, None).unwrap().unwrap();
    let before = text(&game);
    game.cast(game.gameplay().rules().name(offers[0]).to_owned());
    assert_eq!((offers.len(), arena::offers(game.gameplay(), hero)), (3, vec![]));
    assert_ne!(text(&game), before);
}

#[test]
fn a_meteor_burns_those_around_its_place() {
    let mut game = Game::new();
    let place = vec2(0.0, 800.0);
    game.cast(Usage::new("meteor").at(place.extend(0.0)));
    let is_near = |game: &Game, entity, radius| {
        game.0.world().get::<Position>(entity).unwrap().distance(place) < radius
    };
    game.play_until(|game| game.all::<Ring>().into_iter().any(|ring| is_near(game, ring, 10.0)));
    let near: Vec<_> =
        game.all::<Enemy>().into_iter().filter(|&it| is_near(&game, it, 100.0)).collect();
    assert!(near.len() > 3 && near.iter().all(|&it| game.gameplay().has_tag(it, "state.burning")));
}

#[test]
fn a_save_brings_back_the_horde_its_icons_and_the_bolts_in_flight() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("save.ron");
    game.play_until(|game| game.read("kills") > 0 && !game.all::<Projectile>().is_empty());
    let state = |game: &mut Game| {
        let hash = game.gameplay().engine().state_hash();
        (hash, game.all::<Projectile>().len(), game.all::<Hero>().len(), game.enemies())
    };
    let saved = state(&mut game);
    assert!(saved.3.iter().any(|enemy| enemy.ends_with(" 1")));
    saving::save(game.0.world_mut(), &path).unwrap();

    game.play_until(|game| game.read("kills") > 10);
    for game in [&mut game, &mut Game::new()] {
        saving::load(game.0.world_mut(), &path).unwrap();
        assert_eq!(state(game), saved);
    }
}

#[test]
fn an_edit_reaches_the_enemies_that_are_there() {
    let mut game = Game::new();
    let tougher = rules(("max_health = 150", "max_health = 400"));
    game.0.world_mut().retune(&tougher, OnMisfit::Refuse).unwrap();
    let world = game.0.world_mut();
    assert_eq!(world.query::<&MaxHealth>().iter(world).filter(|it| it.0 == 400.0).count(), 50);
}

#[test]
fn a_restart_leaves_nothing_of_the_last_run() {
    let mut game = Game::new();
    game.play_until(|game| game.read("kills") > 0);
    game.0.world_mut().run_system_cached(arena::start).unwrap();
    assert_eq!((game.read("kills"), game.gameplay().engine().entity_count()), (0, 1002));
    assert_eq!(game.gameplay().engine().payloads().count(), 0);
    assert_eq!(game.all::<DamageNumber>(), []);
}
