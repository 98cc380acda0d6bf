//! Gadget-2 and Tipsy files of every dialect, put together here byte by byte.

use std::path::Path;

use ringfield_comm::{Comm, ErrorKind, Layout, Result};
use ringfield_formats::{Input, read};
use ringfield_nbody::Body;

#[derive(Clone, Copy, Debug)]
struct Dialect {
    is_big: bool,
    is_wide: bool,
    /// Gadget's labels, or Tipsy's padding.
    has_extras: bool,
}

fn dialects() -> impl Iterator<Item = Dialect> {
    (0..8).map(|bits| Dialect {
        is_big: bits & 1 > 0,
        is_wide: bits & 2 > 0,
        has_extras: bits & 4 > 0,
    })
}

impl Dialect {
    fn ordered<const N: usize>(self, words: impl Iterator<Item = [u8; N]>) -> Vec<u8> {
        let turn = |mut word: [u8; N]| {
            if self.is_big {
                word.reverse();
            }
            word
        };
        words.flat_map(turn).collect()
    }

    fn integers(self, values: &[u64], is_wide: bool) -> Vec<u8> {
        match is_wide {
            true => self.ordered(values.iter().map(|value| value.to_le_bytes())),
            false => self.ordered(values.iter().map(|&value| (value as u32).to_le_bytes())),
        }
    }

    fn floats(self, values: &[f64], is_wide: bool) -> Vec<u8> {
        let bits =
            |&value: &f64| if is_wide { value.to_bits() } else { (value as f32).to_bits().into() };
        self.integers(&Vec::from_iter(values.iter().map(bits)), is_wide)
    }

    fn block(self, label: &str, contents: &[u8]) -> Vec<u8> {
        let length = |bytes: usize| self.integers(&[bytes as u64], false);
        let marked = |bytes: &[u8]| [&length(bytes.len()), bytes, &length(bytes.len())].concat();
        let label = marked(&[label.as_bytes(), &length(contents.len() + 8)].concat());
        [if self.has_extras { label } else { Vec::new() }, marked(contents)].concat()
    }

    /// Type 1 has its mass in the header.
    fn gadget(self, bodies: &[Body], files: u64) -> Vec<u8> {
        let counts =
            [0, 1, 2, 3, 4, 5].map(|kind| bodies.iter().filter(|b| b.kind == kind).count() as u64);
        let mut header = [
            self.integers(&counts, false),
            self.floats(&[0.0, 0.25, 0.0, 0.0, 0.0, 0.0, 2.5], true),
        ]
        .concat();
        header.resize(124, 0);
        header.extend(self.integers(&[files], false));
        header.resize(256, 0);
        let column = |of: fn(&Body) -> Vec<f64>| {
            self.floats(&Vec::from_iter(bodies.iter().flat_map(of)), self.is_wide)
        };
        let blocks = [
            ("HEAD", header),
            ("POS ", column(|body| body.position.into())),
            ("VEL ", column(|body| body.velocity.into())),
            (
                "ID  ",
                self.integers(&Vec::from_iter(bodies.iter().map(|body| body.id)), self.is_wide),
            ),
            ("POT ", if self.has_extras { vec![1; 12] } else { Vec::new() }),
            ("MASS", column(|body| Vec::from_iter((body.kind != 1).then_some(body.mass)))),
        ];
        let filled = blocks.iter().filter(|block| !block.1.is_empty());
        filled.flat_map(|(label, contents)| self.block(label, contents)).collect()
    }

    fn tipsy(self, bodies: &[Body]) -> Vec<u8> {
        let [gas, dark, stars] =
            [0, 1, 4].map(|kind| bodies.iter().filter(|b| b.kind == kind).count() as u64);
        let counts = [bodies.len() as u64, 3, gas, dark, stars, 0xdead];
        let mut bytes = self.floats(&[2.5], true);
        bytes.extend(self.integers(&counts[..5 + usize::from(self.has_extras)], false));
        for body in bodies {
            bytes.extend(self.floats(&[body.mass], false));
            bytes.extend(self.floats(&[body.position, body.velocity].concat(), self.is_wide));
            bytes.extend(self.floats(&[0.05; 5][..[5, 2, 0, 0, 4][body.kind as usize]], false));
        }
        bytes
    }
}

fn bodies() -> Vec<Body> {
    let body = |(id, kind): (u64, u64)| {
        let x = id as f64;
        let mass = if kind == 1 { 0.25 } else { x + 1.0 };
        Body { kind, ..Body::new(id, mass, [x, -x, 0.5], [2.0, x * x, -0.125]) }
    };
    (0..).zip([0, 0, 1, 1, 1, 4, 4]).map(body).collect()
}

fn open(path: &Path) -> Result<Input> {
    read(&Comm::solo(), path, Layout::Cyclic)
}

fn parse(bytes: &[u8]) -> Result<Input> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    open(file.path())
}

#[test]
fn every_dialect_gives_the_same_bodies() {
    for dialect in dialects() {
        for (bytes, softening) in
            [(dialect.gadget(&bodies(), 0), None), (dialect.tipsy(&bodies()), Some(0.05))]
        {
            let Input { system, metadata, .. } = parse(&bytes).unwrap();
            assert_eq!(Vec::from_iter(system.bodies.iter()), bodies(), "{dialect:?}");
            assert_eq!((system.time, metadata.softening), (2.5, softening));
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for dialect in dialects().step_by(3) {
        for bytes in [dialect.gadget(&bodies(), 1), dialect.tipsy(&bodies())] {
            // Only its size tells a Tipsy file's padding and precision, so a cut to another
            // dialect's size cannot be seen.
            let sizes =
                dialects().filter(|other| !other.is_wide).map(|other| other.tipsy(&bodies()).len());
            let whole = Vec::from_iter(
                sizes.flat_map(|size| [0, 12, 24].map(|more| size + more * bodies().len())),
            );
            for length in (0..bytes.len()).step_by(3).filter(|length| !whole.contains(length)) {
                let kind = parse(&bytes[..length]).err().map(|error| error.kind());
                assert_eq!(kind, Some(ErrorKind::Input), "{dialect:?}, cut at {length}");
            }
        }
    }
}

#[test]
fn a_split_snapshot_is_read_whole_by_any_of_its_names() {
    let (folder, dialect) = (tempfile::tempdir().unwrap(), dialects().next().unwrap());
    let path = |name: &str| folder.path().join(name);
    for (name, ids) in [("s_007.0", &[0, 2, 3][..]), ("s_007.1", &[]), ("s_007.2", &[1, 4, 5, 6])] {
        let own = Vec::from_iter(ids.iter().map(|&id| bodies()[id]));
        std::fs::write(path(name), dialect.gadget(&own, 3)).unwrap();
    }
    for name in ["s_007", "s_007.0", "s_007.2"] {
        assert_eq!(Vec::from_iter(open(&path(name)).unwrap().system.bodies.iter()), bodies());
    }
    std::fs::remove_file(path("s_007.1")).unwrap();
    assert!(open(&path("s_007.0")).err().unwrap().to_string().ends_with("s_007.1 is missing"));
}
