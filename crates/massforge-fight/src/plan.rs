//! A rotation as it is written, and as it is compiled.

use massforge::spec::{Map, Value};
use massforge::{
    AbilityId, Aspects, Diagnostic, Entity, Formula, Input, KeyPath, Number, Rules, RulesError,
    Targeting, TemplateId, Term, Time, Use, World,
};
use serde::Deserialize;

/// One line of a rotation. A fighter uses the first line that it can.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RotationLine {
    /// The ability.
    #[serde(rename = "use")]
    pub(crate) ability: String,
    /// Whom to use it on, of those for whom `when` holds and it can be used.
    on: Option<On>,
    /// Chooses the one for whom this formula is highest, such as `target.power`.
    highest: Option<Value>,
    /// Chooses the one for whom this formula is lowest.
    lowest: Option<Value>,
    /// A condition, in which `owner` is the fighter and `target` a candidate.
    when: Option<Value>,
    /// The probability, from 0 to 1, that the line takes an opportunity.
    chance: Option<Number>,
    /// The numbers passed to the ability.
    #[serde(default)]
    pub(crate) inputs: Map<Value>,
}

/// A choice of target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum On {
    /// The fighter itself.
    #[serde(rename = "self")]
    Itself,
    /// A random enemy, who stays the choice until it dies. With `highest` or `lowest`, any enemy.
    Enemy,
    /// The first enemy, as its team is listed.
    FirstEnemy,
    /// A random enemy each time.
    RandomEnemy,
    /// The enemy with the lowest share of its health.
    WeakestEnemy,
    /// Any ally, to choose among by `highest` or `lowest`.
    Ally,
    /// The first ally, as the team is listed.
    FirstAlly,
    /// A random ally each time.
    RandomAlly,
    /// The ally with the lowest share of its health.
    WeakestAlly,
    /// A random ally's corpse. With `highest` or `lowest`, any.
    DeadAlly,
}

/// What a template does in a fight, as it is written.
#[derive(Clone, Debug)]
pub(crate) struct Rotation {
    pub(crate) template: String,
    pub(crate) reaction: Time,
    /// Each with its place in the list.
    pub(crate) lines: Vec<(usize, RotationLine)>,
}

/// Whom a line looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Allies,
    DeadAllies,
    Enemies,
}

/// The order in which a line tries its candidates.
#[derive(Clone, Debug)]
pub(crate) enum Order {
    Random,
    Listed,
    Weakest,
    /// By a formula of the candidate alone.
    Ranked(Ranking),
    /// By a formula that reads the fighter too, so that each has to sort for itself.
    Scored(Ranking),
}

#[derive(Clone, Debug)]
pub(crate) struct Ranking {
    pub(crate) term: Term,
    pub(crate) highest_first: bool,
}

/// A line's choice of target.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub(crate) side: Side,
    pub(crate) order: Order,
    /// The terms that read the candidate alone.
    pub(crate) filter: Vec<Term>,
    /// Those that read the fighter too.
    pub(crate) paired: Vec<Term>,
    /// All that those read of the fighter, unless it cannot be told apart or moves with time.
    pub(crate) parameters: Option<Vec<Term>>,
    /// The changes of a candidate that can alter the answer.
    pub(crate) aspects: Aspects,
}

/// A place in [`Plans::queries`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QueryId(pub(crate) usize);

/// How a line finds its target.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Aim {
    Nobody,
    Itself,
    /// The fighter's present enemy if that will do, else one of the query's.
    Kept(QueryId),
    Fresh(QueryId),
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) ability: AbilityId,
    pub(crate) aim: Aim,
    /// The terms that read the fighter alone and are asked before an attempt. The query has those
    /// that read the target.
    pub(crate) own: Vec<Term>,
    /// Those of the ability, which an attempt asks anyway. They tell what to wait for if it is refused.
    pub(crate) required: Vec<Term>,
    /// Whether its `usable_when` or a cost rolls dice.
    pub(crate) gambles: bool,
    /// Whether the fighter counts among its allies.
    pub(crate) includes_self: bool,
    pub(crate) while_busy: bool,
    pub(crate) chance: Option<Number>,
    inputs: Vec<(Input, Formula)>,
}

