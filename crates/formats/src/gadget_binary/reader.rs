//! Reading either format, in either byte order and precision.

use std::ops::Range;
use std::path::Path;

use ringfield_nbody::{Bodies, TYPES};

use super::{HEADER_BYTES, MARKER_BYTES, at};
use crate::binary::{Order, Pieces};
use crate::read::Description;
use crate::snapshot::{Header, Part};
use crate::{Cosmology, Metadata, Outcome};

/// The contents of a label's block: four letters, and the next block's length.
const LABEL_BYTES: u64 = 8;
const LABELS: [&str; 4] = ["POS ", "VEL ", "ID  ", "MASS"];
/// Codes write a few dozen.
const MAX_BLOCKS: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Block {
    start: u64,
    /// The bytes of one number.
    width: usize,
}

struct GadgetFile {
    file: Pieces,
    order: Order,
    counts: [u64; TYPES],
    /// A type's mass, or 0 where each body has its own.
    masses: [f64; TYPES],
    /// In the order of [`LABELS`].
    blocks: [Block; 4],
}

/// The byte order, and whether the blocks have labels.
fn dialect(start: &[u8]) -> Option<(Order, bool)> {
    let start = start.get(..8)?;
    Order::BOTH.into_iter().find_map(|order| match order.u32(start) as usize {
        HEADER_BYTES => Some((order, false)),
        8 if start.ends_with(b"HEAD") => Some((order, true)),
        _ => None,
    })
}

pub(crate) fn recognises(start: &[u8]) -> bool {
    dialect(start).is_some()
}

pub(crate) fn open(path: &Path) -> Outcome<(Header, Box<dyn Part>)> {
    let mut file = Pieces::open(path)?;
    let (order, has_labels) = dialect(file.read(0, 8)?).ok_or("it is not a Gadget file")?;
    let (counts, masses, blocks) = Default::default();
    let mut file = GadgetFile { file, order, counts, masses, blocks };
    let mut offset = if has_labels { LABEL_BYTES + 2 * MARKER_BYTES } else { 0 };
    let start = file.step_over(&mut offset, "HEAD", &[HEADER_BYTES as u64])?.start;

    let bytes = file.file.read(start, HEADER_BYTES)?;
    let integer = |offset: usize, index: usize| order.integer::<4>(&bytes[offset + 4 * index..]);
    let float = |offset: usize, index: usize| order.float::<8>(&bytes[offset + 8 * index..]);
    file.counts = std::array::from_fn(|kind| integer(at::COUNTS, kind));
    file.masses = std::array::from_fn(|kind| float(at::MASSES, kind));
    let (time, redshift) = (float(at::TIME, 0), float(at::REDSHIFT, 0));
    let [box_size, matter, lambda, hubble] = [0, 1, 2, 3].map(|index| float(at::COSMOLOGY, index));
    let cosmology = Some(Cosmology { scale_factor: time, box_size, matter, lambda, hubble })
        .filter(|cosmology| cosmology.is_meant(redshift));
    let header = Header {
        time,
        metadata: Metadata { cosmology, ..Metadata::default() },
        counts: file.counts,
        total: (0..TYPES).map(|kind| integer(at::TOTALS, kind)).sum(),
        files: integer(at::FILES, 0) as usize,
        velocity_factor: cosmology.as_ref().map(Cosmology::gadget_velocity),
        warning: None,
    };
    file.find_blocks(offset, has_labels)?;
    Ok((header, Box::new(file)))
}

impl GadgetFile {
    /// The bodies of the types below `kind`, and those of them that have masses of their own.
    fn below(&self, kind: usize) -> [u64; 2] {
        let own = (0..kind).filter(|&kind| self.masses[kind] == 0.0).map(|kind| self.counts[kind]);
        [self.counts[..kind].iter().sum(), own.sum()]
    }

