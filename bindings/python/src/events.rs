//! Events as columns.

use indexmap::IndexMap;
use massforge::{Entity, Event, FieldValue, Origin, World};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// It is the same in a world that is loaded from a save, and never 0.
pub fn id_of(entity: Entity) -> u64 {
    u64::from(entity.serial()) << 32 | u64::from(entity.index())
}

/// A column begins with the first event that has its field. Other events have `None` in it.
pub type Columns<'py> = IndexMap<&'static str, Vec<Option<Bound<'py, PyAny>>>>;

pub fn columns<'py>(py: Python<'py>, world: &World, events: &[Event]) -> PyResult<Columns<'py>> {
    let mut columns = Columns::new();
    for key in ["event", "time", "entity", "other"] {
        columns.insert(key, vec![None; events.len()]);
    }
    let party = |entity: Option<Entity>| Cell::Whole(entity.map_or(0, id_of));
    let mut cells = Vec::new();
    for (row, event) in events.iter().enumerate() {
        cells.extend([
            ("event", Cell::Name(event.kind().name())),
            ("time", Cell::Real(event.time().as_secs_number().to_f64())),
            ("entity", party(event.entity())),
            ("other", party(event.other())),
        ]);
        cells.extend(match event.origin() {
            Some(Origin::Effect(id)) => Some(("effect", Cell::Name(world.rules().name(id)))),
            Some(Origin::Ability(id)) => Some(("ability", Cell::Name(world.rules().name(id)))),
            _ => None,
        });
        event.detail().for_each_field(|key, field| {
            // The key `event` is taken by the kind.
            let key = if key == "event" { "name" } else { key };
            cells.extend(Cell::of(world, field).map(|cell| (key, cell)));
        });
        if !event.labels().is_empty() {
            let labels = event.labels().iter().map(|&label| world.name(label));
            cells.push(("labels", Cell::Names(labels.collect())));
        }
        for (key, cell) in cells.drain(..) {
            let column = columns.entry(key).or_insert_with(|| vec![None; events.len()]);
            column[row] = Some(cell.into_python(py)?);
        }
    }
    Ok(columns)
}

enum Cell<'a> {
    Name(&'a str),
    Names(Vec<&'a str>),
    Real(f64),
    Whole(u64),
    Flag(bool),
}

impl<'a> Cell<'a> {
    /// Handles have none: nothing in Python takes one.
    fn of(world: &'a World, field: FieldValue) -> Option<Self> {
        match field {
            FieldValue::Number(number) => Some(Self::Real(number.to_f64())),
            FieldValue::Count(count) => Some(Self::Whole(count.into())),
            FieldValue::Flag(flag) => Some(Self::Flag(flag)),
            _ => massforge_workbench::field_name(world, field).map(Self::Name),
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        match self {
            // A million events have a few names between them.
            Self::Name(name) => Ok(PyString::intern(py, name).into_any()),
            Self::Names(names) => names.into_bound_py_any(py),
            Self::Real(number) => number.into_bound_py_any(py),
            Self::Whole(number) => number.into_bound_py_any(py),
            Self::Flag(flag) => flag.into_bound_py_any(py),
        }
    }
}
