//! What an event has that a flat struct cannot hold: its labels, inputs and place.

use massforge::{Event, Refusal};

use crate::hosted::has_inputs;
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, Out, OutArray, Ref};
use crate::status::MfStatus;
use crate::values::{MfBool, MfPoint};
use crate::world::MfWorld;

/// The inputs of a cue or a launch, by its event's `id`. That goes stale at the next
/// `mf_world_drain_events`. A listener can ask about the event that it hears.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_cue_inputs(
    world: Ref<MfWorld>,
    event_id: u64,
    inputs: OutArray<MfValue>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let event = hosted.particulars.find(event_id)?.filter(|it| has_inputs(it));
        let values = event.ok_or(Refusal::Stale)?.inputs().iter().map(MfValue::of);
        inputs.buffer(capacity, "inputs")?.fill(values, count)
    })
}

/// In the same way, the labels of a hit or a heal: its action's, and then those that hooks added.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_event_labels(
    world: Ref<MfWorld>,
    event_id: u64,
    labels: OutArray<MfId>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let found = hosted.particulars.find(event_id)?.map_or(&[][..], Event::labels);
        labels.buffer(capacity, "labels")?.fill(found.iter().map(|label| label.id()), count)
    })
}

/// In the same way, the place of a cue, a launch or a delivery, and whether it has one.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_event_place(
    world: Ref<MfWorld>,
    event_id: u64,
    place: Out<MfPoint>,
    has_place: Out<MfBool>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let found = hosted.particulars.find(event_id)?.and_then(Event::place);
        place.answer("place", found.into())?;
        has_place.answer("has_place", found.is_some().into())
    })
}
