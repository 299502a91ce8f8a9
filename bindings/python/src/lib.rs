//! The native half of the Python package. It takes flat arrays and JSON, and leaves the habits of
//! the language to the half in `python/`.

mod errors;
mod events;
mod interrupt;
mod plays;
mod project;
mod sim;
mod world;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::plays::{play, replay};
    #[pymodule_export]
    use crate::project::Project;
    #[pymodule_export]
    use crate::sim::{Batch, Simulation, Task, Worker, parse_amount};
    #[pymodule_export]
    use crate::world::World;

    /// `ok` and then each refusal, in the order of the codes that a world's calls return.
    #[pyfunction]
    fn outcomes() -> Vec<&'static str> {
        std::iter::once("ok").chain(massforge::Refusal::ALL.iter().map(|it| it.name())).collect()
    }

    /// The name of each kind of event.
    #[pyfunction]
    fn event_kinds() -> Vec<&'static str> {
        massforge::EventKind::ALL.iter().map(|it| it.name()).collect()
    }
}
