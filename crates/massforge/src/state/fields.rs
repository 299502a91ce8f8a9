//! The numbers that each entity has: attribute values, cached bounds, held thresholds, regeneration
//! and clocks.
//!
//! A field gets a cell in a template's layout when one of its entities first leaves the field's usual
//! value. A cell holds the distance from that value, so a cell that an entity lacks reads as a zero
//! would, and an entity's block grows only when that entity writes beyond it. Layouts follow from
//! history and must never show.

use super::clock::LocalClock;
use crate::ids::{Place, TemplateId};
use crate::number::Number;
use crate::rules::{AttributePlan, Bounds, ClockFields, Definitions, Field, FlowFields};
use crate::store::{Arena, Block, flat_fields};
use crate::time::{ClockTime, Time};

/// The place in a layout of a field that has no cell.
const NO_CELL: u32 = u32::MAX;
const CELLS_PER_LINE: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Values {
    pub(crate) base: Number,
    pub(crate) current: Number,
}

/// A value before and after a write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub(crate) before: Number,
    pub(crate) after: Number,
}

/// Where one entity's cells are, and whose layout they follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    block: Block,
    pub(crate) template: Place<TemplateId>,
    /// A power of two.
    len: u16,
}

impl Extent {
    pub(super) const NONE: Self = Self { block: Block::NONE, template: Place::FIRST, len: 0 };
}

#[derive(Clone, Copy, Debug, Default)]
struct Widths {
    /// The cells that the layout has given out.
    layout: u32,
    /// The length of a new entity's block. Zero until the template's first spawn.
    spawn: u16,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    /// By template, each field's cell.
    layouts: Vec<Vec<u32>>,
    widths: Vec<Widths>,
    cells: Arena,
}

flat_fields!(Fields { layouts, widths, cells });

impl Fields {
    /// A block for a new entity.
    pub(super) fn allocate(&mut self, rules: &Definitions, template: TemplateId) -> Extent {
        if self.widths.get(template.index()).is_none_or(|widths| widths.spawn == 0) {
            self.lay_out(rules, template);
        }
        let len = self.widths[template.index()].spawn;
        Extent { block: self.cells.allocate(len.into()), template: template.into(), len }
    }

    /// Starts a layout with the fields that every hit reads and writes, so that they share a cache line.
    #[cold]
    fn lay_out(&mut self, rules: &Definitions, template: TemplateId) {
        let templates = self.widths.len().max(template.index() + 1);
        self.layouts.resize_with(templates, Vec::new);
        self.widths.resize(templates, Widths::default());
        let current = |&attribute| rules.attribute_plan(attribute).current;
        let mut fields = Vec::from_iter(rules.lethal.first().map(current));
        for (place, rule) in rules.templates[template].regen.iter().enumerate() {
            let carry = FlowFields::of(place, &rule.amount).carry;
            fields.extend([FlowFields::ANCHOR, current(&rule.attribute), carry]);
        }
        fields.into_iter().for_each(|field| _ = self.cell_for(template.into(), field));
        let widths = &mut self.widths[template.index()];
        widths.spawn = block_len(widths.layout);
    }

    /// Starts later entities of the template as wide as this one, which has just been formed.
    pub(crate) fn note_formed(&mut self, extent: Extent) {
        self.widths[extent.template.index()].spawn = extent.len;
    }

    pub(super) fn free(&mut self, extent: Extent) {
        self.cells.free(extent.block, extent.len.into());
    }

    /// Gives every field its usual value.
    pub(crate) fn reset(&mut self, extent: Extent) {
        self.cells.get_mut(extent.block, extent.len.into()).fill(0);
    }

