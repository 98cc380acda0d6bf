//! Reading a snapshot, type after type.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use ringfield_comm::{Error, Result};
use ringfield_nbody::{Bodies, TYPES};
use rust_hdf5::{H5Dataset, H5File, ReadNumeric};

use super::header::{self, Header};
use super::{COORDINATES, IDS, MASSES, VELOCITIES, group_name};
use crate::read::{self, Description, Remark, check};
use crate::write::Outcome;

pub(crate) struct Reader {
    path: PathBuf,
    /// The types that are not finished, or else the last.
    parts: VecDeque<Part>,
    count: usize,
    description: Description,
}

/// The bodies of one type.
struct Part {
    kind: usize,
    count: u64,
    next_row: u64,
    positions: H5Dataset,
    velocities: H5Dataset,
    masses: Masses,
    ids: Option<H5Dataset>,
}

enum Masses {
    Equal(f64),
    Each(H5Dataset),
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Reader> {
        Reader::survey(path).map_err(|cause| Error::input(cause.to_string()).at(path.display()))
    }

    fn survey(path: &Path) -> Outcome<Reader> {
        // Cluster file systems often have no locks.
        let file = H5File::options().best_effort_locking().open(path);
        let file =
            file.map_err(|cause| format!("this HDF5 file is damaged or incomplete ({cause})"))?;
        let header = header::read(&file)?;
        let parts = (0..=TYPES).filter_map(|kind| Part::open(&file, &header, kind).transpose());
        let parts = parts.collect::<Outcome<VecDeque<Part>>>()?;
        let mut description = Description {
            time: header.time,
            metadata: header.metadata,
            lacks_ids: parts.iter().any(|part| part.ids.is_none()),
            ..Description::default()
        };
        if let Some(gas) = parts.front().filter(|part| part.kind == 0) {
            let warning =
                format!("its {} gas particles are read as bodies, without pressure", gas.count);
            description.remarks.push(Remark::Warning(format!("{}: {warning}", path.display())));
        }
        let count =
            parts.iter().fold(0_usize, |count, part| count.saturating_add(part.count as usize));
        Ok(Reader { path: path.into(), parts, count, description })
    }
}

impl Part {
    fn open(file: &H5File, header: &Header, kind: usize) -> Outcome<Option<Part>> {
        let group = group_name(kind);
        let present = match file.root_group().group(&group) {
            Ok(group) => group.link_names()?,
            Err(_) => Vec::new(),
        };
        let find = |name: &str| {
            let is_present = present.iter().any(|link| link == name);
            is_present.then(|| file.dataset(&format!("{group}/{name}"))).transpose()
        };
        let stored = find(COORDINATES)?.map(|dataset| dataset.shape()).transpose()?;
        let count = stored.and_then(|shape| shape.first().copied()).unwrap_or(0);
        let claimed =
            header.counts.as_ref().map_or(count, |counts| counts.get(kind).map_or(0, |&n| n));
        if claimed != count {
            return Err(format!(
                "its header counts {claimed} bodies, but {group}/{COORDINATES} holds {count}"
            )
            .into());
        } else if count == 0 {
            return Ok(None);
        } else if kind >= TYPES {
            return Err(format!("{group} is not one of Gadget's {TYPES} types").into());
        }
        let column = |name: &str, shape: &[u64]| -> Outcome<H5Dataset> {
            let dataset = find(name)?.ok_or_else(|| format!("{group} has no {name}"))?;
            match dataset.shape()? {
                found if found == shape => Ok(dataset),
                found => {
                    Err(format!("{group}/{name} has the shape {found:?}, not {shape:?}").into())
                }
            }
        };
        Ok(Some(Part {
            kind,
            count,
            next_row: 0,
            positions: column(COORDINATES, &[count, 3])?,
            velocities: column(VELOCITIES, &[count, 3])?,
            masses: match header.masses.get(kind) {
                Some(&mass) if mass != 0.0 => Masses::Equal(mass),
                _ => Masses::Each(column(MASSES, &[count])?),
            },
            ids: find(IDS)?.map(|_| column(IDS, &[count])).transpose()?,
        }))
    }

