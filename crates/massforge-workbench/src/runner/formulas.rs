//! Compiles a step's formulas at the moment it runs, when their names and queries have values.

use massforge::spec::Value;
use massforge::{EventKind, Formula, Number, RulesError, World};

use super::host::Host;
use super::{Battle, Runner};
use crate::error::Error;
use crate::scenario::{Query, Questions};

fn number(count: impl TryInto<i64>) -> Number {
    Number::from_int(count.try_into().unwrap_or(i64::MAX))
}

impl Runner<'_> {
    pub(super) fn compile<T>(
        &mut self,
        compile: impl Fn(&mut World, &mut Questions) -> Result<T, RulesError>,
    ) -> Result<T, Error> {
        let host = self.host.lock();
        let mut scope = Questions::new(&host.roster, self.world.rules());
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
