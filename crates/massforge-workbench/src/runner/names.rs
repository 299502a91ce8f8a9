//! What a scenario calls its entities: from a name to them, and from one of them to its name.

use std::collections::TryReserveError;
use std::sync::Arc;

use indexmap::IndexMap;
use massforge::{Entity, World};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::scenario::Names;
use crate::text::grouped;

/// The names of at least so many of the latest departed entities are kept.
const RECENTLY_DEPARTED: usize = 4096;

pub type Crowd = Arc<Vec<Entity>>;

/// What each name is bound to now, in the order that the names were first given.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    bindings: IndexMap<String, Binding, FxBuildHasher>,
    /// The names and their members together.
    weight: usize,
}

#[derive(Clone, Debug)]
struct Binding {
    members: Crowd,
    /// How many times the name had been bound before.
    generation: u64,
}

impl Roster {
    pub(super) fn bind(&mut self, name: &str, members: Vec<Entity>) {
        let former = self.bindings.get(name);
        let generation = former.map_or(0, |former| former.generation + 1);
        self.weight =
            self.weight + 1 + members.len() - former.map_or(0, |former| 1 + former.members.len());
        self.bindings.insert(name.to_owned(), Binding { members: Arc::new(members), generation });
    }

    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    pub(super) fn follow(&mut self, successor: impl Fn(Entity) -> Entity) {
        for binding in self.bindings.values_mut() {
            if binding.members.iter().any(|&it| successor(it) != it) {
                binding.members =
                    Arc::new(binding.members.iter().map(|&it| successor(it)).collect());
            }
        }
    }

    /// The handles that differ in an earlier roster, for the names that have not been bound anew.
    pub(super) fn handles_in(&self, earlier: &Self) -> FxHashMap<Entity, Entity> {
        let pairs = self.bindings.values().zip(earlier.bindings.values());
        pairs
            .filter(|(now, then)| {
                now.generation == then.generation && !Arc::ptr_eq(&now.members, &then.members)
            })
            .flat_map(|(now, then)| now.members.iter().copied().zip(then.members.iter().copied()))
            .collect()
    }

    /// The members of the names that have been bound since an earlier roster.
    pub(super) fn named_since(&self, earlier: &Self) -> impl Iterator<Item = Entity> {
        let is_new = |(place, now): &(usize, &Binding)| {
            earlier
                .bindings
                .get_index(*place)
                .is_none_or(|(_, then)| then.generation != now.generation)
        };
        self.bindings
            .values()
            .enumerate()
            .filter(is_new)
            .flat_map(|(_, it)| it.members.iter().copied())
    }

    /// Stale handles included. A name that is not bound has none.
    pub fn members(&self, name: &str) -> &[Entity] {
        self.bindings.get(name).map_or(&[], |binding| &binding.members)
    }

    pub(super) fn crowd(&self, name: &str) -> Crowd {
        self.bindings.get(name).map(|binding| Arc::clone(&binding.members)).unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[Entity])> {
        self.bindings.iter().map(|(name, binding)| (name.as_str(), binding.members.as_slice()))
    }

    /// As in "chief, 30 of horde, 2 with no name", or `None` for nobody.
    pub(super) fn count_by_name(&self, entities: &[Entity]) -> Option<String> {
        let mut left: FxHashSet<_> = entities.iter().collect();
        let named = self.iter().filter_map(|(name, members)| {
            match members.iter().filter(|member| left.remove(member)).count() {
                0 => None,
                _ if members.len() == 1 => Some(name.to_owned()),
                count => Some(format!("{} of {name}", grouped(count))),
            }
        });
        let mut parts: Vec<_> = named.collect();
        parts.extend((!left.is_empty()).then(|| format!("{} with no name", grouped(left.len()))));
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    pub(super) fn everyone(&self) -> impl Iterator<Item = Entity> {
        self.iter().flat_map(|(_, members)| members).copied()
    }
}

impl Names for Roster {
    fn size(&self, name: &str) -> Option<usize> {
        self.bindings.get(name).map(|binding| binding.members.len())
    }

    fn first(&self, name: &str) -> Option<Entity> {
        self.members(name).first().copied()
    }

    fn all(&self) -> Vec<&str> {
        self.bindings.keys().map(String::as_str).collect()
    }
}

/// The entities of one `spawn` step, or of several with the same name and count; or all that
/// such a group summons from one template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    /// What `as` said, else the template.
    pub name: String,
    /// For summons, that of their owner's group.
    pub size: usize,
    /// The spawned group that summoned these, directly or through other summons.
    pub owner: Option<GroupId>,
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

/// The entities that exist, and the departed ones that an event can still mention.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    /// Each with the number of its members so far, if it grows one by one.
    groups: IndexMap<Group, u32, FxBuildHasher>,
    /// The latest entity of each index. A crowd's events look up millions, which a map would slow.
    latest: Vec<Option<(Entity, Member)>>,
    /// Those whose index was taken since the last sweep.
    displaced: FxHashMap<Entity, Member>,
    /// Those that the last sweep kept.
    swept: FxHashMap<Entity, Member>,
    /// The stale handles that a rollback gave to names.
    undone: FxHashMap<Entity, Member>,
    next: Option<Member>,
}

