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
    #[cold]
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
        if self.scratch.together.is_open {
            return;
        }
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
        self.mark_summoner(row);

        let stages: [&dyn Fn(&mut Self); 8] = [
            &|run| run.follow_up(&aftermath),
            &|run| run.fire(row, TriggerEvent::Died, killer, &Hit::default()),
            &|run| run.fire_after(died, killer, TriggerEvent::GotKill, victim, &Hit::default()),
            &|run| run.share_kill(died, killer, victim),
            &|run| run.cancel_cast_of(row, CancelReason::CasterDied),
            &|run| run.cancel_casts_at(row, CancelReason::TargetDied),
            &|run| {
                run.state.requests.deaths.push_back(victim);
                run.strip(row, attribution);
            },
            &|run| run.end_dependents(row, attribution),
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

    fn share_kill(&mut self, died: EventId, killer: Who, victim: Who) {
        let view = self.view();
        let sharer =
            view.state.entities.find(killer).filter(|&row| view.template(row).shares_kills);
        if let Some(summoner) = sharer.and_then(|row| view.state.links.summoner(row)) {
            let summoner = view.state.entities.who(summoner);
            self.fire_after(died, summoner, TriggerEvent::GotKill, victim, &Hit::default());
        }
    }

    /// Removes the instances that do not survive death, as one operation up to each that has children.
    fn strip(&mut self, row: Row, attribution: Attribution) {
        let mut lost = self.view().choose(row, |_, def| !def.survives_death).into_iter();
        while lost.len() > 0 && self.view().has(row, EntityFlags::DEAD) {
            let (change, mut parent) = (&mut self.begin(row, attribution), None);
            for slot in lost.by_ref() {
                if !self.state.instances[slot].is_retired() {
                    self.retire(change, slot);
                    self.raise_removed(slot, RemovalReason::Died);
                    parent = Some(slot).filter(|&slot| self.state.links.is_parent(slot));
                }
                if parent.is_some() {
                    break;
                }
            }
            self.finish(change);
            parent.into_iter().for_each(|parent| self.end_children(parent, attribution));
        }
    }

    /// Brings back a corpse and its template's effects, and only then asks for the amount.
    pub(crate) fn revive(
        &mut self,
        row: Row,
        attribution: Attribution,
        amount: impl FnOnce(&mut Self) -> Number,
    ) {
        let Some(&attribute) = self.rules.lethal.first() else { return };
        for dying in self.scratch.dying.iter_mut().filter(|dying| dying.row == row) {
            dying.revived = true;
        }
        let change = &mut self.begin(row, attribution);
        self.state.entities[row].flags.remove(EntityFlags::DEAD);
        let revived = self.raise(row, attribution, Detail::Revived {});
        self.mark_summoner(row);
        let restore = |run: &mut Self| {
            run.finish(change);
            run.apply_template_effects(row);
            let amount = amount(run);
            run.write_base(row, attribute, attribution, |_| amount);
        };
        self.because(revived, |run| run.sheltering(row, restore));
    }

    /// Runs one death-handling request.
    pub(crate) fn handle_death(&mut self, who: Who) {
        let view = self.view();
        let is_over = |&row: &Row| {
            view.has(row, EntityFlags::DISMISSED)
                || view.has(row, EntityFlags::DEAD)
                    && view.template(row).on_death == OnDeath::Despawn
        };
        if let Some(row) = view.state.entities.find(who).filter(is_over) {
            self.despawn(row);
        }
    }
}
