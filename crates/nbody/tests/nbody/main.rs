//! The solvers and integrators against extended precision, closed forms and the textbook.

mod accuracy;
mod breakdowns;
mod models;
mod orbits;
mod plans;
mod same_bits;
mod support;
mod textbook;
