//! Bringing Bevy up to date after a call on the engine: messages, mirrors, then observers.

use std::collections::{HashMap, HashSet};
use std::mem;

use bevy_ecs::entity::EntityAllocator;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use massforge::{Detail, EventKind, EventKinds, HostKey, InstanceHandle, TemplateId, Warning};

use crate::calls::{entity_for, key_for};
use crate::cues::{CueKind, GameplayCue};
use crate::events::{GameplayEvent, Summoned};
use crate::gameplay::Gameplay;
use crate::herald::{Herald, Notice, Writers};
use crate::mirror::{self, Change};
use crate::projectiles::{self, Launched, Projectile};

/// What the plugin needs for itself, whether or not the game asks for it.
const NEEDED: [EventKind; 6] = {
    use EventKind::{Despawned, Lapsed, Launched, Restored, Spawned, Warning};
    [Spawned, Despawned, Restored, Warning, Launched, Lapsed]
};

#[derive(Resource)]
pub(crate) struct Outbox {
    /// Reused, so that a steady frame allocates nothing.
    batch: Batch,
    /// How many events the engine had dropped when last asked.
    dropped: u64,
    logged: HashSet<Warning>,
    /// Those that the engine has despawned and Bevy has not, oldest first.
    pub(crate) doomed: Vec<Entity>,
    /// How many of them were there before the game's readers last had their turn.
    pub(crate) announced: usize,
    /// How to be rid of one of them.
    pub(crate) despawn: fn(&mut World, Entity),
    /// The summons since the last step, whose auras asked for their areas before they had a place.
    pub(crate) unplaced: Vec<Entity>,
}

impl Default for Outbox {
    fn default() -> Self {
        Self {
            batch: Batch::default(),
            dropped: 0,
            logged: HashSet::new(),
            doomed: Vec::new(),
            announced: 0,
            despawn: |world, entity| _ = world.despawn(entity),
            unplaced: Vec::new(),
        }
    }
}

/// Takes up an engine whose rules or state have been replaced.
pub(crate) fn connect(world: &mut World) {
    let gameplay = world.resource::<Gameplay>();
    let (rules, dropped) = (gameplay.rules().clone(), gameplay.engine.dropped_events());
    world.resource_mut::<Herald>().follow_rules(&rules);
    world.resource_mut::<Outbox>().dropped = dropped;
    mirror::resolve(world);
    subscribe(world);
}

/// Looks for observers of kinds that nothing has observed before.
pub(crate) fn notice_observers(world: &mut World) {
    if let Some(audience) = world.resource::<Herald>().new_audience(world) {
        world.resource_mut::<Herald>().audience = audience;
        subscribe(world);
    }
}

/// Keeps the latest events of one entity, whichever kinds the game publishes.
#[cfg(feature = "inspector")]
pub(crate) fn keep_history(world: &mut World, of: Option<Entity>) {
    let history = &mut world.resource_mut::<Herald>().into_inner().history;
    if mem::replace(&mut history.of, of) != of {
        history.events.clear();
        subscribe(world);
    }
}

/// Despawns an entity that has lost its counterpart or its payload.
pub(crate) fn despawn(world: &mut World, entity: Entity) {
    if world.get_entity(entity).is_ok() {
        let despawn = world.resource::<Outbox>().despawn;
        despawn(world, entity);
    }
}

/// Has the engine record what the game, the mirrors and the plugin need.
fn subscribe(world: &mut World) {
    let wanted = world.resource::<Herald>().wanted();
    let mirrored = mirror::attributes(world);
    let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
    let changes = (!mirrored.is_empty()).then_some(EventKind::AttributeChanged);
    engine.record_events(wanted | NEEDED.into_iter().chain(changes).collect::<EventKinds>());
    engine
        .watch_attributes((!wanted.contains(EventKind::AttributeChanged)).then_some(&mirrored[..]));
}

pub(crate) fn cues_of_all(world: &World, kind: fn(InstanceHandle) -> CueKind) -> Vec<GameplayCue> {
    let cues = world.resource::<Herald>().cues();
    cues.map(|cues| cues.of_all(world.resource(), kind)).unwrap_or_default()
}

