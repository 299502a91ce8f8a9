//! Templates whose entities do not start as they are written.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linter;
use crate::diagnostics::{At, Diagnostic};
use crate::formula::{Environment, Evaluation, Expr, Formula, Query, Subject, Variable};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::random::Random;
use crate::rules::{Definitions, Op, TemplateDef};

/// How many attributes, actions and bytes of formulas may be visited. Rules too large for it have
/// only their first templates checked.
const VISIT_BUDGET: usize = 5_000_000;

/// What the rules alone say about a new entity.
struct Newborn {
    /// By attribute, where it is known.
    currents: Vec<Option<Number>>,
    /// The formula being evaluated has read something that is not known.
    guessed: Cell<bool>,
}

impl Newborn {
    fn guess(&self) -> Number {
        self.guessed.set(true);
        Number::ZERO
    }

    fn value(&self, formula: &Formula) -> Option<Number> {
        let value = Evaluation::new(Random::seeded(0)).of(formula, self);
        (!self.guessed.take()).then_some(value)
    }

    fn bound(&self, formula: &Option<Formula>, unbounded: Number) -> Option<Number> {
        formula.as_ref().map_or(Some(unbounded), |formula| self.value(formula))
    }
}

impl Environment for Newborn {
    fn attribute(&self, _: Subject, attribute: AttributeId) -> Number {
        self.currents[attribute.index()].unwrap_or_else(|| self.guess())
    }

    fn amount(&self) -> Number {
        self.guess()
    }

    fn variable(&self, _: Variable) -> Number {
        self.guess()
    }

    fn query(&self, _: Subject, _: Query) -> Number {
        self.guess()
    }

    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        Some(self.guess())
    }
}

/// The attributes that a template's effects may change as they are applied. `None` if it could be any.
fn changed_by_effects(
    rules: &Definitions,
    template: &TemplateDef,
    visits: &mut usize,
) -> Option<FxHashSet<AttributeId>> {
    let (mut changed, mut seen) = (FxHashSet::default(), FxHashSet::default());
    let mut waiting = template.effects.clone();
    while let Some(id) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        let effect = &rules.effects[id];
        changed.extend(effect.modifiers.iter().map(|modifier| modifier.attribute));
        *visits += 1 + effect.modifiers.len() + effect.triggers.len();
        let lists =
            [&effect.on_apply, &effect.on_reapply, &effect.on_max_stacks, &effect.on_remove]
                .into_iter()
                .chain(effect.pulse_on_apply.then_some(&effect.on_pulse))
                .chain(effect.triggers.iter().map(|trigger| &trigger.actions));
        for step in lists.flat_map(|list| &list.steps) {
            *visits += 1;
            match step.op {
                Op::Write { attribute, .. } => _ = changed.insert(attribute),
                Op::Heal { .. } | Op::Revive { .. } => changed.extend(rules.lethal.first()),
                Op::Apply { effect, .. } => waiting.push(effect),
                Op::Call { .. } => return None,
                _ => {}
            }
        }
    }
    Some(changed)
}

impl Linter<'_> {
    pub(super) fn spawns(&mut self, set_at_spawn: &[String]) {
        let (rules, table) = (self.rules, At::Root.key("templates"));
        let of_host: FxHashSet<_> =
            set_at_spawn.iter().filter_map(|name| rules.attributes.lookup(name)).collect();
        let formulas =
            rules.attributes.iter().flat_map(|(_, def)| [&def.min, &def.max, &def.derived]);
        let cost: usize =
            formulas.flatten().filter_map(Formula::program).map(|it| it.text.len()).sum();
        let mut visits = 0;
        for (id, template) in rules.templates.iter() {
            visits += cost + rules.attributes.len();
            if visits > VISIT_BUDGET {
                break;
            }
            if let Some(mut unknown) = changed_by_effects(rules, template, &mut visits) {
                unknown.extend(&of_host);
                self.spawn(table.key(rules.templates.name(id)), template, &unknown);
            }
        }
    }

    fn spawn(&mut self, at: At, template: &TemplateDef, unknown: &FxHashSet<AttributeId>) {
        let (rules, values) = (self.rules, at.key("attributes"));
        let given: FxHashMap<_, _> = template.attributes.iter().copied().collect();
        let mut newborn =
            Newborn { currents: vec![None; rules.attributes.len()], guessed: Cell::new(false) };
        for &id in &rules.attribute_order {
            let (def, name) = (&rules.attributes[id], rules.attributes.name(id));
            let min = newborn.bound(&def.min, Number::MIN);
            let max = newborn.bound(&def.max, Number::MAX);
            let given = given.get(&id).copied();
            let base = match &def.derived {
                _ if unknown.contains(&id) => None,
                Some(formula) => newborn.value(formula),
                None => Some(given.unwrap_or(def.initial)),
            };
            newborn.currents[id.index()] =
                base.zip(min.zip(max)).map(|(base, (min, max))| base.min(max).max(min));

            // An unknown maximum can only lower the value.
            let highest = base.map(|base| base.min(max.unwrap_or(Number::MAX)));
            if let Some((highest, min)) = highest.zip(min)
                && def.lethal
                && highest <= min
            {
                let help = match base {
                    Some(base) if base > min => "raise its maximum",
                    _ if given.is_some() || def.derived.is_some() => "raise its value",
                    _ => "give the attribute `start_full = true` or a `default`, or set it here",
                };
                let message = format!("this spawns dead: `{name}` starts at its minimum of {min}");
                self.report.add(Diagnostic::warning(at.path(), message).at_key().with_help(help));
            } else if let Some(value) = given {
                self.out_of_bounds(values.key(name), id, value, (min, max));
            }
        }
    }

    fn out_of_bounds(
        &mut self,
        at: At,
        attribute: AttributeId,
        value: Number,
        bounds: (Option<Number>, Option<Number>),
    ) {
        let attributes = &self.rules.attributes;
        let (def, name) = (&attributes[attribute], attributes.name(attribute));
        let (side, bound, formula) = match bounds {
            (Some(min), _) if value < min => ("below the minimum", min, &def.min),
            (_, Some(max)) if value > max => ("above the maximum", max, &def.max),
            _ => return,
        };
        let help = match formula.as_ref().and_then(Formula::program).map(|program| &program.root) {
            Some(&Expr::Attribute(_, id)) => {
                Some(format!("that bound is the value of `{}`", attributes.name(id)))
            }
            _ => None,
        };
        let message = format!("{value} is {side} of `{name}`, which is {bound} at spawn");
        self.report.add(Diagnostic::warning(at.path(), message).suggesting(help));
    }
}
