//! Fixed-length runs of numbers in one vector.

use std::ops::{Index, IndexMut};

use super::flat_fields;
use crate::number::Number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Block {
    start: u32,
    len: u32,
}

/// Lengths come from the rules and so are few. Each has a free list, and nothing fragments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    cells: Vec<Number>,
    /// By length, the first free block. A free block's first cell leads to the next, or is negative.
    free: Vec<Option<u32>>,
}

flat_fields!(Arena { cells, free });

impl Arena {
    /// A block of zeros.
    pub(crate) fn allocate(&mut self, len: usize) -> Block {
        if len == 0 {
            return Block::default();
        }
        let narrow = |at: usize| u32::try_from(at).expect("memory runs out before 2³² cells do");
        if let Some(head) = self.free.get_mut(len)
            && let Some(start) = *head
        {
            *head = u32::try_from(self.cells[start as usize].millionths()).ok();
            let block = Block { start, len: narrow(len) };
            self[block].fill(Number::ZERO);
            return block;
        }
        let start = self.cells.len();
        self.cells.resize(start + len, Number::ZERO);
        Block { start: narrow(start), len: narrow(len) }
    }

    /// Reads blocks, for a loop over many.
    #[inline]
    pub(crate) fn reader<'a>(&'a self) -> impl Fn(Block) -> &'a [Number] + Copy {
        let cells = &self.cells[..];
        move |Block { start, len }| &cells[start as usize..start as usize + len as usize]
    }

    #[inline]
    pub(crate) fn prefetch(&self, block: Block) {
        super::prefetch(self.cells.get(block.start as usize));
    }

    pub(crate) fn free(&mut self, block: Block) {
        let len = block.len as usize;
        if len == 0 {
            return;
        }
        if self.free.len() <= len {
            self.free.resize(len + 1, None);
        }
        let next = self.free[len].replace(block.start);
        self.cells[block.start as usize] = Number::from_millionths(next.map_or(-1, i64::from));
    }
}

impl Index<Block> for Arena {
    type Output = [Number];

    #[inline]
    fn index(&self, block: Block) -> &[Number] {
        &self.cells[block.start as usize..][..block.len as usize]
    }
}

impl IndexMut<Block> for Arena {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut [Number] {
        &mut self.cells[block.start as usize..][..block.len as usize]
    }
}
