//! Writing a Maxwell run's folder, on rank 0. The tables grow as frequencies are solved.

use std::fs::{self, File};
use std::io::Write;

use ringfield_comm::Result;
use ringfield_formats::em::{self, Table};
use ringfield_formats::oth::ModelFile;
use ringfield_formats::write_error;
use ringfield_maxwell::results::{Requests, Results};

use crate::folder::Folder;

pub(super) struct Records<'a> {
    pub(super) folder: Folder,
    file: &'a ModelFile,
    requests: &'a Requests,
    spectrum: Table,
    far_field: Table,
    residuals: Table,
    /// The rows in `spectrum.csv`.
    rows: usize,
}

impl<'a> Records<'a> {
    pub(super) fn new(folder: Folder, file: &'a ModelFile, requests: &'a Requests) -> Records<'a> {
        let (spectrum, far_field, residuals) = Default::default();
        Records { folder, file, requests, spectrum, far_field, residuals, rows: 0 }
    }

    pub(super) fn add_history(&mut self, hz: f64, history: &[f64]) -> Result<()> {
        em::residuals(&mut self.residuals, hz, history);
        append(&self.folder, "residuals.csv", &mut self.residuals)
    }

    pub(super) fn add(&mut self, results: &Results) -> Result<()> {
        self.rows += 1;
        self.add_history(results.hz, &results.convergence.history)?;
        em::spectrum(&mut self.spectrum, results);
        append(&self.folder, "spectrum.csv", &mut self.spectrum)?;
        em::far_field(
            &mut self.far_field,
            results,
            &self.requests.far,
            self.file.has_matching_loss,
        );
        append(&self.folder, "far_field.csv", &mut self.far_field)?;

        let (mut lines, mut planes, row) = (0, 0, self.rows);
        for (request, near) in self.requests.near.iter().zip(&results.near) {
            let path = self.folder.path.join("fields");
            fs::create_dir_all(&path).map_err(|cause| write_error(&path, cause))?;
            if request.at.iter().flatten().count() == 2 {
                lines += 1;
                self.folder.write(
                    &format!("fields/line{lines}_{row:04}.csv"),
                    &em::line_csv(near, request.field, results.hz),
                )?;
            } else {
                planes += 1;
                self.folder.write(
                    &format!("fields/plane{planes}_{row:04}.vtk"),
                    &em::plane_vtk(near, request.field, results.hz),
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn write_touchstone(&self, solved: &[Results]) -> Result<()> {
        let sweep: Vec<_> = solved.iter().map(|results| (results.hz, &results.circuit)).collect();
        let files = em::touchstone_files(&self.file.title, &sweep);
        files.iter().try_for_each(|(name, text)| self.folder.write(name, text.as_bytes()))
    }
}

fn append(folder: &Folder, name: &str, table: &mut Table) -> Result<()> {
    let (path, rows) = (folder.path.join(name), table.take());
    if rows.is_empty() {
        return Ok(());
    }
    let file = File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| file.write_all(&rows)).map_err(|cause| write_error(&path, cause))
}
