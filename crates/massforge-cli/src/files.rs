//! The disk: opens projects, and finds out before a long run that a result could not be written.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use massforge::{Diagnostic, Document, KeyPath, Save, SaveError, SaveKind};
use massforge_workbench::sim::is_findings;
use massforge_workbench::{Error, Project, is_report};
use serde::Deserialize;

use crate::exit::Verdict;
use crate::terminal::Stdout;

const HEAD_BYTES: u64 = 4096;

/// As in "cannot read `a.save`: it is truncated".
pub fn error(verb: &str, path: &Path, cause: impl Display) -> Error {
    Error::new(format_args!("cannot {verb} `{}`: {cause}", path.display()))
}

/// The same for an error of the engine's, which may name the file itself.
pub fn save_error(verb: &str, path: &Path, cause: SaveError) -> Error {
    match cause {
        SaveError::Read { cause, .. } | SaveError::Write { cause, .. } => error(verb, path, cause),
        _ => error(verb, path, cause),
    }
}

pub fn project(path: &Path) -> Result<Project, Error> {
    Ok(Project::new(document(path)?, |path| Document::load(path)))
}

pub fn document(path: &Path) -> Result<Document, Error> {
    Document::load(path).map_err(|error| {
        if !head(path).is_ok_and(|head| is_save(&head)) {
            return Error::from(error);
        }
        let message = format!("`{}` is a save, not a rules file", path.display());
        let help = "`massforge run RULES --load SAVE` plays on from it, and `massforge inspect SAVE` shows it";
        Diagnostic::error(KeyPath::root(), message).with_help(help).into()
    })
}

/// A file that was there is replaced whole or not at all.
pub fn write(path: &Path, text: &str) -> Result<(), Error> {
    massforge::write_atomically(path, text.as_bytes()).map_err(|it| save_error("write", path, it))
}

/// A kind of file that the program writes. Each replaces only its own kind.
#[derive(Clone, Copy)]
pub enum Kind {
    Report,
    Save,
    Schema,
    /// The JSON or CSV of a simulation.
    Findings,
    /// It is its user's from then on, so it replaces nothing.
    Rules,
}

impl Kind {
    /// Whether a file of this kind may be written there.
    pub fn check(self, path: &Path) -> Result<(), Error> {
        if !would_replace(path)? {
            return Ok(());
        }
        let head = head(path).map_err(|cause| error("replace", path, cause))?;
        let (is_same_kind, cause) = match self {
            Self::Report => {
                (is_report(&head), "it exists, and only a massforge report is replaced")
            }
            Self::Save => (is_save(&head), "it exists, and only a massforge save is replaced"),
            Self::Schema => (is_schema(path), "it exists, and only a massforge schema is replaced"),
            Self::Findings => {
                (is_findings(&head), "it exists, and only a result of `massforge sim` is replaced")
            }
            Self::Rules => (false, "it exists already"),
        };
        if is_same_kind { Ok(()) } else { Err(error("write", path, cause)) }
    }

    /// Writes the text to the file of `--output` if there is one, and else prints it.
    pub fn deliver(self, output: Option<&Path>, text: &str) -> Result<Verdict, Error> {
        match output {
            Some(path) => self.check(path).and_then(|()| write(path, text))?,
            None => Stdout::print(text.trim_end())?,
        }
        Ok(Verdict::Held)
    }
}

/// `page` is where the same play's report goes.
pub fn check_save(path: &Path, page: Option<&Path>) -> Result<(), Error> {
    if page.is_some_and(|page| resolved(page) == resolved(path)) {
        return Err(error("write", path, "`--save` and `--report` name the same file"));
    }
    Kind::Save.check(path)
}

/// Whether there is a file with something in it.
///
/// # Errors
/// If no file can be written there.
fn would_replace(path: &Path) -> Result<bool, Error> {
    let refuse = |cause| Err(error("write", path, cause));
    match path.metadata() {
        Err(_) if !folder(path).is_dir() => refuse("its folder does not exist"),
        Err(_) => Ok(false),
        Ok(found) if found.is_dir() => refuse("it is a folder"),
        Ok(found) if !found.is_file() => refuse("it is not a regular file"),
        Ok(found) if found.permissions().readonly() => refuse("it is read-only"),
        Ok(found) => Ok(found.len() > 0),
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file that a write would reach, which need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let within = |folder: PathBuf| folder.join(path.file_name().unwrap_or_default());
    fs::canonicalize(path)
        .or_else(|_| fs::canonicalize(folder(path)).map(within))
        .unwrap_or_else(|_| path.to_owned())
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    // Opening a pipe could wait for ever.
    if path.is_file() {
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    }
    Ok(head)
}

fn is_schema(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Titled {
        title: String,
    }
    let json = File::open(path).map(|file| serde_json::from_reader(BufReader::new(file)));
    matches!(json, Ok(Ok(Titled { title })) if title == "massforge rules")
}

/// Whether a file begins as a save does. One that is damaged further on, or newer, counts.
fn is_save(head: &[u8]) -> bool {
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    match text.trim_ascii_start() {
        [] => false,
        // The engine takes any JSON for a damaged save, but a real one's only key is its kind.
        [b'{', keys @ ..] => {
            SaveKind::deserialize(&mut serde_json::Deserializer::from_slice(keys)).is_ok()
        }
        _ => !matches!(Save::from_bytes(head), Err(SaveError::NotASave)),
    }
}
