//! Folders and examples.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pythonize::pythonize;
use ringfield::{EXAMPLES, Example, Stored};

use crate::convert::raise;
use crate::em::Maxwell;
use crate::nbody::Gravity;

/// A `Gravity`, a `Maxwell`, or a machine's profile with its page.
#[pyfunction]
pub fn open(py: Python<'_>, folder: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    match py.detach(|| Stored::open(&folder)).map_err(raise)? {
        Stored::Gravity(history) => Gravity(*history).into_bound_py_any(py),
        Stored::Maxwell(history) => Maxwell(*history).into_bound_py_any(py),
        Stored::Machine(profile) => {
            (pythonize(py, &profile)?, profile.page().into_html()).into_bound_py_any(py)
        }
    }
}

#[pyfunction]
pub fn report(py: Python, folder: PathBuf, output: Option<PathBuf>) -> PyResult<PathBuf> {
    py.detach(|| ringfield::report(&folder, output.as_deref())).map_err(raise)
}

#[pyfunction]
pub fn write_page(html: &str, path: PathBuf) -> PyResult<()> {
    ringfield::write_page(html, &path).map_err(raise)
}

#[pyfunction]
pub fn examples() -> Vec<(&'static str, &'static str)> {
    EXAMPLES.iter().map(|example| (example.name(), example.about)).collect()
}

#[pyfunction]
pub fn write_example(name: &str, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
    Example::named(name).and_then(|example| example.write(&folder)).map_err(raise)
}
