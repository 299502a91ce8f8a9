//! The two streams, written so that a closed pipe is no crash, and the progress bar.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use massforge::Diagnostic;
use massforge_workbench::text::printable;
use massforge_workbench::{Error, Output, Progress};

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
    pub fn beside(bar: ProgressBar) -> Self {
        let mut out = Self::new();
        out.bar = bar;
        out
    }

    /// Prints all of a command's output at once.
    pub fn print(text: impl Display) -> io::Result<()> {
        let mut out = Self::new();
        out.line(&text);
        out.close()
    }
}

impl Output for Stdout {
    fn has_colour(&self) -> bool {
        self.colour
    }

    fn is_open(&self) -> bool {
        self.error.is_none()
    }

    fn line(&mut self, text: &dyn Display) {
        self.error = self.error.take().or(writeln!(self.buffer, "{text}").err());
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.is_open() && !self.buffer.is_empty() {
            let mut out = AutoStream::always(io::stdout().lock());
            let written =
                self.bar.suspend(|| out.write_all(&self.buffer).and_then(|()| out.flush()));
            self.error = written.err();
        }
        self.buffer.clear();
    }

    /// A reader that has gone is no error.
    fn close(&mut self) -> io::Result<()> {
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

/// Prints a line for each mistake. They go to standard error too, so a failure here loses nothing.
pub fn print_json_errors(error: &Error) {
    massforge_workbench::write_errors(&mut Stdout::new(), error);
}

/// A bar that shows only on a terminal, and is gone once dropped. `tail` ends its template.
pub fn progress_bar(length: u64, tail: &str) -> ProgressBar {
    let bar = ProgressBar::new(length).with_finish(ProgressFinish::AndClear);
    if let Ok(style) =
        ProgressStyle::with_template(&["{bar:30} {percent:>3}% {elapsed} ", tail].concat())
    {
        bar.set_style(style);
    }
    if !bar.is_hidden() {
        // One call of `advance` may take long, and the bar should not look stuck.
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// What a play says on standard error: its warnings, and on a terminal how far it has come.
pub struct PlayProgress(pub ProgressBar);

impl Progress for PlayProgress {
    fn begin(&mut self, calls: u64) {
        self.0.set_length(calls);
    }

    fn step(&mut self, title: &str) {
        self.0.inc(1);
        if !self.0.is_hidden() {
            self.0.set_message(printable(title));
        }
    }

    fn frame(&mut self) {
        self.0.inc(1);
    }

    fn warning(&mut self, warning: &Diagnostic) {
        self.0.suspend(|| complain(format_args!("{warning:#}")));
    }

    fn end(&mut self) {
        self.0.finish_and_clear();
    }
}
