//! What may depend on an attribute that regenerates.

use super::standing::{Purpose, Standing};
use crate::diagnostics::{Diagnostic, KeyPath, Report};
use crate::formula::{Binary, Expr, Query, Unary};
use crate::ids::AttributeId;
use crate::rules::{Definitions, Operation};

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
        (!formula.shapes_value(), rules.attributes[formula.attribute].links.rank)
    });
    for formula in formulas {
        let Some(mover) = formula.reads.iter().find_map(|read| movers[read.index()]) else {
            continue;
        };
        let what = match formula.purpose {
            Purpose::Bound => "a bound",
            Purpose::Level => "a threshold's level",
            Purpose::Rate => "regeneration",
            _ if rules.attributes[formula.attribute].lethal => "a lethal attribute",
            _ if has_threshold[formula.attribute.index()] => "an attribute with a threshold",
            _ => {
                movers[formula.attribute.index()].get_or_insert(mover);
                continue;
            }
        };
        let [name, mover] = [formula.attribute, mover].map(|id| rules.attributes.name(id));
        let message =
            format!("{what} (here, for `{name}`) cannot depend on `{mover}`, which regenerates");
        let help =
            format!("give `{mover}` a threshold with a tag, and read `tag(owner, '…')` instead");
        report.add(Diagnostic::error(formula.path.clone(), message).with_help(help));
    }
    for (attribute, mover) in rules.attributes.ids().zip(movers) {
        rules.attributes[attribute].links.volatile = mover.is_some();
    }
}

/// The search for regeneration's next crossing needs a current value that never turns back as the base moves on.
pub(super) fn check_own_bases(rules: &Definitions, report: &mut Report) {
    let is_searched = |id| {
        let def = &rules.attributes[id];
        def.links.regenerates
            && (def.lethal || rules.thresholds.iter().any(|it| it.attribute == id))
    };
    for (effect, def) in rules.effects.iter() {
        for (index, modifier) in def.modifiers.iter().enumerate().filter(|(_, it)| it.live) {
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
