//! Capturing a source for a payload, and reading it back.
//!
//! Nobody knows at the launch which labels an attribute will be read for, since a hook can add one.
//! So an attribute with a labelled modifier is captured as its base and its modifiers.

use smallvec::SmallVec;

use super::View;
use super::attributes::{Contribution, Contributions, LabelSet, Projection, shape};
use crate::handles::Row;
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::{EffectDef, EntityFlags, ModifierDef, Topic};
use crate::state::{Capture, CapturedModifier, CapturedValue, PayloadSlot};

impl View<'_> {
    pub(crate) fn capture(self, row: Row, attribute: AttributeId) -> Capture {
        let (def, mut modifiers) = (&self.rules.attributes[attribute], SmallVec::new());
        if !def.links.labelled || !self.has_labelled_modifier(row, attribute) {
            let value = CapturedValue::plain(attribute, self.current(row, attribute));
            return Capture { value, modifiers };
        }
        let mut projection = Projection::new(self, row, None);
        let base = projection.values(attribute).base;
        let (standing, evaluation) = (projection.standing(), &mut self.evaluation());
        for (slot, instance, effect) in self.instances(row).filter(|(_, it, _)| it.is_on()) {
            let all = (self.rules.effect_plan(instance.effect).modifiers..).zip(&effect.modifiers);
            for (at, modifier) in all.filter(|(_, modifier)| modifier.attribute == attribute) {
                let ModifierDef { operation, strongest_of, live, ref labels, .. } = *modifier;
                let amount = if live {
                    standing.live_amount(slot, modifier, base, evaluation)
                } else {
                    self.state.instances.value(slot, at)
                };
                let labels = labels.clone();
                modifiers.push(CapturedModifier { operation, strongest_of, amount, labels });
            }
        }
        let bounds = def.bounds(&standing, evaluation);
        Capture { value: CapturedValue { attribute, number: base, bounds }, modifiers }
    }

    fn has_labelled_modifier(self, row: Row, attribute: AttributeId) -> bool {
        let is_labelled = |it: &ModifierDef| it.attribute == attribute && !it.labels.is_empty();
        let has_one = |def: &EffectDef| def.modifiers.iter().any(is_labelled);
        self.has(row, EntityFlags::LABELLED_MODIFIERS)
            && self.working(row, Topic::Modifier(attribute), has_one).next().is_some()
    }

    /// What the payload's source had at the launch, as it is read for some labels. It is `None` if
    /// there was no source, or if the rules of that time never read the attribute.
    pub(crate) fn captured_by(
        self,
        payload: PayloadSlot,
        attribute: AttributeId,
        labels: LabelSet,
    ) -> Option<Number> {
        let (value, modifiers) = self.state.payloads.captured(payload, attribute)?;
        let mut modifiers = modifiers.peekable();
        if modifiers.peek().is_none() {
            return Some(value.number);
        }
        let found = &mut Contributions::new();
        for modifier in modifiers.filter(|modifier| labels.covers(self, modifier.labels)) {
            let CapturedModifier { operation, strongest_of, amount, .. } = modifier;
            Contribution { instance: None, operation, strongest_of, amount, beaten: false }
                .join(found);
        }
        Some(value.bounds.clamp(shape(value.number, found)))
    }
}
