//! `massforge new`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use massforge_workbench::Error;
use massforge_workbench::text::{printable, shell_word};

use crate::exit::Verdict;
use crate::files;
use crate::terminal::Stdout;

const FILES: [(&str, &str); 2] = [
    ("rules.toml", include_str!("starter/rules.toml")),
    ("fight.toml", include_str!("starter/fight.toml")),
];

const NEXT: &str = "  massforge check fight.toml
  massforge run fight.toml --report fight.html
  massforge sim fight.toml --runs 1000 --vary effects.poison.duration=6,8,10";

/// Start a project: commented rules, and a scenario with checks and a fight
#[derive(Debug, Args)]
#[command(after_help = "\
Example:
  massforge new my-game
  massforge run my-game/fight.toml --report fight.html")]
pub struct New {
    /// The folder to write them in. It is made if need be, and no file in it is replaced
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
}

impl New {
    pub fn execute(self) -> Result<Verdict, Error> {
        fs::create_dir_all(&self.dir).map_err(|error| files::error("create", &self.dir, error))?;
        let mut made = Vec::new();
        for (name, text) in FILES {
            let path = self.dir.join(name);
            if let Err(error) = create(&path, text, &mut made) {
                made.iter().for_each(|path| drop(fs::remove_file(path)));
                return Err(refusal(&path, &error));
            }
        }
        let (dir, names) = (printable(&self.dir.to_string_lossy()), FILES.map(|(name, _)| name));
        let (names, word) = (names.join(" and "), shell_word(&dir));
        Stdout::print(format_args!("Wrote {names} in {dir}. Try:\n\n  cd {word}\n{NEXT}"))?;
        Ok(Verdict::Held)
    }
}

/// Fails on anything that is there already, a dangling link included.
fn create(path: &Path, text: &str, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    made.push(path.to_owned());
    file.write_all(text.as_bytes())
}

fn refusal(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => {
            files::error("create", path, "it exists already, so nothing was written")
        }
        _ => files::error("create", path, error),
    }
}
