//! Whether an ability can be used, and whether its required effects would be accepted.

use smallvec::SmallVec;

use crate::events::Origin;
use crate::formula::{Evaluation, Formula};
use crate::gameplay::effects::admission::{Application, Manner, Planned};
use crate::gameplay::execution::evaluator::Evaluator;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Inputs};
use crate::gameplay::execution::interpreter::Visit;
use crate::gameplay::execution::run::Run;
use crate::handles::{Point, Row, Who};
use crate::ids::{AbilityId, AttributeId, EffectId, Tag};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::random::Random;
use crate::rules::{AbilityDef, EntityFlags, Link, Op, Step, Targeting};
use crate::state::UseRequest;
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
    pub(crate) place: Option<Point>,
    pub(crate) inputs: Inputs,
}

impl Use {
    #[inline]
    pub(crate) fn bindings(&self) -> Bindings<'_> {
        let chosen = if self.target.is_nobody() { self.caster } else { self.target };
        Bindings { inputs: &self.inputs, chosen, place: self.place.as_ref(), ..Bindings::NONE }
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

pub(crate) type Plan = Vec<Planned>;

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

    /// The most that a cost can take from an attribute: its base, down to its min or else to 0.
    #[inline]
    pub(crate) fn spendable(self, row: Row, attribute: AttributeId) -> Number {
        let has_min = self.rules.attributes[attribute].min.is_some();
        let floor = if has_min { self.bounds(row, attribute).min } else { Number::ZERO };
        self.values(row, attribute).base - floor
    }

    /// The target that a `use` action passes on, which an ability that takes none ignores.
    pub(crate) fn target_for(self, ability: AbilityId, on: Who) -> Who {
        match self.rules.abilities[ability].targeting {
            Targeting::None | Targeting::Caster => Who::NOBODY,
            _ => on,
        }
    }

    /// Whether applications to one entity would all be accepted, counting each other's slots,
    /// stacks, strengths, tags and immunities.
    fn admits_together(self, applications: &[&Application]) -> bool {
        let mut pending: SmallVec<[(&Application, u32); 4]> = SmallVec::new();
        let (mut new_slots, symbols) = (0, &self.state.symbols);
        applications.iter().all(|&application| {
            let &Application { on, effect, by, stacks, .. } = application;
            let Ok(row) = self.living(on) else { return false };
            let defs = pending.iter().map(|(earlier, _)| &self.rules.effects[earlier.effect]);
            let working = defs.filter(|def| !self.has_any_tag(row, &def.suspended_by));
            let gives = |tag: Tag| {
                working.clone().flat_map(|def| &def.tags).any(|it| symbols.is_under(it.0, tag.0))
            };
            let def = &self.rules.effects[effect];
            let Ok(existing) = self.admit_with(application, gives) else { return false };
            if working.clone().any(|earlier| self.any_label(&def.labels, &earlier.immunity)) {
                return false;
            }
            drop(working);
            if def.is_instant() {
                return true;
            }
            let earlier = pending
                .iter()
                .rfind(|(other, _)| other.effect == effect && def.shares(other.by, by));
            if earlier.is_some_and(|(other, _)| application.strength < other.strength) {
                return false;
            }
            let existing = existing.map(|slot| self.state.instances[slot].stacks());
            let before = earlier.map(|&(_, stacks)| stacks).or(existing);
            pending.push((
                application,
                before.filter(|_| !def.replaces()).unwrap_or(0).saturating_add(stacks),
            ));
            new_slots += usize::from(before.is_none());
            let slots = self.state.instances.holdings(row).len() + new_slots;
            before.map_or(slots <= self.rules.limits.effect_slots as usize, |it| {
                !self.denies_at(row, def, it)
            })
        })
    }
}

fn refuse_if(refused: bool, reason: Refusal) -> Result<(), Refusal> {
    if refused { Err(reason) } else { Ok(()) }
}

impl Evaluator<'_> {
    /// The use that a request would be, with its inputs evaluated.
    #[inline]
    fn usage(self, request: &UseRequest, target: Who, evaluation: &mut Evaluation) -> Use {
        let &UseRequest { ability, caster, place, .. } = request;
        let (mut usage, declared) = (
            Use { ability, caster, target, place, inputs: Inputs::new() },
            &self.view.rules.abilities[ability].inputs,
        );
        if !declared.is_empty() {
            usage.inputs =
                self.inputs(declared, &request.inputs, &usage.frame(&usage.bindings()), evaluation);
        }
        usage
    }

    /// One of an ability's formulas, as a use that has yet to be permitted would read it.
    pub(crate) fn read_for_use(self, formula: &Formula, request: &UseRequest) -> Number {
        let evaluation = &mut self.view.evaluation();
        let usage = self.usage(request, request.target, evaluation);
        self.read(formula, &usage.frame(&usage.bindings()), evaluation)
    }

    /// The first reason to refuse a use, if there is one.
    pub(crate) fn permit(self, request: &UseRequest) -> Result<(), Refusal> {
        self.permit_as(request, false, &mut self.view.evaluation(), &mut None).map(drop)
    }

    /// The use and its costs, or the first reason to refuse it. If `usable_when` throws dice, `rolled`
    /// gets the generator as that left it.
    #[inline(always)]
    pub(crate) fn permit_as(
        self,
        request: &UseRequest,
        triggered: bool,
        evaluation: &mut Evaluation,
        rolled: &mut Option<Random>,
    ) -> Result<(Use, Costs), Refusal> {
        let (view, &UseRequest { ability, caster, .. }) = (self.view, request);
        let (row, def) = (view.living(caster)?, &view.rules.abilities[ability]);
        let state = view.ability(row, ability);
        if !triggered {
            refuse_if(!state.granted && !view.is_granted(row, ability), Refusal::NotGranted)?;
            refuse_if(view.state.casts.is_busy(row) && !def.while_busy, Refusal::Busy)?;
        }
        let target = view.aim(def.targeting, caster, request.target)?;
        refuse_if(!view.meets(row, &def.requires, &def.blocked_by), Refusal::Blocked)?;
        let usage = self.usage(request, target, evaluation);
        let bindings = usage.bindings();
        let frame = &usage.frame(&bindings);
        if let Some(condition) = &def.usable_when {
            let before = evaluation.random;
            let holds = self.read(condition, frame, evaluation).is_true();
            *rolled = Some(evaluation.random).filter(|&after| after != before);
            refuse_if(!holds, Refusal::Blocked)?;
        }
        refuse_if(state.cooldown.is_running(), Refusal::Cooldown)?;
        let group_runs = || def.groups.iter().any(|&group| view.group(row, group).is_running());
        refuse_if(!triggered && group_runs(), Refusal::GroupCooldown)?;
        refuse_if(def.charges.is_some() && view.charges(row, ability) == 0, Refusal::NoCharges)?;
        let costs = self.price(row, def, frame, evaluation).ok_or(Refusal::Cost)?;
        Ok((usage, costs))
    }

    /// The costs, if the caster can pay them all.
    #[inline]
    pub(crate) fn price(
        self,
        row: Row,
        def: &AbilityDef,
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Option<Costs> {
        let (view, mut costs) = (self.view, Costs::new());
        for (attribute, formula) in &def.cost {
            let cost = self.read(formula, frame, evaluation);
            costs.push((cost <= view.spendable(row, *attribute)).then_some(cost)?);
        }
        Some(costs)
    }
}

