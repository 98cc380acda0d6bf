//! Projecting each node's system on the newest vector of the basis.

use ringfield_compute::{Doubles, InstructionSet, Lanes, Routine, Simd, Team, even_part};

use super::basis::{Basis, make_partner};
use super::node::{Drive, Edge, Node};
use super::reduced::{Growth, Reduced};
use super::sketch::{self, Buckets, Sketch};
use crate::Complex;
use crate::operator::Operator;
use crate::plane::PlaneLayout;
use crate::scene::Scene;
use crate::slab::Planes;

pub(super) struct Projector<'a> {
    team: &'a Team,
    frame: &'a Operator<'a>,
    simd: Simd,
    nodes: Vec<Node<'a>>,
    sketch: Sketch,
    /// The edges that make the matrix unsymmetric, by plane.
    odd_edges: Vec<Edge>,
    /// For each vector, its values on those, and each node's unsymmetric part of its product there.
    on_odd_edges: Vec<(Vec<Complex>, Vec<Vec<Complex>>)>,
    threads: Vec<Room>,
}

/// One thread's planes: each node's fluxes, and each node's product twice.
struct Room {
    fluxes: Vec<Planes>,
    pairs: Planes,
}

/// One thread's terms, for each node.
struct Terms {
    products: Vec<Complex>,
    buckets: Vec<Buckets>,
    unsymmetric: Vec<Vec<Complex>>,
}

/// Runs plain loops with the widest instructions, for the compiler to vectorise.
struct Widely<F>(F);

impl<F: FnMut()> Routine for Widely<F> {
    type Output = ();

    fn run<S: InstructionSet>(mut self, set: S) {
        Doubles(set).vectorize(
            #[inline(always)]
            move || {
                self.0();
            },
        )
    }
}

impl<'a> Projector<'a> {
    /// Also gives the reduced system of no vectors. Collective.
    pub(super) fn new(
        team: &'a Team,
        scene: &Scene,
        frame: &'a Operator<'a>,
        operators: &'a [Operator<'a>],
        simd: Simd,
    ) -> (Projector<'a>, Reduced) {
        let (slab, drives, sketch) =
            (&scene.slab, Drive::all_of(scene), Sketch::new(scene.slab.layout));
        let nodes: Vec<_> = operators
            .iter()
            .map(|operator| Node::new(scene, operator, &drives, simd, team))
            .collect();
        let of_drive = |(number, drive): (usize, &Drive)| {
            nodes
                .iter()
                .flat_map(|node: &Node| node.readings(drive, &node.sides[number], &sketch))
                .collect::<Vec<_>>()
        };
        let mut readings: Vec<_> = drives.iter().enumerate().flat_map(of_drive).collect();
        slab.sum(&mut readings);
        let mut odd_edges = Vec::new();
        slab.planes.clone().for_each(|plane| {
            frame.for_each_odd_edge(plane, |edge| odd_edges.push((edge.component, edge.slot)))
        });
        let room = |_| Room {
            fluxes: nodes.iter().map(|_| Planes::zeros(2, slab.layout.len())).collect(),
            pairs: Planes::zeros(2 * nodes.len(), slab.layout.len()),
        };
        let threads = (0..team.threads().min(slab.planes.len())).map(room).collect();
        let reduced = Reduced::new(nodes.len(), drives, readings);
        (
            Projector {
                team,
                frame,
                simd,
                nodes,
                sketch,
                odd_edges,
                on_odd_edges: Vec::new(),
                threads,
            },
            reduced,
        )
    }

    /// Collective.
    pub(super) fn project(&mut self, basis: &Basis) -> Growth {
        let (frame, count) = (self.frame, basis.count);
        let terms = self.multiply(basis);
        let field = basis.vector(count - 1);
        let value = |&(component, slot): &Edge| frame.value(field, component, slot);
        let parts = (0..self.nodes.len())
            .map(|node| terms.iter().flat_map(|terms| terms.unsymmetric[node].clone()).collect());
        self.on_odd_edges.push((self.odd_edges.iter().map(value).collect(), parts.collect()));

        let dot =
            |a: &[Complex], b: &[Complex]| a.iter().zip(b).map(|(a, b)| a * b).sum::<Complex>();
        let (mut growth, (new_values, new_parts)) =
            (Growth::default(), &self.on_odd_edges[count - 1]);
        for (number, node) in self.nodes.iter().enumerate() {
            for (old, (values, parts)) in self.on_odd_edges.iter().enumerate() {
                let product: Complex =
                    terms.iter().map(|terms| terms.products[number * count + old]).sum();
                growth.columns.push(product);
                growth.rows.push(
                    product - dot(values, &new_parts[number]) + dot(new_values, &parts[number]),
                );
            }
            growth.sides.extend(
                node.sides.iter().map(|side| {
                    side.iter().map(|(edge, entry)| entry * value(edge)).sum::<Complex>()
                }),
            );
            let start = growth.readings.len();
            growth.readings.resize(start + sketch::BUCKETS, Complex::ZERO);
            for terms in &terms {
                growth.readings[start..]
                    .iter_mut()
                    .zip(sketch::in_order(&terms.buckets[number]))
                    .for_each(|(sum, term)| *sum -= term);
            }
            growth
                .readings
                .extend(node.currents(|component, slot| frame.value(field, component, slot)));
        }
        let Growth { columns, rows, sides, readings } = &mut growth;
        [columns, rows, sides, readings].into_iter().for_each(|sums| frame.slab.sum(sums));
        growth
    }

    /// Applies all nodes to one plane after another, so that the basis is read only once.
    fn multiply(&mut self, basis: &Basis) -> Vec<Terms> {
        let Projector { team, frame, simd, nodes, sketch, odd_edges, threads, .. } = self;
        let (planes, layout, field): (_, PlaneLayout, _) =
            (&frame.slab.planes, frame.slab.layout, basis.vector(basis.count - 1));
        let zeros = |_| Terms {
            products: vec![Complex::ZERO; nodes.len() * basis.count],
            buckets: vec![Buckets::default(); nodes.len()],
            unsymmetric: vec![Vec::new(); nodes.len()],
        };
        let (count, mut all): (_, Vec<Terms>) =
            (threads.len(), (0..threads.len()).map(zeros).collect());
        team.for_each(threads.iter_mut().zip(&mut all).enumerate(), |(thread, (room, terms))| {
            let share = even_part(planes, thread, count);
            for x in share.clone() {
                let [first, end] =
                    [x, x + 1].map(|x| odd_edges.partition_point(|edge| edge.1[0] < x as isize));
                let mut pairs = room.pairs.planes_mut();
                for (number, (node, fluxes)) in nodes.iter().zip(&mut room.fluxes).enumerate() {
                    let [product, partner] = [(); 2].map(|()| pairs.next().unwrap_or_default());
                    node.rows.apply(field, x - planes.start, x == share.start, fluxes, product);
                    simd.dispatch(Widely(
                        #[inline(always)]
                        || node.weights.apply(x, product),
                    ));
                    terms.unsymmetric[number].extend(
                        odd_edges[first..end].iter().map(|&edge| node.settle(edge, field, product)),
                    );
                    simd.dispatch(Widely(
                        #[inline(always)]
                        || {
                            sketch.add_plane(x, product, &mut terms.buckets[number]);
                            make_partner(layout, product, partner);
                        },
                    ));
                }
                basis.add_products(x - planes.start, room.pairs.numbers(), &mut terms.products);
            }
        });
        all
    }
}
