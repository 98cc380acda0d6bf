//! Writing a Maxwell run's folder, on rank 0. The tables grow as frequencies are solved.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use ringfield_comm::{Error, Result};
use ringfield_formats::checkpoint::FrameWriter;
use ringfield_formats::em::{self, Table};
use ringfield_formats::oth::ModelFile;
use ringfield_formats::{Remark, write_error};
use ringfield_maxwell::results::{NearRequest, Requests, Results};

use super::journal::{self, Entry, Piece, Task};
use crate::folder::{Folder, REPORT, SUMMARY, another_run};
use crate::growing_file::GrowingFile;
use crate::{Observer, Seconds};

/// Each table's name, and its name while it grows. A kill could cut many rows short, but not one.
const TABLES: [[&str; 2]; 3] =
    [["spectrum.csv", "spectrum.csv"], ["residuals.csv", "residuals.csv.part"], FAR_FIELD_NAMES];
pub(super) const FAR_FIELD_NAMES: [&str; 2] = ["far_field.csv", "far_field.csv.part"];
const SPECTRUM: usize = 0;
const RESIDUALS: usize = 1;
const FAR_FIELD: usize = 2;

/// The file of the near field called `name`, at the frequency in `row`, counted from 0.
pub(super) fn near_file(name: &str, request: &NearRequest, row: usize) -> String {
    format!("fields/{name}_{:04}.{}", row + 1, if request.is_line() { "csv" } else { "vtk" })
}

/// What earlier jobs have done.
#[derive(Default)]
pub(super) struct Past {
    entries: Vec<Entry<'static>>,
    /// Without their fields, which are in the folder.
    pub(super) written: Vec<Results>,
    pub(super) held: Vec<Results>,
    pub(super) seconds: Seconds,
}

impl Past {
    /// The entries of the folder's checkpoint, as far as they and their files are whole.
    pub(super) fn read(
        folder: &Folder,
        wanted: &Task,
        observer: &mut dyn Observer,
    ) -> Result<Past> {
        let ((task, mut frames), mut past) = (journal::open(&folder.path)?, Past::default());
        if let Some(difference) = task.difference(wanted) {
            return Err(another_run(&folder.path, difference));
        }
        let is_whole = |piece: &Piece| {
            let growing = TABLES.iter().find(|names| names[0] == piece.file).map(|names| names[1]);
            growing
                .into_iter()
                .chain([&*piece.file])
                .any(|name| piece.is_in(&folder.path.join(name)))
        };
        let mut fault = None;
        while frames.bytes_left() > 0 {
            let entry = match frames.value() {
                Ok(entry) => entry,
                Err(damage) => {
                    fault.get_or_insert(damage.to_string());
                    break;
                }
            };
            match &entry {
                Entry::Written { results, pieces } => {
                    let broken = pieces.iter().find(|piece| fault.is_none() && !is_whole(piece));
                    let path = broken.map(|piece| folder.path.join(&piece.file));
                    fault = fault.or(path.map(|path| format!("{} has changed", path.display())));
                    if fault.is_some() {
                        continue;
                    }
                    past.held.retain(|held| held.hz != results.hz);
                    past.written.push(results.clone().into_owned());
                }
                Entry::Held(results) => past.held.push(results.clone().into_owned()),
                Entry::Spent(seconds) => past.seconds = past.seconds + *seconds,
            }
            past.entries.push(entry);
        }
        let is_held = |results: &Results| past.held.iter().any(|held| held.hz == results.hz);
        past.entries.retain(|entry| !matches!(entry, Entry::Held(results) if !is_held(results)));
        // The summary vouches for all, so whatever differs since is the user's own work.
        match fault {
            Some(fault) if folder.path.join(SUMMARY).exists() => {
                let cause = "The run has finished, so nothing is solved again without --overwrite";
                return Err(Error::input(format!("{fault}. {cause}")));
            }
            Some(fault) => observer.remark(Remark::Warning(format!(
                "{fault}. The frequencies from there on are solved again"
            ))),
            None => {}
        }
        Ok(past)
    }
}

pub(super) struct Records<'a> {
    pub(super) folder: Folder,
    file: &'a ModelFile,
    requests: &'a Requests,
    journal: FrameWriter,
    /// In the order of [`TABLES`]: the rows to come, the file once there is one, and its length.
    tables: [(Table, Option<GrowingFile>, u64); 3],
    /// The rows in `spectrum.csv`.
    rows: usize,
    /// What has been written for the present frequency.
    pieces: Vec<Piece>,
}

