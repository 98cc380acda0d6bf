//! Giving each sample of the mesh its material, by OpenFDTD's rules.
//!
//! Any window can be painted on its own, so no rank needs more than its own planes.

use std::ops::Range;

use crate::grid::{Edge, Field, Grid};
use crate::model::{self, Element, Material, Model, SLACK, Solid};
use crate::{EPSILON_0, across};

/// An index into [`Painter::materials`].
pub(crate) type Id = u16;

pub(crate) const VACUUM: Id = model::VACUUM as Id;
pub(crate) const CONDUCTOR: Id = model::CONDUCTOR as Id;

/// Mesh indices on each axis.
pub(crate) type Window = [Range<usize>; 3];

fn indices([x, y, z]: &Window) -> impl Iterator<Item = [usize; 3]> {
    x.clone().flat_map(move |i| y.clone().flat_map(move |j| z.clone().map(move |k| [i, j, k])))
}

/// The ids of one component in a window.
pub(crate) struct Patch {
    window: Window,
    ids: Vec<Id>,
}

impl Patch {
    #[inline]
    fn offset(&self, [i, j, k]: [usize; 3]) -> usize {
        let [x, y, z] = &self.window;
        ((i - x.start) * y.len() + j - y.start) * z.len() + k - z.start
    }

    #[inline]
    pub(crate) fn get(&self, index: [usize; 3]) -> Id {
        self.ids[self.offset(index)]
    }

    #[inline]
    fn set(&mut self, index: [usize; 3], id: Id) {
        let offset = self.offset(index);
        self.ids[offset] = id;
    }

    fn place(&mut self, component: usize, edges: &[(Edge, Id)]) {
        for &(edge, id) in edges.iter().filter(|(edge, _)| edge.component == component) {
            if (0..3).all(|axis| self.window[axis].contains(&edge.index[axis])) {
                self.set(edge.index, id);
            }
        }
    }
}

pub(crate) struct Painter<'a> {
    pub(crate) grid: &'a Grid,
    /// The model's, one for each load, and from `first_feed` on one for each feed and for `outside`.
    pub(crate) materials: Vec<Material>,
    /// Each with its bounds.
    shapes: Vec<(Id, Solid, [[f64; 2]; 3])>,
    margin: f64,
    pub(crate) loads: Vec<(Edge, Id)>,
    /// Conductors cannot grow over these.
    inductors: Vec<(Edge, Id)>,
    pub(crate) feeds: Vec<(Edge, Id)>,
    pub(crate) first_feed: Id,
    /// The id of slots that are no part of the grid. Forced feeds come after it.
    pub(crate) outside: Id,
}

