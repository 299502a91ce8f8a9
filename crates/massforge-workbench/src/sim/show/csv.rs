//! The findings for a spreadsheet: one row for each number that has an interval, and for each share.

use std::error::Error;

use ::csv::{QuoteStyle, WriterBuilder};
use massforge::Number;

use crate::sim::Findings;
use crate::sim::findings::{Figure, Share};
use crate::sim::sample::Source;
use crate::sim::statistics::Estimate;
use crate::text::printable;

#[rustfmt::skip]
const COLUMNS: [&str; 17] = [
    "team", "measure", "kind", "name", "runs", "mean", "interval_low", "interval_high",
    "lowest", "lowest_seed", "highest", "highest_seed",
    "change", "change_low", "change_high", "p_value", "exceeds_noise",
];

pub fn csv(findings: &Findings) -> Result<String, Box<dyn Error>> {
    let mut writer =
        WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    let keys = findings.variants[0].settings.iter().map(|setting| text(&setting.key));
    writer.write_record(keys.chain(COLUMNS.map(String::from)))?;
    for outcome in &findings.variants {
        let values = outcome.settings.iter().map(|setting| {
            setting.value.parse().map_or_else(|_| text(&setting.value), |it: Number| it.to_string())
        });
        let shares = outcome.shares.iter().flat_map(|share| share_rows(share, findings.runs));
        for mut row in outcome.figures.iter().map(figure_row).chain(shares) {
            row.resize(COLUMNS.len(), String::new());
            writer.write_record(values.clone().chain(row))?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A user's text, which a spreadsheet must not take for a formula.
fn text(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn estimate(estimate: Option<Estimate>) -> [String; 3] {
    let end = |end: usize| estimate.and_then(|it| it.interval).map(|ends| ends[end]);
    [estimate.map(|it| it.mean), end(0), end(1)].map(cell)
}

fn figure_row(figure: &Figure) -> Vec<String> {
    let team = cell(figure.team.as_deref().map(text));
    let (kind, name) = (String::new(), String::new());
    let mut row = vec![team, figure.measure.key.to_owned(), kind, name, figure.runs.to_string()];
    row.extend(estimate(figure.estimate));
    for run in [figure.lowest, figure.highest] {
        row.extend([cell(run.map(|run| run.value)), cell(run.map(|run| run.seed))]);
    }
    if let Some(change) = figure.change {
        row.extend(estimate(Some(change.estimate)));
        row.extend([format!("{:.3e}", change.p_value), change.exceeds_noise.to_string()]);
    }
    row
}

fn share_rows(share: &Share, runs: u64) -> [Vec<String>; 5] {
    let values = [
        ("uses", share.uses),
        ("damage", share.damage),
        ("damage_share", share.damage_share),
        ("healing", share.healing),
        ("healing_share", share.healing_share),
    ];
    let (kind, name) = match &share.source {
        Source::Ability(name) => ("ability", name.as_str()),
        Source::Effect(name) => ("effect", name.as_str()),
        Source::Other => ("other", ""),
    };
    values.map(|(measure, value)| {
        vec![
            text(&share.team),
            measure.to_owned(),
            kind.to_owned(),
            text(name),
            runs.to_string(),
            value.to_string(),
        ]
    })
}
