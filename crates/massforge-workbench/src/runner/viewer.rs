//! Plays a recording to observers, and names its entities for them.

use std::sync::Arc;

use indexmap::IndexMap;
use massforge::{
    Entity, EventKind, EventKinds, HandleMap, Passage, Replay, Reply, Time, World, WorldSave,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::{Host, SharedHost};
use super::names::{Directory, Roster};
use super::notes::Note;
use super::observer::{Observer, Scene};
use super::resume::{Attachment, places, runs};
use crate::error::Error;

/// How many entities of each template a game's recording has in all. A scenario's has no census,
/// since it names its own.
pub struct Census(FxHashMap<String, usize>);

impl Census {
    /// Finds out by playing it once in silence. Who is one of a crowd must be known from the start.
    ///
    /// # Errors
    /// If the recording cannot be played.
    pub fn take(mut replay: Replay, until: Option<Time>) -> Result<Option<Self>, Error> {
        let mut census = Self(FxHashMap::default());
        census.count(replay.world(), replay.world().entities());
        replay.world_mut().record_events(EventKind::Spawned);
        while let Some(passage) = replay.step(until).map_err(Error::new)? {
            let spawned = Vec::from_iter(replay.world_mut().drain_events());
            let world = replay.world();
            match passage {
                Passage::Note(text) if Note::parse(&text).is_some() => return Ok(None),
                Passage::Replaced(Some(_)) => census.count(world, world.entities()),
                _ => {}
            }
            let by_host = spawned.iter().filter(|event| event.other().is_none());
            for name in by_host.filter_map(|event| template_spawned(world, event)) {
                *census.0.entry(name.to_owned()).or_default() += 1;
            }
        }
        Ok(Some(census))
    }

    fn count(&mut self, world: &World, entities: impl Iterator<Item = Entity>) {
        for (name, members) in by_template(world, entities) {
            let size = self.0.entry(name.to_owned()).or_default();
            *size = members.len().max(*size);
        }
    }
}

fn template_spawned<'a>(world: &'a World, event: &massforge::Event) -> Option<&'a str> {
    let massforge::Detail::Spawned { template, .. } = *event.detail() else { return None };
    Some(world.rules().name(template))
}

fn by_template(
    world: &World,
    entities: impl Iterator<Item = Entity>,
) -> IndexMap<&str, Vec<Entity>> {
    let mut crowds: IndexMap<_, Vec<_>> = IndexMap::new();
    for entity in entities {
        let name = world.template(entity).map_or("", |id| world.rules().name(id));
        crowds.entry(name).or_default().push(entity);
    }
    crowds
}

/// One showing of a recording.
pub struct Viewer {
    pub replay: Replay,
    host: SharedHost,
    census: Option<Arc<Census>>,
    /// The name for the entities of the next spawn, and whether they are bound to it.
    expected: Option<(String, bool)>,
    /// The named entities of the world that is about to be replaced.
    leaving: FxHashSet<Entity>,
    checkpoints: FxHashMap<String, (Roster, Arc<Directory>)>,
    returning_to: Option<String>,
}

impl Viewer {
    pub fn new(
        mut replay: Replay,
        census: Option<Census>,
        observers: Vec<Box<dyn Observer>>,
    ) -> Self {
        let (host, census) = (SharedHost::new(EventKinds::NONE, observers), census.map(Arc::new));
        let (listening, sizes, kinds) = (host.clone(), census.clone(), host.observed());
        replay.world_mut().set_listener(kinds, move |world, event| {
            let mut host = listening.lock();
            if let (Some(Census(sizes)), None) = (sizes.as_deref(), event.other())
                && let Some(name) = template_spawned(world, event)
            {
                host.directory_mut().open_another(name, sizes.get(name).copied().unwrap_or(0));
            }
            host.hear(world, event);
        });
        Self {
            replay,
            host,
            census,
            expected: None,
            leaving: FxHashSet::default(),
            checkpoints: FxHashMap::default(),
            returning_to: None,
        }
    }

