//! Growing the tree of one branch.

use ringfield_compute::axes;

use super::cell::{Cell, LEAF, Link, WANTED, offset};
use super::kernel::MAX_LEAF;
use super::point::{Cut, Point, half_diagonal};
use super::trunk::Trunk;
use super::tuning::Method;

/// A branch's cells, numbered from its root, with its bodies numbered from its first.
#[derive(Default)]
pub(super) struct Branch {
    /// Until it is estimated, a leaf's sensitivity holds its mass without that of its heaviest body.
    pub(super) cells: Vec<Cell>,
    pub(super) links: Vec<Link>,
}

/// A body's place in the order of arrival has this added if its field is not wanted.
pub(super) const UNWANTED: u32 = 1 << 31;

/// In its own radii, how far a leaf must be from a whole branch that is smaller than it.
const REACH: f64 = 2.0;
/// From one that is this many times smaller, it must be so far that its own series is good enough.
const MUCH_SMALLER: f64 = 5.0;

struct Gardener<'a> {
    method: &'a Method,
    trunk: &'a Trunk,
    /// Each is a position, a mass that is negative if the field is not wanted, and perhaps ε².
    records: &'a [f64],
    branch: Branch,
    store: &'a mut [f64],
    arrivals: &'a mut [u32],
    /// Those of one leaf.
    bodies: [[f64; 5]; MAX_LEAF],
}

impl Branch {
    /// Packs the bodies of `records` into `store` leaf by leaf, and notes where each had arrived.
    pub(super) fn grow(
        method: &Method,
        trunk: &Trunk,
        records: &[f64],
        (store, arrivals): (&mut [f64], &mut [u32]),
    ) -> Branch {
        let point = |(number, record): (usize, &[f64])| {
            Point::new([record[0], record[1], record[2]], method.softening_of(record), number)
        };
        let mut points =
            Vec::from_iter(records.chunks_exact(method.record_width).enumerate().map(point));
        let room = 4 * points.len() / method.leaf + 1;
        let mut branch =
            Branch { cells: Vec::with_capacity(room), links: Vec::with_capacity(room) };
        branch.resize(1);
        let mut gardener = Gardener {
            method,
            trunk,
            records,
            branch,
            store,
            arrivals,
            bodies: [[0.0; 5]; MAX_LEAF],
        };
        gardener.grow(0, &mut points, 0);
        gardener.branch
    }

    fn resize(&mut self, cells: usize) {
        self.cells.resize(cells, Cell::default());
        self.links.resize(cells, Link::default());
    }
}

impl Gardener<'_> {
    fn grow(&mut self, cell: usize, points: &mut [Point], start: usize) {
        let (method, count) = (self.method, points.len());
        let bounds @ [low, high] = method.kernel.bounds(points);
        let (radius, centre) =
            (half_diagonal(&bounds), axes!(|axis| 0.5 * (low[axis] + high[axis])));
        // A leaf can be opened no further, so one beside a much denser place must be small.
        let is_beside =
            |size: f64, reach: f64| self.trunk.has_finer(0, centre, size, reach * radius);
        if count <= method.leaf
            && !is_beside(radius, REACH)
            && !is_beside(radius / MUCH_SMALLER, method.clearance)
        {
            return self.leaf(cell, points, start);
        }
        let middle =
            Cut::of(&bounds, method.error).map_or(count / 2, |cut| method.kernel.cut(cut, points));
        let first = self.branch.cells.len();
        self.branch.resize(first + 2);
        self.grow(first, &mut points[..middle], start);
        self.grow(first + 1, &mut points[middle..], start + middle);

        let Branch { cells, links } = &mut self.branch;
        let leaves = cells[first..].iter().zip(&links[first..]).filter(|(_, link)| link.is(LEAF));
        cells[cell] = Cell::joining([&cells[first], &cells[first + 1]], leaves.map(|leaf| leaf.0));
        let flags = (links[first].flags | links[first + 1].flags) & WANTED;
        links[cell] = Link { first: first as u32, bodies: count as u32, flags, row: 0 };
    }

    fn leaf(&mut self, cell: usize, points: &[Point], start: usize) {
        let (method, origin) = (self.method, points[0].position());
        let (mut mass, mut heaviest, mut moment, mut softening) =
            (0.0, 0.0, [0.0; 3], [f64::INFINITY, 0.0]);
        let mut flags = LEAF;
        for ((point, arrival), body) in
            points.iter().zip(&mut self.arrivals[start..]).zip(&mut self.bodies)
        {
            let record =
                &self.records[point.number() * method.record_width..][..method.record_width];
            let (own, squared, is_wanted) =
                (record[3].abs(), method.softening_of(record), record[3].is_sign_positive());
            let ([x, y, z], apart) = (point.position(), offset(origin, point.position()));
            *body = [x, y, z, own, squared];
            *arrival = point.number() as u32 | if is_wanted { 0 } else { UNWANTED };
            flags |= if is_wanted { WANTED } else { 0 };
            (mass, heaviest) = (mass + own, if own > heaviest { own } else { heaviest });
            moment = axes!(|axis| moment[axis] + own * apart[axis]);
            softening = [
                if squared < softening[0] { squared } else { softening[0] },
                if squared > softening[1] { squared } else { softening[1] },
            ];
        }
        let centre =
            if mass > 0.0 { axes!(|axis| origin[axis] + moment[axis] / mass) } else { origin };
        let radius = points
            .iter()
            .map(|point| offset(centre, point.position()).square())
            .fold(0.0, |most, own| if own > most { own } else { most })
            .sqrt();
        method
            .kernel
            .pack(&self.bodies[..points.len()], &mut self.store[start * method.kernel.words()..]);
        self.branch.cells[cell] =
            Cell { centre, radius, mass, sensitivity: mass - heaviest, softening };
        self.branch.links[cell] =
            Link { first: start as u32, bodies: points.len() as u32, flags, row: 0 };
    }
}
