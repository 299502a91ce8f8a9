//! Many events added up into a few lines.

use indexmap::IndexMap;
use massforge::{Detail, Event, EventKind, Number, Origin, Refusal, Time};
use rustc_hash::FxBuildHasher;

use super::phrase::{aside, credit, origin};
use super::text::{counted, grouped};
use crate::runner::{GroupId, Scene};

/// How many stretches are summed before their length doubles, which keeps a long step to a few pages.
const STRETCHES_PER_LENGTH: u32 = 4;

/// Events that are alike enough to share a line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Heading {
    pub group: Option<GroupId>,
    pub kind: EventKind,
    other: Option<GroupId>,
    origin: Option<Origin>,
    refusal: Option<Refusal>,
}

#[derive(Default)]
pub struct Total {
    count: u64,
    amount: Number,
    absorbed: Number,
}

/// The events of one stretch of game time.
#[derive(Default)]
pub struct Tally {
    totals: IndexMap<Heading, Total, FxBuildHasher>,
    /// The time of the latest event.
    pub latest: Time,
    ends: Time,
    stretches: u32,
}

impl Tally {
    /// Whether an event at this time falls after the stretch.
    pub fn is_over(&self, time: Time) -> bool {
        !self.totals.is_empty() && time > self.ends
    }

    pub fn add(&mut self, event: &Event, group: Option<GroupId>, other: Option<GroupId>) {
        self.latest = event.time();
        if self.totals.is_empty() {
            let length = Time::FLICKS_PER_SECOND << (self.stretches / STRETCHES_PER_LENGTH).min(32);
            let into = self.latest.flicks() % length;
            self.ends = self.latest + Time::from_flicks((length - into) % length);
            self.stretches += 1;
        }
        let (refusal, amount, absorbed) = match *event.detail() {
            Detail::Damaged { amount, absorbed, .. } => (None, amount, absorbed),
            Detail::Healed { amount, .. } => (None, amount, Number::ZERO),
            Detail::Refused { reason, .. } => (Some(reason), Number::ZERO, Number::ZERO),
            _ => Default::default(),
        };
        let heading = Heading { group, kind: event.kind(), other, origin: event.origin(), refusal };
        let total = self.totals.entry(heading).or_default();
        total.count += 1;
        total.amount += amount;
        total.absorbed += absorbed;
    }

    /// Ends the stretch.
    pub fn take(&mut self) -> impl Iterator<Item = (Heading, Total)> + use<> {
        std::mem::take(&mut self.totals).into_iter()
    }
}

impl Heading {
    pub fn sentence(&self, scene: Scene<'_>, total: &Total) -> String {
        let other = self.other.map(|group| scene.directory.group(group).name.as_str());
        let origin = origin(scene.world, self.origin);
        let (from, what) = (credit("from", other, origin), origin.unwrap_or("an action"));
        let (amount, count) = (grouped(total.amount), |noun| counted(total.count, noun));
        let times = grouped(total.count);
        match self.kind {
            EventKind::Damaged => {
                format!("{} for {amount}{from}{}", count("hit"), aside(total.absorbed, "absorbed"))
            }
            EventKind::Healed => format!("{} for {amount}{from}", count("heal")),
            EventKind::Died => format!("{}{}", count("death"), credit("to", other, origin)),
            EventKind::Applied => format!("{times} × gains {what}{}", credit("from", other, None)),
            EventKind::Reapplied => format!("{times} × has {what} renewed"),
            EventKind::Expired | EventKind::Removed => {
                format!("{times} × loses {what} ({})", self.kind)
            }
            EventKind::Executed => {
                format!("{} of {what}{}", count("use"), credit("on", other, None))
            }
            EventKind::Refused => {
                format!("{times} × is refused {what} ({})", self.refusal.map_or("", Refusal::name))
            }
            kind => format!("{times} × {kind}{}", credit("from", None, origin)),
        }
    }
}
