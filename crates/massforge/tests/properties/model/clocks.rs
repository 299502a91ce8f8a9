//! Each entity's readings of the clocks, kept as their whole history.

use massforge::{Number, Time};

use super::Model;
use super::formulas::Frame;
use crate::case::{Id, Name};

const MILLION: i128 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    #[default]
    World,
    Own(Id, Name),
}

/// World time from `start` until the next stretch, at one rate.
#[derive(Clone, Copy)]
pub struct Stretch {
    start: Time,
    /// Millionths of a flick.
    reading: i128,
    rate: Number,
}

impl Stretch {
    fn reading_at(self, time: Time) -> i128 {
        self.reading + i128::from((time - self.start).flicks()) * i128::from(self.rate.millionths())
    }

    fn reaches(self, deadline: Time) -> Option<Time> {
        let lacking = i128::from(deadline.flicks()) * MILLION - self.reading;
        let rate = i128::from(self.rate.millionths());
        let wait = if lacking <= 0 { 0 } else { (lacking + rate - 1).checked_div(rate)? };
        Some(self.start + Time::from_flicks(wait.try_into().ok()?))
    }
}

impl Model<'_> {
    /// The entity's clock of that name, or its default one.
    pub(super) fn clock(&self, id: Id, name: Option<Name>) -> Clock {
        let name = name.unwrap_or("default");
        if self.rules.clocks.contains_key(name) { Clock::Own(id, name) } else { Clock::World }
    }

    /// The clock that an effect names, which may be its source's.
    pub(super) fn effect_clock(&self, name: Option<Name>, owner: Id, source: Option<Id>) -> Clock {
        match (name.and_then(|name| name.strip_prefix("source.")), self.existing(source)) {
            (None, _) => self.clock(owner, name),
            (name, Some(source)) => self.clock(source, name),
            (_, None) => self.clock(owner, None),
        }
    }

    pub(super) fn reading_at(&self, clock: Clock, time: Time) -> Time {
        let Clock::Own(id, name) = clock else { return time };
        let history = self.entities[id].clocks.get(name).into_iter().flatten();
        let stretch = history.rev().find(|it| it.start <= time);
        Time::from_flicks(stretch.map_or(0, |it| it.reading_at(time) / MILLION) as i64)
    }

    pub(super) fn reading(&self, clock: Clock) -> Time {
        self.reading_at(clock, self.now)
    }

    pub(super) fn left(&self, clock: Clock, deadline: Time) -> Time {
        (deadline - self.reading(clock)).max(Time::ZERO)
    }

    /// The first flick of world time at which the clock reached the deadline, or will at its rate.
    pub(super) fn reached(&self, clock: Clock, deadline: Time) -> Option<Time> {
        let Clock::Own(id, name) = clock else { return Some(deadline) };
        let history = self.entities[id].clocks.get(name)?;
        history.iter().enumerate().find_map(|(nth, stretch)| {
            let next = history.get(nth + 1);
            stretch.reaches(deadline).filter(|&time| next.is_none_or(|next| time <= next.start))
        })
    }

    /// Moves a clock on by `jump`, and has it go on at its present rate.
    pub(super) fn set_clock(&mut self, id: Id, name: Name, jump: Time) {
        let rate = self.standing(&self.rules.clocks[name].rate, &Frame::of(id));
        let (rate, start) = (rate.clamp(Number::ZERO, 1000.into()), self.now);
        let history = self.entities[id].clocks.entry(name).or_default();
        if jump > Time::ZERO || history.last().is_none_or(|last| last.rate != rate) {
            let reading = history.last().map_or(0, |last| last.reading_at(start));
            let reading = reading + i128::from(jump.flicks()) * MILLION;
            history.push(Stretch { start, reading, rate });
        }
    }

    pub(super) fn advance_clock(&mut self, id: Id, name: Name, amount: Time, by: Option<Id>) {
        if amount > Time::ZERO {
            let idle = self.all_handles(|it| !self.is_due(it));
            let cast_was_due = self.due_cast(id).is_some();
            self.set_clock(id, name, amount);
            let woken = self.all_handles(|it| idle.contains(&it.handle) && self.is_due(it));
            self.woken.extend(woken);
            self.woken.extend(self.due_cast(id).filter(|_| !cast_was_due).map(|it| it.serial));
            self.regenerate_on(id, name, amount, by);
        }
    }
}
