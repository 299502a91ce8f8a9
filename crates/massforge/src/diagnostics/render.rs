//! Diagnostics as text for a terminal.

use std::fmt;

use super::{Diagnostic, Severity};

/// The longest message, in characters. Only a name of absurd length makes one longer.
const MAX_MESSAGE: usize = 1000;

/// Replaces what a terminal would obey, or what would reorder the text, character for character.
pub(super) fn printable(text: &str) -> String {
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
    fn with_excerpt(&self, location: &super::Location, colour: bool) -> String {
        use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

        let (before, rest) = location.excerpt.split_at(location.marked.start);
        let (marked, after) = rest.split_at(location.marked.len());
        let [before, marked, after] = [before, marked, after].map(printable);
        let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        // The renderer counts columns in the excerpt, which may start in the middle of a long line.
        let apparent = super::Location { column: before.chars().count() + 1, ..location.clone() };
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
