//! The steps that save, restore and roll back.

use std::sync::Arc;

use massforge::{
    AttributeSnapshot, Checkpoint, Entity, EntitySnapshot, OnMisfit, Refusal, Restore, SaveError,
    World, WorldSave,
};
use massforge_fight::Rotations;
use rustc_hash::FxHashSet;

use super::calls::each;
use super::directory::Directory;
use super::roster::Roster;
use super::{Battle, Runner};
use crate::error::Error;
use crate::scenario::{Answer, RestoreStep, SaveAttributesStep, SaveStep, Step};

pub(super) enum Snapshot {
    Attributes(AttributeSnapshot),
    State(EntitySnapshot),
}

/// Counts the times that a play has changed worlds. While it stays the same, so do all handles.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct WorldNumber(u64);

impl WorldNumber {
    pub(super) fn advance(&mut self) {
        self.0 += 1;
    }
}

/// A checkpoint, and the host's side of that moment.
pub(super) struct Moment {
    world: Checkpoint,
    world_number: WorldNumber,
    last_fight: Option<Battle>,
    rotations: Arc<Rotations>,
    roster: Roster,
    directory: Arc<Directory>,
    vanished: FxHashSet<Entity>,
}

impl Runner<'_> {
    pub(super) fn save(&mut self, at: &Step, step: &SaveStep) -> Result<(), Error> {
        let format = step.format().ok_or(Refusal::BadOption);
        let snapshot =
            self.take(at, &step.save, |entity| self.world.snapshot_as(entity, format?))?;
        let snapshot = EntitySnapshot::from_bytes(&snapshot.to_bytes()).map_err(Error::new)?;
        self.snapshots.insert(step.name.clone(), Snapshot::State(snapshot));
        Ok(())
    }

    pub(super) fn save_attributes(
        &mut self,
        at: &Step,
        step: &SaveAttributesStep,
    ) -> Result<(), Error> {
        let snapshot =
            self.take(at, &step.save_attributes, |entity| self.world.snapshot_attributes(entity))?;
        let snapshot = AttributeSnapshot::from_bytes(&snapshot.to_bytes()).map_err(Error::new)?;
        self.snapshots.insert(step.name.clone(), Snapshot::Attributes(snapshot));
        Ok(())
    }

    fn take<T>(
        &self,
        at: &Step,
        name: &str,
        snapshot: impl FnOnce(Entity) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let taken = self.entity(Some(name)).ok_or(Refusal::Stale).and_then(snapshot);
        taken.map_err(|refusal| {
            let message = format!("cannot save `{name}` ({refusal})");
            self.scenario.error(at, message).with_help(refusal.description()).into()
        })
    }

    pub(super) fn restore(&mut self, step: &RestoreStep) -> Answer {
        let (crowd, target) = (self.crowd(&step.on), self.entity(step.target.as_deref()));
        let snapshot = &self.snapshots[&step.restore];
        each(crowd.iter().map(|&entity| {
            let restore = match (snapshot, target) {
                (Snapshot::Attributes(values), _) => Restore::attributes(values, entity),
                (Snapshot::State(state), None) => Restore::state(state, entity),
                (Snapshot::State(state), Some(target)) => {
                    Restore::state(state, entity).target(state.target_reference(), target)
                }
            };
            if step.queued {
                self.world.queue_restore(restore).map(drop)
            } else {
                self.world.restore(&restore).map(drop)
            }
        }))
    }

    pub(super) fn reload(&mut self) -> Result<(), SaveError> {
        let save = WorldSave::from_bytes(&self.world.save()?.to_bytes())?;
        let loaded = World::load(self.world.rules(), &save, OnMisfit::Refuse)?;
        let follow = |old| {
            self.world.issued(old).then(|| loaded.handles.entity(old)).flatten().unwrap_or(old)
        };
        self.host.lock().follow(follow);
        self.move_to(loaded.world);
        Ok(())
    }

    pub(super) fn checkpoint(&mut self, name: &str) -> Result<(), SaveError> {
        let host = self.host.lock();
        let moment = Moment {
            world: self.world.checkpoint()?,
            world_number: self.world_number,
            last_fight: self.last_fight.clone(),
            rotations: Arc::clone(&self.rotations),
            roster: host.roster.clone(),
            directory: Arc::clone(&host.directory),
            vanished: host.vanished.clone(),
        };
        self.checkpoints.insert(name.to_owned(), moment);
        Ok(())
    }

    pub(super) fn rollback(&mut self, name: &str) -> Result<(), SaveError> {
        let moment = &self.checkpoints[name];
        self.world.rollback(&moment.world)?;
        self.rotations = Arc::clone(&moment.rotations);
        self.last_fight.clone_from(&moment.last_fight);
        let mut host = self.host.lock();
        if moment.world_number != self.world_number {
            // The checkpoint has brought back a former world's handles.
            let former = host.roster.handles_in(&moment.roster);
            host.follow(|entity| former.get(&entity).copied().unwrap_or(entity));
            host.directory = Arc::clone(&moment.directory);
            // Not the checkpoint's number, since names given after it have not come back with it.
            self.world_number.advance();
        }
        host.vanished.clone_from(&moment.vanished);
        Ok(())
    }
}
