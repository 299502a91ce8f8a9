//! Many short lists in one vector.

use super::{Slot, flat_fields};

#[derive(Clone, Copy, Debug)]
struct Node<T> {
    item: T,
    next: Option<Slot<Node<T>>>,
}

/// The head of one list: four bytes for an owner that has nothing in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List<T>(Option<Slot<Node<T>>>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    nodes: Vec<Node<T>>,
    free: Option<Slot<Node<T>>>,
}

flat_fields!(Lists<T> { nodes, free });

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), free: None }
    }
}

impl<T: Copy> Lists<T> {
    fn slots(&self, list: List<T>) -> impl Iterator<Item = Slot<Node<T>>> + Clone {
        std::iter::successors(list.0, |slot| self.nodes[slot.index()].next)
    }

    pub(crate) fn iter(&self, list: List<T>) -> impl Iterator<Item = &T> + Clone {
        self.slots(list).map(|slot| &self.nodes[slot.index()].item)
    }

    #[inline]
    pub(crate) fn prefetch(&self, list: List<T>) {
        super::prefetch(list.0.and_then(|first| self.nodes.get(first.index())));
    }

    /// The items of every list, and those that were dropped and are not yet overwritten.
    pub(crate) fn all(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().map(|node| &node.item)
    }

    /// The first item that `matches`, after appending `new` if there is none.
    pub(crate) fn find_or_push(
        &mut self,
        list: &mut List<T>,
        matches: impl Fn(&T) -> bool,
        new: T,
    ) -> &mut T {
        let mut last = None;
        let found = self.slots(*list).find(|&slot| {
            last = Some(slot);
            matches(&self.nodes[slot.index()].item)
        });
        let slot = found.unwrap_or_else(|| self.append(list, last, new));
        &mut self.nodes[slot.index()].item
    }

    pub(crate) fn extend(&mut self, list: &mut List<T>, items: impl IntoIterator<Item = T>) {
        let mut last = self.slots(*list).last();
        for item in items {
            last = Some(self.append(list, last, item));
        }
    }

    fn append(
        &mut self,
        list: &mut List<T>,
        last: Option<Slot<Node<T>>>,
        item: T,
    ) -> Slot<Node<T>> {
        let node = Node { item, next: None };
        let slot = if let Some(slot) = self.free {
            self.free = std::mem::replace(&mut self.nodes[slot.index()], node).next;
            slot
        } else {
            self.nodes.push(node);
            Slot::at(self.nodes.len() - 1)
        };
        *self.link_after(list, last) = Some(slot);
        slot
    }

    fn link_after<'a>(
        &'a mut self,
        list: &'a mut List<T>,
        previous: Option<Slot<Node<T>>>,
    ) -> &'a mut Option<Slot<Node<T>>> {
        match previous {
            Some(previous) => &mut self.nodes[previous.index()].next,
            None => &mut list.0,
        }
    }

    /// Visits the items in order, and drops those for which `keep` is false.
    pub(crate) fn retain(&mut self, list: &mut List<T>, mut keep: impl FnMut(&mut T) -> bool) {
        let (mut previous, mut cursor) = (None, list.0);
        while let Some(slot) = cursor {
            let node = &mut self.nodes[slot.index()];
            cursor = node.next;
            if keep(&mut node.item) {
                previous = Some(slot);
            } else {
                node.next = self.free.replace(slot);
                *self.link_after(list, previous) = cursor;
            }
        }
    }

    pub(crate) fn update(&mut self, mut list: List<T>, mut change: impl FnMut(&mut T)) {
        self.retain(&mut list, |item| {
            change(item);
            true
        });
    }

    pub(crate) fn clear(&mut self, list: &mut List<T>) {
        self.retain(list, |_| false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_order_and_reuse_freed_nodes() {
        let mut lists = Lists::default();
        let (mut one, mut two) = (List::default(), List::default());
        lists.extend(&mut one, 1..=5);
        lists.retain(&mut one, |item| *item % 2 == 0);
        lists.extend(&mut two, [7, 8]);
        *lists.find_or_push(&mut one, |item| *item == 4, 0) += 10;
        lists.find_or_push(&mut one, |item| *item == 9, 9);
        assert_eq!(Vec::from_iter(lists.iter(one).copied()), [2, 14, 9]);
        assert_eq!(Vec::from_iter(lists.iter(two).copied()), [7, 8]);
        assert_eq!(lists.nodes.len(), 5);
    }
}
