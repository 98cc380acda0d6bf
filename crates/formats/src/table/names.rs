//! Names of bodies as fields of a table.

use crate::metadata::clean_name;

/// A spreadsheet takes text that starts with one of these for a formula, unless the last is first.
const SPECIAL: [char; 5] = ['=', '+', '-', '@', '\''];

pub(super) fn push(text: &mut Vec<u8>, name: &str, separator: u8) {
    let guard = if name.starts_with(SPECIAL) { "'" } else { "" };
    let is_plain = !name.contains([',', ';', '"', '#', separator.into()]) && !name.is_empty();
    let quote = if is_plain { "" } else { "\"" };
    text.extend([quote, guard, &name.replace('"', "\"\""), quote].concat().bytes());
}

pub(super) fn parse(field: &str) -> Result<String, String> {
    let name = field.strip_prefix('\'').filter(|rest| rest.starts_with(SPECIAL)).unwrap_or(field);
    clean_name(&name.replace("\"\"", "\""))
}