    /// Appends `count` rows, and tells whether their ids can be used.
    fn append(&self, count: usize, bodies: &mut Bodies) -> Outcome<bool> {
        let end = bodies.len() + count;
        bodies.kinds.resize(end, self.kind as u8);
        bodies.positions.extend_from_slice(cast_slice(&self.rows::<f64>(&self.positions, count)?));
        bodies
            .velocities
            .extend_from_slice(cast_slice(&self.rows::<f64>(&self.velocities, count)?));
        match &self.masses {
            Masses::Equal(mass) => bodies.masses.resize(end, *mass),
            Masses::Each(masses) => bodies.masses.extend(self.rows::<f64>(masses, count)?),
        }
        if let Some(ids) = &self.ids {
            match self.rows::<u64>(ids, count) {
                Ok(ids) => bodies.ids.extend(ids),
                // Negative ids are passed over, and anything else is an error here too.
                Err(_) => drop(self.rows::<i64>(ids, count)?),
            }
        }
        let has_ids = bodies.ids.len() == end;
        bodies.ids.resize(end, 0);
        Ok(has_ids)
    }

    fn rows<T: ReadNumeric>(&self, dataset: &H5Dataset, count: usize) -> Outcome<Vec<T>> {
        let (starts, counts, rank) = ([self.next_row, 0], [count as u64, 3], dataset.ndims()?);
        let rows = dataset.read_numeric_slice_as(&starts[..rank], &counts[..rank]);
        Ok(rows.map_err(|cause| {
            format!(
                "cannot read {} as {}: {cause}",
                dataset.name(),
                if dataset.name().ends_with(IDS) { "integers" } else { "floating-point numbers" }
            )
        })?)
    }

    fn place(&self, row: u64) -> String {
        format!("{} row {row}", group_name(self.kind))
    }
}

/// Whether [`check`] passes all bodies from row `first` on. Whole columns are much quicker to test.
fn all_sound(bodies: &Bodies, first: usize) -> bool {
    let within = |values: &[f64], least: f64| {
        values.iter().fold(true, |all, value| all & (*value >= least) & (*value <= f64::MAX))
    };
    within(&bodies.masses[first..], 0.0)
        && within(bodies.positions[first..].as_flattened(), f64::MIN)
        && within(bodies.velocities[first..].as_flattened(), f64::MIN)
}

impl read::Reader for Reader {
    fn read(&mut self, limit: usize, bodies: &mut Bodies) -> Result<()> {
        if self.parts.len() > 1 && self.parts[0].next_row == self.parts[0].count {
            self.parts.pop_front();
        }
        let Some(part) = self.parts.front_mut().filter(|part| part.next_row < part.count) else {
            return Ok(());
        };
        let (first, count) = (bodies.len(), limit.min((part.count - part.next_row) as usize));
        let path = self.path.display();
        let has_ids = part
            .append(count, bodies)
            .map_err(|cause| Error::input(cause.to_string()).at(&path))?;
        self.description.lacks_ids |= !has_ids;
        let suspects = if all_sound(bodies, first) { 0 } else { count };
        for offset in 0..suspects {
            check(&bodies.get(first + offset)).map_err(|cause| {
                Error::input(cause)
                    .at(format_args!("{path}, {}", part.place(part.next_row + offset as u64)))
            })?;
        }
        part.next_row += count as u64;
        Ok(())
    }

    fn place(&self) -> String {
        self.parts
            .front()
            .map(|part| part.place(part.next_row.saturating_sub(1)))
            .unwrap_or_default()
    }

    fn count(&self) -> Option<usize> {
        Some(self.count)
    }

    fn describe(&mut self) -> Description {
        std::mem::take(&mut self.description)
    }
}
