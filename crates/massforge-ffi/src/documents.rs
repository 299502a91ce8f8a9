//! Rules before they are compiled, for a host that overrides values or shows problems in its editor.

use std::ffi::c_char;
use std::sync::RwLock;

use massforge::{Diagnostic, Document, KeyPath, Location, RulesError, Severity};
use serde_json::{Value, json};

use crate::pointers::{Count, InArray, Mut, Out, OutArray, OutObject, Owned, Ref, Text};
use crate::rules::{MfRules, MfSource};
use crate::status::{MfStatus, Result, guard};
use crate::world::unused;

/// Rules files that have been parsed, and can be changed and checked before they are compiled.
pub struct MfDocument(RwLock<Document>);

impl Ref<MfDocument> {
    fn read<T>(&self, body: impl FnOnce(&Document) -> Result<T>) -> Result<T> {
        body(&*self.get("document")?.0.try_read()?)
    }
}

/// Parses a rules file and those that it includes.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_load(path: Text, document: OutObject<MfDocument>) -> MfStatus {
    guard(|| {
        document.give("document", || Ok(MfDocument(Document::load(path.read("path")?)?.into())))
    })
}

/// Parses files that the host has read itself. The first is the main one.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_from_sources(
    sources: InArray<MfSource>,
    count: Count,
    document: OutObject<MfDocument>,
) -> MfStatus {
    let parse = || Ok(MfDocument(Document::from_sources(&sources.gather(count)?)?.into()));
    guard(|| document.give("document", parse))
}

/// Sets the value that `count` keys lead to, such as `effects`, `poison` and `duration`, to one TOML value,
/// such as `"8s"` with its quotes. In a list, the key is a number from 0.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_set(
    document: Mut<MfDocument>,
    keys: InArray<Text>,
    count: Count,
    toml: Text,
) -> MfStatus {
    guard(|| {
        let mut document = document.get("document")?.0.try_write()?;
        let mut path = KeyPath::root();
        for key in keys.read(count, "keys")? {
            let key = key.read("keys")?;
            let index = document.array_len(&path).and(key.parse().ok());
            path = index.map_or_else(|| path.key(key), |index| path.index(index));
        }
        Ok(document.set_toml(&path, toml.read("toml")?)?)
    })
}

/// The names of the files that were read, one a line, the main one first. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_files(
    document: Ref<MfDocument>,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    let names = |document: &Document| Ok(Vec::from_iter(document.files()).join("\n"));
    guard(|| text.text(&document.read(names)?, capacity, length))
}

fn to_json(diagnostic: &Diagnostic) -> Value {
    let location = diagnostic.location();
    json!({
        "severity": if diagnostic.severity() == Severity::Warning { "warning" } else { "error" },
        "code": diagnostic.code().name(),
        "message": diagnostic.message(),
        "help": diagnostic.help(),
        "path": diagnostic.path().to_string(),
        "file": location.map(Location::file),
        "line": location.map(Location::line),
        "column": location.map(Location::column),
    })
}

/// Its errors, or if it has none its warnings, as a JSON array. Each has `severity`, `code`, `message`,
/// `help`, `path`, `file`, `line` and `column`. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_check(
    document: Ref<MfDocument>,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| {
        let found =
            document.read(|it| Ok(it.warnings().unwrap_or_else(RulesError::into_diagnostics)))?;
        text.text(&Value::from_iter(found.iter().map(to_json)).to_string(), capacity, length)
    })
}

/// Compiles it as it is now.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_compile(
    document: Ref<MfDocument>,
    rules: OutObject<MfRules>,
) -> MfStatus {
    guard(|| rules.give("rules", || document.read(|document| Ok(MfRules(document.rules()?)))))
}

/// Frees a document. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_document_destroy(document: Owned<MfDocument>) -> MfStatus {
    guard(|| document.destroy(|document| unused(&document.0)))
}
