//! A whole play as a save: the world's, with the scenario's names attached.

use indexmap::IndexMap;
use massforge::{Entity, HandleMap, OnMisfit, SavedEntity, World, WorldSave};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::scenario::Sizes;

const ATTACHMENT: &str = "scenario";

/// Four times what a world can hold, since names outlive their entities.
const MAX_MEMBERS: u64 = 1 << 26;

/// Entities with one serial and consecutive indices. Most crowds are a single run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Run {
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

pub(super) fn runs(world: &World, members: &[Entity]) -> Vec<Run> {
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

pub(super) fn members(runs: &[Run], handles: &HandleMap, stale: Entity) -> Vec<Entity> {
    let places = runs.iter().flat_map(|run| (0..run.length).map(|offset| run.member(offset)));
    let find = |(index, serial)| handles.entity(SavedEntity::new(index, serial));
    places.map(|place| place.and_then(find).unwrap_or(stale)).collect()
}

/// The index and serial of each member.
pub(super) fn places(runs: &[Run]) -> impl Iterator<Item = (u32, u32)> {
    let members = |run: &Run| {
        let run = *run;
        (0..run.length).map_while(move |offset| run.member(offset))
    };
    runs.iter().flat_map(members).take(MAX_MEMBERS as usize)
}

fn size(runs: &[Run]) -> u64 {
    runs.iter().map(|run| u64::from(run.length)).sum()
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Attachment {
    pub(super) names: IndexMap<String, Vec<Run>>,
    pub(super) vanished: Vec<Run>,
}

impl Attachment {
    pub(super) fn attach_to(&self, save: &mut WorldSave) -> Result<(), Error> {
        save.attach(ATTACHMENT, serde_json::to_vec(self).map_err(Error::new)?);
        Ok(())
    }
}

/// A save that any number of plays can start from.
#[derive(Debug)]
pub struct Resume {
    pub(super) save: WorldSave,
    pub(super) attachment: Attachment,
    pub(super) on_misfit: OnMisfit,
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
