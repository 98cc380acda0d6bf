//! The fast solver: GMRES on the few rows where the model differs from a stack of layers, with the
//! stack's exact inverse between two sparse solves next to the metal as its preconditioner.

mod band;
mod gmres;
mod green;
mod marks;
mod preconditioner;
pub(crate) mod sizes;
mod sparse;
mod stage;

use std::ops::ControlFlow;

use self::gmres::Gmres;
use self::green::{Factors, Modes, Whole};
use self::marks::{At, Traits};
use self::preconditioner::{Preconditioner, Structure};
use crate::background::{Background, Layers};
use crate::dense::square;
use crate::fields::{Fields, System};
use crate::grid::Grid;
use crate::{Complex, Convergence, Method, Settings};

/// Diagonalising an axis takes the cube of its cells: minutes at this many.
const MOST_CELLS: usize = 4000;
/// The shares of the tolerance that are left to the residual on and off the support.
const SHARES: [f64; 2] = [0.8, 0.4];
/// A pass that does not cut the true residual by this much has met rounding, or a bad inverse.
const LEAST_GAIN: f64 = 0.5;
/// Below this, the cause is rounding, and another method would do no better.
const NEAR_ROUNDING: f64 = 1e-11;
/// Rounding seldom lets a residual fall below this.
const LEAST_AIM: f64 = 1e-14;

/// By default a solve also tries for a residual of this share of the feeds' currents, which can be
/// far smaller than b. A feed's resistance gives the gain, so that is held to the second share too.
const CURRENT_SHARES: [f64; 2] = [3e-6, 3e-4];

/// The factor by which a solve may miss such a share, before it takes another pass.
const SLACK: f64 = 4.0;

const TOO_LARGE: &str = "the sparse factors next to the metal do not fit in the memory";

/// The background's layers, or why the method does not apply.
pub(crate) fn layers_of<'a>(grid: &Grid, background: &'a Background) -> Result<&'a Layers, String> {
    let layers = background.layers.as_ref().ok_or("all three axes are periodic")?;
    match layers.axes[..2].iter().find(|&&axis| grid.axes[axis].cells > MOST_CELLS) {
        Some(&axis) => {
            Err(format!("the {} axis has over {MOST_CELLS} cells", ["X", "Y", "Z"][axis]))
        }
        None => Ok(layers),
    }
}

/// What one frequency leaves for the next.
#[derive(Default)]
pub(crate) struct Fast {
    structure: Option<Structure>,
    whole: Option<(Whole, Factors)>,
    gmres: Gmres,
    /// The residual that the last solve's currents called for, over its tolerance.
    last_wish: Option<f64>,
    /// The y of the last solve, whose field is M y. It has a number for each row of the support.
    pub(crate) source: Vec<Complex>,
    /// It changes whenever the support does.
    pub(crate) generation: usize,
}

/// What a solve must reach, and where it may start.
pub(crate) struct Goal<'a> {
    pub(crate) tolerance: f64,
    /// How many times better the fast solver should try to be.
    pub(crate) margin: f64,
    /// A likely y, and the generation that it belongs to.
    pub(crate) guess: Option<(usize, &'a [Complex])>,
    pub(crate) progress: &'a mut (dyn FnMut(usize, f64) -> ControlFlow<()> + Send),
}

impl Fast {
    /// Frees its memory, for another method.
    pub(crate) fn release(&mut self) {
        *self = Fast { generation: self.generation + 1, ..Fast::default() };
    }

