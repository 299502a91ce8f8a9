//! Every example, and every scenario under `tests/cases`, holds and verifies.
//! One whose first line is `# error: WORD` must be refused by that word.

use std::path::Path;

use crate::support::{CRATE, Project, massforge, scenarios_in};

/// Replaying such a crowd takes minutes unoptimised, so only `cargo test --release` does it at full size.
pub fn is_crowded(scenario: &str) -> bool {
    let is_large = |count: &str| count.bytes().take_while(u8::is_ascii_digit).count() > 4;
    scenario.split("count = ").skip(1).any(is_large)
}

/// Even one play of a million does.
const MILLION: &str = "count = 1000000 }";

fn fault(case: &Path) -> Option<String> {
    let text = std::fs::read_to_string(case).unwrap();
    if cfg!(debug_assertions) && text.contains(MILLION) {
        Project::new(&text.replace(MILLION, "count = 3000 }"))
            .run(&["--verify"])
            .exits(0)
            .says("✓");
        return None;
    }
    let mut arguments = vec!["run", case.to_str().unwrap()];
    if !(cfg!(debug_assertions) && is_crowded(&text)) {
        arguments.push("--verify");
    }
    let printed = massforge(Path::new(CRATE), &arguments);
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

macro_rules! folders {
    ($($folder:ident),*) => {$(
        #[test]
        fn $folder() {
            all_hold(concat!("tests/cases/", stringify!($folder)));
        }
    )*};
}

folders!(
    authoring,
    blows,
    casts,
    clocks,
    combat,
    core,
    corrections,
    fine_points,
    hooks,
    instances,
    links,
    loops,
    reports,
    saves,
    sheets
);

#[test]
fn examples() {
    all_hold("../../examples");
}

#[test]
fn the_horde_verifies_at_a_hundredth_of_its_size() {
    let horde =
        std::fs::read_to_string(Path::new(CRATE).join("../../examples/horde.toml")).unwrap();
    let replays =
        Project::new(&horde.replace("0000 }", "00 }")).run(&["--json", "--verify"]).lines("verify");
    assert_eq!(replays.iter().map(|line| &line["ok"]).collect::<Vec<_>>(), [true; 4]);
}

#[test]
fn demo() {
    massforge(Path::new(CRATE), &["demo", "--verify"]).exits(0).says("dies");
}
