//! Plays of a scenario and replays of a recording, each told in one form.

use std::sync::mpsc;

use massforge::Recording;
use massforge_workbench::{Error, Format, Output, Play, Playback, Progress};
use pyo3::prelude::*;

use crate::errors::{invalid, mistake};
use crate::interrupt::{Signals, abort, abortable};
use crate::project::Project;
use crate::world::Span;

impl Progress for Signals {
    fn step(&mut self, _: &str) {
        self.frame();
    }

    fn replaying(&mut self) {
        self.frame();
    }

    fn frame(&mut self) {
        self.check().unwrap_or_else(|error| abort(error));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Json,
    Log,
    Page,
}

impl FromPyObject<'_, '_> for Form {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract()? {
            "json" => Ok(Self::Json),
            "log" => Ok(Self::Log),
            "page" => Ok(Self::Page),
            other => Err(invalid(format_args!("`{other}` is not `json`, `log` or `page`"))),
        }
    }
}

/// Where a job is to tell its play.
struct Telling {
    output: Option<Box<dyn Output>>,
    format: Format,
    report: Option<String>,
}

impl Form {
    /// Runs a job without the GIL, and gives the page that it returns or else the lines that it told.
    fn tell(
        self,
        py: Python<'_>,
        title: &str,
        job: impl FnOnce(Telling) -> Result<Option<String>, Error> + Send,
    ) -> PyResult<String> {
        py.detach(|| {
            let (sender, lines) = mpsc::channel();
            let telling = Telling {
                output: (self != Self::Page).then(|| Box::new(sender) as _),
                format: if self == Self::Json { Format::Json } else { Format::Log },
                report: (self == Self::Page).then(|| title.to_owned()),
            };
            let page = abortable(|| job(telling).map_err(mistake))?;
            Ok(page.unwrap_or_else(|| lines.try_iter().map(|line| line + "\n").collect()))
        })
    }
}

#[pyfunction]
#[pyo3(signature = (form, project, seed, *, events = false, verify = false))]
pub fn play(
    py: Python<'_>,
    form: Form,
    project: &Project,
    seed: Option<u64>,
    events: bool,
    verify: bool,
) -> PyResult<String> {
    let title = project.project.document().files().next().unwrap_or_default();
    form.tell(py, title, |Telling { output, format, report }| {
        let mut play = Play::default();
        (play.output, play.format, play.report) = (output, format, report);
        (play.seed, play.all_events, play.verify) = (seed, events, verify);
        play.progress = Some(Box::new(Signals::new()));
        Ok(play.run(&project.project)?.report)
    })
}

#[pyfunction]
#[pyo3(signature = (form, recording, project, until, *, events = false))]
pub fn replay(
    py: Python<'_>,
    form: Form,
    recording: &[u8],
    project: Option<&Project>,
    until: Option<Span>,
    events: bool,
) -> PyResult<String> {
    let recording = py.detach(|| Recording::from_bytes(recording)).map_err(invalid)?;
    let rules = project.map(Project::rules).transpose()?.cloned();
    let until = until.map(Span::time).transpose()?;
    form.tell(py, "A recording", |Telling { output, format, report }| {
        let mut playback = Playback::default();
        (playback.output, playback.format, playback.report) = (output, format, report);
        (playback.rules, playback.until, playback.all_events) = (rules, until, events);
        playback.progress = Some(Box::new(Signals::new()));
        Ok(playback.run(&recording)?.report)
    })
}
