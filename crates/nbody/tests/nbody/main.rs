//! The solvers and integrators against extended precision, closed forms and the textbook.

mod accuracy;
mod breakdowns;
mod evolving;
mod gauss;
mod hermite;
mod models;
mod multipoles;
mod orbits;
mod physics;
mod plans;
mod same_bits;
mod support;
mod textbook;
