//! Reading either byte order. The file's size tells whether it is padded, and its precision.

use std::ops::Range;
use std::path::Path;

use ringfield_nbody::Bodies;

use super::{FAMILIES, GAS, HEADER_BYTES, PADDING, family_of};
use crate::binary::{Order, Pieces};
use crate::read::Description;
use crate::snapshot::{Header, Part};
use crate::{Cosmology, Metadata, Outcome};

/// The bytes of a coordinate and of a velocity's component. ChaNGa and Gasoline can write all three.
const WIDTHS: [[usize; 2]; 3] = [[4, 4], [8, 4], [8, 8]];
/// The records of each family that are looked at for what the header does not say.
const SAMPLES: u64 = 256;

struct TipsyFile {
    file: Pieces,
    order: Order,
    counts: [u64; 3],
    first_record: u64,
    widths: [usize; 2],
}

fn byte_order(start: &[u8]) -> Option<Order> {
    let dimensions = start.get(12..16)?;
    Order::BOTH.into_iter().find(|order| order.u32(dimensions) == 3)
}

pub(crate) fn recognises(start: &[u8]) -> bool {
    byte_order(start).is_some()
}

pub(crate) fn open(path: &Path) -> Outcome<(Header, Box<dyn Part>)> {
    let mut file = Pieces::open(path)?;
    let bytes = file.read(0, HEADER_BYTES)?;
    let order = byte_order(bytes).ok_or("it is not a Tipsy file")?;
    let (time, total) = (order.float::<8>(bytes), order.integer::<4>(&bytes[8..]));
    let counts = [16, 20, 24].map(|offset| order.integer::<4>(&bytes[offset..]));
    if total != counts.iter().sum() {
        return Err(
            format!("its Tipsy header counts {total} bodies, but {counts:?} by kind").into()
        );
    }
    let mut file = TipsyFile { file, order, counts, first_record: 0, widths: WIDTHS[0] };
    let usual = (HEADER_BYTES + PADDING) as u64 + file.start(FAMILIES.len());
    let mut layouts = WIDTHS.into_iter().flat_map(|widths| [(widths, PADDING), (widths, 0)]);
    let length = file.file.length;
    if !layouts.any(|(widths, padding)| {
        (file.widths, file.first_record) = (widths, (HEADER_BYTES + padding) as u64);
        file.start(FAMILIES.len()) == length
    }) {
        let claim = format!("its Tipsy header counts {total} bodies, which take {usual} bytes");
        return Err(format!("{claim}, but it has {length}").into());
    }

    let (positions, softening) = file.sample()?;
    let cosmology = ((0.0..1.001).contains(&time) && time > 0.0 && fill_unit_cube(&positions))
        .then_some(Cosmology { scale_factor: time, box_size: 1.0, ..Cosmology::default() });
    let gravitational_constant = Some(1.0);
    let mut header = Header {
        time,
        metadata: Metadata { gravitational_constant, softening, cosmology, ..Metadata::default() },
        velocity_factor: cosmology.map(|cosmology| cosmology.scale_factor),
        ..Header::default()
    };
    FAMILIES.iter().zip(counts).for_each(|(family, count)| header.counts[family.kind] = count);
    Ok((header, Box::new(file)))
}

/// No field marks a cosmological file, but by convention its box reaches from −½ to ½.
fn fill_unit_cube(positions: &[[f64; 3]]) -> bool {
    let reaches = |axis: usize, sign: f64| positions.iter().any(|x| sign * x[axis] > 0.4);
    let is_in_corner = |x: &[f64; 3]| x.iter().map(|x| x * x).sum::<f64>() > 0.3;
    positions.len() >= 32
        && positions.as_flattened().iter().all(|x| x.abs() <= 0.501)
        && (0..3).all(|axis| reaches(axis, 1.0) && reaches(axis, -1.0))
        && positions.iter().any(is_in_corner)
}

impl TipsyFile {
    fn stride(&self, family: usize) -> usize {
        4 * (1 + FAMILIES[family].extras) + 3 * (self.widths[0] + self.widths[1])
    }

    fn start(&self, family: usize) -> u64 {
        let earlier = (0..family).map(|family| self.counts[family] * self.stride(family) as u64);
        self.first_record + earlier.sum::<u64>()
    }

    fn records(&mut self, family: usize, rows: Range<u64>) -> Outcome<&[u8]> {
        let (start, stride) = (self.start(family), self.stride(family));
        let length = (rows.end - rows.start) as usize * stride;
        Ok(self.file.read(start + rows.start * stride as u64, length)?)
    }

    /// Positions from all over the file, and their bodies' softening if they share one.
    fn sample(&mut self) -> Outcome<(Vec<[f64; 3]>, Option<f64>)> {
        let (mut bodies, mut softenings, order) = (Bodies::default(), Vec::new(), self.order);
        for (family, count) in self.counts.into_iter().enumerate() {
            for row in (0..count).step_by(count.div_ceil(SAMPLES).max(1) as usize) {
                let (kind, description) = (FAMILIES[family].kind, &mut Description::default());
                self.append(kind, row..row + 1, &mut bodies, description)?;
                if family != GAS {
                    let record = self.records(family, row..row + 1)?;
                    softenings.push(order.float::<4>(&record[record.len() - 8..]) as f32);
                }
            }
        }
        softenings.dedup();
        let softening = match softenings[..] {
            // Through text, so that 0.05 does not become 0.05000000074505806.
            [shared] if shared.is_normal() && shared > 0.0 => shared.to_string().parse().ok(),
            _ => None,
        };
        Ok((bodies.positions, softening))
    }
}

fn decode<const X: usize, const V: usize>(
    order: Order,
    records: std::slice::ChunksExact<u8>,
    bodies: &mut Bodies,
) {
    bodies.masses.extend(records.clone().map(|record| order.float::<4>(record)));
    bodies.positions.extend(records.clone().map(|record| order.vector::<X>(&record[4..])));
    bodies.velocities.extend(records.map(|record| order.vector::<V>(&record[4 + 3 * X..])));
    bodies.ids.resize(bodies.masses.len(), 0);
}

impl Part for TipsyFile {
    fn append(
        &mut self,
        kind: usize,
        rows: Range<u64>,
        bodies: &mut Bodies,
        description: &mut Description,
    ) -> Outcome {
        description.lacks_ids = true;
        let (family, order, widths) = (family_of(kind), self.order, self.widths);
        let stride = self.stride(family);
        let records = self.records(family, rows)?.chunks_exact(stride);
        match widths {
            [4, _] => decode::<4, 4>(order, records, bodies),
            [_, 4] => decode::<8, 4>(order, records, bodies),
            _ => decode::<8, 8>(order, records, bodies),
        }
        Ok(())
    }
}
