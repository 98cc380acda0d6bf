//! A model on one slab: what all frequencies share.

use ringfield_comm::Comm;
use ringfield_compute::{Simd, Team};

use crate::background::Background;
use crate::grid::{Edge, Grid};
use crate::medium::Medium;
use crate::model::{FIRST_MATERIAL, Model};
use crate::paint::Painter;
use crate::results::line_samples;
use crate::slab::Slab;
use crate::survey::touches_boundary;

pub(crate) struct Scene<'a> {
    pub(crate) model: &'a Model,
    pub(crate) simd: Simd,
    pub(crate) grid: Grid,
    pub(crate) slab: Slab,
    pub(crate) medium: Medium,
    pub(crate) background: Background,
    /// Whether the model has feeds, and a shape that reaches an open face.
    pub(crate) touches_boundary: bool,
    /// The edges beside the first point, if they can give S-parameters.
    pub(crate) line: Option<[Edge; 2]>,
}

impl<'a> Scene<'a> {
    /// Paints this rank's slab. Collective.
    pub(crate) fn new(
        comm: &Comm,
        team: &Team,
        model: &'a Model,
        grid: Grid,
        simd: Simd,
    ) -> Scene<'a> {
        let (slab, painter) = (Slab::new(comm, &grid), Painter::new(model, &grid));
        let medium = Medium::new(&painter, &slab, team);
        let background =
            Background::new(&grid, &slab, &medium, FIRST_MATERIAL + model.materials.len());
        let touches_boundary = !model.feeds().is_empty() && touches_boundary(model, &painter);
        let line = line_samples(model, &painter);
        Scene { model, simd, grid, slab, medium, background, touches_boundary, line }
    }
}
