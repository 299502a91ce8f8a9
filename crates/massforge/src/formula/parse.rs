//! Parses a formula into a tree whose names are not yet resolved.

use std::ops::Range;

use super::lex::{Lexer, SyntaxError, Token, Word};
use super::{Binary, Unary};
use crate::number::Number;

/// The longest formula, in bytes.
const MAX_LENGTH: usize = 16_384;
/// How deep brackets, calls and prefixes may nest. It bounds the parser's own recursion.
const MAX_NESTING: usize = 100;
/// How deep the tree may be, where each operator of a chain adds a level. It bounds every later walk.
const MAX_DEPTH: usize = 256;

#[derive(Debug)]
pub(crate) struct Syntax {
    pub(crate) form: Form,
    pub(crate) span: Range<usize>,
    depth: usize,
}

#[derive(Debug)]
pub(crate) enum Form {
    Number(Number),
    /// The dotted parts, of which there is at least one.
    Name(Vec<Word>),
    Call(Word, Vec<Syntax>),
    Prefix(Unary, Box<Syntax>),
    Infix(Infix, Box<[Syntax; 2]>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Infix {
    Or,
    And,
    Binary(Binary),
}

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Nothing,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
}

impl Word {
    /// The parts as one dotted name.
    pub(crate) fn joined(parts: &[Self]) -> Self {
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        let ends = parts.first().zip(parts.last());
        let span = ends.map_or(0..0, |(first, last)| first.span.start..last.span.end);
        Self { text: texts.join("."), span }
    }
}

impl Syntax {
    fn new(form: Form, span: Range<usize>) -> Result<Self, SyntaxError> {
        let children: &[Self] = match &form {
            Form::Number(_) | Form::Name(_) => &[],
            Form::Call(_, arguments) => arguments,
            Form::Prefix(_, operand) => std::slice::from_ref(operand),
            Form::Infix(_, pair) => &pair[..],
        };
        // A call of `min` or `max` compiles to a chain as long as its arguments.
        let links = children.len().saturating_sub(1).max(1);
        let depth = links + children.iter().map(|child| child.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            let message = format!("the formula is more than {MAX_DEPTH} operations deep");
            return Err(SyntaxError { span, message });
        }
        Ok(Self { form, span, depth })
    }
}

#[cfg(any(test, feature = "toml"))]
pub(crate) fn parse(text: &str) -> Result<Syntax, SyntaxError> {
    parse_within(text, 0..text.len())
}

/// Parses a part of a text. Spans count from the start of the whole.
pub(crate) fn parse_within(text: &str, span: Range<usize>) -> Result<Syntax, SyntaxError> {
    if span.len() > MAX_LENGTH {
        let message = format!("the formula is longer than {MAX_LENGTH} bytes");
        return Err(SyntaxError { span, message });
    }
    let mut lexer = Lexer::new(&text[..span.end], span.start);
    let (token, span) = lexer.token()?;
    let mut parser = Parser { text, lexer, token, span, taken_to: 0 };
    let syntax = parser.expression(Binding::Nothing, 0)?;
    parser.expect(&Token::End, "an operator")?;
    Ok(syntax)
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    /// The next token, and where it is.
    token: Token,
    span: Range<usize>,
    /// Where the token before it ended.
    taken_to: usize,
}

impl Parser<'_> {
    fn take(&mut self) -> Result<Token, SyntaxError> {
        let (token, span) = self.lexer.token()?;
        self.taken_to = std::mem::replace(&mut self.span, span).end;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn unexpected(&self, span: Range<usize>, wanted: &str) -> SyntaxError {
        let message = match &self.text[span.clone()] {
            "" => format!("expected {wanted}, but the formula ends"),
            found => format!("expected {wanted}, found `{found}`"),
        };
        SyntaxError { span, message }
    }

    fn expect(&mut self, token: &Token, wanted: &str) -> Result<(), SyntaxError> {
        if self.token != *token {
            return Err(self.unexpected(self.span.clone(), wanted));
        }
        self.take().map(drop)
    }

    fn infix(&self) -> Option<(Infix, Binding)> {
        let binding = |operator| match operator {
            Binary::Add | Binary::Subtract => Binding::Sum,
            Binary::Multiply | Binary::Divide => Binding::Product,
            _ => Binding::Comparison,
        };
        match self.token {
            Token::Or => Some((Infix::Or, Binding::Or)),
            Token::And => Some((Infix::And, Binding::And)),
            Token::Operator(operator) => Some((Infix::Binary(operator), binding(operator))),
            _ => None,
        }
    }

    /// Reads operands for as long as their operators bind tighter than `outer`.
    fn expression(&mut self, outer: Binding, nesting: usize) -> Result<Syntax, SyntaxError> {
        let start = self.span.start;
        if nesting > MAX_NESTING {
            let message = format!("the formula is nested more than {MAX_NESTING} deep");
            return Err(SyntaxError { span: self.span.clone(), message });
        }
        let mut left = self.operand(nesting + 1)?;
        while let Some((operator, binding)) = self.infix().filter(|&(_, binding)| binding > outer) {
            self.take()?;
            let right = self.expression(binding, nesting + 1)?;
            left =
                Syntax::new(Form::Infix(operator, Box::new([left, right])), start..self.taken_to)?;
        }
        Ok(left)
    }

    fn operand(&mut self, nesting: usize) -> Result<Syntax, SyntaxError> {
        let first = self.span.clone();
        let form = match self.take()? {
            Token::Number(number) => Form::Number(number),
            Token::Name(parts) if self.token == Token::Open => {
                Form::Call(Word::joined(&parts), self.arguments(nesting)?)
            }
            Token::Name(parts) => Form::Name(parts),
            Token::Not => Form::Prefix(Unary::Not, self.expression(Binding::Not, nesting)?.into()),
            Token::Operator(Binary::Subtract) => {
                Form::Prefix(Unary::Negate, self.expression(Binding::Negation, nesting)?.into())
            }
            Token::Operator(Binary::Add) => return self.expression(Binding::Negation, nesting),
            Token::Open => {
                let inner = self.expression(Binding::Nothing, nesting)?;
                return self.expect(&Token::Close, "`)`").map(|()| inner);
            }
            _ => return Err(self.unexpected(first, "a value")),
        };
        Syntax::new(form, first.start..self.taken_to)
    }

    fn arguments(&mut self, nesting: usize) -> Result<Vec<Syntax>, SyntaxError> {
        self.take()?;
        let mut arguments = Vec::new();
        while self.token != Token::Close {
            if !arguments.is_empty() {
                self.expect(&Token::Comma, "`,` or `)`")?;
            }
            arguments.push(self.expression(Binding::Nothing, nesting)?);
        }
        self.take()?;
        Ok(arguments)
    }
}
