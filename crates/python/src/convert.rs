//! Errors, options and tables on their way between the languages.

use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pythonize::depythonize;
use ringfield::comm::{Error, ErrorKind};
use ringfield::formats::{Column, Columns, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

import_exception!(ringfield._errors, InputError);
import_exception!(ringfield._errors, RunError);
import_exception!(ringfield._errors, Stopped);

pub fn raise(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Input => InputError::new_err(error.to_string()),
        ErrorKind::Failure => RunError::new_err(error.to_string()),
        ErrorKind::Stopped => Stopped::new_err(error.to_string()),
    }
}

/// The settings that keyword arguments give. An error names the one at fault.
pub fn settings<T: DeserializeOwned>(options: &Bound<PyDict>) -> PyResult<T> {
    depythonize(options).or_else(|cause| {
        // They are read in order, so the first that fails alone is the one.
        let cause = cause.to_string();
        for (key, value) in options {
            let alone = [(&key, value)].into_py_dict(options.py())?;
            if depythonize::<T>(&alone).is_err_and(|own| own.to_string() == cause) {
                return Err(InputError::new_err(format!("{key}: {cause}")));
            }
        }
        Err(InputError::new_err(cause))
    })
}

/// A function, and the arguments with which it makes a copy.
pub type Pickle<'py> = (Bound<'py, PyAny>, (Vec<u8>,));

pub fn pickle<'py>(
    py: Python<'py>,
    function: &str,
    value: &impl Serialize,
) -> PyResult<Pickle<'py>> {
    Ok((py.import("ringfield._native")?.getattr(function)?, (encode(value),)))
}

/// An array with a row for each of `rows`.
pub fn matrix<T: Element, const N: usize>(
    py: Python<'_>,
    rows: Vec<[T; N]>,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let count = rows.len();
    rows.into_flattened().into_pyarray(py).reshape([count, N])
}

/// An array of each column, by its name.
pub fn table(py: Python<'_>, columns: Columns) -> PyResult<Bound<'_, PyDict>> {
    let table = PyDict::new(py);
    for (name, column) in columns.named {
        match column {
            Column::Numbers(numbers) => table.set_item(name, numbers.into_pyarray(py)),
            Column::Ids(ids) => table.set_item(name, ids.into_pyarray(py)),
            Column::Words(words) => {
                table.set_item(name, py.import("numpy")?.call_method1("array", (words, "U"))?)
            }
        }?;
    }
    Ok(table)
}
