//! The disk: opens projects, and finds out before a long run that a result could not be written.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use massforge::{Diagnostic, Document, KeyPath, Recording, Save, SaveError, SaveKind, WorldSave};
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
        let (what, help) = match head(path) {
            Ok(head) if is_save(&head) => (
                "a save",
                "`massforge run RULES --load SAVE` plays on from it, and `massforge inspect SAVE` shows it",
            ),
            Ok(head) if Recording::begins_with(&head) => ("a recording", "`massforge replay FILE` plays it"),
            _ => return Error::from(error),
        };
        let message = format!("`{}` is {what}, not a rules file", path.display());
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
    Recording,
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
            Self::Recording => (
                Recording::begins_with(&head),
                "it exists, and only a massforge recording is replaced",
            ),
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

/// The files that one play writes.
#[derive(Clone, Copy)]
pub struct Destinations<'a> {
    pub save: Option<&'a Path>,
    pub report: Option<&'a Path>,
    pub recording: Option<&'a Path>,
}

impl Destinations<'_> {
    /// Whether each can be written, and is a file of its own.
    pub fn check(self) -> Result<(), Error> {
        let all = [
            ("--save", Kind::Save, self.save),
            ("--report", Kind::Report, self.report),
            ("--record", Kind::Recording, self.recording),
        ];
        for (place, (option, kind, path)) in all.into_iter().enumerate() {
            let Some(path) = path else { continue };
            let is_same = |other: &Path| resolved(other) == resolved(path);
            if let Some((other, ..)) = all[place + 1..].iter().find(|it| it.2.is_some_and(is_same))
            {
                return Err(error(
                    "write",
                    path,
                    format!("`{option}` and `{other}` name the same file"),
                ));
            }
            kind.check(path)?;
        }
        Ok(())
    }

    /// The play may have taken long, so one result's failure must not lose the other.
    pub fn write(self, save: Option<&WorldSave>, page: Option<&str>) -> Result<(), Error> {
        let saved = self.save.zip(save).map_or(Ok(()), |(path, save)| {
            save.write(path).map_err(|error| save_error("write", path, error))
        });
        saved.and(self.report.zip(page).map_or(Ok(()), |(path, page)| write(path, page)))
    }
}

/// A file that is written as the play goes. One that was there stays until the first write, so a
/// mistake in the rules does not cost it.
pub struct Stream {
    path: PathBuf,
    file: Option<File>,
}

impl Stream {
    pub fn to(path: &Path) -> Self {
        Self { path: path.to_owned(), file: None }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.file {
            Some(file) => file.write(bytes),
            None => File::create(&self.path).and_then(|file| self.file.insert(file).write(bytes)),
        };
        written.map_err(|it| io::Error::new(it.kind(), format!("`{}`: {it}", self.path.display())))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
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
