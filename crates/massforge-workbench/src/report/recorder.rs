//! The observer that keeps a play for its report, and the report's clock.

use massforge::{Detail, Entity, Event, EventId, EventKind, EventKinds, Number, Origin, Time};
use massforge_fight::Sides;
use serde::Serialize;

use super::context::{Charted, Context, Text, Texts};
use super::journal::{Concern, Journal};
use super::population::Population;
use super::series::{Activity, Moment};
use super::spans;
use super::teams::{self, Team};
use super::totals::{Account, Attempts, Tally, Totals};
use crate::error::Error;
use crate::runner::{Battle, Check, Finding, Observer, Scene, Summary};
use crate::scenario::{FightStep, Op, Step};

/// So many of the checks that held are kept, and as many of those that failed.
const MOST_CHECKS: u64 = 300;
const MOST_MARKS: usize = 200;
/// Regeneration is read this often at first, and later at `POLL_SHARE` of the time so far.
const SHORTEST_POLL: Time = Time::from_millis(50);
const POLL_SHARE: i64 = 400;

#[derive(Debug, Serialize)]
pub struct CheckRow {
    time: Moment,
    text: Text,
    value: String,
    expected: String,
    ok: bool,
}

/// A travel, a reload, a rollback, or either end of a fight.
#[derive(Debug, Serialize)]
pub struct Mark {
    time: Moment,
    label: Text,
}

#[derive(Debug, Default)]
pub struct Recorder {
    pub now: Moment,
    /// The time spent in fights so far.
    pub fought: Moment,
    begun: bool,
    fighting: bool,
    /// The events of a reload are about rules that it has yet to take in.
    is_replacing: bool,
    pub texts: Texts,
    pub charted: Charted,
    pub population: Population,
    pub journal: Journal,
    pub damage: Totals<Tally>,
    pub healing: Totals<Tally>,
    pub attempts: Totals<Attempts>,
    /// Those of the last fight.
    pub teams: Vec<Team>,
    pub activity: Activity,
    pub deaths: u64,
    pub checks: Vec<CheckRow>,
    pub marks: Vec<Mark>,
    pub lost_marks: u64,
    /// Its start and its end.
    pub last_fight: Option<[Moment; 2]>,
    /// When the lanes ran out of room for casts and effects.
    pub cut: Option<Moment>,
    /// Whether the report's time ever differed from the world's.
    pub shifted: bool,
    /// Whether regeneration went unread for longer than was wanted.
    pub coarse: bool,
    /// The report's time less the world's, in flicks.
    offset: i64,
    next_poll: Moment,
    /// The latest execution or pulse, and whose it was.
    last_deed: Option<(EventId, Option<Origin>)>,
    spent: u32,
    checks_held: u64,
    checks_failed: u64,
}

impl Recorder {
    /// Lends out the parts that the population and the journal write through.
    fn split(&mut self) -> (Context<'_>, &mut Population, &mut Journal) {
        let Self { now, fought, texts, charted, spent, population, journal, .. } = self;
        (
            Context { now: *now, fought: *fought, texts, charted, spent, other: None, entry: None },
            population,
            journal,
        )
    }

    fn set_time(&mut self, time: Time) {
        let now = Time::from_flicks(time.flicks().saturating_add(self.offset));
        if self.fighting {
            self.fought = Moment(self.fought.0 + (now - self.now.0));
        }
        self.now = Moment(now);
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
        self.attempts.forget_ids();
    }

    fn poll_interval(&self) -> Time {
        SHORTEST_POLL.max(Time::from_flicks(self.now.0.flicks() / POLL_SHARE))
    }

    fn poll(&mut self, scene: Scene<'_>) {
        self.set_time(scene.world.time());
        self.population.poll(self.now, &self.charted, scene.world);
        let next = self.now.0.flicks().saturating_add(self.poll_interval().flicks());
        self.next_poll = Moment(Time::from_flicks(next));
    }

    fn poll_if_due(&mut self, scene: Scene<'_>) {
        self.set_time(scene.world.time());
        if self.now >= self.next_poll {
            self.poll(scene);
        }
    }

    fn mark(&mut self, label: &str) {
        if self.marks.len() < MOST_MARKS {
            self.marks.push(Mark { time: self.now, label: self.texts.intern(label) });
        } else {
            self.lost_marks += 1;
        }
    }

