//! The part of a play that the world calls back into: areas, the liveness probe and the listener.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use massforge::{Detail, Entity, Event, EventKind, EventKinds, Time, World};
use massforge_fight::Sides;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Directory, Roster};
use super::observer::{Observer, Scene, gameplay_events};
use crate::error::Error;
use crate::scenario::Scenario;
use crate::text::grouped;

#[derive(Default)]
pub(super) struct Host {
    pub(super) roster: Roster,
    /// Checkpoints share it until it changes.
    pub(super) directory: Arc<Directory>,
    /// Whether anybody will ask it for a name.
    pub(super) keeps_directory: bool,
    /// The teams, while a fight lasts.
    pub(super) sides: Option<Sides>,
    /// The entities that the probe reports as gone.
    pub(super) vanished: FxHashSet<Entity>,
    pub(super) event_counts: FxHashMap<(Entity, EventKind), u64>,
    /// How much the last `forget_nameless` left.
    counts_kept: usize,
    counted_by_entity: EventKinds,
    observers: Vec<(EventKinds, Box<dyn Observer>)>,
    /// All that the observers want.
    observed: EventKinds,
}

impl Host {
    pub(super) fn tell(
        &mut self,
        world: &World,
        mut message: impl FnMut(&mut dyn Observer, Scene<'_>),
    ) {
        let scene = Scene { world, roster: &self.roster, directory: &self.directory };
        self.observers.iter_mut().for_each(|(_, observer)| message(observer.as_mut(), scene));
    }

    pub(super) fn take_observer<T: Observer>(&mut self) -> Option<T> {
        let place = self.observers.iter().position(|(_, it)| <dyn Any>::is::<T>(it.as_ref()))?;
        let observer: Box<dyn Any> = self.observers.remove(place).1;
        observer.downcast().ok().map(|observer| *observer)
    }

    pub(super) fn follows_progress(&self) -> bool {
        self.observers.iter().any(|(_, observer)| observer.follows_progress())
    }

    pub(super) fn longest_frame(&self) -> Option<Time> {
        self.observers.iter().filter_map(|(_, observer)| observer.longest_frame()).min()
    }

    pub(super) fn directory_mut(&mut self) -> &mut Directory {
        Arc::make_mut(&mut self.directory)
    }

    /// Says what the next entities to be enrolled are called. `population` is the world's, with them.
    ///
    /// # Errors
    /// If memory cannot hold their names.
    pub(super) fn expect(
        &mut self,
        name: &str,
        count: usize,
        population: usize,
    ) -> Result<(), Error> {
        if !self.keeps_directory {
            return Ok(());
        }
        let opened = self.directory_mut().open(name, count, population);
        opened.map_err(|_| {
            Error::new(format!(
                "there is not enough memory to name {} entities",
                grouped(population)
            ))
        })
    }

    /// Names entities that no `spawn` step made.
    pub(super) fn introduce(
        &mut self,
        world: &World,
        name: &str,
        members: &[Entity],
    ) -> Result<(), Error> {
        self.expect(name, members.len(), world.entity_count())?;
        if self.keeps_directory {
            members.iter().for_each(|&entity| self.directory_mut().enrol(entity));
        }
        Ok(())
    }

    /// Replaces each handle with the one that it has become, everywhere but in the directory.
    pub(super) fn follow(&mut self, successor: impl Fn(Entity) -> Entity) {
        self.roster.follow(&successor);
        self.vanished = self.vanished.drain().map(&successor).collect();
        for ((entity, kind), count) in std::mem::take(&mut self.event_counts) {
            *self.event_counts.entry((successor(entity), kind)).or_default() += count;
        }
    }

    /// Drops the event counts that no formula can ask for any more.
    pub(super) fn forget_nameless(&mut self, world: &World) {
        if !self.event_counts.is_empty() {
            let named: FxHashSet<_> = self.roster.everyone().collect();
            self.event_counts
                .retain(|(entity, _), _| world.exists(*entity) || named.contains(entity));
            self.counts_kept = self.event_counts.len().max(named.len());
        }
    }

    pub(super) fn bind(&mut self, world: &World, name: &str, members: Vec<Entity>) {
        self.roster.bind(name, members);
        if self.event_counts.len() > 2 * self.counts_kept {
            self.forget_nameless(world);
        }
    }

    #[inline]
    pub(super) fn hear(&mut self, world: &World, event: &Event) {
        let kind = event.kind();
        // A template's effects raise events before `spawn` has returned the handle.
        if kind == EventKind::Spawned && self.keeps_directory {
            self.enrol(world, event);
        }
        if self.counted_by_entity.contains(kind)
            && let Some(entity) = event.entity()
        {
            *self.event_counts.entry((entity, kind)).or_default() += 1;
        }
        let scene = Scene { world, roster: &self.roster, directory: &self.directory };
        for (wants, observer) in &mut self.observers {
            if wants.contains(kind) {
                observer.event(scene, event);
            }
        }
    }

    #[inline(never)]
    fn enrol(&mut self, world: &World, spawned: &Event) {
        let Some(entity) = spawned.entity() else { return };
        let directory = Arc::make_mut(&mut self.directory);
        match (spawned.other(), *spawned.detail()) {
            (Some(summoner), Detail::Spawned { template, .. }) => {
                directory.enrol_summon(entity, summoner, world.rules().name(template))
            }
            _ => directory.enrol(entity),
        }
        if directory.is_due_for_sweep() {
            directory.sweep(world, &self.roster);
        }
    }
}

/// The world's callbacks take the lock, so it must not be held over a call that runs gameplay.
#[derive(Clone)]
pub(super) struct SharedHost(Arc<Mutex<Host>>);

impl SharedHost {
    pub(super) fn new(counted_by_entity: EventKinds, observers: Vec<Box<dyn Observer>>) -> Self {
        let observers: Vec<_> = observers.into_iter().map(|it| (it.wants(), it)).collect();
        let observed = observers.iter().fold(EventKinds::NONE, |all, (wants, _)| all | *wants);
        Self(Arc::new(Mutex::new(Host {
            counted_by_entity,
            keeps_directory: observers.iter().any(|(_, observer)| observer.names_entities()),
            observers,
            observed,
            ..Host::default()
        })))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Host> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Becomes the host of a world.
    pub(super) fn serve(&self, world: &mut World, scenario: &Scenario) {
        world.set_auto_landing(true);
        let host = self.clone();
        world.set_areas(move |context, area, members| {
            let (world, host) = (context.world(), host.lock());
            if host.sides.as_ref().is_some_and(|sides| sides.fill_area(context, area, members)) {
                return;
            }
            let crowd = host.roster.members(world.name(area)).iter().copied();
            members.extend(crowd.filter(|&entity| world.is_alive(entity)));
        });
        if scenario.host_owns_entities {
            let host = self.clone();
            world.set_liveness_probe(move |entity, _| !host.lock().vanished.contains(&entity));
        }
        let (host, kinds) = (self.clone(), self.heard(scenario));
        if kinds != EventKinds::NONE {
            world.set_listener(kinds, move |world, event| host.lock().hear(world, event));
        }
    }

    fn heard(&self, scenario: &Scenario) -> EventKinds {
        // The world counts the other kinds whether or not anybody listens.
        let counted = scenario.counted.in_all.without(gameplay_events()).iter();
        counted.collect::<EventKinds>() | self.observed()
    }

    /// What it needs to hear for its observers and its own counts.
    pub(super) fn observed(&self) -> EventKinds {
        let host = self.lock();
        let spawns = host.keeps_directory.then_some(EventKind::Spawned);
        spawns.into_iter().collect::<EventKinds>() | host.observed | host.counted_by_entity
    }
}
