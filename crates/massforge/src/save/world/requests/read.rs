//! From a saved request to one that the rules can run.

use std::sync::Arc;

use super::{Answer, SavedArguments, SavedFormula, SavedOp, SavedRecipient, SavedStep, SavedWork};
use crate::formula::{Formula, LocalSlot, Role, Scope};
use crate::handles::{Entity, Who, WorldId};
use crate::ids::Name;
use crate::number::Number;
use crate::rules::{
    Arguments, Catalog, Definitions, Labels, Op, Recipient, Selection, Step, Write,
    compile_stored_formula,
};
use crate::save::wording::with_present_names;
use crate::saved::misfit::{Misfits, SavedByName};
use crate::saved::{MisfitKind, MisfitReason, SavedEntity};
use crate::state::{Call, RestoreRequest, State, UseRequest, Work};
use crate::symbols::NameError;
use crate::view::View;

impl SavedWork {
    pub(in crate::save) fn subject(&self) -> Who {
        let (Self::Action { target: who, .. }
        | Self::Use { caster: who, .. }
        | Self::Restore { onto: who, .. }) = *self;
        SavedEntity::who(who)
    }

    /// `None`, with the reason among the misfits, if a queue would not accept it under these rules.
    pub(in crate::save) fn resolve(
        &self,
        rules: &Definitions,
        state: &mut State,
        misfits: &mut Misfits,
    ) -> Option<Work> {
        let work = Reader { rules, state, misfits }.work(self)?;
        let view = View { rules, state };
        let checked = match &work {
            Work::Action(step, _) => step.check(rules, &state.symbols),
            Work::Use(request) => view.check_use(request),
            Work::Restore(_) => Ok(()),
        };
        match checked {
            Ok(()) => Some(work),
            Err(why) => misfits.reject(MisfitKind::Request, why.name(), MisfitReason::Invalid),
        }
    }
}

/// Gives the answers that the host gave when the formula was first compiled, in the same order.
struct Replay<'a> {
    answers: &'a [Answer],
    world: WorldId,
}

impl Scope for Replay<'_> {
    fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
        match self.answers {
            [Answer::Entity { name: asked, entity }, rest @ ..] if asked == name => {
                self.answers = rest;
                Ok(SavedEntity::who(*entity).in_world(self.world))
            }
            _ => ().entity(name),
        }
    }

    fn value(&mut self, name: &str, given: &[&str]) -> Option<Result<Number, NameError>> {
        match self.answers {
            // An argument may be an attribute that has been renamed since.
            [Answer::Value { name: asked, arguments, value }, rest @ ..]
                if asked == name && arguments.len() == given.len() =>
            {
                self.answers = rest;
                Some(Ok(*value))
            }
            _ => None,
        }
    }
}

struct Reader<'a> {
    rules: &'a Definitions,
    state: &'a mut State,
    misfits: &'a mut Misfits,
}

