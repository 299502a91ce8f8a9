//! Tries a property on many cases, and shrinks the first that fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use massforge::Rules;

use crate::case::Case;
use crate::driver::load;
use crate::generate::{self, Style};
use crate::observed::Verdict;

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}")))
}

fn fault(
    property: impl Fn(&Case, &Rules) -> Verdict,
    case: &Case,
    rules: &Rules,
) -> Option<String> {
    let verdict = catch_unwind(AssertUnwindSafe(|| property(case, rules)));
    verdict.unwrap_or_else(|_| Err("it panicked, as shown above".into())).err()
}

/// Tries `quick` cases, unless the environment asks for others.
pub fn check(quick: u64, style: Style, property: impl Fn(&Case, &Rules) -> Verdict) {
    let first = setting("MASSFORGE_SEED").unwrap_or(0);
    for seed in first..first + setting("MASSFORGE_CASES").unwrap_or(quick) {
        let case = generate::case(seed, style);
        let rules = load(&case).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{case}"));
        if fault(&property, &case, &rules).is_some() {
            let fault_of = |case: &Case| fault(&property, case, &load(case).ok()?);
            let shrinks = setting("MASSFORGE_SHRINK") != Some(0);
            let small = if shrinks { case.shrunk(|case| fault_of(case).is_some()) } else { case };
            panic!(
                "MASSFORGE_SEED={seed} fails {}\n\n{small}",
                fault_of(&small).unwrap_or_default()
            );
        }
    }
}
