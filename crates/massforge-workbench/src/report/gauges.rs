//! The curves of a lane: one entity's attributes, or the mean of several entities'.

use indexmap::IndexMap;
use massforge::{AttributeGroup, AttributeId, Entity, Number, Rules, World};

use super::series::{Curve, Moment};
use super::texts::{Text, Texts};

pub const MOST_ATTRIBUTES: usize = 32;

/// The attributes that get curves. Each keeps its slot when the rules change.
#[derive(Debug, Default)]
pub struct Charted {
    slots: IndexMap<Text, Option<AttributeId>>,
    pub overflowed: bool,
}

impl Charted {
    /// Lethal attributes come first, then vital ones.
    pub fn adopt(&mut self, rules: &Rules, texts: &mut Texts) {
        self.slots.values_mut().for_each(|id| *id = None);
        let mut ids: Vec<_> = rules.attributes().collect();
        ids.sort_by_key(|&id| {
            let vital = rules.attribute_group(id) == AttributeGroup::Vital;
            (!rules.is_lethal(id), rules.is_derived(id), !vital)
        });
        self.overflowed |= ids.len() > MOST_ATTRIBUTES;
        for &id in ids.iter().take(MOST_ATTRIBUTES) {
            self.slots.insert(texts.intern(rules.name(id)), Some(id));
        }
        self.overflowed |= self.slots.len() > MOST_ATTRIBUTES;
        self.slots.truncate(MOST_ATTRIBUTES);
    }

    pub fn names(&self) -> impl Iterator<Item = Text> {
        self.slots.keys().copied()
    }

    pub fn slot(&self, attribute: AttributeId) -> Option<usize> {
        self.slots.values().position(|&id| id == Some(attribute))
    }

    /// An entity's value in each slot. One that is gone has none.
    pub fn read(&self, world: &World, entity: Entity) -> Vec<Option<Number>> {
        self.slots.values().map(|&id| world.attribute(entity, id?)).collect()
    }
}

#[derive(Debug, Default)]
struct Gauge {
    millionths: i128,
    count: i64,
    curve: Curve,
}

impl Gauge {
    fn replace(&mut self, held: &mut Option<Number>, value: Option<Number>) {
        let millionths = |value: Option<Number>| value.map_or(0, |it| i128::from(it.millionths()));
        self.millionths += millionths(value) - millionths(*held);
        self.count += i64::from(value.is_some()) - i64::from(held.is_some());
        *held = value;
    }

    fn plot(&mut self, now: Moment) {
        let mean = (self.count > 0).then(|| self.millionths as f64 / 1e6 / self.count as f64);
        self.curve.push(now, mean);
    }
}

/// What one entity has put into a [`Gauges`], by slot.
pub type Share = [Option<Number>; MOST_ATTRIBUTES];

#[derive(Debug, Default)]
pub struct Gauges([Gauge; MOST_ATTRIBUTES]);

impl Gauges {
    /// Takes in values that moved gradually. The next point is reached by a slope.
    pub fn drift(&mut self, share: &mut Share, values: &[Option<Number>]) {
        for ((gauge, held), &value) in self.0.iter_mut().zip(share).zip(values) {
            gauge.replace(held, value);
        }
    }

    pub fn plot(&mut self, now: Moment) {
        let in_use = self.0.iter_mut().filter(|gauge| gauge.count > 0 || gauge.curve.len() > 0);
        in_use.for_each(|gauge| gauge.plot(now));
    }

    /// Takes in values that all changed at once.
    pub fn jump(&mut self, now: Moment, share: &mut Share, values: &[Option<Number>]) {
        self.plot(now);
        self.drift(share, values);
        self.plot(now);
    }

    /// A write, from the value that regeneration had reached to another.
    pub fn change(&mut self, now: Moment, share: &mut Share, slot: usize, values: [Number; 2]) {
        // The events of a despawned entity may come after it has left.
        if share[slot].is_some() {
            for value in values {
                self.0[slot].replace(&mut share[slot], Some(value));
                self.0[slot].plot(now);
            }
        }
    }

    /// The first attribute's curve, and those of the others that move.
    pub fn curves(&self, charted: &Charted) -> Vec<(Text, Curve)> {
        let all = charted.names().zip(&self.0).enumerate();
        all.filter(|(slot, (_, it))| it.curve.varies() || *slot == 0 && it.curve.len() > 0)
            .map(|(_, (name, gauge))| (name, gauge.curve.clone()))
            .collect()
    }
}
