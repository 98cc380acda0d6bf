//! Fixed potentials on top of a solver's field.

use ringfield_compute::{CacheLine, Doubles, InstructionSet, Lanes, Routine, axes};

use super::{Audit, Effort, Field, Gravity, Scope, Settings, Want};
use crate::Bodies;
use crate::external::{self, Potential};

struct Immersed<'a> {
    own: Box<dyn Gravity + 'a>,
    potentials: Vec<Potential>,
    settings: Settings,
}

/// The solver `own`, whose `settings` these are, with the field of `potentials` added.
pub fn immersed<'a>(
    own: Box<dyn Gravity + 'a>,
    settings: Settings,
    potentials: &[Potential],
) -> Box<dyn Gravity + 'a> {
    if potentials.is_empty() {
        own
    } else {
        Box::new(Immersed { own, potentials: potentials.into(), settings })
    }
}

impl Gravity for Immersed<'_> {
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field) {
        self.evaluate_within(bodies, Scope::All, want, field);
    }

    fn evaluate_within(&mut self, bodies: &Bodies, scope: Scope, want: Want, field: &mut Field) {
        self.own.evaluate_within(bodies, scope, want, field);
        let (potentials, g) = (&self.potentials[..], self.settings.gravitational_constant);
        let pull = Pull {
            potentials,
            g,
            positions: &bodies.positions,
            accelerations: &mut field.accelerations,
        };
        self.settings.simd.dispatch(pull).expect("the processor has the instructions");
        field.external_potentials.clear();
        if want == Want::Potential {
            field.external_potentials.extend(
                bodies.positions.iter().map(|&position| external::total(potentials, g, position)),
            );
        }
    }

    fn audit(&self) -> Audit {
        self.own.audit()
    }

    fn restore(&mut self, audit: Audit) {
        self.own.restore(audit);
    }

    fn effort(&self) -> Effort {
        self.own.effort()
    }
}

struct Pull<'a> {
    potentials: &'a [Potential],
    g: f64,
    positions: &'a [[f64; 3]],
    accelerations: &'a mut [[f64; 3]],
}

impl Routine for Pull<'_> {
    type Output = ();

    fn run<S: InstructionSet>(self, set: S) {
        let d = Doubles(set);
        d.vectorize(
            #[inline(always)]
            || {
                for (positions, accelerations) in
                    self.positions.chunks(8).zip(self.accelerations.chunks_mut(8))
                {
                    let line = |axis: usize| {
                        CacheLine(std::array::from_fn(|lane| {
                            positions[lane.min(positions.len() - 1)][axis]
                        }))
                    };
                    let (at, mut sums) = (axes!(|axis| d.load(&line(axis))), [d.wide(0.0); 3]);
                    for potential in self.potentials {
                        potential.pull(d, self.g, at, &mut sums);
                    }
                    for (lane, acceleration) in accelerations.iter_mut().enumerate() {
                        *acceleration = axes!(|axis| acceleration[axis] + sums[axis].line.0[lane]);
                    }
                }
            },
        );
    }
}
