//! What is wrong with a set of rules, and where.

mod path;
mod report;

use std::fmt;
use std::ops::Range;

pub use path::KeyPath;
pub(crate) use path::{At, Part, Place, Segment};
pub(crate) use report::{Report, alternatives};

use crate::symbols::NameError;

/// Whether a [`Diagnostic`] stops the rules from loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The rules do not load.
    Error,
    /// The rules load, but probably do not say what was meant.
    Warning,
}

/// What sort of problem a [`Diagnostic`] is. Programs match on this, since messages get reworded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiagnosticCode {
    /// A file is missing, unreadable or past a limit.
    Unreadable,
    /// A file's text cannot be parsed.
    Syntax,
    /// Something is defined twice.
    Duplicate,
    /// Nothing has this name. The text says what was looked for, as [`NameError::Unknown`] does:
    /// `"effect"`, `"key"`, `"function"`, or `"name"` for a bare word in a formula.
    Unknown(&'static str),
    /// Any other error.
    Invalid,
    /// Any other warning.
    Suspicious,
    /// There are more problems than are shown.
    TooMany,
}

impl DiagnosticCode {
    /// The code in `snake_case`, for output that programs read.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::Syntax => "syntax",
            Self::Duplicate => "duplicate",
            Self::Unknown(_) => "unknown",
            Self::Invalid => "invalid",
            Self::Suspicious => "suspicious",
            Self::TooMany => "too_many",
        }
    }
}

/// A place in a file. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    /// The line, or the part of a long one that is near the place.
    pub(crate) excerpt: String,
    /// The bytes of `excerpt` to underline.
    pub(crate) marked: Range<usize>,
}

impl Location {
    /// The file's name, as it was given or as an include led to it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// How many characters to underline from there. They are all on the one line.
    pub fn length(&self) -> usize {
        self.excerpt[self.marked.clone()].chars().count()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

/// One mistake or warning.
///
/// It displays with its line of source, and in colour with `{:#}`. Control characters from a file
/// are replaced in all of its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) code: DiagnosticCode,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) path: KeyPath,
    pub(crate) part: Part,
    pub(crate) location: Option<Location>,
}

impl Diagnostic {
    /// An error about the value at a path.
    pub fn error(path: KeyPath, message: impl Into<String>) -> Self {
        let message = printable(&message.into());
        Self {
            severity: Severity::Error,
            code: DiagnosticCode::Invalid,
            message,
            help: None,
            path,
            part: Part::Value,
            location: None,
        }
    }

    /// A warning about the value at a path.
    pub fn warning(path: KeyPath, message: impl Into<String>) -> Self {
        let code = DiagnosticCode::Suspicious;
        Self { severity: Severity::Warning, code, ..Self::error(path, message) }
    }

    /// An error about a name at a path that nothing of this kind has.
    pub fn unknown(path: KeyPath, kind: &'static str, name: &str) -> Self {
        Self::error(path, format!("unknown {kind} `{name}`"))
            .with_code(DiagnosticCode::Unknown(kind))
    }

    /// An error about a name at a path, with the name's suggestion as its advice.
    pub fn from_name_error(path: KeyPath, error: &NameError) -> Self {
        match error {
            NameError::Unknown { kind, name, suggestion } => {
                let help = suggestion.as_ref().map(|near| format!("did you mean `{near}`?"));
                Self::unknown(path, kind, name).suggesting(help)
            }
            _ => Self::error(path, error.to_string()),
        }
    }

    /// Says what sort of problem it is.
    #[must_use]
    pub fn with_code(self, code: DiagnosticCode) -> Self {
        Self { code, ..self }
    }

    /// Makes its path, which was relative to the value at `path`, start at the root.
    #[must_use]
    pub fn within(self, path: &KeyPath) -> Self {
        Self { path: path.join(&self.path), ..self }
    }

    /// Adds advice, such as "did you mean `health`?".
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(printable(&help.into())), ..self }
    }

    /// Points at the key instead of its value.
    #[must_use]
    pub fn at_key(self) -> Self {
        Self { part: Part::Key, ..self }
    }

    /// Points at these bytes of the value, which is a string.
    #[must_use]
    pub fn at_text(self, bytes: Range<usize>) -> Self {
        Self { part: Part::Text(bytes), ..self }
    }

    /// Whether it stops the rules from loading.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What sort of problem it is.
    pub fn code(&self) -> DiagnosticCode {
        self.code
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What might put it right.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The value that it is about. A mistake in a file's syntax has the root.
    pub fn path(&self) -> &KeyPath {
        &self.path
    }

    /// The bytes that it is about, if the value is a formula.
    pub fn text_range(&self) -> Option<Range<usize>> {
        match &self.part {
            Part::Text(bytes) => Some(bytes.clone()),
            Part::Key | Part::Value => None,
        }
    }

    /// Where it is, if the rules came from a file.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// Replaces the advice with a suggestion, if there is one.
    pub(crate) fn suggesting(self, help: Option<String>) -> Self {
        Self { help: help.as_deref().map(printable), ..self }
    }
}

/// The longest message, in characters. Only a name of absurd length makes one longer.
const MAX_MESSAGE: usize = 1000;

/// Replaces what a terminal would obey, or what would reorder the text, character for character.
fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let mut characters = text.chars().map(shown);
    let head: String = characters.by_ref().take(MAX_MESSAGE).collect();
    if characters.next().is_some() { head + "…" } else { head }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "pretty")]
        if let Some(location) = &self.location {
            return f.write_str(&self.with_excerpt(location, f.alternate()));
        }
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{severity}: {}", self.message)?;
        if let Some(location) = &self.location {
            write!(f, "\n --> {location}")?;
        } else if !self.path.0.is_empty() {
            write!(f, "\n --> {}", printable(&self.path.to_string()))?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  = help: {help}"))
    }
}

#[cfg(feature = "pretty")]
impl Diagnostic {
    fn with_excerpt(&self, location: &Location, colour: bool) -> String {
        use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

        let (before, rest) = location.excerpt.split_at(location.marked.start);
        let (marked, after) = rest.split_at(location.marked.len());
        let [before, marked, after] = [before, marked, after].map(printable);
        let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        // The renderer counts columns in the excerpt, which may start in the middle of a long line.
        let apparent = Location { column: before.chars().count() + 1, ..location.clone() };
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let excerpt = Snippet::source(before + &marked + &after).line_start(location.line);
        let group = level
            .primary_title(&self.message)
            .element(excerpt.path(printable(&location.file)).annotation(underline))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]).replacen(&apparent.to_string(), &location.to_string(), 1)
    }
}

/// Every mistake that was found in a set of rules, a formula or an action.
///
/// It displays each [`Diagnostic`] in turn, and in colour with `{:#}`.
///
/// ```
/// let error = massforge::Rules::from_toml("attributes.health = {}\ntemplates.orc.attributes.helth = 5").unwrap_err();
/// let mistake = &error.diagnostics()[0];
/// assert_eq!(mistake.location().map(|it| it.line()), Some(2));
/// assert!(mistake.help().is_some_and(|help| help.contains("health")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct RulesError(Vec<Diagnostic>);

impl RulesError {
    /// The mistakes. Those from files are in the order of their files and lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// Takes the mistakes, to report them with others.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.0
    }
}

impl From<Vec<Diagnostic>> for RulesError {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl From<Diagnostic> for RulesError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, diagnostic) in self.0.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "\n\n" })?;
            diagnostic.fmt(f)?;
        }
        Ok(())
    }
}

/// The same as `Display`, since `unwrap` and a `main` that returns it show this form.
impl fmt::Debug for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for RulesError {}
