//! Files that are either whole or as they were.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::error::SaveError;

/// How the names of our temporary files begin and end, which no file of a user's does.
const PREFIX: &str = ".save-";
const SUFFIX: &str = ".massforge-partial";

/// Only a regular file is opened, since a pipe or a device may never end.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, SaveError> {
    let regular = fs::metadata(path).and_then(|metadata| check_regular(&metadata));
    regular
        .and_then(|()| fs::read(path))
        .map_err(|cause| SaveError::Read { path: path.to_owned(), cause })
}

fn check_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Replaces a file's contents so that a crash or a full disk leaves either the old ones or the new.
///
/// The bytes go to a temporary file beside it, which is synced and then renamed. A symbolic link is
/// followed, and the file keeps its permissions. The temporary files that interrupted saves have left
/// in the folder are removed.
///
/// # Errors
/// If it cannot be written. A file that was there is then as it was.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), SaveError> {
    write(path.as_ref(), |out| out.write_all(bytes))
}

/// The same for whatever `fill` writes.
pub(super) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), SaveError> {
    replace(path, fill).map_err(|cause| SaveError::Write { path: path.to_owned(), cause })
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    old.iter().try_for_each(check_regular)?;
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = path.parent().unwrap_or(&path);
    remove_abandoned(folder);
    let file = create_locked(folder)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::new(file.as_file());
    fill(&mut out)?;
    out.into_inner()?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // This makes the rename durable. Not every system can sync a folder, and the file is whole either way.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The lock tells other saves that the file is in use, and a crash releases it.
fn create_locked(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| {
        let file = File::create_new(path)?;
        // Where there are no locks, nothing is taken for abandoned either.
        let _ = file.lock();
        // Another save may have removed it before it was locked. This error asks for another name.
        if path.exists() { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
    })
}

/// What cannot be removed is left for a later save, and does not stop this one.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
