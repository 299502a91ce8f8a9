//! Removing every effect leaves no residue.

use massforge::{Entity, Number, Time, World};

use crate::campaign::check;
use crate::driver::Driver;
use crate::generate::{HELD_TAGS, Style};
use crate::observed::{Fact, Verdict, same};

/// Removes the entity's instances, and says whether `on_remove` left it without any.
fn strip(world: &mut World, entity: Entity) -> bool {
    (0..50).any(|_| {
        let oldest = world.effects(entity).next();
        oldest.inspect(|it| world.remove_instance(entity, it.instance).unwrap()).is_none()
    })
}

fn is_bare(fact: &Fact) -> Verdict {
    match *fact {
        Fact::Attribute { name, base, current } => same(name, current, base),
        Fact::Tag { name, count } if HELD_TAGS.contains(&name) => same(name, count, 0),
        _ => Ok(()),
    }
}

#[test]
fn removing_every_effect_leaves_no_residue() {
    check(60, Style::UNPREDICTABLE, |case, rules| {
        let mut driver = Driver::new(case, rules);
        case.calls.iter().for_each(|call| _ = driver.call(call));
        let entities: Vec<Entity> = driver.world.entities().collect();
        for &entity in &entities {
            if strip(&mut driver.world, entity) {
                driver.facts_of(entity).iter().try_for_each(is_bare)?;
                same("shield", driver.world.shield(entity), Number::ZERO)?;
            }
        }
        let world = &mut driver.world;
        // A despawn ends children elsewhere, whose lists may summon.
        while let Some(entity) = { world.entities().next() } {
            world.despawn(entity).unwrap();
        }
        world.set_paused(false);
        world.set_held(false);
        world.set_dilation(Number::ONE).unwrap();
        world.tick(Time::from_secs(1_000_000)).unwrap();
        let statistics = world.statistics();
        same("records", statistics.scheduled_effects, 0)?;
        same("due instances", statistics.due_last_tick, 0)
    });
}
