//! The rows of a run's CSV files.

use ringfield_formats::{Columns, push_number};
use ringfield_nbody::adaptive::Event;
use ringfield_nbody::{Diagnostics, Structure};

/// A file's name and header.
pub(super) type Table = (&'static str, &'static str);

pub(super) const DIAGNOSTICS: Table = (
    "diagnostics.csv",
    "time,kinetic_energy,potential_energy,energy,relative_energy_error,px,py,pz,lx,ly,lz,\
     external_energy,exchanged_energy\n",
);
pub(super) const STRUCTURE: Table = (
    "structure.csv",
    "time,stars,x,y,z,r01,r05,r10,r25,r50,r75,r90,core_radius,virial_ratio,bound_mass,binaries,binary_energy\n",
);
pub(super) const EVENTS: Table =
    ("events.csv", "time,event,id,other_id,mass,x,y,z,vx,vy,vz,energy\n");

pub(super) type Rows<'a> = (&'a [Diagnostics], &'a [Structure], &'a [Event]);

/// The tables as a reader of their files would get them.
pub(super) fn columns(rows: Rows) -> [Columns; 3] {
    contents(rows).map(|(_, text)| {
        Columns::parse(&String::from_utf8_lossy(&text)).expect("a run's own rows can be read")
    })
}

/// The whole text of each table.
pub(super) fn contents((rows, structures, events): Rows) -> [(Table, Vec<u8>); 3] {
    let text = |table: Table, rows: &mut dyn Iterator<Item = Vec<u8>>| {
        (
            table,
            rows.fold(Vec::from(table.1), |mut text, row| {
                text.extend(row);
                text
            }),
        )
    };
    [
        text(DIAGNOSTICS, &mut rows.iter().map(|row| diagnostics(row, &rows[0]))),
        text(STRUCTURE, &mut structures.iter().map(structure)),
        text(EVENTS, &mut events.iter().map(event)),
    ]
}

#[derive(Default)]
struct Row(Vec<u8>);

impl Row {
    fn numbers(mut self, values: impl IntoIterator<Item = f64>) -> Row {
        for value in values {
            push_number(&mut self.0, value);
            self.0.push(b',');
        }
        self
    }

    /// An empty field stands for `None`.
    fn field(mut self, value: Option<impl ToString>) -> Row {
        self.0
            .extend(value.map(|value| value.to_string()).unwrap_or_default().bytes().chain([b',']));
        self
    }

    fn end(mut self) -> Vec<u8> {
        self.0.pop();
        self.0.push(b'\n');
        self.0
    }
}

pub(super) fn diagnostics(now: &Diagnostics, initial: &Diagnostics) -> Vec<u8> {
    let energies = [
        now.time,
        now.kinetic_energy,
        now.potential_energy,
        now.energy(),
        now.relative_energy_error(initial),
    ];
    let row = Row::default().numbers(energies).numbers(now.momentum).numbers(now.angular_momentum);
    row.numbers([now.external_energy, now.exchanged_energy]).end()
}

pub(super) fn structure(now: &Structure) -> Vec<u8> {
    let row = Row::default().numbers([now.time]).field(Some(now.stars)).numbers(now.centre);
    let row = now
        .lagrangian_radii
        .iter()
        .fold(row, |row, &radius| row.field(Some(format!("{:?}", radius as f32))));
    let row = row
        .field(now.core_radius.map(|radius| format!("{radius:?}")))
        .numbers([now.virial_ratio, now.bound_mass]);
    let energy =
        now.binaries.map(|_| format!("{:?}", now.binary_energies[0] + now.binary_energies[1]));
    row.field(now.binaries).field(energy).end()
}

pub(super) fn event(Event { time, what, body, other, energy }: &Event) -> Vec<u8> {
    let row = Row::default().numbers([*time]).field(Some(what)).field(Some(body.id)).field(*other);
    row.numbers([body.mass]).numbers(body.position).numbers(body.velocity).numbers([*energy]).end()
}
