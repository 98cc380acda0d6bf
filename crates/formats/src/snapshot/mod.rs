//! What the binary formats have in common: bodies sorted by type, in one file or several.

pub(crate) mod split;

use std::collections::VecDeque;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_nbody::{Bodies, TYPES};
use tempfile::NamedTempFile;

use crate::read::{self, Description, Remark, check};
use crate::{CHUNK, Metadata, Outcome};

/// What one file says of itself.
#[derive(Default)]
pub(crate) struct Header {
    pub(crate) time: f64,
    pub(crate) metadata: Metadata,
    /// The bodies of each type in this file.
    pub(crate) counts: [u64; TYPES],
    /// The bodies in all files, and the number of files. Some writers leave both at 0.
    pub(crate) total: u64,
    pub(crate) files: usize,
    /// What the stored velocities must be multiplied by.
    pub(crate) velocity_factor: Option<f64>,
    pub(crate) warning: Option<String>,
}

/// One open file, whose size has been checked against its header.
pub(crate) trait Part {
    /// Appends all columns but the types, for `rows` of the type `kind`.
    fn append(
        &mut self,
        kind: usize,
        rows: Range<u64>,
        bodies: &mut Bodies,
        description: &mut Description,
    ) -> Outcome;

    /// The rows of `kind` that are best read at once.
    fn batch(&self, _kind: usize) -> usize {
        CHUNK
    }
}

pub(crate) type Opener = fn(&Path) -> Outcome<(Header, Box<dyn Part>)>;

/// The bodies of one type in one file.
struct Segment {
    file: usize,
    kind: usize,
    /// Those not yet read.
    rows: Range<u64>,
}

pub(crate) struct Reader {
    opener: Opener,
    paths: Vec<PathBuf>,
    /// Holds the contents of a pipe.
    _spool: Option<NamedTempFile>,
    /// Those that are not finished, or else the last.
    segments: VecDeque<Segment>,
    /// A snapshot can have more files than a process may open, so only one is.
    open: (usize, Box<dyn Part>),
    count: u64,
    velocity_factor: Option<f64>,
    description: Description,
}

fn blame(path: &Path, cause: impl ToString) -> Error {
    Error::input(cause.to_string()).at(path.display())
}

impl Reader {
    pub(crate) fn open(
        path: &Path,
        spool: Option<NamedTempFile>,
        opener: Opener,
    ) -> Result<Reader> {
        let contents = spool.as_ref().map_or(path, NamedTempFile::path);
        let (header, part) = opener(contents).map_err(|cause| blame(path, cause))?;
        let Header { time, files, total, .. } = header;
        let (mut paths, mut counts, mut open) = (vec![path.into()], vec![header.counts], (0, part));
        if files > 1 {
            (paths, counts) = Default::default();
            let whole = |cause: &str| blame(path, format!("it is one of {files} files, {cause}"));
            for number in 0..files {
                let name = split::part(path, number).ok_or_else(|| {
                    whole("which must be named NAME.0, NAME.1, … or NAME.0.hdf5, NAME.1.hdf5, …")
                })?;
                if !name.is_file() {
                    return Err(whole(&format!("and {} is missing", name.display())));
                }
                let (own, part) = opener(&name).map_err(|cause| blame(&name, cause))?;
                if (own.time, own.files, own.total) != (time, files, total) {
                    return Err(whole(&format!("but {} is of another snapshot", name.display())));
                }
                paths.push(name);
                counts.push(own.counts);
                open = (number, part);
            }
        }
        let count = counts.as_flattened().iter().fold(0_u64, |sum, &n| sum.saturating_add(n));
        if total > count || (files > 1 && ![0, count].contains(&total)) {
            let cause = format!("it holds only a part of a snapshot: {count} bodies of {total}");
            return Err(blame(path, cause));
        } else if !time.is_finite() {
            return Err(blame(path, "its time is not a finite number"));
        } else if header.metadata.cosmology.is_some() && !(time.is_normal() && time > 0.0) {
            return Err(blame(
                path,
                format!("it is cosmological, with a scale factor of {time:?}"),
            ));
        }
        let of_kind = |kind: usize| {
            let segment = move |(file, counts): (usize, &[u64; TYPES])| {
                (counts[kind] > 0).then(|| Segment { file, kind, rows: 0..counts[kind] })
            };
            counts.iter().enumerate().filter_map(segment)
        };
        let remarks = header.warning.map(|text| Remark::Warning(blame(path, text).to_string()));
        Ok(Reader {
            opener,
            paths,
            _spool: spool,
            segments: (0..TYPES).flat_map(of_kind).collect(),
            open,
            count,
            velocity_factor: header.velocity_factor,
            description: Description {
                time,
                metadata: header.metadata,
                remarks: Vec::from_iter(remarks),
                ..Description::default()
            },
        })
    }

