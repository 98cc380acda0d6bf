//! Consecutive bodies on their way into a file.

use std::borrow::Cow;
use std::ops::Range;

use ringfield_nbody::gravity::Field;
use ringfield_nbody::{System, TYPES};

use crate::CHUNK;

/// The sizes, the names and the field's columns are empty if there are none.
pub(crate) struct Chunk<'a> {
    pub(crate) ids: Cow<'a, [u64]>,
    pub(crate) kinds: Cow<'a, [u8]>,
    pub(crate) masses: Cow<'a, [f64]>,
    pub(crate) positions: Cow<'a, [[f64; 3]]>,
    pub(crate) velocities: Cow<'a, [[f64; 3]]>,
    /// The softenings and the radii.
    pub(crate) sizes: [Cow<'a, [f64]>; 2],
    pub(crate) names: Cow<'a, [String]>,
    pub(crate) accelerations: Cow<'a, [[f64; 3]]>,
    pub(crate) potentials: Cow<'a, [f64]>,
}

/// All bodies in order, which only rank 0 gets. Each step of the iterator is collective.
pub(crate) fn chunks<'a>(
    system: &'a System,
    field: Option<&'a Field>,
    (has_sizes, names): ([bool; 2], &'a [String]),
) -> impl Iterator<Item = Chunk<'a>> {
    let bodies = &system.bodies;
    let lacks = |which: usize| has_sizes[which] && bodies.sizes()[which].is_empty();
    let zeros = vec![0.0; if lacks(0) || lacks(1) { bodies.len() } else { 0 }];
    (0..system.total()).step_by(CHUNK).map(move |start| {
        let window = || -> Range<usize> { start..system.total().min(start + CHUNK) };
        Chunk {
            ids: system.gather(&bodies.ids, window()),
            kinds: system.gather(&bodies.kinds, window()),
            masses: system.gather(&bodies.masses, window()),
            positions: system.gather(&bodies.positions, window()),
            velocities: system.gather(&bodies.velocities, window()),
            sizes: [0, 1].map(|which| match bodies.sizes()[which] {
                _ if !has_sizes[which] => Cow::default(),
                own if own.is_empty() => system.gather(&zeros, window()).into_owned().into(),
                own => system.gather(own, window()),
            }),
            names: names.get(window()).unwrap_or_default().into(),
            accelerations: field
                .map(|f| system.gather(&f.accelerations, window()))
                .unwrap_or_default(),
            potentials: field.map(|f| system.gather(&f.potentials, window())).unwrap_or_default(),
        }
    })
}

fn pick<'a, T: Clone>(column: &'a [T], rows: Option<&[usize]>) -> Cow<'a, [T]> {
    match rows.filter(|_| !column.is_empty()) {
        Some(rows) => rows.iter().map(|&row| column[row].clone()).collect(),
        None => column.into(),
    }
}

impl Chunk<'_> {
    /// Its bodies in groups, each with its number, which `group_of` gives for a type.
    pub(crate) fn by_group(&self, group_of: impl Fn(u8) -> usize) -> Vec<(usize, Chunk<'_>)> {
        let first = self.kinds[0];
        if self.kinds.iter().fold(true, |same, &kind| same & (kind == first)) {
            return vec![(group_of(first), self.pick(None))];
        }
        let mut groups: [Vec<usize>; TYPES] = Default::default();
        self.kinds.iter().enumerate().for_each(|(row, &kind)| groups[group_of(kind)].push(row));
        let filled = groups.iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        filled.map(|(group, rows)| (group, self.pick(Some(rows)))).collect()
    }

    fn pick(&self, rows: Option<&[usize]>) -> Chunk<'_> {
        Chunk {
            ids: pick(&self.ids, rows),
            kinds: pick(&self.kinds, rows),
            masses: pick(&self.masses, rows),
            positions: pick(&self.positions, rows),
            velocities: pick(&self.velocities, rows),
            sizes: self.sizes.each_ref().map(|column| pick(column, rows)),
            names: pick(&self.names, rows),
            accelerations: pick(&self.accelerations, rows),
            potentials: pick(&self.potentials, rows),
        }
    }
}