impl<'a> Painter<'a> {
    pub(crate) fn new(model: &Model, grid: &'a Grid) -> Painter<'a> {
        let sides = grid.axes.each_ref().map(|axis| axis.length());
        let nearest_node =
            |axis: usize, at| grid.axes[axis].nodes[grid.axes[axis].nearest(at, false)];
        let shapes = model.shapes.iter().map(|shape| {
            let solid = shape.solid.snapped(SLACK * sides.iter().sum::<f64>(), nearest_node);
            (shape.material as Id, solid, solid.bounds())
        });
        let mut materials =
            [&[Material::VACUUM; model::FIRST_MATERIAL][..], &model.materials].concat();
        let mut add = |material| {
            materials.push(material);
            (materials.len() - 1) as Id
        };
        let (mut loads, mut inductors) = (Vec::new(), Vec::new());
        for load in &model.loads {
            let edge = grid.locate_once(&load.place);
            let g = grid.aspect(edge);
            let id = add(match load.element {
                Element::Resistor(ohms) => Material::dielectric(1.0, g / ohms),
                Element::Capacitor(farads) => Material::dielectric(g * farads / EPSILON_0, 0.0),
                Element::Inductor(henries) => {
                    Material::Plasma { frequency_squared: g / (EPSILON_0 * henries) }
                }
            });
            loads.push((edge, id));
            inductors.extend(matches!(load.element, Element::Inductor(_)).then_some((edge, id)));
        }
        let margin = SLACK * sides.iter().map(|side| side * side).sum::<f64>().sqrt();
        let (first_feed, feeds, shapes) = (materials.len() as Id, Vec::new(), shapes.collect());
        let mut painter = Painter {
            grid,
            materials,
            shapes,
            margin,
            loads,
            inductors,
            feeds,
            first_feed,
            outside: first_feed,
        };
        painter.add_feeds(model);
        painter
    }

    /// A forced gap keeps its edge's material, for Mur's condition. With a series resistance it is
    /// a Norton source: a conductance with no permittivity.
    fn add_feeds(&mut self, model: &Model) {
        let resistance = model.feed_resistance();
        if resistance == 0.0 {
            self.materials.push(Material::VACUUM);
        }
        for edge in model.feeds().iter().map(|feed| self.grid.locate_once(&feed.place)) {
            self.feeds.push((edge, self.materials.len() as Id));
            self.materials.push(match resistance {
                0.0 => self.materials[self.id_of(Field::Electric, edge) as usize],
                _ => Material::dielectric(0.0, self.grid.aspect(edge) / resistance),
            });
        }
        if resistance > 0.0 {
            self.outside = self.materials.len() as Id;
            self.materials.push(Material::VACUUM);
        }
    }

    /// The id of one edge, or of the face of that normal and index, but for the feeds.
    pub(crate) fn id_of(&self, field: Field, Edge { component, index }: Edge) -> Id {
        self.patch(field, component, &index.map(|i| i..i + 1)).get(index)
    }

    /// Whether a conductor holds an edge's voltage at 0.
    pub(crate) fn is_shorted(&self, edge: Edge) -> bool {
        self.id_of(Field::Electric, edge) == CONDUCTOR
            && !self.feeds.iter().any(|&(fed, _)| fed == edge)
    }

    /// All mesh indices of a component.
    pub(crate) fn whole(&self, field: Field, component: usize) -> Window {
        [0, 1, 2].map(|axis| 0..self.coordinates(field, component)[axis].len())
    }

    fn coordinates(&self, field: Field, component: usize) -> [&[f64]; 3] {
        [0, 1, 2].map(|axis| self.grid.axes[axis].coordinates(field.is_centred(component, axis)))
    }

    /// Calls `visit` with each sample in `window` that the shape covers, while it returns true.
    /// Tells whether it was stopped.
    fn scan(
        &self,
        shape: usize,
        coordinates: [&[f64]; 3],
        window: &Window,
        mut visit: impl FnMut([usize; 3]) -> bool,
    ) -> bool {
        let (_, solid, bounds) = &self.shapes[shape];
        let mut near = window.clone();
        for (axis, range) in near.iter_mut().enumerate() {
            let ([low, high], values) = (bounds[axis], &coordinates[axis][range.clone()]);
            let reach = 2.0 * (self.margin + SLACK * (high - low));
            let [from, to] =
                [low - reach, high + reach].map(|end| values.partition_point(|&value| value < end));
            if from == to {
                return false;
            }
            *range = range.start + from..range.start + to;
        }
        let point = |index: [usize; 3]| [0, 1, 2].map(|axis| coordinates[axis][index[axis]]);
        indices(&near).any(|index| solid.contains(point(index), self.margin) && !visit(index))
    }

    /// Whether a shape covers any sample of a component in `window`.
    pub(crate) fn covers(
        &self,
        shape: usize,
        field: Field,
        component: usize,
        window: &Window,
    ) -> bool {
        self.scan(shape, self.coordinates(field, component), window, |_| false)
    }

    /// The ids that the shapes give, each sample being tested at its own position.
    fn painted(&self, field: Field, component: usize, window: &Window) -> Patch {
        let ids = vec![VACUUM; window.iter().map(Range::len).product()];
        let (mut patch, coordinates) =
            (Patch { window: window.clone(), ids }, self.coordinates(field, component));
        for (shape, &(id, ..)) in self.shapes.iter().enumerate() {
            self.scan(shape, coordinates, window, |index| {
                patch.set(index, id);
                true
            });
        }
        patch
    }

    /// The final ids of a component in `window`, but for the feeds.
    pub(crate) fn patch(&self, field: Field, component: usize, window: &Window) -> Patch {
        let mut patch = self.painted(field, component, window);
        if field == Field::Electric {
            patch.place(component, &self.loads);
            self.grow_conductors(component, &mut patch);
            patch.place(component, &self.inductors);
        }
        patch
    }

    /// An edge inside the mesh becomes a conductor if any face round it is one, and otherwise takes
    /// the first dispersive material among them.
    fn grow_conductors(&self, component: usize, edges: &mut Patch) {
        let [u, v] = across(component);
        let mut inner = edges.window.clone();
        for axis in [u, v] {
            inner[axis] =
                inner[axis].start.max(1)..inner[axis].end.min(self.grid.axes[axis].centres.len());
        }
        if inner.iter().any(Range::is_empty) {
            return;
        }
        let [normal_u, normal_v] = [(u, v), (v, u)].map(|(normal, side)| {
            let mut window = inner.clone();
            window[side].start -= 1;
            self.painted(Field::Magnetic, normal, &window)
        });
        if [&normal_u, &normal_v].iter().all(|faces| faces.ids.iter().all(|&id| id == VACUUM)) {
            return;
        }
        let is_dispersive =
            |id: &Id| matches!(self.materials[*id as usize], Material::Dispersive { .. });
        indices(&inner).for_each(|index| {
            let before =
                |side: usize| [0, 1, 2].map(|axis| index[axis] - usize::from(axis == side));
            let faces = [
                normal_u.get(index),
                normal_u.get(before(v)),
                normal_v.get(index),
                normal_v.get(before(u)),
            ];
            if faces.contains(&CONDUCTOR) || edges.get(index) == CONDUCTOR {
                edges.set(index, CONDUCTOR);
            } else if let Some(id) = faces.into_iter().find(is_dispersive) {
                edges.set(index, id);
            }
        });
    }

    /// Calls `put` with the y and z slots and the id of each live sample of a component in plane `x`.
    pub(crate) fn plane(
        &self,
        field: Field,
        component: usize,
        x: usize,
        mut put: impl FnMut([usize; 2], Id),
    ) {
        let axes = &self.grid.axes;
        let centred = [0, 1, 2].map(|axis| field.is_centred(component, axis));
        let live = [0, 1, 2].map(|axis| match field {
            Field::Electric => axes[axis].live_slots(centred[axis]),
            Field::Magnetic => 0..axes[axis].slots,
        });
        if !live[0].contains(&x) {
            return;
        }
        let layer = |i: usize| {
            let [_, y, z] = self.whole(field, component);
            self.patch(field, component, &[i..i + 1, y, z])
        };
        let i = axes[0].mesh_index(x, centred[0]);
        let mut patch = layer(i);
        // The two ends of a periodic axis are one, and a conductor in either counts.
        for axis in (0..3)
            .filter(|&axis| axes[axis].is_periodic() && !centred[axis] && (axis > 0 || i == 0))
        {
            let (last, mut first) = (axes[axis].cells, patch.window.clone());
            first[axis] = 0..1;
            let other_end = (axis == 0).then(|| layer(last));
            for index in indices(&first) {
                let twin = [0, 1, 2].map(|a| if a == axis { last } else { index[a] });
                if other_end.as_ref().unwrap_or(&patch).get(twin) == CONDUCTOR {
                    patch.set(index, CONDUCTOR);
                }
            }
        }
        for y in live[1].clone() {
            let j = axes[1].mesh_index(y, centred[1]);
            live[2]
                .clone()
                .for_each(|z| put([y, z], patch.get([i, j, axes[2].mesh_index(z, centred[2])])));
        }
        for &(edge, id) in self.feeds.iter().filter(|_| field == Field::Electric) {
            let [feed_x, y, z] = self.grid.slot(edge.index).map(|slot| slot as usize);
            if edge.component == component && feed_x == x {
                put([y, z], id);
            }
        }
    }
}
