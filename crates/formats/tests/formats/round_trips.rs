use proptest::collection::vec;
use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::prelude::{any, proptest};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ringfield_comm::{Comm, Layout, in_process};
use ringfield_formats::{Format, Metadata, locate, read, write_bodies};
use ringfield_nbody::units::UnitSystem;
use ringfield_nbody::{Body, System};

const LAYOUTS: [Layout; 2] = [Layout::Blocks { unit: 16 }, Layout::Cyclic];

/// Writes `bodies` from one layout, reads them into the other, and checks that `expected` arrives.
fn round_trip(bodies: &[Body], format: Format, ranks: usize, expected: &[Body]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bodies");
    let units = UnitSystem::SolarDay
        .units()
        .filter(|_| matches!(format, Format::Csv | Format::Text | Format::Hdf5));
    let gravitational_constant = (format == Format::Tipsy).then_some(1.0);
    let metadata = Metadata { units, gravitational_constant, ..Metadata::default() };
    in_process(ranks, |world| {
        for (from, to) in LAYOUTS.into_iter().zip(LAYOUTS.into_iter().rev()) {
            let system = System::from_fn(world, from, bodies.len(), |index| bodies[index]).unwrap();
            write_bodies(&system, &metadata, &path, format).unwrap();
            let input = read(world, &path, to).unwrap();
            assert_eq!((input.system.total(), &input.metadata), (bodies.len(), &metadata));
            let own = input.system.indices().map(|index| expected[index]).collect::<Vec<_>>();
            let found = input.system.bodies.iter().collect::<Vec<_>>();
            assert!(bytemuck::cast_slice::<_, u64>(&found) == bytemuck::cast_slice(&own));
        }
    });
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1, "a temporary file was left");
}

fn numbered(ids: impl Iterator<Item = u64>) -> Vec<Body> {
    ids.zip(0..).map(|(id, row)| Body::new(id, 1.0, [f64::from(row); 3], [0.5; 3])).collect()
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_number_reads_back_exactly(
        rows in vec((any::<u64>(), [POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO; 7]), 1..60),
        format in select(&[Format::Csv, Format::Text, Format::Columns(8), Format::Hdf5]),
        ranks in 1..=16_usize,
    ) {
        let body = |&(id, [m, x, y, z, u, v, w]): &(u64, [f64; 7])| Body::new(id, m.abs(), [x, y, z], [u, v, w]);
        let bodies: Vec<_> = rows.iter().map(body).collect();
        round_trip(&bodies, format, ranks, &bodies);
    }

    #[test]
    fn names_and_types_read_back(
        rows in vec(("[!-~é]([ -~é]{0,9}[!-~])?|", 0..6_u64), 1..9),
        format in select(&[Format::Csv, Format::Text, Format::Hdf5]),
        ranks in 1..=3_usize,
    ) {
        let mut rows = rows;
        rows.sort_by_key(|row| row.1);
        let metadata = Metadata { names: rows.iter().map(|row| row.0.clone()).collect(), ..Metadata::default() };
        let (bodies, file) = (numbered(0..rows.len() as u64), tempfile::NamedTempFile::new().unwrap());
        let body = |index: usize| Body { kind: rows[index].1, ..bodies[index] };
        in_process(ranks, |world| {
            let system = System::from_fn(world, Layout::Cyclic, rows.len(), body).unwrap();
            write_bodies(&system, &metadata, file.path(), format).unwrap();
            let input = read(world, file.path(), Layout::Cyclic).unwrap();
            assert_eq!(input.system.bodies, system.bodies);
            assert!(!world.is_root() || input.metadata.names == metadata.names, "{:?}", input.metadata);
        });
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "([-0-9.,;\"#eé \t\r\n\\[\\]_]|mass|x|y|vx|vy|pc){0,120}") {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        if let Err(error) = read(&Comm::solo(), file.path(), Layout::Cyclic) {
            assert!(error.to_string().starts_with(file.path().to_str().unwrap()));
        }
    }
}

#[test]
fn files_of_no_bodies_and_of_many_chunks_keep_their_order() {
    for (count, ranks) in [(0, 1), (0, 3), (30_001, 1), (30_001, 3)] {
        let bodies = numbered((0..count).rev());
        round_trip(&bodies, Format::Csv, ranks, &bodies);
        round_trip(&bodies, Format::Hdf5, ranks, &bodies);
        round_trip(&bodies, Format::Gadget, ranks, &bodies);
    }
}

#[test]
fn an_id_that_repeats_on_another_rank_is_noticed() {
    let bodies = numbered((100..160).chain([100]));
    round_trip(&bodies, Format::Csv, 7, &numbered(0..61));
}

#[test]
fn snapshots_sort_by_type_and_keep_the_order_within_each() {
    let with_kind = |body: Body| Body { kind: [4, 0, 1][body.id as usize / 7 % 3], ..body };
    let bodies: Vec<_> = numbered(0..20_000).into_iter().map(with_kind).collect();
    let mut sorted = bodies.clone();
    sorted.sort_by_key(|body| body.kind);
    round_trip(&bodies, Format::Hdf5, 3, &sorted);
    round_trip(&bodies, Format::Gadget, 3, &sorted);
    sorted.iter_mut().zip(0..).for_each(|(body, row)| body.id = row);
    round_trip(&bodies, Format::Tipsy, 2, &sorted);
}

#[test]
fn a_body_can_be_found_again_in_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# two bodies\n1 2 3 4 5\n\n1 2 3 4 5\n").unwrap();
    assert_eq!(
        [1, 2].map(|index| locate(&[file.path().into()], index)),
        [Some("line 4".into()), None]
    );
}
