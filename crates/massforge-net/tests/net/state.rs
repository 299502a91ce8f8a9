//! A replica comes to equal the server, whatever the network does and whatever comes and goes.

use massforge::{Action, Detail, EventKind, HostKey, Number, OnMisfit, Rules, Tag, Time};
use massforge_net::{NetId, ReplicaEvent};

use crate::support::{ALICE, BOB, CLEAR, Game, RULES, STORM, Weather};

#[test]
fn a_replica_in_a_storm_agrees_and_hears_each_hit_once_and_in_order() {
    let mut game = Game::new(STORM);
    let (heroes, mut random) = (game.duel(), fastrand::Rng::with_seed(5));
    game.world.record_events(EventKind::Damaged);
    let actions = [
        "{ apply = 'poison' }",
        "{ apply = 'sprint' }",
        "{ apply = 'ward' }",
        "{ damage = 'random(0, 3)' }",
        "{ heal = 20 }",
        "{ extend = 'poison', amount = 0.3 }",
        "{ add_tag = 'made.up.by_the_host' }",
        "{ start_cooldown = 'dash' }",
    ];
    for _ in 0..400 {
        game.act(actions[random.usize(..actions.len())], heroes[random.usize(..2)]);
        game.run(random.u32(..6));
    }
    game.assert_agreement(ALICE, &heroes);
    let hits = Vec::from_iter(game.world.drain_events().map(|it| (it.time(), *it.detail())));
    let heard = game.client(BOB).heard(EventKind::Damaged);
    assert!(hits.len() > 40);
    assert_eq!(Vec::from_iter(heard.iter().map(|(it, _)| (it.time(), *it.detail()))), hits);
}

#[test]
fn timers_and_regeneration_run_with_no_word_from_the_server() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    game.act("{ set = 'mana', amount = 10 }", hero);
    game.act("{ start_cooldown = 'dash' }", hero);
    game.run(30);
    let before = ["owner.mana", "cooldown(owner, dash)"].map(|it| game.reads(ALICE, hero, it));
    let first = game.client(ALICE).wire.len();
    game.run(60);
    let after = ["owner.mana", "cooldown(owner, dash)"].map(|it| game.reads(ALICE, hero, it));
    assert_eq!([after[0] - before[0], before[1] - after[1]], [2, 1].map(Number::from));
    assert!(game.client(ALICE).wire[first..].iter().all(|packet| packet.len() <= 20));
}

#[test]
fn the_clock_follows_the_server_through_dilation_and_a_pause() {
    let mut game = Game::new(CLEAR);
    game.world.set_dilation(Number::from(3)).unwrap();
    game.run(120);
    let error =
        |game: &Game| (game.clients[0].replica.server_time() - game.world.time()).flicks().abs();
    assert!(error(&game) <= Time::from_millis(3 * 20).flicks());
    let round_trip = game.client(ALICE).replica.round_trip().unwrap();
    assert!(
        (Time::from_millis(180)..=Time::from_millis(220)).contains(&round_trip),
        "{round_trip}"
    );
    game.world.set_paused(true);
    game.run(20);
    assert_eq!((error(&game), game.clients[0].replica.world().time()), (0, game.world.time()));
}

#[test]
fn an_effect_runs_on_the_clock_of_a_source_that_is_out_of_sight() {
    let mut game = Game::new(STORM);
    let [victim, source] = [(); 2].map(|()| game.spawn("hero"));
    game.server.set_interest(&mut game.world, ALICE, [victim]).unwrap();
    game.world
        .perform(&Action::apply(game.world.rules().effect("brand").unwrap()).on(victim).by(source))
        .unwrap();
    game.run(60);
    game.act("{ set = 'haste', amount = 3 }", source);
    game.run(60);
    game.assert_agreement(ALICE, &[victim]);
    assert_eq!(game.reads(ALICE, victim, "remaining(owner, brand)"), Number::from(6));

    let source_of = |game: &Game| {
        game.clients[0]
            .replica
            .world()
            .effects(game.seen(ALICE, victim).unwrap())
            .next()
            .unwrap()
            .source
    };
    assert_eq!(source_of(&game), None);
    game.show_all();
    game.assert_agreement(ALICE, &[victim, source]);
    assert_eq!(source_of(&game), game.seen(ALICE, source));
}

#[test]
fn entities_come_and_go_and_a_late_client_catches_up() {
    let mut game = Game::new(STORM);
    let (crowd, mut random) =
        (Vec::from_iter((0..40).map(|_| game.spawn("hero"))), fastrand::Rng::with_seed(9));
    let mut seen = Vec::new();
    for _ in 0..100 {
        seen = Vec::from_iter(crowd.iter().copied().filter(|_| random.bool()));
        game.server.set_interest(&mut game.world, ALICE, seen.iter().copied()).unwrap();
        game.act("{ apply = 'poison' }", crowd[random.usize(..40)]);
        game.run(random.u32(..9));
    }
    let late = game.join();
    game.server.set_interest(&mut game.world, late, crowd.iter().copied()).unwrap();
    game.assert_agreement(ALICE, &seen);
    game.assert_agreement(late, &crowd);

    let mut present = std::collections::BTreeSet::new();
    for event in &game.client(ALICE).events {
        match event {
            ReplicaEvent::Entered { entity } => assert!(present.insert(*entity)),
            ReplicaEvent::Left { entity } => assert!(present.remove(entity)),
            _ => {}
        }
    }
    assert_eq!(present.len(), seen.len());
}

