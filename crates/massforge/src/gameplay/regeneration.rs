//! Keeping an entity's stored values and rates true as regeneration runs.

use smallvec::SmallVec;

use super::{Blame, Run};
use crate::formula::Evaluation;
use crate::handles::Row;
use crate::number::Number;
use crate::state::{Flow, Traits};
use crate::time::Time;
use crate::view::Projection;

type Flows = SmallVec<[Flow; 4]>;

impl Run<'_> {
    /// Stores what reads already project. Nothing that can be observed changes.
    pub(super) fn catch_up(&mut self, row: Row) {
        let view = self.view();
        let elapsed = view.state.regeneration.elapsed(row, view.now());
        let flows: Flows =
            view.flows(row).map(|(rule, flow)| view.regenerated(row, rule, flow).1).collect();
        if elapsed > Time::ZERO {
            let mut projection = Projection::new(view, row, None);
            let moving = self.rules.attributes.iter().filter(|(_, def)| def.links.volatile);
            let moved: SmallVec<[_; 8]> =
                moving.map(|(id, def)| (id, def, projection.values(id))).collect();
            drop(projection);
            for (attribute, def, values) in moved {
                self.state.attributes.set(row, attribute, &def.links, values);
            }
        }
        self.state.regeneration.set_flows(row, &flows, elapsed);
    }

    /// Evaluates the rates of a settled entity, and schedules its next crossing.
    pub(super) fn update_rates(&mut self, row: Row, evaluation: &mut Evaluation) {
        let view = self.view();
        let alive = !view.has(row, Traits::DEAD);
        let standing = view.standing(row);
        let flows = view.flows(row).map(|(rule, flow)| {
            let rate = if alive { evaluation.of(&rule.amount, &standing) } else { Number::ZERO };
            Flow { rate, ..flow }
        });
        let flows: Flows = flows.collect();
        self.state.regeneration.set_flows(row, &flows, Time::ZERO);

        let record = self.state.regeneration.get(row);
        // In a long pass, nothing may regenerate between the fatal flick and the death check.
        let doomed = self.view().has(row, Traits::DOOMED);
        let wake = if doomed { record.anchor } else { self.view().next_crossing(row) };
        if wake != record.wake {
            self.state.regeneration.wake_at(row, wake);
            self.state.regeneration.reschedule(row, self.state.clock.now);
        }
    }

    /// Handles the entity's next crossing or death, which must be due.
    pub(crate) fn wake(&mut self, row: Row) {
        let work = self.scratch.work;
        let change = &mut self.begin(row, Blame::default());
        self.finish(change);
        self.scratch.work = self.scratch.work.max(work + 1);
    }
}
