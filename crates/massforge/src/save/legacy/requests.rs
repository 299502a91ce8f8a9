//! The pending requests of world save 1, in which each verb had a shape of its own.

use serde::Deserialize;

use super::entity::{AttributeSnapshot, EntitySnapshot};
use crate::handles::{SourceId, Who};
use crate::number::Number;
use crate::save::codec::{Map, Pairs};
use crate::save::sections::common::SavedEntity;
use crate::save::snapshot::AnySnapshot;
use crate::save::world::requests::{
    ActionRecord, AnswerRecord, FormulaRecord, RequestRecord, RestoreRecord, TermRecord, UseRecord,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct Request {
    ticket: u64,
    work: Work,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Work {
    Action {
        action: Box<Step>,
        target: Option<SavedEntity>,
        source: Option<SavedEntity>,
    },
    Use {
        ability: String,
        caster: Option<SavedEntity>,
        target: Option<SavedEntity>,
        inputs: Arguments,
    },
    Restore {
        snapshot: Box<Snapshot>,
        onto: Option<SavedEntity>,
        reference: Option<SourceId>,
        target: Option<SavedEntity>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "it is boxed")]
enum Snapshot {
    Attributes(AttributeSnapshot),
    Entity(EntitySnapshot),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    op: Op,
    when: Option<Formula>,
    on: Recipient,
    by: Role,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Owner,
    Source,
    Target,
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Recipient {
    Role(Role),
    Area(String),
}

type Arguments = Pairs<String, Formula>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Formula {
    Number(Number),
    Formula { text: String, answers: Vec<Answer> },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Answer {
    Entity { name: String, entity: Option<SavedEntity> },
    Value { name: String, arguments: Vec<String>, value: Number },
}

/// Each variant with its verb, and each field with the path of its term.
macro_rules! ops {
    ($($variant:ident $verb:literal $({ $($field:ident $path:literal: $type:ty),* })?;)*) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case", deny_unknown_fields)]
        enum Op {
            $($variant $({ $($field: $type),* })?,)*
        }

        impl Operand for Op {
            fn add_to(self, terms: &mut Terms, path: &str) {
                match self {
                    $(Self::$variant $({ $($field),* })? => {
                        $verb.to_owned().add_to(terms, path);
                        $($($field.add_to(terms, &format!("{path}.{}", $path));)*)?
                    })*
                }
            }
        }
    };
}

ops! {
    Add "add" { attribute "attribute": String, amount "amount": Formula };
    Set "set" { attribute "attribute": String, amount "amount": Formula };
    Scale "scale" { attribute "attribute": String, amount "amount": Formula };
    Damage "damage" { amount "amount": Formula, kind "kind": Option<String>, labels "labels": Vec<String> };
    Heal "heal" { amount "amount": Formula, labels "labels": Vec<String> };
    Revive "revive" { amount "amount": Formula };
    Apply "apply" { effect "effect": String, inputs "inputs": Arguments, stacks "stacks": Formula };
    Remove "remove" {
        effect "selection.effect": String, from "selection.from": Option<Role>, stacks "stacks": Option<Formula>
    };
    Refresh "refresh" { effect "selection.effect": String, from "selection.from": Option<Role> };
    Extend "extend" {
        effect "selection.effect": String, from "selection.from": Option<Role>, amount "amount": Formula
    };
    Dispel "dispel" { label "label": String, count "count": Option<Formula> };
    AddTag "add_tag" { tag "tag": String, count "count": Formula };
    RemoveTag "remove_tag" { tag "tag": String, count "count": Formula };
    Grant "grant" { ability "ability": String };
    Revoke "revoke" { ability "ability": String };
    ReduceCooldown "reduce_cooldown" { ability "ability": String, amount "amount": Formula };
    Interrupt "interrupt";
    Let "let" { value "value": Formula };
    Raise "raise" { event "event": String };
    Cue "cue" { cue "cue": String, inputs "inputs": Arguments };
    Call "call" { action "action": String, inputs "inputs": Arguments };
}

type Terms = Map<String, TermRecord>;

trait Operand {
    fn add_to(self, terms: &mut Terms, path: &str);
}

impl Operand for String {
    fn add_to(self, terms: &mut Terms, path: &str) {
        terms.push((path.to_owned(), TermRecord { name: Some(self), ..TermRecord::default() }));
    }
}

impl Operand for u32 {
    fn add_to(self, terms: &mut Terms, path: &str) {
        terms.push((path.to_owned(), TermRecord { count: Some(self), ..TermRecord::default() }));
    }
}

impl Operand for Formula {
    fn add_to(self, terms: &mut Terms, path: &str) {
        terms.push((
            path.to_owned(),
            TermRecord { value: Some(self.into()), ..TermRecord::default() },
        ));
    }
}

impl Operand for Role {
    fn add_to(self, terms: &mut Terms, path: &str) {
        ["owner", "source", "target", "other"][self as usize].to_owned().add_to(terms, path);
    }
}

impl<T: Operand> Operand for Option<T> {
    fn add_to(self, terms: &mut Terms, path: &str) {
        self.into_iter().for_each(|operand| operand.add_to(terms, path));
    }
}

impl<T: Operand> Operand for Vec<T> {
    fn add_to(self, terms: &mut Terms, path: &str) {
        (self.len() as u32).add_to(terms, path);
        (0..).zip(self).for_each(|(at, item)| item.add_to(terms, &format!("{path}.{at}")));
    }
}

impl Operand for (String, Formula) {
    fn add_to(self, terms: &mut Terms, path: &str) {
        self.0.add_to(terms, path);
        self.1.add_to(terms, &format!("{path}.value"));
    }
}

impl Operand for Arguments {
    fn add_to(self, terms: &mut Terms, path: &str) {
        self.0.add_to(terms, path);
    }
}

impl Step {
    fn terms(self) -> Terms {
        let (Self { op, when, on, by }, mut all) = (self, Terms::default());
        let terms = &mut all;
        matches!(op, Op::Let { .. }).then_some(0).add_to(terms, "action.local");
        op.add_to(terms, "action");
        when.add_to(terms, "action.when");
        by.add_to(terms, "action.by");
        match on {
            Recipient::Role(role) => {
                "role".to_owned().add_to(terms, "action.on");
                role.add_to(terms, "action.on.role");
            }
            Recipient::Area(area) => {
                "area".to_owned().add_to(terms, "action.on");
                area.add_to(terms, "action.on.area");
            }
        }
        all
    }
}

fn who(saved: Option<SavedEntity>) -> Who {
    saved.map_or(Who::NOBODY, SavedEntity::who)
}

impl From<Formula> for FormulaRecord {
    fn from(old: Formula) -> Self {
        let answer = |answer| match answer {
            Answer::Entity { name, entity } => {
                AnswerRecord { name, entity: who(entity), ..Default::default() }
            }
            Answer::Value { name, arguments, value } => {
                AnswerRecord { name, arguments, value: Some(value), entity: Who::NOBODY }
            }
        };
        match old {
            Formula::Number(number) => Self { number, ..Self::default() },
            Formula::Formula { text, answers } => {
                let answers = answers.into_iter().map(answer).collect();
                Self { formula: Some(text), answers, ..Self::default() }
            }
        }
    }
}

impl From<Request> for RequestRecord {
    fn from(Request { ticket, work }: Request) -> Self {
        let mut record = Self { ticket, ..Self::default() };
        match work {
            Work::Action { action, target, source } => {
                record.subject = who(target);
                record.action =
                    Some(ActionRecord { source: who(source), terms: action.terms(), place: None });
            }
            Work::Use { ability, caster, target, inputs } => {
                let inputs =
                    inputs.0.into_iter().map(|(name, value)| (name, value.into())).collect();
                record.subject = who(caster);
                record.ability =
                    Some(UseRecord { name: ability, target: who(target), inputs, place: None });
            }
            Work::Restore { snapshot, onto, reference, target } => {
                let snapshot = match *snapshot {
                    Snapshot::Attributes(old) => {
                        AnySnapshot { attributes: Some(old.into()), entity: None }
                    }
                    Snapshot::Entity(old) => {
                        AnySnapshot { attributes: None, entity: Some(old.into()) }
                    }
                };
                record.subject = who(onto);
                record.restore = Some(RestoreRecord { snapshot, reference, target: who(target) });
            }
        }
        record
    }
}
