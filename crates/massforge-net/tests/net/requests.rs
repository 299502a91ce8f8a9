//! What a client may ask, and that each request runs once.

use massforge::{EventKind, Number, Time};
use massforge_net::{Rejection, ReplicaEvent};

use crate::support::{ALICE, BOB, CLEAR, Game, STORM};

#[test]
fn a_replica_does_not_send_what_would_be_rejected() {
    let mut game = Game::new(CLEAR);
    let [hero, foe] = game.duel();
    assert_eq!(game.ask(ALICE, "smite", hero, Some(foe)), Err(Rejection::NotOpen));
    assert_eq!(game.ask(ALICE, "jab", foe, Some(hero)), Err(Rejection::NotOwned));
    let (jab, own) = (game.world.rules().ability("jab").unwrap(), game.seen(ALICE, hero).unwrap());
    assert_eq!(
        game.client(ALICE).replica.use_ability(jab, own, Some(foe)),
        Err(Rejection::NotSeen)
    );
}

#[test]
fn the_server_judges_by_what_holds_when_a_request_arrives() {
    let mut game = Game::new(CLEAR);
    let [hero, foe] = game.duel();
    game.ask(ALICE, "jab", hero, Some(foe)).unwrap();
    game.ask(BOB, "jab", foe, Some(hero)).unwrap();
    game.server.set_interest(&mut game.world, ALICE, []).unwrap();
    game.server.set_owner(&mut game.world, foe, None).unwrap();
    game.run(60);
    assert_eq!(
        [ALICE, BOB].map(|it| game.client(it).rejections()),
        [[Rejection::NotSeen], [Rejection::NotOwned]]
    );
    assert_eq!(game.world.event_count(EventKind::Activated), 0);
}

#[test]
fn each_request_runs_once_in_a_storm() {
    let mut game = Game::new(STORM);
    let [hero, _] = game.duel();
    for _ in 0..10 {
        game.ask(ALICE, "gamble", hero, None).unwrap();
        game.run(4);
    }
    game.run(120);
    let confirmed = game.client(ALICE).events.iter().filter_map(|event| match event {
        ReplicaEvent::Confirmed { request } => Some(request.0),
        _ => None,
    });
    assert_eq!(Vec::from_iter(confirmed), Vec::from_iter(1..=10));
    assert_eq!(game.world.event_count(EventKind::Activated), 10);
}

#[test]
fn requests_past_the_rate_are_rejected() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    for _ in 0..600 {
        game.act("{ set = 'mana', amount = 100 }", hero);
        (0..5).for_each(|_| _ = game.ask(ALICE, "gamble", hero, None));
        game.run(1);
    }
    let uses = game.world.event_count(EventKind::Activated);
    assert!((280..=330).contains(&uses), "{uses}");
    assert!(game.client(ALICE).rejections().contains(&Rejection::RateLimited));
}

#[test]
fn the_host_supplies_the_inputs_and_may_deny() {
    let mut game = Game::new(CLEAR);
    let [hero, foe] = game.duel();
    game.ask(ALICE, "jab", hero, Some(foe)).unwrap();
    game.ask(BOB, "jab", foe, Some(hero)).unwrap();
    for (id, client) in [ALICE, BOB].into_iter().zip(&mut game.clients) {
        game.server.receive(id, client.replica.send()).unwrap();
    }
    let bonus = game.world.rules().input("bonus").unwrap();
    game.server.update_with(&mut game.world, Time::ZERO, |_, request, usage| {
        (request.client == ALICE).then(|| usage.input(bonus, 40))
    });
    game.run(60);
    assert_eq!(game.reads(ALICE, foe, "floor(owner.health)"), Number::from(59));
    assert_eq!(game.client(BOB).rejections(), [Rejection::Denied]);
}
