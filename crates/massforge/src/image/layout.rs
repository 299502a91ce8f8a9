//! The parts of an image, and the fields of each.

use super::words::Unit::{Count, Entity, Handle, Id, Instant, Number, Span};
use super::words::{Field, Key, Record, RecordWriter, Word};
use crate::handles::Point;
use crate::rules::Definitions;
use crate::state::LocalClock;
use crate::time::{ClockTime, Time};

/// A server's handles are numbered below this, and those that a prediction makes from it on.
pub(crate) const FIRST_PREDICTED: u64 = Key::ITEMS / 2;

/// One item.
pub(super) mod header {
    use super::*;

    pub(in crate::image) const PART: u8 = 0;
    pub(in crate::image) const TEMPLATE: Field = Field(0, Id);
    pub(in crate::image) const AUDIENCE: Field = Field(1, Id);
    pub(in crate::image) const IS_DEAD: Field = Field(2, Id);
    pub(in crate::image) const HAS_KEY: Field = Field(3, Id);
    pub(in crate::image) const KEY: Field = Field(4, Count);
    pub(in crate::image) const SOURCE_ID: Field = Field(5, Count);
    pub(in crate::image) const SUMMONER: Field = Field(6, Entity);
}

/// By attribute, each of its fields' distance from the usual value.
pub(super) mod attribute {
    use super::*;

    pub(in crate::image) const PART: u8 = 1;
    /// The current value, its shaping, and the two bounds.
    pub(in crate::image) const FIRST: Field = Field(0, Number);
}

/// One item: when the regenerating bases were true, and the carry of each rule.
pub(super) mod flows {
    use super::*;

    pub(in crate::image) const PART: u8 = 2;
    pub(in crate::image) const ANCHOR: Field = Field(0, Instant);
    /// How long after the anchor regeneration stopped, plus one, if a crossing is overdue.
    pub(in crate::image) const STOP: Field = Field(1, Span);
}

/// By the place of a regeneration rule in its template.
pub(super) mod carry {
    use super::*;

    pub(in crate::image) const PART: u8 = 3;
    pub(in crate::image) const CARRY: Field = Field(0, Span);
}

/// The same, for the distance of its rate from the usual one.
pub(super) mod rate {
    use super::*;

    pub(in crate::image) const PART: u8 = 4;
    pub(in crate::image) const RATE: Field = Field(0, Number);
}

/// By the number of a name.
pub(super) mod tag {
    use super::*;

    pub(in crate::image) const PART: u8 = 5;
    pub(in crate::image) const COUNT: Field = Field(0, Count);
}

/// By number.
pub(super) mod instance {
    use super::*;

    pub(in crate::image) const PART: u8 = Key::INSTANCES;
    pub(in crate::image) const EFFECT: Field = Field(0, Id);
    pub(in crate::image) const FLAGS: Field = Field(1, Id);
    pub(in crate::image) const STACKS: Field = Field(2, Count);
    pub(in crate::image) const EXPIRES: Field = Field(3, Instant);
    pub(in crate::image) const DURATION: Field = Field(4, Span);
    pub(in crate::image) const NEXT_PULSE: Field = Field(5, Instant);
    pub(in crate::image) const PERIOD: Field = Field(6, Span);
    pub(in crate::image) const SOURCE: Field = Field(7, Entity);
    /// The clocks of its duration and of its pulses, if one is its source's, who may be out of sight.
    pub(in crate::image) const CLOCKS: [u16; 2] = [8, 16];
    pub(in crate::image) const ITEM: Field = Field(24, Count);
    pub(in crate::image) const TIMERS: Field = Field(64, Instant);
    pub(in crate::image) const MOST_TIMERS: usize = 1024;
    /// Its values. Those that are readings of its clock have the same places, as instants.
    pub(in crate::image) const NUMBERS: Field = Field(2048, Number);
    pub(in crate::image) const READINGS: Field = Field(2048, Instant);
    pub(in crate::image) const MOST_VALUES: usize = Key::FIELDS as usize - 2048;
}

/// By ability.
pub(super) mod ability {
    use super::*;

    pub(in crate::image) const PART: u8 = 7;
    pub(in crate::image) const IS_GRANTED: Field = Field(0, Id);
    pub(in crate::image) const SPENT: Field = Field(1, Count);
    pub(in crate::image) const COOLDOWN: [Field; 2] = [Field(2, Instant), Field(3, Span)];
    pub(in crate::image) const RECHARGE: [Field; 2] = [Field(4, Instant), Field(5, Span)];
}

/// By cooldown group.
pub(super) mod group {
    use super::*;

    pub(in crate::image) const PART: u8 = 8;
    pub(in crate::image) const COOLDOWN: [Field; 2] = [Field(0, Instant), Field(1, Span)];
}

/// One item, while a cast or channel runs.
pub(super) mod cast {
    use super::*;

