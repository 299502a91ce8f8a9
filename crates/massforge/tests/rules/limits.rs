//! Input of any size or shape gives rules or an error, within the stated limits.

use massforge::spec::{AttributeSpec, EffectSpec, RulesSpec};
use massforge::{Document, Rules, Sources};

use super::load;

fn formula(text: &str) -> Result<Rules, massforge::RulesError> {
    load(&format!("[attributes.a]\nmax = '{text}'"))
}

#[track_caller]
fn assert_refused(result: Result<Rules, massforge::RulesError>, words: &str) {
    let shown = result.unwrap_err().to_string();
    assert!(shown.contains(words), "{shown}");
}

#[test]
fn formulas_load_up_to_their_limits_and_no_further() {
    formula(&["mana"; 256].join("+")).unwrap();
    formula(&format!("{}mana{}", "abs(".repeat(100), ")".repeat(100))).unwrap();
    assert_refused(formula(&["mana"; 257].join("+")), "256 operations deep");
    assert_refused(formula(&format!("min({})", ["mana"; 300].join(","))), "256 operations deep");
    for opener in ["(", "-", "+", "not ", "abs("] {
        assert_refused(formula(&opener.repeat(3000)), "nested more than 100");
    }
    assert_refused(formula(&" ".repeat(20_000)), "longer than 16384");
}

#[test]
fn deep_toml_is_refused() {
    let dotted = ["k"; 70].join(".");
    let tables = format!("a = {}1{}", format!("{{ {dotted} = ").repeat(70), "}".repeat(70));
    for text in
        [format!("a = {}", "[".repeat(10_000)), format!("{} = 1", ["k"; 10_000].join(".")), tables]
    {
        assert_refused(Rules::from_toml(&text), "nest more than 64");
    }
}

#[test]
fn too_much_of_anything_is_refused() {
    assert_refused(
        Rules::from_sources(&Sources::new("m", vec![b' '; (8 << 20) + 1])),
        "limit of 8 MiB",
    );
    let names = |count| (0..count).map(|n| format!("n{n}"));
    assert_refused(
        Rules::from_spec(
            &RulesSpec::new().attributes(names(4097).map(|name| (name, AttributeSpec::new()))),
        ),
        "limit is 4096",
    );
    assert_refused(Rules::from_spec(&RulesSpec::new().events(names(65_536))), "limit is 65535");
    assert_refused(
        load(&format!("[abilities.a]\ninterrupted_by = {:?}", Vec::from_iter(names(65)))),
        "at most 64",
    );
}

#[test]
fn long_chains_of_definitions_need_no_deep_stack() {
    let attributes = (0..4096)
        .map(|n| (format!("a{n}"), AttributeSpec::new().max(format!("a{}", (n + 1) % 4096))));
    assert_refused(Rules::from_spec(&RulesSpec::new().attributes(attributes)), "`a4095` -> …");
    let link = |n: i32| {
        EffectSpec::new().duration(1).tags([format!("t{}", n + 1)]).suspended_by([format!("t{n}")])
    };
    let rules = Rules::from_spec(
        &RulesSpec::new().effects((0..10_000).map(|n| (format!("e{n}"), link(n)))),
    )
    .unwrap();
    assert_eq!(rules.effects().nth(9_999).map(|id| rules.name(id)), Some("e9999"));
}

#[test]
fn a_flood_of_mistakes_is_cut_short() {
    let found = load(&format!(
        "[templates.t]\neffects = {:?}",
        (0..3000).map(|n| n.to_string()).collect::<Vec<_>>()
    ));
    let found = found.unwrap_err().into_diagnostics();
    assert_eq!(
        (found.len(), found[1000].message()),
        (1001, "only the first 1000 problems are shown")
    );
    assert_eq!(
        load(&format!("[templates.t]\ntags = {:?}", [1; 300])).unwrap_err().diagnostics().len(),
        300
    );
}

/// Damages each example of the manual in many ways, with a fixed sequence.
#[test]
fn damaged_files_never_panic() {
    const SCRAPS: [&str; 16] =
        ["", "\"", "'", "[", "]", "{", "}", "\n", "é", "\\", "-", ".", "0", "1e99", ",", "true"];
    let (mut state, mut refused) = (1_usize, 0);
    let mut next = |below: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 16 & 0x7fff) % below
    };
    for example in super::manual::examples() {
        for _ in 0..60 {
            let mut text = example.to_owned();
            let start = text.floor_char_boundary(next(text.len()));
            text.replace_range(
                start..text.floor_char_boundary(start + next(4)),
                SCRAPS[next(SCRAPS.len())],
            );
            let mut sources = super::manual::sources();
            sources.insert("main.toml", text);
            if let Err(error) =
                Document::from_sources(&sources).and_then(|document| document.warnings())
            {
                assert!(error.to_string().starts_with("error"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 100);
}
