//! Whether an ability can be used, and whether its required effects would be accepted.

use smallvec::SmallVec;

use crate::events::Origin;
use crate::formula::{Evaluation, Role};
use crate::gameplay::effects::application::Application;
use crate::gameplay::execution::evaluator::Evaluator;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Inputs};
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::{AbilityId, EffectId, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{
    AbilityDef, DurationPolicy, EffectDef, EntityFlags, Op, Recipient, Step, Targeting,
};
use crate::state::{Credit, UseRequest};
use crate::view::View;

/// In the order of the ability's `cost`.
pub(crate) type Costs = SmallVec<[Number; 2]>;

/// The parties and inputs of one use.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub(crate) ability: AbilityId,
    pub(crate) caster: Who,
    /// Nobody if the ability takes no target.
    pub(crate) target: Who,
    pub(crate) inputs: Inputs,
}

impl Use {
    #[inline]
    pub(crate) fn bindings(&self) -> Bindings<'_> {
        Bindings { inputs: &self.inputs, ..Bindings::default() }
    }

    #[inline]
    pub(crate) fn frame<'a>(&self, bindings: &'a Bindings<'a>) -> Frame<'a> {
        let origin = Some(Origin::Ability(self.ability));
        Frame::acting(self.caster, self.target).with_origin(origin).with_bindings(bindings)
    }

    pub(crate) fn attribution(&self) -> Attribution {
        Attribution { by: self.caster, origin: Some(Origin::Ability(self.ability)) }
    }
}

/// A required application, worked out before anything is committed.
pub(crate) struct Planned {
    pub(crate) on: Who,
    effect: EffectId,
    by: Credit,
    stacks: u32,
    inputs: Inputs,
}

impl Planned {
    pub(crate) fn application(&self) -> Application<'_> {
        Application { effect: self.effect, by: self.by, stacks: self.stacks, inputs: &self.inputs }
    }
}

pub(crate) type Plan = SmallVec<[Planned; 2]>;

impl View<'_> {
    /// The target that a use would have.
    pub(crate) fn aim(
        self,
        targeting: Targeting,
        caster: Who,
        target: Who,
    ) -> Result<Who, Refusal> {
        let dead = self.state.entities.find(target).map(|row| self.has(row, EntityFlags::DEAD));
        let (fits, chosen) = match targeting {
            Targeting::None => (target.is_nobody(), target),
            Targeting::Caster | Targeting::Any if target.is_nobody() => (true, caster),
            Targeting::Caster => (target == caster, caster),
            Targeting::Other => (dead == Some(false) && target != caster, target),
            Targeting::Any => (dead == Some(false), target),
            Targeting::Dead => (dead == Some(true), target),
        };
        if fits { Ok(chosen) } else { Err(Refusal::BadTarget) }
    }

    /// Whether an instance of `earlier` would block an effect, or make its owner immune to it.
    fn would_bar(self, row: Row, earlier: EffectId, later: &EffectDef) -> bool {
        let (earlier, symbols) = (&self.rules.effects[earlier], &self.state.symbols);
        let blocks = |tag: &Tag| later.blocked_by.iter().any(|bar| symbols.is_under(tag.0, bar.0));
        !self.has_any_tag(row, &earlier.suspended_by)
            && (earlier.tags.iter().any(blocks) || self.any_label(&later.labels, &earlier.immunity))
    }

    /// Whether applications to one entity would all be accepted, counting each other's slots,
    /// stacks, tags and immunities.
    fn admits_together(self, applications: &[&Planned]) -> bool {
        let mut pending: SmallVec<[(EffectId, Credit, u32); 4]> = SmallVec::new();
        let mut new_slots = 0;
        applications.iter().all(|planned| {
            let Planned { on, effect, by, stacks, .. } = **planned;
            let Ok(admission) = self.admit(effect, on, by) else { return false };
            let def = &self.rules.effects[effect];
            if pending.iter().any(|&(earlier, ..)| self.would_bar(admission.row, earlier, def)) {
                return false;
            }
            if def.is_instant() {
                return true;
            }
            let earlier =
                pending.iter().rfind(|other| other.0 == effect && def.shares(other.1, by));
            let existing = admission.existing.map(|slot| self.state.instances[slot].stacks());
            let before = earlier.map(|other| other.2).or(existing);
            let kept = before.filter(|_| def.stacking.duration != DurationPolicy::Replace);
            pending.push((effect, by, kept.unwrap_or(0).saturating_add(stacks)));
            match before {
                Some(stacks) => !def.denies_at(stacks),
                None => {
                    new_slots += 1;
                    let used = self.state.instances.holdings(admission.row).len();
                    used + new_slots <= self.rules.limits.effect_slots as usize
                }
            }
        })
    }
}

