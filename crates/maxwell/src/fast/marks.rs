//! Which edges of a slab are metal, next to metal, or otherwise unlike the background.
//!
//! *Metal* is what the background's inverse gets badly wrong: a conductor, a feed, an aperture or a
//! great contrast. The *band* is the free edges that share a node with it. The *support* is the free
//! rows in which a preconditioned residual can be other than 0.

use std::f64::consts::PI;
use std::ops::Range;

use crate::background::{Background, Layers};
use crate::excitation::METAL_CONTRAST;
use crate::grid::{Field, Slot, shifted};
use crate::operator::{Operator, columns};
use crate::paint::{CONDUCTOR, Id};
use crate::{Complex, across};

/// Where |k² ε| h² is above this, an edge of a solid conductor hardly feels the others in it.
const OPAQUE: f64 = 100.0;
/// A dielectric body that holds this many more waves than a vacuum would is a resonator.
const RESONANT_WAVES: f64 = 15.0;

/// An edge. Its X slot runs on past the ends of a periodic axis, and its others wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct At {
    pub(super) x: i32,
    component: u8,
    y: u32,
    z: u32,
}

impl At {
    #[inline]
    pub(super) fn component(self) -> usize {
        self.component.into()
    }

    #[inline]
    pub(super) fn slot(self) -> Slot {
        [self.x as isize, self.y as isize, self.z as isize]
    }
}

/// All that the marks take from the frequency.
#[derive(Clone, PartialEq)]
pub(super) struct Traits {
    /// For each id in the background's edges, whether each id is metal against it.
    metals: Vec<Vec<bool>>,
    opaque: Vec<bool>,
    /// The material of a body that needs an inverse of its own.
    pub(super) resonator: Option<Id>,
}

impl Traits {
    pub(super) fn new(operator: &Operator, background: &Background, layers: &Layers) -> Traits {
        let Operator { grid, medium, permittivities, k, .. } = operator;
        let ids = 0..permittivities.len() as Id;
        let mut metals = vec![Vec::new(); background.edge_counts.len()];
        for &behind in layers.ids.iter().flat_map(|layer| &layer[..2]) {
            let is_metal = |id: Id| {
                let contrast =
                    (permittivities[id as usize] - permittivities[behind as usize]).norm();
                let is_feed = id >= medium.first_feed && id != medium.outside;
                is_feed
                    || id != medium.outside
                        && ((id == CONDUCTOR) != (behind == CONDUCTOR)
                            || id != CONDUCTOR && contrast > METAL_CONTRAST)
            };
            if metals[behind as usize].is_empty() {
                metals[behind as usize] = ids.clone().map(is_metal).collect();
            }
        }
        let narrowest = grid.extreme_widths()[0];
        let is_body = |&id: &usize| {
            metals[id].is_empty() && metals.iter().all(|metals| metals.get(id) != Some(&true))
        };
        let waves = |id: usize| waves(operator, background, id);
        let fullest = (0..background.edge_counts.len())
            .filter(is_body)
            .max_by(|&a, &b| waves(a).total_cmp(&waves(b)));
        Traits {
            resonator: fullest.filter(|&id| waves(id) > RESONANT_WAVES).map(|id| id as Id),
            opaque: permittivities
                .iter()
                .map(|value| value.norm() * (k * narrowest).powi(2) > OPAQUE)
                .collect(),
            metals,
        }
    }
}

/// How many more waves than a vacuum a material's edges hold, unless it damps them. By Weyl's law a
/// volume V holds V (n k)³ / 3π².
pub(super) fn waves(operator: &Operator, background: &Background, id: usize) -> f64 {
    let square: Complex = operator.permittivities[id] / operator.reluctances[id];
    let cell: f64 =
        operator.grid.axes.iter().map(|axis| axis.length() / axis.centres.len() as f64).product();
    let rings = square.re > 1.0 && square.im.abs() < 0.2 * square.re;
    let density = (square.re.powf(1.5) - 1.0) * operator.k.powi(3) / (3.0 * PI * PI);
    if rings { background.edge_counts[id] as f64 / 3.0 * cell * density } else { 0.0 }
}

pub(super) const FREE: u8 = 1;
pub(super) const LIVE: u8 = 1 << 1;
pub(super) const BAND: u8 = 1 << 2;
pub(super) const SUPPORT: u8 = 1 << 3;
pub(super) const IS_OPAQUE: u8 = 1 << 4;
pub(super) const RESONATOR: u8 = 1 << 5;
const METAL: u8 = 1 << 6;

/// A byte for each edge of the slab, of the two planes below it, and of the one above.
pub(super) struct Marks {
    planes: Range<isize>,
    slots: [isize; 3],
    is_periodic: [bool; 3],
    flags: Vec<u8>,
}

