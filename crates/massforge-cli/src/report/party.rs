//! All the entities of one name: how many live, and a sample's mean values and effect uptime.

use indexmap::IndexMap;
use massforge::{Entity, Number, World};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::Context;
use super::gauges::{Charted, Gauges, MOST_ATTRIBUTES, Share};
use super::series::{Curve, Integral, Moment};
use super::texts::Text;

pub const MOST_SAMPLED: usize = 256;

#[derive(Debug, Default)]
struct Sampled {
    ordinal: u64,
    share: Share,
    regenerates: bool,
    /// Its effects and their stacks. `None` while it is not alive.
    effects: Option<Vec<(Text, u32)>>,
}

/// The time that the sample spent alive, and under each effect.
#[derive(Debug, Default)]
struct Uptimes {
    alive: Integral,
    holders_and_stacks: IndexMap<Text, [Integral; 2], FxBuildHasher>,
}

impl Uptimes {
    fn replace(&mut self, now: Moment, member: &mut Sampled, effects: Option<Vec<(Text, u32)>>) {
        let former = std::mem::replace(&mut member.effects, effects);
        for (sign, effects) in [(-1, &former), (1, &member.effects)] {
            let Some(effects) = effects else { continue };
            self.alive.add(now, sign);
            for &(effect, count) in effects {
                let [holders, stacks] = self.holders_and_stacks.entry(effect).or_default();
                holders.add(now, sign);
                stacks.add(now, sign * i64::from(count));
            }
        }
    }
}

/// An effect's share of the time that a party's members were alive.
#[derive(Debug, Serialize)]
pub struct Uptime {
    effect: Text,
    on: Text,
    pub share: f64,
    stacks: f64,
    estimated: bool,
}

#[derive(Debug)]
pub struct Party {
    pub name: Text,
    pub spawned: u64,
    /// Whether some member has no lane of its own.
    pub is_crowd: bool,
    pub living: Curve,
    pub gauges: Gauges,
    living_now: i64,
    uptimes: Uptimes,
    sample: FxHashMap<Entity, Sampled>,
    /// One in `stride` of the members that were offered is in the sample.
    offered: u64,
    stride: u64,
}

impl Party {
    pub fn new(name: Text) -> Self {
        Self {
            name,
            spawned: 0,
            is_crowd: false,
            living: Curve::default(),
            gauges: Gauges::default(),
            living_now: 0,
            uptimes: Uptimes::default(),
            sample: FxHashMap::default(),
            offered: 0,
            stride: 1,
        }
    }

    pub fn is_estimated(&self) -> bool {
        self.stride > 1
    }

    pub fn add_living(&mut self, now: Moment, change: i64) {
        self.living.push(now, Some(self.living_now as f64));
        self.living_now += change;
        self.living.push(now, Some(self.living_now as f64));
    }

    /// Takes a newcomer into the sample if it is its turn. A full sample loses every other member.
    pub fn offer(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        let ordinal = self.offered;
        self.offered += 1;
        if ordinal.is_multiple_of(self.stride) && self.sample.len() >= MOST_SAMPLED {
            self.stride *= 2;
            let stride = self.stride;
            self.dismiss(cx.now, |member| !member.ordinal.is_multiple_of(stride));
        }
        if ordinal.is_multiple_of(self.stride) {
            self.sample.insert(entity, Sampled { ordinal, ..Sampled::default() });
            self.reread(cx, world, entity);
        }
    }

    /// Forgets every member, because the world is about to be replaced.
    pub fn clear(&mut self, now: Moment) {
        self.dismiss(now, |_| true);
        self.add_living(now, -self.living_now);
        self.offered = 0;
    }

    /// Sums are whole numbers, so the order of the map does not show.
    fn dismiss(&mut self, now: Moment, leaves: impl Fn(&Sampled) -> bool) {
        for (_, mut member) in self.sample.extract_if(|_, member| leaves(member)) {
            self.gauges.jump(now, &mut member.share, &[None; MOST_ATTRIBUTES]);
            self.uptimes.replace(now, &mut member, None);
        }
    }

    /// Reads a member afresh, if it is in the sample, and lets it go if it is gone.
    pub fn reread(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        let Some(member) = self.sample.get_mut(&entity) else { return };
        self.gauges.jump(cx.now, &mut member.share, &cx.charted.read(world, entity));
        member.regenerates = cx.charted.regenerates(world, entity);
        self.reread_effects(cx, world, entity);
        if !world.exists(entity) {
            self.sample.remove(&entity);
        }
    }

    pub fn reread_effects(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        let Some(member) = self.sample.get_mut(&entity) else { return };
        member.regenerates |= cx.charted.regenerates(world, entity);
        let effects = world.is_alive(entity).then(|| {
            let mut ids: Vec<_> = world.effects(entity).map(|status| status.effect).collect();
            ids.sort_unstable();
            ids.dedup();
            let named = |id| (cx.texts.intern(world.rules().name(id)), world.stacks(entity, id));
            ids.into_iter().map(named).collect()
        });
        self.uptimes.replace(cx.now, member, effects);
    }

    pub fn change(&mut self, now: Moment, entity: Entity, slot: usize, values: [Number; 2]) {
        if let Some(member) = self.sample.get_mut(&entity) {
            self.gauges.change(now, &mut member.share, slot, values);
        }
    }

    /// Reads the values that regeneration has moved.
    pub fn poll(&mut self, now: Moment, charted: &Charted, world: &World) {
        for (&entity, member) in self.sample.iter_mut().filter(|(_, member)| member.regenerates) {
            self.gauges.drift(&mut member.share, &charted.read(world, entity));
        }
        self.gauges.plot(now);
    }

    pub fn uptimes(&self, now: Moment) -> impl Iterator<Item = Uptime> {
        self.uptimes.holders_and_stacks.iter().filter_map(move |(&effect, integrals)| {
            let [held, stacks] = integrals.map(|integral| integral.until(now));
            (held > 0.0).then(|| Uptime {
                effect,
                on: self.name,
                share: held / self.uptimes.alive.until(now),
                stacks: stacks / held,
                estimated: self.is_estimated(),
            })
        })
    }
}
