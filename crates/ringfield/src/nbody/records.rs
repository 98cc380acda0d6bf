//! Writing a run's folder. All methods are collective.

use std::fs;
use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Result};
use ringfield_formats::checkpoint::{Film, write_system};
use ringfield_formats::{Format, Metadata, sync, write_bodies, write_error};
use ringfield_nbody::adaptive::Event;
use ringfield_nbody::{Diagnostics, Structure, System};

use super::Summary;
use super::checkpoint::State;
use super::tables::{self, DIAGNOSTICS, EVENTS, STRUCTURE, Table};
use crate::folder::{CHECKPOINT, EARLIER_CHECKPOINT, FILM, Folder, in_mid_run, named_like};
use crate::growing_file::GrowingFile;

const SNAPSHOTS: &str = "snapshots";
const SNAPSHOT_PATTERN: &str = "snapshots/snapshot_#.hdf5";
pub(super) const FINAL: &str = "final.hdf5";

pub(super) struct Records {
    world: Comm,
    pub(super) path: PathBuf,
    /// Rank 0's claim on the folder, and its open tables.
    pub(super) folder: Option<Folder>,
    tables: Vec<(Table, GrowingFile)>,
    /// Those in their table.
    events: usize,
    /// Snapshots that may not be on the disk yet.
    unsynced: Vec<PathBuf>,
}

/// The number in a snapshot's name.
fn snapshot_number(path: &Path) -> Option<u64> {
    path.file_stem()?.to_str()?.rsplit('_').next()?.parse().ok()
}

/// The snapshots of the run in `folder`, in order.
pub(super) fn snapshots_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = named_like(&[SNAPSHOT_PATTERN], folder).unwrap_or_default();
    files.sort_by_key(|file| snapshot_number(file));
    files
}

impl Records {
    /// Only rank 0 has a `folder`.
    pub(super) fn new(world: &Comm, folder: Option<Folder>) -> Records {
        let own = folder.as_ref().map(|folder| folder.path.clone());
        let shared = world.broadcast_text(&own.clone().unwrap_or_default().to_string_lossy(), 0);
        let path = own.unwrap_or(shared.into());
        Records {
            world: world.clone(),
            path,
            folder,
            tables: Vec::new(),
            events: 0,
            unsynced: Vec::new(),
        }
    }

    /// Makes the outputs those of a checkpoint. What a killed job wrote after it will be written again.
    pub(super) fn rewind(&mut self, State { plan, progress }: &State) -> Result<()> {
        let events = progress.integrator.adaptive().map_or(&[][..], |state| &state.events);
        let rewind = |folder: &Folder| {
            let snapshots = folder.path.join(SNAPSHOTS);
            fs::create_dir_all(&snapshots).map_err(|cause| write_error(&snapshots, cause))?;
            folder.remove(SNAPSHOT_PATTERN, |path| {
                snapshot_number(path) >= Some(progress.snapshots)
            })?;
            let is_kept = [true, progress.initial_structure.is_some(), plan.can_lose_bodies];
            let contents = tables::contents((&progress.rows, &progress.structures, events));
            let open = |((table @ (name, _), text), _): ((Table, Vec<u8>), bool)| {
                folder.write(name, &text)?;
                Ok((table, GrowingFile::open(&folder.path.join(name), text.len() as u64)?))
            };
            contents.into_iter().zip(is_kept).filter(|table| table.1).map(open).collect()
        };
        self.tables = self.world.agree(self.folder.as_ref().map_or(Ok(Vec::new()), rewind))?;
        self.events = events.len();
        Ok(())
    }

    /// Only rank 0 has anything to do.
    fn append(&mut self, table: Table, rows: impl Iterator<Item = Vec<u8>>) -> Result<()> {
        let file = self.tables.iter_mut().find(|open| open.0 == table);
        file.map_or(Ok(()), |(_, file)| file.append(&Vec::from_iter(rows.flatten())))
    }

    pub(super) fn add_rows(
        &mut self,
        now: &Diagnostics,
        initial: &Diagnostics,
        structure: &Option<Structure>,
    ) -> Result<()> {
        let written = self
            .append(DIAGNOSTICS, [now].into_iter().map(|now| tables::diagnostics(now, initial)));
        let written =
            written.and_then(|()| self.append(STRUCTURE, structure.iter().map(tables::structure)));
        self.world.agree(written)
    }

    /// Adds those of all the run's `events` that are new.
    pub(super) fn add_events(&mut self, events: &[Event]) -> Result<()> {
        let new = &events[std::mem::replace(&mut self.events, events.len())..];
        if new.is_empty() {
            return Ok(());
        }
        let written = self.append(EVENTS, new.iter().map(tables::event));
        self.world.agree(written)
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

    pub(super) fn write_film(&self, film: &Film) -> Result<()> {
        self.world.on_root(|| film.write(&self.path.join(FILM)).map_err(in_mid_run)).map(drop)
    }

    /// The summary marks a run as finished, so all else is on the disk before it.
    pub(super) fn write_final(&self, system: &System, metadata: &Metadata) -> Result<()> {
        let path = self.path.join(FINAL);
        write_bodies(system, metadata, &path, Format::Hdf5).map_err(in_mid_run)?;
        let tables = self.tables.iter().map(|((name, _), _)| self.path.join(name));
        let mut written = self.unsynced.iter().cloned().chain([path].into_iter().chain(tables));
        self.world.on_root(|| written.try_for_each(|path| sync(&path))).map(drop)
    }

    pub(super) fn write_summary(&self, summary: &Summary) -> Result<()> {
        self.world.agree(self.folder.iter().try_for_each(|folder| folder.write_summary(summary)))
    }
}
