//! Loading rules and resolving their names.

use std::ffi::c_char;

use massforge::{Meta, Rules, Sources};

use crate::ids::{self, MfId, MfKind};
use crate::pointers::{Count, InArray, Out, OutArray, OutObject, Owned, Ref, Text};
use crate::status::{Error, MfStatus, Result, guard};

/// Compiled rules. They never change, so any number of worlds and threads can share them.
pub struct MfRules(pub(crate) Rules);

/// One rules file in memory. It will never grow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MfSource {
    /// Its path, with `/`. An include is relative to the file that names it.
    name: Text,
    /// Its contents, which need no NUL.
    bytes: InArray<u8>,
    length: Count,
}

impl MfSource {
    fn read(&self) -> Result<(&str, Vec<u8>)> {
        Ok((self.name.read("name")?, self.bytes.to_vec(self.length, "bytes")?))
    }
}

/// Loads a rules file and those that it includes.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_load(path: Text, rules: OutObject<MfRules>) -> MfStatus {
    guard(|| rules.give("rules", || Ok(MfRules(Rules::load(path.read("path")?)?))))
}

/// Compiles rules from TOML text that includes no other file.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_parse(toml: Text, rules: OutObject<MfRules>) -> MfStatus {
    guard(|| rules.give("rules", || Ok(MfRules(Rules::from_toml(toml.read("toml")?)?))))
}

/// Compiles rules from files that the host has read itself. The first is the main one.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_from_sources(
    sources: InArray<MfSource>,
    count: Count,
    rules: OutObject<MfRules>,
) -> MfStatus {
    let compile = || {
        let mut files = sources.read(count, "sources")?;
        let main = files.next().ok_or_else(|| Error::argument("`sources` has no main file"))?;
        let mut sources = main.read().map(|(name, bytes)| Sources::new(name, bytes))?;
        files.try_for_each(|file| file.read().map(|(name, bytes)| sources.insert(name, bytes)))?;
        Ok(MfRules(Rules::from_sources(&sources)?))
    };
    guard(|| rules.give("rules", compile))
}

/// Frees the rules. Worlds keep what they need of them. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_destroy(rules: Owned<MfRules>) -> MfStatus {
    guard(|| rules.destroy(|_| Ok(())))
}

/// The ID of a definition, or of a name that the rules mention. A failure suggests a similar name.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_find(
    rules: Ref<MfRules>,
    kind: MfKind,
    name: Text,
    id: Out<MfId>,
) -> MfStatus {
    guard(|| id.answer("id", ids::find(&rules.get("rules")?.0, kind, name.read("name")?)?))
}

/// Every definition of a kind.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_list(
    rules: Ref<MfRules>,
    kind: MfKind,
    ids: OutArray<MfId>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    guard(|| ids.buffer(capacity, "ids")?.fill(ids::list(&rules.get("rules")?.0, kind)?, count))
}

/// The name of a definition. The length counts its NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_name(
    rules: Ref<MfRules>,
    id: MfId,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| text.text(ids::definition_name(&rules.get("rules")?.0, id)?, capacity, length))
}

/// One key of the `meta` of an attribute, effect, ability or template; or with a null `key`, all of it.
///
/// A string comes as it is, and any other value as JSON. What is not there is empty. The length counts the NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_rules_meta(
    rules: Ref<MfRules>,
    id: MfId,
    key: Text,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    guard(|| {
        let (meta, key) = (ids::meta(&rules.get("rules")?.0, id)?, key.optional("key")?);
        let written = match key.map_or(meta, |key| meta?.get(key)) {
            None => String::new(),
            Some(Meta::Text(text)) => text.clone(),
            Some(value) => serde_json::to_string(value).map_err(Error::argument)?,
        };
        text.text(&written, capacity, length)
    })
}
