//! GGRS's own determinism checker finds no desync in a fight.

use ggrs::{Config, GgrsError, GgrsRequest, PredictRepeatLast, SessionBuilder};
use massforge::{Checkpoint, EventKind, Time, World};

use crate::support::*;

struct Fight;

impl Config for Fight {
    type Input = u32;
    type InputPredictor = PredictRepeatLast;
    type State = Checkpoint;
    type Address = ();
}

/// Plays two players' calls, rolling back and resimulating seven frames on every frame.
fn sync_test(world: &mut World, mut each_frame: impl FnMut(&mut World)) -> Result<(), GgrsError> {
    let mut session = SessionBuilder::<Fight>::new()
        .with_num_players(2)?
        .with_check_distance(7)
        .start_synctest_session()?;
    for frame in 0..300 {
        (0..2).try_for_each(|player| session.add_local_input(player, frame * 2 + player as u32))?;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(
                        frame,
                        world.checkpoint().ok(),
                        Some(world.state_hash().value().into()),
                    );
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    world.rollback(&cell.data().unwrap()).unwrap()
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    world.advance(Time::frame(10)).unwrap();
                    inputs.iter().for_each(|&(input, _)| brawl_call(world, input.into()));
                    each_frame(world);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_fight_stays_in_sync() {
    let mut world = World::new(&rules(), 1);
    assert_eq!(sync_test(&mut world, |_| {}), Ok(()));
    assert_eq!(world.time(), Time::from_secs(30));
    assert!(world.event_count(EventKind::Died) > 0 && world.event_count(EventKind::Executed) > 0);
}

#[test]
fn host_state_that_is_not_rolled_back_is_caught() {
    let mut frames = 0;
    let leak = |world: &mut World| {
        frames += 1;
        if frames == 100 {
            world.add("orc");
        }
    };
    assert!(matches!(
        sync_test(&mut World::new(&rules(), 1), leak),
        Err(GgrsError::MismatchedChecksum { .. })
    ));
}
