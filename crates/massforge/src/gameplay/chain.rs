//! Causes: their limits, and the events that they raise.

use std::num::NonZeroU32;

use super::{Blame, Run};
use crate::events::{CueInputs, Detail, EventId, EventLog, Follower, Record, VOLLEY_STRIDE};
use crate::formula::Evaluation;
use crate::handles::{Row, TicketNumber, Who};
use crate::outcome::{Refusal, TicketStatus, Warning};
use crate::state::State;
use crate::time::Time;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Chain {
    /// The action lists, and calls of the listener, that are nested around the present action.
    depth: u32,
    actions: u32,
    warned: bool,
    /// No action list runs, as in a restore.
    pub(crate) silent: bool,
    /// The event whose consequences are running.
    pub(super) cause: Option<EventId>,
    /// While the listener runs: the event that it is hearing, and that event's depth.
    pub(crate) hearing: Option<(EventId, u32)>,
}

#[inline(always)]
fn record(
    (time, id): (Time, EventId),
    cause_distance: Option<NonZeroU32>,
    (entity, blame): (Who, Blame),
    detail: Detail,
) -> Record {
    Record { time, id, cause_distance, origin: blame.origin, entity, other: blame.by, detail }
}

impl Chain {
    #[inline]
    pub(super) fn caused_by(event: EventId) -> Self {
        Self { cause: Some(event), ..Self::default() }
    }

    /// Numbers pulses that nobody wants and their hits, which no listener does, and hands the hits to
    /// the log. Returns the last number.
    #[inline(always)]
    pub(super) fn emit_volley(
        (state, events): (&State, &mut EventLog),
        (about, first): ((Who, Blame), Detail),
        rest: impl ExactSizeIterator<Item = Follower>,
    ) -> EventId {
        let nth =
            |hits: usize| EventId(state.last_event.0.wrapping_add(VOLLEY_STRIDE * hits as u64));
        let last = nth(1 + rest.len());
        events.push_volley(
            record((state.clock.now, nth(1)), Some(NonZeroU32::MIN), about, first),
            rest,
        );
        last
    }

    /// Numbers an event and hands it to the log.
    #[inline(always)]
    pub(super) fn emit(
        &self,
        (state, events): (&mut State, &mut EventLog),
        about: (Who, Blame),
        detail: Detail,
    ) -> EventId {
        state.last_event.0 = state.last_event.0.wrapping_add(1);
        let (id, time) = (state.last_event, state.clock.now);
        events.push(detail.kind(), self.depth, || {
            let distance =
                self.cause.and_then(|cause| u32::try_from(id.0.wrapping_sub(cause.0)).ok());
            record((time, id), distance.and_then(NonZeroU32::new), about, detail)
        });
        id
    }
}

impl Run<'_> {
    /// Runs one cause. One that the listener starts continues the chain of the event it is hearing.
    #[inline]
    pub(crate) fn cause<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let chain = &mut self.scratch.chain;
        match chain.hearing {
            None => *chain = Chain::default(),
            Some((event, depth)) => (chain.cause, chain.depth) = (Some(event), depth + 1),
        }
        let result = body(self);
        self.check_deaths();
        self.state.instances.tidy();
        self.state.casts.tidy();
        self.state.regeneration.tidy();
        result
    }

    /// Counts a call from the listener against the limits of its chain.
    #[inline]
    pub(crate) fn admit_call(&mut self) -> Result<(), Refusal> {
        let Chain { hearing, depth, .. } = self.scratch.chain;
        if hearing.is_none() {
            return Ok(());
        }
        if depth > self.rules.limits.chain_depth {
            self.cut(Warning::ChainDepth, Who::NOBODY);
            return Err(Refusal::ChainCut);
        }
        if self.spend_action(Who::NOBODY) { Ok(()) } else { Err(Refusal::ChainCut) }
    }

    /// Whether one more action list may be nested.
    pub(super) fn may_nest(&mut self, owner: Who) -> bool {
        let chain = self.scratch.chain;
        let too_deep = chain.depth >= self.rules.limits.chain_depth;
        if too_deep && !chain.silent {
            self.cut(Warning::ChainDepth, owner);
        }
        !too_deep && !chain.silent
    }

    /// Runs `body` one level deeper, unless that is too deep.
    #[inline]
    pub(super) fn nested(&mut self, owner: Who, body: impl FnOnce(&mut Self)) {
        if self.may_nest(owner) {
            self.scratch.chain.depth += 1;
            body(self);
            self.scratch.chain.depth -= 1;
        }
    }

    /// Whether one more action may run.
    #[inline]
    pub(super) fn spend_action(&mut self, owner: Who) -> bool {
        let allowed = self.scratch.chain.actions < self.rules.limits.chain_actions;
        if allowed {
            self.scratch.chain.actions += 1;
        } else {
            self.cut(Warning::ChainActions, owner);
        }
        allowed
    }

    #[cold]
    fn cut(&mut self, warning: Warning, owner: Who) {
        if !std::mem::replace(&mut self.scratch.chain.warned, true) {
            self.warn(warning, owner, Blame::default());
        }
    }

    /// Runs `body` as the consequences of an event.
    #[inline]
    pub(crate) fn because<T>(&mut self, event: EventId, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scratch.chain.cause.replace(event);
        let result = body(self);
        self.scratch.chain.cause = outer;
        result
    }

    pub(crate) fn raise_about(&mut self, entity: Who, blame: Blame, detail: Detail) -> EventId {
        self.scratch.chain.emit((self.state, self.events), (entity, blame), detail)
    }

    #[inline]
    pub(crate) fn raise(&mut self, row: Row, blame: Blame, detail: Detail) -> EventId {
        self.raise_about(self.state.entities.who(row), blame, detail)
    }

    pub(super) fn raise_cue(&mut self, about: (Who, Blame), detail: Detail, inputs: CueInputs) {
        self.events.with_inputs(inputs, |events| {
            self.scratch.chain.emit((self.state, events), about, detail);
        });
    }

    #[cold]
    pub(super) fn warn(&mut self, warning: Warning, entity: Who, blame: Blame) {
        self.raise_about(entity, blame, Detail::Warning { warning });
    }

    /// Raises the event for a refusal, and passes it on.
    #[cold]
    pub(crate) fn refuse(&mut self, reason: Refusal, entity: Who, blame: Blame) -> Refusal {
        self.raise_about(entity, blame, Detail::Refused { reason });
        reason
    }

    /// Lets the world know what an evaluation drew and met.
    #[inline]
    pub(super) fn adopt(&mut self, evaluation: Evaluation, entity: Who, blame: Blame) {
        self.state.random = evaluation.random;
        if evaluation.divided_by_zero {
            self.warn(Warning::DivisionByZero, entity, blame);
        }
        if evaluation.missed_host {
            self.warn(Warning::HostMissing, entity, blame);
        }
    }

    /// Runs a call that must leave the generator as it was if it is refused.
    #[inline]
    pub(super) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let random = self.state.random;
        call(self).inspect_err(|_| self.state.random = random)
    }

    pub(crate) fn finish_ticket(
        &mut self,
        ticket: TicketNumber,
        entity: Who,
        status: TicketStatus,
    ) {
        self.state.requests.set_status(ticket, status);
        let ticket = ticket.in_world(self.state.world);
        self.raise_about(entity, Blame::default(), Detail::RequestDone { ticket });
    }
}