pub(crate) fn show_cues(world: &mut World, cues: Vec<GameplayCue>) {
    world.write_message_batch(cues.iter().cloned());
    cues.into_iter().for_each(|cue| world.trigger(cue));
    world.flush();
}

/// Shows the game what the engine has done, and says whether some events were dropped.
pub(crate) fn publish(world: &mut World) -> bool {
    let Gameplay { engine, received, .. } = world.resource();
    let (buffered, dropped) = (engine.buffered_events() + received.len(), engine.dropped_events());
    let mut outbox = world.resource_mut::<Outbox>();
    let lost = dropped.saturating_sub(mem::replace(&mut outbox.dropped, dropped));
    if buffered > 0 || lost > 0 {
        let mut batch = mem::take(&mut outbox.batch);
        batch.read(world, lost > 0);
        batch.spawn_summons(world);
        mirror::follow(world, &batch.changes);
        batch.restored.drain(..).for_each(|entity| mirror::start(world, entity));
        batch.summoned.iter().for_each(|&(_, summoned)| world.trigger(summoned));
        // The observers' commands wait for the flush below, so their events follow these.
        batch.notices.drain(..).for_each(|notice| notice.trigger(world));

        let mut outbox = world.resource_mut::<Outbox>();
        for warning in batch.warnings.drain(..).filter(|&warning| outbox.logged.insert(warning)) {
            log::warn!("{} (Only the first `{warning}` is logged.)", warning.description());
        }
        outbox.unplaced.extend(batch.summoned.drain(..).map(|(_, summoned)| summoned.entity));
        outbox.doomed.append(&mut batch.doomed);
        let lapsed = mem::take(&mut batch.lapsed);
        outbox.batch = batch;
        for projectile in lapsed {
            projectiles::carriers(world, projectile).into_iter().for_each(|it| despawn(world, it));
        }
    }
    if lost > 0 {
        log::warn!("{lost} gameplay events were dropped; raise `event_capacity` in the rules");
    }
    world.flush();
    lost > 0
}

type Access = (
    ResMut<'static, Gameplay>,
    ResMut<'static, Herald>,
    &'static EntityAllocator,
    Writers<'static>,
);

/// What the events of one call on the engine ask of Bevy.
#[derive(Default)]
struct Batch {
    access: Option<Box<SystemState<Access>>>,
    changes: Vec<Change>,
    restored: Vec<Entity>,
    warnings: Vec<Warning>,
    summoned: Vec<(massforge::Entity, Summoned)>,
    /// The entities of those summons, which the engine has no keys for yet.
    keyless: HashMap<massforge::Entity, Entity>,
    doomed: Vec<Entity>,
    lapsed: Vec<Projectile>,
    notices: Vec<Notice>,
}

impl Batch {
    /// Takes the engine's events, writes the game's messages, and notes what is left to do.
    fn read(&mut self, world: &mut World, some_were_dropped: bool) {
        self.changes.clear();
        let mut access = self.access.take().unwrap_or_else(|| Box::new(SystemState::new(world)));
        let (gameplay, herald, ids, mut writers) =
            access.get_mut(world).expect("the plugin adds these resources");
        let (gameplay, herald) = (gameplay.into_inner(), herald.into_inner());
        let (wanted, only_typed) = (herald.wanted(), herald.only_typed());
        // `for_each` would wrap this in a closure that is not inlined.
        gameplay.engine.peek_events().fold(
            (),
            #[inline(always)]
            |(), event| match event.kind() {
                kind @ EventKind::Damaged if only_typed.contains(kind) => {
                    if let Some(told) = self.told(event, gameplay, herald) {
                        writers.write_typed(&told);
                    }
                }
                kind @ EventKind::AttributeChanged if !wanted.contains(kind) => {
                    self.follow_entity(&event, gameplay);
                }
                _ => {
                    // Only a copy is lent out, so that the two arms above work in registers.
                    let event = event.clone();
                    self.follow_engine(&event, gameplay, ids, &mut writers);
                    self.pass_on(event, wanted, gameplay, herald, &mut writers);
                }
            },
        );
        for event in mem::take(&mut gameplay.received) {
            self.pass_on(event, wanted, gameplay, herald, &mut writers);
        }
        gameplay.engine.drain_events();
        herald.replays.forget_unreachable(gameplay.engine.time());
        if some_were_dropped {
            self.find_unannounced_summons(gameplay, ids);
        }
        self.access = Some(access);
    }

