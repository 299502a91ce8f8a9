//! Who is on which team.

use std::ops::Range;
use std::sync::Arc;

use massforge::{Area, Context, Entity, World};

use crate::{Fight, FightError};

/// A fighter's place in the list of all the teams' members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FighterId(u32);

impl FighterId {
    pub(crate) const fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The teams of a fight, as they were when it began. A clone is cheap, and can go into the world's
/// area callback.
#[derive(Clone, Debug)]
pub struct Sides(Arc<Lists>);

#[derive(Debug, Default)]
struct Lists {
    /// One team after another.
    members: Vec<Entity>,
    teams: Vec<Range<usize>>,
    by_entity_index: Vec<Option<FighterId>>,
}

impl Sides {
    /// Leaves out stale handles.
    pub(crate) fn new(world: &World, teams: &[impl AsRef<[Entity]>]) -> Result<Self, FightError> {
        if !(2..=Fight::MAX_TEAMS).contains(&teams.len()) {
            return Err(FightError::TeamCount(teams.len()));
        }
        let mut lists = Lists::default();
        for team in teams {
            let start = lists.members.len();
            for &entity in team.as_ref().iter().filter(|&&entity| world.exists(entity)) {
                let (index, places) = (entity.index() as usize, &mut lists.by_entity_index);
                places.resize(places.len().max(index + 1), None);
                if places[index].replace(FighterId::at(lists.members.len())).is_some() {
                    return Err(FightError::ListedTwice(entity));
                }
                lists.members.push(entity);
            }
            lists.teams.push(start..lists.members.len());
        }
        Ok(Self(Arc::new(lists)))
    }

    /// The place of the entity's team among those that the fight was given.
    pub fn team_of(&self, entity: Entity) -> Option<usize> {
        self.fighter(entity).map(|fighter| self.team(fighter))
    }

    /// Answers `area:allies` and `area:enemies` with the living, as the `owner` of the action sees
    /// them. It returns false, and adds nobody, for another area or an owner that is on no team.
    ///
    /// ```
    /// # fn install(world: &mut massforge::World, fight: &massforge_fight::Fight) {
    /// let sides = fight.sides().clone();
    /// world.set_areas(move |context, area, members| _ = sides.fill_area(context, area, members));
    /// # }
    /// ```
    pub fn fill_area(&self, context: &Context<'_>, area: Area, members: &mut Vec<Entity>) -> bool {
        let Some(team) = context.owner().and_then(|owner| self.team_of(owner)) else {
            return false;
        };
        let (world, all, own) = (context.world(), &self.0.members, self.0.teams[team].clone());
        let stretches = match world.name(area) {
            "allies" => [&all[own], &[]],
            "enemies" => [&all[..own.start], &all[own.end..]],
            _ => return false,
        };
        members.extend(stretches.into_iter().flatten().filter(|&&entity| world.is_alive(entity)));
        true
    }

    pub(crate) fn fighter(&self, entity: Entity) -> Option<FighterId> {
        let found = *self.0.by_entity_index.get(entity.index() as usize)?;
        found.filter(|&fighter| self.entity(fighter) == entity)
    }

    pub(crate) fn entity(&self, fighter: FighterId) -> Entity {
        self.0.members[fighter.index()]
    }

    pub(crate) fn team(&self, fighter: FighterId) -> usize {
        self.0.teams.partition_point(|team| team.end <= fighter.index())
    }

    pub(crate) fn teams(&self) -> &[Range<usize>] {
        &self.0.teams
    }

    pub(crate) fn fighters(&self) -> impl ExactSizeIterator<Item = FighterId> + use<> {
        (0..self.0.members.len()).map(FighterId::at)
    }
}
