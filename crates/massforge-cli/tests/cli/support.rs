//! Runs the program and reads what it printed.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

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
                (text.contains("[scenario]")
                    || text.contains("scenario.steps")
                    || text.starts_with("# error:"))
                .then_some(path),
            );
        }
    }
    found.sort();
    found
}

/// The rules under [`Project::with_steps`].
pub const RULES: &str = r#"
attributes.health = { default = 100, lethal = true }
attributes.vigour = { formula = "health * 2" }
effects.poison = { duration = "3s", period = "1s", on_pulse = [{ damage = 10 }] }
abilities.bolt = { targeting = "other", inputs = { level = 1 }, on_execute = [{ damage = "input.level" }] }
templates.orc = { abilities = ["bolt"] }
"#;

/// A temporary directory that the program runs in.
pub struct Project(TempDir);

impl Project {
    pub fn new(scenario: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("main.toml", scenario);
        project
    }

    /// The first step is on line 9.
    pub fn with_steps(steps: &str) -> Self {
        Self::new(&scenario(steps))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), contents).unwrap();
    }

    pub fn massforge(&self, arguments: &[&str]) -> Printed {
        massforge(self.path(), arguments)
    }

    pub fn run(&self, options: &[&str]) -> Printed {
        self.massforge(&[&["run", "main.toml"], options].concat())
    }
}

pub fn scenario(steps: &str) -> String {
    format!("{RULES}[scenario]\nsteps = [\n{}\n]\n", steps.trim())
}

impl Printed {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that one of the streams has the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let (out, err) = (&self.stdout, &self.stderr);
        assert!(out.contains(text) || err.contains(text), "no {text:?} in:\n{out}{err}");
        self
    }

    /// The JSON lines that have this key.
    pub fn lines(&self, key: &str) -> Vec<Value> {
        let lines = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line.get(key).is_some()).collect()
    }

    pub fn hash(&self) -> String {
        self.lines("summary")[0]["summary"]["hash"].as_str().unwrap().to_owned()
    }
}
