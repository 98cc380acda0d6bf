//! Fields at the mesh's nodes, as averages of the samples round them.

use super::Solution;
use crate::Complex;
use crate::grid::{Field, Slot};
use crate::model::Boundary;

impl Solution<'_> {
    /// Whether this rank is the one to give a component at the nodes with mesh index `i` along x.
    fn gives(&self, field: Field, component: usize, i: usize) -> bool {
        let line = &self.scene.grid.axes[0];
        // Ex at the mesh's last node comes from the two cells before it.
        let looks_back = (field, component, i) == (Field::Electric, 0, line.centres.len())
            && !line.is_periodic();
        self.scene.slab.owns(self.scene.grid.slot([i, 0, 0])[0] - isize::from(looks_back))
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

    /// E or η₀ H at a node on the rank that gives it, and 0 on the others. The incident wave is
    /// averaged like the rest, so that they cancel in metal.
    pub(super) fn at_node(
        &self,
        field: Field,
        component: usize,
        node: [usize; 3],
        with_incident: bool,
    ) -> Complex {
        if !self.gives(field, component, node[0]) {
            return Complex::ZERO;
        }
        if with_incident && self.scene.model.plane_wave().is_some() && self.is_in_mur_face(node) {
            let incident = self.excitation.incident_at_node(
                &self.operator,
                field,
                component,
                self.scene.grid.slot(node),
            );
            return self.at_node(field, component, node, false)
                + incident * self.period_factor(node);
        }
        let [x, y, z] = [0, 1, 2].map(|axis| {
            self.neighbours(field, field.is_centred(component, axis), axis, node[axis])
        });
        let mut sum = Complex::ZERO;
        for (i, a) in x.into_iter().flatten() {
            for (j, b) in y.into_iter().flatten() {
                for (k, c) in z.into_iter().flatten() {
                    let mut value = self.sample(field, component, [i, j, k]);
                    if with_incident {
                        value +=
                            self.excitation.incident(&self.operator, field, component, [i, j, k]);
                    }
                    sum += a * b * c * value;
                }
            }
        }
        sum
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
