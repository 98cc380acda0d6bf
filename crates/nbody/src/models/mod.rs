//! Initial conditions. Each rank makes its own bodies, and the ranks do not change them.
//!
//! A seed must keep its meaning on every machine and in every release. So each body draws from
//! ChaCha streams of its own, and the functions are `libm`'s, not the platform's.

mod asteroids;
mod binaries;
mod disc;
mod draws;
mod hernquist;
mod king;
mod kroupa;
mod line;
mod merger;
mod plummer;
mod recipe;
mod solar_system;

pub use asteroids::asteroid_belt;
pub use line::line;
pub use merger::split_into_a_merger;
pub use recipe::{Masses, Profile, Recipe, plummer};
pub use solar_system::{OUTER_SOLAR_SYSTEM, outer_solar_system};

/// A position and a velocity.
type Phase = [[f64; 3]; 2];

/// The mass outside this fraction is left out of a profile that has no edge.
const MASS_FRACTION: f64 = 0.999;
