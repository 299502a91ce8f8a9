//! Saving a world.

use super::data::{WorldData, WorldSave};
use super::requests;
use super::rows::{RowRecord, RowsWriter};
use crate::handles::{Row, Who};
use crate::rules::EntityFlags;
use crate::save::error::SaveError;
use crate::save::kind::SaveKind;
use crate::save::sections::attributes::UnusualBases;
use crate::save::sections::clock::{ClockRecord, Counters};
use crate::save::sections::common::Holder;
use crate::save::sections::context::{Capture, NameWriter};
use crate::save::sections::patch::EffectFormulas;
use crate::save::sections::payloads;
use crate::state::Entities;
use crate::time::Time;
use crate::view::View;

impl WorldSave {
    pub(crate) fn capture(view: View) -> Result<Self, SaveError> {
        let (rules, state) = (view.rules, view.state);
        let mut names = NameWriter::default();
        let rows = rows(view, &mut names)?;
        let in_use = rules.effects.iter().filter(|&(id, _)| names.has_written(id));
        let usual = rules.stored_attributes().filter(|_| state.entities.count > 0);
        Ok(Self(Box::new(WorldData {
            format: SaveKind::World.newest_format(),
            checksum: String::new(),
            schema: rules.schema,
            clock: ClockRecord::capture(state.clock),
            random: state.random.0,
            counters: Counters::capture(state),
            host_names: state
                .symbols
                .names()
                .skip(rules.symbols.names().count())
                .map(str::to_owned)
                .collect(),
            effect_formulas: in_use
                .map(|(id, def)| (rules.effects.name(id).to_owned(), EffectFormulas::capture(def)))
                .collect(),
            usual_attributes: usual
                .map(|id| (rules.attributes.name(id).to_owned(), rules.usual_base(id)))
                .collect(),
            entities: rows.finish(names.table),
            vacant: vacant(&state.entities),
            pending: requests::capture(view).collect(),
            deaths: state.requests.deaths.iter().copied().collect(),
            payloads: payloads::capture(view),
            attachments: Default::default(),
        })))
    }
}

fn vacant(entities: &Entities) -> Vec<Who> {
    let all = (0..entities.headers.len() as u32).map(Row);
    let spent =
        all.filter(|&row| !entities.has(row, EntityFlags::EXISTS) && entities.is_last_of_row(row));
    spent.chain(entities.free.iter().copied()).map(|row| entities.who(row)).collect()
}

fn rows(view: View, names: &mut NameWriter) -> Result<RowsWriter, SaveError> {
    let (mut rows, mut record, mut bases) =
        (RowsWriter::default(), RowRecord::default(), UnusualBases::default());
    let entities = &view.state.entities;
    for row in entities.rows() {
        let RowRecord { entity, template, facts, attributes, state } = &mut record;
        *entity = entities.who(row);
        *template =
            names.of(&view.rules.templates, view.rules.templates.id(entities[row].template()));
        facts.capture(view, row);
        let as_stored = facts.regeneration_lag > Time::ZERO;
        let from = &mut Capture { view, row, names, holder: Holder::World, as_stored };
        bases.capture(attributes, from);
        state.capture(from);
        rows.push(&record)?;
    }
    Ok(rows)
}
