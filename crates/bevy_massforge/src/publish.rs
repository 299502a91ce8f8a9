//! After each call on the engine: messages, mirrors, observers, then despawns.

use std::collections::HashSet;
use std::mem;

use bevy_ecs::prelude::*;
use massforge::{EventKind, EventKinds, Warning};

use crate::batch::Batch;
use crate::gameplay::Gameplay;
use crate::messages::Herald;
use crate::{combatant, mirror};

/// What the plugin needs for itself, whether or not the game asks for it.
const NEEDED: [EventKind; 3] = [EventKind::Despawned, EventKind::Restored, EventKind::Warning];

#[derive(Resource, Default)]
pub(crate) struct Outbox {
    published: EventKinds,
    /// Reused, so that a steady frame allocates nothing.
    batch: Batch,
    herald: Herald,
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
    let (mut batch, mut herald) = (mem::take(&mut outbox.batch), mem::take(&mut outbox.herald));
    let published = outbox.published;
    let gameplay = world.resource::<Gameplay>();
    let dropped = gameplay.engine.dropped_events();
    if gameplay.engine.buffered_events() > 0 {
        batch.survey(gameplay, published);
        herald.write(world, &batch, published);
        mirror::follow(world, &mut batch);
        herald.trigger(world);
    }
    batch.departed.clear();

    let mut outbox = world.resource_mut::<Outbox>();
    for warning in batch.warnings.drain(..).filter(|&warning| outbox.logged.insert(warning)) {
        log::warn!("{} (Only the first `{warning}` is logged.)", warning.description());
    }
    let lost = dropped.saturating_sub(mem::replace(&mut outbox.dropped, dropped));
    let doomed = mem::take(&mut batch.doomed);
    (outbox.batch, outbox.herald) = (batch, herald);

    if lost > 0 {
        log::warn!("{lost} gameplay events were dropped; raise `event_capacity` in the rules");
        // Despawns and changes may be among them.
        combatant::reconcile(world);
    }
    world.flush();
    combatant::despawn_bereft(world, doomed);
}
