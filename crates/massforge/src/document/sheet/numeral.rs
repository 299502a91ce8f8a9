//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::document::tree::without_exponent;
use crate::number::{Number, NumberError};

/// What may stand between groups of three digits, besides the mark that is not the decimal one.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

type Reading = Result<Number, NumberError>;

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) enum Mark {
    /// `1.250` is one and a quarter, and `1,250` is 1250.
    #[serde(rename = ".")]
    Point,
    /// `1,250` is one and a quarter, and `1.250` is 1250.
    #[serde(rename = ",")]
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

    /// A number that a program wrote, on which the sheet's mark has no bearing.
    pub(super) fn typed(text: &str) -> Option<Self> {
        let point = reading(text, '.', '.');
        point.map(|_| Self { point, comma: point })
    }

    /// Its values with a decimal point and a decimal comma, if it has two that differ.
    pub(super) fn both_values(&self) -> Option<[Number; 2]> {
        Some([self.point?.ok()?, self.comma?.ok()?]).filter(|[point, comma]| point != comma)
    }

    /// Its value with this mark. Unless `is_strict`, the other serves where that gives none.
    pub(super) fn value(&self, mark: Option<Mark>, is_strict: bool) -> Option<Reading> {
        let (wanted, other) = match mark {
            Some(Mark::Comma) => (self.comma, self.point),
            _ => (self.point, self.comma),
        };
        wanted.or(other.filter(|_| !is_strict))
    }
}

/// What the numbers of a sheet show about its decimal mark.
#[derive(Default)]
pub(super) struct Marks {
    stated: Option<Mark>,
    has_comma: bool,
    /// The fields and the curves with a number, such as `0.5`, that only a decimal point explains.
    fields_with_point: FxHashSet<usize>,
    curves_with_point: FxHashSet<usize>,
}

impl Marks {
    pub(super) fn new(stated: Option<Mark>) -> Self {
        Self { stated, ..Self::default() }
    }

    pub(super) fn learn(&mut self, numeral: &Numeral, field: usize, curve: Option<usize>) {
        self.has_comma |= numeral.point.is_none();
        if numeral.comma.is_none() {
            self.fields_with_point.insert(field);
            self.curves_with_point.extend(curve);
        }
    }

    /// The mark for a number, or `None` if the sheet leaves it open.
    pub(super) fn for_number(
        &self,
        numeral: &Numeral,
        field: usize,
        curve: Option<usize>,
    ) -> Option<Mark> {
        // A `0.5` that was typed as text elsewhere must not make `1.250` a thousand times too small.
        let needs_neighbour =
            numeral.both_values().is_some_and(|[point, comma]| point.abs() < comma.abs());
        let has_neighbour = self.fields_with_point.contains(&field)
            || curve.is_some_and(|curve| self.curves_with_point.contains(&curve));
        self.stated.or(match (!self.fields_with_point.is_empty(), self.has_comma) {
            (true, false) if has_neighbour || !needs_neighbour => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            _ => None,
        })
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
