//! Events as flat structs, handed over a bufferful at a time.

use massforge::{AttributeId, Event, EventId, EventKind, EventKinds, FieldValue, Number, Origin};

use crate::ids::{Identified, MfId};
use crate::pointers::{Count, InArray, Mut, Out, OutArray, Ref};
use crate::status::{Coded, MfStatus, Result};
use crate::values::{
    MfBool, MfEntity, MfInstance, MfKey, MfLifecycle, MfNumber, MfPayload, MfTicket, MfTime,
    key_bits,
};
use crate::world::{Held, Hosted, MfWorld};

/// One `MF_EVENT_*`, or several joined with `|`. Later releases may add kinds.
pub type MfEventKinds = u64;

/// An `MF_REFUSED_*`, `MF_CANCELLED_*`, `MF_REMOVED_*` or `MF_WARNING_*`. Later releases may add to each.
pub type MfReason = i32;

/// Something that happened. A field that its kind does not use is zero.
#[derive(Default)]
#[repr(C)]
pub struct MfEvent {
    /// What happened: one `MF_EVENT_*`.
    pub(crate) kind: MfEventKinds,
    /// The game time at which it was raised.
    pub(crate) time: MfTime,
    /// Its place in the world's order, from 1.
    pub(crate) id: u64,
    /// The `id` of the event that led to it.
    pub(crate) cause: u64,
    /// Whom it is about: the owner, victim or caster.
    pub(crate) entity: MfEntity,
    /// The second party: the source, attacker, healer, killer, ability target or summoner.
    pub(crate) other: MfEntity,
    /// The effect or ability whose actions brought it about.
    pub(crate) origin: MfId,
    /// The effect, ability, kind of damage, cue, custom event, attribute, tag or template that it is about.
    pub(crate) subject: MfId,
    /// Why, for `REFUSED`, `CANCELLED`, `REMOVED`, `WARNING` and `REJECTED`.
    pub(crate) reason: MfReason,
    /// The stacks now, for `APPLIED`, `REAPPLIED` and `STACKS_DROPPED`; which pulse, for `PULSE` and
    /// `CHANNEL_PULSE`; how many inputs, for `CUE` and `LAUNCHED`; how many labels, for `DAMAGED` and `HEALED`;
    /// 1 on the way in and 0 on the way out, for `CROSSED`.
    pub(crate) count: u32,
    /// What the attribute lost or gained, for `DAMAGED` and `HEALED`; the level, for `CROSSED`.
    pub(crate) amount: MfNumber,
    /// What shields took, for `DAMAGED`.
    pub(crate) absorbed: MfNumber,
    /// The overkill or the overheal, for `DAMAGED` and `HEALED`.
    pub(crate) excess: MfNumber,
    /// The old value or count, for `ATTRIBUTE_CHANGED` and `TAG_CHANGED`.
    pub(crate) before: MfNumber,
    /// The new one.
    pub(crate) after: MfNumber,
    /// The key that the entity had, for `DESPAWNED`.
    pub(crate) key: MfKey,
    /// For the events of a lasting effect.
    pub(crate) instance: MfInstance,
    /// For the events of a use.
    pub(crate) lifecycle: MfLifecycle,
    /// For `REQUEST_DONE`.
    pub(crate) ticket: MfTicket,
    /// The key of `entity`, even if that has been despawned since.
    pub(crate) entity_key: MfKey,
    /// The same for `other`.
    pub(crate) other_key: MfKey,
    /// For `LAUNCHED`, `DELIVERED` and `LAPSED`.
    pub(crate) payload: MfPayload,
    /// On a replica, the request that `CONFIRMED` or `REJECTED` answers.
    pub(crate) request: u64,
    /// On a replica, whether the client's own request raised it, before the server had that.
    pub(crate) predicted: MfBool,
    pub(crate) reserved: u32,
}

fn bit(kind: EventKind) -> MfEventKinds {
    1 << kind.code()
}

/// The kinds that this version of the library knows.
pub(crate) fn chosen(kinds: MfEventKinds) -> EventKinds {
    EventKinds::ALL.iter().filter(|&kind| kinds & bit(kind) != 0).collect()
}

