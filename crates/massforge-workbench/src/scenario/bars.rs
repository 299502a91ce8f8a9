//! What a scenario's formulas can ask of an action bar and a buff bar.

use massforge::{
    AbilityId, AbilityStatus, AttributeId, Blocker, EffectId, Entity, NameError, Number, Rules,
    Targeting, Use, World,
};

/// A number from one entity's bars.
#[derive(Debug)]
pub struct BarQuery {
    entity: String,
    target: Option<String>,
    part: Part,
}

#[derive(Debug)]
enum Part {
    Button(AbilityId, Reading),
    NextDrop(EffectId),
}

#[derive(Debug)]
enum Reading {
    Wait,
    Cost(AttributeId),
    Blockers,
    /// A blocker's kind or name.
    Blocks(String),
}

impl Reading {
    fn blocks(reason: &str, rules: &Rules) -> Result<Self, NameError> {
        let names = (Blocker::KINDS.iter().copied())
            .chain(rules.abilities().map(|id| rules.name(id)))
            .chain(rules.cooldown_groups().map(|id| rules.name(id)))
            .chain(rules.attributes().map(|id| rules.name(id)));
        if rules.tag(reason).is_ok() || names.clone().any(|name| name == reason) {
            Ok(Self::Blocks(reason.to_owned()))
        } else {
            Err(NameError::unknown("blocker", reason, names))
        }
    }

    fn of(&self, status: &AbilityStatus, world: &World) -> Number {
        match self {
            Self::Wait => status.wait.remaining.as_secs_number(),
            Self::Cost(attribute) => {
                let cost = status.costs().iter().find(|cost| cost.attribute == *attribute);
                cost.map_or(Number::ZERO, |cost| cost.amount)
            }
            Self::Blockers => Number::from_int(status.blockers().len() as i64),
            Self::Blocks(reason) => {
                let is_it = |it: &Blocker| it.kind() == reason || it.name(world) == Some(reason);
                status.blockers().iter().any(is_it).into()
            }
        }
    }
}

impl BarQuery {
    /// `None` if the function is none of these, or has other arguments.
    pub(super) fn read(
        function: &str,
        arguments: &[&str],
        bound: impl Fn(&str) -> Result<String, NameError>,
        rules: &Rules,
    ) -> Option<Result<Self, NameError>> {
        let button = |ability, reading: Result<Reading, NameError>| {
            Ok(Part::Button(rules.ability(ability)?, reading?))
        };
        let (entity, part, target): (_, _, &[&str]) = match (function, arguments) {
            ("wait", [entity, ability]) => (entity, button(ability, Ok(Reading::Wait)), &[]),
            ("cost", [entity, ability, attribute, target @ ..]) => {
                (entity, button(ability, rules.attribute(attribute).map(Reading::Cost)), target)
            }
            ("blockers", [entity, ability, target @ ..]) => {
                (entity, button(ability, Ok(Reading::Blockers)), target)
            }
            ("blocks", [reason, entity, ability, target @ ..]) => {
                (entity, button(ability, Reading::blocks(reason, rules)), target)
            }
            ("next_drop", [entity, effect]) => {
                (entity, rules.effect(effect).map(Part::NextDrop), &[])
            }
            _ => return None,
        };
        (target.len() < 2).then(|| {
            let (entity, target) =
                (bound(entity)?, target.first().copied().map(&bound).transpose()?);
            Ok(Self { entity, target, part: part? })
        })
    }

    pub(super) fn parties(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.entity.as_str()).chain(self.target.as_deref())
    }

    /// It is 0 for an entity that is gone, as every query is.
    pub fn answer(&self, world: &World, named: impl Fn(&str) -> Option<Entity>) -> Number {
        let Some(entity) = named(&self.entity) else { return Number::ZERO };
        match &self.part {
            Part::Button(ability, reading) => {
                let targeting = world.rules().targeting(*ability);
                let aims = !matches!(targeting, Targeting::None | Targeting::Caster);
                let target = self.target.as_deref().filter(|_| aims).and_then(named);
                let status = world.ability_status(&Use::new(*ability, entity).on(target));
                status.map_or(Number::ZERO, |status| reading.of(&status, world))
            }
            Part::NextDrop(effect) => {
                let instances = || world.effects(entity).filter(|it| it.effect == *effect);
                match instances().filter_map(|it| Some(it.next_drop?.remaining)).min() {
                    Some(soonest) => soonest.as_secs_number(),
                    None if instances().next().is_some() => -Number::ONE,
                    None => Number::ZERO,
                }
            }
        }
    }
}
