//! What belongs to no entity: the world's clock, the generator and the counters of handles.

use super::mix::{Mix, bits};
use crate::events::EventId;
use crate::handles::{InstanceNumber, LifecycleNumber, PayloadNumber, TicketNumber};
use crate::number::Number;
use crate::save::codec::record;
use crate::save::error::{Flaw, ensure};
use crate::state::{Clock, State};
use crate::time::Time;

record! {
    #[derive(Copy)]
    struct ClockRecord {
        0 now: Time,
        1 banked: Time,
        2 carry: u32,
        3 dilation: Number,
        4 paused?: bool,
        5 held?: bool,
    }

    /// The last number of each kind that was given out. Gameplay cannot see them, so they are not hashed.
    #[derive(Copy)]
    struct Counters {
        0 events: u64,
        1 instances: u64,
        2 lifecycles: u64,
        3 tickets: u64,
        4 payloads?: u64,
    }
}

impl ClockRecord {
    pub(in crate::save) fn capture(
        Clock { now, banked, carry, dilation, paused, held }: Clock,
    ) -> Self {
        Self { now, banked, carry, dilation, paused, held }
    }

    pub(in crate::save) fn install(self) -> Clock {
        let Self { now, banked, carry, dilation, paused, held } = self;
        Clock { now, banked, carry, dilation, paused, held }
    }

    pub(in crate::save) fn validate(self) -> Result<(), Flaw> {
        ensure(
            self.now >= Time::ZERO && self.banked >= Time::ZERO,
            "`now` and `banked` cannot be negative",
        )?;
        ensure(self.install().limit() < Time::LAST, "`now` and `banked` overflow the clock")?;
        ensure(
            i64::from(self.carry) < Number::ONE.millionths(),
            "`carry` must be below a million",
        )?;
        ensure(self.dilation >= Number::ZERO, "`dilation` cannot be negative")
    }
}

pub(in crate::save) fn hash(Clock { now, banked, carry, dilation, paused, held }: Clock) -> u64 {
    Mix::new(paused, held).times(now, banked).two(carry, bits(dilation)).end()
}

impl Counters {
    pub(in crate::save) fn capture(state: &State) -> Self {
        Self {
            events: state.last_event.0,
            instances: state.instances.last_number.0,
            lifecycles: state.casts.last_lifecycle.0,
            tickets: state.requests.last_ticket.0,
            payloads: state.payloads.last_number.0,
        }
    }

    pub(in crate::save) fn install(self, state: &mut State) {
        let Self { events, instances, lifecycles, tickets, payloads } = self;
        state.last_event = EventId(events);
        state.instances.last_number = InstanceNumber(instances);
        state.casts.last_lifecycle = LifecycleNumber(lifecycles);
        state.requests.last_ticket = TicketNumber(tickets);
        state.payloads.last_number = PayloadNumber(payloads);
    }

    pub(in crate::save) fn validate(self) -> Result<(), Flaw> {
        let Self { events, instances, lifecycles, tickets, payloads } = self;
        let highest = events.max(instances).max(lifecycles).max(tickets).max(payloads);
        ensure(i64::try_from(highest).is_ok(), "counters: one is too close to running out")
    }
}
