//! Text tables of bodies, one on each line.

mod columns;
mod elements;
mod fields;
mod headings;
mod names;
mod reader;
mod rows;
mod writer;

pub(crate) use reader::Reader;
pub(crate) use writer::create;
pub use writer::push_number;
