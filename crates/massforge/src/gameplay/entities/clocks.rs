//! Changing an entity's clocks, and moving the deadlines that run on them.

use smallvec::SmallVec;

use crate::formula::Evaluation;
use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::handles::Row;
use crate::ids::ClockId;
use crate::number::Number;
use crate::rules::{EntityFlags, Topic};
use crate::state::{Aspects, InstanceSlots, LocalClock};
use crate::time::{ClockTime, Time};

impl Run<'_> {
    /// Starts a new entity's clocks with no fraction of a flick. One that stands still, or runs as the
    /// world's does, has none anyway, and so takes no memory.
    #[inline]
    pub(crate) fn start_clocks(&mut self, row: Row) {
        for id in self.rules.clocks.ids() {
            let (clock, now) = (self.view().clock(row, Some(id)), self.now());
            if !matches!(clock.rate, Number::ZERO | Number::ONE) {
                let started = LocalClock { anchor: now, base: ClockTime::of_world(now), ..clock };
                self.state.entities.set_clock(row, self.rules.clock_fields(id), started);
            }
        }
    }

    /// Gives every field its usual value, but leaves the clocks running for whoever follows them.
    pub(crate) fn reset_fields(&mut self, row: Row) {
        let clocks = self.rules.clocks.ids().map(|id| (id, self.view().clock(row, Some(id))));
        let clocks: SmallVec<[_; 4]> = clocks.collect();
        let entities = &mut self.state.entities;
        entities.fields.reset(entities[row].extent);
        for (id, clock) in clocks {
            entities.set_clock(row, self.rules.clock_fields(id), clock);
        }
    }

    /// Evaluates the rates of a settled entity's clocks.
    pub(crate) fn update_clocks(&mut self, row: Row, evaluation: &mut Evaluation) {
        for (id, def) in self.rules.clocks.iter() {
            let rate = def.rate(&self.view().standing(row), evaluation);
            if rate != self.view().cells(row).number(self.rules.clock_fields(id).rate) {
                self.change_clock(row, id, |clock| LocalClock { rate, ..clock });
            }
        }
    }

    /// Changes a clock from now on, at the cost of the deadlines that run on it and no others.
    /// Regeneration must have been caught up, and is left to the caller to schedule.
    pub(crate) fn change_clock(
        &mut self,
        row: Row,
        id: ClockId,
        new: impl FnOnce(LocalClock) -> LocalClock,
    ) {
        let (view, now) = (self.view(), self.now());
        let own = view.state.instances.about(row, Topic::Clocked).iter().map(|held| held.slot);
        let others =
            view.state.links.dependents(row).filter(|&it| view.state.instances[it].owner != row);
        // What is due already keeps its entry, and with it its place in this pass.
        let moves = |&slot: &_| {
            view.clock_refs(slot).contains(&Some((row, id))) && view.deadline(slot) > now
        };
        let moving: InstanceSlots = own.chain(others).filter(moves).collect();
        let cast = view.state.casts.of(row).filter(|&slot| {
            let cast = &view.state.casts[slot];
            view.rules.abilities[cast.ability].cast_clock == Some(id)
                && view.cast_deadline(cast) > now
        });

        let clock = new(view.clock(row, Some(id)).anchored(now));
        self.state.entities.set_clock(row, self.rules.clock_fields(id), clock);
        for slot in moving {
            self.reschedule(slot);
            self.state.mark(self.state.instances[slot].owner, Aspects::STATUS);
        }
        cast.into_iter().for_each(|slot| self.reschedule_cast(slot));
        // Their images have copies of the clock, also if they are due already.
        for slot in self.state.links.dependents(row) {
            self.state.changes.watched.touch(self.state.instances[slot].owner);
        }
        self.state.mark(row, Aspects::HASTE);
    }

    /// Moves a clock at once, and settles each crossing that regeneration on it meets on the way.
    pub(crate) fn advance_clock(&mut self, row: Row, id: ClockId, amount: Time, by: Attribution) {
        if amount <= Time::ZERO {
            return;
        }
        let (who, regenerates) =
            (self.state.entities.who(row), self.view().has(row, EntityFlags::REGENERATES));
        while self.is_due_to_wake(row)
            && !self.view().has(row, EntityFlags::DOOMED)
            && self.spend_action(who)
        {
            self.wake(row);
        }
        if regenerates {
            self.catch_up(row);
        }
        self.change_clock(row, id, |clock| {
            let base = clock.base.after(amount);
            LocalClock { base, jump: clock.jump + (base - clock.base), ..clock }
        });

        let mut left = if regenerates { amount } else { Time::ZERO };
        while left > Time::ZERO {
            let view = self.view();
            let flows = view.flows(row).filter(|(rule, _)| rule.clock == Some(id));
            let crossing =
                flows.filter_map(|(rule, flow)| view.time_to_crossing(row, rule, flow)).min();
            // In a chain that is cut, the rest goes by in one step.
            let step =
                crossing.filter(|&step| step < left && self.spend_action(who)).unwrap_or(left);
            left = left - step;
            let change = &mut self.begin(row, by);
            self.regenerate(row, |_, rule| if rule.clock == Some(id) { step } else { Time::ZERO });
            change.doubt_all(self.rules);
            self.finish(change);
            self.check_deaths();
        }
    }
}
