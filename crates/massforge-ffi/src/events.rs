//! Events as flat structs, handed over a bufferful at a time.

use massforge::{
    AttributeId, Detail, Event, EventId, EventKind, EventKinds, Number, Origin, Refusal,
};

use crate::handles::{MfEntity, MfInstance, MfLifecycle, MfTicket, key_bits};
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, InArray, Mut, Out, OutArray, Ref};
use crate::scalars::{MfKey, MfNumber, MfTime};
use crate::status::{Coded, MfStatus, Result};
use crate::world::{Hosted, MfWorld};

/// One `MF_EVENT_*`, or several joined with `|`. Later releases may add kinds.
pub type MfEventKinds = u64;

/// An `MF_REFUSED_*`, `MF_CANCELLED_*`, `MF_REMOVED_*` or `MF_WARNING_*`. Later releases may add to each.
pub type MfReason = i32;

/// Something that happened. A field that its kind does not use is zero.
#[derive(Default)]
#[repr(C)]
pub struct MfEvent {
    kind: MfEventKinds,
    time: MfTime,
    /// Its place in the world's order, from 1.
    id: u64,
    /// The `id` of the event that led to it.
    cause: u64,
    /// Whom it is about: the owner, victim or caster.
    entity: MfEntity,
    /// The second party: the source, attacker, healer, killer or ability target.
    other: MfEntity,
    /// The effect or ability whose actions brought it about.
    origin: MfId,
    /// The effect, ability, kind of damage, cue, custom event, attribute or tag that it is about.
    subject: MfId,
    /// Why, for `REFUSED`, `CANCELLED`, `REMOVED` and `WARNING`.
    reason: MfReason,
    /// The stacks now, for `APPLIED`, `REAPPLIED` and `STACKS_DROPPED`; which pulse, for `PULSE` and
    /// `CHANNEL_PULSE`; how many inputs, for `CUE`; 1 on the way in and 0 on the way out, for `CROSSED`.
    count: u32,
    /// What the attribute lost or gained, for `DAMAGED` and `HEALED`; the level, for `CROSSED`.
    amount: MfNumber,
    /// What shields took, for `DAMAGED`.
    absorbed: MfNumber,
    /// The overkill or the overheal, for `DAMAGED` and `HEALED`.
    excess: MfNumber,
    /// The old value or count, for `ATTRIBUTE_CHANGED` and `TAG_CHANGED`.
    before: MfNumber,
    /// The new one.
    after: MfNumber,
    /// The key that the entity had, for `DESPAWNED`.
    key: MfKey,
    /// For the events of a lasting effect.
    instance: MfInstance,
    /// For the events of a use.
    lifecycle: MfLifecycle,
    /// For `REQUEST_DONE`.
    ticket: MfTicket,
}

fn bit(kind: EventKind) -> MfEventKinds {
    1 << kind as u32
}

impl MfEvent {
    fn of(event: &Event) -> Self {
        let mut flat = Self {
            kind: bit(event.kind()),
            time: event.time().flicks(),
            id: event.id().number(),
            cause: event.cause().map_or(0, EventId::number),
            entity: event.entity().into(),
            other: event.other().into(),
            origin: match event.origin() {
                Some(Origin::Effect(effect)) => effect.id(),
                Some(Origin::Ability(ability)) => ability.id(),
                _ => 0,
            },
            count: event.inputs().len() as u32,
            lifecycle: event.detail().lifecycle().into(),
            ..Self::default()
        };
        flat.set_subject(event.detail());
        flat.set_figures(event.detail());
        flat
    }

    fn set_subject(&mut self, detail: &Detail) {
        self.subject = match *detail {
            Detail::Applied { effect, instance, .. }
            | Detail::Reapplied { effect, instance, .. }
            | Detail::StacksDropped { effect, instance, .. }
            | Detail::Pulse { effect, instance, .. }
            | Detail::Expired { effect, instance, .. }
            | Detail::Removed { effect, instance, .. } => {
                self.instance = instance.into();
                effect.id()
            }
            Detail::Activated { ability, .. }
            | Detail::Executed { ability, .. }
            | Detail::ChannelPulse { ability, .. }
            | Detail::Completed { ability, .. }
            | Detail::Cancelled { ability, .. } => ability.id(),
            Detail::Crossed { attribute, .. } | Detail::AttributeChanged { attribute, .. } => {
                attribute.id()
            }
            Detail::Damaged { kind: Some(kind), .. } => kind.id(),
            Detail::Cue { cue, .. } => cue.id(),
            Detail::Raised { event, .. } => event.id(),
            Detail::TagChanged { tag, .. } => tag.id(),
            _ => 0,
        };
    }

