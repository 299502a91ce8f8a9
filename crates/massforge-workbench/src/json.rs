//! A play as JSON Lines.

use std::io::{self, Write};

use indexmap::IndexMap;
use massforge::{
    Culprit, Diagnostic, Event, EventKind, EventKinds, FieldValue, Findings, HashSection, Number,
    Origin, Time, World,
};
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::value::RawValue;

use crate::error::Error;
use crate::link::Bandwidth;
use crate::output::Output;
use crate::runner::{
    Battle, Check, Comparison, Ending, Finding, Observer, Replay, ReplaySummary, Scene, Summary,
    Timing,
};
use crate::scenario::Step;
use crate::text::escape_controls;

/// A line that is one object under one key.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Line<'a> {
    Error(Problem<'a>),
    Warning(Problem<'a>),
    Fight {
        ending: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        winner: Option<&'a str>,
        length: Value<'a>,
        living: IndexMap<&'a str, usize>,
    },
    Timing(&'a Timing),
    Note {
        time: Value<'a>,
        text: &'a str,
    },
    Replay(ReplayLine<'a>),
    Bandwidth(&'a Bandwidth),
    Summary {
        time: Value<'a>,
        checks: u64,
        failed: u64,
        hash: String,
    },
    #[serde(rename = "summary")]
    Checked {
        warnings: usize,
    },
}

#[derive(Serialize)]
struct Problem<'a> {
    message: &'a str,
    code: &'static str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> From<&'a Diagnostic> for Problem<'a> {
    fn from(found: &'a Diagnostic) -> Self {
        let place = found.location().map(|at| Place {
            file: at.file(),
            line: at.line(),
            column: at.column(),
        });
        Self { message: found.message(), code: found.code().name(), place, help: found.help() }
    }
}

#[derive(Serialize)]
struct CheckLine<'a> {
    check: String,
    value: Value<'a>,
    expected: Value<'a>,
    ok: bool,
}

#[derive(Default, Serialize)]
struct VerifyLine<'a> {
    verify: &'static str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
}

#[derive(Serialize)]
struct ReplayLine<'a> {
    ok: bool,
    time: Value<'a>,
    commands: u64,
    hashes: u64,
    newly_refused: u64,
    unanswered: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    divergence: Option<DivergenceLine<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<massforge::Ending>,
    message: String,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct DivergenceLine<'a> {
    from: Value<'a>,
    to: Value<'a>,
    sections: &'a [HashSection],
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Culprit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded_by: Option<&'a str>,
}

impl<'a> From<&'a ReplaySummary> for ReplayLine<'a> {
    fn from(summary: &'a ReplaySummary) -> Self {
        let Findings { commands, hashes, newly_refused, unanswered, .. } = summary.findings;
        let divergence = summary.findings.divergence.as_ref().map(|found| DivergenceLine {
            from: Value::Seconds(found.from),
            to: Value::Seconds(found.to),
            sections: &found.sections,
            command: found.command,
            recorded_by: found.recorded_by.as_deref(),
        });
        Self {
            ok: summary.passed(),
            time: Value::Seconds(summary.time),
            commands,
            hashes,
            newly_refused,
            unanswered,
            divergence,
            ending: summary.ending,
            message: summary.verdict(),
            remarks: summary.remarks(),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Value<'a> {
    Text(&'a str),
    Name(String),
    Flag(bool),
    Count(u32),
    #[serde(serialize_with = "digits")]
    Number(Number),
    #[serde(serialize_with = "seconds")]
    Seconds(Time),
    List(Vec<Self>),
    Object(IndexMap<&'a str, Self>),
}

/// A float would lose some of them.
fn digits<S: Serializer>(number: &impl ToString, serializer: S) -> Result<S::Ok, S::Error> {
    RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer)
}

/// Always with a decimal point.
fn seconds<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    let seconds = time.as_secs_number();
    digits(
        &format_args!("{seconds}{}", if seconds == seconds.floor() { ".0" } else { "" }),
        serializer,
    )
}

/// One line, with a space after each comma and colon.
struct Spaced;

impl Formatter for Spaced {
    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}

fn write(out: &mut dyn Output, line: &impl Serialize) {
    let mut json = Vec::new();
    line.serialize(&mut serde_json::Serializer::with_formatter(&mut json, Spaced))
        .expect("every key is text, and every number is valid JSON");
    out.print(escape_controls(&String::from_utf8_lossy(&json)));
}

/// Writes a line of JSON for each mistake.
pub fn write_errors(out: &mut dyn Output, error: &Error) {
    error.diagnostics().iter().for_each(|mistake| write(out, &Line::Error(mistake.into())));
}

/// Writes a line of JSON for each warning, and then their count.
pub fn write_warnings(out: &mut dyn Output, warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| write(out, &Line::Warning(warning.into())));
    write(out, &Line::Checked { warnings: warnings.len() });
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
        if self.events { EventKinds::ALL } else { EventKinds::NONE }
    }

    fn step_ended(&mut self, _: Scene<'_>, _: &Step) {
        self.out.flush();
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        if self.out.is_open() {
            write(&mut *self.out, &describe(scene, event));
        }
    }

    fn check(&mut self, _: Scene<'_>, check: &Check<'_>) {
        let (value, expected) = match check.finding {
            Finding::Formula { value, expected, .. } => {
                (Value::Number(value), expected.map_or(Value::Flag(true), Value::Number))
            }
            Finding::Outcome { answer, expected } => {
                (Value::Text(answer.name()), Value::Text(expected.name()))
            }
        };
        write(
            &mut *self.out,
            &CheckLine { check: check.subject(), value, expected, ok: check.held() },
        );
    }

    fn fight_ended(&mut self, _: Scene<'_>, battle: &Battle) {
        let line = Line::Fight {
            ending: match battle.ending {
                Ending::Won(_) => "won",
                Ending::Draw => "draw",
                Ending::Timeout => "timeout",
            },
            winner: battle.winner().map(|winner| winner.team.as_str()),
            length: Value::Seconds(battle.length),
            living: battle.teams.iter().map(|it| (it.team.as_str(), it.living)).collect(),
        };
        write(&mut *self.out, &line);
    }

    fn timing(&mut self, _: Scene<'_>, timing: &Timing) {
        write(&mut *self.out, &Line::Timing(timing));
    }

    fn warning(&mut self, warning: &Diagnostic) {
        write(&mut *self.out, &Line::Warning(warning.into()));
    }

    fn measured(&mut self, _: Scene<'_>, bandwidth: &Bandwidth) {
        write(&mut *self.out, &Line::Bandwidth(bandwidth));
    }

    fn replayed(&mut self, _: Scene<'_>, replay: &Replay) {
        let mut line =
            VerifyLine { verify: replay.disturbance.name(), ok: true, ..VerifyLine::default() };
        match &replay.result {
            Comparison::Agreed => {}
            Comparison::Skipped(skip) => {
                line.skipped = Some(skip.name());
                line.message = Some(skip.description());
            }
            Comparison::Diverged(divergence) => {
                line.ok = false;
                line.message = Some(divergence.message());
                line.line = divergence.location().map(|at| at.line());
            }
        }
        write(&mut *self.out, &line);
    }

    fn noted(&mut self, scene: Scene<'_>, text: &str) {
        write(&mut *self.out, &Line::Note { time: Value::Seconds(scene.world.time()), text });
    }

    fn replay_ended(&mut self, _: Scene<'_>, summary: &ReplaySummary) {
        write(&mut *self.out, &Line::Replay(summary.into()));
    }

    fn finish(&mut self, scene: Scene<'_>, summary: &Summary) -> Result<(), Error> {
        let Summary { time, checks, failed, .. } = *summary;
        let hash = scene.world.state_hash().to_string();
        write(&mut *self.out, &Line::Summary { time: Value::Seconds(time), checks, failed, hash });
        Ok(self.out.close()?)
    }
}

