//! Bringing Bevy up to date after a call on the engine: messages, mirrors, then observers.

use std::collections::{HashMap, HashSet};
use std::mem;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use massforge::{Detail, EventKind, EventKinds, TemplateId, Warning};

use crate::calls::key_for;
use crate::events::{Damaged, Died, GameplayEvent, Healed, Shown, Summoned};
use crate::gameplay::Gameplay;
use crate::mirror::{self, Change};

/// What the plugin needs for itself, whether or not the game asks for it.
const NEEDED: [EventKind; 4] =
    [EventKind::Spawned, EventKind::Despawned, EventKind::Restored, EventKind::Warning];

#[derive(Resource, Default)]
pub(crate) struct Outbox {
    published: EventKinds,
    /// Reused, so that a steady frame allocates nothing.
    batch: Batch,
    herald: Herald,
    /// How many events the engine had dropped when last asked.
    dropped: u64,
    logged: HashSet<Warning>,
    /// Those that the engine has despawned and Bevy has not, oldest first.
    pub(crate) doomed: Vec<Entity>,
    /// How many of them were there before the game's readers last had their turn.
    pub(crate) announced: usize,
    /// The summons since the last step, whose auras asked for their areas before they had a place.
    pub(crate) unplaced: Vec<Entity>,
}

impl Outbox {
    pub(crate) fn new(published: EventKinds) -> Self {
        Self { published, ..Self::default() }
    }
}

/// Has the engine record what the game, the mirrors and the plugin need.
pub(crate) fn connect(world: &mut World) {
    let published = world.resource::<Outbox>().published;
    let mirrored = mirror::attributes(world);
    let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
    let changes = (!mirrored.is_empty()).then_some(EventKind::AttributeChanged);
    engine.record_events(published | NEEDED.into_iter().chain(changes).collect::<EventKinds>());
    engine.watch_attributes(
        (!published.contains(EventKind::AttributeChanged)).then_some(&mirrored[..]),
    );
    world.resource_mut::<Outbox>().dropped = engine.dropped_events();
}

/// Shows the game what the engine has done, and says whether some events were dropped.
pub(crate) fn publish(world: &mut World) -> bool {
    let mut outbox = world.resource_mut::<Outbox>();
    let (mut batch, mut herald) = (mem::take(&mut outbox.batch), mem::take(&mut outbox.herald));
    let (published, dropped_before) = (outbox.published, outbox.dropped);
    let gameplay = world.resource::<Gameplay>();
    let dropped = gameplay.engine.dropped_events();
    let lost = dropped.saturating_sub(dropped_before);
    if gameplay.engine.buffered_events() > 0 || lost > 0 {
        batch.survey(world, published);
        if lost > 0 {
            batch.find_unannounced_summons(world);
        }
        batch.spawn_summons(world);
        herald.write(world, &batch, published);
        mirror::follow(world, &batch.changes);
        batch.restored.drain(..).for_each(|entity| mirror::start(world, entity));
        batch.summoned.iter().for_each(|&(_, summoned)| world.trigger(summoned));
        herald.trigger(world);
    }

    let mut outbox = world.resource_mut::<Outbox>();
    for warning in batch.warnings.drain(..).filter(|&warning| outbox.logged.insert(warning)) {
        log::warn!("{} (Only the first `{warning}` is logged.)", warning.description());
    }
    outbox.dropped = dropped;
    if lost > 0 {
        log::warn!("{lost} gameplay events were dropped; raise `event_capacity` in the rules");
    }
    outbox.unplaced.extend(batch.summoned.drain(..).map(|(_, summoned)| summoned.entity));
    outbox.doomed.append(&mut batch.doomed);
    (outbox.batch, outbox.herald) = (batch, herald);
    world.flush();
    lost > 0
}

/// The events of one call on the engine, with Bevy's entities in place of its handles.
#[derive(Default)]
struct Batch {
    /// The two parties of each event that the game asks for.
    parties: Vec<[Option<Entity>; 2]>,
    changes: Vec<Change>,
    restored: Vec<Entity>,
    warnings: Vec<Warning>,
    summoned: Vec<(massforge::Entity, Summoned)>,
    /// The entities of those summons, which the engine has no keys for yet.
    keyless: HashMap<massforge::Entity, Entity>,
    doomed: Vec<Entity>,
}

impl Batch {
    /// Notes what the plugin needs from the engine's events, and finds their entities.
    fn survey(&mut self, world: &World, published: EventKinds) {
        self.changes.clear();
        self.parties.clear();
        let gameplay = world.resource::<Gameplay>();
        for event in gameplay.engine.peek_events() {
            if let Detail::Spawned { template, .. } = *event.detail()
                && let (Some(summon), Some(summoner)) = (event.entity(), event.other())
            {
                self.note_summon(world, summon, summoner, template);
            }
            let entity = self.find(gameplay, event.entity());
            if published.contains(event.kind()) {
                self.parties.push([entity, self.find(gameplay, event.other())]);
            }
            match (*event.detail(), entity) {
                (Detail::AttributeChanged { attribute, after, .. }, Some(entity)) => {
                    self.changes.push(Change { entity, attribute, value: after });
                }
                (Detail::Despawned { .. }, Some(entity)) => self.doomed.push(entity),
                (Detail::Restored { .. }, Some(entity)) => self.restored.push(entity),
                (Detail::Warning { warning, .. }, _) => self.warnings.push(warning),
                _ => {}
            }
        }
    }

