//! Telling whether a formula has changed since a save was made.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::formula::{Body, Expr, Formula};
use crate::rules::{Definitions, pieces};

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
        |(old, new): (&&str, &&str)| old == new || rules.successors(old).any(|name| name == *new);
    old.len() == new.len() && old.iter().zip(&new).all(same)
}

/// Whether a saved formula drew from the generator.
pub(super) fn has_dice(text: &str) -> bool {
    let words = Vec::from_iter(pieces(text).filter(|piece| !piece.trim().is_empty()));
    words.windows(2).any(|pair| matches!(pair, ["random" | "chance" | "roll", "("]))
}
