//! Standing formulas: what they read, and what they may not depend on.

use indexmap::IndexSet;

use super::Compiler;
use super::site::{Home, Site};
use crate::diagnostics::{At, Diagnostic, KeyPath, Report};
use crate::formula::{Binary, Expr, Formula, Query, Unary, Variable};
use crate::ids::{AttributeId, EffectId};
use crate::number::Number;
use crate::rules::{Definitions, Operation};
use crate::spec::Value;

/// What a standing formula is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Bound(AttributeId),
    Base(AttributeId),
    Modifier(AttributeId),
    /// No part of the current value, so nothing depends on it.
    LabelledModifier(AttributeId),
    Level(AttributeId),
    Regeneration(AttributeId),
    /// Of a clock.
    Rate,
    StackLimit(EffectId),
    Charges,
}

/// What one standing formula reads.
pub(super) struct Standing {
    pub(super) path: KeyPath,
    pub(super) purpose: Purpose,
    /// Of the owner, and of the source as if it were the owner.
    pub(super) reads: IndexSet<AttributeId>,
    /// Of the source.
    pub(super) follows: Vec<AttributeId>,
    pub(super) reads_status: bool,
}

impl Standing {
    fn new(path: KeyPath, purpose: Purpose, root: &Expr) -> Self {
        let (mut reads, mut follows, mut reads_status) = (IndexSet::new(), Vec::new(), false);
        root.walk(&mut |expr| match *expr {
            // A modifier never changes the base, so this is no cycle.
            Expr::Query(_, Query::Base(read)) if purpose == Purpose::Modifier(read) => {}
            Expr::Attribute(_, read) | Expr::Query(_, Query::Base(read)) => _ = reads.insert(read),
            Expr::Variable(Variable::Live(read, _)) => {
                reads.insert(read);
                follows.push(read);
            }
            Expr::Query(..) | Expr::Variable(Variable::Stacks) => reads_status = true,
            _ => {}
        });
        Self { path, purpose, reads, follows, reads_status }
    }

    /// The attribute whose value it goes into, if any.
    pub(super) fn shaped(&self) -> Option<AttributeId> {
        match self.purpose {
            Purpose::Bound(id) | Purpose::Base(id) | Purpose::Modifier(id) => Some(id),
            _ => None,
        }
    }
}

impl Compiler<'_> {
    /// Compiles a standing formula, and keeps it for the checks of what depends on what. It has no
    /// purpose after a mistake in that.
    pub(super) fn standing(
        &mut self,
        at: At,
        site: &mut Site,
        purpose: Option<Purpose>,
        value: &Value,
    ) -> Formula {
        site.standing = true;
        let formula = self.formula(at, site, value);
        site.standing = false;
        if let Some((purpose, program)) = purpose.zip(formula.program()) {
            self.standing.push(Standing::new(at.path(), purpose, &program.root));
        }
        formula
    }

    /// A count from 1 to `most`. If it varies, gives `most` and the formula.
    pub(super) fn standing_count(
        &mut self,
        at: At,
        purpose: Purpose,
        value: &Value,
        most: u32,
    ) -> (u32, Option<Formula>) {
        if let Value::Number(number) = *value {
            if number != number.floor() {
                self.report.error(at, format!("expected a whole number, not {number}"));
            } else {
                self.report.within(at, number, Number::ONE..=most.into());
            }
        }
        let formula = self.standing(at, &mut Site::new(Home::Attribute), Some(purpose), value);
        self.needs_format_5 |= purpose == Purpose::Charges && formula.as_constant().is_none();
        match formula.as_constant() {
            Some(count) => (count.to_count().clamp(1, most), None),
            None => (most, Some(formula)),
        }
    }
}

