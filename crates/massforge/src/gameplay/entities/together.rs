//! Several actions as one operation, so that the states between them cost nothing.
//!
//! Each action still settles its entity, and the next reads what that left. Only what cannot be
//! undone waits for the end: narrowing a bound or a stack limit, crossing a threshold, and dying.

use std::mem::take;

use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::{Run, Together};
use crate::handles::Row;
use crate::rules::EntityFlags;

impl Run<'_> {
    /// Runs `body` as one operation, or as part of the one that is open.
    pub(crate) fn together(&mut self, attribution: Attribution, body: impl FnOnce(&mut Self)) {
        let is_inner = std::mem::replace(&mut self.scratch.together.is_open, true);
        body(self);
        if !is_inner {
            self.close_operation(attribution);
        }
    }

    /// Whether the entity's settling waits for the end of an operation. One that is being spawned has
    /// no earlier state to keep.
    #[inline(always)]
    pub(super) fn is_held_together(&self, row: Row) -> bool {
        self.scratch.together.is_open && !self.view().has(row, EntityFlags::FORMING)
    }

    #[cold]
    pub(super) fn settle_later(&mut self, row: Row) {
        let unsettled = &mut self.scratch.together.unsettled;
        if unsettled.last() != Some(&row) {
            unsettled.push(row);
        }
    }

    fn close_operation(&mut self, attribution: Attribution) {
        let Together { unsettled: mut rows, .. } = take(&mut self.scratch.together);
        rows.sort_unstable();
        rows.dedup();
        let aftermaths = self.settle_in_full(&rows, attribution);
        rows.clear();
        self.scratch.together.unsettled = rows;
        if self.scratch.doomed.is_empty() {
            return self.follow_up_all(&aftermaths);
        }
        // A death check searches its list, so a whole crowd's dooms are given to it one at a time.
        let dooms = take(&mut self.scratch.doomed);
        self.follow_up_all(&aftermaths);
        for doom in dooms {
            let is_listed = self.scratch.doomed.iter().any(|other| other.row == doom.row);
            if !is_listed && self.view().has(doom.row, EntityFlags::DOOMED) {
                self.scratch.doomed.push(doom);
                self.check_deaths();
            }
        }
    }
}
