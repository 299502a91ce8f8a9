//! A mirror that is shown only what the watch reports answers every query as the world does.

use massforge::replication::{Alias, Intent, Mirror, Sight, Watch};
use massforge::{Entity, EventKinds, Inspection, Time, Visibility, World};

use crate::campaign::check;
use crate::driver::Driver;
use crate::generate::Style;
use crate::observed::same;

fn see(entity: Entity) -> Option<Sight> {
    Some(Sight { alias: Alias::of(entity), audience: Visibility::Owner })
}

/// All that `inspect` says, but for what images leave out and the order of summons.
fn facts(world: &World, entity: Entity) -> Option<Inspection> {
    let Inspection::Map(mut all) = world.inspect(entity)? else { unreachable!("it is a map") };
    all.insert("summons".into(), (world.summons(entity).count() as u32).into());
    if let Some(Inspection::List(effects)) = all.get_mut("effects") {
        for effect in effects {
            let Inspection::Map(fields) = effect else { unreachable!("it is a map") };
            fields.retain(|name, _| name != "source_id" && name != "linked_to");
        }
    }
    Some(Inspection::Map(all))
}

#[test]
fn a_mirror_equals_its_world_and_can_be_played_on() {
    check(15, Style::UNPREDICTABLE, |case, rules| {
        let (mut driver, mut watch) = (Driver::new(case, rules), Watch::new(EventKinds::ALL));
        let (mut mirror, mut player) = (Mirror::new(rules), Mirror::new(rules));
        let (mut known, mut image) = (Vec::<Entity>::new(), Vec::new());
        case.each_call(|call| {
            _ = driver.call(call);
            let world = &mut driver.world;
            world.read_watch(&mut watch);
            mirror.set_time(world.time());
            known.extract_if(.., |it| !world.exists(*it)).for_each(|it| mirror.hide(Alias::of(it)));
            for entity in Vec::from_iter(world.entities()) {
                if !known.contains(&entity) {
                    known.push(entity);
                    world.watch(entity, true);
                } else if !watch.changed().contains(&entity.index()) {
                    continue;
                }
                world.image(entity, see, &mut image);
                let alias = Alias::of(entity);
                mirror.show(alias, &image).map_err(|error| format!("its image: {error}"))?;

                let uses =
                    rules.abilities().take(2).map(|id| (world.time(), Intent::Use(id, None)));
                player.set_time(world.time() + Time::from_millis(300));
                player.predict(alias, &image, world.time(), &Vec::from_iter(uses)).unwrap();
                same(
                    "life",
                    player.world().is_alive(player.entity(alias)),
                    world.is_alive(entity),
                )?;
            }
            for event in watch.events() {
                world.event_image(event, see, &mut image);
                mirror.raise(&image).map_err(|error| format!("{event:?}: {error}"))?;
                let raised = mirror.drain_events().last().map(|it| format!("{:?}", it.detail()));
                same("an event", raised, Some(format!("{:?}", event.detail())))?;
            }
            known.iter().try_for_each(|&entity| {
                let own = mirror.entity(Alias::of(entity));
                same("queries", facts(mirror.world(), own), facts(world, entity))
            })
        })
    });
}
