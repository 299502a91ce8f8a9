//! From a pending request to its saved form.

use super::{
    Answer, SavedArguments, SavedFormula, SavedOp, SavedRecipient, SavedRequest, SavedStep,
    SavedWork,
};
use crate::formula::{Binding, Body, Formula};
use crate::ids::Symbol;
use crate::rules::{Arguments, Labels, Op, Recipient, Selection, Step, Write};
use crate::saved::SavedEntity;
use crate::state::{Queue, RestoreRequest, Work};
use crate::view::View;

/// Queue by queue, each in its order.
pub(in crate::save) fn saved_requests(view: View<'_>) -> impl Iterator<Item = SavedRequest> {
    let pending = Queue::ALL.into_iter().flat_map(move |queue| view.state.requests.queue(queue));
    pending.map(move |request| SavedRequest {
        ticket: request.ticket.0,
        work: Writer(view).work(&request.work),
    })
}

#[derive(Clone, Copy)]
struct Writer<'a>(View<'a>);

impl Writer<'_> {
    fn work(self, work: &Work) -> SavedWork {
        let saved = SavedEntity::of;
        match work {
            Work::Action(step, call) => SavedWork::Action {
                action: self.step(step).into(),
                target: saved(call.target),
                source: saved(call.source),
            },
            Work::Use(request) => SavedWork::Use {
                ability: self.0.rules.abilities.name(request.ability).to_owned(),
                caster: saved(request.caster),
                target: saved(request.target),
                inputs: self.arguments(&request.inputs),
            },
            &Work::Restore(RestoreRequest { ref snapshot, onto, reference, target }) => {
                SavedWork::Restore {
                    snapshot: snapshot.clone(),
                    onto: saved(onto),
                    reference,
                    target: saved(target),
                }
            }
        }
    }

    fn step(self, step: &Step) -> SavedStep {
        let on = match step.on {
            Recipient::Role(role) => SavedRecipient::Role(role),
            Recipient::Area(area) => SavedRecipient::Area(self.name(area.0)),
        };
        SavedStep { op: self.op(&step.op), when: self.optional(&step.when), on, by: step.by }
    }

    /// A lone action has no list, so it has no local to store in and is never required.
    fn op(self, op: &Op) -> SavedOp {
        let rules = self.0.rules;
        let f = |formula| self.formula(formula);
        let effect = |selection: &Selection| {
            selection.effect.map_or("", |id| rules.effects.name(id)).to_owned()
        };
        let ability = |id: &_| rules.abilities.name(*id).to_owned();
        match op {
            Op::Write { how, attribute, amount } => {
                let (attribute, amount) = (rules.attributes.name(*attribute).to_owned(), f(amount));
                match how {
                    Write::Add => SavedOp::Add { attribute, amount },
                    Write::Set => SavedOp::Set { attribute, amount },
                    Write::Scale => SavedOp::Scale { attribute, amount },
                }
            }
            Op::Damage { amount, kind, labels, .. } => {
                let kind = kind.map(|kind| rules.damage_kinds.name(kind).to_owned());
                SavedOp::Damage { amount: f(amount), kind, labels: self.labels(labels) }
            }
            Op::Heal { amount, labels, .. } => {
                SavedOp::Heal { amount: f(amount), labels: self.labels(labels) }
            }
            Op::Revive { amount } => SavedOp::Revive { amount: f(amount) },
            Op::Apply { effect, inputs, stacks, .. } => SavedOp::Apply {
                effect: rules.effects.name(*effect).to_owned(),
                inputs: self.arguments(inputs),
                stacks: f(stacks),
            },
            Op::Remove { selection, stacks } => SavedOp::Remove {
                effect: effect(selection),
                from: selection.from,
                stacks: self.optional(stacks),
            },
            Op::Refresh { selection } => {
                SavedOp::Refresh { effect: effect(selection), from: selection.from }
            }
            Op::Extend { selection, amount } => SavedOp::Extend {
                effect: effect(selection),
                from: selection.from,
                amount: f(amount),
            },
            Op::Dispel { label, count } => {
                SavedOp::Dispel { label: self.name(label.0), count: self.optional(count) }
            }
            Op::AddTag { tag, count } => SavedOp::AddTag { tag: self.name(tag.0), count: f(count) },
            Op::RemoveTag { tag, count } => {
                SavedOp::RemoveTag { tag: self.name(tag.0), count: f(count) }
            }
            Op::Grant { ability: id } => SavedOp::Grant { ability: ability(id) },
            Op::Revoke { ability: id } => SavedOp::Revoke { ability: ability(id) },
            Op::ReduceCooldown { ability: id, amount } => {
                SavedOp::ReduceCooldown { ability: ability(id), amount: f(amount) }
            }
            Op::Interrupt => SavedOp::Interrupt,
            Op::Let { value, .. } => SavedOp::Let { value: f(value) },
            Op::Raise { event } => SavedOp::Raise { event: rules.events.name(*event).to_owned() },
            Op::Cue { cue, inputs } => {
                SavedOp::Cue { cue: self.name(cue.0), inputs: self.arguments(inputs) }
            }
            Op::Call { action, inputs } => SavedOp::Call {
                action: rules.host_actions.name(*action).to_owned(),
                inputs: self.arguments(inputs),
            },
        }
    }

    fn name(self, symbol: Symbol) -> String {
        self.0.state.symbols.name(symbol).to_owned()
    }

    fn labels(self, labels: &Labels) -> Vec<String> {
        labels.iter().map(|label| self.name(label.0)).collect()
    }

    fn arguments(self, arguments: &Arguments) -> SavedArguments {
        arguments
            .iter()
            .map(|(input, formula)| (self.name(input.0), self.formula(formula)))
            .collect()
    }

    fn optional(self, formula: &Option<Formula>) -> Option<SavedFormula> {
        formula.as_ref().map(|formula| self.formula(formula))
    }

    fn formula(self, formula: &Formula) -> SavedFormula {
        let program = match &formula.0 {
            Body::Constant(value) => return SavedFormula::Number(*value),
            Body::Program(program) => program,
        };
        let answers = program.bindings.iter().map(|binding| match binding {
            Binding::Entity { name, entity } => Answer::Entity {
                name: name.to_string(),
                entity: SavedEntity::of(self.0.who(*entity)),
            },
            Binding::Value { name, arguments, value } => Answer::Value {
                name: name.to_string(),
                arguments: arguments.iter().map(ToString::to_string).collect(),
                value: *value,
            },
        });
        SavedFormula::Formula { text: program.text.to_string(), answers: answers.collect() }
    }
}
