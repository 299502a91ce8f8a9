//! The promise: modules depend one way, and the scheduler's work cannot grow with the population.
//!
//! `schedule` may name only `store` and `time`, and those may name only each other and `number`.
//! Entities, the state and the world are then out of its reach, whatever it is changed to do.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// In the order of `docs/architecture.md`.
const LAYERS: [&str; 26] = [
    "number",
    "time",
    "scalar_serde",
    "handles",
    "ids",
    "symbols",
    "random",
    "outcome",
    "store",
    "schedule",
    "formula",
    "spec",
    "diagnostics",
    "rules",
    "document",
    "events",
    "state",
    "view",
    "image",
    "action",
    "spawn",
    "gameplay",
    "save",
    "coordinator",
    "world",
    "replication",
];
const SEALED: [&str; 4] = ["schedule", "store", "time", "number"];

/// The crate's modules that a file reaches, `depth` modules below the root.
fn reach(source: &str, depth: usize) -> BTreeSet<String> {
    let code = source.lines().map(|line| line.split("//").next().unwrap_or_default());
    let code: String = code.flat_map(str::split_whitespace).collect();
    let (code, _tests) = code.split_once(")]modtests{").unwrap_or((&code, ""));
    let roots = ["crate::".to_owned(), "super::".repeat(depth)];
    let paths = roots.iter().flat_map(|root| code.split(root.as_str()).skip(1));
    // A glob or a group straight under the root gives an empty name, which is not sealed either.
    paths
        .map(|path| path.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect())
        .collect()
}

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The text of each of a module's files, and how many modules below the root that file is.
fn sources(module: &str) -> Vec<(String, usize)> {
    fn under(place: &Path, depth: usize) -> Vec<(String, usize)> {
        let Ok(files) = fs::read_dir(place) else {
            let depth = depth - usize::from(place.ends_with("mod.rs"));
            return vec![(fs::read_to_string(place.with_extension("rs")).unwrap(), depth)];
        };
        files.flat_map(|file| under(&file.unwrap().path(), depth + 1)).collect()
    }
    under(&source_folder().join(module), 1)
}

#[test]
fn each_module_uses_only_those_before_it() {
    for file in fs::read_dir(source_folder()).unwrap() {
        let path = file.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        let is_code = module != "lib" && !path.ends_with("example.txt");
        assert!(!is_code || LAYERS.contains(&module), "`{module}` has no layer");
    }
    for (place, module) in LAYERS.iter().enumerate() {
        for (source, depth) in sources(module) {
            for reached in reach(&source, depth) {
                assert!(LAYERS[..=place].contains(&&*reached), "`{module}` reaches `{reached}`");
            }
        }
    }
}

#[test]
fn the_scheduler_cannot_reach_entities() {
    for module in SEALED {
        for (source, depth) in sources(module) {
            for reached in reach(&source, depth) {
                assert!(SEALED.contains(&reached.as_str()), "`{module}` reaches `{reached}`");
            }
        }
    }
}

#[test]
fn the_gate_sees_each_way_out() {
    for (line, depth, reached) in [
        ("use crate::state::Entities;", 2, "state"),
        ("fn scan(state: &super::state::State) {}", 1, "state"),
        ("use super :: super :: world::World;", 2, "world"),
        ("use crate::{time::Time, state::State};", 2, ""),
    ] {
        assert_eq!(Vec::from_iter(reach(line, depth)), [reached]);
    }
}
