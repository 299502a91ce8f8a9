//! Telling whether a formula has changed since a save was made.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::formula::{Body, Expr, Formula};
use crate::ids::DefinitionId;
use crate::rules::{Catalog, Definitions};

/// A constant's value, else the text, followed by a digest of each curve that it reads.
pub(super) fn wording(formula: &Formula) -> String {
    let program = match &formula.0 {
        Body::Constant(value) => return value.to_string(),
        Body::Program(program) => program,
    };
    let mut text = program.text.to_string();
    program.root.walk(&mut |node| {
        if let Expr::Curve(curve, _) = node {
            let numbers = curve.keys().iter().flat_map(|&(x, y)| [x, y]);
            let digest = numbers.fold(0, |seed, number| {
                xxh3_64_with_seed(&number.millionths().to_le_bytes(), seed)
            });
            text += &format!(" #{digest:016x}");
        }
    });
    text
}

/// Words, and single characters of everything else.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let piece;
        (piece, text) = text.split_at(word.max(first.len_utf8()));
        Some(piece)
    })
}

/// What the definitions that were once called `word` are called now.
fn successors<'a>(rules: &'a Definitions, word: &str) -> impl Iterator<Item = &'a str> {
    fn renamed<'a, I: DefinitionId, T>(catalog: &'a Catalog<I, T>, word: &str) -> Option<&'a str> {
        catalog.find_saved(word).map(|id| catalog.name(id)).filter(|name| *name != word)
    }
    let Definitions { attributes, effects, abilities, groups, .. } = rules;
    [
        renamed(attributes, word),
        renamed(effects, word),
        renamed(abilities, word),
        renamed(groups, word),
    ]
    .into_iter()
    .flatten()
}

/// Whether a formula is the one that was saved, but for spacing and `renamed_from`.
pub(super) fn is_unchanged(
    rules: &Definitions,
    saved: Option<&str>,
    formula: Option<&Formula>,
) -> bool {
    let (Some(saved), Some(formula)) = (saved, formula) else {
        return saved.is_none() && formula.is_none();
    };
    let present = wording(formula);
    let [old, new] = [saved, &present]
        .map(|text| Vec::from_iter(pieces(text).filter(|piece| !piece.trim().is_empty())));
    let same =
        |(old, new): (&&str, &&str)| old == new || successors(rules, old).any(|name| name == *new);
    old.len() == new.len() && old.iter().zip(&new).all(same)
}

/// A formula's text with each former name replaced by the present one.
pub(super) fn with_present_names(rules: &Definitions, text: &str) -> String {
    pieces(text).map(|piece| successors(rules, piece).next().unwrap_or(piece)).collect()
}

/// Whether a saved formula drew from the generator.
pub(super) fn has_dice(text: &str) -> bool {
    let words = Vec::from_iter(pieces(text).filter(|piece| !piece.trim().is_empty()));
    words.windows(2).any(|pair| matches!(pair, ["random" | "chance" | "roll", "("]))
}