impl Line {
    pub(crate) fn usage(&self, caster: Entity, target: Option<Entity>) -> Use {
        let bare = Use::new(self.ability, caster).on(target);
        self.inputs.iter().fold(bare, |usage, (input, value)| usage.input(*input, value.clone()))
    }
}

/// A compiled [`Rotation`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) reaction: Time,
    pub(crate) lines: Vec<Line>,
}

/// Every rotation, compiled for some rules.
#[derive(Clone, Debug)]
pub(crate) struct Plans {
    pub(crate) rules: Rules,
    /// By the template's index, up to the last that has a rotation.
    by_template: Vec<Plan>,
    pub(crate) queries: Vec<Query>,
    /// The changes that matter to any of them.
    pub(crate) aspects: Aspects,
}

impl Plans {
    /// The mistakes have their paths, but no locations yet.
    pub(crate) fn compile(world: &mut World, rotations: &[Rotation]) -> (Self, Vec<Diagnostic>) {
        let rules = world.rules().clone();
        let mut compiler = Compiler { world, queries: Vec::new(), mistakes: Vec::new() };
        let mut by_template = Vec::new();
        for Rotation { template, reaction, lines } in rotations {
            let path = KeyPath::root().key("templates").key(template);
            let found = rules.template(template).map_err(|error| {
                compiler.mistakes.push(Diagnostic::from_name_error(path.clone(), &error));
            });
            let Ok(template) = found else { continue };
            let path = path.key("rotation");
            let lines =
                lines.iter().filter_map(|(place, line)| compiler.line(&path.index(*place), line));
            by_template.resize(by_template.len().max(template.index() + 1), Plan::default());
            by_template[template.index()] = Plan { reaction: *reaction, lines: lines.collect() };
        }
        let Compiler { queries, mistakes, .. } = compiler;
        let aspects = queries.iter().map(|query| query.aspects).collect();
        (Self { rules, by_template, queries, aspects }, mistakes)
    }

    pub(crate) fn of(&self, template: TemplateId) -> Option<&Plan> {
        self.by_template.get(template.index())
    }
}

struct Compiler<'a> {
    world: &'a mut World,
    queries: Vec<Query>,
    mistakes: Vec<Diagnostic>,
}

