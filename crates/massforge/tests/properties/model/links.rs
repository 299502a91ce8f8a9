//! What hangs on an instance or an entity: children, auras and summons.

use std::collections::BTreeMap;

use super::Model;
use super::application::Application;
use super::formulas::Frame;
use super::instances::{Handle, Instance};
use crate::case::{Id, Name, SELF, Summon};
use crate::observed::Reason;

impl<'r> Model<'r> {
    /// The instance that `linked` names.
    pub(super) fn parent(
        &self,
        linked: Option<Name>,
        by: Option<Id>,
        running: Option<Handle>,
    ) -> Result<Option<Handle>, Reason> {
        let parent = match linked {
            None => return Ok(None),
            Some(SELF) => running.filter(|&handle| self.instance(handle).is_some()),
            Some(effect) => by.and_then(|by| self.handles(by, |it| it.effect == effect).pop()),
        };
        parent.ok_or("blocked").map(Some)
    }

    /// Whether the instance is that ancestor, or hangs on it.
    pub(super) fn descends(&self, handle: Handle, ancestor: Handle) -> bool {
        std::iter::successors(Some(handle), |&it| self.instance(it)?.parent)
            .any(|it| it == ancestor)
    }

    /// In the whole world, oldest first.
    pub(super) fn all_handles(&self, keep: impl Fn(&Instance) -> bool) -> Vec<Handle> {
        let mut handles: Vec<_> =
            self.instances().filter(|it| keep(it)).map(|it| it.handle).collect();
        handles.sort_unstable();
        handles
    }

    pub(super) fn is_parent(&self, handle: Handle) -> bool {
        let parents = self.instances().map(|it| it.parent);
        parents.chain(self.entities.iter().map(|it| it.parent)).any(|it| it == Some(handle))
    }

    /// Removes, oldest first, the instances of which the test holds now and at their turn.
    fn unlink(&mut self, by: Option<Id>, test: impl Fn(&Instance) -> bool) {
        for handle in self.all_handles(&test) {
            if self.instance(handle).is_some_and(&test) {
                self.remove(handle, "unlinked", by);
            }
        }
    }

    pub(super) fn end_children(&mut self, parent: Handle, by: Option<Id>) {
        for id in self.in_order() {
            if self.entities[id].parent.take_if(|it| *it == parent).is_some() {
                self.dismiss(id);
            }
        }
        self.unlink(by, |it| it.parent == Some(parent));
    }

    /// Removes the instances that end with their source.
    pub(super) fn end_dependants(&mut self, source: Id, by: Option<Id>) {
        self.unlink(by, |it| it.def.ends_with_source && it.source == Some(source));
    }

    /// Brings an aura's children in line with its members, of which a suspended one has none.
    pub(super) fn read_members(&mut self, handle: Handle) {
        let Some(&Instance { def, owner, source, on, .. }) = self.instance(handle) else { return };
        let Some(aura) = &def.aura else { return };
        let members = if on { self.area(aura.area) } else { Vec::new() };
        let is_child = |it: &Instance| it.is_of_aura && it.parent == Some(handle);
        let leavers = self.all_handles(|it| is_child(it) && !members.contains(&it.owner));
        for leaver in leavers {
            self.remove(leaver, "unlinked", source);
            self.check_deaths();
        }
        for member in members {
            if self.instance(handle).is_some_and(|it| it.on)
                && self.handles(member, is_child).is_empty()
                && self.may_act()
            {
                let mut application = self.own_application(owner, aura.effect);
                application.parties.on = Some(member);
                self.try_apply(Application {
                    parent: Some(handle),
                    is_of_aura: true,
                    ..application
                });
                self.check_deaths();
            }
        }
    }

    pub(super) fn refresh_auras(&mut self, id: Id) {
        self.handles(id, |_| true).into_iter().for_each(|handle| self.read_members(handle));
    }

    /// The living ones, oldest first.
    pub(super) fn summons(&self, id: Id) -> Vec<Id> {
        let is_own = |&it: &Id| self.entities[it].alive && self.entities[it].summoner == Some(id);
        (0..self.entities.len()).filter(is_own).collect()
    }

    pub(super) fn summon(
        &mut self,
        summon: &Summon,
        by: Option<Id>,
        frame: &Frame,
    ) -> Result<(), Reason> {
        let summoner = self.present(by)?;
        let parent = self.parent(summon.linked, by, frame.instance)?;
        for _ in 0..self.how_many(summon.count.as_ref(), frame).unwrap_or(1) {
            if parent.is_some_and(|it| self.instance(it).is_none()) {
                return Err("blocked");
            }
            if self.may_act() {
                let given =
                    summon.attributes.iter().map(|(&name, it)| (name, self.evaluate(it, frame)));
                let given: BTreeMap<_, _> = given.collect();
                let id = self.create(summon.summon);
                let entity = &mut self.entities[id];
                (entity.is_summoned, entity.summoner, entity.parent) =
                    (true, Some(summoner), parent);
                entity.bases.extend(given);
                self.bring_to_life(id);
                self.check_deaths();
            }
        }
        Ok(())
    }
}
