//! The steps that are calls on entities, and the formulas in them.
//!
//! A formula is compiled at the moment that its step runs, when its names and queries have values.

use std::sync::Arc;

use massforge::spec::Value;
use massforge::{
    Action, Command, CommandError, Entity, EventKind, Formula, Input, Number, Refusal, RulesError,
    SourceId, Spawn, Use, World,
};

use super::host::Host;
use super::names::Crowd;
use super::notes::{Note, note};
use super::observer::Battle;
use super::state::Runner;
use crate::error::Error;
use crate::scenario::{
    ActStep, Answer, Names, Query, SpawnStep, Step, StepScope, SummonsStep, UseStep, area_name,
};

impl Runner<'_> {
    /// Executes every command, and answers with the first refusal.
    pub(super) fn execute(
        &mut self,
        commands: impl IntoIterator<Item = Command>,
    ) -> Result<Answer, Error> {
        let mut answer = Ok(());
        for command in commands {
            match self.world.execute(command) {
                Ok(_) => {}
                Err(CommandError::Refused(refusal)) => answer = answer.and(Err(refusal)),
                Err(error) => return Err(Error::new(error)),
            }
        }
        Ok(Answer(answer))
    }

    /// The members of a crowd, or the living ones for `area:NAME`.
    pub(super) fn crowd(&self, name: &str) -> Crowd {
        let Some(name) = area_name(name) else { return self.host.lock().roster.crowd(name) };
        let all = self.host.lock().roster.crowd(name);
        Arc::new(all.iter().copied().filter(|&entity| self.world.is_alive(entity)).collect())
    }

    pub(super) fn entity(&self, name: Option<&str>) -> Option<Entity> {
        self.host.lock().roster.first(name?)
    }

    pub(super) fn act(&mut self, step: &ActStep) -> Result<Answer, Error> {
        let on_summons = step.on_summons(|name| self.host.lock().roster.size(name).is_some());
        let spec = on_summons.as_ref().unwrap_or(&step.action);
        let action = self.compile(|world, scope| world.compile_action(spec, scope))?;
        let targets =
            step.on.as_deref().filter(|_| on_summons.is_none()).map(|name| self.crowd(name));
        let sources = match (&step.by, &spec.r#use) {
            (Some(casters), Some(_)) => self.crowd(casters).iter().copied().map(Some).collect(),
            (by, _) => vec![self.entity(by.as_deref())],
        };
        let mut answer = Ok(());
        for source in sources {
            // A host's action is owned by its target, and summons are the owner's.
            let owner = source.filter(|_| on_summons.is_some());
            let action = owner.into_iter().fold(action.clone().by(source), Action::on);
            let Answer(own) = match (&targets, step.queued) {
                (None, false) => self.execute([Command::Perform(action)]),
                (None, true) => self.execute([Command::Queue(action)]),
                (Some(all), false) => self.execute([Command::PerformBatch(action, all.to_vec())]),
                (Some(all), true) => {
                    self.execute(all.iter().map(|&on| Command::Queue(action.clone().on(on))))
                }
            }?;
            answer = answer.and(own);
        }
        Ok(Answer(answer))
    }

    pub(super) fn on_each(
        &mut self,
        crowd: &str,
        command: fn(Entity) -> Command,
    ) -> Result<Answer, Error> {
        self.execute(self.crowd(crowd).iter().copied().map(command))
    }

    pub(super) fn use_ability(&mut self, step: &UseStep) -> Result<Answer, Error> {
        let ability = self.world.rules().ability(&step.ability).map_err(Error::new)?;
        let mut inputs = Vec::new();
        for (name, value) in &step.inputs {
            let input: Input = self.world.intern(name).map_err(Error::new)?;
            inputs.push((input, self.formula(value)?));
        }
        let targets = match &step.on {
            Some(name) => self.crowd(name).iter().copied().map(Some).collect(),
            None => vec![None],
        };
        let casters = self.crowd(&step.by);
        let pairs = casters.iter().flat_map(|&caster| targets.iter().map(move |&on| (caster, on)));
        let command = if step.queued { Command::QueueUse } else { Command::UseAbility };
        self.execute(pairs.map(|(caster, on)| {
            let bare = Use::new(ability, caster).on(on);
            command(inputs.iter().cloned().fold(bare, |it, (input, value)| it.input(input, value)))
        }))
    }

    pub(super) fn spawn(&mut self, at: &Step, step: &SpawnStep) -> Result<Answer, Error> {
        let rules = self.world.rules();
        let mut spawn = Spawn::new(rules.template(&step.template).map_err(Error::new)?);
        for (name, base) in &step.attributes {
            spawn = spawn.with(rules.attribute(name).map_err(Error::new)?, *base);
        }
        if let Some(id) = &step.source_id {
            spawn = spawn.source_id(SourceId::named(id));
        }
        let (name, population) = (
            step.name.as_ref().unwrap_or(&step.template),
            self.world.entity_count() + step.count(),
        );
        self.host.lock().expect(name, step.count(), population)?;
        let (count, binds) = (step.count(), step.name.is_some());
        note(&mut self.world, || Note::Spawn { name: name.clone(), count, binds });
        let members = self.world.spawn_batch(spawn, step.count()).map_err(|refusal| {
            let error = self.scenario.error(at, refusal.description());
            match refusal {
                Refusal::EntityLimit => {
                    error.with_help(format!("the limit is {}", self.world.entity_limit()))
                }
                _ => error,
            }
        })?;
        if let Some(name) = &step.name {
            self.host.lock().bind(&self.world, name, members);
        }
        Ok(Answer(Ok(())))
    }

    pub(super) fn name_summons(&mut self, step: &SummonsStep) {
        let (world, summoners) = (&self.world, self.crowd(&step.summons_of));
        let summons = summoners.iter().flat_map(|&summoner| world.as_view().summons(summoner));
        let living = summons.filter(|&summon| world.is_alive(summon)).collect();
        self.host.lock().bind(world, &step.name, living);
    }

    pub(super) fn vanish(&mut self, name: &str) -> Result<(), Error> {
        if self.scenario.host_owns_entities {
            let crowd = self.crowd(name);
            self.any_vanished = true;
            self.host.lock().vanished.extend(crowd.iter());
        } else {
            self.on_each(name, Command::Despawn)?;
        }
        Ok(())
    }
}