impl Reader<'_> {
    fn work(&mut self, saved: &SavedWork) -> Option<Work> {
        let who = |saved: &_| SavedEntity::who(*saved);
        Some(match saved {
            SavedWork::Action { action, target, source } => {
                Work::Action(self.step(action)?, Call { target: who(target), source: who(source) })
            }
            SavedWork::Use { ability, caster, target, inputs } => Work::Use(UseRequest {
                ability: self.find(&self.rules.abilities, ability)?,
                caster: who(caster),
                target: who(target),
                inputs: self.arguments(inputs)?,
            }),
            SavedWork::Restore { snapshot, onto, reference, target } => {
                Work::Restore(RestoreRequest {
                    snapshot: snapshot.clone(),
                    onto: who(onto),
                    reference: *reference,
                    target: who(target),
                })
            }
        })
    }

    fn step(&mut self, saved: &SavedStep) -> Option<Step> {
        let on = match &saved.on {
            SavedRecipient::Role(role) => Recipient::Role(*role),
            SavedRecipient::Area(area) => Recipient::Area(self.name(area)?),
        };
        Some(Step { op: self.op(&saved.op)?, when: self.optional(&saved.when)?, on, by: saved.by })
    }

    fn op(&mut self, saved: &SavedOp) -> Option<Op> {
        let Definitions { effects, abilities, damage_kinds, events, host_actions, .. } = self.rules;
        Some(match saved {
            SavedOp::Add { attribute, amount } => self.write(Write::Add, attribute, amount)?,
            SavedOp::Set { attribute, amount } => self.write(Write::Set, attribute, amount)?,
            SavedOp::Scale { attribute, amount } => self.write(Write::Scale, attribute, amount)?,
            SavedOp::Damage { amount, kind, labels } => Op::Damage {
                amount: self.formula(amount)?,
                kind: kind
                    .as_ref()
                    .map_or(Some(None), |kind| self.find(damage_kinds, kind).map(Some))?,
                labels: self.labels(labels)?,
                store: None,
            },
            SavedOp::Heal { amount, labels } => Op::Heal {
                amount: self.formula(amount)?,
                labels: self.labels(labels)?,
                store: None,
            },
            SavedOp::Revive { amount } => Op::Revive { amount: self.formula(amount)? },
            SavedOp::Apply { effect, inputs, stacks } => Op::Apply {
                effect: self.find(effects, effect)?,
                inputs: self.arguments(inputs)?,
                stacks: self.formula(stacks)?,
                required: false,
            },
            SavedOp::Remove { effect, from, stacks } => Op::Remove {
                selection: self.selection(effect, *from)?,
                stacks: self.optional(stacks)?,
            },
            SavedOp::Refresh { effect, from } => {
                Op::Refresh { selection: self.selection(effect, *from)? }
            }
            SavedOp::Extend { effect, from, amount } => Op::Extend {
                selection: self.selection(effect, *from)?,
                amount: self.formula(amount)?,
            },
            SavedOp::Dispel { label, count } => {
                Op::Dispel { label: self.name(label)?, count: self.optional(count)? }
            }
            SavedOp::AddTag { tag, count } => {
                Op::AddTag { tag: self.name(tag)?, count: self.formula(count)? }
            }
            SavedOp::RemoveTag { tag, count } => {
                Op::RemoveTag { tag: self.name(tag)?, count: self.formula(count)? }
            }
            SavedOp::Grant { ability } => Op::Grant { ability: self.find(abilities, ability)? },
            SavedOp::Revoke { ability } => Op::Revoke { ability: self.find(abilities, ability)? },
            SavedOp::ReduceCooldown { ability, amount } => Op::ReduceCooldown {
                ability: self.find(abilities, ability)?,
                amount: self.formula(amount)?,
            },
            SavedOp::Interrupt => Op::Interrupt,
            SavedOp::Let { value } => Op::Let { local: LocalSlot(0), value: self.formula(value)? },
            SavedOp::Raise { event } => Op::Raise { event: self.find(events, event)? },
            SavedOp::Cue { cue, inputs } => {
                Op::Cue { cue: self.name(cue)?, inputs: self.arguments(inputs)? }
            }
            SavedOp::Call { action, inputs } => Op::Call {
                action: self.find(host_actions, action)?,
                inputs: self.arguments(inputs)?,
            },
        })
    }

    fn write(&mut self, how: Write, attribute: &str, amount: &SavedFormula) -> Option<Op> {
        Some(Op::Write {
            how,
            attribute: self.find(&self.rules.attributes, attribute)?,
            amount: self.formula(amount)?,
        })
    }

    fn selection(&mut self, effect: &str, from: Option<Role>) -> Option<Selection> {
        Some(Selection { effect: Some(self.find(&self.rules.effects, effect)?), from })
    }

    fn find<I: SavedByName, T>(&mut self, catalog: &Catalog<I, T>, name: &str) -> Option<I> {
        catalog
            .find_saved(name)
            .or_else(|| self.misfits.reject(I::MISFIT, name, MisfitReason::Missing))
    }

    fn name<N: Name>(&mut self, name: &str) -> Option<N> {
        let symbol = Arc::make_mut(&mut self.state.symbols).intern(name);
        let found = symbol.ok().map(|symbol| N::from_bits(symbol.0));
        found.or_else(|| self.misfits.reject(MisfitKind::Name, name, MisfitReason::Invalid))
    }

    fn labels(&mut self, labels: &[String]) -> Option<Labels> {
        labels.iter().map(|label| self.name(label)).collect()
    }

    fn arguments(&mut self, saved: &SavedArguments) -> Option<Arguments> {
        saved
            .iter()
            .map(|(input, formula)| Some((self.name(input)?, self.formula(formula)?)))
            .collect()
    }

    /// The outer `None` is a misfit.
    fn optional(&mut self, saved: &Option<SavedFormula>) -> Option<Option<Formula>> {
        saved.as_ref().map_or(Some(None), |formula| self.formula(formula).map(Some))
    }

    fn formula(&mut self, saved: &SavedFormula) -> Option<Formula> {
        let (text, answers) = match saved {
            SavedFormula::Number(value) => return Some((*value).into()),
            SavedFormula::Formula { text, answers } => (text, answers),
        };
        let (rules, world) = (self.rules, self.state.world);
        let mut compile = |text: &str| {
            compile_stored_formula(
                rules,
                &mut self.state.symbols,
                text,
                &mut Replay { answers, world },
            )
        };
        let formula = compile(text).or_else(|_| compile(&with_present_names(rules, text)));
        formula
            .ok()
            .or_else(|| self.misfits.reject(MisfitKind::Formula, text, MisfitReason::Invalid))
    }
}
