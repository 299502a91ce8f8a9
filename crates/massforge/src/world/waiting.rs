//! For a host that acts at the very instant that it can, without polling: an AI, mostly.
//!
//! Between two changes of an entity, all that moves is lazy: regeneration and timers. So a host
//! hears of changes from a [`ChangeFeed`], asks when time alone will turn a [`Term`], and sleeps on
//! its [`Alarms`] until then.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Progress, World};
use crate::action::Use;
use crate::formula::{Binary, Body, Expr, Formula, Query, Role, Subject, Unary};
use crate::gameplay::Frame;
use crate::handles::{Entity, Lifecycle, Who, WorldId};
use crate::ids::{AbilityId, AttributeId, ClockId, Input};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Arguments, Commit, Definitions, Rules};
use crate::save::{Command, Using};
use crate::schedule::{Entry, Revision, Schedule};
use crate::state::{Aspects, Mark, UseRequest};
use crate::time::{ClockTime, Time, TimeError};

/// How far ahead [`World::next_turn`] vouches for a term whose course it cannot foresee.
const STRIDE: Time = Time::from_millis(100);

/// The entities that changed between two calls of [`World::read_changes`].
#[derive(Clone, Debug, Default)]
pub struct ChangeFeed {
    marks: Vec<Mark>,
    reads: u64,
    world: Option<WorldId>,
}

impl ChangeFeed {
    /// How many changes it holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether nothing changed.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// In the order of the changes. An entity may come more than once, or be stale by now.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Aspects)> {
        self.marks.iter().filter_map(|mark| Some((mark.who.in_world(self.world?)?, mark.aspects)))
    }
}

/// A host's own deadlines, at most one for each small number, on the engine's kind of schedule.
///
/// ```
/// use massforge::{Alarms, Time};
///
/// let (mut alarms, mut rung) = (Alarms::default(), Vec::new());
/// alarms.ring_by(7, Time::from_secs(2), Time::ZERO);
/// alarms.ring_by(8, Time::from_secs(5), Time::ZERO);
/// alarms.take_due(Time::from_secs(3), |key| rung.push(key));
/// assert_eq!(rung, [7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Alarms {
    /// An entry with another deadline than its key's is stale.
    deadlines: Vec<Time>,
    schedule: Schedule<()>,
    due: Vec<Entry<()>>,
}

impl Alarms {
    /// When the key's alarm rings, if it is set.
    #[inline]
    pub fn get(&self, key: u32) -> Option<Time> {
        self.deadlines.get(key as usize).copied().filter(|&deadline| deadline != Time::NEVER)
    }

    /// Sets the key's alarm, unless it rings sooner anyway.
    #[inline]
    pub fn ring_by(&mut self, key: u32, deadline: Time, now: Time) {
        if self.deadlines.len() <= key as usize {
            self.deadlines.resize(key as usize + 1, Time::NEVER);
        }
        if deadline < self.deadlines[key as usize] {
            self.deadlines[key as usize] = deadline;
            let entry = Entry { deadline, order: key, record: (), revision: Revision::default() };
            self.schedule.push(entry, now);
            let is_set =
                |entry: Entry<()>| self.deadlines[entry.order as usize] == { entry.deadline };
            self.schedule.compact(self.deadlines.len(), is_set);
        }
    }

    /// A time before which none rings. It may be early, but [`take_due`](Self::take_due) then moves it on.
    #[inline]
    pub fn soonest(&self) -> Option<Time> {
        Some(self.schedule.soonest()).filter(|&time| time != Time::NEVER)
    }

    /// Clears the alarms that are due by `now` and hands over their keys, in no useful order.
    #[inline]
    pub fn take_due(&mut self, now: Time, mut ring: impl FnMut(u32)) {
        if self.schedule.soonest() > now {
            return;
        }
        self.schedule.take_due(now, &mut self.due);
        for entry in self.due.drain(..) {
            let deadline = &mut self.deadlines[entry.order as usize];
            if *deadline == { entry.deadline } {
                *deadline = Time::NEVER;
                ring(entry.order);
            }
        }
    }
}

