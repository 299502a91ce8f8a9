//! What a simulation is to find out, and how each part of that is written on a command line.

use std::str::FromStr;

use massforge::{Number, Time};
use serde::{Deserialize, Serialize};

use crate::setting::Setting;

pub(super) const MAX_VARIANTS: usize = 256;
/// A range with a fraction at either end, and no step, is cut into this many.
const PARTS: i64 = 4;

/// What to play, and what to ask of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Study {
    /// How many seeds to play, or with a `precision` the most.
    pub runs: Option<u64>,
    /// The first seed, in place of the scenario's.
    pub seed: Option<u64>,
    /// Values to replace in every run.
    pub set: Vec<Setting>,
    /// Formulas to read at the end of each run.
    pub measures: Vec<NamedFormula>,
    /// What to find out.
    pub question: Question,
    /// The figure that the question, the precision and a heat map are about.
    pub focus: Option<Focus>,
    /// Plays on until the answer's interval is no wider than this.
    pub precision: Option<Number>,
    /// Which fighters share a row of figures.
    pub units: Grouping,
}

/// What a [`Study`] asks.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Question {
    /// The figures of each combination of these values, or with none of the file as it is.
    Vary(Vec<Sweep>),
    /// The value at which the focus meets its target.
    Solve(Span),
    /// How far each key moves the focus.
    Weights(Vec<Nudge>),
    /// Who beats whom.
    RoundRobin {
        /// Each is a template, perhaps with effects to start with: `knight+sword`.
        entrants: Vec<String>,
        /// Plays line-ups of this many, in place of duels.
        team_size: Option<usize>,
    },
}

impl Default for Question {
    fn default() -> Self {
        Self::Vary(Vec::new())
    }
}

/// Which fighters share a row of figures. Summons always go by their template.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// Those that the `fight` step lists under one name.
    #[default]
    Name,
    /// A team's members of one template.
    Template,
}

/// `NAME=FORMULA`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedFormula {
    /// What its figure is called.
    pub name: String,
    /// A scenario's formula.
    pub formula: String,
}

/// `NAME` or `NAME=VALUE`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Focus {
    /// A measure, a team for its win rate, or both as in `red.time_to_kill`.
    pub name: String,
    /// What to solve for.
    pub target: Option<Number>,
}

/// `KEY=LOW..HIGH`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    /// As in a [`Setting`].
    pub key: String,
    /// The least value to try.
    pub low: Number,
    /// The greatest.
    pub high: Number,
}

/// `KEY=+STEP`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nudge {
    /// As in a [`Setting`].
    pub key: String,
    /// What is added to its value.
    pub step: Number,
}

/// `KEY=A,B,C`, where each of those may be a range, `LOW..HIGH` or `LOW..HIGH:STEP`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// As in a [`Setting`].
    pub key: String,
    /// With the ranges written out.
    pub values: Vec<String>,
}

/// A number, a time in seconds, or a percentage as a share.
///
/// # Errors
/// If it is none of those.
pub fn parse_amount(text: &str) -> Result<Number, String> {
    let text = text.trim();
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    let amount = match unsigned.strip_suffix('%') {
        Some(percent) => percent.trim().parse().ok().map(|it: Number| it / Number::from(100)),
        None => unsigned.parse().ok().or_else(|| unsigned.parse().ok().map(Time::as_secs_number)),
    };
    amount.ok_or_else(|| format!("`{text}` is not a number, a time or a percentage"))
}

fn split(text: &str, form: &str) -> Result<Setting, String> {
    text.parse().map_err(|mistake| format!("{mistake}; write {form}"))
}

impl FromStr for NamedFormula {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "NAME=FORMULA, as in gold=a.gold";
        let Setting { key, value } = split(text, FORM)?;
        if key.ends_with(['<', '>', '!']) || value.starts_with('=') {
            return Err(format!("the formula needs a name; write {FORM}"));
        }
        Ok(Self { name: key, formula: value })
    }
}

impl FromStr for Focus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, target) = match text.rsplit_once('=') {
            Some((name, target)) => (name, Some(parse_amount(target)?)),
            None => (text, None),
        };
        Ok(Self { name: name.trim().to_owned(), target })
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Setting { key, value } = split(text, "KEY=LOW..HIGH")?;
        let (low, high) = value.split_once("..").ok_or("it needs a range; write KEY=LOW..HIGH")?;
        let (low, high) = (parse_amount(low)?, parse_amount(high)?);
        if low >= high {
            return Err(format!("the range must rise, but it goes from {low} to {high}"));
        }
        Ok(Self { key, low, high })
    }
}

