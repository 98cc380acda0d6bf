//! The binding to an MPI library that is loaded at run time. Nothing else knows MPI.

mod constants;
mod functions;
mod gate;
mod launcher;
mod library;
mod transport;

pub(crate) use launcher::Launcher;
pub(crate) use library::{Library, linked_to};
