//! One correction by the inverse G of a stack of layers, and the residual that it leaves.
//!
//! The correction is Z G r, where Z keeps some of the free edges. With A₀ the stack's operator,
//! r − A Z G r = −(A Z − A₀) G r, and most of that matrix is 0. So G r is needed only on the metal
//! and where the materials differ. A row that the stack does not share keeps its r, and has no A₀.

use ringfield_compute::Team;

use super::green::{Factors, Green, Modes, Patches, Stack};
use super::marks::{At, LIVE, Marks};
use super::sparse::{Origin, Sparse};
use crate::Complex;
use crate::operator::{ENTRIES, Operator, columns};

/// In an origin, beside the entry's number: Z keeps its column.
const IS_KEPT: Origin = 1 << 4;

pub(super) struct Stage {
    /// Where the field is needed.
    pub(super) field: Patches,
    /// A Z − A₀, with the places in `field` as its columns.
    matrix: Sparse,
    /// For each row of the support, whether the stack shares it.
    is_shared: Vec<bool>,
    /// The mark of the edges that Z keeps.
    kept: u8,
    factors: Factors,
    /// The edges of `field`, each with its place.
    pub(super) edges: Vec<(At, u32)>,
}

/// What a stage is made from.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) team: &'a Team,
    pub(super) operator: &'a Operator<'a>,
    pub(super) marks: &'a Marks,
    pub(super) support: &'a [At],
}

fn shares(marks: &Marks, stack: &Stack, kept: u8, at: At) -> Option<Complex> {
    stack.permittivity(at.component(), at.slot()).filter(|_| marks.has(at, kept))
}

/// A row's entries for each origin.
fn values(
    Setting { operator, marks, .. }: Setting,
    stack: &Stack,
    kept: u8,
    at: At,
) -> impl Fn(Origin) -> Complex + use<> {
    let (component, slot) = (at.component(), at.slot());
    let own = operator.entries(component, slot);
    let theirs = shares(marks, stack, kept, at).map_or([Complex::ZERO; ENTRIES], |permittivity| {
        operator.entries_in(component, slot, permittivity, |_, normal, face| {
            stack.reluctance(normal, face)
        })
    });
    move |origin| {
        let entry = usize::from(origin & !IS_KEPT);
        if origin & IS_KEPT != 0 { own[entry] - theirs[entry] } else { -theirs[entry] }
    }
}

impl Stage {
    /// Z keeps the edges that have the mark `kept`. Collective.
    pub(super) fn new(setting: Setting, axes: [usize; 3], stack: &Stack, kept: u8) -> Stage {
        let Setting { team, operator, marks, support } = setting;
        let offsets = [0, 1, 2].map(columns);
        let mut matrix = Sparse::new(team, support, |row, entries| {
            let value = values(setting, stack, kept, row);
            for (entry, &offset) in (0..).zip(&offsets[row.component()]) {
                let has_field = |at: &At| {
                    marks.has(*at, LIVE) && stack.permittivity(at.component(), at.slot()).is_some()
                };
                let Some(at) = marks.beside(row.slot(), offset).filter(has_field) else { continue };
                let origin = if marks.has(at, kept) { entry | IS_KEPT } else { entry };
                entries
                    .extend((value(origin) != Complex::ZERO).then(|| (marks.number(at), origin)));
            }
        });
        let mut numbers: Vec<u32> = matrix.columns_mut().map(|column| *column).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let edges: Vec<At> = numbers.iter().map(|&number| marks.edge(number)).collect();
        let (field, places) = Patches::new(operator, axes, &edges);
        matrix
            .columns_mut()
            .for_each(|column| *column = places[numbers.partition_point(|number| number < column)]);
        Stage {
            field,
            matrix,
            is_shared: support.iter().map(|&at| shares(marks, stack, kept, at).is_some()).collect(),
            kept,
            factors: Factors::kept(),
            edges: edges.into_iter().zip(places).collect(),
        }
    }

    /// Moves to another frequency.
    pub(super) fn tune(&mut self, setting: Setting, stack: &Stack) {
        let kept = self.kept;
        self.matrix.fill(setting.team, setting.support, |row| values(setting, stack, kept, row));
        self.factors.expire();
    }

    /// Replaces `residual` by what the correction leaves of it. `source` keeps its modes. Collective.
    pub(super) fn apply(
        &mut self,
        team: &Team,
        green: &Green,
        along_b: &Modes,
        source: &mut Patches,
        residual: &mut [Complex],
    ) {
        source.analyse(team, along_b, residual);
        green.apply(team, &mut self.factors, Some(&source.lines), &mut self.field.lines);
        self.field.synthesise(team, along_b);
        for (value, &is_shared) in residual.iter_mut().zip(&self.is_shared) {
            *value = if is_shared { Complex::ZERO } else { *value };
        }
        self.matrix.subtract(team, &self.field.values, residual);
    }
}
