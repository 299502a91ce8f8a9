//! Attribute values as they were last settled, and which thresholds are held.

use crate::handles::Row;
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::{AttributeLinks, Definitions};
use crate::store::{ColumnMut, Table, flat_fields};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Values {
    pub(crate) base: Number,
    pub(crate) current: Number,
}

/// One of the two tables that hold bases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sheet {
    Currents,
    Bases,
}

impl Sheet {
    pub(crate) const ALL: [Self; 2] = [Self::Currents, Self::Bases];

    /// The table and the column of an attribute's base.
    #[inline]
    pub(crate) fn of_base(id: AttributeId, links: &AttributeLinks) -> (Self, usize) {
        links
            .base_column
            .map_or((Self::Currents, id.index()), |column| (Self::Bases, column.into()))
    }
}

/// An attribute that no effect modifies has one cell for both its values.
#[derive(Clone, Debug)]
pub(crate) struct Attributes {
    currents: Table<Number>,
    bases: Table<Number>,
    /// The last maximum of each attribute that keeps its ratio.
    maxima: Table<Number>,
    /// One bit for each threshold.
    held: Table<u64>,
}

flat_fields!(Attributes { currents, bases, maxima, held });

impl Attributes {
    pub(crate) fn new(rules: &Definitions) -> Self {
        let columns = |column: fn(&AttributeLinks) -> Option<u16>| {
            Table::new(rules.attributes.iter().filter_map(|(_, def)| column(&def.links)).count())
        };
        Self {
            currents: Table::new(rules.attributes.len()),
            bases: columns(|links| links.base_column),
            maxima: columns(|links| links.max_column),
            held: Table::new(rules.thresholds.len().div_ceil(64)),
        }
    }

    /// Makes the row exist, with every value zero and no threshold held.
    pub(crate) fn reset(&mut self, row: Row) {
        self.currents.reset(row.index());
        self.bases.reset(row.index());
        self.maxima.reset(row.index());
        self.held.reset(row.index());
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.currents.reserve(rows);
        self.bases.reserve(rows);
    }

    #[inline]
    pub(crate) fn current(&self, row: Row, attribute: AttributeId) -> Number {
        self.currents[(row.index(), attribute.index())]
    }

    /// Reads one attribute's current values, by row.
    #[inline]
    pub(crate) fn currents(&self, attribute: AttributeId) -> impl Fn(usize) -> Number {
        self.currents.column(attribute.index())
    }

    pub(crate) fn table(&self, sheet: Sheet) -> &Table<Number> {
        match sheet {
            Sheet::Currents => &self.currents,
            Sheet::Bases => &self.bases,
        }
    }

    /// If the attribute has a base column, the caller must write that too.
    #[inline]
    pub(crate) fn currents_mut(&mut self, attribute: AttributeId) -> ColumnMut<'_, Number> {
        self.currents.column_mut(attribute.index())
    }

    #[inline]
    pub(crate) fn bases_mut(&mut self, base_column: u16) -> ColumnMut<'_, Number> {
        self.bases.column_mut(base_column.into())
    }

    #[inline]
    pub(super) fn prefetch(&self, row: Row) {
        self.currents.prefetch(row.index());
    }

    #[inline]
    pub(super) fn prefetch_bases(&self, row: Row) {
        self.bases.prefetch(row.index());
    }

    #[inline]
    pub(crate) fn get(&self, row: Row, attribute: AttributeId, links: &AttributeLinks) -> Values {
        let current = self.current(row, attribute);
        let base = links.base_column.map(|column| self.bases[(row.index(), column.into())]);
        Values { base: base.unwrap_or(current), current }
    }

    #[inline]
    pub(crate) fn set(
        &mut self,
        row: Row,
        id: AttributeId,
        links: &AttributeLinks,
        values: Values,
    ) {
        self.currents[(row.index(), id.index())] = values.current;
        if let Some(column) = links.base_column {
            self.bases[(row.index(), column.into())] = values.base;
        }
    }

    /// Remembers a maximum, and returns the one before.
    pub(crate) fn swap_maximum(&mut self, row: Row, column: u16, max: Number) -> Number {
        std::mem::replace(&mut self.maxima[(row.index(), column.into())], max)
    }

    pub(crate) fn holds(&self, row: Row, threshold: usize) -> bool {
        self.held[(row.index(), threshold / 64)] >> (threshold % 64) & 1 != 0
    }

    pub(crate) fn flip(&mut self, row: Row, threshold: usize) {
        self.held[(row.index(), threshold / 64)] ^= 1 << (threshold % 64);
    }
}
