//! Looking at a model without solving it.

use std::fmt;
use std::path::Path;

use ringfield_comm::{Error, Result};
use ringfield_formats::oth::{self, ModelFile};
use ringfield_maxwell::results::Requests;
use ringfield_maxwell::{FastSizes, LIGHT_SPEED, Settings, Solver, Survey};
use ringfield_report::{Page, maxwell};

use super::case::Stop;
use super::memory::Memory;
use super::placement::Placement;
use super::{Case, Known, effort, outlook};
use crate::Machine;
use crate::quantities::{counted, in_bytes};

/// Below this, the grid's own dispersion costs several percent.
const FEWEST_CELLS_A_WAVELENGTH: f64 = 10.0;
/// Errors grow as rounding over (k h)². At the first they reach a resistance, and at the second the
/// whole impedance.
const MANY_CELLS_A_WAVELENGTH: f64 = 2e5;
const MOST_CELLS_A_WAVELENGTH: f64 = 2e6;
/// More doubts than this are counted and not listed.
const MAX_DOUBTS: usize = 50;
const MAX_RANKS: usize = 10_000_000;

/// What a model would take.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The model's title.
    pub title: String,
    /// The mesh's cells.
    pub cells: [usize; 3],
    /// The grid's edges, with those in any PML.
    pub unknowns: u64,
    /// The frequencies that would be solved, rising.
    pub frequencies: Vec<f64>,
    /// The fewest cells in a wavelength, at the highest frequency.
    pub cells_a_wavelength: Option<f64>,
    /// The fast solver's sizes at the highest frequency, or why BiCGSTAB would be used. Only rank 0 has them.
    pub fast: Result<FastSizes, String>,
    /// The ranks that the memory is for.
    pub ranks: usize,
    /// The groups that they would form.
    pub groups: usize,
    /// The most bytes that one of them needs. For the fast solver it is an estimate.
    pub memory_a_rank: f64,
    /// What may be a mistake, each with its place. Only rank 0 has these.
    pub doubts: Vec<String>,
}

/// Reads the model in `path`, and sizes it for `ranks`, or else for this job's. Collective.
pub fn check(machine: &Machine, case: &Case, path: &Path, ranks: Option<usize>) -> Result<Check> {
    check_model(machine, case, &oth::read(&machine.world, path)?, path, ranks)
}

/// The same for a valid model that is at hand, which messages call `path`. Collective.
pub fn check_model(
    machine: &Machine,
    case: &Case,
    file: &ModelFile,
    path: &Path,
    ranks: Option<usize>,
) -> Result<Check> {
    let (world, planned) = (&machine.world, ranks.unwrap_or(machine.world.size()));
    if !(1..=MAX_RANKS).contains(&planned) {
        return Err(Error::input(format!("--ranks must be from 1 to {MAX_RANKS}, not {planned}")));
    }
    case.validate(planned)?;
    let (survey, stops) = (Survey::new(&file.model), case.stops(file));
    let (memory, operator) = (Memory::new(world), case.operator.unwrap_or_default());
    let placement = Placement::new(planned, case.groups, case.work(file, &survey), memory.a_rank);
    let of_grid = |rank| {
        placement.of(rank).map_or(0.0, |(group, slab)| {
            survey.memory(slab, placement.slabs(group), machine.team.threads(), operator)
        })
    };
    let mut doubts =
        if world.is_root() { doubts(file, path, &survey, &stops, &placement) } else { Vec::new() };
    let unfit = if ranks.is_none() {
        memory.admit(of_grid(world.rank()), survey.cells()).err()
    } else {
        None
    };
    doubts.extend(
        unfit
            .into_iter()
            .chain(check_frequencies(&stops, &survey).err())
            .map(|error| error.at(path.display()).to_string()),
    );
    let settings = Settings {
        memory: case.memory.unwrap_or(memory.a_rank * planned as f64),
        ..case.settings(file, machine.simd)
    };
    let fast = match stops.last() {
        _ if settings.solver == Solver::Bicgstab => Err("it was asked for".into()),
        Some(&(hz, _)) if world.is_root() && check_frequencies(&stops, &survey).is_ok() => {
            survey.fast_sizes(hz, &settings)
        }
        _ => Err("the model cannot be solved as it is".into()),
    };
    let memory_a_rank = match &fast {
        Ok(sizes) => {
            let counts =
                outlook::counts(file, &stops, &placement, Some(sizes), &settings, Known::default());
            effort::fast_memory(&survey, sizes, counts, placement.slabs(0), settings.memory)
        }
        Err(_) => (0..planned).map(of_grid).fold(0.0, f64::max),
    };
    Ok(Check {
        title: file.title.clone(),
        cells: survey.cells(),
        unknowns: survey.unknowns(),
        frequencies: stops.iter().map(|&(hz, _)| hz).collect(),
        cells_a_wavelength: stops.last().map(|&(hz, _)| survey.cells_a_wavelength(hz)),
        ranks: planned,
        groups: placement.groups,
        fast,
        memory_a_rank,
        doubts,
    })
}

