use bevy_massforge::massforge::{Ending, Recorder, Recording, Replay};
use bevy_massforge::prelude::*;

use crate::areas::{neighbours, place};
use crate::game::Game;

#[test]
fn a_recording_replays_with_no_bevy_through_areas_and_a_rollback() {
    let mut game = Game::new();
    game.0.add_area("blast", neighbours);
    let mage = place(&mut game, "mage", 0);
    game.world().resource_mut::<Gameplay>().start_recording(Recorder::in_memory()).unwrap();
    let (orc, bomb) = (place(&mut game, "orc", 1), place(&mut game, "bomb", 9));
    let checkpoint = game.world().checkpoint_gameplay().unwrap();
    game.hit(bomb, 100);
    game.play(1);
    game.world().roll_back_gameplay(&checkpoint).unwrap();
    game.cast(mage, "nova");
    game.apply(orc, "poison");
    game.play(2);
    assert_eq!(game.health(orc), 50);

    let bytes = game.world().resource_mut::<Gameplay>().stop_recording().unwrap();
    let recording = Recording::from_bytes(bytes).unwrap();
    let mut replay = Replay::new(&recording).unwrap();
    replay.play().unwrap();
    assert!(recording.ending() == Ending::Whole && replay.findings().divergence.is_none());
    assert_eq!(replay.world().state_hash(), game.gameplay().engine().state_hash());
}
