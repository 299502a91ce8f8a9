//! What a host can see of a world, in a form that the engine and the model can both give.

use std::fmt::Debug;

use massforge::{EventKind, Number, Time};

use crate::case::Name;

/// The name of a refusal, or of the reason for a removal or a cancellation.
pub type Reason = &'static str;

/// An entity's index, and how many have had that index.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub index: u32,
    pub serial: u32,
}

impl Debug for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.index, self.serial)
    }
}

/// A call's own result: what the attribute lost or gained, for damage and healing.
pub type Answer = Result<Option<Number>, Reason>;

#[derive(Clone, PartialEq)]
pub struct Seen {
    pub time: Time,
    pub kind: EventKind,
    pub entity: Option<Place>,
    pub other: Option<Place>,
    pub detail: String,
}

impl Debug for Seen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { time, kind, entity, other, detail } = self;
        write!(f, "{time} {kind} {detail} (entity {entity:?}, other {other:?})")
    }
}

/// One answer to a query about an entity.
#[derive(Clone, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Fact {
    Entity { place: Place, alive: bool },
    Attribute { name: Name, base: Number, current: Number },
    Tag { name: Name, count: u32 },
    Instance { effect: Name, stacks: u32, source: Option<Place>, left: Option<Time>, shield: Option<Number>, on: bool, item: Option<u64> },
    Ability { name: Name, granted: bool, cooldown: Time, charges: u32, recharge: Time },
    Group { name: Name, cooldown: Time },
    Cast { ability: Name, left: Time },
    Payload { effect: Name, stacks: u32, source: Option<Place>, target: Option<Place>, left: Time },
    World { time: Time, pending_requests: usize },
}

/// A call's result, its events, and everything that queries say after it.
#[derive(Debug, PartialEq)]
pub struct Observation {
    pub answer: Answer,
    pub events: Vec<Seen>,
    pub facts: Vec<Fact>,
}

/// Why a property does not hold.
pub type Verdict = Result<(), String>;

pub fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Verdict {
    if found == expected {
        return Ok(());
    }
    Err(format!("{what}: found {found:?}, expected {expected:?}"))
}

/// Compares two lists, and shows them around their first difference.
pub fn same_lists<T: PartialEq + Debug>(what: &str, found: &[T], expected: &[T]) -> Verdict {
    if found == expected {
        return Ok(());
    }
    let agreed = found.iter().zip(expected).take_while(|(left, right)| left == right).count();
    let show = |mark: &str, items: &[T]| -> String {
        items.iter().take(5).map(|item| format!("\n  {mark:9}{item:?}")).collect()
    };
    Err(format!(
        "{what} differ:{}{}{}",
        show("both", &found[agreed.saturating_sub(5)..agreed]),
        show("found", &found[agreed..]),
        show("expected", &expected[agreed..]),
    ))
}

/// The formulas that judge one use may warn together, once for each reason.
fn with_judgements_merged(events: &[Seen]) -> Vec<Seen> {
    use EventKind::{Activated, Cancelled, Executed, Refused, Warning};
    let merge = |run: &[Seen]| match run.split_last() {
        Some((last, warnings))
            if [Activated, Executed, Cancelled, Refused].contains(&last.kind) =>
        {
            let mut merged = warnings.to_vec();
            merged.sort_by(|one, other| one.detail.cmp(&other.detail));
            merged.dedup();
            merged.push(last.clone());
            merged
        }
        _ => run.to_vec(),
    };
    events.split_inclusive(|event| event.kind != Warning).flat_map(merge).collect()
}

impl Observation {
    pub fn same_as(&self, expected: &Self) -> Verdict {
        let [found, events] = [self, expected].map(|it| with_judgements_merged(&it.events));
        same_lists("events", &found, &events)?;
        same("answer", self.answer, expected.answer)?;
        same_lists("queries", &self.facts, &expected.facts)
    }
}
