//! The model's answers to every query.

use super::Model;
use crate::case::Id;
use crate::generate::TAGS;
use crate::observed::Fact;

impl Model<'_> {
    pub(super) fn facts(&self) -> Vec<Fact> {
        let world =
            Fact::World { time: self.now, pending_requests: self.coordinator.pending_requests() };
        let place = |id: Option<Id>| id.map(|id| self.entities[id].place);
        let payloads =
            self.in_flight.iter().map(|&it| &self.payloads[it]).map(|it| Fact::Payload {
                effect: it.effect,
                stacks: it.stacks,
                source: place(it.source),
                target: place(it.target),
                left: it.arrival - self.now,
            });
        let entities = self.in_order().into_iter().flat_map(|id| self.facts_of(id));
        entities.chain(payloads).chain([world]).collect()
    }

    fn facts_of(&self, id: Id) -> Vec<Fact> {
        let entity = &self.entities[id];
        let mut facts = vec![Fact::Entity { place: entity.place, alive: entity.alive }];
        facts.extend(self.rules.attributes.keys().map(|&name| Fact::Attribute {
            name,
            base: self.base(id, name),
            current: self.current(id, name),
        }));
        facts.extend(TAGS.iter().map(|&name| Fact::Tag { name, count: self.tag_count(id, name) }));
        facts.extend(entity.instances.iter().map(|instance| Fact::Instance {
            effect: instance.effect,
            stacks: instance.stacks,
            source: instance.source.map(|it| self.entities[it].place),
            left: self.time_left(instance),
            shield: instance.shield,
            on: instance.on,
            item: instance.item,
        }));
        facts.extend(self.rules.abilities.keys().map(|&name| Fact::Ability {
            name,
            granted: self.is_granted(id, name),
            cooldown: self.own_wait(id, name),
            charges: self.charges(id, name),
            recharge: self.recharge(id, name),
        }));
        let groups = self.rules.cooldown_groups.keys();
        facts.extend(
            groups.map(|&name| Fact::Group { name, cooldown: self.group_cooldown(id, name) }),
        );
        let cast = entity.cast.as_ref();
        facts.extend(
            cast.map(|it| Fact::Cast { ability: it.usage.ability, left: self.phase_left(it) }),
        );
        facts
    }
}
