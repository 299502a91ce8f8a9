//! Who is on which team, and who of them lives.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use massforge::{Area, Aspects, AttributeId, Context, Entity, Number, World, WorldView};

/// With about this many fighters the caches no longer hold them, and fetching ahead pays.
pub(crate) const ARMY: usize = 4096;

/// Starts loading a value, so that the cache miss overlaps with other work.
#[inline(always)]
pub(crate) fn prefetch<T>(value: Option<&T>) {
    #[cfg(target_arch = "x86_64")]
    value.into_iter().for_each(safe_arch::prefetch_t0);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

macro_rules! places {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) struct $name(NonZeroU32);

        impl $name {
            pub(crate) const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            pub(crate) const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

places! {
    /// A place among the members of all teams. A summon's passes to another once it has despawned.
    FighterId;
    /// A place in one team: first as it was listed, and then its summons.
    SeatId;
    /// A team's place, as the fight was given them.
    TeamId;
}

/// What an alarm of a fight is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Alarm {
    /// The fighter looks at its rotation.
    Turn(FighterId),
    /// Time may have let the fighter into a pool.
    Recheck(FighterId),
}

impl Alarm {
    pub(crate) fn key(self) -> u32 {
        match self {
            Self::Turn(fighter) => 2 * fighter.index() as u32,
            Self::Recheck(fighter) => 2 * fighter.index() as u32 + 1,
        }
    }

    pub(crate) fn from_key(key: u32) -> Self {
        let fighter = FighterId::at(key as usize / 2);
        if key.is_multiple_of(2) { Self::Turn(fighter) } else { Self::Recheck(fighter) }
    }
}

/// The teams of a fight. A clone is cheap, can go into the world's area callback, and learns of the
/// summons that join later.
#[derive(Clone, Debug)]
pub struct Sides(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    /// Those that the fight began with, one team after another.
    founders: Vec<Entity>,
    ranges: Vec<Range<usize>>,
    by_entity_index: Vec<Option<(Entity, TeamId)>>,
    /// The order of the teams wherever one shows. It is drawn from the seed, so that it favours none.
    order: Vec<TeamId>,
    /// As of the fight that advanced last: clones of a fight share this, but each has its own summons.
    summons: Mutex<Option<Arc<Summons>>>,
}

#[derive(Clone, Debug, Default)]
struct Summons {
    /// The despawned stay, since their effects can still hit.
    teams: BTreeMap<Entity, TeamId>,
    present: BTreeSet<(TeamId, Entity)>,
}

impl Sides {
    /// The place of the entity's team among those that the fight was given. A summon is known from
    /// the end of the turn or instant that brought it; see [`team_in`](Self::team_in).
    #[inline]
    pub fn team_of(&self, entity: Entity) -> Option<usize> {
        match self.0.by_entity_index.get(entity.index() as usize) {
            Some(&Some((founder, team))) if founder == entity => Some(team.index()),
            _ => self.summons().as_ref()?.teams.get(&entity).map(|team| team.index()),
        }
    }

    /// The same, for a callback or listener that may meet a summon in the moment that it appears.
    #[inline]
    pub fn team_in(&self, world: WorldView<'_>, entity: Entity) -> Option<usize> {
        let mut line = std::iter::successors(Some(entity), |&entity| world.summoner(entity));
        line.find_map(|entity| self.team_of(entity))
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
        let world = context.world();
        let wants_allies = match world.name(area) {
            "allies" => true,
            "enemies" => false,
            _ => return false,
        };
        let Some(owner) = context.owner() else { return false };
        let Some(own) = self.team_in(world, owner) else { return false };
        let summons = self.summons().clone();
        let is_alive = |entity: &Entity| world.is_alive(*entity);
        for &team in self.0.order.iter().filter(|team| (team.index() == own) == wants_allies) {
            let founders = &self.0.founders[self.0.ranges[team.index()].clone()];
            let joined = summons.iter().flat_map(|it| &it.present).filter(|(of, _)| *of == team);
            members
                .extend(founders.iter().chain(joined.map(|(_, it)| it)).copied().filter(is_alive));
        }
        if wants_allies {
            let near = [owner].into_iter().chain(world.summons(owner));
            members.extend(near.filter(|&it| self.team_of(it).is_none()).filter(is_alive));
        }
        true
    }

    fn summons(&self) -> MutexGuard<'_, Option<Arc<Summons>>> {
        self.0.summons.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Alive,
    Dead,
    Gone,
}

/// All that a change of a fighter has to ask, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Member {
    pub(crate) entity: Entity,
    pub(crate) team: TeamId,
    pub(crate) seat: SeatId,
    /// Its place among those that act at one instant. It is drawn once, for the whole fight.
    pub(crate) initiative: u32,
    /// The changes of its own that wake it.
    pub(crate) wakes_for: Aspects,
    /// It has yet to finish a turn at this instant.
    pub(crate) is_awake: bool,
    /// Its cooldowns may end sooner than it thinks.
    pub(crate) is_hastened: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat {
    pub(crate) entity: Entity,
    pub(crate) fighter: FighterId,
    pub(crate) life: Life,
    /// False for a linked summon.
    keeps_team_alive: bool,
    /// The most that it has been seen with, for an attribute with no maximum.
    pub(crate) most_health: Number,
}

/// The latest changes of a team's members. Each pool reads on from where it stopped, so one that
/// nobody asks for costs nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    entries: Vec<(SeatId, Aspects)>,
    /// The position of the first entry.
    start: u64,
}

