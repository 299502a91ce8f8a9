//! Rules that read as one thing and do another.

use rustc_hash::FxHashSet;

use super::steps::{Damage, Owner, PlacedStep};
use super::{Linter, path_of};
use crate::diagnostics::KeyPath;
use crate::formula::{Binary, Expr, Formula, Query, Role, Subject, Unary, Variable};
use crate::ids::{AttributeId, EffectId};
use crate::number::Number;
use crate::rules::{
    AtLimit, Definitions, EffectDef, Lifetime, ModifierDef, Op, Operation, Rhythm, Side, StackBy,
    Targeting, ThresholdDef, Write,
};

impl<'a> Linter<'a> {
    pub(super) fn traps(&mut self) {
        let rules = self.rules;
        let costs = rules.abilities.iter().flat_map(|(_, ability)| &ability.cost);
        let paid: FxHashSet<_> = costs.map(|cost| cost.0).collect();
        for (id, effect) in rules.effects.iter() {
            let path = path_of("effects", rules.effects.name(id));
            self.stale_live_reads(&path, effect);
            for (index, modifier) in effect.modifiers.iter().enumerate() {
                let path = path.key("modifiers").index(index);
                self.phantom_points(&path, effect, modifier, paid.contains(&modifier.attribute));
                self.weaker_overwrites(&path, effect, modifier);
            }
        }
        self.self_harm();
        for placed in self.steps {
            self.refused_rescue(placed);
            self.stuck_threshold(placed);
        }
    }

    fn stale_live_reads(&mut self, path: &KeyPath, effect: &EffectDef) {
        let is_live = |formula: &Formula| {
            formula.contains(|expr| matches!(expr, Expr::Variable(Variable::Live(..))))
        };
        let mut timed = |key, clock, formula| {
            if is_live(formula) {
                let message =
                    format!("`{key}` is fixed at each application, so it does not follow `live`");
                let help = format!(
                    "declare a clock such as `clocks.hasted = {{ rate = \"1 + haste\" }}`, and set `{clock} = \"source.hasted\"`"
                );
                self.advise(path.key(key), message, help);
            }
        };
        if let Lifetime::Finite(duration) = &effect.lifetime {
            timed("duration", "clock", duration);
        }
        if let Rhythm::Period(period) = &effect.rhythm {
            timed("period", "period_clock", period);
        }
        for (index, modifier) in effect.modifiers.iter().enumerate() {
            if !modifier.live && is_live(&modifier.amount) {
                let path = path.key("modifiers").index(index).key(modifier.operation.key());
                let message =
                    "this amount is fixed at each application, so it does not follow `live`";
                self.advise(path, message, "add `live = true` to the modifier");
            }
        }
    }

    /// Damage and costs come off the base, so they cannot take what a modifier adds.
    fn phantom_points(
        &mut self,
        path: &KeyPath,
        effect: &EffectDef,
        modifier: &ModifierDef,
        is_paid: bool,
    ) {
        let (attributes, id) = (&self.rules.attributes, modifier.attribute);
        let neutral = Number::from(modifier.operation == Operation::Multiply);
        let raises = || Range::of(&modifier.amount, self.rules, Some(effect)).high > neutral;
        if !(attributes[id].lethal || is_paid) || !modifier.labels.is_empty() || !raises() {
            return;
        }
        let (path, name) = (path.key(modifier.operation.key()), attributes.name(id));
        if attributes[id].lethal {
            let message = format!("this could raise `{name}` by points that damage cannot take");
            self.advise(
                path,
                message,
                format!("use a `shield`, or modify the maximum of `{name}`"),
            );
        } else {
            let message = format!("this raises `{name}` by points that cannot pay a cost");
            let help = format!(
                "modify the maximum of `{name}`, or give points with `{{ add = \"{name}\", amount = … }}`"
            );
            self.advise(path, message, help);
        }
    }

    fn weaker_overwrites(&mut self, path: &KeyPath, effect: &EffectDef, modifier: &ModifierDef) {
        let stacking = &effect.stacking;
        let is_guarded = stacking.strength.is_some()
            || (stacking.at_limit == AtLimit::Deny && stacking.limit == 1);
        let varies = modifier.amount.contains(|expr| match expr {
            Expr::Variable(Variable::Value(_) | Variable::Live(..)) | Expr::Host(..) => true,
            Expr::Attribute(..) | Expr::Query(..) => !modifier.live,
            _ => expr.draws(),
        });
        if modifier.strongest_of.is_some()
            && stacking.by == StackBy::Target
            && varies
            && !is_guarded
        {
            self.advise(
                path.key("strongest_of"),
                "all applications share one instance, so a weaker one overwrites a stronger one",
                "set `stacking.by = \"source\"` or `\"none\"`, or refuse the weaker with `stacking.strength`",
            );
        }
    }

