//! The built-in functions, and the calls in a formula.

use super::formula::Resolver;
use super::names::Usage;
use super::site::Home;
use crate::diagnostics::Diagnostic;
use crate::formula::{Binary, Expr, Form, Query, Subject, Syntax, Unary, Variable, Word};
use crate::ids::{DefinitionId, HostFunctionId, Label};
use crate::number::Number;
use crate::rules::Catalog;

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    /// With more than two arguments, a chain.
    Binary(Binary),
    Clamp,
    If,
    Curve,
    Live,
    HasLabel,
    Ask(Question),
}

/// A function of an entity.
#[derive(Clone, Copy)]
enum Question {
    Base,
    Tag,
    Stacks,
    Instances,
    Remaining,
    Shield,
    Cooldown,
    GroupCooldown,
    Charges,
    Casting,
    CastElapsed,
    Channelling,
    Summons,
    Same,
    Alive,
    Exists,
}

/// A function's name and parameters. `...` stands for any number more, and `[x]` may be left out.
type Signature = (&'static str, Function, &'static [&'static str]);

/// No host function may take one of these names.
const RESERVED: [Signature; 24] = [
    ("min", Function::Binary(Binary::Min), &["a", "b", "..."]),
    ("max", Function::Binary(Binary::Max), &["a", "b", "..."]),
    ("clamp", Function::Clamp, &["x", "low", "high"]),
    ("abs", Function::Unary(Unary::Abs), &["x"]),
    ("floor", Function::Unary(Unary::Floor), &["x"]),
    ("ceil", Function::Unary(Unary::Ceil), &["x"]),
    ("round", Function::Unary(Unary::Round), &["x"]),
    ("if", Function::If, &["condition", "then", "otherwise"]),
    ("chance", Function::Unary(Unary::Chance), &["probability"]),
    ("random", Function::Binary(Binary::Random), &["low", "high"]),
    ("curve", Function::Curve, &["name", "x"]),
    ("live", Function::Live, &["source.attribute"]),
    ("base", Function::Ask(Question::Base), &["entity", "attribute"]),
    ("tag", Function::Ask(Question::Tag), &["entity", "tag"]),
    ("stacks", Function::Ask(Question::Stacks), &["entity", "effect", "[from]"]),
    ("instances", Function::Ask(Question::Instances), &["entity", "effect", "[from]"]),
    ("remaining", Function::Ask(Question::Remaining), &["entity", "effect", "[from]"]),
    ("shield", Function::Ask(Question::Shield), &["entity"]),
    ("cooldown", Function::Ask(Question::Cooldown), &["entity", "ability"]),
    ("group_cooldown", Function::Ask(Question::GroupCooldown), &["entity", "group"]),
    ("charges", Function::Ask(Question::Charges), &["entity", "ability"]),
    ("casting", Function::Ask(Question::Casting), &["entity", "[label]"]),
    ("alive", Function::Ask(Question::Alive), &["entity"]),
    ("exists", Function::Ask(Question::Exists), &["entity"]),
];

/// A host function of the same name wins over these. New functions go here, so that no file breaks.
const YIELDING: [Signature; 10] = [
    ("pow", Function::Binary(Binary::Pow), &["x", "exponent"]),
    ("sqrt", Function::Unary(Unary::Sqrt), &["x"]),
    ("ln", Function::Unary(Unary::Ln), &["x"]),
    ("mod", Function::Binary(Binary::Mod), &["x", "divisor"]),
    ("roll", Function::Binary(Binary::Roll), &["dice", "sides"]),
    ("has_label", Function::HasLabel, &["label"]),
    ("same", Function::Ask(Question::Same), &["entity", "entity"]),
    ("cast_elapsed", Function::Ask(Question::CastElapsed), &["entity"]),
    ("channelling", Function::Ask(Question::Channelling), &["entity"]),
    ("summons", Function::Ask(Question::Summons), &["entity", "template"]),
];

pub(super) fn is_reserved_function(name: &str) -> bool {
    RESERVED.iter().any(|known| known.0 == name)
}

impl Function {
    fn draws(self) -> bool {
        matches!(self, Self::Unary(Unary::Chance) | Self::Binary(Binary::Random | Binary::Roll))
    }

    /// Whether a standing formula may call it.
    fn is_steady(self) -> bool {
        use Question::{Base, Instances, Stacks, Tag};
        match self {
            Self::HasLabel => false,
            Self::Ask(question) => matches!(question, Base | Tag | Stacks | Instances),
            _ => !self.draws(),
        }
    }
}

fn as_word(argument: &Syntax) -> Option<Word> {
    match &argument.form {
        Form::Name(parts) => Some(Word::joined(parts)),
        _ => None,
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn call(&mut self, function: &Word, arguments: &[Syntax]) -> Option<Expr> {
        let (name, declared) = (function.text.as_str(), &self.compiler.rules.host_functions);
        if let Some(signature) = RESERVED.iter().find(|known| known.0 == name) {
            return self.built_in_call(signature, function, arguments);
        }
        if let Some(id) = declared.lookup(name) {
            self.compiler.note_use(self.at, HostFunctionId::KIND, name);
            return self.host_call(id, function, arguments);
        }
        let words: Option<Vec<_>> = arguments.iter().map(as_word).collect();
        if let Some(answer) = words.and_then(|words| self.host_value(function, &words)) {
            return answer;
        }
        if let Some(signature) = YIELDING.iter().find(|known| known.0 == name) {
            return self.built_in_call(signature, function, arguments);
        }
        let known = RESERVED.iter().chain(&YIELDING).map(|known| known.0).chain(declared.names());
        self.compiler.report.unknown(self.place(&function.span), "function", name, known);
        None
    }

    fn built_in_call(
        &mut self,
        signature: &Signature,
        word: &Word,
        arguments: &[Syntax],
    ) -> Option<Expr> {
        let &(name, function, parameters) = signature;
        let counts = match parameters {
            [needed @ .., "..."] => needed.len()..=usize::MAX,
            [needed @ .., last] if last.starts_with('[') => needed.len()..=parameters.len(),
            _ => parameters.len()..=parameters.len(),
        };
        if !counts.contains(&arguments.len()) {
            let usage = format!("{name}({})", parameters.join(", "));
            return self.fail(&word.span, format!("wrong number of arguments: write `{usage}`"));
        }
        if self.site.standing && !function.is_steady() {
            return self.not_standing(word);
        }
        if let Some(reason) = self.site.bar_on_dice.filter(|_| function.draws()) {
            return self.fail(&word.span, format!("`{name}` cannot be used here: {reason}"));
        }
        match function {
            Function::Unary(Unary::Chance) => self.chance(&arguments[0]),
            Function::Unary(operator) => {
                Some(Expr::Unary(operator, self.expr(&arguments[0])?.into()))
            }
            Function::Binary(operator) => (self.values(arguments)?.into_iter())
                .reduce(|left, right| Expr::Binary(operator, [left, right].into()).folded()),
            Function::Clamp => self.values(arguments)?.try_into().ok().map(Expr::Clamp),
            Function::If => self.values(arguments)?.try_into().ok().map(Expr::If),
            Function::Curve => self.curve(&arguments[0], &arguments[1]),
            Function::Live => self.live(&arguments[0]),
            Function::HasLabel => self.has_label(word, &arguments[0]),
            Function::Ask(question) => {
                let subject = self.entity(&arguments[0]);
                let query = self.query(question, &arguments[1..]);
                Some(Expr::Query(subject?, query?))
            }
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

    fn entity(&mut self, argument: &Syntax) -> Option<Subject> {
        self.word(argument).and_then(|who| self.subject(&who))
    }

    fn label(&mut self, argument: &Syntax) -> Option<Label> {
        let label = self.word(argument)?;
        self.compiler.label(self.place(&label.span), &label.text, Usage::Needs)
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

    fn has_label(&mut self, function: &Word, argument: &Syntax) -> Option<Expr> {
        if self.site.home != Home::Pipeline && self.site.trigger().is_none() {
            let message =
                "`has_label` has a value only in triggers, and in damage and heal formulas";
            return self.fail(&function.span, message);
        }
        Some(Expr::Variable(Variable::HasLabel(self.label(argument)?)))
    }

    /// `rest` is the arguments after the entity, whose number the caller has checked.
    fn query(&mut self, question: Question, rest: &[Syntax]) -> Option<Query> {
        let rules = self.compiler.rules;
        Some(match question {
            Question::Base => Query::Base(self.definition(&rules.attributes, &rest[0])?),
            Question::Tag => {
                let tag = self.word(&rest[0])?;
                Query::Tag(self.compiler.tag(self.place(&tag.span), &tag.text, Usage::Needs)?)
            }
            Question::Stacks | Question::Instances | Question::Remaining => {
                let effect = self.definition(&rules.effects, &rest[0]);
                self.compiler.notes.iter_mut().for_each(|notes| notes.queried.extend(effect));
                let from = match rest.get(1) {
                    Some(from) if self.site.standing => {
                        return self.word(from).and_then(|from| self.not_standing(&from));
                    }
                    Some(from) => Some(self.entity(from)?),
                    None => None,
                };
                match (question, from) {
                    (Question::Stacks, None) => Query::Stacks(effect?),
                    (Question::Stacks, Some(from)) => Query::StacksFrom(effect?, from),
                    (Question::Instances, None) => Query::Instances(effect?),
                    (Question::Instances, Some(from)) => Query::InstancesFrom(effect?, from),
                    (_, None) => Query::Remaining(effect?),
                    (_, Some(from)) => Query::RemainingFrom(effect?, from),
                }
            }
            Question::Cooldown => Query::Cooldown(self.definition(&rules.abilities, &rest[0])?),
            Question::GroupCooldown => {
                Query::GroupCooldown(self.definition(&rules.groups, &rest[0])?)
            }
            Question::Charges => Query::Charges(self.definition(&rules.abilities, &rest[0])?),
            Question::Shield => Query::Shield,
            Question::Casting if rest.is_empty() => Query::Casting,
            Question::Casting => Query::CastingLabelled(self.label(&rest[0])?),
            Question::CastElapsed => {
                self.compiler.needs_format_5 = true;
                Query::CastElapsed
            }
            Question::Channelling => Query::Channelling,
            Question::Summons => Query::Summons(self.definition(&rules.templates, &rest[0])?),
            Question::Same => Query::Same(self.entity(&rest[0])?),
            Question::Alive => Query::Alive,
            Question::Exists => Query::Exists,
        })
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
