//! A play as a combat log.

use std::sync::Arc;

use anstyle::Style;
use massforge::{
    AttributeGroup, Detail, Diagnostic, Entity, Event, EventKind, EventKinds, Number, Origin,
    RemovalReason, Time, World,
};

use super::Stdout;
use super::phrase::{self, BAD, GOOD, QUIET};
use super::tally::Tally;
use super::text::{counted, grouped, printable};
use crate::failure::Failure;
use crate::runner::{
    Battle, Check, Ending, Finding, Member, Observer, Replay, Scene, Summary, Timing,
};
use crate::scenario::{Op, Scenario, Step};

/// The members of a larger group are summed, not shown one by one.
const LARGEST_PARTY: usize = 8;
/// Past this many lines in one step of the scenario, all its events are summed.
const LINES_PER_STEP: usize = 400;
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
    out: Stdout,
    scenario: Arc<Scenario>,
    verbosity: Verbosity,
    tally: Tally,
    /// One entity's changes, held back because the next event may be the hit that explains them.
    held: Vec<Event>,
    /// How many steps are open. There are several within a loop.
    depth: usize,
    /// The lines since the outermost step began.
    lines: usize,
}

impl Log {
    pub fn new(out: Stdout, scenario: &Arc<Scenario>, verbosity: Verbosity) -> Self {
        let scenario = Arc::clone(scenario);
        Self {
            out,
            scenario,
            verbosity,
            tally: Tally::default(),
            held: Vec::new(),
            depth: 0,
            lines: 0,
        }
    }

    fn has_room(&self) -> bool {
        self.lines < LINES_PER_STEP || self.verbosity == Verbosity::Everything
    }

    fn line(&mut self, time: Time, who: &str, style: Style, what: &str) {
        let time = self.out.paint(QUIET, format_args!("{:>9.3}s", time.as_secs_f64()));
        let who = self.out.paint(Style::new().bold(), format_args!("{:<12}", printable(who)));
        let what = self.out.paint(style, printable(what));
        self.out.line(format_args!("{time}  {who} {what}"));
        self.lines += 1;
        if self.lines == LINES_PER_STEP && !self.has_room() {
            let note = "(the rest of this step is summed; --events shows all of it)";
            self.out.line(self.out.paint(QUIET, note));
        }
    }

    fn is_summed(&self, scene: Scene<'_>, member: Option<Member>) -> bool {
        is_in_crowd(scene, member) || !self.has_room()
    }

    fn print(&mut self, scene: Scene<'_>, event: &Event, suffix: &str) {
        let name = |entity| scene.directory.name(entity);
        let other = event.other().filter(|&other| Some(other) != event.entity()).map(name);
        let sentence = phrase::sentence(scene.world, event, other.as_deref()) + suffix;
        let who = event.entity().map(name).unwrap_or_default();
        self.line(event.time(), &who, phrase::style(event.kind()), &sentence);
    }

    /// Prints the event, or adds it to the tally.
    fn note(&mut self, scene: Scene<'_>, event: &Event, suffix: &str) {
        let [member, other] = [event.entity(), event.other()].map(|it| scene.directory.member(it?));
        // What a crowd does to an individual is summed too, but for a death.
        let is_summed = self.is_summed(scene, member)
            || (self.is_summed(scene, other) && event.kind() != EventKind::Died);
        // Amid a crowd's fighting, the bookkeeping of effects would drown the story.
        let is_bookkeeping = event.kind() == EventKind::AttributeChanged
            && matches!(event.origin(), Some(Origin::Effect(_)))
            && !self.tally.is_empty();
        match *event.detail() {
            Detail::Removed { reason: RemovalReason::Died | RemovalReason::Despawned, .. } => {}
            // An instant use is over already, and `Executed` tells of it.
            Detail::Activated { lifecycle, .. }
                if is_summed || scene.world.lifecycle(lifecycle).is_none() => {}
            _ if is_summed || is_bookkeeping => {
                self.tally.add(event, member.map(|it| it.group), other.map(|it| it.group))
            }
            _ => self.print(scene, event, suffix),
        }
    }

    fn release(&mut self, scene: Scene<'_>) {
        for held in std::mem::take(&mut self.held) {
            self.note(scene, &held, "");
        }
    }

    fn print_tally(&mut self, scene: Scene<'_>) {
        self.release(scene);
        for (group, text) in self.tally.take(scene) {
            let who = group.map_or("", |group| &scene.directory.group(group).name);
            self.line(self.tally.latest, who, Style::new(), &text);
        }
    }

    /// If this is a hit or a heal, takes the held change that it made, and words what is left.
    fn absorb(&mut self, world: &World, event: &Event) -> Option<String> {
        let (Detail::Damaged { amount, .. } | Detail::Healed { amount, .. }) = *event.detail()
        else {
            return None;
        };
        let (position, attribute, after) =
            self.held.iter().enumerate().find_map(|(position, held)| {
                let Detail::AttributeChanged { attribute, before, after, .. } = *held.detail()
                else {
                    return None;
                };
                (held.entity() == event.entity() && (after - before).abs() == amount)
                    .then_some((position, attribute, after))
            })?;
        self.held.remove(position);
        Some(format!(" → {} {}", world.rules().name(attribute), grouped(after)))
    }

    fn failed(&mut self, check: &Check<'_>) {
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
        let failure =
            self.scenario.document.locate(Diagnostic::error(check.step.path.key(key), message));
        self.show(&failure);
    }

