//! Casts and channels: their boundaries, and the ways that they are cut short.

use smallvec::SmallVec;

use super::activation::Activation;
use super::permission::{Plan, Use};
use crate::events::{Detail, EventId};
use crate::gameplay::execution::evaluator::Evaluator;
use crate::gameplay::execution::frame::{Attribution, Frame, Hit};
use crate::gameplay::execution::run::{CATCH_UP, Run};
use crate::handles::{LifecycleNumber, Row};
use crate::outcome::CancelReason;
use crate::rules::{AbilityDef, TriggerEvent};
use crate::state::{Cast, CastSlot, Phase};
use crate::time::{ClockTime, Time};
use crate::view::View;

type Aimed = SmallVec<[(Row, LifecycleNumber); 8]>;

impl View<'_> {
    /// One bit for each of the ability's `interrupted_by` tags that the entity has.
    pub(crate) fn interrupters(self, row: Row, def: &AbilityDef) -> u64 {
        def.interrupted_by
            .iter()
            .fold(0, |bits, &tag| bits << 1 | u64::from(self.tag_count(row, tag) > 0))
    }

    /// The casts aimed at an entity, in the order of their casters.
    pub(crate) fn casts_at(self, target: Row) -> Aimed {
        let mut casts: Aimed =
            self.state.casts.aimed_at(target).map(|it| (it.caster, it.lifecycle)).collect();
        casts.sort_unstable();
        casts
    }
}