impl MfEvent {
    #[inline(always)]
    pub(crate) fn of(event: &Event) -> Self {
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
            count: (event.inputs().len() + event.labels().len()) as u32,
            entity_key: key_bits(event.key()),
            other_key: key_bits(event.other_key()),
            ..Self::default()
        };
        event.detail().for_each_field(
            #[inline(always)]
            |name, value| flat.set(place_of(name), value),
        );
        flat
    }

    #[inline(always)]
    fn set(&mut self, place: Place, value: FieldValue) {
        match value {
            FieldValue::Absent => {}
            FieldValue::Number(number) => self.set_figure(place, number),
            FieldValue::Count(count) => self.set_figure(place, count.into()),
            FieldValue::Flag(flag) => self.set_figure(place, u32::from(flag).into()),
            FieldValue::Attribute(id) => self.subject = id.id(),
            FieldValue::Effect(id) => self.subject = id.id(),
            FieldValue::Ability(id) => self.subject = id.id(),
            FieldValue::DamageKind(id) => self.subject = id.id(),
            FieldValue::CustomEvent(id) => self.subject = id.id(),
            FieldValue::Template(id) => self.subject = id.id(),
            FieldValue::Tag(id) => self.subject = id.id(),
            FieldValue::Cue(id) => self.subject = id.id(),
            FieldValue::Instance(instance) => self.instance = instance.into(),
            FieldValue::Lifecycle(lifecycle) => self.lifecycle = lifecycle.into(),
            FieldValue::Ticket(ticket) => self.ticket = ticket.into(),
            FieldValue::Payload(payload) => self.payload = payload.into(),
            FieldValue::Key(key) => self.key = key.0,
            FieldValue::Refusal(reason) => self.reason = reason.code(),
            FieldValue::CancelReason(reason) => self.reason = reason.code(),
            FieldValue::RemovalReason(reason) => self.reason = reason.code(),
            FieldValue::Warning(warning) => self.reason = warning.code(),
        }
    }

    #[inline(always)]
    fn set_figure(&mut self, place: Place, figure: Number) {
        match place {
            Place::Count => self.count = figure.to_int() as u32,
            Place::Amount => self.amount = figure.millionths(),
            Place::Absorbed => self.absorbed = figure.millionths(),
            Place::Excess => self.excess = figure.millionths(),
            Place::Before => self.before = figure.millionths(),
            Place::After => self.after = figure.millionths(),
            Place::ByType => debug_assert!(false, "a figure needs a place of its own"),
        }
    }
}

/// Where a field of the engine's events goes in an `MfEvent`.
#[derive(Clone, Copy)]
enum Place {
    Count,
    Amount,
    Absorbed,
    Excess,
    Before,
    After,
    /// An ID, a handle or a reason, of which an event has one each at most.
    ByType,
}

#[inline(always)]
const fn place_of(field: &str) -> Place {
    match field.as_bytes() {
        b"stacks" | b"number" | b"entered" => Place::Count,
        b"amount" | b"level" => Place::Amount,
        b"absorbed" => Place::Absorbed,
        b"overkill" | b"overheal" => Place::Excess,
        b"before" => Place::Before,
        b"after" => Place::After,
        b"attribute" | b"effect" | b"ability" | b"kind" | b"event" | b"tag" | b"cue"
        | b"template" => Place::ByType,
        b"instance" | b"lifecycle" | b"ticket" | b"payload" | b"key" | b"reason" | b"warning" => {
            Place::ByType
        }
        _ => panic!("an event has a field with no place in `MfEvent`"),
    }
}

// A new field stops the build until it has a place.
const _: () = {
    let mut kinds = EventKind::ALL;
    while let [kind, later_kinds @ ..] = kinds {
        let mut fields = kind.field_names();
        while let [field, later_fields @ ..] = fields {
            place_of(field);
            fields = later_fields;
        }
        kinds = later_kinds;
    }
};

/// Chooses the kinds of event that are buffered. At first none is.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_record_events(world: Mut<MfWorld>, kinds: MfEventKinds) -> MfStatus {
    world.change(|world| world.record_events(chosen(kinds)))
}

/// The kinds of event that are buffered.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_recorded_events(
    world: Ref<MfWorld>,
    kinds: Out<MfEventKinds>,
) -> MfStatus {
    world.read(|world| kinds.answer("kinds", world.recorded_events().iter().map(bit).sum()))
}

/// How many events of these kinds have been raised, recorded or not. A rollback does not lower it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_event_count(
    world: Ref<MfWorld>,
    kinds: MfEventKinds,
    count: Out<u64>,
) -> MfStatus {
    world.read(|world| {
        count.answer("count", chosen(kinds).iter().map(|kind| world.event_count(kind)).sum())
    })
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
    world.write_hosted(|Hosted { world, particulars, .. }| {
        let mut events = events.sized_buffer(capacity, element_size, "events")?;
        let count = count.required("count")?;
        let mut keeper = particulars.restart();
        let [taken, waiting] = if let Held::Replica(client) = world {
            client.drain(capacity.get(), &mut keeper, |event| events.push(event))
        } else {
            let taken = world.get_mut()?.drain_first(capacity.get(), |event| {
                events.push(MfEvent::of(event));
                keeper.keep(event);
            });
            [taken, world.buffered_events()]
        };
        count.put(taken);
        left.optional().put(waiting);
        Ok(())
    })
}