    /// Notes what comes and goes in the engine. A client hears of that in other ways.
    #[inline]
    fn follow_engine(
        &mut self,
        event: &massforge::Event,
        gameplay: &Gameplay,
        ids: &EntityAllocator,
        writers: &mut Writers,
    ) {
        match *event.detail() {
            Detail::Spawned { template, .. } => {
                if let Some((summon, summoner)) = event.entity().zip(event.other()) {
                    self.note_summon(gameplay, ids, summon, summoner, template);
                }
            }
            Detail::Despawned { .. } => self.doomed.extend(self.find(gameplay, event.entity())),
            Detail::Launched { .. } => {
                let parties = [event.entity(), event.other()].map(|it| self.find(gameplay, it));
                let launched = Launched::from_event(event, parties, &gameplay.engine);
                writers.launched.write_batch(launched.clone());
                self.notices.extend(launched.map(Notice::Launched));
            }
            Detail::Lapsed { payload, .. } => self.lapsed.push(payload.into()),
            Detail::Warning { warning, .. } => self.warnings.push(warning),
            _ => {}
        }
    }

    #[inline(always)]
    fn pass_on(
        &mut self,
        event: massforge::Event,
        wanted: EventKinds,
        gameplay: &Gameplay,
        herald: &mut Herald,
        writers: &mut Writers,
    ) {
        self.follow_entity(&event, gameplay);
        if wanted.contains(event.kind())
            && let Some(told) = self.told(event, gameplay, herald)
        {
            herald.tell(told, gameplay, writers, &mut self.notices);
        }
    }

    /// Notes what its mirrors must follow.
    #[inline(always)]
    fn follow_entity(&mut self, event: &massforge::Event, gameplay: &Gameplay) {
        let Some(entity) = self.party(gameplay, event.entity(), event.key()) else { return };
        match *event.detail() {
            Detail::AttributeChanged { attribute, after, .. } => {
                self.changes.push(Change { entity, attribute, value: after });
            }
            Detail::Restored { .. } => self.restored.push(entity),
            _ => {}
        }
    }

    #[inline(always)]
    fn told(
        &self,
        event: massforge::Event,
        gameplay: &Gameplay,
        herald: &mut Herald,
    ) -> Option<GameplayEvent> {
        let entity = self.party(gameplay, event.entity(), event.key())?;
        let other = self.party(gameplay, event.other(), event.other_key());
        let labels = herald.labels.get(event.labels(), gameplay.engine());
        Some(GameplayEvent { entity, other, event, labels, replayed: false })
    }

    /// The same as `find`, from the key that an event brings.
    #[inline(always)]
    fn party(
        &self,
        gameplay: &Gameplay,
        party: Option<massforge::Entity>,
        key: Option<HostKey>,
    ) -> Option<Entity> {
        match key {
            Some(key) if gameplay.trusts_keys() => entity_for(key),
            _ => self.find(gameplay, party),
        }
    }

    #[inline]
    fn find(&self, gameplay: &Gameplay, party: Option<massforge::Entity>) -> Option<Entity> {
        let party = party?;
        gameplay.entity(party).or_else(|| self.keyless.get(&party).copied())
    }

    fn note_summon(
        &mut self,
        gameplay: &Gameplay,
        ids: &EntityAllocator,
        summon: massforge::Entity,
        summoner: massforge::Entity,
        template: TemplateId,
    ) {
        if self.find(gameplay, Some(summon)).is_none() {
            let entity = ids.alloc();
            let summoner = self.find(gameplay, Some(summoner));
            self.keyless.insert(summon, entity);
            self.summoned.push((summon, Summoned { entity, summoner, template }));
        }
    }

    /// Scans for the summons whose events were dropped.
    fn find_unannounced_summons(&mut self, gameplay: &Gameplay, ids: &EntityAllocator) {
        let engine = gameplay.engine();
        for summon in engine.entities() {
            if let Some((summoner, template)) = engine.summoner(summon).zip(engine.template(summon))
            {
                self.note_summon(gameplay, ids, summon, summoner, template);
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
}
