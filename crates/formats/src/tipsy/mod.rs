//! Tipsy's snapshots: a header, and then the records of gas, dark matter and stars. G is 1.
//!
//! A record starts with a mass, a position and a velocity. There are no ids.

mod reader;
mod writer;

pub(crate) use reader::{open, recognises};
pub(crate) use writer::create;

/// The time, then the total, the dimensions and each family's count. Four bytes of padding are usual.
const HEADER_BYTES: usize = 28;
const PADDING: usize = 4;

struct Family {
    /// The Gadget type that stands for it.
    kind: usize,
    /// The numbers in a record after the velocity. The softening is the second last, except in gas.
    extras: usize,
}

const FAMILIES: [Family; 3] =
    [Family { kind: 0, extras: 5 }, Family { kind: 1, extras: 2 }, Family { kind: 4, extras: 4 }];
const GAS: usize = 0;
const DARK: usize = 1;

/// The place in [`FAMILIES`] of a Gadget type.
fn family_of(kind: usize) -> usize {
    FAMILIES.iter().position(|family| family.kind == kind).unwrap_or(DARK)
}

/// Whether a body of this type reads back as it.
pub(crate) fn holds_type(kind: usize) -> bool {
    FAMILIES[family_of(kind)].kind == kind
}
