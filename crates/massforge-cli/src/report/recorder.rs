//! Watches a play, and keeps what the page will show.

use massforge::{Detail, Entity, Event, EventId, EventKind, EventKinds, Number, Origin, Time};
use serde::Serialize;

use super::gauges::Charted;
use super::journal::{Concern, Journal};
use super::meter::Meter;
use super::population::Population;
use super::series::{Activity, Moment};
use super::texts::{Text, Texts};
use super::{Context, Destination, spans};
use crate::failure::Failure;
use crate::runner::{Check, Finding, Observer, Scene, Summary};
use crate::scenario::{Op, Step};

/// So many of the checks that held are kept, and as many of those that failed.
const MOST_CHECKS: u64 = 300;
const MOST_MARKS: usize = 200;
/// Regeneration is read this often at first, and later at `POLL_SHARE` of the time so far.
const SHORTEST_POLL: Time = Time::from_millis(50);
const POLL_SHARE: i64 = 400;

#[derive(Debug, Serialize)]
pub(super) struct CheckRow {
    time: Moment,
    text: Text,
    value: String,
    expected: String,
    ok: bool,
}

/// A travel, a reload or a rollback.
#[derive(Debug, Serialize)]
pub(super) struct Mark {
    time: Moment,
    label: &'static str,
}

#[derive(Debug, Default)]
pub(super) struct Recording {
    pub(super) now: Moment,
    pub(super) texts: Texts,
    pub(super) charted: Charted,
    pub(super) population: Population,
    pub(super) journal: Journal,
    pub(super) damage: Meter,
    pub(super) healing: Meter,
    pub(super) activity: Activity,
    pub(super) deaths: u64,
    pub(super) checks: Vec<CheckRow>,
    pub(super) marks: Vec<Mark>,
    pub(super) lost_marks: u64,
    /// When the lanes ran out of room for casts and effects.
    pub(super) cut: Option<Moment>,
    /// Whether the report's time ever differed from the world's.
    pub(super) shifted: bool,
    /// Whether regeneration went unread for longer than was wanted.
    pub(super) coarse: bool,
    /// The report's time less the world's, in flicks.
    offset: i64,
    next_poll: Moment,
    /// The latest execution or pulse, and whose it was.
    last_deed: Option<(EventId, Option<Origin>)>,
    spent: u32,
    checks_held_and_failed: [u64; 2],
}

impl Recording {
    /// Lends out the parts that the population and the journal write through.
    fn split(&mut self) -> (Context<'_>, &mut Population, &mut Journal) {
        let Self { now, texts, charted, spent, population, journal, .. } = self;
        (
            Context { now: *now, texts, charted, spent, other: None, entry: None },
            population,
            journal,
        )
    }

    fn set_time(&mut self, time: Time) {
        self.now = Moment(Time::from_flicks(time.flicks().saturating_add(self.offset)));
    }

    /// Carries on from the present moment in a world whose clock and IDs may be any.
    fn enter(&mut self, scene: Scene<'_>) {
        self.offset = self.now.0.flicks() - scene.world.time().flicks();
        self.shifted |= self.offset != 0;
        self.charted.adopt(scene.world.rules(), &mut self.texts);
        self.last_deed = None;
        self.journal.forget_ids();
        self.damage.forget_ids();
        self.healing.forget_ids();
    }

    fn poll_interval(&self) -> Time {
        SHORTEST_POLL.max(Time::from_flicks(self.now.0.flicks() / POLL_SHARE))
    }

    pub(super) fn poll(&mut self, scene: Scene<'_>) {
        self.set_time(scene.world.time());
        self.population.poll(self.now, &self.charted, scene.world);
        let next = self.now.0.flicks().saturating_add(self.poll_interval().flicks());
        self.next_poll = Moment(Time::from_flicks(next));
    }

    fn poll_if_due(&mut self, scene: Scene<'_>) {
        self.set_time(scene.world.time());
        if self.population.regenerates && self.now >= self.next_poll {
            self.poll(scene);
        }
    }

    fn mark(&mut self, label: &'static str) {
        if self.marks.len() < MOST_MARKS {
            self.marks.push(Mark { time: self.now, label });
        } else {
            self.lost_marks += 1;
        }
    }

    fn measure(&mut self, scene: Scene<'_>, event: &Event) {
        let (meter, bar, [amount, absorbed, excess]) = match *event.detail() {
            Detail::Damaged { amount, absorbed, overkill, .. } => {
                (&mut self.damage, 0, [amount, absorbed, overkill])
            }
            Detail::Healed { amount, overheal, .. } => {
                (&mut self.healing, 1, [amount, Number::ZERO, overheal])
            }
            Detail::Executed { .. } | Detail::ChannelPulse { .. } | Detail::Pulse { .. } => {
                return self.last_deed = Some((event.id(), event.origin()));
            }
            _ => return,
        };
        // An instant effect is only a list of actions that abilities share, so they get the credit.
        let origin = match (event.origin(), self.last_deed) {
            (Some(Origin::Effect(effect)), Some((deed, origin)))
                if event.cause() == Some(deed) && scene.world.rules().is_instant(effect) =>
            {
                origin
            }
            (origin, _) => origin,
        };
        let party = event.other().map(|by| self.population.party(scene, &mut self.texts, by));
        let by = party.map(|party| self.population.parties[party].name);
        meter.tally(scene.world, &mut self.texts, origin, by).add(amount, absorbed, excess);
        self.activity.at(self.now)[bar] += amount.to_f64();
    }

