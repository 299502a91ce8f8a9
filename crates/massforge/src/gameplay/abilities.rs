//! Using an ability: activation, commit and execution.

use super::permission::{Costs, Plan, Use};
use super::triggers::Stimulus;
use super::{Blame, Run};
use crate::events::{Detail, EventId, Origin};
use crate::formula::Role;
use crate::handles::{LifecycleNumber, TicketNumber};
use crate::outcome::{Outcome, Refusal, RemovalReason, TicketStatus};
use crate::rules::{Commit, TriggerEvent};
use crate::state::{Cast, Cooldown, Marks, Phase, UseRequest};
use crate::time::Time;

/// A use that has been activated.
pub(super) struct Activation {
    pub(super) usage: Use,
    pub(super) lifecycle: LifecycleNumber,
    pub(super) ticket: Option<TicketNumber>,
}

impl Run<'_> {
    /// Uses an ability, whether it was called directly or waited in a queue.
    pub(crate) fn use_ability(
        &mut self,
        request: &UseRequest,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        let blame = Blame { by: request.target, origin: Some(Origin::Ability(request.ability)) };
        self.attempt(|run| run.activate(request, ticket))
            .map_err(|reason| self.refuse(reason, request.caster, blame))
    }

    fn activate(
        &mut self,
        request: &UseRequest,
        ticket: Option<TicketNumber>,
    ) -> Result<LifecycleNumber, Refusal> {
        let mut evaluation = self.view().evaluation();
        let (usage, costs) = self.reader().permit(request, &mut evaluation)?;
        let (def, frame) = (&self.rules.abilities[usage.ability], usage.frame());
        self.adopt(evaluation, frame.owner, frame.blame(Role::Source));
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
            self.begin_cast(&activation, (cast, channel), commits);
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

    pub(super) fn raise_of(
        &mut self,
        activation: &Activation,
        detail: impl FnOnce(crate::ids::AbilityId, crate::handles::Lifecycle) -> Detail,
    ) -> EventId {
        let Use { ability, caster, target, .. } = activation.usage;
        let blame = Blame { by: target, origin: Some(Origin::Ability(ability)) };
        self.raise_about(
            caster,
            blame,
            detail(ability, activation.lifecycle.in_world(self.state.world)),
        )
    }

    fn start_groups(&mut self, usage: &Use) {
        for &group in &self.rules.abilities[usage.ability].groups {
            let span = self.eval_time(&self.rules.groups[group].cooldown, &usage.frame());
            self.state.abilities.set_group(
                usage.caster.row,
                group,
                Cooldown::starting(self.state.clock.now, span),
            );
        }
    }

    fn begin_cast(
        &mut self,
        activation: &Activation,
        (cast, channel): (Time, Time),
        committed: bool,
    ) {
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
    pub(super) fn commit(&mut self, usage: &Use, costs: &Costs) {
        let (def, frame) = (&self.rules.abilities[usage.ability], usage.frame());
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
        let change = &mut self.begin(row, frame.blame(Role::Source));
        for (&(attribute, _), &cost) in def.cost.iter().zip(costs) {
            let left = self.view().stored(row, attribute).base - cost;
            change.write(self.rules, attribute, self.view().bounds(row, attribute).clamp(left));
        }
        self.finish(change);
    }

    /// Killing the target here completes the use, with no channel.
    pub(super) fn execute(&mut self, activation: &Activation, plan: &Plan) {
        let usage = &activation.usage;
        let (def, frame) = (&self.rules.abilities[usage.ability], usage.frame());
        let executed =
            self.raise_of(activation, |ability, lifecycle| Detail::Executed { ability, lifecycle });
        self.scratch.executing = Some((activation.lifecycle, false));
        self.because(executed, |run| {
            if !def.on_execute.is_empty() {
                run.run_list_after(&def.on_execute, &frame, |run| {
                    for planned in plan {
                        if run.spend_action(frame.owner) {
                            run.try_apply(planned.on, &planned.application());
                            run.check_deaths();
                        }
                    }
                });
            }
            let used = Stimulus {
                labels: &def.labels,
                ..Stimulus::new(TriggerEvent::UsedAbility, frame.target)
            };
            run.fire(usage.caster.row, &used);
        });
        if let Some((lifecycle, true)) = self.scratch.executing.take()
            && let Some(slot) = self.state.casts.with_lifecycle(lifecycle)
        {
            self.state.casts.end(slot);
            self.complete(activation);
        }
    }

    pub(super) fn complete(&mut self, activation: &Activation) {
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
    fn hold_effect(&mut self, usage: &Use, effect: crate::ids::EffectId) {
        let (row, older) = (usage.caster.row, self.state.instances.last_number);
        let applied = self.apply_own(row, effect).and_then(|outcome| outcome.instance);
        let Some(handle) = applied.filter(|handle| handle.number > older) else { return };
        for slot in self.choose(row, |instance, _| instance.number == handle.number) {
            self.state.instances[slot].marks.insert(Marks::HELD_BY_CAST);
        }
    }

    /// Ends the `while_active` effects, apart from those that a cast in progress holds too.
    pub(super) fn release_effects(&mut self, usage: &Use) {
        let (row, abilities) = (usage.caster.row, &self.rules.abilities);
        let own = &abilities[usage.ability].while_active;
        if own.is_empty() {
            return;
        }
        let running =
            self.state.casts.of(row).map(|slot| &abilities[self.state.casts[slot].ability]);
        let held = self.choose(row, |instance, _| {
            instance.marks.contains(Marks::HELD_BY_CAST)
                && own.contains(&instance.effect)
                && running.is_none_or(|other| !other.while_active.contains(&instance.effect))
        });
        for slot in held {
            self.remove(slot, RemovalReason::CastEnded, usage.frame().blame(Role::Source));
        }
    }
}
