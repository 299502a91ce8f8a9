//! Mirrored components follow their attributes, and change only when those do.

use std::mem;

use bevy_app::Last;
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Debug, PartialEq)]
struct Mana(Number);

impl From<Number> for Mana {
    fn from(value: Number) -> Self {
        Self(value)
    }
}

#[derive(Resource, Default)]
struct Changes(Vec<Entity>);

fn watch<C: Component>(game: &mut Game) {
    let note = |changed: Query<Entity, Changed<C>>, mut changes: ResMut<Changes>| {
        changes.0.extend(changed);
    };
    game.0.init_resource::<Changes>().add_systems(Last, note).update();
    changes(game);
}

fn changes(game: &mut Game) -> Vec<Entity> {
    mem::take(&mut game.world().resource_mut::<Changes>().0)
}

#[test]
fn only_what_changed_is_marked_changed() {
    let mut game = Game::new();
    let (poisoned, mage) = (game.spawn("orc"), game.spawn("mage"));
    watch::<Health>(&mut game);
    game.apply(poisoned, "poison");
    game.cast(mage, Usage::new("bolt").input("power", 0));
    game.play(2);
    assert_eq!(changes(&mut game), [poisoned, poisoned]);
    assert_eq!(game.health(poisoned), 80);
}

#[test]
fn a_component_added_later_is_filled_at_once() {
    let mut game = Game::new();
    let orc = game.world().spawn(Combatant::new("orc")).id();
    game.hit(orc, 30);
    assert_eq!(game.world().get::<Health>(orc), None);
    game.order(orc, |orc| _ = orc.insert(Health(0)));
    assert_eq!(game.health(orc), 70);
}

#[test]
fn regeneration_shows_though_nothing_announces_its_start() {
    let mut game = Game::new();
    game.0.mirror_attribute::<Mana>("mana");
    let monk = game.world().spawn((Combatant::new("monk"), Mana(Number::ZERO))).id();
    watch::<Mana>(&mut game);
    game.apply(monk, "winded");
    game.play(1);
    assert_eq!(changes(&mut game), []);
    game.play(3);
    assert_eq!(changes(&mut game), [monk; 20]);
    assert_eq!(game.world().get(monk), Some(&Mana(54.into())));
}

#[test]
fn a_mirror_added_while_the_game_runs_fills_the_components_that_exist() {
    let mut game = Game::new();
    let monk = game.world().spawn((Combatant::new("monk"), Mana(Number::ZERO))).id();
    game.0.mirror_attribute::<Mana>("mana");
    assert_eq!(game.world().get(monk), Some(&Mana(50.into())));
}

#[test]
fn spread_regeneration_reads_a_share_in_each_step_and_other_changes_at_once() {
    let mut game = Game::with(bevy_app::App::new(), crate::game::plugin().spread_regeneration(5));
    game.0.mirror_attribute::<Mana>("mana");
    let monk = |_| game.world().spawn((Combatant::new("monk"), Mana(Number::ZERO))).id();
    let monks: Vec<_> = (0..10).map(monk).collect();
    monks.iter().for_each(|&monk| game.apply(monk, "resting"));
    let behind = |game: &Game, monk| {
        game.gameplay().attribute(monk, "mana").unwrap()
            - game.0.world().get::<Mana>(monk).unwrap().0
    };
    game.play(1);
    let mut lags: Vec<_> = monks.iter().map(|&monk| behind(&game, monk).to_string()).collect();
    lags.sort();
    assert_eq!(lags, ["0", "0", "0.2", "0.2", "0.4", "0.4", "0.6", "0.6", "0.8", "0.8"]);
    for monk in monks {
        game.order(monk, |monk| _ = monk.act("{ add = 'mana', amount = -7 }"));
        assert_eq!(behind(&game, monk), Number::ZERO);
    }
}
