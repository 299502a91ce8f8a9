//! Reading a packed row over the one before it.
//!
//! A derived `Deserialize` would build each row anew, and its allocations and moves would be the
//! largest part of a load.

use postcard::de_flavors::Slice;
use serde::Deserialize;

use super::row::{Condition, Facts, PackedRow};
use crate::saved::record::{Record, SavedEffect};
use crate::saved::shapes::Pairs;

pub(super) type Reader<'a> = postcard::Deserializer<'a, Slice<'a>>;

#[inline(always)]
fn value<'a, T: Deserialize<'a>>(from: &mut Reader<'a>, value: &mut T) -> postcard::Result<()> {
    *value = T::deserialize(from)?;
    Ok(())
}

#[inline(always)]
fn list<'a, T: Deserialize<'a>>(from: &mut Reader<'a>, list: &mut Vec<T>) -> postcard::Result<()> {
    list.clear();
    for _ in 0..usize::deserialize(&mut *from)? {
        list.push(T::deserialize(&mut *from)?);
    }
    Ok(())
}

#[inline(always)]
fn pairs<'a, V: Deserialize<'a>>(
    from: &mut Reader<'a>,
    pairs: &mut Pairs<u32, V>,
) -> postcard::Result<()> {
    list(from, &mut pairs.0)
}

/// Defines the reader of a struct, whose fields must be in their declared order. Leaving one out does not compile.
macro_rules! readers {
    ($($visibility:vis fn $name:ident($shape:ident $(<$names:ty>)?) { $($field:ident: $read:ident),* })*) => {$(
        $visibility fn $name(from: &mut Reader, over: &mut $shape $(<$names>)?) -> postcard::Result<()> {
            let $shape { $($field),* } = over;
            $($read(from, $field)?;)*
            Ok(())
        }
    )*};
}

readers! {
    pub(super) fn row(PackedRow) {
        entity: value, template: value, facts: read_facts, attributes: list, state: record
    }
    fn record(Record<u32>) {
        tags: pairs, thresholds: list, abilities: pairs, cooldown_groups: pairs, regeneration: pairs,
        effects: read_effects, cast: value
    }
    fn read_effect(SavedEffect<u32>) {
        effect: value, stacks: value, source: value, source_id: value, duration: value,
        stack_timers: list, pulse: value, inputs: pairs, captures: pairs, modifiers: list,
        shield: value, triggers: list, held_by_cast: value
    }
}

fn read_facts(from: &mut Reader, over: &mut Facts) -> postcard::Result<()> {
    let Facts { dead, unstable, key, source_id, regeneration_lag, instances, lifecycle, ticket } =
        over;
    let condition = Condition::deserialize(&mut *from)?;
    (*dead, *unstable) = (condition.is_dead(), condition.is_unstable());
    value(from, key)?;
    value(from, source_id)?;
    value(from, regeneration_lag)?;
    list(from, instances)?;
    value(from, lifecycle)?;
    value(from, ticket)
}

fn read_effects(from: &mut Reader, effects: &mut Vec<SavedEffect<u32>>) -> postcard::Result<()> {
    let count = usize::deserialize(&mut *from)?;
    effects.truncate(count);
    effects.iter_mut().try_for_each(|over| read_effect(from, over))?;
    for _ in effects.len()..count {
        effects.push(SavedEffect::deserialize(&mut *from)?);
    }
    Ok(())
}
