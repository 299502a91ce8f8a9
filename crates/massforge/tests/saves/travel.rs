//! Only game time moves saved state, and nothing of one world means anything in the next.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use massforge::{EventKinds, Number, OnMisfit, Refusal, Restore, Time, Use};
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
fn half_speed_uses_half_the_time_before_and_after_a_load() {
    let (mut world, mage, _) = veteran(&rules());
    world.set_dilation(Number::from_millionths(500_000)).unwrap();
    world.wait("1s");
    let mut loaded = world.reopen(&rules(), OnMisfit::Refuse);
    loaded.world.wait("1s");
    loaded.world.expect(loaded.handles.entity(mage).unwrap(), "cooldown(owner, beam)", 7.5);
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
