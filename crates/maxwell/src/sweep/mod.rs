//! Sweeps. A model with feeds is projected on its solutions at a few frequencies, each picked where
//! the projection so far is worst. Any other solve starts from the ones before it.

mod basis;
mod combination;
mod factors;
mod interpolation;
mod node;
mod projector;
mod reduced;
mod sketch;
mod trail;

use std::ops::ControlFlow;

use ringfield_compute::{Team, even_part};

pub(crate) use self::combination::Combination;
pub(crate) use self::trail::Trail;

use self::basis::Basis;
use self::factors::{AxisFactors, Factors};
use self::interpolation::Interpolation;
use self::projector::Projector;
use self::reduced::{Reduced, Sizes};

use crate::excitation::Excitation;
use crate::fast::Goal;
use crate::model::Model;
use crate::operator::Operator;
use crate::scene::Scene;

use crate::solver::Solvers;
use crate::{Complex, Convergence, Method, NotConverged, Settings, wavenumber};

/// The residual that every frequency must be within, as a share of the feeds' currents. Against b it
/// would mislead, since a forced gap's b dwarfs its current.
const TOLERANCE: f64 = 3e-4;
/// A solve should be this much better than a tolerance that is asked of the sweep.
const MARGIN: f64 = 100.0;
/// How many times the tolerance may be let pass, where more solves would gain nothing.
const MOST_FLOOR: f64 = 4.0;
/// The fewest frequencies that are worth a projection.
pub const FEWEST_FREQUENCIES: usize = 3;
/// The greatest ratio of frequencies, and the most vectors, in one projection.
const WIDEST: f64 = 25.0;
const MOST_VECTORS: usize = 120;
/// The poles that each setback adds, and the most that are worth adding.
const EXTRA_POLES: [usize; 2] = [4, 8];
/// The nodes span at least this relative width, so that they can be told apart.
const NARROWEST: f64 = 0.05;
/// Frequencies whose reduced systems are measured together.
const BATCH: usize = 32;

type Progress<'a> = &'a mut (dyn FnMut(f64, usize, f64) -> ControlFlow<()> + Send);

/// The operators that a projection over a `band` of frequencies interpolates between.
pub fn projection_nodes(model: &Model, [low, high]: [f64; 2]) -> usize {
    Interpolation::new(model, low, high.min(WIDEST * low), 0).nodes.len()
}

/// What projections that had to be given up have shown, so that the next are not tried in vain.
pub(crate) struct Limits {
    frequencies: usize,
    extra_poles: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { frequencies: usize::MAX, extra_poles: 0 }
    }
}

/// Why a projection was given up.
enum Setback {
    NoRoom,
    /// The interpolation, or rounding, leaves too large a residual even where the field is known.
    Floor,
}

pub(crate) struct Projection {
    frequencies: Vec<f64>,
    interpolation: Interpolation,
    frame: AxisFactors,
    basis: Basis,
    reduced: Reduced,
    sizes: Vec<Sizes>,
    settings: Settings,
    /// Each frequency that was solved in full, with its field's weights.
    solved: Vec<(usize, Convergence, Vec<Complex>)>,
    /// The solve that ended it early.
    failure: Option<NotConverged>,
}

impl Projection {
    /// Covers as many of `frequencies`, from the first, as one basis can. Collective.
    pub(crate) fn new(
        team: &Team,
        scene: &Scene,
        solvers: &mut Solvers,
        frequencies: &[f64],
        limits: &mut Limits,
        progress: Progress,
    ) -> Option<Projection> {
        let most = ((solvers.settings.memory_a_part() / Basis::bytes_a_vector(&scene.slab))
            as usize)
            .min(MOST_VECTORS);
        loop {
            let count = frequencies
                .partition_point(|&hz| hz <= WIDEST * frequencies[0])
                .min(limits.frequencies);
            if count.min(most) < FEWEST_FREQUENCIES || scene.model.feeds().is_empty() {
                return None;
            }
            match Projection::over(
                team,
                scene,
                solvers,
                &frequencies[..count],
                [most, limits.extra_poles],
                progress,
            ) {
                Ok(projection) => return Some(projection),
                Err(Setback::Floor) if limits.extra_poles < EXTRA_POLES[1] => {
                    limits.extra_poles += EXTRA_POLES[0]
                }
                // With hardly more frequencies than vectors, full solves are quicker.
                Err(Setback::NoRoom) if count >= 4 * most => limits.frequencies = count / 2,
                Err(_) => limits.frequencies = 0,
            }
        }
    }