impl<'a> Records<'a> {
    /// Goes on after the `past`. What a killed job wrote beyond it will be written again.
    pub(super) fn new(
        folder: Folder,
        (file, requests): (&'a ModelFile, &'a Requests),
        task: &Task,
        past: &Past,
    ) -> Result<Records<'a>> {
        folder.remove(REPORT, |_| true)?;
        let journal = journal::write(&folder.path, task, &past.entries)?;
        let pieces = past.entries.iter().rev().flat_map(|entry| match entry {
            Entry::Written { pieces, .. } => &pieces[..],
            _ => &[],
        });
        let mut tables: [(Table, Option<GrowingFile>, u64); 3] = Default::default();
        for (table, names) in tables.iter_mut().zip(TABLES) {
            let [path, growing] = names.map(|name| folder.path.join(name));
            let Some(last) = pieces.clone().find(|piece| piece.file == names[0]) else {
                names.iter().try_for_each(|name| folder.remove(name, |_| true))?;
                continue;
            };
            if !last.is_in(&growing) {
                fs::rename(&path, &growing).map_err(|cause| write_error(&growing, cause))?;
            }
            let length = last.start + last.length;
            *table = (Table::continued(), Some(GrowingFile::open(&growing, length)?), length);
        }
        let rows = past.written.len();
        Ok(Records { folder, file, requests, journal, tables, rows, pieces: Vec::new() })
    }

    fn note(&mut self, file: &str, start: u64, bytes: &[u8]) {
        let (length, crc) = (bytes.len() as u64, crc32fast::hash(bytes));
        self.pieces.push(Piece { file: file.into(), start, length, crc });
    }

    fn append(&mut self, number: usize, add_rows: impl FnOnce(&mut Table)) -> Result<()> {
        let (table, file, length) = &mut self.tables[number];
        add_rows(table);
        let (rows, start) = (table.take(), *length);
        if rows.is_empty() {
            return Ok(());
        }
        let path = self.folder.path.join(TABLES[number][1]);
        let open = file.take().map_or_else(|| GrowingFile::open(&path, 0), Ok)?;
        file.insert(open).append(&rows)?;
        *length += rows.len() as u64;
        self.note(TABLES[number][0], start, &rows);
        Ok(())
    }

    pub(super) fn add_history(&mut self, hz: f64, history: &[f64]) -> Result<()> {
        self.append(RESIDUALS, |table| em::residuals(table, hz, history))
    }

    /// Writes the next frequency in order, and gives its results without their fields.
    pub(super) fn add(&mut self, mut results: Results) -> Result<Results> {
        let (requests, has_loss, hz) = (self.requests, self.file.has_matching_loss, results.hz);
        self.rows += 1;
        self.add_history(hz, &results.convergence.history)?;
        self.append(FAR_FIELD, |table| {
            for (number, (request, name)) in
                requests.far.iter().zip(requests.far_names()).enumerate()
            {
                em::far_field(table, &results, (number, request, &name), has_loss);
            }
        })?;
        let fields = requests.near.iter().zip(std::mem::take(&mut results.near));
        for ((request, near), name) in fields.zip(requests.near_names()) {
            let path = self.folder.path.join("fields");
            fs::create_dir_all(&path).map_err(|cause| write_error(&path, cause))?;
            let write = if request.is_line() { em::line_csv } else { em::plane_vtk };
            let (name, bytes) =
                (near_file(&name, request, self.rows - 1), write(&near, request.field, hz));
            self.folder.write(&name, &bytes)?;
            self.note(&name, 0, &bytes);
        }
        self.append(SPECTRUM, |table| em::spectrum(table, &results))?;
        results.far = Vec::new();
        let pieces = std::mem::take(&mut self.pieces);
        self.journal.add(&Entry::Written { results: Cow::Borrowed(&results), pieces })?;
        Ok(results)
    }

    /// Keeps a frequency for a later job, which will write it in its turn.
    pub(super) fn hold(&mut self, results: &Results) -> Result<()> {
        self.journal.add(&Entry::Held(Cow::Borrowed(results)))
    }

    /// Ends a job that took `seconds`, with all or some frequencies `solved`.
    pub(super) fn close(&mut self, solved: &[Results], seconds: Seconds) -> Result<()> {
        for ((_, file, _), names) in self.tables.iter().zip(TABLES) {
            let [path, growing]: [PathBuf; 2] = names.map(|name| self.folder.path.join(name));
            if file.is_some() {
                fs::rename(growing, &path).map_err(|cause| write_error(&path, cause))?;
            }
        }
        let sweep: Vec<_> = solved.iter().map(|results| (results.hz, &results.circuit)).collect();
        let files = em::touchstone_files(&self.file.title, &sweep);
        files.iter().try_for_each(|(name, text)| self.folder.write(name, text.as_bytes()))?;
        self.journal.add(&Entry::Spent(seconds))?;
        self.journal.sync()
    }
}
