//! Taking and restoring snapshots of one entity.

use super::World;
use super::calls::enqueue;
use crate::handles::{Entity, Ticket};
use crate::outcome::Refusal;
use crate::save::{AttributeSnapshot, Command, EntitySnapshot, Misfit, Restore, SnapshotFormat};
use crate::state::Work;

impl World {
    /// The entity's base values.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let snapshot = world.snapshot_attributes(orc)?;
    /// assert!(snapshot.attributes().any(|it| it == ("health", 100.into())));
    /// world.perform(&Action::damage(30).on(orc))?;
    /// world.restore(&Restore::attributes(&snapshot, orc))?;
    /// assert_eq!(world.attribute(orc, health), Some(100.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::Stale`].
    pub fn snapshot_attributes(&self, entity: Entity) -> Result<AttributeSnapshot, Refusal> {
        let row = self.view().row(entity).ok_or(Refusal::Stale)?;
        Ok(AttributeSnapshot::capture(self.view(), row))
    }

    /// The entity's whole state: in format 5 if the rules or the entity need it, else in format 4.
    ///
    /// # Errors
    /// [`Refusal::Stale`].
    pub fn snapshot(&self, entity: Entity) -> Result<EntitySnapshot, Refusal> {
        let row = self.view().row(entity).ok_or(Refusal::Stale)?;
        Ok(EntitySnapshot::capture(self.view(), row))
    }

    /// As much of the entity's state as a format holds.
    ///
    /// # Errors
    /// [`Refusal::Stale`].
    pub fn snapshot_as(
        &self,
        entity: Entity,
        format: SnapshotFormat,
    ) -> Result<EntitySnapshot, Refusal> {
        let row = self.view().row(entity).ok_or(Refusal::Stale)?;
        Ok(EntitySnapshot::capture_as(self.view(), row, format))
    }

    /// Restores a snapshot now, as one transaction that runs no action or trigger and raises one
    /// `restored` event. Instances and the cast get fresh handles.
    ///
    /// Returns the saved attributes, abilities and cooldown groups that were skipped, because the
    /// rules no longer have them.
    ///
    /// # Errors
    /// The first of [`Refusal::Stale`], [`Schema`](Refusal::Schema), [`RegenMismatch`](Refusal::RegenMismatch),
    /// [`ActiveState`](Refusal::ActiveState), [`DefinitionChanged`](Refusal::DefinitionChanged),
    /// [`UnresolvedTarget`](Refusal::UnresolvedTarget), [`NoSlot`](Refusal::NoSlot) and
    /// [`OutOfMemory`](Refusal::OutOfMemory). Nothing has changed then.
    pub fn restore(&mut self, restore: &Restore) -> Result<Vec<Misfit>, Refusal> {
        self.enter(|| Command::Restore(restore.clone()))
            .run(|world| world.call(|run| restore.run(run)))
    }

    /// What [`restore`](Self::restore) would return. It changes nothing and raises no event.
    ///
    /// # Errors
    /// The refusal that the restore would get.
    pub fn can_restore(&self, restore: &Restore) -> Result<Vec<Misfit>, Refusal> {
        restore.check(self.view())
    }

    /// Queues a restore for the start of the next pass, where it is judged.
    ///
    /// # Errors
    /// [`Refusal::QueueFull`].
    pub fn queue_restore(&mut self, restore: Restore) -> Result<Ticket, Refusal> {
        self.enter(|| Command::QueueRestore(restore.clone()))
            .run(|world| world.call(|run| enqueue(run, Work::Restore(restore.request(run.view())))))
    }
}
