//! Turns the text of a formula, or of a tooltip, into expressions: their operators and their names.

use std::ops::Range;
use std::sync::Arc;

use super::Compiler;
use super::site::{Home, Occasion, Site};
use crate::diagnostics::{At, Diagnostic, Part, Place};
use crate::formula::{
    Binary, Binding, Body, Code, Expr, Form, Formula, Infix, LocalSlot, Program, Query, Role,
    Subject, Syntax, ValueSlot, Variable, Word, parse_within,
};
use crate::ids::AttributeId;
use crate::number::Number;
use crate::rules::{Presentation, TextPiece};
use crate::spec::{Map, Meta, Value};

const BARE_NAMES: [&str; 9] =
    ["stacks", "amount", "absorbed", "overkill", "overheal", "raw", "index", "true", "false"];

/// What `self.` can be followed by.
const INSTANCE_FACTS: [(&str, Variable); 4] = [
    ("elapsed", Variable::Elapsed),
    ("remaining", Variable::Remaining),
    ("pulses_left", Variable::PulsesLeft),
    ("shield", Variable::Shield),
];

/// No attribute's dotted name wins over these. One does win over any prefix that is added.
const RESERVED_PREFIXES: [&str; 6] = ["owner", "source", "target", "other", "input", "local"];

/// A host's formula is saved without its action, so its text names a local as this and a slot.
const SLOT_MARK: char = '#';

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

    pub(super) fn needed_formula(
        &mut self,
        at: At,
        site: &mut Site,
        key: &str,
        value: &Option<Value>,
    ) -> Formula {
        self.needed(at, key, value).map_or(0.into(), |value| self.formula(at.key(key), site, value))
    }

    /// A table of attributes that can be written, each with a formula.
    pub(super) fn attribute_amounts(
        &mut self,
        at: At,
        site: &mut Site,
        amounts: &Map<Value>,
    ) -> Vec<(AttributeId, Formula)> {
        let amounts = amounts.iter().filter_map(|(name, value)| {
            let amount = self.formula(at.key(name), site, value);
            Some((self.writable(Place::key(at.key(name)), name)?, amount))
        });
        amounts.collect()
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
        let mut resolver =
            Resolver { compiler: self, site, at, bindings: Vec::new(), host_locals: Vec::new() };
        let root = match parse_within(text, span.clone()) {
            Ok(syntax) => resolver.expr(&syntax)?,
            Err(error) => resolver.fail(&error.span, error.message)?,
        };
        Some(root.as_constant().map(Formula::from).unwrap_or_else(|| {
            let mut text = text[span].to_owned();
            for (name, slot) in resolver.host_locals.into_iter().rev() {
                text.replace_range(name, &format!("'{SLOT_MARK}{}'", slot.0));
            }
            let program = Program {
                code: Code::of(&root),
                root,
                text: text.into(),
                bindings: resolver.bindings,
                fingerprint,
                latest: Default::default(),
            };
            Formula(Body::Program(Arc::new(program)))
        }))
    }

    pub(super) fn presentation(
        &mut self,
        at: At,
        mut site: Site,
        text: &Option<String>,
        meta: &Option<Meta>,
    ) -> Option<Box<Presentation>> {
        site.in_tooltip = true;
        site.bar_on_dice = Some("a tooltip draws nothing");
        let text = text.as_ref().map(|text| self.text(at.key("text"), &mut site, text));
        (text.is_some() || meta.is_some())
            .then(|| Presentation { text, labels: site.labels.into(), meta: meta.clone() }.into())
    }

    fn text(&mut self, at: At, site: &mut Site, text: &str) -> Vec<TextPiece> {
        let (mut pieces, mut literal, mut start) = (Vec::new(), String::new(), 0);
        while let Some(brace) = text[start..].find(['{', '}']).map(|offset| start + offset) {
            literal.push_str(&text[start..brace]);
            let (sign, rest) = text[brace..].split_at(1);
            if rest.starts_with(sign) {
                literal.push_str(sign);
                start = brace + 2;
                continue;
            }
            let Some(length) = (sign == "{").then(|| rest.find('}')).flatten() else {
                let error = Diagnostic::error(at.path(), format!("this `{sign}` has no partner"));
                let help = format!("write `{sign}{sign}` for a brace that is only text");
                self.report.add(error.at_text(brace..brace + 1).with_help(help));
                return pieces;
            };
            let end = brace + 1 + length;
            pieces.push(TextPiece::Literal(std::mem::take(&mut literal)));
            pieces.extend(self.program(at, site, text, brace + 1..end).map(TextPiece::Formula));
            start = end + 1;
        }
        pieces.push(TextPiece::Literal(literal + &text[start..]));
        pieces
    }
}

/// Resolves the names of one formula. `None` from a method means that it has reported a mistake.
pub(super) struct Resolver<'r, 'c, 's> {
    pub(super) compiler: &'r mut Compiler<'c>,
    pub(super) site: &'r mut Site<'s>,
    pub(super) at: At<'r>,
    bindings: Vec<Binding>,
    /// Where a host's formula names locals.
    host_locals: Vec<(Range<usize>, LocalSlot)>,
}

