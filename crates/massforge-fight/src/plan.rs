//! Rotations compiled for one world.

use std::collections::BTreeSet;

use massforge::spec::Value;
use massforge::{
    AbilityId, Diagnostic, Formula, Input, KeyPath, Number, RulesError, Targeting, TemplateId,
    World,
};

use crate::line::Aim;
use crate::{RotationLine, Rotations};

/// A compiled [`RotationLine`].
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub(crate) ability: AbilityId,
    /// `None` if the ability takes no target.
    pub(crate) aim: Option<Aim>,
    /// Whether the fighter counts among its allies.
    pub(crate) includes_self: bool,
    pub(crate) when: Option<Formula>,
    pub(crate) chance: Option<Number>,
    pub(crate) inputs: Vec<(Input, Formula)>,
    /// Whether it may be ready sooner than its cooldown says.
    pub(crate) hastened: bool,
}

/// The moves of each template, by its index.
#[derive(Clone, Debug)]
pub(crate) struct Plans(Vec<Vec<Move>>);

impl Plans {
    pub(crate) fn compile(world: &mut World, rotations: &Rotations) -> Result<Self, RulesError> {
        let mut plans = vec![Vec::new(); world.rules().templates().len()];
        for (template, lines) in &rotations.lines {
            let template = (world.rules().template(template))
                .map_err(|error| Diagnostic::from_name_error(KeyPath::root(), &error))?;
            let moves = lines.iter().map(|line| compile(world, line, &rotations.hastened));
            plans[template.index()] = moves.collect::<Result<_, _>>()?;
        }
        Ok(Self(plans))
    }

    pub(crate) fn of(&self, template: TemplateId) -> &[Move] {
        &self.0[template.index()]
    }

    pub(crate) fn ever_aim_at(&self, aims: [Aim; 2]) -> bool {
        self.0.iter().flatten().filter_map(|it| it.aim).any(|aim| aims.contains(&aim))
    }
}

/// The paths of the mistakes start at the line.
pub(crate) fn compile(
    world: &mut World,
    line: &RotationLine,
    hastened: &BTreeSet<String>,
) -> Result<Move, RulesError> {
    let (root, mut mistakes) = (KeyPath::root(), Vec::new());
    let when = line.when.as_ref();
    let when = when.and_then(|when| formula(world, &root.key("when"), when, &mut mistakes));
    if line.when.as_ref().is_some_and(rolls_dice) {
        let mistake =
            Diagnostic::error(root.key("when"), "a rotation's condition cannot roll dice");
        mistakes.push(mistake.with_help("give the line a `chance`, such as `chance = 0.25`"));
    }
    if line.chance.is_some_and(|chance| !(Number::ZERO..=Number::ONE).contains(&chance)) {
        mistakes.push(Diagnostic::error(root.key("chance"), "`chance` must be 0 to 1"));
    }
    let inputs = line.inputs.iter().filter_map(|(name, value)| {
        let value = formula(world, &root.key("inputs").key(name), value, &mut mistakes)?;
        Some((world.find_name(name)?, value))
    });
    let inputs = inputs.collect();
    match choice(world, line) {
        Ok((ability, aim)) if mistakes.is_empty() => Ok(Move {
            ability,
            aim,
            includes_self: world.rules().targeting(ability) != Targeting::Other,
            when,
            chance: line.chance,
            inputs,
            hastened: hastened.contains(&line.ability),
        }),
        choice => {
            mistakes.extend(choice.err().into_iter().flat_map(RulesError::into_diagnostics));
            Err(mistakes.into())
        }
    }
}

fn formula(
    world: &mut World,
    path: &KeyPath,
    value: &Value,
    mistakes: &mut Vec<Diagnostic>,
) -> Option<Formula> {
    let moved = |found: &Diagnostic| {
        let mut mistake = Diagnostic::error(path.clone(), found.message());
        if let Some(help) = found.help() {
            mistake = mistake.with_help(help);
        }
        found.text_range().into_iter().fold(mistake, Diagnostic::at_text)
    };
    let compiled = world.compile_formula(&value.to_string(), &mut ());
    compiled.map_err(|error| mistakes.extend(error.diagnostics().iter().map(moved))).ok()
}

/// A query leaves the generator as it was, so it would foresee the next roll of the rules.
fn rolls_dice(condition: &Value) -> bool {
    let text = condition.to_string();
    let mut called = text.match_indices('(').filter_map(|(open, _)| {
        text[..open].trim_end().rsplit(|c: char| !(c.is_alphanumeric() || c == '_')).next()
    });
    called.any(|name| name == "chance" || name == "random")
}

/// The line's ability and aim, if they suit each other.
fn choice(world: &World, line: &RotationLine) -> Result<(AbilityId, Option<Aim>), RulesError> {
    let (root, name) = (KeyPath::root(), &line.ability);
    let ability = (world.rules().ability(name))
        .map_err(|error| Diagnostic::from_name_error(root.key("use"), &error))?;
    let aim = match (world.rules().targeting(ability), line.on) {
        (Targeting::None | Targeting::Caster, None | Some(Aim::Itself)) => Ok(None),
        (Targeting::None | Targeting::Caster, _) => {
            Err("cannot be aimed at another entity; set its `targeting` to `other` or `any`")
        }
        (Targeting::Dead, None | Some(Aim::DeadAlly)) => Ok(Some(Aim::DeadAlly)),
        (Targeting::Dead, _) => Err("takes a corpse, so `on` can only be `dead_ally`"),
        (_, Some(Aim::DeadAlly)) => {
            Err("cannot be used on a corpse; set its `targeting` to `dead`")
        }
        (Targeting::Other, Some(Aim::Itself)) => {
            Err("cannot be used on its caster; set its `targeting` to `any`")
        }
        (Targeting::Other, None) => Ok(Some(Aim::Enemy)),
        (_, None) => Err("can be used on anyone, so the line needs an `on`"),
        (_, aim) => Ok(aim),
    };
    let key = if line.on.is_some() { "on" } else { "use" };
    let aim =
        aim.map_err(|problem| Diagnostic::error(root.key(key), format!("`{name}` {problem}")))?;
    Ok((ability, aim))
}