/// What a formula's value depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reads {
    /// The `owner` or `source`.
    pub actor: bool,
    /// The `target`.
    pub target: bool,
    /// The changes of those two that can move it.
    pub aspects: Aspects,
    /// It can move with no change, by regeneration or a timer.
    pub time: bool,
    /// It uses the world's generator.
    pub dice: bool,
}

/// A formula about an actor and a target, prepared so that a host can wait on it.
#[derive(Clone, Debug)]
pub struct Term {
    formula: Formula,
    /// The ability whose formula it is, and the inputs of the use.
    usage: Option<(AbilityId, Arguments)>,
    reads: Reads,
    /// Time alone turns the term only by changing the sign of one of these. Each moves one way for as
    /// long as those before it keep their signs.
    margins: Vec<Formula>,
    /// It has a part that may go up and down, or that no change tells of.
    is_erratic: bool,
}

impl Term {
    /// What it depends on.
    #[inline]
    pub fn reads(&self) -> Reads {
        self.reads
    }

    /// Whether time alone can move its value only one way.
    pub fn is_monotonic(&self) -> bool {
        !self.is_erratic && self.margins.len() <= 1
    }

    fn new(rules: &Definitions, root: &Expr, usage: Option<(AbilityId, Arguments)>) -> Self {
        let formula = Formula::of(root.clone(), rules.fingerprint);
        let (reads, margins) = Default::default();
        let mut term = Self { formula, usage, reads, margins, is_erratic: false };
        term.reads.time = term.survey(rules, root);
        if term.reads.time {
            term.reads.aspects |= Aspects::HASTE;
            term.margins.push(term.formula.clone());
        }
        term
    }

    /// Notes what a node reads and where it can turn. Returns whether time alone can move it.
    fn survey(&mut self, rules: &Definitions, expr: &Expr) -> bool {
        let moving: SmallVec<[&Expr; 3]> =
            expr.children().iter().filter(|child| self.survey(rules, child)).collect();
        let is_volatile = |attribute: AttributeId| rules.attributes[attribute].links.volatile;
        let tested = match *expr {
            Expr::Constant(_) => return false,
            Expr::Attribute(subject, attribute) | Expr::Query(subject, Query::Base(attribute)) => {
                return self.note(subject, Aspects::ATTRIBUTES) || is_volatile(attribute);
            }
            Expr::Query(subject, query) => {
                let (aspects, runs, second) = match query {
                    Query::Alive | Query::Exists => (Aspects::LIFE, false, None),
                    Query::Same(other) => (Aspects::LIFE, false, Some(other)),
                    Query::Base(_) => unreachable!("it is read as an attribute"),
                    Query::Tag(_)
                    | Query::Stacks(_)
                    | Query::Instances(_)
                    | Query::Shield
                    | Query::Summons(_) => (Aspects::STATUS, false, None),
                    Query::StacksFrom(_, from) | Query::InstancesFrom(_, from) => {
                        (Aspects::STATUS, false, Some(from))
                    }
                    Query::Remaining(_) => (Aspects::STATUS, true, None),
                    Query::RemainingFrom(_, from) => (Aspects::STATUS, true, Some(from)),
                    Query::Channelling => (Aspects::TIMERS, false, None),
                    Query::Cooldown(_)
                    | Query::GroupCooldown(_)
                    | Query::Charges(_)
                    | Query::Casting
                    | Query::CastingLabelled(_)
                    | Query::CastElapsed => (Aspects::TIMERS, true, None),
                };
                let parties = [Some(subject), second].into_iter().flatten();
                return parties.fold(runs, |moves, party| self.note(party, aspects) || moves);
            }
            Expr::Variable(_) => {
                let inputs = self.usage.take();
                let given = inputs.iter().flat_map(|(_, given)| given);
                let moves =
                    given.filter(|(_, value)| self.survey(rules, &expr_of(value))).count() > 0;
                self.usage = inputs;
                return moves;
            }
            Expr::Host(..) => return self.note(Subject::Named(None), Aspects::empty()),
            Expr::Unary(Unary::Chance, _) | Expr::Binary(Binary::Random | Binary::Roll, _) => {
                self.reads.dice = true;
                return false;
            }
            _ if moving.is_empty() => return false,
            Expr::And(_) | Expr::Or(_) | Expr::If(_) | Expr::Unary(Unary::Not | Unary::Abs, _) => {
                self.margins.extend(
                    moving.iter().map(|&part| Formula::of(part.clone(), rules.fingerprint)),
                );
                return true;
            }
            Expr::Binary(Binary::Equal | Binary::NotEqual, ref pair) => {
                Some(Expr::Binary(Binary::Subtract, pair.clone()))
            }
            Expr::Binary(Binary::Divide, ref pair) if std::ptr::eq(moving[0], &pair[1]) => {
                Some(pair[1].clone())
            }
            Expr::Unary(Unary::Negate | Unary::Floor | Unary::Ceil | Unary::Round, _)
            | Expr::Clamp(_)
            | Expr::Binary(
                Binary::Add
                | Binary::Subtract
                | Binary::Multiply
                | Binary::Divide
                | Binary::Less
                | Binary::LessOrEqual
                | Binary::GreaterOrEqual
                | Binary::Greater
                | Binary::Min
                | Binary::Max,
                _,
            ) => None,
            _ => {
                self.is_erratic = true;
                None
            }
        };
        // Two moving parts can overtake each other twice.
        self.is_erratic |= moving.len() > 1;
        self.margins.extend(tested.map(|margin| Formula::of(margin, rules.fingerprint)));
        true
    }