impl Compiler<'_> {
    /// It goes on after a mistake, to find the others.
    fn line(&mut self, at: &KeyPath, line: &RotationLine) -> Option<Line> {
        let when = line.when.as_ref().and_then(|when| self.steady(&at.key("when"), when));
        let ranking = self.ranking(at, line);
        if line.chance.is_some_and(|chance| !(Number::ZERO..=Number::ONE).contains(&chance)) {
            self.mistakes.push(Diagnostic::error(at.key("chance"), "`chance` must be 0 to 1"));
        }
        let inputs = line.inputs.iter().filter_map(|(name, value)| {
            let value = self.formula(&at.key("inputs").key(name), value)?;
            Some((self.world.find_name(name)?, value))
        });
        let inputs: Vec<_> = inputs.collect();
        let choice = choice(self.world.rules(), at, line);
        let (ability, on) =
            choice.map_err(|error| self.mistakes.extend(error.into_diagnostics())).ok()?;

        let mut terms = when.map_or(Ok(Vec::new()), |when| self.world.terms(&when)).ok()?;
        // The ability's own rolls are left to the attempt.
        let required = self.world.use_terms(ability, &inputs).ok()?;
        let gambles = required.iter().any(|term| term.reads().dice);
        let group = on.and_then(|on| candidates(on, ranking));
        let is_own = |term: &Term| group.is_none() || !term.reads().target;
        let (mut required, of_target): (Vec<_>, Vec<_>) =
            required.into_iter().filter(|term| !term.reads().dice).partition(is_own);
        terms.extend(of_target);
        if gambles {
            // A roll must not be spent on a use that could not be paid for.
            terms.append(&mut required);
        }
        let (own, others): (Vec<_>, Vec<_>) = terms.into_iter().partition(is_own);
        let aim = match group {
            None if on.is_none() => Aim::Nobody,
            None => Aim::Itself,
            Some((side, Order::Random)) if on == Some(On::Enemy) => {
                Aim::Kept(self.query(side, Order::Random, others))
            }
            Some((side, order)) => Aim::Fresh(self.query(side, order, others)),
        };
        let rules = self.world.rules();
        Some(Line {
            ability,
            aim,
            own,
            required,
            gambles,
            includes_self: rules.targeting(ability) != Targeting::Other,
            while_busy: rules.is_usable_while_busy(ability),
            chance: line.chance,
            inputs,
        })
    }

    /// Lines with no terms and no ranking share their query.
    fn query(&mut self, side: Side, order: Order, terms: Vec<Term>) -> QueryId {
        let is_same = |other: &Query| {
            let same_order = matches!(
                (&order, &other.order),
                (Order::Random, Order::Random)
                    | (Order::Listed, Order::Listed)
                    | (Order::Weakest, Order::Weakest)
            );
            same_order && other.side == side && other.filter.is_empty() && other.paired.is_empty()
        };
        if terms.is_empty()
            && let Some(place) = self.queries.iter().position(is_same)
        {
            return QueryId(place);
        }
        let ordered_by = match &order {
            Order::Weakest => Aspects::ATTRIBUTES | Aspects::HASTE,
            Order::Ranked(ranking) => ranking.term.reads().aspects,
            Order::Random | Order::Listed | Order::Scored(_) => Aspects::empty(),
        };
        let filtered_by: Aspects = terms.iter().map(|term| term.reads().aspects).collect();
        let aspects = Aspects::LIFE | ordered_by | filtered_by;
        let (paired, filter): (Vec<_>, _) = terms.into_iter().partition(|term| term.reads().actor);
        let parts: Option<Vec<_>> =
            paired.iter().map(|term| self.world.actor_parts(term)).collect();
        let parameters = parts.map(|parts| parts.concat());
        let parameters = parameters.filter(|parts| parts.iter().all(|part| !part.reads().time));
        self.queries.push(Query { side, order, filter, paired, parameters, aspects });
        QueryId(self.queries.len() - 1)
    }

    fn ranking(&mut self, at: &KeyPath, line: &RotationLine) -> Option<Ranking> {
        let (key, value) = match (&line.highest, &line.lowest) {
            (None, None) => return None,
            (Some(value), None) => ("highest", value),
            (None, Some(value)) => ("lowest", value),
            (Some(_), Some(_)) => {
                let message = "a line takes `highest` or `lowest`, and not both";
                self.mistakes.push(Diagnostic::error(at.key("lowest"), message).at_key());
                return None;
            }
        };
        let formula = self.steady(&at.key(key), value)?;
        let term = self.world.term(&formula).ok()?;
        if !term.reads().target {
            let mistake = Diagnostic::error(at.key(key), "this is the same for every candidate");
            self.mistakes.push(mistake.with_help("read the candidate, as in `target.power`"));
        }
        Some(Ranking { term, highest_first: key == "highest" })
    }

    /// A formula with no dice. A query leaves the generator as it was, so it would foresee the next
    /// roll of the rules.
    fn steady(&mut self, at: &KeyPath, value: &Value) -> Option<Formula> {
        let formula = self.formula(at, value)?;
        if self.world.term(&formula).is_ok_and(|term| term.reads().dice) {
            let mistake = Diagnostic::error(at.clone(), "this formula cannot roll dice");
            self.mistakes.push(mistake.with_help(
                "give the line a `chance`, such as `chance = 0.25`, or `on = \"random_enemy\"`",
            ));
        }
        Some(formula)
    }

    fn formula(&mut self, at: &KeyPath, value: &Value) -> Option<Formula> {
        let moved = |found: &Diagnostic| {
            let mut mistake =
                Diagnostic::error(at.clone(), found.message()).with_code(found.code());
            if let Some(help) = found.help() {
                mistake = mistake.with_help(help);
            }
            found.text_range().into_iter().fold(mistake, Diagnostic::at_text)
        };
        let compiled = self.world.compile_formula(&value.to_string(), &mut ());
        compiled.map_err(|error| self.mistakes.extend(error.diagnostics().iter().map(moved))).ok()
    }
}

