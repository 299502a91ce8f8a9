//! The two streams, written so that a closed pipe is no crash.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use indicatif::ProgressBar;

const BUFFER_BYTES: usize = 1 << 15;

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn complain(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Buffered standard output. Once a write has failed it drops the rest, and `close` reports it.
pub struct Stdout {
    buffer: Vec<u8>,
    colour: bool,
    bar: ProgressBar,
    error: Option<io::Error>,
}

impl Stdout {
    pub fn new() -> Self {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self { buffer: Vec::new(), colour, bar: ProgressBar::hidden(), error: None }
    }

    /// Output that lifts the progress bar off the terminal while it writes.
    pub(super) fn beside(bar: ProgressBar) -> Self {
        let mut out = Self::new();
        out.bar = bar;
        out
    }

    /// Prints all of a command's output at once.
    pub fn print(text: impl Display) -> io::Result<()> {
        let mut out = Self::new();
        out.line(text);
        out.close()
    }

    pub fn has_colour(&self) -> bool {
        self.colour
    }

    pub fn paint(&self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// Whether anybody is still reading.
    pub fn is_open(&self) -> bool {
        self.error.is_none()
    }

    pub fn line(&mut self, text: impl Display) {
        self.error = self.error.take().or(writeln!(self.buffer, "{text}").err());
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.is_open() && !self.buffer.is_empty() {
            let mut out = AutoStream::always(io::stdout().lock());
            let written =
                self.bar.suspend(|| out.write_all(&self.buffer).and_then(|()| out.flush()));
            self.error = written.err();
        }
        self.buffer.clear();
    }

    /// # Errors
    /// If a write failed, other than because the reader had gone.
    pub fn close(&mut self) -> io::Result<()> {
        self.flush();
        self.error.take_if(|error| error.kind() != ErrorKind::BrokenPipe).map_or(Ok(()), Err)
    }
}

/// What was printed before an error is still shown.
impl Drop for Stdout {
    fn drop(&mut self) {
        self.flush();
    }
}
