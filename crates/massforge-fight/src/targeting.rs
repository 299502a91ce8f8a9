//! Choices of target: the pools of every team, searched as one, and who waits for them to fill.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use massforge::{Alarms, Entity, Number, Time, World};
use oorandom::Rand64;
use smallvec::SmallVec;

use crate::plan::{Order, Query, QueryId, Side};
use crate::pool::{Candidate, Judge, Pool, holds};
use crate::roster::{Alarm, FighterId, Life, Member, Roster, TeamId};

/// A random choice among more than this many first draws as many blindly. That is as fair, and a
/// filter that most pass then needs no pool.
const BLIND_DRAWS: usize = 12;
/// How many kinds of fighter can have pools of their own for one query.
const NARROW_POOLS: usize = 64;

/// A fight's own randomness, which leaves the world's generator to the rules.
#[derive(Clone, Debug)]
pub(crate) struct Dice(Rand64);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Rand64::new(seed.into()))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0.rand_u64()
    }

    /// One of `0..count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    pub(crate) fn chance(&mut self, probability: Number) -> bool {
        (self.below(Number::ONE.millionths() as usize) as i64) < probability.millionths()
    }
}

/// One line of one fighter, which found nobody in a query's pools.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waiter {
    pub(crate) fighter: FighterId,
    pub(crate) line: usize,
}

/// The members of one team that wait for one query, longest first. Each has the count of the pools'
/// admissions at which it began, and so is woken only for a candidate that it has not seen.
#[derive(Clone, Debug)]
struct Queue {
    team: TeamId,
    query: QueryId,
    waiters: VecDeque<(Waiter, u64)>,
}

/// The place in [`Field::pools`] at which a row starts.
#[derive(Clone, Copy, Debug)]
struct Row(usize);

type Parameters = SmallVec<[Number; 2]>;

/// The pools of one query.
#[derive(Clone, Debug, Default)]
struct Rows {
    /// Those that pass its filter.
    wide: Option<Row>,
    /// Those that pass its paired terms too, for the fighters with these parameters. Oldest first.
    narrow: VecDeque<(Parameters, Row)>,
}

/// The fighters as candidates.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) roster: Roster,
    pub(crate) alarms: Alarms,
    pub(crate) dice: Dice,
    /// In rows of one for each team.
    pools: Vec<Pool>,
    /// By query, up to the last that was asked.
    rows: Vec<Rows>,
    queues: Vec<Queue>,
}

/// One fighter's question.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    chooser: Entity,
    team: TeamId,
    id: QueryId,
    pub(crate) query: &'a Query,
    row: Row,
    /// Its pools have only those that pass the paired terms.
    pub(crate) is_narrow: bool,
}

impl Search<'_> {
    fn place(self, team: TeamId) -> usize {
        self.row.0 + team.index()
    }

    fn parameters(self, world: &World) -> Option<Parameters> {
        let (parts, entity) = (self.query.parameters.as_ref()?, self.chooser);
        Some(parts.iter().map(|part| world.value(part, entity, entity)).collect())
    }
}

type Teams = SmallVec<[TeamId; 4]>;

impl Query {
    /// Whether an entity that is alive, or dead, as the side has to be, would be in the pool.
    pub(crate) fn passes(&self, world: &World, entity: Entity) -> bool {
        self.filter.iter().all(|term| holds(world, term, entity, entity))
    }
}

impl Field {
    pub(crate) fn new(roster: Roster, dice: Dice) -> Self {
        let (alarms, pools, rows, queues) = Default::default();
        Self { roster, alarms, dice, pools, rows, queues }
    }

    /// Drops all that was worked out from the plans or from the changes so far.
    pub(crate) fn reset(&mut self) {
        self.pools.clear();
        self.rows.clear();
        self.queues.clear();
    }