    fn over(
        team: &Team,
        scene: &Scene,
        solvers: &mut Solvers,
        frequencies: &[f64],
        [most, extra_poles]: [usize; 2],
        progress: Progress,
    ) -> Result<Projection, Setback> {
        let [low, high] = [frequencies[0], frequencies[frequencies.len() - 1]].map(wavenumber);
        let interpolation =
            Interpolation::new(scene.model, low, high.max(low * (1.0 + NARROWEST)), extra_poles);
        let frame = Operator::new(scene, (low * high).sqrt());
        let operators: Vec<_> = interpolation
            .nodes
            .iter()
            .map(|&k| Operator::in_frame(scene, k, Some(&frame)))
            .collect();
        let (mut projector, reduced) =
            Projector::new(team, scene, &frame, &operators, solvers.settings.simd);
        let mut sweep = Projection {
            frequencies: frequencies.into(),
            interpolation,
            frame: frame.axes.each_ref().map(|axis| axis.roots.clone()),
            basis: Basis::new(&scene.slab, most.min(frequencies.len())),
            reduced,
            sizes: Vec::new(),
            settings: solvers.settings,
            solved: Vec::new(),
            failure: None,
        };
        let mut next = Some(frequencies.len() / 2);
        while let Some(number) = next {
            let is_floor = |solved: &&(usize, _, _)| sweep.excess(solved.0) > MOST_FLOOR;
            if sweep.solved.len() == most {
                return Err(Setback::NoRoom);
            } else if sweep.solved.iter().filter(is_floor).count() >= FEWEST_FREQUENCIES {
                return Err(Setback::Floor);
            }
            let hz = frequencies[number];
            let tolerance = solvers.settings.tolerance_at(scene, hz);
            let margin = if sweep.settings.asked_tolerance().is_some() { MARGIN } else { 1.0 };
            let goal = Goal {
                tolerance,
                margin,
                guess: None,
                progress: &mut |number, residual| progress(hz, number, residual),
            };
            let convergence = match solvers.solve(team, scene, hz, goal) {
                Ok(convergence) => convergence,
                Err(failure) => return Ok(Projection { failure: Some(failure), ..sweep }),
            };
            let weights = sweep.absorb(team, scene, solvers, hz);
            if sweep.reduced.size() < sweep.basis.count {
                sweep.reduced.grow(projector.project(&sweep.basis));
            }
            sweep.solved.push((number, convergence, weights));
            sweep.measure(team, scene);
            next = sweep.worst();
        }
        Ok(sweep)
    }

    /// The number of its frequencies, if it covers them all.
    pub(crate) fn coverage(&self) -> Result<usize, NotConverged> {
        self.failure.clone().map_or(Ok(self.len()), Err)
    }

    fn len(&self) -> usize {
        self.frequencies.len()
    }

    /// Adds the field that has just been solved for to the basis, and gives its weights.
    fn absorb(
        &mut self,
        team: &Team,
        scene: &Scene,
        solvers: &mut Solvers,
        hz: f64,
    ) -> Vec<Complex> {
        let (operator, slab, x) =
            (Operator::new(scene, wavenumber(hz)), &scene.slab, &mut solvers.fields.x);
        let excitation = Excitation::new(scene.model, &operator);
        for &(component, slot, _) in excitation
            .feeds
            .iter()
            .filter(|feed| excitation.feeds_are_forced && slab.owns(feed.1[0]))
        {
            operator.change(x, component, slot, |_| Complex::ZERO);
        }
        let rescaling = Factors::new(&operator, |axis, centred, slot| {
            self.frame[axis][centred][slot] / operator.axes[axis].roots[centred][slot]
        });
        team.for_each_run(slab.planes.clone().zip(x.planes_mut()), |(plane, x)| {
            rescaling.apply(plane, x)
        });
        self.basis.extend(team, slab, &mut solvers.fields)
    }

