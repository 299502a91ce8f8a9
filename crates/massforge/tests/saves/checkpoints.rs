//! A checkpoint is an exact copy.

use massforge::{EventKind, OnMisfit, Tag};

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
