//! Conditions that a host can wait on, to act at the very instant that it can without polling.
//!
//! Between two changes of an entity, all that moves is lazy: regeneration and timers. So a host
//! hears of changes from a [`ChangeFeed`](super::ChangeFeed), asks when time alone will turn a
//! [`Term`], and sleeps on its [`Alarms`](crate::Alarms) until then.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::World;
use crate::formula::{Binary, Body, Expr, Formula, Query, Role, Subject, Unary};
use crate::gameplay::Frame;
use crate::handles::Entity;
use crate::ids::{AbilityId, AttributeId, Input};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Arguments, Definitions};
use crate::state::{Aspects, UseRequest};
use crate::time::Time;

/// How far ahead [`World::next_turn`] vouches for a term whose course it cannot foresee.
const STRIDE: Time = Time::from_millis(100);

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

impl World {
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
