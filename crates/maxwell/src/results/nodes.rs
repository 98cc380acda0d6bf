//! Fields at the mesh's nodes, as averages of the samples round them.

use super::Solution;
use crate::Complex;
use crate::grid::{Field, Slot};
use crate::model::Boundary;

/// A slot along one axis that has a part in a node's value.
struct Term {
    slot: isize,
    weight: Complex,
    /// The weight over the root that scales the slot's unknowns.
    unscaling: Complex,
}

pub(super) struct Nodes<'a> {
    solution: &'a Solution<'a>,
    field: Field,
    /// For each axis, for samples at its nodes and at its cells, and for each node.
    terms: [[Vec<Vec<Term>>; 2]; 3],
}

impl Nodes<'_> {
    /// A component at the nodes from `first` on along Y or Z: on the rank that gives it, and 0 on
    /// the others. The incident wave is averaged like the rest, so that they cancel in metal.
    pub(super) fn line(
        &self,
        component: usize,
        first: [usize; 3],
        axis: usize,
        count: usize,
        with_incident: bool,
    ) -> Vec<Complex> {
        let Nodes { solution, field, .. } = *self;
        let Solution { operator, excitation, scene, .. } = solution;
        if !solution.gives(field, component, first[0]) {
            return vec![Complex::ZERO; count];
        }
        let terms = |axis: usize| &self.terms[axis][usize::from(field.is_centred(component, axis))];
        let along = &terms(axis)[first[axis]..][..count];
        let ends = along.iter().flatten().map(|term| term.slot);
        let slots = ends.clone().min().unwrap_or(0)..ends.max().unwrap_or(0) + 1;
        let with_incident = with_incident && scene.model.plane_wave().is_some();
        let is_magnetic = field == Field::Magnetic && operator.is_magnetic;

        // For each slot along the line: the scaled field, the incident one, and its magnetisation.
        let mut sums = vec![[Complex::ZERO; 3]; slots.len()];
        for (a, b) in terms(0)[first[0]]
            .iter()
            .flat_map(|a| terms(3 - axis)[first[3 - axis]].iter().map(move |b| (a, b)))
        {
            let places = slots
                .clone()
                .map(|c| if axis == 1 { [a.slot, c, b.slot] } else { [a.slot, b.slot, c] });
            self.add_samples(component, a.unscaling * b.unscaling, places.clone().zip(&mut sums));
            for (slot, sums) in places.zip(&mut sums).filter(|_| with_incident || is_magnetic) {
                let incident =
                    a.weight * b.weight * excitation.incident(operator, field, component, slot);
                sums[1] += incident;
                sums[2] += if is_magnetic {
                    (1.0 - operator.reluctance(component, slot)) * incident
                } else {
                    Complex::ZERO
                };
            }
        }
        let at_node = |(step, terms): (usize, &Vec<Term>)| {
            let mut node = first;
            node[axis] += step;
            let is_averaged = with_incident && !solution.is_in_mur_face(node);
            let part = |term: &Term| {
                let [scaled, incident, magnetisation] = sums[(term.slot - slots.start) as usize];
                term.unscaling * scaled
                    + term.weight * (f64::from(is_averaged) * incident - magnetisation)
            };
            let exact = || {
                excitation.incident_at_node(operator, field, component, scene.grid.slot(node))
                    * solution.period_factor(node)
            };
            terms.iter().map(part).sum::<Complex>()
                + if with_incident && !is_averaged { exact() } else { Complex::ZERO }
        };
        along.iter().enumerate().map(at_node).collect()
    }

    /// With the component fixed in each loop, the curl's indexing is worked out when compiling.
    #[inline(always)]
    fn add_samples<'s>(
        &self,
        component: usize,
        weight: Complex,
        sums: impl Iterator<Item = (Slot, &'s mut [Complex; 3])>,
    ) {
        let (solution, for_flux) = (self.solution, weight * Complex::I / self.solution.operator.k);
        match (self.field, component) {
            (Field::Electric, _) => {
                sums.for_each(|(slot, sums)| sums[0] += weight * solution.unknown(component, slot))
            }
            (_, 0) => sums.for_each(|(slot, sums)| sums[0] += for_flux * solution.flux(0, slot)),
            (_, 1) => sums.for_each(|(slot, sums)| sums[0] += for_flux * solution.flux(1, slot)),
            _ => sums.for_each(|(slot, sums)| sums[0] += for_flux * solution.flux(2, slot)),
        }
    }
}