impl Log {
    pub(crate) fn end(&self) -> u64 {
        self.start + self.entries.len() as u64
    }

    pub(crate) fn reaches(&self, position: u64) -> bool {
        position >= self.start
    }

    pub(crate) fn at(&self, position: u64) -> (SeatId, Aspects) {
        self.entries[(position - self.start) as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Team {
    pub(crate) seats: Vec<Seat>,
    pub(crate) log: Log,
    /// The living that keep it alive.
    pub(crate) living: usize,
    /// The fighters of the seats whose entities are gone, for summons to take.
    vacant: Vec<FighterId>,
}

/// A fighter that has yet to take its turn at this instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Awake {
    initiative: u32,
    pub(crate) fighter: FighterId,
}

impl Awake {
    pub(crate) fn order(&self) -> u64 {
        u64::from(self.initiative) << 32 | self.fighter.index() as u64
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Roster {
    pub(crate) awake: Vec<Awake>,
    pub(crate) sides: Sides,
    pub(crate) members: Vec<Member>,
    pub(crate) teams: Vec<Team>,
    /// How many teams are alive.
    pub(crate) standing: usize,
    /// The first lethal attribute.
    pub(crate) health: Option<AttributeId>,
    by_entity_index: Vec<Option<FighterId>>,
    summons: Option<Arc<Summons>>,
}

impl Roster {
    /// Leaves out stale handles. The error is an entity that is listed twice.
    pub(crate) fn new(
        world: &World,
        teams: &[impl AsRef<[Entity]>],
        order: Vec<TeamId>,
    ) -> Result<Self, Entity> {
        let all = teams.iter().flat_map(|team| team.as_ref()).copied();
        let founders: Vec<_> = all.filter(|&entity| world.exists(entity)).collect();
        let indices = founders.iter().map(|it| it.index() as usize + 1).max().unwrap_or(0);
        let (mut by_entity_index, mut ranges, mut end) = (vec![None; indices], Vec::new(), 0);
        for (team, members) in teams.iter().enumerate() {
            let start = end;
            for &entity in members.as_ref().iter().filter(|&&entity| world.exists(entity)) {
                let place = &mut by_entity_index[entity.index() as usize];
                if place.replace((entity, TeamId::at(team))).is_some() {
                    return Err(entity);
                }
                end += 1;
            }
            ranges.push(start..end);
        }
        let shared = Shared { founders, ranges, by_entity_index, order, summons: Mutex::default() };
        let (rules, sides) = (world.rules(), Sides(Arc::new(shared)));
        let mut roster = Self {
            awake: Vec::with_capacity(end),
            members: Vec::with_capacity(end),
            teams: vec![Team::default(); teams.len()],
            standing: 0,
            health: rules.attributes().find(|&attribute| rules.is_lethal(attribute)),
            by_entity_index: vec![None; indices],
            summons: None,
            sides: sides.clone(),
        };
        for (team, range) in sides.0.ranges.iter().enumerate() {
            roster.teams[team].seats.reserve_exact(range.len());
            for &entity in &sides.0.founders[range.clone()] {
                roster.seat(world, entity, TeamId::at(team));
            }
        }
        Ok(roster)
    }

    /// The teams, in an order that favours none.
    pub(crate) fn order(&self) -> &[TeamId] {
        &self.sides.0.order
    }

    #[inline]
    pub(crate) fn fighter(&self, entity: Entity) -> Option<FighterId> {
        let found = *self.by_entity_index.get(entity.index() as usize)?;
        found.filter(|fighter| self.members[fighter.index()].entity == entity)
    }

    /// Starts loading the entity's member.
    #[inline]
    pub(crate) fn prefetch(&self, entity: Entity) {
        let fighter = self.by_entity_index.get(entity.index() as usize).copied().flatten();
        prefetch(fighter.and_then(|fighter| self.members.get(fighter.index())));
    }

    /// Adds a fighter to those that have yet to take their turns, unless it is among them.
    #[inline]
    pub(crate) fn wake(&mut self, fighter: FighterId) {
        let member = &mut self.members[fighter.index()];
        if !std::mem::replace(&mut member.is_awake, true) {
            self.awake.push(Awake { initiative: member.initiative, fighter });
        }
    }

    pub(crate) fn fighters(&self) -> impl Iterator<Item = FighterId> + use<> {
        (0..self.members.len()).map(FighterId::at)
    }

    /// Puts an entity that is on no team on its summoner's, if that has one.
    pub(crate) fn recruit(&mut self, world: &World, entity: Entity) -> Option<FighterId> {
        let summoner = world.as_view().summoner(entity)?;
        let team = TeamId::at(self.sides.team_in(world.as_view(), summoner)?);
        self.edit_summons(|summons| {
            summons.teams.insert(entity, team);
            summons.present.insert((team, entity));
        });
        Some(self.seat(world, entity, team))
    }

    /// Shows this roster's summons to its [`Sides`], which may have followed a clone since.
    #[inline]
    pub(crate) fn publish(&self) {
        self.sides.summons().clone_from(&self.summons);
    }

    fn edit_summons(&mut self, edit: impl FnOnce(&mut Summons)) {
        let mut shared = self.sides.summons();
        // With the shared reference gone, the edit copies nothing.
        *shared = None;
        edit(Arc::make_mut(self.summons.get_or_insert_default()));
        shared.clone_from(&self.summons);
    }

    fn seat(&mut self, world: &World, entity: Entity, team: TeamId) -> FighterId {
        let Team { seats, vacant, .. } = &mut self.teams[team.index()];
        let fighter = vacant.pop().unwrap_or(FighterId::at(self.members.len()));
        let most_health = self.health.and_then(|health| {
            Some(world.attribute(entity, health)? - *world.bounds(entity, health)?.start())
        });
        let seat = Seat {
            entity,
            fighter,
            life: Life::Gone,
            keeps_team_alive: !world.is_linked(entity),
            most_health: most_health.unwrap_or_default(),
        };
        if let Some(member) = self.members.get_mut(fighter.index()) {
            (member.entity, seats[member.seat.index()]) = (entity, seat);
        } else {
            self.members.push(Member {
                entity,
                team,
                seat: SeatId::at(seats.len()),
                initiative: 0,
                wakes_for: Aspects::LIFE,
                is_awake: false,
                is_hastened: false,
            });
            seats.push(seat);
        }
        let index = entity.index() as usize;
        self.by_entity_index.resize(self.by_entity_index.len().max(index + 1), None);
        self.by_entity_index[index] = Some(fighter);
        self.review(world, fighter);
        fighter
    }

    /// Learns from the world whether a fighter lives.
    pub(crate) fn review(&mut self, world: &World, fighter: FighterId) {
        let Member { entity, team: id, seat, .. } = self.members[fighter.index()];
        let life = match (world.is_alive(entity), world.exists(entity)) {
            (true, _) => Life::Alive,
            (false, true) => Life::Dead,
            (false, false) => Life::Gone,
        };
        let team = &mut self.teams[id.index()];
        let seat = &mut team.seats[seat.index()];
        let former = std::mem::replace(&mut seat.life, life);
        if seat.keeps_team_alive {
            self.standing -= usize::from(team.living > 0);
            team.living += usize::from(life == Life::Alive);
            team.living -= usize::from(former == Life::Alive);
            self.standing += usize::from(team.living > 0);
        }
        let was_summoned =
            || self.summons.as_ref().is_some_and(|it| it.teams.contains_key(&entity));
        if life == Life::Gone && former != Life::Gone && was_summoned() {
            team.vacant.push(fighter);
            self.edit_summons(|summons| _ = summons.present.remove(&(id, entity)));
        }
    }

    /// Tells the team's pools that a fighter has changed.
    #[inline]
    pub(crate) fn log(&mut self, fighter: FighterId, aspects: Aspects) {
        let Member { team, seat, .. } = self.members[fighter.index()];
        let Team { log, seats, .. } = &mut self.teams[team.index()];
        // A pool that is further behind than the team is large does better to start again.
        let kept = seats.len() + 8;
        if log.entries.len() >= 2 * kept {
            log.entries.drain(..kept);
            log.start += kept as u64;
        }
        log.entries.push((seat, aspects));
    }
}
