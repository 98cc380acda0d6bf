//! Reading one file of a snapshot.

use std::ops::Range;
use std::path::Path;

use bytemuck::cast_slice;
use ringfield_nbody::{Bodies, TYPES};
use rust_hdf5::dataset::StorageLayout;
use rust_hdf5::{H5Dataset, H5File, ReadNumeric};

use super::header::{self, Attributes};
use super::{COORDINATES, IDS, MASSES, NAMES, SIZES, VELOCITIES, group_name};
use crate::metadata::clean_name;
use crate::read::Description;
use crate::snapshot::{Header, Part};
use crate::{CHUNK, Outcome};

/// SWIFT's name for the masses of black holes.
const DYNAMICAL_MASSES: &str = "DynamicalMasses";
/// gzip packs nothing tighter than this.
const MAX_COMPRESSION: u64 = 1032;
/// The least that a body's position takes, unpacked.
const POSITION_BYTES: u64 = 12;

/// Each type that has bodies.
struct Hdf5File(Vec<Option<Group>>);

struct Group {
    positions: H5Dataset,
    velocities: H5Dataset,
    masses: Masses,
    ids: Option<H5Dataset>,
    names: Option<H5Dataset>,
    sizes: [Option<H5Dataset>; 2],
    /// The rows in the longest of the datasets' chunks, each of which is unpacked as a whole.
    chunk: usize,
    count: u64,
}

enum Masses {
    Equal(f64),
    Each(H5Dataset),
}

pub(crate) fn open(path: &Path) -> Outcome<(Header, Box<dyn Part>)> {
    // Cluster file systems often have no locks.
    let file = H5File::options().best_effort_locking().open(path);
    let file =
        file.map_err(|cause| format!("this HDF5 file is damaged or incomplete ({cause})"))?;
    let (attributes, length) = (header::read(&file)?, path.metadata()?.len());
    let kinds = 0..attributes.counts.as_ref().map_or(0, Vec::len).max(TYPES + 1);
    let groups = kinds.map(|kind| Group::open(&file, length, &attributes, kind));
    let groups = groups.collect::<Outcome<Vec<_>>>()?;
    let counts = std::array::from_fn(|kind| groups[kind].as_ref().map_or(0, |group| group.count));
    Ok((Header { counts, ..attributes.header }, Box::new(Hdf5File(groups))))
}

impl Group {
    fn open(
        file: &H5File,
        length: u64,
        header: &Attributes,
        kind: usize,
    ) -> Outcome<Option<Group>> {
        let group = group_name(kind);
        let present = match file.root_group().group(&group) {
            Ok(group) => group.link_names()?,
            Err(_) => Vec::new(),
        };
        let has = |name: &str| present.iter().any(|link| link == name);
        let find = |name: &str| has(name).then(|| file.dataset(&format!("{group}/{name}")));
        let stored = find(COORDINATES).map(|dataset| dataset?.shape()).transpose()?;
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
        let mut chunk = 0;
        let mut column = |name: &str, shape: &[u64]| -> Outcome<H5Dataset> {
            let dataset = find(name).ok_or_else(|| format!("{group} has no {name}"))??;
            chunk =
                chunk.max(dataset.chunk_dims().and_then(|dims| dims.first().copied()).unwrap_or(0));
            match dataset.shape()? {
                found if found == shape => Ok(dataset),
                found => {
                    Err(format!("{group}/{name} has the shape {found:?}, not {shape:?}").into())
                }
            }
        };
        let positions = column(COORDINATES, &[count, 3])?;
        // HDF5 would make up zeros for whatever is not stored.
        let room = match positions.storage_layout()? {
            StorageLayout::Virtual => {
                return Err("it only points at a snapshot's files. Read NAME.0.hdf5".into());
            }
            _ if positions.filters()?.is_empty() => length,
            _ => length.saturating_mul(MAX_COMPRESSION),
        };
        if count > room / POSITION_BYTES {
            return Err(
                format!("{group} claims {count} bodies, in a file of {length} bytes").into()
            );
        }
        let masses = if has(DYNAMICAL_MASSES) && !has(MASSES) { DYNAMICAL_MASSES } else { MASSES };
        Ok(Some(Group {
            positions,
            velocities: column(VELOCITIES, &[count, 3])?,
            masses: match header.masses.get(kind) {
                Some(&mass) if mass != 0.0 => Masses::Equal(mass),
                _ => Masses::Each(column(masses, &[count])?),
            },
            sizes: [
                has(SIZES[0]).then(|| column(SIZES[0], &[count])).transpose()?,
                has(SIZES[1]).then(|| column(SIZES[1], &[count])).transpose()?,
            ],
            ids: has(IDS).then(|| column(IDS, &[count])).transpose()?,
            names: has(NAMES).then(|| column(NAMES, &[count])).transpose()?,
            chunk: chunk as usize,
            count,
        }))
    }
}

fn slice<T: ReadNumeric>(dataset: &H5Dataset, rows: &Range<u64>) -> Outcome<Vec<T>> {
    let (starts, counts, rank) = ([rows.start, 0], [rows.end - rows.start, 3], dataset.ndims()?);
    let name = dataset.name();
    let kind = if name.ends_with(IDS) { "integers" } else { "floating-point numbers" };
    let values = dataset.read_numeric_slice_as(&starts[..rank], &counts[..rank]);
    Ok(values.map_err(|cause| format!("cannot read {name} as {kind}: {cause}"))?)
}

impl Part for Hdf5File {
    fn append(
        &mut self,
        kind: usize,
        rows: Range<u64>,
        bodies: &mut Bodies,
        description: &mut Description,
    ) -> Outcome {
        let group = self.0[kind].as_ref().ok_or("it changed while it was read")?;
        let count = rows.end - rows.start;
        let end = bodies.len() + count as usize;
        bodies.positions.extend_from_slice(cast_slice(&slice::<f64>(&group.positions, &rows)?));
        bodies.velocities.extend_from_slice(cast_slice(&slice::<f64>(&group.velocities, &rows)?));
        match &group.masses {
            Masses::Equal(mass) => bodies.masses.resize(end, *mass),
            Masses::Each(masses) => bodies.masses.extend(slice::<f64>(masses, &rows)?),
        }
        for (column, dataset) in bodies.sizes_mut().into_iter().zip(&group.sizes) {
            if let Some(dataset) = dataset {
                column.resize(end - count as usize, 0.0);
                column.extend(slice::<f64>(dataset, &rows)?);
            } else if !column.is_empty() {
                column.resize(end, 0.0);
            }
        }
        if let Some(ids) = &group.ids {
            match slice::<u64>(ids, &rows) {
                Ok(ids) => bodies.ids.extend(ids),
                // Negative ids are passed over, and anything else is an error here too.
                Err(_) => drop(slice::<i64>(ids, &rows)?),
            }
        }
        description.lacks_ids |= bodies.ids.len() < end;
        bodies.ids.resize(end, 0);
        if let Some(dataset) = &group.names {
            let names = &mut description.metadata.names;
            names.resize(description.bodies_read, String::new());
            for name in dataset.read_strings_slice(&[rows.start], &[count])? {
                names.push(clean_name(&name)?);
            }
        }
        description.bodies_read += count as usize;
        Ok(())
    }

    fn batch(&self, kind: usize) -> usize {
        let chunk = self.0[kind].as_ref().map_or(0, |group| group.chunk).max(1);
        CHUNK.next_multiple_of(chunk)
    }
}