#[test]
fn a_killing_blow_still_tells_whom_it_hit() {
    let mut game = Game::new(CLEAR);
    let rat = game.spawn("rat");
    game.world.set_key(rat, HostKey(0)).unwrap();
    game.duel();
    game.act("{ damage = 9, labels = ['critical'] }", rat);
    game.run(30);
    let client = &game.clients[0];
    let victim = client.heard(EventKind::Damaged)[0].0.entity().unwrap();
    assert_eq!(
        (client.replica.key_of(victim), client.replica.net_id(victim)),
        (Some(HostKey(0)), Some(NetId::of(rat)))
    );
    let (hit, _) = client.heard(EventKind::Damaged)[0];
    let label = client.replica.world().name(hit.labels()[0]);
    assert_eq!((hit.key(), label), (Some(HostKey(0)), "critical"));
    assert_eq!(client.heard(EventKind::Died).len(), 1);
    assert_eq!(client.events.last(), Some(&ReplicaEvent::Left { entity: victim }));
    assert_eq!(game.seen(ALICE, rat), None);
}

#[test]
fn bars_icons_and_cues_get_their_events() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    for action in [
        "{ damage = 7 }",
        "{ add_tag = 'aflame' }",
        "{ cue = 'the.hosts.own', inputs = { size = 3 } }",
    ] {
        game.act(action, hero);
    }
    game.run(30);
    let (client, world) = (&game.clients[1], game.clients[1].replica.world());
    let [(bar, _)] = client.heard(EventKind::AttributeChanged)[..] else {
        panic!("{:?}", client.events)
    };
    assert!(
        matches!(*bar.detail(), Detail::AttributeChanged { before, after, .. } if before - after == Number::from(7))
    );
    let aflame: Tag = world.find_name("aflame").unwrap();
    assert!(
        matches!(*client.heard(EventKind::TagChanged)[0].0.detail(), Detail::TagChanged { tag, after: 1, .. } if tag == aflame)
    );
    let (cue, _) = client.heard(EventKind::Cue)[0];
    assert!(matches!(*cue.detail(), Detail::Cue { cue, .. } if world.name(cue) == "the.hosts.own"));
    assert_eq!((world.name(cue.inputs()[0].0), cue.inputs()[0].1), ("size", Number::from(3)));
}

#[test]
fn a_replica_follows_a_rollback_and_a_load() {
    let mut game = Game::new(STORM);
    let heroes = game.duel();
    let (checkpoint, save) = (game.world.checkpoint().unwrap(), game.world.save().unwrap());
    game.act("{ apply = 'poison' }", heroes[0]);
    game.run(200);
    game.world.rollback(&checkpoint).unwrap();
    game.assert_agreement(BOB, &heroes);
    game.act("{ damage = 5 }", heroes[0]);
    game.assert_agreement(BOB, &heroes);

    game.world.load_in_place(&save, OnMisfit::Refuse).unwrap();
    game.show_all();
    let heroes = Vec::from_iter(game.world.entities());
    game.assert_agreement(BOB, &heroes);
    assert_eq!(game.server.owner(heroes[0]), None);
}

#[test]
fn a_replica_follows_the_load_of_a_fast_clock() {
    let mut game = Game::new(CLEAR);
    let heroes = game.duel();
    game.act("{ set = 'haste', amount = 50 }", heroes[0]);
    game.run(60);
    let save = game.world.save().unwrap();
    game.world.load_in_place(&save, OnMisfit::Refuse).unwrap();
    game.show_all();
    let heroes = Vec::from_iter(game.world.entities());
    game.assert_agreement(BOB, &heroes);
}

#[test]
fn a_reload_goes_through_whichever_end_has_the_rules_first() {
    let text = RULES
        .replace("[effects.poison]", "[effects.first]\n[effects.poison]")
        .replace("\"6s\"", "\"60s\"");
    let mut game = Game::new(STORM);
    let heroes = game.duel();
    game.act("{ apply = 'poison' }", heroes[0]);
    game.client(ALICE).replica.reload_rules(&Rules::from_toml(&text).unwrap());
    game.run(60);
    game.world.reload_rules(&Rules::from_toml(&text).unwrap(), OnMisfit::Refuse).unwrap();
    game.run(400);
    game.client(BOB).replica.reload_rules(&Rules::from_toml(&text).unwrap());
    for client in [ALICE, BOB] {
        game.assert_agreement(client, &heroes);
        assert_eq!(
            game.client(client).events.iter().filter(|it| **it == ReplicaEvent::Reloaded).count(),
            1
        );
    }
    game.ask(BOB, "dash", heroes[1], None).unwrap();
    game.run(60);
    assert_eq!(game.world.event_count(EventKind::Activated), 1);
}

#[test]
fn a_replica_recovers_from_a_minute_of_silence() {
    let mut game = Game::new(CLEAR);
    let heroes = game.duel();
    game.weather = Weather { lost: 1.0, ..CLEAR };
    for _ in 0..60 {
        game.act("{ apply = 'poison' }", heroes[0]);
        game.run(60);
    }
    game.weather = CLEAR;
    game.assert_agreement(ALICE, &heroes);
    assert!(game.client(ALICE).heard(EventKind::Damaged).len() <= 3, "old hits are not shown");
}