    /// Returns whether the subject is one whose changes the host does not follow.
    fn note(&mut self, subject: Subject, aspects: Aspects) -> bool {
        self.reads.aspects |= aspects;
        match subject {
            Subject::Role(Role::Owner | Role::Source) => self.reads.actor = true,
            Subject::Role(Role::Target | Role::Chosen) => self.reads.target = true,
            Subject::Role(Role::Summoner) => {
                (self.reads.actor, self.is_erratic) = (true, true);
                return true;
            }
            _ => {
                (self.reads.actor, self.reads.target, self.is_erratic) = (true, true, true);
                return true;
            }
        }
        false
    }
}

fn expr_of(formula: &Formula) -> Expr {
    match &formula.0 {
        Body::Constant(value) => Expr::Constant(*value),
        Body::Program(program) => program.root.clone(),
    }
}

/// What came of [`World::try_use`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// The use began.
    Used(Lifecycle),
    /// It was refused, and nothing has changed.
    Refused(Refusal),
    /// It was refused after a roll of the rules, and the next attempt rolls afresh.
    Unlucky,
}

/// The wait that a use would bring, as deadlines on its caster's clocks. See [`World::lockout`].
#[derive(Clone, Debug)]
pub struct Lockout {
    caster: Who,
    ends: Vec<(Option<ClockId>, ClockTime)>,
}

impl Lockout {
    /// Whether its end can move in game time, since it is on a clock that the rules declare.
    pub fn is_clocked(&self) -> bool {
        self.ends.iter().any(|(clock, _)| clock.is_some())
    }
}

impl Rules {
    /// Whether the two are clones of each other.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether an ability may be used during a cast or channel.
    pub fn is_usable_while_busy(&self, ability: AbilityId) -> bool {
        self.0.abilities.followed(ability).is_some_and(|ability| ability.while_busy)
    }
}

