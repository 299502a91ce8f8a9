//! Replication packets, both ways, with their checksums mended so that they are read.
//!
//! The input is laid over one packet of a real conversation, bit by bit, and may run past its end.
#![no_main]

use std::sync::LazyLock;

use massforge::{Rules, Time, Use, World};
use massforge_net::{ClientId, MIN_BUDGET, Replica, Server};

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    Rules::from_toml(include_str!("../../crates/massforge-net/tests/net/rules.toml")).unwrap()
});

const CLIENT: ClientId = ClientId(1);
const FRAME: Time = Time::from_millis(400);
/// The checksum and the mark of the rules.
const HEAD: usize = 8;
const FROM_SERVER: u64 = 1;
const FROM_CLIENT: u64 = 2;
const ROUNDS: [&str; 4] = [
    "{ do = [{ apply = 'poison' }, { apply = 'brand' }, { add = 'mana', amount = -5 }] }",
    "{ do = [{ apply = 'sprint' }, { add_tag = 'own.name' }, { cue = 'boom', inputs.size = 1 }] }",
    "{ do = [{ apply = 'ward' }, { apply = 'poison' }, { summon = 'rat', by = 'target' }] }",
    "{ damage = 30 }",
];

fn forge(packet: &mut Vec<u8>, sender: u64, mask: &[u8]) {
    packet.resize(packet.len().max(HEAD + mask.len()), 0);
    packet[HEAD..].iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
    let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&packet[4..], sender) as u32;
    packet[..4].copy_from_slice(&checksum.to_le_bytes());
}

/// Asks everything of every entity, as a game would.
fn play(replica: &mut Replica) {
    let entities = Vec::from_iter(replica.world().entities().take(3));
    for &entity in &entities {
        std::hint::black_box(replica.world().inspect(entity));
        for ability in RULES.abilities().take(4) {
            _ = replica.use_ability(ability, entity, None);
            _ = replica.use_ability(ability, entity, entities.get(1).copied());
        }
    }
    replica.advance(FRAME);
    replica.drain_events().for_each(drop);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, mask)) = bytes.split_first() else { return };
    let (victim, budget) = (usize::from(choice % 8), MIN_BUDGET << (choice / 8 % 3));
    let (mut world, mut server, mut replica) =
        (World::new(&RULES, 1), Server::default(), Replica::new(&RULES));
    let heroes = world.spawn_batch(RULES.template("hero").unwrap(), 2).unwrap();
    server.connect(CLIENT).unwrap();
    server.set_owner(&mut world, heroes[0], Some(CLIENT)).unwrap();
    for (round, action) in ROUNDS.into_iter().enumerate() {
        let everyone = Vec::from_iter(world.entities());
        server.set_interest(&mut world, CLIENT, everyone).unwrap();
        let action = world.parse_action(action).unwrap();
        _ = world.perform_batch(&action, &heroes);
        _ = world.use_ability(&Use::new(RULES.ability("bolt").unwrap(), heroes[1]).on(heroes[0]));

        let mut packet = server.send(&mut world, CLIENT, budget).unwrap().to_vec();
        if victim == 2 * round {
            forge(&mut packet, FROM_SERVER, mask);
        }
        let before = replica.world().state_hash();
        if replica.receive(&packet).is_err() {
            assert!(
                replica.world().state_hash() == before && replica.drain_events().next().is_none()
            );
        }
        play(&mut replica);

        let mut reply = replica.send().to_vec();
        if victim == 2 * round + 1 {
            forge(&mut reply, FROM_CLIENT, mask);
        }
        _ = server.receive(CLIENT, &reply);
        world.advance(FRAME).unwrap();
        server.update(&mut world, FRAME);
    }
});
