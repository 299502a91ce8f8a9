//! A play as JSON Lines.

use std::fmt::{self, Display, Write};

use massforge::{Detail, Diagnostic, Event, EventKinds, Number, Origin, Time};
use serde_json::json;

use crate::error::Error;
use crate::output::Output;
use crate::runner::{
    Battle, Check, Comparison, Ending, Finding, Observer, Replay, Scene, Summary, Timing,
    gameplay_events,
};
use crate::scenario::Step;
use crate::text::escape_controls;

/// One JSON object, built in order. It takes numbers as text, since a float would lose their digits.
#[derive(Default)]
pub struct Object(String);

impl Object {
    /// A value whose `Display` is JSON: a number, a flag or another object.
    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        let comma = if self.0.is_empty() { "" } else { ", " };
        let _ = write!(self.0, "{comma}{}: {value}", Text(key));
        self
    }

    pub fn text(self, key: &str, value: impl AsRef<str>) -> Self {
        self.with(key, Text(value.as_ref()))
    }

    fn optional(self, key: &str, value: Option<impl AsRef<str>>) -> Self {
        value.into_iter().fold(self, |object, value| object.text(key, value))
    }

    /// In seconds, always with a decimal point.
    pub fn time(self, key: &str, time: Time) -> Self {
        let seconds = time.as_secs_number();
        self.with(
            key,
            format_args!("{seconds}{}", if seconds == seconds.floor() { ".0" } else { "" }),
        )
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0)
    }
}

/// A JSON string.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape_controls(&json!(self.0).to_string()).fmt(f)
    }
}

/// Writes a line of JSON for each mistake.
pub fn write_errors(out: &mut dyn Output, error: &Error) {
    for mistake in error.diagnostics() {
        out.print(diagnostic_line("error", mistake));
    }
}

/// Writes a line of JSON for each warning, and then their count.
pub fn write_warnings(out: &mut dyn Output, warnings: &[Diagnostic]) {
    for warning in warnings {
        out.print(diagnostic_line("warning", warning));
    }
    out.print(
        Object::default().with("summary", Object::default().with("warnings", warnings.len())),
    );
}

fn diagnostic_line(key: &str, diagnostic: &Diagnostic) -> Object {
    let mut body = Object::default().text("message", diagnostic.message());
    if let Some(at) = diagnostic.location() {
        body = body.text("file", at.file()).with("line", at.line()).with("column", at.column());
    }
    Object::default().with(key, body.optional("help", diagnostic.help()))
}

pub struct JsonLines {
    out: Box<dyn Output>,
    events: bool,
}

impl JsonLines {
    pub fn new(out: Box<dyn Output>, events: bool) -> Self {
        Self { out, events }
    }
}

impl Observer for JsonLines {
    fn wants(&self) -> EventKinds {
        if self.events { gameplay_events() } else { EventKinds::NONE }
    }

    fn step_ended(&mut self, _: Scene<'_>, _: &Step) {
        self.out.flush();
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        if self.out.is_open() {
            self.out.print(describe(scene, event));
        }
    }

    fn check(&mut self, _: Scene<'_>, check: &Check<'_>) {
        let line = Object::default().text("check", check.subject());
        let line = match check.finding {
            Finding::Formula { value, expected: Some(expected), .. } => {
                line.with("value", value).with("expected", expected)
            }
            Finding::Formula { value, expected: None, .. } => {
                line.with("value", value).with("expected", true)
            }
            Finding::Outcome { answer, expected } => {
                line.text("value", answer.name()).text("expected", expected.name())
            }
        };
        self.out.print(line.with("ok", check.held()));
    }

    fn fight_ended(&mut self, _: Scene<'_>, battle: &Battle) {
        let ending = match battle.ending {
            Ending::Won(_) => "won",
            Ending::Draw => "draw",
            Ending::Timeout => "timeout",
        };
        let living = battle.teams.iter();
        let fight = Object::default()
            .text("ending", ending)
            .optional("winner", battle.winner().map(|winner| &winner.team))
            .time("length", battle.length)
            .with(
                "living",
                living.fold(Object::default(), |all, it| all.with(&it.team, it.living)),
            );
        self.out.print(Object::default().with("fight", fight));
    }