    fn follow(&mut self, scene: Scene<'_>, event: &Event) {
        let (mut cx, population, journal) = self.split();
        if let (EventKind::Spawned, Some(entity)) = (event.kind(), event.entity()) {
            population.admit(&mut cx, scene, entity);
        }
        if event.kind() != EventKind::AttributeChanged {
            let has_lane = |entity| population.lane(entity).is_some();
            let concern = match (event.entity().is_none_or(has_lane), event.other()) {
                (true, _) => Concern::Entity,
                (false, Some(other)) if has_lane(other) => Concern::Other,
                (false, _) => Concern::Neither,
            };
            let name = |texts: &mut Texts, entity: Entity| match population.lane(entity) {
                Some(lane) => lane.name,
                None => texts.intern(&scene.directory.name(entity)),
            };
            if journal.admits(&cx, event.kind(), concern) {
                let entity = event.entity().map(|entity| name(cx.texts, entity));
                cx.other = event.other().map(|other| name(cx.texts, other));
                cx.entry = Some(journal.write(&mut cx, scene, event, entity));
            }
        }
        population.record(&mut cx, scene, event);
    }

    fn cut_if_full(&mut self) {
        if self.spent >= spans::BUDGET && self.cut.is_none() {
            self.cut = Some(self.now);
            self.population.lanes.iter_mut().for_each(|lane| lane.spans.break_off(self.now));
        }
    }
}

/// The name of a step that swaps the world's state for another.
fn upheaval(step: &Step) -> Option<&'static str> {
    match step.op {
        Op::Travel(_) => Some("travel"),
        Op::Reload => Some("reload"),
        Op::Rollback(_) => Some("rollback"),
        _ => None,
    }
}

/// The observer behind `--report`. It writes the page when the play ends.
#[derive(Debug)]
pub struct Recorder {
    destination: Destination,
    recording: Recording,
    begun: bool,
}

impl Recorder {
    pub fn new(destination: Destination) -> Self {
        Self { destination, recording: Recording::default(), begun: false }
    }

    fn begin(&mut self, scene: Scene<'_>) {
        if !std::mem::replace(&mut self.begun, true) {
            self.recording.enter(scene);
            let (mut cx, population, _) = self.recording.split();
            population.begin(&mut cx, scene);
        }
    }
}

impl Observer for Recorder {
    fn wants(&self) -> EventKinds {
        EventKinds::ALL.without(EventKind::TagChanged | EventKind::RequestDone)
    }

    fn longest_frame(&self) -> Option<Time> {
        self.recording.population.regenerates.then(|| self.recording.poll_interval())
    }

    fn frame_uncut(&mut self) {
        self.recording.coarse = true;
    }

    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        self.begin(scene);
        if upheaval(step).is_some() {
            self.recording.poll(scene);
        }
    }

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {
        let Some(label) = upheaval(step) else { return self.recording.poll_if_due(scene) };
        self.recording.mark(label);
        self.recording.enter(scene);
        let (mut cx, population, _) = self.recording.split();
        population.resettle(&mut cx, scene);
        self.recording.cut_if_full();
    }

    fn progress(&mut self, scene: Scene<'_>) {
        self.recording.poll_if_due(scene);
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        let recording = &mut self.recording;
        recording.set_time(event.time());
        recording.deaths += u64::from(event.kind() == EventKind::Died);
        recording.follow(scene, event);
        recording.measure(scene, event);
        recording.cut_if_full();
    }

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {
        let (recording, ok) = (&mut self.recording, check.held());
        let count = &mut recording.checks_held_and_failed[usize::from(!ok)];
        *count += 1;
        if *count > MOST_CHECKS {
            return;
        }
        let (value, expected) = match check.finding {
            Finding::Formula { value, expected: Some(is), .. } => {
                (value.to_string(), is.to_string())
            }
            Finding::Formula { expected: None, .. } => (ok.to_string(), true.to_string()),
            Finding::Outcome { answer, expected } => (answer.to_string(), expected.to_string()),
        };
        recording.set_time(scene.world.time());
        let text = recording.texts.intern(&check.subject());
        recording.checks.push(CheckRow { time: recording.now, text, value, expected, ok });
    }

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Failure> {
        self.begin(scene);
        self.recording.poll(scene);
        self.destination.write(std::mem::take(&mut self.recording), summary)
    }
}
