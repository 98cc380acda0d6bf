//! Results as one web page that opens offline, drawn by plotly.js. It reads no files.
//!
//! Whatever a run's size, each kind of figure thins its data to its share of 10 MB.

mod arrays;
mod bodies;
mod figure;
pub mod gravity;
pub mod maxwell;
mod orbits;
mod page;
mod run;

pub use figure::{Axis, Curve, Figure};
pub use page::Page;
