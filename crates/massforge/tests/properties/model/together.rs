//! Several actions as one operation: what cannot be undone waits for its end.

use std::collections::BTreeSet;

use massforge::Number;

use super::Model;
use crate::case::{Id, Name};

/// A minimum and a maximum.
pub type Bounds = (Option<Number>, Option<Number>);

impl Model<'_> {
    /// Whether the entity's thresholds, stack limits and narrower bounds wait.
    pub(super) fn is_held_together(&self, id: Id) -> bool {
        self.unsettled.is_some() && !self.entities[id].spawning
    }

    /// Within an operation, notes bounds that must not narrow.
    pub(super) fn keep_bound(&mut self, id: Id, name: Name) {
        if self.is_held_together(id) {
            let bounds = (self.min(id, name), self.max(id, name));
            self.entities[id].widest.insert(name, bounds);
        }
    }

    pub(super) fn keep_bounds(&mut self, id: Id) {
        self.rules.attributes.keys().for_each(|name| self.keep_bound(id, name));
    }

    pub(super) fn together(&mut self, by: Option<Id>, body: impl FnOnce(&mut Self)) {
        if self.unsettled.is_some() {
            return body(self);
        }
        // Whether it hurries a crossing that is waiting for its turn in the pass is not promised.
        self.unspecified |= self.in_order().into_iter().any(|id| self.has_drifted(id));
        self.unsettled = Some(BTreeSet::new());
        self.in_order().into_iter().for_each(|id| self.keep_bounds(id));
        body(self);
        let changed = self.unsettled.take().unwrap_or_default();
        for id in self.in_order() {
            let widest = std::mem::take(&mut self.entities[id].widest);
            if widest.iter().any(|(name, kept)| kept.1 != self.max(id, name)) {
                self.coverage.insert("kept_bound");
            }
        }
        let changed = self.in_order().into_iter().filter(|id| changed.contains(id));
        let settled = changed.map(|id| self.stabilise(id)).collect();
        let reactions = self.settle_followers(settled, by);

        // Each of the doomed dies in its turn, after all the thresholds' lists.
        let mut doomed = self.in_order();
        doomed.retain(|&id| self.entities[id].doom.is_some());
        doomed.sort_by_key(|&id| self.entities[id].doom);
        doomed.iter().for_each(|&id| self.entities[id].shelters += 1);
        self.react(reactions, by);
        for id in doomed {
            self.entities[id].shelters -= 1;
            self.check_deaths();
        }
    }
}
