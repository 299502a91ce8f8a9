//! Splits a formula into tokens.

use std::ops::Range;

use super::Binary;
use crate::number::{Number, NumberError, scale_decimal};
use crate::time::Time;

/// Longer spellings come before those that they start with.
const OPERATORS: [(&str, Binary); 10] = [
    ("<=", Binary::LessOrEqual),
    (">=", Binary::GreaterOrEqual),
    ("==", Binary::Equal),
    ("!=", Binary::NotEqual),
    ("<", Binary::Less),
    (">", Binary::Greater),
    ("+", Binary::Add),
    ("-", Binary::Subtract),
    ("*", Binary::Multiply),
    ("/", Binary::Divide),
];

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub(crate) span: Range<usize>,
    pub(crate) message: String,
}

/// A name, or one dotted part of a name, without its quotes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(Number),
    /// Never empty.
    Name(Vec<Word>),
    Operator(Binary),
    And,
    Or,
    Not,
    Open,
    Close,
    Comma,
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_quote(c: char) -> bool {
    c == '\'' || c == '"'
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    pub(super) fn token(&mut self) -> Result<(Token, Range<usize>), SyntaxError> {
        self.take_while(char::is_whitespace);
        let start = self.at;
        let token = match self.rest().chars().next() {
            None => Token::End,
            Some('0'..='9' | '.') => self.number()?,
            Some(first) if is_word(first) || is_quote(first) => self.name()?,
            Some(first) => self.punctuation(first)?,
        };
        Ok((token, start..self.at))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn number(&mut self) -> Result<Token, SyntaxError> {
        let start = self.at;
        let literal = self.take_while(|c| is_word(c) || c == '.');
        let (digits, flicks) =
            Time::split_unit(literal).unwrap_or((literal, Time::FLICKS_PER_SECOND));
        let millionths =
            scale_decimal(digits, Time::from_flicks(flicks).as_secs_number().millionths())
                .and_then(|wide| i64::try_from(wide).map_err(|_| NumberError::OutOfRange));
        let message = match millionths {
            Ok(millionths) => return Ok(Token::Number(Number::from_millionths(millionths))),
            Err(NumberError::Malformed) => {
                format!("`{literal}` is not a number, nor a time in `ms`, `s`, `min` or `h`")
            }
            Err(error) => error.to_string(),
        };
        Err(SyntaxError { span: start..self.at, message })
    }

    fn name(&mut self) -> Result<Token, SyntaxError> {
        let start = self.at;
        let mut words = vec![self.word()?];
        while self.take(".") {
            words.push(self.word()?);
        }
        Ok(match &self.text[start..self.at] {
            "and" => Token::And,
            "or" => Token::Or,
            "not" => Token::Not,
            _ => Token::Name(words),
        })
    }

    fn word(&mut self) -> Result<Word, SyntaxError> {
        let start = self.at;
        let (text, problem) = match self.rest().chars().next().filter(|&c| is_quote(c)) {
            Some(quote) => {
                self.at += 1;
                let text = self.take_while(|c| c != quote);
                let closed = self.take(&self.text[start..=start]);
                (text, (!closed).then_some("this quote is never closed"))
            }
            None => {
                let text = self.take_while(is_word);
                (text, text.is_empty().then_some("expected a name after the dot"))
            }
        };
        match problem {
            Some(message) => Err(SyntaxError { span: start..self.at, message: message.into() }),
            None => Ok(Word { text: text.to_owned(), span: start..self.at }),
        }
    }

    fn punctuation(&mut self, first: char) -> Result<Token, SyntaxError> {
        if let Some(&(_, operator)) = OPERATORS.iter().find(|(spelling, _)| self.take(spelling)) {
            return Ok(Token::Operator(operator));
        }
        let start = self.at;
        self.at += first.len_utf8();
        let advice = match first {
            '(' => return Ok(Token::Open),
            ')' => return Ok(Token::Close),
            ',' => return Ok(Token::Comma),
            '=' => "; did you mean `==`?",
            '&' => "; did you mean `and`?",
            '|' => "; did you mean `or`?",
            '!' => "; did you mean `not`?",
            '?' => "; did you mean `if(condition, a, b)`?",
            _ => "",
        };
        let message = format!("unexpected `{first}` in a formula{advice}");
        Err(SyntaxError { span: start..self.at, message })
    }
}
