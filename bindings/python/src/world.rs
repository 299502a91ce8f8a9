//! A world that is read and commanded by whole arrays. Those of one call have one length.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use massforge::spec::ActionSpec;
use massforge::{
    Action, Area, Entity, EventKind, EventKinds, Input, NameError, Number, OnMisfit, Recorder,
    Refusal, Spawn, Time, Use, WorldSave,
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{invalid, mistake};
use crate::events::{self, Columns, id_of};
use crate::interrupt::Signals;
use crate::project::Project;

/// `advance` takes longer strides for as long as one is quicker than this.
const QUICK: Duration = Duration::from_millis(25);
/// So many calls in a row that spend their budget on one instant are taken for an endless loop.
const MOST_STALLS: u64 = 16;
const WORK_PER_ENTITY: u64 = 1024;

type Ids<'py> = PyReadonlyArray1<'py, u64>;
type Amounts<'py> = PyReadonlyArray1<'py, f64>;
type Named<'py> = BTreeMap<String, Amounts<'py>>;
type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// 0 for `ok`, and else one more than the refusal's place.
type Outcomes<'py> = Array<'py, u8>;

fn numbers(amounts: &Amounts<'_>) -> PyResult<Vec<Number>> {
    amounts.as_array().iter().map(|&amount| Number::from_f64(amount).map_err(invalid)).collect()
}

fn resolved<I>(
    named: &Named<'_>,
    find: impl Fn(&str) -> Result<I, NameError>,
) -> PyResult<Vec<(I, Vec<Number>)>> {
    named.iter().map(|(name, all)| Ok((find(name).map_err(invalid)?, numbers(all)?))).collect()
}

#[derive(FromPyObject)]
pub enum Span {
    Text(String),
    Seconds(f64),
}

impl Span {
    pub fn time(self) -> PyResult<Time> {
        match self {
            Self::Text(text) => text.parse().map_err(invalid),
            Self::Seconds(seconds) => Time::from_secs_f64(seconds).map_err(invalid),
        }
    }
}

#[pyclass(module = "massforge._native")]
pub struct World(massforge::World);

impl World {
    /// Python has no projectiles of its own, so payloads land as they do in a scenario.
    fn of(mut world: massforge::World) -> Self {
        world.set_auto_landing(true);
        Self(world)
    }

    /// The ID 0 is nobody.
    fn handles(&self, ids: &Ids<'_>) -> PyResult<Vec<Option<Entity>>> {
        let handle = |&id: &u64| match self.0.handle(id as u32, (id >> 32) as u32) {
            None if id != 0 => Err(invalid(format_args!("{id} is not the ID of an entity"))),
            found => Ok(found),
        };
        ids.as_array().iter().map(handle).collect()
    }

    fn inputs(&self, named: &Named<'_>) -> PyResult<Vec<(Input, Vec<Number>)>> {
        resolved(named, |name| self.0.rules().input(name))
    }

    /// Makes one call for each place, without the GIL.
    fn each<'py, T: numpy::Element>(
        &mut self,
        py: Python<'py>,
        count: usize,
        mut call: impl FnMut(&mut massforge::World, usize) -> PyResult<T> + Send,
    ) -> PyResult<Array<'py, T>> {
        let mut signals = Signals::new();
        let each = (0..count).map(|place| {
            if place % 256 == 0 {
                signals.check()?;
            }
            call(&mut self.0, place)
        });
        Ok(PyArray1::from_vec(py, py.detach(|| each.collect::<PyResult<_>>())?))
    }

    /// Reads something of each entity.
    fn read<'py, T: numpy::Element + Copy>(
        &mut self,
        ids: &Ids<'py>,
        gone: T,
        read: impl Fn(&massforge::World, Entity) -> Option<T> + Send + Sync,
    ) -> PyResult<Array<'py, T>> {
        let entities = self.handles(ids)?;
        self.each(ids.py(), entities.len(), |world, place| {
            Ok(entities[place].and_then(|entity| read(world, entity)).unwrap_or(gone))
        })
    }

    fn act<'py>(
        &mut self,
        on: &Ids<'py>,
        by: &Ids<'py>,
        queued: bool,
        action: impl Fn(usize) -> Action + Send + Sync,
    ) -> PyResult<Outcomes<'py>> {
        let (targets, sources) = (self.handles(on)?, self.handles(by)?);
        self.each(on.py(), targets.len(), |world, place| {
            let action =
                targets[place].into_iter().fold(action(place), Action::on).by(sources[place]);
            Ok(code(if queued { world.queue(action).err() } else { world.perform(&action).err() }))
        })
    }

    /// Spends a stride and all that is banked. It gives up if one instant's work never ends.
    fn stride(&mut self, mut delta: Time, signals: &mut Signals) -> PyResult<()> {
        let mut stalls = 0;
        loop {
            let progress = self.0.advance(std::mem::take(&mut delta)).map_err(invalid)?;
            signals.check()?;
            if !progress.out_of_budget {
                return Ok(());
            }
            stalls = if progress.elapsed == Time::ZERO { stalls + 1 } else { 0 };
            let work = self.0.rules().limits().advance_budget.saturating_mul(stalls);
            if stalls > MOST_STALLS && work > WORK_PER_ENTITY * self.0.entity_count() as u64 {
                let now = self.0.time();
                let message = format!("time cannot pass {now}: the work that is due never ends");
                return Err(PyRuntimeError::new_err(message));
            }
        }
    }
}

