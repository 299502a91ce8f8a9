//! Uses of abilities, queued requests and their tickets.

use massforge::{AbilityId, Refusal, Rules, Ticket, TicketStatus, Use, World};

use crate::actions::MfAction;
use crate::events::MfReason;
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, In, InArray, Mut, Out, OutSized, Ref, growing};
use crate::status::{Coded, MfStatus, Result};
use crate::values::{MfEntity, MfInstance, MfLifecycle, MfNumber, MfTicket};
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
}

growing!(MfUse);

impl In<MfUse> {
    fn build(&self, rules: &Rules) -> Result<Use> {
        let given = self.read("usage")?;
        let usage = Use::new(AbilityId::resolve(given.ability, rules)?, given.caster.get()?);
        let usage = usage.on(given.target.optional().map_err(|_| Refusal::BadTarget)?);
        let mut inputs = given.inputs.resolve(given.input_count, "inputs", rules)?;
        inputs.try_fold(usage, |usage, input| input.map(|(id, value)| usage.input(id, value)))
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
        enqueue: impl FnOnce(&mut World) -> Result<Ticket>,
    ) -> MfStatus {
        self.write(|world| enqueue(world).map(|queued| ticket.optional().put(queued.into())))
    }
}

/// Uses an ability now. An instant one has completed on return. `lifecycle` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_use(
    world: Mut<MfWorld>,
    usage: In<MfUse>,
    lifecycle: Out<MfLifecycle>,
) -> MfStatus {
    world.write(|world| {
        lifecycle.optional().put(world.use_ability(&usage.build(world.rules())?)?.into());
        Ok(())
    })
}

/// The status that `mf_world_use` would give, short of `MF_REFUSED_ROLLED_BACK`. It changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_can_use(world: Ref<MfWorld>, usage: In<MfUse>) -> MfStatus {
    world.read(|world| Ok(world.can_use(&usage.build(world.rules())?)?))
}

/// Cancels a cast or channel, even an uninterruptible one. No `interrupted` trigger fires.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_cancel_use(world: Mut<MfWorld>, lifecycle: MfLifecycle) -> MfStatus {
    world.write(|world| Ok(world.cancel_lifecycle(lifecycle.get()?)?))
}

/// Queues an action for the next pass, where it is judged. `ticket` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_queue(
    world: Mut<MfWorld>,
    action: In<MfAction>,
    ticket: Out<MfTicket>,
) -> MfStatus {
    world.queue(ticket, |world| Ok(world.queue(action.build(world.rules())?)?))
}

/// Queues a use for the next pass. Its ticket, which may be null, runs until its cast and channel end.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_queue_use(
    world: Mut<MfWorld>,
    usage: In<MfUse>,
    ticket: Out<MfTicket>,
) -> MfStatus {
    world.queue(ticket, |world| Ok(world.queue_use(&usage.build(world.rules())?)?))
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
    world.write(|world| Ok(world.cancel_ticket(ticket.get()?)?))
}
