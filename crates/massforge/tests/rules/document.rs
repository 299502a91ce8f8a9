//! Tools read their own tables, and report mistakes in them as the engine does.

use massforge::spec::ActionSpec;
use massforge::{Diagnostic, DiagnosticCode, Document, KeyPath, Number};

use super::brief;

const TEXT: &str = "[attributes.a]
default = 1
[scenario]
steps = [
  { damage = '1 + oops', outcome = 'ok' },
  { damge = 1, outcom = 'ok', kind = 3 },
]";

fn step(index: usize) -> KeyPath {
    KeyPath::root().key("scenario").key("steps").index(index)
}

#[test]
fn an_action_is_read_without_the_tools_own_keys() {
    let document = Document::from_toml(TEXT).unwrap();
    assert_eq!(document.array_len(&KeyPath::root().key("scenario").key("steps")), Some(2));
    assert_eq!(document.keys(&step(0)).unwrap(), ["damage", "outcome"]);
    assert_eq!(
        document.get_except::<ActionSpec>(&step(0), &["outcome"]),
        Ok(ActionSpec::new().damage("1 + oops"))
    );
    let error = document.get_except::<ActionSpec>(&step(1), &["outcome"]).unwrap_err();
    assert_eq!(
        error.diagnostics().iter().map(brief).collect::<Vec<_>>(),
        [
            "6:5 unknown key `damge` | did you mean `damage`?",
            "6:16 unknown key `outcom` | did you mean `outcome`?",
            "6:38 `kind`: expected a string, found a number",
        ]
    );
}

#[test]
fn any_type_is_read_with_all_of_its_mistakes() {
    #[derive(Debug, serde::Deserialize, PartialEq)]
    struct Fight {
        teams: Vec<String>,
        rounds: std::num::NonZeroU8,
    }
    let path = KeyPath::root().key("scenario");
    let read = |text| Document::from_toml(text).unwrap().get::<Vec<Fight>>(&path);
    assert_eq!(read("scenario = [{ teams = [], rounds = 1 }]").unwrap().len(), 1);
    let error = read(
        "scenario = [{ teams = [1, 'a'], rounds = 0 }, { rounds = 1 }, { team = [], rounds = 1 }]",
    )
    .unwrap_err();
    let columns: Vec<_> =
        error.diagnostics().iter().map(|found| found.location().unwrap().column()).collect();
    assert_eq!(columns, [24, 42, 47, 65], "{error}");
    assert!(read("").unwrap_err().to_string().contains("`scenario` is missing"));
}

#[test]
fn a_relative_mistake_is_placed_under_its_step() {
    let found = Diagnostic::error(KeyPath::root().key("damage"), "bad").at_text(4..8);
    let placed = Document::from_toml(TEXT).unwrap().locate_within(&step(0), found.into());
    assert_eq!(brief(&placed.diagnostics()[0]), "5:19 bad");
}

#[test]
fn a_value_can_be_varied() {
    let mut document = Document::from_toml(TEXT).unwrap();
    let attribute = KeyPath::root().key("attributes").key("a");
    document.set(&attribute.key("default"), Number::from_millionths(2_500_000)).unwrap();
    let rules = document.rules().unwrap();
    assert_eq!(rules.attribute_default(rules.attribute("a").unwrap()).to_string(), "2.5");
    assert!(document.set(&attribute.key("thresholds").index(0).key("below"), 1).is_err());
    document.set(&attribute.key("mx"), 1).unwrap();
    assert!(document.rules().unwrap_err().to_string().contains("did you mean `max`?"));
}

#[test]
fn a_mistake_has_a_code() {
    for (text, code) in [
        ("effects.e.on_apply = [{ damage = 'oops' }]", DiagnosticCode::Unknown("name")),
        ("effects.e.on_apply = [{ damage = 'oops(1)' }]", DiagnosticCode::Unknown("function")),
        ("templates.t.effects = ['oops']", DiagnosticCode::Unknown("effect")),
        ("templates.t.oops = 1", DiagnosticCode::Unknown("key")),
        ("templates.t.tags = 1", DiagnosticCode::Invalid),
    ] {
        assert_eq!(super::mistakes(text)[0].code(), code, "{text}");
    }
}