fn number(count: impl TryInto<i64>) -> Number {
    Number::from_int(count.try_into().unwrap_or(i64::MAX))
}

impl Runner<'_> {
    pub(super) fn compile<T>(
        &mut self,
        compile: impl Fn(&mut World, &mut StepScope) -> Result<T, RulesError>,
    ) -> Result<T, Error> {
        let host = self.host.lock();
        let mut scope = StepScope::new(&host.roster, self.world.rules());
        let compiled = compile(&mut self.world, &mut scope)?;
        if scope.asked.is_empty() {
            return Ok(compiled);
        }
        scope.answers = scope.asked.drain(..).map(|query| self.answer(&host, &query)).collect();
        Ok(compile(&mut self.world, &mut scope)?)
    }

    pub(super) fn formula(&mut self, value: &Value) -> Result<Formula, Error> {
        if let Value::Number(number) = value {
            return Ok((*number).into());
        }
        let text = value.to_string();
        self.compile(|world, scope| world.compile_formula(&text, scope))
    }

    fn event_count(&self, kind: EventKind) -> i128 {
        self.earlier_events.get(&kind).unwrap_or(&0) + i128::from(self.world.event_count(kind))
    }

    fn answer(&self, host: &Host, query: &Query) -> Number {
        let world = &self.world;
        let members = |name: &str| host.roster.members(name).iter().copied();
        match query {
            Query::Won(team) => {
                let winner = self.last_fight.as_ref().and_then(Battle::winner);
                winner.is_some_and(|winner| winner.team == *team).into()
            }
            Query::FightTime => {
                self.last_fight.as_ref().map_or(Number::ZERO, |it| it.length.as_secs_number())
            }
            Query::Bar(query) => query.answer(world, |name| members(name).next()),
            Query::Time => world.time().as_secs_number(),
            Query::Living(name) => number(members(name).filter(|&it| world.is_alive(it)).count()),
            Query::Sum(name, attribute) => {
                world.attribute_batch(host.roster.members(name), *attribute).flatten().sum()
            }
            Query::Events(kind, None) => number(self.event_count(*kind)),
            Query::Events(kind, Some(name)) => number(
                members(name).filter_map(|it| host.event_counts.get(&(it, *kind))).sum::<u64>(),
            ),
            Query::Stat(read) => number(read(&world.statistics())),
        }
    }
}
