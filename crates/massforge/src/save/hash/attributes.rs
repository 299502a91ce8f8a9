//! The hash of attributes. Current values follow from the bases and the instances, and are left out.
//!
//! The bases count as a weighted sum. So whole tables are summed as they lie, and the sum is then
//! corrected for the few rows that are vacant or have regenerated.

use super::mix::{Mix, bits, join};
use crate::handles::Row;
use crate::ids::AttributeId;
use crate::number::Number;
use crate::state::{Sheet, Traits};
use crate::store::{CELLS_PER_LINE, Table};
use crate::view::View;

/// A weight for each cell of a table: that of its line, times that of its place in the pattern.
struct Weights<'a> {
    table: &'a Table<Number>,
    /// As many rows as fill whole lines. It is zero in the columns that hold no base.
    pattern: Vec<u64>,
}

#[inline]
fn line_weight(line: usize) -> u64 {
    Mix::new(line as u64, u64::MAX).end() | 1
}

impl<'a> Weights<'a> {
    fn new(view: View<'a>, sheet: Sheet) -> Self {
        let table = view.state.attributes.table(sheet);
        let mut pattern = vec![0; CELLS_PER_LINE * table.width()];
        for id in view.rules.stored_attributes() {
            let (home, column) = view.base_place(id);
            for row in (0..CELLS_PER_LINE).filter(|_| home == sheet) {
                pattern[row * table.width() + column] = Mix::new(row as u64, id.0).end() | 1;
            }
        }
        Self { table, pattern }
    }

    #[inline]
    fn of(&self, row: Row, column: usize) -> u64 {
        let cell = |row| row * self.table.width() + column;
        let place = self.pattern[cell(row.index() % CELLS_PER_LINE)];
        place.wrapping_mul(line_weight(cell(row.index()) / CELLS_PER_LINE))
    }

    fn total(&self) -> u64 {
        let (pattern, _) = self.pattern.as_chunks::<CELLS_PER_LINE>();
        let lines = pattern.iter().cycle().zip(self.table.lines()).enumerate();
        lines.fold(0, |total: u64, (line, (places, cells))| {
            let term = |at: usize| bits(cells[at]).wrapping_mul(places[at]);
            let sum = (0..CELLS_PER_LINE).map(term).fold(0, u64::wrapping_add);
            total.wrapping_add(sum.wrapping_mul(line_weight(line)))
        })
    }
}

impl View<'_> {
    #[inline]
    fn base_place(self, id: AttributeId) -> (Sheet, usize) {
        Sheet::of_base(id, &self.rules.attributes[id].links)
    }
}

/// The weights of both tables.
struct Bases<'a> {
    view: View<'a>,
    weights: [Weights<'a>; Sheet::ALL.len()],
}

impl Bases<'_> {
    /// What the sum gains if a base is taken to be other than its table has it.
    #[inline]
    fn correction(&self, row: Row, id: AttributeId, base: Number) -> u64 {
        let (sheet, column) = self.view.base_place(id);
        let weights = &self.weights[sheet as usize];
        let stored = weights.table.get(row.index(), column).unwrap_or_default();
        bits(base).wrapping_sub(bits(stored)).wrapping_mul(weights.of(row, column))
    }

    /// Takes out what the row's last entity left behind.
    #[inline(never)]
    fn vacate(&self, row: Row) -> u64 {
        let ids = self.view.rules.stored_attributes();
        ids.map(|id| self.correction(row, id, Number::ZERO)).fold(0, u64::wrapping_add)
    }

    /// Brings the row's bases up to now, and adds their remainders.
    #[inline(never)]
    fn regenerate(&self, row: Row) -> u64 {
        self.view.flows(row).fold(0, |total: u64, (rule, flow)| {
            let (base, flow) = self.view.regenerated(row, rule, flow);
            let remainder = Mix::new(join(rule.attribute.0.into(), row.0), flow.carry as u64);
            let gain = self.correction(row, rule.attribute, base);
            total.wrapping_add(gain).wrapping_add(remainder.end())
        })
    }
}

#[inline(never)]
pub(super) fn attributes(view: View) -> u64 {
    let (thresholds, state) = (view.rules.thresholds.len(), view.state);
    let bases = Bases { view, weights: Sheet::ALL.map(|sheet| Weights::new(view, sheet)) };
    let mut total = bases.weights.iter().map(Weights::total).fold(0, u64::wrapping_add);
    let mut add = |term| total = total.wrapping_add(term);
    for (row, header) in (0..).map(Row).zip(&state.entities.headers) {
        if !header.traits.contains(Traits::EXISTS) {
            add(bases.vacate(row));
            continue;
        }
        if header.traits.contains(Traits::REGENERATES) {
            add(bases.regenerate(row));
        }
        let held = (0..thresholds).filter(|&index| state.attributes.holds(row, index));
        held.for_each(|index| add(Mix::new(row.0, index as u64).word(0_u64).end()));
    }
    total
}