    /// A search of the pools that a fighter's whole team shares.
    #[inline]
    pub(crate) fn ask<'a>(
        &mut self,
        fighter: FighterId,
        id: QueryId,
        queries: &'a [Query],
    ) -> Search<'a> {
        let row = self.rows.get(id.0).and_then(|rows| rows.wide).unwrap_or_else(|| {
            self.rows.resize_with(self.rows.len().max(id.0 + 1), Rows::default);
            let row = self.new_row();
            *self.rows[id.0].wide.insert(row)
        });
        let Member { entity: chooser, team, .. } = self.roster.members[fighter.index()];
        Search { chooser, team, id, query: &queries[id.0], row, is_narrow: false }
    }

    /// The same search of the pools for fighters like this one, if there are any.
    #[inline]
    pub(crate) fn narrow<'a>(&self, world: &World, search: Search<'a>) -> Search<'a> {
        let narrow = &self.rows[search.id.0].narrow;
        if narrow.is_empty() {
            return search;
        }
        let own = search.parameters(world);
        let found = narrow.iter().find(|(parameters, _)| Some(parameters) == own.as_ref());
        found.map_or(search, |&(_, row)| Search { row, is_narrow: true, ..search })
    }

    /// Gives fighters like this one pools of their own, after a search that had to turn many down.
    /// They are filled only if such a fighter asks again.
    pub(crate) fn note_declines(&mut self, world: &World, search: Search, declines: usize) {
        if declines <= 2 * BLIND_DRAWS || search.is_narrow || search.query.paired.is_empty() {
            return;
        }
        let Some(parameters) = search.parameters(world) else { return };
        let narrow = &mut self.rows[search.id.0].narrow;
        let oldest = if narrow.len() < NARROW_POOLS { None } else { narrow.pop_front() };
        let row = oldest.map_or_else(|| self.new_row(), |(_, row)| row);
        self.pools[row.0..][..self.roster.teams.len()].fill_with(Pool::default);
        self.rows[search.id.0].narrow.push_back((parameters, row));
    }

    fn new_row(&mut self) -> Row {
        let row = Row(self.pools.len());
        self.pools.resize_with(row.0 + self.roster.teams.len(), Pool::default);
        row
    }

    /// Offers each of the query's candidates in its order, until `offer` breaks. That may change
    /// the world only as it breaks.
    pub(crate) fn search<T>(
        &mut self,
        world: &mut World,
        search: Search,
        mut offer: impl FnMut(&mut World, &mut Dice, Entity) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let teams = self.teams(search.team, search.query.side);
        if matches!(search.query.order, Order::Random) {
            self.draw_blindly(world, search.query, &teams, &mut offer)?;
        }
        for &team in &teams {
            self.judging(world, search, team, |pool, judge| {
                pool.catch_up(judge);
                pool.read_falling(judge);
            });
        }
        if let Order::Scored(ranking) = &search.query.order {
            let mut all = Vec::new();
            self.in_order(world, search, &teams, |_, _, entity| {
                all.push(entity);
                ControlFlow::<T>::Continue(())
            })?;
            all.sort_by_cached_key(|&entity| ranking.key(world, search.chooser, entity));
            return all.into_iter().try_for_each(|entity| offer(world, &mut self.dice, entity));
        }
        self.in_order(world, search, &teams, offer)
    }

    fn teams(&self, own: TeamId, side: Side) -> Teams {
        let mut teams = Teams::new();
        match side {
            Side::Allies | Side::DeadAllies => teams.push(own),
            Side::Enemies => {
                self.roster.order().iter().filter(|&&it| it != own).for_each(|&it| teams.push(it));
            }
        }
        teams
    }

    fn draw_blindly<T>(
        &mut self,
        world: &mut World,
        query: &Query,
        teams: &[TeamId],
        offer: &mut impl FnMut(&mut World, &mut Dice, Entity) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let seats = teams.iter().map(|team| &self.roster.teams[team.index()].seats);
        let total: usize = seats.clone().map(Vec::len).sum();
        if total <= BLIND_DRAWS || query.side == Side::DeadAllies {
            return ControlFlow::Continue(());
        }
        for _ in 0..BLIND_DRAWS {
            let seat = seats.clone().flatten().nth(self.dice.below(total));
            if let Some(seat) =
                seat.filter(|it| it.life == Life::Alive && query.passes(world, it.entity))
            {
                offer(world, &mut self.dice, seat.entity)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Those that are turned down leave their pools until the search is over.
    fn in_order<T>(
        &mut self,
        world: &mut World,
        search: Search,
        teams: &[TeamId],
        mut offer: impl FnMut(&mut World, &mut Dice, Entity) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let mut declined = SmallVec::<[(usize, Candidate); 4]>::new();
        let mut outcome = ControlFlow::Continue(());
        while outcome.is_continue()
            && let Some((team, candidate)) = self.next_candidate(search, teams)
        {
            if !self.judging(world, search, team, |pool, judge| pool.confirm(judge, candidate)) {
                continue;
            }
            let entity = self.roster.teams[team.index()].seats[candidate.seat.index()].entity;
            outcome = offer(world, &mut self.dice, entity);
            if outcome.is_continue() {
                let pool = search.place(team);
                self.pools[pool].ranks.remove(candidate.seat);
                declined.push((pool, candidate));
            }
        }
        for (pool, candidate) in declined {
            self.pools[pool].ranks.set(candidate);
        }
        outcome
    }

    fn next_candidate(&mut self, search: Search, teams: &[TeamId]) -> Option<(TeamId, Candidate)> {
        let pools =
            teams.iter().map(|&team| (team, self.pools[search.place(team)].ranks.as_slice()));
        if !matches!(search.query.order, Order::Random) {
            let tops = pools.filter_map(|(team, candidates)| Some((team, *candidates.first()?)));
            return tops.min_by_key(|(_, top)| top.key);
        }
        let mut drawn = self.dice.below(pools.clone().map(|(_, all)| all.len()).sum());
        for (team, candidates) in pools {
            match candidates.get(drawn) {
                Some(&candidate) => return Some((team, candidate)),
                None => drawn -= candidates.len(),
            }
        }
        None
    }

    #[inline]
    fn judging<T>(
        &mut self,
        world: &mut World,
        search: Search,
        team: TeamId,
        body: impl FnOnce(&mut Pool, &mut Judge) -> T,
    ) -> T {
        let judge = &mut Judge {
            world,
            query: search.query,
            actor: search.is_narrow.then_some(search.chooser),
            team: &mut self.roster.teams[team.index()],
            health: self.roster.health,
            alarms: &mut self.alarms,
        };
        body(&mut self.pools[search.place(team)], judge)
    }

    /// Brings a search's pools up to date. Returns their admissions, and whether any has a member.
    fn survey(&mut self, world: &mut World, search: Search) -> (u64, bool) {
        let teams = self.teams(search.team, search.query.side);
        teams.iter().fold((0, false), |(admissions, any), &team| {
            self.judging(world, search, team, |pool, judge| {
                pool.catch_up(judge);
                (admissions + pool.admissions, any || !pool.ranks.as_slice().is_empty())
            })
        })
    }

    /// Has a line woken once somebody comes into the pools that it has just searched.
    pub(crate) fn enqueue(&mut self, world: &mut World, search: Search, waiter: Waiter) {
        let (team, query) = (search.team, search.id);
        let (admissions, _) = self.survey(world, search);
        let found = self.queues.iter().position(|it| (it.team, it.query) == (team, query));
        let place = found.unwrap_or_else(|| {
            self.queues.push(Queue { team, query, waiters: VecDeque::new() });
            self.queues.len() - 1
        });
        self.queues[place].waiters.push_back((waiter, admissions));
    }

    /// Takes from each queue the first waiter, if there is a candidate that it has not seen. The next
    /// is woken only if one is left after its turn, so one wound does not wake every healer.
    pub(crate) fn dequeue(
        &mut self,
        world: &mut World,
        queries: &[Query],
        mut woken: impl FnMut(Waiter),
    ) {
        for place in 0..self.queues.len() {
            let Queue { query: id, ref waiters, .. } = self.queues[place];
            let Some(&(waiter, seen)) = waiters.front() else { continue };
            let search = self.ask(waiter.fighter, id, queries);
            let (admissions, any) = self.survey(world, search);
            if any && admissions > seen {
                self.queues[place].waiters.pop_front();
                self.roster.wake(waiter.fighter);
                woken(waiter);
            }
        }
    }

    pub(crate) fn wake_by(&mut self, fighter: FighterId, time: Time, now: Time) {
        self.alarms.ring_by(Alarm::Turn(fighter).key(), time, now);
    }
}