    /// Whether `path` is one of its files.
    pub(crate) fn includes(&self, path: &Path) -> bool {
        let real = fs::canonicalize(path).ok();
        let mut namesakes = self.paths.iter().filter(|own| own.file_name() == path.file_name());
        self.paths.len() > 1 && namesakes.any(|own| fs::canonicalize(own).ok() == real)
    }
}

/// Whether [`check`] passes all bodies from row `first` on. Whole columns are much quicker to test.
fn all_sound(bodies: &Bodies, first: usize) -> bool {
    let within = |values: &[f64], least: f64| {
        values.iter().fold(true, |all, value| all & (*value >= least) & (*value <= f64::MAX))
    };
    within(&bodies.masses[first..], 0.0)
        && bodies.sizes().iter().all(|column| within(column.get(first..).unwrap_or_default(), 0.0))
        && within(bodies.positions[first..].as_flattened(), f64::MIN)
        && within(bodies.velocities[first..].as_flattened(), f64::MIN)
}

impl read::Reader for Reader {
    fn read(&mut self, limit: Option<usize>, bodies: &mut Bodies) -> Result<()> {
        if self.segments.len() > 1 && self.segments[0].rows.is_empty() {
            self.segments.pop_front();
        }
        let next = self.segments.front_mut().filter(|segment| !segment.rows.is_empty());
        let Some(Segment { file, kind, rows }) = next else { return Ok(()) };
        let path = &self.paths[*file];
        if self.open.0 != *file {
            self.open = (*file, (self.opener)(path).map_err(|cause| blame(path, cause))?.1);
        }
        let (part, first) = (&mut self.open.1, bodies.len());
        let batch = part.batch(*kind).min(limit.unwrap_or(usize::MAX));
        let taken = rows.start..rows.end.min(rows.start + batch as u64);
        part.append(*kind, taken.clone(), bodies, &mut self.description)
            .map_err(|cause| blame(path, cause))?;
        bodies.kinds.resize(bodies.len(), *kind as u8);
        if let Some(factor) = self.velocity_factor {
            bodies.velocities[first..].as_flattened_mut().iter_mut().for_each(|v| *v *= factor);
        }
        rows.start = taken.end;
        if all_sound(bodies, first) {
            return Ok(());
        }
        taken.zip(first..).try_for_each(|(row, at)| {
            let place = || format!("{}, {}", path.display(), place(*kind, row));
            check(&bodies.get(at)).map_err(|cause| Error::input(cause).at(place()))
        })
    }

    fn place(&self) -> String {
        let Some(Segment { file, kind, rows }) = self.segments.front() else {
            return String::new();
        };
        let row = place(*kind, rows.start.saturating_sub(1));
        if self.paths.len() > 1 { format!("file {file} {row}") } else { row }
    }

    fn count(&self) -> Option<usize> {
        Some(self.count as usize)
    }

    fn describe(&mut self) -> Description {
        std::mem::take(&mut self.description)
    }
}

fn place(kind: usize, row: u64) -> String {
    format!("PartType{kind} row {row}")
}
