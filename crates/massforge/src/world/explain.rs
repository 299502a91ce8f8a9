//! Why an attribute has the value that it has.

use super::World;
use crate::handles::{Entity, InstanceHandle};
use crate::ids::{AttributeId, EffectId, Label};
use crate::number::Number;
use crate::rules::Operation;
use crate::view::{Contributions, LabelSet, Projection, shape};

/// The breakdown of one attribute, from its base to its current value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The value before modifiers.
    pub base: Number,
    /// The modifiers of the instances that are not suspended, oldest first.
    pub modifiers: Vec<ModifierShare>,
    /// The value after modifiers and before the bounds.
    pub unclamped: Number,
    /// The lower bound, if there is one.
    pub min: Option<Number>,
    /// The upper bound, if there is one.
    pub max: Option<Number>,
    /// The value that counts.
    pub current: Number,
}

/// One modifier's part in an [`Explanation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModifierShare {
    /// The effect behind it.
    pub effect: EffectId,
    /// That effect's instance.
    pub instance: InstanceHandle,
    /// What it does.
    pub operation: Operation,
    /// By how much.
    pub amount: Number,
    /// It lost to a stronger one with the same `strongest_of`, and does not count.
    pub beaten: bool,
    /// An override has replaced it, and it does not count.
    pub overridden: bool,
}

impl World {
    /// The breakdown of an attribute, for a tooltip or a debugger. `None` for a stale handle.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::apply(rules.effect("might")?).on(mage))?;
    /// let power = world.explain(mage, rules.attribute("power")?).unwrap();
    /// assert_eq!([power.base, power.modifiers[0].amount, power.current], [10, 50, 15].map(Number::from));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self, entity: Entity, attribute: AttributeId) -> Option<Explanation> {
        self.explain_for(entity, attribute, &[])
    }

    /// The same as a formula with these labels reads it, so with the modifiers that ask for them.
    pub fn explain_for(
        &self,
        entity: Entity,
        attribute: AttributeId,
        labels: &[Label],
    ) -> Option<Explanation> {
        let view = self.view();
        let (row, attribute) = view.attribute_of(entity, attribute)?;
        let def = &view.rules.attributes[attribute];
        let mut projection = Projection::new(view, row, None);
        let (values, bounds) = (projection.values(attribute), view.bounds(row, attribute));
        let (mut contributions, evaluation) = (Contributions::new(), &mut view.evaluation());
        projection.standing().with_labels(LabelSet::of(labels)).gather_all(
            attribute,
            values.base,
            evaluation,
            &mut contributions,
        );
        let winner = contributions
            .iter()
            .rposition(|share| !share.beaten && share.operation == Operation::Override);
        let shares = contributions.iter().enumerate().filter_map(|(index, share)| {
            let instance = &self.state.instances[share.instance?];
            Some(ModifierShare {
                effect: view.rules.effects.id(instance.effect),
                instance: instance.number.in_world(self.state.world),
                operation: share.operation,
                amount: share.amount,
                beaten: share.beaten,
                overridden: winner.is_some_and(|winner| winner != index),
            })
        });
        Some(Explanation {
            base: values.base,
            modifiers: shares.collect(),
            unclamped: shape(values.base, &contributions),
            min: def.min.as_ref().map(|_| bounds.min),
            max: def.max.as_ref().map(|_| bounds.max),
            current: bounds.clamp(shape(values.base, &contributions)),
        })
    }
}
