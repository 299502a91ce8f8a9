//! One team's members, indexed for each choice of target.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use massforge::{AttributeId, Entity, Number, World};

use crate::sides::{FighterId, Sides};

/// How many regenerating members one search for the weakest reads again. No event tells of them.
const DRIFT_CHECKS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Alive,
    Dead,
    Gone,
}

impl Condition {
    pub(crate) fn of(world: &World, entity: Entity) -> Self {
        match (world.is_alive(entity), world.exists(entity)) {
            (true, _) => Self::Alive,
            (false, true) => Self::Dead,
            (false, false) => Self::Gone,
        }
    }
}

/// The weakest orders first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Health {
    share: Number,
    amount: Number,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    condition: Condition,
    /// Its place in `living` or `dead`.
    place: usize,
    /// Its key in `by_health`.
    health: Option<Health>,
    /// The most health that it has been seen with, for an attribute with no maximum.
    peak: Number,
    changed: bool,
    drifting: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Team {
    first: usize,
    members: Vec<Member>,
    /// In no order, for random choices.
    pub(crate) living: Vec<FighterId>,
    pub(crate) dead: Vec<FighterId>,
    /// The living, as they were listed.
    pub(crate) in_order: BTreeSet<FighterId>,
    by_health: BTreeSet<(Health, FighterId)>,
    /// Those whose keys in `by_health` are out of date, each once.
    changed: Vec<FighterId>,
    /// Those that were regenerating when last read, each once, the longest unread first.
    drifting: VecDeque<FighterId>,
}

impl Team {
    /// A team whose members are all gone.
    pub(crate) fn new(members: Range<usize>) -> Self {
        let member = Member {
            condition: Condition::Gone,
            place: 0,
            health: None,
            peak: Number::ZERO,
            changed: false,
            drifting: false,
        };
        Self {
            first: members.start,
            members: vec![member; members.len()],
            living: Vec::new(),
            dead: Vec::new(),
            in_order: BTreeSet::new(),
            by_health: BTreeSet::new(),
            changed: Vec::new(),
            drifting: VecDeque::new(),
        }
    }

    fn member(&mut self, fighter: FighterId) -> &mut Member {
        &mut self.members[fighter.index() - self.first]
    }

    fn list(&mut self, condition: Condition) -> Option<&mut Vec<FighterId>> {
        match condition {
            Condition::Alive => Some(&mut self.living),
            Condition::Dead => Some(&mut self.dead),
            Condition::Gone => None,
        }
    }

    pub(crate) fn set_condition(&mut self, fighter: FighterId, condition: Condition) {
        let Member { condition: former, place, .. } = *self.member(fighter);
        if former == condition {
            return;
        }
        let moved = self.list(former).and_then(|list| {
            list.swap_remove(place);
            list.get(place).copied()
        });
        if let Some(moved) = moved {
            self.member(moved).place = place;
        }
        if let Some(list) = self.list(condition) {
            list.push(fighter);
            self.member(fighter).place = list.len() - 1;
        }
        self.member(fighter).condition = condition;
        if condition == Condition::Alive {
            self.in_order.insert(fighter);
        } else {
            self.in_order.remove(&fighter);
        }
    }

    /// Notes that the member's health or condition may have changed.
    pub(crate) fn touch(&mut self, fighter: FighterId) {
        if !std::mem::replace(&mut self.member(fighter).changed, true) {
            self.changed.push(fighter);
        }
    }

    /// The living, from the weakest on.
    pub(crate) fn by_health(
        &mut self,
        gauge: Gauge<'_>,
    ) -> impl Iterator<Item = (Health, FighterId)> {
        for _ in 0..self.drifting.len().min(DRIFT_CHECKS) {
            let Some(fighter) = self.drifting.pop_front() else { break };
            self.member(fighter).drifting = false;
            self.read(fighter, gauge);
        }
        while let Some(fighter) = self.changed.pop() {
            self.member(fighter).changed = false;
            self.read(fighter, gauge);
        }
        self.by_health.iter().copied()
    }

    fn read(&mut self, fighter: FighterId, gauge: Gauge<'_>) {
        let (entity, member) = (gauge.sides.entity(fighter), self.member(fighter));
        let is_alive = member.condition == Condition::Alive;
        let health = is_alive.then(|| gauge.health(entity, &mut member.peak));
        let former = std::mem::replace(&mut member.health, health);
        if is_alive && !member.drifting && gauge.drifts(entity) {
            member.drifting = true;
            self.drifting.push_back(fighter);
        }
        if former != health {
            if let Some(former) = former {
                self.by_health.remove(&(former, fighter));
            }
            self.by_health.extend(health.map(|health| (health, fighter)));
        }
    }
}

/// Reads fighters' health.
#[derive(Clone, Copy)]
pub(crate) struct Gauge<'a> {
    pub(crate) world: &'a World,
    pub(crate) sides: &'a Sides,
    /// The first lethal attribute.
    pub(crate) attribute: Option<AttributeId>,
}

impl Gauge<'_> {
    fn health(self, entity: Entity, peak: &mut Number) -> Health {
        let found = self.attribute.and_then(|attribute| self.world.explain(entity, attribute));
        found.map_or_else(Health::default, |health| {
            *peak = health.current.max(*peak);
            let (floor, full) = (health.min.unwrap_or_default(), health.max.unwrap_or(*peak));
            let amount = health.current - floor;
            Health { share: amount / (full - floor), amount }
        })
    }

    fn drifts(self, entity: Entity) -> bool {
        self.attribute.is_some_and(|attribute| self.world.is_regenerating(entity, attribute))
    }
}
