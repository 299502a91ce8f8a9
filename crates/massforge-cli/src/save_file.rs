//! Tells a save from any other file, without loading it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use massforge::{Save, SaveError, SaveKind};
use serde::Deserialize;

const HEAD_BYTES: u64 = 4096;

/// Whether the file begins as a save does. One that is damaged further on, or newer, counts.
pub fn is_save(path: &Path) -> io::Result<bool> {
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
