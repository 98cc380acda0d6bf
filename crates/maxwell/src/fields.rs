//! The field on a slab and its true residual, which both solvers share.

use ringfield_compute::Team;

use crate::Complex;
use crate::excitation::Excitation;
use crate::operator::{Operator, Product};
use crate::slab::{Extended, Halo, Planes, Slab};

pub(crate) struct Fields {
    /// The solution, with the given values on fixed edges.
    pub(crate) x: Planes,
    /// The residual, which is 0 on fixed edges.
    pub(crate) r: Planes,
    pub(crate) halo: Halo,
}

/// One frequency's linear system.
pub(crate) struct System<'a> {
    pub(crate) team: &'a Team,
    pub(crate) operator: &'a Operator<'a>,
    pub(crate) excitation: &'a Excitation,
    pub(crate) product: Product<'a>,
}

impl Fields {
    pub(crate) fn new(slab: &Slab) -> Fields {
        let [x, r] = [(); 2].map(|()| Planes::zeros(slab.planes.len(), slab.layout.len()));
        Fields { x, r, halo: Halo::new(slab.layout) }
    }

    /// Fetches the planes beside the slab, whole. Collective.
    pub(crate) fn complete(&mut self, slab: &Slab) {
        let exchange = self.halo.start(slab, &self.x, true);
        self.halo.finish(exchange);
    }

    /// The size of the feeds' currents in the units of b, and their real power over their apparent
    /// power. `None` without feeds. Otherwise it also completes the field. Collective.
    pub(crate) fn feed_state(
        &mut self,
        operator: &Operator,
        excitation: &Excitation,
    ) -> Option<[f64; 2]> {
        excitation.feeds.first()?;
        self.complete(operator.slab);
        let value = |component, slot| operator.value(self.extended(), component, slot);
        let mut sums = [Complex::ZERO; 2];
        for &(component, slot, _) in
            excitation.feeds.iter().filter(|feed| operator.slab.owns(feed.1[0]))
        {
            let curl = operator
                .circulation(component, slot, |normal, face| operator.flux(normal, face, value));
            let power = value(component, slot).conj() * curl;
            sums[0] += Complex::new(power.im, power.norm());
            sums[1] += curl.norm_sqr();
        }
        operator.slab.sum(&mut sums);
        Some([sums[1].re.sqrt(), (sums[0].re / sums[0].im).abs().min(1.0)])
    }

    pub(crate) fn extended(&self) -> Extended<'_> {
        Extended::new(&self.x, &self.halo)
    }
}

impl System<'_> {
    /// Sets x to its given values, and to a first guess elsewhere.
    pub(crate) fn start(&self, fields: &mut Fields) {
        let System { team, operator, excitation, .. } = *self;
        let planes = operator.slab.planes.clone().zip(fields.x.planes_mut());
        team.for_each_run(planes, |(plane, x)| excitation.fix(operator, plane, x));
    }

    /// r = b − A x. Each plane of it goes to `finish`, whose results fill `terms`. Collective.
    pub(crate) fn residual<T: Send>(
        &mut self,
        Fields { x, r, halo }: &mut Fields,
        terms: &mut [T],
        finish: impl Fn(usize, &mut [f64]) -> T + Sync,
    ) {
        let System { team, operator, excitation, .. } = *self;
        self.product.apply(team, x, halo, r, terms, |index, r| {
            r.iter_mut().for_each(|value| *value = -*value);
            excitation.add_sources(operator, operator.slab.planes.start + index, r);
            finish(index, r)
        });
    }
}
