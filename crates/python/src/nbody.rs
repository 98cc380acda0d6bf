//! Gravity's forces and runs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::{Pod, zeroed_vec};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};
use ringfield::Machine;
use ringfield::comm::{Error, Result};
use ringfield::formats::{Input, decode};
use ringfield::nbody::{self, Body, Case, Forces, History, Run, System};
use self_cell::self_cell;

use crate::attend::{Listener, Manner};
use crate::bodies::{Packed, Whole, share_out};
use crate::convert::{InputError, Pickle, matrix, pickle, raise, settings, table};
use crate::world::World;

/// Fewer bodies gain nothing from threads, and are not worth giving up the GIL for.
const FEW: usize = 64;

#[derive(FromPyObject)]
#[allow(clippy::large_enum_variant, reason = "it lasts for one call")]
pub enum Source<'py> {
    Bodies(Packed<'py>),
    Files(Vec<PathBuf>),
}

type Vectors<'py> = Bound<'py, PyArray2<f64>>;

/// A case with the machine for it, and any bodies that were given.
struct Task {
    machine: Arc<Machine>,
    case: Case,
    given: Option<Input>,
}

impl Task {
    /// Collective.
    fn new(
        world: &World,
        source: Source,
        options: &Bound<PyDict>,
        adapt: fn(Case) -> Case,
    ) -> PyResult<Task> {
        let options: Case = settings(options)?;
        let (case, given) = match &source {
            Source::Bodies(bodies) => (adapt(options), Some(bodies)),
            Source::Files(paths) => {
                (adapt(options.over(Case::open_all(&world.comm, paths).map_err(raise)?)), None)
            }
        };
        let machine = world
            .machine(case.threads.or(given.filter(|bodies| bodies.count() < FEW).map(|_| 1)))?;
        let given = given.map(|bodies| bodies.input(&world.comm, case.layout())).transpose()?;
        Ok(Task { machine, case, given })
    }
}

/// The values of all bodies in order, from each rank's `own`. Collective.
fn everyones<T: Pod>(system: &System, own: Vec<T>) -> Vec<T> {
    if system.comm.size() == 1 {
        return own;
    }
    let gathered = system.gather(&own, 0..system.total());
    let mut all =
        if system.comm.is_root() { gathered.into_owned() } else { zeroed_vec(system.total()) };
    system.comm.broadcast(&mut all, 0);
    all
}

#[pyfunction]
pub fn accelerations<'py>(
    world: &World,
    positions: PyReadonlyArray2<'py, f64>,
    masses: PyReadonlyArray1<'py, f64>,
    options: Bound<'py, PyDict>,
) -> PyResult<Vectors<'py>> {
    let (py, case) = (options.py(), settings::<Case>(&options)?.for_forces());
    let (positions, masses, machine) =
        (positions.as_slice()?.as_chunks().0, masses.as_slice()?, world.machine(case.threads)?);
    let body = |row: usize| Body::new(row as u64, masses[row], positions[row], [0.0; 3]);
    let system = share_out(&world.comm, case.layout(), masses.len(), body).map_err(raise)?;
    let work = || nbody::accelerations(&machine, &case, &system).map(|own| everyones(&system, own));
    let is_quick = masses.len() < FEW && world.comm.size() == 1;
    matrix(py, if is_quick { work() } else { py.detach(work) }.map_err(raise)?)
}

#[pyfunction]
pub fn forces<'py>(
    world: &World,
    source: Source<'py>,
    options: Bound<'py, PyDict>,
    output: Option<PathBuf>,
) -> PyResult<(Vectors<'py>, Bound<'py, PyArray1<f64>>, Option<f64>)> {
    let (py, Task { machine, case, given }) =
        (options.py(), Task::new(world, source, &options, Case::for_forces)?);
    let (accelerations, potentials, audit) =
        Manner::on(&machine, case.quiet).attend(py, |listener| {
            let Forces { system, field, .. } =
                nbody::field_on(&machine, &case, given, output.as_deref(), listener)?;
            Ok((
                everyones(&system, field.accelerations),
                everyones(&system, field.potentials),
                field.audit,
            ))
        })?;
    Ok((matrix(py, accelerations)?, potentials.into_pyarray(py), audit.map(|audit| audit.error)))
}

/// A run's history, its folder, its bodies at the end, and the snapshots that no folder took.
type Outcome = (Gravity, Option<PathBuf>, Whole, Vec<Whole>);

fn outcome(run: Run, listener: &mut Listener) -> Outcome {
    let history = Gravity(History::of(&run));
    (
        history,
        run.folder,
        Whole::gather(run.system, run.metadata),
        std::mem::take(&mut listener.snapshots),
    )
}

#[pyfunction]
pub fn run(world: &World, source: Source, options: Bound<PyDict>) -> PyResult<Outcome> {
    let Task { machine, case, given } = Task::new(world, source, &options, |case| case)?;
    Manner::on(&machine, case.quiet).attend(options.py(), |listener| {
        Ok(outcome(nbody::evolve_from(&machine, &case, given, listener)?, listener))
    })
}