    /// An ability that takes no target has its caster as `target`.
    fn self_harm(&mut self) {
        let rules = self.rules;
        let hurts =
            |placed: &PlacedStep| matches!(placed.step.op, Op::Damage { .. } | Op::Hit { .. });
        let harmful: FxHashSet<EffectId> = (self.steps.iter())
            .filter(|placed| hurts(placed) && placed.recipient() == Some(Role::Owner))
            .filter(|placed| placed.spec.on.is_none() && placed.list.trigger.is_none())
            .filter_map(|placed| match placed.list.owner {
                Owner::Effect(id) => Some(id),
                _ => None,
            })
            .collect();
        let mut warned = FxHashSet::default();
        for placed in self.steps {
            let harms = hurts(placed)
                || matches!(placed.step.op, Op::Apply { effect, .. } if harmful.contains(&effect));
            if let Owner::Ability(id) = placed.list.owner
                && harms
                && placed.recipient() == Some(Role::Target)
                && rules.abilities[id].targeting == Targeting::None
                && warned.insert(id)
            {
                let name = rules.abilities.name(id);
                self.advise(
                    placed.verb_path(),
                    format!("`{name}` has no `targeting`, so this hurts its own caster"),
                    "give the ability `targeting = \"other\"`, or write `on = \"owner\"` if that is meant",
                );
            }
        }
    }

    fn refused_rescue(&mut self, placed: &'a PlacedStep<'a>) {
        if !matches!(placed.step.op, Op::Heal { prevents_death: false, .. }) {
            return;
        }
        let tests_dying = |condition: Option<&Formula>, is_recipient: &dyn Fn(Role) -> bool| {
            let test = DyingTest { rules: self.rules, is_recipient };
            condition.and_then(Formula::program).is_some_and(|it| test.is_met_by(&it.root, true))
        };
        let recipient = placed.recipient();
        let in_lists = placed.lineage(self.steps).any(|around| {
            tests_dying(around.step.when.as_ref(), &|role| around.resolve(role) == recipient)
        });
        let of_trigger =
            |role| Some(if role == Role::Target { Role::Owner } else { role }) == recipient;
        if in_lists || tests_dying(placed.list.trigger.and_then(|it| it.when.as_ref()), &of_trigger)
        {
            self.advise(
                placed.verb_path(),
                "this heal is for an entity that has taken a killing blow, so it is refused",
                "add `prevents_death = true`",
            );
        }
    }

    /// `on_enter` runs only at a crossing, so a step back that falls short never runs again.
    fn stuck_threshold(&mut self, placed: &PlacedStep) {
        if let Owner::Threshold(threshold) = placed.list.owner
            && placed.list.key == "on_enter"
            && !threshold.repeat
            && matches!(placed.recipient(), Some(Role::Owner | Role::Source))
            && may_fall_short(self.rules, threshold, &placed.step.op)
        {
            let name = self.rules.attributes.name(threshold.attribute);
            let message = format!(
                "this moves `{name}` back only once: if it is still past the threshold, `on_enter` does not run again"
            );
            self.advise(placed.verb_path(), message, "add `repeat = true` to the threshold");
        }
    }
}

/// Whether the op moves the threshold's attribute back, but perhaps not far enough.
fn may_fall_short(rules: &Definitions, threshold: &ThresholdDef, op: &Op) -> bool {
    let (id, is_above) = (threshold.attribute, threshold.side == Side::Above);
    let range = |amount| Range::of(amount, rules, None);
    let change = match op {
        Op::Write { attribute, .. } if *attribute != id => return false,
        Op::Write { how: Write::Add, amount, .. } => range(amount),
        Op::Write { how: Write::Scale, amount, .. } => {
            let Range { low, high } = range(amount);
            return if is_above {
                low < Number::ONE && high > Number::ZERO
            } else {
                high > Number::ONE
            };
        }
        Op::Write { how: Write::Set, amount, .. } => {
            return amount.contains(|expr| {
                matches!(*expr, Expr::Attribute(_, read) | Expr::Query(_, Query::Base(read)) if read == id)
            });
        }
        Op::Heal { amount, .. } if rules.lethal.first() == Some(&id) => range(amount),
        _ => match Damage::of(op, rules).iter().find(|part| part.attribute(rules) == Some(id)) {
            Some(part) => range(part.amount).negated(),
            None => return false,
        },
    };
    let def = &rules.attributes[id];
    let (back, bound) = if is_above { (change.negated(), &def.max) } else { (change, &def.min) };
    let furthest = bound.as_ref().and_then(Formula::as_constant).zip(threshold.level.as_constant());
    back.high > Number::ZERO
        && furthest.is_none_or(|(bound, level)| back.low < (bound - level).abs())
}

