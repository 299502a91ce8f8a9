//! Every example, and every scenario under `tests/cases`, holds and verifies.
//! One whose first line is `# error: WORD` must be refused by that word.

use std::path::Path;

use crate::support::{CRATE, massforge, scenarios_in};

fn fault(case: &Path) -> Option<String> {
    let text = std::fs::read_to_string(case).unwrap();
    let printed = massforge(Path::new(CRATE), &["run", case.to_str().unwrap(), "--verify"]);
    let holds = match text.lines().next().and_then(|line| line.strip_prefix("# error:")) {
        Some(word) => printed.status == Some(2) && printed.stderr.contains(word.trim()),
        None => printed.status == Some(0) && printed.stdout.contains('✓'),
    };
    (!holds).then(|| format!("{}\n{}{}", case.display(), printed.stdout, printed.stderr))
}

fn all_hold(folder: &str) {
    let cases = scenarios_in(&Path::new(CRATE).join(folder));
    let faults: Vec<_> = cases.iter().filter_map(|case| fault(case)).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn core() {
    all_hold("tests/cases/core");
}

#[test]
fn combat() {
    all_hold("tests/cases/combat");
}

#[test]
fn saves() {
    all_hold("tests/cases/saves");
}

#[test]
fn examples() {
    all_hold("../../examples");
}

#[test]
fn demo() {
    massforge(Path::new(CRATE), &["demo", "--verify"]).exits(0).says("dies");
}