impl Run<'_> {
    fn activation(&self, slot: CastSlot) -> Activation {
        let cast = &self.state.casts[slot];
        let (caster, inputs) =
            (self.state.entities.who(cast.caster), self.state.casts.inputs(slot).into());
        let place = self.state.casts.place(slot);
        let usage = Use { ability: cast.ability, caster, target: cast.target, place, inputs };
        Activation { usage, lifecycle: cast.lifecycle, ticket: cast.ticket }
    }

    pub(crate) fn reschedule_cast(&mut self, slot: CastSlot) {
        let deadline = self.view().cast_deadline(&self.state.casts[slot]);
        self.state.casts.reschedule(slot, deadline, self.state.clock.now);
    }

    /// Whether a cast has a boundary that this pass may handle.
    pub(crate) fn is_cast_due(&self, slot: CastSlot, pulses_this_pass: u32) -> bool {
        let cast = &self.state.casts[slot];
        self.view().cast_deadline(cast) <= self.now()
            && (pulses_this_pass < CATCH_UP || cast.next_pulse().is_none())
    }

    /// Handles a due cast's next boundary. Returns whether that was a pulse.
    pub(crate) fn cross_cast_boundary(&mut self, slot: CastSlot) -> bool {
        self.scratch.work += 1;
        let (cast, activation) = (self.state.casts[slot], &self.activation(slot));
        let bindings = activation.usage.bindings();
        let (frame, is_pulse) = (&activation.usage.frame(&bindings), cast.next_pulse().is_some());
        if cast.phase == Phase::Channelling && !is_pulse {
            self.state.casts.end(slot);
            self.complete(activation);
        } else if !self.passes_recheck(&activation.usage, frame) {
            self.cancel(slot, CancelReason::Blocked);
        } else if is_pulse {
            let number = cast.pulses_done + 1;
            self.state.casts[slot].pulses_done = number;
            let pulse = self.raise_of(activation, |ability, lifecycle| Detail::ChannelPulse {
                ability,
                lifecycle,
                number,
            });
            self.because(pulse, |run| {
                run.run_list(&run.rules.abilities[cast.ability].on_pulse, frame)
            });
        } else {
            self.finish_cast(slot, activation, frame);
        }
        is_pulse
    }

    fn finish_cast(&mut self, slot: CastSlot, activation: &Activation, frame: &Frame) {
        let (cast, usage, plan) = (self.state.casts[slot], &activation.usage, &mut Plan::new());
        let def = &self.rules.abilities[cast.ability];
        let checked = self.attempt(|run| {
            let price = |evaluator: Evaluator, evaluation: &mut _| {
                evaluator.price(cast.caster, def, frame, evaluation)
            };
            let costs =
                (!cast.committed).then(|| run.evaluating(frame, price).ok_or(CancelReason::Cost));
            let costs = costs.transpose()?;
            if run.plan_required(usage, frame, &[], plan) {
                Ok(costs)
            } else {
                Err(CancelReason::RolledBack)
            }
        });
        let costs = match checked {
            Ok(costs) => costs,
            Err(reason) => return self.cancel(slot, reason),
        };
        // With no channel to follow, only its target's hooks can cancel the use from here on.
        let channels = cast.channel > Time::ZERO;
        if channels {
            let cast = &mut self.state.casts[slot];
            (cast.phase, cast.committed) = (Phase::Channelling, true);
        } else {
            self.state.casts.end(slot);
        }
        self.state.casts.finishing = Some((cast.caster, cast.cast_ends - cast.began));
        costs.into_iter().for_each(|costs| self.commit(usage, frame, &costs));
        let goes_on = !channels || self.state.casts.with_lifecycle(cast.lifecycle).is_some();
        let completes = goes_on && self.execute(activation, frame, plan, channels);
        self.state.casts.finishing = None;
        if completes {
            self.complete(activation);
        }
    }

    /// Moves a cast's end later, to at most its full time from now, or takes time off a channel's.
    pub(crate) fn delay_cast(&mut self, caster: Row, amount: Time) {
        let amount = amount.max(Time::ZERO);
        self.move_phase_end(caster, |cast, now| match cast.phase {
            Phase::Casting => {
                cast.cast_ends.after(amount).min(now.after(cast.cast)).max(cast.cast_ends)
            }
            Phase::Channelling => cast.channel_ends.before(amount).max(now).min(cast.channel_ends),
        });
    }

    /// Ends the present cast or channel now, for the next pass to handle.
    pub(crate) fn hurry_cast(&mut self, caster: Row) {
        self.move_phase_end(caster, |cast, now| cast.phase_ends().min(now));
    }

    /// `new` takes the cast and the reading of its clock.
    fn move_phase_end(&mut self, caster: Row, new: impl FnOnce(&Cast, ClockTime) -> ClockTime) {
        let Some(slot) = self.state.casts.of(caster) else { return };
        let is_due = |run: &Self| run.view().cast_deadline(&run.state.casts[slot]) <= run.now();
        let (was_due, now) = (is_due(self), self.view().cast_reading(&self.state.casts[slot]));
        let cast = &mut self.state.casts[slot];
        let end = new(cast, now);
        match cast.phase {
            Phase::Casting => (cast.cast_ends, cast.channel_ends) = (end, end.after(cast.channel)),
            Phase::Channelling => cast.channel_ends = end,
        }
        // One that was due and still is keeps its place in this pass.
        if !was_due || !is_due(self) {
            self.reschedule_cast(slot);
        }
    }

    /// Ends a cast and reports it, but runs no action.
    pub(crate) fn abort(&mut self, slot: CastSlot, reason: CancelReason) -> (Activation, EventId) {
        let activation = self.activation(slot);
        self.state.casts.end(slot);
        let cancelled = self.report_cancelled(&activation, reason);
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

    pub(crate) fn cancel_casts_at(&mut self, target: Row, reason: CancelReason) {
        self.cancel_all(self.view().casts_at(target), reason);
    }

    /// Cancels those that are still running. One whose own `on_execute` is the cause completes instead.
    pub(crate) fn cancel_all(&mut self, casts: Aimed, reason: CancelReason) {
        for (_, lifecycle) in casts {
            match self.scratch.executing.iter_mut().find(|it| it.lifecycle == lifecycle) {
                Some(executing) => executing.killed_target = true,
                None => self
                    .state
                    .casts
                    .with_lifecycle(lifecycle)
                    .into_iter()
                    .for_each(|slot| self.cancel(slot, reason)),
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
