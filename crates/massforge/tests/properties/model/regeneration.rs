//! Regeneration, paid out whenever the clock moves.

use massforge::{Number, Time};

use super::formulas::Frame;
use super::{Model, saturated};
use crate::case::{Gain, Id, Regeneration};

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
        self.entities[id].behind = behind - span;
        self.regenerate(id, span);
    }

    /// Pays out a span of regeneration, with no consequence but the bounds.
    fn regenerate(&mut self, id: Id, span: Time) {
        let (frame, span) = (Frame::of(id), i128::from(span.flicks()));
        for Regeneration { attribute, gain } in self.regeneration(id) {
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
        for Regeneration { attribute, gain } in self.regeneration(id) {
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
