//! The hash of instances. An entity's count in their order, but the numbers of their handles do not.
//!
//! Following each entity's list would miss the cache at every step. So each instance is hashed where
//! it lies, and then paired with the next younger one.

use std::hint::select_unpredictable;

use super::mix::{Mix, join};
use crate::handles::SourceId;
use crate::state::{Layout, Marks, Whole};
use crate::time::Time;
use crate::view::View;

#[inline(never)]
pub(super) fn effects(view: View) -> u64 {
    let first_triggers = view.rules.effects.iter().map(|(_, def)| Layout::of(def).triggers);
    let (first_triggers, now) = (&Vec::from_iter(first_triggers)[..], view.now());
    let slots = view.state.instances.scan().map(move |whole| {
        let own = whole.record;
        if own.is_retired() {
            return (0, 0);
        }
        let younger = own.younger().map_or(0, |slot| slot.index() + 1);
        (instance(whole, || first_triggers[own.effect.index()], now), younger)
    });
    // By slot, counted from 1. A zero adds nothing.
    let links = Vec::from_iter([(0, 0)].into_iter().chain(slots));
    links.iter().fold(0_u64, |sum, &(own, younger)| {
        sum.wrapping_add(own.wrapping_mul(links[younger].0.rotate_left(32) | 1))
    })
}

#[inline(always)]
fn instance(
    whole: Whole<impl Iterator<Item = Time>>,
    first_trigger: impl Fn() -> usize,
    now: Time,
) -> u64 {
    let Whole { record: own, extras, values, timers } = whole;
    let held = own.marks.intersection(Marks::HELD_BY_CAST).bits();
    let what = u32::from(held) << 16 | u32::from(own.effect.0);
    let mut mix = Mix::new(join(what, own.owner.0), join(own.pulses, own.stacks))
        .times(own.next_pulse, own.expires)
        .times(own.period, extras.duration)
        .two(own.source.to_bits(), extras.source_id.map_or(0, SourceId::to_bits));
    if own.marks.contains(Marks::OWES) {
        mix = mix.two(extras.owed, u64::MAX);
    }
    let mix = timers.fold(mix, |mix, timer| mix.times(Time::ZERO, timer));
    let values = values.iter().enumerate().map(|(at, value)| {
        // A trigger is as ready now as one whose cooldown ended long ago.
        let floor = select_unpredictable(at < first_trigger(), i64::MIN, now.flicks());
        value.millionths().max(floor) as u64
    });
    values.fold(mix, Mix::word).end()
}
