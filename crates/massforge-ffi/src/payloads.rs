//! Payloads: effects that were launched, and that the host delivers when its projectile hits.

use massforge::{Command, PayloadStatus, Refusal, SourceId};

use crate::actions::MfOutcome;
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, InArray, Mut, Out, OutArray, OutSized, Ref, growing};
use crate::status::{MfStatus, guard};
use crate::values::{MfBool, MfEntity, MfPayload, MfPoint, MfSourceId, MfTime};
use crate::world::MfWorld;

/// A payload that is on its way.
#[derive(Default)]
#[repr(C)]
pub struct MfPayloadStatus {
    size: u32,
    /// The effect that it applies.
    effect: MfId,
    /// The stacks that it applies.
    stacks: u32,
    /// Whether it lands by itself at its end. Otherwise it lapses.
    lands: MfBool,
    /// The game time until then.
    remaining: MfTime,
    /// Who launched it. The handle may be stale.
    source: MfEntity,
    /// That entity's stable identity.
    source_id: MfSourceId,
    /// Whom it was aimed at. The handle may be stale.
    target: MfEntity,
    /// The place of the use or delivery that launched it, if `has_place` is set.
    place: MfPoint,
    /// Whether that had a place.
    has_place: MfBool,
    reserved: u32,
}

growing!(MfPayloadStatus);

impl From<PayloadStatus> for MfPayloadStatus {
    fn from(status: PayloadStatus) -> Self {
        Self {
            effect: status.effect.id(),
            stacks: status.stacks,
            lands: status.lands.into(),
            remaining: status.remaining.flicks(),
            source: status.source.into(),
            source_id: status.source_id.map_or(0, SourceId::to_bits),
            target: status.target.into(),
            place: status.place.into(),
            has_place: status.place.is_some().into(),
            ..Self::default()
        }
    }
}

/// Applies a payload's effect, with the source as it was at the launch. The payload stays, so that it
/// can pierce, until it is released or its `lifetime` is over.
///
/// `target` may be nobody, for a fireball that hits the ground. Callbacks see `place`, or if that is
/// null the launch's own. `outcome` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_deliver(
    world: Mut<MfWorld>,
    payload: MfPayload,
    target: MfEntity,
    place: InArray<MfPoint>,
    outcome: OutSized<MfOutcome>,
) -> MfStatus {
    world.request(
        || outcome.takes_reply(),
        |_| {
            Ok(Command::Deliver(
                payload.get()?,
                target.optional()?,
                place.single().map(MfPoint::get),
            ))
        },
    )
}

/// Ends a payload whose projectile is gone. It raises no event.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_release(world: Mut<MfWorld>, payload: MfPayload) -> MfStatus {
    world.command(|_| Ok(Command::Release(payload.get()?)))
}

/// For a host with no projectiles of its own: each payload that is launched from now on is delivered to
/// its target after its `flight`. Like a callback, the setting is not saved.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_auto_landing(world: Mut<MfWorld>, lands: MfBool) -> MfStatus {
    world.command(|_| Ok(Command::SetAutoLanding(lands != 0)))
}

/// Whether new payloads land by themselves. At first they do not.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_auto_landing(world: Ref<MfWorld>, lands: Out<MfBool>) -> MfStatus {
    world.read(|world| lands.answer("lands", world.auto_landing().into()))
}

/// A payload. Once that has ended, the handle is stale.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_payload(
    world: Ref<MfWorld>,
    payload: MfPayload,
    status: OutSized<MfPayloadStatus>,
) -> MfStatus {
    world.read(|world| {
        status.answer("status", world.payload(payload.get()?).ok_or(Refusal::Stale)?.into())
    })
}

/// The inputs that a payload gives its effect.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_payload_inputs(
    world: Ref<MfWorld>,
    payload: MfPayload,
    inputs: OutArray<MfValue>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        let payload = world.payload(payload.get()?).ok_or(Refusal::Stale)?.payload;
        let values = world.payload_inputs(payload).map(|input| MfValue::of(&input));
        inputs.buffer(capacity, "inputs")?.fill(values, count)
    })
}

/// Every payload that is on its way, oldest first. It sorts them, so it suits a load and not a frame.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_payloads(
    world: Ref<MfWorld>,
    payloads: OutArray<MfPayload>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read(|world| {
        payloads
            .buffer(capacity, "payloads")?
            .fill(world.payloads().map(|it| it.payload.into()), count)
    })
}

/// A payload's number, for the host's own save of its projectile. A save and a load keep the numbers.
#[unsafe(no_mangle)]
pub extern "C" fn mf_payload_number(payload: MfPayload, number: Out<u64>) -> MfStatus {
    guard(|| number.answer("number", payload.get()?.number()))
}

/// The payload with a number, or none if that has ended.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_payload_numbered(
    world: Ref<MfWorld>,
    number: u64,
    payload: Out<MfPayload>,
) -> MfStatus {
    world.read(|world| payload.answer("payload", world.payload_numbered(number).into()))
}
