//! Makes a case's calls on a real world, and observes it.

use std::collections::BTreeSet;

use massforge::{
    Action, Detail, Entity, Event, EventKind, EventKinds, HostKey, Loaded, Number, Refusal, Rules,
    SourceId, Spawn, Tag, Use, World,
};

use crate::case::{self, Call, Case, Id, Name, RuleSet, SEATS, Seat, Upset, to_spec};
use crate::generate::TAGS;
use crate::observed::{Answer, Fact, Observation, Place, Seen};

/// The engine's rules for a case, if it is a valid one. Shrinking makes many that are not.
pub fn load(case: &Case) -> Result<Rules, String> {
    let rules = case.rules.edited(&[])?;
    let mut world = World::new(&rules, 0);
    let mut is_known = |call: &Call| match call {
        Call::Spawn { template, .. } => rules.template(template).is_ok(),
        Call::Use { ability, .. } | Call::Upset(Upset::Ask { ability, .. }) => {
            rules.ability(ability).is_ok()
        }
        Call::Upset(Upset::Edit { edits, .. }) => case.rules.edited(edits).is_ok(),
        Call::Act { action, .. } => {
            to_spec(action).is_some_and(|spec| world.compile_action(&spec, &mut ()).is_ok())
        }
        _ => true,
    };
    if let Some(call) = case.calls.iter().find(|call| !is_known(call)) {
        return Err(format!("{call} does not suit the rules"));
    }
    let valid = case.is_seated() && rules.attribute("health").is_ok();
    if valid { Ok(rules) } else { Err("a call names something that is not there".into()) }
}

pub struct Driver<'c> {
    pub world: World,
    names: &'c RuleSet,
    tags: Vec<Tag>,
    /// Every entity that the calls have spawned. Its place here is its host key.
    pub entities: Vec<Entity>,
    pub seats: [Id; SEATS],
}

fn place(entity: Entity) -> Place {
    Place { index: entity.index(), serial: entity.serial() }
}

fn intern_tags(world: &mut World) -> Vec<Tag> {
    TAGS.iter().map(|tag| world.intern(tag).expect("a dotted name")).collect()
}

/// Records every event, lands every payload, and answers every area as [`case::Area`] says.
fn connect(world: &mut World, most_entities: usize) {
    world.record_events(EventKinds::ALL);
    world.set_auto_landing(true);
    let marked: Tag = world.intern("marked").expect("a dotted name");
    world.set_areas(move |context, area, members| {
        let world = context.world();
        let is_in = |entity| world.name(area) == "all" || world.tag_count(entity, marked) > 0;
        let known = (0..most_entities as u64).filter_map(|key| world.entity_with_key(HostKey(key)));
        members.extend(known.filter(|&entity| world.is_alive(entity) && is_in(entity)));
    });
}

impl<'c> Driver<'c> {
    pub fn new(case: &'c Case, rules: &Rules) -> Self {
        let mut world = World::new(rules, case.seed);
        connect(&mut world, case.spawns());
        let tags = intern_tags(&mut world);
        Self { world, names: &case.rules, tags, entities: Vec::new(), seats: [0; SEATS] }
    }

    /// Goes on in a world that was loaded from a save of this one.
    pub fn move_to(&mut self, case: &Case, loaded: Loaded) {
        self.world = loaded.world;
        connect(&mut self.world, case.spawns());
        self.tags = intern_tags(&mut self.world);
        for entity in &mut self.entities {
            *entity = loaded.handles.entity(*entity).expect("every handle has a counterpart");
        }
    }

    pub fn seated(&self, seat: Seat) -> Entity {
        self.entities[self.seats[seat.0]]
    }

    fn action(&mut self, action: &case::Action) -> Action {
        let spec = to_spec(action).expect("the case was checked");
        self.world.compile_action(&spec, &mut ()).expect("the case was checked")
    }

    pub fn usage(&self, ability: Name, by: Seat, on: Option<Seat>) -> Use {
        let ability = self.world.rules().ability(ability).expect("the case was checked");
        Use::new(ability, self.seated(by)).on(on.map(|on| self.seated(on)))
    }

    fn spawn(
        &mut self,
        template: Name,
        seat: Seat,
        source_id: Option<Name>,
    ) -> Result<(), Refusal> {
        let template = self.world.rules().template(template).expect("the case was checked");
        let spawn = Spawn::new(template).key(HostKey(self.entities.len() as u64));
        let spawn = source_id.into_iter().map(SourceId::named).fold(spawn, Spawn::source_id);
        self.seats[seat.0] = self.entities.len();
        self.entities.push(self.world.spawn(spawn)?);
        Ok(())
    }

    pub fn call(&mut self, call: &Call) -> Answer {
        self.make(call).map_err(Refusal::name)
    }

    fn make(&mut self, call: &Call) -> Result<Option<Number>, Refusal> {
        match *call {
            Call::Spawn { template, seat, source_id } => self.spawn(template, seat, source_id)?,
            Call::RefreshAuras(seat) => self.world.refresh_auras(self.seated(seat))?,
            Call::Despawn(seat) => self.world.despawn(self.seated(seat))?,
            Call::Act { ref action, on, by, queued } => {
                let has_amount = action.has_amount();
                let action =
                    self.action(action).on(self.seated(on)).by(by.map(|by| self.seated(by)));
                if queued {
                    return self.world.queue(action).map(|_| None);
                }
                return self.world.perform(&action).map(|it| has_amount.then_some(it.amount));
            }
            Call::Use { ability, by, on, queued: true } => {
                self.world.queue_use(&self.usage(ability, by, on))?;
            }
            Call::Use { ability, by, on, .. } => {
                self.world.use_ability(&self.usage(ability, by, on))?;
            }
            Call::Tick(delta) => _ = self.world.tick(delta).expect("a valid delta"),
            Call::Advance(delta) => _ = self.world.advance(delta).expect("a valid delta"),
            Call::Flush => self.world.flush(),
            Call::Upset(_) => unreachable!("the simulator makes these itself"),
            Call::Pause(paused) => self.world.set_paused(paused),
            Call::Hold(held) => self.world.set_held(held),
            Call::Dilate(dilation) => self.world.set_dilation(dilation).expect("a valid dilation"),
        }
        Ok(None)
    }

