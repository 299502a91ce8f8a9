//! A packet that is damaged, forged or made for other rules is refused with a reason and changes nothing.

use massforge::{Entity, EventKind, Rules, Time};
use massforge_net::{ClientId, PacketError, Replica};

use crate::support::{ALICE, CLEAR, Game, RULES};

const FROM_SERVER: u64 = 1;
const FROM_CLIENT: u64 = 2;

/// A packet with some bits flipped, under a checksum that is right again.
fn forged(packet: &[u8], sender: u64, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut packet = packet.to_vec();
    for _ in 0..random.u32(1..4) {
        let at = random.usize(8..packet.len());
        packet[at] ^= 1 << random.u32(..8);
    }
    let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&packet[4..], sender) as u32;
    packet[..4].copy_from_slice(&checksum.to_le_bytes());
    packet
}

/// A game whose next packet to Alice is her first, and has something of everything.
fn busy_game() -> (Game, [Entity; 2]) {
    let mut game = Game::new(CLEAR);
    let heroes = [(); 2].map(|()| game.spawn("hero"));
    game.server.set_owner(&mut game.world, heroes[0], Some(ALICE)).unwrap();
    game.show_all();
    game.world.advance(Time::from_secs(1)).unwrap();
    for action in [
        "apply = 'poison'",
        "apply = 'brand'",
        "apply = 'sprint'",
        "apply = 'ward'",
        "add = 'mana', amount = -5",
        "add_tag = 'new'",
    ] {
        heroes.into_iter().for_each(|hero| game.act(&format!("{{ {action} }}"), hero));
    }
    let bolt = massforge::Use::new(game.world.rules().ability("bolt").unwrap(), heroes[1]);
    game.world.use_ability(&bolt.on(heroes[0])).unwrap();
    (game, heroes)
}

#[test]
fn damage_and_other_rules_are_named() {
    let (mut game, _) = busy_game();
    let packet = game.server.send(&mut game.world, ALICE, 1200).unwrap().to_vec();
    let replica = &mut game.clients[0].replica;
    for at in 0..packet.len() {
        let mut flipped = packet.clone();
        flipped[at] ^= 16;
        assert_eq!(
            [replica.receive(&flipped), replica.receive(&packet[..at])],
            [Err(PacketError::Damaged); 2]
        );
    }
    assert_eq!(game.server.receive(ALICE, &packet), Err(PacketError::Damaged));
    assert_eq!(game.server.receive(ClientId(9), replica.send()), Err(PacketError::UnknownClient));
    assert_eq!((replica.world().entity_count(), replica.drain_events().count()), (0, 0));

    let mut stranger =
        Replica::new(&Rules::from_toml(&RULES.replace("mana = 30", "mana = 3")).unwrap());
    assert_eq!(stranger.receive(&packet), Err(PacketError::OtherRules));
    assert_eq!(game.server.receive(ALICE, stranger.send()), Err(PacketError::OtherRules));
}

#[test]
fn a_forged_packet_is_refused_whole_or_is_safe_to_play_on() {
    let (mut game, _) = busy_game();
    let packet = game.server.send(&mut game.world, ALICE, 1200).unwrap().to_vec();
    let (rules, random, mut refused) = (game.world.rules(), &mut fastrand::Rng::with_seed(3), 0);
    for _ in 0..900 {
        let mut replica = Replica::new(rules);
        if let Err(error) = replica.receive(&forged(&packet, FROM_SERVER, random)) {
            refused += 1;
            assert!(matches!(error, PacketError::Malformed(_)));
            assert_eq!(replica.send(), Replica::new(rules).send());
            assert_eq!((replica.world().entity_count(), replica.drain_events().count()), (0, 0));
            assert_eq!(replica.receive(&packet), Ok(()));
        }
        let entities = Vec::from_iter(replica.world().entities());
        for (&entity, ability) in
            entities.iter().flat_map(|it| rules.abilities().take(3).map(move |id| (it, id)))
        {
            _ = replica.use_ability(ability, entity, None);
            _ = replica.use_ability(ability, entity, entities.last().copied());
            replica.advance(Time::from_millis(700));
            assert!(replica.world().inspect(entity).is_some());
        }
    }
    assert!((300..870).contains(&refused), "{refused}");
}

#[test]
fn no_forged_request_uses_a_closed_ability_or_another_caster() {
    let random = &mut fastrand::Rng::with_seed(4);
    let mut uses = 0;
    for _ in 0..300 {
        let (mut game, [hero, foe]) = busy_game();
        game.world.cancel_lifecycle(game.world.cast(foe).unwrap().lifecycle).unwrap();
        game.clients[0]
            .replica
            .receive(game.server.send(&mut game.world, ALICE, 1200).unwrap())
            .unwrap();
        (0..20).for_each(|_| _ = game.ask(ALICE, "gamble", hero, Some(foe)).unwrap());
        game.world.record_events(EventKind::Activated);
        _ = game
            .server
            .receive(ALICE, &forged(game.clients[0].replica.send(), FROM_CLIENT, random));
        game.server.update(&mut game.world, Time::ZERO);
        let smite = massforge::Origin::Ability(game.world.rules().ability("smite").unwrap());
        for event in game.world.drain_events() {
            assert!(event.entity() == Some(hero) && event.origin() != Some(smite));
            uses += 1;
        }
    }
    assert!(uses > 0, "some forgeries are requests that Alice may make");
}
