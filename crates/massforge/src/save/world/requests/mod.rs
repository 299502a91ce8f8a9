//! Pending requests, by name. The fields and variants here, and their order, are frozen.
//!
//! They have shapes of their own and not a spec's, since a spec's keys may grow, and compiling one
//! rejects oddities that a queue accepts.

mod read;
mod write;

use serde::{Deserialize, Serialize};

pub(in crate::save) use self::write::saved_requests;
use crate::formula::Role;
use crate::handles::SourceId;
use crate::number::Number;
use crate::saved::SavedEntity;
use crate::saved::shapes::Pairs;
use crate::saved::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct SavedRequest {
    pub(super) ticket: u64,
    pub(in crate::save) work: SavedWork,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::save) enum SavedWork {
    Action {
        action: Box<SavedStep>,
        target: Option<SavedEntity>,
        source: Option<SavedEntity>,
    },
    Use {
        ability: String,
        caster: Option<SavedEntity>,
        target: Option<SavedEntity>,
        inputs: SavedArguments,
    },
    Restore {
        snapshot: Snapshot,
        onto: Option<SavedEntity>,
        reference: Option<SourceId>,
        target: Option<SavedEntity>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::save) struct SavedStep {
    op: SavedOp,
    when: Option<SavedFormula>,
    on: SavedRecipient,
    by: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedRecipient {
    Role(Role),
    Area(String),
}

type SavedArguments = Pairs<String, SavedFormula>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedOp {
    Add { attribute: String, amount: SavedFormula },
    Set { attribute: String, amount: SavedFormula },
    Scale { attribute: String, amount: SavedFormula },
    Damage { amount: SavedFormula, kind: Option<String>, labels: Vec<String> },
    Heal { amount: SavedFormula, labels: Vec<String> },
    Revive { amount: SavedFormula },
    Apply { effect: String, inputs: SavedArguments, stacks: SavedFormula },
    Remove { effect: String, from: Option<Role>, stacks: Option<SavedFormula> },
    Refresh { effect: String, from: Option<Role> },
    Extend { effect: String, from: Option<Role>, amount: SavedFormula },
    Dispel { label: String, count: Option<SavedFormula> },
    AddTag { tag: String, count: SavedFormula },
    RemoveTag { tag: String, count: SavedFormula },
    Grant { ability: String },
    Revoke { ability: String },
    ReduceCooldown { ability: String, amount: SavedFormula },
    Interrupt,
    Let { value: SavedFormula },
    Raise { event: String },
    Cue { cue: String, inputs: SavedArguments },
    Call { action: String, inputs: SavedArguments },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::save) enum SavedFormula {
    Number(Number),
    /// With what the host's scope answered, in the order that it was asked.
    Formula {
        text: String,
        answers: Vec<Answer>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::save) enum Answer {
    Entity { name: String, entity: Option<SavedEntity> },
    Value { name: String, arguments: Vec<String>, value: Number },
}
