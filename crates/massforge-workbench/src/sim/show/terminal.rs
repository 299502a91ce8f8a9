//! The findings for a terminal. The answer comes last, where the eye is.

use anstyle::{Ansi256Color, AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::answers::answers;
use super::details;
use super::table::{Mark, Table, Tone};
use crate::output::Output;
use crate::sim::Findings;
use crate::text::printable;

const BOLD: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const NOTABLE: Style = AnsiColor::Yellow.on_default();
/// From purple through white to green, all light enough for black text.
const HEAT: [u8; 7] = [141, 183, 189, 255, 158, 115, 79];
/// With more, the tables of sources, units and effects would bury the figures.
const MOST_DETAILED_VARIANTS: usize = 8;

pub fn print(findings: &Findings, out: &mut dyn Output) {
    out.print(printable(&format!("{}: {}", findings.file, findings.extent())));
    findings.conditions().iter().for_each(|sentence| out.print(printable(sentence)));
    for fights in findings.fights() {
        if let Some(title) = findings.fight_title(&fights) {
            out.print("");
            out.print(out.paint(BOLD.underline(), printable(&title)));
        }
        table(&details::figures(findings, &fights), out);
        if findings.variants.len() <= MOST_DETAILED_VARIANTS {
            for make in [details::shares, details::units, details::effects] {
                table(&make(findings, &fights), out);
            }
        }
    }
    table(&details::refusals(findings), out);
    if let Some(replay) = findings.replay() {
        out.print("");
        if findings.variants.len() > MOST_DETAILED_VARIANTS && !findings.teams.is_empty() {
            out.print(
                "The figures of each ability, unit and effect are in --report, --json and --csv.",
            );
        }
        out.print(printable(&replay.concat()));
    }
    findings.flaws().iter().for_each(|flaw| out.print(out.paint(NOTABLE, printable(flaw))));
    answers(findings).iter().for_each(|answer| table(answer, out));
}

/// The first column is set to the left, and the others to the right.
fn table(table: &Table, out: &mut dyn Output) {
    if table.is_empty() {
        return;
    }
    out.print("");
    let indent = if table.body().count() < table.rows.len() { "  " } else { "" };
    let text = |column: usize, text: &str| {
        [if column == 0 { indent } else { "" }, &printable(text)].concat()
    };
    let mut head: Vec<_> = table.head.iter().map(|it| printable(it)).collect();
    if table.lead.is_empty() && head[0].is_empty() && table.title.width() <= 24 {
        head[0] = printable(&table.title);
    } else {
        out.print(out.paint(BOLD, printable(&table.title)));
        table.lead.iter().for_each(|sentence| out.print(printable(sentence)));
    }
    let columns = table.columns(|cell| !cell.text.is_empty()).into_iter().map(|column| {
        let widths = table.body().map(|row| text(column, &row.cells[column].text).width());
        (column, widths.fold(head[column].width(), usize::max))
    });
    let columns: Vec<_> = columns.collect();
    let padded = |&(column, width): &(usize, usize), text: &str| {
        let gap = " ".repeat(width - text.width());
        if column == 0 { format!("{text}{gap}") } else { format!("  {gap}{text}") }
    };
    if !columns.is_empty() {
        let line: String = columns.iter().map(|it| padded(it, &head[it.0])).collect();
        out.print(out.paint(QUIET, line.trim_end()));
    }
    for row in &table.rows {
        if row.tone == Tone::Heading {
            out.print(out.paint(BOLD, printable(&row.cells[0].text)));
            continue;
        }
        let cells = columns.iter().map(|it| {
            let cell = &row.cells[it.0];
            let text = padded(it, &text(it.0, &cell.text));
            let Mark::Heat(heat) = cell.mark else { return text };
            let colour = Ansi256Color(HEAT[(heat * (HEAT.len() - 1) as f64).round() as usize]);
            out.paint(Ansi256Color(16).on(colour), text)
        });
        let line: String = cells.collect();
        let style = if row.tone == Tone::Notable { NOTABLE } else { Style::new() };
        out.print(out.paint(style, line.trim_end()));
    }
}
