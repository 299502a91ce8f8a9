//! The functions of formulas.

use super::formula::Resolver;
use crate::diagnostics::Diagnostic;
use crate::formula::{Binary, Expr, Form, Query, Syntax, Unary, Word};
use crate::ids::{DefinitionId, HostFunctionId, Tag};
use crate::number::Number;
use crate::rules::Catalog;

/// Each function with its parameters. `...` stands for any number more.
const FUNCTIONS: [(&str, &[&str]); 24] = [
    ("min", &["a", "b", "..."]),
    ("max", &["a", "b", "..."]),
    ("clamp", &["x", "low", "high"]),
    ("abs", &["x"]),
    ("floor", &["x"]),
    ("ceil", &["x"]),
    ("round", &["x"]),
    ("if", &["condition", "then", "otherwise"]),
    ("chance", &["probability"]),
    ("random", &["low", "high"]),
    ("curve", &["name", "x"]),
    ("live", &["source.attribute"]),
    ("base", &["entity", "attribute"]),
    ("tag", &["entity", "tag"]),
    ("stacks", &["entity", "effect"]),
    ("instances", &["entity", "effect"]),
    ("remaining", &["entity", "effect"]),
    ("shield", &["entity"]),
    ("cooldown", &["entity", "ability"]),
    ("group_cooldown", &["entity", "group"]),
    ("charges", &["entity", "ability"]),
    ("casting", &["entity"]),
    ("alive", &["entity"]),
    ("exists", &["entity"]),
];

pub(super) fn parameters_of(function: &str) -> Option<&'static [&'static str]> {
    FUNCTIONS.iter().find(|known| known.0 == function).map(|known| known.1)
}

fn as_word(argument: &Syntax) -> Option<Word> {
    match &argument.form {
        Form::Name(parts) => Some(Word::joined(parts)),
        _ => None,
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn call(&mut self, function: &Word, arguments: &[Syntax]) -> Option<Expr> {
        let name = function.text.as_str();
        let Some(parameters) = parameters_of(name) else {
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
        match name {
            "chance" | "random" if self.site.standing => self.not_standing(function),
            "chance" => self.chance(&arguments[0]),
            "curve" => self.curve(&arguments[0], &arguments[1]),
            "live" => self.live(&arguments[0]),
            _ if parameters[0] == "entity" => self.query(function, arguments),
            _ => arithmetic(name, self.values(arguments)?),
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

    fn query(&mut self, function: &Word, arguments: &[Syntax]) -> Option<Expr> {
        let name = function.text.as_str();
        if self.site.standing && !["base", "tag", "stacks", "instances"].contains(&name) {
            return self.not_standing(function);
        }
        let subject = self.word(&arguments[0]).and_then(|who| self.subject(&who));
        let (rules, last) = (self.compiler.rules, arguments.last()?);
        let query = match name {
            "base" => Query::Base(self.definition(&rules.attributes, last)?),
            "tag" => {
                let tag = self.word(last)?;
                Query::Tag(Tag(self.compiler.intern_at(self.place(&tag.span), &tag.text)?))
            }
            "stacks" => Query::Stacks(self.definition(&rules.effects, last)?),
            "instances" => Query::Instances(self.definition(&rules.effects, last)?),
            "remaining" => Query::Remaining(self.definition(&rules.effects, last)?),
            "cooldown" => Query::Cooldown(self.definition(&rules.abilities, last)?),
            "group_cooldown" => Query::GroupCooldown(self.definition(&rules.groups, last)?),
            "charges" => Query::Charges(self.definition(&rules.abilities, last)?),
            "shield" => Query::Shield,
            "casting" => Query::Casting,
            "alive" => Query::Alive,
            _ => Query::Exists,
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
fn arithmetic(name: &str, mut values: Vec<Expr>) -> Option<Expr> {
    let chain = |operator, values: Vec<Expr>| {
        values
            .into_iter()
            .reduce(|left, right| Expr::Binary(operator, [left, right].into()).folded())
    };
    let operator = match name {
        "min" => return chain(Binary::Min, values),
        "max" => return chain(Binary::Max, values),
        "random" => return chain(Binary::Random, values),
        "clamp" => return values.try_into().ok().map(Expr::Clamp),
        "if" => return values.try_into().ok().map(Expr::If),
        "abs" => Unary::Abs,
        "floor" => Unary::Floor,
        "ceil" => Unary::Ceil,
        _ => Unary::Round,
    };
    Some(Expr::Unary(operator, values.pop()?.into()))
}