impl Marks {
    pub(super) fn new(operator: &Operator, layers: &Layers, traits: &Traits) -> Marks {
        let Operator { grid, medium, slab, .. } = *operator;
        let (planes, along) = (medium.planes.clone(), slab.layout.along);
        let slots = grid.axes.each_ref().map(|axis| axis.slots as isize);
        let is_periodic = grid.axes.each_ref().map(|axis| axis.is_periodic());
        let flags = vec![0; planes.len() * 3 * (slots[1] * slots[2]) as usize];
        let mut marks = Marks { planes: planes.clone(), slots, is_periodic, flags };
        let mut odd_faces = Vec::new();
        for plane in planes.clone() {
            medium.for_each_run(Field::Electric, plane, |component, first, length, id| {
                if id == medium.outside {
                    return;
                }
                let flag = |is: bool, flag: u8| if is { flag } else { 0 };
                let (is_free, index) =
                    (medium.is_free(id), medium.materials[id as usize].boundary_index());
                let may_be_odd =
                    operator.end_indices.as_flattened().iter().any(|&end| end != index);
                let own = LIVE
                    | flag(is_free, FREE)
                    | flag(traits.opaque[id as usize], IS_OPAQUE)
                    | flag(traits.resonator == Some(id), RESONATOR);
                for slot in (0..length).map(|step| shifted(first, along, step as isize)) {
                    let behind = layers.id(Field::Electric, component, slot);
                    let differs =
                        id != behind || may_be_odd && operator.is_odd_in_mur_face(component, slot);
                    let place = marks.place(component, slot);
                    marks.flags[place] = own
                        | flag(differs, SUPPORT)
                        | flag(differs && traits.metals[behind as usize][id as usize], METAL);
                }
            });
            let magnetic =
                |id: Id| Some(id).filter(|&id| medium.materials[id as usize].is_magnetic());
            medium.for_each_run(Field::Magnetic, plane, |normal, first, length, id| {
                let slots =
                    (0..if medium.is_magnetic && id != medium.outside { length } else { 0 })
                        .map(|step| shifted(first, along, step as isize));
                let differs = |&slot: &Slot| {
                    magnetic(id) != magnetic(layers.id(Field::Magnetic, normal, slot))
                };
                odd_faces.extend(slots.filter(differs).map(|slot| (normal, slot)));
            });
        }
        for (normal, slot) in odd_faces {
            let [u, v] = across(normal);
            marks.mark(
                slot,
                &[(u, [0; 3]), (u, shifted([0; 3], v, 1)), (v, [0; 3]), (v, shifted([0; 3], u, 1))],
                SUPPORT,
            );
        }
        marks.spread(METAL, &[0, 1, 2].map(sharing_a_node), BAND);
        marks.spread(METAL | BAND | RESONATOR, &[0, 1, 2].map(columns), SUPPORT);
        marks
    }

    #[inline]
    fn place(&self, component: usize, [x, y, z]: Slot) -> usize {
        ((((x - self.planes.start) * 3 + component as isize) * self.slots[1] + y) * self.slots[2]
            + z) as usize
    }

    /// The edge at `offset` from `slot`, if it is within these planes and the grid.
    #[inline]
    pub(super) fn beside(&self, slot: Slot, (component, offset): (usize, Slot)) -> Option<At> {
        let moved = |axis: usize| match slot[axis] + offset[axis] {
            inside if (0..self.slots[axis]).contains(&inside) => Some(inside as u32),
            beyond => self.is_periodic[axis].then(|| beyond.rem_euclid(self.slots[axis]) as u32),
        };
        let x = Some(slot[0] + offset[0]).filter(|x| self.planes.contains(x))?;
        Some(At { x: x as i32, component: component as u8, y: moved(1)?, z: moved(2)? })
    }

    /// A number for an edge, which rises as the edges do. [`Marks::edge`] undoes it.
    #[inline]
    pub(super) fn number(&self, at: At) -> u32 {
        self.place(at.component(), at.slot()) as u32
    }

    pub(super) fn edge(&self, number: u32) -> At {
        let [_, rows, length] = self.slots.map(|slots| slots as u32);
        let (row, z) = (number / length, number % length);
        At {
            x: (row / rows / 3) as i32 + self.planes.start as i32,
            component: (row / rows % 3) as u8,
            y: row % rows,
            z,
        }
    }

    /// Whether the edge has any of `flags`.
    #[inline]
    pub(super) fn has(&self, at: At, flags: u8) -> bool {
        self.flags[self.place(at.component(), at.slot())] & flags != 0
    }

    /// Gives `flag` to the free edges at `offsets` from `slot`.
    #[inline]
    fn mark(&mut self, slot: Slot, offsets: &[(usize, Slot)], flag: u8) {
        for &offset in offsets {
            if let Some(at) = self.beside(slot, offset).filter(|&at| self.has(at, FREE)) {
                let place = self.place(at.component(), at.slot());
                self.flags[place] |= flag;
            }
        }
    }

    fn spread<const N: usize>(&mut self, from: u8, offsets: &[[(usize, Slot); N]; 3], flag: u8) {
        for plane in self.planes.clone() {
            for at in self.matching(plane..plane + 1, |flags| flags & from != 0) {
                self.mark(at.slot(), &offsets[at.component()], flag);
            }
        }
    }

    /// The free edges in `planes` that have `flag`, in order.
    pub(super) fn edges(&self, planes: Range<isize>, flag: u8) -> Vec<At> {
        self.matching(planes, |flags| flags & (flag | FREE) == flag | FREE)
    }

    fn matching(&self, planes: Range<isize>, matches: impl Fn(u8) -> bool) -> Vec<At> {
        let mut edges = Vec::new();
        for (x, component) in planes.flat_map(|x| (0..3).map(move |component| (x, component))) {
            for y in 0..self.slots[1] {
                let row = &self.flags[self.place(component, [x, y, 0])..][..self.slots[2] as usize];
                if row.iter().fold(false, |any, &flags| any | matches(flags)) {
                    let found = (0..).zip(row).filter(|&(_, &flags)| matches(flags));
                    edges.extend(found.map(|(z, _)| At {
                        x: x as i32,
                        component: component as u8,
                        y: y as u32,
                        z,
                    }));
                }
            }
        }
        edges
    }
}

/// The six edges at each end of an edge along `component`.
fn sharing_a_node(component: usize) -> [(usize, Slot); 12] {
    std::array::from_fn(|number| {
        let (end, axis, back) = (number / 6, number / 2 % 3, number % 2);
        (axis, shifted(shifted([0; 3], component, end as isize), axis, -(back as isize)))
    })
}