#[pyfunction]
pub fn resume(world: &World, folder: PathBuf, options: Bound<PyDict>) -> PyResult<Outcome> {
    let case: Case = settings(&options)?;
    let machine = world.machine(case.threads)?;
    Manner::on(&machine, case.quiet).attend(options.py(), |listener| {
        Ok(outcome(nbody::resume(&machine, &folder, &case, listener)?, listener))
    })
}

#[pyclass(frozen, module = "ringfield._native")]
pub struct Gravity(pub History);

#[pyfunction]
pub fn unpickle_gravity(data: &[u8]) -> PyResult<Gravity> {
    decode(data).map(Gravity).map_err(raise)
}

#[pymethods]
impl Gravity {
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickle<'py>> {
        pickle(py, "unpickle_gravity", &self.0)
    }

    #[getter]
    fn is_finished(&self) -> bool {
        self.0.is_finished
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.summary)?)
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        [&self.0.diagnostics, &self.0.structure, &self.0.events]
            .into_iter()
            .map(|own| table(py, own.clone()))
            .collect()
    }

    fn files(&self) -> (Vec<PathBuf>, Option<PathBuf>) {
        (self.0.snapshots.clone(), self.0.end.clone())
    }

    fn html(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.0.page().map(|page| page.into_html())).map_err(raise)
    }
}

type Stepper<'a> = nbody::Simulation<'a>;

self_cell!(
    struct Running {
        owner: Arc<Machine>,
        #[not_covariant]
        dependent: Stepper,
    }
);

#[pyclass(frozen, module = "ringfield._native")]
pub struct Simulation {
    running: Mutex<Running>,
    manner: Manner,
    /// Gathering is collective, so on several ranks it cannot wait until the bodies are asked for.
    gathered: Mutex<Option<Whole>>,
}

impl Simulation {
    fn lock(&self) -> PyResult<MutexGuard<'_, Running>> {
        self.running
            .try_lock()
            .map_err(|_| raise(Error::failure("the simulation is in use on another thread")))
    }

    fn gather(&self, stepper: &Stepper) {
        let now = stepper.now();
        if now.system.comm.size() > 1 {
            *self.gathered.lock().expect("nothing panics with it") =
                Some(Whole::gather(now.system.clone(), now.metadata.clone()));
        }
    }

    fn go(
        &self,
        py: Python,
        work: impl FnOnce(&mut Stepper, &mut Listener) -> Result<()> + Send,
    ) -> PyResult<()> {
        let running = &mut *self.lock()?;
        self.manner.attend(py, |listener| {
            running
                .with_dependent_mut(|_, stepper| (work(stepper, listener), self.gather(stepper)).0)
        })
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        py: Python,
        world: &World,
        source: Source,
        options: Bound<PyDict>,
        is_backwards: bool,
    ) -> PyResult<Simulation> {
        let Task { machine, case, given } = Task::new(world, source, &options, |case| case)?;
        let manner = Manner::on(&machine, case.quiet);
        manner.attend(py, |listener| {
            let running = Running::try_new(machine, |machine| {
                Stepper::new(machine, &case, given, is_backwards, listener)
            })?;
            let simulation =
                Simulation { running: running.into(), manner, gathered: Mutex::default() };
            simulation
                .running
                .lock()
                .expect("it is new")
                .with_dependent(|_, stepper| simulation.gather(stepper));
            Ok(simulation)
        })
    }

    fn advance(&self, until: Bound<PyAny>) -> PyResult<()> {
        let time =
            depythonize(&until).map_err(|cause| InputError::new_err(format!("until: {cause}")))?;
        self.go(until.py(), |stepper, listener| stepper.advance_to(time, listener))
    }

    fn step(&self, py: Python, count: u64) -> PyResult<()> {
        self.go(py, |stepper, listener| stepper.step(count, listener))
    }

    fn bodies(&self) -> PyResult<Whole> {
        let gathered = self.gathered.lock().expect("nothing panics with it").clone();
        Ok(self.lock()?.with_dependent(|_, stepper| {
            gathered.unwrap_or_else(|| {
                Whole::gather(stepper.now().system.clone(), stepper.now().metadata.clone())
            })
        }))
    }

    /// The time, the steps, the energy and its relative error.
    fn state(&self) -> PyResult<(f64, u64, f64, f64)> {
        Ok(self.lock()?.with_dependent(|_, stepper| {
            let nbody::Now { system, diagnostics, steps, .. } = stepper.now();
            (
                system.time,
                *steps,
                diagnostics.energy(),
                diagnostics.relative_energy_error(stepper.initial()),
            )
        }))
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let tables = self.lock()?.with_dependent(|_, stepper| stepper.tables());
        tables.into_iter().map(|own| table(py, own)).collect()
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.lock()?.with_dependent(|_, stepper| stepper.settings()))?)
    }
}
