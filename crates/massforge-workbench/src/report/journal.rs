//! The events that the report's log shows, each linked to its cause.

use massforge::{Event, EventId, EventKind};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::context::{Context, Entry, Text};
use super::series::Moment;
use crate::log::sentence;
use crate::runner::Scene;

const MOST_OF_LANES: u32 = 18_000;
const MOST_OF_CROWDS: u32 = 3_000;
/// Deaths, revivals and warnings go on after the rest has stopped.
const MOST_LATE: u32 = 500;

/// Time, kind, entity, second party, sentence and cause.
#[derive(Debug, Serialize)]
pub struct Row(Moment, Text, Option<Text>, Option<Text>, Text, Option<Entry>);

#[derive(Debug, Default)]
pub struct Journal {
    pub rows: Vec<Row>,
    /// How many events were offered.
    pub events: u64,
    /// When the lanes' own events stopped fitting.
    pub full_at: Option<Moment>,
    entries: FxHashMap<EventId, Entry>,
    of_lanes: u32,
    of_crowds: u32,
    late: u32,
}

/// Which of an event's parties has a lane.
#[derive(Clone, Copy, Debug)]
pub enum Concern {
    Entity,
    Other,
    Neither,
}

impl Journal {
    /// Counts an event, and says whether there is room for it.
    pub fn admits(&mut self, cx: &Context<'_>, kind: EventKind, concern: Concern) -> bool {
        self.events += 1;
        let notable = matches!(kind, EventKind::Died | EventKind::Revived | EventKind::Warning);
        let room = cx.texts.has_room_for_sentences();
        let take = |used: &mut u32, most| (*used < most).then(|| *used += 1).is_some();
        match concern {
            Concern::Entity if room && take(&mut self.of_lanes, MOST_OF_LANES) => true,
            Concern::Entity => {
                self.full_at.get_or_insert(cx.now);
                notable && take(&mut self.late, MOST_LATE)
            }
            Concern::Neither if !notable => false,
            Concern::Other | Concern::Neither => room && take(&mut self.of_crowds, MOST_OF_CROWDS),
        }
    }

    pub fn write(
        &mut self,
        cx: &mut Context<'_>,
        scene: Scene<'_>,
        event: &Event,
        entity: Option<Text>,
    ) -> Entry {
        let sentence = sentence(scene, event);
        let [kind, sentence] = [event.kind().name(), &sentence].map(|text| cx.texts.intern(text));
        let cause = event.cause().map(|id| *self.entries.get(&id).unwrap_or(&Entry::LEFT_OUT));
        let entry = Entry(self.rows.len() as i32);
        self.entries.insert(event.id(), entry);
        self.rows.push(Row(cx.now, kind, entity, cx.other, sentence, cause));
        entry
    }

    /// Another world, or a rollback, gives the same IDs to other events.
    pub fn forget_ids(&mut self) {
        self.entries.clear();
    }
}
