//! The solver for bodies with softenings of their own, or with many test bodies among them.
//!
//! Every rank gets all massive bodies. Its own are in the lanes, and meet them one by one. So the
//! bits do not depend on the ranks, and test bodies cost only their pairs with massive ones.

use bytemuck::{Pod, Zeroable};
use ringfield_comm::{Comm, Partition};
use ringfield_compute::{
    CacheLine, Doubles, InstructionSet, Lanes, Routine, Simd, Team, Wide, axes,
};

use super::{Field, Gravity, Settings, Want};
use crate::Bodies;

/// The bodies in a thread's task.
const STRIPE: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Source {
    index: f64,
    position: [f64; 3],
    gm: f64,
    softening_squared: f64,
}

pub(super) struct Sources<'a> {
    pub(super) comm: Comm,
    pub(super) partition: Partition,
    pub(super) team: &'a Team,
    pub(super) settings: Settings,
}

impl Source {
    /// The body in `row`, whose `index` this is.
    #[inline(always)]
    pub(super) fn new(settings: &Settings, bodies: &Bodies, row: usize, index: usize) -> Source {
        let softening = bodies.softening(row, settings.softening);
        Source {
            index: index as f64,
            position: bodies.positions[row],
            gm: settings.gravitational_constant * bodies.masses[row],
            softening_squared: softening * softening,
        }
    }
}

impl Gravity for Sources<'_> {
    fn evaluate(&mut self, bodies: &Bodies, want: Want, field: &mut Field) {
        let source = |row| {
            Source::new(&self.settings, bodies, row, self.partition.index(self.comm.rank(), row))
        };
        let own = (0..bodies.len()).filter(|&row| bodies.masses[row] > 0.0).map(source);
        let mut sources = self.comm.all_gather(own.collect());
        sources.sort_by(|a, b| a.index.total_cmp(&b.index));
        field.accelerations.resize(bodies.len(), [0.0; 3]);
        field.potentials.resize(bodies.len(), 0.0);
        let stripes =
            field.accelerations.chunks_mut(STRIPE).zip(field.potentials.chunks_mut(STRIPE));
        self.team.for_each(stripes.enumerate(), |(stripe, (accelerations, potentials))| {
            let targets = Vec::from_iter((stripe * STRIPE..).take(potentials.len()).map(source));
            meet(self.settings.simd, &targets, &sources, accelerations, potentials);
        });
        if want == Want::Acceleration {
            field.potentials.clear();
        }
    }
}

/// Finds the field of `sources` at each of the `targets`.
pub(super) fn meet(
    simd: Simd,
    targets: &[Source],
    sources: &[Source],
    accelerations: &mut [[f64; 3]],
    potentials: &mut [f64],
) {
    simd.dispatch(Stripe { targets, sources, accelerations, potentials })
        .expect("the processor has the instructions");
}

struct Stripe<'a> {
    targets: &'a [Source],
    sources: &'a [Source],

    accelerations: &'a mut [[f64; 3]],
    potentials: &'a mut [f64],
}

impl Routine for Stripe<'_> {
    type Output = ();

    fn run<S: InstructionSet>(self, set: S) {
        let (d, last) = (Doubles(set), self.targets.len().saturating_sub(1));
        d.vectorize(
            #[inline(always)]
            || {
                for (group, (accelerations, potentials)) in
                    self.accelerations.chunks_mut(8).zip(self.potentials.chunks_mut(8)).enumerate()
                {
                    let mut rows = [CacheLine::default(); 8];
                    for (lane, row) in rows.iter_mut().enumerate() {
                        let own = self.targets[last.min(8 * group + lane)];
                        row.0[..6].copy_from_slice(bytemuck::cast_ref::<_, [f64; 6]>(&own));
                    }
                    let (own, mut sums, mut depth) =
                        (d.transpose(rows), [d.wide(0.0); 3], d.wide(0.0));
                    for source in self.sources {
                        let apart = axes!(|axis| d.wide(source.position[axis]) - own[1 + axis]);
                        let square = Wide::dot_add(
                            apart,
                            apart,
                            own[5].max(d.wide(source.softening_squared)),
                        );
                        let other = own[0] - source.index;
                        let y = square.inverse_sqrt().zero_where_below(other * other, d.wide(0.5));
                        let term = y * source.gm;
                        sums = axes!(|axis| (term * (y * y)).mul_add(apart[axis], sums[axis]));
                        depth = depth - term;
                    }
                    for (lane, (acceleration, potential)) in
                        accelerations.iter_mut().zip(potentials).enumerate()
                    {
                        (*acceleration, *potential) =
                            (axes!(|axis| sums[axis].line.0[lane]), depth.line.0[lane]);
                    }
                }
            },
        );
    }
}
