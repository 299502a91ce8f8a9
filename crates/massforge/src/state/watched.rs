//! The rows that a server watches, and which of them have changed.

use crate::handles::Row;
use crate::store::flat_fields;

#[derive(Clone, Debug, Default)]
pub(crate) struct Watched {
    /// A bit for each row. It is empty until one is watched.
    rows: Vec<u64>,
    /// The same for those in `changed`.
    listed: Vec<u64>,
    changed: Vec<u32>,
    /// Of the last read. After a rollback or a load it is another than the reader's.
    pub(crate) token: u64,
}

flat_fields!(Watched { rows, listed, changed, token });

fn bit(row: Row) -> (usize, u64) {
    (row.index() / 64, 1 << (row.0 % 64))
}

impl Watched {
    pub(crate) fn set(&mut self, row: Row, is_watched: bool) {
        let (word, bit) = bit(row);
        if word >= self.rows.len() {
            self.rows.resize(word + 1, 0);
            self.listed.resize(word + 1, 0);
        }
        self.rows[word] = if is_watched { self.rows[word] | bit } else { self.rows[word] & !bit };
    }

    #[inline(always)]
    pub(crate) fn is_on(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Notes that the row's entity may have changed, and returns whether it is watched.
    #[inline]
    pub(crate) fn touch(&mut self, row: Row) -> bool {
        let (word, bit) = bit(row);
        let is_watched = self.rows.get(word).is_some_and(|rows| rows & bit != 0);
        if is_watched && self.listed[word] & bit == 0 {
            self.listed[word] |= bit;
            self.changed.push(row.0);
        }
        is_watched
    }

    pub(crate) fn read(&mut self, changed: &mut Vec<u32>, token: u64, goes_on: bool) {
        if !goes_on {
            *self = Self::default();
        }
        changed.clear();
        std::mem::swap(changed, &mut self.changed);
        changed.iter().for_each(|&row| self.listed[bit(Row(row)).0] = 0);
        self.token = token;
    }
}
