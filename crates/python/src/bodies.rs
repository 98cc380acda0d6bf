//! Bodies as arrays, which every rank has whole, and their files.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};
use ringfield::by_name;
use ringfield::comm::{Comm, Error, Layout, Result};
use ringfield::formats::{self, Format, Input, Metadata, check_body, clean_name, share};
use ringfield::nbody::units::{UnitSystem, Units};
use ringfield::nbody::{self, Bodies, Body, Conversion, Init, System};
use strum::VariantArray;

use crate::attend::Manner;
use crate::convert::{matrix, raise, settings};

const LOCAL: Layout = Layout::Blocks { unit: 1 };

/// What `Bodies._packed` gives.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Packed<'py> {
    masses: PyReadonlyArray1<'py, f64>,
    positions: PyReadonlyArray2<'py, f64>,
    velocities: PyReadonlyArray2<'py, f64>,
    ids: PyReadonlyArray1<'py, u64>,
    types: PyReadonlyArray1<'py, u8>,
    softenings: Option<PyReadonlyArray1<'py, f64>>,
    radii: Option<PyReadonlyArray1<'py, f64>>,
    names: Option<Vec<String>>,
    time: f64,
    units: Option<String>,
    #[pyo3(item("G"))]
    constant: Option<f64>,
    origin: Option<Bound<'py, PyAny>>,
}

/// This rank's share of `count` bodies. Every rank checks them all, and so has the same error.
pub fn share_out(
    comm: &Comm,
    layout: Layout,
    count: usize,
    body: impl Fn(usize) -> Body,
) -> Result<System> {
    for row in 0..count {
        check_body(&body(row))
            .map_err(|cause| Error::input(format!("row {row} of the bodies: {cause}")))?;
    }
    System::from_fn(comm, layout, count, body)
}

fn system_named(name: Option<&str>) -> Result<Option<UnitSystem>> {
    name.map(by_name).transpose().map_err(|cause| Error::input(format!("units: {cause}")))
}

impl Packed<'_> {
    pub fn count(&self) -> usize {
        self.masses.as_array().len()
    }

    /// Collective.
    pub fn input(&self, comm: &Comm, layout: Layout) -> PyResult<Input> {
        let (masses, ids, types) =
            (self.masses.as_slice()?, self.ids.as_slice()?, self.types.as_slice()?);
        let (positions, velocities) =
            (self.positions.as_slice()?.as_chunks().0, self.velocities.as_slice()?.as_chunks().0);
        let [softenings, radii] = [&self.softenings, &self.radii]
            .map(|sizes| sizes.as_ref().map(|sizes| sizes.as_slice()).transpose());
        let (softenings, radii) = (softenings?, radii?);
        let body = |row: usize| Body {
            kind: types[row].into(),
            softening: softenings.map_or(0.0, |sizes| sizes[row]),
            radius: radii.map_or(0.0, |sizes| sizes[row]),
            ..Body::new(ids[row], masses[row], positions[row], velocities[row])
        };
        let system = System {
            time: self.time,
            ..share_out(comm, layout, masses.len(), body).map_err(raise)?
        };
        let origin = self.origin.as_ref().map(|origin| depythonize(origin)).transpose()?;
        let mut metadata = self.metadata(origin.unwrap_or_default()).map_err(raise)?;
        metadata.names.retain(|_| comm.is_root());
        Ok(Input::new(system, metadata))
    }

    fn metadata(&self, origin: Metadata) -> Result<Metadata> {
        let names =
            self.names.iter().flatten().map(|name| clean_name(name)).collect::<Result<_, _>>();
        let names = names.map_err(|cause| Error::input(format!("names: {cause}")))?;
        let (units, named) = match self.units.as_deref() {
            Some(symbols) if symbols.contains(',') => {
                (Some(symbols.parse().map_err(Error::input)?), None)
            }
            name => (None, system_named(name)?),
        };
        let case = nbody::Case {
            units: named,
            gravitational_constant: self.constant,
            ..Default::default()
        };
        case.label(Metadata { units, names, gravitational_constant: None, ..origin })
    }
}

/// All of a system, on every rank.
#[derive(Clone)]
pub struct Whole {
    bodies: Bodies,
    time: f64,
    metadata: Metadata,
}

impl Whole {
    /// Collective.
    pub fn gather(system: System, mut metadata: Metadata) -> Whole {
        metadata.names = share(&system.comm, Some(metadata.names));
        let time = system.time;
        let bodies = if system.comm.size() == 1 {
            system.bodies
        } else {
            system.everyone().into_iter().collect()
        };
        Whole { bodies, time, metadata }
    }
}

