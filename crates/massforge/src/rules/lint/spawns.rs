//! Templates whose entities do not start as they are written.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::steps::flattened;
use super::{Linter, path_of};
use crate::diagnostics::{At, Diagnostic};
use crate::formula::{Environment, Evaluation, Expr, Formula, Query, Subject, Variable};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::random::Random;
use crate::rules::{Definitions, Op, TemplateDef};

/// How many attributes, actions and bytes of formulas may be visited. Rules too large for it have
/// only their first templates checked.
const VISIT_BUDGET: usize = 5_000_000;

/// How one attribute starts, as far as that is known.
#[derive(Clone, Copy)]
struct Start {
    id: AttributeId,
    /// By the template.
    given: Option<Number>,
    base: Option<Number>,
    min: Option<Number>,
    max: Option<Number>,
}

/// How an attribute's `default` compares with its maximum, over all the templates and with none.
#[derive(Clone, Copy, Default)]
struct DefaultFit {
    falls_short: bool,
    fills_exactly: bool,
    overflows: bool,
}

impl DefaultFit {
    /// One that is always short, or always too much, is taken to be deliberate.
    fn is_meant_to_fill(self) -> bool {
        self.fills_exactly || (self.falls_short && self.overflows)
    }
}

/// What the rules alone say about a new entity.
struct Newborn {
    /// By attribute, where it is known.
    currents: Vec<Option<Number>>,
    /// The formula being evaluated has read something that is not known.
    guessed: Cell<bool>,
}

impl Newborn {
    /// Works out each attribute in turn, and shows it to `visit`.
    fn spawn(
        rules: &Definitions,
        template: &TemplateDef,
        unknown: &FxHashSet<AttributeId>,
        mut visit: impl FnMut(Start),
    ) {
        let given: FxHashMap<_, _> = template.attributes.iter().copied().collect();
        let mut newborn =
            Self { currents: vec![None; rules.attributes.len()], guessed: Cell::new(false) };
        for &id in &rules.attribute_order {
            let def = &rules.attributes[id];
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
            visit(Start { id, given, base, min, max });
        }
    }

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
        waiting.extend(effect.aura.as_ref().map(|aura| aura.effect));
        *visits += 1 + effect.modifiers.len() + effect.triggers.len();
        let lists =
            [&effect.on_apply, &effect.on_reapply, &effect.on_max_stacks, &effect.on_remove]
                .into_iter()
                .chain(effect.pulse_on_apply.then_some(&effect.on_pulse))
                .chain(effect.triggers.iter().map(|trigger| &trigger.actions));
        for step in lists.flat_map(flattened) {
            *visits += 1;
            match step.op {
                Op::Write { attribute, .. } => _ = changed.insert(attribute),
                Op::Heal { .. } | Op::Revive { .. } => changed.extend(rules.lethal.first()),
                Op::Apply { effect, .. } => waiting.push(effect),
                Op::Call { .. } | Op::Use { .. } | Op::Transfer { .. } => return None,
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
        let mut defaults = vec![DefaultFit::default(); rules.attributes.len()];
        let mut compare = |start: Start| {
            if let Some(max) = start.max.filter(|_| start.given.is_none()) {
                let (fit, default) =
                    (&mut defaults[start.id.index()], rules.attributes[start.id].default);
                fit.falls_short |= default < max;
                fit.fills_exactly |= default == max;
                fit.overflows |= default > max;
            }
        };
        let mut left_at_default = FxHashSet::default();
        Newborn::spawn(rules, &TemplateDef::default(), &FxHashSet::default(), &mut compare);
        for (id, template) in rules.templates.iter() {
            visits += cost + rules.attributes.len();
            if visits > VISIT_BUDGET {
                break;
            }
            if let Some(mut unknown) = changed_by_effects(rules, template, &mut visits) {
                unknown.extend(&of_host);
                Newborn::spawn(rules, template, &unknown, |start| {
                    compare(start);
                    left_at_default.extend(start.given.is_none().then_some(start.id));
                    self.start(table.key(rules.templates.name(id)), start);
                });
            }
        }
        for id in rules.attributes.ids().filter(|id| !of_host.contains(id)) {
            if defaults[id.index()].is_meant_to_fill() && left_at_default.contains(&id) {
                self.missing_start_full(id);
            }
        }
    }

    fn missing_start_full(&mut self, id: AttributeId) {
        let (name, spec) = (self.rules.attributes.name(id), &self.spec.attributes[id.index()]);
        let def = &self.rules.attributes[id];
        let max_varies = def.max.as_ref().is_some_and(|max| max.as_constant().is_none());
        if max_varies && def.default > Number::ZERO && !spec.start_full && def.derived.is_none() {
            self.advise(
                path_of("attributes", name).key("default"),
                format!("`{name}` starts at {}, however high its maximum is", def.default),
                "add `start_full = true`, or give it a value in each template",
            );
        }
    }

    fn start(&mut self, at: At, start: Start) {
        let Start { id, given, base, min, max } = start;
        let (def, name) = (&self.rules.attributes[id], self.rules.attributes.name(id));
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
            self.advise(at.path(), message, help);
        } else if let Some(value) = given {
            self.out_of_bounds(at.key("attributes").key(name), value, start);
        }
    }

    fn out_of_bounds(&mut self, at: At, value: Number, start: Start) {
        let attributes = &self.rules.attributes;
        let (def, name) = (&attributes[start.id], attributes.name(start.id));
        let (side, bound, formula) = match (start.min, start.max) {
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
