//! The disk: opens projects, and finds out before a long run that a result could not be written.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use massforge::{Diagnostic, Document, KeyPath, Save, SaveError, SaveKind};
use massforge_workbench::{Error, Project};
use serde::Deserialize;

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
    let document = Document::load(path).map_err(|error| {
        if !is_save(path).unwrap_or(false) {
            return Error::from(error);
        }
        let message = format!("`{}` is a save, not a rules file", path.display());
        let help = "`massforge run RULES --load SAVE` plays on from it, and `massforge inspect SAVE` shows it";
        Diagnostic::error(KeyPath::root(), message).with_help(help).into()
    })?;
    Ok(Project::new(document, |path| Document::load(path)))
}

/// A file that was there is replaced whole or not at all.
pub fn write(path: &Path, text: &str) -> Result<(), Error> {
    massforge::write_atomically(path, text.as_bytes()).map_err(|it| save_error("write", path, it))
}

pub fn check_page(path: &Path) -> Result<(), Error> {
    let extension = resolved(path).extension().map(|extension| extension.to_ascii_lowercase());
    let is_page = extension.is_some_and(|extension| extension == "html" || extension == "htm");
    if would_replace(path)? && !is_page {
        return Err(error("write", path, "it exists, and only an .html file is replaced"));
    }
    Ok(())
}

/// `page` is where the same play's report goes.
pub fn check_save(path: &Path, page: Option<&Path>) -> Result<(), Error> {
    let refuse = |cause| Err(error("write", path, cause));
    let unreadable = |cause| error("replace", path, cause);
    if page.is_some_and(|page| resolved(page) == resolved(path)) {
        refuse("`--save` and `--report` name the same file")
    } else if would_replace(path)? && !is_save(path).map_err(unreadable)? {
        refuse("it exists, and only a massforge save is replaced")
    } else {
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

const HEAD_BYTES: u64 = 4096;

/// Whether the file begins as a save does. One that is damaged further on, or newer, counts.
fn is_save(path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    // Opening a pipe could wait for ever.
    if path.is_file() {
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    }
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    Ok(match text.trim_ascii_start() {
        [] => false,
        // The engine takes any JSON for a damaged save, but a real one's only key is its kind.
        [b'{', keys @ ..] => {
            SaveKind::deserialize(&mut serde_json::Deserializer::from_slice(keys)).is_ok()
        }
        _ => !matches!(Save::from_bytes(&head), Err(SaveError::NotASave)),
    })
}
