//! Two galaxies on a parabola.

use ringfield_compute::axes;

use crate::System;

/// In the virial radii of one galaxy.
const SEPARATION: f64 = 8.0;
const PERICENTRE: f64 = 2.0;
/// Between the second one's plane and that of the orbit.
const TILT: f64 = std::f64::consts::FRAC_PI_3;

/// Makes two galaxies of one that is in N-body units, from its even and its odd bodies. Each keeps the
/// size, and has half the mass. They go round z in the sense in which a disc turns.
pub fn split_into_a_merger(system: &mut System) {
    let (speed, sideways) = ((2.0 / SEPARATION).sqrt(), (PERICENTRE / SEPARATION).sqrt());
    let (offset, approach) = (
        [SEPARATION, 0.0, 0.0],
        [-speed * (1.0 - sideways * sideways).sqrt(), speed * sideways, 0.0],
    );
    let indices = system.indices();
    for ((position, velocity), index) in
        system.bodies.positions.iter_mut().zip(&mut system.bodies.velocities).zip(indices)
    {
        let (side, (sine, cosine)) =
            if index % 2 == 0 { (-0.5, (0.0, 1.0)) } else { (0.5, libm::sincos(TILT)) };
        let tilted = |[x, y, z]: [f64; 3]| [x, cosine * y - sine * z, sine * y + cosine * z];
        let (x, v) = (tilted(*position), tilted(*velocity));
        *position = axes!(|axis| x[axis] + side * offset[axis]);
        *velocity = axes!(|axis| v[axis] * std::f64::consts::FRAC_1_SQRT_2 + side * approach[axis]);
    }
}
