//! `ringfield._native`: the calls behind the Python package, which `_native.pyi` describes. The
//! package has given arrays their types and shapes before they get here.

mod attend;
mod bodies;
mod convert;
mod em;
mod nbody;
mod stored;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::bodies::{elements, from_elements, init, read, to_units, write, write_series};
    #[pymodule_export]
    use crate::em::{
        Maxwell, check, draw_model, read_model, resume_model, solve, unpickle_maxwell,
    };
    #[pymodule_export]
    use crate::nbody::{Gravity, Simulation, accelerations, forces, resume, run, unpickle_gravity};
    #[pymodule_export]
    use crate::stored::{examples, open, report, write_example, write_page};
    #[pymodule_export]
    use crate::world::{World, main};
}
