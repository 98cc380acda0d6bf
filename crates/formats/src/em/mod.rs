//! The results of a Maxwell run as text: CSV tables, Touchstone and VTK.

mod near_field;
mod tables;
mod touchstone;

pub use near_field::{line_csv, parse_line_csv, parse_plane_vtk, plane_vtk, symbol};
pub use tables::{
    ANTENNA_FIGURES, Table, antenna_figures, far_field, named_cross_sections, residuals, spectrum,
};
pub use touchstone::touchstone_files;

/// Stands for no power at all.
const FLOOR_DB: f64 = -300.0;

/// A ratio of powers in decibels. A negative one, which only error can give, is NaN.
pub fn decibels(ratio: f64) -> f64 {
    let level = 10.0 * ratio.log10();
    if level < FLOOR_DB { FLOOR_DB } else { level }
}
