//! What a play says on standard error: its warnings, and on a terminal how far it has come.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use massforge::Diagnostic;

use super::text::printable;
use super::{Stdout, complain};
use crate::failure::Failure;
use crate::runner::{Observer, Scene, Summary};
use crate::scenario::{Scenario, Step};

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

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(scenario: &Scenario) -> Self {
        Self(progress_bar(scenario.calls(), "{wide_msg}"))
    }

    /// Standard output that does not write over the bar.
    pub fn stdout(&self) -> Stdout {
        Stdout::beside(self.0.clone())
    }
}

impl Observer for Progress {
    fn step_begun(&mut self, scene: Scene<'_>, step: &Step) {
        self.progress(scene);
        if !self.0.is_hidden() {
            self.0.set_message(printable(&step.title));
        }
    }

    fn progress(&mut self, _: Scene<'_>) {
        self.0.inc(1);
    }

    fn warning(&mut self, warning: &Diagnostic) {
        self.0.suspend(|| complain(format_args!("{warning:#}")));
    }

    fn finish(&mut self, _: Scene<'_>, _: &Summary) -> Result<(), Failure> {
        self.0.finish_and_clear();
        Ok(())
    }
}
