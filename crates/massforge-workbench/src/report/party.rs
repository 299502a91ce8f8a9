//! All the entities of one name: how many live, and a sample's mean values and effect uptime.

use indexmap::IndexMap;
use massforge::{Entity, Number, World};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::context::{Charted, Context, MOST_ATTRIBUTES, Text};
use super::series::{Clock, Clocks, Curve, Integral, Moment};
use crate::text::rounded;

pub const MOST_SAMPLED: usize = 256;

#[derive(Debug, Default)]
struct Sampled {
    ordinal: u64,
    share: Share,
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
    fn replace(
        &mut self,
        cx: &Context<'_>,
        member: &mut Sampled,
        effects: Option<Vec<(Text, u32)>>,
    ) {
        let now = Clocks { play: cx.now, fights: cx.fought };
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
    /// It covers only the fights.
    fights: bool,
}

#[derive(Debug)]
pub struct Party {
    pub name: Text,
    /// The party whose team it is on: its summoners', else its own.
    pub owner: Text,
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
    pub fn new(name: Text, owner: Text) -> Self {
        Self {
            name,
            owner,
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
            self.dismiss(cx, |member| !member.ordinal.is_multiple_of(stride));
        }
        if ordinal.is_multiple_of(self.stride) {
            self.sample.insert(entity, Sampled { ordinal, ..Sampled::default() });
            self.reread(cx, world, entity);
        }
    }

    /// Forgets every member, because the world is about to be replaced.
    pub fn clear(&mut self, cx: &Context<'_>) {
        self.dismiss(cx, |_| true);
        self.add_living(cx.now, -self.living_now);
        self.offered = 0;
    }

    /// Sums are whole numbers, so the order of the map does not show.
    fn dismiss(&mut self, cx: &Context<'_>, leaves: impl Fn(&Sampled) -> bool) {
        for (_, mut member) in self.sample.extract_if(|_, member| leaves(member)) {
            self.gauges.jump(cx.now, &mut member.share, &[None; MOST_ATTRIBUTES]);
            self.uptimes.replace(cx, &mut member, None);
        }
    }

    /// Reads a member afresh, if it is in the sample, and lets it go if it is gone.
    pub fn reread(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        let Some(member) = self.sample.get_mut(&entity) else { return };
        self.gauges.jump(cx.now, &mut member.share, &cx.charted.read(world, entity));
        self.reread_effects(cx, world, entity);
        if !world.exists(entity) {
            self.sample.remove(&entity);
        }
    }

    pub fn reread_effects(&mut self, cx: &mut Context<'_>, world: &World, entity: Entity) {
        let Some(member) = self.sample.get_mut(&entity) else { return };
        let effects = world.is_alive(entity).then(|| {
            let mut ids: Vec<_> = world.effects(entity).map(|status| status.effect).collect();
            ids.sort_unstable_by_key(|id| id.index());
            ids.dedup();
            let named = |id| (cx.texts.intern(world.rules().name(id)), world.stacks(entity, id));
            ids.into_iter().map(named).collect()
        });
        self.uptimes.replace(cx, member, effects);
    }

    pub fn change(&mut self, now: Moment, entity: Entity, slot: usize, values: [Number; 2]) {
        if let Some(member) = self.sample.get_mut(&entity) {
            self.gauges.change(now, &mut member.share, slot, values);
        }
    }

    /// Reads the values that regeneration has moved.
    pub fn poll(&mut self, now: Moment, charted: &Charted, world: &World) {
        for (&entity, member) in &mut self.sample {
            self.gauges.drift(&mut member.share, &charted.read(world, entity));
        }
        self.gauges.plot(now);
    }

    /// Each effect's uptime over the whole play, and over its fights.
    pub fn uptimes(&self, now: Clocks) -> impl Iterator<Item = Uptime> {
        self.uptimes.holders_and_stacks.iter().flat_map(move |(&effect, integrals)| {
            [Clock::Play, Clock::Fights].into_iter().filter_map(move |clock| {
                let [held, stacks] = integrals.map(|integral| integral.until(now, clock));
                (held > 0.0).then(|| Uptime {
                    effect,
                    on: self.name,
                    share: rounded(held / self.uptimes.alive.until(now, clock)),
                    stacks: rounded(stacks / held),
                    estimated: self.is_estimated(),
                    fights: clock == Clock::Fights,
                })
            })
        })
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

/// The curves of a lane: one entity's attributes, or the mean of several entities'.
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
