//! What an event has that a flat struct cannot hold: its labels, inputs and place.

use massforge::{Event, EventKind, Refusal};

use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Count, Out, OutArray, Ref};
use crate::status::{MfStatus, Result};
use crate::values::{MfBool, MfPoint};
use crate::world::MfWorld;

/// The events of the last drain that have any.
#[derive(Default)]
pub(crate) struct Particulars {
    /// In the order of their IDs.
    events: Vec<Event>,
    /// No ID of that drain is less.
    first: u64,
    /// Each is less than this.
    end: u64,
}

/// Is shown each event of a drain.
pub(crate) struct Keeper<'a>(&'a mut Particulars);

fn id_of(event: &Event) -> u64 {
    event.id().number()
}

fn has_inputs(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Cue | EventKind::Launched)
}

impl Keeper<'_> {
    #[inline(always)]
    pub(crate) fn keep(&mut self, event: &Event) {
        let Particulars { events, first, end } = self.0;
        (*first, *end) = (id_of(event).min(*first), (id_of(event) + 1).max(*end));
        if has_inputs(event) || !event.labels().is_empty() || event.place().is_some() {
            events.push(event.clone());
        }
    }
}

impl Drop for Keeper<'_> {
    fn drop(&mut self) {
        // IDs start over from a rollback, which can leave one drain out of order.
        if !self.0.events.is_sorted_by_key(id_of) {
            self.0.events.sort_by_key(id_of);
        }
    }
}

impl Particulars {
    /// As if this event were the last drain.
    pub(crate) fn of(event: &Event) -> Self {
        let mut only = Self::default();
        only.restart().keep(event);
        only
    }

    pub(crate) fn restart(&mut self) -> Keeper<'_> {
        self.events.clear();
        (self.first, self.end) = (u64::MAX, 0);
        Keeper(self)
    }

    /// An event of the last drain, if it has any.
    fn find(&self, id: u64) -> Result<Option<&Event>> {
        if !(self.first..self.end).contains(&id) {
            return Err(Refusal::Stale.into());
        }
        Ok(self.events.binary_search_by_key(&id, id_of).ok().map(|index| &self.events[index]))
    }
}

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
