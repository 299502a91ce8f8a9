//! The hash of instances. An entity's count in their order, but the numbers of their handles do not.
//!
//! Following each entity's list would miss the cache at every step. So each instance is hashed where
//! it lies, and then paired with the next younger one.

use std::hint::select_unpredictable;

use super::mix::{Mix, join};
use crate::handles::SourceId;
use crate::state::{Instance, InstanceFlags, InstanceSlot};
use crate::time::Time;
use crate::view::View;

#[inline(never)]
pub(super) fn effects(view: View) -> u64 {
    let instances = &view.state.instances;
    let hash =
        |(slot, own): (_, &Instance)| if own.is_retired() { 0 } else { instance(view, slot, own) };
    let by_slot = Vec::from_iter(instances.slots().map(hash));
    let mut total = 0_u64;
    for holdings in instances.holdings_by_row() {
        holdings.iter().rev().fold(0_u64, |younger, held| {
            let own = by_slot[held.slot.index()];
            total = total.wrapping_add(own.wrapping_mul(younger.rotate_left(32) | 1));
            own
        });
    }
    total
}

#[inline(always)]
fn instance(view: View, slot: InstanceSlot, own: &Instance) -> u64 {
    let (instances, first_trigger) =
        (&view.state.instances, view.rules.effect_plan(own.effect).triggers);
    let held = own.flags.intersection(InstanceFlags::HELD_BY_CAST).bits();
    let what = u32::from(held) << 16 | u32::from(own.effect.0);
    let mut mix = Mix::new(join(what, own.owner.0), join(own.pulses, own.stacks()))
        .times(own.next_pulse, own.expires)
        .times(own.period, instances.extras(slot).duration)
        .two(own.source().to_bits(), instances.credit(slot).source_id.map_or(0, SourceId::to_bits));
    if own.flags.contains(InstanceFlags::OWES) {
        mix = mix.two(instances.owed(slot), u64::MAX);
    }
    let mix = instances.timers(slot).iter().fold(mix, |mix, &timer| mix.times(Time::ZERO, timer));
    let values = instances.cells(slot).iter().enumerate().map(|(at, &value)| {
        // A trigger is as ready now as one whose cooldown ended long ago.
        value.max(select_unpredictable(at < first_trigger, i64::MIN, view.now().flicks())) as u64
    });
    values.fold(mix, Mix::word).end()
}
