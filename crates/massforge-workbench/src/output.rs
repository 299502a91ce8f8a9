//! Where text goes.

use std::fmt::Display;
use std::io;
use std::sync::mpsc::Sender;

use anstyle::Style;

/// Takes lines of text, such as a terminal or a `String`.
pub trait Output: Send {
    /// Adds a line. A failure is kept for [`close`](Self::close).
    fn line(&mut self, text: &dyn Display);

    /// Whether lines may have ANSI colours.
    fn has_colour(&self) -> bool {
        false
    }

    /// Whether anybody is still reading.
    fn is_open(&self) -> bool {
        true
    }

    /// Shows the lines so far.
    fn flush(&mut self) {}

    /// Ends the output.
    ///
    /// # Errors
    /// If a line could not be written.
    fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for String {
    fn line(&mut self, text: &dyn Display) {
        self.extend([text.to_string().as_str(), "\n"]);
    }
}

/// A play keeps its output, so this is how its lines get back to the caller.
impl Output for Sender<String> {
    fn line(&mut self, text: &dyn Display) {
        // A reader that has gone is no error.
        let _ = self.send(text.to_string());
    }
}

impl dyn Output + '_ {
    pub(crate) fn paint(&self, style: Style, text: impl Display) -> String {
        if self.has_colour() { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    pub(crate) fn print(&mut self, text: impl Display) {
        self.line(&text);
    }
}
