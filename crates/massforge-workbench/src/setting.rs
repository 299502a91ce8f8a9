//! Values of a rules file that the command line replaces.

use std::fmt;
use std::str::FromStr;

use massforge::spec::Value;
use massforge::{Diagnostic, Document, KeyPath, NameError};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text::shell_word;

const QUOTES: [char; 2] = ['"', '\''];

/// `KEY=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// As in `abilities.zap.on_execute[0].damage`.
    pub key: String,
    /// A number, a flag, a text, or a list or table as in TOML.
    pub value: String,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("it needs a key, `=` and a value")?;
        Self::new(key, value)
    }
}

/// What a TOML string stands for, if the text is one.
fn unquoted(text: &str) -> Option<String> {
    let document = text.starts_with(QUOTES).then(|| Document::from_toml(&format!("text = {text}")));
    document?.ok()?.get(&KeyPath::root().key("text")).ok()
}

/// What makes `massforge run` play with these settings. Each option has a space before it.
pub fn options(settings: &[Setting]) -> String {
    settings.iter().map(|setting| format!(" --set {}", shell_word(&setting.to_string()))).collect()
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

impl Setting {
    fn new(key: &str, value: &str) -> Result<Self, &'static str> {
        match (key.trim(), value.trim()) {
            ("", _) => Err("the key is empty"),
            (_, "") => Err("a value is empty"),
            (key, value) => Ok(Self { key: key.to_owned(), value: value.to_owned() }),
        }
    }

    /// Puts the value in the document, and says where.
    ///
    /// # Errors
    /// If the key leads nowhere. Whether the value suits it shows when the rules are compiled.
    pub(crate) fn apply(&self, document: &mut Document) -> Result<KeyPath, Error> {
        let path = self.locate(document)?;
        let text = self.value.as_str();
        match (text.parse(), text.parse()) {
            (Ok(flag), _) => document.set_bool(&path, flag),
            (_, Ok(number)) => document.set(&path, Value::Number(number)),
            _ if text.starts_with(['[', '{']) => document.set_toml(&path, text),
            _ => document.set(&path, unquoted(text).as_deref().unwrap_or(text)),
        }?;
        Ok(path)
    }

    /// Where the key leads.
    pub(crate) fn locate(&self, document: &Document) -> Result<KeyPath, Error> {
        let path = self.path(document).map_err(|mistake| {
            let message = format!("cannot set `{}`: {}", self.key, mistake.message());
            let help = mistake
                .help()
                .unwrap_or("a key is written as in `abilities.zap.on_execute[0].damage`");
            Diagnostic::error(KeyPath::root(), message).with_help(help)
        })?;
        Ok(path)
    }

    fn path(&self, document: &Document) -> Result<KeyPath, Box<Diagnostic>> {
        let dotted = self.key.replace('[', ".").replace([']', '"'], "");
        let parts: Vec<_> = dotted.split('.').collect();
        let (mut path, mut done) = (KeyPath::root(), 0);
        while done < parts.len() {
            // Here any name would be taken as a new definition, so a typo would change nothing.
            let takes_any = done > 0 && ["cooldown_groups", "inputs"].contains(&parts[done - 1]);
            let (next, used) = descend(document, &path, &parts[done..], !takes_any)?;
            (path, done) = (next, done + used);
        }
        Ok(path)
    }
}

/// The next step from `path`, and how many of the parts it takes, since a name may have dots in it.
fn descend(
    document: &Document,
    path: &KeyPath,
    parts: &[&str],
    may_add: bool,
) -> Result<(KeyPath, usize), Box<Diagnostic>> {
    let mistake = |message| Box::new(Diagnostic::error(KeyPath::root(), message));
    if let Some(length) = document.array_len(path) {
        let index = parts[0].parse().ok().filter(|&index| index < length);
        let outside = || mistake(format!("`{path}` is a list of {length}, numbered from 0"));
        return Ok((path.index(index.ok_or_else(outside)?), 1));
    }
    let keys = document.keys(path).ok_or_else(|| mistake(format!("`{path}` is not a table")))?;
    let mut names = (1..=parts.len()).rev().map(|used| (parts[..used].join("."), used));
    match names.find(|(name, _)| keys.contains(&name.as_str())) {
        Some((name, used)) => Ok((path.key(&name), used)),
        None if may_add && parts.len() == 1 => Ok((path.key(parts[0]), 1)),
        None => {
            let error = NameError::unknown("key", parts[0], keys);
            let mistake = Diagnostic::from_name_error(KeyPath::root(), &error);
            Err(Box::new(match mistake.help() {
                Some(_) => mistake,
                None => mistake.with_help(format!("the file has no `{}`", path.key(parts[0]))),
            }))
        }
    }
}
