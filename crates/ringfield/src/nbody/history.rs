//! What a gravity run has left, from its folder or from memory, and its report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::checkpoint::Film;
use ringfield_formats::{self as formats, Columns};

use ringfield_report::{Page, gravity};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::camera::{self, NO_STEP};
use super::files::LAYOUT;
use super::records::{FINAL, snapshots_in};
use super::tables::{self, DIAGNOSTICS, EVENTS, Rows, STRUCTURE};
use super::{Run, RunSettings, checkpoint};
use crate::folder::{FILM, read_if_present, read_summary};
use crate::stored::UNFINISHED;

/// The most snapshots that are read for a film, and about the most bodies in all of them.
const MOST_SNAPSHOTS: usize = 50;
const MOST_BODIES: usize = 20_000_000;
/// A film and those snapshots together have up to this many positions.
const MOST_POSITIONS: usize = 380_000;

/// A run's tables and film.
#[derive(Serialize, Deserialize)]
pub struct History {
    /// The contents of `summary.json`, or for an unfinished run its `settings` alone.
    pub summary: Value,
    /// Whether it has reached its end.
    pub is_finished: bool,
    /// `diagnostics.csv`.
    pub diagnostics: Columns,
    /// `structure.csv`, or nothing.
    pub structure: Columns,
    /// `events.csv`, or nothing.
    pub events: Columns,
    /// The files of its snapshots, in order.
    pub snapshots: Vec<PathBuf>,
    /// Its `final.hdf5`, if it has finished.
    pub end: Option<PathBuf>,
    /// That of its folder, or nothing.
    name: String,
    film: Film,
    /// The snapshots that the film does not reach.
    unfilmed: Vec<PathBuf>,
}

fn name_of(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or_default();
    whole.file_name().unwrap_or_default().to_string_lossy().into()
}

impl History {
    /// That of a run in memory. Only rank 0's has a film.
    pub fn of(run: &Run) -> History {
        let summary = serde_json::to_value(&run.summary).expect("it is plain data");
        let rows = (&run.diagnostics[..], &run.structures[..], &run.events[..]);
        History {
            is_finished: true,
            ..History::so_far(summary, rows, run.film.clone(), run.folder.as_deref())
        }
    }

    pub(super) fn so_far(summary: Value, rows: Rows, film: Film, folder: Option<&Path>) -> History {
        let [diagnostics, structure, events] = tables::columns(rows);
        let (snapshots, end, unfilmed) = Default::default();
        History {
            summary,
            is_finished: false,
            diagnostics,
            structure,
            events,
            snapshots,
            end,
            name: folder.map(name_of).unwrap_or_default(),
            film,
            unfilmed,
        }
    }

    /// That of the run in `folder`, which may be going on.
    pub fn open(folder: &Path) -> Result<History> {
        let finished = read_summary(folder)?;
        let state = finished.is_none().then(|| checkpoint::peek(folder)).transpose()?;
        let [diagnostics, structure, events] = [DIAGNOSTICS, STRUCTURE, EVENTS].map(|(name, _)| {
            let path = folder.join(name);
            let text = read_if_present(&path)?.unwrap_or_default();
            Columns::parse(&text)
                .map_err(|cause| Error::input(format!("{}, {cause}", path.display())))
        });
        let (snapshots, end) = (snapshots_in(folder), Some(folder.join(FINAL)));
        let end = end.filter(|path| finished.is_some() && path.exists());
        // The snapshots can stand in for a film that is lost, or was never taken.
        let film = Film::read(&folder.join(FILM)).unwrap_or_default();
        let unfilmed = match &state {
            _ if film.shots.is_empty() => snapshots.iter().chain(&end).cloned().collect(),
            Some(state) => {
                snapshots.iter().skip(state.progress.snapshots as usize).cloned().collect()
            }
            None => Vec::new(),
        };
        Ok(History {
            is_finished: finished.is_some(),
            summary: finished
                .unwrap_or_else(|| json!({ "settings": state.as_ref().map(RunSettings::new) })),
            diagnostics: diagnostics?,
            structure: structure?,
            events: events?,
            snapshots,
            end,
            name: name_of(folder),
            film,
            unfilmed,
        })
    }

    /// The film, with shots from the snapshots that are beyond it.
    fn whole_film(&self) -> Result<Film> {
        let (mut film, mut left) = (self.film.clone(), &self.unfilmed[..]);
        let mut taken = 0;
        while let Some(path) = left.first() {
            let input = formats::read(&Comm::solo(), path, LAYOUT)?;
            let (bodies, time) = (&input.system.bodies, input.system.time);
            if film.shots.is_empty() {
                film = camera::cast(&input.system, &input.metadata.names);
            }
            // A run that broke down has filmed beyond its checkpoint.
            let ends = film.shots.first().zip(film.shots.last());
            if ends.is_none_or(|(first, last)| {
                time != last.1 && (time - last.1) * (last.1 - first.1) >= 0.0
            }) {
                let mut rows: HashMap<u64, Option<usize>> =
                    film.cast.iter().map(|actor| (actor.id, None)).collect();
                for (row, id) in bodies.ids.iter().enumerate() {
                    rows.entry(*id).and_modify(|found| *found = Some(row));
                }
                let values =
                    camera::shot(&film, |actor| rows[&actor.id].map(|row| bodies.get(row)));
                film.coordinates.extend(values);
                film.shots.push((NO_STEP, time));
            }
            taken += 1;
            let room = (MOST_POSITIONS / film.cast.len().max(1)).saturating_sub(film.shots.len());
            let more = MOST_SNAPSHOTS.min(MOST_BODIES / film.total.max(1)).saturating_sub(taken);
            left = &left[((left.len() - 1) / more.min(room).max(1)).max(1)..];
        }
        Ok(film)
    }

    /// Its report.
    pub fn page(&self) -> Result<Page> {
        let settings = &self.summary["settings"];
        let film = (!self.unfilmed.is_empty()).then(|| self.whole_film()).transpose()?;
        let run = gravity::Run {
            summary: &self.summary,
            units: settings["units"].as_str().and_then(|units| units.parse().ok()),
            diagnostics: &self.diagnostics,
            structure: &self.structure,
            film: film.as_ref().unwrap_or(&self.film),
        };
        let title =
            if self.name.is_empty() { "Gravity".into() } else { format!("Gravity: {}", self.name) };
        let mut page = gravity::page(&title, &run);
        page.notices.extend((!self.is_finished).then(|| UNFINISHED.into()));
        Ok(page)
    }
}
