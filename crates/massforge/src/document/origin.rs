//! Where the files of a document come from.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(super) const MAX_FILE_BYTES: usize = 8 << 20;

pub(super) trait Origin {
    /// One name for a file, whichever path led to it.
    fn identify(&mut self, path: &Path) -> io::Result<PathBuf>;

    /// The file's bytes. One more than the limit is enough of a file that is too large.
    fn read(&mut self, identity: &Path) -> io::Result<Vec<u8>>;
}

pub(super) struct Disk;

impl Origin for Disk {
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
