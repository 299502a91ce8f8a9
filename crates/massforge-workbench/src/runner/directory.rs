//! From an entity to its name.

use indexmap::IndexSet;
use massforge::Entity;
use rustc_hash::FxHashMap;

/// The entities of one `spawn` step, or of several with the same name and count.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    /// What `as` said, else the template.
    pub name: String,
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(u32);

/// An entity's place in its group. Unlike its handle, it stays the same through a `reload`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub group: GroupId,
    /// From 1.
    pub number: u32,
}

/// Every entity that the scenario has spawned, those that are gone included.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    groups: IndexSet<Group>,
    /// The latest entity of each index. A crowd's events look up millions, which a map would slow.
    latest: Vec<Option<(Entity, Member)>>,
    displaced: FxHashMap<Entity, Member>,
    next: Option<Member>,
}

impl Directory {
    /// Starts the group that `enrol` adds to.
    pub(super) fn open(&mut self, name: &str, size: usize) {
        let (group, _) = self.groups.insert_full(Group { name: name.to_owned(), size });
        self.next = Some(Member { group: GroupId(group as u32), number: 1 });
    }

    pub(super) fn enrol(&mut self, entity: Entity) {
        let Some(member) = self.next else { return };
        self.next = Some(Member { number: member.number + 1, ..member });
        self.insert(entity, member);
    }

    fn insert(&mut self, entity: Entity, member: Member) {
        let index = entity.index() as usize;
        if index >= self.latest.len() {
            self.latest.resize(index + 1, None);
        }
        self.displaced.extend(self.latest[index].replace((entity, member)));
    }

    pub(super) fn follow(&mut self, successor: impl Fn(Entity) -> Entity) {
        let latest = std::mem::take(&mut self.latest).into_iter().flatten();
        for (entity, member) in std::mem::take(&mut self.displaced).into_iter().chain(latest) {
            self.insert(successor(entity), member);
        }
    }

    pub fn member(&self, entity: Entity) -> Option<Member> {
        match self.latest.get(entity.index() as usize) {
            Some(&Some((latest, member))) if latest == entity => Some(member),
            _ => self.displaced.get(&entity).copied(),
        }
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
    }

    /// `mira`, or `horde[12]` for a member of a crowd.
    pub fn label(&self, member: Member) -> String {
        match self.group(member.group) {
            Group { name, size: 1 } => name.clone(),
            Group { name, .. } => format!("{name}[{}]", member.number),
        }
    }

    /// The entity's label, or its handle if it has none.
    pub fn name(&self, entity: Entity) -> String {
        self.member(entity).map_or_else(|| format!("#{entity}"), |member| self.label(member))
    }
}