    pub(in crate::image) const PART: u8 = 9;
    pub(in crate::image) const ABILITY: Field = Field(0, Id);
    pub(in crate::image) const IS_CHANNELLING: Field = Field(1, Id);
    pub(in crate::image) const IS_COMMITTED: Field = Field(2, Id);
    pub(in crate::image) const LIFECYCLE: Field = Field(3, Handle);
    pub(in crate::image) const TARGET: Field = Field(4, Entity);
    pub(in crate::image) const BEGAN: Field = Field(5, Instant);
    pub(in crate::image) const CAST: Field = Field(6, Span);
    pub(in crate::image) const CHANNEL: Field = Field(7, Span);
    /// How much later than its length says the cast ends, and how much sooner the channel.
    pub(in crate::image) const DELAY: Field = Field(8, Span);
    pub(in crate::image) const CUT: Field = Field(9, Span);
    pub(in crate::image) const PULSES: Field = Field(10, Count);
    pub(in crate::image) const PULSES_DONE: Field = Field(11, Count);
    pub(in crate::image) const PLACE: u16 = 12;
    pub(in crate::image) const INPUTS: Field = Field(16, Number);
}

/// By clock, for those that do not run as a new entity's would from time zero.
pub(super) const CLOCKS: u8 = 10;

/// The only part of an event's image, but for names.
pub(super) mod event {
    use super::*;

    pub(in crate::image) const PART: u8 = 11;
    pub(in crate::image) const KIND: Field = Field(0, Id);
    pub(in crate::image) const ORIGIN: Field = Field(1, Id);
    pub(in crate::image) const ENTITY: Field = Field(2, Entity);
    pub(in crate::image) const TIME: Field = Field(3, Instant);
    pub(in crate::image) const OTHER: Field = Field(4, Entity);
    /// The first of its detail's fields.
    pub(in crate::image) const DETAIL: u16 = 5;
    /// The item with the name and the value of each input.
    pub(in crate::image) const INPUTS: u64 = 1;
    /// The items with its place, and with the name of each label.
    pub(in crate::image) const PLACE: u64 = 2;
    pub(in crate::image) const LABELS: u64 = 3;
    pub(in crate::image) const LABEL: Field = Field(0, Id);
}

/// The text of each name that the rules do not mention, eight bytes to a field.
pub(super) const NAMES: u8 = 12;

/// The fields of a clock, from the first on.
fn clock_fields(first: u16) -> [Field; 6] {
    let units = [Instant, Instant, Count, Number, Number, Span];
    std::array::from_fn(|at| Field(first + at as u16, units[at]))
}

impl RecordWriter<'_> {
    /// Four fields, from the first on.
    #[inline]
    pub(super) fn put_point(&mut self, first: u16, point: Option<Point>) {
        let Some(Point { x, y, z }) = point else { return };
        self.put(Field(first, Id), 1);
        for (field, value) in (first + 1..).zip([x, y, z]) {
            self.put(Field(field, Number), value.millionths());
        }
    }

    pub(super) fn put_clock(&mut self, first: u16, clock: LocalClock) {
        let LocalClock { anchor, base, carry, rate, earlier_rate, jump } = clock;
        let (rate, earlier_rate) = (rate.millionths(), earlier_rate.millionths());
        let values = [anchor.flicks(), base.flicks(), carry, rate, earlier_rate, jump.flicks()];
        for (field, value) in clock_fields(first).into_iter().zip(values) {
            self.put(field, value);
        }
    }
}

impl Record<'_> {
    pub(super) fn point(self, first: u16) -> Option<Point> {
        let coordinate =
            |at| crate::number::Number::from_millionths(self.get(Field(first + at, Number)));
        let [x, y, z] = [1, 2, 3].map(coordinate);
        (self.get(Field(first, Id)) != 0).then_some(Point { x, y, z })
    }

    pub(super) fn clock(self, first: u16) -> LocalClock {
        let [anchor, base, carry, rate, earlier_rate, jump] =
            clock_fields(first).map(|field| self.get(field));
        LocalClock {
            anchor: Time::from_flicks(anchor),
            base: ClockTime::from_flicks(base),
            carry,
            rate: crate::number::Number::from_millionths(rate),
            earlier_rate: crate::number::Number::from_millionths(earlier_rate),
            jump: Time::from_flicks(jump),
        }
    }
}

/// Gives `confirmed` the changes that lead from `before` to `after`.
///
/// A client that lacks a secret settles an entity otherwise than the server does, so what a prediction
/// left alone must stay as the server sent it. All that goes with regeneration's anchor moves as one.
pub(crate) fn merge(
    rules: &Definitions,
    confirmed: &[Word],
    before: &[Word],
    after: &[Word],
) -> Vec<Word> {
    let is_predicted = |key: Key| match key.part() {
        flows::PART | carry::PART | NAMES => true,
        attribute::PART
            if rules.attributes[rules.attributes.id_at(key.item() as usize)].links.volatile =>
        {
            true
        }
        part => Record::find(before, part, key.item()).0 != Record::find(after, part, key.item()).0,
    };
    let kept = Record::all(confirmed).filter(|record| !is_predicted(record.key()));
    let changed = Record::all(after).filter(|record| is_predicted(record.key()));
    let mut merged = Vec::from_iter(kept.chain(changed).flat_map(|record| record.0).copied());
    merged.sort_unstable_by_key(|word| word.key);
    merged
}