/// Refuses frequencies that the mesh cannot carry. They mostly come from the wrong units.
pub(super) fn check_frequencies(stops: &[Stop], survey: &Survey) -> Result<()> {
    let (Some(&(lowest, _)), Some(&(highest, _))) = (stops.first(), stops.last()) else {
        return Err(Error::input("it has no frequency: add a list, or give --frequency"));
    };
    let [narrowest, widest] = survey.extreme_widths();
    let cause = if widest * highest > LIGHT_SPEED {
        format!("at {highest:e} Hz a cell of {widest:.3e} m is longer than the wavelength")
    } else if narrowest * lowest * MOST_CELLS_A_WAVELENGTH < LIGHT_SPEED {
        format!(
            "at {lowest:e} Hz a wavelength is over {MOST_CELLS_A_WAVELENGTH:e} cells of {narrowest:.3e} m, and rounding would swamp the result"
        )
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{cause}. Lengths are in metres, and frequencies in hertz")))
}

/// The warnings that both `check` and `run` give.
pub(super) fn doubts(
    file: &ModelFile,
    path: &Path,
    survey: &Survey,
    stops: &[Stop],
    placement: &Placement,
) -> Vec<String> {
    let (mut on_lines, path) = ([file.doubts.clone(), survey.doubts()].concat(), path.display());
    on_lines.sort_by_key(|doubt| doubt.line);
    let mut doubts: Vec<_> = on_lines
        .iter()
        .take(MAX_DOUBTS)
        .map(|d| format!("{path}, line {}: {}", d.line, d.text))
        .collect();
    if on_lines.len() > MAX_DOUBTS {
        doubts.push(format!("{path}: {} more lines are doubtful", on_lines.len() - MAX_DOUBTS));
    }
    let highest = stops.last().map(|&(hz, _)| (hz, survey.cells_a_wavelength(hz)));
    if let Some((hz, cells)) =
        highest.filter(|&(_, cells)| cells < FEWEST_CELLS_A_WAVELENGTH - 0.05)
    {
        doubts.push(format!("{path}: at {hz:e} Hz a wavelength spans only {cells:.1} cells, and it should span 10 or more"));
    }
    let narrowest = survey.extreme_widths()[0];
    if let Some((hz, _)) =
        stops.first().filter(|(hz, _)| narrowest * hz * MANY_CELLS_A_WAVELENGTH < LIGHT_SPEED)
    {
        doubts.push(format!("{path}: at {hz:e} Hz the cells are so small that rounding may swamp resistances and gains"));
    }
    if file.requests != Requests::default() && !stops.iter().any(|&(_, has_fields)| has_fields) {
        doubts
            .push(format!("{path}: it asks for fields, but has no frequency2 to compute them at"));
    }
    if placement.idle_ranks() > 0 {
        let (cells, idle) = (survey.max_slabs(), placement.idle_ranks());
        doubts.push(format!("{path}: its {cells} cells along X leave {idle} of the ranks idle"));
    }
    doubts
}

impl Check {
    /// A drawing of the model that was checked, under its title or else under `name`.
    pub fn page(&self, name: &str, file: &ModelFile) -> Page {
        let mut page = maxwell::model_page(name, file);
        page.facts.extend([
            ["Unknowns".into(), self.unknowns.to_string()],
            ["Memory of a rank".into(), in_bytes(self.memory_a_rank)],
        ]);
        page.facts.extend(
            self.cells_a_wavelength
                .map(|cells| ["Fewest cells a wavelength".into(), format!("{cells:.1}")]),
        );
        Page { notices: self.doubts.clone(), ..page }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Check { title, cells: [x, y, z], unknowns, frequencies, ranks, .. } = self;
        writeln!(
            out,
            "title               {title}\ncells               {x} × {y} × {z}\nunknowns            {unknowns}"
        )?;
        if let (Some(first), Some(last), Some(cells)) =
            (frequencies.first(), frequencies.last(), self.cells_a_wavelength)
        {
            writeln!(
                out,
                "frequencies         {}, from {first:e} to {last:e} Hz",
                frequencies.len()
            )?;
            writeln!(out, "cells a wavelength  {cells:.1} at the least")?;
        }
        match &self.fast {
            Ok(FastSizes { layered_axis, is_scaled, support, band, .. }) => writeln!(
                out,
                "solver              fast, with layers across {}; {}{support:.0} rows in its support, {band:.0} next to metal",
                ["X", "Y", "Z"][*layered_axis],
                if *is_scaled { "about " } else { "" }
            )?,
            Err(reason) => writeln!(out, "solver              bicgstab, because {reason}")?,
        }
        let (about, memory) =
            (if self.fast.is_ok() { "about " } else { "" }, in_bytes(self.memory_a_rank));
        write!(
            out,
            "memory a rank       {about}{memory}, on {} in {}",
            counted(*ranks, "rank"),
            counted(self.groups, "group")
        )?;
        if self.doubts.is_empty() {
            write!(out, "\nnothing is doubtful")?;
        }
        self.doubts.iter().try_for_each(|doubt| write!(out, "\ndoubtful: {doubt}"))
    }
}
