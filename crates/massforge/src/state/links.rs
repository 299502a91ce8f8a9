//! What hangs on what: instances on instances and on their sources, and summons on both.

use super::instances::InstanceSlot;
use crate::handles::Row;
use crate::store::{Groups, Slot, flat_fields};

/// The order of a group follows from history and must never show, but for an entity's summons.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    /// Instances, by their parent instance.
    children: Groups,
    /// Instances that follow their source's values or clocks, or end with it, by that source.
    dependents: Groups,
    /// Entities, by their summoner, oldest first.
    summons: Groups,
    /// Summons, by their parent instance.
    tethers: Groups,
}

flat_fields!(Links { children, dependents, summons, tethers });

fn row(index: usize) -> Row {
    Row(index as u32)
}

impl Links {
    #[inline]
    pub(crate) fn parent(&self, child: InstanceSlot) -> Option<InstanceSlot> {
        self.children.group_of(child.index()).map(Slot::at)
    }

    #[inline]
    pub(crate) fn set_parent(&mut self, child: InstanceSlot, parent: Option<InstanceSlot>) {
        match parent {
            Some(parent) => self.children.join(child.index(), parent.index()),
            None => self.children.leave(child.index()),
        }
    }

    #[inline]
    pub(crate) fn children(&self, parent: InstanceSlot) -> impl Iterator<Item = InstanceSlot> {
        self.children.members(parent.index()).map(Slot::at)
    }

    /// Whether an instance or a summon hangs on the instance.
    #[inline]
    pub(crate) fn is_parent(&self, slot: InstanceSlot) -> bool {
        !self.children.is_empty(slot.index()) || !self.tethers.is_empty(slot.index())
    }

    #[inline]
    pub(crate) fn set_source(&mut self, slot: InstanceSlot, source: Option<Row>) {
        match source {
            Some(source) => self.dependents.join(slot.index(), source.index()),
            None => self.dependents.leave(slot.index()),
        }
    }

    pub(crate) fn dependents(&self, source: Row) -> impl Iterator<Item = InstanceSlot> {
        self.dependents.members(source.index()).map(Slot::at)
    }

    #[inline]
    pub(crate) fn summoner(&self, summon: Row) -> Option<Row> {
        self.summons.group_of(summon.index()).map(row)
    }

    /// Makes it the summoner's newest.
    pub(crate) fn set_summoner(&mut self, summon: Row, summoner: Row) {
        self.summons.join(summon.index(), summoner.index());
    }

    pub(crate) fn leave_summoner(&mut self, summon: Row) {
        self.summons.leave(summon.index());
    }

    /// The living and the dead, oldest first.
    pub(crate) fn summons(&self, summoner: Row) -> impl Iterator<Item = Row> {
        self.summons.members(summoner.index()).map(row)
    }

    /// The instance that a summon ends with.
    pub(crate) fn tether(&self, summon: Row) -> Option<InstanceSlot> {
        self.tethers.group_of(summon.index()).map(Slot::at)
    }

    pub(crate) fn set_tether(&mut self, summon: Row, parent: InstanceSlot) {
        self.tethers.join(summon.index(), parent.index());
    }

    /// Unties one of the summons that end with an instance.
    pub(crate) fn untether(&mut self, parent: InstanceSlot) -> Option<Row> {
        self.tethers.pop(parent.index()).map(row)
    }

    /// Each instance that has a parent, with that.
    pub(crate) fn all_parents(&self) -> impl Iterator<Item = (InstanceSlot, InstanceSlot)> {
        self.children.all_members().map(|(child, parent)| (Slot::at(child), Slot::at(parent)))
    }

    /// Each summon that ends with an instance, with that.
    pub(crate) fn all_tethers(&self) -> impl Iterator<Item = (Row, InstanceSlot)> {
        self.tethers.all_members().map(|(summon, parent)| (row(summon), Slot::at(parent)))
    }

    pub(crate) fn all_summoners(&self) -> impl Iterator<Item = Row> {
        self.summons.all_groups().map(row)
    }

    /// Cuts an entity off from its summoner, its parent instance and its summons.
    pub(crate) fn forget(&mut self, entity: Row) {
        self.summons.leave(entity.index());
        self.tethers.leave(entity.index());
        while self.summons.pop(entity.index()).is_some() {}
    }
}
