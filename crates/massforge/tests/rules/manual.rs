//! The examples in the manual's pages about rules load.

use massforge::{Rules, Sources};

const PAGES: [&str; 4] = [
    include_str!("../../../../docs/rules.md"),
    include_str!("../../../../docs/formulas.md"),
    include_str!("../../../../docs/spreadsheets.md"),
    include_str!("../../../../docs/cookbook.md"),
];

fn blocks(language: &'static str) -> impl Iterator<Item = &'static str> {
    let fenced = PAGES.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    fenced.filter_map(move |block| block.strip_prefix(language))
}

pub(super) fn examples() -> impl Iterator<Item = &'static str> {
    blocks("toml")
}

/// The files that the examples name, under an empty `main.toml`.
pub(super) fn sources() -> Sources {
    let mut sources = Sources::new("main.toml", "");
    sources.insert("spells.toml", "");
    for (name, table) in ["curves.csv", "units.csv"].into_iter().zip(blocks("csv")) {
        sources.insert(name, table);
    }
    sources
}

#[test]
fn every_example_loads() {
    assert!(examples().count() >= 10);
    for example in examples() {
        let mut sources = sources();
        sources.insert("main.toml", example);
        Rules::from_sources(&sources).unwrap();
    }
}