/// An event with names in place of its handles and IDs.
fn describe<'a>(scene: Scene<'a>, event: &Event) -> IndexMap<&'a str, Value<'a>> {
    let (world, rules) = (scene.world, scene.world.rules());
    let mut line = IndexMap::from([
        ("event", Value::Text(event.kind().name())),
        ("time", Value::Seconds(event.time())),
    ]);
    for (key, party) in [("entity", event.entity()), ("other", event.other())] {
        line.extend(party.map(|party| (key, Value::Name(scene.directory.name(party)))));
    }
    line.extend(match event.origin() {
        Some(Origin::Effect(effect)) => Some(("effect", Value::Text(rules.name(effect)))),
        Some(Origin::Ability(ability)) => Some(("ability", Value::Text(rules.name(ability)))),
        _ => None,
    });
    event.detail().for_each_field(|key, field| {
        // The key `event` is taken by the kind.
        let key = if matches!(field, FieldValue::CustomEvent(_)) { "name" } else { key };
        line.extend(value(world, field).map(|value| (key, value)));
    });
    if matches!(event.kind(), EventKind::Cue | EventKind::Launched) {
        let inputs =
            event.inputs().iter().map(|&(input, it)| (world.name(input), Value::Number(it)));
        line.insert("inputs", Value::Object(inputs.collect()));
    }
    if !event.labels().is_empty() {
        let labels = event.labels().iter().map(|&label| Value::Text(world.name(label)));
        line.insert("labels", Value::List(labels.collect()));
    }
    line
}

/// The name that JSON gives an event's field, if that is a definition, a tag, a cue or a reason.
pub fn field_name(world: &World, field: FieldValue) -> Option<&str> {
    let Value::Text(name) = value(world, field)? else { return None };
    Some(name)
}

fn value(world: &World, field: FieldValue) -> Option<Value<'_>> {
    let rules = world.rules();
    Some(match field {
        FieldValue::Number(number) => Value::Number(number),
        FieldValue::Count(count) => Value::Count(count),
        FieldValue::Flag(flag) => Value::Flag(flag),
        FieldValue::Attribute(id) => Value::Text(rules.name(id)),
        FieldValue::Effect(id) => Value::Text(rules.name(id)),
        FieldValue::Ability(id) => Value::Text(rules.name(id)),
        FieldValue::DamageKind(id) => Value::Text(rules.name(id)),
        FieldValue::CustomEvent(id) => Value::Text(rules.name(id)),
        FieldValue::Template(id) => Value::Text(rules.name(id)),
        FieldValue::Tag(tag) => Value::Text(world.name(tag)),
        FieldValue::Cue(cue) => Value::Text(world.name(cue)),
        FieldValue::Refusal(reason) => Value::Text(reason.name()),
        FieldValue::CancelReason(reason) => Value::Text(reason.name()),
        FieldValue::RemovalReason(reason) => Value::Text(reason.name()),
        FieldValue::Warning(warning) => Value::Text(warning.name()),
        // Handles mean nothing outside their world.
        FieldValue::Instance(_)
        | FieldValue::Lifecycle(_)
        | FieldValue::Ticket(_)
        | FieldValue::Payload(_)
        | FieldValue::Key(_)
        | FieldValue::Absent => return None,
    })
}