impl World {
    /// Fills the feed with the changes since it was last filled, and keeps those from now on for the
    /// next call. A world serves one feed at a time.
    ///
    /// It returns false if some are missing, so that anything may have changed: at the first call,
    /// after another feed's call or a load, or when they have far outnumbered the entities.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let mut feed = ChangeFeed::default();
    /// assert!(!world.read_changes(&mut feed));
    /// world.perform(&Action::damage(1).on(orc))?;
    /// assert!(world.read_changes(&mut feed));
    /// assert_eq!(Vec::from_iter(feed.iter()), [(orc, Aspects::ATTRIBUTES)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn read_changes(&mut self, feed: &mut ChangeFeed) -> bool {
        let room = 8 * self.entity_count() + 1024;
        let is_own = feed.world.replace(self.state.world) == Some(self.state.world);
        self.state.changes_mut().read(&mut feed.marks, &mut feed.reads, room) && is_own
    }

    /// Keeps no more changes for [`read_changes`](Self::read_changes).
    pub fn forget_changes(&mut self) {
        self.state.changes_mut().stop();
    }

    /// Like [`advance`](Self::advance), but to a game time, whatever the dilation, and leaving banked
    /// time in the bank. Entities whose work is due together go in an order drawn from `tie_break`,
    /// and not in that of their indices, which would favour whoever was spawned first.
    ///
    /// # Errors
    /// If the time is past or would overflow the clock, or too many events wait undrained. Nothing has changed then.
    pub fn advance_to(&mut self, time: Time, tie_break: u64) -> Result<Progress, TimeError> {
        self.enter(|| Command::AdvanceTo(time, tie_break))
            .run(|world| world.run_to(time, Some(tie_break)))
    }

    /// Like [`use_ability`](Self::use_ability), but a refusal raises no event.
    pub fn try_use(&mut self, usage: &Use) -> Attempt {
        self.enter_use(Using::TryUse, usage).run(|world| {
            let (request, random) = (usage.request(world.view()), world.state.random);
            let checked = world.view().check_use(&request);
            match checked.and_then(|()| world.call(|run| run.try_use(&request, None))) {
                Ok(number) => Attempt::Used(number.in_world(world.state.world)),
                Err(Refusal::Blocked | Refusal::RolledBack) if world.state.random != random => {
                    Attempt::Unlucky
                }
                Err(reason) => Attempt::Refused(reason),
            }
        })
    }

    /// For how long a use now would keep its caster from the next: by its cast, channel, cooldown and
    /// groups, the return of its charge, or the regeneration of its cost.
    pub fn lockout(&self, usage: &Use) -> Lockout {
        let (view, request) = (self.view(), usage.request(self.view()));
        let mut lockout = Lockout { caster: request.caster, ends: Vec::new() };
        let (Ok(()), Ok(row)) = (view.check_use(&request), view.living(request.caster)) else {
            return lockout;
        };
        let def = &view.rules.abilities[request.ability];
        let read = |formula: &Formula| self.evaluator().read_for_use(formula, &request);
        let span = |formula: Option<&Formula>| {
            formula.map_or(Time::ZERO, |it| Time::from_secs_number(read(it)).max(Time::ZERO))
        };
        let cast = span(def.cast.as_ref());
        let delay = if def.commit == Commit::Start { Time::ZERO } else { cast };
        let mut add = |clock: Option<ClockId>, delay: Time, span: Time| {
            if span > Time::ZERO {
                lockout.ends.push((clock, view.reading(row, clock).after(delay + span)));
            }
        };
        add(def.cast_clock, Time::ZERO, cast + span(def.channel.as_ref()));
        let recharge = span(def.charges.as_ref().map(|charges| &charges.recharge));
        add(def.cooldown_clock, delay, span(def.cooldown.as_ref()).max(recharge));
        for group in def.groups.iter().map(|&group| &view.rules.groups[group]) {
            add(group.clock, Time::ZERO, span(Some(&group.cooldown)));
        }
        for (attribute, cost) in &def.cost {
            let found = view.flows(row).find(|(rule, _)| rule.attribute == *attribute);
            let Some((rule, flow)) = found else { continue };
            let (_, flow) = view.regenerated(row, rule, flow);
            let cost = read(cost);
            let short = (cost - (view.spendable(row, *attribute) - cost)).millionths();
            if short > 0 && flow.rate > Number::ZERO {
                add(rule.clock, delay, flow.time_to_cover(rule.interval, short.unsigned_abs()));
            }
        }
        lockout
    }

    /// The game time until a lockout is over, at the present rates of its caster's clocks.
    pub fn lockout_left(&self, lockout: &Lockout) -> Time {
        let (view, Some(row)) = (self.view(), self.state.entities.find(lockout.caster)) else {
            return Time::ZERO;
        };
        let ends = lockout.ends.iter().filter_map(|&(clock, end)| match clock {
            Some(clock) => Some((Some(view.rules.clocks.follow(clock)?), end)),
            None => Some((None, end)),
        });
        ends.map(|(clock, end)| view.wait_for(row, clock, end)).max().unwrap_or_default()
    }

    /// An attribute's bounds, where a missing one is [`Number::MIN`] or [`Number::MAX`]. `None` for a
    /// stale handle.
    #[inline]
    pub fn bounds(&self, entity: Entity, attribute: AttributeId) -> Option<RangeInclusive<Number>> {
        let (row, attribute) = self.view().attribute_of(entity, attribute)?;
        let bounds = self.view().bounds(row, attribute);
        Some(bounds.min..=bounds.max)
    }

    /// Starts loading what uses by these entities, and on them, will read. In a crowd, a few dozen at a
    /// time make those uses much faster.
    pub fn prefetch(&self, entities: &[Entity]) {
        self.state.prefetch_parties(entities.iter().map(|entity| entity.who));
    }

    /// Whether the host has used a name that the rules do not. If not, what was compiled for this
    /// world suits every world with the same rules.
    pub fn has_own_names(&self) -> bool {
        !Arc::ptr_eq(&self.state.symbols, &self.rules.0.symbols)
    }

    /// A formula as one term.
    ///
    /// # Errors
    /// [`Refusal::UnknownId`] if it names something that the rules no longer have.
    pub fn term(&self, formula: &Formula) -> Result<Term, Refusal> {
        Ok(Term::new(&self.rules.0, &expr_of(&self.view().follow_formula(formula)?), None))
    }

    /// A condition, cut at its outermost `and`s into terms that must all hold.
    ///
    /// # Errors
    /// [`Refusal::UnknownId`] if it names something that the rules no longer have.
    pub fn terms(&self, condition: &Formula) -> Result<Vec<Term>, Refusal> {
        let condition = self.view().follow_formula(condition)?;
        let term = |part: &Formula| Term::new(&self.rules.0, &expr_of(part), None);
        Ok(condition.conjuncts().iter().map(term).collect())
    }

    /// The terms that must hold for a use with these inputs: its `usable_when`, and that it can pay
    /// each cost.
    ///
    /// # Errors
    /// [`Refusal::UnknownId`] if the rules no longer have the ability, or what an input names.
    pub fn use_terms(
        &self,
        ability: AbilityId,
        inputs: &[(Input, Formula)],
    ) -> Result<Vec<Term>, Refusal> {
        let rules = &*self.rules.0;
        let ability = rules.abilities.follow(ability).ok_or(Refusal::UnknownId)?;
        let follow = |(input, value): &(Input, _)| Ok((*input, self.view().follow_formula(value)?));
        let inputs: Arguments = inputs.iter().map(follow).collect::<Result<_, _>>()?;
        let def = &rules.abilities[ability];
        let costs = def.cost.iter().map(|(attribute, cost)| {
            let base = Expr::Query(Subject::Role(Role::Owner), Query::Base(*attribute));
            let left = Expr::Binary(Binary::Subtract, Box::new([base, expr_of(cost)]));
            let floor = rules.attributes[*attribute].min.clone().unwrap_or_else(|| 0.into());
            Expr::Binary(Binary::GreaterOrEqual, Box::new([left, expr_of(&floor)]))
        });
        let parts = def.conditions.iter().map(expr_of).chain(costs);
        Ok(parts.map(|part| Term::new(rules, &part, Some((ability, inputs.clone())))).collect())
    }

    /// The largest parts of a term that read its actor alone. Two actors for whom these have the same
    /// values get the same answer for every target. It is `None` if the term cannot be cut so.
    pub fn actor_parts(&self, term: &Term) -> Option<Vec<Term>> {
        let (root, mut parts) = (expr_of(&term.formula), Vec::new());
        let mut rest = vec![&root];
        while let Some(expr) = rest.pop() {
            let part = Term::new(&self.rules.0, expr, term.usage.clone());
            match (part.reads.actor, part.reads.target) {
                (false, _) => {}
                (true, false) => parts.push(part),
                _ if expr.children().is_empty() || matches!(expr, Expr::Host(..)) => return None,
                _ => rest.extend(expr.children()),
            }
        }
        Some(parts)
    }

    /// A term's value now, with the roles as in [`evaluate`](Self::evaluate). It is zero if the term
    /// was made under other rules.
    #[inline]
    pub fn value(&self, term: &Term, actor: Entity, target: Entity) -> Number {
        self.value_of(&term.formula, term, actor, target)
    }

    fn value_of(&self, formula: &Formula, term: &Term, actor: Entity, target: Entity) -> Number {
        let view = self.view();
        let (caster, target) = (view.who(Some(actor)), view.who(Some(target)));
        match &term.usage {
            _ if view.check_formula(formula).is_err() => Number::ZERO,
            Some((ability, inputs)) => {
                let request = UseRequest {
                    ability: *ability,
                    caster,
                    target,
                    place: None,
                    inputs: inputs.clone(),
                };
                self.evaluator().read_for_use(formula, &request)
            }
            None => self.evaluator().read(
                formula,
                &Frame::acting(caster, target),
                &mut view.evaluation(),
            ),
        }
    }

    /// Reads the world as it will be at a later time, or in the end, if nothing changes meanwhile:
    /// regeneration and timers have run on, but nothing has pulsed, expired or crossed a threshold.
    pub fn foresee<T>(&mut self, time: Option<Time>, read: impl FnOnce(&Self) -> T) -> T {
        self.read_at(time.unwrap_or(Time::LAST).clamp(self.time(), Time::LAST), read)
    }

    /// A time until which a term keeps its truth, unless its actor or target changes. It is `None` if
    /// that is so for ever, or at least until `before`.
    ///
    /// It is never later than the first flick at which the term turns. Where the term calls the host,
    /// reads a third entity or combines two moving values, it is at most 100 ms ahead, and a turn there
    /// and back within that time can be missed.
    pub fn next_turn(
        &mut self,
        term: &Term,
        actor: Entity,
        target: Entity,
        before: Option<Time>,
    ) -> Option<Time> {
        let (now, flick) = (self.time(), Time::from_flicks(1));
        let before = before.unwrap_or(Time::LAST);
        let mut turn = if term.is_erratic { before.min(now.after(STRIDE)) } else { before };
        for margin in &term.margins {
            let sign = |world: &Self| -> Ordering {
                world.value_of(margin, term, actor, target).cmp(&Number::ZERO)
            };
            let present = sign(self);
            let mut has_turned = |time: Time| self.foresee(Some(time), sign) != present;
            if turn - flick > now && has_turned(turn - flick) {
                turn = first_time(now, turn - flick, has_turned);
            }
        }
        (turn < before).then_some(turn)
    }
}

/// The first flick at which a test holds that is false at `no`, and true from some time up to `yes`.
fn first_time(mut no: Time, mut yes: Time, mut holds: impl FnMut(Time) -> bool) -> Time {
    // Most waits are short, so the reach doubles before the span halves.
    let mut reach = Time::FLICKS_PER_SECOND;
    while (yes - no).flicks() > 1 {
        let probe = no + Time::from_flicks(reach.min((yes - no).flicks() / 2));
        *if holds(probe) { &mut yes } else { &mut no } = probe;
        reach = reach.saturating_mul(2);
    }
    yes
}
