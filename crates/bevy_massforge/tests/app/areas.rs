//! Areas are answered from the game's own components.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::game::{Game, Health};

#[derive(Component)]
pub struct Position(pub i32);

pub fn neighbours(In(area): In<AreaRequest>, all: Query<(Entity, &Position)>) -> Vec<Entity> {
    let Some((_, centre)) = area.owner.and_then(|owner| all.get(owner).ok()) else { return vec![] };
    all.iter().filter(|(_, at)| at.0.abs_diff(centre.0) == 1).map(|(entity, _)| entity).collect()
}

pub fn place(game: &mut Game, template: &'static str, at: i32) -> Entity {
    game.world().spawn((Combatant::new(template), Health(0), Position(at))).id()
}

fn game() -> Game {
    let mut game = Game::new();
    game.0.add_area("blast", neighbours);
    game
}

#[test]
fn an_area_sees_the_positions_of_that_moment() {
    let mut game = game();
    let mage = place(&mut game, "mage", 0);
    let (near, far) = (place(&mut game, "orc", 1), place(&mut game, "orc", 5));
    game.world().spawn(Position(-1));
    game.cast(mage, "nova");
    assert_eq!([mage, near, far].map(|entity| game.health(entity)), [100, 70, 100]);

    game.world().entity_mut(mage).insert(Position(4));
    game.world().resource_mut::<Gameplay>().queue_use(mage, "nova").unwrap();
    game.0.update();
    assert_eq!([near, far].map(|entity| game.health(entity)), [70, 70]);
}

#[test]
fn a_chain_of_blasts_runs_within_one_step() {
    let mut game = game();
    let bombs = [0, 1, 2, 4].map(|at| place(&mut game, "bomb", at));
    game.apply(bombs[0], Application::new("poison").input("level", 10));
    game.play(1);
    assert_eq!(bombs.map(|bomb| game.exists(bomb)), [false, false, false, true]);
}

#[test]
fn a_templates_own_effect_can_use_an_area() {
    let mut game = game();
    let orc = place(&mut game, "orc", 0);
    place(&mut game, "meteor", 1);
    assert_eq!(game.health(orc), 99);
}

#[test]
fn an_area_that_nobody_answers_is_empty() {
    let mut game = Game::new();
    game.0.add_area("elsewhere", neighbours);
    let (mage, orc) = (place(&mut game, "mage", 0), place(&mut game, "orc", 1));
    game.cast(mage, "nova");
    assert_eq!(game.health(orc), 100);
}

#[test]
fn a_panic_in_a_call_leaves_both_worlds_in_place() {
    let mut game = game();
    let orc = place(&mut game, "orc", 0);
    let call = AssertUnwindSafe(|| game.world().with_engine(|_| panic!("the game's own bug")));
    assert!(catch_unwind::<_, ()>(call).is_err());
    assert_eq!(game.health(orc), 100);
}

#[test]
#[should_panic = "reads `Gameplay`"]
fn an_area_cannot_read_the_engine_that_is_asking() {
    Game::new().0.add_area("blast", |_: In<AreaRequest>, _: Res<Gameplay>| Vec::new());
}
