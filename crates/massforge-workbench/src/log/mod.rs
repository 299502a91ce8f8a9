//! A play as a combat log.

mod phrase;
mod story;
mod tally;

use std::sync::Arc;

use anstyle::Style;
use massforge::{
    AttributeGroup, Command, Diagnostic, Entity, Event, EventKinds, KeyPath, Number, Time, World,
};
use rustc_hash::FxHashSet;

use crate::error::Error;
use crate::link::Bandwidth;
use crate::output::Output;
use crate::runner::{
    Battle, Check, Comparison, Ending, Finding, Observer, Replay, ReplaySummary, Scene, Summary,
    Timing,
};
use crate::scenario::{Op, Scenario, Step};
use crate::text::{clock, counted, grouped, printable};
use phrase::{BAD, GOOD, QUIET};
pub use phrase::{origin, sentence};
use story::{Line, Story};

/// Past this many lines in one step of the scenario, all its events are summed.
const LINES_PER_STEP: usize = 400;
/// A replay has no steps, so it has that many lines for each such stretch of game time.
const STRETCH: Time = Time::from_secs(10);
/// The most names whose state the summary gives.
const STANDINGS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    /// No events, so that watching costs a timed frame nothing.
    Steps,
    /// What a designer wants to read.
    Story,
    Everything,
}

pub struct Log {
    out: Box<dyn Output>,
    /// A replay has none.
    scenario: Option<Arc<Scenario>>,
    /// The result of a replay, which stands in place of the checks.
    replay: Option<ReplaySummary>,
    /// When a replay last had its lines counted anew.
    stretch: Time,
    verbosity: Verbosity,
    story: Story,
    /// The checks that have failed so far.
    failed: FxHashSet<KeyPath>,
    /// How many steps are open. There are several within a loop.
    depth: usize,
    /// The lines since the outermost step began.
    lines: usize,
}

impl Log {
    pub fn new(
        out: Box<dyn Output>,
        scenario: Option<&Arc<Scenario>>,
        verbosity: Verbosity,
    ) -> Self {
        Self {
            out,
            scenario: scenario.cloned(),
            replay: None,
            stretch: Time::ZERO,
            verbosity,
            story: Story::default(),
            failed: FxHashSet::default(),
            depth: 0,
            lines: 0,
        }
    }

    fn has_room(&self) -> bool {
        self.lines < LINES_PER_STEP || self.verbosity == Verbosity::Everything
    }

    fn line(&mut self, time: Time, who: &str, style: Style, what: &str) {
        let time = self.out.paint(QUIET, format_args!("{:>12}", clock(time)));
        let who = self.out.paint(Style::new().bold(), format_args!("{:<12}", printable(who)));
        let what = self.out.paint(style, printable(what));
        self.out.print(format_args!("{time}  {who} {what}"));
        self.lines += 1;
        if self.lines == LINES_PER_STEP && !self.has_room() {
            self.story.is_brief = true;
            let note = "(the rest of this step is summed; --events shows all of it)";
            self.out.print(self.out.paint(QUIET, note));
        }
    }

    fn print(&mut self, Line { time, who, style, what }: Line) {
        self.line(time, &who, style, &what);
    }

    fn print_story(&mut self) {
        std::mem::take(&mut self.story.lines).into_iter().for_each(|line| self.print(line));
    }

    fn print_tally(&mut self, scene: Scene<'_>) {
        self.story.sum_up(scene);
        self.print_story();
    }

    fn print_verdict(&mut self, summary: &Summary) {
        let checks = counted(summary.checks, "check");
        let verdict = match summary.failed {
            0 => self.out.paint(GOOD, format_args!("{checks} held")),
            failed => {
                self.out.paint(BAD.bold(), format_args!("{} of {checks} failed", grouped(failed)))
            }
        };
        self.out
            .print(format_args!("\n{verdict} in {}s of game time", summary.time.as_secs_number()));
        if summary.diverged {
            self.out.print(self.out.paint(BAD.bold(), "a replay diverged"));
        }
    }

    fn show(&mut self, failure: &Diagnostic) {
        let text = if self.out.has_colour() { format!("{failure:#}") } else { failure.to_string() };
        self.out.print(text);
        self.lines += 1;
    }
}

/// A check that did not hold, at its place in the file.
pub fn failure(check: &Check<'_>, scenario: &Scenario) -> Diagnostic {
    let (key, message) = match check.finding {
        Finding::Formula { value, expected: Some(expected), .. } => {
            ("expect", format!("is {value}, not {expected}"))
        }
        Finding::Formula { expected: None, .. } => ("expect", "is false".to_owned()),
        Finding::Outcome { answer, expected } => {
            ("outcome", format!("gave `{answer}`, not `{expected}`"))
        }
    };
    let message = format!("check failed: `{}` {message}", check.subject());
    scenario.document.locate(Diagnostic::error(check.step.path.key(key), message))
}