    #[inline]
    fn find(&self, gameplay: &Gameplay, party: Option<massforge::Entity>) -> Option<Entity> {
        let party = party?;
        gameplay.entity(party).or_else(|| self.keyless.get(&party).copied())
    }

    fn note_summon(
        &mut self,
        world: &World,
        summon: massforge::Entity,
        summoner: massforge::Entity,
        template: TemplateId,
    ) {
        let gameplay = world.resource::<Gameplay>();
        if self.find(gameplay, Some(summon)).is_none() {
            let entity = world.entity_allocator().alloc();
            let summoner = self.find(gameplay, Some(summoner));
            self.keyless.insert(summon, entity);
            self.summoned.push((summon, Summoned { entity, summoner, template }));
        }
    }

    /// Scans for the summons whose events were dropped.
    fn find_unannounced_summons(&mut self, world: &World) {
        let engine = &world.resource::<Gameplay>().engine;
        for summon in engine.entities() {
            if let Some((summoner, template)) = engine.summoner(summon).zip(engine.template(summon))
            {
                self.note_summon(world, summon, summoner, template);
            }
        }
    }

    fn spawn_summons(&mut self, world: &mut World) {
        self.keyless.clear();
        for &(handle, summoned) in &self.summoned {
            world.spawn_empty_at(summoned.entity).expect("the ID was just allocated");
            // One that has come and gone within the call takes no key, and is doomed already.
            let _ =
                world.resource_mut::<Gameplay>().engine.set_key(handle, key_for(summoned.entity));
            world.write_message(summoned);
        }
    }

    /// Takes the surveyed events from the engine, and hands over those that the game asks for.
    #[inline]
    fn drain(
        &self,
        gameplay: &mut Gameplay,
        published: EventKinds,
        mut tell: impl FnMut(GameplayEvent),
    ) {
        let mut parties = self.parties.iter();
        for event in gameplay.engine.drain_events() {
            if published.contains(event.kind())
                && let Some(&[Some(entity), other]) = parties.next()
            {
                tell(GameplayEvent { entity, other, event });
            }
        }
    }
}

type Writers = (
    ResMut<'static, Gameplay>,
    MessageWriter<'static, GameplayEvent>,
    MessageWriter<'static, Damaged>,
    MessageWriter<'static, Healed>,
    MessageWriter<'static, Died>,
);

type Trigger = fn(&mut World, &GameplayEvent);

/// Shows events to the game: as messages, and to observers.
#[derive(Default)]
struct Herald {
    writers: Option<Box<SystemState<Writers>>>,
    /// Copies of the messages, made only if something has ever observed such an event.
    unobserved: Vec<GameplayEvent>,
}

impl Herald {
    /// Moves the surveyed events from the engine straight into messages, since they are large.
    fn write(&mut self, world: &mut World, batch: &Batch, published: EventKinds) {
        let is_observed = triggers(world).next().is_some();
        let writers = self.writers.get_or_insert_with(|| Box::new(SystemState::new(world)));
        let (mut gameplay, mut all, mut damaged, mut healed, mut died) =
            writers.get_mut(world).expect("the plugin adds these resources");
        batch.drain(&mut gameplay, published, |event| {
            write(&mut damaged, &event);
            write(&mut healed, &event);
            write(&mut died, &event);
            if is_observed {
                self.unobserved.push(event.clone());
            }
            all.write(event);
        });
    }

    /// Runs the observers. Their commands wait for the next flush, so their events follow these.
    fn trigger(&mut self, world: &mut World) {
        if self.unobserved.is_empty() {
            return;
        }
        let triggers = triggers(world);
        for event in self.unobserved.drain(..) {
            triggers.clone().for_each(|trigger| trigger(world, &event));
        }
    }
}

#[inline]
fn write<E: Shown>(writer: &mut MessageWriter<E>, event: &GameplayEvent) {
    if let Some(message) = E::from_event(event) {
        writer.write(message);
    }
}

/// How to trigger each event that something has ever observed.
fn triggers(world: &World) -> impl Iterator<Item = Trigger> + Clone + use<> {
    fn of<E: Shown>(world: &World) -> Option<Trigger> {
        world.event_key::<E>()?;
        Some(|world, event| E::from_event(event).into_iter().for_each(|event| world.trigger(event)))
    }
    let all = [of::<GameplayEvent>, of::<Damaged>, of::<Healed>, of::<Died>];
    all.map(|trigger| trigger(world)).into_iter().flatten()
}
