//! Cutting a line into fields, and fields into numbers.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Comma,
    Semicolon,
    /// Any run of spaces and tabs.
    Blanks,
    /// Any run of tabs, for tables whose text has spaces in it.
    Tabs,
}

impl Separator {
    /// The separator in `line`, whose commas may also be decimal marks.
    pub(super) fn of(line: &str) -> Separator {
        // A quoted name may hold any separator.
        let is_name = |(number, part): &(usize, &str)| number % 2 == 1 && !is_number(part);
        let parts =
            line.split('"').enumerate().map(|part| if is_name(&part) { "0" } else { part.1 });
        let line = parts.collect::<Vec<_>>().join("\"");
        let words: Vec<_> = Separator::Blanks.split(&line).collect();
        let mut with_commas = words.iter().filter(|word| word.contains(','));
        if words.iter().any(|word| word.contains(';')) {
            Separator::Semicolon
        } else if words.len() == 1 || !with_commas.all(|word| is_number(word)) {
            Separator::Comma
        } else {
            Separator::Blanks
        }
    }

    #[inline]
    fn is(self, byte: u8) -> bool {
        match self {
            Separator::Comma => byte == b',',
            Separator::Semicolon => byte == b';',
            Separator::Blanks => byte.is_ascii_whitespace(),
            Separator::Tabs => byte == b'\t',
        }
    }

    /// The number of fields in `line`, without any empty ones at its end.
    pub(super) fn width(self, line: &str) -> usize {
        let filled = self.split(line).enumerate().filter(|(_, field)| !field.is_empty());
        filled.last().map_or(0, |(index, _)| index + 1)
    }

    /// The fields of `line` up to any comment, without their quotes and padding.
    #[inline]
    pub(super) fn split(self, line: &str) -> impl Iterator<Item = &str> {
        let runs_count_once = matches!(self, Separator::Blanks | Separator::Tabs);
        let mut rest = Some(without_trailing_comment(line));
        std::iter::from_fn(move || {
            let text = rest?.trim_ascii_start();
            if runs_count_once && text.is_empty() {
                return None;
            }
            let quoted = quoted_length(text);
            let tail = &text.as_bytes()[quoted..];
            let end = match self {
                Separator::Comma => memchr::memchr(b',', tail),
                _ => tail.iter().position(|&byte| self.is(byte)),
            };
            rest = end.map(|end| &text[quoted + end + 1..]);
            let field = text[..end.map_or(text.len(), |end| quoted + end)].trim_ascii_end();
            Some(if quoted > 0 {
                field[1..].strip_suffix('"').unwrap_or(&field[1..]).trim()
            } else {
                field
            })
        })
    }
}

/// The length of the quoted text that `text` starts with, in which a quote is written twice.
#[inline]
fn quoted_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(end) = text[length..].strip_prefix('"').and_then(|inside| inside.find('"')) {
        length += end + 2;
    }
    length
}

#[inline]
fn without_trailing_comment(line: &str) -> &str {
    let (bytes, mut is_quoted) = (line.as_bytes(), false);
    let mark = memchr::memchr2_iter(b'#', b'"', bytes).find(|&at| {
        is_quoted ^= bytes[at] == b'"';
        !is_quoted && bytes[at] == b'#' && at > 0 && bytes[at - 1].is_ascii_whitespace()
    });

    mark.map_or(line, |at| &line[..at])
}

/// Whether `text` starts with `#`, and is not a spreadsheet's row whose first cell does, as `#N/A`.
#[inline]
pub(super) fn is_comment(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return false };
    let cells: Vec<&str> = rest.split([',', ';', '\t']).map(str::trim).collect();
    cells.len() < 5
        || cells[0].is_empty()
        || is_number(cells[0])
        || !cells[1..].iter().all(|cell| is_number(cell))
}

pub(super) fn starts_like_number(field: &str) -> bool {
    field.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `line` is meant as a row, even a damaged one, and not as a title.
pub(super) fn is_row(line: &str) -> bool {
    let line = line.replace('\u{a0}', " ");
    let fields: Vec<_> =
        Separator::of(&line).split(&line).filter(|field| !field.is_empty()).collect();
    let numbers =
        fields.iter().filter(|field| is_number(field) || starts_like_number(field)).count();
    2 * numbers > fields.len() || numbers >= 5
}

/// Whether `line` holds nothing but separators and a comment.
#[inline]
pub(super) fn is_blank(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| c.is_whitespace() || ",;\"\u{1a}".contains(c));
    text.is_empty() || is_comment(text)
}

/// The value of a field, which may have a decimal comma or Fortran's `D` exponent.
#[inline]
pub(super) fn number(field: &str) -> Option<f64> {
    field.parse().ok().or_else(|| {
        field.trim().replace(['D', 'd'], "e").replace(',', ".").replace('−', "-").parse().ok()
    })
}

pub(super) fn is_number(field: &str) -> bool {
    number(field).is_some()
}
