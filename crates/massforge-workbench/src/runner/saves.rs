//! The steps that save, restore and roll back, and whole plays as saves.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use indexmap::IndexMap;
use massforge::{
    AttributeSnapshot, Command, Diagnostic, Entity, EntitySnapshot, KeyPath, OnMisfit, Refusal,
    Restore, SaveError, World, WorldSave,
};

use super::host::Host;
use super::notes::{Note, note};
use super::resume::{Attachment, Resume, members, runs};
use super::state::{Moment, Runner, Snapshot};
use crate::error::Error;
use crate::scenario::{Answer, Patch, RestoreStep, SaveAttributesStep, SaveStep, Step};

impl<'a> Runner<'a> {
    pub(super) fn save(&mut self, at: &Step, step: &'a SaveStep) -> Result<(), Error> {
        let snapshot = self.take(at, &step.save, |entity| match step.format()? {
            Some(format) => self.world.snapshot_as(entity, format),
            None => self.world.snapshot(entity),
        })?;
        let snapshot = EntitySnapshot::from_bytes(&snapshot.to_bytes()).map_err(Error::new)?;
        self.snapshots.insert(&step.name, Snapshot::State(snapshot));
        Ok(())
    }

    pub(super) fn save_attributes(
        &mut self,
        at: &Step,
        step: &'a SaveAttributesStep,
    ) -> Result<(), Error> {
        let snapshot =
            self.take(at, &step.save_attributes, |entity| self.world.snapshot_attributes(entity))?;
        let snapshot = AttributeSnapshot::from_bytes(&snapshot.to_bytes()).map_err(Error::new)?;
        self.snapshots.insert(&step.name, Snapshot::Attributes(snapshot));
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

    pub(super) fn restore(&mut self, at: &'a Step, step: &RestoreStep) -> Result<Answer, Error> {
        let (crowd, target) = (self.crowd(&step.on), self.entity(step.target.as_deref()));
        let snapshot = &self.snapshots[step.restore.as_str()];
        let restores = Vec::from_iter(crowd.iter().map(|&entity| match (snapshot, target) {
            (Snapshot::Attributes(values), _) => Restore::attributes(values, entity),
            (Snapshot::State(state), None) => Restore::state(state, entity),
            (Snapshot::State(state), Some(target)) => {
                Restore::state(state, entity).target(state.target_reference(), target)
            }
        }));
        // What is skipped depends only on the snapshot and the rules.
        let skipped =
            restores.iter().find_map(|it| self.world.can_restore(it).ok()).unwrap_or_default();
        let command = if step.queued { Command::QueueRestore } else { Command::Restore };
        let answer = self.execute(restores.into_iter().map(command));
        if !skipped.is_empty() {
            let skipped: Vec<_> = skipped.iter().map(ToString::to_string).collect();
            let message = format!("part of `{}` was skipped: {}", step.restore, skipped.join("; "));
            self.warn(at, message, "if it was renamed, give its old name in `renamed_from`");
        }
        answer
    }

    pub(super) fn reload(&mut self) -> Result<(), SaveError> {
        let save = WorldSave::from_bytes(&self.world.save()?.to_bytes())?;
        let loaded = World::load(self.world.rules(), &save, OnMisfit::Refuse)?;
        let follow = |old| {
            self.world.issued(old).then(|| loaded.handles.entity(old)).flatten().unwrap_or(old)
        };
        let mut host = self.host.lock();
        host.follow(follow);
        host.directory_mut().follow(follow);
        drop(host);
        self.move_to(loaded.world);
        Ok(())
    }

    pub(super) fn patch(&mut self, at: &'a Step, patch: &'a Patch) -> Result<(), Error> {
        let rules = patch.edition.rules.as_ref().unwrap_or(&self.scenario.rules);
        let reload = if patch.retune { World::retune } else { World::reload_rules };
        let misfits = reload(&mut self.world, rules, OnMisfit::Drop)
            .map_err(|error| self.scenario.error(at, error))?;
        self.edition = &patch.edition;
        if !misfits.is_empty() {
            let misfits: Vec<_> = misfits.iter().map(ToString::to_string).collect();
            let message = format!("the reload dropped or clipped: {}", misfits.join("; "));
            self.warn(at, message, "if one was renamed, give its old name in `renamed_from`");
        }
        Ok(())
    }

    pub(super) fn checkpoint(&mut self, name: &'a str) -> Result<(), SaveError> {
        note(&mut self.world, || Note::Checkpoint(name.to_owned()));
        let host = self.host.lock();
        let moment = Moment {
            world: self.world.checkpoint()?,
            last_fight: self.last_fight.clone(),
            edition: self.edition,
            roster: host.roster.clone(),
            directory: Arc::clone(&host.directory),
            vanished: host.vanished.clone(),
        };
        self.checkpoints.insert(name, moment);
        self.ancestors.shift_remove(name);
        self.ancestors.insert(name);
        Ok(())
    }

    pub(super) fn rollback(&mut self, name: &'a str) -> Result<(), Error> {
        note(&mut self.world, || Note::Rollback(name.to_owned()));
        let moment = &self.checkpoints[name];
        self.world.rollback(&moment.world).map_err(Error::new)?;
        self.edition = moment.edition;
        self.last_fight.clone_from(&moment.last_fight);
        let ancestor = self.ancestors.get_index_of(name);
        self.ancestors.truncate(ancestor.unwrap_or(0));
        self.ancestors.insert(name);

        let mut host = self.host.lock();
        let present = std::mem::replace(&mut host.directory, Arc::clone(&moment.directory));
        let mut successors = host.roster.handles_in(&moment.roster);
        // The world will give out the later handles again, so their names get ones that it never can.
        for entity in host.roster.named_since(&moment.roster).collect::<Vec<_>>() {
            let is_back = ancestor.is_some() && self.world.exists(entity);
            if let (false, Entry::Vacant(successor)) = (is_back, successors.entry(entity)) {
                successor.insert(self.limbo.stale_handle()?);
            }
        }
        if !successors.is_empty() {
            let Host { directory, roster, .. } = &mut *host;
            Arc::make_mut(directory).name_undone(&present, roster, &successors);
            host.follow(|entity| successors.get(&entity).copied().unwrap_or(entity));
        }
        host.forget_nameless(&self.world);
        host.vanished.clone_from(&moment.vanished);
        Ok(())
    }

    /// Starts from a save, and warns of what the load dropped, clipped and killed.
    ///
    /// # Errors
    /// If it does not fit the scenario's rules.
    pub fn resume(&mut self, from: &'a Resume) -> Result<(), Error> {
        self.start = Some(from);
        let loaded = World::load(&self.scenario.rules, &from.save, from.on_misfit)
            .map_err(|error| Error::new(format_args!("cannot load the save: {error}")))?;
        self.move_to(loaded.world);
        let (mut host, stale) = (self.host.lock(), self.limbo.stale_handle()?);
        for (name, runs) in &from.attachment.names {
            let members = members(runs, &loaded.handles, stale);
            host.introduce(&self.world, name, &members)?;
            host.roster.bind(name, members);
        }
        host.vanished =
            members(&from.attachment.vanished, &loaded.handles, stale).into_iter().collect();
        self.any_vanished = self.scenario.host_owns_entities && !host.vanished.is_empty();
        if host.keeps_directory {
            let mut nameless: IndexMap<_, Vec<_>> = IndexMap::new();
            for entity in
                self.world.entities().filter(|&entity| host.directory.member(entity).is_none())
            {
                nameless.entry(self.world.template(entity)).or_default().push(entity);
            }
            for (template, members) in nameless {
                let name = template.map_or("", |id| self.world.rules().name(id));
                host.introduce(&self.world, name, &members)?;
            }
        }
        let dropped =
            loaded.dropped.iter().map(|misfit| format!("dropped from the save: {misfit}"));
        let clipped = loaded.clipped.iter().map(|misfit| format!("clipped in the save: {misfit}"));
        let died = host
            .roster
            .count_by_name(&loaded.died)
            .map(|it| format!("killed by the new bounds in the load: {it}"));
        for message in dropped.chain(clipped).chain(died) {
            let warning = Diagnostic::warning(KeyPath::root(), message);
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
        attachment.attach_to(&mut save)?;
        Ok(save)
    }
}
