//! A study, cut into tasks that any thread or process can play.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use massforge_workbench::sim::{self, Baseline, EarlierResult, Study};
use pyo3::exceptions::PyInterruptedError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::errors::{invalid, mistake};
use crate::interrupt::{abort, abortable};
use crate::project::Project;

/// A value that pickles as its JSON, and costs nothing while it stays in one process.
macro_rules! portable {
    ($name:ident) => {
        #[pyclass(frozen, module = "massforge._native")]
        pub struct $name(sim::$name);

        #[pymethods]
        impl $name {
            #[new]
            fn new(json: &str) -> PyResult<Self> {
                serde_json::from_str(json).map(Self).map_err(invalid)
            }

            fn __reduce__<'py>(
                &self,
                py: Python<'py>,
            ) -> PyResult<(Bound<'py, PyType>, (String,))> {
                Ok((py.get_type::<Self>(), (serde_json::to_string(&self.0).map_err(invalid)?,)))
            }
        }
    };
}

portable!(Task);
portable!(Batch);

/// The digits of a number, of a time in seconds, or of a percentage as a share.
#[pyfunction]
pub fn parse_amount(text: &str) -> PyResult<String> {
    sim::parse_amount(text).map(|amount| amount.to_string()).map_err(invalid)
}

/// The findings in each of their forms.
#[derive(IntoPyObject)]
struct Forms {
    json: String,
    csv: String,
    page: String,
    text: String,
}

#[pyclass(module = "massforge._native")]
pub struct Simulation {
    simulation: sim::Simulation,
    is_stopped: Arc<AtomicBool>,
}

#[derive(FromPyObject)]
enum Earlier<'py> {
    Rules(Bound<'py, Project>),
    Json(String),
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        py: Python<'_>,
        project: &Project,
        study: &str,
        baseline: Option<Earlier<'_>>,
    ) -> PyResult<Self> {
        let study: Study = serde_json::from_str(study).map_err(invalid)?;
        let baseline = baseline.map(|earlier| match earlier {
            Earlier::Rules(rules) => Ok(Baseline::Rules(rules.get().project.clone())),
            Earlier::Json(json) => {
                EarlierResult::from_json("the baseline", json.as_bytes()).map(Baseline::Result)
            }
        });
        let baseline = baseline.transpose().map_err(mistake)?;
        let simulation =
            py.detach(|| sim::Simulation::new(project.project.clone(), study, baseline));
        Ok(Self { simulation: simulation.map_err(mistake)?, is_stopped: Arc::default() })
    }

    /// One for a thread of this process, which `stop` reaches.
    fn worker(&self) -> Worker {
        let is_stopped = Arc::clone(&self.is_stopped);
        Worker(self.simulation.worker().with_heartbeat(move || {
            if is_stopped.load(Ordering::Relaxed) {
                abort(PyInterruptedError::new_err("the simulation was stopped"));
            }
        }))
    }

    fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    /// The runs that are done, and an estimate of them all.
    fn extent(&self) -> (u64, u64) {
        let extent = self.simulation.extent();
        (extent.done, extent.total)
    }

    /// None once it is done.
    fn tasks(&self, workers: usize) -> Vec<Task> {
        self.simulation.tasks(workers).into_iter().map(Task).collect()
    }

    fn accept(&mut self, py: Python<'_>, batch: &Batch) -> PyResult<()> {
        py.detach(|| self.simulation.accept(batch.0.clone())).map_err(mistake)
    }

    fn findings(&self, py: Python<'_>) -> PyResult<Forms> {
        py.detach(|| {
            let (findings, mut text) = (self.simulation.findings()?, String::new());
            findings.print(&mut text);
            Ok(Forms { json: findings.json()?, csv: findings.csv()?, page: findings.page(), text })
        })
        .map_err(mistake::<massforge_workbench::Error>)
    }
}

#[pyclass(module = "massforge._native")]
pub struct Worker(sim::Worker);

#[pymethods]
impl Worker {
    #[new]
    fn new(project: &Project, baseline: Option<&Project>) -> Self {
        Self(sim::Worker::new(project.project.clone(), baseline.map(|it| it.project.clone())))
    }

    fn play(&mut self, py: Python<'_>, task: &Task) -> PyResult<Batch> {
        py.detach(|| abortable(|| self.0.play(&task.0, &|| ()).map(Batch).map_err(mistake)))
    }
}
