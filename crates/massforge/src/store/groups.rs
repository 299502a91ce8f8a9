//! Members that belong to at most one group each, and join and leave in constant time.

use std::num::NonZeroU32;

use super::flat::{Column, flat_fields};

/// An index plus one, so that no index takes no more room.
type Link = Option<NonZeroU32>;

fn link(index: usize) -> Link {
    NonZeroU32::new(index as u32 + 1)
}

fn index(link: Link) -> Option<usize> {
    link.map(|above| above.get() as usize - 1)
}

#[derive(Clone, Copy, Debug, Default)]
struct Member {
    group: Link,
    previous: Link,
    next: Link,
}

#[derive(Clone, Copy, Debug, Default)]
struct Ends {
    first: Link,
    last: Link,
}

/// Members and groups are indices. A world that has none pays nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    members: Column<Member>,
    groups: Column<Ends>,
}

flat_fields!(Groups { members, groups });

impl Groups {
    #[inline]
    pub(crate) fn group_of(&self, member: usize) -> Option<usize> {
        index(self.members.get(member).group)
    }

    #[inline]
    pub(crate) fn is_empty(&self, group: usize) -> bool {
        self.groups.get(group).first.is_none()
    }

    /// Each member of any group, with its group.
    pub(crate) fn all_members(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = self.members.as_slice().iter().enumerate();
        all.filter_map(|(member, own)| Some((member, index(own.group)?)))
    }

    /// The groups that have a member.
    pub(crate) fn all_groups(&self) -> impl Iterator<Item = usize> {
        let all = self.groups.as_slice().iter().enumerate();
        all.filter_map(|(group, ends)| ends.first.map(|_| group))
    }

    /// In the order in which they joined.
    #[inline]
    pub(crate) fn members(&self, group: usize) -> impl Iterator<Item = usize> + Clone {
        let first = index(self.groups.get(group).first);
        std::iter::successors(first, |&member| index(self.members.get(member).next))
    }

    /// Makes it the last of a group, and takes it out of any other.
    pub(crate) fn join(&mut self, member: usize, group: usize) {
        self.leave(member);
        let ends = self.groups.get_mut(group);
        let previous = std::mem::replace(&mut ends.last, link(member));
        match index(previous) {
            Some(previous) => self.members.get_mut(previous).next = link(member),
            None => ends.first = link(member),
        }
        *self.members.get_mut(member) = Member { group: link(group), previous, next: None };
    }

    #[inline]
    pub(crate) fn leave(&mut self, member: usize) {
        let Some(group) = self.group_of(member) else { return };
        let Member { previous, next, .. } = self.members.take(member);
        match index(previous) {
            Some(previous) => self.members.get_mut(previous).next = next,
            None => self.groups.get_mut(group).first = next,
        }
        match index(next) {
            Some(next) => self.members.get_mut(next).previous = previous,
            None => self.groups.get_mut(group).last = previous,
        }
    }

    /// Takes out the group's first member.
    #[inline]
    pub(crate) fn pop(&mut self, group: usize) -> Option<usize> {
        index(self.groups.get(group).first).inspect(|&first| self.leave(first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_keep_their_order_as_others_come_and_go() {
        let mut groups = Groups::default();
        (0..5).for_each(|member| groups.join(member, 7));
        groups.leave(2);
        groups.join(4, 0);
        groups.join(0, 7);
        assert_eq!(Vec::from_iter(groups.members(7)), [1, 3, 0]);
        assert_eq!((groups.group_of(2), groups.pop(0), groups.is_empty(0)), (None, Some(4), true));
    }
}
