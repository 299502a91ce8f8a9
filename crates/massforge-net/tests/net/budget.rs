//! What a packet cannot hold waits, in a fair order.

use massforge::Number;
use massforge_net::{MAX_INTEREST, MIN_BUDGET, ServerError};

use crate::support::{ALICE, CLEAR, Game, RULES, STORM};

#[test]
fn what_weighs_more_goes_more_often_and_nothing_starves() {
    let mut game = Game::new(CLEAR);
    let crowd = Vec::from_iter((0..200).map(|_| game.spawn("hero")));
    game.show_all();
    game.budget = MIN_BUDGET;
    game.server.set_priority(ALICE, crowd[150], 10).unwrap();
    game.server.set_owner(&mut game.world, crowd[151], Some(ALICE)).unwrap();
    let (churn, mut turns) =
        (game.world.parse_action("{ add = 'power', amount = 'random(0, 9)' }").unwrap(), [0; 200]);
    for _ in 0..200 {
        game.world.perform_batch(&churn, &crowd).unwrap();
        game.run(3);
        game.server.carried(ALICE).for_each(|entity| turns[entity.index() as usize] += 1);
    }
    let others = || turns[..150].iter().copied();
    assert!(others().min() >= Some(20) && others().max() <= Some(50), "{turns:?}");
    assert!(turns[150] >= 190 && turns[151] >= 190, "{turns:?}");
    game.assert_agreement(ALICE, &crowd);
}

#[test]
fn an_entity_that_fits_no_packet_arrives_in_parts_while_it_changes() {
    let mut game = Game::with_rules(&format!("limits.effect_slots = 999\n{RULES}"), STORM);
    let hero = game.spawn("hero");
    game.act("{ apply = 'trinket', inputs = { size = 'random(0, 1)' }, times = 500 }", hero);
    game.show_all();
    game.budget = MIN_BUDGET;
    for _ in 0..900 {
        game.act("{ damage = 0.01 }", hero);
        game.run(1);
    }
    assert_eq!(game.reads(ALICE, hero, "instances(owner, trinket)"), Number::from(500));
    game.assert_agreement(ALICE, &[hero]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let mut game = Game::new(CLEAR);
    assert_eq!(
        game.server.send(&mut game.world, ALICE, MIN_BUDGET - 1),
        Err(ServerError::BudgetTooSmall)
    );
    let crowd = game
        .world
        .spawn_batch(game.world.rules().template("rat").unwrap(), MAX_INTEREST + 1)
        .unwrap();
    assert_eq!(
        game.server.set_interest(&mut game.world, ALICE, crowd),
        Err(ServerError::TooManyEntities)
    );
    assert_eq!(game.server.connect(ALICE), Err(ServerError::AlreadyConnected));
    game.assert_agreement(ALICE, &[]);
}
