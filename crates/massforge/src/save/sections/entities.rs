//! Who an entity is in its world, which a snapshot leaves out.

use super::context::refill;
use super::links::Link;
use super::mix::{Mix, join, sum};
use crate::handles::{HostKey, Row, SourceId, Who};
use crate::rules::{EntityFlags, FlowFields};
use crate::save::codec::record;
use crate::state::Entities;
use crate::time::Time;
use crate::view::View;

record! {
    struct Facts {
        0 dead?: bool,
        /// Its thresholds kept undoing each other, and were left as they stood.
        1 unstable?: bool,
        2 key?: Option<HostKey>,
        3 source_id?: Option<SourceId>,
        /// How long ago the bases and the remainders were true. It is zero unless a crossing still waits.
        4 regeneration_lag?: Time,
        /// The number of each effect's handle.
        5 instances?: Vec<u64>,
        /// The numbers of the cast's handle, and of the request that began it.
        6 lifecycle?: Option<u64>,
        7 ticket?: Option<u64>,
        /// The living and the dead, oldest first.
        8 summons?: Vec<Who>,
        /// The instance that it is dismissed with, if it is a summon.
        9 parent?: Option<Link>,
        /// The next death handling despawns it.
        10 dismissed?: bool,
    }
}

impl Facts {
    #[inline]
    pub(in crate::save) fn capture(&mut self, view: View, row: Row) {
        let Self {
            dead,
            unstable,
            key,
            source_id,
            regeneration_lag,
            instances,
            lifecycle,
            ticket,
            summons,
            parent,
            dismissed,
        } = self;
        let (state, cells) = (view.state, view.cells(row));
        *dead = view.has(row, EntityFlags::DEAD);
        *unstable = view.has(row, EntityFlags::UNSTABLE);
        *key = state.entities.key(row);
        *source_id = state.entities.source_id(row);
        // A crossing that is due but has not run must still be ahead of the saved values, or its actions would be lost.
        let waits =
            view.has(row, EntityFlags::REGENERATES) && cells.time(FlowFields::WAKE) <= view.now();
        *regeneration_lag =
            if waits { view.now() - cells.time(FlowFields::ANCHOR) } else { Time::ZERO };
        refill(instances, state.instances.holdings(row).iter().map(|held| held.number.0));
        refill(summons, state.links.summons(row).map(|summon| state.entities.who(summon)));
        *parent = state.links.tether(row).map(|slot| Link::to(view, slot));
        *dismissed = view.has(row, EntityFlags::DISMISSED);
        let cast = state.casts.of(row).map(|slot| &state.casts[slot]);
        *lifecycle = cast.map(|cast| cast.lifecycle.0);
        *ticket = cast.and_then(|cast| cast.ticket).map(|ticket| ticket.0);
    }

    /// The rest go with the entity's regeneration, effects, cast and links.
    #[inline]
    pub(in crate::save) fn install(&self, entities: &mut Entities, row: Row) {
        let Self {
            dead,
            unstable,
            key,
            source_id,
            regeneration_lag: _,
            instances: _,
            lifecycle: _,
            ticket: _,
            summons: _,
            parent: _,
            dismissed,
        } = *self;
        entities[row].flags.set(EntityFlags::DISMISSED, dismissed);
        entities[row].flags.set(EntityFlags::DEAD, dead);
        entities[row].flags.set(EntityFlags::UNSTABLE, unstable);
        if key.is_some() {
            entities.set_key(row, key);
        }
        if let Some(id) = source_id {
            entities.set_source_id(row, id);
        }
    }
}

/// Host keys are left out: peers in the same state may know their entities by different ones.
#[inline(never)]
pub(in crate::save) fn hash(entities: &Entities) -> u64 {
    let rows = (0..).map(Row).zip(&entities.headers).map(|(row, header)| {
        let status = header
            .flags
            .intersection(EntityFlags::EXISTS | EntityFlags::DEAD | EntityFlags::DISMISSED);
        let template = if status.is_empty() { 0 } else { header.template().index() as u32 };
        let mix = Mix::new(join(header.serial, row.0), join(status.bits(), template));
        entities.source_id(row).map_or(mix, |id| mix.two(0_u64, id.to_bits()))
    });
    entities.free.iter().fold(Mix::default().word(sum(rows)), |mix, row| mix.word(row.0)).end()
}
