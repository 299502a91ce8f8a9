//! Attributes and tags, computed whenever they are read.

use massforge::{Number, Operation};

use super::formulas::{Captures, Frame};
use super::instances::Instance;
use super::{Model, any_under, is_under};
use crate::case::{Id, Modifier, Name};

type Share<'r> = (&'r Modifier, Number);

/// Leaves only the strongest of each group of rivals.
fn strongest<'r>(shares: &[Share<'r>]) -> Vec<Share<'r>> {
    let strength = |(modifier, amount): Share| match modifier.change.0 {
        Operation::Multiply => (amount - Number::ONE).abs(),
        _ => amount.abs(),
    };
    let beats = |rival: usize, own: usize| {
        let (theirs, ours) = (shares[rival], shares[own]);
        ours.0.strongest_of.is_some()
            && (theirs.0.strongest_of, theirs.0.change.0) == (ours.0.strongest_of, ours.0.change.0)
            && (strength(theirs), own) > (strength(ours), rival)
    };
    let all = 0..shares.len();
    all.clone()
        .filter(|&own| !all.clone().any(|rival| beats(rival, own)))
        .map(|it| shares[it])
        .collect()
}

/// All that a current value is made of.
#[derive(Clone, Default)]
pub struct Makeup<'r> {
    base: Number,
    shares: Vec<Share<'r>>,
    min: Option<Number>,
    max: Option<Number>,
}

impl Makeup<'_> {
    /// The value for something that has these labels.
    pub fn value(&self, labels: &[Name]) -> Number {
        let counts = |share: &Share| share.0.labels.iter().all(|it| any_under(labels, &[it]));
        let shares = strongest(&self.shares.iter().copied().filter(counts).collect::<Vec<_>>());
        let all =
            |operation| shares.iter().filter(move |it| it.0.change.0 == operation).map(|it| it.1);
        let sum = |operation| all(operation).sum::<Number>();
        let percent = (Number::ONE + sum(Operation::Percent) / 100.into()).max(Number::ZERO);
        let start = (self.base + sum(Operation::Add)) * percent;
        let multiplied = all(Operation::Multiply).fold(start, |value, factor| value * factor);
        let value =
            all(Operation::Override).next_back().unwrap_or(multiplied + sum(Operation::AddFinal));
        within(value, self.min, self.max)
    }
}

fn within(value: Number, min: Option<Number>, max: Option<Number>) -> Number {
    let capped = max.map_or(value, |max| value.min(max));
    min.map_or(capped, |min| capped.max(min))
}

impl<'r> Model<'r> {
    pub(super) fn tag_count(&self, id: Id, tag: Name) -> u32 {
        let entity = &self.entities[id];
        let count = |tags: &[Name]| tags.iter().filter(|held| is_under(held, tag)).count() as u32;
        let own =
            entity.own_tags.iter().filter(|(own, _)| is_under(own, tag)).map(|(_, count)| *count);
        let holders = entity.instances.iter().filter(|it| it.on);
        let thresholds = entity.past.iter().map(|&key| count(&self.threshold(key).tags));
        own.chain(holders.map(|instance| count(&instance.def.tags))).chain(thresholds).sum()
    }

    pub(super) fn has_any(&self, id: Id, tags: &[Name]) -> bool {
        tags.iter().any(|tag| self.tag_count(id, tag) > 0)
    }

    pub(super) fn min(&self, id: Id, name: Name) -> Option<Number> {
        let def = &self.rules.attributes[name];
        let min = def.min.as_ref().map(|min| self.standing(min, &Frame::of(id)));
        let kept = self.entities[id].widest.get(name).and_then(|bounds| bounds.0);
        min.or(def.lethal.then_some(Number::ZERO)).into_iter().chain(kept).min()
    }

    pub(super) fn max(&self, id: Id, name: Name) -> Option<Number> {
        let max = self.rules.attributes[name].max.as_ref();
        let kept = self.entities[id].widest.get(name).and_then(|bounds| bounds.1);
        max.map(|max| self.standing(max, &Frame::of(id))).max(kept)
    }

    pub(super) fn bounded(&self, id: Id, name: Name, value: Number) -> Number {
        within(value, self.min(id, name), self.max(id, name))
    }

    pub(super) fn base(&self, id: Id, name: Name) -> Number {
        match &self.rules.attributes[name].formula {
            Some(formula) => self.bounded(id, name, self.standing(formula, &Frame::of(id))),
            None => self.entities[id].bases[name],
        }
    }

    /// A standing formula is read for no labels.
    pub(super) fn live_amount(&self, instance: &Instance<'r>, modifier: &Modifier) -> Number {
        self.standing(&modifier.change.1, &Frame { labels: Vec::new(), ..instance.frame() })
    }

    fn makeup(&self, id: Id, name: Name) -> Makeup<'r> {
        let mut shares = Vec::new();
        for instance in self.entities[id].instances.iter().filter(|it| it.on && !it.measuring) {
            for (modifier, &snapshot) in instance.def.modifiers.iter().zip(&instance.snapshots) {
                if modifier.attribute == name {
                    let live = || self.live_amount(instance, modifier);
                    shares.push((modifier, if modifier.live { live() } else { snapshot }));
                }
            }
        }
        Makeup {
            base: self.base(id, name),
            shares,
            min: self.min(id, name),
            max: self.max(id, name),
        }
    }

    pub(super) fn makeup_or_default(&self, id: Option<Id>, name: Name) -> Makeup<'r> {
        let base = self.rules.attributes[name].default.unwrap_or(0).into();
        self.existing(id).map_or(Makeup { base, ..Makeup::default() }, |id| self.makeup(id, name))
    }

    pub(super) fn capture(&self, source: Option<Id>) -> Captures<'r> {
        let names = self.rules.attributes.keys();
        Captures::new(names.map(|&name| (name, self.makeup_or_default(source, name))).collect())
    }

    pub(super) fn current(&self, id: Id, name: Name) -> Number {
        self.makeup(id, name).value(&[])
    }

    /// Writes a base, without its consequences, and gives the change.
    pub(super) fn write(&mut self, id: Id, name: Name, value: Number) -> Number {
        let (before, after) = (self.base(id, name), self.bounded(id, name, value));
        self.entities[id].bases.insert(name, after);
        self.entities[id].wanted.entry(name).and_modify(|wanted| *wanted = after);
        after - before
    }

    /// Writes a base and settles its owner.
    pub(super) fn change(&mut self, id: Id, name: Name, value: Number, by: Option<Id>) -> Number {
        // Whether a write hurries a crossing that is waiting for its turn in the pass is not promised.
        self.unspecified |= self.has_drifted(id);
        let change = self.write(id, name, value);
        self.settle(id, by);
        change
    }
}