    fn set_figures(&mut self, detail: &Detail) {
        match *detail {
            Detail::Applied { stacks: count, .. }
            | Detail::Reapplied { stacks: count, .. }
            | Detail::StacksDropped { stacks: count, .. }
            | Detail::Pulse { number: count, .. }
            | Detail::ChannelPulse { number: count, .. } => self.count = count,
            Detail::Refused { reason, .. } => self.reason = reason.code(),
            Detail::Removed { reason, .. } => self.reason = reason.code(),
            Detail::Cancelled { reason, .. } => self.reason = reason.code(),
            Detail::Warning { warning, .. } => self.reason = warning.code(),
            Detail::Damaged { amount, absorbed, overkill, .. } => {
                [self.amount, self.absorbed, self.excess] =
                    [amount, absorbed, overkill].map(Number::millionths);
            }
            Detail::Healed { amount, overheal, .. } => {
                [self.amount, self.excess] = [amount, overheal].map(Number::millionths);
            }
            Detail::Crossed { level, entered, .. } => {
                (self.amount, self.count) = (level.millionths(), entered.into());
            }
            Detail::AttributeChanged { before, after, .. } => {
                [self.before, self.after] = [before, after].map(Number::millionths);
            }
            Detail::TagChanged { before, after, .. } => {
                [self.before, self.after] = [before, after].map(|n| Number::from(n).millionths());
            }
            Detail::Despawned { key, .. } => self.key = key_bits(key),
            Detail::RequestDone { ticket, .. } => self.ticket = ticket.into(),
            _ => {}
        }
    }
}

/// Chooses the kinds of event that are buffered. At first none is.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_record_events(world: Mut<MfWorld>, kinds: MfEventKinds) -> MfStatus {
    let chosen = EventKinds::ALL.iter().filter(|&kind| kinds & bit(kind) != 0);
    world.change(|world| world.record_events(chosen.collect::<EventKinds>()))
}

/// Raises `MF_EVENT_ATTRIBUTE_CHANGED` only for these attributes. With none, it is raised for all,
/// as at first.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_watch_attributes(
    world: Mut<MfWorld>,
    attributes: InArray<MfId>,
    count: Count,
) -> MfStatus {
    world.write(|world| {
        let ids = attributes.read(count, "attributes")?;
        let ids: Vec<_> =
            ids.map(|id| AttributeId::resolve(id, world.rules())).collect::<Result<_>>()?;
        world.watch_attributes((!ids.is_empty()).then_some(&ids));
        Ok(())
    })
}

/// Takes the oldest buffered events. `element_size` is `sizeof(MfEvent)`.
///
/// A short buffer is no error here: `count` takes how many were written, and the rest stay buffered.
/// `left`, which may be null, takes how many those are.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_drain_events(
    world: Mut<MfWorld>,
    events: OutArray<MfEvent>,
    capacity: Count,
    element_size: Count,
    count: Out<usize>,
    left: Out<usize>,
) -> MfStatus {
    world.write_hosted(|Hosted { world, mailbox, .. }| {
        let mut events = events.sized_buffer(capacity, element_size, "events")?;
        let take = |event: &Event| events.push(MfEvent::of(event));
        count.required("count")?.put(mailbox.drain(world, capacity.get(), take));
        left.optional().put(mailbox.left(world));
        Ok(())
    })
}

/// The inputs of a cue, by its event's `id`. That goes stale at the next `mf_world_drain_events`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_cue_inputs(
    world: Ref<MfWorld>,
    event_id: u64,
    inputs: OutArray<MfValue>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let cue = hosted.mailbox.cue(event_id).ok_or(Refusal::Stale)?;
        let values = cue.inputs().iter().map(MfValue::of);
        inputs.buffer(capacity, "inputs")?.fill(values, count)
    })
}
