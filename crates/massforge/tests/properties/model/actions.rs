//! Runs lists of actions and their loops, within the limits of a chain.

use massforge::{EventKind, Number};

use super::Model;
use super::formulas::{Captures, Frame};
use super::payloads::PayloadId;
use crate::case::{Action, Area, Choice, Formula, Id, Name, Order, Recipient, Role};
use crate::observed::Answer;

#[derive(Clone, Default)]
pub struct Chain {
    depth: usize,
    actions: usize,
    warned: bool,
}

/// Who receives an action, and who is credited with it.
#[derive(Clone, Default)]
pub struct Parties<'r> {
    pub on: Option<Id>,
    pub by: Option<Id>,
    pub source_id: Option<Name>,
    /// What the running instance captured, if its source is who is credited.
    pub captures: Option<Captures<'r>>,
    /// The payload that is being delivered, on the same condition.
    pub payload: Option<PayloadId>,
}

impl<'r> Model<'r> {
    pub(super) fn begin_cause(&mut self) {
        self.chain = Chain::default();
    }

    /// Whether one more list may run. The first no in a chain raises a warning.
    pub(super) fn may_nest(&mut self) -> bool {
        let may = self.chain.depth < self.rules.limits.chain_depth;
        if !may && !std::mem::replace(&mut self.chain.warned, true) {
            self.raise(EventKind::Warning, None, None, "chain_depth");
        }
        may
    }

    /// Counts an action, and says whether it may run.
    pub(super) fn may_act(&mut self) -> bool {
        self.chain.actions += 1;
        // Which of a runaway chain's actions is the last to run is not promised.
        self.unspecified |= self.chain.actions > self.rules.limits.chain_actions / 2;
        !self.unspecified
    }

    /// Runs `body` one list deeper, unless the chain is cut there.
    pub(super) fn nested(&mut self, body: impl FnOnce(&mut Self)) {
        if self.may_nest() {
            self.chain.depth += 1;
            body(self);
            self.chain.depth -= 1;
        }
    }

    /// Gives back the frame, as the list has left it.
    pub(super) fn run_list(&mut self, actions: &'r [Action], mut frame: Frame<'r>) -> Frame<'r> {
        if !actions.is_empty() {
            self.nested(|model| model.run_all(actions, &mut frame));
        }
        frame
    }

    pub(super) fn run_all(&mut self, actions: &'r [Action], frame: &mut Frame<'r>) {
        actions.iter().for_each(|action| _ = self.run(action, frame));
    }

    pub(super) fn parties(&self, action: &Action, frame: &Frame<'r>) -> Parties<'r> {
        let role = action.by.unwrap_or(if frame.in_trigger { Role::Owner } else { Role::Source });
        let on = match action.on {
            Some(Recipient::Role(role)) => self.role(frame, role),
            _ => frame.target,
        };
        let captures = frame.captures.clone().filter(|_| role == Role::Source);
        let (by, source_id) = (self.role(frame, role), self.source_id(frame, role));
        Parties {
            on,
            by,
            source_id,
            captures,
            payload: frame.payload.filter(|_| role == Role::Source),
        }
    }

    pub(super) fn area(&self, area: Area) -> Vec<Id> {
        let is_member = |&id: &Id| {
            let (entity, is_marked) = (&self.entities[id], self.tag_count(id, "marked") > 0);
            entity.alive && !entity.is_summoned && (matches!(area, Area::All) || is_marked)
        };
        (0..self.entities.len()).filter(is_member).collect()
    }

    pub(super) fn run(&mut self, action: &'r Action, frame: &mut Frame<'r>) -> Answer {
        let mut members = match action.on {
            Some(Recipient::All) => self.area(Area::All),
            Some(Recipient::Marked) => self.area(Area::Marked),
            Some(Recipient::Summons) => frame.owner.map_or(Vec::new(), |id| self.summons(id)),
            _ => return self.take_turns(action, frame).unwrap_or(Ok(None)),
        };
        let wanted = self.how_many(action.take.as_ref(), frame).unwrap_or(usize::MAX);
        if action.order == Some(Order::Random) {
            self.random.shuffle(&mut members);
        }
        let (outer, mut taken) = ((frame.target, frame.index), 0);
        for member in members {
            if taken < wanted {
                (frame.target, frame.index) = (Some(member), taken as u32);
                taken += usize::from(self.take_turns(action, frame).is_some());
            }
        }
        (frame.target, frame.index) = outer;
        Ok(None)
    }

    /// Runs an action on one recipient. Gives the first refusal or else the answer, if `when` held.
    fn take_turns(&mut self, action: &'r Action, frame: &mut Frame<'r>) -> Option<Answer> {
        self.follow_instance(frame);
        let (outer, times) = (frame.index, self.how_many(action.times.as_ref(), frame));
        let mut answer: Option<Answer> = None;
        for turn in 0..times.unwrap_or(1) {
            frame.index = times.map_or(outer, |_| turn as u32);
            self.follow_instance(frame);
            if self.may_act() && self.holds(action.when.as_ref(), frame) {
                let result = self.perform(&action.verb, &self.parties(action, frame), frame);
                answer = answer.filter(Result::is_err).or(Some(result));
            }
        }
        frame.index = outer;
        answer
    }

    /// Draws a choice and runs it, as often as `count` says.
    pub(super) fn pick(
        &mut self,
        choices: &'r [Choice],
        count: Option<&Formula>,
        frame: &mut Frame<'r>,
    ) {
        let count = self.how_many(count, frame).unwrap_or(1);
        let weigh = |it: &'r Choice| {
            (it, it.weight.as_ref().map_or(Number::ONE, |it| self.evaluate(it, frame)))
        };
        let mut left: Vec<_> = choices.iter().map(weigh).filter(|it| it.1 > Number::ZERO).collect();
        for _ in 0..count.min(left.len()) {
            let mut mark = self.random.share_of(left.iter().map(|it| it.1).sum());
            let reached = left.iter().position(|&(_, weight)| {
                mark -= weight;
                mark <= Number::ZERO
            });
            let (choice, _) = left.remove(reached.expect("the mark is within the total"));
            self.run_all(&choice.actions, frame);
        }
    }
}
