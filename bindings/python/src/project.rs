//! Rules files, and the plays of their scenarios.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use massforge::{Document, Rules, Sources};
use massforge_workbench::{self as workbench, Setting, write_warnings};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::{invalid, mistake};

#[pyclass(frozen, module = "massforge._native")]
pub struct Project {
    pub project: workbench::Project,
    rules: OnceLock<Rules>,
}

impl Project {
    pub fn rules(&self) -> PyResult<&Rules> {
        if let Some(rules) = self.rules.get() {
            return Ok(rules);
        }
        let rules = self.project.document().rules().map_err(mistake)?;
        Ok(self.rules.get_or_init(|| rules))
    }
}

#[pymethods]
impl Project {
    #[new]
    fn new(
        py: Python<'_>,
        main: &str,
        files: BTreeMap<String, PyBackedBytes>,
        settings: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let mut sources = Sources::new(main, "");
        files.iter().for_each(|(name, bytes)| sources.insert(name, &**bytes));
        py.detach(|| {
            let mut project = workbench::Project::from_sources(sources).map_err(mistake)?;
            for (key, value) in settings {
                project.set(&Setting { key, value }).map_err(mistake)?;
            }
            Ok(Self { project, rules: OnceLock::new() })
        })
    }

    /// The files that a rules file reads, itself first, and those that its scenario travels to.
    #[staticmethod]
    fn files_of(py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        let files = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&files);
        let load = move |path: &Path| {
            let document = Document::load(path)?;
            seen.lock().expect("nothing panics with it").extend(document.files().map(String::from));
            Ok(document)
        };
        py.detach(|| workbench::Project::new(load(&path)?, load).check()).map_err(mistake)?;
        Ok(std::mem::take(&mut files.lock().expect("nothing panics with it")))
    }

    /// The warnings, as JSON Lines.
    fn check(&self, py: Python<'_>) -> PyResult<String> {
        let mut lines = String::new();
        write_warnings(&mut lines, &py.detach(|| self.project.check()).map_err(mistake)?);
        Ok(lines)
    }

    fn show(&self, name: &str, owner: Option<&str>) -> PyResult<String> {
        self.project.show(name, owner).map_err(mistake)
    }

    /// For each table of definitions, each one's name and its `meta` as JSON.
    fn definitions(&self) -> PyResult<BTreeMap<&'static str, Vec<(&str, String)>>> {
        let rules = self.rules()?;
        macro_rules! tables {
            ($($table:ident),*) => {[$({
                let each = rules.$table().map(|id| {
                    Ok((rules.name(id), serde_json::to_string(&rules.meta(id)).map_err(invalid)?))
                });
                (stringify!($table), each.collect::<PyResult<_>>()?)
            }),*]};
        }
        Ok(tables!(attributes, effects, abilities, templates).into())
    }
}
