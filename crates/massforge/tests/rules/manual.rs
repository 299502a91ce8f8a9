//! The examples in the manual's pages about rules load.

use massforge::{Document, Rules, Sources};

const AUTHORING: &str = include_str!("../../../../docs/authoring.md");

const PAGES: [&str; 9] = [
    include_str!("../../../../docs/rules.md"),
    include_str!("../../../../docs/actions.md"),
    include_str!("../../../../docs/effects.md"),
    include_str!("../../../../docs/combat.md"),
    include_str!("../../../../docs/abilities.md"),
    include_str!("../../../../docs/formulas.md"),
    include_str!("../../../../docs/spreadsheets.md"),
    AUTHORING,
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
    for block in blocks("csv ").chain(blocks("json ")) {
        let (name, table) = block.split_once('\n').unwrap();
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

#[test]
fn a_definition_is_shown_as_the_manual_says() {
    let blocks: Vec<_> = AUTHORING.split("```").skip(1).step_by(2).collect();
    let document = Document::from_toml(blocks[0].strip_prefix("toml").unwrap()).unwrap();
    assert_eq!(document.show("whip").unwrap(), blocks[1].strip_prefix("text\n").unwrap());
}
