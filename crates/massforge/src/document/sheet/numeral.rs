//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

use crate::document::tree::without_exponent;
use crate::number::{Number, NumberError};

/// What may stand between groups of three digits, besides the mark that is not the decimal one.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

type Reading = Result<Number, NumberError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

/// What a text is worth with each decimal mark, where it can be read with it.
pub(super) struct Numeral {
    point: Option<Reading>,
    comma: Option<Reading>,
}

impl Numeral {
    /// `None` if the text is not a number with either mark.
    pub(super) fn read(text: &str) -> Option<Self> {
        let (point, comma) = (reading(text, '.', ','), reading(text, ',', '.'));
        point.or(comma).map(|_| Self { point, comma })
    }

    /// The mark that the number shows its file to use, if it does.
    pub(super) fn mark(&self) -> Option<Mark> {
        match (self.point, self.comma) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// The value in a file with this mark, or why there is none.
    pub(super) fn value(&self, mark: Option<Mark>) -> Result<Number, String> {
        let reading = match (self.point, self.comma, mark) {
            (Some(Ok(point)), Some(Ok(comma)), None) if point != comma => {
                let (small, large) = (point.min(comma), point.max(comma));
                return Err(format!("it could mean {small} or {large}; write {small}0 or {large}"));
            }
            (point, comma, Some(Mark::Comma)) => comma.or(point),
            (point, comma, _) => point.or(comma),
        };
        reading.unwrap_or(Err(NumberError::Malformed)).map_err(|error| error.to_string())
    }
}

fn reading(text: &str, decimal: char, grouper: char) -> Option<Reading> {
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<_> = whole.split(|c| c == grouper || GROUPERS.contains(&c)).collect();
    let well_grouped = match &groups[..] {
        [first, rest @ ..] if !rest.is_empty() => {
            let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
            starts_well && exponent.is_empty() && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let whole = groups.concat();
    let mut figures = whole.bytes().chain(fraction.bytes()).peekable();
    if !well_grouped || figures.peek().is_none() || !figures.all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(without_exponent(&format!("{sign}{whole}.{fraction}{exponent}"))?.parse())
}
