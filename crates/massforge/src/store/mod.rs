//! Flat containers. All of a world's state lives in a few vectors of plain values, so that a copy
//! of it is a few `memcpy`s and a steady frame allocates nothing.

mod arena;
mod flat;
mod groups;
mod lists;
mod slab;

pub(crate) use arena::{Arena, Block};
pub(crate) use flat::{BURST, Column, Flat, flat_fields, flat_values, prefetch};
pub(crate) use groups::Groups;
pub(crate) use lists::{Keyed, List, Lists, SortedLists};
pub(crate) use slab::{Slab, Slot};
