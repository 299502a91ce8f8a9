//! Requests that wait for a pass, and what became of recent ones.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::handles::{Point, SourceId, TicketNumber, Who};
use crate::ids::AbilityId;
use crate::outcome::TicketStatus;
pub(crate) use crate::rules::Queue;
use crate::rules::{Arguments, Definitions, Step};
use crate::store::{flat_fields, flat_values};

/// How many finished tickets can still be polled.
const REMEMBERED_TICKETS: usize = 65_536;

/// The parties to an action that the host performs, and its place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) target: Who,
    pub(crate) source: Who,
    pub(crate) place: Option<Point>,
}

#[derive(Clone, Debug)]
pub(crate) struct UseRequest {
    pub(crate) ability: AbilityId,
    pub(crate) caster: Who,
    pub(crate) target: Who,
    pub(crate) place: Option<Point>,
    pub(crate) inputs: Arguments,
}

/// A snapshot that waits in a queue. Only `save` can read it.
#[derive(Clone, Debug)]
pub(crate) struct PackedSnapshot {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) attributes_only: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct RestoreRequest {
    pub(crate) snapshot: PackedSnapshot,
    pub(crate) onto: Who,
    pub(crate) reference: Option<SourceId>,
    pub(crate) target: Who,
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    Action(Step, Call),
    Use(UseRequest),
    Restore(RestoreRequest),
}

impl Work {
    /// Whom the request's events are about.
    pub(crate) fn subject(&self) -> Who {
        match self {
            Self::Action(_, call) => call.target,
            Self::Use(request) => request.caster,
            Self::Restore(request) => request.onto,
        }
    }

    pub(crate) fn queue(&self, rules: &Definitions) -> Queue {
        match self {
            Self::Action(step, _) => step.queue(rules),
            Self::Use(_) => Queue::Abilities,
            Self::Restore(request) => match request.snapshot.attributes_only {
                true => Queue::AttributeRestores,
                false => Queue::StateRestores,
            },
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) ticket: TicketNumber,
    pub(crate) work: Work,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Requests {
    /// Each in ticket order.
    queues: [VecDeque<Request>; Queue::ALL.len()],
    queued: usize,
    pub(crate) deaths: VecDeque<Who>,
    pub(crate) last_ticket: TicketNumber,
    /// The running tickets, and the finished ones that are in `finished`.
    statuses: FxHashMap<TicketNumber, TicketStatus>,
    finished: VecDeque<TicketNumber>,
}

flat_values!(TicketNumber);
flat_fields!(Requests { queues, queued, deaths, last_ticket, statuses, finished });

impl Requests {
    /// The pending requests, death handling included.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.queued + self.deaths.len()
    }

    pub(crate) fn queue(&self, queue: Queue) -> &VecDeque<Request> {
        &self.queues[queue as usize]
    }

    /// The request's ticket must be later than any in the queue.
    pub(crate) fn push(&mut self, queue: Queue, request: Request) {
        self.queued += 1;
        self.queues[queue as usize].push_back(request);
    }

    /// Takes the queue's first request, unless it is later than `last`.
    pub(crate) fn pop(&mut self, queue: Queue, last: TicketNumber) -> Option<Request> {
        let request = self.queues[queue as usize].pop_front_if(|first| first.ticket <= last)?;
        self.queued -= 1;
        Some(request)
    }

    fn locate(&self, ticket: TicketNumber) -> Option<(usize, usize)> {
        self.queues.iter().enumerate().find_map(|(queue, requests)| {
            Some((queue, requests.binary_search_by_key(&ticket, |request| request.ticket).ok()?))
        })
    }

    pub(crate) fn withdraw(&mut self, ticket: TicketNumber) -> Option<Request> {
        let (queue, position) = self.locate(ticket)?;
        self.queued -= 1;
        self.queues[queue].remove(position)
    }

    pub(crate) fn status(&self, ticket: TicketNumber) -> Option<TicketStatus> {
        let pending = || self.locate(ticket).map(|_| TicketStatus::Pending);
        self.statuses.get(&ticket).copied().or_else(pending)
    }

    /// Takes over the finished tickets of the requests that these replace.
    pub(crate) fn remember_finished(&mut self, earlier: &Self) {
        for ticket in &earlier.finished {
            self.set_status(*ticket, earlier.statuses[ticket]);
        }
    }

    /// Records that a ticket is running or has finished. The oldest finished one may be forgotten.
    pub(crate) fn set_status(&mut self, ticket: TicketNumber, status: TicketStatus) {
        if !matches!(status, TicketStatus::Running(_)) {
            if self.finished.len() == REMEMBERED_TICKETS
                && let Some(oldest) = self.finished.pop_front()
            {
                self.statuses.remove(&oldest);
            }
            self.finished.push_back(ticket);
        }
        self.statuses.insert(ticket, status);
    }
}
