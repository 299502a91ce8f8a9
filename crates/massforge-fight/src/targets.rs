//! Choices of target. Each costs a step for each team, not for each fighter.

use massforge::{AttributeId, Entity, World};

use crate::dice::Dice;
use crate::line::Aim;
use crate::sides::{FighterId, Sides};
use crate::team::{Condition, Gauge, Team};

/// How many candidates a random choice offers to its line's condition.
const CANDIDATES: usize = 8;

/// The teams as they stand.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) sides: Sides,
    pub(crate) teams: Vec<Team>,
    /// Each fighter's `enemy`.
    foes: Vec<Option<FighterId>>,
    health: Option<AttributeId>,
}

/// Who is choosing.
#[derive(Clone, Copy)]
pub(crate) struct Chooser<'a> {
    pub(crate) world: &'a World,
    pub(crate) fighter: FighterId,
    /// Whether it counts among its allies.
    pub(crate) includes_self: bool,
}

impl Field {
    pub(crate) fn new(world: &World, sides: Sides) -> Self {
        let rules = world.rules();
        let health = rules.attributes().find(|&attribute| rules.is_lethal(attribute));
        let teams = sides.teams().iter().cloned().map(Team::new).collect();
        let mut field = Self { foes: vec![None; sides.fighters().len()], teams, health, sides };
        for fighter in field.sides.fighters() {
            field.review(world, fighter);
        }
        field
    }

    /// Learns from the world whether the fighter lives.
    pub(crate) fn review(&mut self, world: &World, fighter: FighterId) {
        let condition = Condition::of(world, self.sides.entity(fighter));
        self.teams[self.sides.team(fighter)].set_condition(fighter, condition);
        self.touch(fighter);
    }

    pub(crate) fn touch(&mut self, fighter: FighterId) {
        self.teams[self.sides.team(fighter)].touch(fighter);
    }

    /// The teams that have a living member.
    pub(crate) fn standing(&self) -> impl Iterator<Item = usize> {
        (0..self.teams.len()).filter(|&team| !self.teams[team].living.is_empty())
    }

    /// What `accept` makes of the aim's target. A random aim offers it a few in turn.
    pub(crate) fn choose<T>(
        &mut self,
        chooser: Chooser<'_>,
        aim: Aim,
        dice: &mut Dice,
        accept: impl Fn(Entity) -> Option<T>,
    ) -> Option<T> {
        let Chooser { world, fighter, includes_self } = chooser;
        let own = self.sides.team(fighter);
        let gauge = Gauge { world, sides: &self.sides, attribute: self.health };
        let allowed = |other: &FighterId| includes_self || *other != fighter;
        let only = match aim {
            Aim::Itself => Some(fighter),
            Aim::Enemy => self.foe(chooser, own, dice),
            Aim::FirstEnemy => self.enemies(own).find_map(|team| team.in_order.first().copied()),
            Aim::FirstAlly => self.teams[own].in_order.iter().copied().find(allowed),
            Aim::WeakestEnemy => {
                let teams = self.teams.iter_mut().enumerate().filter(|&(team, _)| team != own);
                let weakest = teams.filter_map(|(_, team)| team.by_health(gauge).next());
                weakest.min().map(|(_, enemy)| enemy)
            }
            Aim::WeakestAlly => {
                self.teams[own].by_health(gauge).map(|(_, ally)| ally).find(allowed)
            }
            Aim::RandomEnemy => {
                let pools = self.enemies(own).map(|team| &team.living[..]);
                return sample(pools, dice, |enemy| accept(self.sides.entity(enemy)));
            }
            Aim::RandomAlly | Aim::DeadAlly => {
                let team = &self.teams[own];
                let pool = if aim == Aim::DeadAlly { &team.dead } else { &team.living };
                return sample([&pool[..]].into_iter(), dice, |ally| {
                    accept(self.sides.entity(Some(ally).filter(allowed)?))
                });
            }
        };
        accept(self.sides.entity(only?))
    }

    fn enemies(&self, own: usize) -> impl Iterator<Item = &Team> + Clone {
        self.teams[..own].iter().chain(&self.teams[own + 1..])
    }

    fn foe(&mut self, chooser: Chooser<'_>, own: usize, dice: &mut Dice) -> Option<FighterId> {
        let place = chooser.fighter.index();
        let kept = self.foes[place].filter(|&foe| chooser.world.is_alive(self.sides.entity(foe)));
        let pools = self.enemies(own).map(|team| &team.living[..]);
        let foe = kept.or_else(|| sample(pools, dice, Some));
        self.foes[place] = foe;
        foe
    }
}

/// Draws from the pools, as if they were one and with nobody drawn twice, until one is accepted.
fn sample<'a, T>(
    pools: impl Iterator<Item = &'a [FighterId]> + Clone,
    dice: &mut Dice,
    accept: impl Fn(FighterId) -> Option<T>,
) -> Option<T> {
    let total: usize = pools.clone().map(<[_]>::len).sum();
    let mut drawn = [0; CANDIDATES];
    for count in 0..CANDIDATES {
        let among_the_rest = dice.below(total - count)?;
        let skip = |place: usize, &earlier: &usize| place + usize::from(earlier <= place);
        let place = drawn[..count].iter().fold(among_the_rest, skip);
        let candidate = *pools.clone().flatten().nth(place)?;
        if let Some(accepted) = accept(candidate) {
            return Some(accepted);
        }
        drawn[count] = place;
        drawn[..=count].sort_unstable();
    }
    None
}
