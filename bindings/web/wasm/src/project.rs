//! Checks and plays a project. These block, so the package calls them on a thread.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::mpsc::{Sender, channel};

use js_sys::{Array, Function, Object, Uint8Array};
use massforge::{Diagnostic, Document, KeyPath, Number, Sources, Time};
use massforge_workbench::{Play, Progress, Project};
use wasm_bindgen::prelude::*;

use crate::error::{Exception, Result, diagnostics};
use crate::js::{self, JsInteger, JsProject};
use crate::plain::object;

/// More than anyone would choose among.
const MOST_TUNABLES: usize = 2000;

pub fn sources(project: &JsProject) -> Result<Sources> {
    let shape =
        || Exception::new("a project is `{ main, files }`, with each file as text or bytes");
    let main = js::field(project, "main")?.as_string().ok_or_else(shape)?;
    let files = js::field(project, "files")?.dyn_into::<Object>().map_err(|_| shape())?;
    let mut sources = Sources::new(&main, "");
    let mut has_main = false;
    for entry in Object::entries(&files) {
        let entry = Array::from(&entry);
        let (name, contents) = (entry.get(0).as_string().unwrap_or_default(), entry.get(1));
        let text = contents.as_string().map(String::into_bytes);
        let bytes = text.or_else(|| contents.dyn_ref().map(Uint8Array::to_vec));
        sources.insert(&name, bytes.ok_or_else(shape)?);
        has_main |= name == main;
    }
    let missing = || Exception::new(format_args!("the main file `{main}` is not among the files"));
    has_main.then_some(sources).ok_or_else(missing)
}

pub fn open(project: &JsProject) -> Result<Project> {
    Ok(Project::from_sources(sources(project)?)?)
}

/// An option's text, read as the command line reads it.
pub fn option<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|cause| Exception::new(format_args!("in `{name}: {text}`: {cause}")))
}

pub fn options<T: FromStr<Err: Display>>(name: &str, texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| option(name, text)).collect()
}

#[wasm_bindgen(unchecked_return_type = "t.Diagnostic[]")]
pub fn check(project: &JsProject) -> Result<Array> {
    Ok(match Project::from_sources(sources(project)?).and_then(|it| it.check()) {
        Ok(warnings) => diagnostics(&warnings),
        Err(error) => diagnostics(error.diagnostics()),
    })
}

#[wasm_bindgen(unchecked_return_type = "t.Tunable[]")]
pub fn tunables(project: &JsProject) -> Result<Vec<JsValue>> {
    let (project, mut found) = (open(project)?, Vec::new());
    let (document, root) = (project.document(), KeyPath::root());
    for key in document.keys(&root).unwrap_or_default().into_iter().filter(|&it| it != "scenario") {
        find_numbers(document, &root.key(key), &mut found);
    }
    Ok(found)
}

fn find_numbers(document: &Document, path: &KeyPath, found: &mut Vec<JsValue>) {
    if found.len() == MOST_TUNABLES {
        return;
    }
    if let Some(keys) = document.keys(path) {
        keys.iter().for_each(|key| find_numbers(document, &path.key(key), found));
    } else if let Some(length) = document.array_len(path) {
        (0..length).for_each(|index| find_numbers(document, &path.index(index), found));
    } else {
        let time = || document.get::<Time>(path).map(Time::as_secs_number);
        let value = document.get::<Number>(path).or_else(|_| time());
        found.extend(value.map(|it| object! { key: path.to_string(), value: it.to_f64() }));
    }
}

#[wasm_bindgen(unchecked_return_type = "t.Played")]
pub fn play(
    project: &JsProject,
    seed: Option<JsInteger>,
    #[wasm_bindgen(unchecked_param_type = "readonly string[]")] set: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "(progress: t.Progress) => void")] on_progress: Function,
) -> Result<JsValue> {
    let mut opened = open(project)?;
    for setting in options("set", &js::parse::<Vec<String>>("`set`", set)?)? {
        opened.set(&setting)?;
    }
    let ((log, lines), (findings, found)) = (channel(), channel());
    let mut play = Play::default();
    play.seed = seed.map(|seed| js::integer("the seed", &seed)).transpose()?;
    play.report = js::field(project, "main")?.as_string();
    play.output = Some(Box::new(log));
    let reporter = Reporter { on_progress, findings, done: 0, total: 0, step: String::new() };
    play.progress = Some(Box::new(reporter));
    let played = play.run(&opened)?;
    Ok(object! {
        passed: played.summary.passed(),
        checks: played.summary.checks as f64,
        failed: played.summary.failed as f64,
        time: played.summary.time.as_secs_f64(),
        diagnostics: diagnostics(&Vec::from_iter(found.try_iter())),
        log: lines.try_iter().map(|line| line + "\n").collect::<String>(),
        report: played.report,
    })
}

struct Reporter {
    on_progress: Function,
    findings: Sender<Diagnostic>,
    done: u64,
    total: u64,
    step: String,
}

impl Progress for Reporter {
    fn begin(&mut self, calls: u64) {
        self.total = calls;
    }

    fn step(&mut self, title: &str) {
        title.clone_into(&mut self.step);
        self.frame();
    }

    fn frame(&mut self) {
        self.done += 1;
        let (done, total) = (self.done.min(self.total) as f64, self.total as f64);
        let progress = object! { done: done, total: total, step: &self.step };
        // It is the package's own function, which only posts a message.
        let _ = self.on_progress.call1(&JsValue::UNDEFINED, &progress);
    }

    fn warning(&mut self, warning: &Diagnostic) {
        let _ = self.findings.send(warning.clone());
    }

    fn failure(&mut self, failure: &Diagnostic) {
        self.warning(failure);
    }
}