impl Directory {
    /// Starts the group that `enrol` adds to, in a world that will then have this many entities.
    pub(super) fn open(
        &mut self,
        name: &str,
        size: usize,
        population: usize,
    ) -> Result<(), TryReserveError> {
        self.latest.try_reserve(population.saturating_sub(self.latest.len()))?;
        let group = self.intern(Group { name: name.to_owned(), size, owner: None });
        self.next = Some(Member { group, number: 1 });
        Ok(())
    }

    /// Makes the next entity to be enrolled one more of a group that grows one by one.
    pub(super) fn open_another(&mut self, name: &str, size: usize) {
        let group = self.intern(Group { name: name.to_owned(), size, owner: None });
        let count = &mut self.groups[group.0 as usize];
        *count = count.saturating_add(1);
        self.next = Some(Member { group, number: *count });
    }

    fn intern(&mut self, group: Group) -> GroupId {
        let entry = self.groups.entry(group);
        let id = GroupId(entry.index() as u32);
        entry.or_default();
        id
    }

    /// Names a summon after its summoner's group and its template.
    pub(super) fn enrol_summon(&mut self, entity: Entity, summoner: Entity, template: &str) {
        let Some(Member { group, .. }) = self.member(summoner) else { return };
        let owner = self.group(group).owner.unwrap_or(group);
        let Group { name, size, .. } = self.group(owner);
        let group = self.intern(Group {
            name: format!("{name}'s {template}"),
            size: *size,
            owner: Some(owner),
        });
        let count = &mut self.groups[group.0 as usize];
        *count = count.saturating_add(1);
        let number = *count;
        self.insert(entity, Member { group, number });
    }

    pub fn is_summon(&self, entity: Entity) -> bool {
        self.member(entity).is_some_and(|member| self.group(member.group).owner.is_some())
    }

    pub(super) fn enrol(&mut self, entity: Entity) {
        let has_room = |next: &Member| {
            let most = self.group(next.group).size.max(self.groups[next.group.0 as usize] as usize);
            next.number as usize <= most
        };
        let Some(member) = self.next.filter(has_room) else { return };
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

    /// A sweep reads the whole world, so it waits until it can free about as much.
    pub(super) fn is_due_for_sweep(&self) -> bool {
        self.displaced.len() >= RECENTLY_DEPARTED.max(self.latest.len()).max(self.swept.len())
    }

    /// Forgets those that left before the last sweep, unless a name, an effect or a summon refers to them.
    pub(super) fn sweep(&mut self, world: &World, roster: &Roster) {
        let sources = world.entities().flat_map(|it| world.effects(it)).filter_map(|it| it.source);
        let summoners = world.entities().filter_map(|it| world.as_view().summoner(it));
        let wanted: FxHashSet<_> = sources
            .chain(summoners)
            .chain(roster.everyone())
            .filter(|it| self.swept.contains_key(it))
            .collect();
        self.swept.retain(|entity, _| wanted.contains(entity));
        self.swept.extend(self.displaced.drain());
    }

    pub(super) fn follow(&mut self, successor: impl Fn(Entity) -> Entity) {
        for departed in [&mut self.swept, &mut self.displaced] {
            *departed =
                departed.drain().map(|(entity, member)| (successor(entity), member)).collect();
        }
        for (entity, member) in std::mem::take(&mut self.latest).into_iter().flatten() {
            self.insert(successor(entity), member);
        }
    }

    pub fn member(&self, entity: Entity) -> Option<Member> {
        match self.latest.get(entity.index() as usize) {
            Some(&Some((latest, member))) if latest == entity => Some(member),
            _ => [&self.displaced, &self.swept, &self.undone]
                .iter()
                .find_map(|it| it.get(&entity))
                .copied(),
        }
    }

    pub fn group(&self, id: GroupId) -> &Group {
        self.groups.get_index(id.0 as usize).expect("only this directory gives out its IDs").0
    }

    /// `mira`, or `horde[12]` for a member of a crowd, or `mira's wolf[2]` for her second summon.
    pub fn label(&self, member: Member) -> String {
        match self.group(member.group) {
            Group { name, size: 1, .. } if member.number == 1 => name.clone(),
            Group { name, .. } => format!("{name}[{}]", member.number),
        }
    }

    /// The entity's label, or its handle if it has none.
    pub fn name(&self, entity: Entity) -> String {
        self.member(entity).map_or_else(|| format!("#{entity}"), |member| self.label(member))
    }

    /// Names the members of the roster whose spawning a rollback to this directory has undone.
    /// `successors` has the handles that they were given in place of those in `present`.
    pub(super) fn name_undone(
        &mut self,
        present: &Self,
        roster: &Roster,
        successors: &FxHashMap<Entity, Entity>,
    ) {
        self.undone.clear();
        for entity in roster.everyone() {
            let successor = successors.get(&entity).copied().unwrap_or(entity);
            if let (None, Some(member)) = (self.member(successor), present.member(entity)) {
                let group =
                    self.intern(Group { owner: None, ..present.group(member.group).clone() });
                self.undone.insert(successor, Member { group, ..member });
            }
        }
    }
}
