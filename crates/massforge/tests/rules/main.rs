//! Rules load from text, files, spreadsheets and code, and every mistake in them is named and placed.

mod document;
mod files;
mod inheritance;
mod limits;
mod lints;
mod manual;
mod mechanics;
mod mistakes;
mod sheets;
mod spec;
mod tables;
mod tooltips;
mod traps;

use massforge::{Diagnostic, Rules};

/// Follows every sample, so that a sample's lines and columns are its own.
const COMMON: &str = r#"
[attributes.health]
lethal = true
[attributes.mana]
[attributes.might]
formula = 5
[effects.lasting]
duration = 1
inputs = { level = 1 }
[effects.instant]
"#;

fn load(sample: &str) -> Result<Rules, massforge::RulesError> {
    Rules::from_toml(&format!("{sample}{COMMON}"))
}

fn mistakes(sample: &str) -> Vec<Diagnostic> {
    load(sample).expect_err(sample).into_diagnostics()
}

/// `line:column message`, then any help.
fn brief(found: &Diagnostic) -> String {
    let at = found.location().unwrap();
    let help = found.help().map(|help| format!(" | {help}")).unwrap_or_default();
    format!("{}:{} {}{help}", at.line(), at.column(), found.message())
}

/// The sample has exactly one mistake, which starts where `^` is and mentions `words`.
#[track_caller]
fn assert_mistake(marked: &str, words: &str) {
    assert_only(&mistakes(&marked.replace('^', "")), marked, words);
}

#[track_caller]
fn assert_only(found: &[Diagnostic], marked: &str, words: &str) {
    let before = marked.split_once('^').unwrap().0;
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let place = format!("{}:{column} ", before.matches('\n').count() + 1);
    let found: Vec<_> = found.iter().map(brief).collect();
    let as_marked =
        matches!(&found[..], [only] if only.starts_with(&place) && only.contains(words));
    assert!(as_marked, "{marked}\nwanted {place}{words}\nfound {found:#?}");
}
