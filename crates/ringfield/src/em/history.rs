//! What a Maxwell run has left, from its folder or from memory, and its report.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::Columns;
use ringfield_formats::em::{self, Table};
use ringfield_formats::oth::ModelFile;
use ringfield_maxwell::results::{NearField, Requests, Results};
use ringfield_report::{Page, maxwell};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::journal::{self, Entry, Piece};
use super::records::{FAR_FIELD_NAMES, near_file};
use super::{Run, Summary, case};
use crate::folder::read_summary;
use crate::stored::UNFINISHED;

/// A run's model and results.
#[derive(Serialize, Deserialize)]
pub struct History {
    /// The contents of `summary.json`, or for an unfinished run its `settings` alone.
    pub summary: Value,
    /// Whether it has all its frequencies.
    pub is_finished: bool,
    /// What was solved.
    pub file: ModelFile,
    /// The fields that were computed.
    pub requests: Requests,
    /// By rising frequency.
    pub results: Vec<Results>,
    /// Those of them that have fields.
    pub field_rows: Vec<usize>,
    /// The folder that has those fields, unless the results do.
    pub folder: Option<PathBuf>,
    /// What each frequency has in its files. One that has been changed since is not read.
    pieces: Vec<Vec<Piece>>,
}

impl History {
    /// That of rank 0's `run`.
    pub fn of(Run { results, summary, folder, file }: Run) -> Result<History> {
        if let Some(folder) = folder {
            return History::open(&folder);
        }
        let has_fields =
            |row: &usize| !(results[*row].far.is_empty() && results[*row].near.is_empty());
        Ok(History {
            summary: serde_json::to_value(summary).expect("it is plain data"),
            is_finished: true,
            requests: case::requests(&file),
            field_rows: (0..results.len()).filter(has_fields).collect(),
            file,
            results,
            folder: None,
            pieces: Vec::new(),
        })
    }

    /// That of the run in `folder`, which may be going on.
    pub fn open(folder: &Path) -> Result<History> {
        let (finished, (task, mut frames)) = (read_summary(folder)?, journal::open(folder)?);
        let (file, mut results, mut pieces, mut field_rows) =
            (case::as_solved(task.file()?, &task.frequencies), Vec::new(), Vec::new(), Vec::new());
        while frames.bytes_left() > 0 {
            match frames.value() {
                Ok(Entry::Written { results: own, pieces: written }) => {
                    let is_field = |piece: &Piece| {
                        piece.file == FAR_FIELD_NAMES[0] || piece.file.starts_with("fields/")
                    };
                    field_rows.extend(written.iter().any(is_field).then_some(results.len()));
                    pieces.push(written);
                    results.push(own.into_owned());
                }
                Ok(_) => {}
                Err(damage) if finished.is_some() => return Err(Error::input(damage.to_string())),
                // The last entry is being written.
                Err(_) => break,
            }
        }
        let settings = json!({
            "model": task.name,
            "solver": task.solver,
            "full": task.full,
            "operator": task.operator,
            "tolerance": task.tolerance,
            "max_iterations": task.max_iterations,
        });
        Ok(History {
            is_finished: finished.is_some(),
            summary: finished.unwrap_or(json!({ "settings": settings })),
            requests: case::requests(&file),
            file,
            results,
            field_rows,
            folder: Some(std::path::absolute(folder).unwrap_or(folder.into())),
            pieces,
        })
    }

    pub(super) fn finished_with(mut self, summary: &Summary) -> History {
        (self.summary, self.is_finished) =
            (serde_json::to_value(summary).expect("it is plain data"), true);
        self
    }

    /// The columns of `spectrum.csv`.
    pub fn spectrum(&self) -> Columns {
        let mut table = Table::default();
        self.results.iter().for_each(|results| em::spectrum(&mut table, results));
        Columns::parse(&String::from_utf8_lossy(&table.take()))
            .expect("a run's own rows can be read")
    }

    /// What was written for the frequency in `row`, in the file that has one of `names`.
    fn piece(&self, row: usize, names: &[&str]) -> Option<(PathBuf, &Piece, Vec<u8>)> {
        let piece = self.pieces.get(row)?.iter().find(|piece| piece.file == names[0])?;
        let mut paths = names.iter().filter_map(|name| Some(self.folder.as_ref()?.join(name)));
        paths.find_map(|path| piece.read(&path).map(|bytes| (path, piece, bytes)))
    }

    fn stored_far_field(&self, row: usize, request: usize) -> Option<String> {
        let (path, piece, bytes) = self.piece(row, &FAR_FIELD_NAMES)?;
        let mut text = String::new();
        BufReader::new(File::open(path).ok()?).read_line(&mut text).ok()?;
        let counts = Vec::from_iter(self.requests.far.iter().map(|own| own.directions().count()));
        let before = counts[..request].iter().sum::<usize>() + usize::from(piece.start == 0);
        let rows = str::from_utf8(&bytes).ok()?.split_inclusive('\n');
        text.extend(rows.skip(before).take(counts[request]));
        Some(text)
    }

    /// Its report.
    pub fn page(&self) -> Page {
        let History { summary, file, requests, results, field_rows, .. } = self;
        let run = maxwell::Run { summary, file, requests, results, field_rows, fields: self };
        let mut page =
            maxwell::page(summary["settings"]["model"].as_str().unwrap_or_default(), &run);
        page.notices.splice(..0, (!self.is_finished).then(|| UNFINISHED.into()));
        page
    }
}

impl maxwell::Fields for History {
    fn far(&self, row: usize, request: usize) -> Option<Columns> {
        let (results, kind) = (self.results.get(row)?, self.requests.far.get(request)?);
        let text = match &self.folder {
            Some(_) => self.stored_far_field(row, request)?,
            None => {
                let (mut table, name) = (Table::default(), &self.requests.far_names()[request]);
                em::far_field(
                    &mut table,
                    results,
                    (request, kind, name),
                    self.file.has_matching_loss,
                );
                String::from_utf8(table.take()).ok()?
            }
        };
        Columns::parse(&text).ok().filter(|table| table.rows() > 0)
    }

    fn near(&self, row: usize, request: usize) -> Option<NearField> {
        if self.folder.is_none() {
            return self.results.get(row)?.near.get(request).cloned();
        }
        let kind = self.requests.near.get(request)?;
        let (.., bytes) =
            self.piece(row, &[&near_file(&self.requests.near_names()[request], kind, row)])?;
        match kind.is_line() {
            true => em::parse_line_csv(str::from_utf8(&bytes).ok()?, kind.field),
            false => em::parse_plane_vtk(&bytes),
        }
    }
}
