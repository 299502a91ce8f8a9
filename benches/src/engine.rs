//! The workloads on massforge, through its public API. Every frame drains its hits and heals.

use anyhow::{Result, ensure};
use massforge::{Action, Detail, Entity, EventKind, Progress, Rules, Time, TimeError, Use, World};

use crate::jobs::{self, CHURN_WARM_UP, POISON_WARM_UP};
use crate::workload::{FPS, Load, Sample, Workload, check, time_batches, time_frames};

/// Everyone pulses once a second, on a random frame.
pub const DENSE_ADVANCE: Workload =
    Workload { name: "dense-advance", run: |load| staggered(load, load.entities, World::advance) };
/// The same, in bounded passes.
pub const DENSE_TICK: Workload =
    Workload { name: "dense-tick", run: |load| staggered(load, load.entities, World::tick) };
/// A random 1% are poisoned.
pub const SPARSE: Workload = Workload {
    name: "sparse",
    run: |load| staggered(load, jobs::one_percent(load), World::advance),
};
/// No two poisons start at the same flick.
pub const DISTINCT: Workload = Workload { name: "distinct", run: distinct };
/// Everyone pulses on the same frame.
pub const ALIGNED: Workload = Workload { name: "aligned", run: aligned };
/// Everyone regenerates and has a long buff, and nothing falls due.
pub const IDLE: Workload = Workload { name: "idle", run: idle };
/// Everyone's slow, with a modifier and a tag, expires and returns about once a second.
pub const CHURN: Workload = Workload { name: "churn", run: churn };
/// Everyone has an ability on cooldown.
pub const CASTERS: Workload = Workload { name: "casters", run: casters };

pub const FRAME: Time = Time::from_flicks(Time::FLICKS_PER_SECOND / FPS as i64);
/// A frame with nothing due is too short to time alone, so this many are timed as one.
const QUIET_BATCH: usize = 100;

/// [`World::advance`] or [`World::tick`].
pub type MoveTime = fn(&mut World, Time) -> Result<Progress, TimeError>;

pub const RULES: &str = include_str!("../rules.toml");

pub fn rules() -> Result<Rules> {
    Ok(Rules::from_toml(RULES)?)
}

/// A world full of one template.
pub struct Crowd {
    pub rules: Rules,
    pub world: World,
    pub members: Vec<Entity>,
    /// The hits and heals drained so far, but for those that an entity gave itself.
    pub hits: usize,
}

impl Crowd {
    pub fn spawn(template: &str, load: Load) -> Result<Self> {
        Self::under(rules()?, template, load)
    }

    pub fn under(rules: Rules, template: &str, load: Load) -> Result<Self> {
        let mut world = World::new(&rules, 0);
        world.record_events(EventKind::Damaged | EventKind::Healed);
        let members = world.spawn_batch(rules.template(template)?, load.entities)?;
        Ok(Self { rules, world, members, hits: 0 })
    }

    pub fn apply_to_all(&mut self, effect: &str) -> Result<()> {
        Ok(self.world.perform_batch(&Action::apply(self.rules.effect(effect)?), &self.members)?)
    }

    pub fn frame(&mut self, move_time: MoveTime) -> Result<()> {
        let progress = move_time(&mut self.world, FRAME)?;
        ensure!(progress.elapsed == FRAME, "a frame did not use its time: {progress:?}");
        let events = self.world.drain_events();
        self.hits += jobs::read(events.filter_map(|hit| match *hit.detail() {
            Detail::Damaged { amount, .. } => Some((hit.entity(), amount)),
            Detail::Healed { amount, .. } if hit.entity() != hit.other() => {
                Some((hit.entity(), amount))
            }
            _ => None,
        }));
        Ok(())
    }

    /// The sum of an attribute over the crowd.
    pub fn total(&self, attribute: &str) -> Result<f64> {
        let values = self.world.attribute_batch(&self.members, self.rules.attribute(attribute)?);
        let millionths: i128 = values.flatten().map(|value| i128::from(value.millionths())).sum();
        Ok(millionths as f64 / 1e6)
    }

