//! Flat containers. All of a world's state lives in a few vectors of plain values, so that a copy
//! of it is a few `memcpy`s and a steady frame allocates nothing.

mod arena;
mod column;
mod flat;
mod lists;
mod prefetch;
mod slab;
mod table;

pub(crate) use arena::{Arena, Block};
pub(crate) use column::Column;
pub(crate) use flat::{Flat, flat_fields, flat_values};
pub(crate) use lists::{List, Lists};
pub(crate) use prefetch::prefetch;
pub(crate) use slab::{Slab, Slot};
pub(crate) use table::{CELLS_PER_LINE, ColumnMut, Table};