impl FromStr for Nudge {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Setting { key, value } = split(text, "KEY=+STEP")?;
        if value.ends_with('%') {
            return Err("a step is an amount to add, such as +0.05, and not a percentage".into());
        }
        match parse_amount(&value)? {
            Number::ZERO => Err("the step cannot be 0".to_owned()),
            step => Ok(Self { key, step }),
        }
    }
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Setting { key, value } = text.parse()?;
        Ok(Self { key, values: values(&value)? })
    }
}

impl Sweep {
    pub(super) fn settings(&self) -> impl Iterator<Item = Setting> {
        self.values.iter().map(|value| Setting { key: self.key.clone(), value: value.clone() })
    }
}

/// Splits a list at its commas, and writes out its ranges.
pub(super) fn values(list: &str) -> Result<Vec<String>, String> {
    let mut values = Vec::new();
    for value in items(list)? {
        match range(value) {
            Some(range) => values.extend(range?),
            None if value.is_empty() => return Err("a value is empty".to_owned()),
            None => values.push(value.to_owned()),
        }
    }
    Ok(values)
}

/// A comma in brackets, or in a string that begins a value or is in brackets, is the value's own.
fn items(list: &str) -> Result<Vec<&str>, String> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut characters = list.char_indices();
    while let Some((place, character)) = characters.next() {
        match character {
            '"' | '\'' if depth > 0 || list[start..place].trim().is_empty() => {
                while let Some((_, inner)) = characters.next().filter(|it| it.1 != character) {
                    if (character, inner) == ('"', '\\') {
                        characters.next();
                    }
                }
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                items.push(list[start..place].trim());
                start = place + 1;
            }
            _ => {}
        }
    }
    items.push(list[start..].trim());
    if depth == 0 { Ok(items) } else { Err("its brackets do not match".to_owned()) }
}

/// `None` if the text does not begin as a range does.
fn range(text: &str) -> Option<Result<Vec<String>, String>> {
    let (first, rest) = text.split_once("..")?;
    let first = parse_amount(first).ok()?;
    let wrong = |mistake| format!("in `{text}`, {mistake}; write LOW..HIGH or LOW..HIGH:STEP");
    Some(steps(first, rest).map_err(wrong))
}

fn steps(first: Number, rest: &str) -> Result<Vec<String>, String> {
    let (last, step) = rest.split_once(':').map_or((rest, None), |(last, step)| (last, Some(step)));
    let last = parse_amount(last)?;
    let length = (last - first).abs();
    let step = match step {
        Some(step) => parse_amount(step)?.abs(),
        None if length == Number::ZERO || [first, last].iter().all(|end| *end == end.floor()) => {
            Number::ONE
        }
        None => Number::from_millionths((length.millionths() / PARTS).max(1)),
    };
    let count = length.millionths().checked_div(step.millionths()).ok_or("the step is 0")?;
    if count >= MAX_VARIANTS as i64 {
        let count = count.unsigned_abs() + 1;
        return Err(format!("there are {count} values, and the most is {MAX_VARIANTS}"));
    }
    let step = if last < first { -step } else { step };
    Ok((0..=count).map(|place| (first + step * Number::from_int(place)).to_string()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_has_values_ranges_and_lists() {
        for (text, expected) in [
            ("1..3,8", "1|2|3|8"),
            ("0.1..0.5", "0.1|0.2|0.3|0.4|0.5"),
            ("10..0:4", "10|6|2"),
            ("-1..1", "-1|0|1"),
            ("500ms..1.5s:0.5s", "0.5|1|1.5"),
            ("random(1, 2), 'a,b'", "random(1, 2)|'a,b'"),
            (r#"["a", "]"],[]"#, r#"["a", "]"]|[]"#),
        ] {
            assert_eq!(values(text).unwrap().join("|"), expected);
        }
        for text in ["1..", "1..5:0", "1..x", "0..1000", "[1,2", "1,,2"] {
            values(text).unwrap_err();
        }
    }
}