/// Regeneration is computed on demand, so nothing that must be seen at once may follow it.
pub(super) fn check_regeneration(
    rules: &mut Definitions,
    standing: &[Standing],
    report: &mut Report,
) {
    let count = rules.attributes.len();
    // For each attribute, a regenerating one that moves it.
    let mut movers = vec![None; count];
    for regen in rules.templates.iter().flat_map(|(_, template)| &template.regen) {
        rules.attributes[regen.attribute].links.regenerates = true;
        movers[regen.attribute.index()] = Some(regen.attribute);
    }
    let mut has_threshold = vec![false; count];
    rules.thresholds.iter().for_each(|threshold| has_threshold[threshold.attribute.index()] = true);
    let mut formulas: Vec<_> = standing.iter().collect();
    formulas.sort_by_key(|formula| {
        formula.shaped().map_or(u16::MAX, |attribute| rules.attributes[attribute].links.rank)
    });
    for formula in formulas {
        let first_mover = |reads: &mut dyn Iterator<Item = &AttributeId>| {
            reads.filter_map(|read| movers[read.index()]).next()
        };
        let followed = first_mover(&mut formula.follows.iter());
        let Some(mover) = followed.or(first_mover(&mut formula.reads.iter())) else { continue };
        let here = |what: &str, id| format!("{what} (here, for `{}`)", rules.attributes.name(id));
        let what = match formula.purpose {
            _ if followed.is_some() => "`live(source.…)` in a live modifier".to_owned(),
            Purpose::Rate => "a clock's rate".to_owned(),
            Purpose::StackLimit(_) => "a stack limit".to_owned(),
            Purpose::Charges => "a number of charges".to_owned(),
            Purpose::Bound(id) => here("a bound", id),
            Purpose::Level(id) => here("a threshold's level", id),
            Purpose::Regeneration(id) => here("regeneration", id),
            Purpose::LabelledModifier(_) => continue,
            Purpose::Base(id) | Purpose::Modifier(id) => {
                if rules.attributes[id].lethal {
                    here("a lethal attribute", id)
                } else if has_threshold[id.index()] {
                    here("an attribute with a threshold", id)
                } else {
                    movers[id.index()].get_or_insert(mover);
                    continue;
                }
            }
        };
        let mover = rules.attributes.name(mover);
        let message = format!("{what} cannot depend on `{mover}`, which regenerates");
        let help =
            format!("give `{mover}` a threshold with a tag, and read `tag(owner, '…')` instead");
        report.add(Diagnostic::error(formula.path.clone(), message).with_help(help));
    }
    for (attribute, mover) in Vec::from_iter(rules.attributes.ids()).into_iter().zip(movers) {
        rules.attributes[attribute].links.volatile = mover.is_some();
    }
}

/// The search for regeneration's next crossing needs a current value that never turns back as the base moves on.
pub(super) fn check_own_bases(rules: &Definitions, report: &mut Report) {
    let with_threshold: IndexSet<_> = rules.thresholds.iter().map(|it| it.attribute).collect();
    let is_searched = |id: AttributeId| {
        let def = &rules.attributes[id];
        def.links.regenerates && (def.lethal || with_threshold.contains(&id))
    };
    for (effect, def) in rules.effects.iter() {
        for (index, modifier) in
            def.modifiers.iter().enumerate().filter(|(_, it)| it.live && it.labels.is_empty())
        {
            let Some(program) = modifier.amount.program() else { continue };
            let scales = matches!(modifier.operation, Operation::Percent | Operation::Multiply);
            let most = if scales || modifier.strongest_of.is_some() {
                Degree::Constant
            } else {
                Degree::Linear
            };
            if Degree::of(&program.root, modifier.attribute) > most
                && is_searched(modifier.attribute)
            {
                let name = rules.attributes.name(modifier.attribute);
                let effect = KeyPath::root().key("effects").key(rules.effects.name(effect));
                let message = format!(
                    "`{name}` regenerates towards a threshold or death, so a live modifier on it can only add a multiple of its base"
                );
                let help = "or give it another threshold with a tag, and read `tag(owner, '…')`";
                report.add(
                    Diagnostic::error(effect.key("modifiers").index(index), message)
                        .with_help(help),
                );
            }
        }
    }
}

/// How a formula depends on one attribute's base.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Degree {
    Constant,
    Linear,
    Other,
}

impl Degree {
    fn of(expr: &Expr, attribute: AttributeId) -> Self {
        let is_base =
            |expr: &Expr| matches!(*expr, Expr::Query(_, Query::Base(id)) if id == attribute);
        match expr {
            _ if is_base(expr) => Self::Linear,
            Expr::Unary(Unary::Negate, operand) => Self::of(operand, attribute),
            Expr::Binary(operator, pair) => {
                match (operator, pair.each_ref().map(|side| Self::of(side, attribute))) {
                    (_, [Self::Constant, Self::Constant]) => Self::Constant,
                    (Binary::Add | Binary::Subtract, [left, right]) => left.max(right),
                    (Binary::Multiply | Binary::Divide, [degree, Self::Constant])
                    | (Binary::Multiply, [Self::Constant, degree]) => degree,
                    _ => Self::Other,
                }
            }
            _ => {
                let mut reads = false;
                expr.walk(&mut |part| reads |= is_base(part));
                if reads { Self::Other } else { Self::Constant }
            }
        }
    }
}
