//! Regeneration, paid out whenever the clock moves.

use massforge::{Number, Time};

use super::clocks::Clock;
use super::formulas::Frame;
use super::{Model, saturated};
use crate::case::{Gain, Id, Name, Regeneration};

impl<'r> Model<'r> {
    fn regeneration(&self, id: Id) -> &'r [Regeneration] {
        &self.rules.templates[self.entities[id].template].regen
    }

    /// Pays out the time that has passed, up to the first crossing or death.
    pub(super) fn pay_out(&mut self, id: Id) {
        let behind = self.entities[id].behind;
        let span = match self.entities[id].doom {
            Some(_) => Time::ZERO,
            None => self.time_to_drift(id, behind).unwrap_or(behind),
        };
        self.regenerate(id, span);
        self.entities[id].behind = behind - span;
    }

    /// Pays out the time by which an action has advanced one clock, with its crossings and deaths.
    pub(super) fn regenerate_on(&mut self, id: Id, clock: Name, mut left: Time, by: Option<Id>) {
        // Whether this hurries time that is waiting for its turn in the pass is not promised.
        self.unspecified |= self.entities[id].behind > Time::ZERO || self.has_drifted(id);
        // Nor is how it combines with the bases that a spawn under way is giving.
        self.unspecified |= self.entities[id].spawning && !self.regeneration(id).is_empty();
        while left > Time::ZERO && !self.regeneration(id).is_empty() && self.may_act() {
            self.entities[id].advanced = Some(clock);
            let span = self.time_to_drift(id, left).unwrap_or(left);
            self.regenerate(id, span);
            self.entities[id].advanced = None;
            left = left - span;
            self.settle(id, by);
            self.check_deaths();
        }
    }

    /// A clock's time in the first `span` of what has not been paid out.
    fn clock_time(&self, id: Id, clock: Clock, span: Time) -> Time {
        let start = self.now - self.entities[id].behind;
        match self.entities[id].advanced {
            Some(name) if clock == Clock::Own(id, name) => span,
            Some(_) => Time::ZERO,
            None => self.reading_at(clock, start + span) - self.reading_at(clock, start),
        }
    }

    /// Pays out a span of regeneration, with no consequence but the bounds.
    fn regenerate(&mut self, id: Id, span: Time) {
        let frame = Frame::of(id);
        for Regeneration { attribute, clock, gain } in self.regeneration(id) {
            let span = i128::from(self.clock_time(id, self.clock(id, *clock), span).flicks());
            let carried = self.entities[id].carried.get(attribute).copied().unwrap_or(0);
            let millionths = |formula| i128::from(self.standing(formula, &frame).millionths());
            let alive = i128::from(self.entities[id].alive);
            let (gained, carried) = match gain {
                Gain::Interval { amount, interval } => {
                    let interval = i128::from(
                        Time::from_secs_number(self.standing(interval, &frame)).flicks(),
                    );
                    (
                        alive * millionths(amount) * ((carried + span) / interval),
                        (carried + span) % interval,
                    )
                }
                Gain::Continuous { per_second } => {
                    let total = carried + alive * millionths(per_second) * span;
                    let second = i128::from(Time::FLICKS_PER_SECOND);
                    (total / second, total % second)
                }
            };
            self.entities[id].carried.insert(attribute, carried);
            let base = i128::from(self.base(id, attribute).millionths());
            let base = self.bounded(id, attribute, saturated(base + gained));
            self.entities[id].bases.insert(attribute, base);
        }
        self.drop_remainders_at_bounds(id);
    }

    /// A remainder goes when the base is at the bound that it is heading for.
    fn drop_remainders_at_bounds(&mut self, id: Id) {
        for Regeneration { attribute, gain, .. } in self.regeneration(id) {
            let Gain::Continuous { per_second } = gain else { continue };
            let (rate, base) =
                (self.standing(per_second, &Frame::of(id)), self.base(id, attribute));
            let full =
                rate > Number::ZERO && self.max(id, attribute).is_some_and(|max| base >= max);
            let empty =
                rate < Number::ZERO && self.min(id, attribute).is_some_and(|min| base <= min);
            if self.entities[id].alive && (full || empty) {
                self.entities[id].carried.remove(attribute);
            }
        }
    }

    /// Whether regeneration has brought the entity past a threshold, or to its death.
    pub(super) fn has_drifted(&self, id: Id) -> bool {
        let entity = &self.entities[id];
        let dying = || entity.doom.is_none() && self.is_at_lethal_min(id);
        entity.alive
            && !self.regeneration(id).is_empty()
            && (!self.crossings(id).is_empty() || dying())
    }

    /// The first flick within `span` at which that will be so, found by bisection.
    pub(super) fn time_to_drift(&mut self, id: Id, span: Time) -> Option<Time> {
        let mut drifts_within = |flicks| {
            let kept = (self.entities[id].bases.clone(), self.entities[id].carried.clone());
            self.regenerate(id, Time::from_flicks(flicks));
            let drifted = self.has_drifted(id);
            (self.entities[id].bases, self.entities[id].carried) = kept;
            drifted
        };
        let (mut early, mut late) = (0, span.flicks());
        if late == 0 || !drifts_within(late) {
            return None;
        }
        while late - early > 1 {
            let middle = early.midpoint(late);
            *if drifts_within(middle) { &mut late } else { &mut early } = middle;
        }
        Some(Time::from_flicks(late))
    }
}