impl Solution<'_> {
    /// Whether this rank is the one to give a component at the nodes with mesh index `i` along x.
    fn gives(&self, field: Field, component: usize, i: usize) -> bool {
        let line = &self.scene.grid.axes[0];
        // Ex at the mesh's last node comes from the two cells before it.
        let looks_back = (field, component, i) == (Field::Electric, 0, line.centres.len())
            && !line.is_periodic();
        self.scene
            .slab
            .owns(line.wrap((i + line.layers) as isize) as isize - isize::from(looks_back))
    }

    /// The scattered E or η₀ H at its own sample, in V/m.
    #[inline]
    pub(super) fn sample(&self, field: Field, component: usize, slot: Slot) -> Complex {
        let operator = &self.operator;
        let volume = operator.root_volume(field, component, slot);
        match field {
            Field::Electric => self.unknown(component, slot) / volume,
            Field::Magnetic => {
                let contrast = 1.0 - operator.reluctance(component, slot);
                Complex::I * self.flux(component, slot) / (operator.k * volume)
                    - contrast * self.excitation.incident(operator, field, component, slot)
            }
        }
    }

    /// The means to read E or η₀ H at nodes.
    pub(super) fn nodes(&self, field: Field) -> Nodes<'_> {
        let of_axis = |axis: usize, centred: bool| {
            let (line, roots) = (
                &self.scene.grid.axes[axis],
                &self.operator.axes[axis].roots[usize::from(centred)],
            );
            let term = |(slot, weight): (isize, Complex)| Term {
                slot,
                weight,
                unscaling: weight / roots[line.wrap(slot)],
            };
            (0..line.nodes.len())
                .map(|node| {
                    self.neighbours(field, centred, axis, node)
                        .into_iter()
                        .flatten()
                        .map(term)
                        .collect()
                })
                .collect()
        };
        Nodes {
            solution: self,
            field,
            terms: [0, 1, 2].map(|axis| [false, true].map(|centred| of_axis(axis, centred))),
        }
    }

    /// There the weights hold for an outgoing wave only.
    fn is_in_mur_face(&self, node: [usize; 3]) -> bool {
        self.scene
            .grid
            .axes
            .iter()
            .zip(node)
            .any(|(line, at)| line.boundary == Boundary::Mur && [0, line.cells].contains(&at))
    }

    /// What a node at the far end of periodic axes gains over its twin at the near end.
    pub(super) fn period_factor(&self, node: [usize; 3]) -> Complex {
        let is_far = |axis: &usize| node[*axis] == self.scene.grid.axes[*axis].slots;
        (0..3).filter(is_far).map(|axis| self.operator.phase(axis)).product()
    }

    /// The slots along one axis that make up the value at a node, with their weights.
    fn neighbours(
        &self,
        field: Field,
        centred: bool,
        axis: usize,
        node: usize,
    ) -> [Option<(isize, Complex)>; 2] {
        let (line, phase) = (&self.scene.grid.axes[axis], self.operator.phase(axis));
        let slot = ((node + line.layers) % line.slots) as isize;
        let factor = if node + line.layers == line.slots { phase } else { Complex::ONE };
        if !centred {
            return [Some((slot, factor)), None];
        }
        let has_both_sides = line.is_periodic() || line.layers > 0 && field == Field::Magnetic;
        if has_both_sides || node > 0 && node < line.centres.len() {
            let before = if slot == 0 { factor / phase } else { factor };
            return [Some((slot - 1, 0.5 * before)), Some((slot, 0.5 * factor))];
        }
        let (inside, further) = if node == 0 { (slot, slot + 1) } else { (slot - 1, slot - 2) };
        match field {
            // Mur's condition gives H half a cell outside, and the node is midway.
            Field::Magnetic => [
                Some((inside, Complex::new(1.0, 0.5 * self.operator.k * line.step(node)).inv())),
                None,
            ],
            // E normal to a face jumps where a PML starts, so it is extrapolated from inside.
            Field::Electric if line.centres.len() == 1 => [Some((inside, Complex::ONE)), None],
            Field::Electric => [Some((inside, 1.5.into())), Some((further, (-0.5).into()))],
        }
    }
}
