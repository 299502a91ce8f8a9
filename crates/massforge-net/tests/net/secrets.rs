//! No byte of a secret goes to anyone outside its circle.

use massforge::{Action, EventKind, Number, Rules, Visibility};
use massforge_net::{ClientId, TeamId};

use crate::support::{ALICE, BOB, CLEAR, Game, STORM};

/// What each client is sent of a game in which Alice's hero has these secrets, and poisons Bob's.
/// The third client is in her team.
fn wires(secret: &str, seed: u64) -> Vec<Vec<Vec<u8>>> {
    let mut game = Game::new(CLEAR);
    let mate = game.join();
    [ALICE, mate]
        .into_iter()
        .for_each(|it| game.server.set_client_team(&mut game.world, it, Some(TeamId(1))).unwrap());
    let [hero, foe] = game.duel();
    game.world.reseed(seed);
    game.act(secret, hero);
    game.world
        .perform(&Action::apply(game.world.rules().effect("poison").unwrap()).on(foe).by(hero))
        .unwrap();
    game.run(200);
    game.clients.into_iter().map(|client| client.wire).collect()
}

#[test]
fn packets_differ_only_for_those_who_may_know() {
    let plain = wires("{ add = 'luck', amount = 0 }", 0);
    for (secret, known_to) in [
        ("{ add = 'luck', amount = 777 }", [false, false, false]),
        ("{ add = 'gold', amount = 777 }", [true, false, false]),
        ("{ add = 'mana', amount = -77 }", [true, false, true]),
        ("{ add_tag = 'plan.ambush' }", [true, false, true]),
        ("{ add = 'power', amount = 1 }", [true, true, true]),
    ] {
        let differs = wires(secret, 99).into_iter().zip(&plain).map(|(one, other)| one != *other);
        assert_eq!(Vec::from_iter(differs), known_to, "{secret}");
    }
}

#[test]
fn a_secret_effect_shows_only_in_what_it_does_to_public_things() {
    let mut game = Game::new(CLEAR);
    let [hero, _] = game.duel();
    game.act("{ apply = 'curse' }", hero);
    game.run(90);
    let formulas = [
        "stacks(owner, curse)",
        "tag(owner, 'state.cursed')",
        "tag(owner, 'state.stunned')",
        "owner.power",
    ];
    assert_eq!(formulas.map(|it| game.reads(ALICE, hero, it)), [0, 0, 1, 7].map(Number::from));
    let client = game.client(ALICE);
    assert!(
        [EventKind::Applied, EventKind::Pulse, EventKind::Cue]
            .iter()
            .all(|&kind| client.heard(kind).is_empty())
    );
    assert_eq!(
        Vec::from_iter(client.heard(EventKind::Damaged).iter().map(|(hit, _)| hit.origin())),
        [None]
    );
}

#[test]
fn secrets_go_with_the_owner_and_the_team() {
    let mut game = Game::new(STORM);
    let [hero, _] = game.duel();
    game.act("{ set = 'gold', amount = 60 }", hero);
    let knowledge = |game: &mut Game, client: ClientId| {
        game.run(90);
        let own = game.seen(client, hero).unwrap();
        (
            game.client(client).replica.audience(own),
            game.reads(client, hero, "owner.gold + tag(owner, 'state.rich')"),
        )
    };
    assert_eq!(knowledge(&mut game, ALICE), (Some(Visibility::Owner), Number::from(61)));
    assert_eq!(knowledge(&mut game, BOB), (Some(Visibility::Everyone), Number::ZERO));

    game.server.set_owner(&mut game.world, hero, Some(BOB)).unwrap();
    game.server.set_entity_team(&mut game.world, hero, Some(TeamId(2))).unwrap();
    game.server.set_client_team(&mut game.world, ALICE, Some(TeamId(2))).unwrap();
    assert_eq!(knowledge(&mut game, ALICE), (Some(Visibility::Team), Number::ZERO));
    assert_eq!(knowledge(&mut game, BOB), (Some(Visibility::Owner), Number::from(61)));

    game.server.disconnect(&mut game.world, BOB).unwrap();
    assert_eq!(game.server.owner(hero), None);
}

#[test]
fn rules_that_would_give_a_secret_away_do_not_load() {
    let regenerates =
        "attributes.mana = {}\ntemplates.mage.regen = [{ attribute = 'mana', per_second = 1 }]";
    for (rules, culprit) in [
        ("attributes = { cap.visibility = 'owner', health.max = 'cap' }".to_owned(), "`cap`"),
        (
            "tags.big.visibility = 'team'\nattributes.health.max = \"tag(owner, 'big.very')\""
                .to_owned(),
            "the tag `big.very`",
        ),
        (
            format!(
                "{regenerates}\nattributes.key.visibility = 'server'\nattributes.sum.formula = 'mana + key'"
            ),
            "`key`",
        ),
        (
            format!(
                "{regenerates}\neffects.sap = {{ visibility = 'owner', duration = 1, modifiers = [{{ attribute = 'mana', add = -1 }}] }}"
            ),
            "the effect `sap`",
        ),
    ] {
        let error = Rules::from_toml(&rules).unwrap_err().to_string();
        assert!(error.contains(&format!("depends on {culprit}")), "{error}");
    }
}
