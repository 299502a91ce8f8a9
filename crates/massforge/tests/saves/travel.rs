//! Only game time moves saved state, and nothing of one world means anything in the next.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use massforge::{EventKinds, OnMisfit, Refusal, Restore, Time, Use};
use serde_json::json;

use crate::support::*;

#[test]
fn a_pause_and_a_zero_delta_use_no_time() {
    let (mut world, mage, _) = veteran(&rules());
    let before = world.snap(mage);
    world.tick(Time::ZERO).unwrap();
    world.advance(Time::ZERO).unwrap();
    world.set_paused(true);
    let hit = world.compile(json!({ "damage": 1 }));
    world.queue(hit.on(mage)).unwrap();
    world.tick(time("1h")).unwrap();
    world.wait("1h");
    assert_eq!(
        (world.snap(mage), world.events(), world.statistics().pending_requests),
        (before, vec![], 1)
    );
}

#[test]
fn every_queue_waits_out_a_pause_and_then_keeps_its_budget() {
    let edit = ("[curves]", "[limits]\nqueue_budget = 1\n[effects.jolt]\n[curves]");
    let mut world = world(&patched(&[edit]));
    let [mage, orc] = ["mage", "orc"].map(|name| world.add(name));
    world.set_paused(true);
    for _ in 0..2 {
        world.queue_restore(Restore::state(&world.snap(mage), mage)).unwrap();
        world
            .queue_restore(Restore::attributes(&world.snapshot_attributes(orc).unwrap(), orc))
            .unwrap();
        for action in [
            json!({ "heal": 1 }),
            json!({ "add_tag": "mark" }),
            json!({ "apply": "jolt" }),
            json!({ "apply": "curse" }),
            json!({ "damage": 1 }),
        ] {
            let action = world.compile(action).on(orc);
            world.queue(action).unwrap();
        }
        world.queue_use(&Use::new(world.rules().ability("bolt").unwrap(), mage).on(orc)).unwrap();
        let corpse = world.add("orc");
        world.act(json!({ "damage": 999 }), corpse);
    }
    world.tick(time("1h")).unwrap();
    world.wait("1h");
    assert_eq!(world.statistics().pending_requests, 18);
    world.set_paused(false);
    world.tick(time("1ms")).unwrap();
    assert_eq!((world.statistics().pending_requests, world.time()), (9, time("1ms")));
}

#[test]
fn dilation_scales_every_clock_before_and_after_a_load() {
    for (dilation, real) in [("0.5", "1s"), ("2", "250ms")] {
        let (mut plain, mage, orc) = veteran(&rules());
        plain.begin("bolt", orc, Some(mage));
        let mut dilated = plain.reopen(&rules(), OnMisfit::Refuse).world;
        dilated.set_dilation(dilation.parse().unwrap()).unwrap();
        dilated.wait(real);
        let mut loaded = dilated.reopen(&rules(), OnMisfit::Refuse);
        loaded.world.wait(real);
        plain.wait("1s");
        // Between them the two have a cooldown, a recharge, a cast, a channel, effects and regeneration.
        for entity in [mage, orc] {
            assert_eq!(
                loaded.world.snap(loaded.handles.entity(entity).unwrap()),
                plain.snap(entity)
            );
        }
        plain.expect(mage, "cooldown(owner, beam)", 7.5);
    }
}

#[test]
fn a_snapshot_holds_no_request_ticket_or_observer() {
    let (mut world, mage, orc) = veteran(&rules());
    let before = world.snap(mage);
    world.queue_use(&Use::new(world.rules().ability("bolt").unwrap(), mage).on(orc)).unwrap();
    world.observe(world.cast(mage).unwrap().lifecycle, |_| {}).unwrap();
    assert_eq!(world.snap(mage), before);
}

#[test]
fn uneven_steps_after_a_restore_come_to_the_same_and_each_pass_is_bounded() {
    let (old, mage, _) = veteran(&rules());
    let resumed = || {
        let mut world = world(&rules());
        let (heir, target) = (world.add("mage"), world.add("orc"));
        world.restore(&restore_of(&old.snap(mage), heir, target)).unwrap();
        world
    };
    let (mut whole, mut sliced, mut ticked) = (resumed(), resumed(), resumed());
    whole.wait("4s");
    ["7ms", "1993ms", "0s", "2s"].into_iter().for_each(|step| sliced.wait(step));
    assert_eq!((whole.state_hash(), whole.events()), (sliced.state_hash(), sliced.events()));
    ticked.tick(time("4s")).unwrap();
    // The most that the bleed may run, and two of the poison.
    assert_eq!(ticked.event_count(massforge::EventKind::Pulse), 64 + 2);
}

#[test]
fn teardown_drops_pending_work_without_a_callback() {
    let (mut world, mage, orc) = veteran(&rules());
    world.queue_use(&Use::new(world.rules().ability("bolt").unwrap(), orc).on(mage)).unwrap();
    world.queue_restore(Restore::state(&world.snap(orc), orc)).unwrap();
    let calls = Arc::new(AtomicU32::new(0));
    let (heard, observed) = (Arc::clone(&calls), Arc::clone(&calls));
    world.set_listener(EventKinds::ALL, move |_, _| _ = heard.fetch_add(1, Ordering::Relaxed));
    world
        .observe(world.cast(mage).unwrap().lifecycle, move |_| {
            _ = observed.fetch_add(1, Ordering::Relaxed)
        })
        .unwrap();
    let inspected = Arc::clone(&calls);
    world.add_inspector("quests", move |_, _| {
        Some(inspected.fetch_add(1, Ordering::Relaxed).into())
    });
    drop(world);
    assert_eq!((calls.load(Ordering::Relaxed), Arc::strong_count(&calls)), (0, 1));
}

#[test]
fn a_former_worlds_handles_are_refused_even_by_its_twin() {
    let (mut old, mage, orc) = veteran(&rules());
    let ticket = old.queue_restore(Restore::state(&old.snap(orc), orc)).unwrap();
    let (lifecycle, instance) =
        (old.cast(mage).unwrap().lifecycle, old.effects(mage).next().unwrap().instance);
    let massforge::Loaded { mut world, handles, .. } = old.reopen(&rules(), OnMisfit::Refuse);
    let heir = handles.entity(mage).unwrap();
    assert_eq!((heir.index(), heir.serial()), (mage.index(), mage.serial()));
    assert!(world.issued(heir) && !world.issued(mage));
    assert_eq!(world.snapshot(mage).err(), Some(Refusal::Stale));
    assert_eq!(world.restore(&Restore::state(&old.snap(orc), orc)), Err(Refusal::Stale));
    assert_eq!(world.cancel_ticket(ticket), Err(Refusal::Stale));
    assert_eq!(world.cancel_lifecycle(lifecycle), Err(Refusal::Stale));
    assert_eq!(world.remove_instance(heir, instance), Err(Refusal::Stale));

    assert_eq!(world.cancel_ticket(handles.ticket(ticket.number()).unwrap()), Ok(()));
    assert_eq!(world.cancel_lifecycle(handles.lifecycle(lifecycle.number()).unwrap()), Ok(()));
    assert_eq!(world.remove_instance(heir, handles.instance(instance.number()).unwrap()), Ok(()));
    assert_eq!(handles.ticket(ticket.number() + 1), None);
}
