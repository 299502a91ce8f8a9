//! How long a use would keep its caster from the next.

use super::World;
use crate::action::Use;
use crate::formula::Formula;
use crate::handles::Who;
use crate::ids::ClockId;
use crate::number::Number;
use crate::rules::Commit;
use crate::time::{ClockTime, Time};

/// The wait that a use would bring, as deadlines on its caster's clocks. See [`World::lockout`].
#[derive(Clone, Debug)]
pub struct Lockout {
    caster: Who,
    ends: Vec<(Option<ClockId>, ClockTime)>,
}

impl Lockout {
    /// Whether its end can move in game time, since it is on a clock that the rules declare.
    pub fn is_clocked(&self) -> bool {
        self.ends.iter().any(|(clock, _)| clock.is_some())
    }
}

impl World {
    /// For how long a use now would keep its caster from the next: by its cast, channel, cooldown and
    /// groups, the return of its charge, or the regeneration of its cost.
    pub fn lockout(&self, usage: &Use) -> Lockout {
        let (view, request) = (self.view(), usage.request(self.view()));
        let mut lockout = Lockout { caster: request.caster, ends: Vec::new() };
        let (Ok(()), Ok(row)) = (view.check_use(&request), view.living(request.caster)) else {
            return lockout;
        };
        let def = &view.rules.abilities[request.ability];
        let read = |formula: &Formula| self.evaluator().read_for_use(formula, &request);
        let span = |formula: Option<&Formula>| {
            formula.map_or(Time::ZERO, |it| Time::from_secs_number(read(it)).max(Time::ZERO))
        };
        let cast = span(def.cast.as_ref());
        let delay = if def.commit == Commit::Start { Time::ZERO } else { cast };
        let mut add = |clock: Option<ClockId>, delay: Time, span: Time| {
            if span > Time::ZERO {
                lockout.ends.push((clock, view.reading(row, clock).after(delay + span)));
            }
        };
        add(def.cast_clock, Time::ZERO, cast + span(def.channel.as_ref()));
        let recharge = span(def.charges.as_ref().map(|charges| &charges.recharge));
        add(def.cooldown_clock, delay, span(def.cooldown.as_ref()).max(recharge));
        for group in def.groups.iter().map(|&group| &view.rules.groups[group]) {
            add(group.clock, Time::ZERO, span(Some(&group.cooldown)));
        }
        for (attribute, cost) in &def.cost {
            let found = view.flows(row).find(|(rule, _)| rule.attribute == *attribute);
            let Some((rule, flow)) = found else { continue };
            let (_, flow) = view.regenerated(row, rule, flow);
            let cost = read(cost);
            let short = (cost - (view.spendable(row, *attribute) - cost)).millionths();
            if short > 0 && flow.rate > Number::ZERO {
                add(rule.clock, delay, flow.time_to_cover(rule.interval, short.unsigned_abs()));
            }
        }
        lockout
    }

    /// The game time until a lockout is over, at the present rates of its caster's clocks.
    pub fn lockout_left(&self, lockout: &Lockout) -> Time {
        let (view, Some(row)) = (self.view(), self.state.entities.find(lockout.caster)) else {
            return Time::ZERO;
        };
        let ends = lockout.ends.iter().filter_map(|&(clock, end)| match clock {
            Some(clock) => Some((Some(view.rules.clocks.follow(clock)?), end)),
            None => Some((None, end)),
        });
        ends.map(|(clock, end)| view.wait_for(row, clock, end)).max().unwrap_or_default()
    }
}