impl<'py> IntoPyObject<'py> for Whole {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    /// What `Bodies._unpacked` takes.
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let (Whole { bodies, time, metadata }, packed) = (self, PyDict::new(py));
        let sizes = |column: Vec<f64>| (!column.is_empty()).then(|| column.into_pyarray(py));
        let name = |units: Units| {
            let named = UnitSystem::VARIANTS.iter().find(|system| system.units() == Some(units));
            named.map_or(units.to_string(), UnitSystem::to_string)
        };
        packed.set_item("masses", bodies.masses.into_pyarray(py))?;
        packed.set_item("positions", matrix(py, bodies.positions)?)?;
        packed.set_item("velocities", matrix(py, bodies.velocities)?)?;
        packed.set_item("ids", bodies.ids.into_pyarray(py))?;
        packed.set_item("types", bodies.kinds.into_pyarray(py))?;
        packed.set_item("softenings", sizes(bodies.softenings))?;
        packed.set_item("radii", sizes(bodies.radii))?;
        packed.set_item("time", time)?;
        packed.set_item("units", metadata.units.map(name))?;
        packed.set_item("G", metadata.gravitational_constant)?;
        packed.set_item("_origin", pythonize(py, &metadata)?)?;
        packed.set_item("names", Some(metadata.names).filter(|names| !names.is_empty()))?;
        Ok(packed)
    }
}

fn whole((system, metadata): (System, Metadata)) -> Whole {
    Whole::gather(system, metadata)
}

fn conversion(units: Option<&str>, to_units: Option<&str>) -> Result<Conversion> {
    Ok(Conversion { units: system_named(units)?, to_units: system_named(to_units)? })
}

#[pyfunction]
pub fn init(py: Python, options: Bound<PyDict>) -> PyResult<Whole> {
    let init: Init = settings(&options)?;
    Manner::LOCAL.attend(py, |_| init.make(&Comm::solo(), LOCAL).map(whole))
}

#[pyfunction]
pub fn read(
    py: Python,
    paths: Vec<PathBuf>,
    units: Option<&str>,
    to_units: Option<&str>,
) -> PyResult<Whole> {
    Manner::LOCAL.attend(py, |listener| {
        conversion(units, to_units)?.read(&Comm::solo(), &paths, listener).map(whole)
    })
}

#[pyfunction]
pub fn to_units(py: Python, bodies: Packed, units: &str) -> PyResult<Whole> {
    let input = bodies.input(&Comm::solo(), LOCAL)?;
    Manner::LOCAL.attend(py, |_| conversion(None, Some(units))?.apply(input).map(whole))
}

#[pyfunction]
pub fn write(
    py: Python,
    bodies: Packed,
    path: PathBuf,
    columns: Option<usize>,
    elements: bool,
) -> PyResult<()> {
    let Input { system, metadata, .. } = bodies.input(&Comm::solo(), LOCAL)?;
    Manner::LOCAL.attend(py, |listener| {
        let format = if elements { Format::of_elements(&path) } else { Format::of(&path, columns) };
        nbody::save(&system, &metadata, &path, format?, listener)
    })
}

#[pyfunction]
pub fn write_series(
    py: Python,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    units: Option<&str>,
    to_units: Option<&str>,
) -> PyResult<usize> {
    Manner::LOCAL.attend(py, |listener| {
        nbody::convert_series(
            &Comm::solo(),
            &inputs,
            conversion(units, to_units)?,
            &output,
            listener,
        )
    })
}

/// The bodies with their elements for positions and velocities.
#[pyfunction]
pub fn elements(py: Python, bodies: Packed) -> PyResult<Whole> {
    let Input { system, metadata, .. } = bodies.input(&Comm::solo(), LOCAL)?;
    Manner::LOCAL.attend(py, |_| {
        Ok(whole((formats::elements_of(&system, metadata.effective_constant())?, metadata)))
    })
}

/// The reverse.
#[pyfunction]
pub fn from_elements(py: Python, rows: Packed) -> PyResult<Whole> {
    let Input { mut system, metadata, .. } = rows.input(&Comm::solo(), LOCAL)?;
    Manner::LOCAL.attend(py, |_| {
        for (row, body) in system.bodies.iter().enumerate() {
            let checked = formats::elements_in(&body).map_or(Ok(()), |elements| elements.check());
            checked.map_err(|cause| Error::input(format!("row {row} of the elements: {cause}")))?;
        }
        formats::states_of(&mut system, metadata.effective_constant())?;
        Ok(whole((system, metadata)))
    })
}
