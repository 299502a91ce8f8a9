//! The bases that each loaded entity gets: the save's usual ones, under its own.

use rustc_hash::FxHashSet;

use super::data::WorldData;
use crate::handles::Row;
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;
use crate::rules::Definitions;
use crate::save::codec::Name;
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits};
use crate::save::sections::context::NameReader;
use crate::view::View;

/// Those of one entity that need not be the usual ones under the present rules.
#[derive(Clone, Default)]
pub(super) struct RowBases {
    /// A later one wins.
    pub(super) all: Vec<(AttributeId, Number)>,
    /// The place of the first that comes from the save. The earlier ones start as at a spawn.
    first_saved: usize,
}

impl RowBases {
    /// Replaces saved bases with ones that start as at a spawn.
    #[inline]
    pub(super) fn retune(&mut self, bases: &[(AttributeId, Number)]) {
        if !bases.is_empty() {
            let mut saved = self.all.split_off(self.first_saved);
            saved.retain(|(id, _)| bases.iter().all(|tuned| tuned.0 != *id));
            self.all.extend_from_slice(bases);
            self.first_saved = self.all.len();
            self.all.append(&mut saved);
        }
    }

    /// Notes each saved base that the settled entity does not have.
    #[inline]
    pub(super) fn note_clipped(&self, view: View, row: Row, misfits: &mut Misfits) {
        let saved = &self.all[self.first_saved..];
        for (place, &(attribute, base)) in saved.iter().enumerate() {
            if view.stored(row, attribute).base != base
                && saved[place + 1..].iter().all(|later| later.0 != attribute)
            {
                misfits.add(
                    MisfitKind::Attribute,
                    view.rules.attributes.name(attribute),
                    MisfitReason::Clipped,
                    1,
                );
            }
        }
    }
}

pub(super) struct SavedBases {
    /// By attribute, whether the save has a usual base for it.
    has_usual: Vec<bool>,
    /// The save's usual bases that are not the rules', or that an entity's own bounds may cut.
    usual: Vec<(AttributeId, Number)>,
    /// The new attributes whose defaults an entity's own bounds are to cut.
    unclamped: Vec<(AttributeId, Number)>,
    /// The misfits that have been counted for all entities at once.
    lost: FxHashSet<String>,
    row: RowBases,
}

impl SavedBases {
    pub(super) fn new(rules: &Definitions, data: &WorldData, misfits: &mut Misfits) -> Self {
        let (mut has_usual, mut usual, mut lost) =
            (vec![false; rules.attributes.len()], Vec::new(), FxHashSet::default());
        for (name, base) in data.usual_attributes.iter() {
            match rules.takes_base(rules.attributes.find_saved(name)) {
                Ok(id) => {
                    has_usual[id.index()] = true;
                    let is_at_risk =
                        *base != rules.usual_base(id) || rules.attributes[id].has_moving_bounds();
                    usual.extend(is_at_risk.then_some((id, *base)));
                }
                Err(reason) => {
                    misfits.add(MisfitKind::Attribute, name, reason, data.entities.len() as u64);
                    lost.insert(name.clone());
                }
            }
        }
        let new = rules.derived.movably_bounded.iter().filter(|id| !has_usual[id.index()]);
        let unclamped = new.map(|&id| (id, rules.attributes[id].initial)).collect();
        Self { has_usual, usual, unclamped, lost, row: RowBases::default() }
    }

    #[inline]
    pub(super) fn of_row(
        &mut self,
        rules: &Definitions,
        template: TemplateId,
        own: &[(Name, Number)],
        names: &NameReader,
        misfits: &mut Misfits,
    ) -> &mut RowBases {
        let RowBases { all, first_saved } = &mut self.row;
        all.clone_from(&self.unclamped);
        all.extend(
            rules.templates[template]
                .attributes
                .iter()
                .filter(|(id, _)| !self.has_usual[id.index()]),
        );
        *first_saved = all.len();
        all.extend_from_slice(&self.usual);
        for &(name, base) in own {
            match rules.takes_base(names.find(name)) {
                Ok(attribute) => all.push((attribute, base)),
                Err(_) if self.lost.contains(&names.table[name]) => {}
                Err(reason) => misfits.add(MisfitKind::Attribute, &names.table[name], reason, 1),
            }
        }
        &mut self.row
    }
}
