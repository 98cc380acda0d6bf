//! Reading a table: the titles and header above it, and then its rows.

use std::io::Read;
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_nbody::Bodies;

use super::columns::{Column, NAMES};
use super::fields::{Separator, is_blank, is_comment, is_row};
use super::headings::{Columns, Heading, find_columns};

use super::rows::RowParser;
use crate::lines::Lines;
use crate::read::{self, Description, Remark};
use crate::{CHUNK, Cosmology};

/// Only this many lines above the first row can be its header.
const MAX_HEADINGS: usize = 100;

pub(crate) struct Reader {
    path: PathBuf,
    lines: Lines,
    /// Whether the current line is a row that has not been read yet.
    holds_row: bool,
    rows: RowParser,
    description: Description,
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
        reader.settle_columns(&headings)?;
        Ok(reader)
    }

    fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        Error::input(cause).at(format_args!("{}, line {line}", self.path.display()))
    }

    fn advance(&mut self) -> Result<bool> {
        self.lines.advance().map_err(|cause| self.error(self.lines.number(), cause))
    }

    fn remark(&mut self, kind: fn(String) -> Remark, line: usize, text: String) {
        self.description.remarks.push(kind(self.error(line, text).to_string()));
    }

    fn skip_to_first_row(&mut self) -> Result<Vec<Heading>> {
        let mut headings: Vec<Heading> = Vec::new();
        let mut rows_must_follow = false;
        while self.advance()? {
            let line = String::from_utf8_lossy(self.lines.current());
            let text = line.trim().trim_start_matches(['#', '%', '!']);
            if !is_blank(&line) && (rows_must_follow || is_row(&line)) {
                self.holds_row = true;
                break;
            } else if !is_blank(text) {
                let is_comment = is_comment(line.trim());
                let heading = Heading { line: self.lines.number(), text: text.into(), is_comment };
                rows_must_follow |= heading.is_surely_header();
                headings.drain(..headings.len().saturating_sub(MAX_HEADINGS - 1));
                headings.push(heading);
            }
        }
        Ok(headings)
    }

    fn settle_columns(&mut self, headings: &[Heading]) -> Result<()> {
        let (line, row) =
            (self.lines.number(), String::from_utf8_lossy(self.lines.current()).into_owned());
        let columns = find_columns(headings, self.holds_row.then_some((line, &row)));
        self.rows = match columns.map_err(|(line, cause)| self.error(line, cause))? {
            None => {
                return Err(
                    Error::input("it has no rows of numbers, so no bodies").at(self.path.display())
                );
            }
            Some(Columns::Counted(quantities)) => {
                let names: Vec<_> = quantities.iter().map(|&quantity| NAMES[quantity]).collect();
                self.remark(
                    Remark::Note,
                    line,
                    format!("with no header, the columns are {}", names.join(" ")),
                );
                for title in headings.iter().filter(|heading| heading.starts_with_number()) {
                    self.remark(
                        Remark::Warning,
                        title.line,
                        "taken as a title, not as a body".into(),
                    );
                }
                RowParser::new(Separator::of(&row), quantities.iter().copied().map(Some).collect())
            }
            Some(Columns::Named(header, separator)) => {
                let units = header.validate().map_err(|cause| self.error(header.line, cause))?;
                self.description.metadata.units = units;
                self.description.has_mcluster_header = header.is_mclusters();
                if !header.unused().is_empty() {
                    let unused = header.unused().join(", ");
                    self.remark(
                        Remark::Warning,
                        header.line,
                        format!("these columns are not used: {unused}"),
                    );
                }
                let mut rows =
                    RowParser::new(separator, header.columns.iter().map(Column::content).collect());
                rows.factors =
                    header.factors(units).map_err(|cause| self.error(header.line, cause))?;
                (rows.has_elements, self.description.has_elements) =
                    (header.has_elements, header.has_elements);
                rows
            }
        };
        Ok(())
    }
}

impl read::Reader for Reader {
    fn read(&mut self, limit: Option<usize>, bodies: &mut Bodies) -> Result<()> {
        let end = bodies.len() + limit.unwrap_or(CHUNK).min(CHUNK);
        while bodies.len() < end {
            if !std::mem::take(&mut self.holds_row) && !self.advance()? {
                return self.rows.finish().map_err(|(line, cause)| self.error(line, cause));
            }
            let bytes = self.lines.current();
            let line =
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            if !is_blank(&line) {
                let body = self.rows.parse(&line, self.lines.number());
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
        let stray_type = self.rows.stray_type.take();
        if let Some((line, field)) = &stray_type {
            let warning =
                format!("the type column is not used: {field:?} is not one of Gadget's, 0 to 5");
            self.remark(Remark::Warning, *line, warning);
        }
        let mut description = std::mem::take(&mut self.description);
        description.metadata.names = std::mem::take(&mut self.rows.names);
        if let Some(scale_factor) = self.rows.scale_factor {
            description.time = scale_factor;
            description.metadata.cosmology = Some(Cosmology { scale_factor, ..Default::default() });
        }
        let (lacks_ids, lacks_types) = (!self.rows.has_ids, stray_type.is_some());
        Description { lacks_ids, lacks_types, ..description }
    }
}
