//! Initial conditions. Each rank makes its own bodies, and the ranks do not change them.

mod line;
mod plummer;

pub use line::line;
pub use plummer::plummer;