    pub fn observe(&mut self, call: &Call) -> Observation {
        Observation { answer: self.call(call), events: self.events(), facts: self.facts() }
    }

    /// Drains the events, less the kinds that only echo changes of state.
    pub fn events(&mut self) -> Vec<Seen> {
        let events: Vec<Event> = self.world.drain_events().collect();
        events.iter().filter_map(|event| self.seen(event)).collect()
    }

    fn seen(&self, event: &Event) -> Option<Seen> {
        let (kind, rules) = (event.kind(), self.world.rules());
        let labels = BTreeSet::from_iter(event.labels().iter().map(|&it| self.world.name(it)));
        let detail = match *event.detail() {
            Detail::Applied { effect, stacks: count, .. }
            | Detail::Reapplied { effect, stacks: count, .. }
            | Detail::StacksDropped { effect, stacks: count, .. }
            | Detail::Pulse { effect, number: count, .. } => {
                format!("{} {count}", rules.name(effect))
            }
            Detail::Expired { effect, .. }
            | Detail::Launched { effect, .. }
            | Detail::Delivered { effect, .. } => rules.name(effect).into(),
            Detail::Removed { effect, reason, .. } => format!("{} {reason}", rules.name(effect)),
            Detail::Refused { reason, .. } => reason.to_string(),
            Detail::Damaged { amount, absorbed, overkill, .. } => {
                format!("{amount} {absorbed} {overkill} {labels:?}")
            }
            Detail::Healed { amount, overheal, .. } => format!("{amount} {overheal} {labels:?}"),
            Detail::Activated { ability, .. }
            | Detail::Executed { ability, .. }
            | Detail::Completed { ability, .. } => format!("{} ", rules.name(ability)),
            Detail::ChannelPulse { ability, number, .. } => {
                format!("{} {number}", rules.name(ability))
            }
            Detail::Cancelled { ability, reason, .. } => {
                format!("{} {reason}", rules.name(ability))
            }
            Detail::Warning { warning, .. } => warning.to_string(),
            Detail::Crossed { attribute, entered, .. } => {
                format!("{} {entered}", rules.name(attribute))
            }
            Detail::RequestDone { .. }
            | Detail::AttributeChanged { .. }
            | Detail::TagChanged { .. } => {
                return None;
            }
            _ => String::new(),
        };
        let entity = event.entity().filter(|_| kind != EventKind::Warning);
        let has_other =
            !matches!(kind, EventKind::Warning | EventKind::Refused | EventKind::Crossed);
        let other = event.other().filter(|_| has_other);
        Some(Seen {
            time: event.time(),
            kind,
            entity: entity.map(place),
            other: other.map(place),
            detail,
        })
    }

    pub fn facts(&self) -> Vec<Fact> {
        let pending_requests = self.world.statistics().pending_requests as usize;
        let world = Fact::World { time: self.world.time(), pending_requests };
        let effect_names: Vec<Name> = self.names.effects.keys().copied().collect();
        let payloads = self.world.payloads().map(|status| Fact::Payload {
            effect: effect_names[status.effect.index()],
            stacks: status.stacks,
            source: status.source.map(place),
            target: status.target.map(place),
            left: status.remaining,
        });
        let entities = self.world.entities().flat_map(|entity| self.facts_of(entity));
        entities.chain(payloads).chain([world]).collect()
    }

    pub fn facts_of(&self, entity: Entity) -> Vec<Fact> {
        let (world, rules, names) = (&self.world, self.world.rules(), self.names);
        let effect_names: Vec<Name> = names.effects.keys().copied().collect();
        let ability_names: Vec<Name> = names.abilities.keys().copied().collect();
        let mut facts = vec![Fact::Entity { place: place(entity), alive: world.is_alive(entity) }];
        facts.extend(names.attributes.keys().zip(rules.attributes()).map(|(&name, id)| {
            Fact::Attribute {
                name,
                base: world.base(entity, id).expect("it exists"),
                current: world.attribute(entity, id).expect("it exists"),
            }
        }));
        let tags = TAGS.iter().zip(&self.tags);
        facts.extend(
            tags.map(|(&name, &tag)| Fact::Tag { name, count: world.tag_count(entity, tag) }),
        );
        facts.extend(world.effects(entity).map(|status| Fact::Instance {
            effect: effect_names[status.effect.index()],
            stacks: status.stacks,
            source: status.source.map(place),
            left: status.duration.map(|duration| duration.remaining),
            shield: status.shield,
            on: !status.suspended,
            item: status.item.map(|key| key.0),
        }));
        facts.extend(rules.abilities().map(|id| Fact::Ability {
            name: ability_names[id.index()],
            granted: world.is_granted(entity, id),
            cooldown: world.cooldown(entity, id).remaining,
            charges: world.charges(entity, id),
            recharge: world.recharge(entity, id).remaining,
        }));
        let groups = names.cooldown_groups.keys().zip(rules.cooldown_groups());
        facts.extend(groups.map(|(&name, id)| Fact::Group {
            name,
            cooldown: world.group_cooldown(entity, id).remaining,
        }));
        facts.extend(world.cast(entity).map(|cast| Fact::Cast {
            ability: ability_names[cast.ability.index()],
            left: cast.progress.remaining,
        }));
        facts
    }
}
