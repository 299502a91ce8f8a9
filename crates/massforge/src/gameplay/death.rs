//! The death rule, dying and revival.

use super::triggers::Stimulus;
use super::{Blame, Run};
use crate::events::{Detail, EventId};
use crate::formula::Formula;
use crate::handles::{Row, Who};
use crate::number::Number;
use crate::outcome::{CancelReason, RemovalReason};
use crate::rules::{OnDeath, TriggerEvent};
use crate::state::Traits;
use crate::view::View;

/// A lethal attribute that has reached its minimum, and what brought it there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doom {
    row: Row,
    blame: Blame,
    cause: Option<EventId>,
}

impl View<'_> {
    /// Whether a lethal attribute's base or current value is at its minimum, as last settled.
    #[inline]
    pub(crate) fn is_at_lethal_minimum(self, row: Row) -> bool {
        self.rules.lethal.iter().any(|&attribute| {
            let fixed =
                self.rules.attributes[attribute].min.as_ref().and_then(Formula::as_constant);
            let values = self.stored(row, attribute);
            values.base.min(values.current)
                <= fixed.unwrap_or_else(|| self.bounds(row, attribute).min)
        })
    }
}

impl Run<'_> {
    /// Dooms a living entity that meets the death rule, and spares one that no longer does.
    pub(super) fn apply_death_rule(&mut self, row: Row, blame: Blame) {
        let view = self.view();
        let doomed = !view.has(row, Traits::DEAD) && view.is_at_lethal_minimum(row);
        if doomed == view.has(row, Traits::DOOMED) {
            return;
        }
        self.state.entities[row].traits.toggle(Traits::DOOMED);
        if doomed {
            self.scratch.doomed.push(Doom { row, blame, cause: self.scratch.chain.cause });
        } else {
            self.scratch.doomed.retain(|doom| doom.row != row);
        }
    }

    /// Names an event that is raised only after its write as the cause of the entity's death, if it dies.
    #[inline]
    pub(super) fn trace_doom_to(&mut self, row: Row, event: EventId) {
        if let Some(doom) = self.scratch.doomed.iter_mut().find(|doom| doom.row == row) {
            doom.cause = Some(event);
        }
    }

    #[inline]
    pub(crate) fn check_deaths(&mut self) {
        if !self.scratch.doomed.is_empty() {
            self.reap();
        }
    }

    fn reap(&mut self) {
        while let Some(at) =
            self.scratch.doomed.iter().position(|doom| !self.scratch.sheltered.contains(&doom.row))
        {
            let doom = self.scratch.doomed.remove(at);
            let outer = std::mem::replace(&mut self.scratch.chain.cause, doom.cause);
            self.die(doom.row, doom.blame);
            self.scratch.chain.cause = outer;
        }
    }

    fn die(&mut self, row: Row, blame: Blame) {
        let change = &mut self.begin(row, blame);
        let traits = &mut self.state.entities[row].traits;
        *traits = traits.difference(Traits::DOOMED) | Traits::DEAD;
        let aftermath = self.settle(change);
        let victim = self.state.entities.who(row);
        self.scratch.chain.cause = Some(self.raise(row, blame, Detail::Died {}));

        let stages: [&dyn Fn(&mut Self); 6] = [
            &|run| run.follow_up(&aftermath),
            &|run| run.fire(row, &Stimulus::new(TriggerEvent::Died, blame.by)),
            &|run| run.reward(blame.by, victim),
            &|run| run.cancel_cast_of(row, CancelReason::CasterDied),
            &|run| run.cancel_casts_at(row, CancelReason::TargetDied),
            &|run| {
                run.state.requests.deaths.push_back(victim);
                run.strip(row, blame);
            },
        ];
        let entry = self.scratch.dying.len();
        self.scratch.dying.push((row, false));
        for stage in stages {
            let (_, revived) = self.scratch.dying[entry];
            if !revived {
                stage(self);
            }
        }
        self.scratch.dying.pop();
    }

    fn reward(&mut self, killer: Who, victim: Who) {
        if let Some(killer) = self.state.entities.find(killer) {
            self.fire(killer, &Stimulus::new(TriggerEvent::GotKill, victim));
        }
    }

    /// Removes, as one operation, the instances that do not survive death.
    fn strip(&mut self, row: Row, blame: Blame) {
        let lost = self.choose(row, |_, def| !def.survives_death);
        if lost.is_empty() {
            return;
        }
        let change = &mut self.begin(row, blame);
        for slot in lost {
            self.retire(change, slot);
            self.raise_removed(slot, RemovalReason::Died);
        }
        self.finish(change);
    }

    pub(super) fn revive(&mut self, row: Row, amount: Number, blame: Blame) {
        let Some(&attribute) = self.rules.lethal.first() else { return };
        for (_, revived) in self.scratch.dying.iter_mut().filter(|(dying, _)| *dying == row) {
            *revived = true;
        }
        let change = &mut self.begin(row, blame);
        self.state.entities[row].traits.remove(Traits::DEAD);
        let revived = self.raise(row, blame, Detail::Revived {});
        // The template's effects may raise the maximum that the amount has to fit under.
        self.holding_bases(row, [(attribute, amount)], |run| {
            change.touch(run.rules, attribute);
            run.because(revived, |run| {
                run.finish(change);
                run.apply_template_effects(row);
            });
        });
    }

    /// Runs one death-handling request.
    pub(crate) fn handle_death(&mut self, who: Who) {
        let view = self.view();
        if let Some(row) = view.state.entities.find(who)
            && view.has(row, Traits::DEAD)
            && view.template(row).on_death == OnDeath::Despawn
        {
            self.despawn(row);
        }
    }
}