impl Observer for Log {
    fn wants(&self) -> EventKinds {
        match self.verbosity {
            Verbosity::Steps => EventKinds::NONE,
            Verbosity::Story => Story::kinds(),
            Verbosity::Everything => EventKinds::ALL,
        }
    }

    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        if self.depth == 0 {
            (self.lines, self.story) = (0, Story::default());
        }
        self.depth += 1;
        if let Some((who, what)) = direction(step) {
            // The rules may be about to change, and with them the meaning of the tally's IDs.
            if self.has_room()
                || matches!(step.op, Op::Travel(Some(_)) | Op::Patch(_) | Op::Rollback(_))
            {
                self.print_tally(scene);
            }
            if self.has_room() {
                self.line(scene.world.time(), who, QUIET, &what);
            }
        }
    }

    fn step_ended(&mut self, scene: Scene<'_>, _: &Step) {
        self.depth -= 1;
        if self.depth == 0 {
            self.story.sum_up(scene);
        } else {
            self.story.release(scene);
        }
        self.print_story();
        self.out.flush();
    }

    fn progress(&mut self, scene: Scene<'_>) {
        let now = scene.world.time();
        if self.scenario.is_none() && !(Time::ZERO..STRETCH).contains(&(now - self.stretch)) {
            self.print_tally(scene);
            (self.lines, self.story.is_brief, self.stretch) = (0, false, now);
        }
        self.story.reach(scene, now);
        self.print_story();
        self.out.flush();
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        if !self.out.is_open() {
            return;
        }
        if self.verbosity == Verbosity::Everything {
            return self.print(Line::of(scene, event));
        }
        self.story.hear(scene, event);
        self.print_story();
    }

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {
        let is_news = !check.held() && self.failed.insert(check.step.path.clone());
        if !self.has_room() && !is_news {
            return;
        }
        self.print_tally(scene);
        let result = match check.finding {
            _ if !check.held() => {
                let failure = self.scenario.as_ref().map(|scenario| failure(check, scenario));
                return failure.iter().for_each(|failure| self.show(failure));
            }
            Finding::Formula { expected: None, .. } => String::new(),
            Finding::Formula { value, .. } => format!(" is {}", grouped(value)),
            Finding::Outcome { answer, .. } => format!(" gives {answer}"),
        };
        self.line(scene.world.time(), "", GOOD, &format!("✓ {}{result}", check.subject()));
    }

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {
        self.print_tally(scene);
        let (who, what) = match (battle.winner(), battle.ending) {
            (Some(winner), _) => {
                (winner.team.as_str(), format!("won with {} alive", grouped(winner.living)))
            }
            (None, Ending::Timeout) => ("", "time ran out".to_owned()),
            (None, _) => ("", "nobody was left".to_owned()),
        };
        let what = format!("{what} after {:.3}s", battle.length.as_secs_f64());
        self.line(scene.world.time(), who, Style::new().bold(), &what);
    }

    fn timing(&mut self, scene: Scene<'_>, timing: &Timing) {
        let Timing { frames, mean_ms, median_ms, p99_ms, max_ms } = *timing;
        let frames = counted(frames as u64, "frame");
        let text = format!(
            "{frames}: mean {mean_ms:.4} ms, median {median_ms:.4}, p99 {p99_ms:.4}, max {max_ms:.4}"
        );
        self.line(scene.world.time(), "", Style::new(), &text);
    }

    fn measured(&mut self, scene: Scene<'_>, bandwidth: &Bandwidth) {
        let Bandwidth { bytes_per_second, entities, packets, largest_packet, events } = *bandwidth;
        let text = format!(
            "a client that sees {} of the entities is sent {} a second: {} in {}, of at most {}",
            grouped(entities),
            counted(bytes_per_second.round() as u64, "byte"),
            counted(events, "event"),
            counted(packets, "packet"),
            counted(largest_packet as u64, "byte"),
        );
        self.line(scene.world.time(), "", Style::new(), &text);
    }

    fn replayed(&mut self, scene: Scene<'_>, replay: &Replay) {
        let (time, how) = (scene.world.time(), replay.disturbance.description());
        match &replay.result {
            Comparison::Agreed => {
                self.line(time, "", GOOD, &format!("✓ a replay with {how} agrees"))
            }
            Comparison::Diverged(divergence) => self.show(divergence),
            Comparison::Skipped(skip) => {
                let text = format!("a replay with {how} is skipped: {}", skip.description());
                self.line(time, "", Style::new(), &text);
            }
        }
        self.out.flush();
    }

    fn noted(&mut self, scene: Scene<'_>, text: &str) {
        self.print_tally(scene);
        self.line(scene.world.time(), "", Style::new().bold(), text);
    }

    fn entered(&mut self, scene: Scene<'_>, entities: &[Entity]) {
        let Some(member) = entities.first().and_then(|&it| scene.directory.member(it)) else {
            return;
        };
        let template =
            scene.world.template(entities[0]).map_or("", |it| scene.world.rules().name(it));
        let who = match entities {
            // The summary tells of a crowd that comes one by one.
            [_] if story::is_in_crowd(scene, Some(member)) => return,
            [_] => scene.directory.label(member),
            _ => scene.directory.group(member.group).name.clone(),
        };
        if self.has_room() {
            self.print_tally(scene);
            self.line(scene.world.time(), &who, QUIET, &entrance(entities.len(), template));
        }
    }

    fn replacing(&mut self, scene: Scene<'_>) {
        self.print_tally(scene);
    }

    fn replaced(&mut self, scene: Scene<'_>, cause: &str) {
        if self.has_room() {
            self.line(scene.world.time(), "", QUIET, cause);
        }
    }

    fn replay_ended(&mut self, scene: Scene<'_>, summary: &ReplaySummary) {
        self.print_tally(scene);
        self.replay = Some(summary.clone());
    }

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Error> {
        self.out.print("");
        for (name, members) in scene.roster.iter().take(STANDINGS) {
            let name = self.out.paint(Style::new().bold(), format_args!("{:<12}", printable(name)));
            self.out.print(format_args!("{name} {}", printable(&standing(scene.world, members))));
        }
        if let more @ 1.. = scene.roster.iter().len().saturating_sub(STANDINGS) {
            self.out.print(format_args!("and {}", counted(more as u64, "more name")));
        }
        match self.replay.take() {
            Some(replay) => {
                let style = if replay.passed() { GOOD } else { BAD.bold() };
                self.out.print(self.out.paint(style, format_args!("\n{}", replay.verdict())));
                replay.remarks().iter().for_each(|remark| self.out.print(printable(remark)));
            }
            None => self.print_verdict(summary),
        }
        self.out
            .print(self.out.paint(QUIET, format_args!("state hash {}", scene.world.state_hash())));
        Ok(self.out.close()?)
    }
}

