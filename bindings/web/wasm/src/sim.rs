//! The two halves of a simulation. Tasks and batches pass between their threads as JSON text.

use js_sys::Function;
use massforge::Number;
use massforge_workbench::sim::{self, Grouping, Question, Study, parse_amount};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::error::{Exception, Result};
use crate::js::{self, JsProject};
use crate::plain::object;
use crate::project::{open, option, options};

/// The package's `Study`, whose texts are those of the command line.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    runs: Option<u32>,
    /// It may be a `bigint`, so it is read apart.
    seed: Option<serde::de::IgnoredAny>,
    precision: Option<String>,
    set: Vec<String>,
    measure: Vec<String>,
    units: Grouping,
    r#for: Option<String>,
    vary: Vec<String>,
    solve: Option<String>,
    weights: Vec<String>,
    round_robin: Vec<String>,
    team_size: Option<usize>,
}

impl Options {
    fn question(&self) -> Result<Question> {
        let mut asked = Vec::new();
        if !self.vary.is_empty() {
            asked.push(Question::Vary(options("vary", &self.vary)?));
        }
        if let Some(span) = &self.solve {
            asked.push(Question::Solve(option("solve", span)?));
        }
        if !self.weights.is_empty() {
            asked.push(Question::Weights(options("weights", &self.weights)?));
        }
        if !self.round_robin.is_empty() || self.team_size.is_some() {
            let (entrants, team_size) = (self.round_robin.clone(), self.team_size);
            asked.push(Question::RoundRobin { entrants, team_size });
        }
        if asked.len() > 1 {
            return Err(Exception::new(
                "ask only one of `vary`, `solve`, `weights` and `roundRobin`",
            ));
        }
        Ok(asked.pop().unwrap_or_default())
    }

    fn precision(&self) -> Result<Option<Number>> {
        self.precision.as_deref().map(parse_amount).transpose().map_err(Exception::new)
    }
}

fn read_study(value: &JsValue) -> Result<Study> {
    let given: Options = js::parse("the study", value)?;
    let mut study = Study::default();
    study.runs = given.runs.map(u64::from);
    study.seed =
        given.seed.map(|_| js::integer("the seed", &js::field(value, "seed")?)).transpose()?;
    study.precision = given.precision()?;
    study.set = options("set", &given.set)?;
    study.measures = options("measure", &given.measure)?;
    study.units = given.units;
    study.focus = given.r#for.as_deref().map(|text| option("for", text)).transpose()?;
    study.question = given.question()?;
    Ok(study)
}

/// Hands out tasks, and sums their batches.
#[wasm_bindgen]
pub struct Planner(sim::Simulation);

#[wasm_bindgen]
impl Planner {
    #[wasm_bindgen(constructor)]
    pub fn new(
        project: &JsProject,
        #[wasm_bindgen(unchecked_param_type = "t.Study")] study: &JsValue,
    ) -> Result<Self> {
        Ok(Self(sim::Simulation::new(open(project)?, read_study(study)?, None)?))
    }

    /// There are none once it is done.
    pub fn tasks(&self, players: usize) -> Result<Vec<String>> {
        self.0.tasks(players).iter().map(|task| Ok(serde_json::to_string(task)?)).collect()
    }

    pub fn accept(&mut self, batch: &str) -> Result<()> {
        Ok(self.0.accept(serde_json::from_str(batch)?)?)
    }

    #[wasm_bindgen(unchecked_return_type = "t.Progress")]
    pub fn progress(&self) -> JsValue {
        let extent = self.0.extent();
        object! { done: extent.done as f64, total: extent.total as f64 }
    }

    #[wasm_bindgen(unchecked_return_type = "t.Findings")]
    pub fn findings(&self) -> Result<JsValue> {
        let (findings, mut text) = (self.0.findings()?, String::new());
        findings.print(&mut text);
        Ok(object! {
            json: findings.json()?,
            csv: findings.csv()?,
            text: text,
            report: findings.page(),
        })
    }
}

/// Plays tasks into batches.
#[wasm_bindgen]
pub struct Player(sim::Worker);

#[wasm_bindgen]
impl Player {
    #[wasm_bindgen(constructor)]
    pub fn new(project: &JsProject) -> Result<Self> {
        Ok(Self(sim::Worker::new(open(project)?, None)))
    }

    pub fn play(
        &mut self,
        task: &str,
        #[wasm_bindgen(unchecked_param_type = "() => void")] on_run: &Function,
    ) -> Result<String> {
        let on_run = || drop(on_run.call0(&JsValue::UNDEFINED));
        Ok(serde_json::to_string(&self.0.play(&serde_json::from_str(task)?, &on_run)?)?)
    }
}
