//! How lasting modifiers turn a base into a current value.

use smallvec::SmallVec;

use super::Standing;
use crate::formula::Evaluation;
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::{ModifierDef, Operation};
use crate::state::{InstanceSlot, Layout};

const HUNDRED: Number = Number::from_int(100);

/// One modifier's part in a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contribution<'a> {
    pub(crate) instance: InstanceSlot,
    pub(crate) def: &'a ModifierDef,
    pub(crate) amount: Number,
    /// It lost to a stronger one with the same `strongest_of`.
    pub(crate) beaten: bool,
}

/// Oldest first.
pub(crate) type Contributions<'a> = SmallVec<[Contribution<'a>; 8]>;

impl Contribution<'_> {
    fn strength(&self) -> u64 {
        let neutral = Number::from(self.def.operation == Operation::Multiply);
        self.amount.millionths().abs_diff(neutral.millionths())
    }

    fn rivals(&self, def: &ModifierDef) -> bool {
        !self.beaten
            && (self.def.operation, self.def.strongest_of) == (def.operation, def.strongest_of)
    }
}

impl<'a> Standing<'a> {
    /// The working modifiers on an attribute.
    pub(crate) fn contributions(
        &self,
        attribute: AttributeId,
        base: Number,
        evaluation: &mut Evaluation,
    ) -> Contributions<'a> {
        let mut found = Contributions::new();
        for (instance, effect) in self.view.working(self.row) {
            for (index, def) in effect.modifiers.iter().enumerate() {
                if def.attribute != attribute || self.without == Some(instance) {
                    continue;
                }
                let amount = if def.live {
                    let modifier = Some((instance, attribute, base));
                    evaluation.of(&def.amount, &Standing { modifier, ..*self })
                } else {
                    self.view.state.instances.values(instance)[Layout::of(effect).modifiers + index]
                };
                let mut new = Contribution { instance, def, amount, beaten: false };
                if def.strongest_of.is_some()
                    && let Some(rival) = found.iter_mut().find(|other| other.rivals(def))
                {
                    rival.beaten = new.strength() > rival.strength();
                    new.beaten = !rival.beaten;
                }
                found.push(new);
            }
        }
        found
    }
}

/// The value before the clamp.
pub(crate) fn shape(base: Number, contributions: &[Contribution<'_>]) -> Number {
    let counted = || contributions.iter().filter(|contribution| !contribution.beaten);
    let [mut add, mut percent, mut add_final] = [Number::ZERO; 3];
    let mut overriding = None;
    for &Contribution { def, amount, .. } in counted() {
        match def.operation {
            Operation::Add => add += amount,
            Operation::Percent => percent += amount,
            Operation::AddFinal => add_final += amount,
            Operation::Override => overriding = Some(amount),
            Operation::Multiply => {}
        }
    }
    overriding.unwrap_or_else(|| {
        let scaled = (base + add) * (Number::ONE + percent / HUNDRED).max(Number::ZERO);
        let multipliers = counted().filter(|other| other.def.operation == Operation::Multiply);
        multipliers.fold(scaled, |value, multiplier| value * multiplier.amount) + add_final
    })
}