fn entrance(count: usize, template: &str) -> String {
    match count {
        1 => format!("enters ({template})"),
        _ => format!("enters ({} × {template})", grouped(count)),
    }
}

/// Who and what, for a step that raises no event to tell of it.
fn direction(step: &Step) -> Option<(&str, String)> {
    Some(match &step.op {
        Op::Spawn(spawn) => (
            spawn.name.as_ref().unwrap_or(&spawn.template),
            entrance(spawn.count(), &spawn.template),
        ),
        Op::Fight(fight) => {
            let teams: Vec<_> = fight.teams.iter().map(|team| team.name.as_str()).collect();
            ("", format!("fight: {}", teams.join(" against ")))
        }
        Op::OnEach(each) if each.key == "despawn" => (&each.crowd, "leaves".to_owned()),
        Op::Vanish(name) => (name, "vanishes".to_owned()),
        Op::Command(command) => match **command {
            Command::SetPaused(paused) => {
                ("", if paused { "paused" } else { "unpaused" }.to_owned())
            }
            Command::SetHeld(held) => ("", if held { "held" } else { "released" }.to_owned()),
            Command::SetDilation(dilation) => ("", format!("time runs at ×{dilation}")),
            _ => return None,
        },
        Op::Act(_)
        | Op::Use(_)
        | Op::Time(_)
        | Op::Repeat { .. }
        | Op::Expect(_)
        | Op::OnEach(_)
        | Op::SummonsOf(_)
        | Op::Restore(_) => {
            return None;
        }
        _ => ("", step.title.clone()),
    })
}

/// What is left of an entity or a crowd.
fn standing(world: &World, members: &[Entity]) -> String {
    let rules = world.rules();
    let living = members.iter().filter(|&&entity| world.is_alive(entity)).count();
    let head = match (members, living) {
        ([entity], 0) => return if world.exists(*entity) { "dead" } else { "gone" }.to_owned(),
        ([_], _) => "alive".to_owned(),
        _ => format!("{} of {} alive", grouped(living), grouped(members.len())),
    };
    let is_vital =
        |&id: &_| rules.is_lethal(id) || rules.attribute_group(id) == AttributeGroup::Vital;
    let totals = rules.attributes().filter(is_vital).map(|attribute| {
        let alive = members.iter().filter(|&&entity| world.is_alive(entity));
        let total: Number = alive.filter_map(|&entity| world.attribute(entity, attribute)).sum();
        phrase::aside(total, rules.name(attribute))
    });
    head + &totals.collect::<String>()
}