    fn measure(&mut self, scene: Scene<'_>, event: &Event) {
        let (meter, [amount, absorbed, excess]) = match *event.detail() {
            Detail::Damaged { amount, absorbed, overkill, .. } => {
                self.activity.at(self.now).damage += amount.to_f64();
                (&mut self.damage, [amount, absorbed, overkill])
            }
            Detail::Healed { amount, overheal, .. } => {
                self.activity.at(self.now).healing += amount.to_f64();
                (&mut self.healing, [amount, Number::ZERO, overheal])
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
        let account = Account { origin, party: by, fights: self.fighting };
        meter.of(account, scene.world, &mut self.texts).add(amount, absorbed, excess);
    }

    fn count_attempt(&mut self, scene: Scene<'_>, event: &Event) {
        let (origin, refusal) = match *event.detail() {
            Detail::Refused { reason, .. } => (event.origin(), Some(reason)),
            Detail::Applied { effect, .. } | Detail::Reapplied { effect, .. } => {
                (Some(Origin::Effect(effect)), None)
            }
            Detail::Activated { ability, .. } => (Some(Origin::Ability(ability)), None),
            _ => return,
        };
        let party = event.entity().map(|on| self.population.party(scene, &mut self.texts, on));
        let party = party.map(|party| self.population.parties[party].name);
        let attempts = self.attempts.of(
            Account { origin, party, fights: self.fighting },
            scene.world,
            &mut self.texts,
        );
        match refusal {
            Some(reason) => *attempts.refused.entry(reason).or_default() += 1,
            None => attempts.accepted += 1,
        }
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

    /// Takes in the world that the play starts with, which is empty unless it was loaded.
    fn begin(&mut self, scene: Scene<'_>) {
        if !std::mem::replace(&mut self.begun, true) {
            self.enter(scene);
            let (mut cx, population, _) = self.split();
            population.begin(&mut cx, scene);
        }
    }

    /// Catches up after a step that swapped the world's state for another.
    fn resettle(&mut self, scene: Scene<'_>, label: &str) {
        self.mark(label);
        self.enter(scene);
        let (mut cx, population, _) = self.split();
        population.resettle(&mut cx, scene);
        self.cut_if_full();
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
        Op::Reload | Op::Patch(_) => Some("reload"),
        Op::Rollback(_) => Some("rollback"),
        _ => None,
    }
}

impl Observer for Recorder {
    fn wants(&self) -> EventKinds {
        EventKinds::ALL.without(EventKind::TagChanged | EventKind::RequestDone)
    }

    fn longest_frame(&self) -> Option<Time> {
        Some(self.poll_interval())
    }

    fn frame_uncut(&mut self) {
        self.coarse = true;
    }

    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        self.begin(scene);
        if upheaval(step).is_some() {
            self.poll(scene);
        }
    }

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {
        match upheaval(step) {
            Some(label) => self.resettle(scene, label),
            None => self.poll_if_due(scene),
        }
    }

    fn progress(&mut self, scene: Scene<'_>) {
        self.poll_if_due(scene);
    }

    fn replay_begun(&mut self, scene: Scene<'_>) {
        self.begin(scene);
    }

    fn noted(&mut self, scene: Scene<'_>, text: &str) {
        self.set_time(scene.world.time());
        self.mark(text);
    }

    fn replacing(&mut self, scene: Scene<'_>) {
        self.poll(scene);
        self.is_replacing = true;
    }

    fn replaced(&mut self, scene: Scene<'_>, cause: &str) {
        self.is_replacing = false;
        self.resettle(scene, cause);
    }

    fn fight_begun(&mut self, scene: Scene<'_>, step: &FightStep, _: &Sides) {
        self.teams = teams::muster(scene, step, &self.charted, &mut self.texts);
        self.set_time(scene.world.time());
        self.fighting = true;
        self.mark("fight");
    }

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {
        self.set_time(scene.world.time());
        self.fighting = false;
        teams::conclude(&mut self.teams, battle);
        self.last_fight = Some([Moment(self.now.0 - battle.length), self.now]);
        self.mark(&battle.winner().map_or("no winner".into(), |it| format!("{} won", it.team)));
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        if self.is_replacing {
            return;
        }
        self.begin(scene);
        self.set_time(event.time());
        self.deaths += u64::from(event.kind() == EventKind::Died);
        self.follow(scene, event);
        self.measure(scene, event);
        self.count_attempt(scene, event);
        self.cut_if_full();
    }

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {
        let ok = check.held();
        let count = if ok { &mut self.checks_held } else { &mut self.checks_failed };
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
        self.set_time(scene.world.time());
        let text = self.texts.intern(&check.subject());
        self.checks.push(CheckRow { time: self.now, text, value, expected, ok });
    }

    fn finish(&mut self, scene: Scene<'_>, _: &Summary) -> Result<(), Error> {
        self.begin(scene);
        self.poll(scene);
        Ok(())
    }
}