/// Recognises a condition that asks whether a heal's recipient is at the minimum of a lethal attribute.
struct DyingTest<'t> {
    rules: &'t Definitions,
    is_recipient: &'t dyn Fn(Role) -> bool,
}

impl DyingTest<'_> {
    /// `wanted` is the truth that the expression needs for the heal to run.
    fn is_met_by(&self, expr: &Expr, wanted: bool) -> bool {
        match expr {
            Expr::Unary(Unary::Not, inner) => self.is_met_by(inner, !wanted),
            Expr::And(pair) | Expr::Or(pair) => {
                pair.iter().any(|side| self.is_met_by(side, wanted))
            }
            Expr::Binary(operator, pair) => {
                let [left, right] = &**pair;
                let (left_is_low, right_is_low) = match (operator, wanted) {
                    (Binary::Less | Binary::LessOrEqual, true)
                    | (Binary::Greater | Binary::GreaterOrEqual, false) => (true, false),
                    (Binary::Greater | Binary::GreaterOrEqual, true)
                    | (Binary::Less | Binary::LessOrEqual, false) => (false, true),
                    (Binary::Equal, true) | (Binary::NotEqual, false) => (true, true),
                    _ => return false,
                };
                (left_is_low && self.is_at_min(left, right))
                    || (right_is_low && self.is_at_min(right, left))
            }
            Expr::Variable(Variable::Overkill) => wanted && (self.is_recipient)(Role::Owner),
            _ => !wanted && self.is_at_min(expr, &Expr::Constant(Number::ZERO)),
        }
    }

    /// Whether `low <= high` is such a test. Authors write `< 1` for it too.
    fn is_at_min(&self, low: &Expr, high: &Expr) -> bool {
        let id = match (low, high) {
            (&Expr::Attribute(Subject::Role(role), id), _)
            | (&Expr::Query(Subject::Role(role), Query::Base(id)), _)
                if (self.is_recipient)(role) =>
            {
                id
            }
            (Expr::Constant(Number::ZERO), Expr::Variable(Variable::Overkill)) => {
                return (self.is_recipient)(Role::Owner);
            }
            _ => return false,
        };
        let def = &self.rules.attributes[id];
        let Some(min) = def.min.as_ref().filter(|_| def.lethal) else { return false };
        match (high, min.as_constant()) {
            (&Expr::Constant(level), Some(min)) => level <= min + Number::ONE,
            (&Expr::Attribute(_, level), None) => {
                min.contains(|expr| matches!(*expr, Expr::Attribute(_, read) if read == level))
            }
            _ => false,
        }
    }
}

/// The values that a formula is likely to take. What the rules do not show to be negative is taken
/// not to be, since `-source.power` is plainly meant to lower.
#[derive(Clone, Copy)]
struct Range {
    low: Number,
    high: Number,
}

impl Range {
    const ANY: Self = Self { low: Number::MIN, high: Number::MAX };
    const NOT_NEGATIVE: Self = Self { low: Number::ZERO, high: Number::MAX };
    const TRUTH: Self = Self { low: Number::ZERO, high: Number::ONE };

    fn of(formula: &Formula, rules: &Definitions, effect: Option<&EffectDef>) -> Self {
        match formula.program() {
            Some(program) => Self::of_expr(&program.root, rules, effect),
            None => Self::spanning(formula.as_constant()),
        }
    }

