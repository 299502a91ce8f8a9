//! Attributes, tags and thresholds, and what restores their rules after each change.

use massforge::spec::OnMaxChange;
use massforge::{EventKind, Number, Operation};

use super::effects::Instance;
use super::formulas::Frame;
use super::{Entity, Model, is_under, scaled};
use crate::case::{Id, Level, Modifier, Name, Threshold};
use crate::generate::ATTRIBUTES;

/// Rounds after which thresholds that still undo each other are taken to do so for ever.
const ROUNDS: usize = 6;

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

    pub(super) fn tags_allow(&self, id: Id, requires: &[Name], blocked_by: &[Name]) -> bool {
        requires.iter().all(|tag| self.tag_count(id, tag) > 0) && !self.has_any(id, blocked_by)
    }

    fn suspend_and_resume(&mut self, id: Id) {
        let is_wrong =
            |model: &Self, it: &Instance| it.on == model.has_any(id, &it.def.suspended_by);
        while let Some(nth) = self.entities[id].instances.iter().position(|it| is_wrong(self, it)) {
            self.entities[id].instances[nth].on ^= true;
        }
    }

    pub(super) fn min(&self, id: Id, name: Name) -> Option<Number> {
        let def = &self.rules.attributes[name];
        let min = def.min.as_ref().map(|min| self.standing(min, &Frame::of(id)));
        min.or(def.lethal.then_some(Number::ZERO))
    }

    pub(super) fn max(&self, id: Id, name: Name) -> Option<Number> {
        self.rules.attributes[name].max.as_ref().map(|max| self.standing(max, &Frame::of(id)))
    }

    pub(super) fn bounded(&self, id: Id, name: Name, value: Number) -> Number {
        let capped = self.max(id, name).map_or(value, |max| value.min(max));
        self.min(id, name).map_or(capped, |min| capped.max(min))
    }

    pub(super) fn base(&self, id: Id, name: Name) -> Number {
        match &self.rules.attributes[name].formula {
            Some(formula) => self.bounded(id, name, self.standing(formula, &Frame::of(id))),
            None => self.entities[id].bases[name],
        }
    }

    fn shares(&self, id: Id, name: Name) -> Vec<Share<'r>> {
        let mut shares = Vec::new();
        for instance in self.entities[id].instances.iter().filter(|it| !it.measuring) {
            for (modifier, &snapshot) in instance.def.modifiers.iter().zip(&instance.snapshots) {
                if modifier.attribute == name && instance.on {
                    let live = || self.standing(&modifier.change.1, &instance.frame());
                    shares.push((modifier, if modifier.live { live() } else { snapshot }));
                }
            }
        }
        strongest(&shares)
    }

    pub(super) fn current(&self, id: Id, name: Name) -> Number {
        let shares = self.shares(id, name);
        let all =
            |operation| shares.iter().filter(move |it| it.0.change.0 == operation).map(|it| it.1);
        let sum = |operation| all(operation).sum::<Number>();
        let percent = (Number::ONE + sum(Operation::Percent) / 100.into()).max(Number::ZERO);
        let start = (self.base(id, name) + sum(Operation::Add)) * percent;
        let multiplied = all(Operation::Multiply).fold(start, |value, factor| value * factor);
        let value =
            all(Operation::Override).next_back().unwrap_or(multiplied + sum(Operation::AddFinal));
        self.bounded(id, name, value)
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

    fn enforce_bounds(&mut self, id: Id) {
        for &name in ATTRIBUTES {
            let Some(def) = self.rules.attributes.get(name) else { continue };
            let wanted = self.entities[id].wanted.get(name).copied();
            let mut base = wanted.unwrap_or(self.entities[id].bases[name]);
            if let Some(max) = self.max(id, name)
                && let Some(old) = self.entities[id].maxima.insert(name, max)
                && wanted.is_none()
                && def.on_max_change == Some(OnMaxChange::KeepRatio)
                && old != Number::ZERO
            {
                base = scaled(base, max.millionths(), old.millionths());
            }
            let base = self.bounded(id, name, base);
            self.entities[id].bases.insert(name, base);
        }
    }

    fn threshold(&self, (name, position): (Name, usize)) -> &'r Threshold {
        &self.rules.attributes[name].thresholds[position]
    }

    fn thresholds(&self) -> impl Iterator<Item = (Name, usize)> + use<'r> {
        let attributes = self.rules.attributes.iter();
        attributes.flat_map(|(&name, def)| (0..def.thresholds.len()).map(move |nth| (name, nth)))
    }

    /// The thresholds whose tags are out of step with the values.
    pub(super) fn crossings(&self, id: Id) -> Vec<(Name, usize)> {
        let is_past = |key: (Name, usize)| match &self.threshold(key).level {
            Level::Below(level) => self.current(id, key.0) < self.standing(level, &Frame::of(id)),
            Level::Above(level) => self.current(id, key.0) > self.standing(level, &Frame::of(id)),
        };
        self.thresholds()
            .filter(|&key| is_past(key) != self.entities[id].past.contains(&key))
            .collect()
    }

    /// Enforces bounds and moves tags until they agree, and gives the thresholds that end up crossed.
    fn stabilise(&mut self, id: Id) -> Vec<(Name, usize)> {
        let mut crossed = Vec::new();
        for _ in 0..ROUNDS {
            self.suspend_and_resume(id);
            self.enforce_bounds(id);
            let crossings = self.crossings(id);
            if crossings.is_empty() {
                return crossed;
            }
            for key in crossings {
                if !self.entities[id].past.remove(&key) {
                    self.entities[id].past.insert(key);
                }
                match crossed.iter().position(|&earlier| earlier == key) {
                    Some(earlier) => _ = crossed.remove(earlier),
                    None => crossed.push(key),
                }
            }
        }
        self.unspecified = true;
        Vec::new()
    }

    /// Ends an operation on the entity: bounds, thresholds and their actions, and interrupting tags.
    pub(super) fn settle(&mut self, id: Id, by: Option<Id>) {
        let crossed = self.stabilise(id);
        let Entity { past, spawning, .. } = &self.entities[id];
        let crossed: Vec<_> = crossed
            .into_iter()
            .filter(|_| !spawning)
            .map(|key| (key, past.contains(&key)))
            .collect();
        self.note_doom(id, by);
        self.pay_out(id);
        self.interrupt_by_tags(id, by);
        for (key, entered) in crossed {
            let threshold = self.threshold(key);
            self.count_work();
            self.raise(EventKind::Crossed, Some(id), None, format!("{} {entered}", key.0));
            self.run_list(
                if entered { &threshold.on_enter } else { &threshold.on_exit },
                Frame::of(id),
            );
        }
    }
}
