//! After each call on the engine: mirrors, then messages and observers, then despawns.

use std::collections::HashSet;
use std::mem;

use bevy_ecs::prelude::*;
use massforge::{EventKind, EventKinds, Warning};

use crate::batch::Batch;
use crate::events::{Damaged, Died, GameplayEvent, Healed, Shown};
use crate::gameplay::Gameplay;
use crate::{combatant, mirror};

/// What the plugin needs for itself, whether or not the game asks for it.
const NEEDED: [EventKind; 3] = [EventKind::Despawned, EventKind::Restored, EventKind::Warning];

#[derive(Resource, Default)]
pub(crate) struct Outbox {
    published: EventKinds,
    /// Reused, so that a steady frame allocates nothing.
    batch: Batch,
    /// How many events the engine had dropped when last asked.
    dropped: u64,
    logged: HashSet<Warning>,
}

impl Outbox {
    pub(crate) fn new(published: EventKinds) -> Self {
        Self { published, ..Self::default() }
    }

    /// Remembers whom a handle stood for, until its last events are out.
    pub(crate) fn depart(&mut self, handle: massforge::Entity, entity: Entity) {
        self.batch.departed.insert(handle, entity);
    }
}

fn write<E: Shown>(world: &mut World, batch: &Batch, kind: EventKind) {
    if batch.kinds.contains(kind) {
        world.write_message_batch(batch.events.iter().filter_map(E::from_event));
    }
}

fn tell(world: &mut World, batch: &mut Batch) {
    write::<Damaged>(world, batch, EventKind::Damaged);
    write::<Healed>(world, batch, EventKind::Healed);
    write::<Died>(world, batch, EventKind::Died);
    let triggers = [
        trigger_of::<GameplayEvent>(world),
        trigger_of::<Damaged>(world),
        trigger_of::<Healed>(world),
        trigger_of::<Died>(world),
    ];
    if triggers.iter().any(Option::is_some) {
        for event in &batch.events {
            triggers.iter().flatten().for_each(|trigger| trigger(world, event));
        }
    }
    // Observers' commands wait for the next flush, so their events still follow these.
    world.write_message_batch(batch.events.drain(..));
}

/// How to trigger an event, unless nobody has ever observed it.
fn trigger_of<E: Shown>(world: &World) -> Option<fn(&mut World, &GameplayEvent)> {
    world.event_key::<E>()?;
    Some(|world, event| E::from_event(event).into_iter().for_each(|event| world.trigger(event)))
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

/// Brings Bevy up to date with what the engine has done.
pub(crate) fn publish(world: &mut World) {
    let mut outbox = world.resource_mut::<Outbox>();
    let (mut batch, published) = (mem::take(&mut outbox.batch), outbox.published);
    let mut gameplay = world.resource_mut::<Gameplay>();
    batch.fill(&mut gameplay, published);
    let dropped = gameplay.engine.dropped_events();

    mirror::follow(world, &mut batch);
    if !batch.events.is_empty() {
        tell(world, &mut batch);
    }

    let mut outbox = world.resource_mut::<Outbox>();
    for warning in batch.warnings.drain(..).filter(|&warning| outbox.logged.insert(warning)) {
        log::warn!("{} (Only the first `{warning}` is logged.)", warning.description());
    }
    let lost = dropped.saturating_sub(mem::replace(&mut outbox.dropped, dropped));
    let doomed = mem::take(&mut batch.doomed);
    outbox.batch = batch;

    if lost > 0 {
        log::warn!("{lost} gameplay events were dropped; raise `event_capacity` in the rules");
        // Despawns and changes may be among them.
        combatant::reconcile(world);
    }
    world.flush();
    combatant::despawn_bereft(world, doomed);
}
