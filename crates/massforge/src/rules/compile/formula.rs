//! Turns a formula's text into an expression: its operators and its names.

use std::ops::Range;
use std::sync::Arc;

use super::site::{Home, Site};
use super::{Compiler, Place};
use crate::diagnostics::{At, Diagnostic, Part};
use crate::formula::{
    Binary, Binding, Body, Expr, Form, Formula, Infix, Program, Query, Role, Subject, Syntax,
    ValueSlot, Variable, Word, parse_within,
};
use crate::ids::AttributeId;
use crate::number::Number;
use crate::spec::Value;

const BARE_NAMES: [&str; 7] =
    ["stacks", "amount", "absorbed", "overkill", "overheal", "true", "false"];

impl Compiler<'_> {
    /// A formula with a mistake compiles to zero, so that the search for others can go on.
    pub(super) fn formula(&mut self, at: At, site: &mut Site, value: &Value) -> Formula {
        match value {
            Value::Number(number) => (*number).into(),
            Value::Formula(text) => {
                self.program(at, site, text, 0..text.len()).unwrap_or_else(|| 0.into())
            }
        }
    }

    pub(super) fn optional(
        &mut self,
        at: At,
        site: &mut Site,
        value: &Option<Value>,
    ) -> Option<Formula> {
        value.as_ref().map(|value| self.formula(at, site, value))
    }

    /// Compiles the formula that takes up `span` of the string at `at`.
    pub(super) fn program(
        &mut self,
        at: At,
        site: &mut Site,
        text: &str,
        span: Range<usize>,
    ) -> Option<Formula> {
        let fingerprint = self.rules.fingerprint;
        let mut resolver = Resolver { compiler: self, site, at, bindings: Vec::new() };
        let root = match parse_within(text, span.clone()) {
            Ok(syntax) => resolver.expr(&syntax)?,
            Err(error) => resolver.fail(&error.span, error.message)?,
        };
        Some(root.as_constant().map(Formula::from).unwrap_or_else(|| {
            let program = Program {
                code: crate::formula::Code::of(&root),
                root,
                text: text[span].into(),
                bindings: resolver.bindings,
                fingerprint,
            };
            Formula(Body::Program(Arc::new(program)))
        }))
    }
}

/// Resolves the names of one formula. `None` from a method means that it has reported a mistake.
pub(super) struct Resolver<'r, 'c, 's> {
    pub(super) compiler: &'r mut Compiler<'c>,
    pub(super) site: &'r mut Site<'s>,
    pub(super) at: At<'r>,
    bindings: Vec<Binding>,
}

