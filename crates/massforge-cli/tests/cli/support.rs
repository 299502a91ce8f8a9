//! Runs the program and reads what it printed.

use std::path::{Path, PathBuf};
use std::process::Command;

pub const CRATE: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug)]
pub struct Printed {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn command(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_massforge"));
    command.current_dir(directory).args(arguments).env_remove("CLICOLOR_FORCE");
    command
}

pub fn massforge(directory: &Path, arguments: &[&str]) -> Printed {
    let output = command(directory, arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Printed { status: output.status.code(), stdout, stderr }
}

/// The files in a directory, and under it, that have a scenario.
pub fn scenarios_in(directory: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(scenarios_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            let text = std::fs::read_to_string(&path).unwrap();
            found.extend(
                (text.contains("[scenario]") || text.starts_with("# error:")).then_some(path),
            );
        }
    }
    found.sort();
    found
}
