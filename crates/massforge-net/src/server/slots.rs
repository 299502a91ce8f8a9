//! The entities that one client sees, and which images of them it has or may have.

use massforge::replication::{Alias, Sight, Word};
use massforge::{Entity, Visibility};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::wire::UpdateKind;

/// Emptied images, kept for their capacity.
#[derive(Debug, Default)]
pub(super) struct Spares(Vec<Vec<Word>>);

impl Spares {
    pub(super) fn take(&mut self) -> Vec<Word> {
        self.0.pop().unwrap_or_default()
    }

    pub(super) fn keep(&mut self, mut image: Vec<Word>) {
        if image.capacity() > 0 {
            image.clear();
            self.0.push(image);
        }
    }
}

/// An image that a packet carried.
#[derive(Debug)]
pub(super) struct Version {
    pub(super) packet: u64,
    pub(super) kind: UpdateKind,
    pub(super) image: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Seen,
    /// The client has yet to acknowledge that it is gone.
    Leaving,
    Vacant,
}

#[derive(Debug)]
pub(super) struct Slot {
    pub(super) entity: Entity,
    pub(super) serial: u32,
    pub(super) presence: Presence,
    pub(super) audience: Visibility,
    /// It is in the interest set that the host gave, and not only owned.
    pub(super) is_wanted: bool,
    pub(super) weight: u16,
    /// The first packet that could have carried its change, while it is in the list of the changed.
    pub(super) waits_since: Option<u64>,
    /// The last that the client has acknowledged.
    pub(super) baseline: Option<Version>,
    /// Those sent since, oldest first.
    pub(super) in_flight: SmallVec<[Version; 2]>,
    /// The last that was sent counts as lost, so the client may have that or any other.
    pub(super) is_in_doubt: bool,
    /// The image that parts are being sent of. It is empty otherwise.
    pub(super) goal: Vec<Word>,
    /// A Bloom filter of the unseen entities that its last image would have named.
    pub(super) unnamed: u64,
    /// The last of its owner's requests for it that has been answered.
    pub(super) last_request: u64,
}

impl Slot {
    pub(super) fn last_sent(&self) -> Option<&Version> {
        self.in_flight.last().or(self.baseline.as_ref())
    }

    fn forget_versions(&mut self, spares: &mut Spares) {
        let versions = self.baseline.take().into_iter().chain(self.in_flight.drain(..));
        versions.for_each(|version| spares.keep(version.image));
        self.is_in_doubt = false;
        self.goal.clear();
    }
}

pub(super) fn bloom(entity: Entity) -> u64 {
    1 << (entity.index().wrapping_mul(0x9e37_79b9) >> 26)
}

#[derive(Debug, Default)]
pub(super) struct Slots {
    /// By the index of their aliases.
    pub(super) all: Vec<Slot>,
    /// The sights of those that are seen.
    seen: FxHashMap<Entity, Sight>,
    vacant: Vec<u32>,
    /// Those that may differ from what was last sent.
    pub(super) changed: Vec<u32>,
    /// A Bloom filter of those that have come since the last packet.
    entered: u64,
    /// The number of the next packet.
    pub(super) next_packet: u64,
}

impl Slots {
    pub(super) fn len(&self) -> usize {
        self.seen.len()
    }

    #[inline]
    pub(super) fn sight(&self, entity: Entity) -> Option<Sight> {
        self.seen.get(&entity).copied()
    }

    pub(super) fn of(&self, entity: Entity) -> Option<&Slot> {
        self.sight(entity).map(|sight| &self.all[sight.alias.index as usize])
    }

    /// The slot of an entity that the client still sees under that alias.
    pub(super) fn resolve(&self, alias: Alias) -> Option<&Slot> {
        let slot = self.all.get(alias.index as usize);
        slot.filter(|slot| slot.serial == alias.serial && slot.presence == Presence::Seen)
    }

