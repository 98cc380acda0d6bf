//! What can be said about a model without solving it.

use ringfield_comm::Plan;

use serde::{Deserialize, Serialize};

use crate::fast::sizes::{self, FastSizes};
use crate::grid::{Edge, Field, Grid};
use crate::model::{FIRST_MATERIAL, Model, Place, SLACK, VACUUM};
use crate::operator::OperatorKind;
use crate::paint::{CONDUCTOR, Painter};
use crate::plane::PlaneLayout;
use crate::results::line_samples;
use crate::slab::planes_of;
use crate::{LIGHT_SPEED, Settings, across, workspace};

/// Something in a model that may not be what its author meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    /// The line of the part in doubt.
    pub line: usize,
    /// What is doubtful.
    pub text: String,
}

/// A look at a valid model. Its memory does not grow with the grid's volume.
pub struct Survey<'a> {
    model: &'a Model,
    grid: Grid,
}

impl<'a> Survey<'a> {
    /// `model` must have passed [`validate`](crate::validate).
    pub fn new(model: &'a Model) -> Survey<'a> {
        Survey { model, grid: Grid::new(model) }
    }

    /// The mesh's cells, without any matched layers.
    pub fn cells(&self) -> [usize; 3] {
        self.grid.axes.each_ref().map(|axis| axis.centres.len())
    }

    /// The edges of the grid, those in matched layers and conductors included.
    pub fn unknowns(&self) -> u64 {
        self.grid.edges()
    }

    /// The most slabs that the grid can be cut into: its cells along X, with the matched layers.
    pub fn max_slabs(&self) -> usize {
        self.grid.axes[0].cells
    }

    /// The bytes that slab `rank` of `slabs` needs for BiCGSTAB, with `threads`. The fast solver
    /// needs fewer for the grid, but may fall back on it.
    pub fn memory(&self, rank: usize, slabs: usize, threads: usize, operator: OperatorKind) -> f64 {
        let planes = planes_of(&self.grid.axes[0], rank, slabs).len();
        workspace::memory(&self.grid, PlaneLayout::new(&self.grid), planes, threads, operator)
    }

    /// The X-planes of slab `rank` of `slabs`, and the samples that each stores, padding included.
    pub fn slab(&self, rank: usize, slabs: usize) -> [usize; 2] {
        [planes_of(&self.grid.axes[0], rank, slabs).len(), PlaneLayout::new(&self.grid).samples()]
    }

    /// What slab `rank` of `slabs` sends in an iteration of BiCGSTAB.
    pub fn messages(&self, rank: usize, slabs: usize) -> Plan {
        workspace::messages(&self.grid, rank, slabs)
    }

    /// The fast solver's work at `hz`, or why it does not apply. This paints the grid, or for a large
    /// one a coarser copy.
    pub fn fast_sizes(&self, hz: f64, settings: &Settings) -> Result<FastSizes, String> {
        sizes::sizes(self.model, hz, settings.memory_a_part())
    }

    /// Whether the grid and `slabs` are few enough for [`rehearse`](Survey::rehearse).
    pub fn can_rehearse(&self, slabs: usize) -> bool {
        sizes::can_rehearse(&self.grid, slabs)
    }

    /// The messages and bytes that each of `slabs` sends in the fast solver's second iteration, from
    /// really taking it. Each later one sends two more numbers.
    pub fn rehearse(&self, hz: f64, slabs: usize) -> Option<Vec<[u64; 2]>> {
        sizes::rehearse(self.model, hz, slabs)
    }

    /// The least and greatest width of any cell.
    pub fn extreme_widths(&self) -> [f64; 2] {
        self.grid.extreme_widths()
    }

    /// The fewest cells in a wavelength: in vacuum, or in any shape that the wave can enter.
    pub fn cells_a_wavelength(&self, hz: f64) -> f64 {
        let omega = std::f64::consts::TAU * hz;
        let widest_in = |bounds: [[f64; 2]; 3]| {
            let widths = self.grid.axes.iter().zip(bounds).flat_map(|(axis, [low, high])| {
                (axis.nearest(low, true)..=axis.nearest(high, true)).map(|cell| axis.width(cell))
            });
            widths.fold(0.0, f64::max)
        };
        let in_shapes = self.model.shapes.iter().filter_map(|shape| {
            let material = self.model.materials.get(shape.material.checked_sub(FIRST_MATERIAL)?)?;
            let square = material.permittivity(omega) * material.permeability(omega);
            // In a good conductor the wave dies out at once, and the mesh need not follow it.
            (square.im.abs() < 10.0 * square.re)
                .then(|| square.sqrt().re * widest_in(shape.solid.bounds()))
        });
        LIGHT_SPEED / hz / in_shapes.fold(self.grid.extreme_widths()[1], f64::max)
    }

    /// What looks like a mistake, in the order of the lines.
    pub fn doubts(&self) -> Vec<Doubt> {
        let (model, painter) = (self.model, Painter::new(self.model, &self.grid));
        let mut doubts = Vec::new();
        let mut doubt = |is: bool, line, text: &str| {
            doubts.extend(is.then(|| Doubt { line, text: text.into() }))
        };
        for (number, shape) in model.shapes.iter().enumerate() {
            let is_seen = samples()
                .any(|(field, c)| painter.covers(number, field, c, &painter.whole(field, c)));
            let text = "this shape covers no sample of the grid, so it has no effect. Put mesh lines on it";
            doubt(!is_seen, shape.line, text);
        }
        for (load, &(edge, id)) in model.loads.iter().zip(&painter.loads) {
            let is_fed = painter.feeds.iter().any(|&(fed, _)| fed == edge);
            let (found, line) = (painter.id_of(Field::Electric, edge), load.place.line);
            doubt(found == CONDUCTOR, line, "a conductor shorts this load, so it has no effect");
            let text = "a feed, a later load or a dispersive shape takes this load's edge, so it has no effect";
            doubt(found != CONDUCTOR && (found != id || is_fed), line, text);
        }
        let feeds = model.feeds().iter().map(|feed| &feed.place);
        for place in feeds.clone() {
            let Edge { component, index } = self.grid.locate(place);
            let is_in_face = self
                .grid
                .open_faces()
                .any(|(normal, node)| normal != component && index[normal] == node);
            doubt(is_in_face, place.line, "this feed lies in the mesh's boundary");
            let is_metal = |(normal, side): (usize, usize), back: usize| {
                let index = [0, 1, 2]
                    .map(|axis| index[axis].wrapping_sub(back * usize::from(axis == side)));
                index[side] < self.grid.axes[side].centres.len()
                    && painter.id_of(Field::Magnetic, Edge { component: normal, index })
                        == CONDUCTOR
            };
            let [u, v] = across(component);
            let is_buried =
                [(u, v), (v, u)].into_iter().all(|face| is_metal(face, 0) && is_metal(face, 1));
            doubt(
                is_buried,
                place.line,
                "this feed is buried in a conductor, so it radiates nothing",
            );
        }
        for point in &model.points {
            let is_shorted = painter.is_shorted(self.grid.locate(point));
            doubt(is_shorted, point.line, "this point is in a conductor, so its voltage is 0");
        }
        for place in feeds.chain(model.loads.iter().map(|load| &load.place)).chain(&model.points) {
            doubt(
                !self.contains(place),
                place.line,
                "this is outside the mesh, so the nearest edge is used",
            );
        }
        if let Some(first) = model.points.first() {
            let text = "S-parameters are left out: they need a voltage here, and evenly spaced edges on both sides";
            doubt(line_samples(model, &painter).is_none(), first.line, text);
        }
        doubts.sort_by_key(|doubt| doubt.line);
        doubts
    }

    fn contains(&self, place: &Place) -> bool {
        let within = |(axis, at): (&crate::grid::Axis, f64)| {
            (at - axis.middle()).abs() <= (0.5 + SLACK) * axis.length()
        };
        self.grid.axes.iter().zip(place.position).all(within)
    }
}

fn samples() -> impl Iterator<Item = (Field, usize)> {
    [Field::Electric, Field::Magnetic].into_iter().flat_map(|field| (0..3).map(move |c| (field, c)))
}

/// Whether any shape reaches an open face of the mesh, where it can guide power out.
pub(crate) fn touches_boundary(model: &Model, painter: &Painter) -> bool {
    painter.grid.open_faces().flat_map(|(axis, node)| across(axis).map(|c| (axis, node, c))).any(
        |(axis, node, component)| {
            let mut window = painter.whole(Field::Electric, component);
            window[axis] = node..node + 1;
            let mut solid =
                (0..model.shapes.len()).filter(|&shape| model.shapes[shape].material != VACUUM);
            solid.any(|shape| painter.covers(shape, Field::Electric, component, &window))
        },
    )
}
