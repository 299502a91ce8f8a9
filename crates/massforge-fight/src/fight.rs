//! A fight, and the loop that interleaves its turns with the world's deadlines.

use std::sync::Arc;

use massforge::{Aspects, ChangeFeed, Entity, Event, RulesError, Time, TimeError, World};
use smallvec::SmallVec;

use crate::fighter::{Look, Mind, Turn};
use crate::plan::Plans;
use crate::roster::{ARMY, Alarm, Awake, FighterId, Roster, Sides, TeamId, prefetch};
use crate::rotation::Rotations;
use crate::targeting::{Dice, Field};

/// How many turns are fetched together.
const BLOCK: usize = 16;

/// Why a fight did not start, or did not use all the time that it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FightError {
    /// There are this many teams, which is too few or too many.
    #[error("a fight needs 2 to {max} teams, not {0}", max = Fight::MAX_TEAMS)]
    TeamCount(usize),
    /// This entity is listed twice.
    #[error("entity {0} is listed twice")]
    ListedTwice(Entity),
    /// The rotations do not suit the world's rules.
    #[error(transparent)]
    Rotations(#[from] RulesError),
    /// The world is paused or held, so no time can pass.
    #[error("a fight cannot go on while the world is paused or held")]
    Stopped,
    /// The call stopped at the rules' `advance_budget`. Another goes on from there.
    #[error("the fight ran out of `advance_budget`")]
    OutOfBudget,
    /// The delta is negative, or would overflow the clock.
    #[error(transparent)]
    Time(#[from] TimeError),
}

/// Teams that fight in one [`World`] until at most one has a living member.
///
/// It is no part of the world's state. To roll a fight back, clone it along with the checkpoint.
#[derive(Clone, Debug)]
pub struct Fight {
    rotations: Rotations,
    plans: Arc<Plans>,
    field: Field,
    /// By fighter.
    minds: Vec<Mind>,
    /// Those that any change wakes.
    restless: Vec<FighterId>,
    changes: ChangeFeed,
    /// Orders the engine's work that is due together.
    tie_break: u64,
    /// Nobody acts before this. It is a flick after the start, so that a limit of ten seconds cuts off
    /// the tenth cast or pulse of one second, as it does the eleventh instant use.
    opening: Time,
}

impl Fight {
    /// The most teams that one fight can have.
    pub const MAX_TEAMS: usize = 100;

    /// Begins a fight at the world's present time. `seed` decides its random choices, and who is
    /// first of those that act together. Stale handles are left out, and the members' summons join them.
    ///
    /// # Errors
    /// If there are too few teams or too many, an entity is listed twice, or the rotations do not suit
    /// the world's rules.
    pub fn new(
        world: &mut World,
        rotations: &Rotations,
        teams: &[impl AsRef<[Entity]>],
        seed: u64,
    ) -> Result<Self, FightError> {
        if !(2..=Self::MAX_TEAMS).contains(&teams.len()) {
            return Err(FightError::TeamCount(teams.len()));
        }
        let mut dice = Dice::new(seed);
        let mut order: Vec<_> = (0..teams.len()).map(TeamId::at).collect();
        (1..order.len()).rev().for_each(|last| order.swap(last, dice.below(last + 1)));
        let roster = Roster::new(world, teams, order).map_err(FightError::ListedTwice)?;
        let size = roster.members.len();
        let mut fight = Self {
            rotations: rotations.clone(),
            plans: rotations.plans_for(world)?,
            tie_break: dice.bits(),
            field: Field::new(roster, dice),
            minds: Vec::with_capacity(size),
            restless: Vec::new(),
            changes: ChangeFeed::default(),
            opening: world.time() + Time::from_flicks(1),
        };
        fight.field.roster.fighters().for_each(|fighter| fight.enlist(world, fighter));
        world.read_changes(&mut fight.changes);
        fight.recruit_all(world);
        Ok(fight)
    }

    /// Takes the place of [`World::advance`] while the fight lasts. It stops at the instant that the
    /// fight is over, and from then on passes no time. Whoever is due at the very end acts in the next call.
    ///
    /// `delta` is game time: dilation does not scale it, and time that the world has banked stays there.
    /// The events that the world records go to `on_event`. The listener is left to the host.
    /// A fight has no positions, so it turns on the world's [auto landing](World::set_auto_landing).
    ///
    /// # Errors
    /// If the delta is negative or too long, the world is paused or held, its budget runs out, or its
    /// rules have changed to ones that the rotations do not suit.
    pub fn advance(
        &mut self,
        world: &mut World,
        delta: Time,
        mut on_event: impl FnMut(Event),
    ) -> Result<(), FightError> {
        if delta < Time::ZERO {
            return Err(TimeError::Negative.into());
        }
        let end = world.time().flicks().checked_add(delta.flicks()).ok_or(TimeError::Overflow)?;
        self.field.roster.publish();
        if !world.auto_landing() {
            world.set_auto_landing(true);
        }
        if !self.plans.rules.is_same(world.rules()) {
            self.plans = self.rotations.plans_for(world)?;
            self.start_over(world);
        }
        self.run(world, Time::from_flicks(end), &mut |world| {
            if world.buffered_events() > 0 {
                world.drain_events().for_each(&mut on_event);
            }
        })
    }

    /// Whether at most one team is alive.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.field.roster.standing < 2
    }

    /// The place, among the teams given to [`new`](Self::new), of the only one that is alive.
    pub fn winner(&self) -> Option<usize> {
        self.field.roster.teams.iter().position(|team| team.living > 0).filter(|_| self.is_over())
    }

    /// How many members of a team are alive. Linked summons do not count, and cannot keep it alive.
    pub fn living(&self, team: usize) -> usize {
        self.field.roster.teams.get(team).map_or(0, |team| team.living)
    }

    /// Who is on which team.
    pub fn sides(&self) -> &Sides {
        &self.field.roster.sides
    }

    /// It stops at each of the world's deadlines, so that a fighter reacts at the instant of a change.
    /// A stop at which nothing is due changes nothing, and so the ends of frames do not show.
    fn run(
        &mut self,
        world: &mut World,
        end: Time,
        drain: &mut dyn FnMut(&mut World),
    ) -> Result<(), FightError> {
        let mut stops = 0..world.rules().limits().advance_budget;
        drain(world);
        self.pass(world, world.time(), drain)?;
        while !self.is_over() && world.time() < end {
            if world.time() >= self.opening {
                self.take_turns(world, drain)?;
            }
            if self.is_over() {
                break;
            }
            stops.next().ok_or(FightError::OutOfBudget)?;
            let now = world.time();
            let mut next = if now < self.opening { self.opening } else { end };
            next = world.idle_for().map_or(next, |idle| next.min(now + idle));
            next = self.field.alarms.soonest().map_or(next, |alarm| next.min(alarm.max(now)));
            self.pass(world, next, drain)?;
        }
        Ok(())
    }

    fn pass(
        &mut self,
        world: &mut World,
        until: Time,
        drain: &mut dyn FnMut(&mut World),
    ) -> Result<(), FightError> {
        if world.is_paused() || world.is_held() {
            return Err(FightError::Stopped);
        }
        let progress = world.advance_to(until, self.tie_break)?;
        drain(world);
        self.follow(world);
        if progress.out_of_budget { Err(FightError::OutOfBudget) } else { Ok(()) }
    }

    /// Lets everyone act who can at this instant, in rounds: those that one round wakes are in the next.
    fn take_turns(
        &mut self,
        world: &mut World,
        drain: &mut dyn FnMut(&mut World),
    ) -> Result<(), FightError> {
        let Field { alarms, roster, .. } = &mut self.field;
        let mut rechecks = Vec::new();
        alarms.take_due(world.time(), |key| match Alarm::from_key(key) {
            Alarm::Turn(fighter) => roster.wake(fighter),
            Alarm::Recheck(fighter) => rechecks.push(fighter),
        });
        rechecks.sort_unstable();
        rechecks.into_iter().for_each(|fighter| roster.log(fighter, Aspects::all()));
        loop {
            self.field.dequeue(world, &self.plans.queries, |waiter| {
                self.minds[waiter.fighter.index()].leave_queue(waiter.line);
            });
            let awake = &mut self.field.roster.awake;
            if awake.is_empty() {
                return Ok(());
            }
            awake.sort_unstable_by_key(Awake::order);
            let (round, mut taken, mut result) = (awake.len(), 0, Ok(()));
            while taken < round && result.is_ok() && !self.is_over() {
                if taken.is_multiple_of(BLOCK) && self.minds.len() >= ARMY {
                    self.prefetch(world, &self.field.roster.awake[taken..round]);
                }
                result = self.take_turn(world, self.field.roster.awake[taken].fighter, drain);
                taken += 1;
            }
            self.field.roster.awake.drain(..taken);
            if result.is_err() || self.is_over() {
                return result;
            }
        }
    }

    /// Starts loading what the first block of these turns will read, and what the same has to read
    /// of the second.
    fn prefetch(&self, world: &World, turns: &[Awake]) {
        let (roster, mut parties) = (&self.field.roster, SmallVec::<[Entity; 3 * BLOCK]>::new());
        for Awake { fighter, .. } in turns.iter().take(BLOCK) {
            parties.push(roster.members[fighter.index()].entity);
            self.minds[fighter.index()]
                .foes()
                .into_iter()
                .flatten()
                .for_each(|it| parties.push(it));
        }
        for Awake { fighter, .. } in turns.iter().skip(BLOCK).take(BLOCK) {
            self.minds[fighter.index()].prefetch();
            prefetch(roster.members.get(fighter.index()));
        }
        parties.iter().for_each(|&entity| roster.prefetch(entity));
        world.prefetch(&parties);
    }

    /// Lets one fighter act for as long as it can.
    fn take_turn(
        &mut self,
        world: &mut World,
        fighter: FighterId,
        drain: &mut dyn FnMut(&mut World),
    ) -> Result<(), FightError> {
        let (entity, mut last_used) = (self.field.roster.members[fighter.index()].entity, None);
        loop {
            let mind = &mut self.minds[fighter.index()];
            if std::mem::take(&mut self.field.roster.members[fighter.index()].is_hastened) {
                mind.forget_deadlines(world);
            }
            let (field, plans) = (&mut self.field, &*self.plans);
            match (Look { world, field, plans, mind, fighter, entity, last_used }).act() {
                Turn::Used(line) => last_used = Some(line),
                Turn::Sleeps(sleep) => {
                    let member = &mut self.field.roster.members[fighter.index()];
                    (member.wakes_for, member.is_awake) = (sleep.aspects, false);
                    if sleep.is_restless && !self.restless.contains(&fighter) {
                        self.restless.push(fighter);
                    }
                    break;
                }
            }
            drain(world);
            self.follow(world);
            if self.is_over() {
                // The host may yet revive somebody.
                self.field.roster.members[fighter.index()].is_awake = false;
                self.field.roster.wake(fighter);
                break;
            }
        }
        if last_used.is_some() && world.idle_for() == Some(Time::ZERO) {
            self.pass(world, world.time(), drain)?;
        }
        Ok(())
    }

    /// Brings the fight up to date with the world.
    fn follow(&mut self, world: &mut World) {
        if !world.read_changes(&mut self.changes) {
            return self.review_all(world);
        }
        if self.changes.is_empty() {
            return;
        }
        let (changes, mut any) = (std::mem::take(&mut self.changes), false);
        if changes.len() > BLOCK {
            changes.iter().for_each(|(entity, _)| self.field.roster.prefetch(entity));
        }
        for (entity, aspects) in changes.iter() {
            let fighter = self.field.roster.fighter(entity);
            let may_be_summoned = fighter.is_none() && aspects.contains(Aspects::LIFE);
            if let Some(fighter) =
                if may_be_summoned { self.recruit(world, entity) } else { fighter }
            {
                self.hear(world, fighter, aspects);
                any = true;
            }
        }
        self.changes = changes;
        while any && let Some(fighter) = self.restless.pop() {
            self.field.roster.wake(fighter);
        }
    }

    #[inline]
    fn hear(&mut self, world: &World, fighter: FighterId, aspects: Aspects) {
        if aspects.contains(Aspects::LIFE) {
            self.field.roster.review(world, fighter);
        }
        if self.plans.aspects.intersects(aspects) {
            self.field.roster.log(fighter, aspects);
        }
        let member = &mut self.field.roster.members[fighter.index()];
        member.is_hastened |= aspects.intersects(Aspects::HASTE | Aspects::LIFE);
        if member.wakes_for.intersects(aspects) {
            self.field.roster.wake(fighter);
        }
    }

    /// For when the world cannot say what has changed.
    #[cold]
    fn review_all(&mut self, world: &World) {
        self.field.roster.fighters().for_each(|fighter| self.hear(world, fighter, Aspects::all()));
        self.recruit_all(world);
    }

    /// For new plans, which number their queries anew.
    #[cold]
    fn start_over(&mut self, world: &World) {
        self.field.reset();
        for (mind, member) in self.minds.iter_mut().zip(&self.field.roster.members) {
            mind.replan(world, &self.plans, member.entity);
        }
        self.review_all(world);
    }

    /// Recruits the summons of every fighter, and theirs.
    fn recruit_all(&mut self, world: &World) {
        let (view, roster) = (world.as_view(), &self.field.roster);
        let mut found: Vec<_> =
            roster.members.iter().flat_map(|it| view.summons(it.entity)).collect();
        found.reverse();
        while let Some(entity) = found.pop() {
            if self.field.roster.fighter(entity).is_none()
                && let Some(fighter) = self.recruit(world, entity)
            {
                self.field.roster.log(fighter, Aspects::all());
                found.extend(view.summons(entity));
            }
        }
    }

    #[cold]
    fn recruit(&mut self, world: &World, entity: Entity) -> Option<FighterId> {
        let summoner =
            world.as_view().summoner(entity).and_then(|it| self.field.roster.fighter(it));
        let joined_at = summoner.map(|summoner| self.minds[summoner.index()].joined_at);
        let fighter = self.field.roster.recruit(world, entity)?;
        self.enlist(world, fighter);
        // Summons that summon must not fill the world within one instant.
        if world.time() >= self.opening && joined_at == Some(world.time()) {
            self.minds[fighter.index()].hesitate(world.time());
        }
        Some(fighter)
    }

    /// Gives a new member of the roster a mind, and a first look.
    fn enlist(&mut self, world: &World, fighter: FighterId) {
        let mind = Mind::new(world, &self.plans, self.field.roster.members[fighter.index()].entity);
        if let Some(former) = self.minds.get_mut(fighter.index()) {
            *former = mind;
        } else {
            self.field.roster.members[fighter.index()].initiative = self.field.dice.bits() as u32;
            self.minds.push(mind);
        }
        self.field.roster.wake(fighter);
    }
}