    #[inline(always)]
    pub(crate) fn cells(&self, extent: Extent) -> Cells<'_> {
        let block = self.cells.get(extent.block, extent.len.into());
        Cells { layout: &self.layouts[extent.template.index()], block }
    }

    #[inline(always)]
    pub(super) fn cells_mut(&mut self, extent: Extent) -> CellsMut<'_> {
        let block = self.cells.get_mut(extent.block, extent.len.into());
        CellsMut { layout: &self.layouts[extent.template.index()], block }
    }

    fn cell_for(&mut self, template: Place<TemplateId>, field: Field) -> u32 {
        debug_assert_ne!(field.index, u32::MAX, "a fixed field never changes");
        let (layout, index) = (&mut self.layouts[template.index()], field.index as usize);
        layout.resize(layout.len().max(index + 1), NO_CELL);
        if layout[index] == NO_CELL {
            let width = &mut self.widths[template.index()].layout;
            layout[index] = *width;
            *width += 1;
        }
        layout[index]
    }

    #[cold]
    pub(super) fn widen_and_set(&mut self, extent: &mut Extent, field: Field, value: i64) {
        let cell = self.cell_for(extent.template, field);
        if cell >= extent.len.into() {
            let len = block_len(cell + 1);
            extent.block = self.cells.grow(extent.block, extent.len.into(), len.into());
            extent.len = len;
        }
        *self.cells.cell_mut(extent.block, cell as usize) = value.wrapping_sub(field.usual);
    }

    /// Fetches the start of a block, where its busiest fields are.
    #[inline(always)]
    pub(crate) fn prefetch(&self, extent: Extent) {
        self.cells.prefetch(extent.block, 0);
        if extent.len > 2 {
            self.cells.prefetch(extent.block, usize::from(extent.len).min(CELLS_PER_LINE) - 1);
        }
        if usize::from(extent.len) > CELLS_PER_LINE {
            self.cells.prefetch(extent.block, CELLS_PER_LINE + CELLS_PER_LINE / 2);
        }
    }
}

/// Blocks double, so those that a crowd outgrows add up to less than it holds.
fn block_len(cells: u32) -> u16 {
    u16::try_from(cells.next_power_of_two()).unwrap_or(u16::MAX)
}

/// One entity's fields.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    layout: &'a [u32],
    block: &'a [i64],
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub(crate) fn get(self, field: Field) -> i64 {
        let cell = self.layout.get(field.index as usize);
        match cell.and_then(|&cell| self.block.get(cell as usize)) {
            Some(distance) => field.usual.wrapping_add(*distance),
            None => field.usual,
        }
    }

    #[inline(always)]
    pub(crate) fn number(self, field: Field) -> Number {
        Number::from_millionths(self.get(field))
    }

    #[inline(always)]
    pub(crate) fn time(self, field: Field) -> Time {
        Time::from_flicks(self.get(field))
    }

    #[inline(always)]
    pub(crate) fn values(self, plan: &AttributePlan) -> Values {
        let current = self.number(plan.current);
        let base = current.millionths().wrapping_sub(self.get(plan.shaping));
        Values { base: Number::from_millionths(base), current }
    }

    #[inline(always)]
    pub(crate) fn bounds(self, plan: &AttributePlan) -> Bounds {
        Bounds { min: self.number(plan.min), max: self.number(plan.max) }
    }

    #[inline(always)]
    pub(crate) fn quiet(self, plan: &AttributePlan) -> Bounds {
        Bounds { min: self.number(plan.quiet_min), max: self.number(plan.quiet_max) }
    }

    #[inline(always)]
    pub(crate) fn clock(self, fields: &ClockFields) -> LocalClock {
        LocalClock {
            anchor: self.time(fields.anchor),
            base: ClockTime::from_flicks(self.get(fields.base)),
            carry: self.get(fields.carry),
            rate: self.number(fields.rate),
            earlier_rate: self.number(fields.earlier_rate),
            jump: self.time(fields.jump),
        }
    }

    /// The distances from the usual values, by cell.
    #[inline]
    pub(crate) fn distances(self) -> &'a [i64] {
        self.block
    }

    /// The cell of a field in the template's layout, if it has one.
    pub(crate) fn cell_of(self, field: Field) -> Option<usize> {
        let cell = self.layout.get(field.index as usize).filter(|&&cell| cell != NO_CELL);
        cell.map(|&cell| cell as usize)
    }
}

/// One entity's fields, to change those that it has cells for.
pub(crate) struct CellsMut<'a> {
    layout: &'a [u32],
    block: &'a mut [i64],
}

impl CellsMut<'_> {
    #[inline(always)]
    pub(crate) fn read(&self) -> Cells<'_> {
        Cells { layout: self.layout, block: self.block }
    }

    /// Sets a field that is in the template's layout from the start.
    #[inline(always)]
    pub(crate) fn set_laid_out(&mut self, field: Field, value: i64) {
        self.block[self.layout[field.index as usize] as usize] = value.wrapping_sub(field.usual);
    }

    /// Returns false if the value needs a cell that the entity lacks.
    #[inline(always)]
    pub(crate) fn try_set(&mut self, field: Field, value: i64) -> bool {
        let cell = self.layout.get(field.index as usize);
        match cell.and_then(|&cell| self.block.get_mut(cell as usize)) {
            Some(distance) => {
                *distance = value.wrapping_sub(field.usual);
                true
            }
            None => value == field.usual,
        }
    }
}