    /// Leaves the solution in `fields`. The error tells why the method does not apply. Collective.
    pub(crate) fn solve(
        &mut self,
        system: &mut System,
        background: &Background,
        fields: &mut Fields,
        settings: &Settings,
        Goal { tolerance, margin, guess, progress }: Goal,
    ) -> Result<Convergence, String> {
        let System { team, operator, .. } = *system;
        let layers = layers_of(operator.grid, background)?;
        let largest = (operator.slab.most_planes() + 3) * operator.slab.layout.samples();
        if largest > u32::MAX as usize {
            return Err(format!("a slab has over {} edges", u32::MAX));
        }
        let traits = Traits::new(operator, background, layers);
        let structure = match self.structure.take().filter(|structure| structure.traits == traits) {
            Some(structure) => structure,
            None => {
                self.generation += 1;
                Structure::new(team, operator, layers, traits, settings.memory_a_part())
                    .ok_or(TOO_LARGE)?
            }
        };
        let structure = self.structure.insert(structure);
        let whole = self
            .whole
            .get_or_insert_with(|| (Whole::new(operator, layers.axes), Factors::default()));
        let modes = Modes::of(operator, team, [layers.axes[0], layers.axes[1]]);
        let mut m =
            Preconditioner::new(team, operator, (layers, &modes), structure, whole, settings.simd);
        let mut guess = guess.filter(|guess| guess.0 == self.generation).map(|guess| guess.1);
        let mut residual = vec![Complex::ZERO; m.structure.support.len()];
        self.source.clone_from(&residual);

        system.start(fields);
        let mut sizes = split_residual(system, fields, &m.structure.support, &mut residual);
        let first = sizes[0].hypot(sizes[1]);
        let relative = |size: f64| if size == 0.0 { 0.0 } else { size / first };
        let mut done = Convergence {
            history: vec![relative(first)],
            restarts: 0,
            tolerance,
            method: Method::Fast,
        };
        // What it tries for, which may be less than what it must reach.
        let within = |wish: f64| wish.min(tolerance / margin).max(LEAST_AIM).min(tolerance);
        let mut aim = within(self.last_wish.map_or(tolerance, |share| share * tolerance));
        let goes_on = |done: &Convergence, aim: f64| {
            done.residual() > aim && done.iterations() < settings.max_iterations
        };
        while goes_on(&done, aim) {
            let before = done.residual();
            if relative(sizes[1]) > SHARES[1] * aim {
                m.confine(fields);
                split_residual(system, fields, &m.structure.support, &mut residual);
            }
            let task = gmres::Task {
                team,
                slab: operator.slab,
                memory: settings.memory_a_part(),
                target: SHARES[0] * aim * first,
            };
            let mut is_stopped = false;
            let restarts = self.gmres.solve(
                task,
                &mut residual,
                guess.take(),
                &mut |vector| m.apply(vector, None),
                &mut |size| {
                    done.history.push(relative(size));
                    is_stopped = progress(done.iterations(), done.residual()).is_break();
                    done.iterations() < settings.max_iterations && !is_stopped
                },
            );
            if is_stopped {
                break;
            }
            self.source.iter_mut().zip(&residual).for_each(|(sum, y)| *sum += y);
            m.apply(&mut residual, Some(&mut fields.x));
            sizes = split_residual(system, fields, &m.structure.support, &mut residual);
            *done.history.last_mut().expect("it starts with one") =
                relative(sizes[0].hypot(sizes[1]));
            let has_stalled = done.residual().is_nan() || done.residual() > LEAST_GAIN * before;
            if has_stalled
                && !done.is_done()
                && done.iterations() < settings.max_iterations
                && before >= NEAR_ROUNDING
            {
                return Err(format!("it stalled at a residual of {before:.1e}"));
            }
            if settings.tolerance.is_none()
                && let Some([current, power_factor]) =
                    fields.feed_state(operator, system.excitation)
            {
                let share = CURRENT_SHARES[0].min(CURRENT_SHARES[1] * power_factor);
                self.last_wish = Some(share * relative(current) / tolerance);
                // Another pass over the whole grid is not worth a small gain.
                aim = within(SLACK * share * relative(current));
            }
            done.restarts += restarts + usize::from(!has_stalled && goes_on(&done, aim));
            if has_stalled {
                break;
            }
        }
        Ok(done)
    }
}

/// Moves the true residual's rows of the support into `on_support`, and leaves the others in
/// `fields`. Gives the sizes of both parts. Collective.
fn split_residual(
    system: &mut System,
    fields: &mut Fields,
    support: &[At],
    on_support: &mut [Complex],
) -> [f64; 2] {
    let operator = system.operator;
    let (slab, mut rest) = (operator.slab, (support, on_support));
    let mut squares = vec![[Complex::ZERO]; slab.planes.len()];
    system.residual(fields, &mut squares, |_, _| [Complex::ZERO]);
    let planes = slab.planes.clone().zip(fields.r.planes_mut()).zip(&mut squares).map_while(
        |((plane, r), squares)| {
            let count = ..rest.0.partition_point(|at| at.x as usize == plane);
            Some((rest.0.split_off(count)?, rest.1.split_off_mut(count)?, r, squares))
        },
    );
    system.team.for_each_run(planes, |(edges, values, r, [squares])| {
        for (at, value) in edges.iter().zip(&mut *values) {
            let offset = slab.layout.offset(at.component(), operator.local(at.slot()).1);
            *value = slab.layout.get(r, offset);
            slab.layout.set(r, offset, Complex::ZERO);
        }
        *squares = Complex::new(square(bytemuck::cast_slice(values)), square(r));
    });
    let [total] = slab.total(&squares);
    [total.re.sqrt(), total.im.sqrt()]
}