    /// The indices of those that are seen.
    pub(super) fn indices(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.all).filter(|(_, slot)| slot.presence == Presence::Seen).map(|it| it.0)
    }

    pub(super) fn is_full(&self) -> bool {
        self.vacant.is_empty() && self.all.len() == Alias::INDICES as usize
    }

    #[inline]
    pub(super) fn mark_changed(&mut self, index: u32) {
        self.mark_changed_since(index, self.next_packet);
    }

    fn mark_changed_since(&mut self, index: u32, packet: u64) {
        let slot = &mut self.all[index as usize];
        if slot.waits_since.is_none() {
            slot.waits_since = Some(packet);
            self.changed.push(index);
        }
    }

    /// Marks those whose images can now name an entity that has come.
    pub(super) fn name_newcomers(&mut self) {
        let entered = std::mem::take(&mut self.entered);
        for index in (0..self.all.len()).take_while(|_| entered != 0) {
            if self.all[index].unnamed & entered != 0 {
                self.mark_changed(index as u32);
            }
        }
    }

    /// There must be room.
    pub(super) fn enter(&mut self, entity: Entity, audience: Visibility) -> u32 {
        let index = self.vacant.pop().unwrap_or(self.all.len() as u32);
        let former = self.all.get(index as usize);
        let slot = Slot {
            entity,
            serial: former.map_or(1, |former| former.serial + 1),
            presence: Presence::Seen,
            audience,
            is_wanted: false,
            weight: 1,
            waits_since: former.and_then(|former| former.waits_since),
            baseline: None,
            in_flight: SmallVec::new(),
            is_in_doubt: false,
            goal: Vec::new(),
            unnamed: 0,
            last_request: 0,
        };
        self.seen.insert(entity, Sight { alias: Alias { index, serial: slot.serial }, audience });
        match self.all.get_mut(index as usize) {
            Some(former) => *former = slot,
            None => self.all.push(slot),
        }
        self.entered |= bloom(entity);
        self.mark_changed(index);
        index
    }

    pub(super) fn set_audience(&mut self, index: u32, audience: Visibility) {
        let slot = &mut self.all[index as usize];
        if std::mem::replace(&mut slot.audience, audience) != audience {
            // What is left of it may no longer be this client's to know.
            slot.goal.clear();
            self.seen.entry(slot.entity).and_modify(|sight| sight.audience = audience);
            self.mark_changed(index);
        }
    }

    pub(super) fn leave(&mut self, index: u32, spares: &mut Spares) {
        let slot = &mut self.all[index as usize];
        self.seen.remove(&slot.entity);
        (slot.presence, slot.unnamed) = (Presence::Leaving, 0);
        if slot.last_sent().is_none() && !slot.is_in_doubt {
            self.vacate(index, spares);
        } else {
            self.mark_changed(index);
        }
    }

    fn vacate(&mut self, index: u32, spares: &mut Spares) {
        let slot = &mut self.all[index as usize];
        slot.presence = Presence::Vacant;
        slot.forget_versions(spares);
        self.vacant.push(index);
    }

    /// Takes note of what became of a packet that had an update for a slot. Packets come in their order.
    pub(super) fn settle(
        &mut self,
        index: u32,
        packet: u64,
        has_arrived: bool,
        spares: &mut Spares,
    ) {
        let slot = &mut self.all[index as usize];
        if slot.in_flight.first().is_none_or(|oldest| oldest.packet != packet) {
            return;
        }
        let version = slot.in_flight.remove(0);
        let is_unfinished =
            slot.in_flight.is_empty() && (!has_arrived || version.kind == UpdateKind::Part);
        if !has_arrived {
            slot.is_in_doubt |= is_unfinished;
            spares.keep(version.image);
        } else if version.kind == UpdateKind::Gone {
            self.vacate(index, spares);
        } else if let Some(former) = slot.baseline.replace(version) {
            spares.keep(former.image);
        }
        if is_unfinished {
            self.mark_changed_since(index, packet);
        }
    }

    /// Starts again with a client that has forgotten everything. Each entity gets a new alias.
    pub(super) fn restart(&mut self, spares: &mut Spares) {
        for index in 0..self.all.len() as u32 {
            let slot = &mut self.all[index as usize];
            match slot.presence {
                Presence::Vacant => {}
                Presence::Leaving => self.vacate(index, spares),
                Presence::Seen => {
                    slot.forget_versions(spares);
                    slot.serial += 1;
                    self.seen.entry(slot.entity).and_modify(|sight| sight.alias.serial += 1);
                    self.mark_changed(index);
                }
            }
        }
    }
}
