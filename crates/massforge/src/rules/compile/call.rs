//! Compiles the calls in a formula.

use super::formula::Resolver;
use super::functions::{Arithmetic, FUNCTIONS, Function, Question, built_in};
use super::notes::Usage;
use crate::diagnostics::Diagnostic;
use crate::formula::{Binary, Expr, Form, Query, Syntax, Unary, Word};
use crate::ids::{DefinitionId, HostFunctionId};
use crate::number::Number;
use crate::rules::Catalog;

fn as_word(argument: &Syntax) -> Option<Word> {
    match &argument.form {
        Form::Name(parts) => Some(Word::joined(parts)),
        _ => None,
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn call(&mut self, function: &Word, arguments: &[Syntax]) -> Option<Expr> {
        let name = function.text.as_str();
        let Some((known, parameters)) = built_in(name) else {
            return self.foreign_call(function, arguments);
        };
        let fits = match parameters {
            [required @ .., "..."] => arguments.len() >= required.len(),
            _ => arguments.len() == parameters.len(),
        };
        if !fits {
            let usage = format!("{name}({})", parameters.join(", "));
            return self
                .fail(&function.span, format!("wrong number of arguments: write `{usage}`"));
        }
        if self.site.standing && !known.is_steady() {
            return self.not_standing(function);
        }
        if self.site.in_tooltip && known.draws() {
            let message = format!("a tooltip draws nothing, so it cannot use `{name}`");
            return self.fail(&function.span, message);
        }
        match known {
            Function::Chance => self.chance(&arguments[0]),
            Function::Curve => self.curve(&arguments[0], &arguments[1]),
            Function::Live => self.live(&arguments[0]),
            Function::Ask(question) => self.query(question, arguments),
            Function::Compute(which) => arithmetic(which, self.values(arguments)?),
        }
    }

    /// Resolves every argument, even after a mistake in one.
    fn values(&mut self, arguments: &[Syntax]) -> Option<Vec<Expr>> {
        let values: Vec<_> = arguments.iter().map(|argument| self.expr(argument)).collect();
        values.into_iter().collect()
    }

    fn word(&mut self, argument: &Syntax) -> Option<Word> {
        as_word(argument).or_else(|| {
            self.fail(&argument.span, "expected a name; put it in 'quotes' if it is not one word")
        })
    }

    fn definition<I: DefinitionId, T>(
        &mut self,
        catalog: &Catalog<I, T>,
        argument: &Syntax,
    ) -> Option<I> {
        let name = self.word(argument)?;
        self.compiler.find_at(self.place(&name.span), catalog, &name.text)
    }

    fn curve(&mut self, name: &Syntax, x: &Syntax) -> Option<Expr> {
        let curves = &self.compiler.rules.curves;
        let curve = self.word(name).and_then(|name| {
            self.compiler.note_use(self.at, "curve", &name.text);
            let found = curves.get(&name.text);
            if found.is_none() {
                let known = curves.keys().map(String::as_str);
                self.compiler.report.unknown(self.place(&name.span), "curve", &name.text, known);
            }
            found
        });
        let x = self.expr(x);
        Some(Expr::Curve(curve?.clone()?, x?.into()))
    }

    fn chance(&mut self, argument: &Syntax) -> Option<Expr> {
        let probability = self.expr(argument)?;
        if let Some((notes, value)) = self.compiler.notes.as_mut().zip(probability.as_constant())
            && !(Number::ZERO..=Number::ONE).contains(&value)
        {
            let warning = Diagnostic::warning(
                self.at.path(),
                format!("a chance runs from 0 to 1, but this is {value}"),
            );
            notes.warnings.push(warning.at_text(argument.span.clone()));
        }
        Some(Expr::Unary(Unary::Chance, probability.into()))
    }

    fn live(&mut self, argument: &Syntax) -> Option<Expr> {
        match &argument.form {
            Form::Name(parts) if parts.len() > 1 => {
                self.attribute_of(&parts[0], &Word::joined(&parts[1..]), true)
            }
            _ => self.fail(&argument.span, "`live` takes an attribute, as in `live(source.power)`"),
        }
    }

    fn query(&mut self, question: Question, arguments: &[Syntax]) -> Option<Expr> {
        let subject = self.word(&arguments[0]).and_then(|who| self.subject(&who));
        let (rules, last) = (self.compiler.rules, arguments.last()?);
        let query = match question {
            Question::Base => Query::Base(self.definition(&rules.attributes, last)?),
            Question::Tag => {
                let tag = self.word(last)?;
                Query::Tag(self.compiler.tag(self.place(&tag.span), &tag.text, Usage::Needs)?)
            }
            Question::Stacks => Query::Stacks(self.definition(&rules.effects, last)?),
            Question::Instances => Query::Instances(self.definition(&rules.effects, last)?),
            Question::Remaining => Query::Remaining(self.definition(&rules.effects, last)?),
            Question::Cooldown => Query::Cooldown(self.definition(&rules.abilities, last)?),
            Question::GroupCooldown => Query::GroupCooldown(self.definition(&rules.groups, last)?),
            Question::Charges => Query::Charges(self.definition(&rules.abilities, last)?),
            Question::Shield => Query::Shield,
            Question::Casting => Query::Casting,
            Question::Alive => Query::Alive,
            Question::Exists => Query::Exists,
        };
        Some(Expr::Query(subject?, query))
    }

    /// A function that the rules declare for the host, or that the host's scope knows.
    fn foreign_call(&mut self, function: &Word, arguments: &[Syntax]) -> Option<Expr> {
        let declared = &self.compiler.rules.host_functions;
        if let Some(id) = declared.lookup(&function.text) {
            self.compiler.note_use(self.at, HostFunctionId::KIND, &function.text);
            return self.host_call(id, function, arguments);
        }
        let words: Option<Vec<_>> = arguments.iter().map(as_word).collect();
        if let Some(answer) = words.and_then(|words| self.host_value(function, &words)) {
            return answer;
        }
        let known = FUNCTIONS.iter().map(|known| known.0).chain(declared.names());
        self.compiler.report.unknown(self.place(&function.span), "function", &function.text, known);
        None
    }

    fn host_call(
        &mut self,
        id: HostFunctionId,
        function: &Word,
        arguments: &[Syntax],
    ) -> Option<Expr> {
        let wanted = self.compiler.rules.host_functions[id].arguments;
        if self.site.standing {
            return self.not_standing(function);
        }
        if arguments.len() != usize::from(wanted) {
            let message = format!("wrong number of arguments: `{}` takes {wanted}", function.text);
            return self.fail(&function.span, message);
        }
        Some(Expr::Host(id, self.values(arguments)?.into()))
    }
}

/// A function of plain values, whose number the caller has checked.
fn arithmetic(which: Arithmetic, mut values: Vec<Expr>) -> Option<Expr> {
    let chain = |operator, values: Vec<Expr>| {
        values
            .into_iter()
            .reduce(|left, right| Expr::Binary(operator, [left, right].into()).folded())
    };
    let operator = match which {
        Arithmetic::Min => return chain(Binary::Min, values),
        Arithmetic::Max => return chain(Binary::Max, values),
        Arithmetic::Random => return chain(Binary::Random, values),
        Arithmetic::Clamp => return values.try_into().ok().map(Expr::Clamp),
        Arithmetic::If => return values.try_into().ok().map(Expr::If),
        Arithmetic::Abs => Unary::Abs,
        Arithmetic::Floor => Unary::Floor,
        Arithmetic::Ceil => Unary::Ceil,
        Arithmetic::Round => Unary::Round,
    };
    Some(Expr::Unary(operator, values.pop()?.into()))
}
