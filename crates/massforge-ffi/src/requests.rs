//! Uses of abilities, queued requests and their tickets.

use massforge::{AbilityId, Command, Entity, Refusal, Rules, TicketStatus, Use};

use crate::actions::MfAction;
use crate::commands::MfReply;
use crate::events::MfReason;
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, In, InArray, Mut, Out, OutSized, Ref, growing};
use crate::status::{Coded, MfStatus, Result};
use crate::values::{
    MfBool, MfEntity, MfInstance, MfLifecycle, MfNumber, MfPayload, MfPoint, MfTicket,
};
use crate::world::MfWorld;

/// One entity's use of an ability.
#[derive(Default)]
#[repr(C)]
pub struct MfUse {
    size: u32,
    ability: MfId,
    caster: MfEntity,
    /// Nobody, if the ability takes no target.
    target: MfEntity,
    inputs: InArray<MfValue>,
    input_count: Count,
    /// The place that it is aimed at, if `has_place` is set. Its cast and channel keep it.
    place: MfPoint,
    has_place: MfBool,
    reserved: u32,
}

growing!(MfUse);

impl MfUse {
    pub(crate) fn plain(ability: AbilityId, caster: Entity, target: Option<Entity>) -> Self {
        let (size, ability) = (size_of::<Self>() as u32, ability.id());
        Self { size, ability, caster: caster.into(), target: target.into(), ..Self::default() }
    }

    pub(crate) fn build(&self, rules: &Rules) -> Result<Use> {
        let usage = Use::new(AbilityId::resolve(self.ability, rules)?, self.caster.get()?);
        let usage = usage.on(self.target.optional().map_err(|_| Refusal::BadTarget)?);
        let usage = usage.at(self.place.get_if(self.has_place));
        let mut inputs = self.inputs.resolve(self.input_count, "inputs", rules)?;
        inputs.try_fold(usage, |usage, input| input.map(|(id, value)| usage.input(id, value)))
    }
}

impl In<MfUse> {
    pub(crate) fn build(&self, rules: &Rules) -> Result<Use> {
        self.read("usage")?.build(rules)
    }
}

/// Where a queued request stands: an `MF_TICKET_*`.
pub type MfTicketState = u32;

/// It waits in its queue.
pub const MF_TICKET_PENDING: MfTicketState = 1;
/// It began a cast or channel that has not ended.
pub const MF_TICKET_RUNNING: MfTicketState = 2;
/// It was done.
pub const MF_TICKET_COMPLETED: MfTicketState = 3;
/// It was refused when its turn came.
pub const MF_TICKET_REFUSED: MfTicketState = 4;
/// It was withdrawn, or its cast or channel was cancelled.
pub const MF_TICKET_CANCELLED: MfTicketState = 5;

/// Where a queued request stands, and how it ended.
#[derive(Default)]
#[repr(C)]
pub struct MfTicketStatus {
    size: u32,
    /// Where it stands.
    state: MfTicketState,
    /// The `MF_REFUSED_*` or `MF_CANCELLED_*` that ended it.
    reason: MfReason,
    reserved: u32,
    /// The use, while it runs.
    lifecycle: MfLifecycle,
    /// As in `MfOutcome`, once it is completed.
    amount: MfNumber,
    /// As in `MfOutcome`, once it is completed.
    instance: MfInstance,
    /// As in `MfOutcome`, once it is completed.
    payload: MfPayload,
}

growing!(MfTicketStatus);

impl From<TicketStatus> for MfTicketStatus {
    fn from(status: TicketStatus) -> Self {
        let of = |state| Self { state, ..Self::default() };
        match status {
            TicketStatus::Pending => of(MF_TICKET_PENDING),
            TicketStatus::Running(usage) => {
                Self { lifecycle: usage.into(), ..of(MF_TICKET_RUNNING) }
            }
            TicketStatus::Completed(outcome) => Self {
                amount: outcome.amount.millionths(),
                instance: outcome.instance.into(),
                payload: outcome.payload.into(),
                ..of(MF_TICKET_COMPLETED)
            },
            TicketStatus::Refused(why) => Self { reason: why.code(), ..of(MF_TICKET_REFUSED) },
            TicketStatus::Cancelled(why) => Self { reason: why.code(), ..of(MF_TICKET_CANCELLED) },
            _ => Self::default(),
        }
    }
}

impl Mut<MfWorld<'_>> {
    pub(crate) fn queue(
        self,
        ticket: Out<MfTicket>,
        build: impl FnOnce(&Rules) -> Result<Command>,
    ) -> MfStatus {
        self.request(|| Ok(|reply: MfReply| ticket.optional().put(reply.ticket)), build)
    }
}

/// Uses an ability now. An instant one has completed on return. `lifecycle` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_use(
    world: Mut<MfWorld>,
    usage: In<MfUse>,
    lifecycle: Out<MfLifecycle>,
) -> MfStatus {
    world.request(
        || Ok(|reply: MfReply| lifecycle.optional().put(reply.lifecycle)),
        |rules| Ok(Command::UseAbility(usage.build(rules)?)),
    )
}

/// The status that `mf_world_use` would give, short of `MF_REFUSED_ROLLED_BACK`. It changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_can_use(world: Ref<MfWorld>, usage: In<MfUse>) -> MfStatus {
    world.read(|world| Ok(world.can_use(&usage.build(world.rules())?)?))
}

/// Cancels a cast or channel, even an uninterruptible one. No `interrupted` trigger fires.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_cancel_use(world: Mut<MfWorld>, lifecycle: MfLifecycle) -> MfStatus {
    world.command(|_| Ok(Command::CancelLifecycle(lifecycle.get()?)))
}

/// Queues an action for the next pass, where it is judged. `ticket` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_queue(
    world: Mut<MfWorld>,
    action: In<MfAction>,
    ticket: Out<MfTicket>,
) -> MfStatus {
    world.queue(ticket, |rules| Ok(Command::Queue(action.build(rules)?)))
}

/// Queues a use for the next pass. Its ticket, which may be null, runs until its cast and channel end.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_queue_use(
    world: Mut<MfWorld>,
    usage: In<MfUse>,
    ticket: Out<MfTicket>,
) -> MfStatus {
    world.queue(ticket, |rules| Ok(Command::QueueUse(usage.build(rules)?)))
}

/// Where a request stands. Its ticket goes stale once 65,536 others have finished after it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_ticket(
    world: Ref<MfWorld>,
    ticket: MfTicket,
    status: OutSized<MfTicketStatus>,
) -> MfStatus {
    world.read(|world| {
        status.answer("status", world.ticket(ticket.get()?).ok_or(Refusal::Stale)?.into())
    })
}

/// Withdraws a pending request, or cancels the cast or channel that it began.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_cancel_ticket(world: Mut<MfWorld>, ticket: MfTicket) -> MfStatus {
    world.command(|_| Ok(Command::CancelTicket(ticket.get()?)))
}
