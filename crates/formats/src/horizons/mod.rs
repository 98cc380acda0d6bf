//! Vector tables from JPL's Horizons. Each is one body, and together they make a system.

mod masses;
mod system;
mod table;

pub(crate) use system::Reader;
pub(crate) use table::parse;

pub(crate) fn recognises(start: &[u8]) -> bool {
    // Without its zeros, UTF-16 passes for ASCII.
    let text: Vec<u8> = start.iter().copied().filter(|&byte| byte != 0).collect();
    let has = |mark: &str| memchr::memmem::find(&text, mark.as_bytes()).is_some();
    [table::START, "Target body name:", "API SOURCE: NASA/JPL Horizons"].into_iter().any(has)
}
