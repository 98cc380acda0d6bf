//! Maxwell's models, runs and results.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};
use ringfield::comm::{Comm, Error, Result};
use ringfield::em::results::{Circuit, Port};
use ringfield::em::{self, Case, Complex, Fields, History, MADE, Run};
use ringfield::formats::oth::{self, ModelFile};
use ringfield::formats::{Remark, decode, share};
use ringfield::{Machine, Observer};

use crate::attend::{Listener, Manner};
use crate::convert::{Pickle, matrix, pickle, raise, settings, table};
use crate::world::World;

#[derive(FromPyObject)]
pub enum Source<'py> {
    Made(Bound<'py, PyDict>),
    File(PathBuf),
}

fn made(model: &Bound<PyDict>) -> PyResult<ModelFile> {
    let file: ModelFile =
        depythonize(model).map_err(|cause| raise(Error::input(cause.to_string()).at(MADE)))?;
    file.validate(MADE.as_ref()).map(|()| file).map_err(raise)
}

/// The machine that the options which all commands share ask for, and whether to be quiet. Collective.
fn machine_for(world: &World, common: &Bound<PyDict>) -> PyResult<(Arc<Machine>, Option<bool>)> {
    let common: ringfield::nbody::Case = settings(common)?;
    common.validate().map_err(raise)?;
    Ok((world.machine(common.threads)?, common.quiet))
}

fn carry_out(
    world: &World,
    (options, common): (Bound<PyDict>, Bound<PyDict>),
    job: impl FnOnce(&Machine, &Case, &mut Listener) -> Result<Run> + Send,
) -> PyResult<Maxwell> {
    let (case, (machine, quiet)) = (settings(&options)?, machine_for(world, &common)?);
    Manner::on(&machine, quiet).attend(options.py(), |listener| {
        let run = job(&machine, &case, listener)?;
        Ok(Maxwell(share(&world.comm, world.comm.on_root(|| History::of(run))?)))
    })
}

#[pyfunction]
pub fn solve(
    world: &World,
    source: Source,
    options: Bound<PyDict>,
    common: Bound<PyDict>,
) -> PyResult<Maxwell> {
    match source {
        Source::File(path) => carry_out(world, (options, common), |machine, case, listener| {
            em::solve_file(machine, case, &path, listener)
        }),
        Source::Made(model) => {
            let file = made(&model)?;
            carry_out(world, (options, common), |machine, case, listener| {
                em::solve(machine, case, &file, listener)
            })
        }
    }
}

#[pyfunction]
pub fn resume_model(
    world: &World,
    folder: PathBuf,
    options: Bound<PyDict>,
    common: Bound<PyDict>,
) -> PyResult<Maxwell> {
    carry_out(world, (options, common), |machine, case, listener| {
        em::resume(machine, &folder, case, listener)
    })
}

#[pyfunction]
pub fn read_model(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    let file = Manner::LOCAL.attend(py, |listener| {
        let file = oth::read(&Comm::solo(), &path)?;
        for doubt in &file.doubts {
            listener.remark(Remark::Warning(format!(
                "{}, line {}: {}",
                path.display(),
                doubt.line,
                doubt.text
            )));
        }
        Ok(file)
    })?;
    Ok(pythonize(py, &file)?)
}

#[pyfunction]
pub fn draw_model(model: Bound<PyDict>) -> PyResult<String> {
    Ok(em::model_page("Model", &made(&model)?).into_html())
}

/// The fields of `em.Check`.
#[pyfunction]
pub fn check<'py>(
    world: &World,
    source: Source,
    options: Bound<'py, PyDict>,
    common: Bound<PyDict>,
    ranks: Option<usize>,
    reword: Bound<PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, case, machine) = (options.py(), settings(&options)?, machine_for(world, &common)?.0);
    let (file, name) = match &source {
        Source::File(path) => (oth::read(&world.comm, path).map_err(raise)?, &**path),
        Source::Made(model) => (made(model)?, Path::new(MADE)),
    };
    let mut check =
        py.detach(|| em::check_model(&machine, &case, &file, name, ranks)).map_err(raise)?;
    for doubt in &mut check.doubts {
        *doubt = reword.call1((&*doubt,))?.extract()?;
    }
    let found = PyDict::new(py);
    found.set_item("_text", check.to_string())?;
    found.set_item("_page", check.page(&name.to_string_lossy(), &file).into_html())?;
    found.set_item("cells", <(_, _, _)>::from(check.cells))?;
    found.set_item("unknowns", check.unknowns)?;
    found.set_item("frequencies", check.frequencies.into_pyarray(py))?;
    found.set_item("cells_a_wavelength", check.cells_a_wavelength)?;
    found.set_item("memory_a_rank", check.memory_a_rank)?;
    found.set_item("doubts", check.doubts)?;
    Ok(found)
}

#[pyclass(frozen, module = "ringfield._native")]
pub struct Maxwell(pub History);

type Coordinates<'py> = [Bound<'py, PyArray1<f64>>; 3];

#[pyfunction]
pub fn unpickle_maxwell(data: &[u8]) -> PyResult<Maxwell> {
    decode(data).map(Maxwell).map_err(raise)
}

#[pymethods]
impl Maxwell {
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickle<'py>> {
        pickle(py, "unpickle_maxwell", &self.0)
    }

    #[getter]
    fn is_finished(&self) -> bool {
        self.0.is_finished
    }

    #[getter]
    fn folder(&self) -> Option<PathBuf> {
        self.0.folder.clone()
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.summary)?)
    }

    fn model<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.file)?)
    }

    fn frequencies<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.results.iter().map(|results| results.hz))
    }

    /// The impedances, the reflections, the S-parameters and the points' voltages.
    fn circuit<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyArray2<Complex>>>> {
        let quantities: [fn(&Circuit) -> Vec<Complex>; 4] = [
            |circuit| circuit.ports.iter().map(Port::impedance).collect(),
            |circuit| circuit.ports.iter().map(Port::reflection).collect(),
            Circuit::s_parameters,
            |circuit| circuit.points.clone(),
        ];
        let rows = self.0.results.len();
        let array = |quantity: fn(&Circuit) -> Vec<Complex>| {
            let values = Vec::from_iter(
                self.0.results.iter().flat_map(|results| quantity(&results.circuit)),
            );
            let width = values.len() / rows.max(1);
            values.into_pyarray(py).reshape([rows, width])
        };
        quantities.into_iter().map(array).collect()
    }

    fn spectrum<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        table(py, self.0.spectrum())
    }

    /// The rows that have fields, and the names of the far and the near requests.
    fn fields(&self) -> (Vec<usize>, Vec<String>, Vec<String>) {
        (self.0.field_rows.clone(), self.0.requests.far_names(), self.0.requests.near_names())
    }

    fn far<'py>(
        &self,
        py: Python<'py>,
        row: usize,
        request: usize,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
        py.detach(|| self.0.far(row, request)).map(|columns| table(py, columns)).transpose()
    }

    fn near<'py>(
        &self,
        py: Python<'py>,
        row: usize,
        request: usize,
    ) -> PyResult<Option<(Coordinates<'py>, Bound<'py, PyArray2<Complex>>)>> {
        let Some(near) = py.detach(|| self.0.near(row, request)) else { return Ok(None) };
        Ok(Some((near.coordinates.map(|axis| axis.into_pyarray(py)), matrix(py, near.values)?)))
    }

    fn html(&self, py: Python) -> String {
        py.detach(|| self.0.page().into_html())
    }
}