fn code(refusal: Option<Refusal>) -> u8 {
    refusal.map_or(0, |reason| reason as u8 + 1)
}

#[pymethods]
impl World {
    #[new]
    fn new(project: &Project, seed: u64) -> PyResult<Self> {
        Ok(Self::of(massforge::World::new(project.rules()?, seed)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, project: &Project, save: &[u8]) -> PyResult<Self> {
        let rules = project.rules()?;
        let load =
            || massforge::World::load(rules, &WorldSave::from_bytes(save)?, OnMisfit::Refuse);
        Ok(Self::of(py.detach(load).map_err(invalid)?.world))
    }

    fn save(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.save().map(|save| save.to_bytes())).map_err(invalid)
    }

    fn start_recording(&mut self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.start_recording(Recorder::in_memory())).map_err(invalid)
    }

    fn stop_recording(&mut self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.stop_recording()).map_err(invalid)
    }

    fn state_hash(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.0.state_hash().value())
    }

    fn time(&self) -> f64 {
        self.0.time().as_secs_f64()
    }

    fn dilation(&self) -> f64 {
        self.0.dilation().to_f64()
    }

    fn set_dilation(&mut self, dilation: f64) -> PyResult<()> {
        self.0.set_dilation(Number::from_f64(dilation).map_err(invalid)?).map_err(invalid)
    }

    fn reseed(&mut self, seed: u64) {
        self.0.reseed(seed);
    }

    /// The result does not depend on slicing, so it goes in strides between which Ctrl-C is heard.
    fn advance(&mut self, py: Python<'_>, span: Span) -> PyResult<()> {
        let (mut left, mut stride) = (span.time()?, Time::from_millis(100));
        py.detach(|| {
            let mut signals = Signals::new();
            loop {
                let (delta, start) = (left.min(stride), Instant::now());
                self.stride(delta, &mut signals)?;
                left = left - delta;
                if left == Time::ZERO {
                    return Ok(());
                }
                if start.elapsed() < QUICK {
                    stride = Time::from_flicks(stride.flicks().saturating_mul(2));
                }
            }
        })
    }

    fn tick(&mut self, py: Python<'_>, span: Span) -> PyResult<()> {
        let delta = span.time()?;
        py.detach(|| self.0.tick(delta)).map(drop).map_err(invalid)
    }

    fn count(&self) -> usize {
        self.0.entity_count()
    }

    fn entities<'py>(&self, py: Python<'py>) -> Array<'py, u64> {
        PyArray1::from_iter(py, self.0.entities().map(id_of))
    }

    fn spawn<'py>(
        &mut self,
        py: Python<'py>,
        template: &str,
        count: usize,
        attributes: Named<'py>,
    ) -> PyResult<Array<'py, u64>> {
        let rules = self.0.rules();
        let template = rules.template(template).map_err(invalid)?;
        let attributes = resolved(&attributes, |name| rules.attribute(name))?;
        if count > self.0.entity_limit() - self.0.entity_count() {
            return Err(invalid(Refusal::EntityLimit.description()));
        }
        self.each(py, count, |world, place| {
            let with = |spawn: Spawn, (id, bases): &(_, Vec<Number>)| spawn.with(*id, bases[place]);
            let spawned = world.spawn(attributes.iter().fold(Spawn::new(template), with));
            spawned.map(id_of).map_err(|reason| invalid(reason.description()))
        })
    }

    fn despawn<'py>(&mut self, ids: Ids<'py>) -> PyResult<Outcomes<'py>> {
        let entities = self.handles(&ids)?;
        self.each(ids.py(), entities.len(), |world, place| {
            Ok(code(entities[place].ok_or(Refusal::Stale).and_then(|it| world.despawn(it)).err()))
        })
    }

    fn alive<'py>(&mut self, ids: Ids<'py>) -> PyResult<Array<'py, bool>> {
        self.read(&ids, false, |world, entity| Some(world.is_alive(entity)))
    }

    /// Each one's place among the rules' templates, or -1.
    fn templates<'py>(&mut self, ids: Ids<'py>) -> PyResult<Array<'py, i64>> {
        self.read(&ids, -1, |world, entity| Some(world.template(entity)?.index() as i64))
    }

    fn attribute<'py>(&mut self, name: &str, ids: Ids<'py>) -> PyResult<Array<'py, f64>> {
        let id = self.0.rules().attribute(name).map_err(invalid)?;
        self.read(&ids, f64::NAN, |world, entity| world.attribute(entity, id).map(Number::to_f64))
    }

    fn evaluate<'py>(
        &mut self,
        formula: &str,
        owner: Ids<'py>,
        target: Ids<'py>,
    ) -> PyResult<Array<'py, f64>> {
        let formula = self.0.compile_formula(formula, &mut ()).map_err(mistake)?;
        let (owners, targets) = (self.handles(&owner)?, self.handles(&target)?);
        self.each(owner.py(), owners.len(), |world, place| {
            let value = world.evaluate(&formula, owners[place], targets[place]);
            value.map(Number::to_f64).map_err(invalid)
        })
    }

    /// `action` is JSON, with the keys of the rules.
    fn perform<'py>(
        &mut self,
        action: &str,
        on: Ids<'py>,
        by: Ids<'py>,
        queued: bool,
    ) -> PyResult<Outcomes<'py>> {
        let spec: ActionSpec = serde_json::from_str(action).map_err(invalid)?;
        let action = self.0.compile_action(&spec, &mut ()).map_err(mistake)?;
        self.act(&on, &by, queued, |_| action.clone())
    }

    fn damage<'py>(
        &mut self,
        amount: Amounts<'py>,
        kind: Option<&str>,
        on: Ids<'py>,
        by: Ids<'py>,
    ) -> PyResult<Outcomes<'py>> {
        let kind =
            kind.map(|name| self.0.rules().damage_kind(name)).transpose().map_err(invalid)?;
        let amounts = numbers(&amount)?;
        let hit =
            |place: usize| kind.into_iter().fold(Action::damage(amounts[place]), Action::kind);
        self.act(&on, &by, false, hit)
    }

    fn heal<'py>(
        &mut self,
        amount: Amounts<'py>,
        on: Ids<'py>,
        by: Ids<'py>,
    ) -> PyResult<Outcomes<'py>> {
        let amounts = numbers(&amount)?;
        self.act(&on, &by, false, |place| Action::heal(amounts[place]))
    }

    fn write<'py>(
        &mut self,
        attribute: &str,
        amount: Amounts<'py>,
        adds: bool,
        on: Ids<'py>,
        by: Ids<'py>,
    ) -> PyResult<Outcomes<'py>> {
        let (id, amounts) =
            (self.0.rules().attribute(attribute).map_err(invalid)?, numbers(&amount)?);
        let write = if adds { Action::add } else { Action::set };
        self.act(&on, &by, false, |place| write(id, amounts[place]))
    }

    fn apply<'py>(
        &mut self,
        effect: &str,
        inputs: Named<'py>,
        on: Ids<'py>,
        by: Ids<'py>,
    ) -> PyResult<Outcomes<'py>> {
        let (effect, inputs) =
            (self.0.rules().effect(effect).map_err(invalid)?, self.inputs(&inputs)?);
        self.act(&on, &by, false, |place| {
            inputs
                .iter()
                .fold(Action::apply(effect), |action, (id, all)| action.input(*id, all[place]))
        })
    }

    fn use_ability<'py>(
        &mut self,
        ability: &str,
        inputs: Named<'py>,
        on: Ids<'py>,
        by: Ids<'py>,
        queued: bool,
    ) -> PyResult<Outcomes<'py>> {
        let ability = self.0.rules().ability(ability).map_err(invalid)?;
        let (inputs, targets, casters) =
            (self.inputs(&inputs)?, self.handles(&on)?, self.handles(&by)?);
        self.each(by.py(), casters.len(), |world, place| {
            let Some(caster) = casters[place] else { return Ok(code(Some(Refusal::Stale))) };
            let usage = Use::new(ability, caster).on(targets[place]);
            let usage = inputs.iter().fold(usage, |usage, (id, all)| usage.input(*id, all[place]));
            Ok(code(if queued {
                world.queue_use(&usage).err()
            } else {
                world.use_ability(&usage).err()
            }))
        })
    }

    fn tooltip(&self, table: &str, name: &str, parties: Ids<'_>) -> PyResult<Option<String>> {
        let (world, rules, parties) = (&self.0, self.0.rules(), self.handles(&parties)?);
        let (owner, target) = (parties[0], parties[1]);
        match table {
            "attributes" => rules.attribute(name).map(|id| world.tooltip(id, owner, target)),
            "effects" => rules.effect(name).map(|id| world.tooltip(id, owner, target)),
            "abilities" => rules.ability(name).map(|id| world.tooltip(id, owner, target)),
            _ => rules.template(name).map(|id| world.tooltip(id, owner, target)),
        }
        .map_err(invalid)
    }

    /// An area's members are those of its crowd that are alive, as in a scenario.
    fn set_areas(&mut self, crowds: BTreeMap<String, Ids<'_>>) -> PyResult<()> {
        let crowds = crowds.iter().map(|(name, ids)| {
            let members: Vec<_> = self.handles(ids)?.into_iter().flatten().collect();
            Ok((self.0.rules().area(name).map_err(invalid)?, members))
        });
        let crowds: Vec<(Area, _)> = crowds.collect::<PyResult<_>>()?;
        self.0.set_areas(move |context, area, members| {
            let crowd = crowds.iter().filter(|(known, _)| *known == area).flat_map(|(_, all)| all);
            members.extend(crowd.filter(|&&member| context.world().is_alive(member)));
        });
        Ok(())
    }

    fn record_events(&mut self, names: Vec<String>) -> PyResult<()> {
        let all = || EventKind::ALL.iter().copied();
        let kinds = names.iter().map(|name| {
            let unknown =
                || invalid(NameError::unknown("kind of event", name, all().map(EventKind::name)));
            all().find(|kind| kind.name() == name).ok_or_else(unknown)
        });
        self.0.record_events(kinds.collect::<PyResult<EventKinds>>()?);
        Ok(())
    }

    fn drain_events<'py>(&mut self, py: Python<'py>) -> PyResult<Columns<'py>> {
        let events: Vec<_> = self.0.drain_events().collect();
        events::columns(py, &self.0, &events)
    }
}
