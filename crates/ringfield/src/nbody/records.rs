//! Writing a run's folder. All methods are collective.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Result};
use ringfield_formats::{Format, Metadata, push_number, write_bodies, write_error};
use ringfield_nbody::{Diagnostics, System};

use super::Summary;
use crate::folder::{Destination, Folder, in_mid_run};

const DIAGNOSTICS: &str = "diagnostics.csv";
const DIAGNOSTICS_HEADER: &str =
    "time,kinetic_energy,potential_energy,energy,relative_energy_error,px,py,pz,lx,ly,lz\n";

pub(super) struct Records {
    world: Comm,
    pub(super) path: PathBuf,
    metadata: Metadata,
    snapshots: u64,
    /// Rank 0's claim on the folder, and its open `diagnostics.csv`.
    files: Option<(Folder, File)>,
}

impl Records {
    pub(super) fn create(
        world: &Comm,
        destination: &Destination,
        input: Option<&Path>,
        metadata: Metadata,
    ) -> Result<Records> {
        let files = world.on_root(|| {
            let folder = Folder::claim(destination, input)?;
            let snapshots = folder.path.join("snapshots");
            fs::create_dir_all(&snapshots).map_err(|cause| write_error(&snapshots, cause))?;
            let path = folder.path.join(DIAGNOSTICS);
            let mut diagnostics = File::create(&path).map_err(|cause| write_error(&path, cause))?;
            diagnostics
                .write_all(DIAGNOSTICS_HEADER.as_bytes())
                .map_err(|cause| write_error(&path, cause))?;
            Ok((folder, diagnostics))
        })?;
        let own = files.as_ref().map(|(folder, _)| folder.path.clone());
        let shared = world.broadcast_text(&own.clone().unwrap_or_default().to_string_lossy(), 0);
        Ok(Records {
            world: world.clone(),
            path: own.unwrap_or(shared.into()),
            metadata,
            snapshots: 0,
            files,
        })
    }

    pub(super) fn add_row(&mut self, now: &Diagnostics, initial: &Diagnostics) -> Result<()> {
        let written = self.files.as_mut().map_or(Ok(()), |(_, file)| {
            let error = now.relative_energy_error(initial);
            let energies =
                [now.time, now.kinetic_energy, now.potential_energy, now.energy(), error];
            let mut row = Vec::new();
            for value in energies.into_iter().chain(now.momentum).chain(now.angular_momentum) {
                push_number(&mut row, value);
                row.push(b',');
            }
            row.pop();
            row.push(b'\n');
            file.write_all(&row)
        });
        self.world.agree(written.map_err(|cause| write_error(&self.path.join(DIAGNOSTICS), cause)))
    }

    pub(super) fn add_snapshot(&mut self, system: &System) -> Result<()> {
        let path = self.path.join(format!("snapshots/snapshot_{:06}.hdf5", self.snapshots));
        self.snapshots += 1;
        write_bodies(system, self.metadata, &path, Format::Hdf5).map_err(in_mid_run)
    }

    pub(super) fn write_final(&self, system: &System) -> Result<()> {
        write_bodies(system, self.metadata, &self.path.join("final.hdf5"), Format::Hdf5)
            .map_err(in_mid_run)
    }

    pub(super) fn write_summary(&self, summary: &Summary) -> Result<()> {
        self.world
            .agree(self.files.iter().try_for_each(|(folder, _)| folder.write_summary(summary)))
    }
}