    fn spanning(values: impl IntoIterator<Item = Number>) -> Self {
        let empty = Self { low: Number::MAX, high: Number::MIN };
        values
            .into_iter()
            .fold(empty, |it, value| Self { low: it.low.min(value), high: it.high.max(value) })
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    /// For a function that only rises or only falls in each argument.
    fn combined(self, other: Self, function: fn(Number, Number) -> Number) -> Self {
        let corners =
            [self.low, self.high].map(|x| [other.low, other.high].map(|y| function(x, y)));
        Self::spanning(corners.into_iter().flatten())
    }

    /// For a number that can be changed from the one given.
    fn signed_like(value: Number) -> Self {
        if value < Number::ZERO { Self::NOT_NEGATIVE.negated() } else { Self::NOT_NEGATIVE }
    }

    fn of_attribute(id: AttributeId, rules: &Definitions) -> Self {
        let def = &rules.attributes[id];
        let [min, max] = [&def.min, &def.max].map(|it| it.as_ref().and_then(Formula::as_constant));
        let Self { low, high } = Self::signed_like(def.default);
        Self { low: min.unwrap_or(low), high: max.unwrap_or(high) }
    }

    fn of_variable(variable: Variable, rules: &Definitions, effect: &EffectDef) -> Self {
        match variable {
            Variable::Stacks => Self { low: Number::ONE, high: effect.stacking.limit.into() },
            Variable::Var(slot) => Self::signed_like(effect.vars[usize::from(slot.0)].initial),
            Variable::Value(slot) | Variable::Live(_, slot) => {
                let slot = usize::from(slot.0);
                match slot.checked_sub(effect.inputs.len()) {
                    Some(index) => Self::of_attribute(effect.captures[index].attribute, rules),
                    None => Self::signed_like(effect.inputs[slot].1),
                }
            }
            _ => Self::NOT_NEGATIVE,
        }
    }

    fn of_expr(expr: &Expr, rules: &Definitions, effect: Option<&EffectDef>) -> Self {
        let part = |index: usize| Self::of_expr(&expr.children()[index], rules, effect);
        match *expr {
            Expr::Constant(value) => Self::spanning([value]),
            Expr::Attribute(_, id) | Expr::Query(_, Query::Base(id)) => {
                Self::of_attribute(id, rules)
            }
            Expr::Variable(variable) => effect
                .map_or(Self::NOT_NEGATIVE, |effect| Self::of_variable(variable, rules, effect)),
            Expr::Amount | Expr::Query(..) | Expr::Host(..) => Self::NOT_NEGATIVE,
            Expr::And(_) | Expr::Or(_) | Expr::Unary(Unary::Not | Unary::Chance, _) => Self::TRUTH,
            Expr::Unary(Unary::Negate, _) => part(0).negated(),
            Expr::Unary(Unary::Abs | Unary::Sqrt | Unary::Ln, _) => Self::NOT_NEGATIVE,
            Expr::Unary(Unary::Floor | Unary::Ceil | Unary::Round, _) => {
                let Self { low, high } = part(0);
                Self { low: low.floor(), high: high.ceil() }
            }
            Expr::Binary(operator, _) => Self::of_binary(operator, part(0), part(1)),
            Expr::If(_) => part(1).joined(part(2)),
            Expr::Clamp(_) => part(0).combined(part(2), Ord::min).combined(part(1), Ord::max),
            Expr::Curve(ref curve, _) => Self::spanning(curve.keys().iter().map(|key| key.1)),
        }
    }

    fn joined(self, other: Self) -> Self {
        Self::spanning([self.low, self.high, other.low, other.high])
    }

    fn of_binary(operator: Binary, left: Self, right: Self) -> Self {
        match operator {
            Binary::Add => left.combined(right, |x, y| x + y),
            Binary::Subtract => left.combined(right, |x, y| x - y),
            Binary::Multiply => left.combined(right, |x, y| x * y),
            Binary::Divide if right.low >= Number::ZERO => {
                left.combined(right, |x, y| x / y.max(Number::from_millionths(1)))
            }
            Binary::Divide if right.high < Number::ZERO => left.combined(right, |x, y| x / y),
            Binary::Min => left.combined(right, Ord::min),
            Binary::Max => left.combined(right, Ord::max),
            Binary::Random => left.joined(right),
            Binary::Mod => right.joined(Self::spanning([Number::ZERO])),
            Binary::Pow if left.low >= Number::ZERO => {
                let shrinks = left.high <= Number::ONE && right.low >= Number::ZERO;
                if shrinks { Self::TRUTH } else { Self::NOT_NEGATIVE }
            }
            Binary::Roll => Self::NOT_NEGATIVE,
            Binary::Divide | Binary::Pow => Self::ANY,
            Binary::Less
            | Binary::LessOrEqual
            | Binary::Equal
            | Binary::NotEqual
            | Binary::GreaterOrEqual
            | Binary::Greater => Self::TRUTH,
        }
    }
}
