//! What holds of the schedule and the instances after every call.

use massforge::{EventKind, EventKinds, Time, World};

use crate::campaign::check;
use crate::case::{Call, Case, Group};
use crate::driver::Driver;
use crate::generate::Style;
use crate::observed::{Verdict, same};
use crate::twins::listen;

fn holds(what: &str, condition: bool) -> Verdict {
    same(what, condition, true)
}

fn schedule_is_sound(world: &World, may_stand_still: bool) -> Verdict {
    let statistics = world.statistics();
    let instances = || world.entities().flat_map(|entity| world.effects(entity));
    let timed = instances().filter(|it| it.duration.is_some() || it.next_pulse.is_some()).count();
    same("active effects", statistics.active_effects, instances().count() as u64)?;
    same("schedule records", statistics.scheduled_effects, statistics.active_effects)?;
    holds(
        "every deadline has an entry",
        may_stand_still || statistics.heap_entries >= timed as u64,
    )?;
    holds("the heap is bounded", statistics.heap_entries <= 2 * statistics.scheduled_effects + 64)
}

fn instances_are_sound(world: &World) -> Verdict {
    let rules = world.rules();
    world.entities().try_for_each(|entity| {
        let own = || world.effects(entity);
        holds("within the slots", own().count() <= rules.limits().effect_slots as usize)?;
        holds("oldest first", own().is_sorted_by_key(|it| it.instance.number()))?;
        holds(
            "within the limit",
            own().all(|it| (1..=world.stack_limit(entity, it.effect)).contains(&it.stacks)),
        )?;
        holds("the dead do not cast", world.is_alive(entity) || world.cast(entity).is_none())
    })
}

fn values_are_in_bounds(world: &World) -> Verdict {
    world.entities().try_for_each(|entity| {
        world.rules().attributes().try_for_each(|id| {
            let (value, bounds) =
                world.attribute(entity, id).zip(world.bounds(entity, id)).unwrap();
            // Where the bounds cross, the minimum wins.
            let bounds = *bounds.start()..=*bounds.end().max(bounds.start());
            let name = world.rules().name(id);
            holds(&format!("{name}, {value}, is within {bounds:?}"), bounds.contains(&value))
        })
    })
}

/// What holds of any world, whatever has been done to it.
pub fn is_sound(case: &Case, world: &World) -> Verdict {
    schedule_is_sound(world, case.has(Group::Clocks))?;
    instances_are_sound(world)?;
    values_are_in_bounds(world)
}

fn everything_ends_once(world: &World) -> Verdict {
    use EventKind::{Activated, Applied, Cancelled, Completed, Expired, Removed};
    let count = |kind| world.event_count(kind);
    let casts = world.entities().filter_map(|entity| world.cast(entity)).count() as u64;
    let active = world.statistics().active_effects;
    same("instances", count(Expired) + count(Removed) + active, count(Applied))?;
    same("uses", count(Completed) + count(Cancelled) + casts, count(Activated))
}

fn nothing_is_due(world: &World) -> Verdict {
    let waits = world.entities().flat_map(|entity| {
        let instances = world
            .effects(entity)
            .flat_map(|it| [it.duration.map(|it| it.remaining), it.next_pulse]);
        instances.flatten().chain(world.cast(entity).map(|cast| cast.progress.remaining))
    });
    let waits = waits.chain(world.payloads().map(|it| it.remaining));
    holds("nothing is overdue", waits.min() != Some(Time::ZERO))?;
    same("pending requests", world.statistics().pending_requests, 0)
}

#[test]
fn the_invariants_hold_after_every_call() {
    check(60, Style::UNPREDICTABLE, |case, rules| {
        let mut driver = Driver::new(case, rules);
        listen(&mut driver.world, case, EventKinds::NONE);
        case.each_call(|call| {
            if let Call::Advance(delta) = *call {
                let world = &mut driver.world;
                let progress = world.advance(delta).unwrap();
                if !(progress.out_of_budget || world.is_paused() || world.is_held()) {
                    nothing_is_due(world)?;
                }
            } else {
                _ = driver.call(call);
            }
            is_sound(case, &driver.world)?;
            everything_ends_once(&driver.world)
        })
    });
}
