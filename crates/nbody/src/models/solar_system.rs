//! The Sun and the outer planets on 5 September 1994, with the values of Hairer, Lubich and Wanner,
//! *Geometric Numerical Integration*. The Sun's mass includes the inner planets'.

use ringfield_comm::{Comm, Layout, Result};

use super::Phase;
use crate::{Body, System};

/// The names of the bodies of [`outer_solar_system`].
pub const OUTER_SOLAR_SYSTEM: [&str; 6] =
    ["Sun", "Jupiter", "Saturn", "Uranus", "Neptune", "Pluto"];

const MASSES: [f64; 6] = [
    1.00000597682,
    9.54786104043e-4,
    2.85583733151e-4,
    4.37273164546e-5,
    5.17759138449e-5,
    1.0 / 1.3e8,
];
/// About the Sun, in the Earth's equatorial frame.
const PHASES: [Phase; 6] = [
    [[0.0; 3]; 2],
    [[-3.5023653, -3.8169847, -1.5507963], [0.00565429, -0.00412490, -0.00190589]],
    [[9.0755314, -3.0458353, -1.6483708], [0.00168318, 0.00483525, 0.00192462]],
    [[8.3101420, -16.2901086, -7.2521278], [0.00354178, 0.00137102, 0.00055029]],
    [[11.4707666, -25.7294829, -10.8169456], [0.00288930, 0.00114527, 0.00039677]],
    [[-15.5387357, -25.2225594, -3.1902382], [0.00276725, -0.00170702, -0.00136504]],
];

/// Six bodies about their centre of mass, in solar masses, astronomical units and days. Collective.
pub fn outer_solar_system(comm: &Comm, layout: Layout) -> Result<System> {
    let centre = |part: usize, axis: usize| {
        let moments = MASSES.iter().zip(PHASES).map(|(mass, phase)| mass * phase[part][axis]);
        moments.sum::<f64>() / MASSES.iter().sum::<f64>()
    };
    System::from_fn(comm, layout, MASSES.len(), |index| {
        let [position, velocity] =
            [0, 1].map(|part| [0, 1, 2].map(|axis| PHASES[index][part][axis] - centre(part, axis)));
        Body::new(index as u64, MASSES[index], position, velocity)
    })
}
