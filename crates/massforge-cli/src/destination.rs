//! Finds out before a long run that a file could not be written, or would replace something else.

use std::fs;
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::save_file::is_save;

pub fn check_page(path: &Path) -> Result<(), Failure> {
    let extension = resolved(path).extension().map(|extension| extension.to_ascii_lowercase());
    let is_page = extension.is_some_and(|extension| extension == "html" || extension == "htm");
    if would_replace(path)? && !is_page {
        return Err(Failure::file("write", path, "it exists, and only an .html file is replaced"));
    }
    Ok(())
}

/// `page` is where the same play's report goes.
pub fn check_save(path: &Path, page: Option<&Path>) -> Result<(), Failure> {
    let refuse = |cause| Err(Failure::file("write", path, cause));
    let unreadable = |error| Failure::file("replace", path, error);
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
fn would_replace(path: &Path) -> Result<bool, Failure> {
    let refuse = |cause| Err(Failure::file("write", path, cause));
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
