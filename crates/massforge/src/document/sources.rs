//! Files that the caller supplies in place of the disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::load::load;
use super::origin::{MAX_FILE_BYTES, Origin};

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
    files: BTreeMap<String, Vec<u8>>,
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
        self.files.insert(normalised(Path::new(name)), contents.into());
    }

    /// The files that those present name, but that are not here yet.
    ///
    /// They may name others in turn, so insert them and ask again until there are none.
    pub fn missing(&self) -> Vec<String> {
        let mut supplied = self.origin();
        // Any other mistake is reported by the load that follows.
        let _ = load(&self.main, &mut supplied);
        supplied.missing.into_iter().collect()
    }

    pub(super) fn origin(&self) -> Supplied<'_> {
        Supplied { files: &self.files, missing: indexmap::IndexSet::new() }
    }
}

pub(super) struct Supplied<'a> {
    files: &'a BTreeMap<String, Vec<u8>>,
    missing: indexmap::IndexSet<String>,
}

impl Origin for Supplied<'_> {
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