    fn time_poison(&mut self, load: Load, poisoned: usize, move_time: MoveTime) -> Result<Sample> {
        let sample = time_frames(POISON_WARM_UP, load.frames(), || self.frame(move_time))?;
        jobs::check_poison(load, poisoned, self.hits, self.total("health")?)?;
        Ok(sample)
    }

    fn time_quiet(&mut self, load: Load) -> Result<Sample> {
        time_batches(FPS, load.frames(), QUIET_BATCH, || self.frame(World::advance))
    }
}

fn staggered(load: Load, poisoned: usize, move_time: MoveTime) -> Result<Sample> {
    let mut crowd = Crowd::spawn("unit", load)?;
    let mut places = jobs::pick(poisoned, load.entities);
    places.sort_unstable();
    let incubate = Action::apply(crowd.rules.effect("incubating")?);
    for place in places {
        crowd.world.perform(&incubate.clone().on(crowd.members[place as usize]))?;
    }
    (0..FPS).try_for_each(|_| crowd.frame(World::tick))?;
    crowd.time_poison(load, poisoned, move_time)
}

fn distinct(load: Load) -> Result<Sample> {
    let mut crowd = Crowd::spawn("unit", load)?;
    let poison = Action::apply(crowd.rules.effect("poison")?);
    for (rank, place) in (1..).zip(jobs::pick(load.entities, load.entities)) {
        let start = Time::from_flicks(Time::FLICKS_PER_SECOND * rank / load.entities as i64);
        crowd.world.advance(start - crowd.world.time())?;
        crowd.world.perform(&poison.clone().on(crowd.members[place as usize]))?;
    }
    crowd.time_poison(load, load.entities, World::advance)
}

fn aligned(load: Load) -> Result<Sample> {
    let mut crowd = Crowd::spawn("unit", load)?;
    crowd.apply_to_all("poison")?;
    crowd.time_poison(load, load.entities, World::advance)
}

fn idle(load: Load) -> Result<Sample> {
    let mut crowd = Crowd::spawn("regenerating", load)?;
    crowd.apply_to_all("blessing")?;
    crowd.world.advance(Time::from_secs(3600))?;
    let sample = crowd.time_quiet(load)?;
    check("the total power", crowd.total("power")?, (load.entities * 11) as f64)?;
    let seconds = 3600 + 1 + load.seconds * QUIET_BATCH;
    check("the total mana", crowd.total("mana")?, (load.entities * 2 * seconds) as f64)?;
    Ok(sample)
}

fn churn(load: Load) -> Result<Sample> {
    let mut crowd = Crowd::spawn("unit", load)?;
    crowd.apply_to_all("chilled")?;
    let sample = time_frames(CHURN_WARM_UP, load.frames(), || crowd.frame(World::tick))?;
    let chilled = crowd.rules.tag("state.chilled")?;
    let tags = crowd.members.iter().map(|&unit| crowd.world.tag_count(unit, chilled) as usize);
    let expiries = crowd.world.event_count(EventKind::Expired) as usize;
    jobs::check_churn(load, expiries, tags.sum(), crowd.total("speed")?)?;
    Ok(sample)
}

fn casters(load: Load) -> Result<Sample> {
    let mut crowd = Crowd::spawn("caster", load)?;
    let meditate = crowd.rules.ability("meditate")?;
    for &caster in &crowd.members {
        crowd.world.use_ability(&Use::new(meditate, caster))?;
    }
    let sample = crowd.time_quiet(load)?;
    let left = Time::from_secs(24 * 3600) - crowd.world.time();
    let cooling = |&&caster: &&Entity| crowd.world.cooldown(caster, meditate).remaining == left;
    check("the count on cooldown", crowd.members.iter().filter(cooling).count(), load.entities)?;
    Ok(sample)
}
