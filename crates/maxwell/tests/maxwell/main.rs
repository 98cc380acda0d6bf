//! The solver against closed forms and conservation laws, and against itself on other slabs.

mod fast;
mod physics;
mod same_bits;
mod support;
mod survey;
mod sweeps;
