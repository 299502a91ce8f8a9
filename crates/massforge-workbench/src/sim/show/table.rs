//! The findings for a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::words::{amount, part};
use crate::output::Output;
use crate::sim::Findings;
use crate::text::printable;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const NOTABLE: Style = AnsiColor::Yellow.on_default();

/// Rows of cells. The first column is set to the left, and the others to the right.
#[derive(Default)]
struct Grid(Vec<(Style, Vec<String>)>);

impl Grid {
    fn row<T: AsRef<str>>(&mut self, style: Style, cells: impl IntoIterator<Item = T>) {
        self.0.push((style, cells.into_iter().map(|cell| printable(cell.as_ref())).collect()));
    }

    fn print(&self, out: &mut dyn Output) {
        let columns = self.0.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
        // A row of one cell is a heading, which may run over the other columns.
        let rows = self.0.iter().map(|(_, cells)| cells).filter(|cells| cells.len() > 1);
        let widest = |column| {
            rows.clone().filter_map(|cells| cells.get(column)).map(|it: &String| it.width()).max()
        };
        let widths: Vec<_> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
        out.print("");
        for (style, cells) in &self.0 {
            let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let gap = " ".repeat(width.saturating_sub(cell.width()));
                if column == 0 { format!("{cell}{gap}") } else { format!("  {gap}{cell}") }
            });
            out.print(out.paint(*style, padded.collect::<String>().trim_end()));
        }
    }
}

pub fn table(findings: &Findings, out: &mut dyn Output) {
    out.print(printable(&format!("{}: {}", findings.file, findings.extent())));
    if findings.is_sweep() {
        out.print(printable(&format!(
            "Varying {}. Changes are from the first row.",
            findings.keys()
        )));
        sweep(findings).print(out);
        compared_shares(findings).print(out);
    } else {
        figures(findings).print(out);
        shares(findings).print(out);
    }
    out.print("");
    for flaw in findings.flaws() {
        out.print(out.paint(NOTABLE, printable(&flaw)));
    }
    out.print(printable(&(findings.replay_hint() + &findings.replay())));
}

fn figures(findings: &Findings) -> Grid {
    let (mut grid, mut heading) = (Grid::default(), None);
    grid.row(QUIET, ["", "mean", "95% interval", "lowest", "highest"]);
    for (_, figure) in findings.comparisons().flatten() {
        if heading.replace(&figure.team) != Some(&figure.team) {
            grid.row(BOLD, [figure.team.as_deref().unwrap_or("The fight")]);
        }
        let (title, [lowest, highest]) = (format!("  {}", figure.measure.title), figure.extremes());
        grid.row(PLAIN, [title, figure.mean(), figure.interval(), lowest, highest]);
    }
    grid
}

fn sweep(findings: &Findings) -> Grid {
    let mut grid = Grid::default();
    grid.row(QUIET, ["", "mean", "95% interval", "change", "", "lowest", "highest"]);
    for comparison in findings.comparisons() {
        let (_, first) = comparison[0];
        let team = first.team.as_ref().map(|team| format!("{team}: ")).unwrap_or_default();
        grid.row(BOLD, [team + first.measure.title]);
        for (outcome, figure) in comparison {
            let ((change, verdict), [lowest, highest]) = (figure.change(), figure.extremes());
            let label = format!("  {}", outcome.label());
            let cells =
                [label, figure.mean(), figure.interval(), change, verdict.into(), lowest, highest];
            grid.row(if figure.exceeds_noise() { NOTABLE } else { PLAIN }, cells);
        }
    }
    grid
}

fn shares(findings: &Findings) -> Grid {
    let (mut grid, mut heading) = (Grid::default(), None);
    grid.row(QUIET, ["In a mean run", "uses", "damage", "share", "healing", "share"]);
    for share in &findings.variants[0].shares {
        if heading.replace(&share.team) != Some(&share.team) {
            grid.row(BOLD, [&share.team]);
        }
        let [uses, damage, healing] = [share.uses, share.damage, share.healing]
            .map(|value| if value > 0.0 { amount(value) } else { String::new() });
        let source = format!("  {}", share.source.label());
        grid.row(
            PLAIN,
            [source, uses, damage, part(share.damage_share), healing, part(share.healing_share)],
        );
    }
    grid
}

fn compared_shares(findings: &Findings) -> Grid {
    let mut grid = Grid::default();
    let labels = findings.variants.iter().map(|outcome| outcome.label());
    grid.row(QUIET, ["Share of damage".to_owned()].into_iter().chain(labels));
    for team in &findings.teams {
        let mut heading = Some([team]);
        for source in findings.sources(team) {
            let shares = findings.variants.iter().map(|outcome| outcome.share(team, source));
            let cells: Vec<_> =
                shares.map(|it| part(it.map_or(0.0, |it| it.damage_share))).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                heading.take().into_iter().for_each(|heading| grid.row(BOLD, heading));
                grid.row(PLAIN, [format!("  {}", source.label())].into_iter().chain(cells));
            }
        }
    }
    grid
}