    fn timing(&mut self, _: Scene<'_>, timing: &Timing) {
        let Timing { frames, mean_ms, median_ms, p99_ms, max_ms } = *timing;
        let figures = [
            ("mean_ms", mean_ms),
            ("median_ms", median_ms),
            ("p99_ms", p99_ms),
            ("max_ms", max_ms),
        ];
        let timing = figures
            .into_iter()
            .fold(Object::default().with("frames", frames), |object, (key, ms)| {
                object.with(key, format_args!("{ms:.6}"))
            });
        self.out.print(Object::default().with("timing", timing));
    }

    fn replayed(&mut self, _: Scene<'_>, replay: &Replay) {
        let line = Object::default().text("verify", replay.disturbance.name());
        self.out.print(match &replay.result {
            Comparison::Agreed => line.with("ok", true),
            Comparison::Skipped(skip) => line
                .with("ok", true)
                .text("skipped", skip.name())
                .text("message", skip.description()),
            Comparison::Diverged(divergence) => line
                .with("ok", false)
                .text("message", divergence.message())
                .with("line", divergence.location().map_or(0, |at| at.line())),
        });
    }

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Error> {
        let line = Object::default().time("time", summary.time);
        let line = line.with("checks", summary.checks).with("failed", summary.failed);
        let line = line.text("hash", scene.world.state_hash().to_string());
        self.out.print(Object::default().with("summary", line));
        Ok(self.out.close()?)
    }
}

/// An event with names in place of its handles and IDs.
pub fn describe(scene: Scene<'_>, event: &Event) -> Object {
    let rules = scene.world.rules();
    let line = Object::default()
        .text("event", event.kind().name())
        .time("time", event.time())
        .optional("entity", event.entity().map(|entity| scene.directory.name(entity)))
        .optional("other", event.other().map(|entity| scene.directory.name(entity)));
    let line = match event.origin() {
        Some(Origin::Effect(effect)) => line.text("effect", rules.name(effect)),
        Some(Origin::Ability(ability)) => line.text("ability", rules.name(ability)),
        _ => line,
    };
    details(line, scene, event)
}

fn details(line: Object, scene: Scene<'_>, event: &Event) -> Object {
    let (world, rules) = (scene.world, scene.world.rules());
    match *event.detail() {
        Detail::Applied { stacks, .. }
        | Detail::Reapplied { stacks, .. }
        | Detail::StacksDropped { stacks, .. } => line.with("stacks", stacks),
        Detail::Pulse { number, .. } | Detail::ChannelPulse { number, .. } => {
            line.with("number", number)
        }
        Detail::Removed { reason, .. } => line.text("reason", reason.name()),
        Detail::Refused { reason, .. } => line.text("reason", reason.name()),
        Detail::Cancelled { reason, .. } => line.text("reason", reason.name()),
        Detail::Warning { warning, .. } => line.text("warning", warning.name()),
        Detail::Damaged { kind, amount, absorbed, overkill, .. } => line
            .optional("kind", kind.map(|kind| rules.name(kind)))
            .with("amount", amount)
            .with("absorbed", absorbed)
            .with("overkill", overkill),
        Detail::Healed { amount, overheal, .. } => {
            line.with("amount", amount).with("overheal", overheal)
        }
        Detail::Cue { cue, .. } => {
            let add = |object: Object, &(input, value): &(_, Number)| {
                object.with(world.name(input), value)
            };
            line.text("cue", world.name(cue))
                .with("inputs", event.inputs().iter().fold(Object::default(), add))
        }
        Detail::Raised { event, .. } => line.text("name", rules.name(event)),
        Detail::Crossed { attribute, level, entered, .. } => line
            .text("attribute", rules.name(attribute))
            .with("level", level)
            .with("entered", entered),
        _ => line,
    }
}
