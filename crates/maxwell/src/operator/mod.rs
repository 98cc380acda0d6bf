//! The operator A = curl μ⁻¹ curl − k² ε at one frequency, one sample at a time.
//!
//! Each unknown is E times the square root of its edge's volume. That makes A complex symmetric,
//! except for a Floquet phase and for edges of a Mur face that are not in its commonest material.

mod axis;
mod curl;
mod matrix;
mod product;
mod rows;
mod stencil;

pub use self::product::OperatorKind;
pub(crate) use self::product::{PlaneRows, Product};

pub(crate) use self::axis::Differences;
pub(crate) use self::rows::{ENTRIES, columns};

use self::axis::mur_width;
use self::curl::Site;
use crate::background::Background;
use crate::grid::{Field, Grid, Slot, shifted};
use crate::medium::Medium;
use crate::model::Boundary;
use crate::paint::Id;

use crate::scene::Scene;
use crate::slab::{Extended, Planes, Slab};
use crate::{Complex, LIGHT_SPEED, across};

pub(crate) struct Operator<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) slab: &'a Slab,
    pub(crate) medium: &'a Medium,
    pub(crate) k: f64,
    /// ε and 1/μ of each id.
    pub(crate) permittivities: Vec<Complex>,
    pub(crate) reluctances: Vec<Complex>,
    pub(crate) is_magnetic: bool,
    pub(crate) end_indices: [[f64; 2]; 3],
    pub(crate) axes: [Differences; 3],
}

/// A sample of the slab, and where it lies in its plane.
pub(crate) struct Sample {
    pub(crate) component: usize,
    pub(crate) slot: Slot,
    pub(crate) id: Id,
    pub(crate) offset: usize,
}

/// A site whose differences a closure gives.
struct Scalar<F>(F);

impl<F: Fn(usize, usize) -> Complex> Site for Scalar<F> {
    type Value = Complex;

    #[inline(always)]
    fn difference(&self, axis: usize, component: usize) -> Complex {
        self.0(axis, component)
    }

    #[inline(always)]
    fn subtract(&self, a: Complex, b: Complex) -> Complex {
        a - b
    }
}