impl Evaluator<'_> {
    /// One of an ability's formulas, as a use that has yet to be permitted would read it.
    pub(crate) fn read_for_use(
        self,
        formula: &crate::formula::Formula,
        request: &UseRequest,
    ) -> Number {
        let (&UseRequest { ability, caster, target, .. }, view) = (request, self.view);
        let (declared, evaluation) =
            (&view.rules.abilities[ability].inputs, &mut view.evaluation());
        let mut usage = Use { ability, caster, target, inputs: Inputs::new() };
        let unbound = Bindings::default();
        usage.inputs = self.inputs(declared, &request.inputs, &usage.frame(&unbound), evaluation);
        self.read(formula, &usage.frame(&usage.bindings()), evaluation)
    }

    /// The use and its costs, or the first reason to refuse it.
    pub(crate) fn permit(
        self,
        request: &UseRequest,
        evaluation: &mut Evaluation,
    ) -> Result<(Use, Costs), Refusal> {
        let (view, &UseRequest { ability, caster, .. }) = (self.view, request);
        let (row, def, now) = (view.living(caster)?, &view.rules.abilities[ability], view.now());
        let refuse_if = |refused: bool, reason| if refused { Err(reason) } else { Ok(()) };

        refuse_if(!view.is_granted(row, ability), Refusal::NotGranted)?;
        refuse_if(view.state.casts.of(row).is_some() && !def.while_busy, Refusal::Busy)?;
        let target = view.aim(def.targeting, caster, request.target)?;
        refuse_if(!view.meets(row, &def.requires, &def.blocked_by), Refusal::Blocked)?;
        let mut usage = Use { ability, caster, target, inputs: Inputs::new() };
        let unbound = Bindings::default();
        usage.inputs =
            self.inputs(&def.inputs, &request.inputs, &usage.frame(&unbound), evaluation);
        let bindings = usage.bindings();
        let frame = &usage.frame(&bindings);
        if let Some(condition) = &def.usable_when {
            refuse_if(!self.read(condition, frame, evaluation).is_true(), Refusal::Blocked)?;
        }
        let abilities = &view.state.abilities;
        refuse_if(abilities.get(row, ability, now).cooldown.ends > now, Refusal::Cooldown)?;
        let group_runs =
            def.groups.iter().any(|&group| abilities.group(row, group, now).ends > now);
        refuse_if(group_runs, Refusal::GroupCooldown)?;
        refuse_if(def.charges.is_some() && view.charges(row, ability) == 0, Refusal::NoCharges)?;
        let costs = self.price(row, def, frame, evaluation).ok_or(Refusal::Cost)?;
        Ok((usage, costs))
    }

    /// The costs, if the caster can pay them all.
    pub(crate) fn price(
        self,
        row: Row,
        def: &AbilityDef,
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Option<Costs> {
        let view = self.view;
        let affordable = def.cost.iter().map(|(attribute, formula)| {
            let cost = self.read(formula, frame, evaluation);
            let has_min = view.rules.attributes[*attribute].min.is_some();
            let floor = if has_min { view.bounds(row, *attribute).min } else { Number::ZERO };
            (view.values(row, *attribute).base - cost >= floor).then_some(cost)
        });
        affordable.collect()
    }
}

impl Run<'_> {
    /// The required applications of a use, or `None` if one would be refused. The effects in `first`
    /// are about to go on the caster, and take slots too.
    pub(crate) fn plan_required(&mut self, usage: &Use, first: &[EffectId]) -> Option<Plan> {
        let bindings = usage.bindings();
        let (frame, mut plan) = (usage.frame(&bindings), Plan::new());
        for step in self.rules.abilities[usage.ability]
            .on_execute
            .steps
            .iter()
            .filter(|step| step.is_required())
        {
            match step.on {
                Recipient::Role(role) => plan.extend(self.plan_one(step, &frame, frame.role(role))),
                Recipient::Area(area) => self.for_members(area, &frame, |run, target| {
                    plan.extend(run.plan_one(step, &frame.with(Role::Target, target), target));
                    true
                }),
            }
        }
        if plan.is_empty() {
            return Some(plan);
        }
        let (view, on, by) = (self.view(), usage.caster, self.view().credit(&frame, Role::Source));
        let held = first.iter().filter(|&&effect| view.admit(effect, on, by).is_ok());
        let held: Plan = held
            .map(|&effect| Planned { on, effect, by, stacks: 1, inputs: Inputs::new() })
            .collect();
        let mut all: SmallVec<[&Planned; 8]> = held.iter().chain(&plan).collect();
        all.sort_by_key(|planned| planned.on);
        let accepted =
            all.chunk_by(|one, other| one.on == other.on).all(|same| view.admits_together(same));
        drop(all);
        accepted.then_some(plan)
    }

    /// Makes the required applications, each as one action of the caster's.
    pub(crate) fn apply_planned(&mut self, plan: &Plan, caster: Who) {
        for planned in plan {
            if self.spend_action(caster) {
                self.try_apply(planned.on, &planned.application());
                self.check_deaths();
            }
        }
    }

    fn plan_one(&mut self, step: &Step, frame: &Frame, on: Who) -> Option<Planned> {
        let Op::Apply { effect, inputs, stacks, .. } = &step.op else { return None };
        if !self.holds(step.when.as_ref(), frame) {
            return None;
        }
        let by = self.view().credit(frame, step.by);
        let inputs = self.eval_inputs(*effect, inputs, frame);
        let stacks = self.eval(stacks, frame).to_count();
        (stacks > 0).then_some(Planned { on, effect: *effect, by, stacks, inputs })
    }
}