impl<'r> Resolver<'r, '_, '_> {
    pub(super) fn place(&self, span: &Range<usize>) -> Place<'r> {
        (self.at, Part::Text(span.clone()))
    }

    pub(super) fn fail<T>(&mut self, span: &Range<usize>, message: impl Into<String>) -> Option<T> {
        self.compiler.report.add(Diagnostic::error(self.at.path(), message).at_text(span.clone()));
        None
    }

    pub(super) fn expr(&mut self, syntax: &Syntax) -> Option<Expr> {
        let expr = match &syntax.form {
            Form::Number(number) => Expr::Constant(*number),
            Form::Name(parts) => return self.name(parts),
            Form::Call(function, arguments) => self.call(function, arguments)?,
            Form::Prefix(operator, operand) => Expr::Unary(*operator, self.expr(operand)?.into()),
            Form::Infix(operator, pair) => {
                let (left, right) = (self.expr(&pair[0]), self.expr(&pair[1]));
                let pair = Box::new([left?, right?]);
                match operator {
                    Infix::Or => Expr::Or(pair),
                    Infix::And => Expr::And(pair),
                    Infix::Binary(operator) => Expr::Binary(*operator, pair),
                }
            }
        };
        Some(expr.folded())
    }

    fn name(&mut self, parts: &[Word]) -> Option<Expr> {
        let (first, rest) = parts.split_first()?;
        let rules = self.compiler.rules;
        let is_prefix =
            Role::named(&first.text).is_some() || ["input", "local"].contains(&&*first.text);
        if self.site.home == Home::Attribute
            && (rest.is_empty() || !is_prefix)
            && let whole = Word::joined(parts)
            && rules.attributes.lookup(&whole.text).is_some()
        {
            return Some(Expr::Attribute(Subject::Role(Role::Owner), self.attribute(&whole)?));
        }
        match first.text.as_str() {
            _ if rest.is_empty() => self.bare(first),
            "input" if self.site.home != Home::Host => self.input(&Word::joined(rest)),
            "local" if self.site.home != Home::Host => self.local(&Word::joined(rest)),
            _ => self.attribute_of(first, &Word::joined(rest), false),
        }
    }

    /// `who.attribute`, which a lasting effect captures if `who` is its source.
    pub(super) fn attribute_of(&mut self, who: &Word, name: &Word, live: bool) -> Option<Expr> {
        if self.site.home == Home::LastingEffect && who.text == "source" {
            let attribute = self.attribute(name)?;
            let slot = self.site.capture(attribute);
            return match (live, self.site.standing) {
                (false, _) => Some(Expr::Variable(Variable::Value(slot))),
                (true, false) => Some(Expr::Variable(Variable::Live(attribute, slot))),
                (true, true) => self.fail(
                    &who.span,
                    "a live modifier can read only what was captured of its source",
                ),
            };
        }
        let (subject, attribute) = (self.subject(who), self.attribute(name));
        Some(Expr::Attribute(subject?, attribute?))
    }

    fn attribute(&mut self, name: &Word) -> Option<AttributeId> {
        let rules = self.compiler.rules;
        self.compiler.find_at(self.place(&name.span), &rules.attributes, &name.text)
    }

    pub(super) fn subject(&mut self, who: &Word) -> Option<Subject> {
        let answer = self.compiler.scope.as_mut().map(|scope| scope.entity(&who.text));
        let role = match (answer, Role::named(&who.text)) {
            (Some(Ok(entity)), _) => {
                self.bindings.push(Binding::Entity { name: who.text.as_str().into(), entity });
                return Some(Subject::Named(entity));
            }
            (_, Some(role)) => role,
            (Some(Err(error)), None) => {
                return self.compiler.refuse_name(self.place(&who.span), error);
            }
            (None, None) => {
                let known = Role::ALL.map(Role::name).into_iter().chain(["input", "local"]);
                self.compiler.report.unknown(self.place(&who.span), "role", &who.text, known);
                return None;
            }
        };
        Some(Subject::Role(match role {
            Role::Owner | Role::Target if self.site.standing => Role::Owner,
            _ if self.site.standing => return self.not_standing(who),
            Role::Owner if self.site.home == Home::Pipeline => Role::Target,
            _ => role,
        }))
    }

    pub(super) fn not_standing<T>(&mut self, word: &Word) -> Option<T> {
        let message = format!(
            "`{}` cannot be used here: bounds, thresholds, derived bases, live modifiers and \
             regeneration read only the owner's attributes, tags, stacks and instances",
            word.text
        );
        self.fail(&word.span, message)
    }

    fn input(&mut self, name: &Word) -> Option<Expr> {
        let slot =
            self.compiler.input_slot(self.place(&name.span), self.site.inputs, &name.text)?;
        if self.site.in_tooltip {
            return Some(Expr::Constant(self.site.inputs[slot].1));
        }
        Some(Expr::Variable(Variable::Value(ValueSlot(slot as u16))))
    }

    fn local(&mut self, name: &Word) -> Option<Expr> {
        match self.site.local(&name.text) {
            Some(_) if self.site.runs_first => {
                self.fail(&name.span, "a required `apply` runs first, before any local is set")
            }
            Some(slot) => Some(Expr::Variable(Variable::Local(slot))),
            None => {
                let known = self.site.locals.iter().map(String::as_str);
                let help = self.compiler.report.suggest(&name.text, known);
                let help =
                    help.unwrap_or_else(|| "set it earlier in this list with `let` or `as`".into());
                self.unknown(name, "local", Some(help))
            }
        }
    }

    fn bare(&mut self, word: &Word) -> Option<Expr> {
        if let Some(answer) = self.host_value(word, &[]) {
            return answer;
        }
        let Site { home, in_trigger, .. } = *self.site;
        let in_effect = matches!(home, Home::InstantEffect | Home::LastingEffect);
        let of_trigger = |variable| (Expr::Variable(variable), in_trigger, "triggers");
        let (expr, allowed, homes) = match word.text.as_str() {
            "true" => return Some(Expr::Constant(Number::ONE)),
            "false" => return Some(Expr::Constant(Number::ZERO)),
            "stacks" if in_effect && self.site.in_tooltip => {
                let effect = self.site.effect?;
                let held = Expr::Query(Subject::Role(Role::Target), Query::Stacks(effect));
                return Some(Expr::Binary(Binary::Max, [held, Expr::Constant(Number::ONE)].into()));
            }
            "stacks" => (Expr::Variable(Variable::Stacks), in_effect, "effects"),
            "amount" => {
                let allowed = in_trigger || home == Home::Pipeline;
                (Expr::Amount, allowed, "triggers, and in damage and heal formulas")
            }
            "absorbed" => of_trigger(Variable::Absorbed),
            "overkill" => of_trigger(Variable::Overkill),
            "overheal" => of_trigger(Variable::Overheal),
            _ => return self.unknown_bare(word),
        };
        if !allowed {
            return self.fail(&word.span, format!("`{}` has a value only in {homes}", word.text));
        }
        Some(expr)
    }

    fn unknown_bare(&mut self, word: &Word) -> Option<Expr> {
        let Compiler { rules, report, symbols, .. } = &mut *self.compiler;
        let name = word.text.as_str();
        if self.site.home == Home::Attribute {
            let help = report.suggest(name, rules.attributes.names());
            return self.unknown(word, "attribute", help);
        }
        let help = if rules.attributes.lookup(name).is_some() {
            Some(format!("say whose it is: did you mean `target.{name}` or `source.{name}`?"))
        } else if self.site.local(name).is_some() {
            Some(format!("did you mean `local.{name}`?"))
        } else if self.site.inputs.iter().any(|input| symbols.name(input.0.0) == name) {
            Some(format!("did you mean `input.{name}`?"))
        } else {
            report.suggest_near(name, BARE_NAMES.into_iter().chain(["infinite"]))
        };
        self.unknown(word, "name", help)
    }

    fn unknown(&mut self, word: &Word, kind: &'static str, help: Option<String>) -> Option<Expr> {
        let error = Diagnostic::unknown(self.at.path(), kind, &word.text);
        self.compiler.report.add(error.at_text(word.span.clone()).suggesting(help));
        None
    }

    /// What the host says that a name or a call is worth, if it knows the name.
    pub(super) fn host_value(&mut self, name: &Word, arguments: &[Word]) -> Option<Option<Expr>> {
        let texts: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Some(match self.compiler.scope.as_mut()?.value(&name.text, &texts)? {
            Ok(value) => {
                let arguments = texts.into_iter().map(Into::into).collect();
                self.bindings.push(Binding::Value {
                    name: name.text.as_str().into(),
                    arguments,
                    value,
                });
                Some(Expr::Constant(value))
            }
            Err(error) => {
                let span = if arguments.is_empty() {
                    name.span.clone()
                } else {
                    Word::joined(arguments).span
                };
                self.compiler.refuse_name(self.place(&span), error)
            }
        })
    }
}
