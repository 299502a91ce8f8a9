//! Using an ability: activation, commit and execution.

use super::permission::{Costs, Plan, Use};
use crate::events::{Detail, EventId, Origin};
use crate::formula::Role;
use crate::gameplay::execution::frame::{Attribution, Hit};
use crate::gameplay::execution::run::{Executing, Run};
use crate::handles::{Lifecycle, LifecycleNumber, Row, TicketNumber};
use crate::ids::{AbilityId, EffectId};
use crate::outcome::{Outcome, Refusal, RemovalReason, TicketStatus};
use crate::rules::{Commit, TriggerEvent};
use crate::state::{Cast, Cooldown, InstanceFlags, Phase, UseRequest};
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
        self.attempt(|run| run.activate(request, ticket))
    }

    fn activate(
        &mut self,
        request: &UseRequest,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        let mut evaluation = self.view().evaluation();
        let (usage, costs) = self.evaluator().permit(request, &mut evaluation)?;
        let (def, bindings) = (&self.rules.abilities[usage.ability], usage.bindings());
        let frame = usage.frame(&bindings);
        self.adopt(evaluation, frame.owner(), frame.attribution(Role::Source));
        let cast = def
            .cast
            .as_ref()
            .map_or(Time::ZERO, |cast| self.eval_time(cast, &frame).max(Time::ZERO));
        let shortest = Time::SHORTEST.times(def.pulses.max(1).into());
        let channel = def
            .channel
            .as_ref()
            .map_or(Time::ZERO, |channel| self.eval_time(channel, &frame).max(shortest));
        let at_once = cast == Time::ZERO;
        let plan = at_once
            .then(|| self.plan_required(&usage, &def.while_active).ok_or(Refusal::RolledBack))
            .transpose()?;

        let lifecycle = self.state.casts.last_lifecycle.next();
        let activation = Activation { usage, lifecycle, ticket };
        let activated = self
            .raise_of(&activation, |ability, lifecycle| Detail::Activated { ability, lifecycle });
        let commits = at_once || def.commit == Commit::Start;
        let timed = !at_once || channel > Time::ZERO;
        self.start_groups(&activation.usage);
        if timed {
            self.begin_cast(&activation, cast, channel, commits);
        }
        let goes_on = |run: &Self| !timed || run.state.casts.with_lifecycle(lifecycle).is_some();
        self.because(activated, |run| {
            if commits {
                run.commit(&activation.usage, &costs);
            }
            for &effect in &def.while_active {
                if goes_on(run) {
                    run.hold_effect(&activation.usage, effect);
                }
            }
            match plan {
                // A cancellation that came while an effect was being applied could not release it.
                _ if !goes_on(run) => run.release_effects(&activation.usage),
                Some(plan) => run.execute(&activation, &plan),
                None => {}
            }
            if !timed {
                run.complete(&activation);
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

    fn start_groups(&mut self, usage: &Use) {
        for &group in &self.rules.abilities[usage.ability].groups {
            let span =
                self.eval_time(&self.rules.groups[group].cooldown, &usage.frame(&usage.bindings()));
            self.state.abilities.set_group(
                usage.caster.row,
                group,
                Cooldown::starting(self.state.clock.now, span),
            );
        }
    }

    fn begin_cast(&mut self, activation: &Activation, cast: Time, channel: Time, committed: bool) {
        let Activation { ref usage, lifecycle, ticket } = *activation;
        let (def, caster, now) =
            (&self.rules.abilities[usage.ability], usage.caster.row, self.now());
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
            cast_ends: now.after(cast),
            pulses: def.pulses,
            pulses_done: 0,
            interrupters: self.view().interrupters(caster, def),
        };
        self.state.casts.begin(record, &usage.inputs, now);
        if let Some(ticket) = ticket {
            self.state
                .requests
                .set_status(ticket, TicketStatus::Running(lifecycle.in_world(self.state.world)));
        }
    }

    /// Takes the cooldown, the charge and the cost.
    pub(crate) fn commit(&mut self, usage: &Use, costs: &Costs) {
        let (def, bindings) = (&self.rules.abilities[usage.ability], usage.bindings());
        let frame = usage.frame(&bindings);
        let (row, now) = (usage.caster.row, self.now());
        let cooldown = def.cooldown.as_ref().map(|cooldown| self.eval_time(cooldown, &frame));
        let recharge =
            def.charges.as_ref().map(|charges| self.eval_time(&charges.recharge, &frame));
        if let Some(span) = cooldown {
            self.state.abilities.get_mut(row, usage.ability, now).cooldown =
                Cooldown::starting(now, span);
        }
        if let Some(span) = recharge.map(|span| span.max(Time::SHORTEST)) {
            let state = self.state.abilities.get_mut(row, usage.ability, now);
            let ends = if state.spent == 0 { now.after(span) } else { state.recharge.ends };
            state.recharge = Cooldown { ends, span };
            state.spent = state.spent.saturating_add(1);
        }
        if costs.is_empty() {
            return;
        }
        let change = &mut self.begin(row, frame.attribution(Role::Source));
        for (&(attribute, _), &cost) in def.cost.iter().zip(costs) {
            let left = self.view().stored(row, attribute).base - cost;
            change.write(self.rules, attribute, self.view().bounds(row, attribute).clamp(left));
        }
        self.finish(change);
    }

    /// Killing the target here completes the use, with no channel.
    pub(crate) fn execute(&mut self, activation: &Activation, plan: &Plan) {
        let usage = &activation.usage;
        let (def, bindings) = (&self.rules.abilities[usage.ability], usage.bindings());
        let frame = usage.frame(&bindings);
        let executed =
            self.raise_of(activation, |ability, lifecycle| Detail::Executed { ability, lifecycle });
        let run_lists = |run: &mut Self| {
            if !def.on_execute.is_empty() {
                run.nested(frame.owner(), |run| {
                    run.apply_planned(plan, frame.owner());
                    run.run_body(&def.on_execute, &frame);
                });
            }
            let target = frame.role(Role::Target);
            run.fire(
                usage.caster.row,
                TriggerEvent::UsedAbility,
                target,
                &Hit::labelled(&def.labels),
            );
        };
        let executing = Executing { lifecycle: activation.lifecycle, killed_target: false };
        let (Executing { lifecycle, killed_target }, ()) = self.within(
            |scratch| &mut scratch.executing,
            executing,
            |run| run.because(executed, run_lists),
        );
        if killed_target && let Some(slot) = self.state.casts.with_lifecycle(lifecycle) {
            self.state.casts.end(slot);
            self.complete(activation);
        }
    }

    pub(crate) fn complete(&mut self, activation: &Activation) {
        self.release_effects(&activation.usage);
        self.raise_of(activation, |ability, lifecycle| Detail::Completed { ability, lifecycle });
        if let Some(ticket) = activation.ticket {
            self.finish_ticket(
                ticket,
                activation.usage.caster,
                TicketStatus::Completed(Outcome::default()),
            );
        }
    }

    /// An instance that the caster had already is reapplied, but outlives the use.
    fn hold_effect(&mut self, usage: &Use, effect: EffectId) {
        let (row, older) = (usage.caster.row, self.state.instances.last_number);
        let applied = self.apply_own(row, effect).and_then(|outcome| outcome.instance);
        let Some(handle) = applied.filter(|handle| handle.number > older) else { return };
        if let Some(slot) = self.state.instances.with_number(row, handle.number) {
            self.state.instances[slot].flags.insert(InstanceFlags::HELD_BY_CAST);
        }
    }

    /// Ends the `while_active` effects, apart from those that a cast in progress holds too.
    pub(crate) fn release_effects(&mut self, usage: &Use) {
        let (row, abilities) = (usage.caster.row, &self.rules.abilities);
        let own = &abilities[usage.ability].while_active;
        if own.is_empty() {
            return;
        }
        let running =
            self.state.casts.of(row).map(|slot| &abilities[self.state.casts[slot].ability]);
        let held = self.view().choose(row, |instance, _| {
            instance.flags.contains(InstanceFlags::HELD_BY_CAST)
                && own.contains(&instance.effect)
                && running.is_none_or(|other| !other.while_active.contains(&instance.effect))
        });
        for slot in held {
            self.remove(slot, RemovalReason::CastEnded, usage.attribution());
        }
    }
}

/// Grants and cooldowns, as actions change them.
impl Run<'_> {
    pub(crate) fn set_granted(&mut self, row: Row, ability: AbilityId, granted: bool) {
        self.state.abilities.get_mut(row, ability, self.state.clock.now).granted = granted;
    }

    pub(crate) fn reduce_cooldown(&mut self, row: Row, ability: AbilityId, amount: Time) {
        let now = self.now();
        let state = self.state.abilities.get_mut(row, ability, now);
        for running in [&mut state.cooldown, &mut state.recharge] {
            if running.ends > now {
                running.ends = (running.ends - amount).min(Time::LAST);
            }
        }
        // A recharge moved into the past has earned part of the next charge too.
        *state = state.at(now);
    }
}
