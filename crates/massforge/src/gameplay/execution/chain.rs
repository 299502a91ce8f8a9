//! Causes: their limits, and the events that they raise.

use std::num::NonZeroU32;

use super::frame::Attribution;
use super::run::{Chain, Hearing, Run};
use crate::events::{Attached, Attachment, Attachments, Detail, EventId, EventRecord};
use crate::formula::Evaluation;
use crate::handles::{Row, TicketNumber, Who};
use crate::ids::Label;
use crate::outcome::{Refusal, TicketStatus, Warning};
use crate::state::Aspects;

/// The depth from which a chain checks how much stack is left. Games seldom get there.
const DEEP: u32 = 4;

/// Under the default `chain_actions`, how many more a cause gets for each member of its largest area.
const ACTIONS_PER_MEMBER: i64 = 64;

/// Runs `body` with room for a few more levels, so that the deepest chain fits a job thread's stack.
#[inline(never)]
pub(crate) fn with_stack<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(not(target_family = "wasm"))]
    return stacker::maybe_grow(96 << 10, 1 << 20, body);
    #[cfg(target_family = "wasm")]
    body()
}

impl Run<'_> {
    /// Runs one cause. One that the listener starts continues the chain of the event it is hearing.
    #[inline]
    pub(crate) fn cause<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let chain = &mut self.scratch.chain;
        match self.scratch.hearing {
            None => *chain = Chain::START,
            Some(Hearing { event, depth }) => (chain.cause, chain.depth) = (Some(event), depth + 1),
        }
        let result = body(self);
        self.close_cause();
        self.state.compact();
        result
    }

    /// Leaves the state complete.
    #[inline(always)]
    pub(crate) fn close_cause(&mut self) {
        self.check_deaths();
        self.state.instances.free_retired();
        debug_assert!(self.scratch.is_idle());
    }

    /// Counts a call from the listener against the limits of its chain.
    #[inline]
    pub(crate) fn admit_call(&mut self) -> Result<(), Refusal> {
        if self.scratch.hearing.is_none() {
            return Ok(());
        }
        if self.scratch.chain.depth > self.rules.limits.chain_depth {
            self.cut(Warning::ChainDepth, Who::NOBODY);
            return Err(Refusal::ChainCut);
        }
        if self.spend_action(Who::NOBODY) { Ok(()) } else { Err(Refusal::ChainCut) }
    }

    /// Whether one more action list may be nested.
    #[inline(always)]
    pub(crate) fn may_nest(&mut self, owner: Who) -> bool {
        let Chain { depth, silent, .. } = self.scratch.chain;
        let too_deep = depth >= self.rules.limits.chain_depth;
        if too_deep && !silent {
            self.cut(Warning::ChainDepth, owner);
        }
        !too_deep && !silent
    }

    /// Runs `body` one level deeper, unless that is too deep.
    #[inline(always)]
    pub(crate) fn nested(&mut self, owner: Who, body: impl FnOnce(&mut Self)) {
        if self.may_nest(owner) {
            let depth = self.scratch.chain.depth;
            self.scratch.chain.depth = depth + 1;
            if depth < DEEP {
                body(self)
            } else {
                with_stack(|| body(self))
            }
            self.scratch.chain.depth = depth;
        }
    }

    /// Whether one more action may run.
    #[inline(always)]
    pub(crate) fn spend_action(&mut self, owner: Who) -> bool {
        let allowed = self.scratch.chain.actions < i64::from(self.rules.limits.chain_actions);
        if allowed {
            self.scratch.chain.actions += 1;
        } else {
            self.cut(Warning::ChainActions, owner);
        }
        allowed
    }

    /// The default `chain_actions` bounds loops, and not the size of a crowd.
    pub(crate) fn allow_for_crowd(&mut self, members: usize) {
        let (chain, members) =
            (&mut self.scratch.chain, u32::try_from(members).unwrap_or(u32::MAX));
        if members > chain.crowd && !self.rules.limits.explicit.chain_actions {
            chain.actions -= ACTIONS_PER_MEMBER * i64::from(members - chain.crowd);
            chain.crowd = members;
        }
    }

    #[cold]
    fn cut(&mut self, warning: Warning, owner: Who) {
        if !std::mem::replace(&mut self.scratch.chain.warned, true) {
            self.warn(warning, owner, Attribution::default());
        }
    }

    /// Runs `body` as the consequences of an event.
    #[inline(always)]
    pub(crate) fn because<T>(&mut self, event: EventId, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scratch.chain.cause.replace(event);
        let result = body(self);
        self.scratch.chain.cause = outer;
        result
    }

    /// Runs `body` with no action list, as a restore does.
    pub(crate) fn silently<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scratch.chain.silent, true);
        let result = body(self);
        self.scratch.chain.silent = outer;
        result
    }

    #[inline(always)]
    pub(crate) fn raise_about(
        &mut self,
        entity: Who,
        attribution: Attribution,
        detail: Detail,
    ) -> EventId {
        self.raise_with(entity, attribution, detail, |_| Attached::NONE)
    }

    #[inline(always)]
    pub(crate) fn raise_with_labels(
        &mut self,
        entity: Who,
        attribution: Attribution,
        detail: Detail,
        labels: &[Label],
    ) -> EventId {
        self.raise_with(entity, attribution, detail, |pool| pool.of_labels(labels))
    }

    /// Numbers an event, and builds it only if somebody wants it.
    #[inline(always)]
    fn raise_with(
        &mut self,
        entity: Who,
        attribution: Attribution,
        detail: Detail,
        attach: impl Fn(&mut Attachments) -> Attached,
    ) -> EventId {
        let id = EventId(self.state.last_event.0.wrapping_add(1));
        self.state.last_event = id;
        self.events.tally(detail.kind());
        self.state.changes.mark(entity, Aspects::told_by(detail.kind()));
        if (self.events.heard | self.events.tap.noticed).contains(detail.kind()) {
            let attachment = attach(&mut self.events.attachments);
            self.relay(self.record(id, entity, attribution, detail), attachment);
        }
        if self.events.recorded.contains(detail.kind()) {
            let attachment = attach(&mut self.events.attachments);
            self.events.buffer(self.record(id, entity, attribution, detail), attachment);
        }
        id
    }

    #[inline(always)]
    fn record(
        &self,
        id: EventId,
        entity: Who,
        attribution: Attribution,
        detail: Detail,
    ) -> EventRecord {
        let cause = self.scratch.chain.cause;
        let distance = cause.and_then(|cause| u32::try_from(id.0.wrapping_sub(cause.0)).ok());
        let (time, cause_distance) = (self.now(), distance.and_then(NonZeroU32::new));
        let Attribution { by: other, origin } = attribution;
        EventRecord { time, id, cause_distance, origin, entity, other, detail }
    }

    /// Passes an event to the listener and to a server, if they want it.
    #[cold]
    fn relay(&mut self, record: EventRecord, attachment: Attached) {
        let (kind, EventRecord { entity, other, .. }) = (record.detail.kind(), record);
        if self.events.heard.contains(kind) {
            self.events.tell(record, attachment.clone(), self.scratch.chain.depth);
        }
        let subject = if entity.is_nobody() { other } else { entity };
        if self.events.tap.noticed.contains(kind)
            && (subject.is_nobody() || self.state.changes.watched.touch(subject.row))
        {
            self.events.tap.push(record, attachment, self.state.world);
        }
    }

    #[inline(always)]
    pub(crate) fn raise(&mut self, row: Row, attribution: Attribution, detail: Detail) -> EventId {
        self.raise_about(self.state.entities.who(row), attribution, detail)
    }

    pub(crate) fn raise_attached(
        &mut self,
        entity: Who,
        attribution: Attribution,
        detail: Detail,
        attachment: Attachment,
    ) -> EventId {
        self.raise_with(entity, attribution, detail, |pool| pool.share(attachment.clone()))
    }

    #[cold]
    pub(crate) fn warn(&mut self, warning: Warning, entity: Who, attribution: Attribution) {
        self.raise_about(entity, attribution, Detail::Warning { warning });
    }

    #[cold]
    pub(crate) fn warn_of(
        &mut self,
        evaluation: Evaluation,
        entity: Who,
        attribution: Attribution,
    ) {
        evaluation.warnings.iter().for_each(|warning| self.warn(warning, entity, attribution));
    }

    /// Raises the event for a refusal, and passes it on.
    #[cold]
    pub(crate) fn refuse(
        &mut self,
        reason: Refusal,
        who: Who,
        attribution: Attribution,
    ) -> Refusal {
        self.raise_about(who, attribution, Detail::Refused { reason });
        reason
    }

    /// Lets the world know what an evaluation drew and met.
    #[inline]
    pub(crate) fn adopt(&mut self, evaluation: Evaluation, entity: Who, attribution: Attribution) {
        self.state.random = evaluation.random;
        if !evaluation.warnings.is_empty() {
            self.warn_of(evaluation, entity, attribution);
        }
    }

    /// Runs a call that, if it is refused, leaves the generator as it was, or as it was last kept.
    #[inline]
    pub(crate) fn attempt<T, E>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let start = self.state.random;
        let outer = std::mem::replace(&mut self.scratch.rewind_to, start);
        let result = call(self).inspect_err(|_| self.state.random = self.scratch.rewind_to);
        if self.scratch.rewind_to == start {
            self.scratch.rewind_to = outer;
        }
        result
    }

    /// Lets no refusal take back what has been drawn so far.
    #[inline]
    pub(crate) fn keep_draws(&mut self) {
        self.scratch.rewind_to = self.state.random;
    }

    pub(crate) fn finish_ticket(&mut self, ticket: TicketNumber, about: Who, status: TicketStatus) {
        self.state.requests.set_status(ticket, status);
        let ticket = ticket.in_world(self.state.world);
        self.raise_about(about, Attribution::default(), Detail::RequestDone { ticket });
    }
}
