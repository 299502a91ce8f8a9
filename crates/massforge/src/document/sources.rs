//! Where the files of a document come from: the disk, or the caller.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub(super) const MAX_FILE_BYTES: usize = 8 << 20;

pub(super) trait FileSystem {
    /// One name for a file, whichever path led to it.
    fn identify(&mut self, path: &Path) -> io::Result<PathBuf>;

    /// The file's bytes. One more than the limit is enough of a file that is too large.
    fn read(&mut self, identity: &Path) -> io::Result<Vec<u8>>;
}

pub(super) struct Disk;

impl FileSystem for Disk {
    fn identify(&mut self, path: &Path) -> io::Result<PathBuf> {
        // Opening a pipe can wait for ever, and reading a device may never end.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }

    fn read(&mut self, identity: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(identity)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Rules files that the caller supplies, from an asset system, an archive or the program itself.
///
/// Names are paths with `/`, and an include is relative to the file that names it.
///
/// ```
/// use massforge::{Rules, Sources};
///
/// let mut sources = Sources::new("rules/main.toml", r#"include = ["units.toml"]"#);
/// assert_eq!(sources.missing(), ["rules/units.toml"]);
/// sources.insert("rules/units.toml", "[templates.orc]");
/// assert!(Rules::from_sources(&sources)?.template("orc").is_ok());
/// # Ok::<(), massforge::RulesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sources {
    pub(super) main: PathBuf,
    files: BTreeMap<String, Arc<[u8]>>,
}

impl Sources {
    /// Starts with the main file.
    pub fn new(name: &str, contents: impl Into<Vec<u8>>) -> Self {
        let mut sources = Self { main: name.into(), files: BTreeMap::new() };
        sources.insert(name, contents);
        sources
    }

    /// Adds a file, or replaces the one of that name.
    pub fn insert(&mut self, name: &str, contents: impl Into<Vec<u8>>) {
        self.files.insert(normalised(Path::new(name)), contents.into().into());
    }

    /// The same files, with another as the main one.
    #[must_use]
    pub fn with_main(&self, name: &str) -> Self {
        Self { main: name.into(), files: self.files.clone() }
    }

    pub(super) fn file_system(&self) -> Supplied<'_> {
        Supplied { files: &self.files, missing: indexmap::IndexSet::new() }
    }
}

pub(super) struct Supplied<'a> {
    files: &'a BTreeMap<String, Arc<[u8]>>,
    pub(super) missing: indexmap::IndexSet<String>,
}

impl FileSystem for Supplied<'_> {
    fn identify(&mut self, path: &Path) -> io::Result<PathBuf> {
        Ok(normalised(path).into())
    }

    fn read(&mut self, identity: &Path) -> io::Result<Vec<u8>> {
        let name = identity.to_string_lossy();
        let Some(bytes) = self.files.get(&*name) else {
            self.missing.insert(name.into_owned());
            return Err(io::Error::other("it is not among the sources that were supplied"));
        };
        Ok(bytes[..bytes.len().min(MAX_FILE_BYTES + 1)].to_vec())
    }
}

/// The path with `/` between its parts, and with no `.` or `..` that can be worked out.
fn normalised(path: &Path) -> String {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    PathBuf::from_iter(parts).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
