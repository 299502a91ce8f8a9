//! Opens the rules file that a command is given.

use std::path::Path;

use massforge::{Diagnostic, Document, KeyPath};

use crate::failure::Failure;
use crate::save_file::is_save;

pub fn load(path: &Path) -> Result<Document, Failure> {
    Document::load(path).map_err(|error| {
        if !is_save(path).unwrap_or(false) {
            return error.into();
        }
        let message = format!("`{}` is a save, not a rules file", path.display());
        let help = "`massforge run RULES --load SAVE` plays on from it, and `massforge inspect SAVE` shows it";
        Diagnostic::error(KeyPath::root(), message).with_help(help).into()
    })
}
