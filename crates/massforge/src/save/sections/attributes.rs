//! Base values and held thresholds. Current values follow from the bases and the instances.

use rustc_hash::FxHashMap;

use super::context::{Capture, Install, refill};
use super::mix::{Mix, bits};
use super::regeneration;
use crate::gameplay::{Change, Run};
use crate::ids::{AttributeId, TemplateId};
use crate::number::Number;
use crate::rules::{Definitions, EntityFlags};
use crate::save::codec::{Map, Name};
use crate::save::misfit::MisfitReason;
use crate::state::Cells;
use crate::view::View;

/// The bases that an entity is to have. A later one wins, and any may be out of bounds until all else is in place.
pub(in crate::save) type Bases = [(AttributeId, Number)];

/// Each by its attribute and its place among that one's thresholds. Where a level reads its own
/// threshold's tag, the values alone cannot tell which are held.
pub(super) type HeldThresholds = Vec<(Name, u32)>;

impl Definitions {
    /// The attributes whose bases are state, and not the result of a formula.
    pub(in crate::save) fn stored_attributes(&self) -> impl Iterator<Item = AttributeId> {
        self.attributes.iter().filter(|(_, def)| def.derived.is_none()).map(|(id, _)| id)
    }

    /// The base of an entity that has never had another.
    #[inline]
    pub(in crate::save) fn usual_base(&self, attribute: AttributeId) -> Number {
        Number::from_millionths(self.attribute_plan(attribute).current.usual)
    }

    /// The attribute that a saved base goes to, given the one that has its name, or why there is none.
    #[inline]
    pub(in crate::save) fn takes_base(
        &self,
        found: Option<AttributeId>,
    ) -> Result<AttributeId, MisfitReason> {
        let attribute = found.ok_or(MisfitReason::Missing)?;
        if self.attributes[attribute].derived.is_none() {
            Ok(attribute)
        } else {
            Err(MisfitReason::NowDerived)
        }
    }
}

/// Captures the bases that are not the usual ones, in a time that follows what each template has touched.
#[derive(Default)]
pub(in crate::save) struct UnusualBases {
    /// The attributes that have cells, in name order.
    by_template: FxHashMap<TemplateId, Vec<AttributeId>>,
}

impl UnusualBases {
    #[inline]
    pub(in crate::save) fn capture(&mut self, bases: &mut Map<Name, Number>, from: &mut Capture) {
        let (view, rules, row, as_stored) = (from.view, from.view.rules, from.row, from.as_stored);
        let cells = view.cells(row);
        let varying = self
            .by_template
            .entry(rules.templates.id(view.state.entities[row].template()))
            .or_insert_with(|| {
                let has_cell = |&id: &AttributeId| {
                    let plan = rules.attribute_plan(id);
                    cells.cell_of(plan.current).or(cells.cell_of(plan.shaping)).is_some()
                };
                let mut varying = Vec::from_iter(rules.stored_attributes().filter(has_cell));
                varying.sort_by_key(|&id| rules.attributes.name(id));
                varying
            });
        let base = |id| match !as_stored && view.is_moving(row, id) {
            true => view.regenerated_base(row, id),
            false => cells.values(rules.attribute_plan(id)).base,
        };
        let unusual = varying
            .iter()
            .map(|&id| (id, base(id)))
            .filter(|&(id, base)| base != rules.usual_base(id));
        refill(bases, unusual.map(|(id, base)| (from.names.of(&rules.attributes, id), base)));
    }
}

#[inline]
pub(super) fn capture_thresholds(held: &mut HeldThresholds, from: &mut Capture) {
    let (view, rules, row) = (from.view, from.view.rules, from.row);
    let places = (0..rules.thresholds.len()).filter(|&index| view.holds_threshold(row, index)).map(
        |index| {
            let attribute = rules.thresholds[index].attribute;
            (attribute, (index - rules.attribute_plan(attribute).thresholds.start) as u32)
        },
    );
    from.by_definition(held, &rules.attributes, places);
}

#[inline]
pub(super) fn install_thresholds(held: &HeldThresholds, change: &mut Change, into: &mut Install) {
    for &(name, place) in held {
        let own =
            into.names.find(name).map(|id| into.run.rules.attribute_plan(id).thresholds.clone());
        if let Some(index) = own.and_then(|mut own| own.nth(place as usize))
            && !into.run.view().holds_threshold(into.row, index)
        {
            into.run.flip_threshold(change, index);
        }
    }
}

impl Run<'_> {
    /// Stores bases and settles the whole entity as one operation, which runs no action.
    pub(in crate::save) fn form_silently(&mut self, change: &mut Change, bases: &Bases) {
        // What the settling calls for is gameplay, which a restore does not run.
        let mut aftermath = None;
        self.form(change, bases.iter().copied(), |run, change| {
            aftermath = Some(run.settle(change))
        });
        // But a restore is in a running world, where others may follow this entity.
        if let Some(aftermath) = aftermath.filter(|_| self.scratch.chain.silent) {
            self.follow_up_elsewhere(&aftermath);
        }
    }
}

#[inline]
fn base_weight(attribute: AttributeId) -> u64 {
    Mix::new(attribute.index() as u64, 0_u64).end() | 1
}

/// What each cell of a template's layout is multiplied by, so that their sum depends on the bases
/// and the held thresholds, and not on the layout. Cached values have no weight.
#[cold]
fn weights(rules: &Definitions, cells: Cells) -> Vec<u64> {
    let bases = rules.stored_attributes().flat_map(|id| {
        let (plan, weight) = (rules.attribute_plan(id), base_weight(id));
        [(plan.current, weight), (plan.shaping, weight.wrapping_neg())]
    });
    let words = (0..rules.thresholds.len()).step_by(u64::BITS as usize);
    let thresholds =
        words.map(|first| (rules.threshold_bit(first).0, Mix::new(first as u64, 1_u64).end() | 1));
    let mut weights = Vec::new();
    for (cell, weight) in
        bases.chain(thresholds).filter_map(|(field, weight)| Some((cells.cell_of(field)?, weight)))
    {
        weights.resize(weights.len().max(cell + 1), 0);
        weights[cell] = weight;
    }
    weights
}

/// Each entity's cells are summed as they lie, and the sum is then brought up to now.
#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let (rules, entities) = (view.rules, &view.state.entities);
    let mut by_template = FxHashMap::default();
    let mut total = 0_u64;
    for row in entities.rows() {
        let cells = view.cells(row);
        let weights: &Vec<_> =
            by_template.entry(entities[row].template()).or_insert_with(|| weights(rules, cells));
        let terms = cells
            .distances()
            .iter()
            .zip(weights)
            .map(|(&cell, &weight)| weight.wrapping_mul(cell as u64));
        let (mut sum, mut mix) = (terms.fold(0, u64::wrapping_add), Mix::new(row.0, row.0));
        if view.has(row, EntityFlags::REGENERATES) {
            for (rule, flow) in view.flows(row) {
                let (base, flow) = view.regenerated(row, rule, flow);
                let gain = bits(base).wrapping_sub(bits(view.stored(row, rule.attribute).base));
                sum = sum.wrapping_add(gain.wrapping_mul(base_weight(rule.attribute)));
                mix = regeneration::hash(mix, flow);
            }
        }
        total = total.wrapping_add(mix.word(sum).end());
    }
    total
}
