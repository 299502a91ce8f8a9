//! An entity's own clocks. Their readings are never saved or hashed, since only time left can be told.

use super::common::Holder;
use super::context::{Capture, Install};
use super::mix::{Mix, join};
use crate::gameplay::Run;
use crate::handles::Row;
use crate::ids::ClockId;
use crate::number::Number;
use crate::save::codec::{Field, Map, Name, record};
use crate::save::error::{Flaw, ensure};
use crate::state::LocalClock;
use crate::time::{ClockTime, Time};
use crate::view::View;

record! {
    #[derive(Copy)]
    struct LocalClockRecord {
        /// What it has of its next flick, in millionths.
        0 fraction?: u32,
        /// In a world save, unless it is the usual one and has not changed. Settling derives it again.
        1 rate?: Option<Number>,
        /// In a world save, where it decides in which order overdue deadlines were reached.
        2 last_change?: Option<ClockChange>,
    }

    #[derive(Copy)]
    struct ClockChange {
        0 ago: Time,
        1 earlier_rate: Number,
        /// How far `advance_clock` moved it then.
        2 jump?: Time,
    }
}

pub(in crate::save) type Clocks = Map<Name, LocalClockRecord>;

#[inline]
pub(super) fn capture(clocks: &mut Clocks, from: &mut Capture) {
    let (view, row, now, holder) = (from.view, from.row, from.view.now(), from.holder);
    let records = view.rules.clocks.ids().map(|id| {
        let clock = view.clock(row, Some(id));
        let LocalClock { anchor, base: _, carry: _, rate, earlier_rate, jump } = clock;
        let has_changed = holder == Holder::World && (earlier_rate != rate || jump != Time::ZERO);
        let is_unusual =
            holder == Holder::World && rate.millionths() != view.rules.clock_fields(id).rate.usual;
        let record = LocalClockRecord {
            fraction: clock.exactly_at(now).1 as u32,
            rate: (has_changed || is_unusual).then_some(rate),
            last_change: has_changed.then_some(ClockChange {
                ago: now - anchor,
                earlier_rate,
                jump,
            }),
        };
        (id, record)
    });
    from.by_definition(
        clocks,
        &view.rules.clocks,
        records.filter(|(_, record)| !record.is_blank()),
    );
}

impl LocalClockRecord {
    pub(super) fn validate(self, holder: Holder) -> Result<(), Flaw> {
        let Self { fraction, rate, last_change } = self;
        ensure(
            i64::from(fraction) < Number::ONE.millionths(),
            "`fraction` must be below a million",
        )?;
        ensure(
            holder == Holder::World || rate.is_none() && last_change.is_none(),
            "a snapshot holds only the `fraction`",
        )?;
        let mut rates = rate.into_iter().chain(last_change.map(|change| change.earlier_rate));
        ensure(
            rates.all(|rate| (Number::ZERO..=Number::from_int(1000)).contains(&rate)),
            "a rate must be from 0 to 1,000",
        )?;
        ensure(
            last_change.is_none_or(|change| change.ago >= Time::ZERO && change.jump >= Time::ZERO),
            "`ago` and `jump` cannot be negative",
        )
    }

    /// The clock that reads what the world's does now.
    fn install(self, usual_rate: Number, now: Time) -> LocalClock {
        let Self { fraction, rate, last_change } = self;
        let (rate, base) = (rate.unwrap_or(usual_rate), ClockTime::of_world(now));
        let line = LocalClock {
            anchor: now,
            base,
            carry: fraction.into(),
            rate,
            earlier_rate: rate,
            jump: Time::ZERO,
        };
        let Some(ClockChange { ago, earlier_rate, jump }) = last_change else { return line };
        let anchor = now - ago.min(now);
        let (base, carry) = line.exactly_at(anchor);
        let changed = LocalClock { anchor, base, carry, rate, earlier_rate, jump };
        // A change so long ago that the reading then is out of range decides nothing.
        if changed.exactly_at(now) == line.exactly_at(now) { changed } else { line }
    }
}

fn find(clocks: &Clocks, into: &Install, id: ClockId) -> LocalClockRecord {
    let found = clocks.iter().find(|(name, _)| into.names.find(*name) == Some(id));
    found.map(|&(_, record)| record).unwrap_or_default()
}

/// Starts a loaded entity's clocks. All read what the world's does, so that an instance can be
/// installed before its source, whichever of their clocks it runs on.
#[inline]
pub(in crate::save) fn start(clocks: &Clocks, into: &mut Install) {
    let (rules, now) = (into.run.rules, into.run.now());
    for id in rules.clocks.ids() {
        let (record, fields) = (find(clocks, into, id), rules.clock_fields(id));
        let usual_rate = Number::from_millionths(fields.rate.usual);
        // Such a clock reads that already, and takes no memory.
        if !record.is_blank() || usual_rate != Number::ONE {
            into.run.state.entities.set_clock(into.row, fields, record.install(usual_rate, now));
        }
    }
}

/// Gives a restored entity's clocks their fractions. Their readings run on, for whoever follows them.
pub(in crate::save) fn set_fractions(clocks: &Clocks, into: &mut Install) {
    for id in into.run.rules.clocks.ids() {
        let carry = find(clocks, into, id).fraction.into();
        set_fraction(into.run, into.row, id, carry);
    }
}

fn set_fraction(run: &mut Run, row: Row, id: ClockId, carry: i64) {
    if run.view().clock(row, Some(id)).exactly_at(run.now()).1 != carry {
        run.change_clock(row, id, |clock| LocalClock { carry, ..clock });
    }
}

#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let mut total = 0_u64;
    for id in view.rules.clocks.ids() {
        let fields = view.rules.clock_fields(id);
        for row in view.state.entities.rows() {
            let (_, fraction) = view.cells(row).clock(fields).exactly_at(view.now());
            total =
                total.wrapping_add(Mix::new(join(id.index() as u32, row.0), fraction as u64).end());
        }
    }
    total
}
