//! How far each regeneration rule has got towards its next gain. The rates follow from the rest.

use serde::{Deserialize, Serialize};

use super::context::{Capture, Install, NameReader};
use super::mix::Mix;
use crate::ids::AttributeId;
use crate::rules::{FlowFields, RegenDef};
use crate::save::codec::{Field, Map, Name, Names, Undecodable, Unpacker};
use crate::save::error::{Flaw, ensure};
use crate::scalar_serde::integer;
use crate::state::Flow;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::save) enum FlowRecord {
    Interval {
        length: Time,
        elapsed: Time,
    },
    /// The part of a millionth that has been earned, out of a second's flicks.
    Continuous {
        #[serde(with = "integer")]
        remainder: i64,
    },
}

pub(super) type Flows = Map<Name, FlowRecord>;

impl Default for FlowRecord {
    fn default() -> Self {
        Self::Continuous { remainder: 0 }
    }
}

/// Packed, it is the interval, or zero for none, and then the carry.
impl Field for FlowRecord {
    type Text = Self;

    fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    #[inline]
    fn pack(&self, out: &mut Vec<u8>) {
        match *self {
            // No valid interval is zero, and an invalid one must stay so.
            Self::Interval { length: Time::ZERO, elapsed } => (-1_i64, elapsed).pack(out),
            Self::Interval { length, elapsed } => (length, elapsed).pack(out),
            Self::Continuous { remainder } => (Time::ZERO, remainder).pack(out),
        }
    }

    #[inline]
    fn unpack(&mut self, from: &mut Unpacker) -> Result<(), Undecodable> {
        let (length, carry): (Time, i64) = Field::unpacked(from)?;
        *self = Self::new((length != Time::ZERO).then_some(length), carry);
        Ok(())
    }

    fn to_text(&self, _: &Names) -> Self {
        *self
    }

    fn from_text(text: Self, _: &mut Names) -> Self {
        text
    }
}

impl FlowRecord {
    fn new(interval: Option<Time>, carry: i64) -> Self {
        match interval {
            Some(length) => Self::Interval { length, elapsed: Time::from_flicks(carry) },
            None => Self::Continuous { remainder: carry },
        }
    }

    fn interval(self) -> Option<Time> {
        match self {
            Self::Interval { length, .. } => Some(length),
            Self::Continuous { .. } => None,
        }
    }

    /// An interval that has become shorter than its elapsed part ends at the next flick.
    fn carry_for(self, rule: &RegenDef) -> i64 {
        match (self, rule.interval) {
            (Self::Interval { elapsed, .. }, Some(length)) => {
                elapsed.flicks().min(length.flicks() - 1)
            }
            (Self::Continuous { remainder }, None) => remainder,
            _ => 0,
        }
    }

    pub(super) fn validate(self) -> Result<(), Flaw> {
        match self {
            Self::Interval { length, elapsed } => {
                ensure(length >= Time::SHORTEST, "an interval must be at least 1ms")?;
                ensure(
                    (Time::ZERO..length).contains(&elapsed),
                    "`elapsed` must lie within the interval",
                )
            }
            Self::Continuous { remainder } => ensure(
                remainder.unsigned_abs() < Time::FLICKS_PER_SECOND.unsigned_abs(),
                "`remainder` must be less than a second's flicks",
            ),
        }
    }
}

#[inline]
pub(super) fn capture(flows: &mut Flows, from: &mut Capture) {
    let (view, row, as_stored) = (from.view, from.row, from.as_stored);
    let records = view.flows(row).map(|(rule, flow)| {
        let Flow { rate: _, carry } =
            if as_stored { flow } else { view.regenerated(row, rule, flow).1 };
        (rule.attribute, FlowRecord::new(rule.interval, carry))
    });
    from.by_definition(flows, &view.rules.attributes, records);
}

fn find(flows: &Flows, names: &NameReader, attribute: AttributeId) -> Option<FlowRecord> {
    flows.iter().find(|(name, _)| names.find(*name) == Some(attribute)).map(|&(_, flow)| flow)
}

/// Whether they are of the same attributes, at the same intervals.
pub(in crate::save) fn is_alike(flows: &Flows, names: &NameReader, rules: &[RegenDef]) -> bool {
    let interval = |rule: &RegenDef| find(flows, names, rule.attribute).map(FlowRecord::interval);
    rules.len() == flows.len() && rules.iter().all(|rule| interval(rule) == Some(rule.interval))
}

/// Starts the template's rules from `anchor`, each with its saved carry if it has one.
#[inline]
pub(super) fn install(flows: &Flows, anchor: Time, into: &mut Install) {
    let (rules, row) = (into.run.rules, into.row);
    into.run.start_regeneration(row, anchor);
    for (place, rule) in
        rules.templates[into.run.state.entities[row].template()].regen.iter().enumerate()
    {
        let carry = find(flows, into.names, rule.attribute).map_or(0, |flow| flow.carry_for(rule));
        into.run.state.entities.set(row, FlowFields::of(place, &rule.amount).carry, carry);
    }
}

/// Adds a flow as of now to its entity's hash.
#[inline]
pub(super) fn hash(mix: Mix, Flow { rate: _, carry }: Flow) -> Mix {
    mix.word(carry as u64)
}
