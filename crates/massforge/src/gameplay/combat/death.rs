//! The death rule, dying and revival.

use crate::events::{Detail, EventId};
use crate::gameplay::execution::frame::{Attribution, Hit};
use crate::gameplay::execution::run::{Doom, Dying, Run};
use crate::handles::{Row, Who};
use crate::number::Number;
use crate::outcome::{CancelReason, RemovalReason};
use crate::rules::{EntityFlags, OnDeath, TriggerEvent};

impl Run<'_> {
    /// Dooms a living entity that meets the death rule, and spares one that no longer does.
    #[inline]
    pub(crate) fn apply_death_rule(&mut self, row: Row, attribution: Attribution) {
        let view = self.view();
        let doomed = !view.has(row, EntityFlags::DEAD) && view.is_at_lethal_minimum(row);
        if doomed == view.has(row, EntityFlags::DOOMED) {
            return;
        }
        self.state.entities[row].flags.toggle(EntityFlags::DOOMED);
        if doomed {
            self.scratch.doomed.push(Doom { row, attribution, cause: self.scratch.chain.cause });
        } else {
            self.scratch.doomed.retain(|doom| doom.row != row);
        }
    }

    /// Names an event that is raised only after its write as the cause of the entity's death, if it dies.
    #[inline(always)]
    pub(crate) fn trace_doom_to(&mut self, row: Row, event: EventId) {
        if let Some(doom) = self.scratch.doomed.iter_mut().find(|doom| doom.row == row) {
            doom.cause = Some(event);
        }
    }

    #[inline(always)]
    pub(crate) fn check_deaths(&mut self) {
        if !self.scratch.doomed.is_empty() {
            self.reap();
        }
    }

    #[inline(never)]
    fn reap(&mut self) {
        while let Some(at) =
            self.scratch.doomed.iter().position(|doom| !self.scratch.sheltered.contains(&doom.row))
        {
            let doom = self.scratch.doomed.remove(at);
            let outer = std::mem::replace(&mut self.scratch.chain.cause, doom.cause);
            self.die(doom.row, doom.attribution);
            self.scratch.chain.cause = outer;
        }
    }

    fn die(&mut self, row: Row, attribution: Attribution) {
        let change = &mut self.begin(row, attribution);
        let flags = &mut self.state.entities[row].flags;
        *flags = flags.difference(EntityFlags::DOOMED) | EntityFlags::DEAD;
        let aftermath = self.settle(change);
        let (victim, killer) = (self.state.entities.who(row), attribution.by);
        let died = self.raise(row, attribution, Detail::Died {});
        self.scratch.chain.cause = Some(died);

        let stages: [&dyn Fn(&mut Self); 6] = [
            &|run| run.follow_up(&aftermath),
            &|run| run.fire(row, TriggerEvent::Died, killer, &Hit::default()),
            &|run| run.fire_after(died, killer, TriggerEvent::GotKill, victim, &Hit::default()),
            &|run| run.cancel_cast_of(row, CancelReason::CasterDied),
            &|run| run.cancel_casts_at(row, CancelReason::TargetDied),
            &|run| {
                run.state.requests.deaths.push_back(victim);
                run.strip(row, attribution);
            },
        ];
        let dying = Dying { row, revived: false };
        self.within(
            |scratch| &mut scratch.dying,
            dying,
            |run| {
                for stage in stages {
                    if run.scratch.dying.last().is_some_and(|own| !own.revived) {
                        stage(run);
                    }
                }
            },
        );
    }

    /// Removes, as one operation, the instances that do not survive death.
    fn strip(&mut self, row: Row, attribution: Attribution) {
        let lost = self.view().choose(row, |_, def| !def.survives_death);
        if lost.is_empty() {
            return;
        }
        let change = &mut self.begin(row, attribution);
        for slot in lost {
            self.retire(change, slot);
            self.raise_removed(slot, RemovalReason::Died);
        }
        self.finish(change);
    }

    pub(crate) fn revive(&mut self, row: Row, amount: Number, attribution: Attribution) {
        let Some(&attribute) = self.rules.lethal.first() else { return };
        for dying in self.scratch.dying.iter_mut().filter(|dying| dying.row == row) {
            dying.revived = true;
        }
        let change = &mut self.begin(row, attribution);
        self.state.entities[row].flags.remove(EntityFlags::DEAD);
        let revived = self.raise(row, attribution, Detail::Revived {});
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
            && view.has(row, EntityFlags::DEAD)
            && view.template(row).on_death == OnDeath::Despawn
        {
            self.despawn(row);
        }
    }
}
