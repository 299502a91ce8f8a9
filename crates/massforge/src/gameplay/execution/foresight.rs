//! What a client can work out before the server has answered: no dice, no secrets, and nothing that
//! happens to others.

use super::evaluator::Evaluator;
use super::frame::Frame;
use super::run::Run;
use crate::formula::{Expr, Formula, Query, Role, Subject, Variable};
use crate::handles::Who;
use crate::ids::{AbilityId, EffectId};
use crate::rules::{Choose, Lifetime, Op, Operand, Recipient, Rhythm, Step, Visibility};

impl Evaluator<'_> {
    /// Whether the client that owns the actor gets the value that the server does.
    fn foresees(self, formula: &Formula) -> bool {
        let (rules, exposure) = (self.view.rules, &self.view.rules.exposure);
        let is_known = |subject, visibility| match subject {
            Subject::Role(Role::Owner | Role::Source) => visibility <= Visibility::Owner,
            Subject::Role(Role::Target | Role::Chosen) => visibility == Visibility::Everyone,
            _ => false,
        };
        !formula.contains(|expr| match *expr {
            Expr::Attribute(subject, id) | Expr::Query(subject, Query::Base(id)) => {
                !is_known(subject, exposure.attribute(id))
            }
            Expr::Query(subject, Query::Tag(tag)) => {
                !is_known(subject, exposure.count(&rules.symbols, tag))
            }
            Expr::Query(
                subject,
                Query::Stacks(id)
                | Query::Instances(id)
                | Query::Remaining(id)
                | Query::StacksFrom(id, _)
                | Query::InstancesFrom(id, _)
                | Query::RemainingFrom(id, _),
            ) => !is_known(subject, exposure.effect(id)),
            // The step that set a local may have been left out.
            Expr::Query(_, Query::Summons(_)) | Expr::Variable(Variable::Local(_)) => true,
            Expr::Query(subject, _) => !is_known(subject, Visibility::Everyone),
            Expr::Host(id, _) => {
                !self.callbacks.functions.contains_key(rules.host_functions.name(id))
            }
            _ => expr.draws(),
        })
    }

    /// Whether its owner can tell if a use would be accepted, and at what price.
    pub(crate) fn foresees_use(self, ability: AbilityId) -> bool {
        let (rules, def) = (self.view.rules, &self.view.rules.abilities[ability]);
        let charges =
            def.charges.iter().flat_map(|it| it.count_formula.iter().chain([&it.recharge]));
        let mut formulas = [&def.usable_when, &def.cooldown, &def.cast, &def.channel]
            .into_iter()
            .flatten()
            .chain(def.cost.iter().map(|(_, cost)| cost))
            .chain(def.groups.iter().map(|&group| &rules.groups[group].cooldown))
            .chain(charges);
        let paid = def.cost.iter().map(|&(attribute, _)| rules.exposure.attribute(attribute));
        let needed = def.requires.iter().map(|&tag| rules.exposure.count(&rules.symbols, tag));
        formulas.all(|formula| self.foresees(formula))
            && paid.chain(needed).all(|visibility| visibility <= Visibility::Owner)
            && def.while_active.iter().all(|&effect| self.foresees_effect(effect))
    }

    fn foresees_effect(self, effect: EffectId) -> bool {
        let def = &self.view.rules.effects[effect];
        let mut formulas = Vec::from_iter(def.modifiers.iter().map(|modifier| &modifier.amount));
        formulas
            .extend(def.shield.iter().map(|shield| &shield.amount).chain(&def.stacking.strength));
        if let Lifetime::Finite(duration) = &def.lifetime {
            formulas.push(duration);
        }
        if let Rhythm::Period(period) = &def.rhythm {
            formulas.push(period);
        }
        formulas.into_iter().all(|formula| self.foresees(formula))
    }
}

impl Run<'_> {
    /// Whether this is a prediction, and the step is left to the server.
    #[inline(always)]
    pub(crate) fn leaves_out(&self, step: &Step, frame: &Frame) -> bool {
        self.scratch.predicting.is_some_and(|actor| !self.foresees_step(actor, step, frame))
    }

    #[cold]
    fn foresees_step(&self, actor: Who, step: &Step, frame: &Frame) -> bool {
        let (evaluator, Recipient::Role(role)) = (self.evaluator(), step.on) else { return false };
        let is_on_actor = self.view().role(frame, role) == actor;
        let is_foreseen = match step.op {
            // Each of its steps is asked in turn.
            Op::Do { .. } => {
                return step.when.iter().chain(&step.times).all(|it| evaluator.foresees(it));
            }
            Op::Cue { .. } | Op::Cancel | Op::Store { .. } | Op::DrainShield { .. } => true,
            Op::Apply { effect, .. } => is_on_actor && evaluator.foresees_effect(effect),
            Op::Dispel { choose, .. } => is_on_actor && choose != Choose::Random,
            Op::Write { .. }
            | Op::Remove { .. }
            | Op::RemoveItem { .. }
            | Op::Refresh { .. }
            | Op::Extend { .. }
            | Op::AddTag { .. }
            | Op::RemoveTag { .. }
            | Op::Grant { .. }
            | Op::Revoke { .. }
            | Op::StartCooldown { .. }
            | Op::ReduceCooldown { .. }
            | Op::Interrupt
            | Op::DelayCast { .. }
            | Op::FinishCast
            | Op::AdvanceClock { .. }
            | Op::Raise { .. } => is_on_actor,
            _ => false,
        };
        let mut are_known = true;
        step.visit_operands(|operand| {
            if let Operand::Formula(formula) = operand {
                are_known &= evaluator.foresees(formula);
            }
        });
        is_foreseen && are_known
    }
}
