//! Turns a compiled action back into its spec, so that a save can hold it by name.

use super::formula::ROLES;
use crate::formula::{Body, Formula, Role};
use crate::rules::{Arguments, Definitions, Labels, Op, Recipient, Selection, Step, Write};
use crate::spec::{ActionSpec, Value};
use crate::symbols::Symbols;

/// A compiled local has no name, and an action by itself never reads one.
const LOCAL: &str = "result";

fn value(formula: &Formula) -> Value {
    match &formula.0 {
        Body::Constant(number) => (*number).into(),
        Body::Program(program) => (*program.text).into(),
    }
}

fn role_name(role: Role) -> &'static str {
    ROLES.iter().find(|known| known.1 == role).map_or("", |known| known.0)
}

impl Step {
    /// The spec that compiles to this step, given a scope with the answers in its formulas' bindings.
    pub(crate) fn to_spec(&self, rules: &Definitions, symbols: &Symbols) -> ActionSpec {
        let on = match self.on {
            Recipient::Role(Role::Target) => None,
            Recipient::Role(role) => Some(role_name(role).to_owned()),
            Recipient::Area(area) => Some(format!("area:{}", symbols.name(area.0))),
        };
        let by = (self.by != Role::Source).then(|| role_name(self.by).to_owned());
        ActionSpec {
            when: self.when.as_ref().map(value),
            on,
            by,
            ..self.op.to_spec(rules, symbols)
        }
    }
}

impl Op {
    fn to_spec(&self, rules: &Definitions, symbols: &Symbols) -> ActionSpec {
        let spec = ActionSpec::new;
        let passing = |inputs: &Arguments| {
            spec().inputs(
                inputs.iter().map(|(input, formula)| (symbols.name(input.0), value(formula))),
            )
        };
        let hit = |labels: &Labels, stores: bool| ActionSpec {
            r#as: stores.then(|| LOCAL.to_owned()),
            ..spec().labels(labels.iter().map(|label| symbols.name(label.0)))
        };
        let selecting = |selection: &Selection, verb: fn(ActionSpec, String) -> ActionSpec| {
            let name = selection.effect.map_or("self", |effect| rules.effects.name(effect));
            let from = selection.from.map(|role| role_name(role).to_owned());
            verb(ActionSpec { from, ..spec() }, name.to_owned())
        };
        match self {
            Self::Write { how, attribute, amount } => {
                let (spec, name) =
                    (spec().amount(value(amount)), rules.attributes.name(*attribute));
                match how {
                    Write::Add => spec.add(name),
                    Write::Set => spec.set(name),
                    Write::Scale => spec.scale(name),
                }
            }
            Self::Damage { amount, kind, labels, store } => ActionSpec {
                kind: kind.map(|kind| rules.damage_kinds.name(kind).to_owned()),
                ..hit(labels, store.is_some()).damage(value(amount))
            },
            Self::Heal { amount, labels, store } => {
                hit(labels, store.is_some()).heal(value(amount))
            }
            Self::Revive { amount } => spec().revive(value(amount)),
            Self::Apply { effect, inputs, stacks, required } => passing(inputs)
                .apply(rules.effects.name(*effect))
                .stacks(value(stacks))
                .required(*required),
            Self::Remove { selection, stacks } => ActionSpec {
                stacks: stacks.as_ref().map(value),
                ..selecting(selection, ActionSpec::remove)
            },
            Self::Refresh { selection } => selecting(selection, ActionSpec::refresh),
            Self::Extend { selection, amount } => {
                selecting(selection, ActionSpec::extend).amount(value(amount))
            }
            Self::Dispel { label, count } => ActionSpec {
                count: count.as_ref().map(value),
                ..spec().dispel(symbols.name(label.0))
            },
            Self::AddTag { tag, count } => spec().add_tag(symbols.name(tag.0)).count(value(count)),
            Self::RemoveTag { tag, count } => {
                spec().remove_tag(symbols.name(tag.0)).count(value(count))
            }
            Self::Grant { ability } => spec().grant(rules.abilities.name(*ability)),
            Self::Revoke { ability } => spec().revoke(rules.abilities.name(*ability)),
            Self::ReduceCooldown { ability, amount } => {
                spec().reduce_cooldown(rules.abilities.name(*ability)).amount(value(amount))
            }
            Self::Interrupt => spec().interrupt(true),
            Self::Let { value: formula, .. } => spec().r#let(LOCAL).value(value(formula)),
            Self::Raise { event } => spec().raise(rules.events.name(*event)),
            Self::Cue { cue, inputs } => passing(inputs).cue(symbols.name(cue.0)),
            Self::Call { action, inputs } => passing(inputs).call(rules.host_actions.name(*action)),
        }
    }
}
