//! Reading a table: the titles and header above it, and then its rows.

use std::io::Read;
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_nbody::Bodies;

use super::columns::{self, Header};
use super::fields::{Separator, is_blank, is_comment, is_number};
use super::lines::Lines;
use super::rows::RowParser;
use crate::read::{self, Description, Remark};

pub(crate) struct Reader {
    path: PathBuf,
    lines: Lines,
    /// Whether the current line is a row that has not been read yet.
    holds_row: bool,
    rows: RowParser,
    description: Description,
}

/// A line above the first row.
struct Heading {
    line: usize,
    text: String,
    is_comment: bool,
}

impl Heading {
    fn as_header(&self) -> Header {
        Header::parse(&self.text, self.line, Separator::of(&self.text))
    }
}

impl Reader {
    pub(crate) fn open(path: &Path, bytes: impl Read + 'static) -> Result<Reader> {
        let mut reader = Reader {
            path: path.into(),
            lines: Lines::new(bytes),
            holds_row: false,
            rows: RowParser::new(Separator::Blanks, Vec::new()),
            description: Description::default(),
        };
        let headings = reader.skip_to_first_row()?;
        reader.find_columns(headings)?;
        Ok(reader)
    }

    fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        Error::input(cause).at(format_args!("{}, line {line}", self.path.display()))
    }

    fn advance(&mut self) -> Result<bool> {
        self.lines.advance().map_err(|cause| self.error(self.lines.number(), cause))
    }

    /// Returns the heading with the most known names, and the last that is no comment.
    fn skip_to_first_row(&mut self) -> Result<[Option<Heading>; 2]> {
        let (mut best, mut last, mut most_names) = (None, None, 2);
        let mut rows_must_follow = false;
        while self.advance()? {
            let line = String::from_utf8_lossy(self.lines.current());
            let (text, is_comment) =
                (line.trim().trim_start_matches(['#', '%', '!']), is_comment(line.trim()));
            if !is_blank(&line) && (rows_must_follow || is_mostly_numbers(&line)) {
                self.holds_row = true;
                break;
            } else if is_blank(text) {
                continue;
            }
            let heading = Heading { line: self.lines.number(), text: text.into(), is_comment };
            let header = heading.as_header();
            if header.known_names() >= most_names {
                rows_must_follow = header.missing().is_empty();
                (most_names, best) = (header.known_names(), Some(heading));
            } else if !is_comment {
                last = Some(heading);
            }
        }
        Ok([best, last])
    }

    fn find_columns(&mut self, [best, last]: [Option<Heading>; 2]) -> Result<()> {
        let row = String::from_utf8_lossy(self.lines.current()).into_owned();
        let width = |separator: Separator| {
            let filled = separator.split(&row).enumerate().filter(|(_, field)| !field.is_empty());
            filled.last().map_or(0, |(index, _)| index + 1)
        };
        let mut separator = Separator::of(&row);
        let describes_rows = |heading: &Heading| {
            let header = heading.as_header();
            let fits = self.holds_row && header.columns.len() == width(separator);
            // Text that is not marked as a comment, with a word for each column, is meant as a header.
            let is_meant = !heading.is_comment || 2 * header.known_names() > header.columns.len();
            header.missing().is_empty() || fits && is_meant
        };
        let heading = [best, last].into_iter().flatten().find(describes_rows);

        let quantities = if let Some(heading) = heading {
            let mut header = heading.as_header();
            let by_tabs = Header::parse(&heading.text, heading.line, Separator::Tabs);
            if by_tabs.missing().is_empty() && by_tabs.columns.len() == width(Separator::Tabs) {
                (header, separator) = (by_tabs, Separator::Tabs);
            }
            self.adopt(&header)?;
            header.columns.iter().map(|column| column.quantity).collect()
        } else if !self.holds_row {
            return Err(
                Error::input("it has no rows of numbers, so no bodies").at(self.path.display())
            );
        } else if let Some(quantities) = columns::by_count(width(separator)) {
            quantities.iter().copied().map(Some).collect()
        } else {
            let cause = format!(
                "the row has {} columns, but a table without a header has 5 (mass x y vx vy), 7 \
                 (mass x y z vx vy vz) or 8 (id first). If this line is a title, start it with #",
                width(separator)
            );
            return Err(self.error(self.lines.number(), cause));
        };
        self.rows = RowParser::new(separator, quantities);
        Ok(())
    }

    fn adopt(&mut self, header: &Header) -> Result<()> {
        let units = header.validate().map_err(|cause| self.error(header.line, cause))?;
        self.description.metadata.units = units;
        self.description.has_mcluster_header = header.is_mclusters();
        if !header.unused().is_empty() {
            let cause = format!("these columns are not used: {}", header.unused().join(", "));
            self.description
                .remarks
                .push(Remark::Warning(self.error(header.line, cause).to_string()));
        }
        Ok(())
    }
}

fn is_mostly_numbers(line: &str) -> bool {
    let fields = Separator::of(line).split(line).filter(|field| !field.is_empty());
    fields.map(|field| if is_number(field) { 1 } else { -1 }).sum::<i32>() > 0
}

impl read::Reader for Reader {
    fn read(&mut self, limit: usize, bodies: &mut Bodies) -> Result<()> {
        let end = bodies.len() + limit;
        while bodies.len() < end && (std::mem::take(&mut self.holds_row) || self.advance()?) {
            let bytes = self.lines.current();
            let line =
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            if !is_blank(&line) {
                let body = self.rows.parse(&line);
                bodies.push(body.map_err(|cause| self.error(self.lines.number(), cause))?);
            }
        }
        Ok(())
    }

    fn place(&self) -> String {
        format!("line {}", self.lines.number())
    }

    fn count(&self) -> Option<usize> {
        None
    }

    fn describe(&mut self) -> Description {
        Description { lacks_ids: !self.rows.has_ids, ..std::mem::take(&mut self.description) }
    }
}