    /// Ranks and threads share the frequencies out. Collective.
    fn measure(&mut self, team: &Team, scene: &Scene) {
        let comm = &scene.slab.comm;
        let own = even_part(&(0..self.len()), comm.rank(), comm.size());
        let wavenumbers: Vec<f64> =
            self.frequencies[own.clone()].iter().copied().map(wavenumber).collect();
        self.sizes = vec![Sizes::default(); self.len()];
        team.for_each_run(
            wavenumbers.chunks(BATCH).zip(self.sizes[own].chunks_mut(BATCH)),
            |(wavenumbers, sizes)| {
                self.reduced.measure(&self.interpolation, wavenumbers, sizes);
            },
        );
        scene.slab.share(&mut self.sizes);
    }

    /// The residual over b that a frequency must be within.
    fn allowed(&self, number: usize) -> f64 {
        let [_, side, current] = self.sizes[number];
        let default = (TOLERANCE * (current / side).min(1.0))
            .min(self.settings.asked_tolerance().unwrap_or(1.0));
        self.settings.tolerance.unwrap_or(default)
    }

    /// A frequency's residual over what it must be within.
    fn excess(&self, number: usize) -> f64 {
        let [residual, side, _] = self.sizes[number];
        let excess = if residual == 0.0 { 0.0 } else { residual / (side * self.allowed(number)) };
        if excess.is_nan() { f64::INFINITY } else { excess }
    }

    /// The frequency that is furthest from what it must be within, if any is beyond that.
    fn worst(&self) -> Option<usize> {
        let excess = |number: usize| self.excess(number);
        // The interpolation's own error leaves a floor, which shows where the field is known exactly.
        let mut solved: Vec<usize> = self.solved.iter().map(|solved| solved.0).collect();
        solved.sort_unstable();
        let most = if self.settings.asked_tolerance().is_some() { 1.0 } else { MOST_FLOOR };
        let is_beyond = |&number: &usize| {
            let Err(above) = solved.binary_search(&number) else { return false };
            let nearest = solved[above.saturating_sub(1)..solved.len().min(above + 1)].iter();
            excess(number)
                > nearest.map(|&solved| 2.0 * excess(solved)).fold(1.0, f64::max).min(most)
        };
        (0..self.len()).filter(is_beyond).max_by(|&a, &b| excess(a).total_cmp(&excess(b)))
    }

    fn weights(&self, hz: f64) -> Vec<Complex> {
        self.reduced.solve(&self.interpolation.weights(wavenumber(hz)), wavenumber(hz))
    }

    /// The field at one of its frequencies, and how good it is.
    pub(crate) fn at(&self, hz: f64) -> Option<(Convergence, Combination<'_>)> {
        let number = self.frequencies.binary_search_by(|other| other.total_cmp(&hz)).ok()?;
        let (convergence, weights) = match self.solved.iter().find(|solved| solved.0 == number) {
            Some((_, convergence, weights)) => (convergence.clone(), weights.clone()),
            None if self.failure.is_some()
                && (self.solved.is_empty() || self.excess(number) > 1.0) =>
            {
                return None;
            }
            None => {
                let [residual, side, current] = self.sizes[number];
                let over = |size: f64| if residual == 0.0 { 0.0 } else { residual / size };
                let method = Method::Projection { error_estimate: over(current) };
                (
                    Convergence {
                        history: vec![over(side)],
                        restarts: 0,
                        tolerance: self.allowed(number).max(over(side)),
                        method,
                    },
                    self.weights(hz),
                )
            }
        };
        Some((convergence, Combination { basis: &self.basis, weights, frame: &self.frame }))
    }
}
