//! Fixed-length runs of 64-bit cells in one vector.

use super::flat::{flat_fields, prefetch};

/// Where a run starts. Its owner knows its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block(u32);

impl Block {
    pub(crate) const NONE: Self = Self(0);
}

/// Lengths come from the rules and so are few. Each has a free list, and nothing fragments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    cells: Vec<i64>,
    /// By length, the first free block. A free block's first cell leads to the next, or is negative.
    free: Vec<Option<Block>>,
}

flat_fields!(Arena { cells, free });

impl Arena {
    /// A block of zeros.
    pub(crate) fn allocate(&mut self, len: usize) -> Block {
        if len == 0 {
            return Block::NONE;
        }
        if let Some(head) = self.free.get_mut(len)
            && let Some(block) = *head
        {
            *head = u32::try_from(self.cells[block.0 as usize]).ok().map(Block);
            self.get_mut(block, len).fill(0);
            return block;
        }
        let start = self.cells.len();
        self.cells.resize(start + len, 0);
        Block(u32::try_from(start).expect("memory runs out before 2³² cells do"))
    }

    /// Moves a block into a longer one, whose new cells are zero.
    pub(crate) fn grow(&mut self, block: Block, len: usize, new_len: usize) -> Block {
        let (start, grown) = (block.0 as usize, self.allocate(new_len));
        self.cells.copy_within(start..start + len, grown.0 as usize);
        self.free(block, len);
        grown
    }

    pub(crate) fn free(&mut self, block: Block, len: usize) {
        if len == 0 {
            return;
        }
        if self.free.len() <= len {
            self.free.resize(len + 1, None);
        }
        let next = self.free[len].replace(block);
        self.cells[block.0 as usize] = next.map_or(-1, |next| next.0.into());
    }

    #[inline(always)]
    pub(crate) fn get(&self, block: Block, len: usize) -> &[i64] {
        &self.cells[block.0 as usize..block.0 as usize + len]
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, block: Block, len: usize) -> &mut [i64] {
        &mut self.cells[block.0 as usize..block.0 as usize + len]
    }

    #[inline(always)]
    pub(crate) fn cell(&self, block: Block, at: usize) -> i64 {
        self.cells[block.0 as usize + at]
    }

    #[inline(always)]
    pub(crate) fn cell_mut(&mut self, block: Block, at: usize) -> &mut i64 {
        &mut self.cells[block.0 as usize + at]
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, block: Block, at: usize) {
        prefetch(self.cells.get(block.0 as usize + at));
    }
}
