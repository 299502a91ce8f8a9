//! Gameplay follows Bevy's virtual clock.

use bevy_app::{App, FixedUpdate, PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_massforge::massforge;
use bevy_massforge::prelude::*;
use bevy_time::{Fixed, Time, Virtual};

use crate::game::{Game, Health, plugin};

#[test]
fn a_pause_stops_time_and_queues_but_not_commands() {
    let mut game = Game::new();
    let orc = game.spawn("orc");
    game.apply(orc, "poison");
    game.world().resource_mut::<Time<Virtual>>().pause();
    game.world().resource_mut::<Gameplay>().queue(orc, Action::damage(1)).unwrap();
    game.hit(orc, 5);
    game.play(3);
    assert_eq!(game.health(orc), 95);
    game.world().resource_mut::<Time<Virtual>>().unpause();
    game.play(1);
    assert_eq!(game.health(orc), 84);
}

#[test]
fn relative_speed_scales_time_in_either_schedule() {
    for plugin in [plugin(), plugin().in_schedule(FixedUpdate)] {
        let mut game = Game::with(App::new(), plugin);
        let orc = game.spawn("orc");
        game.apply(orc, "poison");
        game.world().resource_mut::<Time<Virtual>>().set_relative_speed(2.0);
        game.play(2);
        assert_eq!(game.health(orc), 60);
    }
}

#[test]
fn a_fixed_schedule_moves_in_its_own_steps() {
    let mut game = Game::with(App::new(), plugin().in_schedule(FixedUpdate));
    game.world().insert_resource(Time::<Fixed>::from_seconds(0.375));
    game.play(1);
    assert_eq!(game.gameplay().engine().time(), massforge::Time::from_millis(750));
}

#[test]
fn systems_can_be_ordered_around_the_step() {
    #[derive(Resource, Default)]
    struct Seen(Vec<i64>);
    let look = |health: Single<&Health>, mut seen: ResMut<Seen>| seen.0.push(health.0);

    let mut game = Game::new();
    let orc = game.spawn("orc");
    game.apply(orc, "poison");
    game.0.init_resource::<Seen>().add_systems(
        Update,
        (look.after(GameplaySystems::Mirror), look.before(GameplaySystems::Step)),
    );
    game.play(1);
    assert!(game.world().resource::<Seen>().0.ends_with(&[100, 100, 90]));
}

#[test]
fn pausing_in_the_middle_of_a_frame_loses_none_of_its_time() {
    let pause = |mut time: ResMut<Time<Virtual>>| time.pause();
    for plugin in [plugin(), plugin().in_schedule(FixedUpdate)] {
        let mut game = Game::with(App::new(), plugin);
        game.world().insert_resource(Time::<Fixed>::from_seconds(0.025));
        game.0.add_systems(PreUpdate, pause);
        game.play(1);
        assert_eq!(game.gameplay().engine().time(), massforge::Time::from_millis(100));
    }
}