/// Whom a choice looks at and in which order, unless it is the fighter itself.
fn candidates(on: On, ranking: Option<Ranking>) -> Option<(Side, Order)> {
    let (side, order) = match on {
        On::Itself => return None,
        On::Enemy | On::RandomEnemy => (Side::Enemies, Order::Random),
        On::FirstEnemy => (Side::Enemies, Order::Listed),
        On::WeakestEnemy => (Side::Enemies, Order::Weakest),
        On::Ally | On::RandomAlly => (Side::Allies, Order::Random),
        On::FirstAlly => (Side::Allies, Order::Listed),
        On::WeakestAlly => (Side::Allies, Order::Weakest),
        On::DeadAlly => (Side::DeadAllies, Order::Random),
    };
    Some(match ranking {
        Some(ranking) if ranking.term.reads().actor => (side, Order::Scored(ranking)),
        Some(ranking) => (side, Order::Ranked(ranking)),
        None => (side, order),
    })
}

/// The line's ability and its choice of target, if they suit each other.
fn choice(
    rules: &Rules,
    at: &KeyPath,
    line: &RotationLine,
) -> Result<(AbilityId, Option<On>), RulesError> {
    let name = &line.ability;
    let ability =
        rules.ability(name).map_err(|error| Diagnostic::from_name_error(at.key("use"), &error))?;
    let on = match (rules.targeting(ability), line.on) {
        (Targeting::None | Targeting::Caster, None | Some(On::Itself)) => Ok(None),
        (Targeting::None | Targeting::Caster, _) => {
            Err("cannot be aimed at another entity; set its `targeting` to `other` or `any`")
        }
        (Targeting::Dead, None | Some(On::DeadAlly)) => Ok(Some(On::DeadAlly)),
        (Targeting::Dead, _) => Err("takes a corpse, so `on` can only be `dead_ally`"),
        (_, Some(On::DeadAlly)) => Err("cannot be used on a corpse; set its `targeting` to `dead`"),
        (Targeting::Other, Some(On::Itself)) => {
            Err("cannot be used on its caster; set its `targeting` to `any`")
        }
        (Targeting::Other, None) => Ok(Some(On::Enemy)),
        (_, None) => Err("can be used on anyone, so the line needs an `on`"),
        (_, on) => Ok(on),
    };
    let key = at.key(if line.on.is_some() { "on" } else { "use" });
    let on = on.map_err(|problem| Diagnostic::error(key.clone(), format!("`{name}` {problem}")))?;
    let problem = match (on, line.highest.is_some() || line.lowest.is_some()) {
        (Some(On::Ally), false) => {
            "say which ally: add `highest` or `lowest`, or write `random_ally`, `first_ally` or `weakest_ally`"
        }
        (Some(On::Enemy | On::Ally | On::DeadAlly), true) | (_, false) => return Ok((ability, on)),
        (_, true) => "`highest` and `lowest` choose among `enemy`, `ally` or `dead_ally`",
    };
    Err(Diagnostic::error(key, problem).into())
}