impl Run<'_> {
    /// Whether an ability with `recheck` is still granted and not blocked.
    pub(crate) fn passes_recheck(&mut self, usage: &Use, frame: &Frame) -> bool {
        let (row, def) = (usage.caster.row, &self.rules.abilities[usage.ability]);
        !def.recheck
            || self.view().is_granted(row, usage.ability)
                && self.view().meets(row, &def.requires, &def.blocked_by)
                && self.holds(def.usable_when.as_ref(), frame)
    }

    /// Works out the required applications of a use, and returns false if one would be refused. The
    /// effects in `first` are about to go on the caster, and count too.
    #[inline]
    pub(crate) fn plan_required(
        &mut self,
        usage: &Use,
        frame: &Frame,
        first: &[EffectId],
        plan: &mut Plan,
    ) -> bool {
        let steps = &self.rules.abilities[usage.ability].on_execute.steps;
        if !steps.iter().any(Step::is_required) {
            return true;
        }
        *plan = self.scratch.spare_plans.pop().unwrap_or_default();
        for step in steps.iter().filter(|step| step.is_required()) {
            if !self.leaves_out(step, frame) {
                self.for_recipients(step, frame, |run, frame, on| {
                    run.plan_one(step, frame, on, plan)
                });
            }
        }
        let (view, caster) = (self.view(), usage.caster);
        let held = first.iter().map(|&it| {
            Application::new(view, it, caster, view.credit_of(caster), Manner::WhileActive)
        });
        let held: SmallVec<[Application; 2]> = held.filter(|it| view.admit(it).is_ok()).collect();
        let mut all: SmallVec<[&Application; 8]> = held.iter().collect();
        let mut is_linked = true;
        for Planned { application, link } in plan.iter() {
            let by = application.by.who;
            let is_coming =
                |link| all.iter().any(|it| it.on == by && Link::Newest(it.effect) == link);
            is_linked &=
                link.is_none_or(|link| view.parent_for(link, frame, by).is_ok() || is_coming(link));
            all.push(application);
        }
        all.sort_by_key(|application| application.on);
        let admitted =
            all.chunk_by(|one, other| one.on == other.on).all(|same| view.admits_together(same));
        drop(all);
        if !is_linked || !admitted {
            plan.clear();
            self.scratch.spare_plans.push(std::mem::take(plan));
        }
        is_linked && admitted
    }

    fn plan_one(&mut self, step: &Step, frame: &Frame, on: Who, plan: &mut Plan) -> Visit {
        let Op::Apply { effect, link, .. } = step.op else {
            unreachable!("only applications are required")
        };
        let before = self.state.random;
        let holds = self.holds(step.when.as_ref(), frame);
        if self.state.random != before {
            self.keep_draws();
        }
        if !holds {
            return Visit::Passed;
        }
        let mut application = self.application_of(effect, step, frame, on);
        self.eval_arguments(step, frame, &mut application);
        if application.stacks > 0 {
            let existing = self.view().admit(&application).unwrap_or_default();
            self.weigh(&mut application, existing);
            plan.push(Planned { application, link });
        }
        Visit::Taken
    }

    /// Makes the required applications, each as one action of the caster's.
    #[inline]
    pub(crate) fn apply_planned(&mut self, plan: &mut Plan, frame: &Frame) {
        if plan.capacity() == 0 {
            return;
        }
        for Planned { mut application, link } in plan.drain(..) {
            if !self.spend_action(frame.owner()) {
                break;
            }
            let Application { effect, on, by, .. } = application;
            match link.map(|link| self.view().parent_for(link, frame, by.who)).transpose() {
                Ok(parent) => {
                    application.parent = parent;
                    self.try_apply(&mut application);
                }
                Err(reason) => {
                    self.refuse(
                        reason,
                        on,
                        Attribution { by: by.who, origin: Some(Origin::Effect(effect)) },
                    );
                }
            }
            self.check_deaths();
        }
        self.scratch.spare_plans.push(std::mem::take(plan));
    }
}
