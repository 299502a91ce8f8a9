//! Why a save could not be made, opened or loaded.

use std::fmt;
use std::path::PathBuf;

use super::kind::SaveKind;
use super::misfit::Misfit;
use crate::symbols::IdClash;

/// Why a save could not be made, opened or loaded. No world has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The bytes begin neither with the magic number nor as JSON.
    #[error("this is not a massforge save: it begins neither with the magic number nor as JSON")]
    NotASave,
    /// The save ends too early.
    #[error("the save is truncated: it ends after {length} bytes")]
    #[non_exhaustive]
    Truncated {
        /// The bytes that are there.
        length: usize,
    },
    /// What it holds is not what was written.
    #[error(
        "the save is damaged: its checksum does not match \
         (if it is JSON that you edited on purpose, delete its \"checksum\" line)"
    )]
    Checksum,
    /// A later release of the engine wrote it.
    #[error("{kind} format {found} is newer than this release, which reads up to format {newest}")]
    #[non_exhaustive]
    NewerFormat {
        /// The kind of save.
        kind: SaveKind,
        /// The save's format.
        found: u32,
        /// The newest one that can be read.
        newest: u32,
    },
    /// A later release of the engine framed its bytes.
    #[error("binary format {found} is newer than this release, which reads up to format {newest}")]
    #[non_exhaustive]
    NewerEncoding {
        /// The frame's version.
        found: u32,
        /// The newest one that can be read.
        newest: u32,
    },
    /// It was written under rules with a higher `schema`.
    #[error("the save has schema {found}, which is newer than the rules' schema {rules}")]
    #[non_exhaustive]
    NewerSchema {
        /// The save's schema.
        found: u32,
        /// The rules' schema.
        rules: u32,
    },
    /// It is a good save of another kind.
    #[error("wrong kind of save: expected `{expected}` but found `{found}`")]
    #[non_exhaustive]
    WrongKind {
        /// The kind that was asked for.
        expected: SaveKind,
        /// The kind that it is.
        found: SaveKind,
    },
    /// It cannot be parsed, or describes a state that no world can be in. The text says where and why.
    #[error("the save is invalid: {0}")]
    Invalid(String),
    /// It holds state that the rules have no place for.
    #[error("the save does not fit the rules: {}", listed(.0))]
    Misfits(Vec<Misfit>),
    /// An ID that the host may hold would change its meaning. Mostly, a name that a rename freed has
    /// been given to another definition. Rarely, two names have the same digest.
    #[error(
        "under the new rules, the ID of the {kind} `{old}` would stand for `{new}`: \
         choose another name for `{new}`, or load a save into a new world"
    )]
    #[non_exhaustive]
    IdClash {
        /// What has the ID, such as "effect".
        kind: &'static str,
        /// What it stands for.
        old: String,
        /// What it would stand for.
        new: String,
    },
    /// The listener is running, perhaps in the middle of a pass.
    #[error("a whole world cannot be saved, copied or replaced from inside its listener")]
    Listening,
    /// The system refused the memory that it needs.
    #[error("there is not enough memory for the save")]
    OutOfMemory,
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
}

impl From<IdClash> for SaveError {
    fn from(IdClash { kind, old, new }: IdClash) -> Self {
        Self::IdClash { kind, old, new }
    }
}

fn listed(misfits: &[Misfit]) -> String {
    misfits.iter().map(Misfit::to_string).collect::<Vec<_>>().join("; ")
}

impl From<std::collections::TryReserveError> for SaveError {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl SaveKind {
    pub(super) fn check_format(self, found: u32) -> Result<(), SaveError> {
        ensure(found > 0, "formats are numbered from 1")?;
        let newest = self.newest_format();
        if found > newest {
            Err(SaveError::NewerFormat { kind: self, found, newest })
        } else {
            Ok(())
        }
    }
}

/// What is wrong with a save by itself, whatever the rules.
#[derive(Debug)]
pub(super) struct Flaw(String);

impl Flaw {
    #[cold]
    pub(super) fn new(what: impl fmt::Display) -> Self {
        Self(what.to_string())
    }

    #[cold]
    pub(super) fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Flaw> for SaveError {
    fn from(flaw: Flaw) -> Self {
        // The text may quote a damaged name, which must not reach a terminal raw.
        Self::Invalid(flaw.0.replace(char::is_control, "\u{fffd}"))
    }
}

#[inline]
pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw::new(otherwise)) }
}
