//! Casts and channels: their boundaries, and the ways that they are cut short.

use smallvec::SmallVec;

use super::activation::Activation;
use super::permission::Use;
use crate::events::{Detail, EventId};
use crate::gameplay::execution::frame::{Attribution, Hit};
use crate::gameplay::execution::run::{CATCH_UP, Run};
use crate::handles::{LifecycleNumber, Row};
use crate::outcome::{CancelReason, TicketStatus};
use crate::rules::{AbilityDef, TriggerEvent};
use crate::state::{CastSlot, Phase};
use crate::time::Time;
use crate::view::View;

impl View<'_> {
    /// One bit for each of the ability's `interrupted_by` tags that the entity has.
    pub(crate) fn interrupters(self, row: Row, def: &AbilityDef) -> u64 {
        def.interrupted_by
            .iter()
            .fold(0, |bits, &tag| bits << 1 | u64::from(self.tag_count(row, tag) > 0))
    }
}

impl Run<'_> {
    fn activation(&self, slot: CastSlot) -> Activation {
        let cast = &self.state.casts[slot];
        let (caster, inputs) =
            (self.state.entities.who(cast.caster), self.state.casts.inputs(slot).into());
        let usage = Use { ability: cast.ability, caster, target: cast.target, inputs };
        Activation { usage, lifecycle: cast.lifecycle, ticket: cast.ticket }
    }

    /// The cast, if it is still running and has a boundary that this pass may handle.
    pub(crate) fn due_cast(
        &self,
        lifecycle: LifecycleNumber,
        pulses_this_pass: u32,
    ) -> Option<CastSlot> {
        self.state.casts.with_lifecycle(lifecycle).filter(|&slot| {
            let cast = &self.state.casts[slot];
            cast.deadline() <= self.now() && (pulses_this_pass < CATCH_UP || !cast.has_pulse_left())
        })
    }

    /// Handles a due cast's next boundary. Returns whether that was a pulse.
    pub(crate) fn cross_cast_boundary(&mut self, slot: CastSlot) -> bool {
        self.scratch.work += 1;
        let (cast, activation) = (self.state.casts[slot], self.activation(slot));
        if cast.phase == Phase::Casting {
            self.finish_cast(slot, &activation);
        } else if cast.has_pulse_left() {
            let number = cast.pulses_done + 1;
            self.state.casts[slot].pulses_done = number;
            let pulse = self.raise_of(&activation, |ability, lifecycle| Detail::ChannelPulse {
                ability,
                lifecycle,
                number,
            });
            let actions = &self.rules.abilities[cast.ability].on_pulse;
            let (usage, bindings) = (&activation.usage, activation.usage.bindings());
            self.because(pulse, |run| run.run_list(actions, &usage.frame(&bindings)));
        } else {
            self.state.casts.end(slot);
            self.complete(&activation);
        }
        cast.has_pulse_left()
    }

    fn finish_cast(&mut self, slot: CastSlot, activation: &Activation) {
        let (cast, usage) = (self.state.casts[slot], &activation.usage);
        let bindings = usage.bindings();
        let (def, frame, random) =
            (&self.rules.abilities[cast.ability], usage.frame(&bindings), self.state.random);
        let costs = (!cast.committed).then(|| {
            self.evaluating(&frame, |evaluator, evaluation| {
                evaluator.price(cast.caster, def, &frame, evaluation)
            })
        });
        let plan = match costs {
            Some(None) => Err(CancelReason::Cost),
            _ => self.plan_required(usage, &[]).ok_or(CancelReason::RolledBack),
        };
        let plan = match plan {
            Ok(plan) => plan,
            Err(reason) => {
                self.state.random = random;
                return self.cancel(slot, reason);
            }
        };
        // With no channel to follow, nothing can cancel the use from here on, not even its target's death.
        let channels = cast.channel > Time::ZERO;
        if channels {
            let cast = &mut self.state.casts[slot];
            (cast.phase, cast.committed) = (Phase::Channelling, true);
        } else {
            self.state.casts.end(slot);
        }
        if let Some(costs) = costs.flatten() {
            self.commit(usage, &costs);
        }
        if !channels || self.state.casts.with_lifecycle(cast.lifecycle).is_some() {
            self.execute(activation, &plan);
        }
        if !channels {
            self.complete(activation);
        }
    }

    /// Ends a cast and reports it, but runs no action.
    pub(crate) fn abort(&mut self, slot: CastSlot, reason: CancelReason) -> (Activation, EventId) {
        let activation = self.activation(slot);
        self.state.casts.end(slot);
        let cancelled = self.raise_of(&activation, |ability, lifecycle| Detail::Cancelled {
            ability,
            lifecycle,
            reason,
        });
        if let Some(ticket) = activation.ticket {
            self.finish_ticket(ticket, activation.usage.caster, TicketStatus::Cancelled(reason));
        }
        (activation, cancelled)
    }

    pub(crate) fn cancel(&mut self, slot: CastSlot, reason: CancelReason) {
        let (activation, cancelled) = self.abort(slot, reason);
        self.because(cancelled, |run| run.release_effects(&activation.usage));
    }

    pub(crate) fn cancel_cast_of(&mut self, caster: Row, reason: CancelReason) {
        if let Some(slot) = self.state.casts.of(caster) {
            self.cancel(slot, reason);
        }
    }

    /// Cancels the casts aimed at an entity, in the order of their casters.
    pub(crate) fn cancel_casts_at(&mut self, target: Row, reason: CancelReason) {
        let mut casts: SmallVec<[_; 8]> =
            self.state.casts.aimed_at(target).map(|cast| (cast.caster, cast.lifecycle)).collect();
        casts.sort_unstable();
        for (caster, lifecycle) in casts {
            match self.scratch.executing.iter_mut().find(|it| it.lifecycle == lifecycle) {
                Some(executing) => executing.killed_target = true,
                None => self.cancel_cast_of(caster, reason),
            }
        }
    }

    /// Notes the caster's `interrupted_by` tags, and says whether one has risen from zero.
    #[inline]
    pub(crate) fn gained_interrupter(&mut self, caster: Row) -> bool {
        let Some(slot) = self.state.casts.of(caster) else { return false };
        let present =
            self.view().interrupters(caster, &self.rules.abilities[self.state.casts[slot].ability]);
        present & !std::mem::replace(&mut self.state.casts[slot].interrupters, present) != 0
    }

    pub(crate) fn interrupt_by_action(&mut self, caster: Row, attribution: Attribution) {
        let cast = self.state.casts.of(caster).map(|slot| &self.state.casts[slot]);
        if cast.is_some_and(|cast| !self.rules.abilities[cast.ability].uninterruptible) {
            self.interrupt(caster, attribution);
        }
    }

    pub(crate) fn interrupt(&mut self, caster: Row, attribution: Attribution) {
        let Some(slot) = self.state.casts.of(caster) else { return };
        let (Activation { usage, .. }, cancelled) = self.abort(slot, CancelReason::Interrupted);
        let labels = &self.rules.abilities[usage.ability].labels;
        self.because(cancelled, |run| {
            run.release_effects(&usage);
            run.fire(caster, TriggerEvent::Interrupted, attribution.by, &Hit::labelled(labels));
        });
    }
}