    fn find_blocks(&mut self, mut offset: u64, has_labels: bool) -> Outcome {
        let [bodies, with_masses] = self.below(TYPES);
        let numbers = [3 * bodies, 3 * bodies, bodies, with_masses];
        for _ in 0..MAX_BLOCKS {
            let is_missing = |&index: &usize| numbers[index] > 0 && self.blocks[index].width == 0;
            let Some(missing) = (0..LABELS.len()).find(is_missing) else { return Ok(()) };
            if offset == self.file.length {
                return Err(format!("it has no {} block", LABELS[missing].trim()).into());
            }
            let mut label = LABELS[missing].to_string();
            if has_labels {
                let start = self.step_over(&mut offset, "label", &[LABEL_BYTES])?.start;
                label = self.file.read(start, 4)?.escape_ascii().to_string();
            }
            let index = LABELS.iter().position(|known| *known == label);
            match index.filter(|&index| numbers[index] > 0) {
                Some(index) => {
                    let lengths = [4, 8].map(|width| width * numbers[index]);
                    let Range { start, end } = self.step_over(&mut offset, &label, &lengths)?;
                    let width = ((end - start) / numbers[index]) as usize;
                    self.blocks[index] = Block { start, width };
                }
                None => _ = self.step_over(&mut offset, &label, &[])?,
            }
        }
        Err(format!("it has more than the limit of {MAX_BLOCKS} blocks").into())
    }

    /// Moves `offset` past a block, and gives the range of its contents. If `lengths` are given it
    /// must have one of them. Its markers hold only the low 32 bits.
    fn step_over(&mut self, offset: &mut u64, label: &str, lengths: &[u64]) -> Outcome<Range<u64>> {
        let fault =
            |cause: String| format!("its {} block, at byte {offset}: {cause}", label.trim());
        let mut marker = |at| match self.file.read(at, MARKER_BYTES as usize) {
            Ok(bytes) => Ok(self.order.u32(bytes)),
            Err(cause) => Err(fault(cause.to_string())),
        };
        let opening = marker(*offset)?;
        let length = match lengths.iter().find(|&&length| length as u32 == opening) {
            Some(&length) => length,
            None if lengths.is_empty() => opening.into(),
            None => {
                let lengths: Vec<_> = lengths.iter().map(u64::to_string).collect();
                let lengths = lengths.join(" or ");
                let cause = format!("it has {opening} bytes, where the header calls for {lengths}");
                return Err(fault(cause).into());
            }
        };
        let contents = *offset + MARKER_BYTES..*offset + MARKER_BYTES + length;
        if marker(contents.end)? != opening {
            return Err(fault("the lengths at its two ends differ".into()).into());
        }
        *offset = contents.end + MARKER_BYTES;
        Ok(contents)
    }

    /// Appends `rows` of a block to `column`, by the decoder for the block's width.
    fn decode<T>(
        &mut self,
        (Block { start, width }, numbers): (Block, usize),
        rows: Range<u64>,
        column: &mut Vec<T>,
        (narrow, wide): (impl Fn(Order, &[u8]) -> T, impl Fn(Order, &[u8]) -> T),
    ) -> Outcome {
        let (stride, order) = (numbers * width, self.order);
        let length = (rows.end - rows.start) as usize * stride;
        let bytes = self.file.read(start + rows.start * stride as u64, length)?;
        match width {
            4 => column.extend(bytes.chunks_exact(4 * numbers).map(|row| narrow(order, row))),
            _ => column.extend(bytes.chunks_exact(8 * numbers).map(|row| wide(order, row))),
        }
        Ok(())
    }
}

impl Part for GadgetFile {
    fn append(
        &mut self,
        kind: usize,
        rows: Range<u64>,
        bodies: &mut Bodies,
        _: &mut Description,
    ) -> Outcome {
        let [all, own] = self.below(kind).map(|first| first + rows.start..first + rows.end);
        let [positions, velocities, ids, masses] = self.blocks;
        let vectors = (Order::vector::<4>, Order::vector::<8>);
        self.decode((positions, 3), all.clone(), &mut bodies.positions, vectors)?;
        self.decode((velocities, 3), all.clone(), &mut bodies.velocities, vectors)?;
        self.decode((ids, 1), all, &mut bodies.ids, (Order::integer::<4>, Order::integer::<8>))?;
        if self.masses[kind] != 0.0 {
            bodies.masses.resize(bodies.len(), self.masses[kind]);
            return Ok(());
        }
        self.decode((masses, 1), own, &mut bodies.masses, (Order::float::<4>, Order::float::<8>))
    }
}