    fn show(&mut self, failure: &Diagnostic) {
        let text = if self.out.has_colour() { format!("{failure:#}") } else { failure.to_string() };
        self.out.line(text);
        self.lines += 1;
    }
}

impl Observer for Log {
    fn wants(&self) -> EventKinds {
        use EventKind::{
            ChannelPulse, Completed, Despawned, Pulse, RequestDone, Spawned, TagChanged,
        };
        match self.verbosity {
            Verbosity::Steps => EventKinds::NONE,
            Verbosity::Story => EventKinds::ALL.without(
                Pulse | ChannelPulse | Completed | Spawned | Despawned | RequestDone | TagChanged,
            ),
            Verbosity::Everything => EventKinds::ALL,
        }
    }

    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        if self.depth == 0 {
            (self.lines, self.tally) = (0, Tally::default());
        }
        self.depth += 1;
        if let Some((who, what)) = direction(step) {
            // The rules may be about to change, and with them the meaning of the tally's IDs.
            if self.has_room() || matches!(step.op, Op::Travel(Some(_)) | Op::Rollback(_)) {
                self.print_tally(scene);
            }
            if self.has_room() {
                self.line(scene.world.time(), who, QUIET, &what);
            }
        }
    }

    fn step_ended(&mut self, scene: Scene<'_>, _: &Step) {
        self.depth -= 1;
        self.release(scene);
        if self.depth == 0 {
            self.print_tally(scene);
        }
        self.out.flush();
    }

    fn progress(&mut self, scene: Scene<'_>) {
        if self.tally.is_over(scene.world.time()) {
            self.print_tally(scene);
        }
        self.out.flush();
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        if !self.out.is_open() {
            return;
        }
        if self.verbosity == Verbosity::Everything {
            return self.print(scene, event, "");
        }
        if self.tally.is_over(event.time()) {
            self.print_tally(scene);
        }
        if event.kind() == EventKind::AttributeChanged {
            if self.held.last().is_some_and(|last| {
                (last.entity(), last.cause(), last.time())
                    != (event.entity(), event.cause(), event.time())
            }) {
                self.release(scene);
            }
            if !is_in_crowd(scene, event.entity().and_then(|it| scene.directory.member(it))) {
                self.held.push(event.clone());
            }
        } else if let Some(left) = self.absorb(scene.world, event) {
            // What is still held follows from the hit.
            self.note(scene, event, &left);
            self.release(scene);
        } else {
            self.release(scene);
            self.note(scene, event, "");
        }
    }

    fn check(&mut self, scene: Scene<'_>, check: &Check<'_>) {
        if !self.has_room() && check.held() {
            return;
        }
        self.print_tally(scene);
        let result = match check.finding {
            _ if !check.held() => return self.failed(check),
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

    fn replayed(&mut self, scene: Scene<'_>, replay: &Replay) {
        match &replay.divergence {
            Some(divergence) => self.show(divergence),
            None => self.line(
                scene.world.time(),
                "",
                GOOD,
                &format!("✓ a replay with {} agrees", replay.disturbance.description()),
            ),
        }
        self.out.flush();
    }

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Failure> {
        self.out.line("");
        for (name, members) in scene.roster.iter().take(STANDINGS) {
            let name = self.out.paint(Style::new().bold(), format_args!("{:<12}", printable(name)));
            self.out.line(format_args!("{name} {}", printable(&standing(scene.world, members))));
        }
        if let more @ 1.. = scene.roster.iter().len().saturating_sub(STANDINGS) {
            self.out.line(format_args!("and {}", counted(more as u64, "more name")));
        }
        let checks = counted(summary.checks, "check");
        let verdict = match summary.failed {
            0 => self.out.paint(GOOD, format_args!("{checks} held")),
            failed => {
                self.out.paint(BAD.bold(), format_args!("{} of {checks} failed", grouped(failed)))
            }
        };
        self.out.line(format_args!("\n{verdict} in {}s of game time", summary.time.seconds()));
        if summary.diverged {
            self.out.line(self.out.paint(BAD.bold(), "a replay diverged"));
        }
        self.out
            .line(self.out.paint(QUIET, format_args!("state hash {}", scene.world.state_hash())));
        Ok(self.out.close()?)
    }
}

fn is_in_crowd(scene: Scene<'_>, member: Option<Member>) -> bool {
    member.is_some_and(|member| scene.directory.group(member.group).size > LARGEST_PARTY)
}

/// Who and what, for a step that raises no event to tell of it.
fn direction(step: &Step) -> Option<(&str, String)> {
    Some(match &step.op {
        Op::Spawn(spawn) => {
            let count = if spawn.count() == 1 {
                String::new()
            } else {
                format!("{} × ", grouped(spawn.count()))
            };
            (
                spawn.name.as_ref().unwrap_or(&spawn.template),
                format!("enters ({count}{})", spawn.template),
            )
        }
        Op::Fight(fight) => {
            let teams: Vec<_> = fight.teams.iter().map(|team| team.name.as_str()).collect();
            ("", format!("fight: {}", teams.join(" against ")))
        }
        Op::Despawn(name) => (name, "leaves".to_owned()),
        Op::Vanish(name) => (name, "vanishes".to_owned()),
        Op::Pause(paused) => ("", if *paused { "paused" } else { "unpaused" }.to_owned()),
        Op::Hold(held) => ("", if *held { "held" } else { "released" }.to_owned()),
        Op::Dilation(dilation) => ("", format!("time runs at ×{dilation}")),
        Op::Act(_)
        | Op::Use(_)
        | Op::Time(_)
        | Op::Flush
        | Op::Repeat { .. }
        | Op::Expect(_)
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
