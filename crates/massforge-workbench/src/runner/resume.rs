//! A whole play as a file: the world's save, with the scenario's names attached.

use indexmap::IndexMap;
use massforge::{
    Diagnostic, Entity, HandleMap, KeyPath, OnMisfit, Rules, SavedEntity, World, WorldSave,
};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Runner;
use crate::error::Error;
use crate::scenario::Sizes;

const ATTACHMENT: &str = "scenario";

/// Four times what a world can hold, since names outlive their entities.
const MAX_MEMBERS: u64 = 1 << 26;

/// Entities with one serial and consecutive indices. Most crowds are a single run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Run {
    /// `None` for the entities of a world that was left behind.
    first: Option<(u32, u32)>,
    length: u32,
}

impl Run {
    fn member(self, offset: u32) -> Option<(u32, u32)> {
        let (index, serial) = self.first?;
        Some((index.checked_add(offset)?, serial))
    }
}

fn runs(world: &World, members: &[Entity]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &entity in members {
        let place = world.issued(entity).then(|| (entity.index(), entity.serial()));
        match runs.last_mut() {
            Some(run) if run.member(run.length) == place => run.length += 1,
            _ => runs.push(Run { first: place, length: 1 }),
        }
    }
    runs
}

/// A handle from a world of its own, which is stale in every other.
fn stale_handle() -> Result<Entity, Error> {
    let rules = Rules::from_toml("[templates.any]")?;
    World::new(&rules, 0).spawn(rules.template("any").map_err(Error::new)?).map_err(Error::new)
}

fn members(runs: &[Run], handles: &HandleMap, stale: Entity) -> Vec<Entity> {
    let places = runs.iter().flat_map(|run| (0..run.length).map(|offset| run.member(offset)));
    let find = |(index, serial)| handles.entity(SavedEntity::new(index, serial));
    places.map(|place| place.and_then(find).unwrap_or(stale)).collect()
}

fn size(runs: &[Run]) -> u64 {
    runs.iter().map(|run| u64::from(run.length)).sum()
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Attachment {
    names: IndexMap<String, Vec<Run>>,
    vanished: Vec<Run>,
}

/// A save that any number of plays can start from.
#[derive(Debug)]
pub struct Resume {
    save: WorldSave,
    attachment: Attachment,
    on_misfit: OnMisfit,
}

impl Resume {
    /// Takes a world save, with the names that a play attached to it if there are any.
    ///
    /// # Errors
    /// If the names are damaged.
    pub fn new(save: WorldSave, on_misfit: OnMisfit) -> Result<Self, Error> {
        let damaged =
            |cause| Error::new(format!("cannot load the save: its names are damaged: {cause}"));
        let attachment =
            save.attachment(ATTACHMENT).map(serde_json::from_slice::<Attachment>).transpose();
        let attachment =
            attachment.map_err(|error| damaged(error.to_string()))?.unwrap_or_default();
        let crowds = attachment.names.values().chain([&attachment.vanished]);
        if crowds.map(|runs| size(runs)).sum::<u64>() > MAX_MEMBERS {
            return Err(damaged(format!("they stand for over {MAX_MEMBERS} entities")));
        }
        Ok(Self { save, attachment, on_misfit })
    }

    pub(crate) fn names(&self) -> Sizes {
        Sizes(
            self.attachment
                .names
                .iter()
                .map(|(name, runs)| (name.clone(), size(runs) as usize))
                .collect(),
        )
    }
}

impl<'a> Runner<'a> {
    /// Starts from a save, and warns of what was dropped from it.
    ///
    /// # Errors
    /// If it does not fit the scenario's rules.
    pub fn resume(&mut self, from: &'a Resume) -> Result<(), Error> {
        self.start = Some(from);
        let loaded = World::load(&self.scenario.rules, &from.save, from.on_misfit)
            .map_err(|error| Error::new(format_args!("cannot load the save: {error}")))?;
        self.move_to(loaded.world);
        let (mut host, stale) = (self.host.lock(), stale_handle()?);
        for (name, runs) in &from.attachment.names {
            let members = members(runs, &loaded.handles, stale);
            host.introduce(name, &members);
            host.roster.bind(name, members);
        }
        host.vanished =
            FxHashSet::from_iter(members(&from.attachment.vanished, &loaded.handles, stale));
        self.any_vanished = self.scenario.host_owns_entities && !host.vanished.is_empty();
        if host.keeps_directory() {
            let mut nameless: IndexMap<_, Vec<_>> = IndexMap::new();
            for entity in
                self.world.entities().filter(|&entity| host.directory.member(entity).is_none())
            {
                nameless.entry(self.world.template(entity)).or_default().push(entity);
            }
            for (template, members) in nameless {
                host.introduce(template.map_or("", |id| self.world.rules().name(id)), &members);
            }
        }
        for misfit in loaded.dropped {
            let warning =
                Diagnostic::warning(KeyPath::root(), format!("dropped from the save: {misfit}"));
            host.tell(&self.world, |observer, _| observer.warning(&warning));
        }
        Ok(())
    }

    /// The world and the names, for a [`Resume`].
    pub fn save_play(&self) -> Result<WorldSave, Error> {
        let host = self.host.lock();
        let names =
            host.roster.iter().map(|(name, members)| (name.to_owned(), runs(&self.world, members)));
        let mut vanished: Vec<_> =
            host.vanished.iter().copied().filter(|&it| self.world.exists(it)).collect();
        vanished.sort_unstable();
        let attachment =
            Attachment { names: names.collect(), vanished: runs(&self.world, &vanished) };
        let mut save = self.world.save().map_err(Error::new)?;
        save.attach(ATTACHMENT, serde_json::to_vec(&attachment).map_err(Error::new)?);
        Ok(save)
    }
}