impl<'a> Operator<'a> {
    pub(crate) fn new(scene: &'a Scene, k: f64) -> Operator<'a> {
        Operator::in_frame(scene, k, None)
    }

    /// The operator on unknowns that are scaled as those of `frame` are, at another frequency. Its
    /// rows are symmetric once they are multiplied by their volumes over the frame's.
    pub(crate) fn in_frame(scene: &'a Scene, k: f64, frame: Option<&Operator>) -> Operator<'a> {
        let Scene { model, grid, slab, medium, background: Background { end_indices, .. }, .. } =
            scene;
        let cosines = model.plane_wave().map_or([0.0; 3], |wave| wave.from.unit_vectors()[0]);
        let (omega, materials) = (k * LIGHT_SPEED, medium.materials.iter());
        let reluctances: Vec<_> =
            materials.clone().map(|material| 1.0 / material.permeability(omega)).collect();
        Operator {
            grid,
            slab,
            medium,
            k,
            permittivities: materials.map(|material| material.permittivity(omega)).collect(),
            is_magnetic: medium.is_magnetic,
            reluctances,
            end_indices: *end_indices,
            axes: [0, 1, 2].map(|axis| {
                Differences::new(
                    &grid.axes[axis],
                    k,
                    cosines[axis],
                    end_indices[axis],
                    frame.map(|frame| &frame.axes[axis]),
                )
            }),
        }
    }

    #[inline(always)]
    fn wrap(&self, slot: Slot, axis: usize) -> usize {
        self.grid.axes[axis].wrap(slot[axis])
    }

    /// The slab's plane, counted from its first, and the y and z slots.
    #[inline(always)]
    pub(crate) fn local(&self, slot: Slot) -> (isize, [usize; 2]) {
        (slot[0] - self.slab.planes.start as isize, [self.wrap(slot, 1), self.wrap(slot, 2)])
    }

    #[inline(always)]
    fn id(&self, field: Field, component: usize, slot: Slot) -> usize {
        let (plane, slots) = self.local(slot);
        self.medium.id(field, plane, component, slots) as usize
    }

    /// ε on an edge.
    #[inline(always)]
    pub(crate) fn permittivity(&self, component: usize, slot: Slot) -> Complex {
        self.permittivities[self.id(Field::Electric, component, slot)]
    }

    /// Whether an edge of the slab is solved for.
    pub(crate) fn is_free(&self, component: usize, slot: Slot) -> bool {
        self.medium.is_free(self.id(Field::Electric, component, slot) as Id)
    }

    /// A field's unknown on an edge of the slab, or of a plane beside it.
    #[inline(always)]
    pub(crate) fn value(&self, field: Extended, component: usize, slot: Slot) -> Complex {
        let ((plane, slots), layout) = (self.local(slot), self.slab.layout);
        layout.get(field.plane(plane), layout.offset(component, slots))
    }

    /// Changes a field's unknown on an edge of the slab.
    #[inline(always)]
    pub(crate) fn change(
        &self,
        field: &mut Planes,
        component: usize,
        slot: Slot,
        change: impl FnOnce(Complex) -> Complex,
    ) {
        let ((plane, slots), layout) = (self.local(slot), self.slab.layout);
        let (plane, offset) = (field.plane_mut(plane as usize), layout.offset(component, slots));
        layout.set(plane, offset, change(layout.get(plane, offset)));
    }

    /// 1/μ on a face.
    #[inline(always)]
    pub(crate) fn reluctance(&self, normal: usize, slot: Slot) -> Complex {
        if self.is_magnetic {
            self.reluctances[self.id(Field::Magnetic, normal, slot)]
        } else {
            Complex::ONE
        }
    }

    /// What the field gains over one period of `axis`.
    pub(crate) fn phase(&self, axis: usize) -> Complex {
        self.axes[axis].phase
    }

    /// The factor from a field to its scaled value.
    #[inline(always)]
    pub(crate) fn root_volume(&self, field: Field, component: usize, slot: Slot) -> Complex {
        let root = |a: usize| {
            self.axes[a].roots[usize::from(field.is_centred(component, a))][self.wrap(slot, a)]
        };
        root(0) * root(1) * root(2)
    }

    /// The factor from the voltage along an edge, E ℓ, to its unknown.
    pub(crate) fn voltage_scale(&self, component: usize, slot: Slot) -> Complex {
        let root_length = self.axes[component].roots[1][self.wrap(slot, component)];
        self.root_volume(Field::Electric, component, slot) / (root_length * root_length)
    }

    /// μ⁻¹ curl E on a face, which is −jk η₀ H, from the unknowns on its edges.
    #[inline(always)]
    pub(crate) fn flux(
        &self,
        normal: usize,
        slot: Slot,
        edge: impl Fn(usize, Slot) -> Complex,
    ) -> Complex {
        let site = Scalar(
            #[inline(always)]
            |axis: usize, component| {
                let [here, ahead] = self.axes[axis].forward[self.wrap(slot, axis)];
                edge(component, slot) * here + edge(component, shifted(slot, axis, 1)) * ahead
            },
        );
        site.curl(normal) * self.reluctance(normal, slot)
    }

    /// The curl on an edge of values on the faces round it.
    #[inline(always)]
    pub(crate) fn circulation(
        &self,
        component: usize,
        slot: Slot,
        face: impl Fn(usize, Slot) -> Complex,
    ) -> Complex {
        let difference = |axis: usize, normal| {
            let mut factors = self.axes[axis].backward[self.wrap(slot, axis)];
            if let Some(correction) = self.mur_correction(axis, component, slot) {
                factors = factors.map(|factor| factor * correction);
            }
            face(normal, slot) * factors[0] + face(normal, shifted(slot, axis, -1)) * factors[1]
        };
        Scalar(difference).curl(component)
    }

    /// The axes assume one material at a Mur face. This puts that right for an edge in another.
    #[inline(always)]
    fn mur_correction(&self, axis: usize, component: usize, slot: Slot) -> Option<Complex> {
        let (line, at) = (&self.grid.axes[axis], slot[axis] as usize);
        if line.boundary != Boundary::Mur || at != 0 && at != line.cells {
            return None;
        }
        let index =
            self.medium.materials[self.id(Field::Electric, component, slot)].boundary_index();
        let assumed = self.end_indices[axis][usize::from(at > 0)];
        (index != assumed).then(|| {
            mur_width(line.step(at), self.k, assumed) / mur_width(line.step(at), self.k, index)
        })
    }

    /// Whether an edge lies in a Mur face, and not in the material that the face assumes.
    #[inline(always)]
    pub(crate) fn is_odd_in_mur_face(&self, component: usize, slot: Slot) -> bool {
        across(component)
            .into_iter()
            .any(|axis| self.mur_correction(axis, component, slot).is_some())
    }

    /// Calls `visit` with each such edge of a plane that is free.
    pub(crate) fn for_each_odd_edge(&self, plane: usize, mut visit: impl FnMut(Sample)) {
        let ends = (0..3)
            .filter(|&axis| self.grid.axes[axis].boundary == Boundary::Mur)
            .flat_map(|axis| self.end_indices[axis]);
        let may_be_odd = |id: Id| {
            let index = self.medium.materials[id as usize].boundary_index();
            self.medium.is_free(id) && ends.clone().any(|end| end != index)
        };
        self.for_each_sample(Field::Electric, plane, may_be_odd, |edge| {
            if self.is_odd_in_mur_face(edge.component, edge.slot) {
                visit(edge);
            }
        });
    }

    /// An edge's true dual area over the one that its scaling assumes.
    pub(crate) fn area_ratio(&self, component: usize, slot: Slot) -> Complex {
        across(component)
            .into_iter()
            .filter_map(|axis| self.mur_correction(axis, component, slot))
            .product::<Complex>()
            .inv()
    }

    /// Calls `visit` with each sample of a plane whose id is `wanted`.
    #[inline(always)]
    pub(crate) fn for_each_sample(
        &self,
        field: Field,
        plane: usize,
        wanted: impl Fn(Id) -> bool,
        mut visit: impl FnMut(Sample),
    ) {
        let layout = self.slab.layout;
        self.medium.for_each_run(field, plane as isize, |component, first, length, id| {
            let start = layout.offset(component, [first[1] as usize, first[2] as usize]);
            for step in 0..if wanted(id) { length } else { 0 } {
                let slot = shifted(first, layout.along, step as isize);
                visit(Sample { component, slot, id, offset: start + step });
            }
        });
    }

    /// Fills a plane with Jacobi's preconditioner, which is 1 on fixed edges and padding.
    pub(crate) fn inverse_diagonal(&self, plane: usize, values: &mut [f64]) {
        let layout = self.slab.layout;
        values.fill(0.0);
        (0..3 * layout.rows)
            .for_each(|row| values[layout.row_start(row)..][..layout.padded].fill(1.0));
        self.for_each_sample(
            Field::Electric,
            plane,
            |id| self.medium.is_free(id),
            |edge| {
                let second_difference = |axis: usize| {
                    let (normal, before) =
                        (3 - axis - edge.component, shifted(edge.slot, axis, -1));
                    let terms = self.axes[axis].diagonal[self.wrap(edge.slot, axis)];
                    match self.is_magnetic {
                        true => {
                            terms[0] * self.reluctance(normal, edge.slot)
                                + terms[1] * self.reluctance(normal, before)
                        }
                        false => (terms[0] + terms[1]).into(),
                    }
                };
                let [u, v] = across(edge.component);
                let curl = second_difference(u) + second_difference(v);
                let diagonal = curl - self.k * self.k * self.permittivities[edge.id as usize];
                // Where the two terms cancel, as on a resonant load, the diagonal says nothing of the row.
                let size =
                    if diagonal.norm_sqr() < 0.01 * curl.norm_sqr() { curl } else { diagonal };
                layout.set(values, edge.offset, size.inv());
            },
        );
    }
}
