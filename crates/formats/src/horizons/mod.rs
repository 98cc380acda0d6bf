//! Vector tables from JPL's Horizons. Each is one body, and together they make a system.

mod masses;
mod system;
mod table;

pub(crate) use system::Reader;
pub(crate) use table::parse;

pub(crate) fn recognises(start: &[u8]) -> bool {
    // Without its zeros, UTF-16 passes for ASCII.
    let text: Vec<u8> = start.iter().copied().filter(|&byte| byte != 0).collect();
    // Elsewhere in a line, a mark may be a body's name in a table.
    let starts_line = |at: usize| {
        text[..at]
            .iter()
            .rev()
            .take_while(|byte| !b"\r\n".contains(byte))
            .all(|byte| !byte.is_ascii_alphanumeric())
    };
    let has = |mark: &str| memchr::memmem::find_iter(&text, mark.as_bytes()).any(starts_line);
    [table::START, "Target body name:", "API SOURCE: NASA/JPL Horizons"].into_iter().any(has)
}
