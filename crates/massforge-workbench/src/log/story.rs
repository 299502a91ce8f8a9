//! Turns events into the lines of a combat log: some are told, some merged and some summed.

use anstyle::Style;
use massforge::{
    AttributeId, CastPhase, Detail, Entity, Event, EventKind, EventKinds, Number, Origin,
    RemovalReason, Time,
};
use rustc_hash::FxHashSet;

use super::phrase;
use super::tally::Tally;
use crate::runner::{Member, Scene};
use crate::text::grouped;

/// The members of a larger group are summed, not shown one by one.
const LARGEST_PARTY: usize = 8;

pub struct Line {
    pub time: Time,
    pub who: String,
    pub style: Style,
    pub what: String,
}

impl Line {
    pub fn of(scene: Scene<'_>, event: &Event) -> Self {
        let who = event.entity().map(|entity| scene.directory.name(entity)).unwrap_or_default();
        let (style, what) = (phrase::style(event.kind()), phrase::sentence(scene, event));
        Self { time: event.time(), who, style, what }
    }
}

/// The events of one step of a scenario.
#[derive(Default)]
pub struct Story {
    /// Those that are ready to print.
    pub lines: Vec<Line>,
    /// Whether individuals are summed too.
    pub is_brief: bool,
    tally: Tally,
    /// One entity's changes, held back because the next event may be the one that explains them.
    held: Vec<Event>,
    /// The attributes whose changes have been told at this instant. Further ones are summed.
    told: FxHashSet<(Option<Entity>, AttributeId)>,
    instant: Time,
}

pub fn is_in_crowd(scene: Scene<'_>, member: Option<Member>) -> bool {
    member.is_some_and(|member| scene.directory.group(member.group).size > LARGEST_PARTY)
}

/// The attribute, how far it moved, and its new value.
fn change(event: &Event) -> Option<(AttributeId, Number, Number)> {
    let Detail::AttributeChanged { attribute, before, after, .. } = *event.detail() else {
        return None;
    };
    Some((attribute, (after - before).abs(), after))
}

impl Story {
    pub fn kinds() -> EventKinds {
        use EventKind::{ChannelPulse, Completed, Delivered, Pulse, RequestDone, TagChanged};
        EventKinds::ALL
            .without(Pulse | ChannelPulse | Delivered | Completed | RequestDone | TagChanged)
    }

    pub fn hear(&mut self, scene: Scene<'_>, event: &Event) {
        // The steps tell of everybody else's coming and going.
        if matches!(event.kind(), EventKind::Spawned | EventKind::Despawned)
            && !event.entity().is_some_and(|it| scene.directory.is_summon(it))
        {
            return;
        }
        self.reach(scene, event.time());
        let root = |event: &Event| (event.entity(), event.origin(), event.time());
        let follows_held = self.held.last().is_some_and(|last| root(last) == root(event));
        if change(event).is_some() {
            if !follows_held || self.held.last().is_some_and(|last| last.cause() != event.cause()) {
                self.release(scene);
            }
            if !is_in_crowd(scene, event.entity().and_then(|it| scene.directory.member(it))) {
                self.held.push(event.clone());
            }
            return;
        }
        // The engine reports a change before the hit, use or effect that made it.
        let left = self.what_is_left(scene, event);
        if left.is_none() && !follows_held {
            self.release(scene);
        }
        self.note(scene, event, left);
        self.release(scene);
    }

    /// Sums up the stretch if it ended before this time.
    pub fn reach(&mut self, scene: Scene<'_>, time: Time) {
        if self.tally.is_over(time) {
            self.sum_up(scene);
        }
    }

    /// Leaves nothing untold.
    pub fn sum_up(&mut self, scene: Scene<'_>) {
        self.release(scene);
        let time = self.tally.latest;
        self.lines.extend(self.tally.take(scene).into_iter().map(|(group, what)| {
            let who = group.map_or("", |group| &scene.directory.group(group).name).to_owned();
            Line { time, who, style: Style::new(), what }
        }));
    }

    pub fn release(&mut self, scene: Scene<'_>) {
        for held in std::mem::take(&mut self.held) {
            self.note(scene, &held, None);
        }
    }

    /// If this is a hit or a heal, takes the held change that it made, and words the new value.
    fn what_is_left(&mut self, scene: Scene<'_>, event: &Event) -> Option<String> {
        let (Detail::Damaged { amount, .. } | Detail::Healed { amount, .. }) = *event.detail()
        else {
            return None;
        };
        let is_its_own = |held: &Event| {
            held.entity() == event.entity() && change(held).is_some_and(|(_, by, _)| by == amount)
        };
        let (attribute, _, after) =
            change(&self.held.remove(self.held.iter().position(is_its_own)?))?;
        Some(format!(" → {} {}", scene.world.rules().name(attribute), grouped(after)))
    }

    /// Whether it is a change that would drown the story: one of many at an instant, or an effect's
    /// bookkeeping amid a crowd's fighting.
    fn is_noise(&mut self, event: &Event) -> bool {
        let Some((attribute, ..)) = change(event) else { return false };
        if std::mem::replace(&mut self.instant, event.time()) != event.time() {
            self.told.clear();
        }
        !self.told.insert((event.entity(), attribute))
            || (matches!(event.origin(), Some(Origin::Effect(_))) && !self.tally.is_empty())
    }

    fn note(&mut self, scene: Scene<'_>, event: &Event, left: Option<String>) {
        let [member, other] = [event.entity(), event.other()].map(|it| scene.directory.member(it?));
        // What a crowd does to an individual is summed too, but for a death.
        let is_summed = self.is_brief
            || is_in_crowd(scene, member)
            || (is_in_crowd(scene, other) && event.kind() != EventKind::Died)
            || self.is_noise(event);
        let is_casting =
            |it| scene.world.lifecycle(it).is_some_and(|cast| cast.phase == CastPhase::Cast);
        match *event.detail() {
            Detail::Removed { reason: RemovalReason::Died | RemovalReason::Despawned, .. } => {}
            // With no cast, `Executed` follows at once and tells of it.
            Detail::Activated { lifecycle, .. } if is_summed || !is_casting(lifecycle) => {}
            _ if is_summed => {
                self.tally.add(event, member.map(|it| it.group), other.map(|it| it.group))
            }
            _ => {
                let mut line = Line::of(scene, event);
                line.what.extend(left);
                self.lines.push(line);
            }
        }
    }
}
