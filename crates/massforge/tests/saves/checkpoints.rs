//! A checkpoint is an exact copy, and the hash tells states apart exactly where gameplay can.

use massforge::{EventKind, HashSection, HostKey, Number, OnMisfit, Tag, Time, World};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_rollback_replays_to_the_same_events() {
    let mut world = world(&rules());
    let mut checkpoint = world.checkpoint().unwrap();
    for start in (0..200).step_by(10) {
        world.checkpoint_into(&mut checkpoint).unwrap();
        let [first, second] = [(); 2].map(|()| {
            world.rollback(&checkpoint).unwrap();
            assert_eq!(world.time(), checkpoint.time());
            (start..start + 10).for_each(|turn| brawl_turn(&mut world, turn));
            (world.state_hash(), world.events(), Vec::from_iter(world.entities()))
        });
        assert_eq!(first, second);
    }
}

#[test]
fn warm_checkpoints_do_not_allocate() {
    let mut world = world(&rules());
    let mut ring = Vec::from_iter((0..4).map(|_| world.checkpoint().unwrap()));
    let states = Vec::from_iter((0..120).map(|turn| {
        brawl_turn(&mut world, turn);
        world.checkpoint().unwrap()
    }));
    let mut cycle = || {
        for (turn, state) in states.iter().enumerate() {
            world.rollback(state).unwrap();
            world.checkpoint_into(&mut ring[turn % 4]).unwrap();
        }
    };
    cycle();
    cycle();
    assert_eq!(allocation_counter::measure(cycle).count_total, 0);
}

#[test]
fn a_checkpoint_brings_its_own_rules_and_identity() {
    let (mut world, mage, _) = veteran(&rules());
    let (checkpoint, hash) = (world.checkpoint().unwrap(), world.state_hash());
    world
        .reload_rules(
            &patched(&[("bleed", "gash"), ("scares = {}", "scares = {}\nluck = {}")]),
            OnMisfit::Drop,
        )
        .unwrap();
    let mut other = crate::support::world(world.rules());
    let stranger = other.add("orc");
    for world in [&mut world, &mut other] {
        world.rollback(&checkpoint).unwrap();
        assert_eq!(world.state_hash(), hash);
        world.expect(mage, "stacks(owner, bleed)", 2.0);
    }
    assert_eq!((other.exists(stranger), other.events()), (false, vec![]));
}

#[test]
fn a_rollback_keeps_later_names_and_counts_but_not_later_observers() {
    let (mut world, mage, orc) = veteran(&rules());
    let checkpoint = world.checkpoint().unwrap();
    let tag: Tag = world.intern("later").unwrap();
    let (sender, observed) = std::sync::mpsc::channel();
    let bolt = world.begin("bolt", orc, Some(mage));
    world.observe(bolt, move |event| sender.send(event.kind()).unwrap()).unwrap();
    world.rollback(&checkpoint).unwrap();
    assert_eq!(world.begin("bolt", orc, Some(mage)), bolt);
    world.wait("5s");
    assert_eq!((world.name(tag), observed.try_iter().count()), ("later", 0));
    assert_eq!(world.event_count(EventKind::Activated), 4);
}

#[test]
fn the_hash_ignores_slicing_event_filters_reads_and_the_order_of_names() {
    let (mut plain, mut busy) = (World::new(&rules(), 7), world(&rules()));
    (0..5).rev().for_each(|mark| _ = busy.intern::<Tag>(&format!("mark.{mark}")));
    for turn in 0..200 {
        for world in [&mut plain, &mut busy] {
            (0..3).for_each(|call| brawl_call(world, turn * 3 + call));
        }
        plain.wait("700ms");
        for slice in ["1ms", "333ms", "366ms"] {
            busy.wait(slice);
            for entity in Vec::from_iter(busy.entities()) {
                // It changes nothing, but brings the stored regeneration up to now.
                busy.act(json!({ "remove_tag": "absent" }), entity);
            }
        }
        assert_eq!(busy.state_hash(), plain.state_hash(), "turn {turn}");
    }
}

#[test]
fn a_difference_shows_in_its_own_section() {
    let (mut world, mage, orc) = veteran(&rules());
    let (checkpoint, before) = (world.checkpoint().unwrap(), world.state_hash());
    let act = |action: Value| move |world: &mut World| world.act(action.clone(), mage);
    let changes: [&dyn Fn(&mut World); HashSection::ALL.len()] = [
        &|world| world.set_dilation(Number::ZERO).unwrap(),
        &act(json!({ "let": "x", "value": "random(0, 1)" })),
        &|world| world.set_key(orc, HostKey(0)).unwrap(),
        &act(json!({ "add": "scares", "amount": 0.000001 })),
        &act(json!({ "add_tag": "x" })),
        &act(json!({ "extend": "ward", "amount": "1ms" })),
        &act(json!({ "revoke": "bolt" })),
        &|world| {
            world.begin("bolt", orc, Some(mage));
        },
        &|world| _ = world.queue(massforge::Action::interrupt().on(orc)),
    ];
    for (change, &section) in changes.into_iter().zip(HashSection::ALL) {
        world.rollback(&checkpoint).unwrap();
        change(&mut world);
        // A cast also starts its group's cooldown.
        let also = (section == HashSection::Casts).then_some(HashSection::Abilities);
        assert_eq!(
            Vec::from_iter(world.state_hash().differences(&before)),
            Vec::from_iter(also.into_iter().chain([section]))
        );
        assert_ne!(world.state_hash().value(), before.value());
    }
}

#[test]
fn the_order_of_instances_shows_in_the_hash_but_their_handles_do_not() {
    let [first, again, swapped] =
        [["curse", "ward", "rage"], ["curse", "ward", "rage"], ["curse", "rage", "ward"]].map(
            |effects| {
                let mut world = world(&rules());
                let orc = world.add("orc");
                effects.into_iter().for_each(|effect| world.apply(effect, orc, orc));
                (world, orc)
            },
        );
    let (mut again, orc) = again;
    again.restore(&massforge::Restore::state(&again.snap(orc), orc)).unwrap();
    assert_eq!(again.state_hash(), first.0.state_hash());
    assert_ne!(swapped.0.state_hash(), first.0.state_hash());
}

#[test]
fn cooldowns_that_are_over_leave_no_trace_in_the_hash() {
    let hashes = [true, false].map(|used| {
        let mut world = world(&rules());
        let orc = world.add("orc");
        world.apply("vigor", orc, orc);
        world.apply("ward", orc, orc);
        if used {
            world.begin("dash", orc, None);
            world.act(json!({ "damage": 0 }), orc);
        }
        world.advance(Time::from_secs(6)).unwrap();
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}
