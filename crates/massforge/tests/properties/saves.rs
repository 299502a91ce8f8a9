//! A save and load, a rollback or a snapshot's round trip changes nothing after it.

use massforge::{Entity, EntitySnapshot, EventKinds, OnMisfit, Restore, Warning, World, WorldSave};

use crate::campaign::check;
use crate::case::{Case, Group};
use crate::generate::Style;
use crate::observed::{same, same_lists};
use crate::twins::{Twins, listen};

#[test]
fn saving_and_loading_changes_nothing() {
    check(25, Style::UNPREDICTABLE, |case, rules| {
        let mut twins = Twins::new(case, rules);
        case.each_call(|call| {
            if twins.dice.u32(..4) == 0 {
                let save = twins.subject.world.save().unwrap();
                let bytes = if twins.dice.bool() {
                    save.to_bytes()
                } else {
                    save.to_json().unwrap().into()
                };
                let loaded = WorldSave::from_bytes(&bytes)
                    .and_then(|it| World::load(rules, &it, OnMisfit::Refuse));
                twins.subject.move_to(case, loaded.map_err(|error| format!("loading: {error}"))?);
                listen(&mut twins.subject.world, case, EventKinds::NONE);
                twins.same_state()?;
            }
            twins.call(call)?;
            same_lists("events", &twins.subject.events(), &twins.reference.events())?;
            twins.same_state()
        })
    });
}

#[test]
fn a_rollback_undoes_everything_since_its_checkpoint() {
    check(20, Style::UNPREDICTABLE, |case, rules| {
        let mut twins = Twins::new(case, rules);
        let mut checkpoint = twins.subject.world.checkpoint().unwrap();
        let mut upcoming = &case.calls[..];
        case.each_call(|call| {
            if twins.dice.u32(..4) == 0 {
                let subject = &mut twins.subject;
                let kept = (subject.entities.clone(), subject.seats);
                subject.world.checkpoint_into(&mut checkpoint).unwrap();
                upcoming
                    .iter()
                    .take(twins.dice.usize(..12))
                    .for_each(|call| _ = subject.call(call));
                subject.world.drain_events().for_each(drop);
                subject.world.rollback(&checkpoint).unwrap();
                (subject.entities, subject.seats) = kept;
            }
            upcoming = &upcoming[1..];
            twins.call(call)?;
            twins.identical()
        })
    });
}

/// A snapshot clears the handles of outside sources, and a restore ends the links to other entities.
fn survives_a_snapshot(case: &Case, world: &World, entity: Entity) -> bool {
    let may_link = [Group::Links, Group::Auras, Group::Summons].iter().any(|&it| case.has(it));
    world.is_alive(entity)
        && (!may_link || world.entities().count() == 1)
        && world.effects(entity).all(|it| it.source.is_none_or(|source| source == entity))
}

#[test]
fn restoring_an_entity_to_what_it_is_changes_nothing() {
    check(25, Style::UNPREDICTABLE, |case, rules| {
        let mut twins = Twins::new(case, rules);
        // A restore tries again to settle thresholds that were left unstable.
        let mut unstable = false;
        case.each_call(|call| {
            let world = &mut twins.subject.world;
            let chosen = world.entities().nth(twins.dice.usize(..6));
            if let Some(entity) =
                chosen.filter(|&entity| !unstable && survives_a_snapshot(case, world, entity))
            {
                let snapshot =
                    EntitySnapshot::from_bytes(&world.snapshot(entity).unwrap().to_bytes())
                        .unwrap();
                let mut restore = Restore::state(&snapshot, entity);
                if let Some(target) = world.cast(entity).and_then(|cast| cast.target) {
                    restore = restore.target(snapshot.target_reference(), target);
                }
                same("the restore", world.restore(&restore).map(|skipped| skipped.len()), Ok(0))?;
                world.drain_events().for_each(drop);
                same_lists(
                    "queries after a restore",
                    &twins.subject.facts(),
                    &twins.reference.facts(),
                )?;
            }
            let expected = twins.reference.observe(call);
            unstable |=
                expected.events.iter().any(|it| it.detail == Warning::UnstableThresholds.name());
            twins.subject.observe(call).same_as(&expected)
        })
    });
}