    pub fn tell(&self, message: impl FnMut(&mut dyn Observer, Scene<'_>)) {
        self.host.lock().tell(self.replay.world(), message);
    }

    pub fn take_observer<T: Observer>(&mut self) -> Option<T> {
        self.host.lock().take_observer()
    }

    /// Plays to the end, or until the clock would pass this time.
    ///
    /// # Errors
    /// If the recording cannot be played.
    pub fn play(&mut self, until: Option<Time>) -> Result<(), Error> {
        let never = Time::from_flicks(i64::MAX);
        let until = until.unwrap_or(never);
        if self.census.is_some() {
            self.begin();
        }
        let mut limit = self.replay.world().time();
        while !self.replay.is_over() {
            let before = self.replay.world().time();
            let passage = self.replay.step(Some(limit.min(until))).map_err(Error::new)?;
            let (now, is_held_up) = (self.replay.world().time(), passage.is_none());
            passage.into_iter().try_for_each(|passage| self.follow(passage))?;
            if now != before {
                self.tell(|observer, scene| observer.progress(scene));
            }
            if is_held_up && limit >= until {
                break;
            }
            // Observers may want an `advance` in strides. A `tick` cannot be cut, so the stride
            // doubles until it holds one.
            let stride = self.host.lock().longest_frame().unwrap_or(never).flicks();
            let waited = if is_held_up { limit.flicks().saturating_sub(now.flicks()) } else { 0 };
            limit = Time::from_flicks(
                now.flicks().saturating_add(stride.max(waited.saturating_mul(2))),
            );
        }
        if self.census.is_some() {
            let world = self.replay.world();
            for (name, members) in by_template(world, world.entities()) {
                self.host.lock().roster.bind(name, members);
            }
        }
        Ok(())
    }

    /// Shows the first world, once its entities have their names.
    fn begin(&mut self) {
        self.name_the_rest();
        self.tell(|observer, scene| observer.replay_begun(scene));
    }

    fn follow(&mut self, passage: Passage) -> Result<(), Error> {
        let world = self.replay.world();
        match passage {
            Passage::Note(text) => match Note::parse(&text) {
                Some(note) => return self.take_note(note),
                None => self.tell(|observer, scene| observer.noted(scene, &text)),
            },
            Passage::Command(reply) => {
                let entered = match reply {
                    Some(Reply::Entities(entities)) => entities,
                    Some(Reply::Entity(entity)) => vec![entity],
                    _ => Vec::new(),
                };
                self.tell(|observer, scene| observer.entered(scene, &entered));
                if let Some((name, true)) = self.expected.take() {
                    self.host.lock().roster.bind(&name, entered);
                }
            }
            Passage::Replacing => {
                let host = self.host.lock();
                self.leaving = host.roster.everyone().filter(|&it| world.issued(it)).collect();
                drop(host);
                self.tell(|observer, scene| observer.replacing(scene));
            }
            Passage::Replaced(handles) => self.resettle(handles.as_ref()),
            _ => {}
        }
        Ok(())
    }

    fn take_note(&mut self, note: Note) -> Result<(), Error> {
        let (world, mut host) = (self.replay.world(), self.host.lock());
        match note {
            Note::Names(names) => {
                let existing: FxHashMap<_, _> =
                    world.entities().map(|it| ((it.index(), it.serial()), it)).collect();
                for (name, runs) in names {
                    let members = places(&runs);
                    let members =
                        Vec::from_iter(members.filter_map(|it| existing.get(&it).copied()));
                    host.introduce(world, &name, &members)?;
                    host.roster.bind(&name, members);
                }
                drop(host);
                self.begin();
            }
            Note::Spawn { name, count, binds } => {
                let population = world.entity_count().saturating_add(count);
                host.expect(&name, count, population.min(world.entity_limit()))?;
                self.expected = Some((name, binds));
            }
            Note::Checkpoint(name) => {
                self.checkpoints.insert(name, (host.roster.clone(), Arc::clone(&host.directory)));
            }
            Note::Rollback(name) => self.returning_to = Some(name),
        }
        Ok(())
    }

    /// Finds the names again in a world that was loaded, reloaded or rolled back.
    fn resettle(&mut self, handles: Option<&HandleMap>) {
        let mut host = self.host.lock();
        let moment = self.returning_to.take().and_then(|name| self.checkpoints.get(&name));
        match (moment, handles) {
            (Some(moment), None) => (host.roster, host.directory) = moment.clone(),
            // A game may load any save, but a scenario only its own.
            (_, Some(_)) if self.census.is_some() => host.directory = Arc::default(),
            (_, Some(handles)) => {
                let successor = |old| handles.entity(old).unwrap_or(old);
                host.roster
                    .follow(|it| if self.leaving.contains(&it) { successor(it) } else { it });
                host.directory_mut().follow(successor);
            }
            (None, None) => {}
        }
        drop(host);
        self.name_the_rest();
        let what = self.replay.command();
        self.tell(|observer, scene| observer.replaced(scene, what));
    }

    /// Names by their templates the entities that have no name.
    fn name_the_rest(&mut self) {
        let (world, mut host) = (self.replay.world(), self.host.lock());
        let Host { directory, keeps_directory: true, .. } = &mut *host else { return };
        let nameless = world.entities().filter(|&entity| directory.member(entity).is_none());
        for (name, members) in by_template(world, nameless) {
            let size = self.census.as_ref().and_then(|census| census.0.get(name).copied());
            let (directory, size) = (Arc::make_mut(directory), size.unwrap_or(members.len()));
            for entity in members {
                directory.open_another(name, size);
                directory.enrol(entity);
            }
        }
    }

    /// The world as far as it has been played, with its names.
    ///
    /// # Errors
    /// If memory cannot hold it.
    pub fn save(&self) -> Result<WorldSave, Error> {
        let (world, host) = (self.replay.world(), self.host.lock());
        let names = host.roster.iter().map(|(name, all)| (name.to_owned(), runs(world, all)));
        let mut save = world.save().map_err(Error::new)?;
        Attachment { names: names.collect(), vanished: Vec::new() }.attach_to(&mut save)?;
        Ok(save)
    }
}
