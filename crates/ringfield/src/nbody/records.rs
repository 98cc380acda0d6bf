//! Writing a run's folder. All methods are collective.

use std::fs;
use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Result};
use ringfield_formats::checkpoint::write_system;
use ringfield_formats::{Format, Metadata, push_number, sync, write_bodies, write_error};
use ringfield_nbody::{Diagnostics, System};

use super::Summary;
use super::checkpoint::{Progress, State};
use crate::folder::{CHECKPOINT, EARLIER_CHECKPOINT, Folder, in_mid_run};
use crate::growing_file::GrowingFile;

const DIAGNOSTICS: &str = "diagnostics.csv";
const DIAGNOSTICS_HEADER: &str =
    "time,kinetic_energy,potential_energy,energy,relative_energy_error,px,py,pz,lx,ly,lz\n";
const SNAPSHOTS: &str = "snapshots";
pub(super) const SNAPSHOT_PATTERN: &str = "snapshots/snapshot_#.hdf5";
pub(super) const FINAL: &str = "final.hdf5";

pub(super) struct Records {
    world: Comm,
    pub(super) path: PathBuf,
    /// Rank 0's claim on the folder, and its open `diagnostics.csv`.
    folder: Option<Folder>,
    diagnostics: Option<GrowingFile>,
    /// Snapshots that may not be on the disk yet.
    unsynced: Vec<PathBuf>,
}

fn push_row(text: &mut Vec<u8>, now: &Diagnostics, initial: &Diagnostics) {
    let error = now.relative_energy_error(initial);
    let energies = [now.time, now.kinetic_energy, now.potential_energy, now.energy(), error];
    for value in energies.into_iter().chain(now.momentum).chain(now.angular_momentum) {
        push_number(text, value);
        text.push(b',');
    }
    text.pop();
    text.push(b'\n');
}

/// The number in a snapshot's name.
pub(super) fn snapshot_number(path: &Path) -> Option<u64> {
    path.file_stem()?.to_str()?.rsplit('_').next()?.parse().ok()
}

impl Records {
    /// Only rank 0 has a `folder`.
    pub(super) fn new(world: &Comm, folder: Option<Folder>) -> Records {
        let own = folder.as_ref().map(|folder| folder.path.clone());
        let shared = world.broadcast_text(&own.clone().unwrap_or_default().to_string_lossy(), 0);
        let path = own.unwrap_or(shared.into());
        Records { world: world.clone(), path, folder, diagnostics: None, unsynced: Vec::new() }
    }

    /// Makes the outputs those of `progress`. What a killed job wrote after it will be written again.
    pub(super) fn rewind(&mut self, progress: &Progress) -> Result<()> {
        let rewind = |folder: &Folder| {
            let snapshots = folder.path.join(SNAPSHOTS);
            fs::create_dir_all(&snapshots).map_err(|cause| write_error(&snapshots, cause))?;
            folder.remove(SNAPSHOT_PATTERN, |path| {
                snapshot_number(path) >= Some(progress.snapshots)
            })?;
            let mut text = Vec::from(DIAGNOSTICS_HEADER);
            progress.rows.iter().for_each(|row| push_row(&mut text, row, &progress.initial));
            folder.write(DIAGNOSTICS, &text)?;
            GrowingFile::open(&folder.path.join(DIAGNOSTICS), text.len() as u64)
        };
        self.diagnostics = self.world.agree(self.folder.as_ref().map(rewind).transpose())?;
        Ok(())
    }

    pub(super) fn add_row(&mut self, now: &Diagnostics, initial: &Diagnostics) -> Result<()> {
        self.world.agree(self.diagnostics.iter_mut().try_for_each(|file| {
            let mut row = Vec::new();
            push_row(&mut row, now, initial);
            file.append(&row)
        }))
    }

    pub(super) fn add_snapshot(
        &mut self,
        number: u64,
        system: &System,
        metadata: &Metadata,
    ) -> Result<()> {
        let path = self.path.join(SNAPSHOT_PATTERN.replace('#', &format!("{number:06}")));
        write_bodies(system, metadata, &path, Format::Hdf5).map_err(in_mid_run)?;
        self.unsynced.extend(self.world.is_root().then_some(path));
        Ok(())
    }

    /// The checkpoint before it stays as the earlier one, so a whole one is there at every moment.
    pub(super) fn write_checkpoint(&mut self, state: &State, system: &System) -> Result<()> {
        let (path, earlier) = (self.path.join(CHECKPOINT), self.path.join(EARLIER_CHECKPOINT));
        let file =
            write_system(system, &state.plan.metadata.names, state, &path).map_err(in_mid_run)?;
        self.world.agree(file.map_or(Ok(()), |file| {
            // A checkpoint vouches for the snapshots that it counts. A user may have moved some.
            let mut written = std::mem::take(&mut self.unsynced);
            written.extend(written.first().map(|_| self.path.join(SNAPSHOTS)));
            written.iter().filter(|path| path.exists()).try_for_each(|path| sync(path))?;
            if path.exists() {
                fs::rename(&path, &earlier).map_err(|cause| write_error(&earlier, cause))?;
            }
            file.commit().and_then(|()| sync(&self.path))
        }))
    }

    /// The summary marks a run as finished, so all else is on the disk before it.
    pub(super) fn write_final(&self, system: &System, metadata: &Metadata) -> Result<()> {
        let path = self.path.join(FINAL);
        write_bodies(system, metadata, &path, Format::Hdf5).map_err(in_mid_run)?;
        let mut written = self.unsynced.iter().cloned().chain([path, self.path.join(DIAGNOSTICS)]);
        self.world.on_root(|| written.try_for_each(|path| sync(&path))).map(drop)
    }

    pub(super) fn write_summary(&self, summary: &Summary) -> Result<()> {
        self.world.agree(self.folder.iter().try_for_each(|folder| folder.write_summary(summary)))
    }
}