impl<'r> Resolver<'r, '_, '_> {
    pub(super) fn place(&self, span: &Range<usize>) -> Place<'r> {
        Place { at: self.at, part: Part::Text(span.clone()) }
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
        if self.site.home == Home::Attribute
            && (rest.is_empty() || !RESERVED_PREFIXES.contains(&&*first.text))
            && let whole = Word::joined(parts)
            && rules.attributes.lookup(&whole.text).is_some()
        {
            return Some(Expr::Attribute(Subject::Role(Role::Owner), self.attribute(&whole)?));
        }
        if rest.is_empty() {
            return self.bare(first);
        }
        let (name, of_host) = (Word::joined(rest), self.site.home == Home::Host);
        let slot = name.text.strip_prefix(SLOT_MARK).and_then(|digits| digits.parse().ok());
        match first.text.as_str() {
            "input" if !of_host => self.input(&name),
            "var" if !of_host => self.var(first, &name),
            "self" if !of_host => self.instance_fact(first, &name),
            "local" if !of_host || self.site.nesting > 0 => self.local(&name),
            "local" if self.site.is_stored && slot.is_some() => {
                Some(Expr::Variable(Variable::Local(LocalSlot(slot?))))
            }
            _ => self.attribute_of(first, &name, false),
        }
    }

    /// Checks that there is a running instance for `var.` or `self.` to be about.
    fn needs_instance(&mut self, prefix: &Word) -> Option<()> {
        let reason = match self.site.home {
            _ if self.site.in_tooltip => "a tooltip has none",
            _ if self.site.before_instance => "`strength` is evaluated before there is one",
            Home::LastingEffect => return Some(()),
            _ if self.site.standing => return self.not_standing(prefix),
            _ => "only a lasting effect has one",
        };
        self.fail(
            &prefix.span,
            format!("`{}` reads the running instance, and {reason}", prefix.text),
        )
    }

    fn var(&mut self, prefix: &Word, name: &Word) -> Option<Expr> {
        if !self.site.in_tooltip || self.site.effect.is_none() {
            self.needs_instance(prefix)?;
        }
        let slot = self.compiler.var_slot(self.place(&name.span), self.site, &name.text)?;
        if self.site.in_tooltip {
            return Some(Expr::Constant(self.site.vars[usize::from(slot.0)].initial));
        }
        Some(Expr::Variable(Variable::Var(slot)))
    }

    fn instance_fact(&mut self, prefix: &Word, name: &Word) -> Option<Expr> {
        let Some(&(_, fact)) = INSTANCE_FACTS.iter().find(|fact| fact.0 == name.text) else {
            let help = match self.compiler.rules.attributes.lookup(&name.text) {
                Some(_) => Some(format!("did you mean `owner.{}`?", name.text)),
                None => self.compiler.report.suggest(&name.text, INSTANCE_FACTS.map(|fact| fact.0)),
            };
            return self.unknown(&Word::joined(&[prefix.clone(), name.clone()]), "name", help);
        };
        if self.site.standing {
            return self.not_standing(prefix);
        }
        self.needs_instance(prefix)?;
        self.site.reads_elapsed |= fact == Variable::Elapsed;
        Some(Expr::Variable(fact))
    }

    /// `who.attribute`, which a lasting effect or a payload captures if `who` is its source.
    pub(super) fn attribute_of(&mut self, who: &Word, name: &Word, live: bool) -> Option<Expr> {
        let home = self.site.home;
        let can_land = matches!(home, Home::InstantEffect | Home::LastingEffect | Home::Pipeline);
        if who.text != "source" || !can_land || self.site.in_tooltip {
            let (subject, attribute) = (self.subject(who), self.attribute(name));
            return Some(Expr::Attribute(subject?, attribute?));
        }
        let attribute = self.attribute(name)?;
        self.compiler.source_reads.all.insert(attribute);
        Some(match home {
            Home::LastingEffect => {
                let slot = self.compiler.capture(self.site, attribute);
                Expr::Variable(if live {
                    Variable::Live(attribute, slot)
                } else {
                    Variable::Value(slot)
                })
            }
            Home::InstantEffect if live => Expr::Variable(Variable::Present(attribute)),
            _ => Expr::Attribute(Subject::Role(Role::Source), attribute),
        })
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
            Role::Chosen if self.site.in_tooltip => Role::Target,
            _ => {
                self.compiler.note_role(self.place(&who.span), self.site, role);
                role
            }
        }))
    }

    pub(super) fn not_standing<T>(&mut self, word: &Word) -> Option<T> {
        let message = format!(
            "`{}` cannot be used here: bounds, thresholds, derived bases, live modifiers, \
             regeneration, rates, stack limits and charges read only the owner's attributes, tags, stacks and instances",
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
            Some(slot) => {
                if self.site.home == Home::Host {
                    self.host_locals.push((name.span.clone(), slot));
                }
                Some(Expr::Variable(Variable::Local(slot)))
            }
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
        let (home, in_trigger) = (self.site.home, self.site.trigger().is_some());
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
                let allowed = in_trigger
                    || self.site.occasion == Some(Occasion::Absorb)
                    || home == Home::Pipeline;
                (Expr::Amount, allowed, "triggers and `on_absorb`, and in damage and heal formulas")
            }
            "absorbed" => of_trigger(Variable::Absorbed),
            "overkill" => of_trigger(Variable::Overkill),
            "overheal" => of_trigger(Variable::Overheal),
            "raw" => of_trigger(Variable::Raw),
            "index" => {
                let homes = "a loop: an action with `times`, or on an area or `summons`";
                (Expr::Variable(Variable::Index), self.site.in_loop, homes)
            }
            _ => return self.unknown_bare(word),
        };
        if !allowed && self.compiler.rules.attributes.lookup(&word.text).is_some() {
            return self.unknown_bare(word);
        }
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
        } else if self.site.vars.iter().any(|var| symbols.name(var.name) == name) {
            Some(format!("did you mean `var.{name}`?"))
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
