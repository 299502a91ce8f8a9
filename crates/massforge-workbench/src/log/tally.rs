//! Many events added up into a few lines.

use indexmap::IndexMap;
use massforge::{
    AbilityId, AttributeId, Detail, EffectId, Event, EventKind, Number, Origin, Refusal, Time,
    Warning,
};
use rustc_hash::FxBuildHasher;

use super::phrase::{aside, credit, origin, sentence};
use crate::runner::{GroupId, Scene};
use crate::text::{counted, grouped};

/// How many stretches are summed before their length doubles, which keeps a long step to a few pages.
const STRETCHES_PER_LENGTH: u32 = 4;

/// Clauses share a line up to about this many characters.
const LINE_WIDTH: usize = 100;

/// The effect or ability behind an event, or failing that the second party.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cause {
    origin: Option<Origin>,
    other: Option<GroupId>,
}

/// What the events that are added together have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    Hits(Cause),
    Heals(Cause),
    Changes(AttributeId),
    Crossings(AttributeId),
    Deaths,
    Gains(EffectId),
    Losses(EffectId),
    Uses(AbilityId),
    Launches(EffectId),
    Refusals(Refusal),
    Warnings(Warning),
    Other(EventKind),
}

struct Total {
    /// If it stays alone, it is told as any other event is.
    first: Event,
    count: u64,
    amount: Number,
    absorbed: Number,
}

/// The events of one stretch of game time.
#[derive(Default)]
pub struct Tally {
    totals: IndexMap<(Option<GroupId>, Topic), Total, FxBuildHasher>,
    /// The time of the latest event.
    pub latest: Time,
    ends: Time,
    stretches: u32,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.totals.is_empty()
    }

    /// Whether an event at this time falls after the stretch.
    pub fn is_over(&self, time: Time) -> bool {
        !self.totals.is_empty() && time > self.ends
    }

    pub fn add(&mut self, event: &Event, group: Option<GroupId>, other: Option<GroupId>) {
        self.latest = event.time();
        if self.totals.is_empty() {
            let doublings = (self.stretches / STRETCHES_PER_LENGTH).min(32);
            let length = Time::FLICKS_PER_SECOND << doublings;
            let into = self.latest.flicks() % length;
            self.ends = self.latest + Time::from_flicks((length - into) % length);
            self.stretches += 1;
        }
        let (topic, amount, absorbed) = topic(event, other);
        let total = self.totals.entry((group, topic)).or_insert_with(|| Total {
            first: event.clone(),
            count: 0,
            amount: Number::ZERO,
            absorbed: Number::ZERO,
        });
        total.count += 1;
        total.amount += amount;
        total.absorbed += absorbed;
    }

    /// Ends the stretch, and words it in a line or a few for each group.
    pub fn take(&mut self, scene: Scene<'_>) -> Vec<(Option<GroupId>, String)> {
        self.totals.retain(|(_, topic), total| {
            !matches!(topic, Topic::Changes(_)) || total.amount != Number::ZERO
        });
        self.totals.sort_by_key(|&(group, _), _| group);
        let mut lines: Vec<(_, String)> = Vec::new();
        for ((group, topic), total) in self.totals.drain(..) {
            let is_alone =
                total.count == 1 && group.is_none_or(|it| scene.directory.group(it).size == 1);
            let clause =
                if is_alone { sentence(scene, &total.first) } else { topic.clause(scene, &total) };
            match lines.last_mut() {
                Some((last, line)) if *last == group && line.len() + clause.len() <= LINE_WIDTH => {
                    line.extend(["; ", &clause]);
                }
                _ => lines.push((group, clause)),
            }
        }
        lines
    }
}

/// The event's topic, its amount, and what shields took.
fn topic(event: &Event, other: Option<GroupId>) -> (Topic, Number, Number) {
    let origin = event.origin();
    let cause = Cause { origin, other: other.filter(|_| origin.is_none()) };
    let topic = match *event.detail() {
        Detail::Damaged { amount, absorbed, .. } => return (Topic::Hits(cause), amount, absorbed),
        Detail::Healed { amount, .. } => return (Topic::Heals(cause), amount, Number::ZERO),
        Detail::AttributeChanged { attribute, before, after, .. } => {
            return (Topic::Changes(attribute), after - before, Number::ZERO);
        }
        Detail::Crossed { attribute, .. } => Topic::Crossings(attribute),
        Detail::Died { .. } => Topic::Deaths,
        Detail::Applied { effect, .. } | Detail::Reapplied { effect, .. } => Topic::Gains(effect),
        Detail::Expired { effect, .. } | Detail::Removed { effect, .. } => Topic::Losses(effect),
        Detail::Executed { ability, .. } => Topic::Uses(ability),
        Detail::Launched { effect, .. } => Topic::Launches(effect),
        Detail::Refused { reason, .. } => Topic::Refusals(reason),
        Detail::Warning { warning, .. } => Topic::Warnings(warning),
        _ => Topic::Other(event.kind()),
    };
    (topic, Number::ZERO, Number::ZERO)
}

impl Topic {
    fn clause(self, scene: Scene<'_>, total: &Total) -> String {
        let rules = scene.world.rules();
        let from = |Cause { origin: cause, other }| {
            let other = other.map(|group| scene.directory.group(group).name.as_str());
            credit("from", other, origin(scene.world, cause))
        };
        let (amount, times) = (grouped(total.amount), grouped(total.count));
        let count = |noun| counted(total.count, noun);
        match self {
            Self::Hits(cause) => {
                let absorbed = aside(total.absorbed, "absorbed");
                format!("{} for {amount}{}{absorbed}", count("hit"), from(cause))
            }
            Self::Heals(cause) => format!("{} for {amount}{}", count("heal"), from(cause)),
            Self::Changes(attribute) => {
                let sign = if total.amount < Number::ZERO { "" } else { "+" };
                format!("{} {sign}{amount}", rules.name(attribute))
            }
            Self::Crossings(attribute) => {
                format!("{} of {}", count("threshold crossing"), rules.name(attribute))
            }
            Self::Deaths => count("death"),
            Self::Gains(effect) => format!("{} gained ×{times}", rules.name(effect)),
            Self::Losses(effect) => format!("{} lost ×{times}", rules.name(effect)),
            Self::Uses(ability) => format!("{} of {}", count("use"), rules.name(ability)),
            Self::Launches(effect) => format!("{} launched ×{times}", rules.name(effect)),
            Self::Refusals(reason) => format!("{} ({reason})", count("refusal")),
            Self::Warnings(warning) => format!("{} ({warning})", count("warning")),
            Self::Other(kind) => format!("{} ×{times}", kind.name().replace('_', " ")),
        }
    }
}
