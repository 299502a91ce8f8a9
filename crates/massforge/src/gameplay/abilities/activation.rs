//! Using an ability: activation, commit, execution and the end.

use super::permission::{Costs, Plan, Use};
use crate::events::{Detail, EventId, Origin};
use crate::gameplay::effects::admission::Manner;
use crate::gameplay::execution::frame::{Attribution, Frame, Hit};
use crate::gameplay::execution::run::{Executing, Run};
use crate::handles::{Lifecycle, LifecycleNumber, TicketNumber};
use crate::ids::AbilityId;
use crate::outcome::{CancelReason, Outcome, Refusal, RemovalReason, TicketStatus};
use crate::rules::{Commit, EntityFlags, TriggerEvent};
use crate::state::{Cast, InstanceFlags, Phase, UseRequest};
use crate::time::Time;

/// A use that has been activated.
pub(crate) struct Activation {
    pub(crate) usage: Use,
    pub(crate) lifecycle: LifecycleNumber,
    pub(crate) ticket: Option<TicketNumber>,
}

impl Run<'_> {
    /// Uses an ability, whether it was called directly or waited in a queue.
    pub(crate) fn use_ability(
        &mut self,
        request: &UseRequest,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        let attribution =
            Attribution { by: request.target, origin: Some(Origin::Ability(request.ability)) };
        self.try_use(request, ticket)
            .map_err(|reason| self.refuse(reason, request.caster, attribution))
    }

    /// The same, but a refusal raises no event.
    pub(crate) fn try_use(
        &mut self,
        request: &UseRequest,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        self.attempt(|run| run.activate(request, false, ticket))
    }

    /// A triggered use has no cast time, and nothing to do with grants, being busy or groups.
    pub(crate) fn activate(
        &mut self,
        request: &UseRequest,
        triggered: bool,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        let (mut evaluation, mut rolled) = (self.view().evaluation(), None);
        let permit = self.evaluator().permit_as(request, triggered, &mut evaluation, &mut rolled);
        self.scratch.rewind_to = rolled.unwrap_or(self.scratch.rewind_to);
        let (usage, costs) = permit?;
        let activation = &Activation {
            usage,
            lifecycle: LifecycleNumber(self.state.casts.last_lifecycle.0.wrapping_add(1)),
            ticket,
        };
        let (usage, lifecycle) = (&activation.usage, activation.lifecycle);
        let (def, bindings) = (&self.rules.abilities[usage.ability], usage.bindings());
        let frame = &usage.frame(&bindings);
        self.adopt(evaluation, frame.owner(), frame.attribution());
        let cast = def.cast.as_ref().filter(|_| !triggered);
        let cast = cast.map_or(Time::ZERO, |cast| self.eval_time(cast, frame).max(Time::ZERO));
        let channel = def.channel.as_ref().map_or(Time::ZERO, |channel| {
            self.eval_time(channel, frame).max(Time::SHORTEST.times(def.pulses.max(1).into()))
        });
        let plan = &mut Plan::new();
        if cast == Time::ZERO && !self.plan_required(usage, frame, &def.while_active, plan) {
            return Err(Refusal::RolledBack);
        }

        self.state.casts.last_lifecycle = lifecycle;
        let activated = self
            .raise_of(activation, |ability, lifecycle| Detail::Activated { ability, lifecycle });
        let commits = cast == Time::ZERO || def.commit == Commit::Start;
        let timed = cast > Time::ZERO || channel > Time::ZERO;
        if !triggered {
            def.groups.iter().for_each(|&group| self.start_group(group, None, frame));
        }
        if timed {
            self.begin_cast(activation, cast, channel, commits);
        }
        let goes_on = |run: &Self| !timed || run.state.casts.with_lifecycle(lifecycle).is_some();
        self.because(activated, |run| {
            if commits {
                run.commit(usage, frame, &costs);
            }
            for &effect in &def.while_active {
                if goes_on(run) {
                    run.apply_own(usage.caster.row, effect, Manner::WhileActive, usage.place);
                }
            }
            if goes_on(run) {
                let hit = &Hit::labelled(&def.labels);
                run.fire(usage.caster.row, TriggerEvent::BeganAbility, frame.target(), hit);
            }
            if !goes_on(run) {
                // A cancellation that came while an effect was being applied could not release it.
                run.release_effects(usage);
            } else if cast == Time::ZERO && run.execute(activation, frame, plan, timed) {
                run.complete(activation);
            }
        });
        Ok(lifecycle)
    }

    #[inline(always)]
    pub(crate) fn raise_of(
        &mut self,
        activation: &Activation,
        detail: impl FnOnce(AbilityId, Lifecycle) -> Detail,
    ) -> EventId {
        let Use { ability, caster, target, .. } = activation.usage;
        let attribution = Attribution { by: target, origin: Some(Origin::Ability(ability)) };
        self.raise_about(
            caster,
            attribution,
            detail(ability, activation.lifecycle.in_world(self.state.world)),
        )
    }

    fn begin_cast(&mut self, activation: &Activation, cast: Time, channel: Time, committed: bool) {
        let Activation { ref usage, lifecycle, ticket } = *activation;
        let (def, caster) = (&self.rules.abilities[usage.ability], usage.caster.row);
        let began = self.view().reading(caster, def.cast_clock);
        let record = Cast {
            caster,
            target: usage.target,
            ability: usage.ability,
            lifecycle,
            ticket,
            phase: if cast > Time::ZERO { Phase::Casting } else { Phase::Channelling },
            committed,
            cast,
            channel,
            began,
            cast_ends: began.after(cast),
            channel_ends: began.after(cast).after(channel),
            pulses: def.pulses,
            pulses_done: 0,
            interrupters: self.view().interrupters(caster, def),
        };
        let slot = self.state.casts.begin(record, &usage.inputs, usage.place);
        self.reschedule_cast(slot);
        if let Some(ticket) = ticket {
            let running = TicketStatus::Running(lifecycle.in_world(self.state.world));
            self.state.requests.set_status(ticket, running);
        }
    }

    /// Takes the cooldown, the charge and the cost.
    #[inline]
    pub(crate) fn commit(&mut self, usage: &Use, frame: &Frame, costs: &Costs) {
        self.spend_cooldown(usage, frame);
        let (row, priced) = (usage.caster.row, &self.rules.abilities[usage.ability].cost);
        match priced[..] {
            [] => {}
            [(attribute, _)] => {
                self.write_base(row, attribute, frame.attribution(), |base| base - costs[0]);
            }
            _ => {
                let change = &mut self.begin(row, frame.attribution());
                for (&(attribute, _), &cost) in priced.iter().zip(costs) {
                    let left = self.view().stored(row, attribute).base - cost;
                    change.write(
                        self.rules,
                        attribute,
                        self.view().bounds(row, attribute).clamp(left),
                    );
                }
                self.finish(change);
            }
        }
    }

    /// Runs the target's hooks, the required applications, `on_execute` and `used_ability`. Returns
    /// whether that leaves the use to be completed, as killing its target does even before a channel.
    pub(crate) fn execute(
        &mut self,
        activation: &Activation,
        frame: &Frame,
        plan: &mut Plan,
        channels: bool,
    ) -> bool {
        let (Activation { usage, lifecycle, .. }, rules) = (activation, self.rules);
        let (def, lifecycle) = (&rules.abilities[usage.ability], *lifecycle);
        if usage.target != usage.caster
            && self.state.entities.listens(usage.target, TriggerEvent::BeforeAbility.flag())
            && !self.passes_hooks(activation, channels)
        {
            return false;
        }
        let executed =
            self.raise_of(activation, |ability, lifecycle| Detail::Executed { ability, lifecycle });
        let run_lists = |run: &mut Self| {
            if !def.on_execute.is_empty() {
                run.nested(frame.owner(), |run| {
                    run.apply_planned(plan, frame);
                    run.run_body(&def.on_execute, frame);
                });
            }
            let hit = &Hit::labelled(&def.labels);
            run.fire(usage.caster.row, TriggerEvent::UsedAbility, frame.target(), hit);
        };
        let executing = Executing { lifecycle, killed_target: false };
        let (executing, ()) = self.within(
            |scratch| &mut scratch.executing,
            executing,
            |run| run.because(executed, run_lists),
        );
        if !channels {
            return true;
        }
        let cut_short =
            self.state.casts.with_lifecycle(lifecycle).filter(|_| executing.killed_target);
        cut_short.map(|slot| self.state.casts.end(slot)).is_some()
    }

    /// Runs the target's hooks, and returns false if the use is over after them.
    #[inline(never)]
    fn passes_hooks(&mut self, activation: &Activation, channels: bool) -> bool {
        let Use { ability, caster, target, .. } = activation.usage;
        let is_dead = |run: &Self| run.view().has(target.row, EntityFlags::DEAD);
        let (was_dead, hit) =
            (is_dead(self), &Hit::labelled(&self.rules.abilities[ability].labels));
        let reason = match self.hook(target, TriggerEvent::BeforeAbility, caster, hit) {
            Err(_) => Some(CancelReason::Negated),
            Ok(_) => (is_dead(self) && !was_dead).then_some(CancelReason::TargetDied),
        };
        match (self.state.casts.with_lifecycle(activation.lifecycle), reason) {
            (None, _) if channels => {}
            (_, None) => return true,
            (Some(slot), Some(reason)) => self.cancel(slot, reason),
            (None, Some(reason)) => {
                let cancelled = self.report_cancelled(activation, reason);
                self.because(cancelled, |run| run.release_effects(&activation.usage));
            }
        }
        false
    }

    #[inline]
    pub(crate) fn complete(&mut self, activation: &Activation) {
        self.release_effects(&activation.usage);
        self.raise_of(activation, |ability, lifecycle| Detail::Completed { ability, lifecycle });
        if let Some(ticket) = activation.ticket {
            let status = TicketStatus::Completed(Outcome::default());
            self.finish_ticket(ticket, activation.usage.caster, status);
        }
    }

    pub(crate) fn report_cancelled(
        &mut self,
        activation: &Activation,
        reason: CancelReason,
    ) -> EventId {
        let cancelled = self.raise_of(activation, |ability, lifecycle| Detail::Cancelled {
            ability,
            lifecycle,
            reason,
        });
        if let Some(ticket) = activation.ticket {
            self.finish_ticket(ticket, activation.usage.caster, TicketStatus::Cancelled(reason));
        }
        cancelled
    }

    /// Ends the `while_active` effects, apart from those that a cast in progress holds too, and those
    /// that the caster's death is about to take.
    #[inline]
    pub(crate) fn release_effects(&mut self, usage: &Use) {
        let (row, abilities) = (usage.caster.row, &self.rules.abilities);
        let own = &abilities[usage.ability].while_active;
        if own.is_empty() {
            return;
        }
        let running = self.view().cast_of(row).map(|cast| &abilities[cast.ability]);
        let is_dying = self.scratch.dying.iter().any(|dying| dying.row == row && !dying.revived);
        let instances = own.iter().flat_map(|&effect| self.state.instances.of_effect(row, effect));
        let held = self.view().by_age(instances.filter(|&slot| {
            let instance = &self.state.instances[slot];
            instance.flags.contains(InstanceFlags::HELD_BY_CAST)
                && (!is_dying || self.rules.effects[instance.effect].survives_death)
                && running
                    .is_none_or(|other| !other.while_active.iter().any(|&id| instance.effect == id))
        }));
        for slot in held {
            self.remove(slot, RemovalReason::CastEnded, usage.attribution());
        }
    }
}
